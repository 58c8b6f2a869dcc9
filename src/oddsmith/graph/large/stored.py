"""What a solver of large games returns: the values of some positions, under packed keys.

A row is a position's numbers, and its key is those numbers packed into the bits of one integer.
"""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Words = NDArray[np.int64]
Numbers = NDArray[np.int32]
Floats = NDArray[np.float64]

KEY_BITS = 63


class Unsuited(Exception):
    """A game that this solver leaves to another. The message says why."""


class Packing(NamedTuple):
    """How the columns of a position make one key. The first column takes the lowest bits."""

    least: Words  # by column
    bits: Words  # by column; 0 for one that never changes

    @classmethod
    def of(cls, rows: ArrayLike) -> "Packing":
        """Return the tightest packing that fits some rows."""
        columns = np.atleast_2d(np.asarray(rows, np.int64))
        # A column at a time is several times quicker.
        least, most = np.array([(column.min(), column.max()) for column in columns.T]).T.copy()
        bits = [(int(high) - int(low)).bit_length() for low, high in zip(least, most, strict=True)]
        if sum(bits) > KEY_BITS:
            raise Unsuited(f"A position takes over {KEY_BITS} bits.")
        return cls(least, np.array(bits, np.int64))

    @property
    def shifts(self) -> Words:
        """By column, the place of its lowest bit."""
        return np.cumsum(self.bits) - self.bits

    @property
    def masks(self) -> Words:
        """By column, the most by which it can exceed its least value."""
        return ~(-1 << self.bits)

    def pack(self, rows: ArrayLike) -> Words:
        """Return the key of each row, or -1 where it does not fit."""
        columns = np.asarray(rows, np.int64)
        above = columns - self.least
        fits = ((columns >= self.least) & (above & ~self.masks == 0)).all(axis=-1)
        return np.where(fits, (above << self.shifts).sum(axis=-1), -1)

    def unpack(self, keys: ArrayLike) -> Words:
        """Return the row of each key."""
        return (np.asarray(keys, np.int64)[..., None] >> self.shifts & self.masks) + self.least

    def widened(self, rows: ArrayLike) -> "Packing":
        """Return a packing that fits these rows too. Keys keep their order when packed again."""
        return self.of(np.vstack([self.least, self.least + self.masks, rows]))


class Stored(NamedTuple):
    """Solved positions. The arrays may be the cache's, which verify their data as it is read."""

    packing: Packing
    keys: Any  # ascending
    values: Any  # to the mover, on the scale of `Scoring.payoffs`
    errors: Any  # a bound for each value, or one for all

    @classmethod
    def of(cls, packing: Packing, keys: Words, values: Floats, errors: ArrayLike) -> "Stored":
        """Return solved positions, with the errors rounded up to 32-bit floats."""
        return cls(
            packing, keys, values, np.nextafter(np.asarray(errors, np.float32), np.float32(np.inf))
        )

    @property
    def count(self) -> int:  # type: ignore[override]
        """How many positions there are."""
        return int(self.keys.shape[0])

    def index(self, row: Sequence[int]) -> int | None:  # type: ignore[override]
        """Return the index of a row, if it is stored."""
        key = 0
        for entry, least, bits in zip(
            *(part[::-1] for part in (row, *map(list, self.packing))), strict=True
        ):
            if not 0 <= entry - int(least) < 1 << int(bits):
                return None
            key = key << int(bits) | entry - int(least)
        if isinstance(self.keys, np.ndarray):
            place = int(self.keys.searchsorted(key))
        else:
            place = bisect_left(range(self.count), key, key=self.keys.item)
        return place if place < self.count and self.keys.item(place) == key else None

    def value(self, index: int) -> tuple[float, float]:
        """Return a value, and a bound on its error."""
        return self.values.item(index), self.errors.item(index % self.errors.shape[0])

    def whole(self) -> "Stored":
        """Return the same with plain arrays, which verifies all of any cached data."""
        return Stored(self.packing, *(array.view() for array in self[1:]))
