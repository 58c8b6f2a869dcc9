"""The limit of a sequence from some of its terms, with an estimate of the error.

Polynomials in 1/n, or in its square root, are laid through the latest terms (Richardson's method).
The error is judged by how far the last few limits differ, and by how quickly that is shrinking.
"""

from collections.abc import Iterator, Sequence
from itertools import count
from math import floor, log, log10, prod
from typing import NamedTuple

_GROWTH = 1.4
_WINDOW = 6  # limits whose spread is compared with that of earlier ones
_STEADY = 6  # limits that must agree to the last digit, for the sequence to have come to rest
_SLACK = 0.15  # by which twice a power may fall short of a whole number, and count as that
_SAFETY = 3
_ROUNDING = 1e-14
MOST_DIGITS = 12


class Term(NamedTuple):
    """A value of the sequence, and a bound on its error."""

    n: int
    value: float
    error: float


class Method(NamedTuple):
    """A polynomial of some order in a power of 1/n, through every term or every other."""

    order: int
    power: float
    stride: int

    def limit(self, terms: Sequence[Term]) -> tuple[float, float]:
        """Return the limit by the latest terms, and how far their errors could move it."""
        used = terms[:: -self.stride][: self.order + 1]
        steps = [term.n**-self.power for term in used]
        weights = [prod(h / (h - own) for h in steps if h != own) for own in steps]
        last = used[0].value
        return (
            last + sum(w * (term.value - last) for w, term in zip(weights, used, strict=True)),
            sum(
                abs(w) * (term.error + _ROUNDING * abs(term.value))
                for w, term in zip(weights, used, strict=True)
            ),
        )


_METHODS = [
    Method(0, 1, 1),
    *(
        Method(order, power, stride)
        for order in range(1, 8)
        for power in (1, 0.5)
        for stride in (1, 2)
    ),
]


class Extrapolated(NamedTuple):
    """A limit, and its likely greatest error."""

    value: float
    error: float

    @property
    def decimals(self) -> int | None:
        """The most decimals in which all that it could be agree, if they agree in two digits."""
        for decimals in range(self._first + MOST_DIGITS - 1, self._first, -1):
            if round(self.value - self.error, decimals) == round(self.value + self.error, decimals):
                return decimals
        return None

    @property
    def digits(self) -> int:
        """How many digits those are."""
        return 0 if self.decimals is None else self.decimals - self._first + 1

    @property
    def _first(self) -> int:
        """The decimal place of the first digit, or of tenths if the value is smaller."""
        return min(-floor(log10(abs(self.value) + self.error or 1)), 1)


def sizes() -> Iterator[int]:
    """Yield growing numbers. They take each remainder in turn, since games can tell those apart."""
    n = 1
    for number in count():
        yield n
        period = max(each for each in (1, 2, 6, 12, 60) if each == 1 or 4 * each <= n)
        larger = max(round(n * _GROWTH), n + 1)
        n = larger + (number - larger + period // 2) % period - period // 2


def estimated(terms: Sequence[Term]) -> Extrapolated | None:
    """Return the best estimate of the limit, if the terms seem to have one."""
    found = []
    for method in _METHODS:
        # One of so many methods may seem good by luck, but seldom twice running.
        now, before = _by(method, terms), _by(method, terms[:-1])
        if now and before:
            shrunk = before.error / _GROWTH ** (method.order + 1)
            found.append(now._replace(error=max(now.error, shrunk)))
    return min(found, key=lambda each: each.error, default=None)


def _by(method: Method, terms: Sequence[Term]) -> Extrapolated | None:
    known = min(len(terms) - method.order * method.stride, 2 * _WINDOW)
    if known < _WINDOW + 2:
        return None
    found = [method.limit(terms[: len(terms) - back]) for back in range(known)]
    limits = [limit for limit, _ in found]
    ns = [term.n for term in terms[::-1][:known]]
    doubt = max(doubt for _, doubt in found[:_WINDOW])
    gaps = [abs(limit - limits[0]) for limit in limits]
    if max(gaps[:_STEADY]) <= 2 * doubt:
        return Extrapolated(limits[0], _SAFETY * max(gaps[:_STEADY]) + doubt)
    spread, earlier = (max(part) - min(part) for part in (limits[:_WINDOW], limits[-_WINDOW:]))
    # The errors shrink as a power of n, which is taken to be no better than has been seen.
    seen = log(earlier / spread + 1e-300) / log(ns[0] / ns[-_WINDOW])
    power = min(
        floor(2 * seen + _SLACK) / 2, (method.order + 1) * method.power + (not method.order)
    )
    if power <= 0:
        return None
    shrunk = (gap * (n / ns[0]) ** power for gap, n in zip(gaps[: _WINDOW + 2], ns, strict=False))
    return Extrapolated(limits[0], _SAFETY * max(shrunk) + doubt)
