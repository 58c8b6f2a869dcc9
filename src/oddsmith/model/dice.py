"""Dice, and selections from what they show."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from enum import EnumType
from fractions import Fraction
from math import isclose
from typing import Any

from oddsmith.model.text import rank


class Die:
    """A die with a whole-number weight on each face: `Die({3: 4, 1: 3, 0: 3})`.

    Faces may have names: `Die(["brain", "brain", "shotgun"])`, or `Die(Colour)` for an enumeration.
    """

    __slots__ = ("faces", "sides", "weights")

    def __init__(self, weights: Mapping[Any, int] | Sequence[Any] | EnumType) -> None:
        if not isinstance(weights, Mapping):  # the faces as they are printed on it
            weights = Counter(weights)
        self.sides = len(weights)
        self.faces = list(weights)
        self.weights = list(weights.values())

    def __repr__(self) -> str:
        if self.weights:
            return f"Die({dict(zip(self.faces, self.weights, strict=True))})"
        return f"d({self.sides})"


def d(sides: int) -> Die:
    """Return a fair die that shows 1 to `sides`."""
    die = Die.__new__(Die)
    die.sides, die.faces, die.weights = sides, [], []  # no faces are listed, so any size is cheap
    return die


def ascending(faces: Iterable[Any]) -> list[Any]:
    """Return faces sorted. Members of an unordered enumeration go in order of definition."""
    try:
        return sorted(faces)
    except TypeError:
        return sorted(faces, key=rank)


def subsets(items: Iterable[Any]) -> list[tuple[Any, ...]]:
    """Return every different selection of none, some or all of `items`, each one ascending.

    >>> subsets([5, 1, 5])
    [(), (1,), (5,), (1, 5), (5, 5), (1, 5, 5)]
    """
    found: list[tuple[int, ...]] = [()]
    newest = previous = 0
    for item in sorted(items):
        # A repeat may join only the selections that hold all the copies before it.
        start = newest if item == previous else 0
        newest = len(found)
        previous = item
        found = found + [selection + (item,) for selection in found[start:]]  # noqa: RUF005
    return found


def fraction(number: float | Fraction) -> int | Fraction:
    """Return the number that was meant: 0.4 is 2/5, and `1 / 3` is 1/3."""
    if isinstance(number, int | Fraction):
        return number
    simple = Fraction(number).limit_denominator(10**6)
    return simple if isclose(simple, number, rel_tol=1e-15) else Fraction(str(number))
