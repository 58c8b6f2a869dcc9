"""Translating calls: of the game's own functions, of its verbs, and of Python's built-ins."""

import ast
import math
from collections.abc import Callable, Sequence
from inspect import getattr_static
from itertools import combinations
from types import FunctionType
from typing import Any

from oddsmith.graph.compiler import prelude
from oddsmith.graph.compiler.expressions import ONE, ZERO, Expressions
from oddsmith.graph.compiler.kinds import (
    DIE,
    FRACTION,
    GAME,
    INT,
    INTS,
    NONE,
    STEP,
    Type,
    Uncompilable,
    require,
)
from oddsmith.graph.compiler.unit import Value
from oddsmith.graph.matches.live import Live
from oddsmith.model import dice
from oddsmith.model.game import Game

_OF_NUMBERS: dict[Any, Any] = {
    sum: prelude.total,
    min: prelude.least,
    max: prelude.greatest,
    any: prelude.any_true,
    all: prelude.all_true,
}
_SEQUENCE_METHODS = {"count": prelude.count, "index": prelude.index}
_LIST_METHODS = {
    "copy": prelude.copy,
    "sort": prelude.sort,
    "extend": prelude.extend,
    "pop": prelude.pop,
    "remove": prelude.remove,
}


class Calls(Expressions):
    """The part of a function's translation that deals with calls."""

    def _call(self, node: ast.Call) -> Value:
        function = self.outer(node.func)
        if function is None:
            require(isinstance(node.func, ast.Attribute))
            return self._method(node)
        if function is dice.Die:
            return self._die(node)
        if function is isinstance and self.outer(node.args[1]) is int:
            return Value(str(int(self.value(node.args[0]).type == INT)), INT)
        arguments = [self._argument(function, argument) for argument in node.args]
        keywords = self._keywords(node)
        if isinstance(function, FunctionType) and function not in (
            dice.d,
            dice.fraction,
            dice.ascending,
        ):
            return self.call(function, *arguments, **keywords)
        if function in (sorted, dice.ascending):
            return self.call(prelude.in_order, *arguments, **keywords)
        require(bool(arguments) and not keywords)
        return self._built_in(function, arguments)

    def _keywords(self, node: ast.Call) -> dict[str, Value]:
        require(all(keyword.arg for keyword in node.keywords))
        return {str(keyword.arg): self.value(keyword.value) for keyword in node.keywords}

    def _argument(self, function: Any, node: ast.expr) -> Value:
        if not isinstance(node, ast.GeneratorExp):
            return self.value(node)
        # A list serves for a generator that is used up at once, or that has no effects.
        calls = [part.func for part in ast.walk(node) if isinstance(part, ast.Call)]
        is_pure = all(getattr(self.outer(call), "__module__", "") == "builtins" for call in calls)
        require(
            function in (sum, min, max, sorted, list, tuple) or (function in (any, all) and is_pure)
        )
        return self._listcomp(node)

    def _built_in(self, function: Any, arguments: list[Value]) -> Value:
        first, types = arguments[0], [argument.type for argument in arguments]
        if set(types) == {INT}:
            return self._of_numbers(function, arguments)
        require(len(arguments) == 1)
        if function is dice.fraction and first.type == FRACTION:
            return first
        require(first.type.is_sequence)
        if function is len:
            return self.length(first)
        if function in (list, tuple):
            copied = self.call(prelude.copy, first)
            return copied._replace(type=Type(function.__name__, first.type.parts))
        require(function in _OF_NUMBERS and first.type.parts == (INT,))
        return self.call(_OF_NUMBERS[function], first)

    def _of_numbers(self, function: Any, numbers: list[Value]) -> Value:
        first, count = numbers[0], len(numbers)
        if function in (min, max) and count > 1:
            result = self.temporary(first.code)
            for other in numbers[1:]:
                with self.block(f"if {other.code} {'<' if function is min else '>'} {result.code}"):
                    self.write(f"{result.code} = {other.code}")
            return result
        if function is range:
            return self.call(prelude.span, *range_of(numbers))._replace(type=Type("range", (INT,)))
        if function in (math.gcd, divmod):
            return self.call(prelude.divide if function is divmod else prelude.gcd, *numbers)
        require(count == 1 and function in (abs, bool, int, dice.d, dice.fraction))
        if function is abs:
            return self._of_numbers(max, [first, self.operate(ast.Sub(), ZERO, first)])
        if function is dice.d:
            return self._record(DIE, [first, *[self.sequence("list", [])] * 2])
        return self._is(f"{first.code} != 0") if function is bool else first

    def _die(self, node: ast.Call) -> Value:
        require(len(node.args) == 1 and isinstance(node.args[0], ast.Dict))
        weights: ast.Dict = node.args[0]  # type: ignore[assignment]
        try:  # faces that could turn out equal would be one entry in Python
            faces = [ast.literal_eval(key or "") for key in weights.keys]
        except (ValueError, SyntaxError):
            raise Uncompilable from None
        require(len(set(faces)) == len(faces))
        made = self.sequence("list", [self.number(weight) for weight in weights.values])
        return self._record(DIE, [Value(str(len(faces)), INT), self._fixed(faces), made])

    def _method(self, node: ast.Call) -> Value:
        assert isinstance(node.func, ast.Attribute)
        home, name = node.func.value, node.func.attr
        is_super = isinstance(home, ast.Call) and self.outer(home.func) is super and not home.args
        owner = next(iter(self.locals.values())) if is_super else self.value(home)
        arguments, keywords = [self.value(a) for a in node.args], self._keywords(node)
        if owner.type == GAME:
            require(name not in vars(self.unit.game))  # such a function is not passed the game
            method = getattr_static(self.unit.game, name, None)
            if is_super:
                inherited = getattr(super(self._outer["__class__"], self.unit.game), name, None)
                method = getattr(inherited, "__func__", None)
            return self._game_method(method, owner, arguments, keywords)
        require(not keywords)
        if owner.type.name == "dict" and name == "get":
            return self.call(prelude.get, self._part(owner, 0), self._part(owner, 1), *arguments)
        if owner.type.name == "list" and name == "append":
            require(tuple(argument.type for argument in arguments) == owner.type.parts)
            return self.temporary(f"append(m, {owner.code}, {arguments[0].code})", NONE)
        methods = _SEQUENCE_METHODS | (_LIST_METHODS if owner.type.name == "list" else {})
        require(owner.type.is_sequence and name in methods)
        return self.call(methods[name], owner, *arguments)

    def _game_method(
        self, method: Any, game: Value, arguments: list[Value], keywords: dict[str, Value]
    ) -> Value:
        if method is Game._number:
            require(arguments[0].type == STEP)
            return arguments[0]._replace(type=INT)
        if method is Live._below:
            return self.temporary(f"draw_below(m, {arguments[0].code})")
        if method is Game._rotate:
            return self._rotate()
        if isinstance(method, staticmethod):
            return self.call(method.__func__, *arguments, **keywords)
        return self.call(method, game, *arguments, **keywords)

    def _rotate(self) -> Value:
        addresses = [self.unit.attribute(name)[0] for name in self.unit.game._lists]
        for earlier, address in combinations(addresses, 2):
            with self.block(f"if peek(m, {earlier}) == peek(m, {address})"):
                copied = self.call(prelude.copy, self.temporary(f"peek(m, {address})", INTS))
                self.write(f"poke(m, {address}, {copied.code})")
        for address in addresses[: len(self.unit.game._each)]:
            self.call(prelude.rotate, self.temporary(f"peek(m, {address})", INTS))
        return Value("0", NONE)

    def argument(self, value: Value) -> Value:
        """Return a `fresh` value, unless it is a field's own list, which stands for that field."""
        if value.type != INTS or not self.unit.game._lists:
            return self.fresh(value)
        addresses = (self.unit.attribute(name)[0] for name in self.unit.game._lists)
        given = self.temporary(value.code, value.type)
        with self.block(f"if {' and '.join(f'{value.code} != peek(m, {a})' for a in addresses)}"):
            self.write(f"{given.code} = {self.fresh(value).code}")
        return given

    def fresh(self, value: Value, copy: Callable[[Value], Value] | None = None) -> Value:
        """Return a value with its lists copied, so that changing them changes no others."""
        if not value.type.holds_lists:
            return value
        made, place = self.temporary("new_list(m, 4)", value.type), self.temporary("0")
        with self.block(f"while {place.code} < {self.length(value).code}"):
            entry = (copy or self.fresh)(self.entry(value, place))
            self.write(f"append(m, {made.code}, {entry.code})")
            self.write(f"{place.code} += 1")
        return made


def range_of(numbers: Sequence[Value]) -> list[Value]:
    """Return the start, stop and step that the arguments of `range` give."""
    require(1 <= len(numbers) <= 3)
    return [ZERO, numbers[0], ONE] if len(numbers) == 1 else [*numbers, ONE][:3]
