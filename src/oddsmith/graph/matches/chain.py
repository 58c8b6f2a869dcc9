"""The graph of a game as given strategies play it, and what follows from it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.graph.graph import Graph
from oddsmith.graph.interpreter import Kind

Numbers = NDArray[Any]

ANY, BEST = (
    -1,
    -2,
)  # in place of a move: each with equal chances, or all of them left to choose from
_LEFT_OVER = 1e-10  # of the chance that a game is still going on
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


def visits(chain: Chain, choices: Numbers) -> tuple[Numbers, Numbers, Numbers]:
    """Return the outcomes that are played, their positions, and how often a game has each."""
    from scipy import sparse
    from scipy.sparse.linalg import spsolve

    graph, count = chain.graph, len(chain.nodes)
    moves = np.where(choices < 0, graph.move_starts[:-1], choices)
    sizes = np.diff(graph.edge_starts)[moves]
    edges, owners = spans(graph.edge_starts[moves], sizes), np.repeat(np.arange(count), sizes)
    chances = np.array([kind[0] / kind[1] for kind in graph.kinds])[graph.kind_numbers[edges]]
    goes_on = graph.targets[edges] >= 0
    onward = sparse.csr_array(
        (chances[goes_on], (graph.targets[edges][goes_on], owners[goes_on])), (count, count)
    )
    here, total = np.eye(1, count)[0], np.zeros(count)
    for _ in range(min(_MOST_STEPS, 1000 * count)):
        total += here
        here = onward @ here
        if here.sum() < _LEFT_OVER:
            break
    else:  # a long game, for which elimination is quicker
        total += spsolve((sparse.eye_array(count) * (1 + 1e-14) - onward).tocsc(), here)
    return edges, owners, total[owners] * chances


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
