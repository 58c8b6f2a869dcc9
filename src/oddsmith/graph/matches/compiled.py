"""Compiled simulation of a `Game`, and a kernel that asks a strategy about every position.

The loop that plays games is in `live`, which also defines records and answers. This module gives it
compiled forms of `decide` and `advance`.
"""

from typing import Any

import numpy as np

from oddsmith.graph.compiler import store
from oddsmith.graph.compiler.checked import Failed
from oddsmith.graph.compiler.kernel import kernel_of
from oddsmith.graph.compiler.memory import MemoryPool
from oddsmith.graph.compiler.program import Translation
from oddsmith.graph.compiler.unit import RANDOM, TOP, Value
from oddsmith.graph.interpreter import Interpreter
from oddsmith.graph.matches import live
from oddsmith.graph.matches.live import BY_GRAPH, POSITION, SeatRules, Words
from oddsmith.graph.schema import DECISION
from oddsmith.kernels.compiling import inlined, with_unique_symbol
from oddsmith.kernels.memo import Memo, recall
from oddsmith.kernels.randomness import below
from oddsmith.model.progress import Progress


@inlined
def decide(table: SeatRules, seat: int, record: Words) -> int:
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
        code = self._code
        schema = interpreter.schema
        self._progress = progress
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
        # Only a request to count the moves gets this far, and it fails if none is legal.
        code.fail_unless(f"answer == {live.COUNT_MOVES} and skip != answer - 1")
        code.write("return answer - 1 - skip")
        self.unit.functions["advance"] = code.source("advance", ["m", "batch", "answer"])
        self._finish("")
        self._memories = MemoryPool(self.unit)

    def _shape(self, number: int) -> Value:
        return self.unit.constant(number)  # so that short lists are copied with no loops

    def _play(self, method: Any, call: list[Value]) -> None:
        with self._code.block("if skip == 0"):
            self._play_once(method, call)
            self._code.write("return as_number(0)")
        self._code.write("skip -= 1")

    def run(self, start: tuple[int, ...], *arguments: Any) -> tuple[int, list[int]]:
        """Call `play_games` with the arguments from `table` on. Return the record too."""
        record = np.zeros(POSITION + len(start), np.int64)
        arguments = record, np.array(start), *arguments
        with self._memories.borrow() as memory:
            memory.words[TOP] = memory.scratch
            example = memory.words, *arguments
            kernel = kernel_of(
                self, self._loop, example, self._progress, {"draw_below": draw_below}, inlined
            )
            try:
                return memory.run(kernel, *arguments), record.tolist()
            except Failed as error:
                raise (memory.refusal() or error) from None

    def _loop(self, names: dict[str, Any]) -> Any:
        loop = live.with_names({"decide": decide, "advance": names["advance"]})
        return with_unique_symbol(loop, self.source)
