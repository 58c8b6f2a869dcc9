"""What a solver of large games returns: the values of some positions, under packed keys."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Words = NDArray[np.int64]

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
        least, most = columns.min(axis=0), columns.max(axis=0)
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
    """Solved positions. Any other that play reaches is a few moves from these, or from the end."""

    packing: Packing
    keys: Words  # ascending
    values: NDArray[np.float64]  # to the mover, on the scale of `Scoring.payoffs`
    error: float  # bounds that of every value

    def find(self, rows: ArrayLike) -> Words:
        """Return the index of each row, or -1 where it is not stored."""
        keys = self.packing.pack(rows)
        places = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return np.where(self.keys[places] == keys, places, -1)
