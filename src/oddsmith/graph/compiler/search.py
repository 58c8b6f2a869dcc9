"""Finding every position of a game with its compiled rules."""

from operator import itemgetter

import numpy as np

from oddsmith.graph.compiler import checked, store
from oddsmith.graph.compiler.kernel import kernel_of
from oddsmith.graph.compiler.memory import KernelMemory
from oddsmith.graph.compiler.program import Program, version
from oddsmith.graph.compiler.store import BATCH_NODE, EDGES, KINDS, MOVES, NODE, POSITIONS, Store
from oddsmith.graph.compiler.unit import FILLED, KIND_WIDTH
from oddsmith.graph.graph import (
    MOST_POSITIONS,
    Graph,
    OverBudget,
    SearchLimit,
    out_of_memory,
    over_the_limit,
    too_many,
)
from oddsmith.graph.schema import LARGEST, POOL, Position, Schema
from oddsmith.graph.watch import SearchMonitor
from oddsmith.kernels.compiling import compiled
from oddsmith.model import machine
from oddsmith.model.game import MOST_OUTCOMES
from oddsmith.model.progress import Progress

_OUTCOMES_A_CALL = 1 << 20
_MOST_EDGES = 2**31 - 1  # they are numbered in 32 bits
_SOLVING_BYTES = 60  # the memory that solving will need for each position


def search_compiled(
    program: Program, root: Position, most: int, budget: SearchLimit | None, progress: Progress
) -> Graph:
    """Return the graph from `root`, or raise `Uncompilable` if the rules outgrow compiled code.

    It is `OverBudget` once it seems sure to have more positions, or outcomes, than a `budget`.
    """
    schema = program.interpreter.schema
    memory = KernelMemory(program.unit)
    tables = _Tables(schema, root, memory.scratch, progress)
    search = kernel_of(program, itemgetter("search"), (memory.words, tables.store, 0), progress)
    counts = tables.store.counts
    watch = SearchMonitor(schema, most == MOST_POSITIONS)

    while counts[NODE] < counts[POSITIONS]:
        done, outcomes = counts[[NODE, EDGES]].tolist()
        try:
            has_room = memory.run(search, tables.store, counts[EDGES] + _OUTCOMES_A_CALL)
        except checked.Failed:
            if tables.enlarge_full_batch(memory.words[FILLED]):
                continue
            raise memory.failure(tuple(tables.rows()[counts[BATCH_NODE] - 1].tolist())) from None
        # The positions that are waiting are taken to have a third of the outcomes of the latest.
        each = (counts[EDGES] - outcomes) / max(counts[NODE] - done, 1) * (done > 0) / 3
        expected = counts[EDGES] + each * (counts[POSITIONS] - counts[NODE])
        is_long = counts[EDGES] > 5 * _OUTCOMES_A_CALL
        is_over = budget and (
            counts[POSITIONS] > budget.positions or is_long * expected > budget.outcomes
        )
        if budget and is_over and budget.applies():
            watch(tables.rows(), counts[POSITIONS], is_long=True)
            raise OverBudget
        if counts[POSITIONS] > most:
            raise too_many(schema, tables.rows(), over_the_limit(most))
        needed = tables.bytes_for(expected)
        is_hopeless = is_long and needed > machine.free_memory() + tables.bytes_for(counts[EDGES])
        if is_hopeless or not (has_room or tables.make_room(memory.words[FILLED])):
            raise too_many(schema, tables.rows(), out_of_memory(counts[POSITIONS], needed))
        if counts[EDGES] > _OUTCOMES_A_CALL:
            progress("Finding the positions", None)
        if counts[NODE] < counts[POSITIONS]:
            watch(tables.rows(), counts[POSITIONS])
    return tables.graph()


