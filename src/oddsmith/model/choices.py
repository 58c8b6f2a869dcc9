"""Fixed choices, such as the boxes of a score card: their order, sets of them, and their words."""

import re
from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from typing import Any

from oddsmith.model import typed
from oddsmith.model.errors import BadInput, quoted, unknown
from oddsmith.model.text import first_few, listed, spelt

MOST_IN_A_SET = 63  # choices, since each takes a bit of a 64-bit integer
_MOST_LISTED = 20


class Choices(tuple[Any, ...]):
    """The strings, numbers or members of an enumeration that something can be, in their order."""

    def __init__(self, _: Iterable[Any] = ()) -> None:
        self.places = {choice: place for place, choice in enumerate(self)}

    def place(self, name: str, value: Any) -> int:
        """Return the index of a value among the choices, or raise an error about field `name`."""
        try:
            return self.places[value]
        except (KeyError, TypeError):
            shown = first_few([repr(choice) for choice in self], _MOST_LISTED)
            raise BadInput(
                f"{name} cannot hold {quoted(value)}. Its choices are {listed(shown)}."
            ) from None

    def mask(self, name: str, members: Any) -> int:
        """Return a set as a number, with a bit for each choice."""
        if not isinstance(members, set | frozenset):
            raise BadInput(f"{name} must be a set, not {quoted(members)}.")
        return sum(1 << self.place(name, member) for member in members)

    def members(self, mask: int) -> "OrderedSet":
        """Return the set that a `mask` stands for."""
        return OrderedSet([choice for bit, choice in enumerate(self) if mask >> bit & 1], self)

    def read(self, name: str, given: object) -> Any:
        """Return the choice that a person has typed."""
        found = self._matching(given)
        if len(found) != 1:
            raise unknown(f"choice of {name}", spelt(given), [spelt([each]) for each in self])
        return found[0]

    def read_all(self, name: str, given: object) -> list[Any]:
        """Return the choices that a person has listed, with commas or spaces between them."""
        if not isinstance(given, str):
            return [self.read(name, entry) for entry in typed.items(given)]
        if len(whole := self._matching(given)) == 1 and isinstance(whole[0], str | Enum):
            return whole
        if typed.plain(given) in ("all", "none"):
            return list(self) if typed.plain(given) == "all" else []
        found = []
        for part in re.split("[,;]", given.strip("[](){} ")):
            words = part.split()
            while words:  # a choice may be several words, so the longest match is taken
                counts = range(len(words), 0, -1)
                count = next((n for n in counts if self._matching(" ".join(words[:n]))), len(words))
                found.append(self.read(name, " ".join(words[:count])))
                del words[:count]
        return found

    def _matching(self, given: object) -> list[Any]:
        """Return the choices that are spelt just so, or else those that are spelt nearly so."""
        text = spelt(given).strip()
        exact = [choice for choice in self if spelt(choice) == text]
        return exact or [choice for choice in self if _loosely(spelt(choice)) == _loosely(text)]


def _loosely(text: str) -> str:
    """Return a name without its case, quotes or word separators. A leading minus sign stays."""
    return re.sub(r"(?<=\S)[-_\s]+(?=\S)", "", text.strip("'\"").casefold())


def _keeping_order(operation: Callable[..., Any]) -> Any:
    def ordered(self: "OrderedSet", *others: Any) -> Any:
        made = operation(self, *others)
        return made if made is NotImplemented else OrderedSet(made, self.choices)

    return ordered


class OrderedSet(set[Any]):
    """A set that iterates in the order of its choices. A plain set's order varies by run."""

    def __init__(self, members: Iterable[Any] = (), choices: Choices = Choices()) -> None:  # noqa: B008
        super().__init__(members)
        self.choices = choices

    def __iter__(self) -> Iterator[Any]:
        places = self.choices.places
        return iter(sorted(super().__iter__(), key=lambda member: places.get(member, len(places))))

    def __repr__(self) -> str:
        return f"{{{', '.join(map(repr, self))}}}" if self else "set()"

    def pop(self) -> Any:
        """Remove the first member, and return it."""
        for member in self:
            self.remove(member)
            return member
        return super().pop()  # which raises

    copy = _keeping_order(set.copy)
    __or__, union = _keeping_order(set.__or__), _keeping_order(set.union)
    __and__, intersection = _keeping_order(set.__and__), _keeping_order(set.intersection)
    __sub__, difference = _keeping_order(set.__sub__), _keeping_order(set.difference)
    __xor__ = _keeping_order(set.__xor__)
    symmetric_difference = _keeping_order(set.symmetric_difference)
