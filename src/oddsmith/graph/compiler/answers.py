"""Python's side of a call-back, by which compiled rules have Python evaluate an expression.

An answer is remembered under its inputs, so it must depend on them alone and change nothing. Where
that does not hold there is no answer, and the rules are translated again or left uncompiled.

There is no answer if the code reads a field that is not among its inputs, throws or otherwise
acts on the game, changes an input, or returns an iterator or something that holds an input's list.
Compiled code holds truth values as 0 and 1, so code that makes text of an input that might be one
is run both ways, and must give the same answer.
"""

from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from fractions import Fraction
from sys import getrefcount
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from oddsmith.graph.arguments import is_mutable
from oddsmith.graph.columns import NUMBER, Column
from oddsmith.graph.compiler.kinds import ANY, GAME, Type, require
from oddsmith.graph.compiler.layout import Objects, Reader
from oddsmith.graph.interpreter import Interpreter, override
from oddsmith.graph.reach import VERBS
from oddsmith.graph.schema import Schema
from oddsmith.model.dice import Die

_MOST_SHARED = 200_000  # answers that one thread keeps for the others


class Site(NamedTuple):
    """A place in compiled rules that calls Python."""

    function: Callable[..., Any]
    takes: tuple[Type, ...]  # the types of its inputs
    fields: tuple[tuple[Column, Type], ...]  # those that it may read, if the game is an input
    returns: Type
    words: Callable[[], str]  # describes the site, for a message
    culprit: Hashable  # what to mark as uncompilable, if there is no answer here
    may_return_input: bool
    # The inputs that it may format as text, in which 1 could stand for `True`.
    unsure: Sequence[int]


class CallbackResult(NamedTuple):
    """What a call-back gave."""

    value: Any
    returns: Type
    is_own: bool  # whether it is a list that nothing else holds


class _Forbidden(BaseException):
    """Called-back code did more than read its inputs. `except Exception` will not catch this."""


def _forbid(*_: object, **__: object) -> None:
    raise _Forbidden


class Answers:
    """Answers the call-backs of one translation, for any number of threads."""

    def __init__(
        self, schema: Schema, sites: Sequence[Site], objects: Objects, reader: Reader
    ) -> None:
        self.sites = sites
        self.objects = objects
        self._reader = reader
        self.lock = Lock()
        self._known = dict[tuple[int, ...], CallbackResult | None]()
        self._fields: dict[str, Any] = {}
        self._game = game = Interpreter(schema).game
        own: dict[str, Any] = {c.attribute: self._field(c.attribute) for c in schema.columns}
        own |= dict.fromkeys([*VERBS, "__setattr__"], _forbid)
        override(game, own)

    def _field(self, name: str) -> property:
        return property(lambda _: self._fields[name] if name in self._fields else _forbid())

    def answer(self, key: tuple[int, ...]) -> CallbackResult | None:
        """Return the answer for a site's number and inputs, or None. The caller holds `lock`."""
        if key not in self._known:
            if len(self._known) > _MOST_SHARED:
                self._known.clear()
            try:
                self._known[key] = self._work_out(self.sites[key[0]], iter(key[1:]))
            except (Exception, _Forbidden, SystemExit):  # the interpreter will report it
                self._known[key] = None
        return self._known[key]

    def _work_out(self, site: Site, words: Iterator[int]) -> CallbackResult:
        read = self._reader.read
        mutables = list[Any]()
        given = [self._game if kind == GAME else read(words, kind, mutables) for kind in site.takes]
        self._fields = {
            c.attribute: _shown(c, read(words, kind, mutables)) for c, kind in site.fields
        }
        inputs = [each for each in (*given, *self._fields.values()) if each is not self._game]
        before = _contents(inputs)
        holders = _holders(mutables)
        value = site.function(*given)
        require(before == _contents(inputs) and not isinstance(value, Iterator))
        # A result that shares a list with an input would not follow later changes to that list.
        is_input = site.may_return_input and any(value is each for each in mutables)
        require(is_input or _holders(mutables) == holders)
        require(site.returns != ANY or not callable(value) or GAME not in site.takes)
        if site.unsure:
            others = [
                _as_truths(each) if at in site.unsure else each for at, each in enumerate(given)
            ]
            require(site.function(*others) == value)
        alone = list[Any]()
        is_own = type(value) is list and (is_input or getrefcount(value) == getrefcount(alone))
        return CallbackResult(value, site.returns, is_own)


def _shown(column: Column, value: Any) -> Any:
    """Return a field's value with its numbers as the booleans or the members that they are."""
    if not column.named_by:
        return value
    if column.kind == NUMBER:
        return column.shown(value)
    value[:] = map(column.shown, value)
    return value


def _as_truths(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_as_truths, value))
    return bool(value) if type(value) is int and value in (0, 1) else value


def _holders(things: list[Any]) -> list[int]:
    return list(map(getrefcount, things))


def _contents(thing: Any) -> Any:
    """Return a deep snapshot of a thing, which compares unequal if anything in it changes."""
    if not is_mutable(thing):
        return thing
    if isinstance(thing, list | tuple | set | frozenset | deque):
        return [entry if type(entry) is int else _contents(entry) for entry in thing]
    if isinstance(thing, dict):
        return _contents(list(thing.items()))
    if isinstance(thing, np.ndarray):
        return thing.tobytes()
    if isinstance(thing, Fraction | range | Die):
        return thing
    return _contents(thing.__reduce_ex__(2)[1:3])  # which raises if its state cannot be seen
