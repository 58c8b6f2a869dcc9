"""Finding what a piece of a game's code may read or change, from the names that it uses.

`VERBS` are the methods of `Game` that throw or change the state of play, and `MUTATORS` are the
methods that change a container in place.
"""

import ast
import inspect
from collections.abc import Iterable, Mapping
from types import CodeType, FunctionType
from typing import Any

from oddsmith.graph.source import codes_within, is_users, marks_of, outer_names

VERBS = {"throw", "draw", "pool", "chance", "gain", "then", "end_turn"}
VERBS |= {"win", "lose", "end", "highest_wins"}
MUTATORS = {"append", "extend", "insert", "pop", "remove", "sort", "reverse", "clear"}
MUTATORS |= {"add", "discard", "update", "subtract", "setdefault", "popitem", "popleft"}


def names_reached(code: CodeType, outer: Mapping[str, Any], game: type) -> set[str]:
    """Return the names that some code uses, and those of the helpers and methods that it names."""
    names = set[str]()
    todo = [(code, outer)]
    seen = set[FunctionType]()
    for each, around in todo:
        own = {name for part in codes_within(each) for name in (*part.co_names, *part.co_freevars)}
        names |= own | marks_of(each)
        named = [around.get(name) for name in own]
        named += [vars(base).get(name) for name in own for base in game.__mro__]
        for function in _functions(named):
            if function not in seen and is_users(function.__code__.co_filename):
                seen.add(function)
                todo.append((function.__code__, outer_names(function)))
    return names


def _functions(things: Iterable[Any]) -> Iterable[FunctionType]:
    for thing in things:
        thing = thing.fget if isinstance(thing, property) else thing
        if callable(thing) and not isinstance(thing, type):
            yield from (f for f in (thing, inspect.unwrap(thing)) if isinstance(f, FunctionType))


def names_in(*nodes: ast.AST) -> set[str]:
    """Return the variables and attributes that some syntax mentions."""
    parts = (part for node in nodes for part in ast.walk(node))
    return {
        name for part in parts if (name := getattr(part, "id", None) or getattr(part, "attr", None))
    }


def changed_in_place(*nodes: ast.AST) -> list[ast.expr]:
    """Return the expressions whose lists, sets or dictionaries some syntax changes."""
    found = []
    for part in (part for node in nodes for part in ast.walk(node)):
        is_stored = isinstance(part, ast.Subscript) and not isinstance(part.ctx, ast.Load)
        if is_stored or (isinstance(part, ast.Attribute) and part.attr in MUTATORS):
            found.append(part.value)  # type: ignore[attr-defined]
    return found
