"""The points gathered by rolling on until the first bust, when that bust forfeits nothing."""

from functools import lru_cache

import numpy as np

from oddsmith.turn.table import Floats, Integers, TurnTable

_MOST_STEPS = 100  # policy iteration ends in a handful
_MOST_DENSE = 1000  # stages
_NUDGE = 1 + 4e-16  # keeps the equations solvable where a bust is too rare for a float


@lru_cache(maxsize=8)
def gathered(table: TurnTable, flood_cost: int = 0, greedy: bool = False) -> tuple[float, ...]:
    """Return the expected units gathered from each stage, with the best keeps or the greediest."""
    chances, stages, offered_by, points, later = table.edges
    count, ends = len(table.stages), np.cumsum(np.bincount(offered_by)) - 1
    _, floods, _ = table.endings

    figures, kept = np.zeros(count), None
    for _ in range(1 if greedy else _MOST_STEPS):
        best = ends
        if table.has_keeps:
            best = np.lexsort((points + figures[later], offered_by))[ends]  # the last among equals
        if np.array_equal(best, kept):  # type: ignore[arg-type]
            break
        gains = np.bincount(stages, chances * points[best], count) - floods * flood_cost
        before, figures, kept = figures, _solved(stages, later[best], chances, gains), best
        if np.allclose(figures, before, rtol=1e-13, atol=0):
            break
    return tuple(figures.tolist())


def _solved(stages: Integers, later: Integers, chances: Floats, gains: Floats) -> Floats:
    """Return by stage the total of the gains, where stages lead to later ones by these chances."""
    count = len(gains)
    if count <= _MOST_DENSE:
        matrix = np.eye(count) * _NUDGE
        np.subtract.at(matrix, (stages, later), chances)
        return np.asarray(np.linalg.solve(matrix, gains))
    from scipy import sparse  # slow to import
    from scipy.sparse.linalg import lgmres

    leading = sparse.csr_array((chances, (stages, later)), shape=(count, count))
    return np.asarray(lgmres(sparse.eye_array(count) * _NUDGE - leading, gains, rtol=1e-13)[0])
