"""A game in progress: its record, its steps and its review. The page and the terminal share it."""
