"""The shape of a game: its fields as the columns of a position, and its moves and steps.

A position's first number is that of the step that is due, or `DECISION` if a player is to move. A
step is a method that runs with no choice. The game's rules are its settings, such as a target.
"""

import inspect
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from enum import EnumType
from typing import Any, NamedTuple

from oddsmith.graph.annotations import Annotation, annotations_of
from oddsmith.graph.columns import (
    EACH,
    LARGEST,
    LIST,
    NUMBER,
    POOL,
    Column,
    Position,
    declared_column,
)
from oddsmith.graph.source import Scan, line_of
from oddsmith.model.declarations import Field, Rule
from oddsmith.model.errors import BadInput
from oddsmith.model.game import Game, members, rules_of
from oddsmith.model.text import in_order

__all__ = ["EACH", "LARGEST", "LIST", "NUMBER", "POOL", "Column", "Position"]

DECISION = 0
_START = 1  # the number of the step `start`
MOST_PLAYERS = 16

_SETTABLE = {"players", "minimize"}
_RESERVED = set(dir(Game)) - _SETTABLE - {"tally"}  # a game with its own `tally` has no tallies


class LocatedError(BadInput):
    """A mistake in a game, whose message already says where it is."""


class ArgumentFunction(NamedTuple):
    """A function of the game and of some of a move's arguments, which are given by their places."""

    function: Callable[..., Any]
    takes: tuple[int, ...]


class MoveRule(NamedTuple):
    """A move, with the values that each argument can take and the test of whether it is legal."""

    name: str
    method: Callable[..., None]
    arguments: list[ArgumentFunction | tuple[Any, ...]]
    when: ArgumentFunction | None


