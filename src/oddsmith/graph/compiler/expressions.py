"""Translating expressions into one checked operation a line, in Python's order of evaluation.

An expression that has no translation is called back, which means that Python evaluates it. Those of
its parts that do have a translation become the inputs. The method for a kind of syntax node is
found by the node's name, as `_binop` is for `ast.BinOp`.
"""

import ast
import builtins
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from enum import EnumType
from functools import reduce
from inspect import getattr_static
from types import FunctionType, ModuleType
from typing import Any

from oddsmith.graph.compiler import prelude
from oddsmith.graph.compiler.kinds import (
    ANY,
    FRACTION,
    GAME,
    INT,
    STEP,
    Type,
    Uncompilable,
    common_type,
    located,
    require,
)
from oddsmith.graph.compiler.operators import Operators
from oddsmith.graph.compiler.templates import Template
from oddsmith.graph.compiler.unit import Unit, Value
from oddsmith.graph.compiler.writer import NOTHING, ONE, ZERO
from oddsmith.graph.source import outer_names


class Expressions(Operators, ABC):
    """The part of a function's translation that deals with expressions."""

    def __init__(self, unit: Unit, function: FunctionType | None) -> None:
        super().__init__(unit, function)
        self.locals: dict[str, Value] = {}
        code = function and function.__code__
        self.file = code.co_filename if code else ""
        self.own_targets: set[ast.AST] = set()
        """The loop variables of comprehensions, which hide any others of the same name."""
        self._own_names = {*code.co_varnames, *code.co_cellvars} if code else set()
        self._outer = vars(builtins) | outer_names(function) if function else {}
        self._failures: dict[ast.expr, Uncompilable] = {}

    @abstractmethod
    def assign(self, target: ast.expr, value: Value | list[Value]) -> None:
        """Write an assignment. A list stands for a tuple that need not be made."""

    @abstractmethod
    def loop(
        self, target: ast.expr, iterable: ast.expr, body: Callable[[], None], *within: ast.AST
    ) -> None:
        """Write a `for` loop, whose body is the syntax `within`."""

    def value(self, node: ast.expr) -> Value:
        """Return the value of an expression."""
        return self.compiled(node) or self.called_back(node)

    def compiled(self, node: ast.expr) -> Value | None:
        """Return the value of an expression, if its outermost operation has a translation."""
        if node not in self._failures:
            try:
                with self.undone_on_failure(), self.blaming(node):
                    translate = getattr(self, f"_{type(node).__name__.lower()}", None)
                    require(translate is not None)
                    return translate(node)  # type: ignore[no-any-return, misc]
            except Uncompilable as error:
                self._failures[node] = error
        return None

    def called_back(
        self, node: ast.expr, returns: Type = ANY, then: Any = None, **options: Any
    ) -> Value:
        """Return an expression as Python evaluates it, passed through `then` if that is given."""
        calls = [part for part in ast.walk(node) if self._may_change_lists(part)]

        plain = list[Value]()

        def input_of(part: ast.expr) -> Value | None:
            value = value_of(part)
            plain.extend([value] if value and self._is_plain(part) else [])
            return value

        def value_of(part: ast.expr) -> Value | None:
            if getattr(part, "attr", None) in self.unit.named_fields:
                return None  # Python reads it from the game, which knows its true type
            end = part.end_lineno or 0, part.end_col_offset or 0
            # The call-back runs after all its inputs. So a part that comes before a call which may
            # change lists gets a call-back of its own, to keep Python's order.
            if any((call.lineno, call.col_offset) >= end for call in calls):  # type: ignore[attr-defined]
                with suppress(Uncompilable):
                    return self.value(part)
            return self.compiled(part)

        try:
            with self.undone_on_failure(), self.blaming(node):
                template = Template(node, {*self.locals, *self._own_names}, input_of)
                function = template.function(self.file, self._outer, then)
                inputs = list(template.holes.values())
                return self.call_back(function, inputs, returns, plain=plain, **options)
        except Uncompilable as error:
            raise self._failures.get(node, error) from None

    def _is_plain(self, node: ast.expr) -> bool:
        """Return whether an expression's value is sure to hold no booleans."""
        if isinstance(node, ast.Call) and self.outer(node.func) in (sorted, tuple, list, min, max):
            return all(map(self._is_plain, node.args))
        if isinstance(node, ast.Subscript):
            return self._is_plain(node.value)
        is_count = isinstance(node, ast.Call) and self.outer(node.func) in (len, sum, abs, int)
        is_difference = isinstance(getattr(node, "op", None), ast.Sub | ast.FloorDiv | ast.Mod)
        return is_count or is_difference or getattr(node, "attr", None) in self.unit.plain_fields

    def _may_change_lists(self, node: ast.AST) -> bool:
        if not isinstance(node, ast.Call):
            return False
        function = self.outer(node.func)
        return function is None or isinstance(function, FunctionType)

    def value_as(self, node: ast.expr, kind: Type, **options: Any) -> Value:
        """Return an expression converted to a type. A new list from Python stays writable."""
        if not kind.is_sequence:
            return self.converted(self.value(node), kind)
        first_line = len(self.lines)
        found = self.compiled(node)
        if found is None:
            return self.called_back(node, kind, **options)
        if found.type == ANY and isinstance(node, ast.Call):
            # Only Python can tell that nothing else holds the list.
            lines = self.lines[first_line:]
            self.lines = self.lines[:first_line]
            with suppress(Uncompilable):
                return self.called_back(node, kind, **options)
            self.lines += lines
        return self.converted(found, kind)

    def number(self, node: ast.expr) -> Value:
        """Return the value of an expression that must be a whole number."""
        with self.blaming(node):
            return self.converted(self.value(node), INT)

    def truth(self, node: ast.expr) -> Value:
        """Return a number that is not 0 if an expression is true."""
        if isinstance(node, ast.BoolOp):
            return self._boolop(node, self.truth)
        found = self.compiled(node)
        return self.is_true(found) if found else self.called_back(node, INT, bool)

    @contextmanager
    def blaming(self, node: ast.expr | ast.stmt) -> Iterator[None]:
        """Name this node in an `Uncompilable` from within, unless a part of it is named."""
        around = self.words
        self.words = lambda: located(self.file, node)
        try:
            yield
        except Uncompilable as error:
            error.blame(self.file, node)
            raise
        finally:
            self.words = around

    def _constant(self, node: ast.Constant) -> Value:
        return self._fixed(node.value)

    def _fixed(self, constant: Any) -> Value:
        found = NOTHING if constant is None else self.unit.constant(constant)
        return self.temporary(found.code, found.type)

    def _name(self, node: ast.Name) -> Value:
        if node.id in self.locals:
            local = self.locals[node.id]
            return self.temporary(f"assigned({local.code})", local.type)
        require(node.id in self._outer and node.id not in self._own_names)
        return self._fixed(self._outer[node.id])

    def outer(self, node: ast.expr) -> Any:
        """Return what a global name, or a name in a module or an enumeration, stands for."""
        if isinstance(node, ast.Name) and node.id not in {*self.locals, *self._own_names}:
            return self._outer.get(node.id)
        if isinstance(node, ast.Attribute):
            home = self.outer(node.value)
            if isinstance(home, ModuleType | EnumType):
                return getattr(home, node.attr, None)
        return None

    def _attribute(self, node: ast.Attribute) -> Value:
        if (constant := self.outer(node)) is not None:
            return self._fixed(constant)
        owner = self.value(node.value)
        if owner.type == GAME:
            member = getattr_static(self.unit.game, node.attr, None)
            if isinstance(member, property):
                return self.call(member.fget, owner)
            if isinstance(member, FunctionType) and member in self.unit.schema.steps:
                return Value(str(self.unit.schema.steps[member]), STEP)
            address, kind = self.unit.attribute(node.attr)
            return self.temporary(f"peek(m, {address})", kind)
        if owner.type == INT and node.attr in FRACTION.labels:
            return owner if node.attr == "numerator" else ONE
        require(node.attr in owner.type.labels and owner.type.name != "set")
        return self.part(owner, owner.type.labels.index(node.attr))

    def _subscript(self, node: ast.Subscript) -> Value:
        owner = self.value(node.value)
        if isinstance(node.slice, ast.Slice):
            require(owner.type.is_sequence)
            return self._sliced(owner, node.slice)._replace(type=owner.type)
        if owner.type.name == "record":
            place = getattr(node.slice, "value", None)
            require(isinstance(place, int) and place < len(owner.type.parts))
            return self.part(owner, place)  # type: ignore[arg-type]
        if owner.type.name == "dict":
            place = self.call(prelude.index, self.part(owner, 0), self.value(node.slice))
            return self.entry(self.part(owner, 1), place)
        require(owner.type.is_sequence)
        return self.entry(owner, self.number(node.slice))

    def _sliced(self, sequence: Value, ends: ast.Slice) -> Value:
        if ast.unparse(ends) == "::-1":
            return self.call(prelude.backwards, sequence)
        require(not isinstance(ends.step, ast.UnaryOp))
        return self.call(prelude.part, sequence, *self.span(ends))

    def span(self, ends: ast.Slice) -> list[Value]:
        """Return the start, stop and step of a slice that goes forward."""
        start = self.number(ends.lower) if ends.lower else ZERO
        stop = self.number(ends.upper) if ends.upper else Value(str(2**62), INT)
        return [start, stop, self.number(ends.step) if ends.step else ONE]

    def _namedexpr(self, node: ast.NamedExpr) -> Value:
        self.assign(node.target, self.value(node.value))
        return self._name(node.target)

    def _binop(self, node: ast.BinOp) -> Value:
        return self.operate(node.op, self.value(node.left), self.value(node.right))

    def _unaryop(self, node: ast.UnaryOp) -> Value:
        if isinstance(node.op, ast.Not):
            return self.test(f"{self.truth(node.operand).code} == 0")
        return self.signed(node.op, self.value(node.operand))

    def _boolop(
        self, node: ast.BoolOp, evaluate: Callable[[ast.expr], Value] | None = None
    ) -> Value:
        def rest(operands: Sequence[ast.expr]) -> Value:
            first = (evaluate or self.value)(operands[0])
            if not operands[1:]:
                return first
            ways = [lambda: rest(operands[1:]), lambda: first]
            return self.either(
                self.is_true(first), *ways[:: 1 if isinstance(node.op, ast.And) else -1]
            )

        return rest(node.values)

    def _ifexp(self, node: ast.IfExp) -> Value:
        test = self.truth(node.test)
        return self.either(test, lambda: self.value(node.body), lambda: self.value(node.orelse))

    def _compare(self, node: ast.Compare) -> Value:
        def chain(left: Value, links: Sequence[tuple[ast.cmpop, ast.expr]]) -> Value:
            right = self.value(links[0][1])
            result = self.compare(links[0][0], left, right)
            if links[1:]:
                with self.block(f"if {result.code} != 0"):
                    self.write(f"{result.code} = {chain(right, links[1:]).code}")
            return result

        return chain(self.value(node.left), list(zip(node.ops, node.comparators, strict=True)))

    def _list(self, node: ast.List | ast.Tuple) -> Value:
        require(not any(isinstance(entry, ast.Starred) for entry in node.elts))
        return self.sequence(type(node).__name__.lower(), [self.value(e) for e in node.elts])

    _tuple = _list

    def sequence(self, name: str, entries: Sequence[Value]) -> Value:
        """Return a new list or tuple."""
        types = tuple(entry.type for entry in entries)
        if name == "tuple" and len(set(types)) > 1:
            return self.record(Type("record", types), entries)
        kind = reduce(common_type, types or [INT])
        made = self.temporary(f"new_list(m, {len(entries)})", Type(name, (kind,)))
        for entry in entries:
            self.write(f"append(m, {made.code}, {self.converted(entry, kind).code})")
        return made

    def _listcomp(self, node: ast.ListComp | ast.GeneratorExp) -> Value:
        made = self.temporary("new_list(m, 4)")
        types = []
        outside = self.locals
        self.locals = dict(outside)

        def write(clauses: Sequence[ast.comprehension | ast.expr]) -> None:
            if not clauses:
                entry = self.value(node.elt)
                self.write(f"append(m, {made.code}, {entry.code})")
                types.append(entry.type)
            elif isinstance(clause := clauses[0], ast.comprehension):
                self.own_targets.update(ast.walk(clause.target))
                self.loop(clause.target, clause.iter, lambda: write(clauses[1:]), node)
            else:
                with self.block(f"if {self.truth(clause).code} != 0"):
                    write(clauses[1:])

        clauses: list[ast.comprehension | ast.expr] = []
        for generator in node.generators:
            clauses += [generator, *generator.ifs]
        try:
            write(clauses)
        finally:
            self.locals = outside
        return made._replace(type=Type("list", tuple(types)))
