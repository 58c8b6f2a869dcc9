"""Fitting a table that chooses between two actions by one threshold, which depends on a feature."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oddsmith.guide.rule_lists import WIDEST, ListedRule, Numbers

_MOST_VALUES = 150  # of a feature; more are grouped
_MOST_PAIRS = 6  # of features: those that are fitted, after a glance at all
_FEW_BANDS = 12  # for that glance


class Band(NamedTuple):
    """A range of one feature, and the range of another in which to take the action, if any."""

    least: int
    most: int
    taken: tuple[int, int] | None

    def among(self, values: list[int]) -> "Band":
        """Return the same band, which names its value if it holds just one of some."""
        held = [value for value in values if self.least <= value <= self.most]
        return self._replace(least=held[0], most=held[0]) if len(held) == 1 else self


class ThresholdTable(NamedTuple):
    """Features and actions are given by their numbers."""

    banded: int
    tested: int
    action: int
    bands: list[Band]

    @property
    def rules(self) -> list[ListedRule]:
        """The same as a list of rules."""
        return [
            *(
                ListedRule(self.action, {self.banded: (least, most), self.tested: taken})
                for least, most, taken in self.bands
                if taken
            ),
            ListedRule(1 - self.action, {}),
        ]


def threshold_tables(
    features: Numbers,
    pairs: list[tuple[int, int]],
    costs: Numbers,
    weights: Numbers,
    most_bands: int,
) -> Iterator[ThresholdTable]:
    """Yield the best tables of each length, for some pairs of a feature to band and one to test.

    The arrays are as for a `Fitter` of two actions.
    """
    extra = np.nan_to_num(costs[:, 0] - costs[:, 1]) * weights  # of the first action
    grouped = [_grouped(values) for values in features.T]

    def losses(banded: int, tested: int, action: int) -> Numbers:
        """Return by band and threshold what taking an action from that threshold on adds."""
        (firsts, bands), (leasts, places) = grouped[banded], grouped[tested]
        shape = len(firsts), len(leasts) + 1
        sums = np.bincount(bands * shape[1] + places, extra, shape[0] * shape[1]).reshape(shape)
        from_on = np.cumsum(sums[:, ::-1], axis=1)[:, ::-1]
        return np.asarray(sums.sum(axis=1, keepdims=True) - from_on if action else from_on)

    def glance(kind: tuple[int, int, int]) -> float:
        by_band = losses(*kind)
        firsts = np.unique(np.linspace(0, len(by_band), _FEW_BANDS, endpoint=False).astype(int))
        return float(np.add.reduceat(by_band, firsts).min(axis=1).sum() + by_band.min(axis=1).sum())

    pairs = [(a, b) for a, b in pairs if a != b and min(len(grouped[n][0]) for n in (a, b)) > 1]
    kinds = [(*pair, action) for pair in pairs for action in range(2)]
    for banded, tested, action in sorted(kinds, key=glance)[: 2 * _MOST_PAIRS]:
        firsts, leasts = (
            [-WIDEST, *grouped[n][0][1:].tolist(), WIDEST + 1] for n in (banded, tested)
        )
        for bands in _best_bands(losses(banded, tested, action), most_bands):
            rows = [
                Band(
                    firsts[a], firsts[b] - 1, (leasts[at], WIDEST) if leasts[at] < WIDEST else None
                )
                for a, b, at in bands
            ]
            yield ThresholdTable(banded, tested, action, rows)


def _grouped(values: Numbers) -> tuple[Numbers, Numbers]:
    """Return the first value in each group of a feature's, and the group of each position."""
    distinct = np.unique(values)
    firsts = distinct[:: -(-len(distinct) // _MOST_VALUES)]
    return firsts, np.searchsorted(firsts, values, "right") - 1


def _best_bands(losses: Numbers, most: int) -> Iterator[list[tuple[int, int, int]]]:
    """Yield the best way to cut some rows into two bands, three and so on, while that gains.

    A band is its first row, the row after its last, and its threshold.
    """
    before = np.vstack([np.zeros(losses.shape[1]), losses.cumsum(axis=0)])
    by_band = before[None] - before[:, None]
    least = np.where(np.tri(len(before), dtype=bool), np.inf, by_band.min(axis=-1))
    so_far = least[0]
    starts = [np.zeros(len(before), int)]
    for _ in range(min(most, len(losses)) - 1):
        totals = so_far[:, None] + least
        if totals[:, -1].min() > so_far[-1] - 1e-13 * np.abs(losses).sum():
            return
        so_far = totals.min(axis=0)
        starts.append(totals.argmin(axis=0))
        bands = list[tuple[int, int, int]]()
        end = len(losses)
        for by_end in reversed(starts):
            first = int(by_end[end])
            bands.insert(0, (first, end, int(by_band[first, end].argmin())))
            end = first
        yield bands
