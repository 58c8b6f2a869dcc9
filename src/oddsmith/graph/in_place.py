"""Operators such as `+=`, with a stand-in for a list, a set or a number on their right."""

import dis
import sys
from collections.abc import Callable
from functools import cache
from types import CodeType
from typing import Any


@cache
def _augmented_assignments(code: CodeType) -> set[int]:
    """Return the offsets of the operators such as `+=` in some code."""
    operators = (each for each in dis.get_instructions(code) if each.opname == "BINARY_OP")
    return {each.offset for each in operators if each.argrepr.endswith("=")}


def or_in_place(reflected: Any, in_place: Any, known: Callable[[Any], Any]) -> Any:
    """Return a reflected method that lets a plain list or set on its left change in place.

    Python calls `__radd__` for `plain += stand_in` too. If that made a new list, any other name for
    the plain one would miss the change. `known` turns the stand-in into a plain value.
    """

    def method(self: Any, other: Any) -> Any:
        if isinstance(other, list | set):
            caller = sys._getframe(1)
            if caller.f_lasti in _augmented_assignments(caller.f_code):
                return in_place(other, known(self))
        return reflected(self, other)

    return method
