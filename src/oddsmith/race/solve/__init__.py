"""The best play of a race, for one player, two or more. This module does not import Numba."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from oddsmith import turn
from oddsmith.kernels.compiling import helper, version_of
from oddsmith.model.rules import Options
from oddsmith.race.rules import referee
from oddsmith.store.archive import Arrays
from oddsmith.store.cache import Cached, key_of
from oddsmith.turn.table import TurnTable

TurnTables = tuple[TurnTable, ...]  # by seat

RESOLUTION = 2**32 - 1
"""A chance in a large table is stored as a whole number of these parts."""

# Every kernel of a race may call the referee.
for _rule in vars(referee).values():
    if getattr(_rule, "__module__", None) == referee.__name__ and not isinstance(_rule, type):
        helper(_rule)


@cache
def version() -> str:
    """Return a digest of the source that solutions and kernels depend on."""
    here = Path(__file__).parent
    return turn.version() + version_of([*here.rglob("*.py"), here.parent / "rules" / "referee.py"])


def solved_tables(
    kind: str,
    meaning: tuple[object, ...],
    label: str,
    solve: Callable[[], Arrays],
    options: Options,
) -> Cached:
    """Return the tables that `solve` makes, which depend on their kind and `meaning` alone."""

    def as_usual() -> Cached:
        key = key_of(version(), kind, *meaning)
        return Cached(key, label, solve, options.progress, options.cache)

    if options.find_tables:
        found: Cached = options.find_tables(kind, key_of(kind, *meaning), as_usual)
        return found
    return as_usual()
