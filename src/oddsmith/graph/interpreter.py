"""Playing a game's moves in plain Python, which defines what they mean and explains faults."""

import copy
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from types import FrameType
from typing import Any, NamedTuple

from oddsmith.graph.schema import DECISION, EACH, LARGEST, NUMBER, Blamed, Option, Position, Schema
from oddsmith.graph.source import Line, is_users, line_of
from oddsmith.model.errors import BadInput, OddsmithError
from oddsmith.model.game import MOST_THROWS, PLAYING, Game

MOST_OUTCOMES = 2_000_000  # of one move


class Kind(NamedTuple):
    """All of an outcome but the position that it leads to. The fractions need not be reduced."""

    chance: int
    chance_over: int
    gain: int
    gain_over: int
    turns: int  # how many seats the move has passed on
    winners: int


Outcome = tuple[
    tuple[int, ...], Position | None
]  # a `Kind`, and where it leads unless the game ends


class GameMove(str):
    """A move, which is its own words, such as `bet 5`."""

    method: Callable[..., None]
    arguments: tuple[Any, ...]

    def __new__(cls, method: Callable[..., None], arguments: tuple[Any, ...] = ()) -> "GameMove":
        said = [
            " ".join(map(str, a)) or "nothing" if isinstance(a, list | tuple) else str(a)
            for a in arguments
        ]
        move = super().__new__(cls, f"{method.__name__} {', '.join(said)}".rstrip())
        move.method, move.arguments = method, arguments
        return move

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.method, self.arguments


