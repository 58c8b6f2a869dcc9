"""Writing figures that are not exact: with their margins, or in only the digits that hold."""

from math import ceil, floor, isfinite, log10

from oddsmith.model.text import figure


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
    """Return a value in at most so many decimals, and in no digit finer than its margin.

    The first digit is always kept, and so are whole percents.
    """
    if margin and isfinite(value):
        finest = floor(-log10(min(margin, 1e300)))
        if is_chance:
            decimals = max(min(decimals, finest - 2), 0)
        else:
            first = -floor(log10(abs(value))) if abs(value) >= 1 else 0
            decimals = min(decimals, max(finest, first))
            value = round(value, decimals)
    return plain(value, is_chance, max(decimals, 0))
