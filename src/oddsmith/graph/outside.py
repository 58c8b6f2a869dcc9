"""Watching the places outside a game's fields in which its code could keep state."""

import pickle
import random
import sys
from collections import deque
from collections.abc import Callable, Iterator, MutableMapping
from contextlib import suppress
from functools import partial
from itertools import chain
from operator import is_
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from oddsmith.graph.interpreter import Interpreter
from oddsmith.graph.source import Scan, codes_within, is_random, slots_of

Contents = tuple[Any, ...] | bytes  # objects, which are compared by identity, or plain data

STATE, TABLE, CACHE, CHANCE = range(4)  # the kinds of place


class Place(NamedTuple):
    """A variable, container, cache or random generator."""

    name: str
    read: Callable[[], Contents]
    write: Callable[[Any], object]
    kind: int = STATE


class Snapshot:
    """What the places that a game can reach hold at one moment."""

    def __init__(self, interpreter: Interpreter) -> None:
        self.places = list(_places(interpreter))
        self._contents = {place: place.read() for place in self.places}

    def has_changed(self, place: Place) -> bool:
        """Return whether a place holds something else by now."""
        before, now = self._contents[place], place.read()
        if isinstance(before, bytes):
            return before != now
        return len(before) != len(now) or not all(map(is_, before, now))

    def changed(self) -> list[Place]:
        """Return the places that hold something else by now."""
        return list(filter(self.has_changed, self.places))

    def is_like_a_cache(self, place: Place) -> bool:
        """Return whether a place is a cache, or a dictionary whose entries were only added to."""
        if place.kind != TABLE:
            return place.kind == CACHE
        before, now = self._contents[place], place.read()
        return len(now) > len(before) and all(map(is_, before, now))

    def restore(self, keep_caches: bool = False) -> None:
        """Put everything back, except that caches are emptied and generators are left alone."""
        for place in self.changed():
            if keep_caches and self.is_like_a_cache(place):
                continue
            place.write(self._contents[place])
            self._contents[place] = place.read()


def _places(interpreter: Interpreter) -> Iterator[Place]:
    game = interpreter.schema.game
    scan = Scan(game)
    for name in vars(game):
        yield _entry(vars(interpreter.game), name)
    for function in scan.functions:
        yield from _variables(function)
    for name, thing in scan.things.values():
        yield from _places_in(name, thing, scan)
    # Any library may draw from these two.
    yield _generator("random", random.getstate)
    if numpy_random := sys.modules.get("numpy.random"):
        yield _generator("numpy.random", numpy_random.get_state)


def _variables(function: FunctionType) -> Iterator[Place]:
    code = function.__code__
    for name in {name for part in codes_within(code) for name in part.co_names}:
        yield _entry(function.__globals__, name)
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        yield _attribute(name, cell, "cell_contents")


def _places_in(name: str, thing: Any, scan: Scan) -> Iterator[Place]:
    if isinstance(thing, type):
        if scan.is_own(thing.__module__):
            yield _class(thing)
    elif isinstance(thing, ModuleType):
        if scan.is_own(thing.__name__):
            yield _table(f"a variable of {name}", vars(thing), STATE)
    elif isinstance(thing, dict):
        yield _table(name, thing, TABLE)
    elif isinstance(thing, list | deque | set | bytearray):
        yield _collection(name, thing)
    elif isinstance(thing, np.ndarray):
        yield _array(name, thing)
    elif hasattr(type(thing), "cache_clear"):
        yield _cache(name, thing)
    elif is_random(thing):
        if not callable(thing) and not isinstance(thing, random.SystemRandom):
            yield _generator(name, lambda: thing)
    elif isinstance(thing, FunctionType | SimpleNamespace) or scan.is_own(type(thing).__module__):
        yield _table(f"an attribute of {name}", getattr(thing, "__dict__", {}), STATE)
        yield from (_attribute(f"{name}.{slot}", thing, slot) for slot in slots_of(thing))


def _entry(variables: MutableMapping[str, Any], name: str) -> Place:
    def write(contents: tuple[Any, ...]) -> None:
        if contents:
            variables[name] = contents[0]
        else:
            del variables[name]

    return Place(name, lambda: (variables[name],) if name in variables else (), write)


def _attribute(name: str, owner: Any, attribute: str) -> Place:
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


def _table(name: str, table: dict[Any, Any], kind: int) -> Place:
    def write(contents: tuple[Any, ...]) -> None:
        entries = _unflattened(contents)
        for key in table.keys() - entries.keys():
            del table[key]
        for key, value in entries.items():
            table[key] = value

    return Place(name, partial(_flattened, table), write, kind)


def _class(kind: type) -> Place:
    def own_attributes() -> dict[str, Any]:
        # Python adds some of its own to a class, as when an instance is first copied.
        return {name: value for name, value in vars(kind).items() if not name.startswith("__")}

    def write(contents: tuple[Any, ...]) -> None:
        before, now = _unflattened(contents), own_attributes()
        for name in now.keys() - before.keys():
            delattr(kind, name)
        for name, value in before.items():
            if name not in now or now[name] is not value:
                setattr(kind, name, value)

    return Place(f"an attribute of {kind.__name__}", lambda: _flattened(own_attributes()), write)


def _collection(name: str, entries: Any) -> Place:
    def write(contents: tuple[Any, ...]) -> None:
        entries.clear()
        (entries.update if isinstance(entries, set) else entries.extend)(contents)

    return Place(name, partial(tuple, entries), write)


def _array(name: str, array: Any) -> Place:
    saved = array.copy()
    return Place(name, array.tobytes, lambda _: np.copyto(array, saved))


def _cache(name: str, function: Any) -> Place:
    def read() -> Contents:
        return str(function.cache_info().misses).encode()

    return Place(f"the cache of {name}", read, lambda _: function.cache_clear(), CACHE)


def _generator(name: str, state: Callable[[], Any]) -> Place:
    return Place(name, lambda: pickle.dumps(state()), lambda _: None, CHANCE)
