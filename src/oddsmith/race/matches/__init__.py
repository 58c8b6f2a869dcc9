"""Strategies playing a race: simulated die by die, or followed through every pair of scores."""

from functools import cache
from pathlib import Path

from oddsmith.graph import matches
from oddsmith.race import solver
from oddsmith.store.kernels import version_of


@cache
def version() -> str:
    """Return a digest of the source that these kernels depend on."""
    folders = Path(__file__).parent, Path(matches.__file__).parent
    files = [file for folder in folders for file in folder.glob("*.py")]
    return solver.version() + version_of([*files, folders[0].with_name("card.py")])
