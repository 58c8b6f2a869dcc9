"""Finding every position between turns, a turn at a time, and then solving them from the last.

A row is such a position's numbers, and a key is a row packed into one integer. A layer is the keys
that can come up after the same number of turns.
"""

from collections.abc import Callable
from itertools import product
from threading import local
from typing import Any

import numpy as np

from oddsmith.graph.large.running import KernelRunner, each
from oddsmith.graph.large.stored import Floats, Packing, Stored, Unsuited, Words
from oddsmith.graph.large.turn import kernels
from oddsmith.graph.large.turn.formula import (
    AND,
    BEST,
    COLUMN,
    CONSTANT,
    FAULT,
    IF,
    LATER,
    LESS,
    NOT_LEGAL,
    OPERATIONS,
    SUM,
    XOR,
)
from oddsmith.graph.large.turn.kernels import (
    EMPTY,
    EVERY_LANE,
    VALUE,
    FormulaArrays,
    ValueTable,
    Workspace,
)
from oddsmith.graph.large.turn.turn import Row, TurnEvaluator
from oddsmith.graph.large.turn.unknowns import LARGEST
from oddsmith.kernels import LANES
from oddsmith.model import machine
from oddsmith.model.progress import Progress

_BATCH = 1 << 14  # positions for one call of a kernel, at most
_RECENT = 1 << 17
_MIX = 0x2545F4914F6CDD1D
_BYTES = 90  # for each position, at most: two to four slots, its key twice, and its value
_MOST_REPEATS = 8  # layers that a position may be in, on average
_ROUNDING = 2.0**-52


class _Outgrown(Exception):
    """Some rows do not fit the packing of the keys. They are the exception's argument."""


def solve_turns(
    turn: TurnEvaluator, first_rows: list[Row], seen: Words, progress: Progress
) -> Stored:
    """Return the values of the rows that can follow some. Keys start wide enough for `seen`."""
    return _Solver(turn, Packing.of(np.vstack([first_rows, seen])), progress).run(first_rows)


def sweep_of(turn: TurnEvaluator, packing: Packing, roots: list[int]) -> FormulaArrays:
    """Return what kernels need to work out some nodes."""
    arrays = turn.arrays
    is_sure = np.zeros(len(turn.nodes), np.int64)
    is_sure[roots] = EVERY_LANE
    for number in reversed(range(len(turn.nodes))):
        if is_sure[number] and turn.nodes[number].kind in (SUM, BEST):
            is_sure[list(turn.nodes[number].operands)] = EVERY_LANE
    kinds = arrays.kinds
    is_conditional = (kinds >= FAULT) & ((is_sure == 0) | (kinds <= IF))
    return FormulaArrays(
        kinds=kinds,
        ends=arrays.ends,
        operands=(arrays.operands * LANES).astype(np.uint32),
        weights=arrays.weights,
        numbers=np.flatnonzero((kinds > COLUMN) & (kinds < FAULT)),
        values=np.flatnonzero(kinds > FAULT),
        conditional=np.flatnonzero(is_conditional)[::-1].copy(),
        is_sure=is_sure,
        least=np.array(packing.least),
        shifts=packing.shifts,
        masks=packing.masks,
    )


