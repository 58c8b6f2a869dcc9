"""The final round, solved backwards from the last player, for any number of them.

Those still to play care only for the mark, for how many share it, and for what the last banker
passed on. Nobody banks short of the mark, so what is passed on is the mark less a known score.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from oddsmith.kernels.lanes import NARROW
from oddsmith.model.errors import TooLarge
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.race.solve.crowd.workshop import FINE, Workshop, if_legal
from oddsmith.turn.plan import Floats
from oddsmith.turn.sweep import COLUMNS, ILLEGAL, WIN, Bench, carrying, sweep, sweep_to

MOST_MARKS = 3000  # that are within reach; the work grows with their square

_REMEMBERED = 2048  # tables: those of the games that a simulation has under way


class LastTurns(NamedTuple):
    """What a player's last turn comes to when it ends in a bank, by the mark.

    The columns are that player's chance, each later player's, and the share of each who held the
    mark before. What is left of 1 is the chance of a bust.
    """

    fresh: Floats
    taken: Floats  # by mark, then by the banker's earlier score and the stage that they passed


class FinalRound:
    """The tables of a final round. Each has the chances of those to play, then a leader's share."""

    def __init__(self, workshop: Workshop) -> None:
        self._workshop, self._terms = workshop, workshop.terms
        self._table = lru_cache(_REMEMBERED)(self._solve)

    def stakes(self, scores: list[int], seat: int, last_pot: int) -> tuple[int, Floats, Floats]:
        """Return the least pot that reaches the mark, what banks from there are worth, and a bust.

        Before anybody is out, the mark is the target. Marks past the last pot count as that one.
        """
        terms, seats, stages = self._terms, len(scores), self._workshop.stages
        waiting = next((n for n, s in enumerate(scores) if referee.is_out(terms, s)), seats)
        waiting = seats - seat if terms.equal_turns else waiting
        passes = self._workshop.passes
        mark = max(*scores, terms.target)
        leaders = [n for n, s in enumerate(scores) if s == mark][: None if terms.split_ties else 1]
        later, marks = tuple(scores[1:waiting]), range(mark, max(scores[0] + last_pot, mark) + 1)

        def by_seat(table: Floats, sharers: list[int]) -> Floats:
            chances = np.zeros((*table.shape[:-1], seats))
            chances[..., 1:waiting], chances[..., sharers] = table[..., :-1], table[..., -1:]
            return chances

        above = np.minimum(np.arange(max(last_pot + scores[0] - mark + 1, 1)), len(marks) - 1)
        banks = by_seat(self._table(later, scores[0], marks, 1)[above][:, passes], [0])
        bust = by_seat(self._table(later, scores[0], marks, len(leaders) or 1)[0, stages], leaders)
        if leaders and terms.split_ties:
            tied = self._table(later, scores[0], marks, len(leaders) + 1)
            banks[0] = by_seat(tied[0, passes], [0, *leaders])
        elif leaders:
            banks[0] = bust
        return mark - scores[0], banks[: max(last_pot + scores[0] - mark + 1, 0)], bust

    def _solve(self, waiting: tuple[int, ...], banker: int, marks: range, sharers: int) -> Floats:
        """Return the table by mark and by the stage passed on, with fresh dice after the stages."""
        if not waiting:
            return self.finished(marks, sharers)

        def later(sharers: int) -> Floats:
            return self._table(waiting[1:], waiting[0], marks, sharers)

        tied = later(sharers + 1) if self._terms.split_ties else later(1)
        turns = self.last_turns(waiting[0], marks, later(1), tied, range(banker, banker + 1))
        return self.played_on(turns, sharers, later(sharers))[:, 0]

    def finished(self, marks: range, sharers: int) -> Floats:
        """Return the table for when nobody is left to play."""
        return np.full((len(marks), self._workshop.stages + 1, 1), 1 / sharers)

    def last_turns(
        self, score: int, marks: range, over: Floats, tied: Floats, bankers: range
    ) -> LastTurns:
        """Return a player's last turns, given the tables that follow overtaking and tying."""
        workshop, stages, later = self._workshop, self._workshop.stages, over.shape[-1] - 1
        columns = 1 + later + self._terms.split_ties
        offered = len(bankers) * referee.may_piggyback(self._terms, score)
        if columns == 1:
            return self._to_overtake(score, marks, bankers[:offered])
        if workshop.reach(FINE) > MOST_MARKS < len(marks):
            raise TooLarge(
                f"A final round of three or more is solved where a turn can gather up to "
                f"{MOST_MARKS:,} units. Make the largest combination smaller."
            )
        padded = columns + 1 - columns % 2
        worths = np.zeros((2, len(marks), stages, padded + 1))
        for worth, table in zip(worths, (over, tied), strict=True):
            worth[..., : later + 1] = np.roll(table[:, workshop.passes], 1, axis=-1)
        worths[1, ..., later + 1] = tied[:, workshop.passes, -1]
        turns = LastTurns(
            np.zeros((len(marks), padded + 1)), np.zeros((len(marks), offered, stages, padded + 1))
        )
        bench = workshop.bench(marks.stop - score + NARROW)
        for column in range(1, padded, 2):
            at = score, marks.start, bankers.start, column
            workshop.run(_sweep_marks, self._terms, bench, worths, turns, *at)
        return LastTurns(*(each[..., : later + 2] for each in turns))

    def _to_overtake(self, score: int, marks: range, bankers: range) -> LastTurns:
        """Return the last turns of the last player, who has only to gather enough."""
        far = self._workshop.going_far
        far = np.stack([far, np.zeros_like(far)], axis=-1)
        needs = np.array([referee.pot_to_overtake(self._terms, score, mark) for mark in marks])
        more = needs[:, None] - np.subtract.outer(marks, np.array(bankers, int))
        return LastTurns(far[needs.clip(0, len(far) - 1), -1], far[more.clip(0, len(far) - 1)])

    def played_on(self, turns: LastTurns, sharers: int, after_bust: Floats) -> Floats:
        """Return the table before a last turn, by mark, banker, and stage or fresh dice."""
        fresh, (marks, bankers, stages, columns) = turns.fresh[:, None, None], turns.taken.shape
        table = np.empty((marks, bankers or 1, stages + 1, columns))
        table[:] = fresh
        if bankers:
            table[:, :, :stages] = np.where(
                turns.taken[..., :1] > fresh[..., :1], turns.taken, fresh
            )
        bust = 1 - table[..., :-1].sum(axis=-1) - sharers * table[..., -1]
        table[..., 1:] += bust.clip(0)[..., None] * after_bust[:, None, None, stages]
        return table


