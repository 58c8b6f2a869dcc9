"""The shape of a game: its fields as the columns of a position, and its moves and steps."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from enum import Enum, EnumType
from operator import index
from typing import Any, NamedTuple

from oddsmith.graph.source import Scan, line_of
from oddsmith.model.declarations import Field, Rule
from oddsmith.model.errors import BadInput, quoted
from oddsmith.model.game import Game, members, rules_of
from oddsmith.model.text import spelt

Position = tuple[int, ...]
"""The step that is due, or `DECISION`; then the number fields; then the entries of the lists."""

DECISION = 0
_START = 1  # the number of the step `start`
NUMBER, LIST, EACH, POOL = range(4)
MOST_PLAYERS = 16
MOST_ENTRIES = 10_000  # of one list
LARGEST = 2**63 - 1

_SETTABLE = {"players", "minimize"}


class Blamed(BadInput):
    """A mistake in a game, whose message already says where it is."""


class Column(NamedTuple):
    """A field's place in a position. A pool's first entry there is its number of dice."""

    name: str
    kind: int
    start: int
    length: int
    limit: int
    default: Any
    named_by: type[int] | None = None  # `bool`, or an enumeration, as which the game sees it

    @property
    def attribute(self) -> str:
        """Where the game keeps it."""
        return "_seat" if self.name == "seat" else self.name

    def read(self, position: Position) -> Any:
        """Return this field of a position, as a number or a list of them."""
        if self.kind == NUMBER:
            return position[self.start]
        if self.kind == POOL:
            return list(position[self.start + 1 : self.start + 1 + position[self.start]])
        return list(position[self.start : self.start + self.length])

    def shown(self, number: int) -> int:
        """Return a number of this field as the game sees it."""
        if self.named_by is None or (self.named_by is bool and number not in (0, 1)):
            return number
        with suppress(ValueError):
            return self.named_by(number)
        return number

    def is_past_limit(self, position: Position) -> bool:
        """Return whether this field of a position is past its limit."""
        start = self.start + (self.kind == POOL)
        return any(abs(entry) > self.limit for entry in position[start : start + self.length])

    def entries(self, value: Any) -> list[int]:
        """Return a value of this field as it stands in a position, or say why it cannot."""
        try:
            entries = [index(value)] if self.kind == NUMBER else list(map(index, value))
        except TypeError:
            holds = "a whole number" if self.kind == NUMBER else "a list of whole numbers"
            raise BadInput(f"{self.name} must be {holds}, not {quoted(value)}.") from None
        if self.kind == POOL and len(entries) <= self.length:
            return [len(entries), *sorted(entries), *[0] * (self.length - len(entries))]
        if len(entries) != self.length:
            most = "at most " if self.kind == POOL else ""
            raise BadInput(
                f"{self.name} must have {most}{self.length} entries, not {len(entries)}."
            )
        return entries


class Option(NamedTuple):
    """A function of the game and of some of a move's arguments, which are given by their places."""

    function: Callable[..., Any]
    takes: tuple[int, ...]


class MoveRule(NamedTuple):
    """A move, with the values that each argument can take and the test of whether it is legal."""

    name: str
    method: Callable[..., None]
    arguments: list[Option | tuple[Any, ...]]
    when: Option | None


