"""Playing a game's moves symbolically, for the formula of a turn.

The short-lived fields, which matter only within a turn, have real values. The lasting ones are
`Unknown`s, whose arithmetic builds the formula. A `digest` is a function that summarises the paths
through some code, and its result is cached.
"""

import copy
from collections.abc import Callable, Iterable
from enum import Enum
from operator import itemgetter
from typing import Any, NamedTuple

from oddsmith.graph.columns import NUMBER, Column
from oddsmith.graph.interpreter import Interpreter, Kind, override
from oddsmith.graph.large.stored import Unsuited
from oddsmith.graph.large.turn.formula import ExpressionGraph
from oddsmith.graph.large.turn.paths import Facts, Paths
from oddsmith.graph.large.turn.rewriting import Copier
from oddsmith.graph.large.turn.split import Split, places_of
from oddsmith.graph.large.turn.unknowns import (
    Entry,
    Unknown,
    UnknownSet,
    as_condition,
    entries_of,
    node_of,
)
from oddsmith.model.game import PLAYING, members

Inner = tuple[int, ...]  # a position with its lasting fields at 0
Changes = tuple[tuple[int, int], ...]  # places, each with what stands there afterwards
Call = tuple[Any, ...]


class Ending(NamedTuple):
    """How one path through a move ends."""

    kind: Kind  # whose gain may be unknown
    inner: Changes  # by place in a position, to numbers
    lasting: Changes  # by column of the formula, to nodes

    @property
    def ends_turn(self) -> bool:
        """Whether no more of this turn follows."""
        return bool(self.kind.winners != PLAYING or self.kind.turns or self.lasting)


class _Field:
    """A field that is filled in when it is first read, which shows what some code depends on."""

    def __init__(self, name: str, fill: Callable[[], Any]) -> None:
        self._name = name
        self._fill = fill

    def __get__(self, game: Any, _: object) -> Any:
        return vars(game).setdefault(self._name, self._fill())


