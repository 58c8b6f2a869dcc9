"""The greatest expected change in score over one turn."""

from math import ceil

import numpy as np

from oddsmith.model.progress import Progress
from oddsmith.race.solver.turn import HIGH, Turn
from oddsmith.race.turn_table import TurnTable
from oddsmith.store.archive import Arrays

Line = tuple[float, float]  # of a large pot: the chance of losing it, and the points gained besides


def solve_points(
    table: TurnTable, least_bank: int, is_forced: bool, costs: tuple[int, int], progress: Progress
) -> Arrays:
    """Return bounds on the worth of rolling, by pot and hand, and the least pots to bank.

    From some pot on, the least risk is always best, and every worth is a straight line in the pot.
    The last row is such a pot. `costs` are what a bust and a flood take off the score.
    """
    bust_cost, flood_cost = costs
    rolling, worths, enough = _large_pots(table, is_forced, bust_cost, flood_cost)
    pots = max(ceil(enough), least_bank) + 2
    turn = Turn(table, pots, table.most_points, progress)
    # Counting from the score that a flood leaves keeps every value positive, as `Turn` requires.
    amounts, (risks, gains) = np.arange(len(turn.worth))[:, None], np.array(worths).T
    lines = flood_cost + amounts * (1 - risks) + gains
    turn.worth[:] = lines[..., None] + np.outer(
        np.abs(gains) + risks * amounts[-1], [-1e-14, 1e-14]
    )
    turn.bank[:] = flood_cost + amounts[:pots, :, None]
    turn.bank[:least_bank] = -np.inf
    if is_forced:
        turn.bank[:, table.full] = -np.inf
    turn.solve(pots, bust=flood_cost - bust_cost)

    stops = turn.bank[..., HIGH] >= turn.roll.min(axis=-1)
    return {
        "rolls": turn.roll - flood_cost,
        "risks": np.array(rolling)[:, 0],
        "stop_at": stops.argmax(axis=0),
    }


def _large_pots(
    table: TurnTable, is_forced: bool, bust_cost: int, flood_cost: int
) -> tuple[list[Line], list[Line], float]:
    """Return each hand's line when rolling and at best, and the pot from which on they hold."""

    enough = 0.0

    def best(lines: list[Line]) -> Line:
        nonlocal enough
        risk, gain = min(lines, key=lambda line: (line[0], -line[1]))
        crossings = ((more - gain) / (other - risk) for other, more in lines if other > risk)
        enough = max([enough, *crossings])
        return risk, gain

    hot = (0.0, 0.0)
    while True:  # hot dice lead back to the start, so go round until nothing changes
        enough, rolling, worths = 0.0, list[Line](), {table.full: hot}
        for index, hand in enumerate(table.hands):
            risk, gain = float(hand.risk), -float(hand.bust * bust_cost + hand.flood * flood_cost)
            for chance, choices in hand.classes:
                after = [(worths[h][0], worths[h][1] + p * (1 - worths[h][0])) for p, h in choices]
                later_risk, later_gain = best(after)
                risk, gain = risk + float(chance) * later_risk, gain + float(chance) * later_gain
            rolling.append((risk, gain))
            must_roll = is_forced and index == table.full
            worths[index] = (risk, gain) if must_roll else best([(risk, gain), (0.0, 0.0)])
        hot, before = worths[table.full], hot
        if np.allclose(hot, before, rtol=4e-16, atol=0):
            return rolling, [worths[index] for index in range(len(table.hands))], enough
