"""Support for writing Numba code, with nothing in it about any game.

A kernel is a compiled function that Python calls, and a helper is one that only kernels call. Lanes
are the floats of one SIMD vector.
"""

LANES = 16  # floats that are worked on together: eight Arm registers, or four of AVX2
NARROW = 8  # fewer lanes, for a kernel that holds several vectors for each value
