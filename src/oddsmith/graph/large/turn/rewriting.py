"""Rewriting a game's functions so that symbolic execution does not fork at each box of a card.

`[box for box in BOXES if box in self.open]` has 8,192 paths for 13 boxes. In the copies, the paths
of each entry of a comprehension join again at once, and `len`, `all` and the like take unknowns.
Code that is not copied means the same, and only has more paths.
"""

import ast
import builtins
import copy
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from types import CodeType, FunctionType
from typing import Any

from oddsmith.graph.compiler.kinds import Uncompilable
from oddsmith.graph.compiler.syntax import definition
from oddsmith.graph.large.turn.formula import LEAST, MOST
from oddsmith.graph.large.turn.paths import Paths
from oddsmith.graph.large.turn.unknowns import (
    Entry,
    Unknown,
    UnknownList,
    UnknownSet,
    as_condition,
    as_number,
    count_of,
    entries_of,
    extreme,
)
from oddsmith.graph.reach import MUTATORS, VERBS
from oddsmith.graph.source import codes_within

_COMPREHENSION, _LIST = "<comprehension>", "<list>"  # names that no user's code can have
_CONSUMERS = {"all", "any", "sum", "sorted", "list"}
_LEFT_OUT = object()
_PLAIN = {int, bool, str}


class _Comprehension:
    """The entries of a generator expression, which are worked out as they are asked for."""

    def __init__(self, paths: Paths, things: Any, wanted: Any, element: Any) -> None:
        self._paths = paths
        self._things = things
        self._wanted = wanted
        self._element = element
        self.may_be_over = False
        """Whether the consumer, such as `any`, might have stopped by now in real play."""

    def entries(self) -> Iterator[Entry]:
        paths = self._paths
        one = self._paths.formula.one
        zero = self._paths.formula.zero
        is_plain = type(self._things) not in (UnknownList, UnknownSet)
        for there, thing in ((one, t) for t in self._things) if is_plain else self._things.entries:
            found = paths.within(partial(self._item, thing), there == one and not self.may_be_over)
            for item in {id(path.result): path.result for path in found}.values():
                if item is not _LEFT_OUT:
                    is_it = paths.condition(found, lambda each: one if each is item else zero)  # noqa: B023
                    yield paths.both(there, is_it), item

    def _item(self, thing: Any) -> Any:
        return self._element(thing) if self._wanted(thing) else _LEFT_OUT


class _Builtins:
    """Python's own functions, for arguments that may be unknown."""

    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._one = paths.formula.one

    def by_name(self) -> dict[str, Any]:
        return {
            _COMPREHENSION: partial(_Comprehension, self._paths),
            _LIST: self._list,
            "len": self._len,
            "sum": self._sum,
            "sorted": self._sorted,
            "any": partial(self._some_is, True),
            "all": lambda things: self._some_is(False, things) == 0,
            "min": partial(self._extreme, LEAST, min),
            "max": partial(self._extreme, MOST, max),
        }

    def _entries(self, things: Any) -> Iterable[Entry]:
        if type(things) is _Comprehension:
            return things.entries()
        if isinstance(things, Iterator):  # which `any` need not use up
            return ((self._one, thing) for thing in things)
        return entries_of(self._paths, things)

    def _as_list(self, entries: list[Entry]) -> Any:
        if all(there == self._one for there, _ in entries):
            return [item for _, item in entries]
        return UnknownList(self._paths, entries)

    def _list(self, things: Any) -> Any:
        return self._as_list(list(self._entries(things)))

    def _len(self, things: Any) -> Any:
        is_unknown = type(things) in (UnknownList, UnknownSet)
        return count_of(self._paths, things.entries) if is_unknown else len(things)

    def _sum(self, things: Any, start: Any = 0) -> Any:
        if type(things) in (list, tuple):
            return sum(things, start)
        entries = list(self._entries(things))
        if not all(isinstance(item, int) for _, item in entries):
            return sum(self._as_list(entries), start)
        return sum((as_number(self._paths, there) * item for there, item in entries), start)

    def _sorted(self, things: Any, key: Any = None, reverse: bool = False) -> Any:
        if type(things) in (list, tuple):
            return sorted(things, key=key, reverse=reverse)
        by_item = (lambda entry: key(entry[1])) if key else (lambda entry: entry[1])
        return self._as_list(sorted(self._entries(things), key=by_item, reverse=reverse))

    def _some_is(self, truth: bool, things: Any) -> Any:
        paths = self._paths
        found = self._paths.formula.zero
        for there, item in self._entries(things):
            is_true = as_condition(paths, item)
            is_found = paths.both(there, is_true if truth else paths.negation(is_true))
            if (found := paths.either(found, is_found)) == self._one:
                break
            if found != paths.formula.zero and type(things) is _Comprehension:
                things.may_be_over = True
            if found != paths.formula.zero and isinstance(things, Iterator):
                found = as_condition(paths, bool(as_number(paths, found)))  # it may have effects
                if found == self._one:
                    break
        return as_number(paths, found)

    def _extreme(self, kind: int, plain: Callable[..., Any], *numbers: Any, **named: Any) -> Any:
        is_unknown = len(numbers) > 1 and not named and Unknown in map(type, numbers)
        if is_unknown and all(isinstance(number, int) for number in numbers):
            return extreme(kind, numbers)
        return plain(*numbers, **named)


