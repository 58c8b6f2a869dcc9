"""Solving turns of one seat's dice, with every player's chance following the mover's choices."""

from collections.abc import Callable
from functools import lru_cache
from threading import local
from typing import Any

import numpy as np

from oddsmith.kernels.compiling import compiled, inlined
from oddsmith.kernels.lanes import NARROW
from oddsmith.model.errors import NoAnswer
from oddsmith.model.machine import require_memory
from oddsmith.model.progress import Progress
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.race.solve import version
from oddsmith.race.solve.last_turn import gathering, horizon
from oddsmith.turn import sweep
from oddsmith.turn.bounded import middle
from oddsmith.turn.plan import Floats, Integers, Plan, with_one_bank
from oddsmith.turn.sweep import CARRYING, COLUMNS, ILLEGAL, OVERSHOT, WIN, Buffers
from oddsmith.turn.table import TurnTable

# How rare the points past a horizon are. What happens there matters about as little again.
# Advice is `FINE`, and simulated games that go by an estimate are `ROUGH`.
FINE, ROUGH, OUT_OF_REACH = 2e-5, 1e-2, 1e-12


class TurnSolver:
    """A turn's table in a race that is counted in units, with buffers for each thread.

    The options of a player who starts a turn are each stage that might be passed on, and last of
    all fresh dice. Without piggyback there is only that one, and banks do not differ by stage.
    """

    def __init__(self, terms: Terms, table: TurnTable, progress: Progress) -> None:
        if terms.far_lead:
            raise NoAnswer(
                "With piggyback, a final round that repeats is solved for two players. For more, "
                "add final_round=true, or simulate strategies such as max-points."
            )
        self.terms = terms
        self.table = table
        self.progress = progress
        self.stages = len(table.stages)
        self.steps = sum(2 * len(stage.outcomes) + 6 for stage in table.stages)
        """Roughly how many a sweep takes at each pot."""
        self.offers = self.stages if terms.piggyback_on_board else 0
        self.passes = np.array(table.passes if self.offers else [0])
        """By the stage of a bank, the option that it passes on."""
        endless = terms._replace(exact_finish=False)
        self._horizon = horizon(endless, table, OUT_OF_REACH, progress)
        far = gathering(endless, table, len(self._horizon) - 1, progress)
        self.going_far = middle(far)[0].clip(0, 1)
        """By need and stage, the best chance of gathering so many units or winning outright."""
        self._thread = local()
        self._plans = lru_cache(maxsize=None)(self._make_plans)

    def reach(self, chance: float) -> int:
        """Return more units than any play gathers in a turn, but with this chance."""
        return max(int(np.argmax(self._horizon < chance)), 1)

    def new_buffers(self, last_pot: int, shape: tuple[int, int] = CARRYING) -> Buffers:
        """Return buffers for values of so many columns and lanes."""
        needed = 8 * last_pot * self.stages * COLUMNS * NARROW * 8
        if needed > 1e8:
            require_memory(needed, "Use smaller or rounder amounts.")
        buffers = sweep.buffers_for(*self._plans(last_pot + 1, shape), last_pot + 1, shape)
        return buffers._replace(bank=sweep.aligned(last_pot + 1, buffers.plan.bank_columns, *shape))

    def _make_plans(self, pots: int, shape: tuple[int, int]) -> tuple[Plan, Plan]:
        plan, steady = sweep.plans_for(self.table, pots, self.terms.exact_finish, shape, True)
        if _has_one_bank(self.terms):
            return with_one_bank(plan), with_one_bank(steady)
        return plan, steady

    def buffers(self, last_pot: int) -> Buffers:
        """Return this thread's buffers, which are large enough."""
        buffers: Buffers | None = getattr(self._thread, "buffers", None)
        if buffers is None or len(buffers.bank) <= last_pot:
            buffers = self._thread.buffers = self.new_buffers(1 << last_pot.bit_length())
        return buffers

    def run(self, kernel: Callable[..., Any], *arguments: Any) -> Any:
        """Call a kernel of this package."""
        return compiled(kernel, arguments, version(), self.progress)(*arguments)

    def play(
        self, scores: Integers, firsts: Integers, banks: Floats, stakes: Floats, columns: int
    ) -> Floats:
        """Return what rolling is worth in some turns, by row, stage and column.

        Each turn has a run of rows by pot, from its entry of `firsts` to the next. `banks` is by
        row, as `passes` is, and by column. `stakes` is by turn, ending and column.
        """
        rolls = np.empty((len(banks), self.stages, columns))
        sizes = np.diff(firsts)
        buffers = self.buffers(int(sizes.max()))
        turns = np.argsort(sizes, kind="stable"), scores, firsts, np.ascontiguousarray(banks)
        self.run(_play_turns, self.terms, buffers, (*turns, stakes), rolls)
        return rolls


def chosen(options: Floats) -> Floats:
    """Return the chances by option, once the mover has chosen between each and fresh dice."""
    fresh = options[..., -1:, :]
    return np.where(options[..., :1] > fresh[..., :1], options, fresh)


@inlined
def _has_one_bank(terms: Terms) -> bool:
    return not (terms.piggyback_on_board or terms.exact_finish)


@inlined
def if_legal(terms: Terms, plan: Plan, score: int, at: tuple[int, int], worth: float) -> float:
    """Return what an entry of `bank` is worth to the mover, or the mark of an illegal one."""
    pot, stage = at
    may_bank = stage == 0 if _has_one_bank(terms) else plan.may_bank[stage]
    if referee.may_bank(terms, score, pot, not may_bank):
        return worth
    return OVERSHOT if pot > referee.most_pot(terms, score) else ILLEGAL


def _play_turns(terms: Terms, buffers: Buffers, given: tuple[Any, ...], rolls: Floats) -> None:
    """Fill `rolls`, with a turn in each lane. A sweep has the mover's column and two more."""
    order, scores, firsts, banks, stakes = given
    stages, columns = rolls.shape[1], rolls.shape[2]
    for start in range(0, len(order), NARROW):
        turns = order[start : start + NARROW]
        last_pot = firsts[turns[-1] + 1] - firsts[turns[-1]] - 1
        for first in range(1, max(columns, 2), 2):
            swept = 0, min(first, columns - 1), min(first + 1, columns - 1)
            for lane in range(NARROW):
                turn = turns[min(lane, len(turns) - 1)]
                for ending in range(WIN + 1):
                    for column in range(COLUMNS):
                        buffers.stakes[ending, column, lane] = stakes[turn, ending, swept[column]]
                for pot in range(last_pot + 1):
                    row = min(firsts[turn] + pot, firsts[turn + 1] - 1)
                    for stage in range(buffers.plan.bank_columns):
                        worth = banks[row, min(stage, banks.shape[1] - 1)]
                        own = if_legal(terms, buffers.plan, scores[turn], (pot, stage), worth[0])
                        buffers.bank[pot, stage, 0, lane] = own
                        buffers.bank[pot, stage, 1, lane] = worth[swept[1]]
                        buffers.bank[pot, stage, 2, lane] = worth[swept[2]]
            sweep.sweep_to(buffers, last_pot, sweep.carrying())
            for lane in range(len(turns)):
                for row in range(firsts[turns[lane]], firsts[turns[lane] + 1]):
                    rolled = buffers.roll[row - firsts[turns[lane]]]
                    for stage in range(stages):
                        for column in range(COLUMNS):
                            rolls[row, stage, swept[column]] = rolled[stage, column, lane]
