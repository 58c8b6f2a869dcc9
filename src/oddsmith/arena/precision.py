"""Writing figures that are not exact: with their margins, or in only the digits that hold."""

from math import ceil, isfinite

from oddsmith.model.text import figure, proven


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
