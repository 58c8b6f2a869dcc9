"""The strategies of a `Game`: thresholds on its fields, and functions that look at it."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from oddsmith.graph.interpreter import GameMove, Interpreter, override
from oddsmith.graph.matches.consulting import Entries, consult, illegal
from oddsmith.graph.moves import plain_words
from oddsmith.graph.schema import EACH, LARGEST, NUMBER, POOL, Column, Schema
from oddsmith.kernels.memo import TrackedPosition
from oddsmith.model import typed
from oddsmith.model.errors import BadInput, unknown
from oddsmith.model.match import Player
from oddsmith.model.text import spelt


class _Threshold(NamedTuple):
    """A move to make wherever it is legal and some fields pass their tests."""

    move: str
    tests: list[tuple[Column, Callable[[Any], bool]]]


class Picker(ABC):
    """A strategy of Oddsmith's own, which is told the legal moves."""

    @abstractmethod
    def __call__(self, game: Any, moves: Sequence[GameMove]) -> GameMove:
        """Return the move to make."""

    def at_once(self, games: Any, lists: list[list[GameMove]], which: Any) -> Any:
        """Return the places of the moves in many positions, if that can be done with arrays.

        The fields of `games` are arrays, and `which` says by position which list of moves is legal.
        """
        return None


class ThresholdPicker(Picker):
    """Makes the first move whose thresholds are met, or else the first that has none."""

    def __init__(self, schema: Schema, settings: Mapping[str, Any]) -> None:
        self._schema = schema
        self._thresholds = [
            self._threshold(move, fields)
            for move, given in settings.items()
            for fields in (given if isinstance(given, list) else [given])
        ]
        if not self._thresholds:
            raise BadInput(f"It names no move. Add a table such as [{schema.moves[0].name}].")

    @classmethod
    def from_words(cls, schema: Schema, words: str) -> "ThresholdPicker":
        """Return the strategy `MOVE:FIELD:N`. The field is `pot` if it is left out."""
        move, *field, least = words.split(":")
        return cls(schema, {move: {":".join(field) or "pot": least}})

    def _threshold(self, move: str, fields: object) -> _Threshold:
        names = [rule.name for rule in self._schema.moves]
        if not any(f"{plain_words(move)} ".startswith(f"{plain_words(name)} ") for name in names):
            raise unknown("move", move, names)
        if not isinstance(fields, Mapping):
            raise BadInput(f"{move} must be a table of fields, under a line [{move}].")
        columns = {typed.plain(c.name): c for c in self._schema.columns if c.kind in (NUMBER, EACH)}
        given = typed.keyed(fields, list(columns))
        tests = [(columns[name], _test(columns[name], given[name])) for name in given]
        return _Threshold(plain_words(move), tests)

    def __call__(self, game: Any, moves: Sequence[GameMove]) -> GameMove:
        for threshold in self._thresholds:
            move = next((move for move in moves if _applies_to(move, threshold)), None)
            if move and all(test(_mine(game, column)) for column, test in threshold.tests):
                return move
        return min(
            moves,
            key=lambda move: any(_applies_to(move, threshold) for threshold in self._thresholds),
        )


def _applies_to(move: GameMove, threshold: _Threshold) -> bool:
    return plain_words(move.method.__name__) == threshold.move or move.is_called(threshold.move)


def _mine(game: Any, column: Column) -> Any:
    value = getattr(game, column.name)
    return value[0] if column.kind == EACH else value


def _test(column: Column, given: object) -> Callable[[Any], bool]:
    """Return the test of a field against a threshold.

    A set must hold all the given choices, another field with choices must be one of them, and a
    number must be in the given range.
    """
    if column.choices:
        chosen = set(column.choices.read_all(column.name, given))
        return chosen.issubset if column.is_set else chosen.__contains__
    within = _range(column.name, given)
    return lambda number: int(number) in within


def _range(name: str, given: object) -> range:
    ends = typed.keyed(given, ("least", "most")) if isinstance(given, Mapping) else {"least": given}
    least, most = (
        typed.number(name, ends.get(end, widest), -LARGEST, LARGEST)
        for end, widest in (("least", -LARGEST), ("most", LARGEST))
    )
    return range(least, most + 1)


class StrategyView(Interpreter):
    """Shows a strategy a read-only game, and records which of its fields are read."""

    def __init__(self, schema: Schema) -> None:
        super().__init__(schema)
        self.plain = Interpreter(schema)
        self._reading: Sequence[int] = ()
        fields = {c.attribute: property(self._reader(c), _refuse_change) for c in schema.columns}
        override(self.game, fields)
        self.game._seat_is_hidden = False

    def _reader(self, column: Column) -> Callable[[Any], Any]:
        def read(_: Any) -> Any:
            reading = self._reading
            start = column.start
            if column.kind == NUMBER:
                return column.shown(reading[start])
            if column.kind == EACH:  # often only the mover's entry matters
                return Entries(lambda place: column.shown(reading[start + place]), column.length)
            length = reading[start] if column.kind == POOL else column.length
            first = start + (column.kind == POOL)
            return [column.shown(reading[first + place]) for place in range(length)]

        return read

    def _show(self, position: Any) -> None:
        self.game._begin()

    def legal(self, reading: TrackedPosition) -> list[GameMove]:
        """Return the legal moves, having read whatever they depend on."""
        self._reading = reading
        try:
            return self.moves(tuple(reading.numbers))
        except BadInput:  # the game's own code may need real lists, or be at fault
            return self.plain.moves(reading.read_all())

    def choose(self, player: Player, seat: int, reading: TrackedPosition) -> tuple[int, GameMove]:
        """Return the index of a strategy's move among the legal ones, and the move."""
        position = tuple(reading.numbers)
        moves = self.legal(reading)
        vars(self.game)["_seat"] = seat  # unless the game keeps it in a field
        if len(moves) == 1:
            return 0, moves[0]
        where = partial(self.schema.describe, position)
        said = consult(player, lambda: self._asked(player.how, moves), where)
        place = self._place_of(player, said, where, moves)
        return place, moves[place]

    def _asked(self, how: Any, moves: list[GameMove]) -> object:
        if isinstance(how, Picker):
            return how(self.game, moves)
        return how(self.game) if callable(how) else how.choose(self._fields_seen())

    def _fields_seen(self) -> dict[str, Any]:
        return {c.name: copy.copy(getattr(self.game, c.name)) for c in self.schema.columns}

    def _place_of(
        self, player: Player, said: object, where: Callable[[], str], moves: list[GameMove]
    ) -> int:
        if (words := _words(said)) in moves:
            return moves.index(words)  # type: ignore[arg-type]
        for fits in (GameMove.is_called, _is_reordering):
            alike = [place for place, move in enumerate(moves) if fits(move, words)]
            if len(alike) == 1:
                return alike[0]
        raise illegal(player, said and words, where(), moves)


def _is_reordering(move: GameMove, words: str) -> bool:
    """Return whether words give a move whose one argument is a list, in another order."""
    is_list = len(move.arguments) == 1 and isinstance(move.arguments[0], list | tuple)
    return is_list and sorted(plain_words(move).split()) == sorted(plain_words(words).split())


def _refuse_change(game: Any, value: Any) -> None:
    raise BadInput("A strategy returns its move, as in `return g.roll`, and changes nothing")


def _words(move: Any) -> str:
    """Return a move that is given as its words, its method, or its method and arguments."""
    method, *arguments = move if isinstance(move, tuple) and move else (move,)
    if hasattr(method, "__name__"):
        return GameMove(method, tuple(arguments))
    return " ".join([str(method), *(spelt(argument, " ") for argument in arguments)])
