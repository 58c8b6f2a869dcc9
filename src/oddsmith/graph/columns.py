"""How a field of a `Game` is declared, and how it is laid out in a position as whole numbers.

A `Column` describes one field. Its kind is `NUMBER` for a single value, `LIST` for a list of fixed
length, `EACH` for one value a player, or `POOL` for a list whose length varies. A field with
`choices` holds one of a fixed list of values, such as strings.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from enum import Enum
from operator import index
from typing import Any, NamedTuple, get_origin

from oddsmith.graph.annotations import Annotation
from oddsmith.model import typed
from oddsmith.model.choices import MOST_IN_A_SET, Choices
from oddsmith.model.declarations import Each, Field
from oddsmith.model.errors import BadInput, quoted
from oddsmith.model.text import in_order, spelt

Position = tuple[int, ...]
"""The step that is due, or `DECISION`; then the number fields; then the entries of the lists."""

NUMBER, LIST, EACH, POOL = range(4)
MOST_ENTRIES = 10_000  # of one list
LARGEST = 2**63 - 1


class Column(NamedTuple):
    """A field's place in a position.

    A choice is stored as its index among the choices, and a set as one `NUMBER` with a bit for each
    choice. A `POOL` is stored as its length, and then its entries padded with zeros.
    """

    name: str
    kind: int
    start: int
    length: int
    limit: int
    default: Any
    # `bool` or an enumeration, if the game sees its numbers as that.
    named_by: type[int] | None = None
    choices: Choices | None = None
    is_set: bool = False
    keeps_order: bool = False  # whether it is a `POOL` that is not sorted
    is_secret: bool = False

    @property
    def attribute(self) -> str:
        """The name of the game's attribute that holds it."""
        return "_seat" if self.name == "seat" else self.name

    def read(self, position: Position) -> Any:
        """Return this field of a position, as a number or a list of them."""
        if self.kind == NUMBER:
            return position[self.start]
        if self.kind == POOL:
            return list(position[self.start + 1 : self.start + 1 + position[self.start]])
        return list(position[self.start : self.start + self.length])

    def value(self, position: Position) -> Any:
        """Return this field of a position, with any choices as themselves."""
        held = self.read(position)
        if not self.choices:
            return held
        return self.shown(held) if self.kind == NUMBER else list(map(self.shown, held))

    def words(self, position: Position) -> str:
        """Return this field of a position as it would be typed."""
        value = self.value(position)
        if self.choices and self.is_set and len(value) in (0, len(self.choices)):
            word = "all" if value else "none"
            if set(self.choices.read_all(self.name, word)) == value:  # unless a choice is so named
                return word
        return spelt([value] if self.kind == NUMBER and not self.is_set else value)

    def shown(self, number: int) -> Any:
        """Return a number of this field as the game sees it."""
        if self.choices:
            return self.choices.members(number) if self.is_set else self.choices[number]
        if self.named_by is None or (self.named_by is bool and number not in (0, 1)):
            return number
        with suppress(ValueError):
            return self.named_by(number)
        return number

    def is_past_limit(self, position: Position) -> bool:
        """Return whether this field of a position is past its limit."""
        start = self.start + (self.kind == POOL)
        return any(abs(entry) > self.limit for entry in position[start : start + self.length])

    def entries(self, value: Any) -> list[int]:
        """Return a value of this field as the numbers of a position, or raise `BadInput`."""
        if self.choices and self.is_set:
            return [self.choices.mask(self.name, value)]
        try:
            held = [value] if self.kind == NUMBER else value
            if self.choices:
                entries = [self.choices.place(self.name, entry) for entry in held]
            else:
                entries = list(map(index, held))
        except TypeError:
            holds = "a list" if self.choices else "a list of whole numbers"
            holds = "a whole number" if self.kind == NUMBER else holds
            raise BadInput(f"{self.name} must be {holds}, not {quoted(value)}.") from None
        if len(entries) > self.length and self.kind == POOL:
            raise BadInput(
                f"{self.name} must have at most {self.length} entries, not {len(entries)}."
            )
        if len(entries) != self.length and self.kind != POOL:
            raise BadInput(f"{self.name} must have {self.length} entries, not {len(entries)}.")
        return self.laid_out(entries)

    def laid_out(self, entries: list[int]) -> list[int]:
        """Return entries as they stand in a position. A pool's are counted and padded."""
        if self.kind != POOL:
            return entries
        padding = [0] * (self.length - len(entries))
        return [len(entries), *(entries if self.keeps_order else sorted(entries)), *padding]

    def typed(self, given: object) -> Any:
        """Return a value of this field from what a person has typed."""
        if self.choices and self.is_set:
            return set(self.choices.read_all(self.name, given))
        if self.choices:
            read = self.choices.read if self.kind == NUMBER else self.choices.read_all
            return read(self.name, given)
        if self.kind == NUMBER:
            return _number(self.name, given)
        entries = [] if given in ("", (), []) else typed.items(given)
        return [_number(f"Each entry of {self.name}", entry) for entry in entries]


def _number(name: str, value: object) -> int:
    if isinstance(value, bool) or (isinstance(value, str) and value.isalpha()):
        return int(typed.switch(name, value))
    return typed.number(name, value, -LARGEST, LARGEST)


