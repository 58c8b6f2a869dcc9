"""Playing a game's moves in plain Python, which defines what they mean and explains faults.

A move is played once for each way that its throws can fall. The game's tape lists how each throw
falls in the current run, and is advanced between runs like an odometer.
"""

import copy
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum, IntFlag
from fractions import Fraction
from functools import cached_property
from math import comb, prod
from operator import index
from random import Random
from types import FrameType, MethodType
from typing import Any, NamedTuple

from oddsmith.graph.arguments import SavedArguments, bound, is_mutable, marked
from oddsmith.graph.moves import GameMove as GameMove
from oddsmith.graph.schema import (
    DECISION,
    EACH,
    LARGEST,
    NUMBER,
    ArgumentFunction,
    Column,
    LocatedError,
    Position,
    Schema,
)
from oddsmith.graph.source import Line, is_users, line_of
from oddsmith.model.dice import Die, ascending
from oddsmith.model.errors import BadInput, OddsmithError
from oddsmith.model.game import MOST_OUTCOMES, MOST_THROWS, PLAYING, Game, rules_of

_ESTIMATED_FROM = 20_000  # outcomes of one move
_SAMPLES = 200
_NAMED = bool, IntEnum, IntFlag
_COMPARED = int, list, tuple, str, Fraction  # attributes of these types must not change


class Kind(NamedTuple):
    """All of an outcome but the position that it leads to. The fractions need not be reduced."""

    chance: int
    chance_over: int
    gain: int
    gain_over: int
    turns: int  # how many seats the move has passed on
    winners: int  # a bit for each winning seat, or `PLAYING` if the game goes on


# A `Kind`, and the position that follows, or None if the game ends.
Outcome = tuple[tuple[int, ...], Position | None]


class _OneDrawAPool(Game):
    """Draws a whole pool at once and uniformly, which steadies the estimate of outcomes."""

    def pool(self, count: int, die: Die) -> list[int]:
        faces = [f for f, w in zip(die.faces, die.weights, strict=True) if w] or range(
            1, die.sides + 1
        )
        places = len(faces) + count - 1
        stars = Random(self._branch(comb(places, count))).sample(range(places), count)
        return ascending([faces[star - number] for number, star in enumerate(sorted(stars))])


def override(game: Game, members: dict[str, Any]) -> None:
    """Replace some members of one game, by giving it a subclass of its own."""
    kind = type(game)
    game.__class__ = type(kind.__name__, (kind,), members)


