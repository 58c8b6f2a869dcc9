"""Chains: a game's graph cut down to the moves that given strategies make.

Since the strategies differ by seat, a position of a chain also says which seat is to move.
"""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from oddsmith.graph.components import Links
from oddsmith.graph.graph import Graph, Numbers, spans, starts_of
from oddsmith.graph.interpreter import Kind
from oddsmith.graph.schema import DECISION
from oddsmith.graph.solve import components_of
from oddsmith.model.progress import silent

# In place of a chosen move: `ANY` plays each with equal chances, and `BEST` keeps them all for a
# solver to choose from.
ANY, BEST = -1, -2
_ROUNDING = 2e-15
_SMALLEST = 1e-200
_LEFT_OVER = 1e-13  # visits are summed until a game goes on with no more than this chance
_MOST_STEPS = 20_000


class Chain(NamedTuple):
    """A graph whose positions are another's, each with a mover's seat."""

    graph: Graph
    nodes: Numbers  # by position: the one in the full graph
    seats: Numbers
    moves: Numbers  # by outcome: its move in the full graph
    edges: Numbers  # by outcome: the one in the full graph


class Amounts(NamedTuple):
    """What each outcome of a graph adds to some figure."""

    values: Sequence[int | Fraction]
    numbers: Numbers  # by outcome: a place among those


