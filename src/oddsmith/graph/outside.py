"""Snapshots of the state that a game's code could keep outside its fields.

A place is anything that can hold such state: a variable, container, cache or random generator.
"""

import random
import sys
from collections.abc import Iterator
from functools import partial
from operator import is_
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from oddsmith.graph import places
from oddsmith.graph.interpreter import Interpreter
from oddsmith.graph.places import CACHE, STATE, TABLE, Place
from oddsmith.graph.source import Scan, codes_within, is_random


class Snapshot:
    """What the places that a game can reach hold at one moment."""

    def __init__(self, interpreter: Interpreter) -> None:
        self.places = list(_places(interpreter))
        self._contents = {place: place.read() for place in self.places}

    def has_changed(self, place: Place) -> bool:
        """Return whether a place holds something else by now."""
        return not place.holds(self._contents[place])

    def changed(self) -> list[Place]:
        """Return the places that hold something else by now."""
        return list(filter(self.has_changed, self.places))

    def is_like_a_cache(self, place: Place) -> bool:
        """Return whether a place is a cache, or a dictionary whose entries were only added to."""
        if place.kind != TABLE:
            return place.kind == CACHE
        before = self._contents[place]
        now = place.read()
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
        yield places.of_entry(vars(interpreter.game), name)
    for function in scan.functions:
        yield from _variables(function)
    for name, thing in scan.things.values():
        yield from _places_in(name, thing, scan)
    # Any library may draw from these two.
    yield places.of_generator("random", random.getstate)
    yield places.of_generator("numpy.random", partial(_numpy_state, "numpy.random" in sys.modules))


def _numpy_state(was_imported: bool) -> object:
    """Return the state of NumPy's global generator, without the slow import of `numpy.random`.

    If something else has imported it since the snapshot, that is no change until it is drawn from.
    """
    state: Any = np.random.get_state() if "numpy.random" in sys.modules else None
    is_unused = state is None or (state[0] == "MT19937" and state[2] >= len(state[1]) - 1)
    return None if is_unused and not was_imported else state


def _variables(function: FunctionType) -> Iterator[Place]:
    code = function.__code__
    for name in {name for part in codes_within(code) for name in part.co_names}:
        yield places.of_entry(function.__globals__, name)
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        yield places.of_attribute(name, cell, "cell_contents")


def _places_in(name: str, thing: Any, scan: Scan) -> Iterator[Place]:
    if isinstance(thing, type):
        if scan.is_own(thing.__module__):
            yield places.of_class(thing)
    elif isinstance(thing, ModuleType):
        if scan.is_own(thing.__name__):
            yield places.of_table(f"a variable of {name}", vars(thing), STATE)
    elif hasattr(type(thing), "cache_clear") and hasattr(type(thing), "cache_info"):
        yield places.of_cache(name, thing)
    elif not is_random(thing):
        yield from places.within(name, thing, scan.is_own)
    elif not callable(thing) and not isinstance(thing, random.SystemRandom):
        yield places.of_generator(name, lambda: thing)
