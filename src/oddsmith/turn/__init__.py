"""The turn machine: one turn of a race as a table of stages, and the sweep that solves it.

The pot is the points gathered so far in the turn. A stage is whatever else the turn remembers, such
as the dice in hand. A turn ends with a bank, which adds the pot to the score; a bust, which loses
the pot; a flood, which loses the score too; or an outright win.

The subpackages `dice` and `classes` build tables. The modules beside them know nothing of dice or
of other players.
"""

from functools import cache
from pathlib import Path

from oddsmith.kernels.compiling import version_of


@cache
def version() -> str:
    """Return a digest of the source that the sweep depends on."""
    here = Path(__file__).parent
    return version_of([*here.glob("*.py"), *here.with_name("kernels").glob("*.py")])
