"""Solving turns exactly, on top of some idea of each player's chance between turns."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.race.solve.crowd.final_round import FinalRound, are_last_turns
from oddsmith.race.solve.crowd.turn_solver import ROUGH, TurnSolver
from oddsmith.turn.plan import Floats, Integers
from oddsmith.turn.sweep import WIN

_ENTRIES = 40_000  # by pot and stage, of as many turns as stay in the processor's cache


class Positions(NamedTuple):
    """Positions between turns. The players are in turn order, from the one who is to move."""

    scores: Integers
    busts: Integers
    passed: Integers  # what the last player has just banked
    turn: int  # see `RacePosition.turn`


Prospects = Callable[[Positions], Floats]
"""The chances in some positions, by position, option passed on and player."""


class SolvedTurns(NamedTuple):
    """Solved turns, with the mover's chance first. A turn's last row stands for larger pots."""

    firsts: Integers  # by turn, and one more: where its rows start
    rolls: Floats  # by row, stage and player
    banks: Floats  # likewise, whether or not the bank is legal
    stakes: Floats  # by turn, `BUST`, `FLOOD` or `WIN`, and player


class Planner:
    """Solves turns as far as points of some rarity. Last turns need no prospects."""

    def __init__(self, solvers: Sequence[TurnSolver], prospects: Prospects, rarity: float) -> None:
        """There is a solver for each seat."""
        self._solvers = solvers
        self.prospects = prospects
        self._terms = solvers[0].terms
        self._reach = max(solver.reach(rarity) for solver in solvers)
        self._final = FinalRound(solvers)
        self.has_piggyback = solvers[0].offers > 0
        sizes = (each.stages * min(self._terms.target, each.reach(ROUGH)) for each in solvers)
        self.together = max(_ENTRIES // max(sizes), 16)
        """How many turns are best solved in one call."""

    def plan(
        self,
        scores: Integers,
        busts: Integers,
        pots: Integers,
        turn: int,
        for_all: bool = False,
        to_go_out: bool = False,
    ) -> SolvedTurns:
        """Return turns that have come as far as `pots`, valued for the mover or `for_all`.

        `turn` is as `RacePosition.turn`. If they are `to_go_out`, the final round that a bank would
        start is solved exactly.
        """
        terms = self._terms
        (count, seats) = scores.shape
        solver = self._solvers[turn % seats]
        last_pots = self._last_pots(scores, pots)
        firsts = np.append(0, np.cumsum(last_pots + 1))
        banks = np.zeros((firsts[-1], len(solver.passes), seats))
        stakes = np.zeros((count, WIN + 1, seats))
        stakes[:, WIN, 0] = 1

        is_last = are_last_turns(terms, scores, turn)
        if not is_last.all():
            is_open = ~is_last
            rows = np.repeat(is_open, last_pots + 1)
            banked, lost = self._endings(scores[is_open], busts[is_open], last_pots[is_open], turn)
            banks[rows] = banked[:, solver.passes]
            stakes[is_open, :WIN] = lost

        starts_final_round = to_go_out and terms.final_round and not terms.repeats
        for at in np.flatnonzero(is_last | starts_final_round):
            players = scores[at].tolist(), busts[at].tolist()
            banked, lost = self._final.stakes(*players, turn, int(last_pots[at]))
            least = 0 if is_last[at] else terms.target - scores[at, 0]
            banks[firsts[at] + least : firsts[at + 1]] = banked[least:]
            if is_last[at]:
                stakes[at, :WIN] = lost

        rolls = solver.play(scores[:, 0].copy(), firsts, banks, stakes, seats - 1 if for_all else 1)
        if for_all:  # the last player has what the others leave
            rolls = np.dstack([rolls, (1 - rolls.sum(axis=-1)).clip(0)])
        banks = np.broadcast_to(banks, (len(banks), solver.stages, seats))
        return SolvedTurns(firsts, rolls, banks, stakes)

    def _last_pots(self, scores: Integers, pots: Integers) -> Integers:
        """Return for each turn the pot that is to stand for all larger ones."""
        terms = self._terms
        mine = scores[:, 0]
        marks = scores.max(axis=1)
        if terms.exact_finish:
            return terms.target - mine + 1
        opening, least = (referee.least_bank(terms, terms.zero + more) for more in (0, 1))
        least_banks = np.where(mine > terms.zero, least, opening)
        must_lead = (marks >= terms.target) | bool(terms.rounds)
        needs = np.maximum(least_banks, np.where(must_lead, marks - mine, 0))
        last_pots = np.maximum(pots, needs) + self._reach
        if terms.final_round:
            return np.asarray(last_pots)
        return np.asarray(np.minimum(last_pots, np.maximum(terms.target - mine, least_banks)))

    def _endings(
        self, scores: Integers, busts: Integers, last_pots: Integers, turn: int
    ) -> tuple[Floats, Floats]:
        """Return the prospects of every bank of some turns, and then of each bust and flood."""
        count, seats = scores.shape
        rows = int(last_pots.sum()) + count + 2 * count
        moved_scores, moved_busts = np.empty((2, rows, seats), np.int64)
        after = Positions(moved_scores, moved_busts, np.zeros(rows, np.int64), turn + 1)
        self._solvers[0].run(_list_endings, self._terms, scores, busts, last_pots, after)
        chances = np.roll(self.prospects(after), 1, axis=-1)
        return chances[2 * count :], chances[: 2 * count, -1].reshape(count, 2, seats)


def _list_endings(
    terms: Terms, scores: Integers, busts: Integers, last_pots: Integers, after: Positions
) -> None:
    """Fill in the position after each turn's bust and flood, and then after each of their banks."""
    last = scores.shape[1] - 1
    next_bank = 2 * len(scores)
    for at in range(len(scores)):
        for pot in range(-2, last_pots[at] + 1):  # the two below 0 stand for the losses
            if pot < 0:
                row = 2 * at + 2 + pot
                left = referee.after_bust(terms, scores[at, 0], busts[at, 0], pot == -1)
            else:
                row = next_bank + pot
                left = scores[at, 0] + pot, 0
                after.passed[row] = pot
            for player in range(last):
                after.scores[row, player] = scores[at, player + 1]
                after.busts[row, player] = busts[at, player + 1]
            after.scores[row, last], after.busts[row, last] = left
        next_bank += last_pots[at] + 1
