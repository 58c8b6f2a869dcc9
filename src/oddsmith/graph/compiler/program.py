"""Translating a whole game into source for Numba, with the loop that plays every move.

The generated `show` copies a position into the game's fields. After a move, `record` appends the
outcome to a batch, as a record: a word that says whether it is the last of its move or position,
then its `Kind`, and then the position that follows.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from oddsmith.graph.arguments import marked
from oddsmith.graph.columns import Column
from oddsmith.graph.compiler import prelude
from oddsmith.graph.compiler.kinds import ANYS, GAME, INT, INTS, Type, Uncompilable
from oddsmith.graph.compiler.statements import Statements, translate
from oddsmith.graph.compiler.unit import (
    DUE,
    ENDS_MOVE,
    ENDS_POSITION,
    FILLED,
    KIND,
    KIND_WIDTH,
    ROW,
    TOP,
    Unit,
    Value,
)
from oddsmith.graph.interpreter import Interpreter
from oddsmith.graph.schema import DECISION, NUMBER, POOL, ArgumentFunction, MoveRule
from oddsmith.kernels.compiling import version_of
from oddsmith.model.game import PLAYING, Game
from oddsmith.store.cache import key_of

loaded: dict[str, Callable[..., int]] = {}
"""The kernels that this process has, by their source."""

_GAME = Value("0", GAME)


@cache
def version() -> str:
    """Return a digest of the source that the general engine's kernels depend on."""
    return version_of(Path(__file__).parent.parent.rglob("*.py"))


class Translation(ABC):
    """A translated game. Its source depends on no rule's value, so one compile serves them all."""

    def __init__(self, interpreter: Interpreter) -> None:
        self.interpreter = interpreter
        self.unit = Unit(interpreter, translate)
        self._code = Statements(self.unit, None)
        self._size = self._shape(1 + KIND_WIDTH + interpreter.schema.width).code
        self._write_show_and_record()

    @property
    def is_loaded(self) -> bool:
        """Whether this process already has its kernel."""
        return self.source in loaded

    @property
    def digest(self) -> str:
        """What its kernel is cached under."""
        return key_of(version(), self.source)

    def _finish(self, last: str) -> None:
        """Complete `source`, given that of the function that calls the others."""
        self.unit.finish()
        self.source = "\n\n".join([*self.unit.functions.values(), last])

    def _shape(self, number: int) -> Value:
        """Return a size or offset that may vary with the rules, and so is read from memory."""
        return self.unit.setting(number)

    def _write_show_and_record(self) -> None:
        """Write what copies a position into the fields, and an outcome into a record."""
        unit = self.unit
        columns = self.interpreter.schema.columns
        show, record = Statements(unit, None), Statements(unit, None)
        show.write(f"row = peek(m, {ROW})")
        record.write(f"at = peek(m, {FILLED})")
        record.fail_unless("at < len(batch)")
        record.write(f"poke(m, {FILLED}, at + {self._size})")
        record.write("poke(batch, at, 0)")
        numbers = 1 + sum(column.kind == NUMBER for column in columns)
        for word in range(numbers):
            show.write(f"poke(m, {DUE + word}, peek(positions, row + {word}))")
        for word in range(KIND_WIDTH + numbers):
            record.write(f"poke(batch, at + {1 + word}, peek(m, {KIND + word}))")
        with record.block(f"if peek(m, {DUE - 1}) == {PLAYING}"):
            for column in (c for c in columns if c.kind != NUMBER or c.choices):
                address, kind = unit.variables[column.name]
                field = Value(f"peek(m, {address})", kind)
                show.write(f"poke(m, {address}, {self._shown(show, column, field).code})")
                self._record(record, column, field)
        show.call(Game._begin, _GAME)
        unit.functions["show"] = show.source("show", ["m", "positions"])
        unit.functions["record"] = record.source("record", ["m", "batch"])

    def _list_shape(self, column: Column) -> str:
        start = self._shape(column.start).code
        room = self._shape(column.length).code
        return f"{start}, {room}, {int(column.kind == POOL)}"

    def _shown(self, code: Statements, column: Column, field: Value) -> Value:
        """Return a field as play sees it. For a `NUMBER`, `field` is as the position has it."""
        home = self.unit.setting([0] * column.length)
        if column.is_set:
            code.write(f"poke(m, {home.code} + 3, {field.code})")
            return Value(f"{home.code} + 3", field.type)
        if column.kind != NUMBER:
            shape = self._list_shape(column)
            field = code.temporary(f"show_list(m, positions, {home.code}, {shape})", INTS)
        if not column.choices:
            return field
        choices = self.unit.setting(list(column.choices), ANYS)
        if column.kind == NUMBER:
            return code.entry(choices, Value(field.code, INT))
        code.call(prelude.look_up, field, choices._replace(type=INTS))
        return field

    def _record(self, code: Statements, column: Column, field: Value) -> None:
        """Write a field into a record."""
        fields = f"at + {1 + KIND_WIDTH}"

        def place_of(value: Value) -> Value:
            assert column.choices
            return code.call_back(column.choices.places.__getitem__, [value], INT)

        if column.kind == NUMBER:
            number = f"peek(m, {field.code})" if column.is_set else place_of(field).code
            code.write(f"poke(batch, {fields} + {column.start}, {number})")
        else:
            entries = code.mapped(field, place_of) if column.choices else field
            shape = self._list_shape(column)
            is_sorted = column.kind == POOL and not column.keeps_order
            code.write(
                f"record_list(m, batch, {entries.code}, {fields} + {shape}, {int(is_sorted)})"
            )

    def _offer(self, rule: MoveRule, call: list[Value]) -> None:
        """Write the loops over a move's remaining arguments."""
        code = self._code
        if len(call) < len(rule.arguments):
            values = self._ask(rule.arguments[len(call)], call, self._in_order, ANYS)
            if values.type.name == "set":
                values = code.members(values)
            elif not values.type.is_sequence:
                values = code.call_back(self._in_order, [values], ANYS)
            values = code.fresh(values, code.argument)  # they may be a field, which play changes
            top, place = code.temporary(f"peek(m, {TOP})"), code.temporary("0")
            with code.block(f"while {place.code} < {code.length(values).code}"):
                code.write(f"poke(m, {TOP}, {top.code})")
                self._offer(rule, [*call, code.entry(values, place)])
                code.write(f"{place.code} += 1")
        elif rule.when:
            allowed = code.is_true(self._ask(rule.when, call, bool, INT))
            with code.block(f"if {allowed.code} != 0"):
                self._play(rule.method, call)
        else:
            self._play(rule.method, call)

    def _in_order(self, values: Iterable[Any]) -> list[Any]:
        return [marked(value, {}) for value in self.interpreter.schema.in_order(values)]

    def _ask(
        self, option: ArgumentFunction | tuple[Any, ...], call: list[Value], then: Any, kind: Type
    ) -> Value:
        """Return the values of a move's argument, or the result of its `when`.

        If the function is left to Python, `then` converts its result to the type `kind`.
        """
        code = self._code
        if not isinstance(option, ArgumentFunction):
            return code.temporary(*self.unit.constant(option))
        code.write("show(m, positions)")
        function = option.function
        given = [_GAME, *(code.fresh(call[at]) for at in option.takes)]
        try:
            answer = code.call(function, *given)
        except Uncompilable as error:
            construct = error.construct or "A move's argument"
            code.words = lambda: construct
            try:
                return code.call_back(lambda *inputs: then(function(*inputs)), given, kind)
            except Uncompilable:
                raise error from None
        code.fail_unless(f"peek(m, {self.unit.attribute('_thrown')[0]}) == 0")
        return answer

    @abstractmethod
    def _play(self, method: Callable[..., None], call: list[Value]) -> None:
        """Write what is done with a legal move."""

    def _play_once(self, method: Callable[..., None], call: list[Value]) -> None:
        self._code.write("show(m, positions)")
        self._code.call(method, _GAME, *map(self._code.argument, call))
        self._code.write("record(m, batch)")

    @contextmanager
    def _naming_arguments(self) -> Iterator[None]:
        try:
            yield
        except Uncompilable as error:
            raise Uncompilable(*error.args or ["A move's arguments cannot be compiled"]) from None


