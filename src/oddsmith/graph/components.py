"""Splitting a graph into strongly connected components, in the order in which to solve them.

The kernels here also run as plain Python, which is quicker for small games.
"""

from typing import Any, NamedTuple

from oddsmith.kernels.compiling import inlined

Array = Any  # a NumPy array in a kernel; in Python, whatever is quickest to index


class Links(NamedTuple):
    """The shape of a graph: where each position's moves and each move's outcomes start.

    `targets` has the position that each outcome leads to, and is negative where the game ends.
    """

    move_starts: Array
    edge_starts: Array
    targets: Array


class Components(NamedTuple):
    """Positions in an order in which each component comes after all that it leads to.

    Within a component, most outcomes lead to earlier positions too.
    """

    order: Array
    places: Array  # by position: its place in `order`
    is_last: Array  # by place: whether it ends a component
    # The most positions, moves and outcomes in one component, and then how many positions were
    # reached.
    largest: Array


def find_components(links: Links, found: Components, path: Array, cursors: Array) -> None:
    """Fill `found`, by Pearce's form of Tarjan's depth-first search. `places` must start at 0.

    Until a position's component is complete, `places` holds minus the earliest visit that it
    reaches, and it waits at the end of `order`. Then it holds 1, until the search is over.
    """
    order = found.order
    places = found.places
    count = len(found.order)
    depth = 0
    visits = 1
    done = 0
    waiting = count
    path[0], cursors[0], places[0] = 1, 0, -1
    while depth >= 0:
        # The path holds each position's number plus 1, negated once it is known to loop back.
        node = abs(path[depth]) - 1
        edge = cursors[depth]
        end = links.edge_starts[links.move_starts[node + 1]]
        while edge < end:
            target = links.targets[edge]
            if target >= 0:
                if places[target] == 0:
                    break
                if places[node] < places[target] < 0:
                    places[node], path[depth] = places[target], -node - 1
            edge += 1
        if edge < end:
            target = links.targets[edge]
            cursors[depth], depth, visits = edge, depth + 1, visits + 1
            path[depth], places[target] = target + 1, -visits
            cursors[depth] = links.edge_starts[links.move_starts[target]]
            continue

        waiting -= 1
        order[waiting] = node
        if path[depth] > 0:
            size = 1
            while waiting + size < count and places[order[waiting + size]] <= places[node]:
                size += 1
            _complete(links, found, waiting, done, size)
            waiting, done = waiting + size, done + size
        depth -= 1
    for place in range(done):
        places[order[place]] = place
    found.largest[3] = done


@inlined
def _complete(links: Links, found: Components, waiting: int, done: int, size: int) -> None:
    """Move a component from the end of `order` to its front, earliest finished first."""
    order = found.order
    moves = 0
    edges = 0
    for step in range(size // 2):
        first = waiting + step
        last = waiting + size - 1 - step
        order[first], order[last] = order[last], order[first]
    for step in range(size):
        node = order[done + step] = order[waiting + step]
        found.places[node] = 1
        first, last = links.move_starts[node], links.move_starts[node + 1]
        moves += last - first
        edges += links.edge_starts[last] - links.edge_starts[first]
    found.is_last[done + size - 1] = 1
    largest = found.largest
    largest[0], largest[1], largest[2] = (
        max(largest[0], size),
        max(largest[1], moves),
        max(largest[2], edges),
    )