class Interpreter:
    """Plays moves on its own copy of a game."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.game = game = copy.copy(schema.game)
        self._numbers = [c.attribute for c in schema.columns if c.kind == NUMBER]
        self._lists = [c for c in schema.columns if c.kind != NUMBER]
        # NumPy treats a boolean index as a mask. So a game with arrays sees its boolean fields as
        # numbers, unless it compares them with `is`.
        keeps_numbers = schema.scan.has_arrays and not schema.scan.compares_booleans
        self._named = [
            c
            for c in schema.columns
            if c.choices or (c.named_by and not (keeps_numbers and c.named_by is bool))
        ]
        self._chosen_numbers = [c for c in schema.columns if c.choices and c.kind == NUMBER]
        self._limited = [c for c in schema.columns if c.limit < LARGEST]
        game._each = [c.name for c in self._lists if c.kind == EACH]
        game._lists = [*game._each, *(c.name for c in self._lists if c.kind != EACH)]
        game._steps = schema.steps
        game._seat = 0
        game._taped = 0
        game._seat_is_hidden = schema.players > 1 and not schema.scan.reads_seat
        game._tape, game._ways = [0] * MOST_THROWS, [0] * MOST_THROWS
        self._fixed = {n: v for n, v in vars(schema.game).items() if isinstance(v, _COMPARED)}
        vars(game).update(_fresh(self._fixed))
        for name, method in schema.scan.stale_methods([c.name for c in schema.columns]).items():
            vars(game)[name] = MethodType(method, game)
        self._steps = list(schema.steps)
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
                    calls = [(*c, v) for c in calls for v in self._values(values, position, c)]
                if rule.when:
                    calls = [call for call in calls if self._ask(rule.when, position, call)]
                moves += [GameMove(rule.method, call) for call in calls]
        if not moves:
            raise self.schema.fault(
                f"No move is legal at {self.schema.describe(position)}. "
                "Allow one, or call end() or win() on getting there.",
                self.schema.first_method,
            )
        return moves

    def outcomes(self, position: Position, move: GameMove, most: int = LARGEST) -> list[Outcome]:
        """Return every way that a move can turn out, or the first `most` of them."""
        game = self.game
        outcomes = list[Outcome]()
        saved = self._saved(move)
        game._taped = 0
        with self._blaming(position, move):
            outcomes.append(self._play(position, move, saved))
            while len(outcomes) < most and game._turn_tape():
                if len(outcomes) in (_ESTIMATED_FROM, MOST_OUTCOMES):
                    self._require_fewer_ways(position, move, len(outcomes))
                outcomes.append(self._play(position, move, saved))
            self._check_attributes()
        return outcomes

    def finals(self, position: Position, move: GameMove, column: Column) -> list[tuple[int, Any]]:
        """Return for each outcome the turns passed and a field's value, even if the game ends."""
        game = self.game
        found = list[tuple[int, Any]]()
        saved = self._saved(move)
        game._taped = 0
        with self._blaming(position, move):
            while not found or game._turn_tape():
                self._play(position, move, saved)
                held = getattr(game, column.attribute)
                # The move that ends a game need not leave its fields fit for a position.
                with suppress(BadInput):
                    held = column._replace(start=0).value(tuple(column.entries(held)))
                found.append((game._turns, held))
        return found

    def sample(self, position: Position, move: GameMove, chooser: Random) -> Outcome:
        """Return one way that a move can turn out. Each way that a throw can fall is as likely."""
        game = self.game

        def branch(ways: int) -> int:
            Game._branch(game, ways)
            game._tape[game._thrown - 1] = chosen = chooser.randrange(ways)
            return chosen

        game._taped = 0
        with self._blaming(position, move):
            vars(game)["_branch"] = branch
            try:
                outcome = self._play(position, move, self._saved(move))
            finally:
                del vars(game)["_branch"]
            self._check_attributes()
        return outcome

    def _saved(self, move: GameMove) -> SavedArguments | None:
        return SavedArguments(move.arguments, self.schema.scan.is_own) if move.is_mutable else None

    def _play(self, position: Position, move: GameMove, saved: SavedArguments | None) -> Outcome:
        game = self.game
        self._show(position)
        try:
            move.method(game, *(bound(move.arguments, game) if saved else move.arguments))
            after = self._position() if game._winners == PLAYING else None
        finally:
            if saved:
                saved.restore()
        kind = game._chance, game._chance_over, game._gain, game._gain_over
        return (*kind, game._turns, game._winners), after

    def estimated_ways(self, position: Position, move: GameMove) -> tuple[float, list[Position]]:
        """Return about how many outcomes a move has, and the positions that a sample leads to.

        The product of the ways of a random outcome's throws is, on average, the number of outcomes
        (Knuth's estimate). Capped, its mean is all but sure to stay under three times that.
        """
        sampler = Interpreter(self.schema)
        chooser = Random(0)
        total = 0
        afters = []
        sampler.play_as(_OneDrawAPool)
        for _ in range(_SAMPLES):
            afters.append(sampler.sample(position, move, chooser)[1])
            total += min(prod(sampler.game._ways[: sampler.game._taped]), 8 * MOST_OUTCOMES)
        return total / _SAMPLES, [after for after in afters if after]

    def _require_fewer_ways(self, position: Position, move: GameMove, listed: int) -> None:
        """Refuse a move that has too many outcomes, if possible without listing them."""
        if listed < MOST_OUTCOMES and self.estimated_ways(position, move)[0] < 3 * MOST_OUTCOMES:
            return
        as_pool = "" if "pool" in self.schema.scan.attributes else "as one pool, or "
        raise self.schema.fault(
            f"{move} can turn out in over {MOST_OUTCOMES:,} ways at "
            f"{self.schema.describe(position)}. Throw its dice {as_pool}a few at a time, in a "
            "@step that keeps only what matters, such as their sum or the highest so far.",
            move.method,
        )

    def play_as(self, verbs: type[Game], **attributes: object) -> None:
        """Override the game's methods with those of `verbs`, and set the attributes they need."""
        kind = type(self.game)
        if not issubclass(kind, verbs):
            self.game.__class__ = type(kind.__name__, (verbs, kind), {})
        vars(self.game).update(attributes)
        self._attributes.update(attributes)

    def is_past_limit(self, position: Position) -> bool:
        """Return whether a field is past the limit declared for it."""
        return any(column.is_past_limit(position) for column in self._limited)

    def _show(self, position: Position) -> None:
        """Set the game's fields to a position, ready for a move."""
        attributes = self.game.__dict__
        attributes.update(zip(self._numbers, position[1:], strict=False))
        for column in self._lists:
            attributes[column.name] = column.read(position)
        for column in self._named:
            held = attributes[column.name]
            shown = column.shown(held) if column.kind == NUMBER else list(map(column.shown, held))
            attributes[column.name] = shown
        self.game._begin()

    def _position(self) -> Position:
        """Return the position that the game's fields now hold."""
        attributes = self.game.__dict__
        if self.schema.scan.compares_identity:
            self._check_fields()
        entries = [attributes["_next"], *map(attributes.__getitem__, self._numbers)]
        for column in self._chosen_numbers:
            (entries[column.start],) = column.entries(entries[column.start])
        try:
            entries = list(map(index, entries))
        except TypeError:
            self._check_fields()  # which says what is wrong
            raise
        for column in self._lists:
            entries += column.entries(attributes[column.name])
        return tuple(entries)

    def _check_fields(self) -> None:
        for column in self.schema.columns:
            held = getattr(self.game, column.attribute)
            column.entries(held)
            if column.choices or not self.schema.scan.compares_identity:
                continue
            for entry in [held] if column.kind == NUMBER else held:
                is_compared = self.schema.scan.compares_booleans or not isinstance(entry, bool)
                is_named = isinstance(entry, _NAMED) and is_compared
                if is_named and column.shown(int(entry)) is not entry:
                    raise BadInput(
                        f"{column.name} is given {entry!r}, but will hold {int(entry)}, and this "
                        f"game uses `is`. Give it a default such as {entry!r}, or compare with ==."
                    )

    def _values(
        self, option: ArgumentFunction | tuple[Any, ...], position: Position, call: tuple[Any, ...]
    ) -> Iterable[Any]:
        """Return what an argument can be, after the earlier ones."""
        if not isinstance(option, ArgumentFunction):
            return option
        values = self._ask(option, position, call)
        if type(values) is range:
            return values
        values = self.schema.in_order(values)
        fields = [*self._lists, *(column for column in self._chosen_numbers if column.is_set)]
        lists = {id(vars(self.game).get(column.name)): column.name for column in fields}
        return [value if type(value) is int else marked(value, lists) for value in values]

    def _ask(self, option: ArgumentFunction, position: Position, call: tuple[Any, ...]) -> Any:
        self._show(position)
        self.game._taped = 0
        given = tuple(call[place] for place in option.takes)
        saved = (
            SavedArguments(given, self.schema.scan.is_own) if given and is_mutable(given) else None
        )
        answer = option.function(self.game, *given)
        if saved:
            saved.restore()
        if self.game._thrown:
            raise self.schema.fault(
                "Which moves are legal cannot depend on a throw.", option.function
            )
        return answer

    def _check_attributes(self) -> None:
        attributes = self.game.__dict__
        if len(attributes) != len(self._attributes):
            name = min(attributes.keys() ^ self._attributes)
            if isinstance(cached := getattr(type(self.game), name, None), cached_property):
                self._reset()
                message = f"{name} would keep its first value for ever. Make it a @property."
                raise self.schema.fault(message, cached.func)
            raise BadInput(f"{name} is not a field. Declare it in the class, as in `{name}: int`.")
        for name, value in self._fixed.items():
            if attributes[name] != value:
                what = "a rule" if name in rules_of(type(self.game)) else "not a field"
                raise BadInput(f"{name} is {what}, so play cannot change it. Keep it in a field.")

    @contextmanager
    def _blaming(self, position: Position, move: GameMove | None = None) -> Iterator[None]:
        """Turn whatever goes wrong in the game's code into a message with its line and position."""
        try:
            if self.schema.scan.refused_lines:
                with tracing(self._refuse_line):
                    yield
            else:
                yield
        except Exception as error:
            if isinstance(error, MemoryError | LocatedError):
                raise
            frames = traceback.extract_tb(error.__traceback__)
            lines = [(f.filename, f.lineno or 0) for f in frames if is_users(f.filename)]
            what = str(error) if isinstance(error, OddsmithError) else _named(error)
            if not lines and move:
                lines, what = self._corrupting_line(position, move, what)
            self._reset()
            file, line = lines[-1] if lines else line_of(self.schema.first_method)
            playing = f"{move} at " if move and position[0] == DECISION else ""
            where = f"{playing}{self.schema.describe(position)}"
            raise LocatedError(f"{file}, line {line}: {what} (Playing: {where}.)") from error

    def _refuse_line(self, frame: FrameType) -> None:
        if reason := self.schema.scan.refused_lines.get((frame.f_code.co_filename, frame.f_lineno)):
            raise BadInput(reason)

    def _corrupting_line(
        self, position: Position, move: GameMove, what: str
    ) -> tuple[list[Line], str]:
        """Replay an outcome, and return the line that made a field invalid, with the message."""
        sound = [line_of(move.method)]
        complaint = [what]

        def watch(frame: FrameType) -> None:
            try:
                self._check_fields()
                self._check_attributes()
            except BadInput as error:
                complaint[0] = str(error)
            else:
                sound[0] = frame.f_code.co_filename, frame.f_lineno

        self._reset()
        with suppress(Exception), tracing(watch):
            self._play(position, move, self._saved(move))
        return sound, complaint[0]

    def _reset(self) -> None:
        """Undo what a faulty move did to the attributes that are not fields."""
        for name in vars(self.game).keys() - self._attributes:
            delattr(self.game, name)
        vars(self.game).update(_fresh(self._fixed))


@contextmanager
def tracing(watch: Callable[[FrameType], None]) -> Iterator[None]:
    """Call `watch` before each line of the user's code, and as each of its functions returns."""
    before = sys.gettrace()
    # An enclosing `tracing` keeps its watchers.
    watchers = [*getattr(before, "watchers", ()), watch]

    def trace(frame: FrameType, event: str, _: Any) -> Any:
        if event in ("line", "return"):
            for watcher in watchers:
                watcher(frame)
        return trace if is_users(frame.f_code.co_filename) else None

    vars(trace)["watchers"] = watchers
    sys.settrace(trace)
    try:
        yield
    finally:
        sys.settrace(before)


def _fresh(value: Any) -> Any:
    """Return a value with its lists and dictionaries copied. Other objects keep their identity."""
    if type(value) in (list, tuple):
        return type(value)([entry if type(entry) is int else _fresh(entry) for entry in value])
    return {key: _fresh(entry) for key, entry in value.items()} if type(value) is dict else value


def _named(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".rstrip(":. ") + "."
