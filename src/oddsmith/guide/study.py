"""What a report is made of, and the look that its pictures share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from oddsmith.arena.estimates import Histogram
from oddsmith.arena.precision import plain, with_margin
from oddsmith.arena.verdict import Check, agreement, all_agree
from oddsmith.guide.explanation import Explanation
from oddsmith.model.rules import Rules

GAMES, SEED = 100_000, 1
# Okabe and Ito's colours, which the colour-blind can tell apart; markers and hatches say the same.
COLOURS = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000", "#F0E442"
MARKERS = "os^Dv<>P"
_BARS = 60


class ReportTable(NamedTuple):
    """A table whose first row is its headings."""

    rows: Sequence[Sequence[str]]


class Bullets(NamedTuple):
    """A list."""

    items: Sequence[str]


class Picture(NamedTuple):
    """A plot by its name."""

    name: str


Section = tuple[str, Sequence[str | ReportTable | Bullets | Picture]]


class Study(ABC):
    """The analysis of one game."""

    rules: Rules

    @property
    @abstractmethod
    def card(self) -> Explanation:
        """The strategy in words."""

    @abstractmethod
    def plots(self) -> dict[str, Figure]:
        """Return the pictures by name."""

    @abstractmethod
    def sections(self) -> list[Section]:
        """Return the report, but for its card."""


def compared(
    corner: str, named: Sequence[tuple[str, Check]], decimals: int
) -> list[str | ReportTable]:
    """Return a table of computed figures beside simulated ones, and its verdict.

    Of a dozen 95% intervals, one would often miss by chance. So these are wider.
    """
    rows = [[corner, "computed", "simulated", "99.99% interval"]]
    for name, check in named:
        sampled = check.sampled
        computed, mean, low, high = (
            plain(n, sampled.is_chance, decimals)
            for n in (check.computed, sampled.mean, *sampled.wide_interval)
        )
        rows.append([name, computed, mean, f"{low} to {high}"])
    return [ReportTable(rows), agreement(all_agree([check for _, check in named]))]


def blank(title: str, x: str, y: str) -> tuple[Figure, Axes]:
    """Return a figure with labelled axes. It is not pyplot's, so it needs no screen."""
    figure = Figure((7, 4), layout="constrained")
    axes = figure.subplots()
    axes.set_title(title, loc="left", parse_math=False)
    axes.set_xlabel(x, parse_math=False)
    axes.set_ylabel(y, parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    return figure, axes


def histogram(distribution: Histogram, title: str, x: str, of: str, mean: str = "") -> Figure:
    """Return a distribution as bars, without its long tails. One that is no sample has a `mean`."""
    figure, axes = blank(title, x, f"share of {of}")
    amounts, counts = map(np.array, zip(*sorted(distribution.counts.items()), strict=True))
    least, most = distribution.percentile(2), distribution.percentile(99.8)
    least = max(amounts[0], least - (most - least) / 4)
    least = amounts[amounts >= least][0]
    grain: Any = (
        np.gcd.reduce(amounts.astype(int) - int(least)) or 1
        if np.all(amounts % 1 == 0)
        else (most - least) / _BARS or 1
    )
    width = grain * max(np.ceil((most - least) / grain / _BARS), 1)
    edges = np.arange(least - grain / 2, most + width, width)
    shares = np.histogram(amounts, edges, weights=counts)[0] / counts.sum()
    axes.bar(edges[:-1] + width / 2, shares, 0.9 * width, color=COLOURS[0])
    mean = mean or with_margin(distribution.mean, distribution.margin, False)
    axes.axvline(distribution.mean, color="black", linestyle="--", label=f"mean {mean}")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    if shares.sum() < 0.999:
        axes.set_xlabel(f"{x} ({1 - shares.sum():.1%} of {of} are off the chart)")
    axes.legend(frameon=False)
    return figure
