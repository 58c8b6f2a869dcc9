"""What every way of playing in a crowd needs of a race: its terms, its horizons and a bench."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from threading import local
from typing import Any

import numpy as np

from oddsmith.model.machine import require_memory
from oddsmith.model.progress import Progress
from oddsmith.race import referee
from oddsmith.race.crowd import version
from oddsmith.race.crowd.carry import COLUMNS, ILLEGAL, Bench, bench_for, carry, plans_for
from oddsmith.race.referee import Terms
from oddsmith.race.solver import blocks
from oddsmith.race.solver.lanes import NARROW
from oddsmith.race.solver.plan import Floats, Integers
from oddsmith.race.solver.turn import OVERSHOT
from oddsmith.race.turn_table import TurnTable
from oddsmith.store.kernels import compiled, inlined

# How rare the points past a horizon are. What happens there matters about as little again.
FINE, ROUGH, OUT_OF_REACH = 2e-5, 1e-2, 1e-12


class Workshop:
    """A race in units, with a bench for each thread that plays its turns."""

    def __init__(
        self, terms: Terms, table: TurnTable, going_far: Floats, progress: Progress
    ) -> None:
        """`going_far` has the best chances of gathering so many units in a turn, by hand."""
        self.terms, self.table, self.progress = terms, table, progress
        self.going_far, self.hands = going_far, len(table.hands)
        self._benches = local()
        self._plans = lru_cache(maxsize=None)(lambda pots: plans_for(terms, table, pots))

    @cached_property
    def has_piggyback(self) -> bool:
        """Whether anybody may ever piggyback."""
        return blocks.has_piggyback(self.terms)

    def reach(self, chance: float) -> int:
        """Return more units than any play gathers in a turn, but with this chance."""
        return max(int(np.argmax(self.going_far.max(axis=1) < chance)), 1)

    def new_bench(self, last_pot: int) -> Bench:
        """Return a bench of one's own."""
        needed = 8 * last_pot * self.hands * COLUMNS * NARROW * 8
        if needed > 1e8:
            require_memory(needed, "Use smaller or rounder amounts.")
        return bench_for(*self._plans(last_pot), last_pot)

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
        self, scores: Integers, firsts: Integers, banks: Floats, losses: Floats, columns: int
    ) -> Floats:
        """Return what rolling is worth in some turns, in so many columns. See `_play_turns`."""
        rolls = np.empty((*banks.shape[:2], columns))
        sizes = np.diff(firsts)
        bench, order = self.bench(int(sizes.max())), np.argsort(sizes, kind="stable")
        self.run(_play_turns, self.terms, bench, order, scores, firsts, banks, losses, rolls)
        return rolls


@inlined
def if_legal(terms: Terms, score: int, pot: int, is_hot: bool, worth: float) -> float:
    """Return what a bank is worth to the mover, or else the mark of a bank that is not allowed."""
    if referee.may_bank(terms, score, pot, is_hot):
        return worth
    return OVERSHOT if pot > referee.most_pot(terms, score) else ILLEGAL


def _play_turns(
    terms: Terms,
    bench: Bench,
    order: Integers,
    scores: Integers,
    firsts: Integers,
    banks: Floats,
    losses: Floats,
    rolls: Floats,
) -> None:
    """Fill `rolls`. Each turn has a run of rows by pot, from its entry of `firsts` to the next."""
    hands, columns = rolls.shape[1], rolls.shape[2]
    for start in range(0, len(order), NARROW):
        turns = order[start : start + NARROW]
        last_pot = firsts[turns[-1] + 1] - firsts[turns[-1]] - 1
        for first in range(1, max(columns, 2), 2):
            second, third = min(first, columns - 1), min(first + 1, columns - 1)
            for lane in range(NARROW):
                turn = turns[min(lane, len(turns) - 1)]
                for loss in range(2):
                    bench.stakes[loss, 0, lane] = losses[turn, loss, 0]
                    bench.stakes[loss, 1, lane] = losses[turn, loss, second]
                    bench.stakes[loss, 2, lane] = losses[turn, loss, third]
                for pot in range(last_pot + 1):
                    row = min(firsts[turn] + pot, firsts[turn + 1] - 1)
                    for hand in range(hands):
                        bench.bank[pot, hand, 0, lane] = if_legal(
                            terms, scores[turn], pot, hand == hands - 1, banks[row, hand, 0]
                        )
                        bench.bank[pot, hand, 1, lane] = banks[row, hand, second]
                        bench.bank[pot, hand, 2, lane] = banks[row, hand, third]
            carry(bench, last_pot)
            for lane in range(len(turns)):
                for row in range(firsts[turns[lane]], firsts[turns[lane] + 1]):
                    pot = row - firsts[turns[lane]]
                    for hand in range(hands):
                        rolls[row, hand, 0] = bench.roll[pot, hand, 0, lane]
                        rolls[row, hand, second] = bench.roll[pot, hand, min(second, 1), lane]
                        rolls[row, hand, third] = bench.roll[pot, hand, 2 * min(third, 1), lane]
