"""Pruning the keeps that are almost never best, with the tests that show when that is safe.

Keeping a single 1 from four 1s is nearly always worse than keeping more, but with piggyback it can
be right. So each pruned keep rests on a `Dominance` claim. The sweep tests the claims at each pot,
and uses the pruned table only while they hold. Its values are then exactly those of the full table.

A typical claim is that five dice are never worth more than three dice and 500 more points. With
piggyback the claims fail too often to repay their tests, so the two-player solver then does not
use them.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache, partial
from typing import NamedTuple

import numpy as np

from oddsmith.turn.table import Choice, Floats, TurnTable

_MOST_NEEDED = 100  # the most points for which the chance of gathering them is compared
_LEAST_SAVED = 5  # choices that a test must prune, since it costs as much as two of them


class Dominance(NamedTuple):
    """The claim that stage `worse` is never worth more than `better` with `points` more."""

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

    # Greedily take the pairs of stages that prune the most choices, while each repays its test.
    beaten = defaultdict[tuple[int, int], set[int]](set)
    for number, (choice, choices) in enumerate((each, some) for some in offers for each in some):
        for other in beating(choice, choices):
            beaten[choice.stage, other.stage].add(number)
    pairs = set[tuple[int, int]]()
    while beaten:
        pair = max(beaten, key=lambda each: len(beaten[each]))
        if len(beaten[pair]) < _LEAST_SAVED:
            break
        # Also claim that more points never hurt at the better stage, so that testing the least
        # margin covers every larger one.
        same = pair[1], pair[1]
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
            pair = (choice.stage, rivals[-1].stage)
            more = rivals[-1].points - choice.points
            margins[pair] = min(margins.get(pair, more), more)

    short = table.with_choices(unbeaten)
    return short, [Dominance(*pair, points) for pair, points in margins.items()]


def _chances_of_gathering(table: TurnTable) -> Floats:
    """Return roughly the best chance of gathering some points, indexed by points and stage."""
    chances, rolled_from, offered_by, points, later = table.edges
    firsts = np.searchsorted(offered_by, np.arange(len(chances)))
    gathering = np.ones((_MOST_NEEDED, len(table.stages)))
    for need in range(1, _MOST_NEEDED):
        best = np.maximum.reduceat(gathering[np.maximum(need - points.clip(1), 0), later], firsts)
        gathering[need] = np.bincount(rolled_from, chances * best, len(table.stages))
    return gathering


def _margin(gathering: Floats, worse: int, better: int) -> float:
    """Return the fewest extra points with which `better` gathers as surely as `worse`, or inf.

    This judges by a player who cannot bank, since the stage matters most to such a player.
    """
    for margin in range(1, _MOST_NEEDED // 2):
        if np.all(gathering[1 + margin :, worse] <= gathering[1:-margin, better]):
            return margin
    return np.inf
