"""Symbolic values for the fields that outlast a turn, with which a game's code builds a formula.

Arithmetic on them makes nodes of the formula. Whatever needs a real answer, such as an `if`, forks
the path: the code is run again for each answer.
"""

import operator
from collections import UserList
from collections.abc import Callable, Iterable, Iterator, MutableSet, Set
from fractions import Fraction
from functools import reduce
from typing import Any

from oddsmith.graph.in_place import or_in_place
from oddsmith.graph.large.stored import Unsuited
from oddsmith.graph.large.turn.formula import (
    ADD,
    AND,
    CONSTANT,
    DIVIDE,
    EQUAL,
    LEAST,
    LESS,
    MOST,
    MULTIPLY,
    OR,
    SUBTRACT,
    XOR,
)
from oddsmith.graph.large.turn.paths import Paths
from oddsmith.model.choices import Choices

LARGEST = 2**52  # kernels hold whole numbers in floats
_MOST_TRIED = 64  # values of a number that has to be known
_MOST_BITS = 24  # that are counted
_NEUTRAL = {ADD: 0, SUBTRACT: 0, MULTIPLY: 1, DIVIDE: 1, AND: -1, OR: 0, XOR: 0}


def _operators(kind: int, plain: Callable[[Any, Any], Any]) -> tuple[Any, Any]:
    """Return an operator's method, and the one for when the unknown is on its right."""

    def method(self: "Unknown", other: Any) -> Any:
        return self.apply(kind, other) if isinstance(other, int) else plain(int(self), other)

    def reflected(self: "Unknown", other: Any) -> Any:
        if not isinstance(other, int):
            return plain(other, int(self))
        return (-self).apply(ADD, other) if kind == SUBTRACT else self.apply(kind, other)

    return method, reflected


def _once_known(plain: Callable[..., Any], is_reflected: bool = False) -> Any:
    """Return a method that takes a path for each value of the unknown."""
    if is_reflected:
        return lambda self, other: plain(other, int(self))
    return lambda self, *others: plain(int(self), *others)


class Unknown:
    """A symbolic whole number. `isinstance` takes it for an `int`.

    It is no subclass of `int`, since built-ins could then read a value from it without a fork.
    """

    __slots__ = ("most", "node", "paths")
    __class__ = int  # type: ignore[assignment]
    denominator = 1

    def __init__(self, paths: Paths, node: int, most: int = _MOST_TRIED) -> None:
        self.paths = paths
        self.node = node
        self.most = most

    @property
    def numerator(self) -> "Unknown":
        """As for an `int`."""
        return self

    def apply(self, kind: int, other: Any) -> Any:
        """Return the result of an operation, with this on its left."""
        formula = self.paths.formula
        left = self.node
        if type(other) is not Unknown:
            inner = formula.nodes[left]
            if kind == AND == inner.kind and formula.nodes[inner.operands[1]].kind == CONSTANT:
                left = inner.operands[0]
                other &= int(formula.nodes[inner.operands[1]].weights[0])
            if other == _NEUTRAL.get(kind):
                return Unknown(self.paths, left)
            if other == 0 and kind in (MULTIPLY, AND):
                return 0
        made = formula.node(kind, (left, node_of(self.paths, other)))
        return Unknown(self.paths, made, 1 if kind in (LESS, EQUAL) else _MOST_TRIED)

    __add__, __radd__ = _operators(ADD, operator.add)
    __sub__, __rsub__ = _operators(SUBTRACT, operator.sub)
    __mul__, __rmul__ = _operators(MULTIPLY, operator.mul)
    __rmul__ = or_in_place(__rmul__, operator.imul, int)
    __and__, __rand__ = _operators(AND, operator.and_)
    __or__, __ror__ = _operators(OR, operator.or_)
    __xor__, __rxor__ = _operators(XOR, operator.xor)
    __rtruediv__ = _once_known(operator.truediv, True)
    __pow__, __rpow__ = _once_known(pow), _once_known(pow, True)
    __rfloordiv__, __rmod__ = _once_known(operator.floordiv, True), _once_known(operator.mod, True)
    __rlshift__, __rrshift__ = (
        _once_known(operator.lshift, True),
        _once_known(operator.rshift, True),
    )
    __hash__, __float__, __round__ = _once_known(hash), _once_known(float), _once_known(round)

    def bit_count(self) -> Any:
        """As for an `int`."""
        if not 0 <= self < 1 << _MOST_BITS:
            raise OverflowError
        return sum((self & 1 << bit) > 0 for bit in range(_MOST_BITS))

    def __truediv__(self, other: Any) -> Any:
        is_plain = type(other) is int and 0 < other <= 1000
        return _Quotient(self, other) if is_plain else int(self) / other

    def __floordiv__(self, other: Any) -> Any:
        is_plain = isinstance(other, int) and int(other)
        return self.apply(DIVIDE, int(other)) if is_plain else int(self) // other

    def __mod__(self, other: Any) -> Any:
        return self - self // other * other if isinstance(other, int) else int(self) % other

    def __divmod__(self, other: Any) -> tuple[Any, Any]:
        return self // other, self % other

    def __lshift__(self, places: int) -> Any:
        return self * (1 << places)

    def __rshift__(self, places: int) -> Any:
        return self // (1 << places)

    def __neg__(self) -> Any:
        return self * -1

    def __invert__(self) -> Any:
        return -self - 1

    def __abs__(self) -> Any:
        return self.apply(MOST, -self)

    def __eq__(self, other: object) -> Any:
        if isinstance(other, int):
            return self.apply(EQUAL, other)
        return other is not None and not isinstance(other, str) and int(self) == other

    def __ne__(self, other: object) -> Any:
        return _negated(self == other)

    def __lt__(self, other: Any) -> Any:
        return self.apply(LESS, other) if isinstance(other, int) else int(self) < other

    def __gt__(self, other: Any) -> Any:
        if not isinstance(other, int):
            return int(self) > other
        return Unknown(self.paths, node_of(self.paths, other)).apply(LESS, self)

    def __le__(self, other: Any) -> Any:
        return _negated(self > other)

    def __ge__(self, other: Any) -> Any:
        return _negated(self < other)

    def __bool__(self) -> bool:
        return self.paths.holds(self.node)

    def __index__(self) -> int:
        for value in range(self.most + 1):
            if self == value:
                return value
        raise OverflowError

    def __repr__(self) -> str:
        raise Unsuited("The rules make text of a lasting field.")


