"""The greatest expected final score of one player.

The tables hold bounds on the gain still to come, for each score. From some score on that gain is
the same, so the tables stop there. If the whole score can be lost it is never the same, and the
tables hold the scores that play is likely to reach. The two sides of a value are its lower and
upper bound.
"""

from itertools import product
from math import ceil

import numpy as np

from oddsmith.kernels.compiling import compiled
from oddsmith.kernels.lanes import LANES
from oddsmith.model.machine import require_memory
from oddsmith.model.rules import Options
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.race.solve import solved_tables, version
from oddsmith.race.solve.last_turn import horizon
from oddsmith.race.solve.rounds import TurnBounds
from oddsmith.race.solve.rounds.grid import can_be_wiped_out, fixed_penalty, mean_gain, safe_score
from oddsmith.store.archive import Arrays
from oddsmith.turn import sweep
from oddsmith.turn.bounded import HIGH, LOW
from oddsmith.turn.plan import Floats, Integers
from oddsmith.turn.sweep import BIAS, BUST, FLOOD, ILLEGAL, Buffers
from oddsmith.turn.table import TurnTable

_RARE = 1e-8  # pots are followed to twice the amount that has this chance
_BLOCK = LANES // 2  # scores that are swept together, each with its two sides


class OnePlayer:
    """Expected final scores, solved for at least `scores`. It implements `SolvedRounds`."""

    def __init__(
        self, name: str, terms: Terms, table: TurnTable, scores: list[range], options: Options
    ):
        self._terms = terms
        self._progress = options.progress
        self._table = table = table.without_smaller_keeps()
        self._most_gained = 1.001 * mean_gain((table,))  # on average, in a turn
        self._pots = 2 * len(horizon(terms, table, _RARE, options.progress))
        self._buffers = self._buffers_for(self._pots + 1)
        self._is_clamped = not can_be_wiped_out(terms, (table,))
        self._scores = self._scores_to_solve(scores)
        label = f"{name}, {terms.rounds} rounds (score)"
        solved = solved_tables("score", (terms, table, scores), label, self._solve, options)
        self._gains = solved.look_up(lambda tables: tables["gains"].copy())

    def _scores_to_solve(self, asked: list[range]) -> Integers:
        terms = self._terms
        top = safe_score(terms, terms.rounds, terms.streak - 1)
        ranges = [range(top + 1)]
        if not self._is_clamped:
            gained = self._pots + ceil(2 * terms.rounds * self._most_gained)
            lost = terms.rounds * fixed_penalty(terms)
            starts = [range(terms.zero + 1), *asked]
            ranges += [range(max(each.start - lost, 0), each.stop + gained) for each in starts]
        size = sum(map(len, ranges)) * (terms.rounds + 1) * terms.streak * 16
        require_memory(size, "Lower the penalty, or raise the floor.")
        return np.unique(np.concatenate([np.arange(each.start, each.stop) for each in ranges]))

    def _solve(self) -> Arrays:
        """Return bounds on what is still to gain, by turn, busts, score and side."""
        terms, scores = self._terms, self._scores
        self._gains = gains = np.zeros((terms.rounds + 1, terms.streak, len(scores), 2))
        for turn, busts in product(reversed(range(terms.rounds)), range(terms.streak)):
            for first in range(0, len(scores), _BLOCK):
                block = scores[first : first + _BLOCK]
                zeros = np.zeros_like(block)
                roll, _ = self._sweep(turn, block, zeros + busts, zeros, 1)
                gains[turn, busts, first : first + _BLOCK] = roll[:, 0, self._table.start]
            self._progress("Solving", 1 - turn / terms.rounds)
        return {"gains": gains}

    def turns(
        self, turn: int, scores: Integers, busts: Integers, pots: int, first_pot: Integers | int = 0
    ) -> TurnBounds:
        """Return bounds on the expected final score, for so many pots."""
        scores = np.asarray(scores)[:, 0]
        busts = np.asarray(busts)[:, 0]
        first_pots = np.zeros_like(scores) + first_pot
        solved = np.empty((2, len(scores), pots, len(self._table.stages), 2))
        for first in range(0, len(scores), _BLOCK):
            block = slice(first, first + _BLOCK)
            solved[:, block] = self._sweep(
                turn, scores[block], busts[block], first_pots[block], pots
            )
        roll, bank = _added(scores[:, None, None, None], solved)
        return TurnBounds(roll, np.where(bank < ILLEGAL / 2, ILLEGAL, bank))

    def _gain(self, turn: int, scores: Integers, busts: Integers | int) -> Floats:
        """Return bounds on what is still to gain from any scores."""
        below = np.searchsorted(self._scores, scores, "right") - 1
        gains: Floats = self._gains[turn, busts, below]
        if not self._is_clamped and turn < self._terms.rounds:
            beyond = scores - self._scores[below]  # a higher score is never worth less in the end
            gains[..., LOW] -= beyond
            gains[..., HIGH][beyond > 0] = (self._terms.rounds - turn) * self._most_gained
        return gains

    def _sweep(
        self, turn: int, scores: Integers, busts: Integers, first_pots: Integers, kept: int
    ) -> TurnBounds:
        """Return what is still to gain in a block of turns, for the first few pots."""
        terms = self._terms
        lanes = slice(2 * len(scores))
        pots = self._pots + kept
        if len(self._buffers.bank) < pots:
            self._buffers = self._buffers_for(pots)
        buffers = self._buffers
        standings = list(zip(scores.tolist(), busts.tolist(), strict=True))
        losses = np.empty((2, len(scores), 2))
        for loss, is_flood in enumerate((False, self._table.floods)):
            after = [referee.after_bust(terms, *standing, is_flood) for standing in standings]
            left_with, counts = np.transpose(after)
            later = self._gain(turn + 1, left_with, counts)
            losses[loss] = _added((left_with - scores)[:, None], later)
        # Counting from the worse loss keeps the values positive, and their rounding small.
        base = losses.min(axis=0)
        buffers.stakes[[BUST, FLOOD], lanes] = (losses - base).reshape(2, -1)

        amounts = first_pots + np.arange(pots)[:, None]
        banks = _added(amounts[..., None], self._gain(turn + 1, scores + amounts, 0))
        banks[amounts < [referee.least_bank(terms, score) for score, _ in standings]] = ILLEGAL
        buffers.bank[:pots, :, lanes] = (banks - base).reshape(pots, 1, -1)
        buffers.bank[:pots, ~buffers.plan.may_bank] = ILLEGAL

        # A pot past the sweep is worth no less than a loss, and no more than if nothing were lost.
        most = amounts[-1] + self._table.most_points + (terms.rounds - turn) * self._most_gained
        past = np.stack([np.zeros(len(scores)), most - base[:, HIGH]], axis=-1)
        buffers.worth[buffers.plan.spare_rows + pots :, :, lanes] = past.ravel()
        compiled(_sweep_below, (buffers, pots), version(), self._progress)(buffers, pots)
        both = np.stack([buffers.roll[:kept, :, lanes], buffers.bank[:kept, :, lanes]])
        both = _added(base, both.reshape(2, kept, -1, len(scores), 2))
        return TurnBounds(*np.moveaxis(both, 3, 1))

    def _buffers_for(self, pots: int) -> Buffers:
        size = 4 * pots * len(self._table.stages) * LANES * 8
        require_memory(size, "Use smaller or rounder amounts.")
        buffers = sweep.buffers_for(*sweep.plans_for(self._table, pots, False), pots)
        buffers.stakes[BIAS] = [-1, 1] * _BLOCK
        return buffers


def _added(amounts: Floats | Integers, bounds: Floats) -> Floats:
    """Return bounds plus amounts, rounded outwards."""
    return np.asarray(np.nextafter(amounts + bounds, [-np.inf, np.inf]))


def _sweep_below(buffers: Buffers, pots: int) -> None:
    stakes, bank, roll, worth = buffers.stakes, buffers.bank, buffers.roll, buffers.worth
    sweep.sweep(buffers.plan, pots, stakes, bank, roll, worth, sweep.single())