class _Listed(list[Any]):
    """A list among a move's arguments, which can be a key."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self))


class SymbolicGame:
    """A copy of a game. Column 0 of its formula is kept for the way in which a turn starts."""

    def __init__(self, interpreter: Interpreter, split: Split) -> None:
        self._schema = interpreter.schema
        self._split = split
        self._columns = {place: n for n, place in enumerate(places_of(split.lasting), 1)}
        self.formula = ExpressionGraph(1 + len(self._columns))
        self.paths = Paths(self.formula, self._state)
        self._copier = Copier(self.paths, self._schema.scan.functions)
        self._game = game = copy.copy(interpreter.game)
        own = {name: self._copier.copy_of(each) for name, each in members(type(game)).items()}
        own = {name: each for name, each in own.items() if callable(each) or type(each) is property}
        for column in self._schema.columns:
            own[column.attribute] = _Field(column.attribute, self._filler(column))
        own["_branch"] = lambda _, ways: self.paths.throw(ways)
        override(game, own)
        game._steps = game._steps | {self._copier.copy_of(s): n for s, n in game._steps.items()}
        self._attributes = [column.attribute for column in self._schema.columns]
        self._inner: Inner = ()
        self._read = set[int]()
        self._answers: dict[Any, dict[tuple[int, ...], dict[Any, Any]]] = {}

    def _filler(self, column: Column) -> Callable[[], Any]:
        places = places_of([column])

        def known() -> Any:
            self._read.update(places)
            held = column.read(self._inner)
            return column.shown(held) if column.kind == NUMBER else list(map(column.shown, held))

        def unknown(place: int) -> Any:
            if not column.choices and column.named_by is bool:
                return Unknown(self.paths, self._columns[place], most=1)
            if not column.choices:
                return Unknown(self.paths, self._columns[place])
            number = Unknown(self.paths, self._columns[place], len(column.choices) - 1)
            if column.is_set:
                return UnknownSet(self.paths, column.choices, number)
            return column.shown(int(number))

        if column in self._split.short_lived:
            return known
        if column.kind == NUMBER:
            return lambda: unknown(column.start)
        return lambda: list(map(unknown, places))

    def play(self, method: Any, call: Call, inner: Inner, facts: Facts, digest: Any) -> Any:
        """Return what `digest` makes of the paths through a move, whose results are `Ending`s."""
        return self._shared(method, call, inner, facts, lambda _: self._ending(), digest)

    def values(self, function: Any, call: Call, inner: Inner, facts: Facts, digest: Any) -> Any:
        """Do the same for the function that lists an argument's values. Results are entries."""
        return self._shared(function, call, inner, facts, self._entries, digest)

    def allows(self, function: Any, call: Call, inner: Inner, facts: Facts, digest: Any) -> Any:
        """Do the same for a `when`. Results are conditions."""
        return self._shared(function, call, inner, facts, self._condition, digest)

    def _shared(
        self, function: Any, call: Call, inner: Inner, facts: Facts, result: Any, digest: Any
    ) -> Any:
        """Run a function, unless it has been run where the fields that it reads were the same."""
        key = function, digest, call, *map(type, call), *facts.items()
        by_read = self._answers.setdefault(key, {})
        for read, answers in by_read.items():
            if (answer := answers.get(_picked(inner, read))) is not None:
                return answer
        game = self._game
        copied = self._copier.copy_of(function)

        def run() -> Any:
            for name in self._attributes:
                vars(game).pop(name, None)
            game._begin()
            return result(copied(game, *(list(a) if type(a) is _Listed else a for a in call)))

        self._inner = inner
        self._read = set()
        answer = digest(self.paths.through(run, facts))
        read = tuple(sorted(self._read))
        by_read.setdefault(read, {})[_picked(inner, read)] = answer
        return answer

    def _condition(self, answer: Any) -> int:
        return as_condition(self.paths, answer)

    def _entries(self, values: Iterable[Any]) -> list[Entry]:
        entries = entries_of(self.paths, self._schema.in_order(values))
        return [(condition, self.argument(value)) for condition, value in entries]

    def argument(self, value: Any) -> Any:
        """Return the value of a move's argument in a form that can be kept, and be a key."""
        if type(value) is Unknown:
            return int(value)
        if isinstance(value, int | str | Enum | None):
            return value
        if type(value) is tuple:
            return tuple(map(self.argument, value))
        is_field = any(value is held for held in vars(self._game).values())
        if type(value) is not list or is_field or not all(type(v) in (int, str) for v in value):
            raise Unsuited("A move's argument is not a plain value.")
        return _Listed(value)

    def _ending(self) -> Ending:
        game = self._game
        chance = (int(game._chance), int(game._chance_over))
        gain = (game._gain, int(game._gain_over))
        kind = Kind(*chance, *gain, game._turns, int(game._winners))
        return Ending(kind, *self._changes()) if game._winners == PLAYING else Ending(kind, (), ())

    def _changes(self) -> tuple[Changes, Changes]:
        held = vars(self._game)
        inner = [(0, self._game._next)]
        lasting = []
        for column in self._split.short_lived:
            if column.attribute in held:
                inner += enumerate(column.entries(held[column.attribute]), column.start)
        for column in self._split.lasting:
            if column.attribute in held:
                numbers = self._numbers(column, held[column.attribute])
                for place, number in enumerate(numbers, column.start):
                    if (node := node_of(self.paths, number)) != self._columns[place]:
                        lasting.append((self._columns[place], node))
        return tuple(inner), tuple(lasting)

    def _numbers(self, column: Column, value: Any) -> list[Any]:
        if type(value) is UnknownSet and value.choices == column.choices:
            return [value.mask]
        if column.choices:
            return column.entries(set(value) if type(value) is UnknownSet else value)
        numbers = [value] if column.kind == NUMBER else list(value)
        if len(numbers) != column.length:
            raise ValueError
        return numbers

    def _state(self) -> object:
        """Return all that the code has changed so far, with no fork."""
        game = self._game
        found = list[Any]()
        for name in ("_gain", "_turns", "_winners", "_next"):
            found.append(_plain(getattr(game, name)))
        for column in self._schema.columns:
            held = _plain(vars(game).get(column.attribute, self))
            is_open = column.choices and not column.is_set and column in self._split.lasting
            if held is not self and not is_open and held != self._untouched(column):
                found.append((column.name, held))
        return found

    def _untouched(self, column: Column) -> Any:
        read = self._read.copy()
        value = _plain(self._filler(column)())
        self._read = read
        return value


def _plain(value: Any) -> Any:
    """Return a field's value in a form that can be compared with no fork."""
    if type(value) is UnknownSet:
        return _plain(value.mask)
    if type(value) is list:
        return list(map(_plain, value))
    return (
        ("node", value.node)
        if type(value) is Unknown
        else copy.copy(value)
        if isinstance(value, set)
        else value
    )


def _picked(inner: Inner, places: tuple[int, ...]) -> Any:
    return itemgetter(*places)(inner) if places else ()