class _Quotient:
    """What `/` makes of an unknown. A gain takes it as a fraction, and all else needs its float."""

    __class__ = Fraction  # type: ignore[assignment]

    def __init__(self, numerator: Unknown, denominator: int) -> None:
        self.numerator = numerator
        self.denominator = denominator

    def __getattr__(self, name: str) -> Any:
        return getattr(int(self.numerator) / self.denominator, name)


def _as_float(name: str) -> Any:
    def method(self: _Quotient, *others: Any) -> Any:
        return self.__getattr__(name)(*(float(o) if type(o) is _Quotient else o for o in others))

    return method


for _name in vars(float).keys() - {"__new__", "__getattribute__", "__doc__", "__getformat__"}:
    if _name.startswith("__"):  # Python looks these up on the class
        setattr(_Quotient, _name, _as_float(_name))


def node_of(paths: Paths, number: Any) -> int:
    """Return the node of a whole number, known or not."""
    if type(number) is Unknown:
        return number.node
    if abs(number := operator.index(number)) > LARGEST:
        raise Unsuited("The rules use very large numbers.")
    return paths.formula.constant(number)


def as_number(paths: Paths, condition: int) -> Any:
    """Return a condition as the game sees it."""
    if condition in (paths.formula.zero, paths.formula.one):
        return condition == paths.formula.one
    return Unknown(paths, condition, 1)


def as_condition(paths: Paths, thing: Any) -> int:
    """Return the condition that something is true, with no fork if that can be helped."""
    if type(thing) is UnknownSet:
        thing = thing.mask
    if type(thing) is Unknown:
        return paths.negation(paths.negation(thing.node))
    return paths.formula.one if thing else paths.formula.zero


def extreme(kind: int, numbers: Iterable[Any]) -> Any:
    """Return the `LEAST` or the `MOST` of whole numbers, of which at least one is unknown."""
    first, *others = sorted(numbers, key=lambda number: type(number) is not Unknown)
    assert kind in (LEAST, MOST)
    return reduce(lambda found, other: found.apply(kind, other), others, first)


def _negated(truth: Any) -> Any:
    if type(truth) is Unknown:
        return Unknown(truth.paths, truth.paths.negation(truth.node), 1)
    return not truth


Entry = tuple[int, Any]  # a condition, and what is there if it holds


class UnknownList(UserList[Any]):
    """A list whose entries are there on conditions. Most uses fork on each of those."""

    def __init__(self, paths: Paths, entries: list[Entry]) -> None:
        self._paths = paths
        self._entries = entries
        self._as_read = list[Any]()  # the items that were there when it was last read
        self._data = list[Any]()  # the same, with any changes that the game has made since

    @property
    def data(self) -> list[Any]:
        """The list on this path. A comprehension may read one list on several paths."""
        there = [item for condition, item in self._entries if as_number(self._paths, condition)]
        if not _are_same(there, self._as_read):
            if not _are_same(self._data, self._as_read):
                raise Unsuited("A comprehension changes a list after a test of a field.")
            self._as_read, self._data = there, there.copy()
        return self._data

    @data.setter
    def data(self, items: list[Any]) -> None:
        self._data = items

    @property
    def entries(self) -> list[Entry]:
        """The entries, each with its condition."""
        if _are_same(self._data, self._as_read):
            return self._entries
        return entries_of(self._paths, self.data)

    def __bool__(self) -> bool:
        paths = self._paths
        conditions = (condition for condition, _ in self.entries)
        return bool(as_number(paths, reduce(paths.either, conditions, paths.formula.zero)))

    def __contains__(self, wanted: object) -> bool:
        entries = [(condition, item) for condition, item in self.entries if item == wanted]
        return bool(UnknownList(self._paths, entries))

    def __iter__(self) -> Iterator[Any]:
        return iter(self.data)

    def __getitem__(self, index: Any) -> Any:
        return self.data[index]

    def __add__(self, other: Any) -> Any:
        return UnknownList(self._paths, self.entries + entries_of(self._paths, other))

    def _after(self, other: Any) -> Any:
        return UnknownList(self._paths, entries_of(self._paths, other) + self.entries)

    __radd__ = or_in_place(_after, operator.iadd, list)


