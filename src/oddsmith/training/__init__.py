"""Learning a better estimate of the chances in a crowd."""
