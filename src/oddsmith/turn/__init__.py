"""The turn machine: one turn of a race as a table of stages, and the sweep that solves it.

Nothing here knows about dice, scores or other players.
"""

from functools import cache
from pathlib import Path

from oddsmith.kernels.compiling import version_of


@cache
def version() -> str:
    """Return a digest of the source that the sweep depends on."""
    here = Path(__file__).parent
    return version_of([*here.glob("*.py"), *here.with_name("kernels").glob("*.py")])
