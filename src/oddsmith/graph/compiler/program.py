"""A whole game as source for Numba: its functions, and the loop that plays every move."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from oddsmith.graph.compiler.kinds import GAME, INT, Uncompilable, require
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
from oddsmith.graph.schema import DECISION, NUMBER, POOL, MoveRule, Option
from oddsmith.model.game import PLAYING, Game

loaded: dict[str, Callable[..., int]] = {}
"""The kernels that this process has, by their source."""

_GAME = Value("0", GAME)


class Translation(ABC):
    """A translated game. Its source depends on no rule's value, so one compile serves them all."""

    def __init__(self, interpreter: Interpreter) -> None:
        self.interpreter, self.unit = interpreter, Unit(interpreter, translate)
        self._code = Statements(self.unit, None)
        self._size = self._shape(1 + KIND_WIDTH + interpreter.schema.width).code
        self._write_show_and_record()

    def _shape(self, number: int) -> Value:
        """Return a number that depends on the lengths of the lists."""
        return self.unit.setting(number)

    def _write_show_and_record(self) -> None:
        """Write what copies a position into the fields, and an outcome into a record."""
        unit, columns = self.unit, self.interpreter.schema.columns
        show, record = Statements(unit, None), Statements(unit, None)
        show.write(f"row = peek(m, {ROW})")
        record.write(f"at = peek(m, {FILLED})")
        with record.block("if at == len(batch)"):
            record.write("fail()")
        record.write(f"poke(m, {FILLED}, at + {self._size})")
        record.write("poke(batch, at, 0)")
        numbers = 1 + sum(column.kind == NUMBER for column in columns)
        for word in range(numbers):
            show.write(f"poke(m, {DUE + word}, peek(positions, row + {word}))")
        for word in range(KIND_WIDTH + numbers):
            record.write(f"poke(batch, at + {1 + word}, peek(m, {KIND + word}))")
        for column in (column for column in columns if column.kind != NUMBER):
            address, is_pool = unit.variables[column.name][0], int(column.kind == POOL)
            home = unit.setting([0] * column.length).code
            start, room = self._shape(column.start).code, self._shape(column.length).code
            shape = f"{start}, {room}, {is_pool}"
            show.write(f"poke(m, {address}, show_list(m, positions, {home}, {shape}))")
            with record.block(f"if peek(m, {DUE - 1}) == {PLAYING}"):
                record.write(
                    f"record_list(m, batch, peek(m, {address}), at + {1 + KIND_WIDTH} + {shape})"
                )
        show.call(Game._begin, _GAME)
        unit.functions["show"] = show.source("show", ["m", "positions"])
        unit.functions["record"] = record.source("record", ["m", "batch"])

    def _offer(self, rule: MoveRule, call: list[Value]) -> None:
        """Write the loops over a move's remaining arguments."""
        code = self._code
        if len(call) < len(rule.arguments):
            values = self._ask(rule.arguments[len(call)], call)
            require(values.type.is_sequence)
            values = code.fresh(values, code.argument)  # they may be a field, which play changes
            top, place = code.temporary(f"peek(m, {TOP})"), code.temporary("0")
            with code.block(f"while {place.code} < {code.length(values).code}"):
                code.write(f"poke(m, {TOP}, {top.code})")
                self._offer(rule, [*call, code.entry(values, place)])
                code.write(f"{place.code} += 1")
        elif rule.when:
            allowed = self._ask(rule.when, call)
            allowed = allowed if allowed.type == INT else code.length(allowed)
            with code.block(f"if {allowed.code} != 0"):
                self._play(rule.method, call)
        else:
            self._play(rule.method, call)

    def _ask(self, option: Option | tuple[Any, ...], call: list[Value]) -> Value:
        if not isinstance(option, Option):
            return self._code.temporary(*self.unit.constant(option))
        self._code.write("show(m, positions)")
        given = [self._code.fresh(call[place]) for place in option.takes]
        answer = self._code.call(option.function, _GAME, *given)
        with self._code.block(f"if peek(m, {self.unit.attribute('_thrown')[0]}) != 0"):
            self._code.write("fail()")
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
        kernel = self._write_kernel()
        self.source = "\n\n".join([*self.unit.functions.values(), kernel])

    def _write_kernel(self) -> str:
        code = self._code
        code.write("counts, positions, batch = store.counts, store.positions, store.batch")
        with code.block("while counts[NODE] < counts[POSITIONS] and counts[EDGES] < until"):
            code.write(f"m[{FILLED}], counts[BATCH_NODE] = 0, counts[NODE]")
            with code.block("while open_position(m, counts)"):
                self._expand()
            with code.block(f"if not absorb(store, m[{FILLED}])"):
                code.write("return False")
        code.write("return True")
        return code.source("search", ["m", "store", "until"])

    @property
    def is_loaded(self) -> bool:
        """Whether using it costs nothing more."""
        return self.source in loaded

    def _expand(self) -> None:
        """Write the playing of one position."""
        code, schema = self._code, self.interpreter.schema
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
        with code.block(f"if peek(m, {FILLED}) == {before.code}"):
            code.write("fail()")  # no move is legal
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
