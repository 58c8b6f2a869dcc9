"""What every way of playing in a crowd needs of a race: its terms, its horizons and a bench."""

from collections.abc import Callable
from functools import cached_property, lru_cache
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
from oddsmith.race.solve.duel import blocks
from oddsmith.race.solve.last_turn import gathering, horizon
from oddsmith.turn.bounded import middle
from oddsmith.turn.plan import Floats, Integers
from oddsmith.turn.sweep import (
    CARRYING,
    COLUMNS,
    ILLEGAL,
    LEAN,
    OVERSHOT,
    Bench,
    bench_for,
    carrying,
    plans_for,
    sweep_to,
)
from oddsmith.turn.table import TurnTable

# How rare the points past a horizon are. What happens there matters about as little again.
FINE, ROUGH, OUT_OF_REACH = 2e-5, 1e-2, 1e-12


class Workshop:
    """A race in units, with a bench for each thread that plays its turns."""

    def __init__(self, terms: Terms, table: TurnTable, progress: Progress) -> None:
        if terms.repeats:
            raise NoAnswer(
                "A final round that repeats is solved for one or two players. For more, add "
                "final_round=true, or simulate strategies such as max-points."
            )
        self.terms, self.table, self.progress = terms, table, progress
        self.stages, self.passes = len(table.stages), np.array(table.passes)
        endless = terms._replace(exact_finish=False)
        self._horizon = horizon(endless, table, OUT_OF_REACH, progress)
        far = gathering(endless, table, len(self._horizon) - 1, progress)
        self.going_far = middle(far)[0].clip(0, 1)
        """By need and stage, the best chance of gathering so many units or winning outright."""
        self._benches = local()
        self._plans = lru_cache(maxsize=None)(
            lambda pots: plans_for(table, pots + 1, terms.exact_finish, CARRYING)
        )

    @cached_property
    def has_piggyback(self) -> bool:
        """Whether anybody may ever piggyback."""
        return blocks.has_piggyback(self.terms)

    def reach(self, chance: float) -> int:
        """Return more units than any play gathers in a turn, but with this chance."""
        return max(int(np.argmax(self._horizon < chance)), 1)

    def new_bench(self, last_pot: int) -> Bench:
        """Return a bench of one's own."""
        needed = 8 * last_pot * self.stages * COLUMNS * NARROW * 8
        if needed > 1e8:
            require_memory(needed, "Use smaller or rounder amounts.")
        return bench_for(*self._plans(last_pot), last_pot + 1, CARRYING)

    def bench(self, last_pot: int) -> Bench:
        """Return this thread's bench, which is large enough."""
        bench: Bench | None = getattr(self._benches, "bench", None)
        if bench is None or len(bench.bank) <= last_pot:
            bench = self._benches.bench = self.new_bench(1 << last_pot.bit_length())
        return bench

    def run(self, kernel: Callable[..., Any], *arguments: Any) -> Any:
        """Call a kernel of this package."""
        return compiled(kernel, arguments, version(), self.progress)(*arguments)

    def play(
        self, scores: Integers, firsts: Integers, banks: Floats, stakes: Floats, columns: int
    ) -> Floats:
        """Return what rolling is worth in some turns, in so many columns. See `_play_turns`."""
        rolls = np.empty((*banks.shape[:2], columns))
        sizes = np.diff(firsts)
        bench, order = self.bench(int(sizes.max())), np.argsort(sizes, kind="stable")
        self.run(_play_turns, self.terms, bench, order, scores, firsts, banks, stakes, rolls)
        return rolls


@inlined
def if_legal(terms: Terms, score: int, pot: int, may_bank: bool, worth: float) -> float:
    """Return what a bank is worth to the mover, or else the mark of a bank that is not allowed."""
    if referee.may_bank(terms, score, pot, not may_bank):
        return worth
    return OVERSHOT if pot > referee.most_pot(terms, score) else ILLEGAL


def _play_turns(
    terms: Terms,
    bench: Bench,
    order: Integers,
    scores: Integers,
    firsts: Integers,
    banks: Floats,
    stakes: Floats,
    rolls: Floats,
) -> None:
    """Fill `rolls`. Each turn has a run of rows by pot, from its entry of `firsts` to the next."""
    stages, columns = rolls.shape[1], rolls.shape[2]
    for start in range(0, len(order), NARROW):
        turns = order[start : start + NARROW]
        last_pot = firsts[turns[-1] + 1] - firsts[turns[-1]] - 1
        for first in range(1, max(columns, 2), 2):
            second, third = min(first, columns - 1), min(first + 1, columns - 1)
            for lane in range(NARROW):
                turn = turns[min(lane, len(turns) - 1)]
                for ending in range(LEAN):
                    bench.stakes[ending, 0, lane] = stakes[turn, ending, 0]
                    bench.stakes[ending, 1, lane] = stakes[turn, ending, second]
                    bench.stakes[ending, 2, lane] = stakes[turn, ending, third]
                for pot in range(last_pot + 1):
                    row = min(firsts[turn] + pot, firsts[turn + 1] - 1)
                    for stage in range(stages):
                        bench.bank[pot, stage, 0, lane] = if_legal(
                            terms,
                            scores[turn],
                            pot,
                            bench.plan.may_bank[stage],
                            banks[row, stage, 0],
                        )
                        bench.bank[pot, stage, 1, lane] = banks[row, stage, second]
                        bench.bank[pot, stage, 2, lane] = banks[row, stage, third]
            sweep_to(bench, last_pot, carrying())
            for lane in range(len(turns)):
                for row in range(firsts[turns[lane]], firsts[turns[lane] + 1]):
                    pot = row - firsts[turns[lane]]
                    for stage in range(stages):
                        rolls[row, stage, 0] = bench.roll[pot, stage, 0, lane]
                        rolls[row, stage, second] = bench.roll[pot, stage, min(second, 1), lane]
                        rolls[row, stage, third] = bench.roll[pot, stage, 2 * min(third, 1), lane]
