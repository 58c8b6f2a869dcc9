"""The best play of a `Game`, read from its solved graph."""

from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import cached_property
from math import inf, isclose, isinf
from typing import TYPE_CHECKING, Any

import numpy as np

from oddsmith.graph.explore import explore
from oddsmith.graph.graph import MOST_POSITIONS, Graph
from oddsmith.graph.interpreter import GameMove, Interpreter, Kind
from oddsmith.graph.linear import STOP
from oddsmith.graph.schema import DECISION, POOL, Position, Schema
from oddsmith.graph.solve import UNREACHED, Scoring, solve_graph
from oddsmith.model.advice import is_approximate
from oddsmith.model.rules import Bounds, Caveats, Number, Objective, Options, Row
from oddsmith.model.text import listed

if TYPE_CHECKING:
    from oddsmith.graph.exact import Exact

Reader = Callable[[Mapping[str, object]], dict[str, Any]]  # of fields as people type them

_RAREST = 10**11
_MOST_FOR_FRACTIONS = 200_000  # outcomes up to which a loose bound is redone exactly, unasked


class Solved:
    """A graph, solved."""

    def __init__(self, schema: Schema, graph: Graph, options: Options) -> None:
        self.graph, self._progress, root = graph, options.progress, graph.position(0)
        self.is_limited = graph.withdraw_moves_past_limits()
        if not any(map(graph.is_offered, graph.moves(0))):
            raise schema.fault(
                f"Whatever is played from {schema.describe(root)}, a field could pass its limit. "
                "Offer a move that stays within it, or end the game on reaching it."
            )
        self.scoring = Scoring(schema.players, schema.game.minimize)
        self.answer = solve_graph(graph, self.scoring, options.progress)
        self.reached = self.answer.choices != UNREACHED
        self.is_settled = not isinf(self.answer.errors[0])
        floats = Bounds.around(self.answer.values.item(0), self.answer.errors.item(0))
        # Floats cannot tell a very rare way out of a loop from none.
        is_rare = any(kind[0] * _RAREST < kind[1] for kind in graph.kinds)
        is_loose = schema.players <= 2 and is_approximate(floats)
        is_unproven = schema.players <= 2 and not self.is_settled
        is_small = len(graph.targets) <= _MOST_FOR_FRACTIONS
        self._is_exact = options.exact or is_unproven or (is_small and (is_rare or is_loose))
        self.can_end = bool(self.answer.can_end[0])

    @cached_property
    def _exact(self) -> "Exact":
        from oddsmith.graph.exact import Exact

        return Exact(self.graph, self.scoring, self.answer, self._progress)

    def has(self, node: int) -> bool:
        """Return whether a position was solved. One is not if only withdrawn moves lead to it."""
        return bool(self.reached[node])

    def move_values(self, move: int) -> tuple[list[Number], float]:
        """Return a move's value to each seat, and the error of the first."""
        seats, edges = self.scoring.seats, self.graph.edges(move)
        values: list[Number] = [0] * seats
        error = size = 0.0
        outcomes = list(
            zip(
                self.graph.targets[edges].tolist(),
                self.graph.kind_numbers[edges].tolist(),
                strict=True,
            )
        )
        divide: Any = Fraction if self._is_exact else int.__truediv__
        for target, number in outcomes:
            kind = Kind(*self.graph.kinds[number])
            chance, later = divide(kind.chance, kind.chance_over), self._values(target)
            payoffs = [divide(*payoff) for payoff in self.scoring.payoffs(kind)]
            for seat in range(seats):
                values[seat] += chance * (payoffs[seat] + later[seat - kind.turns])
            if not self._is_exact and not isinf(later[0]):
                size += chance * (abs(payoffs[0]) + abs(later[0]) + (seats > 1))
                error += chance * self.answer.errors.item(target) if target >= 0 else 0
        return self._shown(values, divide), error + size * (len(outcomes) + 4) * 2.0**-52

    def _values(self, node: int) -> list[Any]:
        seats = self.scoring.seats
        if node < 0:
            return [0] * seats
        floats: list[float] = self.answer.values[node * seats : (node + 1) * seats].tolist()
        return self._exact.values(node) if self._is_exact and not isinf(floats[0]) else floats

    def _shown(self, values: list[Any], divide: Any) -> list[Number]:
        """Return values from the solver's scale on the user's."""
        if len(values) > 1:
            return [
                min(max(value + divide(1, len(values)), 0), 1) * divide(1, 1) for value in values
            ]
        value = values[0] if values[0] == values[0] else -inf
        return [0 - value if self.scoring.minimize else value]

    def value(self, node: int) -> Number:
        """Return the mover's value at a position."""
        return self._shown(self._values(node), Fraction if self._is_exact else int.__truediv__)[0]

    def choice(self, node: int) -> int | None:
        """Return the place among a position's moves of a best one with which the game finishes."""
        move = self.answer.choices.item(node)
        if self._is_exact and not isinf(self._values(node)[0]):
            move = self._exact.choices.get(node, move)
        return None if move == STOP else move - self.graph.moves(node).start


