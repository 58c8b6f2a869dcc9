"""Places that can hold state: reading what is in them, and putting it back."""

import pickle
from collections import deque
from collections.abc import Callable, Iterator, MutableMapping
from contextlib import suppress
from functools import partial
from itertools import chain
from operator import is_
from types import FunctionType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from oddsmith.graph.source import slots_of

Contents = tuple[Any, ...] | bytes  # objects, which are compared by identity, or plain data

# Kinds of place: plain state, a dictionary, a function's cache, and a random generator.
STATE, TABLE, CACHE, CHANCE = range(4)


class Place(NamedTuple):
    """A variable, container, cache or random generator."""

    name: str
    read: Callable[[], Contents]
    write: Callable[[Any], object]
    kind: int = STATE

    def holds(self, contents: Contents) -> bool:
        """Return whether it holds just what an earlier reading gave."""
        now = self.read()
        if isinstance(contents, bytes):
            return contents == now
        return len(contents) == len(now) and all(map(is_, contents, now))


def within(name: str, thing: Any, is_own: Callable[[str], bool]) -> Iterator[Place]:
    """Yield the places of a container, or of an object of the game's own, but not its parts'."""
    if isinstance(thing, dict):
        yield of_table(name, thing, TABLE)
    elif isinstance(thing, list | deque | set | bytearray):
        yield of_collection(name, thing)
    elif isinstance(thing, np.ndarray):
        yield of_array(name, thing)
    elif isinstance(thing, FunctionType | SimpleNamespace) or is_own(type(thing).__module__):
        yield of_table(f"an attribute of {name}", getattr(thing, "__dict__", {}), STATE)
        yield from (of_attribute(f"{name}.{slot}", thing, slot) for slot in slots_of(thing))


def of_entry(variables: MutableMapping[str, Any], name: str) -> Place:
    """Return the place of a variable in a dictionary of them."""

    def write(contents: tuple[Any, ...]) -> None:
        if contents:
            variables[name] = contents[0]
        else:
            del variables[name]

    return Place(name, lambda: (variables[name],) if name in variables else (), write)


def of_attribute(name: str, owner: Any, attribute: str) -> Place:
    """Return the place of a slot or a cell."""

    def read() -> Contents:
        with suppress(AttributeError, ValueError):  # an empty slot or cell
            return (getattr(owner, attribute),)
        return ()

    def write(contents: tuple[Any, ...]) -> None:
        if contents:
            object.__setattr__(owner, attribute, contents[0])
        else:
            object.__delattr__(owner, attribute)

    return Place(name, read, write)


def _flattened(table: Any) -> Contents:
    return tuple(chain.from_iterable(table.items()))


def _unflattened(contents: tuple[Any, ...]) -> dict[Any, Any]:
    return dict(zip(contents[::2], contents[1::2], strict=True))


def of_table(name: str, table: dict[Any, Any], kind: int) -> Place:
    """Return the place of a dictionary."""

    def write(contents: tuple[Any, ...]) -> None:
        entries = _unflattened(contents)
        for key in table.keys() - entries.keys():
            del table[key]
        for key, value in entries.items():
            table[key] = value

    return Place(name, partial(_flattened, table), write, kind)


def of_class(kind: type) -> Place:
    """Return the place of a class's attributes."""

    def own_attributes() -> dict[str, Any]:
        # Python adds some of its own to a class, as when an instance is first copied.
        return {name: value for name, value in vars(kind).items() if not name.startswith("__")}

    def write(contents: tuple[Any, ...]) -> None:
        before = _unflattened(contents)
        now = own_attributes()
        for name in now.keys() - before.keys():
            delattr(kind, name)
        for name, value in before.items():
            if name not in now or now[name] is not value:
                setattr(kind, name, value)

    return Place(f"an attribute of {kind.__name__}", lambda: _flattened(own_attributes()), write)


def of_collection(name: str, entries: Any) -> Place:
    """Return the place of a list, or its like."""

    def write(contents: tuple[Any, ...]) -> None:
        entries.clear()
        (entries.update if isinstance(entries, set) else entries.extend)(contents)

    return Place(name, partial(tuple, entries), write)


def of_array(name: str, array: Any) -> Place:
    """Return the place of a NumPy array."""

    saved = array.copy()
    return Place(name, array.tobytes, lambda _: np.copyto(array, saved))


def of_cache(name: str, function: Any) -> Place:
    """Return the place of a function's cache. Writing empties it."""

    def read() -> Contents:
        return str(function.cache_info().misses).encode()

    return Place(f"the cache of {name}", read, lambda _: function.cache_clear(), CACHE)


def of_generator(name: str, state: Callable[[], Any]) -> Place:
    """Return the place of a random generator's state. Writing does nothing."""

    return Place(name, lambda: pickle.dumps(state()), lambda _: None, CHANCE)
