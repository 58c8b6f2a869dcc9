"""Writing figures that are not exact: with their margins, or in only the digits that hold."""

from math import ceil, floor, isfinite, log10

from oddsmith.model.text import figure, proven

_MOST_DIGITS = 6  # of an amount such as a third: so many decimals, or significant digits if small


def plain(value: float, is_chance: bool, decimals: int = 2, sign: str = "") -> str:
    """Return a value, as a percentage if it is a chance."""
    return figure(value, f"{sign}z.{decimals}%" if is_chance else f"{sign}z,.{decimals}f")


def plus_minus(margin: float, is_chance: bool, decimals: int = 2) -> str:
    """Return a margin as `± 0.31%`, rounded up. A margin of 0 is left out."""
    if not margin:
        return ""
    if isfinite(margin):
        scale = 10 ** (decimals + 2 if is_chance else decimals)
        margin = ceil(margin * scale) / scale
    return f"± {plain(margin, is_chance, decimals)}"


def with_margin(
    value: float, margin: float, is_chance: bool, decimals: int = 2, sign: str = ""
) -> str:
    """Return a value and any margin, as in `52.11% ± 0.31%`."""
    shown = plain(value, is_chance, decimals, sign)
    return f"{shown} {plus_minus(margin, is_chance, decimals)}".rstrip()


def rounded(value: float, margin: float | None, is_chance: bool, decimals: int = 2) -> str:
    """Return a value in at most so many decimals, and in no digit finer than its margin."""
    return proven(value, (margin or 0) / 2, f".{decimals}%" if is_chance else f",.{decimals}f")


def rounded_within(value: float, low: float, high: float) -> str:
    """Return a value rounded as far as its interval calls for, but never to outside it.

    >>> rounded_within(96, 70, 110), rounded_within(96, 56, 96)
    ('100', '96')
    >>> rounded_within(0, 0, 21)
    '0 to 21'
    """
    margin = (high - low) / 2
    if margin >= 2 * max(abs(value), 1):  # not even its first digit is known
        return f"{low:z,.6g} to {high:z,.6g}"
    first = -floor(log10(abs(value) or 1))  # the place of the first digit, in decimals
    fewest = max(floor(-log10(margin)), first) if margin else first
    most = _MOST_DIGITS + max(first - 1, 0)
    forms = (round(value, decimals) for decimals in range(fewest, most))
    shown = next((form for form in forms if low <= form <= high), round(value, most))
    return f"{shown:z,.15g}"
