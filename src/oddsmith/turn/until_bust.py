"""The points gathered by rolling on until the first bust, when that bust forfeits nothing."""

import numpy as np

from oddsmith.turn.table import TurnTable

_MOST_STEPS = 100  # policy iteration ends in a handful
_NUDGE = 1 + 4e-16  # keeps the equations solvable where a bust is too rare for a float


def gathered(table: TurnTable, flood_cost: int = 0, greedy: bool = False) -> list[float]:
    """Return the expected units gathered from each stage, with the best keeps or the greediest."""
    count = len(table.stages)
    figures = [0.0] * count
    for _ in range(_MOST_STEPS):
        matrix, gains = np.eye(count) * _NUDGE, np.zeros(count)
        for number, stage in enumerate(table.stages):
            gains[number] = -float(stage.flood) * flood_cost
            for chance, choices in stage.outcomes:
                _, points, later = max((p + figures[s], p, s) for p, s in choices)
                gains[number] += float(chance) * points
                matrix[number, later] -= float(chance)
        before, figures = figures, np.linalg.solve(matrix, gains).tolist()
        if greedy or np.allclose(figures, before, rtol=1e-13, atol=0):
            break
    return figures
