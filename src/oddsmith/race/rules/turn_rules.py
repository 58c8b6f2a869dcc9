"""The positions and moves of a race whose turn is a class.

A decision is a position of the class at which the player picks a move. A stage is a move with the
steps that follow it: see `turn.classes.stages`.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from oddsmith.graph.interpreter import GameMove
from oddsmith.graph.schema import DECISION
from oddsmith.model import typed
from oddsmith.model.errors import BadInput, unknown
from oddsmith.model.rules import Gain
from oddsmith.model.turn import SHARED_RULES
from oddsmith.race.rules import referee
from oddsmith.race.rules.listing import ListedTurn
from oddsmith.race.rules.moves import BANK, BUST, ROLL, PlayableRace, RaceMove
from oddsmith.race.rules.position import RacePosition
from oddsmith.race.rules.position_fields import by_plain_name, read_position
from oddsmith.turn.classes.stages import MoveEffect, TurnStages
from oddsmith.turn.table import TurnTable

RACE_FIELDS = ("score", "pot", "seat", "round")


class TurnMove(RaceMove):
    """A move of the class, as a string. Its `action` is to bank, or else to roll its stage."""

    made: GameMove
    option: MoveEffect

    def __new__(cls, made: GameMove, option: MoveEffect) -> Self:
        move = str.__new__(cls, made)
        move.made = made
        move.option = option
        move.action, move.points = BANK if option.banks else ROLL, option.points
        move.keep = move.dice = move.names = ()
        return move

    def __getnewargs__(self) -> tuple[GameMove, MoveEffect]:  # type: ignore[override]
        return self.made, self.option


@dataclass(frozen=True, kw_only=True)
class TurnRules(PlayableRace):
    """A race with a `Turn` in place of the dice. Each stage counts as one die."""

    has_dice: ClassVar[bool] = False
    turn: TurnStages
    dice: int = 1

    @property
    def fields(self) -> list[str]:
        """The names of the fields of a position."""
        return [*RACE_FIELDS, *self.turn.game.fields]

    def position(
        self, fields: Mapping[str, object], like: RacePosition | None = None
    ) -> RacePosition:
        """Return the position that a user's fields give. Other fields of the class start afresh."""
        if like and not fields:
            return like
        of_race, of_class = self._split_fields(self._in_turn_of(like, fields))
        score = like.score if like else (0,) * self.players
        position = read_position(self, self.unit, of_race, score)
        if of_class or (position.pot and self.turn.first is None):
            position = position._replace(state=self._state(of_class))
            self.decision(position)  # raises if no turn comes to this position
        return position

    def sentences(self) -> list[str]:
        """Return what the class says of itself, then its rules, fields and moves."""
        rules = self.settings()
        return self.turn.game.sentences_for(rules, ["score", "pot", *self.turn.game.fields])

    def words(self, position: RacePosition) -> str:
        parts = [position.standing(), f"pot {position.pot:,}"]
        if (decision := self.decision(position)) is not None and self.turn.game.fields:
            parts.append(self.turn.schema.describe(self.turn.position(decision)))
        return ", ".join(parts)

    @property
    def table(self) -> TurnTable:
        return self.turn.table

    @property
    def unit(self) -> int:
        return self.turn.unit

    @property
    def for_points(self) -> Self:
        if self.table.wins:
            raise BadInput(
                f"{self.name} can win outright, which is worth no number of points. "
                "Play for win or turns."
            )
        return self

    @property
    def stages_for_points(self) -> list[int]:
        return list(range(len(self.table.stages)))

    def settings(self) -> dict[str, Any]:
        """Return every rule by name."""
        return self.turn.game.settings() | {name: getattr(self, name) for name in SHARED_RULES}

    def is_played_like(self, other: object) -> bool:
        return isinstance(other, TurnRules) and other.turn.game.fields == self.turn.game.fields

    def changed(self, **rules: Any) -> Self:
        """Return the same race with some rules changed that the class does not read."""
        return replace(self, **rules)

    def _state(self, fields: Mapping[str, object]) -> tuple[int, ...]:
        game = self.turn.game
        if not fields and game.fields:
            raise BadInput(f"A turn starts with a throw, so give {', '.join(game.fields)} too.")
        return game.position(fields) if fields else game.schema.position({})

    def _split_fields(
        self, fields: Mapping[str, object]
    ) -> tuple[dict[str, object], dict[str, object]]:
        """Return the fields that every race has, and those of the class."""
        given = by_plain_name(fields)
        own = list(map(typed.plain, self.turn.game.fields))
        for name in given.keys() - {*RACE_FIELDS, *own}:
            raise unknown("field of a position", name, [*RACE_FIELDS, *own])
        of_class = {name: given.pop(name) for name in own if name in given}
        return given, of_class

    def turns_with(
        self, fields: Mapping[str, object], scores: Iterable[tuple[int, ...]]
    ) -> Iterator[ListedTurn]:
        of_race, of_class = self._split_fields(fields)
        wanted = self.turn.game.read_fields(of_class).items()
        states = [
            state
            for state in sorted(map(self.turn.position, self.turn.options))
            if state[0] == DECISION and wanted <= self.turn.schema.fields(state).items()
        ]
        for standing, positions in super().turns_with(of_race, scores):
            yield ListedTurn(standing, (p._replace(state=s) for p in positions for s in states))

    def fields_in_turn(self, position: RacePosition) -> dict[str, object]:
        return {"pot": position.pot} | self.turn.schema.fields(position.state)

    def decision(self, position: RacePosition) -> int | None:
        """Return the number of a position's decision, unless the turn's first throw is due."""
        return self.turn.decision(position.state) if position.state else self.turn.first

    def written_moves(self, position: RacePosition) -> list[RaceMove]:
        """Return the moves that the class allows, whatever the pot."""
        decision = self.decision(position)
        if decision is None:
            return [ROLL]
        return list(map(TurnMove, self.turn.moves(decision), self.turn.options[decision]))

    def moves(self, position: RacePosition) -> list[RaceMove]:
        """Return the legal moves: those that bank, and then the others as they are written."""
        score = position.score[0]
        pot = position.pot
        legal = [
            move
            for move in self.written_moves(position)
            if move.action != BANK or referee.may_bank(self.terms, score, pot + move.points, False)
        ]
        return sorted(legal, key=lambda move: move.action != BANK) or [BUST]

    def first_moves(self, position: RacePosition) -> list[RaceMove]:
        return [ROLL]  # the first stage holds any first decision

    def stage_of(self, position: RacePosition) -> int:
        return self.table.start if position.stage is None else position.stage

    def floods(self, position: RacePosition) -> bool:
        return False  # a flood is the outcome of a stage, and never a position

    def gain(self, position: RacePosition, move: RaceMove) -> Gain | None:
        if not isinstance(move, TurnMove):
            return None
        points = move.points
        if move.action != BANK:
            ((later, after), _), *others = self.turn.results(move.option.stage)
            if others or after < 0 or self.turn.position(after)[0] != DECISION:
                return None  # it throws, or ends the turn
            points += later
        return Gain(points, position.pot + points)

    def kept(self, position: RacePosition, move: RaceMove) -> RacePosition:
        stage = move.option.stage if isinstance(move, TurnMove) else None
        return position._replace(pot=position.pot + move.points, stage=stage)
