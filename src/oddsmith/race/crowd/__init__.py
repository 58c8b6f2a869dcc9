"""Races among three to eight players. A turn is solved when it comes up, from what follows it."""

from functools import cache
from pathlib import Path

from oddsmith.race import solver
from oddsmith.store.kernels import version_of


@cache
def version() -> str:
    """Return a digest of the source that these kernels and their tables depend on."""
    return solver.version() + version_of(Path(__file__).parent.glob("*.py"))
