"""The chance of each total, in a graph with one move for each position."""

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from math import ceil, gcd, isclose, lcm, log, log1p
from typing import Any, NamedTuple

import numpy as np

from oddsmith.graph.graph import Graph, Numbers
from oddsmith.graph.matches.chain import Amounts
from oddsmith.model.progress import Progress

NEGLIGIBLE = 1e-12  # the chance of all the totals that are left out of an endless list
_FINEST = 2**40  # the most units in a total; finer amounts are rounded
_MOST_STATES = 2_000_000  # pairs of a position and a total so far
_MOST_ROUNDS = 20_000  # totals so far, in a game with loops
_MOST_WORK = 5e9  # outcomes that are followed, over all rounds
_WINDOW = 120  # totals; a multiple of every short period
_SMALL = 20_000  # positions


class Distribution(NamedTuple):
    """The chance of each total in order, and of those that are not listed."""

    chances: list[tuple[Any, float]]
    rest: float
    beyond: Callable[[float], float | None] | None  # see `Spread`
    caveat: str  # why it is approximate, if it is


def distribution(graph: Graph, amounts: Amounts, progress: Progress) -> Distribution:
    """Return the distribution of the total of some amounts, from position 0."""
    values = [Fraction(value) for value in amounts.values]
    unit = Fraction(gcd(*(v.numerator for v in values)) or 1, lcm(*(v.denominator for v in values)))
    largest = max(map(abs, values)) * min(len(graph.positions), 1000)
    is_rounded = largest > unit * _FINEST
    unit = largest / _FINEST if is_rounded else unit
    steps = np.array([round(value / unit) for value in values])[amounts.numbers]

    goes_on = graph.targets >= 0
    has_loops = np.any(graph.targets[goes_on] <= graph.owners[goes_on])
    is_one_round = len(graph.positions) > _SMALL and not steps[goes_on].any()
    rest, beyond, caveat = 0.0, None, ""
    if has_loops or is_one_round:
        rounds = _Rounds(graph, steps)
        totals, chances = rounds.run(progress)
        rest, tail = rounds.rest, rounds.tail
        beyond = tail and (lambda share: tail(share) * float(unit))
        if rest > NEGLIGIBLE and not rounds.is_final:
            caveat = "Approximate: the values that are not listed may add to the listed chances."
    else:
        totals, chances, grain = _move_by_move(graph, steps, progress)
        if grain > 1:
            caveat = "Approximate: there are so many totals that they are rounded as they grow."
    by_total: dict[Any, float] = {}
    for total, chance in zip(totals.tolist(), chances.tolist(), strict=True):
        exact = total * unit.numerator
        shown = exact / unit.denominator if exact % unit.denominator else exact // unit.denominator
        shown = float(f"{shown:.8g}") if is_rounded else shown
        by_total[shown] = by_total.get(shown, 0) + chance
    return Distribution(list(by_total.items()), rest, beyond, caveat)


def _merged(keys: Numbers, chances: Numbers) -> tuple[Numbers, Numbers]:
    """Return the different keys in order, and the sum of the chances of each."""
    if len(keys) and np.ptp(keys) < 8 * len(keys):  # then counting is far quicker than sorting
        sums = np.bincount(keys - keys.min(), chances)
        return np.flatnonzero(sums) + keys.min(), sums[sums > 0]
    distinct, which = np.unique(keys, return_inverse=True)
    sums = np.bincount(which, chances)
    return distinct[sums > 0], sums[sums > 0]


