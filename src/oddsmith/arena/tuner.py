"""Searching the range of a rule for where a figure meets a goal, or is most or least."""

import time
from collections.abc import Callable
from fractions import Fraction
from itertools import groupby, pairwise
from math import inf, isfinite
from statistics import median
from typing import Any

from oddsmith.arena.limit import Reading
from oddsmith.arena.span import Span
from oddsmith.arena.tuning import MOST, Crossing, Goal, Tuning
from oddsmith.model.errors import NoAnswer, OddsmithError, TooLarge
from oddsmith.model.progress import Progress
from oddsmith.model.text import plain_number

_SCANNED = 40  # intervals
_QUICK = 3  # seconds, within which every whole number is scanned
_SAME = 1e-11  # as a share of the figure's size: how near is equal
_ROUNDING = 1e-14  # likewise
_JUMP = 1e-6  # likewise: how far from the goal a crossing must be, to be a jump
_SHARE = Fraction(382, 1000)  # of an interval, at which a golden section cuts it


class _Unanswered(Exception):
    """The game has no value at some point."""


class Tuner:
    """Scans a span, and then refines whatever may be an answer."""

    def __init__(
        self,
        read: Callable[[object], Reading],
        span: Span,
        progress: Progress,
        intervals: int = _SCANNED,
    ) -> None:
        self._read = read
        self._span = span
        self._progress = progress
        self._intervals = intervals
        self._values = dict[Fraction, float]()
        self._problems = dict[Fraction, OddsmithError]()
        self._last: Reading | None = None
        self._is_approximate = False

    def _value(self, at: Fraction) -> float:
        if at not in self._values and at not in self._problems:
            try:
                self._last = reading = self._read(self._span.word(at))
                if not isfinite(reading.value):
                    raise NoAnswer(f"The {reading.objective.words} is not finite.")
                self._values[at] = reading.value
                self._is_approximate |= reading.error is None
            except TooLarge:
                raise
            except OddsmithError as problem:
                self._problems[at] = problem
        if at in self._problems:
            raise _Unanswered
        return self._values[at]

    def run(self, goal: Goal) -> Tuning:
        """Return every crossing of a goal, or the extreme."""
        span = self._span
        self._scan()
        assert self._last
        notes = list[str]()
        if isinstance(goal, str):
            found = [self._extreme(1 if goal == MOST else -1)]
        else:
            found = self._crossings(goal, notes)
        for at, problem in sorted(self._problems.items(), key=lambda pair: pair[0])[:1]:
            others = (
                f" or at {len(self._problems) - 1} other values" if len(self._problems) > 1 else ""
            )
            notes.append(f"There is no value at {span.name}={plain_number(at)}{others}: {problem}")
        if self._is_approximate:
            notes.append("Approximate: the values have no proven bound.")
        return Tuning(span, goal, self._last, found, notes, self._is_approximate)

    def _scan(self) -> None:
        span = self._span
        count = self._intervals
        began = time.monotonic()
        points = (span.low + (span.high - span.low) * n / count for n in range(count + 1))
        scanned = list(dict.fromkeys(map(span.near, points)))
        for done, at in enumerate(scanned):
            self._progress("Scanning", done / len(scanned))
            self._try(self._value, at)
        if not self._values:
            raise self._problems[scanned[len(scanned) // 2]]
        # Whole numbers may differ by their remainders, which a scan would not show.
        steps = int((span.high - span.low) / (span.step or inf))
        is_quick = steps * (time.monotonic() - began) / len(scanned) < _QUICK
        step = 1
        while step < steps:  # failing that, small numbers are where most happens
            self._try(self._value, span.low + step * span.step)
            step += 1 if is_quick else 1 + step // 4
        for pair in pairwise(scanned):
            if len(failed := [at for at in pair if at in self._problems]) == 1:
                self._approach(sum(pair) - failed[0], failed[0])

    def _approach(self, known: Fraction, failed: Fraction) -> None:
        """Close in on where the game stops having a value, since it may change quickly there."""
        for _ in range(20):
            middle = self._span.near((known + failed) / 2)
            if self._try(self._value, middle) is None:
                failed = middle
            else:
                known = middle

    def _try(self, work: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return work(*arguments)
        except _Unanswered:
            return None

    @property
    def _size(self) -> float:
        return median(map(abs, self._values.values())) or 1.0

    def _found(self, at: Fraction, note: str = "") -> Crossing:
        return Crossing(
            int(at) if self._span.step and at.denominator == 1 else float(at),
            self._values[at],
            note,
        )

    def _peaks(self, sign: int) -> list[tuple[Fraction, Fraction, Fraction]]:
        """Return the points that stand above their neighbours, the highest first, with those."""
        points = sorted(self._values)
        padded = [points[0], *points, points[-1]]
        heights = {at: sign * self._values[at] for at in points}
        found = [
            (left, at, right)
            for left, at, right in zip(padded, points, padded[2:], strict=False)
            if heights[at] >= max(heights[left], heights[right])
            and heights[at] > min(heights[left], heights[right]) + _SAME * self._size
        ]
        return sorted(found, key=lambda peak: -heights[peak[1]])

    def _climb(self, sign: int, left: Fraction, top: Fraction, right: Fraction) -> None:
        """Close in on a peak by golden sections, which need no slope and keep to whole numbers."""
        span = self._span
        while right - left > (span.step or (span.high - span.low) / 10**9):
            far = left if top - left > right - top else right
            probe = span.near(top + (far - top) * _SHARE)
            if probe in (left, top, right):
                return
            if sign * self._value(probe) > sign * self._value(top):
                left, top, right = (left, probe, top) if probe < top else (top, probe, right)
            else:
                left, right = (probe, right) if probe < top else (left, probe)

    def _extreme(self, sign: int) -> Crossing:
        for peak in self._peaks(sign)[:5]:
            self._try(self._climb, sign, *peak)
        top = max(self._values, key=lambda at: sign * self._values[at])
        if self._span.step:
            least = sign * self._values[top] - 1e-3 * _SAME * self._size
            return self._found(
                min(at for at, value in self._values.items() if sign * value >= least)
            )
        return self._found(self._simplest(top, lambda value: sign * (self._values[top] - value)))

    def _simplest(self, at: Fraction, miss: Callable[[float], float], goal: float = 0) -> Fraction:
        """Return the shortest fraction or decimal near a point that misses by no more."""
        near = [at.limit_denominator(100), *(round(at, decimals) for decimals in range(3, 11))]
        for simple in near:
            is_close = abs(simple - at) < (self._span.high - self._span.low) / 10**4
            if is_close and self._span.low <= simple <= self._span.high:
                value = self._try(self._value, simple)
                if value is not None and miss(value) <= _ROUNDING * (abs(goal) or self._size):
                    return simple
        return at

    def _crossings(self, goal: float, notes: list[str]) -> list[Crossing]:
        def side(at: Fraction) -> int:
            gap = self._values[at] - goal
            return 0 if abs(gap) <= _SAME * (abs(goal) or self._size) else 1 if gap > 0 else -1

        # A peak between two scanned points may reach the goal, or cross it twice.
        for sign in (1, -1):
            for left, top, right in self._peaks(sign)[:5]:
                if side(top) == -sign and left < top < right:
                    self._try(self._climb, sign, left, top, right)
        points = sorted(self._values)
        found = list[Crossing]()
        for is_off, run in groupby(points, lambda at: bool(side(at))):
            if is_off:
                pairs = (pair for pair in pairwise(run) if side(pair[0]) != side(pair[1]))
                found += filter(None, (self._try(self._between, goal, *pair) for pair in pairs))
            else:
                found.append(self._met(goal, list(run)))
        if found:
            return list(dict.fromkeys(found))
        assert self._last
        least, most = map(plain_number, (min(self._values.values()), max(self._values.values())))
        missed = (
            f"At the {len(points):,} values of {self._span.name} that were tried, from "
            f"{plain_number(points[0])} to {plain_number(points[-1])}, the "
            f"{self._last.objective.words} is never {plain_number(goal)}: it runs from {least} "
            f"to {most}."
        )
        if not self._span.step:
            raise NoAnswer(f"{missed} Widen the range, or ask --for most or --for least.")
        notes.append(f"{missed} This is the nearest.")
        return [self._found(min(points, key=lambda at: abs(self._values[at] - goal)))]

    def _met(self, goal: float, run: list[Fraction]) -> Crossing:
        """Return the crossing for neighbouring points that are all at the goal."""
        span = self._span
        if run[-1] - run[0] >= (span.step or (span.high - span.low) / (2 * _SCANNED)):
            return self._found(run[0], f"and on to at least {plain_number(run[-1])}")
        nearest = min(run, key=lambda at: abs(self._values[at] - goal))
        is_peak = len(run) > 1
        return self._found(self._simplest(nearest, lambda v: abs(v - goal)) if is_peak else nearest)

    def _between(self, goal: float, low: Fraction, high: Fraction) -> Crossing:
        """Return the crossing between two points that lie on either side of the goal."""
        span = self._span
        if span.step:
            is_rising = self._value(low) < goal
            while high - low > span.step:
                middle = span.near((low + high) / 2)
                is_short = (self._value(middle) < goal) == is_rising
                low, high = (middle, high) if is_short else (low, middle)
            return self._found(min(low, high, key=lambda at: abs(self._values[at] - goal)))
        from scipy.optimize import brentq

        def exact(at: float) -> Fraction:
            return {float(low): low, float(high): high}.get(at) or Fraction(at).limit_denominator(
                int(1e9 / min(float(high), 1)) if low > 0 else 10**12
            )

        def gap(at: float) -> float:
            return self._value(exact(at)) - goal

        ends = (float(low), float(high))
        near = 1e-13 * float(high - low)
        root = exact(brentq(gap, *ends, xtol=near, rtol=1e-13, disp=False))
        miss = abs(self._value(root) - goal)
        if miss > _JUMP * max(self._size, abs(goal)):
            return self._found(root, "it jumps past the goal here")
        return self._found(self._simplest(root, lambda value: abs(value - goal) - miss, goal))
