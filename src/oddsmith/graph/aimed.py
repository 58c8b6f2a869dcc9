"""The best play of a lone player who has an `Aim` other than the game's own objective.

It is worked out from the graph that was found for the game's own objective.
"""

from functools import cached_property
from typing import Any

from oddsmith.graph.aims import Aim, Guaranteed, require_endings, with_goal
from oddsmith.graph.optimum import GameOptimum, Reader
from oddsmith.graph.schema import Position, Schema
from oddsmith.graph.scoring import Scoring
from oddsmith.graph.solutions import Located
from oddsmith.graph.solved import Solved
from oddsmith.model.rules import Objective, Options


class AimedOptimum(GameOptimum):
    """The optimum for an `Aim`. A goal counts only what is gained from the given position on."""

    def __init__(self, schema: Schema, options: Options, read: Reader, aim: Aim) -> None:
        super().__init__(schema, options._replace(exact=False), read)
        self._options = options
        self._aim = aim
        self._solved: dict[object, Solved] = {}

    @cached_property
    def objective(self) -> Objective:
        """What the player is after."""
        return self._aim.objective

    def _worths(self, position: Position) -> None:
        """Return None, since no values are stored for an aim."""

    def _without_graph(self, start: Position) -> None:
        """Return None, since an aim always needs the graph."""

    def _locate(self, position: Position) -> Located:
        schema, options, aim = self._schema, self._options, self._aim
        own = self.solutions.whole_graph(position)
        node = own.graph.find(position) or 0
        key = own if aim.goal is None else position
        if key not in self._solved:
            require_endings(own)
            if aim.goal is None:
                solved: Solved = Guaranteed(schema, own.graph, options, aim)
            else:
                graph, _, self._needed = with_goal(own.graph, node, aim, options)
                solved = Solved(schema, graph, options, Scoring(1))
            solved.is_limited, self._solved = own.is_limited, {key: solved}
        solved = self._solved[key]
        node = node * (aim.goal is None)
        return solved, node, solved.graph.offered(node, self._interpreter.moves(position))

    def _like(self, schema: Schema, options: Options) -> "AimedOptimum":
        return AimedOptimum(schema, options, self._read, self._aim)

    def _fields(self, position: Position) -> dict[str, Any]:
        fields = super()._fields(position)
        if self._aim.goal is not None:
            needed = self._needed(position[-1])
            name = "still to gain" if self._aim.sign > 0 else "still allowed"
            fields[name] = int(needed) if needed.denominator == 1 else needed
        return fields