class GameOptimum:
    """Solves from the first position asked about, and again from any that it did not reach."""

    def __init__(self, schema: Schema, options: Options, read: Reader) -> None:
        self._schema, self._options, self._read = schema, options, read
        self._interpreter, self._solved = Interpreter(schema), list[Solved]()
        self._latest: tuple[Position, Solved, int, dict[GameMove, int]] | None = None

    @cached_property
    def objective(self) -> Objective:
        """What the players are after. A lone player who never gains is after a goal."""
        minimize = self._schema.game.minimize
        if self._schema.players > 1 or not self._schema.scan.gains:
            return Objective("win", "chance of winning", minimize, is_chance=True)
        return Objective("gain", "expected total", minimize)

    def share(self, other: "GameOptimum") -> None:
        """Use the graphs that another optimum of the same game has solved."""
        self._solved += other._solved

    def locate(
        self, position: Position, most: int = MOST_POSITIONS
    ) -> tuple[Solved, int, dict[GameMove, int]]:
        """Return the graph that holds a position, its number there, and its moves' numbers."""
        latest = self._latest
        if not latest or latest[0] != position:
            found = ((solved, solved.graph.find(position)) for solved in self._solved)
            solved, node = next(((s, n) for s, n in found if n is not None and s.has(n)), (None, 0))
            if solved is None:
                options = self._options
                most = most if most < MOST_POSITIONS else options.max_positions or most
                graph = explore(
                    self._interpreter, position, most, options.progress, options.compile
                )
                self._solved.append(solved := Solved(self._schema, graph, options))
            moves = zip(self._interpreter.moves(position), solved.graph.moves(node), strict=True)
            offered = {move: number for move, number in moves if solved.graph.is_offered(number)}
            self._latest = latest = position, solved, node, offered
        return latest[1:]

    def moves(self, position: Position) -> list[GameMove]:
        """Return the moves offered. The first is best, and never keeps the game from finishing."""
        solved, node, offered = self.locate(position)
        choice = solved.choice(node)
        chosen = None if choice is None else solved.graph.moves(node)[choice]
        return sorted(offered, key=lambda move: offered[move] != chosen)

    def bounds(self, position: Position, move: GameMove) -> Bounds:
        """Return the value of making a legal move, with best play from then on."""
        solved, _, offered = self.locate(position)
        values, error = solved.move_values(offered[move])
        value = values[0] if self._options.exact else float(values[0])
        if isinstance(value, Fraction) or isinf(value):
            return Bounds(value, value)
        return Bounds.around(
            value, 0 if self._schema.players > 2 else error + abs(value) * 2.0**-52
        )

    def chances(self, position: Position, move: GameMove) -> tuple[Number, ...]:
        """Return what a legal move is worth to each seat."""
        value = self.bounds(position, move).value
        if self._schema.players <= 2:
            return (value, 1 - value)[: self._schema.players]
        solved, _, offered = self.locate(position)
        others = solved.move_values(offered[move])[0][1:]
        return value, *(others if self._options.exact else map(float, others))

    def next_out(self, position: Position, move: GameMove) -> None:
        """Going out is a matter for races."""

    def caveats(self, position: Position, value: Number) -> Caveats:
        """Return what the players see, and whatever makes the answer less than exact."""
        solved, _, offered = self.locate(position)
        seen = [column.name for column in self._schema.columns]
        facts: dict[str, Any] = {"fields": seen}
        lines = [f"The players see {', '.join(seen) or 'nothing that changes'}, and nothing else."]
        is_unsettled = self._schema.players > 2 and not solved.is_settled
        if is_unsettled:
            lines.append("Approximate: the players' best replies to each other did not settle.")
        if not solved.can_end:
            lines.append("This game can never end: no play from here reaches end() or win().")
        withdrawn = [move for move in self._interpreter.moves(position) if move not in offered]
        if withdrawn:
            lines.append(f"Not offered, since a field could pass its limit: {listed(withdrawn)}.")
        if solved.is_limited:
            facts["limit_shift"] = shift = self._shift(position, value)
            lines.append(
                f"Approximate: doubling the fields' limits moves the value by {shift:.1e}."
            )
        is_bounded = not solved.is_limited and (self._schema.players <= 2 or self._options.exact)
        return Caveats(solved.is_limited or is_unsettled, is_bounded, facts, lines)

    @cached_property
    def _doubled(self) -> "GameOptimum":
        return GameOptimum(
            Schema(self._schema.game, stretch=2), self._options._replace(exact=False), self._read
        )

    def _shift(self, position: Position, value: Number) -> float:
        solved, node, _ = self._doubled.locate(position)
        doubled = float(solved.value(node))
        return 0.0 if isclose(doubled, value, rel_tol=1e-13) else doubled - float(value)

    def rows(self, start: Position, fields: Mapping[str, Any]) -> Iterator[Row]:
        """Yield the decisions that can follow `start` and have these fields, in order."""
        solved, fields = self.locate(start)[0], self._read(fields)
        positions = solved.graph.positions
        wanted = (positions[:, 0] == DECISION) & solved.reached
        for column in self._schema.columns:
            if column.name in fields:
                entries = column.entries(fields[column.name])
                wanted &= (positions[:, column.start :][:, : len(entries)] == entries).all(axis=1)
        nodes = np.flatnonzero(wanted)
        keys = [
            c.start + n for c in self._schema.columns for n in range(c.length + (c.kind == POOL))
        ]
        if keys:
            nodes = nodes[np.lexsort(positions[nodes][:, keys[::-1]].T)]
        for node in map(int, nodes):
            position = solved.graph.position(node)
            move = self._interpreter.moves(position)[solved.choice(node) or 0]
            value = solved.value(node)
            yield Row(
                self._schema.fields(position), move, value if self._options.exact else float(value)
            )