class Schema:
    """A game's declarations, checked, with its rules filled in and its limits times `stretch`."""

    def __init__(self, game: Game, stretch: int = 1) -> None:
        self.game = game
        self._stretch = stretch
        self.players = game.players
        defined = members(type(game))
        if not isinstance(self.players, int) or not 1 <= self.players <= MOST_PLAYERS:
            raise self.fault(f"players must be from 1 to {MOST_PLAYERS}, not {self.players}.")
        if game.minimize and self.players > 1:
            raise self.fault("minimize is for one player. With more, each plays to win.")
        self.scan = Scan(game)
        self.uncompilable: dict[Hashable, str] = {}
        """The functions and variables that compiled play failed on, each with the reason."""
        self.is_advised = False
        """Whether the author has been told how to make the game quicker to solve."""
        self.pay: bool | None = None
        """Whether two players pay each other, once `Scoring.of` has found that out."""
        self.columns = self._columns(defined)
        self.has_secrets = any(column.is_secret for column in self.columns)
        self.width = max((c.start + c.length + (c.kind == POOL) for c in self.columns), default=1)
        for name in {*defined, *(c.attribute for c in self.columns)} & _RESERVED:
            raise self.fault(f"'{name}' is one of Game's own names. Call yours something else.")

        self.moves = [self._move(n, m) for n, m in defined.items() if hasattr(m, "_move")]
        self.has_start = inspect.isfunction(defined.get("start"))
        steps = [defined["start"]] if self.has_start else []
        steps += [m for m in defined.values() if hasattr(m, "_step") and m not in steps]
        self.steps = {method: number for number, method in enumerate(steps, 1)}
        if not (self.moves or self.has_start):
            raise self.fault("This game has no moves. Mark a method with @move.")
        self.first_method = self.moves[0].method if self.moves else steps[0]

    def fault(self, message: str, function: Any = None) -> BadInput:
        """Return an error about the class, or one of its functions, that says where it is."""
        file, line = line_of(function)
        if not file:
            try:
                kind = type(self.game)
                file = inspect.getsourcefile(kind) or ""
                line = inspect.getsourcelines(kind)[1]
            except (OSError, TypeError):
                return LocatedError(f"{type(self.game).__name__}: {message}")
        return LocatedError(f"{file}, line {line}: {message}")

    def position(self, values: Mapping[str, Any], due: int = DECISION) -> Position:
        """Return the position with these fields, and the defaults of the others."""
        entries = [due] * self.width
        for column in self.columns:
            found = column.entries(values.get(column.name, column.default))
            entries[column.start : column.start + len(found)] = found
        return tuple(entries)

    def first_position(self) -> Position:
        """Return the position with every default, in which `start` is due if there is one."""
        return self.position({}, _START if self.has_start else DECISION)

    def fields(self, position: Position) -> dict[str, Any]:
        """Return the fields of a position, by name."""
        return {column.name: column.value(position) for column in self.columns}

    def in_order(self, values: Iterable[Any]) -> Iterable[Any]:
        """Return the values of a move's argument. A set goes by a field's choices, or is sorted."""
        if type(values) not in (set, frozenset):
            return values
        for choices in (column.choices for column in self.columns):
            if choices and all(value in choices.places for value in values):
                return sorted(values, key=choices.places.__getitem__)
        return in_order(values)

    def with_limit(self, name: str) -> str:
        """Return how to declare a limit on a field."""
        (kind,) = (column.kind for column in self.columns if column.name == name)
        annotation = {NUMBER: "int", EACH: "Each[int]"}.get(kind, "list[int]")
        return f"{name}: {annotation} = field({'..., ' if kind in (LIST, POOL) else ''}limit=100)"

    def describe(self, position: Position) -> str:
        """Return a position as it would be typed."""
        words = " ".join(f"{column.name}={column.words(position)}" for column in self.columns)
        if position[0] == DECISION:
            return words or "the only position"
        due = list(self.steps)[position[0] - 1].__name__
        return "the start" if due == "start" else f"{words}, before {due}".removeprefix(", ")

    def _columns(self, defined: Mapping[str, Any]) -> list[Column]:
        annotations: dict[str, Annotation] = {}
        for base in reversed(type(self.game).__mro__):
            annotations |= annotations_of(base) if base is not Game else {}
        for name in defined.keys() - annotations.keys():
            if isinstance(defined[name], Field):
                raise self.fault(
                    f"The field {name} needs a type, as in `{name}: int = field(...)`."
                )
        columns = [
            self._column(name, annotation, defined.get(name, 0))
            for name, annotation in annotations.items()
            if name not in rules_of(type(self.game)).keys() | _SETTABLE
            and "ClassVar" not in annotation.written
        ]
        if self.scan.reads_seat and self.players > 1:
            columns.append(Column("seat", NUMBER, 0, 1, LARGEST, 0))
        start = 1
        placed = {}
        for column in sorted(columns, key=lambda column: column.kind != NUMBER):
            placed[column.name] = column._replace(start=start)
            start += column.length + (column.kind == POOL)
        return [placed[column.name] for column in columns]

    def _column(self, name: str, annotation: Annotation, declared: Any) -> Column:
        given = declared if isinstance(declared, Field) else Field(declared)
        field = Field(**{key: self._resolved(value) for key, value in vars(given).items()})
        is_empty = isinstance(field.default, list | tuple) and not field.default
        if field.length is None and is_empty and field.default is not given.default:
            field = replace(field, length=0)  # the rules have left it empty
        try:
            column = declared_column(name, annotation, field, self.players)
        except BadInput as error:
            raise self.fault(str(error)) from None
        return column._replace(limit=min(column.limit * self._stretch, LARGEST))

    def _resolved(self, setting: Any) -> Any:
        """Return a field's setting, which may be a rule or a function of the rules."""
        if isinstance(setting, Rule):
            return getattr(self.game, setting.name) if setting.name else setting.default
        try:
            return setting(self.game) if _is_function(setting) else setting
        except Exception as error:
            raise self.fault(f"{type(error).__name__}: {error}.", setting) from None

    def _move(self, name: str, method: Any) -> MoveRule:
        if getattr(type(self.game), method.__name__, None) is not method:
            method.__name__ = name  # or moves made by one function would have the same words
        names = list(inspect.signature(method).parameters)[1:]
        given = method._move.arguments
        if set(names) != set(given):
            odd = min(set(names) ^ set(given))
            raise self.fault(
                f"{name} and its @move must have the same arguments, as in "
                f"@move({odd}=lambda g: range(3)) over `def {name}(self, {odd})`.",
                method,
            )

        def option(function: Callable[..., Any], known: list[str]) -> ArgumentFunction:
            takes = list(inspect.signature(function).parameters)[1:]
            if not set(takes) <= set(known):
                raise self.fault(
                    f"After the game, this function may take only {known or 'nothing'}.", function
                )
            return ArgumentFunction(function, tuple(map(known.index, takes)))

        try:
            arguments = [
                option(given[name], names[:place])
                if _is_function(given[name])
                else tuple(self.in_order(self._resolved(given[name])))
                for place, name in enumerate(names)
            ]
            when = option(method._move.when, names) if method._move.when else None
        except TypeError as error:
            raise self.fault(f"{error}. See the @move of {name}.", method) from None
        return MoveRule(name, method, arguments, when)


def _is_function(setting: Any) -> bool:
    """Return whether a setting is a function. An enumeration is callable, but is not one."""
    return callable(setting) and not isinstance(setting, EnumType)
