"""A game with secrets as given strategies play it: as a Markov chain, and in simulation.

A state is a solved game's number for all that the players know. A mix is the chance of each move.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from oddsmith.graph.graph import END, Graph, Numbers, starts_of
from oddsmith.graph.interpreter import Kind
from oddsmith.graph.matches.chain import Chain, restrict
from oddsmith.graph.secrets.decisions import BestPlay, Decisions
from oddsmith.kernels.randomness import first_count, share
from oddsmith.model.rules import Number

Mixes = Callable[[int, int, int], Sequence[Number]]  # by a seat, a state and a position


class DecisionPoint(NamedTuple):
    """A decision, with all that is known there. The state is 0 if no strategy needs it."""

    seat: int
    state: int
    node: int


class _Between(NamedTuple):
    """A step, and if states are kept, the last decision and the place of its move."""

    seat: int
    last: tuple[DecisionPoint, int] | None
    node: int


class PlayedGame:
    """The chain of some strategies. Each position has one move, which merges those of its mix."""

    def __init__(self, decisions: Decisions, best: BestPlay | None, mixes: Mixes) -> None:
        self._decisions = decisions
        self._following = best and cache(best.following)
        full = decisions.graph
        first = DecisionPoint(0, 0, 0)
        self._found: list[DecisionPoint | _Between] = [first]
        self._numbers: dict[DecisionPoint | _Between, int] = {first: 0}
        kinds = dict[tuple[int, ...], int]()
        sizes = list[int]()
        rows = list[tuple[int, ...]]()
        for here in self._found:
            before = len(rows)
            for move, chance, last in self._moves(here, mixes):
                top, bottom = chance.as_integer_ratio()
                for edge in range(full.edge_starts[move], full.edge_starts[move + 1]):
                    kind = Kind(*full.kinds[full.kind_numbers[edge]])
                    target = self._number(full.targets.item(edge), here.seat + kind.turns, last)
                    shared = kind.chance * top, kind.chance_over * bottom, *kind[2:]
                    rows.append((target, kinds.setdefault(shared, len(kinds)), move, edge))
            sizes.append(len(rows) - before)

        targets, kind_numbers, moves, edges = np.array(rows, np.int32).T.copy()
        seats, nodes = np.array([(each.seat, each.node) for each in self._found]).T
        each_one = np.arange(len(nodes) + 1, dtype=np.int32)
        shape = each_one, starts_of(np.array(sizes)), targets
        graph = Graph(full.positions[nodes], *shape, kind_numbers, list(kinds), lambda _: None)
        graph, order, _, _, kept = restrict(graph, 0, each_one[None, :-1])
        self.chain = Chain(graph, nodes[order], seats[order], moves[kept], edges[kept])
        ordered = enumerate(map(self._found.__getitem__, order))
        self.decision_points = {
            number: each for number, each in ordered if isinstance(each, DecisionPoint)
        }
        """By position of the chain, leaving out the steps."""

        so_far = np.cumsum(graph.chances)
        earlier = np.append(0, so_far)[graph.edge_starts[:-1]]
        # A draw is added to its position's number, so one search serves all the positions.
        self._marks = graph.owners + so_far - earlier[graph.owners]
        self._marks[graph.edge_starts[1:] - 1] = each_one[1:]

    def _moves(
        self, here: DecisionPoint | _Between, mixes: Mixes
    ) -> Iterator[tuple[int, Number, Any]]:
        """Yield the moves that are made, each with its chance and what is to be remembered."""
        if isinstance(here, _Between):
            yield self._decisions.graph.moves(here.node)[0], 1, here.last
            return
        moves = self._decisions.originals[self._decisions.short.moves(here.node)].tolist()
        for place, (move, chance) in enumerate(zip(moves, mixes(*here), strict=True)):
            if chance:
                yield move, chance, (here, place) if self._following else None

    def _number(self, node: int, seat: int, last: tuple[DecisionPoint, int] | None) -> int:
        if node == END:
            return END
        seat %= self._decisions.schema.players
        later: DecisionPoint | _Between = DecisionPoint(seat, 0, node)
        if not self._decisions.is_decision[node]:
            later = _Between(seat, last, node)
        elif last and self._following:
            point, place = last
            states = self._following(point.state, point.node, place)
            later = DecisionPoint(seat, states[node, seat ^ point.seat], node)
        if self._numbers.setdefault(later, len(self._found)) == len(self._found):
            self._found.append(later)
        return self._numbers[later]

    def games(self, seed: int, games: range) -> Iterator[tuple[Numbers, Numbers, Numbers]]:
        """Play games side by side. Yield those still going, with their positions and outcomes."""
        graph = self.chain.graph
        going = np.arange(len(games))
        with np.errstate(over="ignore"):
            counts: Any = first_count(seed, going + games.start)  # type: ignore[arg-type]
        here: Numbers = 0 * going
        while len(going):
            edges = np.searchsorted(self._marks, here + share(counts), "right")
            edges = np.minimum(edges, graph.edge_starts[here + 1] - 1)
            yield going, here, edges
            goes_on = graph.targets[edges] >= 0
            going = going[goes_on]
            here = graph.targets[edges][goes_on]
            counts = counts[goes_on] + 1
