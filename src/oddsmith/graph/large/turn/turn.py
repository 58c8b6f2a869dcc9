"""A turn's formula as arrays, for the cache and for kernels, and its evaluation in Python.

The lasting fields are those that carry over between turns, and are the formula's variables.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from operator import mul
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.graph.columns import Position
from oddsmith.graph.large.stored import Unsuited, Words
from oddsmith.graph.large.turn.formula import (
    BEST,
    COLUMN,
    CONSTANT,
    FAULT,
    IF,
    LATER,
    NOT_LEGAL,
    OPERATIONS,
    SUM,
    Node,
)

Row = tuple[int, ...]  # a position between turns: the number of its start, then its lasting fields


class TurnArrays(NamedTuple):
    """A node comes after its operands. The columns are first, and then the other numbers."""

    kinds: Words
    ends: Words  # by node, and one more: where its operands and weights start
    operands: NDArray[np.int32]
    weights: NDArray[np.float64]
    root: Words  # one node: the value of the turn, however it starts
    lasting: Words  # by column after the first: its place in a position
    inner: Words  # the positions within a turn, with the lasting fields at 0
    values: Words  # by such a position: its node
    starts: Words  # which of them a turn can start with
    move_ends: Words  # by such a position, and one more: where its moves start
    moves: Words  # the nodes of each move's condition and value, in the order of the rules
    link_ends: Words  # by such a position, and one more: where its links start
    links: Words  # each is the node of a condition, and the position that can then come next


class TurnEvaluator:
    """Works a formula out in Python, for one position at a time."""

    def __init__(self, arrays: TurnArrays) -> None:
        self.arrays = arrays
        self._lasting = arrays.lasting.tolist()

    @cached_property
    def nodes(self) -> list[Node]:
        """The formula."""
        arrays = self.arrays
        operands, weights = tuple(arrays.operands.tolist()), tuple(arrays.weights.tolist())
        ends = arrays.ends.tolist()
        spans = zip(arrays.kinds.tolist(), ends, ends[1:], strict=False)
        return [Node(kind, operands[start:end], weights[start:end]) for kind, start, end in spans]

    @cached_property
    def _numbers(self) -> dict[Position, int]:
        return {tuple(inner): n for n, inner in enumerate(self.arrays.inner.tolist())}

    def place(self, position: Position) -> tuple[int, Row] | None:
        """Return a position's number within a turn and its row, if a turn can come to it."""
        inner = list(position)
        for place in self._lasting:
            inner[place] = 0
        number = self._numbers.get(tuple(inner))
        return None if number is None else (number, (0, *(position[p] for p in self._lasting)))

    def places(self, positions: Words) -> tuple[Words, Words]:
        """Return the same for many positions, which a turn must be able to come to."""
        inner = positions.copy()
        inner[:, self._lasting] = 0
        numbers = np.array([self._numbers[tuple(each)] for each in inner.tolist()])
        return numbers, np.insert(positions[:, self._lasting], 0, 0, axis=1)

    def row(self, position: Position) -> Row:
        """Return the row of a position between turns. For any other, the row starts with -1."""
        number, row = self.place(position) or (-1, (0,) * (1 + len(self._lasting)))
        starts = self.arrays.starts.tolist()
        return starts.index(number) if number in starts else -1, *row[1:]

    def positions(self, rows: Words) -> Words:
        """Return the positions of some rows."""
        positions = self.arrays.inner[self.arrays.starts[rows[:, 0]]]
        positions[:, self._lasting] = rows[:, 1:]
        return np.asarray(positions)

    def reader(self, row: Row, later: Callable[[Row], float]) -> Callable[[int], Any]:
        """Return a function that lazily evaluates a node for one row. `later` values next rows."""
        nodes = self.nodes
        known = dict[int, Any](enumerate(row))

        def value(node: int) -> Any:
            if node not in known:
                known[node] = work_out(*nodes[node])
            return known[node]

        def work_out(kind: int, operands: tuple[int, ...], weights: tuple[float, ...]) -> Any:
            if kind == SUM:
                return sum(map(mul, weights, map(value, operands)))
            if kind == BEST:
                return max(map(value, operands))
            if kind == IF:
                return value(operands[1] if value(operands[0]) else operands[2])
            if kind == CONSTANT:
                return int(weights[0]) if weights[0] > NOT_LEGAL else NOT_LEGAL
            if kind == LATER:
                changes = dict(zip(weights, map(value, operands), strict=True))
                return later(tuple(int(changes.get(n, entry)) for n, entry in enumerate(row)))
            if kind == FAULT:
                raise Unsuited("The rules go wrong, or leave no move.")
            return OPERATIONS[kind](*map(value, operands))

        return value

    def next_rows(self, node: int, row: Row) -> list[Row]:
        """Return the rows with which the next turn can start."""
        rows = list[Row]()
        self.reader(row, lambda later: rows.append(later) or 0.0)(node)  # type: ignore[func-returns-value]
        return rows

    def decisions(self, start: Position, wanted: Mapping[int, int]) -> Iterator[Position]:
        """Yield the decisions of a turn from a position on, that have these entries."""
        arrays = self.arrays
        (number, row) = self.place(start) or (0, ())
        if any(start[place] != wanted.get(place, start[place]) for place in self._lasting):
            return
        value = self.reader(row, lambda _: 0.0)
        reached = {number}
        for each in (todo := [number]):
            links = arrays.links[arrays.link_ends[each] : arrays.link_ends[each + 1]].tolist()
            found = {after for test, after in links if after not in reached and value(test)}
            reached |= found
            todo += found
        inner = arrays.inner[todo]
        inner[:, self._lasting] = row[1:]
        yield from map(
            tuple, inner[(inner[:, list(wanted)] == list(wanted.values())).all(axis=1)].tolist()
        )


def in_order(nodes: list[Node], wanted: list[int]) -> tuple[list[Node], dict[int, int]]:
    """Return the nodes that some depend on, level by level, and the new number of each."""
    kept = {*wanted, *(n for n, node in enumerate(nodes) if node.kind == COLUMN)}
    for number in reversed(range(len(nodes))):
        if number in kept:
            kept.update(nodes[number].operands)
    levels: dict[int, int] = {}
    for number in sorted(kept):
        levels[number] = 1 + max(map(levels.__getitem__, nodes[number].operands), default=0)
    order = sorted(levels, key=lambda n: (nodes[n].kind >= FAULT, levels[n]))
    numbers = {old: new for new, old in enumerate(order)}
    renumbered = (
        nodes[old]._replace(operands=tuple(map(numbers.__getitem__, nodes[old].operands)))
        for old in order
    )
    return list(renumbered), numbers
