"""Readers for values as people type them, in a file, on the command line or in Python."""

import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

from oddsmith.model.errors import BadInput, quoted, unknown
from oddsmith.model.text import listed

LARGEST = 10**12  # sums of such numbers are still exact in a float

CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")

_NUMBER = re.compile(r"[-+]?([0-9]{1,30}(_[0-9]{1,30}){0,9}|[0-9]{1,3}(,[0-9]{3}){1,9})")
_NUMERAL = re.compile(r"[-+]?[0-9][0-9,._'\u2019\s]*")
_DOTTED = re.compile(r"[-+]?[1-9][0-9]{0,2}(\.[0-9]{3}){1,9}")
_SPACED = re.compile(r"[-+]?[1-9][0-9]{0,2}(['\u2019\s][0-9]{3}){1,9}")
_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Dotted(float):
    """A float written like `5.000`, which may mean 5000. It never counts as a whole number."""

    def __str__(self) -> str:
        return f"{self:.3f}"


def plain(name: str) -> str:
    """Return a name in lower case with `_` between its words."""
    return name.strip().lower().replace("-", "_")


def dashed(name: str) -> str:
    """Return the name of a game or a strategy in lower case with `-` between its words."""
    return plain(name).replace("_", "-")


def squashed(name: str) -> str:
    """Return a game's name without its case, its spaces or the marks between its words."""
    return re.sub(r"[-\s_,]|\.(?=000)", "", name.lower())


def is_number(value: object) -> bool:
    """Return whether `value` is, or spells, one whole number."""
    if isinstance(value, str):
        return _NUMBER.fullmatch(value.strip()) is not None
    if isinstance(value, float):
        return value.is_integer() and not isinstance(value, Dotted)
    return isinstance(value, Integral) and not isinstance(value, bool)


def is_infinite(value: object) -> bool:
    """Return whether `value` is, or spells, infinity."""
    words = "inf", "infinity", "infinite", "\u221e"
    return isinstance(value, str | float) and str(value).strip().lower().removeprefix("+") in words


def is_numeral(value: object) -> bool:
    """Return whether `value` looks meant as a number, however it is punctuated."""
    return _NUMERAL.fullmatch(str(value).strip()) is not None


def decimal(text: str) -> float:
    """Return the float that text spells. One such as `5.000` or `1.500` is marked as `Dotted`."""
    return Dotted(text) if text.endswith("0") and _DOTTED.fullmatch(text) else float(text)


def refuse_separators(name: str, value: object) -> None:
    """Refuse a number whose thousands are set off by a dot, a space or an apostrophe."""
    text = str(value).strip()
    digits = re.sub("[^-0-9]", "", text)
    if _DOTTED.fullmatch(text) and text.count(".") == 1:
        decimal = text.rstrip("0").rstrip(".")
        raise BadInput(
            f"{name} is {text}, which is ambiguous: the dot may mark thousands or decimals. "
            f"For thousands write {digits}, and otherwise {decimal}."
        )
    if _DOTTED.fullmatch(text) or _SPACED.fullmatch(text):
        raise BadInput(f"{name} is {quoted(text)}. If that is one number, write {digits}.")


def refuse_split_thousands(entry: object) -> None:
    """Refuse an entry of a list that can only be the end of a number such as 1,000."""
    if isinstance(entry, str) and re.fullmatch("0[0-9]{2}", entry):
        raise BadInput(
            f"{entry} looks like the end of a number. Commas and spaces separate numbers here, "
            f"so write 1{entry}, not 1,{entry}."
        )


def number(name: str, value: object, least: int = 0, most: int = LARGEST) -> int:
    """Return `value` as a whole number from `least` to `most`."""
    if not is_number(value):
        refuse_separators(name, value)
        hint = " inf is only for a rule, in solve (without --formula), evaluate, ask and tune."
        hint *= is_infinite(value)
        raise BadInput(f"{name} must be a whole number, not {quoted(value)}.{hint}")
    whole = int(value.replace(",", "") if isinstance(value, str) else value)  # type: ignore[call-overload]
    if whole < least:
        raise BadInput(f"{name} must be at least {least:,}, not {quoted(value)}.")
    if whole > most:
        raise BadInput(f"{name} must be at most {most:,}.")
    return int(whole)


def items(value: object) -> list[object]:
    """Return the entries of a list. In text, commas, semicolons and spaces separate them."""
    if isinstance(value, str):
        if re.fullmatch("[0-9]+(-[0-9]+){2,}", value):  # too many dashes for a range
            return list(value.split("-"))
        return list(re.split(r"\s*[,;]\s*|\s+", value.strip("[]() ").removesuffix(",").strip()))
    if isinstance(value, Iterable) and not isinstance(value, dict):
        return list(value)
    return [value]


def with_commas(value: object) -> object:
    """Return dice or scores such as `1-5` or `3200/4100` with commas between them."""
    if not isinstance(value, str):
        return value
    return re.sub(r"(?<=[0-9])( ?)[-\u2013/:+]\1(?=[0-9])", ",", value)


def numbers(name: str, value: object, least: int = 0) -> tuple[int, ...]:
    """Return `value` as a list of one or more whole numbers."""
    entries = items(value)
    if not entries:
        raise BadInput(f"{name} is empty. List at least one number.")
    for entry in entries:
        refuse_split_thousands(entry)
        refuse_separators(f"An entry of {name}", entry)
    return tuple(number(f"Each entry of {name}", entry, least) for entry in entries)


def line(name: str, value: object) -> str:
    """Return `value` as one short line of text."""
    is_short = isinstance(value, str) and value.strip() and len(value) <= 200
    if not is_short or CONTROL.search(str(value)):
        raise BadInput(
            f"{name} must be one short line of plain text in quotes, not {quoted(value)}."
        )
    return str(value).strip()


def keyed(settings: Mapping[str, object], keys: Sequence[str]) -> dict[str, object]:
    """Return settings by their plain names, which must be among `keys`."""
    found: dict[str, object] = {}
    for spelt, value in settings.items():
        if plain(spelt) not in keys:
            raise unknown("key", spelt, keys)
        if plain(spelt) in found:
            raise BadInput(f"{plain(spelt)} is given twice. Keep one.")
        found[plain(spelt)] = value
    return found


def switch(name: str, value: object) -> bool:
    """Return `value` as true or false."""
    word = plain(str(value))
    if word not in _SWITCHES:
        raise BadInput(f"{name} must be true or false, not {quoted(value)}.")
    return _SWITCHES[word]


def keyword(name: str, value: object, choices: Sequence[str]) -> str:
    """Return the one of `choices` that `value` spells. `no` and `false` spell `off`."""
    word = plain(str(value))
    for choice in choices:
        if plain(choice) == word or (choice == "off" and _SWITCHES.get(word) is False):
            return choice
    raise BadInput(f"{name} must be {listed(choices, 'or')}, not {quoted(value)}.")


def mapping(what: str, value: object) -> Mapping[str, Any]:
    """Return a JSON object."""
    if not isinstance(value, Mapping):
        raise BadInput(f"{what} must be an object with keys, not {quoted(value)}.")
    return value


def listing(what: str, value: object, most: int) -> list[Any]:
    """Return a JSON list."""
    if not isinstance(value, list) or len(value) > most:
        raise BadInput(f"{what} must be a list of at most {most:,}.")
    return value
