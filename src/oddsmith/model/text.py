"""Results as plain text, which reads the same in a terminal, a pipe and a notebook."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from decimal import ROUND_CEILING, Decimal, localcontext
from enum import Enum
from fractions import Fraction
from math import floor, isfinite, isinf, log10
from textwrap import fill
from typing import Any, TypeGuard

WIDTH = 80  # columns
_DIGITS = 10  # significant ones, at most, in a printed value
_FLOAT_HOLDS = 10**8  # up to here, a float has all the digits that are shown
# What a spreadsheet would work out as a formula. Numbers, and lists of them, are left alone.
_FORMULA = re.compile(r"(?![-\d ./]+\Z)\s*[-+=@]")


class Printed:
    """A result that shows as its text at a prompt and in a notebook."""

    def __repr__(self) -> str:
        return str(self)


def columns(rows: Sequence[Sequence[str]], align: str) -> str:
    """Return rows as lines, each column set to the left (`<`) or right (`>`) as `align` says."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{side}{width}" for side, width in zip(align, widths, strict=True)]
    return "\n".join("  ".join(map(format, row, formats)).rstrip() for row in rows)


def wrapped(text: str, label: str = "") -> str:
    """Return a paragraph in lines that fit, hanging from any label."""
    return fill(text, WIDTH - 1, initial_indent=label, subsequent_indent=" " * len(label))


def titled(name: str, position: str) -> str:
    """Return a position after a name, on two lines if one would be too long."""
    line = f"{name}: {position}"
    return line if len(line) <= WIDTH else f"{name}:\n{position}"


def wrapped_columns(rows: Sequence[Sequence[str]], heads: int, align: str) -> str:
    """Return `columns`, split into tables that fit. Each repeats the first `heads` columns."""
    strips = []
    first = heads
    while first < len(align):
        for end in range(len(align), first, -1):
            cut = [[*row[:heads], *row[first:end]] for row in rows]
            strip = columns(cut, align[:heads] + align[first:end])
            if max(map(len, strip.splitlines())) <= WIDTH:
                break
        strips.append(strip)
        first = end
    return "\n\n".join(strips)


def rough(count: float) -> str:
    """Return a large count to two digits: `13,000,000`."""
    return f"{float(f'{count:.2g}'):,.0f}"


def plain_number(value: float | Fraction) -> str:
    """Return a number in as few digits as it needs, up to ten.

    >>> plain_number(1800), plain_number(Fraction(1, 3)), plain_number(10**12)
    ('1,800', '0.3333333333', '1,000,000,000,000')
    """
    return figure(value, ",.0f" if abs(float(value)) >= 1e10 else ",.10g")


def listed(words: Iterable[object], joiner: str = "and") -> str:
    """Return words as they are listed in a sentence: `a, b and c`."""
    *first, last = map(str, words)
    return f"{', '.join(first)} {joiner} {last}" if first else last


def first_few(words: Sequence[str], most: int = 8) -> list[str]:
    """Return words to be listed, with `others` in place of those after the first `most`."""
    return [*words[:most], "others"] if len(words) > most else list(words)


def cell(value: Any) -> Any:
    """Return a value for a CSV file, in which text must not pass for a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def dice_count(count: int) -> str:
    """Return `1 die` or `3 dice`."""
    return f"{count} {'die' if count == 1 else 'dice'}"


def faces(dice: Iterable[int]) -> str:
    """Return dice as they are read out: `1 5 5`."""
    return " ".join(map(str, dice))


def which_dice(numbers: Sequence[int]) -> str:
    """Return `die 4` or `dice 1 4 5`."""
    return f"{'die' if len(numbers) == 1 else 'dice'} {faces(numbers)}"


def spelt(value: object, comma: str = ",") -> str:
    """Return a rule's or a field's value as it is typed."""
    if isinstance(value, set | frozenset):
        value = in_order(value)
    if isinstance(value, list | tuple):
        words = (spelt(v).replace(" ", "-") if isinstance(v, str | Enum) else str(v) for v in value)
        return comma.join(words)
    if isinstance(value, Enum):
        return name_of(value)
    return str(value).lower() if isinstance(value, bool) else str(value)


def name_of(member: Enum) -> str:
    """Return a member of an enumeration in words: `full house` for `Box.FULL_HOUSE`."""
    return (member.name or str(member.value)).lower().replace("_", " ")


def in_order(members: Iterable[Any]) -> list[Any]:
    """Return a set's members in an order that is the same in every run: its own, if it has one."""
    if type(members) not in (set, frozenset):
        return list(members)
    if all(isinstance(member, int | float | Fraction | str | tuple) for member in members):
        with suppress(TypeError):
            return sorted(members)
    return sorted(members, key=rank)


