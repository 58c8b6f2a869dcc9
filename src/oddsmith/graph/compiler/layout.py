"""How values lie in the memory of compiled rules, and how Python reads them back.

Every value is one 64-bit word. For a sequence it is the address of three words: its length, the
address of its entries, and its room (capacity) or `READ_ONLY`. For a record it is the address of
its parts, and for a set that of a word with a bit for each choice. An object that Python holds is
its index in `Objects`, with a tag in the upper 32 bits.
"""

from collections.abc import Iterator, Mapping
from enum import Enum
from fractions import Fraction
from itertools import islice
from typing import Any

from oddsmith.graph.compiler.kinds import ANY, FRACTION, INT, NONE, UNSET, Type, require
from oddsmith.model.choices import Choices
from oddsmith.model.dice import Die, fraction

READ_ONLY = -1  # the room of a list that others may hold too, such as a constant
# `NAME_TAG` marks strings, None and plain enumeration members, which can be compared by their words
# alone. `OBJECT_TAG` marks all other objects.
NAME_TAG, OBJECT_TAG = -0x7531F22C, -0x7531F22B
NONE_WORD = NAME_TAG << 32


class Objects:
    """The Python objects that compiled rules refer to by index. Equal plain values share one."""

    def __init__(self) -> None:
        self._held = list[Any]()
        self._words = dict[Any, int]()
        self.word(None)

    def word(self, value: Any) -> int:
        """Return what stands for a value of the type `any`."""
        if isinstance(value, int) and abs(value) < -UNSET and value >> 33 != NAME_TAG >> 1:
            return int(value)
        if (key := _identity_key(value)) not in self._words:
            is_name = type(value) is str or value is None
            is_name |= isinstance(value, Enum) and type(value).__eq__ is object.__eq__
            self._words[key] = ((NAME_TAG if is_name else OBJECT_TAG) << 32) + len(self._held)
            self._held.append(value)
        return self._words[key]

    def value(self, word: int) -> Any:
        """Return what a word stands for."""
        return self._held[word & 0xFFFFFFFF] if word >> 33 == NAME_TAG >> 1 else word


def _identity_key(value: Any) -> Any:
    """Return a key that two values share only if no code could tell them apart."""
    kind = type(value)
    if kind in (tuple, list):
        return kind, *map(_identity_key, value)
    if kind is float:
        return kind, value.hex()
    return (kind, value) if kind in (str, int, bool, Fraction) else id(value)


class WordLayout:
    """Lays Python values out as `words`, which are to be copied to the address `start`."""

    def __init__(self, objects: Objects, start: int = 0) -> None:
        self.words = list[int]()
        self._objects = objects
        self._start = start
        self.values: dict[int, Any] = {}
        """What was laid out, by its address."""
        self._addresses: dict[tuple[int, Type], int] = {}

    def add(self, value: Any, kind: Type) -> int:
        """Lay a value out, once, and return the word that stands for it."""
        if kind in (INT, ANY):
            word = self._objects.word(value)
            require(kind == ANY or (isinstance(value, int) and word == value))
            return word
        if (id(value), kind) not in self._addresses:
            if kind.is_sequence:
                words = [self.add(entry, kind.parts[0]) for entry in value]
            else:
                words = list(map(self.add, _parts(value, kind), kind.parts))
            self._addresses[id(value), kind] = address = self._start + len(self.words)
            self.values[address] = value  # which also keeps other objects from taking its id
            self.words += (
                [len(words), address + 3, READ_ONLY, *words] if kind.is_sequence else words
            )
        return self._addresses[id(value), kind]


def _parts(value: Any, kind: Type) -> list[Any]:
    if kind.name == "dict":
        return [list(value), list(value.values())]
    if kind.name == "die":
        require(isinstance(value, Die))
        return [getattr(value, label) for label in kind.labels]
    return list(fraction(value).as_integer_ratio() if kind == FRACTION else value)


class Reader:
    """Rebuilds Python values from the words that `Writer.call_back` puts in a call-back's key."""

    def __init__(
        self, objects: Objects, constants: Mapping[int, Any], choices: Mapping[str, Choices]
    ) -> None:
        self._objects = objects
        self._constants = constants
        self._choices = choices

    def read(self, words: Iterator[int], kind: Type, mutables: list[Any]) -> Any:
        """Return the next value, and add its lists and sets to `mutables`."""
        if kind in (INT, ANY):
            return self._objects.value(next(words))
        if kind == NONE:
            return None
        if kind.name == "record" and not kind.labels:
            return tuple(self.read(words, part, mutables) for part in kind.parts)
        if kind.name == "set":
            mutables.append(self._choices[kind.labels[0]].members(next(words)))
            return mutables[-1]
        if not kind.is_sequence:
            return self._constants[next(words)]
        if kind.parts[0] in (INT, ANY):
            entries = list(map(self._objects.value, islice(words, next(words))))
        else:
            entries = [self.read(words, kind.parts[0], mutables) for _ in range(next(words))]
        if kind.name == "list":
            mutables.append(entries)
            return entries
        return tuple(entries) if kind.name == "tuple" else _as_range(entries)


def _as_range(entries: list[int]) -> range:
    step = entries[1] - entries[0] if entries[1:] else 1
    return range(entries[0], entries[-1] + (1 if step > 0 else -1), step) if entries else range(0)
