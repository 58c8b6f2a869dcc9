"""The range of values that a user gives a rule."""

import re
from fractions import Fraction
from typing import NamedTuple

from oddsmith.model import typed
from oddsmith.model.declarations import read_fraction
from oddsmith.model.errors import BadInput, quoted

_NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:e[-+]?[0-9]+|/[0-9]+)?%?"
_RANGE = re.compile(rf"(.*?,)?\s*({_NUMBER})\s*\.\.\s*({_NUMBER})(?:\.\.([0-9]+))?\s*(,.*)?")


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
        if "..." in found.group():
            raise BadInput(f"{quoted(given)} has three dots. Use two, as in 0..1 or 0..0.1.")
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

    def around(self, at: float, reach: float) -> "Span":
        """Return the part that is within some reach of a point."""
        low, high = self.near(at - reach), self.near(at + reach)
        return self._replace(low=max(low, self.low), high=min(high, self.high))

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