def workspace_for(sweep: FormulaArrays) -> Workspace:
    """Return the arrays of one thread, with the constants in place."""
    count = len(sweep.kinds)
    room = np.zeros((count + 1) * LANES)
    lanes = room[-room.ctypes.data // 8 % LANES :][: count * LANES]  # on a cache line's boundary
    constants = np.flatnonzero(sweep.kinds == CONSTANT)
    lanes.reshape(count, LANES)[constants] = sweep.weights[sweep.ends[constants], None]
    return Workspace(lanes, np.zeros(3 * LANES), np.zeros(2 * count, np.int64), np.zeros(_RECENT))


def table_of(keys: Words, values: Floats, packing: Packing, run: KernelRunner) -> ValueTable:
    """Return a table with a slot for each key. If every key can have its own, none is hashed."""
    bits = (2 * len(keys)).bit_length()
    key_bits = max(int(packing.bits.sum()), 1)
    bits, mix = (key_bits, 1 << 64 - key_bits) if 1 < key_bits <= bits else (bits, _MIX)
    table = ValueTable(np.full((1 << bits, 2), EMPTY), mix, 64 - bits)
    run(kernels.fill_table, table, keys, values)
    return table


class _Solver:
    def __init__(self, turn: TurnEvaluator, packing: Packing, progress: Progress) -> None:
        self._turn = turn
        self._root = int(turn.arrays.root[0])
        self._progress = progress
        self._run = KernelRunner(progress)
        self._own = local()
        self._use(packing)

    def _use(self, packing: Packing) -> None:
        self._packing, self._sizes = packing, _sizes(self._turn, packing)
        self._sweep = sweep_of(self._turn, packing, [self._root])

    def run(self, first_rows: list[Row]) -> Stored:
        layers = self._layers(_distinct([self._packing.pack(first_rows)]))
        keys = _distinct(layers)
        table = table_of(keys, np.zeros(len(keys)), self._packing, self._run)
        total = sum(map(len, layers))
        done = 0

        def solve(some: Words) -> int:
            self._run(kernels.solve_turns, self._sweep, self._workspace(), some, table, self._root)
            return len(some)

        for layer in reversed(layers):
            for count in _by_batches(solve, layer):
                done += count
                self._progress("Solving", done / total)
        slots = table.slots[table.slots[:, kernels.KEY] != EMPTY]
        values = slots[np.argsort(slots[:, kernels.KEY], kind="stable"), VALUE]
        rounding = turn_rounding(self._turn, self._sizes, float(np.abs(values).max()))
        return Stored.of(self._packing, keys, values, [rounding * (len(layers) + 1)])

    def _workspace(self) -> Workspace:
        if not hasattr(self._own, "workspace"):
            self._own.workspace = workspace_for(self._sweep)
        return self._own.workspace  # type: ignore[no-any-return]

    def _layers(self, keys: Words) -> list[Words]:
        """Return the keys that can come up after each number of turns."""
        layers = list[Words]()
        total = 0
        while len(keys):
            layers.append(keys)
            total += len(keys)
            is_due = len(layers) >= 32 and len(layers).bit_count() == 1
            if is_due and total > _MOST_REPEATS * len(_distinct(layers)):
                raise Unsuited("Play can come back to a position.")
            if total > 1 << 20:
                mend = f"It has over {total:,} positions between turns. Make the game smaller."
                machine.require_memory(_BYTES * total, mend)
            keys = self._next_layer(layers)
        return layers

    def _next_layer(self, layers: list[Words]) -> Words:
        """Return the keys that the last layer leads to. If one does not fit, all are repacked."""
        found = list[Words]()
        try:
            for some in _by_batches(self._later_keys, layers[-1]):
                found = [_distinct([*found, some])] if len(found) > 64 else [*found, some]
                self._progress("Finding the positions", None)
        except _Outgrown as outgrown:
            old = self._packing
            self._own = local()
            self._use(old.widened(outgrown.args[0]))
            layers[:] = [self._packing.pack(old.unpack(keys)) for keys in layers]
            return self._next_layer(layers)
        return _distinct(found)

    def _later_keys(self, keys: Words) -> Words:
        work = self._workspace()
        found = list[Words]()
        sweep = self._sweep
        packing = self._packing
        work.recent[:] = EMPTY
        while len(keys):
            room = np.empty(16 * _BATCH + 2 * LANES * len(self._sweep.conditional), np.int64)
            done, count = self._run(kernels.find_later, sweep, work, keys, room)
            if count < 0:
                row = tuple(packing.unpack(keys[done]).tolist())
                raise _Outgrown(self._turn.next_rows(self._root, row))
            found.append(room[:count])
            keys = keys[done:]
        return _distinct(found)


def _by_batches(work: Callable[[Words], Any], keys: Words) -> Any:
    size = min(_BATCH, max(len(keys) // (4 * machine.threads() * LANES), 16) * LANES)
    return each(work, np.split(keys, range(size, len(keys), size)))


def _distinct(parts: list[Words]) -> Words:
    keys = np.sort(np.concatenate(parts))  # `unique` hashes, which is several times slower
    return keys[np.diff(keys, prepend=-1) > 0]


def _sizes(turn: TurnEvaluator, packing: Packing) -> list[float]:
    """Return a bound on the size of each number, or refuse one that floats might not hold."""
    spans = [
        (int(low), int(low + mask)) for low, mask in zip(packing.least, packing.masks, strict=True)
    ]
    for kind, operands, weights in turn.nodes[len(spans) :]:
        ends = [spans[operand] for operand in operands] if kind < FAULT else []
        if kind >= FAULT or weights == (NOT_LEGAL,):
            spans.append((0, 0))
        elif kind == CONSTANT:
            spans.append((int(weights[0]),) * 2)
        elif kind >= LESS:
            spans.append((0, 1))
        elif AND <= kind <= XOR:
            most = 1 << max(end.bit_length() for span in ends for end in span)
            spans.append((-most * (min(ends)[0] < 0), most - 1))
        else:  # each of these takes its extremes where its operands do
            corners = [OPERATIONS[kind](*corner) for corner in product(*ends)]
            spans.append((min(corners), max(corners)))
    sizes = [float(max(-low, high)) for low, high in spans]
    if max(*sizes, 1 << int(packing.bits.sum())) > LARGEST:
        raise Unsuited("The lasting fields take too many bits.")
    return sizes


def turn_rounding(turn: TurnEvaluator, sizes: list[float], largest: float) -> float:
    """Return the most that rounding adds to any node, if no later value is over `largest`.

    Chances add up to 1, and a maximum is as near as its operands. So the errors of later values
    pass through a turn without growing.
    """
    sizes, errors = list(sizes), [0.0] * len(sizes)
    for number, (kind, operands, weights) in enumerate(turn.nodes):
        if kind == LATER:
            sizes[number] = largest
        elif kind == SUM:
            terms = list(zip(operands, map(abs, weights), strict=True))
            sizes[number] = sum(sizes[node] * weight for node, weight in terms)
            errors[number] = sum(errors[node] * weight for node, weight in terms)
            errors[number] += (len(terms) + 2) * _ROUNDING * sizes[number]
        elif kind in (IF, BEST):
            sizes[number] = max(sizes[node] for node in operands[kind == IF :])
            errors[number] = max(errors[node] for node in operands[kind == IF :])
    return max(errors)
