"""A game's graph with each chance and gain as a ratio of polynomials in one rule.

The game's code runs on plain fractions, at more and more values of the rule, until a ratio fits.

A fit must also pass through two spare points, and is checked at one more in each piece of the final
formula. So the rule may be used in any arithmetic, but may not change which moves and positions
there are.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import count

import numpy as np
from flint import fmpq

from oddsmith.graph.formula.ratio import Ratio, fitted
from oddsmith.graph.graph import Graph
from oddsmith.graph.interpreter import Kind
from oddsmith.graph.matches.chain import paired
from oddsmith.model.errors import BadInput, NoAnswer

_FITS = 6, 8, 11, 15, 20, 27, 36, 48  # numbers of points at which to try
_GRID = 211  # a prime, so that no point is a value that a game would single out


class Family:
    """The graphs of a game for all the values of a rule between two numbers."""

    def __init__(self, name: str, search: Callable[[fmpq], Graph], low: fmpq, high: fmpq) -> None:
        self._name = name
        self._search = search
        self.points = list[fmpq]()
        graphs = list[Graph]()
        problem = None
        """The values of the rule at which the game was played."""
        for tried, at in enumerate(_spread(low, high)):
            try:
                graphs.append(search(at))
                self.points.append(at)
            except BadInput as error:  # as for a chance over 1, where the rule does not say so
                problem = problem or error
            if problem and tried > 20 * (len(graphs) + 1):
                raise problem
            if len(graphs) in _FITS and self.points[-1] == at and self._fit(graphs):
                return
            if len(graphs) == _FITS[-1]:
                raise self._unfit("its chances and gains are not ratios of short polynomials")

    def _fit(self, graphs: list[Graph]) -> bool:
        """Fit a ratio to each chance and gain of some graphs, and return whether all fit."""
        numbers = np.zeros(len(graphs[0].targets), np.int32)
        for graph in graphs:
            self._require_alike(graphs[0], graph)
            numbers = paired(numbers, graph.kind_numbers)[1]
        self.chances = list[Ratio]()
        self.gains = list[Ratio]()
        kinds = list[tuple[int, ...]]()
        """By kind of outcome."""
        for edge in np.unique(numbers, return_index=True)[1].tolist():
            seen = [Kind(*graph.kinds[graph.kind_numbers[edge]]) for graph in graphs]
            chance = fitted(self.points, [fmpq(kind.chance, kind.chance_over) for kind in seen])
            gain = fitted(self.points, [fmpq(kind.gain, kind.gain_over) for kind in seen])
            if not chance or not gain or len({kind[4:] for kind in seen}) > 1:
                return False
            self.chances.append(chance)
            self.gains.append(gain)
            kinds.append((1, 1, 0, 1, *seen[0][4:]))
        self.graph = replace(graphs[0], kind_numbers=numbers, kinds=kinds)
        """The shape that the graphs share. Only the turns and winners of its kinds are real."""
        return True

    def at(self, value: fmpq) -> Graph:
        """Return the graph for one value of the rule."""
        kinds = [
            (*_parts(chance(value)), *_parts(gain(value)), *kind[4:])
            for chance, gain, kind in zip(self.chances, self.gains, self.graph.kinds, strict=True)
        ]
        return replace(self.graph, kinds=kinds)

    def check(self, value: fmpq) -> None:
        """Refuse a game that does not play as fitted at one more value of the rule."""
        played = self._search(value)
        expected = self.at(value)
        self._require_alike(played, expected)
        for own, other in paired(played.kind_numbers, expected.kind_numbers)[0]:
            first, second = (
                (fmpq(*kind[:2]), fmpq(*kind[2:4]), *kind[4:])
                for kind in (played.kinds[own], expected.kinds[other])
            )
            if first != second:
                raise self._unfit("its chances or gains follow more than one formula")

    def _require_alike(self, first: Graph, second: Graph) -> None:
        if not all(map(np.array_equal, first.links, second.links)):
            raise self._unfit("the rule changes which moves and positions there are")

    def _unfit(self, why: str) -> NoAnswer:
        name = self._name
        return NoAnswer(
            f"This game has no formula in {name}: {why}. Give a range in which that is not so, as "
            f"in {name}=0.2..0.5, or use sweep --exact or tune."
        )


def _parts(number: fmpq) -> tuple[int, int]:
    return int(number.p), int(number.q)


def as_fraction(number: fmpq) -> Fraction:
    """Return one of FLINT's fractions as Python's."""
    return Fraction(*_parts(number))


def _spread(low: fmpq, high: fmpq) -> Iterator[fmpq]:
    """Yield sample points within a range, starting near its ends. In a wide one, they are small."""
    for number in count():
        share = fmpq((1, _GRID - 1)[number] if number < 2 else number * 81 % (_GRID - 1) + 1, _GRID)
        share += fmpq(number // (_GRID - 2), _GRID**2)
        reach = 1 if number % 4 < 3 else 100
        if high - low > 1000:
            nearest = min(max(low, fmpq()), high - reach)
            yield nearest + share * reach
        else:
            yield low + share * (high - low)
