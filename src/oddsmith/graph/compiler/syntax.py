"""Finding the syntax tree of a function that has already been defined.

A function's text is used only if it compiles to the very code that is in memory. Otherwise a file
that was edited after it was loaded could make compiled play differ from Python's.
"""

import __future__

import ast
import linecache
import warnings
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from threading import Lock
from types import CodeType, FunctionType

from oddsmith.graph.compiler.kinds import Uncompilable
from oddsmith.graph.source import codes_within

Definition = ast.FunctionDef | ast.Lambda

_lock = Lock()  # Python's parser and its filters of warnings are not safe in threads


def definition(function: FunctionType) -> Definition:
    """Return the `def` or `lambda` that made a function."""
    code = function.__code__
    with _lock:
        nodes = _definitions(_source(function)).get(code.co_firstlineno, [])
    found = [node for node in nodes if getattr(node, "name", "<lambda>") == code.co_name]
    if len(found) > 1:  # lambdas on one line: take the innermost that holds all the code
        spans = [(line, start) for line, _, start, end in code.co_positions() if start or end]
        found = [node for node in found if all(_holds(node, *span) for span in spans)][-1:]
    if not found:
        raise Uncompilable(f"The source of {function.__name__} cannot be told from its neighbours'")
    return found[0]


def given_truths(functions: Iterable[FunctionType]) -> set[str]:
    """Return the attributes to which some functions may assign a boolean."""
    found = set[str]()
    for function in functions:
        with suppress(Uncompilable):
            for node in ast.walk(definition(function)):
                if isinstance(node, ast.Assign) and any(map(_is_truth, ast.walk(node.value))):
                    parts = (part for target in node.targets for part in ast.walk(target))
                    found |= {part.attr for part in parts if isinstance(part, ast.Attribute)}
    return found


def _is_truth(node: ast.AST) -> bool:
    name = getattr(node, "id", None) or getattr(node, "attr", None)
    is_named = name in ("any", "all", "bool", "chance") or isinstance(
        getattr(node, "value", 0), bool
    )
    return is_named or isinstance(node, ast.Compare | ast.Not)


def _source(function: FunctionType) -> str:
    """Return the text that a function was compiled from. Its file may since have been edited."""
    code = function.__code__
    flags = code.co_flags & __future__.annotations.compiler_flag
    for _ in range(2):
        source = "".join(linecache.getlines(code.co_filename, function.__globals__))
        if code in _codes(source, flags):
            return source
        linecache.checkcache(code.co_filename)
    if not source:
        raise Uncompilable(f"The source of {function.__name__} is not in a file")
    raise Uncompilable(f"{code.co_filename} has changed since {function.__name__} was loaded")


@lru_cache(maxsize=32)
def _codes(source: str, flags: int) -> set[CodeType]:
    """Return all the code that some text compiles to."""
    module = _parsed(source)
    # A notebook compiles each statement alone, which gives other code for calls into a module.
    units = [module, *(ast.Module([statement], []) for statement in module.body)]
    codes = set[CodeType]()
    for unit in units:
        with suppress(SyntaxError), warnings.catch_warnings(action="ignore"):
            codes.update(codes_within(compile(unit, "", "exec", flags, dont_inherit=True)))
    return codes


@lru_cache(maxsize=32)
def _parsed(source: str) -> ast.Module:
    with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
        return ast.parse(source)
    return ast.Module([], [])


def _holds(node: Definition, line: int | None, column: int | None) -> bool:
    body = node.body
    assert isinstance(body, ast.expr)
    start = (body.lineno, body.col_offset)
    end = (body.end_lineno or 0, body.end_col_offset or 0)
    return start <= (line or 0, column or 0) <= end


@lru_cache(maxsize=32)
def _definitions(source: str) -> dict[int, list[Definition]]:
    """Return definitions by their first line, which is their first decorator's if they have one."""
    found: dict[int, list[Definition]] = {}
    for node in ast.walk(_parsed(source)):
        if isinstance(node, Definition):
            first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
            found.setdefault(first, []).append(node)
    return found