class Copier:
    """Makes the copies of some functions. They call each other, and share copies of globals."""

    def __init__(self, paths: Paths, functions: Iterable[FunctionType]) -> None:
        own = vars(builtins) | _Builtins(paths).by_name()
        spaces = dict[int, dict[str, Any]]()
        self._copies: dict[int, FunctionType] = {}
        for function in functions:
            if id(function.__globals__) not in spaces:
                spaces[id(function.__globals__)] = function.__globals__ | {"__builtins__": own}
            space = spaces[id(function.__globals__)]
            made = FunctionType(
                _rewritten(function), space, None, function.__defaults__, function.__closure__
            )
            made.__kwdefaults__ = function.__kwdefaults__
            vars(made).update(vars(function))
            is_method = "." in function.__qualname__
            self._copies[id(function)] = made if is_method else _either(function, made)
        for space in spaces.values():
            space.update({name: self.copy_of(value) for name, value in space.items()})

    def copy_of(self, thing: Any) -> Any:
        """Return the copy of a function or a property, or else the thing itself."""
        if type(thing) is property:
            return property(self.copy_of(thing.fget), self.copy_of(thing.fset))
        return self._copies.get(id(thing), thing)


def _either(original: FunctionType, copied: FunctionType) -> Any:
    """Return a function that calls `original` for plain arguments, since `copied` is slower."""

    def either(*arguments: Any, **named: Any) -> Any:
        for each in arguments:
            if not _PLAIN.issuperset(map(type, each if type(each) in (list, tuple) else [each])):
                return copied(*arguments, **named)
        return (copied if named else original)(*arguments, **named)

    vars(either).update(vars(original))
    return either


@cache
def _rewritten(function: FunctionType) -> CodeType:
    """Return a function's code with its comprehensions as calls, if its source is at hand."""
    code = function.__code__
    try:
        tree: Any = copy.deepcopy(definition(function))
    except Uncompilable:
        return code
    names = {name for part in codes_within(code) for name in (*part.co_varnames, *part.co_freevars)}
    rewriter = _Rewriter(_CONSUMERS - names - function.__globals__.keys())
    # A private name would be mangled, by a class that the tree lacks.
    if any(name.startswith("_") and "__" in name[1:-2] for name in code.co_names):
        return code
    tree.args.defaults, tree.decorator_list = [], []
    tree.args.kw_defaults = [None] * len(tree.args.kw_defaults)
    body = rewriter.visit(tree)
    if not rewriter.has_changed:
        return code
    outer: Any = ast.parse(f"def outer({', '.join(code.co_freevars)}): pass")
    outer.body[0].body = [body if isinstance(body, ast.FunctionDef) else ast.Expr(body)]
    if isinstance(body, ast.FunctionDef):
        body.name = "<copy>"  # so that its own name stays a global
    module = compile(ast.fix_missing_locations(outer), code.co_filename, "exec", dont_inherit=True)
    made = next(c for c in codes_within(module) if c.co_name in ("<copy>", "<lambda>"))
    return made if made.co_freevars == code.co_freevars else code


class _Rewriter(ast.NodeTransformer):
    def __init__(self, consumers: set[str]) -> None:
        self._consumers = consumers
        self.has_changed = False

    def visit_ListComp(self, node: ast.ListComp) -> ast.expr:
        self.generic_visit(node)
        made = self._as_call(node)
        return node if made is node else _call(_LIST, made)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        name = getattr(node.func, "id", None)
        if name in self._consumers and node.args and not isinstance(node.args[0], ast.Starred):
            if isinstance(node.args[0], ast.GeneratorExp):
                node.args[0] = self._as_call(node.args[0])
            if name == "list":
                self.has_changed = True
                return _call(_LIST, node.args[0])
        return node

    def _as_call(self, node: ast.ListComp | ast.GeneratorExp) -> ast.expr:
        """Return a comprehension as a call, unless running its parts twice could do harm."""
        (loop, *others), parts = node.generators, list(ast.walk(node))
        names = {getattr(part, "attr", None) or getattr(part, "id", None) for part in parts}
        has_effects = names & (MUTATORS | VERBS | {"next"}) or any(
            isinstance(part, ast.NamedExpr) for part in parts
        )
        if others or has_effects or "super" in names:
            return node
        self.has_changed = True
        wanted = ast.BoolOp(ast.And(), [ast.Constant(True), *loop.ifs, ast.Constant(True)])
        parts_of = (_function_of(loop.target, body) for body in (wanted, node.elt))
        return _call(_COMPREHENSION, loop.iter, *parts_of)


def _function_of(target: ast.expr, body: ast.expr) -> ast.expr:
    """Return `lambda thing: [body for target in [thing]][0]`, which unpacks as a loop does."""
    made: Any = ast.parse("lambda thing: [0 for _ in [thing]][0]", mode="eval").body
    made.args.args[0].arg = made.body.value.generators[0].iter.elts[0].id = "<thing>"
    made.body.value.elt = body
    made.body.value.generators[0].target = target
    return made  # type: ignore[no-any-return]


def _call(name: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(name, ast.Load()), list(arguments), [])