def rank(member: object) -> tuple[int, str]:
    """Return a sort key for values that have no order of their own, such as enum members."""
    place = list(type(member).__members__.values()).index(member) if _is_named(member) else 0
    return place, spelt(member)


def _is_named(member: object) -> TypeGuard[Enum]:
    return isinstance(member, Enum) and member.name in type(member).__members__


def figure(value: float | Fraction, style: str) -> str:
    """Return a value in a format such as `,.2f` or `.4%`, or in words if it is infinite."""
    if isinstance(value, float) and isinf(value):
        return "infinite" if value > 0 else "minus infinite"
    if isinstance(value, Fraction) and abs(value) > _FLOAT_HOLDS:
        with localcontext(prec=value.numerator.bit_length() + 20):
            return format(Decimal(value.numerator) / value.denominator, style)
    text = format(float(value), style)
    return text.removeprefix("-") if not text.strip("-0.%") else text


def proven(value: float | Fraction, error: float | None, style: str) -> str:
    """Return a `figure` without the digits that its error leaves in doubt. Whole percents stay.

    >>> proven(0.123456, 2e-4, ".4%"), proven(1234567.891, 30, ",.2f"), proven(5e-13, 0, ".4f")
    ('12.3%', '1,234,600', '5.0e-13')
    """
    grouping, _, decimals = style[:-1].partition(".")
    unit, scale = ("%", 100) if style.endswith("%") else ("", 1)
    size = abs(float(value)) * scale
    places = int(decimals)
    error = (error or 0) * scale
    if not isfinite(size):
        return figure(value, style)
    if not error < max(size, 1):
        return "unknown"
    if 200 * error < size < 0.5 * 10.0**-places:  # it would pass for 0
        return f"{float(value) * scale:.1e}{unit}"
    if error:
        first = -floor(log10(size)) if size >= 1 and not unit else 0
        places = min(places, max(floor(-log10(2 * error)), first))
    if places >= 0:
        return figure(value, f"{grouping}.{places}{style[-1]}")
    return f"{round(round(Fraction(value) * scale, places)):{grouping}}{unit}"


def digits(value: float | Fraction, error: float | None, grouping: str = "") -> str:
    """Return a value in ten digits, or in as many as its error leaves."""
    if isinf(value) or abs(float(value)) <= (error or 0):
        return figure(value, ".0f")
    decimals = max(_DIGITS - 1 - floor(log10(abs(float(value)))), 0)
    text = proven(value, error, f"{grouping}.{decimals}f")
    is_round = text.endswith("0000") or not text.partition(".")[2].strip("0")
    return text.rstrip("0").rstrip(".") if is_round and "." in text else text


def shown_loss(cost: float | Fraction, error: float, style: str) -> str:
    """Return a cost as `proven` does, but one that would read as 0 as `<0.01`."""
    shown = figure(cost, style)
    return (
        proven(cost, error, style) if shown.strip("0.%") else "<" + "1".join(shown.rsplit("0", 1))
    )


def at_most(error: float) -> str:
    """Return a bound to two digits, rounded up so that it still holds."""
    with localcontext(prec=2, rounding=ROUND_CEILING):
        return f"{float(+Decimal(str(error))):.1e}"


def ratio(value: object) -> str | None:
    """Return a `Fraction` as text, however long it is, and None for anything else."""
    if not isinstance(value, Fraction):
        return None
    # `str` refuses integers of over 4,300 digits.
    top, bottom = (f"{Decimal(part):f}" for part in value.as_integer_ratio())
    return top if bottom == "1" else f"{top}/{bottom}"


def json_text(data: dict[str, Any], indent: int | None = None) -> str:
    """Return strict JSON. It has no infinity, but every reader takes 1e999 for that."""
    text = json.dumps(data, indent=indent, default=_for_json)
    if "Infinity" not in text:
        return text
    return re.sub(r'("(?:[^"\\]|\\.)*")|Infinity', lambda found: found[1] or "1e999", text)


def _for_json(value: object) -> object:
    if isinstance(value, set | frozenset):
        return in_order(value)
    if isinstance(value, Enum):
        return name_of(value)
    return float(value) if isinstance(value, Fraction) else repr(value)
