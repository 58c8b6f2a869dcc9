"""The kinds of value that compiled rules know, and how each one lies in their memory.

Every value is one 64-bit integer. For a sequence it is the address of its length, which is followed
by the address of its entries and their room, or `READ_ONLY`. For a record it is the address of
its parts.
"""

import ast
from fractions import Fraction
from typing import Any, NamedTuple

from oddsmith.graph.source import is_users
from oddsmith.model.dice import Die, fraction

UNSET = -(2**63)  # what a local holds before it is assigned
READ_ONLY = -1  # the room of a constant. Changing one would carry state from move to move


class Uncompilable(Exception):
    """The rules use something whose compiled form is not known to agree with Python."""

    def blame(self, file: str, node: ast.expr | ast.stmt) -> None:
        """Name the construct, unless a part of it in the user's own code is named already."""
        if not self.args and is_users(file):
            construct = ast.unparse(node).partition("\n")[0][:60]
            self.args = (f"{file}, line {node.lineno}: `{construct}` cannot be compiled",)


def require(condition: bool) -> None:
    """Give up on compiling unless a condition holds."""
    if not condition:
        raise Uncompilable


class Type(NamedTuple):
    """A kind of value, with the types of its entries or of its named parts."""

    name: str
    parts: tuple["Type", ...] = ()
    labels: tuple[str, ...] = ()

    @property
    def is_sequence(self) -> bool:
        """Whether it has entries, which are all of the type `parts[0]`."""
        return self.name in ("list", "tuple", "range")

    @property
    def holds_lists(self) -> bool:
        """Whether it is a list, or has one somewhere among its entries."""
        return self.name == "list" or (self.is_sequence and self.parts[0].holds_lists)


INT, NONE, GAME, STEP = Type("int"), Type("None"), Type("game"), Type("step")
INTS = Type("list", (INT,))
FRACTION = Type("fraction", (INT, INT), ("numerator", "denominator"))
DIE = Type("die", (INT, INTS, INTS), ("sides", "faces", "weights"))


def type_of(value: Any) -> Type:
    """Return the type of a rule or a constant."""
    if isinstance(value, int) and abs(value) < -UNSET:
        return INT
    if isinstance(value, float | Fraction | Die | dict) or hasattr(value, "_fields"):
        parts = tuple(map(type_of, _parts(value)))
        if isinstance(value, dict):
            if parts[0] == INTS:
                return Type("dict", parts)
        elif isinstance(value, tuple):
            return Type("record", parts, value._fields)  # type: ignore[attr-defined]
        elif parts in (DIE.parts, FRACTION.parts):
            return DIE if isinstance(value, Die) else FRACTION
    elif type(value) in (list, tuple, range) and len(value) <= 1_000_000:
        # An empty entry, such as a class of rolls with no keeps, takes its neighbours' type.
        types = {type_of(entry) for entry in value if entry not in ((), [])}
        types = types or {type_of(entry) for entry in value} or {INT}
        shapes = {type(entry) for entry in value} - {bool}
        if len(types) == 1 and len(shapes) <= 1:
            return Type(type(value).__name__, tuple(types))
    raise Uncompilable


def encode(value: Any, memory: list[int], laid: dict[int, tuple[Any, int]]) -> int:
    """Lay a value at the end of `memory`, once, and return the integer that stands for it."""
    if isinstance(value, int):
        return int(value)
    if id(value) not in laid:
        is_sequence = type(value) in (list, tuple, range)
        words = [encode(part, memory, laid) for part in (value if is_sequence else _parts(value))]
        laid[id(value)] = value, len(memory)  # held, so that no other object takes its id
        memory += [len(words), len(memory) + 3, READ_ONLY, *words] if is_sequence else words
    return laid[id(value)][1]


def _parts(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return [list(value), list(value.values())]
    if isinstance(value, float | Fraction):
        return list(fraction(value).as_integer_ratio())
    return (
        [getattr(value, label) for label in DIE.labels] if isinstance(value, Die) else list(value)
    )
