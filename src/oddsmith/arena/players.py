"""Turning what users give as strategies into players. Each engine reads its own built-in names."""

import inspect
import os
import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from oddsmith.model import typed
from oddsmith.model.errors import BadInput, blaming, quoted, unknown
from oddsmith.model.files import python_file, read_toml
from oddsmith.model.match import BEST_REPLY, OPTIMAL, Player
from oddsmith.model.solution import Solution
from oddsmith.model.user_code import run_python

_WANTED = "a built-in strategy, a .toml file or file.py:function"


def player(strategy: object) -> Player:
    """Return the player for a name, a file, a table of thresholds, a function or a `Strategy`."""
    if isinstance(strategy, Player):
        return strategy
    if isinstance(strategy, str | Path):
        return _named(str(strategy).strip())
    if isinstance(strategy, Mapping):
        return _of_thresholds(strategy, "thresholds")
    if isinstance(strategy, Solution):
        names = {"points": "max-points", "worst": "safest"}
        return Player(names.get(strategy.objective, OPTIMAL), strategy)
    if not (callable(strategy) or hasattr(strategy, "choose")):
        raise BadInput(
            f"A strategy is a name, a file, a function or a solution, not {quoted(strategy)}."
        )
    return Player(_name_of(strategy), strategy)


def _name_of(strategy: Any) -> str:
    if isinstance(strategy, partial):
        return ":".join([_name_of(strategy.func), *map(str, strategy.keywords.values())])
    return str(getattr(strategy, "__name__", type(strategy).__name__))


def _named(name: str) -> Player:
    if name.lower().endswith(".toml"):
        path = Path(os.path.expanduser(name))  # noqa: PTH111 (the method can raise)
        with blaming(name):
            return _of_thresholds(read_toml(path, _WANTED), path.stem)
    if not (found := python_file(name)):
        plain = typed.dashed(name)
        return Player(name, plain if plain == BEST_REPLY else name)
    wanted, *numbers = found.parts or [""]
    module = run_python(found.path, _WANTED)
    functions = {
        n: f
        for n, f in vars(module).items()
        if getattr(f, "__module__", None) == module.__name__ and inspect.isfunction(f)
    }
    if not wanted and len(functions) != 1:
        raise BadInput(
            f"Name the function to play by, as in {found.file}:{min(functions, default='mine')}."
        )
    function = getattr(module, wanted or min(functions), None)
    if not callable(function):
        raise unknown("function", wanted, functions)
    names = parameters(function)
    if len(numbers) > len(names):
        raise BadInput(
            f"{_name_of(function)} takes {len(names)} numbers after the game, not {len(numbers)}."
        )
    given = dict(zip(names, map(_number, numbers), strict=False))
    return Player(
        ":".join([wanted or min(functions), *numbers]),
        partial(function, **given) if given else function,
    )


def _number(text: str) -> int | float:
    found = as_number(text)
    if isinstance(found, str | typed.Dotted):
        typed.refuse_separators("A function's number", text)
        raise BadInput(f"What follows a function must be a number, not {quoted(text)}.")
    return found


def as_number(text: str) -> int | float | str:
    """Return the number that text spells, or else the text."""
    typed.refuse_split_thousands(text)
    if typed.is_number(text):
        return int(text.replace(",", ""))
    is_decimal = re.fullmatch(r"[-+]?[0-9]*\.[0-9]+", text.strip())
    return typed.decimal(text.strip()) if is_decimal else text


def told_apart(entered: list[Player]) -> list[Player]:
    """Return players with a number after any name that different ones share."""
    names = [each.name for each in entered]
    return [
        each._replace(name=f"{each.name} {names[: n + 1].count(each.name)}")
        if any(other.name == each.name and other.how != each.how for other in entered)
        else each
        for n, each in enumerate(entered)
    ]


def _of_thresholds(settings: Mapping[str, object], name: str) -> Player:
    rest = {
        key: value
        for key, value in settings.items()
        if typed.plain(key) != "name" or isinstance(value, Mapping | list)
    }
    for key in settings.keys() - rest.keys():
        name = typed.line("name", settings[key])
    return Player(name, rest)


def parameters(function: Callable[..., Any]) -> list[str]:
    """Return what a function takes after the game."""
    try:
        return list(inspect.signature(function).parameters)[1:]
    except (TypeError, ValueError):
        return []


def with_setting(strategy: object, name: str, value: object) -> object:
    """Return a strategy with a value for its parameter `name`, or itself if it has none."""
    if isinstance(strategy, str):
        found = python_file(strategy)
        if not found:
            before, colon, last = strategy.rpartition(":")
            return f"{before}:{value}" if colon and last.lower() == name.lower() else strategy
        numbers = found.parts[1:]
        if name.lower() in map(str.lower, numbers):
            filled = (str(value) if each.lower() == name.lower() else each for each in numbers)
            return ":".join([found.file, found.parts[0], *filled])
        if any(isinstance(as_number(each), str) for each in numbers):
            return strategy  # another parameter is still to be filled in
    named, how = player(strategy)
    if callable(how) and name in parameters(how):
        if isinstance(value, str | typed.Dotted):
            typed.refuse_separators(name, value)
        return Player(f"{named}:{value}", partial(how, **{name: value}))
    return strategy
