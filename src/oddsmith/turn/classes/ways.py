"""How each move of a turn can turn out, once the steps that follow it have been played.

A way is one result of a move: the points gained, the position or ending reached, and a whole-number
weight in proportion to its chance. A turn can have hundreds of thousands of ways, so they are held
in arrays. Weights become Python integers where 64 bits are too few.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.graph.graph import END, Graph
from oddsmith.graph.interpreter import Kind
from oddsmith.graph.schema import DECISION
from oddsmith.model.turn import BANKED
from oddsmith.turn.table import Flags, Integers

_MOST_NESTED = 50  # steps in one stage

Weights = NDArray[Any]


class Ways(NamedTuple):
    """The ways of several moves in flat arrays, like the rows of a sparse (CSR) matrix."""

    starts: Integers  # where each move's ways start, and where the last move's end
    points: Integers  # this and the arrays below have an entry for each way
    after: Integers  # the number of the next position, or the negated code of an ending
    weights: Weights

    @property
    def moves(self) -> Integers:
        """The move that each way belongs to."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    @property
    def totals(self) -> Weights:
        """By move, the sum of its weights."""
        return np.add.reduceat(self.weights, self.starts[:-1])

    def of(self, moves: Integers) -> "Ways":
        """Return the ways of some of the moves."""
        starts, ways = spans(self.starts, moves)
        return Ways(starts, self.points[ways], self.after[ways], self.weights[ways])

    def beside(self, other: "Ways") -> "Ways":
        """Return the concatenation of these moves and some others."""
        other = other._replace(starts=other.starts[1:] + self.starts[-1])
        return Ways._make(map(np.concatenate, zip(self, other, strict=True)))

    def merged(self) -> "Ways":
        """Return the same moves with ways sorted, equal ways merged, and weights reduced."""
        moves = self.moves
        kinds, firsts = numbered(moves, self.points, self.after)
        weights = np.zeros(len(firsts), self.weights.dtype)
        np.add.at(weights, kinds, self.weights)
        starts = np.searchsorted(moves[firsts], np.arange(len(self.starts)))
        weights //= np.gcd.reduceat(weights, starts[:-1])[moves[firsts]]
        return Ways(starts, self.points[firsts], self.after[firsts], weights)


def sure(after: Integers) -> Ways:
    """Return moves that each gain nothing, and lead to one position or ending."""
    return Ways(np.arange(len(after) + 1), np.zeros_like(after), after, np.ones_like(after))


def spans(starts: NDArray[Any], chosen: Integers) -> tuple[Integers, Integers]:
    """Select some runs of an array, given where all of its runs start.

    Return where the chosen runs start once they are joined, and the old index of each entry.
    """
    sizes = starts[chosen + 1] - starts[chosen]
    joined = np.append(0, np.cumsum(sizes))
    return joined, np.arange(joined[-1]) + np.repeat(starts[chosen] - joined[:-1], sizes)


def numbered(*columns: NDArray[Any]) -> tuple[Integers, Integers]:
    """Return each row's rank among the distinct rows, and the first row that has each rank."""
    keys = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        if column.dtype == object or np.ptp(column) >= len(column):
            column = np.unique(column, return_inverse=True)[1]
        width = int(np.ptp(column)) + 1
        if int(keys.max()) * width >= 2**62:
            keys = np.unique(keys, return_inverse=True)[1]
        keys = keys * width + (column - column.min())
    _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
    return numbers, firsts


class StepPlayer:
    """Plays the moves of a graph, and the steps after them.

    A move ends at the `stops`: decisions, and any steps that lead to a loop or a long run of steps.
    """

    def __init__(self, graph: Graph, check_size: Callable[[int], None]) -> None:
        self._graph = graph
        self._check_size = check_size
        kinds = list(map(Kind._make, graph.kinds))
        self._chances = np.array([kind[:2] for kind in kinds], object)
        self._gains = np.array([kind.gain // kind.gain_over for kind in kinds])
        endings = np.array([kind.winners for kind in kinds])[graph.kind_numbers]
        self._after = np.where(graph.targets == END, -endings, graph.targets)
        # `_known` holds the ways that follow from reaching each position or ending, and `_rows`
        # says which of its moves stands for each. Endings are at negative indices of `_rows`.
        nodes = len(graph.positions)
        self._known = sure(np.append(np.arange(nodes), np.arange(-BANKED, 0)))
        self._rows = np.arange(nodes + BANKED)
        self.stops = self._play_steps()

    def _play_steps(self) -> Integers:
        """Resolve each step once those after it are resolved, and return the stops that remain."""
        graph = self._graph
        is_decision: Flags = graph.positions[:, 0] == DECISION
        is_waiting = np.append(~is_decision, [False] * BANKED)
        first_edges = graph.edge_starts[graph.move_starts[:-1]]
        for _ in range(_MOST_NESTED):
            is_held_up = np.logical_or.reduceat(is_waiting[self._after], first_edges)
            ready = np.flatnonzero(is_waiting[:-BANKED] & ~is_held_up)
            if not len(ready):
                break
            played = self.played(graph.move_starts[ready].astype(np.int64))
            self._rows[ready] = len(self._known.starts) - 1 + np.arange(len(ready))
            self._known = self._known.beside(played)
            is_waiting[ready] = False
        return np.flatnonzero(is_decision | is_waiting[:-BANKED])

    def opening(self) -> Ways:
        """Return the ways in which the start of a turn can turn out, as if it were one move."""
        return self._known.of(self._rows[:1])

    def played(self, moves: Integers) -> Ways:
        """Return how some of the graph's moves turn out."""
        starts, edges = spans(self._graph.edge_starts, moves)
        kinds = self._graph.kind_numbers[edges]
        rows = self._rows[self._after[edges]]
        self._check_size(int(np.diff(self._known.starts)[rows].sum()))
        later = self._known.of(rows)
        (chances, overs) = self._chances[kinds].T
        overs = overs * later.totals.astype(object)
        wholes = np.lcm.reduceat(overs, starts[:-1])
        times = chances * np.repeat(wholes, np.diff(starts)) // overs
        if wholes.max() < 2**63:
            times = times.astype(np.int64)
        edge = later.moves
        is_kept = (later.after >= 0) | (later.after == -BANKED)
        points = np.where(is_kept, self._gains[kinds][edge] + later.points, 0)
        return Ways(later.starts[starts], points, later.after, times[edge] * later.weights).merged()
