"""Helpers that let one function read a table for one position, or for an array of them.

Each number of a position may be a flat array. Plain numbers stay plain, which keeps advice quick.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from oddsmith.model.rules import Bounds
from oddsmith.race.rules.referee import Terms

Numbers = Any  # one number, or a flat array with one for each position
Reader = Callable[..., Bounds]


def _has_array(numbers: tuple[Numbers, ...]) -> bool:
    return np.ndarray in map(type, numbers)


def entries(table: Any, *index: Numbers) -> Numbers:
    """Return what a table holds at an index."""
    return table[index] if _has_array(index) else table.item(*index)


def ruled(rule: Callable[..., Any], terms: Terms, *numbers: Numbers) -> Numbers:
    """Return what a function of the referee says. It is called once for each position."""
    if _has_array(numbers):
        return np.vectorize(partial(rule, terms))(*numbers)
    return rule(terms, *numbers)


def either(condition: Numbers, if_true: Reader, if_false: Reader, *arguments: Any) -> Bounds:
    """Return bounds from one reader or the other. Each is given only its own positions."""
    if not isinstance(condition, np.ndarray):
        return (if_true if condition else if_false)(*arguments)
    low, high = np.empty((2, len(condition)))
    for is_own, read in ((condition, if_true), (~condition, if_false)):
        if is_own.all():
            return read(*arguments)
        if is_own.any():
            low[is_own], high[is_own] = read(*(_only(each, is_own) for each in arguments))
    return Bounds(low, high)


def _only(argument: Any, is_wanted: Numbers) -> Any:
    """Return a number, an array or a named tuple of those, for some of the positions."""
    if isinstance(argument, tuple):
        return type(argument)(*(_only(field, is_wanted) for field in argument))
    return argument[is_wanted] if isinstance(argument, np.ndarray) else argument
