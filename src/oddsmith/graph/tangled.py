"""Evaluating a policy with SciPy, in components where plain elimination fills in too much.

A large system is tried first by BiCGSTAB, with a Gauss-Seidel preconditioner. Any other is factored
by SuperLU.
"""

from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, bicgstab, splu

from oddsmith.graph.linear import NEEDS_SPARSE, STOP, EliminationSpace, Loop
from oddsmith.kernels.compiling import compiled, version_of
from oddsmith.model.progress import silent

_FACTOR = 2  # in `NEEDS_SPARSE`: iterating has failed on this component
_FEWEST_TO_ITERATE = 50_000  # unknowns
_MOST_ITERATIONS = 150


def evaluate(loop: Loop, work: EliminationSpace, size: int, seats: int) -> None:
    """Set the values to the policy's. Iterating is far quicker where play mixes well."""
    count = size * seats
    rows = np.flatnonzero((work.ends[:count] != 0) & (loop.policy[:count] != STOP))
    moves = loop.policy[rows]
    row_seats = rows % seats
    lengths = loop.edge_starts[moves + 1] - loop.edge_starts[moves]
    offsets = loop.edge_starts[moves] - np.cumsum(lengths) + lengths
    edges = np.repeat(offsets, lengths) + np.arange(lengths.sum())
    later_seats = (np.repeat(row_seats, lengths) - loop.turns[edges]) % seats
    places = np.repeat(rows, lengths), loop.targets[edges] * seats + later_seats
    matrix = sparse.eye_array(count) - sparse.csr_array(
        (loop.chances[edges], places), (count, count)
    )
    rewards = np.zeros(count)
    rewards[rows] = loop.rewards[moves * seats + row_seats]

    values = loop.values[:count]
    may_iterate = count >= _FEWEST_TO_ITERATE and work.state[NEEDS_SPARSE] != _FACTOR
    if not (may_iterate and _iterate(matrix.tocsr(), rewards, values)):
        work.state[NEEDS_SPARSE] = _FACTOR
        factors = splu(matrix.tocsc(), diag_pivot_thresh=0)
        values[:] = factors.solve(rewards)
        values += factors.solve(rewards - matrix @ values)


def _iterate(matrix: Any, rewards: Any, values: Any) -> bool:
    """Refine `values`, and return whether every equation came to hold but for rounding."""
    sizes = abs(matrix)
    sweeps = _sweeps(matrix)
    for _ in range(5):
        misses = rewards - matrix @ values
        if np.all(abs(misses) <= 2e-15 * (sizes @ abs(values) + abs(rewards))):
            return True
        scale = abs(misses).max()  # BiCGSTAB's tests for breakdown are absolute
        change, failed = bicgstab(
            matrix, misses / scale, rtol=1e-8, maxiter=_MOST_ITERATIONS, M=sweeps
        )
        if failed:
            break
        values += scale * change
    return False


def _sweeps(matrix: Any) -> Any:
    """Return a Gauss-Seidel sweep. Most outcomes lead to earlier unknowns, so it nearly solves."""
    matrix.sort_indices()
    parts = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data
    kernel = compiled(_substitute, (*parts, matrix.data), version_of([Path(__file__)]), silent)

    def solve(rewards: Any) -> Any:
        kernel(*parts, values := np.array(rewards, float).ravel())
        return values

    return LinearOperator(matrix.shape, solve, dtype=float)


def _substitute(starts: Any, columns: Any, entries: Any, values: Any) -> None:
    """Solve the lower triangle of a matrix in place."""
    for row in range(len(values)):
        value = values[row]
        pivot = 0.0
        for entry in range(np.uintp(starts[row]), np.uintp(starts[row + 1])):
            if columns[entry] >= row:
                pivot = entries[entry] * (columns[entry] == row)
                break
            value -= entries[entry] * values[np.uintp(columns[entry])]
        values[row] = value / pivot if pivot else value
