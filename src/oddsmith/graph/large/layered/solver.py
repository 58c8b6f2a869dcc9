"""Solving a game a layer at a time, with only that layer's edges in memory."""

from bisect import bisect_right
from functools import partial
from random import Random

import numpy as np

from oddsmith.graph.compiler.kinds import Uncompilable
from oddsmith.graph.interpreter import Interpreter
from oddsmith.graph.large import settle, sweeps
from oddsmith.graph.large.edges import ONE
from oddsmith.graph.large.layered.between import Between
from oddsmith.graph.large.layered.expander import Expander, PackingOverflow
from oddsmith.graph.large.layered.index import Index
from oddsmith.graph.large.layered.order import Order
from oddsmith.graph.large.layered.reach import Reach
from oddsmith.graph.large.running import KernelRunner, each, fill, sort
from oddsmith.graph.large.stored import Stored, Words
from oddsmith.graph.large.sweeps import EdgeChunk
from oddsmith.model import machine
from oddsmith.model.progress import Progress

_PRECISION = 4e-10  # for all the layers together
_PATIENCE = 1000  # sweeps
_SAMPLED = 20_000  # edges
_LINKING = 0.25  # the share of a layer's time that finding its edges takes, for progress


def solve_in_layers(
    interpreter: Interpreter, between: Between, root: Words, seen: Words, progress: Progress
) -> tuple[Stored, float]:
    """Return the values from some root positions on, and about how many edges there were.

    `seen` is a sample of positions, from which the first packing of keys is chosen.
    """
    run = KernelRunner(progress)
    expander = Expander(interpreter, between, progress)
    reach = Reach(expander, root, seen, run)
    solver = _LayeredSolver(expander, reach, run)
    del reach
    return solver.solve(), len(solver.keys) * expander.edges_each


class _LayeredSolver:
    """Positions are numbered in the order in which they are solved. Number 0 is `ONE`."""

    def __init__(self, expander: Expander, reach: Reach, run: KernelRunner) -> None:
        self._expander = expander
        self._run = run
        self._packing = reach.packing
        self.keys = keys = reach.take_keys()
        count = int(_SAMPLED / expander.edges_each) + 1
        sample = self._packing.unpack(keys[Random(0).choices(range(1, len(keys)), k=count)])
        run.progress("Putting the positions in order", None)
        order = Order(
            expander.schema, self._packing, sample, expander.expand(sample, self._packing)
        )
        self._ends = [1 + end for end in order.arrange(keys[1:])]
        self._index = Index(run, keys)
        self._values = np.zeros(len(keys))
        self._values[0] = 1

    def solve(self) -> Stored:
        first = 1
        error = 0.0
        largest = 0.0
        errors = list[float]()
        while first < len(self.keys):
            pieces, end = self._linked(first)
            if self._expander.schema.players == 1 and first > 1:
                self._values[first:end] = self._values[first - 1]  # a nearer guess than 0
            rounding = partial(self._rounding, largest)
            layer = settle.Layer(self._run, pieces, self._values, slice(first, end), rounding)
            layer.tick = partial(self._report, first, end, _LINKING, 1 - _LINKING)
            error += layer.settle(_PRECISION / len(self._ends), _PATIENCE)
            errors += [error] * (bisect_right(self._ends, end) - len(errors))
            first = end
            largest = max(largest, layer.size)
            del layer, pieces
        return self._stored(errors)

    def _rounding(self, earlier: float, own: float) -> float:
        return self._expander.rounding(max(earlier, own))

    def _report(self, first: int, end: int, before: float, part: float, share: float) -> None:
        done = first + (end - first) * (before + part * max(share, 0))
        self._run.progress("Solving", done / len(self.keys))

    def _linked(self, first: int) -> tuple[list[EdgeChunk], int]:
        """Return the next layer's edges and its end. Unsolved layers that it leads to join it."""
        pieces = list[EdgeChunk]()
        done = first
        furthest = first
        while done <= furthest:
            end = self._ends[bisect_right(self._ends, furthest)]
            each_needs = (
                settle.BYTES_A_POSITION + 1.5 * sweeps.BYTES_AN_EDGE * self._expander.edges_each
            )
            if (needed := (end - done) * each_needs) > 1 << 27:
                mend = (
                    f"{end - first:,} of its positions lead to each other. Make the game smaller."
                )
                machine.require_memory(needed, mend)
            for some in each(self._link, self._expander.shares(done, end)):
                pieces += some
                furthest = max(furthest, *(int(piece.targets.max()) for piece in some))
                self._report(first, end, 0, _LINKING, (some[0].first - first) / (end - first))
            done = end
        return pieces, done

    def _link(self, share: slice) -> list[EdgeChunk]:
        try:
            edges = self._expander.expand(self._packing.unpack(self.keys[share]), self._packing)
            targets = self._index.find(edges.targets)
        except PackingOverflow:
            targets = None
        if targets is None or targets.min() < 0:
            raise Uncompilable("The rules went another way when they were played again")
        return settle.pieces_of(self._run, share.start, targets, edges)

    def _stored(self, by_layer: list[float]) -> Stored:
        self._run.progress("Solving", 1.0)
        keys = self.keys[self.keys != ONE]
        sort(keys)
        numbers = fill(np.empty(len(keys), np.int32), lambda block: self._index.find(keys[block]))
        del self._index
        values = fill(np.empty(len(keys)), lambda block: self._values[numbers[block]])
        errors = np.array(by_layer)
        if errors[-1] < 1e-9:  # small enough for any value
            return Stored.of(self._packing, keys, values, errors[-1:])
        layers = fill(numbers, lambda block: np.searchsorted(self._ends, numbers[block], "right"))
        return Stored.of(self._packing, keys, values, errors.astype(np.float32)[layers])
