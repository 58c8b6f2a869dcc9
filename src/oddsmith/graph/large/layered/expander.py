"""Playing positions with the compiled rules to get their edges, on any number of threads."""

from operator import itemgetter

import numpy as np

from oddsmith.graph.compiler.checked import Failed
from oddsmith.graph.compiler.kernel import kernel_of
from oddsmith.graph.compiler.memory import KernelMemory
from oddsmith.graph.compiler.unit import FILLED, KIND_WIDTH, ROW
from oddsmith.graph.interpreter import Interpreter, Kind
from oddsmith.graph.large.edges import Edges
from oddsmith.graph.large.layered import writing
from oddsmith.graph.large.layered.between import Between
from oddsmith.graph.large.layered.program import EdgesProgram
from oddsmith.graph.large.layered.writing import LayerWorkspace
from oddsmith.graph.large.running import blocks
from oddsmith.graph.large.stored import Floats, Packing, Unsuited, Words
from oddsmith.graph.scoring import Scoring
from oddsmith.model.game import MOST_OUTCOMES, PLAYING
from oddsmith.model.progress import Progress

_EDGES_A_CALL = 1 << 18
_FIRST_RECORDS = 1 << 12


class PackingOverflow(Exception):
    """A position that the packing has no room for."""

    def __init__(self, row: Words) -> None:
        self.row = row


class Expander:
    """Turns positions into edges."""

    def __init__(self, interpreter: Interpreter, between: Between, progress: Progress) -> None:
        self.schema = interpreter.schema
        self._between = between
        self._program = EdgesProgram(interpreter)
        self._works = list[LayerWorkspace]()
        self._record = 1 + KIND_WIDTH + self.schema.width
        self._idle = [(memory, work)] = [self._new_thread_state()]
        self._kernel = kernel_of(
            self._program, itemgetter("expand"), (memory.words, work), progress, vars(writing)
        )
        self._positions = self._edges = 1

    @property
    def edges_each(self) -> float:
        """The mean number of edges of the positions played so far."""
        return self._edges / self._positions

    def rounding(self, largest: float) -> float:
        """Return the most rounding error in a position's value, if none exceeds `largest`."""
        outcomes = max(work.counts.item(writing.LONGEST) for work in self._works)
        payoff = max(work.scales.item(writing.LARGEST_PAYOFF) for work in self._works)
        depth = 1 + bool(self._between.thrown)
        return float((depth * outcomes + 16) * 2.0**-53 * (largest + depth * payoff))

    def shares(self, first: int, end: int) -> list[slice]:
        """Cut a range of positions into parts that one call can play."""
        most = min(int(_EDGES_A_CALL / self.edges_each), 4 * self._positions)
        return blocks(first, end, most + 1)

    def expand(self, rows: Words, packing: Packing) -> Edges:
        """Return the edges of some positions, whose targets are keys."""
        try:
            memory, work = self._idle.pop()
        except IndexError:
            memory, work = self._new_thread_state()
        is_kept = ~np.isin(range(len(packing.least)), self._between.thrown)
        layout = np.stack([packing.least, packing.shifts, packing.masks, -1 * is_kept], axis=1)
        work, counts = work._replace(rows=rows.ravel(), layout=layout.ravel()), work.counts
        counts[writing.DONE] = counts[writing.WRITTEN] = 0
        while counts[writing.DONE] < len(rows):
            work = self._run(memory, work)
        written = counts.item(writing.WRITTEN)
        self._positions, self._edges = self._positions + len(rows), self._edges + written
        edges = Edges(*(array[:written].copy() for array in work[-3:]))  # type: ignore[arg-type]
        self._idle.append((memory, work))
        return edges

    def _run(self, memory: KernelMemory, work: LayerWorkspace) -> LayerWorkspace:
        """Play on, and return the workspace, enlarged if that is what stopped the kernel."""
        work.counts[writing.STOP], width = 0, self.schema.width
        try:
            memory.run(self._kernel, work)
        except Failed:
            if memory.words[FILLED] < len(work.batch):
                position = tuple(work.batch[memory.words[ROW] :][:width].tolist())
                raise memory.failure(position) from None
            if len(work.batch) > MOST_OUTCOMES * self._record:
                raise Unsuited("A position has too many outcomes.") from None
            batch = np.zeros(4 * len(work.batch), np.int64)
            return work._replace(batch=batch, shares=batch.view(np.float64))
        if work.counts[writing.STOP] == writing.UNPACKABLE:
            row = work.batch[work.counts[writing.OVERFLOW_ROW] :][:width].copy()
            self._idle.append((memory, work))
            raise PackingOverflow(row)
        if work.counts[writing.STOP] == writing.FULL:
            larger = (np.resize(array, 2 * len(array)) for array in work[-3:])
            return LayerWorkspace._make((*work[:-3], *larger))
        return work

    def _new_thread_state(self) -> tuple[KernelMemory, LayerWorkspace]:
        """Return the memory of the rules and a workspace, for one more thread."""
        memory = KernelMemory(self._program.unit)
        counts = np.zeros(writing.COUNTS, np.int64)
        counts[: writing.DONE] = memory.scratch, self._between.column, self._between.entry
        batch = np.zeros(_FIRST_RECORDS * self._record, np.int64)
        room = 2 * _EDGES_A_CALL
        work = LayerWorkspace(
            counts=counts,
            scales=self._scales(),
            layout=counts,
            rows=counts,
            batch=batch,
            shares=batch.view(np.float64),
            recent=np.zeros(writing.RECENT, np.int64),
            targets=np.empty(room, np.int64),
            weights=np.empty(room),
            ends=np.empty(room, np.uint8),
        )
        self._works.append(work)
        return memory, work

    def _scales(self) -> Floats:
        """Return `LayerWorkspace.scales`: what a gain of 1 pays, and what each ending does."""
        scoring = Scoring.of(self.schema)
        endings = [Kind(1, 1, 0, 1, turns, w) for w in range(PLAYING, 4) for turns in (0, 1)]
        kinds = [Kind(1, 1, int(not scoring.shares_a_win), 1, 0, PLAYING), *endings]
        gain, *paid = (scoring.payoffs(kind)[0] for kind in kinds)
        return np.array([gain[0], 0, 0, *(top / (bottom or 1) for top, bottom in paid)])