class Program(Translation):
    """A translated game that plays every move of every position in every way."""

    def __init__(self, interpreter: Interpreter) -> None:
        super().__init__(interpreter)
        self._finish(self._write_kernel())

    def _write_kernel(self) -> str:
        code = self._code
        code.write("counts, positions, batch = store.counts, store.positions, store.batch")
        with code.block("while counts[NODE] < counts[POSITIONS] and counts[EDGES] < until"):
            code.write(f"m[{FILLED}], counts[BATCH_NODE] = 0, counts[NODE]")
            with code.block("while open_position(m, counts)"):
                self._expand()
            with code.block(f"if not add_batch(store, m[{FILLED}])"):
                code.write("return False")
        code.write("return True")
        return code.source("search", ["m", "store", "until"])

    def _expand(self) -> None:
        """Write the playing of one position."""
        code = self._code
        schema = self.interpreter.schema
        due, before = (
            code.temporary(f"peek(positions, peek(m, {ROW}))"),
            code.temporary(f"peek(m, {FILLED})"),
        )
        with self._naming_arguments():
            with code.block(f"if {due.code} == {DECISION}"):
                for rule in schema.moves:
                    self._offer(rule, [])
            for method, number in schema.steps.items():
                with code.block(f"if {due.code} == {number}"):
                    self._play(method, [])
        code.fail_unless(f"peek(m, {FILLED}) != {before.code}")  # or no move is legal
        self._mark(ENDS_POSITION)

    def _mark(self, ends: int) -> None:
        self._code.write(f"poke(batch, peek(m, {FILLED}) - {self._size}, {ends})")

    def _play(self, method: Callable[..., None], call: list[Value]) -> None:
        code = self._code
        top, again = code.temporary(f"peek(m, {TOP})"), code.temporary("1")
        with code.block(f"while {again.code} != 0"):
            code.write(f"poke(m, {TOP}, {top.code})")
            self._play_once(method, call)
            code.write(f"{again.code} = {code.call(Game._turn_tape, _GAME).code}")
        self._mark(ENDS_MOVE)
