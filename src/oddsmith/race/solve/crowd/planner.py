"""Solving turns exactly, on top of some idea of each player's chance between turns."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from oddsmith.race.rules import referee
from oddsmith.race.solve.crowd.final_round import FinalRound
from oddsmith.race.solve.crowd.workshop import Workshop
from oddsmith.turn.plan import Floats, Integers
from oddsmith.turn.sweep import WIN

Prospects = Callable[[Integers, Integers, Integers, int], Floats]
"""From scores, busts, offers and the mover's seat: the chances by position, stage and player."""


class SolvedTurns(NamedTuple):
    """Solved turns, with the mover's chance first. A turn's last row stands for larger pots."""

    firsts: Integers  # by turn, and one more: where its rows start
    rolls: Floats  # by row, stage and seat
    banks: Floats  # likewise, whether or not the bank is legal
    stakes: Floats  # by turn, `BUST`, `FLOOD` or `WIN`, and seat


class Planner:
    """Solves turns as far as points of some rarity. Last turns need no prospects."""

    def __init__(self, workshop: Workshop, prospects: Prospects, rarity: float) -> None:
        self.workshop, self._prospects, self._terms = workshop, prospects, workshop.terms
        self._reach, self._final = workshop.reach(rarity), FinalRound(workshop)
        terms, scores = self._terms, range(workshop.terms.target)
        self._least_banks = np.array([referee.least_bank(terms, score) for score in scores])
        self._goals = np.array([referee.pot_to_go_out(terms, score) for score in scores])
        self._after_losses = np.array(
            [
                [
                    [
                        referee.after_bust(terms, score, busts, is_flood)
                        for is_flood in (False, True)
                    ]
                    for score in scores
                ]
                for busts in range(terms.streak)
            ]
        )

    def plan(
        self,
        scores: Integers,
        busts: Integers,
        pots: Integers,
        seat: int,
        for_all: bool = False,
        to_go_out: bool = False,
    ) -> SolvedTurns:
        """Return a seat's turns that have come as far as `pots`, valued for the mover or `for_all`.

        If they are `to_go_out`, the final round that a bank would start is solved exactly.
        """
        terms, (count, seats), mine = self._terms, scores.shape, scores[:, 0].copy()
        marks = scores.max(axis=1)
        is_last = marks >= terms.target
        last_pots = np.maximum(pots, self._least_banks[mine])
        last_pots = np.maximum(last_pots, (marks - mine) * is_last) + self._reach
        if terms.exact_finish:
            last_pots = self._goals[mine] + 1
        elif not terms.final_round:
            last_pots = np.minimum(last_pots, self._goals[mine])
        firsts = np.append(0, np.cumsum(last_pots + 1))

        # Every bank and both losses are positions between turns, with the mover now last.
        banks = np.zeros((firsts[-1], self.workshop.stages, seats))
        stakes, turns = np.zeros((count, WIN + 1, seats)), np.flatnonzero(~is_last)
        stakes[:, WIN, 0], losses = 1, stakes[:, :WIN]
        of_row = np.repeat(np.arange(count), last_pots + 1)
        rows = np.flatnonzero(~is_last[of_row])
        banked, whose = rows - firsts[of_row[rows]], np.append(of_row[rows], np.repeat(turns, 2))
        after, counts = np.roll(scores, -1, axis=1)[whose], np.roll(busts, -1, axis=1)[whose]
        after[: len(rows), -1] += banked
        counts[: len(rows), -1] = 0
        left = self._after_losses[busts[turns, 0], mine[turns]].reshape(-1, 2)
        after[len(rows) :, -1], counts[len(rows) :, -1] = left.T
        if len(turns):
            chances = self._prospects(
                after, counts, np.append(banked, np.zeros(len(left), int)), (seat + 1) % seats
            )
            chances = np.roll(chances, 1, axis=-1)
            banks[rows], losses[turns] = (
                chances[: len(rows), self.workshop.passes],
                chances[len(rows) :, 0].reshape(-1, 2, seats),
            )

        for turn in np.flatnonzero(is_last | (to_go_out and terms.final_round)):
            last_pot, own = int(last_pots[turn]), banks[firsts[turn] : firsts[turn + 1]]
            reaching, reached, bust = self._final.stakes(scores[turn].tolist(), seat, last_pot)
            if is_last[turn]:
                own[:] = losses[turn] = bust
            own[reaching:] = reached
        # The last seat has what the others leave.
        rolls = self.workshop.play(mine, firsts, banks, stakes, seats - 1 if for_all else 1)
        if for_all:
            rolls = np.concatenate(
                [rolls, (1 - rolls.sum(axis=-1, keepdims=True)).clip(0)], axis=-1
            )
        return SolvedTurns(firsts, rolls, banks, stakes)
