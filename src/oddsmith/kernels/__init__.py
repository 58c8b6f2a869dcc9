"""What is about Numba and no game."""

LANES = 16  # floats that are worked on together: eight Arm registers, or four of AVX2
NARROW = 8  # for a sweep that holds several values at once
