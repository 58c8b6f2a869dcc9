"""Translating Python's operators, for compiled values of each type."""

import ast
import operator
from collections.abc import Callable
from enum import Enum
from functools import partial
from typing import Any

from oddsmith.graph.compiler import prelude
from oddsmith.graph.compiler.kinds import ANY, INT, NONE, common_type, require
from oddsmith.graph.compiler.unit import Value
from oddsmith.graph.compiler.writer import ONE, ZERO, Writer

# By operator: its code for whole numbers, if it has any, and the function to call back otherwise.
_ARITHMETIC: dict[type, tuple[str, Any]] = {
    ast.Add: ("add({}, {})", operator.add),
    ast.Sub: ("subtract({}, {})", operator.sub),
    ast.Mult: ("multiply({}, {})", operator.mul),
    ast.FloorDiv: ("divide({}, {})", operator.floordiv),
    ast.Mod: ("remainder({}, {})", operator.mod),
    ast.LShift: ("shift_left({}, {})", operator.lshift),
    ast.RShift: ("shift_right({}, {})", operator.rshift),
    ast.BitAnd: ("{} & {}", operator.and_),
    ast.BitOr: ("{} | {}", operator.or_),
    ast.BitXor: ("{} ^ {}", operator.xor),
    ast.Div: ("", operator.truediv),
    ast.Pow: ("", pow),
    ast.USub: ("subtract(0, {})", operator.neg),
    ast.UAdd: ("{}", operator.pos),
    ast.Invert: ("subtract(-1, {})", operator.invert),
}
_ORDERS: dict[type, tuple[str, Any]] = {
    ast.Lt: ("as_number({} < {})", operator.lt),
    ast.LtE: ("as_number({} <= {})", operator.le),
    ast.Gt: ("as_number({} > {})", operator.gt),
    ast.GtE: ("as_number({} >= {})", operator.ge),
}
_OF_SETS = {ast.Sub: "{} & ~{}", ast.BitAnd: "{} & {}", ast.BitOr: "{} | {}", ast.BitXor: "{} ^ {}"}
_OPPOSITES = {ast.NotEq: ast.Eq(), ast.NotIn: ast.In(), ast.IsNot: ast.Is()}


class Operators(Writer):
    """The part of a function's translation that applies operators to translated values."""

    def operate(self, how: ast.operator, left: Value, right: Value) -> Value:
        """Return the result of a binary operator."""
        kind = type(how)
        if left.type.name == "set":
            require(kind in _OF_SETS)
            others = self.bits(right, left.type, must_fit=kind in (ast.BitOr, ast.BitXor))
            bits = _OF_SETS[kind].format(f"peek(m, {left.code})", others.code)
            return self.record(left.type, [Value(bits, INT)])
        if left.type.name in ("list", "tuple"):
            if kind is ast.Mult:
                repeated = self.call(prelude.repeated, left, self.converted(right, INT))
                return repeated._replace(type=left.type)
            require(kind is ast.Add and right.type.name == left.type.name)
            both = common_type(left.type, right.type)
            parts = (self.converted(part, both) for part in (left, right))
            return self.call(prelude.joined, *parts)._replace(type=both)
        require(kind in _ARITHMETIC)
        if kind is ast.Div or not {left.type, right.type} <= {INT, ANY}:
            return self.call_back(_ARITHMETIC[kind][1], [left, right])
        if kind is ast.Pow:
            return self.if_whole([left, right], partial(self.call, prelude.power), pow)
        return self._of_numbers(*_ARITHMETIC[kind], left, right)

    def signed(self, how: ast.unaryop, operand: Value) -> Value:
        """Return the result of `-`, `+` or `~`."""
        require(operand.type in (INT, ANY))
        return self._of_numbers(*_ARITHMETIC[type(how)], operand)

    def _of_numbers(self, code: str, plain: Any, *operands: Value, returns: Any = ANY) -> Value:
        def compiled(*numbers: Value) -> Value:
            return self.temporary(code.format(*(number.code for number in numbers)))

        return self.if_whole(operands, compiled, plain, returns)

    def compare(self, how: ast.cmpop, left: Value, right: Value) -> Value:
        """Return the result of a comparison, in a variable of its own."""
        if type(how) in _OPPOSITES:
            return self.test(f"{self.compare(_OPPOSITES[type(how)], left, right).code} == 0")
        if isinstance(how, ast.In):
            return self._contains(right, left)
        if isinstance(how, ast.Is):
            if left.type == right.type == ANY:
                return self.call_back(_is_same_member, [left, right], INT)
            require(NONE in (left.type, right.type))
            can_be = {left.type, right.type} <= {NONE, ANY}
            return self.test(f"{left.code} == {right.code}" if can_be else "0")
        if isinstance(how, ast.Eq):
            return self._equal(left, right)
        require({left.type, right.type} <= {INT, ANY})
        return self._of_numbers(*_ORDERS[type(how)], left, right, returns=INT)

    def _equal(self, left: Value, right: Value) -> Value:
        if left.type.is_sequence:
            require(left.type.name == right.type.name)
            return self.call(prelude.equal, left, right)
        require({left.type, right.type} <= {INT, ANY, NONE})
        is_same = partial(self.test, f"{left.code} == {right.code}")
        unsure = [f"is_plain({each.code})" for each in (left, right) if each.type == ANY]
        if not unsure:
            return is_same()
        plain = partial(self.call_back, operator.eq, [left, right], INT)
        return self.either(self.test(" & ".join(unsure)), is_same, plain)

    def _contains(self, things: Value, wanted: Value) -> Value:
        if things.type.name == "set":
            return self.test(f"peek(m, {things.code}) & {self.bit(wanted, things.type).code} != 0")
        entries = self.part(things, 0) if things.type.name == "dict" else things
        require(entries.type.is_sequence)
        return self.test(f"{self.call(prelude.count, entries, wanted).code} > 0")

    def is_true(self, value: Value) -> Value:
        """Return a number that is not 0 if a value is true."""
        if value.type.is_sequence or value.type.name == "set":
            return self.temporary(f"peek(m, {value.code})")
        if value.type in (INT, ANY):
            return self.if_whole([value], lambda number: number, bool, INT)
        return (
            ZERO
            if value.type == NONE
            else ONE
            if value.type.name == "die"
            else self.call_back(bool, [value], INT)
        )

    def either(
        self, test: Value, if_true: Callable[[], Value], if_false: Callable[[], Value]
    ) -> Value:
        """Return one of two values, as a type that suits both. Only that one is worked out."""
        result = self.temporary("0")
        found = []
        for heading, branch in (f"if {test.code} != 0", if_true), ("else", if_false):
            with self.block(heading):
                found.append(branch())
                self.write(f"{result.code} = {found[-1].code}")
        kind = common_type(found[0].type, found[1].type)
        for comparison, value in zip(("!=", "=="), found, strict=True):
            if value.type != kind:
                with self.block(f"if {test.code} {comparison} 0"):
                    converted = self.converted(Value(result.code, value.type), kind)
                    self.write(f"{result.code} = {converted.code}")
        return Value(result.code, kind)


def _is_same_member(first: Any, second: Any) -> bool:
    """Return `first is second`, if one is None or an enumeration member.

    Compiled rules do not keep the identity of other objects.
    """
    require(any(isinstance(each, Enum | None) for each in (first, second)))
    return id(first) == id(second)
