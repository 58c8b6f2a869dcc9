"""A card: a way of playing a race by looking one amount up in a grid.

A grid has a row for each of a few situations that exclude each other, and a column for each band of
the dice left, or of something else. Amounts and scores are in points.
"""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from oddsmith.graph.interpreter import GameMove
from oddsmith.turn.plan import Integers

BANK, OUT, TAKE = GRIDS = range(3)  # the first fields of a `Card`
SCORE, THEIRS, HIGHEST, LEAD, BUSTS, ROUNDS_LEFT = MEASURES = range(6)  # those of a `Situation`
# In place of a measure: the dice left, plus all the dice if a set is down; or a class's `Gauge`.
HAND = len(MEASURES)
NEVER = 1 << 60
ALWAYS = -NEVER

Range = tuple[int, int]  # the least that is in it, and the least above it
ALL: Range = ALWAYS, NEVER


class Situation(NamedTuple):
    """Some standings at the start of a turn."""

    score: Range = ALL
    theirs: Range = ALL  # the highest score among the others
    highest: Range = ALL
    lead: Range = ALL
    busts: Range = ALL
    rounds_left: Range = ALL  # counting this one

    def within(self, measure: int, ends: Range) -> "Situation":
        """Return those of the standings in which a measure also lies in a range."""
        least, above = self[measure]
        return self._replace(**{self._fields[measure]: (max(least, ends[0]), min(above, ends[1]))})

    @property
    def measures(self) -> list[int]:
        """Those that it says something of."""
        return [measure for measure in MEASURES if self[measure] != ALL]


OTHERWISE = Situation()


class CardRow(NamedTuple):
    """By column, the least amount to say yes to in a situation."""

    situation: Situation
    amounts: tuple[int, ...]


class Grid(NamedTuple):
    """Rows, of which the last is `OTHERWISE`. One with none asks nothing."""

    rows: tuple[CardRow, ...] = ()
    heads: tuple[int, ...] = (0,)  # the least value in each column; the first has any lower too
    across: int = HAND  # what those are values of

    @classmethod
    def from_lists(cls, lists: Sequence[Any]) -> "Grid":
        """Return a grid that has been through JSON."""
        rows, heads, across = lists
        read = (CardRow(Situation(*map(tuple, at)), tuple(amounts)) for at, amounts in rows)
        return cls(tuple(read), tuple(heads), across)

    def by_hand(self, values: Integers) -> list[CardRow]:
        """Return rows that play the same, with an amount for each of some values of the hand."""
        if self.across == HAND:
            columns = np.searchsorted(self.heads[1:], values, "right")
            return [CardRow(at, tuple(amounts[n] for n in columns)) for at, amounts in self.rows]
        bands = list(zip([ALWAYS, *self.heads[1:]], [*self.heads[1:], NEVER], strict=True))
        return [
            CardRow(situation.within(self.across, band), (amount,) * len(values))
            for situation, amounts in self.rows
            for band, amount in zip(bands, amounts, strict=True)
        ]


class Keeping(NamedTuple):
    """Which dice to keep: the most points, but just the best die from a roll that scores little."""

    early: tuple[int, ...] = ()  # by the dice rolled, from 1 on: under what a roll scores little
    later: tuple[int, ...] = ()
    small_pot: int = 0  # `early` is for pots under this, and for a last turn
    leaves_one: bool = False  # whether a bank with hot dice leaves one of them out

    @classmethod
    def from_lists(cls, lists: Sequence[Any]) -> "Keeping":
        """Return one that has been through JSON."""
        early, later, *others = lists
        return cls(tuple(early), tuple(later), *others)


class Gauge(Hashable, Protocol):
    """A number that the fields of a `Turn` give."""

    def of(self, game: Any) -> Any:
        """Return its value in a position."""


class Way(Hashable, Protocol):
    """A kind of move of a `Turn`."""

    def among(self, moves: Sequence[GameMove]) -> GameMove | None:
        """Return the move that is of this kind, if there is one."""


class Moving(NamedTuple):
    """What takes the place of the dice for a `Turn`."""

    gauge: Gauge | None = None
    ways: tuple[tuple[int, Way], ...] = ()  # from each value of the gauge on: how to play on


class Card(NamedTuple):
    """A card as a strategy."""

    bank: Grid  # the least pot
    out: Grid  # the least lead, for a bank after which the others have the last word
    take: Grid  # the least to piggyback on
    hand: Keeping | Moving

    @property
    def grids(self) -> tuple[Grid, Grid, Grid]:
        """Its grids, in the order of `GRIDS`."""
        return self.bank, self.out, self.take


def in_units(amounts: Any, unit: int) -> Integers:
    """Return the least whole units that make some amounts."""
    amounts = np.asarray(amounts, np.int64)
    return np.asarray(np.where(abs(amounts) == NEVER, amounts, -(-amounts // unit)))
