"""The value of a rule at which a figure of a game is what is wanted."""

import re
from collections.abc import Callable
from fractions import Fraction
from itertools import groupby, pairwise
from math import isfinite
from typing import Any, NamedTuple

from oddsmith.arena.limit import Reading
from oddsmith.arena.wording import paragraphs
from oddsmith.model import typed
from oddsmith.model.declarations import read_fraction
from oddsmith.model.errors import BadInput, NoAnswer, OddsmithError, TooLarge, quoted
from oddsmith.model.progress import Progress
from oddsmith.model.text import Printed, columns, digits, plain_number, wrapped

MOST, LEAST = "most", "least"
Goal = float | str

_NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:e[-+]?[0-9]+|/[0-9]+)?%?"
_RANGE = re.compile(rf"(.*?,)?\s*({_NUMBER})\s*\.\.\s*({_NUMBER})(?:\.\.([0-9]+))?\s*(,.*)?")
_SCANNED = 40  # intervals
_SAME = 1e-11  # as a share of the figure's size: how near is equal
_JUMP = 1e-6  # likewise: how far from the goal a crossing must be, to be a jump
_SHARE = Fraction(382, 1000)  # of an interval, at which a golden section cuts it


class Span(NamedTuple):
    """The values that a rule may take, and any entries of a list before and after it."""

    name: str
    low: Fraction
    high: Fraction
    step: int  # 0 unless they are whole numbers
    before: str = ""
    after: str = ""

    @classmethod
    def read(cls, name: str, given: object, is_fractional: bool, step: int = 1) -> "Span":
        """Return a span from text such as `0..1`, `300..600..50` or `0,0..20`."""
        if not (found := _RANGE.fullmatch(str(given).strip())):
            raise BadInput(f"Write the range as {name}=LOW..HIGH, as in 0..1, not {quoted(given)}.")
        before, *ends, own_step, after = found.groups("")
        for part in re.split("[,.]", before + after):
            typed.refuse_split_thousands(part)
        typed.refuse_split_thousands(ends[0])
        low, high = sorted(read_fraction(name, end) for end in ends)
        if low == high:
            raise BadInput(f"The range of {name} needs two different ends.")
        is_whole = low.denominator == high.denominator == 1 and not is_fractional
        step = typed.number("The step", own_step, 1) if own_step else step * is_whole
        return cls(name, low, high, step, before, after)

    def word(self, at: Fraction) -> object:
        """Return the rule's value as it is given to a game."""
        plain = int(at) if at.denominator == 1 else at
        return f"{self.before}{plain}{self.after}" if self.before or self.after else plain

    def near(self, at: Fraction | float) -> Fraction:
        """Return the nearest value that the rule may take. Short fractions are quicker to solve."""
        if self.step:
            steps = min(round((at - self.low) / self.step), (self.high - self.low) // self.step)
            return self.low + steps * self.step
        return Fraction(at).limit_denominator(int(1e7 / min(float(self.high - self.low), 1)))


class Crossing(NamedTuple):
    """A value of the rule, and the figure there."""

    at: float
    value: float
    note: str = ""


class Tuning(Printed):
    """Where a figure meets a goal. `at` and `value` are those of the first, or of the nearest."""

    def __init__(
        self,
        span: Span,
        goal: Goal,
        last: Reading,
        found: list[Crossing],
        notes: list[str],
        approximate: bool,
    ) -> None:
        self._span, self._notes, self.measure = span, notes, last.objective
        self.rules, self.rule, self.goal, self.crossings = last.rules, span.name, goal, found
        self.approximate = approximate
        is_nearest = span.step and not isinstance(goal, str)
        best = min(
            found, key=lambda each: abs(each.value - float(goal)) if is_nearest else bool(each.note)
        )
        self.at, self.value = best.at, best.value

    def as_json(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        settings = self.rules.settings()
        return {
            **{
                name: getattr(self, name) for name in ("rule", "goal", "at", "value", "approximate")
            },
            "crossings": [each._asdict() for each in self.crossings],
            "notes": self._notes,
            "objective": self.measure.name,
            "rules": settings | {self.rule: self.at} if self.rule in settings else settings,
        }

    def __str__(self) -> str:
        goal, span = self.goal, self._span
        wanted = f"the {goal}" if isinstance(goal, str) else plain_number(goal)
        ends = f"{plain_number(span.low)} to {plain_number(span.high)}"
        rows = [
            (f"{span.before}{at:.10g}{span.after}", digits(value, None), note)
            for at, value, note in self.crossings
        ]
        return paragraphs(
            f"{self.rules.name}: {span.name} from {ends}, for {wanted}",
            columns([(span.name, self.measure.words, ""), *rows], ">><"),
            list(map(wrapped, self._notes)),
        )


def goal_of(given: object) -> Goal:
    """Return what `--for` asks for."""
    if (word := str(given).strip().lower()) in (MOST, LEAST):
        return word
    try:
        return float(
            read_fraction("--for", word.replace(",", "") if typed.is_number(word) else given)
        )
    except BadInput as error:
        if typed.is_numeral(word):
            raise
        raise BadInput(f"{error} It may also be most or least.") from None


class _Unanswered(Exception):
    """The game has no value at some point."""


class Tuner:
    """Scans a span, and then refines whatever may be an answer."""

    def __init__(self, read: Callable[[object], Reading], span: Span, progress: Progress) -> None:
        self._read, self._span, self._progress = read, span, progress
        self._values, self._problems = dict[Fraction, float](), dict[Fraction, OddsmithError]()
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
        points = (span.low + (span.high - span.low) * n / _SCANNED for n in range(_SCANNED + 1))
        scanned = list(dict.fromkeys(map(span.near, points)))
        for done, at in enumerate(scanned):
            self._progress("Scanning", done / len(scanned))
            self._try(self._value, at)
        if not self._values or not self._last:
            raise self._problems[scanned[len(scanned) // 2]]
        notes = list[str]()
        if isinstance(goal, str):
            found = [self._extreme(1 if goal == MOST else -1)]
        else:
            found = self._crossings(goal, notes)
        for at, problem in sorted(self._problems.items(), key=lambda pair: pair[0])[:1]:
            others = f" or at {len(self._problems) - 1} other values" * (len(self._problems) > 1)
            notes.append(f"There is no value at {span.name}={plain_number(at)}{others}: {problem}")
        notes += ["Approximate: the values have no proven bound."] * self._is_approximate
        return Tuning(span, goal, self._last, found, notes, self._is_approximate)

    def _try(self, work: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return work(*arguments)
        except _Unanswered:
            return None

    @property
    def _size(self) -> float:
        return max(map(abs, self._values.values())) or 1.0

    def _found(self, at: Fraction, note: str = "") -> Crossing:
        return Crossing(
            int(at) if self._span.step and at.denominator == 1 else float(at),
            self._values[at],
            note,
        )

    def _peaks(self, sign: int) -> list[tuple[Fraction, Fraction, Fraction]]:
        """Return the points that stand above their neighbours, the highest first, with those."""
        points = sorted(self._values)
        padded, heights = (
            [points[0], *points, points[-1]],
            {at: sign * self._values[at] for at in points},
        )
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
        return self._found(
            self._simplest(top, lambda value: sign * (self._values[top] - value), 1e-14)
        )

    def _simplest(self, at: Fraction, miss: Callable[[float], float], doubt: float) -> Fraction:
        """Return the shortest fraction or decimal near a point that does as well, but for doubt."""
        near = [at.limit_denominator(100), *(round(at, decimals) for decimals in range(3, 11))]
        for simple in near:
            is_close = abs(simple - at) < (self._span.high - self._span.low) / 10**4
            if is_close and self._span.low <= simple <= self._span.high:
                value = self._try(self._value, simple)
                if value is not None and miss(value) <= doubt * self._size:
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
        points, found = sorted(self._values), list[Crossing]()
        for is_off, run in groupby(points, lambda at: bool(side(at))):
            first, *others = run
            if is_off:
                pairs = [
                    pair for pair in pairwise([first, *others]) if side(pair[0]) != side(pair[1])
                ]
                found += filter(None, (self._try(self._between, goal, *pair) for pair in pairs))
            elif others and others[-1] - first >= (self._span.high - self._span.low) / (
                2 * _SCANNED
            ):
                found.append(self._found(first, f"and on to at least {plain_number(others[-1])}"))
            else:
                nearest = min([first, *others], key=lambda at: abs(self._values[at] - goal))
                found.append(
                    self._found(
                        self._simplest(nearest, lambda v: abs(v - goal), 1e-14)
                        if others and not self._span.step
                        else nearest
                    )
                )
        if found:
            return list(dict.fromkeys(found))
        assert self._last
        least, most = map(plain_number, (min(self._values.values()), max(self._values.values())))
        missed = (
            f"The {self._last.objective.words} is never {plain_number(goal)} in that range: it "
            f"runs from {least} to {most}."
        )
        if not self._span.step:
            raise NoAnswer(f"{missed} Widen the range, or ask --for most or --for least.")
        notes.append(f"{missed} This is the nearest.")
        return [self._found(min(points, key=lambda at: abs(self._values[at] - goal)))]

    def _between(self, goal: float, low: Fraction, high: Fraction) -> Crossing:
        """Return the crossing between two points that lie on either side of the goal."""
        span = self._span
        if span.step:
            is_rising = self._value(low) < goal
            while high - low > span.step:
                middle = span.near((low + high) / 2)
                low, high = (
                    (middle, high) if (self._value(middle) < goal) == is_rising else (low, middle)
                )
            return self._found(min(low, high, key=lambda at: abs(self._values[at] - goal)))
        from scipy.optimize import brentq

        def exact(at: float) -> Fraction:
            return {float(low): low, float(high): high}.get(at) or Fraction(at).limit_denominator(
                int(1e9 / min(float(high), 1)) if low > 0 else 10**12
            )

        def gap(at: float) -> float:
            return self._value(exact(at)) - goal

        root = exact(
            brentq(
                gap, float(low), float(high), xtol=1e-13 * float(high - low), rtol=1e-13, disp=False
            )
        )
        miss = abs(self._value(root) - goal)
        if miss > _JUMP * self._size:
            return self._found(root, "it jumps past the goal here")
        return self._found(self._simplest(root, lambda value: abs(value - goal) - miss, 1e-14))
