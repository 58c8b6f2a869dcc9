"""The greatest long-run average gain of a turn, when several busts in a row bring a penalty.

A bust that brings no penalty still costs something, since it brings the penalty nearer. If the
average is `g` and a turn in which a bust costs `c` is worth `V(c)`, then with `k` busts in a row

    cost[k - 1] = g - V(cost[k]),    the last cost is the penalty,    and g = V(cost[0]).

`V(cost[0])` never rises as the guess of `g` does, so the average lies between any guess and its
result. The secant method brings the two together.
"""

from oddsmith.model.progress import Progress
from oddsmith.model.rules import Bounds
from oddsmith.turn.points import solve_points
from oddsmith.turn.table import TurnTable

_MOST_STEPS = 50  # it takes a handful, and the bounds hold after any number


def long_run_points(
    table: TurnTable, least_bank: int, streak: int, penalty: int, progress: Progress
) -> Bounds:
    """Return bounds on the average, where `streak` busts cost `penalty` and no roll floods."""

    def worth(cost: float) -> Bounds:
        rolls = solve_points(table, least_bank, (cost, cost), progress)["rolls"]
        return Bounds(*rolls[0, table.start].tolist())

    def result(guess: float) -> Bounds:
        turn = last_turn
        for _ in range(streak - 1):
            # No true cost is negative. `V` moves by no more than the cost does, so errors add.
            earlier = worth(max(guess - turn.value, 0))
            turn = Bounds.around(earlier.value, earlier.error + turn.error)
        return turn

    last_turn = worth(penalty)
    guess = last_turn.value
    found = result(guess)
    slope = 1.0  # the slope of the guess less its result, which is at least 1
    for _ in range(_MOST_STEPS):
        miss = found.value - guess
        if abs(miss) <= found.error:
            break
        step = miss / slope
        guess += step
        found = result(guess)
        slope = max((miss - (found.value - guess)) / step, 1.0)
    return Bounds(min(guess, found.low), max(guess, found.high))
