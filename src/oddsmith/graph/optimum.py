"""The best play of a `Game`, read from its solved graph or from its stored values.

Values are stored without a graph where they come from the cache, or the game is too large.
"""

from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import cached_property
from math import isclose, isinf
from operator import itemgetter
from typing import Any

import numpy as np

from oddsmith.graph.interpreter import GameMove, Interpreter
from oddsmith.graph.large.lookahead import Lookahead, Worth
from oddsmith.graph.schema import DECISION, POOL, Position, Schema
from oddsmith.graph.scoring import Scoring, objective_of
from oddsmith.graph.solutions import Located, Solutions
from oddsmith.graph.solved import Solved
from oddsmith.model.rules import Bounds, Caveats, Number, Objective, Options, Row
from oddsmith.model.text import listed

Reader = Callable[[Mapping[str, object]], dict[str, Any]]  # of fields as people type them


class GameOptimum:
    """The best play of a `Game` for its own objective. It meets the `Optimum` protocol."""

    def __init__(self, schema: Schema, options: Options, read: Reader) -> None:
        self._schema = schema
        self._options = options
        self._read = read
        self._interpreter = Interpreter(schema)
        self.solutions = Solutions(self._interpreter, options)

    @cached_property
    def objective(self) -> Objective:
        """What the players are after."""
        return objective_of(self._schema)

    def _worths(self, position: Position) -> dict[GameMove, Worth] | None:
        return self.solutions.worths(position)

    def _locate(self, position: Position) -> Located:
        return self.solutions.locate(position)

    def moves(self, position: Position) -> list[GameMove]:
        """Return the moves offered. The first is best, and never keeps the game from finishing."""
        if worths := self._worths(position):
            return list(worths)
        solved, node, offered = self._locate(position)
        solved.require_answer(node)
        choice = solved.choice(node)
        chosen = None if choice is None else solved.graph.moves(node)[choice]
        return sorted(offered, key=lambda move: offered[move] != chosen)

    def bounds(self, position: Position, move: GameMove) -> Bounds:
        """Return the value of making a legal move, with best play from then on."""
        if worths := self._worths(position):
            return self._shown(worths[move])
        solved, _, offered = self._locate(position)
        values, error = solved.move_values(offered[move])
        value = values[0] if self._options.exact else float(values[0])
        if isinstance(value, Fraction) or isinf(value) or (solved.is_exact and value == values[0]):
            return Bounds(value, value)
        if self._schema.players > 2 and not solved.is_exact:
            return Bounds(value, value)  # no bound is known
        return Bounds.around(value, error + abs(value) * 2.0**-52)

    def _shown(self, worth: Worth) -> Bounds:
        """Return a worth on the user's scale."""
        value = 0 - worth.value if self._schema.game.minimize else worth.value
        if Scoring.of(self._schema).shares_a_win:
            value = min(max(value + 0.5, 0.0), 1.0)
        return Bounds.around(value, worth.error + abs(value) * 2.0**-52)

    def chances(self, position: Position, move: GameMove) -> tuple[Number, ...]:
        """Return what a legal move is worth to each seat."""
        value = self.bounds(position, move).value
        if self._schema.players <= 2:
            return (value, self.objective.of_other(value))[: self._schema.players]
        solved, _, offered = self._locate(position)
        others = solved.move_values(offered[move])[0][1:]
        return value, *(others if self._options.exact else map(float, others))

    def next_out(self, position: Position, move: GameMove) -> None:
        """Return None, since only a race has players who go out."""

    def gain(self, position: Position, move: GameMove) -> None:
        """Return None, since only a race has a pot."""

    def not_offered(self, position: Position) -> list[str]:
        """Return no lines, since a class gives no reasons why a move is not legal."""
        return []

    def long_run(self) -> None:
        """Return None, since only a race has long-run figures."""

    def caveats(self, position: Position, value: Number) -> Caveats:
        """Return what the players see, and whatever makes the answer less than exact."""
        seen = [column.name for column in self._schema.columns]
        facts: dict[str, Any] = {"fields": seen}
        lines = [f"The players see {', '.join(seen)}, and nothing else."] if seen else []
        if self._worths(position):
            return Caveats(facts=facts, lines=lines)
        solved, node, offered = self._locate(position)
        is_unsettled = self._schema.players > 2 and not solved.is_settled
        if is_unsettled:
            lines.append("Approximate: the players' best replies to each other did not settle.")
        lines += _endless_play(solved, node)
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
        return self._like(Schema(self._schema.game, stretch=2), self._options._replace(exact=False))

    def _like(self, schema: Schema, options: Options) -> "GameOptimum":
        return GameOptimum(schema, options, self._read)

    def _shift(self, position: Position, value: Number) -> float:
        """Return how far a position's value moves if the fields' limits are doubled."""
        solved, node, _ = self._doubled._locate(position)
        doubled = float(solved.value(node))
        return 0.0 if isclose(doubled, value, rel_tol=1e-13) else doubled - float(value)

    def rows(self, start: Position, fields: Mapping[str, Any]) -> Iterator[tuple[Row, float]]:
        """Yield the decisions that can follow `start` and have these fields, in order."""
        given = self._read(fields)
        columns = self._schema.columns
        wanted = {
            place: entry
            for column in columns
            if column.name in given
            for place, entry in enumerate(column.entries(given[column.name]), column.start)
        }
        keys = [c.start + n for c in columns for n in range(c.length + (c.kind == POOL))]
        if lookahead := self._without_graph(start):
            for position in sorted(set(lookahead.decisions(start, wanted)), key=itemgetter(*keys)):
                move, worth = next(iter(lookahead.moves(position).items()))
                bounds = self._shown(worth)
                yield Row(self._schema.fields(position), move, bounds.value), bounds.error
            return
        solved = self._locate(start)[0]
        positions = solved.graph.positions
        keys += range(self._schema.width, positions.shape[1])
        is_wanted = (positions[:, 0] == DECISION) & solved.reached
        for place, entry in wanted.items():
            is_wanted &= positions[:, place] == entry
        nodes = np.flatnonzero(is_wanted)
        if keys:
            nodes = nodes[np.lexsort(positions[nodes][:, keys[::-1]].T)]
        for node in map(int, nodes):
            position = solved.graph.position(node)
            move = self._interpreter.moves(position)[solved.choice(node) or 0]
            value = solved.value(node)
            error = 0.0
            if not self._options.exact:
                value = float(value)
                error = solved.error(node)
            yield Row(self._fields(position), move, value), error

    def _without_graph(self, start: Position) -> Lookahead | None:
        return self.solutions.without_graph(start)

    def _fields(self, position: Position) -> dict[str, Any]:
        return self._schema.fields(position)


def _endless_play(solved: Solved, node: int) -> list[str]:
    """Return a line on where play never ends, and what that is taken to be worth."""
    if not solved.answer.can_end[node]:
        return ["This game can never end: no play from here reaches end() or win()."]
    if (endless := solved.answer.endless.item()) >= 0:
        return [f"From {solved.describe(endless)} the best play never ends, which is a draw."]
    if solved.dead_end is None:
        return []
    worth = "play that risks that is never best" if solved.barred.any() else "nothing more is won"
    return [f"From {solved.describe(solved.dead_end)} the game never ends, so {worth}."]
