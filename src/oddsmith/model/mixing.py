"""Mixed strategies, which choose among moves at random, and how to put them in words."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from oddsmith.model.rules import Move, Number, Position

_COUNTS = ["no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_COUNTS += ["eleven", "twelve"]
_NEAR = 1e-9


class Mixing(ABC):
    """An `Optimum` whose moves have chances."""

    @abstractmethod
    def mix(self, position: Position) -> Mapping[Move, Number]:
        """Return how often the best play makes each move."""


class Mix(str):
    """A string that describes a mixed strategy, with each move's probability in `chances`.

    >>> Mix({"check": 2 / 3, "bet": 1 / 3, "fold": 0})
    'bet one time in three, and otherwise check'
    """

    chances: dict[Move, Number]

    def __new__(cls, chances: Mapping[Move, Number]) -> "Mix":
        made = {move: chance for move, chance in chances.items() if chance}
        *rarer, commonest = sorted(made, key=lambda move: round(float(made[move]), 9))
        words = ", ".join([*(f"{move} {how_often(made[move])}" for move in rarer), ""])
        words += f"and otherwise {commonest}" if rarer else commonest
        if rarer and made[commonest] - made[rarer[0]] < _NEAR:
            words = f"{', '.join(rarer)} or {commonest}, each as often"
        mix = super().__new__(cls, words)
        mix.chances = made
        return mix

    def __getnewargs__(self) -> tuple[Any, ...]:
        return (self.chances,)


def _short(chance: Number) -> Fraction | None:
    """Return a chance as a fraction with a denominator of at most 12, if it is one above 0."""
    near = Fraction(chance).limit_denominator(len(_COUNTS) - 1)
    return near if abs(near - chance) < _NEAR and near else None


def how_often(chance: Number) -> str:
    """Return a chance in words.

    >>> how_often(0.5), how_often(0.4), how_often(0.123456)
    ('half the time', 'two times in five', '12.3% of the time')
    """
    if not (near := _short(chance)):
        return f"{100 * float(chance):.3g}% of the time"
    times = f"{_COUNTS[near.numerator]} time{'s' if near.numerator > 1 else ''}"
    return "half the time" if near.denominator == 2 else f"{times} in {_COUNTS[near.denominator]}"


def briefly(chance: Number) -> str:
    """Return a chance for a column: `always`, `1 in 3` or `12.35%`."""
    if not (near := _short(chance)):
        return f"{float(chance):.2%}" if chance else "never"
    return "always" if near == 1 else f"{near.numerator} in {near.denominator}"
