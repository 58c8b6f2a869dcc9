"""Restoring a move's mutable arguments, so that each outcome is played with them as they were."""

from collections.abc import Callable, Mapping
from enum import Enum
from types import FunctionType, ModuleType
from typing import Any

from oddsmith.graph import places

_MOST_SAVED = 200  # objects; any more are taken for a constant table, which `outside` watches
_FIXED = int, str, float, type(None), Enum, type, FunctionType, ModuleType


def is_mutable(value: Any) -> bool:
    """Return whether anything in a value could be changed."""
    return any(map(is_mutable, value)) if type(value) is tuple else not isinstance(value, _FIXED)


class SavedArguments:
    """A snapshot of some arguments. They are restored in place, so `is` still works on them."""

    def __init__(self, arguments: tuple[Any, ...], is_own: Callable[[str], bool]) -> None:
        self._contents = []
        waiting = list(arguments)
        seen = set[int]()
        for thing in waiting:
            if isinstance(thing, _FIXED) or id(thing) in seen or len(seen) == _MOST_SAVED:
                continue
            seen.add(id(thing))
            waiting += thing if isinstance(thing, tuple) else ()
            for place in places.within("", thing, is_own):
                self._contents.append((place, contents := place.read()))
                waiting += () if isinstance(contents, bytes) else contents

    def restore(self) -> None:
        """Undo any change to the arguments."""
        for place, contents in self._contents:
            if not place.holds(contents):
                place.write(contents)


class FieldList(list[int]):
    """An argument that is a field's own list or set, and so stands for that field in play."""

    def __init__(self, name: str, entries: list[int]) -> None:
        super().__init__(entries)
        self.name = name


def marked(value: Any, lists: Mapping[int, str]) -> Any:
    """Return an argument's value in the form that a move stores.

    A field's own list becomes a `FieldList`, and an iterator becomes a tuple. `lists` gives the
    name of each field's list by its id.
    """
    if id(value) in lists:
        return FieldList(lists[id(value)], value)
    return tuple(value) if hasattr(type(value), "__next__") else value


def bound(arguments: tuple[Any, ...], game: Any) -> list[Any]:
    """Return a move's arguments, with each `FieldList` replaced by that field of `game`."""
    return [getattr(game, a.name) if type(a) is FieldList else a for a in arguments]
