"""The `Rules` of a `Game` class, by which the rest of Oddsmith reads positions and solves it."""

import copy
import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

from oddsmith.graph.aimed import AimedOptimum
from oddsmith.graph.aims import Aim
from oddsmith.graph.interpreter import Interpreter
from oddsmith.graph.moves import argument_names
from oddsmith.graph.optimum import GameOptimum
from oddsmith.graph.replay import check_random_games, check_set_up
from oddsmith.graph.schema import DECISION, Position, Schema
from oddsmith.model import typed
from oddsmith.model.errors import BadInput, unknown
from oddsmith.model.game import Game, rules_of
from oddsmith.model.match import Match, Player
from oddsmith.model.rules import Options
from oddsmith.model.text import listed, spelt


class GameRules:
    """A game written as a class. It meets the `Rules` protocol."""

    def __init__(self, game: Game, schema: Schema | None = None) -> None:
        self.game = game
        self.schema = schema or Schema(copy.copy(game))
        self.name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", type(game).__name__)
        self.players = game.players
        self.fields = [column.name for column in self.schema.columns]
        self._interpreter = Interpreter(self.schema)
        if not type(game).__module__.startswith("oddsmith."):  # the tests check the built-in ones
            check_set_up(self.schema)
            check_random_games(self.schema)

    def settings(self) -> dict[str, Any]:
        """Return every rule by name."""
        rules = {name: getattr(self.game, name) for name in rules_of(type(self.game))}
        return {"name": self.name, "players": self.players} | rules

    def sentences(self) -> list[str]:
        """Return the class's docstring, and then sentences on its rules, fields and moves."""
        return self.sentences_for(self.settings(), self.fields)

    def sentences_for(self, settings: Mapping[str, Any], fields: list[str]) -> list[str]:
        """Return the lines of `sentences`, for the given rules and fields."""
        about = (inspect.cleandoc(type(self.game).__doc__ or "")).split("\n\n")
        rules = [f"{name}={spelt(value)}" for name, value in settings.items() if name != "name"]
        lines = [" ".join(paragraph.split()) for paragraph in about if paragraph]
        lines += [
            f"Rules: {' '.join(rules)}",
            self._seen_words(fields),
        ]
        for move in self.schema.moves:
            arguments = " ".join(argument_names(move.method)).upper()
            about_move = " ".join((move.method.__doc__ or "").split())
            lines.append(
                f"Move: {move.name} {arguments}".rstrip() + (about_move and f". {about_move}")
            )
        return lines

    def _seen_words(self, fields: list[str]) -> str:
        return f"The players see {listed(fields or ['nothing'])}."

    @cached_property
    def _openings(self) -> list[Position]:
        """The decisions at which play can begin. Steps that come before them are played out."""
        first = self.schema.first_position()
        found = [first]
        seen = {first}
        for position in found:
            if position[0] != DECISION and len(found) < 10_000:
                (step,) = self._interpreter.moves(position)
                later = {
                    after: None for _, after in self._interpreter.outcomes(position, step) if after
                }
                found += [after for after in later if after not in seen]
                seen.update(later)
        return [position for position in found if position[0] == DECISION] or [first]

    def position(self, fields: Mapping[str, object], like: Position | None = None) -> Position:
        """Return the position with these fields. Others are as in `like`, or as at the start."""
        given = self.read_fields(fields)
        if not given and like and like[0] != DECISION and self.fields:
            raise BadInput(f"Play starts with a throw. Give the position: {listed(self.fields)}.")
        if not given:
            return like or self._start()
        bases = [like] if like and like[0] == DECISION else self._openings
        known = [self.schema.fields(base) for base in bases]
        fitting = [base for base in known if base | given == base] or known
        for name in self.fields:
            if name not in given and any(base[name] != fitting[0][name] for base in fitting):
                raise BadInput(f"{name} is thrown for at the start. Say what it is, as {name}=...")
        return self.schema.position(fitting[0] | given)

    def _start(self) -> Position:
        """Return the first decision if it is certain and nothing is gained before it."""
        start = self.schema.first_position()
        if start[0] == DECISION:
            return start
        (step,) = self._interpreter.moves(start)
        (kind, after), *others = self._interpreter.outcomes(start, step, most=2)
        is_certain = not others and not kind[2] and not kind[4]
        return after if is_certain and after and after[0] == DECISION else start

    def read_fields(self, fields: Mapping[str, object]) -> dict[str, Any]:
        """Convert fields from how people type them to how the game holds them."""
        columns = {typed.plain(column.name): column for column in self.schema.columns}
        read: dict[str, Any] = {}
        for name, value in fields.items():
            if (column := columns.get(typed.plain(name))) is None:
                raise unknown("field of a position", name, self.fields)
            read[column.name] = column.typed(value)
        position = self.schema.position(read)
        for column in self.schema.columns:
            if column.is_past_limit(position):
                raise BadInput(f"{column.name} is past the limit of {column.limit:,} set on it.")
        if not 0 <= read.get("seat", 0) < self.players:
            raise BadInput(f"seat must be from 0 to {self.players - 1}.")
        return read

    def describe(self, position: Position) -> str:
        """Return a position in words."""
        return self.schema.describe(position)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.game,)

    def solve(self, objective: str | None, position: Position, options: Options) -> GameOptimum:
        """Return the optimum for the class's own objective, or for a lone player's other aim."""
        if aim := Aim.read(self.schema, objective):
            return AimedOptimum(self.schema, options, self.read_fields, aim)
        return GameOptimum(self.schema, options, self.read_fields)

    def match_maker(self, options: Options) -> Callable[[Sequence[Player], Position], Match]:
        """Return what makes matches of this game."""
        from oddsmith.graph.matches.computing import GameContext
        from oddsmith.graph.matches.match import GameMatch

        return partial(GameMatch, GameContext(self, options))
