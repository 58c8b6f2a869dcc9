"""Telling the fields that live within a turn from those that outlast it, by random play.

Any split gives right answers. A good one gives a small turn, and few positions between turns.

The short-lived fields must start each turn in one of a few ways, as when the dice are cleared and
then thrown in a step. No lasting field may be a list whose length varies.
"""

from itertools import combinations
from typing import NamedTuple

from oddsmith.graph.columns import POOL, Column
from oddsmith.graph.large.stored import Unsuited
from oddsmith.graph.large.survey import Survey

_MOST_STARTS = 4  # ways in which the short-lived fields can stand as a turn starts
_MOST_KINDS = 8  # of move, by the fields that they change


class Split(NamedTuple):
    """A game's fields: those that matter only within a turn, and those that outlast it."""

    short_lived: list[Column]
    lasting: list[Column]


def places_of(columns: list[Column]) -> list[int]:
    """Return where in a position some fields lie."""
    return [c.start + n for c in columns for n in range(c.length + (c.kind == POOL))]


def split_of(columns: list[Column], survey: Survey) -> Split:
    """Return the split that leaves the most within a turn, while turns start in few ways."""
    changed: dict[object, frozenset[str]] = {}
    for _, method, _, before, after in survey.played:
        names = {c.name for c in columns if c.read(before) != c.read(after)}
        changed[method] = changed.get(method, frozenset()) | names
    kinds = sorted(set(changed.values()), key=lambda names: (len(names), sorted(names)))
    unions = {
        frozenset[str]().union(*some)
        for count in range(1, _MOST_KINDS + 1)
        for some in combinations(kinds[:_MOST_KINDS], count)
    }
    for union in sorted(unions, key=lambda names: (-len(names), sorted(names))):
        split = Split(
            [c for c in columns if c.name in union], [c for c in columns if c.name not in union]
        )
        if union and _is_good(split, survey):
            return split
    raise Unsuited("No fields live within a turn.")


def _is_good(split: Split, survey: Survey) -> bool:
    if any(column.kind == POOL for column in split.lasting):
        return False
    inner = [0, *places_of(split.short_lived)]
    outer = places_of(split.lasting)
    ends = [
        after
        for _, _, passes_turn, before, after in survey.played
        if passes_turn or any(before[place] != after[place] for place in outer)
    ]
    starts = {tuple(after[place] for place in inner) for after in ends}
    return len(starts) <= _MOST_STARTS and len(ends) >= 2 * survey.games
