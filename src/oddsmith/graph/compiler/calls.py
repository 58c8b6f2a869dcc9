"""Translating calls: of the game's own functions, of `Game`'s methods, and of built-ins."""

import ast
import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from inspect import getattr_static
from itertools import combinations
from types import FunctionType
from typing import Any

from oddsmith.graph.compiler import prelude
from oddsmith.graph.compiler.expressions import Expressions
from oddsmith.graph.compiler.kinds import (
    ANY,
    ANY_DIE,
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
from oddsmith.graph.compiler.writer import NOTHING, ONE, ZERO
from oddsmith.graph.matches.live import Live
from oddsmith.model import dice
from oddsmith.model.game import Game

_OF_NUMBERS: dict[Any, Any] = {
    sum: prelude.total,
    min: prelude.least,
    max: prelude.greatest,
    any: prelude.any_true,
    all: prelude.all_true,
    sorted: prelude.in_order,
    dice.ascending: prelude.in_order,
}
_SEQUENCE_METHODS = {"count": prelude.count, "index": prelude.index}
_LIST_METHODS = {
    name: getattr(prelude, name) for name in ("copy", "sort", "pop", "remove", "reverse", "clear")
}
# By method of `Game`: which argument must be converted, and to what type.
_VERBS_TAKE = {"throw": (0, ANY_DIE), "pool": (1, ANY_DIE), "draw": (0, INTS)}


class Calls(Expressions):
    """The part of a function's translation that deals with calls."""

    @abstractmethod
    def listed(self, node: ast.expr, *meanwhile: ast.AST) -> Value:
        """Return an iterable's items as a sequence. `meanwhile` is what runs between items."""

    @abstractmethod
    def widen(self, holder: ast.expr, kind: Type, entries: Type) -> None:
        """Restart the translation if a variable's list needs a wider type to take `entries`."""

    def _call(self, node: ast.Call) -> Value:
        require(not any(isinstance(argument, ast.Starred) for argument in node.args))
        function = self.outer(node.func)
        if function is None:
            require(isinstance(node.func, ast.Attribute))
            return self._method(node)
        if function is dice.Die:
            return self._die(node)
        if function is isinstance and self.outer(node.args[1]) is int:
            kind = self.value(node.args[0]).type
            require(kind != ANY)
            return Value(str(int(kind == INT)), INT)
        arguments = [self._argument(function, node, argument) for argument in node.args]
        keywords = self._keywords(node)
        is_built_in = function in (dice.d, dice.fraction, dice.ascending)
        if isinstance(function, FunctionType) and not is_built_in:
            return self.call(function, *arguments, **keywords)
        if function is sorted and keywords:
            require([argument.type.parts for argument in arguments] == [(INT,)])
            return self.call(prelude.in_order, *arguments, **keywords)
        require(bool(arguments) and not keywords)
        return self._built_in(function, arguments)

    def _keywords(self, node: ast.Call) -> dict[str, Value]:
        require(all(keyword.arg for keyword in node.keywords))
        return {str(keyword.arg): self.value(keyword.value) for keyword in node.keywords}

    def _argument(self, function: Any, call: ast.Call, node: ast.expr) -> Value:
        # An iterator can be replaced by a list if it is used up at once, or has no side effects.
        uses_up = function in (sum, min, max, sorted, list, tuple)
        if uses_up and self.is_loop_header(node):
            each = ast.copy_location(ast.Name("_each", ast.Load()), node)
            node = ast.copy_location(
                ast.GeneratorExp(each, [ast.comprehension(each, node, [], 0)]), node
            )
        if not isinstance(node, ast.GeneratorExp):
            # A called-back argument of a built-in may be an iterator, so the whole call is left to
            # Python, unless the built-in takes numbers.
            takes_numbers = function in (range, abs, divmod) or len(call.args) > 1
            found = self.value(node) if isinstance(function, FunctionType) else self.compiled(node)
            require(found is not None or takes_numbers)
            return found or self.called_back(node)
        calls = [part.func for part in ast.walk(node) if isinstance(part, ast.Call)]
        is_pure = all(getattr(self.outer(call), "__module__", "") == "builtins" for call in calls)
        require(uses_up or (function in (any, all) and is_pure))
        return self._listcomp(node)

    def is_loop_header(self, node: ast.expr) -> bool:
        """Return whether an expression makes one of the iterators that a loop can go through."""
        return isinstance(node, ast.Call) and self.outer(node.func) in (enumerate, zip, reversed)

    def _built_in(self, function: Any, arguments: list[Value]) -> Value:
        first = arguments[0]
        types = {argument.type for argument in arguments}
        if function is dice.fraction:
            return self._fraction(first)
        if function in (range, dice.d):
            return self._of_whole_numbers(function, *(self.converted(a, INT) for a in arguments))
        if types <= {INT, ANY}:
            return self.if_whole(arguments, partial(self._of_whole_numbers, function), function)
        require(len(arguments) == 1)
        if first.type.name == "set":
            if function is len:
                return self.temporary(f"count_bits(peek(m, {first.code}))")
            first = self.members(first)
        require(first.type.is_sequence)
        if function is len:
            return self.length(first)
        if function in (list, tuple):
            copied = self.call(prelude.copy, first)
            return copied._replace(type=Type(function.__name__, first.type.parts))
        require(function in _OF_NUMBERS and first.type.parts[0] in (INT, ANY))
        return self.if_whole([first], partial(self.call, _OF_NUMBERS[function]), function)

    def _fraction(self, number: Value) -> Value:
        if number.type != ANY:
            require(number.type in (INT, FRACTION))
            return number

        def called_back() -> Value:
            answer = self.call_back(dice.fraction, [number], FRACTION)
            return self.record(FRACTION, [self.part(answer, 0), self.part(answer, 1)])

        whole = partial(self.record, FRACTION, [number, ONE])
        return self.either(self.test(f"is_whole({number.code})"), whole, called_back)

    def _of_whole_numbers(self, function: Any, *numbers: Value) -> Value:
        first = numbers[0]
        count = len(numbers)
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
        require(count == 1 and function in (abs, bool, int, dice.d))
        if function is abs:
            return self._of_whole_numbers(max, first, self.signed(ast.USub(), first))
        if function is dice.d:
            return self.record(DIE, [first, *[self.sequence("list", [])] * 2])
        return self.test(f"{first.code} != 0") if function is bool else first

    def _die(self, node: ast.Call) -> Value:
        require(len(node.args) == 1 and isinstance(node.args[0], ast.Dict))
        weights: ast.Dict = node.args[0]  # type: ignore[assignment]
        try:  # faces that could turn out equal would be one entry in Python
            faces = [ast.literal_eval(key or "") for key in weights.keys]
        except (ValueError, SyntaxError):
            raise Uncompilable from None
        require(len(set(faces)) == len(faces))
        made = self.sequence("list", [self.number(weight) for weight in weights.values])
        kind = DIE if all(type(face) is int for face in faces) else ANY_DIE
        listed = self.unit.setting(faces, kind.parts[1])
        return self.record(kind, [Value(str(len(faces)), INT), listed, made])

    def _method(self, node: ast.Call) -> Value:
        assert isinstance(node.func, ast.Attribute)
        home, name = node.func.value, node.func.attr
        is_super = isinstance(home, ast.Call) and self.outer(home.func) is super and not home.args
        owner = next(iter(self.locals.values())) if is_super else self.value(home)
        if owner.type.name == "list" and name == "extend" and len(node.args) == 1:
            return self.extend(home, owner, self.listed(node.args[0]))
        if (
            owner.type.name == "set"
            and name in ("update", "difference_update")
            and len(node.args) == 1
        ):
            with self.each(self.listed(node.args[0])) as member:
                self._set_method(owner, "add" if name == "update" else "discard", member)
            return NOTHING
        arguments = [self.value(a) for a in node.args]
        keywords = self._keywords(node)
        if owner.type == GAME:
            require(name not in vars(self.unit.game))  # such a function is not passed the game
            method = getattr_static(self.unit.game, name, None)
            if is_super:
                inherited = getattr(super(self._outer["__class__"], self.unit.game), name, None)
                method = getattr(inherited, "__func__", None)
            return self._game_method(method, owner, arguments, keywords)
        require(not keywords)
        if (owner.type, name, arguments) == (INT, "bit_count", []):
            return self.temporary(f"count_bits({self._of_whole_numbers(abs, owner).code})")
        if owner.type.name == "set":
            return self._set_method(owner, name, *arguments)
        if owner.type.name == "dict" and name == "get":
            return self.call(prelude.get, self.part(owner, 0), self.part(owner, 1), *arguments)
        if owner.type.name == "list" and (name, len(arguments)) in (("append", 1), ("insert", 2)):
            entry = self.as_entry(home, owner, arguments[-1])
            if name == "insert":
                return self.call(prelude.insert, owner, self.converted(arguments[0], INT), entry)
            self.write(f"append(m, {owner.code}, {entry.code})")
            return NOTHING
        methods = _SEQUENCE_METHODS | (_LIST_METHODS if owner.type.name == "list" else {})
        require(owner.type.is_sequence and name in methods)
        return self.call(methods[name], owner, *arguments)

    def as_entry(self, holder: ast.expr, entries: Value, entry: Value) -> Value:
        """Return a value in the form in which it can go in a list."""
        self.widen(holder, entries.type, entry.type)
        return self.converted(entry, entries.type.parts[0])

    def extend(self, holder: ast.expr, entries: Value, more: Value) -> Value:
        """Add a sequence to a list."""
        self.widen(holder, entries.type, more.type.parts[0])
        return self.call(
            prelude.extend, entries, self.converted(more, more.type.of(*entries.type.parts))
        )

    def _set_method(self, owner: Value, name: str, *arguments: Value) -> Value:
        held = f"peek(m, {owner.code})"
        if (name, arguments) == ("copy", ()):
            return self.record(owner.type, [Value(held, INT)])
        if (name, arguments) == ("clear", ()):
            after = "0"
        else:
            require(name in ("add", "remove", "discard") and len(arguments) == 1)
            bit = self.bit(arguments[0], owner.type).code
            if name != "discard":
                self.fail_unless(f"{bit} != 0" if name == "add" else f"{held} & {bit} != 0")
            after = f"{held} | {bit}" if name == "add" else f"{held} & ~{bit}"
        self.write(f"poke(m, {owner.code}, {after})")
        return NOTHING

    def _game_method(
        self, method: Any, game: Value, arguments: list[Value], keywords: dict[str, Value]
    ) -> Value:
        if method is Game._number:
            require(arguments[0].type == STEP)
            return arguments[0]._replace(type=INT)
        if method is Live._below:
            return self.temporary(f"draw_below(m, {self.converted(arguments[0], INT).code})")
        if method is Game._rotate:
            return self._rotate()
        if isinstance(method, staticmethod):
            return self.call(method.__func__, *arguments, **keywords)
        place, kind = _VERBS_TAKE.get(getattr(method, "__name__", ""), (len(arguments), NONE))
        if place < len(arguments) and arguments[place].type in (ANY, kind.of(ANY)):
            arguments[place] = self.converted(arguments[place], kind)
        return self.call(method, game, *arguments, **keywords)

    def _rotate(self) -> Value:
        """Write the rotating of each `Each` field as the turn passes. Aliased lists are copied."""
        addresses = [self.unit.attribute(name)[0] for name in self.unit.game._lists]
        for earlier, address in combinations(addresses, 2):
            with self.block(f"if peek(m, {earlier}) == peek(m, {address})"):
                copied = self.call(prelude.copy, self.temporary(f"peek(m, {address})", INTS))
                self.write(f"poke(m, {address}, {copied.code})")
        for address in addresses[: len(self.unit.game._each)]:
            self.call(prelude.rotate, self.temporary(f"peek(m, {address})", INTS))
        return NOTHING

    def argument(self, value: Value) -> Value:
        """Return a `fresh` value, unless it is a field's own list, which stands for that field."""
        places = self.unit.variables.values()
        addresses = [at for at, kind in places if kind == value.type and kind.is_mutable]
        if not addresses:
            return self.fresh(value)
        given = self.temporary(value.code, value.type)
        with self.block(f"if {' and '.join(f'{value.code} != peek(m, {a})' for a in addresses)}"):
            self.write(f"{given.code} = {self.fresh(value).code}")
        return given

    def fresh(self, value: Value, copy: Callable[[Value], Value] | None = None) -> Value:
        """Return a value with its lists copied, so that changing them changes no others."""
        if not value.type.is_mutable:
            return value
        if value.type.is_sequence:
            return self.mapped(value, copy or self.fresh)
        if value.type.name == "set":
            return self._set_method(value, "copy")
        parts = (self.part(value, place) for place in range(len(value.type.parts)))
        return self.record(value.type, list(map(self.fresh, parts)))


def range_of(numbers: Sequence[Value]) -> list[Value]:
    """Return the start, stop and step that the arguments of `range` give."""
    require(1 <= len(numbers) <= 3)
    return [ZERO, numbers[0], ONE] if len(numbers) == 1 else [*numbers, ONE][:3]
