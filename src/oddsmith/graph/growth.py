"""Proving that a field grows without end, so that a hopeless search stops within a second.

Suppose that some moves lead from a position `p` to `p + d`. They are played again from `p + t * d`,
with `t` left open. If every test in the game's code then comes out the same for each `t` from 0 up,
they can be repeated for ever, and so the game has no end of positions.
"""

import operator
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from itertools import combinations
from random import Random
from typing import Any, NamedTuple, NoReturn

from oddsmith.graph.interpreter import GameMove, Interpreter
from oddsmith.graph.outside import Snapshot
from oddsmith.graph.replay import LOCK
from oddsmith.graph.schema import NUMBER, Position, Schema
from oddsmith.model.errors import BadInput, TooLarge
from oddsmith.model.game import Game
from oddsmith.model.text import listed

_FIRST_TRY = 0.25  # seconds into a search
_SHARE = 0.03  # of a search's time
_LONGEST_WALK = 10  # moves
_TRIES_A_MOVE = 5  # to find an outcome that does not end the game


class _Depends(ArithmeticError):
    """The result would not be the same for every `t`."""


class _Linear:
    """The number `start + slope * t`, for every whole `t` from 0 up. The slope is never 0."""

    def __init__(self, start: int, slope: int) -> None:
        self.start = start
        self.slope = slope

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return int  # for `isinstance` and `match`

    def __add__(self, other: Any) -> Any:
        start, slope = _terms(other)
        return _linear(self.start + start, self.slope + slope)

    def __mul__(self, factor: int) -> Any:
        return _linear(self.start * operator.index(factor), self.slope * factor)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Any:
        return self * -1

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __abs__(self) -> Any:
        return self if self >= 0 else -self

    def __floordiv__(self, divisor: int) -> Any:
        if self.slope % operator.index(divisor):
            raise _Depends
        return _linear(self.start // divisor, self.slope // divisor)

    def __mod__(self, divisor: int) -> Any:
        return self - self // divisor * divisor

    def _compare(self, test: Callable[[int, int], bool], other: Any) -> bool:
        start, slope = _terms(self - other)
        if start * slope < 0 or (not start and test(0, 0) != test(slope, 0)):
            raise _Depends
        return test(start, 0)

    def __eq__(self, other: object) -> bool:
        return self._compare(operator.eq, other)

    def __lt__(self, other: Any) -> bool:
        return self._compare(operator.lt, other)

    def __le__(self, other: Any) -> bool:
        return self._compare(operator.le, other)

    def __gt__(self, other: Any) -> bool:
        return self._compare(operator.gt, other)

    def __ge__(self, other: Any) -> bool:
        return self._compare(operator.ge, other)

    def __bool__(self) -> bool:
        return self != 0

    def __repr__(self) -> NoReturn:  # a game may look at a number's digits
        raise _Depends


def _linear(start: int, slope: int) -> Any:
    return _Linear(start, slope) if slope else start


def _terms(number: Any) -> tuple[int, int]:
    if isinstance(number, _Linear):
        return number.start, number.slope
    return operator.index(number), 0


class _Possibilities(Game):
    """Overrides of `Game` that keep only what can happen, so chances and gains may use `t`."""

    def draw(self, weights: Sequence[int]) -> int:
        return super().draw([int(weight > 0) for weight in weights])

    def chance(self, times: Any, out_of: int = 1) -> bool:
        return super().chance(1, 2) if 0 < times < out_of else bool(times)

    def gain(self, amount: Any, over: int = 1) -> None:
        pass


class _LinearInterpreter(Interpreter):
    """Plays moves in positions that may hold linear numbers."""

    def __init__(self, schema: Schema) -> None:
        super().__init__(schema)
        self.play_as(_Possibilities)

    def _position(self) -> Position:
        entries = [self.game._next]
        for column in sorted(self.schema.columns, key=lambda column: column.start):
            held = getattr(self.game, column.attribute)
            if column.choices:
                entries += column.entries(held)
            else:
                entries += column.laid_out([held] if column.kind == NUMBER else held)
        return tuple(entries)

    def _blaming(self, position: Position, move: Any = None) -> AbstractContextManager[None]:  # type: ignore[override]
        return nullcontext()


class _WalkStep(NamedTuple):
    """A move of a walk, with the seed of its throws and the position that it led to."""

    move: GameMove
    seed: int
    after: Position


class GrowthCheck:
    """Looks for a proof now and then during a search, in a small share of its time."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._chooser = Random(0)
        self._began = time.monotonic()
        self._wait = _FIRST_TRY

    def __call__(self, found: Any) -> None:
        """Raise `TooLarge` if play from the latest positions `found` grows a field for ever."""
        elapsed = time.monotonic() - self._began
        if elapsed < self._wait or self._schema.scan.asks_types:
            return
        self._wait, deadline = 1.5 * elapsed, self._began + elapsed * (1 + _SHARE)
        with LOCK:
            plain = Interpreter(self._schema)
            linear = _LinearInterpreter(self._schema)
            before = Snapshot(linear)
            try:
                while True:
                    latest = -self._chooser.randint(1, len(found) // 10 + 1)
                    self._try_from(tuple(map(int, found[latest])), plain, linear)
                    if time.monotonic() > deadline:
                        return
            finally:
                before.restore(keep_caches=True)

    def _try_from(self, start: Position, plain: Interpreter, linear: Interpreter) -> None:
        steps = list(self._walk(start, plain))
        positions = [start, *(step.after for step in steps)]
        for first, last in combinations(range(len(positions)), 2):
            one, other = (self._schema.fields(positions[place]) for place in (first, last))
            growing = [name for name in one if one[name] != other[name]]
            if growing and _repeats(linear, positions[first], steps[first:last]):
                raise _endless(self._schema, growing, steps[first:last])

    def _walk(self, position: Position, plain: Interpreter) -> Iterator[_WalkStep]:
        """Yield random moves that keep the game going."""
        with suppress(BadInput):  # the search will report the fault
            for _ in range(_LONGEST_WALK):
                moves = plain.moves(position)
                for _ in range(_TRIES_A_MOVE):
                    move = self._chooser.choice(moves)
                    seed = self._chooser.getrandbits(32)
                    _, after = plain.sample(position, move, Random(seed))
                    if after and not plain.is_past_limit(after):
                        yield _WalkStep(move, seed, position := after)
                        break


def _repeats(linear: Interpreter, start: Position, steps: Sequence[_WalkStep]) -> bool:
    """Return whether some steps can be taken again and again, with the same change each time."""
    slopes = list(map(operator.sub, steps[-1].after, start))
    position: Any = tuple(map(_linear, start, slopes))
    try:
        for move, seed, after in steps:
            if move not in linear.moves(position):
                return False
            _, position = linear.sample(position, move, Random(seed))
            starts, later_slopes = zip(*map(_terms, position), strict=True)
            if starts != after or linear.is_past_limit(position):
                return False
    except Exception:  # the code did something to a linear number that it cannot follow
        return False
    return list(later_slopes) == slopes


class Endless(TooLarge):
    """A game in which some fields grow for ever."""

    fields: list[str]


def _endless(schema: Schema, names: list[str], steps: Sequence[_WalkStep]) -> Endless:
    moves = listed(dict.fromkeys(step.move for step in steps))
    grows = f"field {names[0]} keeps" if len(names) == 1 else f"fields {listed(names)} keep"
    error = Endless(
        f"This game has no end of positions: by {moves}, the {grows} growing for ever. "
        f"End the game at some size, or set a limit, as in `{schema.with_limit(names[0])}`."
    )
    error.fields = names
    return error
