"""Reading a field's annotation, such as `list[bool]` or `set[Literal["a", "b"]]`."""

import inspect
import re
import sys
import typing
from contextlib import suppress
from enum import EnumType
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin

from oddsmith.model.declarations import Each, Pool

_USUAL_NAMES = vars(typing) | {"Each": Each, "Pool": Pool}


class Annotation(NamedTuple):
    """What a field is said to hold."""

    container: Any  # such as `list`, `set` or `Each`, and None for a single value
    entry: Any  # such as `int`, `str` or an enumeration, and None if that is not known
    written: str

    @property
    def choices(self) -> tuple[Any, ...] | None:
        """The values that it lists, as `Literal` and enumerations do."""
        return _choices(self.entry)


def annotations_of(kind: type) -> dict[str, Annotation]:
    """Return the annotations that a class makes itself, without those of its bases."""
    names = _USUAL_NAMES | getattr(sys.modules.get(kind.__module__), "__dict__", {})
    for member in vars(kind).values():  # a file that was run, and not imported, has no module
        if inspect.isfunction(member):
            names |= member.__globals__
    names |= {name: member for name, member in vars(kind).items() if isinstance(member, type)}
    return {name: _read(given, names) for name, given in inspect.get_annotations(kind).items()}


def _read(given: Any, names: dict[str, Any]) -> Annotation:
    written = re.sub(r"[\w.<>]+\.|<(class|enum) '|'>", "", str(given))
    if isinstance(given, str):  # as under `from __future__ import annotations`
        given = _evaluated([given, written, written.partition("[")[0]], names)
    is_each = get_origin(given) is Annotated and "Each" in get_args(given)
    if get_origin(given) is Annotated:
        given = get_args(given)[0]
    container = get_origin(given) or given
    if container not in (list, set, frozenset, tuple, dict):
        return Annotation(None, given, written)
    entry = next(iter(get_args(given)), None)
    return Annotation(
        Each if is_each else container,
        None if isinstance(entry, typing.TypeVar) else entry,
        written,
    )


def _evaluated(spellings: list[str], names: dict[str, Any]) -> Any:
    """Return the first spelling that evaluates, or None. A type local to a function does not."""
    for text in spellings:
        with suppress(Exception):
            return eval(text, names)
    return None


def _choices(entry: Any) -> tuple[Any, ...] | None:
    if isinstance(entry, EnumType):
        return tuple(entry)
    if entry is NoneType:
        return (None,)
    if get_origin(entry) is Literal:
        return get_args(entry)
    if get_origin(entry) in (typing.Union, UnionType):
        parts = [_choices(part) for part in get_args(entry)]
        if all(parts):
            return tuple(choice for part in parts for choice in part or ())
    return None
