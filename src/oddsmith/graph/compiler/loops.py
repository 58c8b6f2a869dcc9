"""Translating `for` loops, and the iterables that they go through."""

import ast
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from oddsmith.graph.compiler import prelude
from oddsmith.graph.compiler.calls import Calls, range_of
from oddsmith.graph.compiler.kinds import ANYS, INT, require
from oddsmith.graph.compiler.unit import Value
from oddsmith.graph.compiler.writer import ONE, ZERO
from oddsmith.graph.reach import changed_in_place, names_in

_MOST_LISTED = 1_000_000
# These iterators copy what they are given.
_EAGER = (
    itertools.combinations,
    itertools.combinations_with_replacement,
    itertools.permutations,
    itertools.product,
)

Taken = Value | list[Value]  # a list stands for a tuple that need not be made


class Loops(Calls):
    """The part of a function's translation that deals with `for`."""

    def loop(
        self, target: ast.expr, iterable: ast.expr, body: Callable[[], None], *within: ast.AST
    ) -> None:
        """Write a `for` loop, whose body is the syntax `within`."""
        take = self._iterator(iterable, *within)
        place = self.temporary("-1")
        with self.block("while use_fuel(m)"):
            self.write(f"{place.code} += 1")
            self.assign(target, take(place))
            body()

    def listed(self, node: ast.expr, *meanwhile: ast.AST) -> Value:
        """Return an iterable's items as a sequence. `meanwhile` is what runs between items."""
        if isinstance(node, ast.GeneratorExp) and not self._could_change(node, meanwhile):
            return self._listcomp(node)
        found = self.compiled(node)
        if found and found.type.name == "set":
            return self.members(found)
        if found and found.type.is_sequence:
            return found
        as_list = _if_eager if self._could_change(node, meanwhile) else _as_list
        return (
            self.call_back(as_list, [found], ANYS)
            if found
            else self.called_back(node, ANYS, as_list)
        )

    def _could_change(self, node: ast.expr, body: Iterable[ast.AST]) -> bool:
        """Return whether a loop's body could change what an iterator has still to read."""
        parts = [part for each in body for part in ast.walk(each)]
        stores = [p for p in parts if isinstance(getattr(p, "ctx", None), ast.Store)]
        changed = {getattr(p, "id", None) or getattr(p, "attr", None) for p in stores}
        changed |= names_in(*changed_in_place(*body))
        is_field_changed = bool(changed & self.unit.variables.keys())
        game_names = {name for name, local in self.locals.items() if local.type.name == "game"}
        own = {
            getattr(p, "id", None)
            for p in ast.walk(node)
            if isinstance(getattr(p, "ctx", None), ast.Store)
        }
        read = names_in(node) - own
        return bool((changed - game_names) & read) or (
            is_field_changed and self._calls_game(node, game_names)
        )

    def _calls_game(self, node: ast.expr, game_names: set[str]) -> bool:
        """Return whether an expression uses the game for more than its fields."""
        fields = [p for p in ast.walk(node) if getattr(p, "attr", None) in self.unit.variables]
        return sum(getattr(p, "id", None) in game_names for p in ast.walk(node)) > len(fields)

    def _iterator(self, node: ast.expr, *body: ast.AST) -> Callable[[Value], Taken]:
        """Return a function that writes the code to take a loop's next item, or to `break`."""
        function = self.outer(node.func) if isinstance(node, ast.Call) else None
        arguments = getattr(node, "args", [])
        keywords = [ast.unparse(keyword) for keyword in getattr(node, "keywords", [])]
        is_plain = arguments and keywords in ([], ["strict=False"] if function is zip else [])
        if (
            function is zip
            and is_plain
            and len(arguments) == 1
            and isinstance(arguments[0], ast.Starred)
        ):
            rows = self.listed(arguments[0].value, *body)
            if rows.type.parts[0].is_sequence and not self._could_change(node, body):
                return lambda place: self._next_column(rows, place)
        is_plain = is_plain and not any(isinstance(each, ast.Starred) for each in arguments)
        if not is_plain or function not in (range, enumerate, zip, reversed):
            sequence = self.listed(node, *body)
            return lambda place: self._next_entry(sequence, place)
        if function is range:
            start, stop, step = range_of([self.number(argument) for argument in arguments])
            return lambda place: self._next_number(start, stop, step, place)
        if function is reversed:
            sequence = self.listed(arguments[0], *body)
            last = self.operate(ast.Sub(), self.length(sequence), ONE)
            back = Value("-1", INT)
            return lambda place: self.entry(sequence, self._next_number(last, back, back, place))
        takes = [
            self._iterator(each, *body)
            for each in (arguments if function is zip else arguments[:1])
        ]
        if function is zip:
            return lambda place: [self.as_value(take(place)) for take in takes]
        first = self.number(arguments[1]) if arguments[1:] else ZERO
        return lambda place: [self.operate(ast.Add(), first, place), self.as_value(takes[0](place))]

    def as_value(self, taken: Taken) -> Value:
        """Return one value, making a tuple if need be."""
        return self.sequence("tuple", taken) if isinstance(taken, list) else taken

    def _next_entry(self, sequence: Value, place: Value) -> Value:
        with self.block(f"if {place.code} >= {self.length(sequence).code}"):
            self.write("break")
        return self.entry(sequence, place)

    def _next_column(self, rows: Value, place: Value) -> Value:
        with self.block(f"if not {self.call(prelude.has_column, rows, place).code}"):
            self.write("break")
        return self.call(prelude.column, rows, place)

    def _next_number(self, start: Value, stop: Value, step: Value, place: Value) -> Value:
        number = self.operate(ast.Add(), start, self.operate(ast.Mult(), place, step))
        with self.block(f"if is_past({number.code}, {stop.code}, {step.code})"):
            self.write("break")
        return number


def _as_list(things: Iterable[Any]) -> list[Any]:
    listed = list(itertools.islice(things, _MOST_LISTED))
    require(len(listed) < _MOST_LISTED)
    return listed


def _if_eager(things: Iterable[Any]) -> list[Any]:
    require(isinstance(things, _EAGER) or not isinstance(things, Iterator))
    return _as_list(things)
