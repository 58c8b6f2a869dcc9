"""The compiled half of the race engine. Its modules import Numba; this one does not."""

from functools import cache
from pathlib import Path

from oddsmith import turn
from oddsmith.store.kernels import version_of

RESOLUTION = 2**32 - 1
"""A chance in the large table is stored as a whole number of these parts."""


@cache
def version() -> str:
    """Return a digest of the source that solutions and kernels depend on."""
    here = Path(__file__).parent
    return turn.version() + version_of([*here.glob("*.py"), here.with_name("referee.py")])
