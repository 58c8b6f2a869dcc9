"""Solving one turn at a time from Python, with a proven lower and upper bound on every value.

The two bounds, called sides, take two vector lanes of the kernel in `sweep`. A stake is what a
bust, a flood or a win is worth: one number, or one for each side.
"""

import numpy as np

from oddsmith.kernels.compiling import compiled
from oddsmith.kernels.lanes import spread_pair
from oddsmith.model.machine import require_memory
from oddsmith.model.progress import Progress
from oddsmith.turn import version
from oddsmith.turn.plan import Floats
from oddsmith.turn.sweep import (
    BIAS,
    BUST,
    FLOOD,
    WIN,
    Buffers,
    buffers_for,
    plans_for,
    sweep,
    sweep_to,
)
from oddsmith.turn.table import TurnTable

LOW, HIGH = range(2)  # the sides of a bound

Stake = Floats | float


class BoundedTurn:
    """The arrays of one turn, each indexed by pot, stage and side.

    Fill `bank` with what banking is worth, and call a `solve` method. Then `roll` holds what
    rolling is worth, and `worth` the better of the two.
    """

    def __init__(
        self,
        table: TurnTable,
        pots: int,
        most_points: int,
        progress: Progress,
        may_overshoot: bool = False,
    ) -> None:
        reach = min(most_points, table.most_points)
        size = (3 * pots + reach) * len(table.stages) * 2 * 8
        require_memory(size, "Use smaller or rounder amounts.")
        self._buffers = buffers = buffers_for(
            *plans_for(table, reach, may_overshoot, (2,)), pots, (2,)
        )
        buffers.stakes[BIAS] = -1, 1
        self.bank = buffers.bank
        self.roll = buffers.roll
        self.worth = buffers.worth[buffers.plan.spare_rows :]
        self.must_roll = ~buffers.plan.may_bank
        """By stage, whether banking is forbidden."""
        self._solve = compiled(_solve, (buffers, pots, True), version(), progress)

    def solve_to(self, last_pot: int, bust: Stake = 0, flood: Stake = 0, win: Stake = 0) -> None:
        """Solve up to `last_pot`, which stands for all larger pots or is past an exact finish."""
        stakes = self._buffers.stakes
        stakes[BUST], stakes[FLOOD], stakes[WIN] = bust, flood, win
        self._solve(self._buffers, last_pot, True)

    def solve_below(self, pots: int, bust: Stake) -> None:
        """Solve the pots below `pots`, given `worth` for the rest. A flood is worth 0."""
        self._buffers.stakes[BUST] = bust
        self._solve(self._buffers, pots, False)


def _solve(buffers: Buffers, pots: int, has_last_pot: bool) -> None:
    if has_last_pot:
        sweep_to(buffers, pots, spread_pair(0.0))
    else:
        sweep(
            buffers.plan,
            pots,
            buffers.stakes,
            buffers.bank,
            buffers.roll,
            buffers.worth,
            spread_pair(0.0),
        )


def middle(bounds: Floats) -> tuple[Floats, float]:
    """Return the midpoints of bounds along the last axis, and the most that any is off by."""
    return bounds.mean(axis=-1), float(np.max(bounds[..., HIGH] - bounds[..., LOW])) / 2
