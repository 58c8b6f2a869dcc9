"""The graph of a game as given strategies play it, and what follows from it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.graph.graph import Graph
from oddsmith.graph.interpreter import Kind
from oddsmith.graph.schema import DECISION

Numbers = NDArray[Any]

ANY, BEST = (
    -1,
    -2,
)  # in place of a move: each with equal chances, or all of them left to choose from
_ROUNDING = 2e-15
_SMALLEST = 1e-200
_LEFT_OVER = 1e-13  # of the chance that a game is still going on
_MOST_STEPS = 20_000


def spans(starts: Numbers, counts: Numbers) -> Numbers:
    """Return the numbers of some ranges, one after another."""
    shifts = np.repeat(starts - np.cumsum(counts) + counts, counts)
    return np.asarray(shifts + np.arange(counts.sum()))


class Chain(NamedTuple):
    """A graph whose positions are another's, each with a mover's seat."""

    graph: Graph
    nodes: Numbers  # by position: the one in the full graph
    seats: Numbers
    moves: Numbers  # by outcome: its move in the full graph


def restrict(graph: Graph, root: int, choices: Numbers, turns: Numbers) -> Chain:
    """Return what can be reached from `root` by `choices`, which go by seat and position."""
    from scipy import sparse
    from scipy.sparse.csgraph import breadth_first_order

    seats, count = choices.shape

    def outcomes(nodes: Numbers) -> tuple[Numbers, ...]:
        """Return the moves of some positions, whose position each is, and their outcomes."""
        chosen, plain = choices.ravel()[nodes], nodes % count
        widths = np.where(chosen < 0, np.diff(graph.move_starts)[plain], 1)
        moves = spans(np.where(chosen < 0, graph.move_starts[plain], chosen), widths)
        owners, sizes = np.repeat(np.arange(len(nodes)), widths), np.diff(graph.edge_starts)[moves]
        moves, owners, sizes = moves[sizes > 0], owners[sizes > 0], sizes[sizes > 0]
        edges = spans(graph.edge_starts[moves], sizes)
        later = (
            np.repeat(nodes[owners] // count, sizes) + turns[graph.kind_numbers[edges]]
        ) % seats
        targets = np.where(graph.targets[edges] < 0, -1, graph.targets[edges] + later * count)
        return moves, owners, sizes, edges, targets

    _, owners, sizes, _, targets = outcomes(np.arange(seats * count))
    starts = np.append(0, np.cumsum(np.bincount(owners, sizes, seats * count).astype(np.int64)))
    links = np.ones(len(targets), np.int8), np.where(targets < 0, root, targets), starts
    nodes = breadth_first_order(
        sparse.csr_array(links, (seats * count,) * 2), root, return_predecessors=False
    )
    moves, owners, sizes, edges, targets = outcomes(nodes.astype(np.int64))
    numbers = np.full(seats * count + 1, -1, np.int32)
    numbers[nodes] = np.arange(len(nodes))

    # A random choice is one move, with all the outcomes at a share of their chances.
    is_mixed, widths = choices.ravel()[nodes] == ANY, np.bincount(owners, minlength=len(nodes))
    shares = np.repeat(np.where(is_mixed, widths, 1)[owners], sizes)
    pairs, kind_numbers = np.unique(
        shares * len(graph.kinds) + graph.kind_numbers[edges], return_inverse=True
    )
    kinds = [
        tuple(kind._replace(chance_over=kind.chance_over * share))
        for share, number in zip(
            *(part.tolist() for part in np.divmod(pairs, len(graph.kinds))), strict=True
        )
        for kind in [Kind(*graph.kinds[number])]
    ]
    is_last = ~is_mixed[owners] | (owners != np.append(owners[1:], -1))
    restricted = Graph(
        graph.positions[nodes % count],
        np.append(0, np.cumsum(np.where(is_mixed, 1, widths))).astype(np.int32),
        np.append(0, np.cumsum(sizes)[is_last]).astype(np.int32),
        numbers[targets],
        kind_numbers.astype(np.int32),
        kinds,
        lambda position: None,
    )
    return Chain(restricted, nodes % count, nodes // count, np.repeat(moves, sizes))


def counting(chain: Chain, choices: Numbers) -> Graph:
    """Return a lone player's graph of the chosen moves, in which each decision gains 1."""
    graph = chain.graph
    edges, owners = _played(graph, choices)
    kinds = [(*kind[:2], gain, 1, 0, 0) for gain in (0, 1) for kind in graph.kinds]
    is_decision = graph.positions[owners, 0] == DECISION
    return Graph(
        graph.positions,
        np.arange(len(choices) + 1, dtype=np.int32),
        np.append(0, np.cumsum(np.bincount(owners, minlength=len(choices)))).astype(np.int32),
        graph.targets[edges],
        (graph.kind_numbers[edges] + is_decision * len(graph.kinds)).astype(np.int32),
        kinds,
        graph.find,
    )


