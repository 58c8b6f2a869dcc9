"""The situations that a race's card may tell apart, and the round amounts that it may hold."""

from collections.abc import Iterator
from functools import cache
from itertools import combinations, product
from math import ceil, log

import numpy as np

from oddsmith.model.solution import Solution
from oddsmith.race.play.card import (
    ALWAYS,
    BUSTS,
    HIGHEST,
    LEAD,
    MEASURES,
    NEVER,
    OTHERWISE,
    ROUNDS_LEFT,
    SCORE,
    THEIRS,
    Range,
    Situation,
    in_units,
)
from oddsmith.race.play.context import MatchContext
from oddsmith.race.rules.moves import PlayableRace
from oddsmith.turn.plan import Flags, Integers

_STEPS = 20  # about, from no score to the top one
_LEADS = 1, 2, 3, 4, 5, 6, 8, 10  # in steps
_ROUNDS = 2, 3, 4, 5, 6, 8, 11, 16, 21, 31, 51  # left, from which on a row or a column can be
_FIRST_DIGITS = 10, 12, 15, 20, 25, 30, 35, 40, 45, 50, 60, 70, 80, 90
_VERY_GOOD = 1.5  # times the mean score
_SMALL = 30  # up to here, every whole number is round enough


def round_amounts(unit: int, most: int) -> Integers:
    """Return `ALWAYS`, round amounts of which no two play the same, and `NEVER`."""
    large = (digits * 10**power for power in range(13) for digits in _FIRST_DIGITS)
    amounts = np.array(sorted({*range(1, _SMALL), *large}))
    amounts = amounts[(amounts <= max(most, unit * 2)) & ~np.isin(amounts, [3_500, 4_500])]
    if np.count_nonzero(amounts % unit == 0) > len(np.unique(in_units(amounts, unit))) / 2:
        amounts = amounts[amounts % unit == 0]
    is_last_alike = np.diff(in_units(amounts, unit), append=NEVER) > 0
    return np.array([ALWAYS, *amounts[is_last_alike], NEVER])


def top_score(context: MatchContext) -> int:
    """Return the target, or else a very good score for the rounds."""
    race = context.race
    if not race.rounds:
        return race.target
    on_board = race.position({"score": [race.unit] * race.players})
    a_turn = max(float(Solution(race, "points", on_board, context.options).value), race.unit)
    return ceil(_VERY_GOOD * max(race.rounds, 2) * a_turn)


class Situations:
    """The situations of one race. `top` is its `top_score`."""

    def __init__(self, race: PlayableRace, top: int) -> None:
        self._race = race
        self._floor = min(race.terms.floor, 0)
        steps = (first * 10**power for power in range(13) for first in (1, 2, 5))
        step = min((s for s in steps if s >= race.unit), key=lambda s: abs(log(s * _STEPS / top)))
        self._scores = list(range(step, top, step))
        self._top = top
        self._leads = [1, *(step * n for n in _LEADS if 1 < step * n < top)]
        self._rounds = [left for left in _ROUNDS if left <= race.rounds]
        self.all = list(dict.fromkeys([OTHERWISE, *self._listed()]))
        """Each says something of one measure or two, but for the first."""
        self.ranges = np.array(self.all)
        self.apart_from = cache(self._apart_from)

    def _listed(self) -> Iterator[Situation]:
        race = self._race
        terms = self._race.terms
        late = [score for score in self._scores if 2 * score >= self._top]
        leads = [(ALWAYS, 1 - lead) for lead in self._leads] + [(n, NEVER) for n in self._leads]
        leads = leads * (race.players > 1)
        marks = list[tuple[int, Range]]()
        if race.opening:
            marks += [(SCORE, (ALWAYS, 1)), (SCORE, (1, NEVER))]
        if terms.streak > 1:
            marks += [(BUSTS, ends) for ends in _bands([terms.streak - 1])]
        if race.rounds:
            marks += [(ROUNDS_LEFT, ends) for left in self._rounds for ends in _bands([left])]
        elif race.players > 1:
            if terms.final_round:
                late.append(race.target)
            marks += [(THEIRS, ends) for score in late for ends in _bands([score])]
            marks += [(HIGHEST, ends) for score in late for ends in _bands([score])]
            if not terms.final_round:  # then being near the target counts, whatever the lead
                pairs = product(late, repeat=2)
                yield from (Situation(score=(a, NEVER), theirs=(ALWAYS, b)) for a, b in pairs)
        for measure, ends in marks:
            alone = OTHERWISE.within(measure, ends)
            yield alone
            if measure != HIGHEST or ends[0] == ALWAYS:
                yield from (alone.within(LEAD, lead) for lead in leads)

        if race.players > 1:
            ahead = [ends for ends in _bands(self._leads) if ends[0] != ALWAYS]
            behind = [(1 - above if above < NEVER else ALWAYS, 1 - least) for least, above in ahead]
            yield from (Situation(lead=ends) for ends in (*behind, *ahead))
        if not race.rounds or any(table.floods for table in race.tables):
            yield from (Situation(score=ends) for ends in _bands(self._scores))
        yield from (Situation(rounds_left=ends) for ends in _bands(self._rounds))

    def edges(self, measure: int) -> Integers:
        """Return the values of a measure at which some situation or column starts or stops."""
        of_columns = self._scores if measure == THEIRS and not self._race.rounds else []
        ends = np.unique([*self.ranges[:, measure].ravel(), *of_columns])
        return np.asarray(ends[abs(ends) < NEVER])

    def kinds_of(self, standings: Integers) -> tuple[Integers, Integers]:
        """Return one of each kind of standing that no situation parts, and the kind of each.

        Standings are given by their measures.
        """
        bands = [np.searchsorted(self.edges(n), standings[:, n], "right") for n in MEASURES]
        codes = np.ravel_multi_index(bands, [band.max() + 1 for band in bands])
        _, firsts, kinds = np.unique(codes, return_index=True, return_inverse=True)
        return standings[firsts], kinds

    def holding(self, standings: Integers) -> Flags:
        """Return by situation and standing whether the one holds the other."""
        holds = np.ones((len(self.all), len(standings)), bool)
        for ends, values in zip(self.ranges.transpose(1, 0, 2), standings.T, strict=True):
            holds &= (ends[:, :1] <= values) & (values < ends[:, 1:])
        return holds

    def _apart_from(self, number: int) -> Flags:
        """Return which situations can never hold at the same time as one of them."""
        least = np.maximum(self.ranges[..., 0], self.ranges[number, :, 0]).T
        above = np.minimum(self.ranges[..., 1], self.ranges[number, :, 1]).T
        for measure in (SCORE, THEIRS):
            least[measure] = np.maximum(least[measure], self._floor)
            above[measure] = np.minimum(above[measure], above[HIGHEST])
        least[LEAD] = np.maximum(least[LEAD], least[SCORE] - above[THEIRS] + 1)
        above[LEAD] = np.minimum(above[LEAD], above[SCORE] - least[THEIRS])
        return np.asarray((least >= above).any(axis=0))


def _bands(edges: list[int]) -> list[Range]:
    """Return every range that starts or stops at some edges."""
    every = combinations([ALWAYS, *edges, NEVER], 2)
    return [ends for ends in every if ends != (ALWAYS, NEVER)]
