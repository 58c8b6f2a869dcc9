"""The best mixed strategies of two players, as a linear programme in sequence form.

A situation is an information set, and a sequence is one of its moves, with the player's own moves
that lead to it. A side is a player. A plan gives each sequence the product of its player's own
chances along it. The payoff is linear in each player's plan (Koller, Megiddo and von Stengel,
1994).
"""

from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq
from scipy import sparse
from scipy.optimize import linprog

from oddsmith.graph.graph import Numbers
from oddsmith.kernels.compiling import awaited, in_background
from oddsmith.model.errors import NoAnswer
from oddsmith.model.progress import Progress

# How to choose among optimal plans: any, those that win the most from a player who chooses at
# random, or those that play every sequence that any of them does.
ANY, EXPLOITING, WIDEST = range(3)

_TOLERANCES = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
_ZERO = 1e-11
_TIGHT = 1e-9
_LARGE = 10_000  # sequences


class SequenceForm(NamedTuple):
    """Sequences 0 and 1 are the two sides' empty ones, and each has a situation of its own."""

    situations: Numbers  # by sequence
    parents: Numbers  # by situation after those two: the sequence that leads to it
    sides: Numbers  # by situation
    at_random: Numbers  # the plans of players who choose every move with equal chances
    # By term: a mover's sequence, the other's, and what the mover gets if both are played.
    own: Numbers
    other: Numbers
    payoffs: Numbers
    tie_breaks: Numbers  # payoffs that are used only to choose among optimal plans


class Programme:
    """The linear programme. Its unknowns are the plans, and a bound on each situation's value."""

    def __init__(self, form: SequenceForm, progress: Progress) -> None:
        self._form = form
        self._progress = progress
        self._count = len(form.situations)
        sets = len(form.sides)
        entries = np.repeat([1.0, -1.0], [self._count, sets - 2])
        places = (
            np.append(form.situations, np.arange(2, sets)),
            np.append(np.arange(self._count), form.parents),
        )
        self._sums = sparse.csr_array((entries, places), (sets, self._count))
        self._totals = (np.arange(sets) < 2).astype(float)
        # A row for each sequence: playing it gains no more than its situation is held to.
        self._limits = sparse.hstack([self._matrix(form.payoffs), self._sums.T], format="csr")

    def plans(self, manner: int) -> Numbers:
        """Return optimal plans, chosen in some manner."""
        unknowns = self._optimal if manner == ANY else self._exploiting
        unknowns = self._widest(unknowns) if manner == WIDEST else unknowns
        if self._form.payoffs.dtype == object:
            return self._in_fractions(unknowns)
        plans = unknowns[: self._count]
        return np.where(plans > _ZERO, plans, 0)

    @cached_property
    def _optimal(self) -> Numbers:
        """The unknowns, as solved for side 0. The other's are the duals."""
        is_first = self._form.sides[self._form.situations] == 0
        sets = self._form.sides == 0
        used = np.append(is_first, ~sets)
        gains = np.eye(1, len(used), self._count + 1)[0]
        found = self._run(gains, used, ~is_first, np.zeros_like(is_first), sets)
        if not found.success:
            raise NoAnswer(f"The linear programme was not solved: {found.message}")
        unknowns = np.zeros(len(used))
        unknowns[used] = found.x
        unknowns[~used] = np.append(-found.ineqlin.marginals, found.eqlin.marginals)
        return unknowns

    @cached_property
    def _exploiting(self) -> Numbers:
        return self._optimal_for(self._matrix(self._form.tie_breaks) @ self._form.at_random)

    def _widest(self, unknowns: Numbers) -> Numbers:
        found = [unknowns]
        while True:
            is_unplayed = np.max(found, axis=0)[: self._count] <= _TIGHT
            found.append(self._optimal_for(is_unplayed.astype(float)))
            if not np.any(found[-1][: self._count][is_unplayed] > _TIGHT):
                return np.asarray(np.mean(found[:-1], axis=0))

    def _optimal_for(self, gains: Numbers) -> Numbers:
        """Return the optimal unknowns that gain most, by sequence.

        A plan stays optimal if it plays only best replies, and keeps the other's so too.
        """
        optimal = self._optimal
        sets = np.ones(len(self._totals), bool)
        is_played = optimal[: self._count] > _ZERO
        is_best = self._limits @ optimal > -_TIGHT
        used = np.append(is_best, sets)
        found = self._run(np.append(gains, 0 * sets), used, ~is_played, is_played, sets)
        if not found.success:
            return optimal
        unknowns = np.zeros(len(used))
        unknowns[used] = found.x
        return unknowns

    def _matrix(self, payoffs: Numbers) -> Any:
        """Return what each sequence gets against each of the other side's."""
        places = (self._form.own, self._form.other)
        shape = (self._count, self._count)
        as_movers = sparse.csr_array((payoffs.astype(float), places), shape)
        return as_movers - as_movers.T

    def _run(
        self, gains: Numbers, used: Numbers, at_most: Numbers, equal: Numbers, sets: Numbers
    ) -> Any:
        """Maximise over the `used` unknowns, with some rows of the limits and some of the sums."""
        sums = self._sums.copy()
        sums.resize((len(sets), len(used)))
        equations = sparse.vstack([sums[sets], self._limits[equal]], format="csr")[:, used]
        lowest = np.where(np.arange(len(used)) < self._count, 0, -np.inf)[used]

        def solve() -> Any:
            return linprog(
                -gains[used],
                self._limits[at_most][:, used],
                np.zeros(at_most.sum()),
                equations,
                np.append(self._totals[sets], np.zeros(equal.sum())),
                np.column_stack([lowest, np.full(len(lowest), np.inf)]),
                "highs-ds",
                options=_TOLERANCES,
            )

        if self._count < _LARGE:
            return solve()
        return awaited(in_background(solve), lambda: self._progress("Solving", None)).result()

    def _in_fractions(self, unknowns: Numbers) -> Numbers:
        """Return the plans that meet exactly whatever the floats meet with equality."""
        form, count = self._form, self._count
        is_played = (unknowns[:count] > _ZERO).tolist()
        is_tight = abs(self._limits @ unknowns) < _TIGHT
        is_tight[:2] = False
        limits = {int(row): dict[int, Any]() for row in np.flatnonzero(is_tight)}
        for own, other, payoff in zip(
            form.own.tolist(), form.other.tolist(), form.payoffs, strict=True
        ):
            for row, column, entry in ((own, other, payoff), (other, own, -payoff)):
                if row in limits and is_played[column] and entry:
                    limits[row][column] = entry + limits[row].get(column, 0)
        sums = [{_ONE: -1} if total else {} for total in self._totals]
        entries = self._sums.tocoo()
        for situation, sequence, entry in zip(
            *(a.tolist() for a in (*entries.coords, entries.data)), strict=True
        ):
            if is_played[sequence]:
                sums[situation][sequence] = int(entry)
            if sequence in limits:
                limits[sequence][count + situation] = int(entry)
        values = _solved([*sums, *limits.values()], unknowns)
        return np.array([values.get(n, fmpq()) for n in range(count)], object)


