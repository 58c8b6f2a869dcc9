"""The `Rules` of a `Game` class that has secret fields."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from oddsmith.graph.aims import Aim
from oddsmith.graph.rules import GameRules
from oddsmith.graph.schema import Schema
from oddsmith.graph.secrets.sight import START, Sight, after_word, sight_of
from oddsmith.graph.secrets.views import who_sees_what
from oddsmith.model.game import Game
from oddsmith.model.match import Match, Player
from oddsmith.model.rules import Options


class SecretRules(GameRules):
    """Meets the `Rules` protocol. A position is a `Sight`: what the mover sees and remembers."""

    def __init__(self, game: Game, schema: Schema | None = None) -> None:
        super().__init__(game, schema)
        if self.players > 2:
            raise self.schema.fault(
                f"Secrets are for one or two players, not {self.players}: with more, no way of "
                "playing is safe against all the others. Solve it for two, or with nothing secret."
            )
        self.fields = [*self.fields, after_word(self.schema)]

    def _seen_words(self, fields: list[str]) -> str:
        return who_sees_what(self.schema)

    def position(self, fields: Mapping[str, object], like: Any = None) -> Any:
        """Return what some fields say of a decision. With none, it is `like` or the start."""
        if not fields and like != START:
            return like or START
        return sight_of(self.schema, fields, like or START)

    def describe(self, position: Any) -> str:
        """Return a position in words."""
        return Sight(*position).words

    def solve(self, objective: str | None, position: Any, options: Options) -> Any:
        """Return the optimum for the class's own objective, or for a lone player's other aim."""
        from oddsmith.graph.secrets.optimum import SecretOptimum  # FLINT is slow to import

        return SecretOptimum(self.schema, options, Aim.read(self.schema, objective))

    def match_maker(self, options: Options) -> Callable[[Sequence[Player], Any], Match]:
        """Return what makes matches of this game."""
        from oddsmith.graph.secrets.match import SecretMatch

        return partial(SecretMatch, self, self.solve(None, START, options), options)
