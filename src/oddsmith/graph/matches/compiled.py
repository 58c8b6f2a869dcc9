"""The compiled form of live play, and of asking a function about every position of a graph."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from oddsmith.graph.compiler import checked, store
from oddsmith.graph.compiler.program import Translation
from oddsmith.graph.compiler.unit import END, RANDOM, TOP, Value
from oddsmith.graph.interpreter import Interpreter
from oddsmith.graph.matches import live
from oddsmith.graph.matches.live import BY_GRAPH, POSITION, Table, Words
from oddsmith.graph.matches.memo import Memo, recall
from oddsmith.graph.schema import DECISION
from oddsmith.kernels.compiling import compiled, defined, inlined, named_apart, version_of
from oddsmith.kernels.randomness import below
from oddsmith.model.progress import Progress
from oddsmith.store.cache import key_of

_SCRATCH = 1 << 20  # words for the lists that one move makes
_loaded: dict[str, Any] = {}


@cache
def version() -> str:
    """Return a digest of the source that these kernels depend on."""
    graph = Path(__file__).parent.parent
    return version_of([*graph.rglob("*.py"), *graph.with_name("kernels").glob("*.py")])


@inlined
def decide(table: Table, seat: int, record: Words) -> int:
    """Return a seat's answer, from its graph if the position is there, or else from the memo."""
    position = record[POSITION:]
    if table.ways[seat] == BY_GRAPH:
        node = store.number_in(table.positions, table.slots, position)
        if node >= 0 and table.places[seat, node] >= 0:
            return int(1 + table.places[seat, node])
    return recall(table.memo, seat, position)


@inlined
def draw_below(m: Words, limit: int) -> int:
    """Return the game's next draw."""
    m[RANDOM] += 1
    return below(m[RANDOM] - 1, limit)


def recall_all(memo: Memo, seat: int, positions: Words, answers: Words) -> None:
    """Fill in a seat's answer at each decision."""
    for node in range(len(positions)):
        if positions[node, 0] == DECISION:
            answers[node] = recall(memo, seat, positions[node])


class LiveProgram(Translation):
    """A translated game that plays one move at a time. It raises `Uncompilable` if it cannot be."""

    def __init__(self, interpreter: Interpreter, progress: Progress) -> None:
        super().__init__(interpreter)
        code, schema, self._progress = self._code, interpreter.schema, progress
        code.write(f"positions, skip = batch, (answer & {live.RULE - 1}) - 1")
        due = code.temporary(f"peek(batch, {POSITION})").code
        for method, number in schema.steps.items():
            with code.block(f"if {due} == {number}"):
                self._play(method, [])
        for number, rule in enumerate(schema.moves):
            if not rule.arguments:  # the strategy's memo knows it to be legal
                with code.block(f"if answer // {live.RULE} == {number + 1}"):
                    code.write("skip = 0")
                    self._play(rule.method, [])
        with self._naming_arguments():
            for rule in schema.moves:
                self._offer(rule, [])
        with code.block(f"if answer != {live.COUNT_MOVES} or skip == answer - 1"):
            code.write("fail()")  # no move is legal
        code.write("return answer - 1 - skip")
        self.unit.functions["advance"] = code.source("advance", ["m", "batch", "answer"])
        self._source, self._words = "\n\n".join(self.unit.functions.values()), self.unit.memory()
        self._words[END] = len(self._words) + _SCRATCH

    def _shape(self, number: int) -> Value:
        return self.unit.constant(number)  # so that short lists are copied with no loops

    def _play(self, method: Any, call: list[Value]) -> None:
        with self._code.block("if skip == 0"):
            self._play_once(method, call)
            self._code.write("return as_number(0)")
        self._code.write("skip -= 1")

    def run(self, start: tuple[int, ...], *arguments: Any) -> tuple[int, list[int]]:
        """Call `play_games` with the arguments from `table` on. Return the record too."""
        memory, record = (
            np.zeros(self._words[END], np.int64),
            np.zeros(POSITION + len(start), np.int64),
        )
        memory[: len(self._words)] = self._words
        memory[TOP] = len(self._words)
        arguments = memory, record, np.array(start), *arguments
        if self._source not in _loaded:
            given = checked.OPERATIONS | vars(store) | {"draw_below": draw_below}
            names = defined(self._source, given)
            for name in self.unit.functions:
                inlined(names[name])
            loop = live.with_names({"decide": decide, "advance": names["advance"]})
            named_apart(loop, self._source)
            _loaded[self._source] = compiled(
                loop, arguments, key_of(version(), self._source), self._progress
            )
        return _loaded[self._source](*arguments), record.tolist()
