"""Games too large to keep every position and outcome."""
