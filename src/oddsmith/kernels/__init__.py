"""What is about Numba and no game."""
