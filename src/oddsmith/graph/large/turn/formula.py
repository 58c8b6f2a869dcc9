"""The value of a turn as one formula in the lasting fields, and in the values of later turns.

The lasting fields are those that carry over between turns. A formula is an expression graph with no
cycles. Equal parts are made once, so the rolls that score the same in a box share one node.
"""

import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

# Nodes of these kinds are whole numbers, and a test is true unless it is 0.
CONSTANT, COLUMN, ADD, SUBTRACT, MULTIPLY, DIVIDE, LEAST, MOST = range(8)
AND, OR, XOR, LESS, EQUAL = range(8, 13)
# Nodes of these are values of play.
FAULT, LATER, IF, SUM, BEST = range(13, 18)

OPERATIONS: dict[int, Callable[[int, int], int]] = {
    ADD: operator.add,
    SUBTRACT: operator.sub,
    MULTIPLY: operator.mul,
    DIVIDE: operator.floordiv,
    LEAST: min,
    MOST: max,
    AND: operator.and_,
    OR: operator.or_,
    XOR: operator.xor,
    LESS: operator.lt,
    EQUAL: operator.eq,
}
NOT_LEGAL = -1e300  # the value of a move that may not be made; finite, so that no sum is NaN

Term = tuple[int, int, int]  # a node, and the top and bottom of its weight


class Node(NamedTuple):
    """An operation on earlier nodes.

    A `CONSTANT` is its one weight. The first nodes are the `COLUMN`s of the position at which the
    turn starts. `LATER` is the value of the position in which the columns that its weights name
    are changed to its operands. `IF` has a test, and then the values for true and for false.
    A `FAULT` stands where the rules went wrong, which matters only if play can come there.
    """

    kind: int
    operands: tuple[int, ...] = ()
    weights: tuple[float, ...] = ()


class ExpressionGraph:
    """A formula as it is built. Nodes are known by their numbers."""

    def __init__(self, columns: int) -> None:
        self.nodes = [Node(COLUMN) for _ in range(columns)]
        self._numbers: dict[tuple[object, ...], int] = {}
        self.zero, self.one = self.constant(0), self.constant(1)
        self.not_legal, self.fault = self.constant(NOT_LEGAL), self.node(FAULT)

    def node(
        self, kind: int, operands: tuple[int, ...] = (), weights: tuple[float, ...] = ()
    ) -> int:
        """Return the number of a node, adding it if it is new."""
        number = self._numbers.setdefault((kind, operands, weights), len(self.nodes))
        if number == len(self.nodes):
            self.nodes.append(Node(kind, operands, weights))
        return number

    def constant(self, number: float) -> int:
        """Return the node of a number."""
        return self.node(CONSTANT, (), (number,))

    def either(self, test: int, if_true: int, if_false: int) -> int:
        """Return one value where a test holds, and another where it does not."""
        if if_true == if_false or test == self.one:
            return if_true
        return if_false if test == self.zero else self.node(IF, (test, if_true, if_false))

    def total(self, terms: Sequence[Term]) -> int:
        """Return the weighted sum of some nodes."""
        parts: dict[int, list[tuple[int, int]]] = {}
        for node, top, bottom in terms:
            if top and node != self.zero:
                parts.setdefault(node, []).append((top, bottom))
        weights = tuple(map(_rounded_sum, parts.values()))
        if weights == (1.0,):
            return next(iter(parts))
        return self.node(SUM, tuple(parts), weights) if parts else self.zero

    def gain(self, terms: Sequence[Term], later: int) -> int:
        """Return a gain and what follows it, as a sum that is marked by a first weight of 0."""
        nodes, weights = zip(*((node, top / bottom) for node, top, bottom in terms), strict=True)
        return self.node(SUM, (self.zero, later, *nodes), (0.0, 1.0, *weights))

    def best(self, values: Sequence[int]) -> int:
        """Return the largest of some values."""
        distinct = sorted(set(values) - {self.not_legal}) or [self.not_legal]
        return distinct[0] if len(distinct) == 1 else self.node(BEST, tuple(distinct))


def _rounded_sum(fractions: list[tuple[int, int]]) -> float:
    """Return a sum with one rounding, which is all that the bound on the error allows for."""
    if len(fractions) == 1:
        return fractions[0][0] / fractions[0][1]
    return float(sum(Fraction(*each) for each in fractions))
