"""A move of a `Game` as words: how it is printed, and what a person may type for it."""

import inspect
import re
from collections.abc import Callable
from enum import Enum
from functools import lru_cache
from typing import Any

from oddsmith.graph.arguments import is_mutable
from oddsmith.model.text import in_order, name_of


class GameMove(str):
    """A move, which is its own words, such as `bet 5` or `bet stake=5, colour=red`."""

    method: Callable[..., None]
    arguments: tuple[Any, ...]
    is_mutable: bool  # whether playing it could change an argument

    def __new__(cls, method: Callable[..., None], arguments: tuple[Any, ...] = ()) -> "GameMove":
        said = list(map(_words, arguments))
        if len(said) > 1 and len(names := argument_names(method)) == len(said):
            said = [f"{name}={words}" for name, words in zip(names, said, strict=True)]
        move = super().__new__(cls, f"{method.__name__} {', '.join(said)}".rstrip())
        move.method = method
        move.arguments = arguments
        move.is_mutable = bool(arguments) and is_mutable(arguments)
        return move

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.method, self.arguments

    @property
    def brief(self) -> str:
        """Its words without its arguments' names."""
        return " ".join([self.method.__name__, *map(_words, self.arguments)])

    def is_called(self, words: object) -> bool:
        """Return whether some words are this move's, with or without its arguments' names."""
        name = self.method.__name__
        given = plain_words(words)
        spellings = (
            self,
            self.brief,
            " ".join([name, *(_words(a, str) for a in self.arguments)]),  # as in older records
        )
        return any(plain_words(spelling) == given for spelling in spellings)


@lru_cache(maxsize=1024)
def argument_names(method: Callable[..., Any]) -> list[str]:
    """Return the names of what a function takes after the game."""
    return list(inspect.signature(method).parameters)[1:]


def plain_words(words: object) -> str:
    """Return a move's words without their case, or the marks between them. A minus sign stays."""
    return " ".join(re.sub(r"[,=_]|(?<=\w)-", " ", str(words).lower()).split())


def _word(value: Any) -> str:
    return name_of(value) if isinstance(value, Enum) else str(value)


def _words(argument: Any, word: Callable[[Any], str] = _word) -> str:
    if isinstance(argument, set | frozenset) and word is _word:
        argument = in_order(argument)
    if isinstance(argument, list | tuple):
        return " ".join(map(word, argument)) or "nothing"
    return word(argument)
