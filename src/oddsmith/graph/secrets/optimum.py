"""The best play of a game with secrets, asked about by what the mover has seen."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cached_property
from math import isinf
from typing import Any

import numpy as np

from oddsmith.graph.aims import Aim, with_goal
from oddsmith.graph.explore import Search
from oddsmith.graph.graph import MOST_POSITIONS, Graph
from oddsmith.graph.interpreter import GameMove, Interpreter
from oddsmith.graph.schema import Schema
from oddsmith.graph.scoring import Scoring, objective_of
from oddsmith.graph.secrets.decisions import BestPlay, Decisions
from oddsmith.graph.secrets.sight import Sight, after_word, sight_of
from oddsmith.graph.secrets.situations import InformationSets
from oddsmith.graph.secrets.views import MOVER, columns_seen, places_of, who_sees_what
from oddsmith.graph.secrets.wording import Wording
from oddsmith.model.mixing import Mix, Mixing
from oddsmith.model.rules import Bounds, Caveats, Number, Options, Row
from oddsmith.model.text import wrapped

_MOST_POSITIONS = 2_000_000  # with nothing hidden


class SecretOptimum(Mixing):
    """Meets the `Optimum` protocol. The whole game is solved, whichever position is asked about."""

    def __init__(self, schema: Schema, options: Options, aim: Aim | None) -> None:
        self._schema = schema
        self._options = options
        self._aim = aim
        self.objective = aim.objective if aim else objective_of(schema)
        self._columns = columns_seen(schema, MOVER)

    @cached_property
    def _graph(self) -> tuple[Graph, bool]:
        """The game with nothing hidden, and whether some moves would pass a limit."""
        schema, options = self._schema, self._options
        most = min(options.max_positions or _MOST_POSITIONS, MOST_POSITIONS)
        search = Search(Interpreter(schema), schema.first_position(), most, options.progress)
        graph = search.graph(options.compile)
        is_limited = graph.withdraw_moves_past_limits()
        if not any(map(graph.is_offered, graph.moves(0))):
            raise schema.fault(
                "Whatever is played, a field could pass its limit. End the game on reaching it."
            )
        return graph, is_limited

    @property
    def is_limited(self) -> bool:
        """Whether some moves are not offered, since a field could pass its limit."""
        return self._graph[1]

    @cached_property
    def decisions(self) -> Decisions:
        """The game from one decision to the next."""
        graph = self._graph[0]
        scoring = Scoring.of(self._schema)
        if self._aim and self._aim.goal is not None:
            graph = with_goal(graph, 0, self._aim, self._options).graph
            scoring = Scoring(1)
        return Decisions(self._schema, graph, scoring)

    @cached_property
    def best(self) -> BestPlay:
        """The solved game."""
        if self._schema.players == 1:
            from oddsmith.graph.secrets.beliefs import Beliefs

            return Beliefs(self.decisions, self._options, self._aim)
        from oddsmith.graph.secrets.equilibrium import Equilibrium  # SciPy is slow to import

        return Equilibrium(self.decisions, self._options)

    @cached_property
    def _situations(self) -> InformationSets:
        return InformationSets(self.best)

    def moves(self, position: Sight) -> list[GameMove]:
        """Return the moves offered, those that are made most often first."""
        mix = self.mix(position)
        return sorted(mix, key=lambda move: -mix[move])

    def mix(self, position: Sight) -> dict[GameMove, Number]:
        """Return how often the best play makes each move."""
        _, state, node = self._situations.find(position)
        return dict(
            zip(self.decisions.moves(node), self._situations.choice(state).chances, strict=True)
        )

    def bounds(self, position: Sight, move: GameMove) -> Bounds:
        """Return the value of making a legal move, for all that the mover can infer."""
        _, state, node = self._situations.find(position)
        choice = self._situations.choice(state)
        value = choice.values[self.decisions.moves(node).index(move)]
        is_exact = isinstance(value, Fraction) or isinf(value)
        return Bounds(value, value) if is_exact else Bounds.around(value, choice.error)

    def chances(self, position: Sight, move: GameMove) -> tuple[Number, ...]:
        """Return what a legal move is worth to each seat, as the mover sees it."""
        value = self.bounds(position, move).value
        return (value, self.objective.of_other(value))[: self._schema.players]

    def next_out(self, position: Sight, move: GameMove) -> None:
        """Return None, since only a race has players who go out."""

    def gain(self, position: Sight, move: GameMove) -> None:
        """Return None, since only a race has a pot."""

    def not_offered(self, position: Sight) -> list[str]:
        """Return no lines, since a class gives no reasons why a move is not legal."""
        return []

    def long_run(self) -> None:
        """Return None, since only a race has long-run figures."""

    def caveats(self, position: Sight, value: Number) -> Caveats:
        """Return the best play in words, what the players see, and what makes it inexact."""
        schema = self._schema
        (_, state, node) = self._situations.find(position)
        facts: dict[str, Any] = {
            "fields": [column.name for column in self._columns],
            "secrets": [column.name for column in schema.columns if column.is_secret],
        }
        lines = [who_sees_what(schema)]
        if self.decisions.is_decision[node]:
            facts["seen"] = self._fields(node)
            lines.insert(0, Wording(self.best).by_fields(node, self._mix(state, node)))
        if self._situations.choice(state).is_guess:
            lines.append(
                "The other player's best play never comes here, so these values take their moves "
                "to tell nothing. The mix is still safe."
            )
        if self.is_limited:
            lines.append("Approximate: moves that could pass a field's limit are not offered.")
        return Caveats(self.is_limited, not self.is_limited, facts, list(map(wrapped, lines)))

    def _mix(self, state: int, node: int) -> Mix:
        return Mix(
            dict(
                zip(self.decisions.moves(node), self._situations.choice(state).chances, strict=True)
            )
        )

    def _fields(self, node: int) -> dict[str, Any]:
        position = self.decisions.graph.position(node)
        return {column.name: column.value(position) for column in self._columns}

    def rows(self, start: Sight, fields: Mapping[str, Any]) -> Iterator[tuple[Row, float]]:
        """Yield the situations that have these fields, each with its history if that matters."""
        states, nodes = self.best.examples()
        numbers = self._situations.matching(sight_of(self._schema, fields))
        positions = self.decisions.graph.positions
        keys = [place for column in self._columns for place in places_of(column)]
        numbers = numbers[np.lexsort([numbers, *positions[nodes[numbers]][:, keys[::-1]].T])]
        histories = self._situations.telling_histories()
        for number in numbers.tolist():
            state, node = int(states[number]), int(nodes[number])
            choice = self._situations.choice(state)
            seen = self._fields(node)
            if histories:
                seen[after_word(self._schema)] = histories[number]
            value = sum(c * v for c, v in zip(choice.chances, choice.values, strict=True) if c)
            yield Row(seen, self._mix(state, node), value), choice.error