def _sweep_marks(
    terms: Terms,
    bench: Bench,
    worths: Floats,
    turns: LastTurns,
    score: int,
    lowest: int,
    first_banker: int,
    column: int,
) -> None:
    """Fill the mover's column and two more, from the worths of overtaking and of tying.

    A lane is a mark. A bust counts for nothing here, so the pots past a mark do not depend on it,
    and are swept only once.
    """
    marks, stages = worths.shape[1], worths.shape[2]
    last_pot = lowest + marks + NARROW - score
    for lane in range(NARROW):
        for ending in range(WIN + 1):
            for each in range(COLUMNS):
                bench.stakes[ending, each, lane] = ending == WIN and not each
    for first in range(0, marks, NARROW):
        pots = lowest + first + NARROW - score
        for pot in range(
            max(pots - 2 * NARROW, 0) if first else 0, pots if first else last_pot + 1
        ):
            reached = score + pot - lowest
            for lane in range(NARROW):
                lead = reached - first - lane
                counts = lead > 0 or (lead == 0 and terms.split_ties)
                for stage in range(stages):
                    worth = worths[int(lead == 0), min(max(reached, 0), marks - 1), stage]
                    own = if_legal(terms, score, pot, bench.plan.may_bank[stage], worth[0])
                    bench.bank[pot, stage, 0, lane] = own if counts else ILLEGAL
                    bench.bank[pot, stage, 1, lane] = worth[column]
                    bench.bank[pot, stage, 2, lane] = worth[column + 1]
        if first:
            sweep(bench.plan, pots, bench.stakes, bench.bank, bench.roll, bench.worth, carrying())
        else:
            sweep_to(bench, last_pot, carrying())
        for mark in range(first, min(first + NARROW, marks)):
            for each in range(COLUMNS):
                place = column + each - 1 if each else 0
                turns.fresh[mark, place] = bench.roll[0, stages - 1, each, mark - first]
                for banker in range(turns.taken.shape[1]):
                    pot = min(lowest + mark - first_banker - banker, last_pot)
                    for stage in range(stages):
                        turns.taken[mark, banker, stage, place] = bench.roll[
                            pot, stage, each, mark - first
                        ]