class _Tables:
    """A `Store` that grows. Its arrays start large, since unused pages cost nothing."""

    def __init__(self, schema: Schema, root: Position, scratch: int, progress: Progress) -> None:
        self._width = len(root)
        self._record = 1 + KIND_WIDTH + len(root)
        limits = np.full(self._width, LARGEST)
        counts = np.zeros(store.COUNTS, np.int64)
        for column in schema.columns:
            limits[column.start + (column.kind == POOL) :][: column.length] = column.limit
        counts[store.WIDTH], counts[store.SCRATCH] = self._width, scratch
        counts[store.IS_LIMITED] = limits.min() < LARGEST
        rows = max(1024, (1 << 23) // self._width)
        edges = 1 << 23
        self.store = Store(
            counts=counts,
            batch=np.zeros(4096 * self._record, np.int64),
            positions=np.zeros(rows * self._width, np.int64),
            position_slots=np.zeros(1 << 15, np.int64),
            kinds=np.zeros(KIND_WIDTH << 12, np.int64),
            kind_slots=np.zeros(1 << 12, np.int64),
            move_starts=np.zeros(rows, np.int32),
            edge_starts=np.zeros(edges, np.int32),
            targets=np.zeros(edges, np.int32),
            kind_numbers=np.zeros(edges, np.int32),
            limits=limits,
        )
        self._find = compiled(store.find, (self.store, limits, True), version(), progress)
        self._move_slots = compiled(store.move_slots, (limits, limits), version(), progress)
        self._find(self.store, np.array(root, np.int64), True)

    def rows(self) -> store.Words:
        """Return the positions found so far."""
        return self.store.positions.reshape(-1, self._width)[: self.store.counts[POSITIONS]]

    def bytes_for(self, outcomes: float) -> float:
        """Return the memory that the positions so far need, with so many outcomes."""
        return float(
            self.store.counts[POSITIONS] * (8 * self._width + _SOLVING_BYTES) + 12 * outcomes
        )

    def find(self, position: Position) -> int | None:
        """Return the number of a position, if it has one."""
        if max(map(abs, position)) > LARGEST:
            return None
        number: int = self._find(self.store, np.array(position, np.int64), False)
        return number if number >= 0 else None

    def enlarge_full_batch(self, filled: int) -> bool:
        """Enlarge the batch if one position has filled it, and return whether that was done."""
        size = len(self.store.batch)
        if filled < size or size > min(MOST_OUTCOMES * self._record, machine.free_memory() // 64):
            return False
        self.store = self.store._replace(batch=np.zeros(4 * size, np.int64))
        return True

    def make_room(self, filled: int) -> bool:
        """Enlarge what a batch might fill, and return whether there was memory for that."""
        positions, kinds, edges = store.needs(self.store.counts, filled // self._record)
        sizes = {
            "positions": (positions + 1) * self._width,
            "move_starts": positions + 1,
            "position_slots": positions * 3 // 2 + 1,
            "kinds": kinds * KIND_WIDTH,
            "kind_slots": kinds * 3 // 2 + 1,
            **dict.fromkeys(["edge_starts", "targets", "kind_numbers"], edges),
        }
        for name, size in sizes.items():
            while size > len(array := getattr(self.store, name)):
                needed = 2 * array.nbytes + positions * _SOLVING_BYTES
                if 2 * edges > _MOST_EDGES or (needed > 1 << 27 and needed > machine.free_memory()):
                    return False
                larger = np.zeros((2 if array.nbytes > 1 << 23 else 4) * len(array), array.dtype)
                if name.endswith("slots"):
                    self._move_slots(array, larger)
                else:
                    larger[: len(array)] = array
                self.store = self.store._replace(**{name: larger})
        return True

    def graph(self) -> Graph:
        """Return the graph of a complete search."""
        found = self.store
        counts = self.store.counts
        return Graph(
            self.rows(),
            found.move_starts[: counts[NODE] + 1],
            found.edge_starts[: counts[MOVES] + 1],
            found.targets[: counts[EDGES]],
            found.kind_numbers[: counts[EDGES]],
            list(map(tuple, found.kinds.reshape(-1, KIND_WIDTH)[: counts[KINDS]].tolist())),
            self.find,
            found.position_slots,
        )