def declared_column(name: str, annotation: Annotation, field: Field, players: int) -> Column:
    """Return the column for a declaration whose rules are filled in. It has no `start` yet."""
    if annotation.container in (tuple, frozenset, dict):
        raise _refusal(name, annotation)
    if annotation.container is Each and (get_origin(annotation.entry) or annotation.entry) in (
        list,
        set,
        tuple,
    ):
        raise BadInput(
            f"{name} has one number or choice for each player, and no list or set. For a hand of "
            f"two, write `first: Each[int]` and `second: Each[int]`, or keep a bit for each card."
        )
    choices = _choices(name, annotation, field)
    default = field.default
    kind, length = _shape(name, annotation, field, players)
    if field.limit is not None and not (isinstance(field.limit, int) and field.limit > 0):
        raise BadInput(f"The limit of {name} must be a whole number above 0.")
    if field.limit is not None and choices:
        raise BadInput(f"{name} has choices, so it cannot grow, and needs no limit.")

    is_set = annotation.container is set
    is_left_out = type(default) is int and default == 0
    if is_set and (is_left_out or isinstance(default, Collection)):
        default = set() if is_left_out else set(default)
    elif kind == POOL and is_left_out:
        default = []
    elif choices and is_left_out and 0 not in choices:
        default = choices[0]
    if kind != NUMBER and (isinstance(default, int | str | Enum) or default is None):
        default = [default] * length

    column = Column(
        name,
        kind,
        start=0,
        length=length,
        limit=field.limit or LARGEST,
        default=default,
        named_by=None if choices else _named_by(annotation, default),
        choices=choices,
        is_set=is_set,
        keeps_order=kind == POOL and not field.is_pool,
        is_secret=bool(field.secret),
    )
    column.entries(default)
    return column


def _shape(name: str, annotation: Annotation, field: Field, players: int) -> tuple[int, int]:
    """Return a field's kind, and its number of entries."""
    is_varying = field.is_pool or field.max_length is not None
    if annotation.container is not list and is_varying:
        raise BadInput(
            f"{name} varies in length, so its type is a list, as in `{name}: list[int]`."
        )
    if annotation.container is not list:
        return (EACH, players) if annotation.container is Each else (NUMBER, 1)
    length = field.length if field.max_length is None else field.max_length
    if length is None and isinstance(field.default, Sequence) and len(field.default) > 0:
        length = len(field.default)
    if not isinstance(length, int) or not 0 <= length <= MOST_ENTRIES:
        raise BadInput(
            f"The list {name} needs a length of at most {MOST_ENTRIES:,}. Write "
            f"`{name}: {annotation.written} = field(length=9)` if it always has so many entries, "
            "`field(max_length=9)` if it grows and shrinks, or `pool_field(9)` if it does and "
            "its order does not matter, as with dice."
        )
    return POOL if is_varying else LIST, length


def _choices(name: str, annotation: Annotation, field: Field) -> Choices | None:
    """Return what a field or its entries can be, unless that is any whole number."""
    is_set = annotation.container is set
    first = _first(field.default)
    given = annotation.choices if field.choices is None else field.choices
    if given is None and annotation.entry is None and isinstance(first, Enum):
        given = None if isinstance(first, int) and annotation.container else type(first)
    if given is None and is_set and isinstance(field.default, Collection):
        given = field.default or None
    if given is None:
        is_unsaid = annotation.entry is None and annotation.container
        if is_set or not (annotation.entry in (int, bool) or is_unsaid):
            raise _refusal(name, annotation)
        return None

    choices = in_order(given) if isinstance(given, Collection) else []
    if not choices or not all(isinstance(each, int | str | Enum | None) for each in choices):
        raise BadInput(
            f"The choices of {name} must be a list of strings, whole numbers or members of an "
            f"Enum, not {quoted(given)}."
        )
    found = Choices(dict.fromkeys(choices))
    if is_set and len(found) > MOST_IN_A_SET:
        raise BadInput(
            f"A set has at most {MOST_IN_A_SET} choices, and {name} has {len(found):,}. "
            f"Split it in two, or list its members in a `pool_field`."
        )
    return found


def _refusal(name: str, annotation: Annotation) -> BadInput:
    """Return the error for a type that no field can have, with the nearest one that works."""
    container, entry, written = annotation
    if container is tuple:
        mend = (
            f"Write `{name}: list[int] = field(length=2)`, or for up to five dice in no order, "
            f"`{name}: Pool = pool_field(5)`."
        )
    elif container is dict:
        mend = f"Keep its values in `{name}: list[int] = field(length=9)`, or its keys in a set."
    elif container in (set, frozenset):
        mend = f"Write `{name}: set[int] = field(choices=range(9))`, with all that it can hold."
    elif entry is str:
        mend = f'List what it can hold, as in `{name}: {written} = field(choices=["a", "b"])`.'
    elif "None" in written:
        mend = f"List what it can hold, as in `{name}: {written} = field(choices=[None, 1, 2])`."
    elif container:
        mend = "Its entries must be whole numbers or choices. Lay a grid out as one list."
    else:
        mend = "It must be int, Each[int], list[int], or a str, Enum or set with choices."
    return BadInput(f"The field {name} cannot be a plain {written}. {mend}")


def _first(default: Any) -> Any:
    return next(iter(default), 0) if isinstance(default, Sequence | set | frozenset) else default


def _named_by(annotation: Annotation, default: Any) -> type[int] | None:
    """Return `bool` or the integer enumeration that a field's values are, if they are either."""
    first = _first(default)
    if annotation.entry is bool or isinstance(first, bool):
        return bool
    return type(first) if isinstance(first, Enum) and isinstance(first, int) else None
