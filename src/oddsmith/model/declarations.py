"""The functions and decorators that declare a game's rules, fields, moves and steps."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum
from fractions import Fraction
from typing import Annotated, Any, TypeVar, overload

from oddsmith.model import typed
from oddsmith.model.choices import Choices
from oddsmith.model.dice import fraction
from oddsmith.model.errors import BadInput, quoted

_THOUSANDS = re.compile(r"\s*-?[1-9][0-9]{0,2}\.[0-9]00\s*")  # such as 1.500, perhaps for 1500

Method = TypeVar("Method", bound=Callable[..., Any])
Entry = TypeVar("Entry")


Each = Annotated[list[Entry], "Each"]
"""The type of a field with one entry a player, the mover's first."""

Pool = list[int]
"""A list field made by `pool_field`: up to so many dice, in no order."""


@dataclass(eq=False)
class Rule:
    """A parameter of a game."""

    default: Any
    least: int = -typed.LARGEST
    most: int = typed.LARGEST
    name: str = ""
    choices: Choices | None = None

    def __set_name__(self, owner: type, name: str) -> None:
        # A rule keeps its first name. Assigned to a second, it is that field's starting value.
        self.name = self.name or name

    def read(self, name: str, value: object) -> Any:
        """Return a user's value for this rule, as the kind of thing that its default is."""
        if self.choices:
            return self.choices.read(name, value)
        if isinstance(self.default, bool):
            return typed.switch(name, value)
        if isinstance(self.default, int):
            return typed.number(name, value, self.least, self.most)
        if isinstance(self.default, float | Fraction):
            number = read_fraction(name, value, self.most)
            if not self.least <= number <= self.most:
                raise BadInput(
                    f"{name} must be from {self.least:,} to {self.most:,}, not {number}."
                )
            return number
        if isinstance(self.default, list | tuple) and (isinstance(value, str | int)):
            return type(self.default)(typed.numbers(name, value, least=-typed.LARGEST))
        return value


def read_fraction(name: str, value: object, most: int = typed.LARGEST) -> Fraction:
    """Return a typed number as a fraction. Refuse `1.500` if it could mean 1500 within `most`."""
    number = _as_fraction(name, value)
    if isinstance(value, str) and _THOUSANDS.fullmatch(value) and 1000 * number <= most:
        raise BadInput(
            f"{name}={value} could be {float(number):g} or {int(1000 * number):,}. "
            f"Write {float(number):g} or {1000 * number}."
        )
    return number


def _as_fraction(name: str, value: object) -> Fraction:
    try:
        if isinstance(value, float | Fraction):
            return Fraction(fraction(value))
        text = str(value).strip()
        if "e" in text.lower():  # as a fraction, 1e999999999 would fill the memory
            return Fraction(fraction(float(text)))
        return Fraction(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except (ValueError, ArithmeticError):
        raise BadInput(
            f"{name} must be a number such as 0.4, 2/5 or 40%, not {quoted(value)}."
        ) from None


@dataclass(frozen=True)
class Field:
    """How a field starts, and how large it may get. Each of these may be a rule."""

    default: Any = 0
    length: Any = None
    limit: Any = None
    is_pool: bool = False
    choices: Any = None
    max_length: Any = None
    secret: Any = False


@dataclass(frozen=True)
class MoveOptions:
    """When a move is legal, and what each of its arguments can be."""

    when: Callable[..., object] | None
    arguments: dict[str, Any]


def rule(
    default: Any,
    *,
    least: int = -typed.LARGEST,
    most: int = typed.LARGEST,
    choices: Iterable[Any] = (),
) -> Any:
    """Declare a parameter, which the user can change with `Game(name=...)` or `name=...`."""
    if isinstance(default, Enum) and not isinstance(default, int):
        choices = choices or type(default)
    return Rule(default, least, most, choices=Choices(choices))


def field(
    default: Any = 0,
    *,
    length: Any = None,
    max_length: Any = None,
    choices: Any = None,
    limit: Any = None,
    secret: Any = False,
) -> Any:
    """Declare a field that needs more than a default.

    A list has a `length`, or a `max_length` if it grows and shrinks. Strings and sets have
    `choices`. A number that could grow for ever has a `limit`. Of a `secret` field that is
    an `Each`, each player sees their own entry, and nobody sees any other.
    """
    return Field(default, length, limit, choices=choices, max_length=max_length, secret=secret)


def pool_field(most: Any, *, choices: Any = None, secret: Any = False) -> Any:
    """Declare a field that holds up to `most` dice, or other things whose order does not matter."""
    return Field([], most, is_pool=True, choices=choices, secret=secret)


@overload
def move(method: Method, /) -> Method: ...
@overload
def move(
    *, when: Callable[..., object] | None = None, **arguments: Callable[..., Any] | Iterable[Any]
) -> Callable[[Method], Method]: ...
def move(
    method: Method | None = None, /, *, when: Callable[..., object] | None = None, **arguments: Any
) -> Any:
    """Declare a move. It is legal where `when` holds, once for each value of its `arguments`.

    Each argument is a sequence, or a function of the game that gives one. That function and
    `when` may also take the arguments before them, by name.
    """

    # An iterator would be used up by the first solve.
    listed = {n: tuple(v) if isinstance(v, Iterator) else v for n, v in arguments.items()}

    def mark(method: Method) -> Method:
        vars(method)["_move"] = MoveOptions(when, listed)
        return method

    return mark(method) if method else mark


def step(method: Method) -> Method:
    """Declare a step: something that happens with no decision, once `then` has called for it."""
    vars(method)["_step"] = True
    return method
