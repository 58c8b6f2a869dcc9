"""The points gathered by rolling on until the first bust, when that bust forfeits nothing."""

from functools import lru_cache

import numpy as np

from oddsmith.turn.table import Floats, Integers, TurnTable

_MOST_STEPS = 100  # policy iteration ends in a handful
_MOST_DENSE = 1000  # the most stages for which a dense matrix is used
_DIAGONAL = 1 + 4e-16  # a little over 1, or a very rare bust would make the matrix singular


@lru_cache(maxsize=8)
def gathered(table: TurnTable, flood_cost: int = 0, greedy: bool = False) -> tuple[float, ...]:
    """Return the expected units gathered from each stage, with the best keeps or the greediest."""
    chances, stages, offered_by, points, later = table.edges
    count = len(table.stages)
    ends = np.cumsum(np.bincount(offered_by)) - 1
    _, floods, _ = table.endings

    figures = np.zeros(count)
    kept = None
    for _ in range(1 if greedy else _MOST_STEPS):
        best = ends
        if table.has_keeps:
            best = np.lexsort((points + figures[later], offered_by))[ends]  # the last among equals
        if np.array_equal(best, kept):  # type: ignore[arg-type]
            break
        gains = np.bincount(stages, chances * points[best], count) - floods * flood_cost
        before = figures
        figures = _solved(stages, later[best], chances, gains)
        kept = best
        if np.allclose(figures, before, rtol=1e-13, atol=0):
            break
    return tuple(figures.tolist())


def _solved(stages: Integers, later: Integers, chances: Floats, gains: Floats) -> Floats:
    """Return the solution of x = gains + P x, where P[stages, later] sums the `chances`."""
    count = len(gains)
    if count <= _MOST_DENSE:
        matrix = np.eye(count) * _DIAGONAL
        np.subtract.at(matrix, (stages, later), chances)
        return np.asarray(np.linalg.solve(matrix, gains))
    from scipy import sparse  # slow to import
    from scipy.sparse.linalg import lgmres

    leading = sparse.csr_array((chances, (stages, later)), shape=(count, count))
    return np.asarray(lgmres(sparse.eye_array(count) * _DIAGONAL - leading, gains, rtol=1e-13)[0])
