"""The best play of a race, for one player, two or more. This module does not import Numba."""

from functools import cache
from pathlib import Path

from oddsmith import turn
from oddsmith.kernels.compiling import version_of

RESOLUTION = 2**32 - 1
"""A chance in a large table is stored as a whole number of these parts."""


@cache
def version() -> str:
    """Return a digest of the source that solutions and kernels depend on."""
    here = Path(__file__).parent
    return turn.version() + version_of([*here.rglob("*.py"), here.parent / "rules" / "referee.py"])
