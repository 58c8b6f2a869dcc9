"""Strategies playing a race: simulated die by die, or followed through every pair of scores."""

from functools import cache
from pathlib import Path

from oddsmith.graph import matches
from oddsmith.kernels.compiling import version_of
from oddsmith.race import solve


@cache
def version() -> str:
    """Return a digest of the source that these kernels depend on."""
    folders = Path(__file__).parent, Path(matches.__file__).parent
    return solve.version() + version_of(file for folder in folders for file in folder.glob("*.py"))
