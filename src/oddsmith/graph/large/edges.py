"""The moves of some positions as one stream of edges.

A position's value is the best of its moves. A move's is the sum of its terms. A term's is the best
of its options, and an option's is the sum of its edges: each a weight times the value of a target.
A term has several options where a throw leads to a decision that is not stored. A weight is a
chance, negated if the turn passes, or else a payoff, whose target is `ONE`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.graph.large.stored import Floats, Words

ONE = -1  # the key of a target that is worth 1
# What an edge is the last of; each implies the lower ones.
OPTION, TERM, MOVE, POSITION = range(1, 5)


class Edges(NamedTuple):
    """The edges of some positions, one position after another."""

    targets: Words
    weights: Floats
    ends: NDArray[np.uint8]

    def starts(self) -> Words:
        """Return where each position's edges start, and one more."""
        return np.append(0, np.flatnonzero(self.ends == POSITION) + 1)

    def best_places(self, later: Floats, error: float) -> Words:
        """Return by position the first move that may be best, given the targets' values."""
        values = self.weights * later
        ends = self.ends
        for level, join in ((OPTION, np.add), (TERM, np.maximum), (MOVE, np.add)):
            values = join.reduceat(values, _firsts(ends >= level))
            ends = ends[ends >= level]
        firsts = _firsts(ends == POSITION)
        best = np.repeat(np.maximum.reduceat(values, firsts), np.diff(firsts, append=len(values)))
        good = np.flatnonzero(values >= best - 2 * error)
        return good[np.searchsorted(good, firsts)] - firsts


def _firsts(is_last: NDArray[np.bool_]) -> Words:
    return np.append(0, np.flatnonzero(is_last[:-1]) + 1)