_ONE = -1  # in place of an unknown, for an equation's constant term


def _solved(equations: list[dict[int, Any]], near: Numbers) -> dict[int, fmpq]:
    """Solve linear equations whose terms each add up to 0. A free unknown stays near its float."""
    pivots = dict[int, dict[int, fmpq]]()
    ranks = dict[int, int]()
    for equation in sorted(equations, key=len):
        row = {unknown: fmpq(entry) for unknown, entry in equation.items() if entry}
        while known := [unknown for unknown in row if unknown in pivots]:
            for unknown in sorted(known, key=ranks.__getitem__):
                weight = row.pop(unknown, 0)
                for other, entry in pivots[unknown].items() if weight else ():
                    row[other] = entry * weight + row.get(other, 0)
                    if not row[other]:
                        del row[other]
        if (pivot := max(row, default=_ONE)) != _ONE:
            weight = -row.pop(pivot)
            ranks[pivot] = len(ranks)
            pivots[pivot] = {unknown: entry / weight for unknown, entry in row.items()}
    values = {_ONE: fmpq(1)}
    for pivot, row in reversed(pivots.items()):
        for free in row.keys() - values.keys():
            values[free] = nearest(near[free])
        values[pivot] = sum((entry * values[unknown] for unknown, entry in row.items()), fmpq())
    return values


def nearest(number: float) -> fmpq:
    """Return the short fraction that a float may stand for."""
    return fmpq(*Fraction(number).limit_denominator(10**6).as_integer_ratio())
