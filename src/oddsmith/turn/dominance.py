"""Leaving out the keeps that are all but never best, with the tests that show when that is safe.

Nobody keeps a single 1 from four 1s. No rule says so, and with piggyback it can be right. So a
sweep tests each row as it goes, and takes the short list of keeps only while the tests hold. The
result is then just what the whole list would give.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache, partial
from typing import NamedTuple

import numpy as np

from oddsmith.turn.table import Choice, Floats, TurnTable

_MOST_NEEDED = 100  # points, in working out what makes up for worse dice
_LEAST_SAVED = 5  # choices for each test, which costs as much as two


class Dominance(NamedTuple):
    """The claim that a stage is never worth more than another with so many more points."""

    worse: int
    better: int
    points: int


@lru_cache(maxsize=8)
def dominated_left_out(table: TurnTable, most_points: int) -> tuple[TurnTable, list[Dominance]]:
    """Return a table with fewer choices, and the claims under which it gives the same values."""
    table = table.with_choices(lambda cs: {Choice(min(p, most_points), to) for p, to in cs})
    margin = cache(partial(_margin, _chances_of_gathering(table)))
    offers = [outcome.choices for stage in table.stages for outcome in stage.outcomes]

    def beating(choice: Choice, choices: tuple[Choice, ...]) -> Iterator[Choice]:
        for other in choices if choice.points else ():
            if other.points - choice.points >= margin(choice.stage, other.stage):
                yield other

    # Take the pairs of stages that account for the most choices, while each is worth its test.
    beaten = defaultdict[tuple[int, int], set[int]](set)
    for number, (choice, choices) in enumerate((each, some) for some in offers for each in some):
        for other in beating(choice, choices):
            beaten[choice.stage, other.stage].add(number)
    pairs = set[tuple[int, int]]()
    while beaten:
        pair = max(beaten, key=lambda each: len(beaten[each]))
        if len(beaten[pair]) < _LEAST_SAVED:
            break
        same = pair[1], pair[1]  # which lets any larger margin stand for the least
        pairs |= {pair, same}
        saved = beaten[pair] | beaten[same]
        for some in beaten.values():
            some -= saved

    margins = {(better, better): 1 for _, better in pairs}

    def unbeaten(choices: tuple[Choice, ...]) -> Iterator[Choice]:
        for choice in choices:
            rivals = [o for o in beating(choice, choices) if (choice.stage, o.stage) in pairs]
            if not rivals:
                yield choice
                continue
            pair, more = (choice.stage, rivals[-1].stage), rivals[-1].points - choice.points
            margins[pair] = min(margins.get(pair, more), more)

    short = table.with_choices(unbeaten)
    return short, [Dominance(*pair, points) for pair, points in margins.items()]


def _chances_of_gathering(table: TurnTable) -> Floats:
    """Return by need and stage roughly the best chance of gathering so many points."""
    chances, rolled_from, offered_by, points, later = table.edges
    firsts = np.searchsorted(offered_by, np.arange(len(chances)))
    gathering = np.ones((_MOST_NEEDED, len(table.stages)))
    for need in range(1, _MOST_NEEDED):
        best = np.maximum.reduceat(gathering[np.maximum(need - points.clip(1), 0), later], firsts)
        gathering[need] = np.bincount(rolled_from, chances * best, len(table.stages))
    return gathering


def _margin(gathering: Floats, worse: int, better: int) -> float:
    """Return the points that make up for a stage to one who cannot bank, and so minds dice most."""
    for margin in range(1, _MOST_NEEDED // 2):
        if np.all(gathering[1 + margin :, worse] <= gathering[1:-margin, better]):
            return margin
    return np.inf
