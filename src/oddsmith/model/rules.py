"""What an engine must offer so that everything else can serve any game."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from oddsmith.model.progress import Progress, silent

Position = Any  # each engine has its own, and only that engine looks inside
Move = Any  # likewise; `str` gives the move in players' words
Number = Any  # a float, or a `Fraction` in an exact solution


class Options(NamedTuple):
    """How to solve. See `solve` in the API."""

    exact: bool = False
    cache: bool = True
    progress: Progress = silent
    engine: str | None = None
    max_positions: int | None = None
    compile: bool | None = None
    full: bool | None = None
    # A hook that supplies a race's tables. It is called with their kind, their cache key, and a
    # function that finds them in the usual way.
    find_tables: Callable[[str, str, Callable[[], Any]], Any] | None = None


class Bounds(NamedTuple):
    """Two numbers between which a true value is proven to lie."""

    low: Number
    high: Number

    @classmethod
    def around(cls, value: Number, error: float = 0) -> "Bounds":
        """Return the bounds of a value with this error."""
        return cls(value - error, value + error)

    @property
    def value(self) -> Number:
        """The midpoint."""
        return self.low if self.low == self.high else (self.low + self.high) / 2

    @property
    def error(self) -> float:
        """The most that `value` can be off by."""
        return 0.0 if self.low == self.high else float(self.high - self.low) / 2


class Objective(NamedTuple):
    """What a player is after."""

    name: str
    words: str  # what a value is, as a heading
    minimize: bool = False
    is_chance: bool = False

    def of_other(self, value: Number) -> Number:
        """Return the other player's value: 1 less a chance, or minus an amount."""
        return self.is_chance - value


class Caveats(NamedTuple):
    """What a user should know beside a value."""

    approximate: bool = False
    is_bounded: bool = True  # whether the bounds hold for the game as it was written
    facts: Mapping[str, Any] = {}  # for JSON
    lines: Sequence[str] = ()  # the same, in words


class Gain(NamedTuple):
    """What a move of a race scores, and the pot that it then banks or rolls for."""

    points: int
    pot: int


class Row(NamedTuple):
    """A position, by its fields, with its best move and its value."""

    fields: Mapping[str, Any]
    move: Move
    value: Number


class RowBatch(NamedTuple):
    """Rows that start with the same fields, as columns. Their values are floats."""

    shared: Mapping[str, Any]
    fields: Sequence[Mapping[str, Any]]  # the rest. Batches should share one list where they can
    moves: list[Move]
    values: list[float]
    errors: list[float]


class Optimum(Protocol):
    """The worth of every move of a solved game, to the player who makes it."""

    @property
    def objective(self) -> Objective:
        """What the values measure."""

    def moves(self, position: Position) -> Sequence[Move]:
        """Return the moves, in the order preferred among equals, or raise `BadInput`."""

    def bounds(self, position: Position, move: Move) -> Bounds:
        """Return the value of making a legal move, with best play from then on."""

    def chances(self, position: Position, move: Move) -> tuple[Number, ...]:
        """Return what that move is worth to each seat, the mover's first."""

    def next_out(self, position: Position, move: Move) -> float | None:
        """Return the next player's chance of going out, if the move hands them one."""

    def gain(self, position: Position, move: Move) -> Gain | None:
        """Return a move's points and the pot after it, if the game has a pot."""

    def not_offered(self, position: Position) -> Sequence[str]:
        """Return sentences that say why a move that a player may expect is missing."""

    def long_run(self) -> Bounds | None:
        """Return the best average of the objective over many turns, if a rule links them."""

    def caveats(self, position: Position, value: Number) -> Caveats:
        """Return what to say beside a position's value."""

    def rows(
        self, start: Position, fields: Mapping[str, object]
    ) -> Iterator[tuple[Row, float] | RowBatch]:
        """Yield the positions from `start` that have these fields, each with its value's error."""


class Rules(Protocol):
    """A game of chance, whichever engine solves it."""

    @property
    def name(self) -> str:
        """The name shown to the user."""

    def __hash__(self) -> int: ...

    def settings(self) -> dict[str, Any]:
        """Return every rule by name."""

    def sentences(self) -> list[str]:
        """Return the rules in words."""

    def position(self, fields: Mapping[str, object], like: Position | None = None) -> Position:
        """Return the position that a user's fields give. With none, it is `like` or the start."""

    def describe(self, position: Position) -> str:
        """Return a position in words."""

    def solve(self, objective: str | None, position: Position, options: Options) -> Optimum:
        """Return the optimum for an objective, by default the game's usual one."""

    def match_maker(self, options: Options) -> Callable[[Sequence[Any], Position], Any]:
        """Return a function from players and a start to a `Match`. Its matches share tables."""


class Strategy(Protocol):
    """A way of playing."""

    def choose(self, position: Position) -> Move:
        """Return the move to make."""
