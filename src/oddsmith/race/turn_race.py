"""A race whose turn is a class, as the rest of Oddsmith sees it."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from oddsmith.model.match import Player
from oddsmith.model.rules import Options
from oddsmith.model.turn import SHARED_RULES, Turn
from oddsmith.race.race import Race
from oddsmith.race.rules.position import RacePosition
from oddsmith.race.rules.turn_moves import RACE_FIELDS, PlayableTurn
from oddsmith.turn.classes.stages import TurnStages

if TYPE_CHECKING:
    from oddsmith.race.play.match import RaceMatch


class TurnRace(PlayableTurn, Race):
    """A `Turn` played to a target score. It meets the `Rules` protocol."""

    @classmethod
    def of_turn(cls, turn: Turn) -> "TurnRace":
        """Return the race of a turn."""
        stages = TurnStages(turn)
        shared = {name: getattr(turn, name) for name in SHARED_RULES}
        return cls(name=stages.game.name, turn=stages, **shared)

    @property
    def fields(self) -> list[str]:
        """The names of the fields of a position."""
        return [*RACE_FIELDS, *self.turn.game.fields]

    def position(
        self, fields: Mapping[str, object], like: RacePosition | None = None
    ) -> RacePosition:
        """Return the position that a user's fields give. The class's others are as at the start."""
        if like and not fields:
            return like
        fields = self._in_turn_of(like, fields)
        return self.read_position(fields, like.score if like else (0,) * self.players)

    def sentences(self) -> list[str]:
        """Return what the class says of itself, then its rules, fields and moves."""
        rules = self.settings()
        return self.turn.game.sentences_for(rules, ["score", "pot", *self.turn.game.fields])

    def words(self, position: RacePosition) -> str:
        parts = [position.standing(), f"pot {position.pot:,}"]
        if (decision := self.decision(position)) is not None and self.turn.game.fields:
            parts.append(self.turn.schema.describe(self.turn.position(decision)))
        return ", ".join(parts)

    def venue(
        self, options: Options, pinned: dict[str, Any] | None = None
    ) -> Callable[[Sequence[Player], RacePosition], "RaceMatch"]:
        """Return what makes matches of this race."""
        from oddsmith.race.play.turn_match import TurnMatch, TurnVenue  # these import Numba

        return partial(TurnMatch, TurnVenue(self, options, pinned))
