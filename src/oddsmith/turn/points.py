"""The greatest expected change in score over one turn.

A line gives the worth of a large pot as `pot * (1 - risk) + gain`, where the risk is the chance of
losing the pot.
"""

from math import ceil

import numpy as np

from oddsmith.model.progress import Progress
from oddsmith.store.archive import Arrays
from oddsmith.turn.bounded import HIGH, BoundedTurn
from oddsmith.turn.sweep import ILLEGAL
from oddsmith.turn.table import TurnTable

Line = tuple[float, float]  # the risk and the gain

_SAME_RISK = 13  # risks that agree to this many decimals count as equal
_MOST_PASSES = 100_000


def solve_points(
    table: TurnTable, least_bank: int, costs: tuple[float, float], progress: Progress
) -> Arrays:
    """Return bounds on rolling by pot and stage, and each stage's risk and least pot to bank.

    From some pot on, the least risk is always best, and every worth is a straight line in the pot.
    The last row is such a pot. `costs` are what a bust and a flood take off the score.
    """
    bust_cost, flood_cost = costs
    rolling, worths, enough = _large_pots(table, bust_cost, flood_cost)
    pots = max(ceil(enough), least_bank) + 2
    turn = BoundedTurn(table, pots, table.most_points, progress)
    # Counting from the score that a flood leaves keeps every value positive, as the sweep requires.
    amounts = np.arange(len(turn.worth))[:, None]
    (risks, gains) = np.array(worths).T
    lines = flood_cost + amounts * (1 - risks) + gains
    turn.worth[:] = lines[..., None] + np.outer(
        np.abs(gains) + risks * amounts[-1], [-1e-14, 1e-14]
    )
    turn.bank[:] = flood_cost + amounts[:pots, :, None]
    turn.bank[:least_bank] = ILLEGAL
    turn.bank[:, turn.must_roll] = ILLEGAL
    turn.solve_below(pots, flood_cost - bust_cost)

    stops = turn.bank[..., HIGH] >= turn.roll.min(axis=-1)
    return {
        "rolls": turn.roll - flood_cost,
        "risks": np.array(rolling)[:, 0],
        "stop_at": stops.argmax(axis=0),
    }


def _large_pots(
    table: TurnTable, bust_cost: float, flood_cost: float
) -> tuple[list[Line], list[Line], float]:
    """Return each stage's line when rolling and at best, and the pot from which on they hold."""

    enough = 0.0

    def best(lines: list[Line]) -> Line:
        nonlocal enough
        risk, gain = min(lines, key=lambda line: (round(line[0], _SAME_RISK), -line[1]))
        riskier = (line for line in lines if line[0] > risk + 10**-_SAME_RISK)
        enough = max([enough, *((more - gain) / (other - risk) for other, more in riskier)])
        return risk, gain

    worths = [(0.0, 0.0)] * len(table.stages)
    for _ in range(_MOST_PASSES):  # stages may lead back to each other
        enough = 0.0
        rolling = list[Line]()
        before = worths.copy()
        for number, stage in enumerate(table.stages):
            risk = float(stage.risk)
            gain = -float(stage.bust * bust_cost + stage.flood * flood_cost)
            for chance, choices in stage.outcomes:
                after = [(worths[s][0], worths[s][1] + p * (1 - worths[s][0])) for p, s in choices]
                later_risk, later_gain = best(after)
                risk, gain = risk + float(chance) * later_risk, gain + float(chance) * later_gain
            rolling.append((risk, gain))
            worths[number] = best([(risk, gain), (0.0, 0.0)]) if stage.may_bank else (risk, gain)
        if np.allclose(worths, before, rtol=4e-16, atol=0):
            break
    return rolling, worths, enough
