"""Ratios of polynomials in one variable: their arithmetic, their fitting, and their roots."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from flint import ctx, fmpq, fmpq_poly, fmpz_poly

_SPARE = 2  # points that a fitted ratio must also pass through
_BITS = 160  # of an irrational root
_X = fmpq_poly([0, 1])


class Ratio:
    """A ratio of polynomials, in lowest terms and with 1 as the bottom's leading coefficient."""

    __slots__ = ("bottom", "top")

    def __init__(self, top: fmpq_poly | fmpq | int = 0, bottom: fmpq_poly | int = 1) -> None:
        top, bottom = fmpq_poly(top), fmpq_poly(bottom)
        if not bottom.is_one():
            if bottom.is_zero():
                raise ZeroDivisionError
            common = top.gcd(bottom)
            common *= bottom.leading_coefficient()
            top, bottom = top // common, bottom // common
        self.top = top
        self.bottom = bottom

    def __add__(self, other: "Ratio | int") -> "Ratio":
        other = _as_ratio(other)
        if self.bottom == other.bottom:
            return Ratio(self.top + other.top, self.bottom)
        return Ratio(self.top * other.bottom + other.top * self.bottom, self.bottom * other.bottom)

    def __mul__(self, other: "Ratio | int") -> "Ratio":
        other = _as_ratio(other)
        return Ratio(self.top * other.top, self.bottom * other.bottom)

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: "Ratio | int") -> "Ratio":
        return self + other * -1

    def __rsub__(self, other: int) -> "Ratio":
        return self * -1 + other

    def __truediv__(self, other: "Ratio | int") -> "Ratio":
        other = _as_ratio(other)
        return Ratio(self.top * other.bottom, self.bottom * other.top)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ratio) and (self.top, self.bottom) == (other.top, other.bottom)

    def __hash__(self) -> int:
        return hash((*self.top.coeffs(), *self.bottom.coeffs()))

    def __call__(self, at: fmpq) -> fmpq:
        return self.top(at) / self.bottom(at)

    def written(self, name: str) -> str:
        """Return it as Python, with whole coefficients."""
        top = self.top.numer() * self.bottom.denom()
        bottom = self.bottom.numer() * self.top.denom()
        common = top.gcd(bottom)
        over, under = (written(part // common, name) for part in (top, bottom))
        if under == "1":
            return over
        is_plain = re.fullmatch(r"(\w+|\([^()]*\))(\*\*[0-9]+)?", under)
        return f"{_as_factor(over)}/{under if is_plain else f'({under})'}"


def _as_ratio(number: Ratio | int) -> Ratio:
    return number if isinstance(number, Ratio) else Ratio(number)


def _as_factor(text: str) -> str:
    """Return text in brackets if it is a sum."""
    depth = 0
    for letter in text:
        depth += (letter == "(") - (letter == ")")
        if letter == " " and not depth:
            return f"({text})"
    return text


def written(polynomial: fmpz_poly, name: str) -> str:
    """Return a polynomial as Python: as a product, if that is no longer than its sum."""
    whole = _sum(polynomial, name)
    constant, factors = polynomial.factor()
    parts = []
    for factor, power in factors:
        if factor[0] < 0:  # as in 1 - p
            factor = -factor
            constant = constant * (-1) ** power
        parts.append(_as_factor(_sum(factor, name)) + (f"**{power}" if power > 1 else ""))
    product = {1: "", -1: "-"}.get(int(constant), f"{constant}*") + "*".join(parts)
    return product if parts and len(product) <= len(whole) else whole


def _sum(polynomial: fmpz_poly, name: str) -> str:
    text = ""
    for power, coefficient in enumerate(polynomial.coeffs()):
        if coefficient:
            factors = [str(abs(coefficient))] if abs(coefficient) != 1 or not power else []
            if power > 0:
                factors.append(name + (f"**{power}" if power > 1 else ""))
            sign = "-" if coefficient < 0 else "+"
            text += (f" {sign} " if text else sign.strip("+")) + "*".join(factors)
    return text or "0"


def fitted(points: Sequence[fmpq], values: Sequence[fmpq]) -> Ratio | None:
    """Return a ratio through some points, by Cauchy interpolation.

    There is none unless it has so few coefficients that `_SPARE` of the points serve as a check.
    """
    through, product = fmpq_poly(), fmpq_poly(1)
    for at, value in zip(points, values, strict=True):
        through += product * ((value - through(at)) / product(at))
        product *= _X - at
    earlier = product
    top = through
    earlier_bottom = fmpq_poly()
    bottom = fmpq_poly(1)
    while max(top.degree(), 0) + bottom.degree() >= len(points) - _SPARE:
        if top.is_zero():
            return None
        quotient, remainder = divmod(earlier, top)
        earlier, top = top, remainder
        earlier_bottom, bottom = bottom, earlier_bottom - quotient * bottom
    return Ratio(top, bottom) if all(bottom(at) for at in points) else None


class Root(NamedTuple):
    """A fraction `at`. If `of` has a polynomial's coefficients, `at` approximates a root of it."""

    at: fmpq
    of: tuple[int, ...] = ()


def sign_changes(polynomial: fmpq_poly, low: fmpq, high: fmpq) -> list[Root]:
    """Return where a polynomial changes its sign, strictly between two numbers."""
    if polynomial.degree() < 1:
        return []
    if max(low.height_bits(), high.height_bits()) < 64:
        # By Descartes's rule of signs, most have no root there, which is quick to see.
        scaled = polynomial(low + (high - low) * _X).coeffs()
        signs = [c > 0 for c in fmpq_poly(scaled[::-1])(_X + 1).coeffs() if c]
        if all(first == second for first, second in pairwise(signs)):
            return []
    factors = (
        tuple(map(int, f.coeffs())) for f, power in polynomial.numer().factor()[1] if power % 2
    )
    return [root for factor in factors for root in _roots(factor) if low < root.at < high]


@lru_cache(maxsize=4096)
def _roots(irreducible: tuple[int, ...]) -> list[Root]:
    if len(irreducible) == 2:
        return [Root(fmpq(-irreducible[0], irreducible[1]))]
    with ctx.workprec(_BITS):
        found: Any = fmpz_poly(list(irreducible)).complex_roots()
        middles = [root.real.mid().man_exp() for root, _ in found if root.imag.is_zero()]
    return [
        Root(mantissa * fmpq(2) ** int(exponent), irreducible) for mantissa, exponent in middles
    ]
