"""What a match needs of a class's rules, beyond what every game has."""

from typing import Any, Protocol, runtime_checkable

from oddsmith.graph.optimum import GameOptimum
from oddsmith.graph.schema import Schema
from oddsmith.model.game import Game
from oddsmith.model.rules import Options, Rules


@runtime_checkable
class ClassRules(Rules, Protocol):
    """The rules of a game that is written as a class, with or without secrets."""

    game: Game
    schema: Schema
    players: int

    def solve(self, objective: str | None, position: Any, options: Options) -> GameOptimum:
        """Return the optimum for the class's own objective, or for a lone player's other aim."""
