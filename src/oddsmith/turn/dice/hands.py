"""Hands: the sets of dice that a player can have left to roll.

Dice with the same weights are of one kind, and are interchangeable. A hand is numbered by its count
of each kind, read as a mixed-radix number, less 1. So keeping dice always lowers the number, and
where all the dice are alike it is their count less 1.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, combinations, combinations_with_replacement, product
from math import comb, factorial, gcd, prod

from oddsmith.turn.dice.keys import Dice

Weights = tuple[int, ...]  # by face
Numbers = tuple[int, ...]  # particular dice, by their places in `weights` from 1


class Hands:
    """The dice that one player rolls."""

    def __init__(self, weights_by_die: Sequence[Weights]) -> None:
        weights = [tuple(w // gcd(*die) for w in die) for die in weights_by_die]
        self.all: Numbers = tuple(range(1, len(weights) + 1))
        self._weights = dict(zip(self.all, weights, strict=True))
        self._kinds = [[n for n in self.all if self._weights[n] == w] for w in Counter(weights)]
        self._values = dict[int, int]()
        value = 1
        for kind in self._kinds:
            self._values |= dict.fromkeys(kind, value)
            value *= len(kind) + 1
        self.count = value - 1
        self.are_alike = len(self._kinds) == 1

    def number(self, dice: Numbers) -> int:
        """Return the number of a hand."""
        return sum(map(self._values.__getitem__, dice)) - 1

    def dice(self, hand: int) -> Numbers:
        """Return the lowest-numbered dice that make up a hand."""
        counts = (
            kind[: (hand + 1) // self._values[kind[0]] % (len(kind) + 1)] for kind in self._kinds
        )
        return tuple(sorted(chain.from_iterable(counts)))

    def faces(self, die: int) -> list[int]:
        """Return the faces that a die can show."""
        return [face for face, weight in enumerate(self._weights[die], 1) if weight]

    def can_show(self, faces: Dice) -> bool:
        """Return whether some of the dice can show these faces together (Hall's condition)."""
        shown = Counter(faces)
        return all(
            sum(map(shown.__getitem__, some))
            <= sum(any(die[face - 1] for face in some) for die in self._weights.values())
            for size in range(1, len(shown) + 1)
            for some in combinations(shown, size)
        )

    def selections(self) -> int:
        """Return how many ways there are to roll some of the dice and select some of those."""
        return prod(
            comb(2 * len(self.faces(kind[0])) + len(kind), len(kind)) for kind in self._kinds
        )

    def rolls(self, hand: int) -> Iterator[tuple[Numbers, Dice, int, int]]:
        """Yield each roll of a hand as (dice, faces, number of orderings, total weight)."""
        held = set(self.dice(hand))
        kinds = [[die for die in kind if die in held] for kind in self._kinds if kind[0] in held]
        dice = tuple(chain.from_iterable(kinds))
        for parts in product(*(list(self._rolls_of(kind)) for kind in kinds)):
            faces, orders, weights = zip(*parts, strict=True)
            yield dice, sum(faces, ()), prod(orders), prod(weights)

    def _rolls_of(self, alike: Sequence[int]) -> Iterator[tuple[Dice, int, int]]:
        weights = self._weights[alike[0]]
        for roll in combinations_with_replacement(self.faces(alike[0]), len(alike)):
            orders = factorial(len(roll)) // prod(factorial(roll.count(face)) for face in set(roll))
            yield roll, orders, orders * prod(weights[face - 1] for face in roll)

    def takings(self, dice: Numbers, roll: Dice, keep: Dice) -> list[Numbers]:
        """Return which dice could be taken for the faces `keep`, once for each hand left."""
        if self.are_alike:  # taking the last dice leaves the lowest-numbered ones
            return [dice[len(dice) - len(keep) :]]
        found: dict[int, Numbers] = {-1: ()}
        for face in set(keep):
            showing = [die for die, shown in zip(dice, roll, strict=True) if shown == face]
            more = [
                taken + some
                for taken in found.values()
                for some in combinations(showing, keep.count(face))
            ]
            found = {self.number(taken): taken for taken in reversed(more)}
        return sorted(tuple(sorted(taken)) for taken in found.values())

    def left(self, dice: Numbers, taken: Numbers) -> Numbers:
        """Return the dice in hand after a keep. Using them up gives all back ("hot dice")."""
        return tuple(die for die in dice if die not in taken) or self.all
