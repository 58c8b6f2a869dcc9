"""One figure of a game, such as its total or its length, with the chance of each value."""

from fractions import Fraction
from itertools import accumulate
from math import ceil, floor, log10
from typing import Any

from oddsmith.arena.estimates import PERCENTILES
from oddsmith.arena.wording import heading, paragraphs
from oddsmith.model.advice import is_approximate
from oddsmith.model.match import OPTIMAL, Match
from oddsmith.model.rules import Bounds
from oddsmith.model.text import (
    Printed,
    at_most,
    columns,
    digits,
    listed,
    plain_number,
    ratio,
    wrapped,
)

_MOST_ROWS = 20
_BAR = 36  # columns for the likeliest row
_TAIL = 0.001  # the chance that the first or last of some ranges may gather from beyond it
_SLACK = 1e-11  # by which a sum of chances may fall short of a quantile that it meets


class Statistic(Printed):
    """How a figure turns out when the given strategies play. It is computed, and not sampled."""

    def __init__(self, match: Match, what: str) -> None:
        self._match, self._spread = match, (spread := match.spread(what, in_full=True))
        self.rules = match.rules
        self.what = what
        self.words = spread.words
        self.strategies = tuple(player.name for player in match.players)
        self.mean = spread.mean
        """The mean, which is a `Fraction` if it is exact, and None if the figure is no number."""
        self.exact = self.mean if isinstance(self.mean, Fraction) else None
        self.sd = spread.sd
        self.error = spread.error
        """A bound on how far `mean` is from the truth, if one is known."""
        self.approximate = spread.approximate or is_approximate(
            Bounds.around(self.mean or 0, self.error or 0)
        )
        self.distribution = list(spread.chances)
        """Pairs of a value and its chance, in order."""
        self.rest = spread.rest
        """The chance of the values that are not listed."""
        self.other_means = spread.other_means
        """The least and the greatest mean, if equally good moves would change it."""
        self.quantiles = {percent: self.quantile(percent / 100) for percent in PERCENTILES}
        """By percent: the least value that so many games in a hundred do not pass."""

    def quantile(self, share: float) -> float | None:
        """Return the least value that this share of games do not pass, if that is known."""
        if self.mean is None:
            return None
        # The values that are not listed lie on the side of the mean that the listed ones miss.
        is_rest_below = self.rest > _SLACK and self._listed_mean() > self.mean
        so_far = accumulate((c for _, c in self.distribution), initial=self.rest * is_rest_below)
        if next(so_far) >= share:
            return None
        for (value, _), chance in zip(self.distribution, so_far, strict=True):
            if chance >= share - _SLACK:
                return value  # type: ignore[no-any-return]
        return self._spread.beyond(share) if self._spread.beyond else None

    def _listed_mean(self) -> float:
        total = sum(chance for _, chance in self.distribution)
        return sum(value * chance for value, chance in self.distribution) / (total or 1)

    def as_json(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        return {
            "position": self.rules.describe(self._match.start),
            "what": self.what,
            "strategies": self.strategies,
            "mean": None if self.mean is None else float(self.mean),
            "exact": ratio(self.mean),
            **{name: getattr(self, name) for name in ("sd", "error", "approximate")},
            "quantiles": {str(percent): value for percent, value in self.quantiles.items()},
            **{name: getattr(self, name) for name in ("other_means", "distribution", "rest")},
            "notes": self._notes(),
            "rules": self.rules.settings(),
        }

    def __str__(self) -> str:
        is_best = set(self.strategies) == {OPTIMAL}
        title = f"{self.words}, with {'the best play' if is_best else listed(self.strategies)}"
        return paragraphs(
            [heading(self._match), title[0].upper() + title[1:]],
            self._summary(),
            self._bars(),
            list(map(wrapped, self._notes())),
        )

    def _summary(self) -> str:
        if self.mean is None:
            return ""
        rows = [("mean", digits(self.mean, self.error, ","))]
        if self.exact is not None and self.exact.denominator > 1:
            rows.append(("exactly", str(ratio(self.exact))))
        if self.error and self.approximate:
            rows.append(("error at most", at_most(self.error)))
        if self.sd is not None:
            rows.append(("standard deviation", plain_number(float(f"{self.sd:.6g}"))))
        if len(self.distribution) > 3 and None not in self.quantiles.values():
            low, lower, median, upper, high = map(plain_number, self.quantiles.values())  # type: ignore[arg-type]
            rows += [("median", median), ("middle half", f"{lower} to {upper}")]
            rows.append(("9 games in 10", f"{low} to {high}"))
        return columns(rows, "<<")

    def _bars(self) -> str:
        if not self.distribution or self.rest > 0.5:
            return ""
        rows = self._rows()
        if self.rest >= 5e-7:
            rows.append(("other values", self.rest))
        most = max(chance for _, chance in rows)
        lines = [
            (
                name,
                f"{chance:.4%}" if chance >= 5e-7 else f"{chance * 100:.0e}%",
                "#" * round(_BAR * chance / most),
            )
            for name, chance in rows
        ]
        return columns([("value", "chance", ""), *lines], ">><")

    def _rows(self) -> list[tuple[str, float]]:
        """Return the values, or ranges of them if they are many."""
        pairs = self.distribution
        if self.mean is None:
            named = [(str(v), c) for v, c in sorted(pairs, key=lambda pair: -pair[1])]
            others = sum(chance for _, chance in named[_MOST_ROWS:])
            return named[:_MOST_ROWS] + ([("others", others)] if others > 0 else [])
        if len(pairs) <= _MOST_ROWS:
            return [(plain_number(value), chance) for value, chance in pairs]
        low, high = self.quantile(_TAIL), self.quantile(1 - _TAIL - self.rest)
        low = pairs[0][0] if low is None else low
        high = pairs[-1][0] if high is None else high
        is_whole = all(isinstance(value, int) for value, _ in pairs)
        width = _round_width((high - low) / (_MOST_ROWS - 2) or 1, is_whole)
        first, last = (floor(end / width + _SLACK) for end in (low, high))
        bins: dict[int, list[tuple[float, float]]] = {}
        for pair in pairs:
            bins.setdefault(min(max(floor(pair[0] / width + _SLACK), first), last), []).append(pair)
        rows = []
        for own in bins.values():
            least, most = (
                plain_number(float(f"{own[n][0]:.4g}") if not is_whole else own[n][0])
                for n in (0, -1)
            )
            name = least if least == most else f"{least} to {most}"
            if (
                self.rest
                and own[-1] is pairs[-1]
                and least != most
                and self._listed_mean() <= self.mean
            ):
                name = f"{least} or more"
            rows.append((name, sum(chance for _, chance in own)))
        return rows

    def _notes(self) -> list[str]:
        notes = list(self._spread.notes)
        if self.other_means:
            least, most = (digits(mean, None, ",") for mean in self.other_means)
            notes.append(
                "Where best moves tie, the one listed first is played. "
                f"Others would change the mean, to as little as {least} or as much as {most}."
            )
        if self.distribution and self.rest > 1e-9:
            tail = " Quantiles past them follow the rate at which games then end."
            notes.append(
                f"Only {len(self.distribution):,} values are worked out, and the rest have a "
                f"chance of {self.rest:.6g}." + tail * bool(self._spread.beyond)
            )
        return notes


def _round_width(least: float, is_whole: bool) -> float:
    """Return the first of 1, 2, 5, 10 and so on, or of their tenths, that is wide enough."""
    power = 10.0 ** floor(log10(least))
    width = next(step * power for step in (1, 2, 5, 10) if step * power >= least)
    return ceil(width) if is_whole else width