def restrict(graph: Graph, root: int, choices: Numbers, barred: Numbers | None = None) -> Chain:
    """Return what can be reached from `root` by `choices`, which go by seat and position.

    `BEST` leaves out the moves that are `barred`. Apart from loops, outcomes lead to later
    positions.
    """
    seats, count = choices.shape
    turns = np.array([Kind(*kind).turns for kind in graph.kinds])

    def outcomes(nodes: Numbers) -> tuple[Numbers, ...]:
        """Return the moves of some positions, whose position each is, and their outcomes."""
        chosen = choices.ravel()[nodes]
        plain = nodes % count
        widths = np.where(chosen < 0, np.diff(graph.move_starts)[plain], 1)
        moves = spans(np.where(chosen < 0, graph.move_starts[plain], chosen), widths)
        owners = np.repeat(np.arange(len(nodes)), widths)
        sizes = np.diff(graph.edge_starts)[moves]
        if barred is not None:
            sizes[barred[moves] & (chosen[owners] == BEST)] = 0
        moves = moves[sizes > 0]
        owners = owners[sizes > 0]
        sizes = sizes[sizes > 0]
        edges = spans(graph.edge_starts[moves], sizes)
        targets = graph.targets[edges]
        if seats > 1:
            later = np.repeat(nodes[owners] // count, sizes) + turns[graph.kind_numbers[edges]]
            targets = np.where(targets < 0, -1, targets + later % seats * count)
        return moves, owners, sizes, edges, targets

    _, owners, sizes, _, targets = outcomes(np.arange(seats * count))
    nodes = _reached(np.bincount(owners, sizes, seats * count), targets, root)
    moves, owners, sizes, edges, targets = outcomes(nodes)
    numbers = np.full(seats * count + 1, -1, np.int32)
    numbers[nodes] = np.arange(len(nodes))

    # A random choice is one move, with all the outcomes at a share of their chances.
    is_mixed = choices.ravel()[nodes] == ANY
    widths = np.bincount(owners, minlength=len(nodes))
    shares = np.repeat(np.where(is_mixed, widths, 1)[owners], sizes)
    pairs, kind_numbers = paired(graph.kind_numbers[edges], shares)
    kinds = [(k[0], k[1] * share, *k[2:]) for kind, share in pairs for k in [graph.kinds[kind]]]
    is_last = ~is_mixed[owners] | (owners != np.append(owners[1:], -1))
    restricted = Graph(
        graph.positions[nodes % count],
        starts_of(np.where(is_mixed, 1, widths)),
        np.append(0, np.cumsum(sizes)[is_last]).astype(np.int32),
        numbers[targets],
        kind_numbers,
        kinds,
        lambda position: None,
    )
    return Chain(restricted, nodes % count, nodes // count, np.repeat(moves, sizes), edges)


def _reached(sizes: Numbers, targets: Numbers, root: int) -> Numbers:
    """Return the positions that `root` leads to, given how many outcomes each has."""
    # The search starts from position 0, so one is put in front that leads to the root.
    links = Links(
        np.arange(len(sizes) + 2, dtype=np.int32),
        starts_of(np.append(1, sizes)),
        np.append(root + 1, targets + (targets >= 0)).astype(np.int32),
    )
    found = components_of(links, silent)
    return np.asarray(found.order[found.largest[3] - 2 :: -1].astype(np.int64) - 1)


def paired(firsts: Numbers, seconds: Numbers) -> tuple[list[tuple[int, int]], Numbers]:
    """Return the distinct pairs from two arrays of small numbers, and each entry's pair's index."""
    width = int(seconds.max()) + 1
    keys = firsts.astype(np.int64) * width + seconds
    if keys.max() < 4 * len(keys):  # then counting is far quicker than sorting
        is_used = np.bincount(keys) > 0
        distinct = np.flatnonzero(is_used)
        which = (np.cumsum(is_used) - 1)[keys]
    else:
        distinct, which = np.unique(keys, return_inverse=True)
    return [divmod(key, width) for key in distinct.tolist()], which.astype(np.int32)


def counting(graph: Graph, amounts: Amounts) -> Graph:
    """Return a lone player's graph in which each outcome gains its amount."""
    pairs, kind_numbers = paired(graph.kind_numbers, amounts.numbers)
    kinds = [(*graph.kinds[k][:2], *amounts.values[n].as_integer_ratio(), 0, 0) for k, n in pairs]
    return replace(graph, kind_numbers=kind_numbers, kinds=kinds)


def following(graph: Graph, choices: Numbers) -> tuple[Graph, Numbers]:
    """Return a graph with only the chosen moves, and which outcomes it has kept."""
    edges, owners = _played(graph, choices)
    followed = replace(
        graph,
        move_starts=np.arange(len(choices) + 1, dtype=np.int32),
        edge_starts=starts_of(np.bincount(owners, minlength=len(choices))),
        targets=graph.targets[edges],
        kind_numbers=graph.kind_numbers[edges],
    )
    return followed, edges


def decisions_of(graph: Graph) -> Amounts:
    """Return the amounts that count a game's moves."""
    return Amounts((0, 1), (graph.positions[graph.owners, 0] == DECISION).astype(np.int32))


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
    misses: Numbers  # by position: a bound on the residual of its equation for visits


def visits(chain: Chain, choices: Numbers) -> Visits:
    """Return how often a game has each outcome of the chosen moves."""
    from scipy import sparse
    from scipy.sparse.linalg import spsolve

    graph = chain.graph
    count = len(chain.nodes)
    edges, owners = _played(graph, choices)
    targets = graph.targets[edges]
    chances = graph.chances[edges]
    # As a sum of chances and not 1 less that of staying, a rare way out keeps its precision.
    leaves = np.bincount(owners, chances * (targets != owners), count).clip(min=_SMALLEST)
    goes_on = (targets >= 0) & (targets != owners)
    onward = sparse.csr_array(
        (chances[goes_on] / leaves[owners[goes_on]], (targets[goes_on], owners[goes_on])),
        (count, count),
    )
    start = np.eye(1, count)[0]
    here = start
    arrivals = np.zeros(count)
    for _ in range(min(_MOST_STEPS, 1000 * count)):
        arrivals += here
        here = onward @ here
        if here.sum() < _LEFT_OVER:
            break
    else:  # a long game, for which elimination is quicker. The nudge keeps an endless one solvable
        arrivals += spsolve((sparse.eye_array(count) * (1 + _ROUNDING) - onward).tocsc(), here)
    misses = abs(start + onward @ arrivals - arrivals) + _ROUNDING * arrivals
    return Visits(edges, owners, (arrivals / leaves)[owners] * chances, misses)
