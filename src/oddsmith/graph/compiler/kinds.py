"""The types of value that compiled rules know, and the error for what cannot be compiled."""

import ast
from fractions import Fraction
from math import isfinite
from typing import Any, NamedTuple

from oddsmith.graph.source import is_users
from oddsmith.model.dice import Die, fraction

UNSET = -(2**63)  # what a local holds before it is assigned

_LONGEST = 1_000_000  # a longer constant is left to Python


class Uncompilable(Exception):
    """The rules use something whose compiled form is not known to agree with Python."""

    construct = ""  # what it is and where, once that is known

    def blame(self, file: str, node: ast.expr | ast.stmt) -> None:
        """Name the construct, unless a part of it in the user's own code is named already."""
        if not self.args and is_users(file):
            self.construct = located(file, node)
            self.args = (f"{self.construct} cannot be compiled",)


def located(file: str, node: ast.expr | ast.stmt) -> str:
    """Return a construct as a message names it."""
    construct = ast.unparse(node).partition("\n")[0][:60]
    return f"{file}, line {node.lineno}: `{construct}`"


def require(condition: bool) -> None:
    """Give up on compiling unless a condition holds."""
    if not condition:
        raise Uncompilable


class Type(NamedTuple):
    """A kind of value, with the types of its entries or of its parts.

    A `record` is a tuple whose parts differ in type. A `set` is labelled with a field that has its
    choices. A value of the type `any` is a whole number, or stands for an object that Python holds.
    """

    name: str
    parts: tuple["Type", ...] = ()
    labels: tuple[str, ...] = ()

    @property
    def is_sequence(self) -> bool:
        """Whether it has entries, which are all of the type `parts[0]`."""
        return self.name in ("list", "tuple", "range")

    @property
    def is_mutable(self) -> bool:
        """Whether it is a list or a set, or has one somewhere among its entries."""
        is_tuple = self.name == "tuple" or (self.name == "record" and not self.labels)
        return self.name in ("list", "set") or (is_tuple and any(p.is_mutable for p in self.parts))

    def of(self, entries: "Type") -> "Type":
        """Return the same kind of sequence, with other entries."""
        return Type(self.name, (entries,))


INT, ANY, NONE, GAME, STEP = map(Type, ("int", "any", "None", "game", "step"))
INTS, ANYS = Type("list", (INT,)), Type("list", (ANY,))
FRACTION = Type("fraction", (INT, INT), ("numerator", "denominator"))
DIE = Type("die", (INT, INTS, INTS), ("sides", "faces", "weights"))
ANY_DIE = DIE._replace(parts=(INT, ANYS, INTS))


def common_type(first: Type, second: Type) -> Type:
    """Return a type that can hold values of two others."""
    if first == second:
        return first
    if first.is_sequence and first.name == second.name:
        entries = {*first.parts, *second.parts}
        if INT in entries:  # which is also the type of the entries of `[]`
            return first.of((entries - {INT}).pop())
        if all(each.is_sequence for each in entries):
            return first.of(common_type(*entries))
    if first.name == second.name == "record" and not first.labels and not second.labels:
        require(len(first.parts) == len(second.parts))
        return Type("record", tuple(map(common_type, first.parts, second.parts)))
    require(not any(each.is_mutable or each in (GAME, STEP) for each in (first, second)))
    return ANY


def type_of(value: Any) -> Type:
    """Return the type of a rule or a constant."""
    if isinstance(value, int):
        return INT if abs(value) < -UNSET else ANY
    if isinstance(value, float | Fraction) and isfinite(value):
        return FRACTION if type_of(fraction(value).as_integer_ratio()).parts == (INT,) else ANY
    if isinstance(value, Die) and type_of(value.weights) == INTS:
        return DIE if type_of(value.faces) == INTS else ANY_DIE
    if type(value) is dict and type_of(list(value)) == INTS:
        return Type("dict", (INTS, type_of(list(value.values()))))
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return Type("record", tuple(map(type_of, value)), value._fields)
    if type(value) in (list, tuple, range) and len(value) <= _LONGEST:
        # An empty entry, such as a class of rolls with no keeps, takes its neighbours' type.
        filled = [entry for entry in value if type(entry) not in (list, tuple) or entry]
        types = set(map(type_of, filled or value)) or {INT}
        shapes = {int if isinstance(entry, int) else type(entry) for entry in value}
        is_uniform = len(types) == 1 and len(shapes) <= 1
        return Type(type(value).__name__, tuple(types) if is_uniform else (ANY,))
    return ANY
