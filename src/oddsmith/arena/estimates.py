"""What a sample says of a mean, and of a whole distribution."""

from collections import Counter
from itertools import accumulate
from math import inf, sqrt
from typing import Any, NamedTuple

from oddsmith.model.match import Tally

_Z = 1.959964  # 95%
_FAR = 3.890592  # one sound sample in 10,000 is further off than so many standard errors
PERCENTILES = (5, 25, 50, 75, 95)


class Estimate(NamedTuple):
    """The mean and the variance of so many samples."""

    mean: float
    variance: float
    samples: int
    is_chance: bool

    @classmethod
    def of_seat(cls, tally: Tally, seat: int, is_chance: bool) -> "Estimate":
        """Return what some games say of a seat's value."""
        mean, variance = (tally.totals[name, seat] / tally.games for name in ("value", "spread"))
        return cls(mean, variance, tally.games, is_chance)

    @classmethod
    def of_counts(cls, counts: Counter[float], is_chance: bool = False) -> "Estimate":
        """Return what counts of amounts say of their mean."""
        ordered = sorted(counts.items())
        samples = counts.total()
        mean = sum(amount * times for amount, times in ordered) / samples
        variance = sum((amount - mean) ** 2 * times for amount, times in ordered) / samples
        return cls(mean, variance, samples, is_chance)

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval."""
        return self._within(_Z)

    @property
    def margin(self) -> float:
        """Half the width of that interval."""
        return (self.interval[1] - self.interval[0]) / 2

    def covers(self, value: float) -> bool:
        """Return whether a value lies in the 95% interval."""
        return _is_between(value, *self.interval)

    @property
    def wide_interval(self) -> tuple[float, float]:
        """The 99.99% interval."""
        low, high = self._within(_FAR)
        if not self.is_chance:
            return low, high
        slack = 2 / self.samples  # a count is whole, which matters where only a few are expected
        return max(low - slack, 0.0), min(high + slack, 1.0)

    def agrees_with(self, value: float) -> bool:
        """Return whether chance alone could well give this sample, if `value` is the true mean."""
        return _is_between(value, *self.wide_interval)

    def _within(self, errors: float) -> tuple[float, float]:
        if self.is_chance:  # Wilson's, which still holds near 0 and 1
            pull = errors**2 / self.samples
            middle = (self.mean + pull / 2) / (1 + pull)
            reach = sqrt(pull * self.variance + pull**2 / 4) / (1 + pull)
            return max(min(middle - reach, self.mean), 0.0), min(
                max(middle + reach, self.mean), 1.0
            )
        reach = errors * sqrt(self.variance / (self.samples - 1)) if self.samples > 1 else inf
        return self.mean - reach, self.mean + reach


def _is_between(value: float, low: float, high: float) -> bool:
    rounding = 1e-9 * max(abs(value), 1)
    return low - rounding <= value <= high + rounding


class Histogram(NamedTuple):
    """How often each amount of something came up, for one seat (from 0) or for the whole game."""

    name: str
    seat: int | None
    counts: Counter[float]

    @property
    def mean(self) -> float:
        """The mean amount."""
        return Estimate.of_counts(self.counts).mean

    @property
    def margin(self) -> float:
        """The 95% margin of that mean."""
        return Estimate.of_counts(self.counts).margin

    def percentile_interval(self, percent: float) -> tuple[float, float]:
        """Return the 95% interval of a percentile, from that of its rank."""
        reach = _Z * sqrt(percent * (100 - percent) / self.counts.total())
        return self.percentile(percent - reach), self.percentile(min(percent + reach, 100))

    def percentile(self, percent: float) -> float:
        """Return the least amount that so many in a hundred do not pass."""
        amounts = sorted(self.counts)
        wanted = self.counts.total() * percent / 100
        so_far = accumulate(map(self.counts.__getitem__, amounts))
        return next(
            amount for amount, times in zip(amounts, so_far, strict=True) if times >= wanted
        )

    def as_json(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        percentiles = {str(percent): self.percentile(percent) for percent in PERCENTILES}
        about = {"name": self.name, "seat": self.seat, "mean": self.mean, "margin": self.margin}
        return {**about, "percentiles": percentiles, "counts": sorted(self.counts.items())}