def _played(graph: Graph, choices: Numbers) -> tuple[Numbers, Numbers]:
    """Return the outcomes of the chosen moves, and the position of each."""
    moves = np.where(choices < 0, graph.move_starts[:-1], choices)
    sizes = np.diff(graph.edge_starts)[moves]
    return spans(graph.edge_starts[moves], sizes), np.repeat(np.arange(len(choices)), sizes)


class Visits(NamedTuple):
    """The outcomes that are played, their positions, and how often a game has each."""

    edges: Numbers
    owners: Numbers
    times: Numbers
    misses: Numbers  # by position: the most by which its visits differ from its arrivals


def visits(chain: Chain, choices: Numbers) -> Visits:
    """Return how often a game has each outcome of the chosen moves."""
    from scipy import sparse
    from scipy.sparse.linalg import spsolve

    graph, count = chain.graph, len(chain.nodes)
    edges, owners = _played(graph, choices)
    targets = graph.targets[edges]
    chances = np.array([kind[0] / kind[1] for kind in graph.kinds])[graph.kind_numbers[edges]]
    # As a sum of chances and not 1 less that of staying, a rare way out keeps its precision.
    leaves = np.bincount(owners, chances * (targets != owners), count).clip(min=_SMALLEST)
    goes_on = (targets >= 0) & (targets != owners)
    onward = sparse.csr_array(
        (chances[goes_on] / leaves[owners[goes_on]], (targets[goes_on], owners[goes_on])),
        (count, count),
    )
    start = np.eye(1, count)[0]
    here, arrivals = start, np.zeros(count)
    for _ in range(min(_MOST_STEPS, 1000 * count)):
        arrivals += here
        here = onward @ here
        if here.sum() < _LEFT_OVER:
            break
    else:  # a long game, for which elimination is quicker. The nudge keeps an endless one solvable
        arrivals += spsolve((sparse.eye_array(count) * (1 + _ROUNDING) - onward).tocsc(), here)
    misses = abs(start + onward @ arrivals - arrivals) + _ROUNDING * arrivals
    return Visits(edges, owners, (arrivals / leaves)[owners] * chances, misses)


def move_worths(
    graph: Graph, moves: Numbers, payoffs: Numbers, turns: Numbers, values: Numbers
) -> Numbers:
    """Return what some moves are worth to their movers, from the values by position and seat."""
    sizes = np.diff(graph.edge_starts)[moves]
    edges = spans(graph.edge_starts[moves], sizes)
    kinds, targets = graph.kind_numbers[edges], graph.targets[edges]
    later = np.where(targets < 0, 0, values[targets, -turns[kinds]])
    chances = np.array([kind[0] / kind[1] for kind in graph.kinds])[kinds]
    return np.bincount(
        np.repeat(np.arange(len(moves)), sizes), chances * (payoffs[kinds] + later), len(moves)
    )