class Interpreter:
    """Plays moves on its own copy of a game."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.game = game = copy.copy(schema.game)
        game._each = [column.name for column in schema.columns if column.kind == EACH]
        game._steps, game._seat, game._taped = schema.steps, 0, 0
        game._seat_is_hidden = schema.players > 1 and not schema.scan.reads_seat
        game._tape, game._ways = [0] * MOST_THROWS, [0] * MOST_THROWS
        self._numbers = [c.attribute for c in schema.columns if c.kind == NUMBER]
        self._lists = [c for c in schema.columns if c.kind != NUMBER]
        self._limited = [c for c in schema.columns if c.limit < LARGEST]
        self._rules, self._steps = copy.deepcopy(vars(schema.game)), list(schema.steps)
        self._show(schema.position({}))
        self._attributes = set(vars(game))

    def moves(self, position: Position) -> list[GameMove]:
        """Return the legal moves, or the step that is due."""
        if position[0] != DECISION:
            return [GameMove(self._steps[position[0] - 1])]
        moves = []
        with self._blaming(position):
            for rule in self.schema.moves:
                calls: list[tuple[Any, ...]] = [()]
                for values in rule.arguments:
                    calls = [(*c, value) for c in calls for value in self._ask(values, position, c)]
                if rule.when:
                    calls = [call for call in calls if self._ask(rule.when, position, call)]
                moves += [GameMove(rule.method, call) for call in calls]
        if not moves:
            raise self.schema.fault(
                f"No move is legal at {self.schema.describe(position)}. "
                "Allow one, or call end() or win() on getting there.",
                self.schema.moves[0].method if self.schema.moves else None,
            )
        return moves

    def outcomes(self, position: Position, move: GameMove) -> list[Outcome]:
        """Return every way that a move can turn out."""
        game, outcomes = self.game, list[Outcome]()
        game._taped = 0
        with self._blaming(position, move):
            while True:
                self._show(position)
                move.method(game, *move.arguments)
                kind = game._chance, game._chance_over, game._gain, game._gain_over
                after = self._position() if game._winners == PLAYING else None
                outcomes.append(((*kind, game._turns, game._winners), after))
                if not game._turn_tape():
                    break
                if len(outcomes) == MOST_OUTCOMES:
                    raise BadInput(
                        f"This move can turn out in over {MOST_OUTCOMES:,} ways. "
                        "Throw its dice as one pool, or split it into steps."
                    )
            self._check_attributes()
        return outcomes

    def play_as(self, verbs: type[Game], **attributes: object) -> None:
        """Give the game other verbs of chance, and the attributes that they need."""
        kind = type(self.game)
        self.game.__class__ = type(kind.__name__, (verbs, kind), {})
        vars(self.game).update(attributes)
        self._attributes.update(attributes)

    def is_past_limit(self, position: Position) -> bool:
        """Return whether a field is past the limit declared for it."""
        return any(column.is_past_limit(position) for column in self._limited)

    def _show(self, position: Position) -> None:
        attributes = self.game.__dict__
        attributes.update(zip(self._numbers, position[1:], strict=False))
        for column in self._lists:
            attributes[column.name] = column.read(position)
        self.game._begin()

    def _position(self) -> Position:
        attributes = self.game.__dict__
        entries = [attributes["_next"], *map(attributes.__getitem__, self._numbers)]
        if type(sum(entries)) is not int:  # the quick test; the slow one says what is wrong
            entries[1:] = [
                c.entries(attributes[c.attribute])[0]
                for c in self.schema.columns
                if c.kind == NUMBER
            ]
        for column in self._lists:
            entries += column.entries(attributes[column.name])
        return tuple(entries)

    def _ask(
        self, option: Option | tuple[Any, ...], position: Position, call: tuple[Any, ...]
    ) -> Any:
        if not isinstance(option, Option):
            return option
        self._show(position)
        self.game._taped = 0
        answer = option.function(self.game, *(call[place] for place in option.takes))
        if self.game._thrown:
            raise self.schema.fault(
                "Which moves are legal cannot depend on a throw.", option.function
            )
        return answer

    def _check_attributes(self) -> None:
        attributes = self.game.__dict__
        if len(attributes) != len(self._attributes):
            name = min(attributes.keys() ^ self._attributes)
            raise BadInput(f"{name} is not a field. Declare it in the class, as in `{name}: int`.")
        for name, value in self._rules.items():
            if isinstance(value, int | list | tuple | str | Fraction) and attributes[name] != value:
                raise BadInput(f"{name} is a rule, which play cannot change. Copy it to a field.")

    @contextmanager
    def _blaming(self, position: Position, move: GameMove | None = None) -> Iterator[None]:
        """Turn whatever goes wrong in the game's code into a message with its line and position."""
        try:
            if self.schema.scan.random_lines:
                with _tracing(self._refuse_randomness):
                    yield
            else:
                yield
        except Exception as error:
            if isinstance(error, MemoryError | Blamed):
                raise
            frames = traceback.extract_tb(error.__traceback__)
            lines = [(f.filename, f.lineno or 0) for f in frames if is_users(f.filename)]
            what = str(error) if isinstance(error, OddsmithError) else _named(error)
            if not lines and move:
                lines, what = self._spoiling_line(position, move, what)
            file, line = lines[-1] if lines else line_of(self.schema.moves[0].method)
            playing = f"{move} at " if move and position[0] == DECISION else ""
            where = f"{playing}{self.schema.describe(position)}"
            raise Blamed(f"{file}, line {line}: {what} (Playing: {where}.)") from error

    def _refuse_randomness(self, frame: FrameType) -> None:
        if (frame.f_code.co_filename, frame.f_lineno) in self.schema.scan.random_lines:
            raise BadInput("The engine cannot see inside `random`. Use self.throw or self.chance.")

    def _spoiling_line(
        self, position: Position, move: GameMove, what: str
    ) -> tuple[list[Line], str]:
        """Play the same outcome again, to find the last line before which the fields were sound."""
        sound, complaint = [line_of(move.method)], [what]

        def watch(frame: FrameType) -> None:
            try:
                for column in self.schema.columns:
                    column.entries(getattr(self.game, column.attribute))
                self._check_attributes()
            except BadInput as error:
                complaint[0] = str(error)
            else:
                sound[0] = frame.f_code.co_filename, frame.f_lineno

        for name in vars(self.game).keys() - self._attributes:
            delattr(self.game, name)
        vars(self.game).update(copy.deepcopy(self._rules))
        self._show(position)
        with suppress(Exception), _tracing(watch):
            move.method(self.game, *move.arguments)
        return sound, complaint[0]


@contextmanager
def _tracing(watch: Callable[[FrameType], None]) -> Iterator[None]:
    """Call `watch` before each line of the user's code, and as each of its functions returns."""

    def trace(frame: FrameType, event: str, _: Any) -> Any:
        if event in ("line", "return"):
            watch(frame)
        return trace if is_users(frame.f_code.co_filename) else None

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        yield
    finally:
        sys.settrace(before)


def _named(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".rstrip(":. ") + "."