def _are_same(some: list[Any], others: list[Any]) -> bool:
    """Return whether two lists hold the same objects, with no fork."""
    return len(some) == len(others) and all(map(operator.is_, some, others))


class UnknownSet(MutableSet[Any]):
    """A set of choices, with a bit for each."""

    def __init__(self, paths: Paths, choices: Choices, mask: Any) -> None:
        self._paths = paths
        self.choices = choices
        self.mask = mask

    @property
    def entries(self) -> list[Entry]:
        """The choices that may be in it, each with its condition."""
        conditions = (as_condition(self._paths, self._has(choice)) for choice in self.choices)
        entries = zip(conditions, self.choices, strict=True)
        return [entry for entry in entries if entry[0] != self._paths.formula.zero]

    def _has(self, member: Any) -> Any:
        return self.mask & self._mask_of([member])

    def _mask_of(self, members: Iterable[Any], must_fit: bool = False) -> Any:
        """Return the bits of some members. What is no choice is left out, if it may be."""
        places = self.choices.places
        mask = 0
        if type(members) is UnknownSet and members.choices == self.choices:
            return members.mask
        for member in members:
            if must_fit or member in places:
                mask |= 1 << places[member]
        return mask

    def _with(self, mask: Any) -> "UnknownSet":
        return UnknownSet(self._paths, self.choices, mask)

    def __contains__(self, member: object) -> bool:
        return bool(self._has(member))

    def __iter__(self) -> Iterator[Any]:
        return iter(UnknownList(self._paths, self.entries))

    def __bool__(self) -> bool:
        return bool(self.mask)

    def __len__(self) -> int:
        return int(count_of(self._paths, self.entries))

    def add(self, value: Any) -> None:
        """As for a `set`, like all that follow."""
        self.update([value])

    def discard(self, value: Any) -> None:
        self.mask &= ~self._mask_of([value])

    def clear(self) -> None:
        self.mask = 0

    def update(self, other: Iterable[Any]) -> None:
        self.mask |= self._mask_of(other, must_fit=True)

    def copy(self) -> "UnknownSet":
        return self._with(self.mask)

    def isdisjoint(self, other: Iterable[Any]) -> bool:
        return not self & other

    def __and__(self, other: Any) -> "UnknownSet":
        return self._with(self.mask & self._mask_of(other))

    def __or__(self, other: Any) -> "UnknownSet":
        return self._with(self.mask | self._mask_of(other, must_fit=True))

    def __sub__(self, other: Any) -> "UnknownSet":
        return self._with(self.mask & ~self._mask_of(other))

    def _taken_from(self, other: Any) -> "UnknownSet":
        return self._with(~self.mask & self._mask_of(other, must_fit=True))

    def __le__(self, other: Any) -> bool:
        return not self - other

    def __ge__(self, other: Any) -> bool:
        if type(other) is UnknownSet and other.choices == self.choices:
            return other <= self
        members = list(other)
        are_choices = all(each in self.choices.places for each in members)
        return are_choices and not self._taken_from(members)

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, Set) and self <= other and self >= other

    __rand__ = or_in_place(__and__, operator.iand, set)
    __ror__ = or_in_place(__or__, operator.ior, set)
    __rsub__ = or_in_place(_taken_from, operator.isub, set)
    __rxor__ = or_in_place(MutableSet.__xor__, operator.ixor, set)
    intersection, union = __and__, __or__
    difference, issubset, issuperset = __sub__, __le__, __ge__
    __hash__ = None  # type: ignore[assignment]


def entries_of(paths: Paths, things: Any) -> list[Entry]:
    """Return the entries of any collection, each with its condition."""
    if type(things) in (UnknownList, UnknownSet):
        return things.entries  # type: ignore[no-any-return]
    return [(paths.formula.one, thing) for thing in things]


def count_of(paths: Paths, entries: list[Entry]) -> Any:
    """Return how many entries are there."""
    count = sum(as_number(paths, condition) for condition, _ in entries)
    return Unknown(paths, count.node, len(entries)) if type(count) is Unknown else count
