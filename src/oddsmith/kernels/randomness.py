"""Random numbers that depend only on the seed, the game's number, and how many were drawn before.

This is SplitMix64, used as a counter-based generator: a draw is a hash of its `count`, which the
caller raises by 1 each time. In plain Python, call it with NumPy's overflow warnings turned off.
"""

import numpy as np

from oddsmith.kernels.compiling import inlined

MOST_SEED = 2**62

_STEP, _FIRST, _SECOND = map(
    np.uint64, (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
)


@inlined
def _scrambled(count: int) -> int:
    """Return 53 random bits."""
    word = np.uint64(count) * _STEP
    word = (word ^ word >> np.uint64(30)) * _FIRST
    word = (word ^ word >> np.uint64(27)) * _SECOND
    return np.int64((word ^ word >> np.uint64(31)) >> np.uint64(11))  # type: ignore[return-value]


@inlined
def first_count(seed: int, game: int) -> int:
    """Return the count that a game's draws start from."""
    return _scrambled(_scrambled(seed) + game) << 9


@inlined
def share(count: int) -> float:
    """Return the draw at this count, as a float that is at least 0 and under 1."""
    return _scrambled(count) * 2.0**-53


@inlined
def below(count: int, limit: int) -> int:
    """Return the same draw as a whole number under `limit`."""
    return min(int(share(count) * limit), limit - 1)
