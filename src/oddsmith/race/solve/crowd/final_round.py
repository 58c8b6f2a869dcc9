"""A final round, or the last of so many rounds, solved backwards for any number of players.

Those still to play care only for the mark, for how many share it, and for what the last banker
passed on. Nobody banks short of the mark, so what is passed on is the mark less a known score.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from oddsmith.kernels.lanes import NARROW
from oddsmith.model.errors import TooLarge
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.race.solve.crowd.turn_solver import FINE, TurnSolver, chosen, if_legal
from oddsmith.turn.plan import Flags, Floats, Integers
from oddsmith.turn.sweep import COLUMNS, ILLEGAL, WIN, Buffers, carrying, sweep, sweep_to

MOST_MARKS = 3000  # that are within reach; the work grows with their square

_REMEMBERED = 2048  # tables: those of the games that a simulation has under way
_GAPS = 32  # the step in which tables by the gap grow


class Contender(NamedTuple):
    """A player who has a last turn to come."""

    seat: int
    score: int
    busts: int = 0


Waiting = tuple[Contender, ...]


class Banked(NamedTuple):
    """What the last turn of a player who is behind comes to when it ends in a bank, by the mark.

    The columns are that player's chance, each later player's, and the share of each who held the
    mark before. What is left of 1 is the chance of a bust.
    """

    fresh: Floats
    taken: Floats  # by mark, then by the banker's earlier score and the stage that they passed


def are_last_turns(terms: Terms, scores: Integers, turn: int) -> Flags:
    """Return for each row of scores whether nobody can have more than one turn to come."""
    if terms.rounds:
        return np.full(len(scores), turn // scores.shape[1] == terms.rounds - 1)
    return np.asarray((scores.max(axis=1) >= terms.target) & (not terms.repeats))


class FinalRound:
    """The tables of a last round. Each has the chances of those to play, then a leader's share."""

    def __init__(self, solvers: Sequence[TurnSolver]) -> None:
        self._solvers = solvers
        self._terms = solvers[0].terms
        self._offers = solvers[0].offers
        self._passes = solvers[0].passes
        self._table = lru_cache(_REMEMBERED)(self._solve)
        self._by_gap = lru_cache(_REMEMBERED)(self._solve_by_gap)

    def stakes(
        self, scores: list[int], busts: list[int], turn: int, last_pot: int
    ) -> tuple[Floats, Floats]:
        """Return each player's chance after the mover's banks, and after their bust and flood.

        Before anybody is out, the mark is the target. Marks past the last pot count as that one.
        """
        terms = self._terms
        seats = len(scores)
        count = next((n for n, score in enumerate(scores) if referee.is_out(terms, score)), seats)
        if terms.equal_turns or terms.rounds:
            count = seats - turn % seats
        waiting = tuple(
            Contender((turn + n) % seats, scores[n], busts[n] if terms.rounds else 0)
            for n in range(count)
        )
        lowest = terms.target
        if terms.rounds:  # a mark that somebody is sure to end above is as good as none
            lowest = max(min(self._losses(player)) for player in waiting) - 1
        mark = max([lowest, *scores[count:]])
        holders = [n for n in range(count, seats) if scores[n] == mark]
        holders = holders if terms.split_ties else holders[:1]
        marks = range(mark, max(scores[0] + last_pot, mark) + 1)

        finals = np.append(self._losses(waiting[0]), scores[0] + np.arange(last_pot + 1))
        ended = self._ended(waiting, marks, len(holders), finals, mark)
        chances = np.zeros((*ended.shape[:2], seats))
        chances[..., :count] = ended[..., :-1]
        chances[..., holders] = ended[..., -1:]
        return chances[2:, self._passes], chances[:2, -1]

    def _losses(self, player: Contender) -> list[int]:
        """Return the scores that a bust and a flood would leave."""
        can_flood = self._solvers[player.seat].table.floods
        at = self._terms, player.score, player.busts
        return [referee.after_bust(*at, is_flood)[0] for is_flood in (False, can_flood)]

    def _ended(
        self, waiting: Waiting, marks: range, sharers: int, finals: Any, mark: Any
    ) -> Floats:
        """Return the table for when the first player ends on some final scores, against marks."""
        rows = np.minimum(np.maximum(finals, mark) - marks.start, len(marks) - 1)
        leads = (finals > mark) | ((finals == mark) & (sharers == 0))
        ties = (finals == mark) & ~leads & self._terms.split_ties
        trails = ~(leads | ties)
        ended = np.empty((*rows.shape, self._offers + 1, len(waiting) + 1))
        for case, count in (leads, 1), (ties, sharers + 1), (trails, max(sharers, 1)):
            if case.any():
                table = self._table(waiting[1:], waiting[0].score, marks, count)[rows[case]]
                ended[case] = np.dstack([table[..., -1], table])
        ended[leads, :, -1] = 0
        ended[trails, :, 0] = 0
        ended[trails] = ended[trails, -1:]  # a bank short of the mark counts as a bust
        return ended

    def _solve(self, waiting: Waiting, banker: int, marks: range, sharers: int) -> Floats:
        """Return the table by mark and by the option passed on."""
        if not waiting:
            return self.finished(marks, sharers)
        player = waiting[0]
        reached = marks[: max(player.score + 1 - marks.start, 0)]  # as only happens with rounds
        if len(waiting) == 1 and self._terms.split_ties and not self._offers:
            # Only the gap matters to the last player, so one table serves many games.
            gaps = np.array(marks[len(reached) :]) - player.score
            stand_in = Contender(player.seat, min(player.score, self._terms.zero + 1))
            widest = -(-gaps.item(-1) // _GAPS) * _GAPS
            table: Floats = self._by_gap(stand_in, widest, sharers)[gaps - 1]
        else:
            table = self._behind(waiting, banker, marks, sharers, len(reached))
        if not reached:
            return table
        return np.concatenate([self._ahead(waiting, banker, marks, sharers, reached), table])

    def _solve_by_gap(self, player: Contender, widest: int, sharers: int) -> Floats:
        marks = range(player.score + 1, player.score + widest + 1)
        return self._behind((player,), 0, marks, sharers, 0)

    def _behind(
        self, waiting: Waiting, banker: int, marks: range, sharers: int, skipped: int
    ) -> Floats:
        """Return the table for the marks that the first player is short of: all but `skipped`."""

        def later(sharers: int) -> Floats:
            return self._table(waiting[1:], waiting[0].score, marks, sharers)[skipped:]

        tied = later(sharers + 1) if self._terms.split_ties else later(1)
        bankers = range(banker, banker + 1)
        turns = self.last_turns(waiting[0], marks[skipped:], later(1), tied, bankers)
        return self.played_on(turns, sharers, later(sharers))[:, 0]

    def _ahead(
        self, waiting: Waiting, banker: int, marks: range, sharers: int, reached: range
    ) -> Floats:
        """Return the table for the marks that the first player has reached before their turn."""
        player = waiting[0]
        held = np.array(reached)
        columns = len(waiting) + 1
        finals = np.arange(player.score, marks.stop)
        banks = self._ended(waiting, marks, sharers, finals, marks.start)[:, self._passes]
        lost = self._ended(waiting, marks, sharers, self._losses(player), held[:, None])
        stakes = np.zeros((len(held), WIN + 1, columns))
        stakes[:, :WIN] = lost[:, :, -1]
        stakes[:, WIN, 0] = 1
        firsts = np.arange(len(held) + 1) * len(finals)
        turns = np.full(len(held), player.score), firsts, np.tile(banks, (len(held), 1, 1))
        rolls = self._solvers[player.seat].play(*turns, stakes, columns)
        options = rolls[firsts[:-1], -1:].repeat(self._offers + 1, axis=1)
        if referee.may_piggyback(self._terms, player.score):
            options[:, :-1] = rolls[firsts[:-1] + (held - banker).clip(0, len(finals) - 1)]
        return chosen(options)

    def finished(self, marks: range, sharers: int) -> Floats:
        """Return the table for when nobody is left to play."""
        return np.full((len(marks), self._offers + 1, 1), 1 / sharers)

    def last_turns(
        self, player: Contender, marks: range, over: Floats, tied: Floats, bankers: range
    ) -> Banked:
        """Return a player's last turns, given the tables that follow overtaking and tying."""
        terms = self._terms
        solver = self._solvers[player.seat]
        later = over.shape[-1] - 1
        bankers = bankers if referee.may_piggyback(terms, player.score) else bankers[:0]
        columns = 1 + later + terms.split_ties
        if columns == 1:  # the last player has only to gather enough
            far = np.dstack([solver.going_far, np.zeros_like(solver.going_far)])
            needs = np.array([referee.pot_to_overtake(terms, player.score, mark) for mark in marks])
            more = needs[:, None] - np.subtract.outer(marks, np.array(bankers, int))
            return Banked(far[needs.clip(0, len(far) - 1), -1], far[more.clip(0, len(far) - 1)])
        if solver.reach(FINE) > MOST_MARKS < len(marks):
            raise TooLarge(
                f"A final round of three or more is solved where a turn can gather up to "
                f"{MOST_MARKS:,} units. Make the largest combination smaller."
            )
        padded = columns + 2 - columns % 2
        worths = np.zeros((2, len(marks), len(self._passes), padded))
        for worth, table in zip(worths, (over, tied), strict=True):
            worth[..., : later + 1] = np.roll(table[:, self._passes], 1, axis=-1)
        worths[1, ..., later + 1] = tied[:, self._passes, -1]
        taken = np.zeros((len(marks), len(bankers), self._offers, padded))
        turns = Banked(np.zeros((len(marks), padded)), taken)
        buffers = solver.buffers(marks.stop - player.score + NARROW)
        for column in range(1, padded - 1, 2):
            at = player.score, marks.start, bankers.start, column
            solver.run(_sweep_marks, terms, buffers, worths, turns, at)
        return Banked(*(each[..., : later + 2] for each in turns))

    def played_on(self, turns: Banked, sharers: int, after_bust: Floats) -> Floats:
        """Return the table before a last turn, by mark, banker and option."""
        marks, bankers, _, columns = turns.taken.shape
        table = np.empty((marks, bankers or 1, self._offers + 1, columns))
        table[:] = turns.fresh[:, None, None]
        if bankers:
            table[:, :, :-1] = turns.taken
            table = chosen(table)
        bust = 1 - table[..., :-1].sum(axis=-1) - sharers * table[..., -1]
        table[..., 1:] += bust.clip(0)[..., None] * after_bust[:, None, None, -1]
        return table


def _sweep_marks(
    terms: Terms, buffers: Buffers, worths: Floats, turns: Banked, at: tuple[int, int, int, int]
) -> None:
    """Fill the mover's column and two more, from the worths of overtaking and of tying.

    A lane is a mark. A bust counts for nothing here, so the pots past a mark do not depend on it,
    and are swept only once.
    """
    plan, stakes, bank = buffers.plan, buffers.stakes, buffers.bank
    score, lowest, first_banker, column = at
    marks = worths.shape[1]
    stages = len(plan.may_bank)
    last_pot = lowest + marks + NARROW - score
    for lane in range(NARROW):
        for ending in range(WIN + 1):
            for each in range(COLUMNS):
                stakes[ending, each, lane] = ending == WIN and not each
    for first in range(0, marks, NARROW):
        pots = lowest + first + NARROW - score
        changed = range(max(pots - 2 * NARROW, 0), pots) if first else range(last_pot + 1)
        for pot in changed:
            reached = score + pot - lowest
            for lane in range(NARROW):
                lead = reached - first - lane
                counts = lead > 0 or (lead == 0 and terms.split_ties)
                by_stage = worths[int(lead == 0), min(max(reached, 0), marks - 1)]
                for stage in range(plan.bank_columns):
                    worth = by_stage[min(stage, len(by_stage) - 1)]
                    own = if_legal(terms, plan, score, (pot, stage), worth[0])
                    bank[pot, stage, 0, lane] = own if counts else ILLEGAL
                    bank[pot, stage, 1, lane] = worth[column]
                    bank[pot, stage, 2, lane] = worth[column + 1]
        if first:
            sweep(plan, pots, stakes, bank, buffers.roll, buffers.worth, carrying())
        else:
            sweep_to(buffers, last_pot, carrying())
        for mark in range(first, min(first + NARROW, marks)):
            for each in range(COLUMNS):
                place = column + each - 1 if each else 0
                rolls = buffers.roll[:, :, each, mark - first]
                turns.fresh[mark, place] = rolls[0, stages - 1]
                for banker in range(turns.taken.shape[1]):
                    pot = min(max(lowest + mark - first_banker - banker, 0), last_pot)
                    for stage in range(stages):
                        turns.taken[mark, banker, stage, place] = rolls[pot, stage]