class Schema:
    """A game's declarations, checked, and with its rules filled in."""

    def __init__(self, game: Game, stretch: int = 1) -> None:
        self.game, self._stretch = game, stretch
        self.players = game.players
        defined = members(type(game))
        if not isinstance(self.players, int) or not 1 <= self.players <= MOST_PLAYERS:
            raise self.fault(f"players must be from 1 to {MOST_PLAYERS}, not {self.players}.")
        if game.minimize and self.players > 1:
            raise self.fault("minimize is for one player. With more, each plays to win.")
        self.scan = Scan(game)
        self.columns = self._columns(defined)
        self.width = max((c.start + c.length + (c.kind == POOL) for c in self.columns), default=1)
        for name in {*defined, *(c.attribute for c in self.columns)} & set(dir(Game)) - _SETTABLE:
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
                file, line = inspect.getsourcefile(kind) or "", inspect.getsourcelines(kind)[1]
            except (OSError, TypeError):
                return Blamed(f"{type(self.game).__name__}: {message}")
        return Blamed(f"{file}, line {line}: {message}")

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
        return {column.name: column.read(position) for column in self.columns}

    def with_limit(self, name: str) -> str:
        """Return how to declare a limit on a field."""
        (kind,) = (column.kind for column in self.columns if column.name == name)
        annotation = {NUMBER: "int", EACH: "Each[int]"}.get(kind, "list[int]")
        return f"{name}: {annotation} = field({'..., ' if kind in (LIST, POOL) else ''}limit=100)"

    def describe(self, position: Position) -> str:
        """Return a position as it would be typed."""
        words = " ".join(f"{name}={spelt(v)}" for name, v in self.fields(position).items())
        if position[0] == DECISION:
            return words or "the only position"
        due = list(self.steps)[position[0] - 1].__name__
        return "the start" if due == "start" else f"{words}, before {due}".removeprefix(", ")

    def _columns(self, defined: Mapping[str, Any]) -> list[Column]:
        annotations: dict[str, Any] = {}
        for base in reversed(type(self.game).__mro__):
            annotations |= inspect.get_annotations(base) if base is not Game else {}
        for name in defined.keys() - annotations.keys():
            if isinstance(defined[name], Field):
                raise self.fault(
                    f"The field {name} needs a type, as in `{name}: int = field(...)`."
                )
        columns = [
            self._column(name, annotation, defined.get(name, 0))
            for name, annotation in annotations.items()
            if name not in rules_of(type(self.game)).keys() | _SETTABLE
            and "ClassVar" not in str(annotation)
        ]
        if self.scan.reads_seat and self.players > 1:
            columns.append(Column("seat", NUMBER, 0, 1, LARGEST, 0))
        start, placed = 1, {}
        for column in sorted(columns, key=lambda column: column.kind != NUMBER):
            placed[column.name] = column._replace(start=start)
            start += column.length + (column.kind == POOL)
        return [placed[column.name] for column in columns]

    def _column(self, name: str, annotation: Any, declared: Any) -> Column:
        field = declared if isinstance(declared, Field) else Field(declared)
        default, length, limit = map(self._resolved, (field.default, field.length, field.limit))
        # Annotations may be text, under `from __future__ import annotations`.
        written = re.sub(r"[\w.]+\.|<class '|'>", "", str(annotation))
        if written in ("int", "bool") and not field.is_pool:
            kind, length = NUMBER, 1
        elif re.fullmatch(
            r"Each(\[(int|bool)\])?|Annotated\[list\[(int|bool|~Entry)\], 'Each'\]", written
        ):
            kind, length = EACH, self.players
        elif re.fullmatch(r"Pool|[lL]ist(\[(int|bool)\])?", written):
            kind = POOL if field.is_pool else LIST
            length = len(default) if length is None and isinstance(default, Sequence) else length
        else:
            written = annotation.__name__ if isinstance(annotation, EnumType) else written
            raise self.fault(
                f"The field {name} must be int, Each[int] or list[int], not {written}."
            )
        if not isinstance(length, int) or not 0 <= length <= MOST_ENTRIES:
            raise self.fault(
                f"The list {name} needs a length of at most {MOST_ENTRIES:,}, "
                f"as in `{name}: list[int] = field(length=9)`."
            )
        if limit is not None and not (isinstance(limit, int) and limit > 0):
            raise self.fault(f"The limit of {name} must be a whole number above 0.")
        if kind != NUMBER and isinstance(default, int):
            default = [default] * length
        limit = min((limit or LARGEST) * self._stretch, LARGEST)
        column = Column(name, kind, 0, length, limit, default, _named_by(written, default))
        try:
            column.entries(default)
        except BadInput as error:
            raise self.fault(str(error)) from None
        return column

    def _resolved(self, setting: Any) -> Any:
        """Return a field's setting, which may be a rule or a function of the rules."""
        if isinstance(setting, Rule):
            return getattr(self.game, setting.name) if setting.name else setting.default
        try:
            return setting(self.game) if callable(setting) else setting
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

        def option(function: Callable[..., Any], known: list[str]) -> Option:
            takes = list(inspect.signature(function).parameters)[1:]
            if not set(takes) <= set(known):
                raise self.fault(
                    f"After the game, this function may take only {known or 'nothing'}.", function
                )
            return Option(function, tuple(map(known.index, takes)))

        try:
            arguments = [
                option(given[name], names[:place])
                if callable(given[name])
                else tuple(self._resolved(given[name]))
                for place, name in enumerate(names)
            ]
            when = option(method._move.when, names) if method._move.when else None
        except TypeError as error:
            raise self.fault(f"{error}. See the @move of {name}.", method) from None
        return MoveRule(name, method, arguments, when)


def _named_by(annotation: str, default: Any) -> type[int] | None:
    """Return the type that names a field's values, if one does."""
    first = next(iter(default), 0) if isinstance(default, Sequence) else default
    if "bool" in annotation or isinstance(first, bool):
        return bool
    return type(first) if isinstance(first, Enum) and isinstance(first, int) else None