def _move_by_move(graph: Graph, steps: Numbers, progress: Progress) -> tuple[Numbers, Numbers, int]:
    """Return the totals of a game with no loop, their chances, and the unit they are rounded to."""
    nodes = np.zeros(1, int)
    totals = np.zeros(1, int)
    chances = np.ones(1)
    grain = 1
    weights = graph.chances
    ended = list[tuple[Numbers, Numbers]]()
    widest = np.diff(graph.edge_starts)
    while len(nodes):
        edges, sizes = graph.edges_of(nodes)
        nodes = graph.targets[edges]
        totals = np.repeat(totals, sizes) + steps[edges]
        chances = np.repeat(chances, sizes) * weights[edges]
        goes_on = nodes >= 0
        if not goes_on.all():
            ended.append(_merged(totals[~goes_on], chances[~goes_on]))
            nodes = nodes[goes_on]
            totals = totals[goes_on]
            chances = chances[goes_on]
        while len(nodes) > 1:
            grains = (totals + grain // 2) // grain
            least = grains.min()
            width = np.ptp(grains) + 1
            first = nodes.min()
            if int(width) * int(np.ptp(nodes)) > 2**62:
                grain *= 4
                continue
            keys, chances = _merged(
                (nodes - first).astype(np.int64) * width + grains - least, chances
            )
            nodes = keys // width + first
            totals = (keys % width + least) * grain
            if widest[nodes].sum() <= max(4 * _MOST_STATES, 4 * len(weights)) or width < 1000:
                break
            grain *= 4
        if len(edges) > 100_000:
            progress("Finding the chances", None)
    return *_merged(*map(np.concatenate, zip(*ended, strict=True))), grain


class _Rounds:
    """Finds the distribution in a game with loops.

    Each round takes the games that have one total so far, and follows them until that changes.
    """

    def __init__(self, graph: Graph, steps: Numbers) -> None:
        from scipy import sparse

        count = len(graph.positions)
        owners = graph.owners
        targets = graph.targets
        chances = graph.chances
        goes_on = targets >= 0
        stays = (targets == owners) & (steps == 0)
        # As a sum of chances and not 1 less that of staying, a rare way out keeps its precision.
        chances = chances / np.bincount(owners, chances * ~stays, count)[owners]

        def matrix(rows: Numbers, is_kept: Numbers, height: int = count) -> Any:
            return sparse.csr_array((chances[is_kept], (rows, owners[is_kept])), (height, count))

        self._onward = {
            step: matrix(targets[kept], kept)
            for step in {0, *np.unique(steps[goes_on]).tolist()}
            for kept in [goes_on & ~stays & (steps == step)]
        }
        self._same = self._onward.pop(0)
        self._lasts, rows = np.unique(steps[~goes_on], return_inverse=True)
        self._endings = matrix(rows, ~goes_on, len(self._lasts))
        signs = {step > 0 for step in self._onward}
        self._way = 0 if len(signs) > 1 else -1 if False in signs else 1
        self._most_rounds = min(_MOST_ROUNDS, _MOST_WORK / (len(steps) + count * len(self._onward)))
        self._is_factored = count <= _SMALL
        self.is_final = bool(self._way) and np.ptp(self._lasts) <= 1
        """Whether later rounds can add nothing to the totals that are listed."""
        self.rest = 1.0
        self.tail: Callable[[float], float] | None = None

    def run(self, progress: Progress) -> tuple[Numbers, Numbers]:
        """Return the totals and their chances."""
        waiting = {0: np.eye(1, self._same.shape[0])[0]}
        sizes = {0: 1.0}
        totals = list[int]()
        ended = list[Numbers]()
        while self.rest > NEGLIGIBLE and len(totals) < self._most_rounds and not self.tail:
            total = min(sizes, key=lambda each: self._way * each if self._way else -sizes[each])
            arrivals = self._arrivals(waiting.pop(total))
            del sizes[total]
            for step, onward in self._onward.items():
                if (later := onward @ arrivals).any():
                    waiting[total + step] = later = later + waiting.get(total + step, 0)
                    sizes[total + step] = later.sum()
            totals.append(total)
            ended.append(self._endings @ arrivals)
            self.rest = float(sum(sizes.values()))
            if len(totals) % (4 * _WINDOW) == 0:
                self._look_for_tail(totals, ended)
            progress("Finding the chances", min(log(self.rest + 1e-300) / log(NEGLIGIBLE), 1))
        found, chances = _merged(np.add.outer(totals, self._lasts).ravel(), np.ravel(ended))
        if self.is_final and sizes:
            is_done = self._way * found < min(
                self._way * (n + last) for n in sizes for last in self._lasts
            )
            self.rest += float(chances[~is_done].sum())
            return found[is_done], chances[is_done]
        return found, chances

    def _arrivals(self, entering: Numbers) -> Numbers:
        """Return how often games come to each position before their totals change."""
        arrivals, here = entering, entering
        for _ in range(0 if self._is_factored and self._same.nnz else 1000):
            here = self._same @ here
            if here.sum() <= 1e-16 * entering.sum():
                return arrivals
            arrivals = arrivals + here
        self._is_factored = True
        return np.asarray(self._factors.solve(entering).clip(0))

    @cached_property
    def _factors(self) -> Any:
        from scipy import sparse
        from scipy.sparse.linalg import splu

        return splu((sparse.eye_array(self._same.shape[0]) - self._same).tocsc())

    def _look_for_tail(self, totals: list[int], ended: list[Numbers]) -> None:
        """Stop listing a very long tail, if games have come to end at a steady rate."""
        earlier, later = np.reshape(ended[-2 * _WINDOW :], (2, -1)).sum(axis=1)
        if not (self.is_final and self._way > 0 and later):
            return
        rest = self.rest
        last = totals[-1] + int(self._lasts[-1])
        rate = log1p(later / rest)
        is_long = log(rest / NEGLIGIBLE) / rate * _WINDOW > _MOST_ROUNDS
        if is_long and isclose(rate, log1p(earlier / (rest + later)), rel_tol=1e-9):
            width = totals[-1] - totals[-1 - _WINDOW]
            self.tail = lambda share: last + ceil(log(rest / (1 - share)) / rate * width)
