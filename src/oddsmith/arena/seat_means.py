"""Means over the seats of a tournament, and their margins."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import hypot
from statistics import fmean
from typing import NamedTuple

from oddsmith.arena.lineup import Seating
from oddsmith.arena.measure import Measured

Seat = tuple[Seating, int]
Weighted = Sequence[tuple[float, Sequence[Seat]]]


class Mean(NamedTuple):
    """A value and its 95% margin, which is 0 if nothing about it was sampled."""

    value: float
    margin: float


def variants(table: Seating) -> list[Seating]:
    """Return a table's seatings from every seat, and both ways round."""
    return [
        way[first:] + way[:first] for way in (table, table[::-1]) for first in range(len(table))
    ]


class SeatMeans:
    """The results of a tournament, whose tables may be a sample of all those that there are."""

    def __init__(self, results: Mapping[Seating, Measured], are_tables_sampled: bool) -> None:
        self._results = results
        self._tables = {s: min(variants(s)) for s in results} if are_tables_sampled else {}

    def mean(self, seats: Sequence[Seat]) -> Mean:
        """Return the mean value of some seats."""
        return self.weighted([(1, seats)])

    def weighted(self, groups: Weighted) -> Mean:
        """Return a weighted sum of the means of some groups of seats."""
        total = 0.0
        by_seating = defaultdict[Seating, float](float)  # the margins that the dice cause
        by_table = defaultdict[Seating, float](float)  # how far each sampled table moves the sum
        for weight, seats in groups:
            mean = fmean(self._results[seating].values[seat] for seating, seat in seats)
            total += weight * mean
            share = weight / len(seats)
            for seating, seat in seats:
                result = self._results[seating]
                # Seats in one game are not independent, so their margins add in full.
                by_seating[seating] += abs(share) * result.margins[seat]
                if self._tables:
                    by_table[self._tables[seating]] += share * (result.values[seat] - mean)
        return Mean(total, hypot(*by_seating.values(), _cluster_margin(list(by_table.values()))))


def _cluster_margin(pulls: Sequence[float]) -> float:
    """Return the 95% margin of a chance in a cluster sample, from how far each cluster moves it."""
    if len(pulls) < 2:
        return float(len(pulls))  # one table alone says nothing of the others
    from scipy.special import stdtrit

    freedom = len(pulls) - 1
    return min(float(stdtrit(freedom, 0.975) * hypot(*pulls) * (len(pulls) / freedom) ** 0.5), 1.0)
