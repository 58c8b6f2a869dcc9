"""Evaluating a turn's formula for many positions at once, with one in each lane of a SIMD vector.

A position between turns is packed into a key. The formula's nodes are either whole numbers or
values of play (see `formula`). A value is worked out only if some lane's `IF`s lead to it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.graph.large.stored import Floats, Words
from oddsmith.graph.large.turn.formula import (
    ADD,
    AND,
    BEST,
    DIVIDE,
    FAULT,
    IF,
    LATER,
    LEAST,
    LESS,
    MOST,
    MULTIPLY,
    OR,
    SUBTRACT,
    SUM,
    XOR,
)
from oddsmith.kernels.compiling import helper, inlined
from oddsmith.kernels.lanes import (
    LANES,
    Lanes,
    load,
    maximum,
    minimum,
    multiply_add,
    spread,
    store,
    where,
)

EVERY_LANE = (1 << LANES) - 1
EMPTY = -1.0  # in place of a key
KEY, VALUE = range(2)  # the columns of `ValueTable.slots`
_MIX = 0x61C8864680B583EB


class FormulaArrays(NamedTuple):
    """A formula, with what kernels need besides. Keys are held in floats, as all numbers are."""

    kinds: Words
    ends: Words
    operands: NDArray[np.uint32]  # as addresses of lanes
    weights: Floats
    numbers: Words  # the nodes that are numbers to be worked out
    values: Words  # the nodes that are values
    conditional: Words  # the `IF`s and what only they lead to, from the last node back
    is_sure: Words  # by node: `EVERY_LANE` if every turn needs it, or else 0
    # These three are by column, and say how it lies in a key.
    least: Words
    shifts: Words
    masks: Words


class ValueTable(NamedTuple):
    """The values of the positions between turns, by their keys."""

    slots: Floats
    mix: int  # a key times this, shifted, is the first slot to try
    shift: int


class MoveArrays(NamedTuple):
    """The parts of `TurnArrays` that tell of moves, and a bound on the error of any value."""

    values: Words
    move_ends: Words
    moves: Words
    error: float


class Workspace(NamedTuple):
    """The working arrays of one thread."""

    lanes: Floats  # by node and lane
    keys: Floats  # by lane: the turn's key; then the two results of `make_keys`
    # By node, a bit for each lane that needs it; then by node, a bit for each lane in which it is
    # true.
    needed: Words
    recent: Floats  # keys that were found lately, by their hash


def find_later(sweep: FormulaArrays, work: Workspace, keys: Words, found: Words) -> tuple[int, int]:
    """List in `found` the keys that `keys` lead to, with few repeats, while there is room.

    Return how many of `keys` were done, and how many were found. The latter is -1 if the next key
    leads to a fault, or to a position that does not fit a key.
    """
    count = 0
    shift = 64 - int(np.log2(len(work.recent)))
    for first in range(0, len(keys), LANES):
        if count + LANES * len(sweep.conditional) > len(found):
            return first, count
        _start(sweep, work, keys, first)
        for node in sweep.conditional:
            needed = work.needed[node]
            if not needed or sweep.kinds[node] not in (LATER, FAULT):
                continue
            make_keys(sweep, work, node)
            for lane in range(LANES):
                if needed >> lane & 1:
                    if sweep.kinds[node] == FAULT or work.keys[2 * LANES + lane] > 0:
                        return min(first + lane, len(keys) - 1), -1
                    key = work.keys[LANES + lane]
                    slot = np.uint64(int(key) * _MIX) >> np.uint64(shift)
                    found[np.uintp(count)] = int(key)
                    count += work.recent[slot] != key
                    work.recent[slot] = key
    return len(keys), count


def solve_turns(
    sweep: FormulaArrays, work: Workspace, keys: Words, table: ValueTable, root: int
) -> None:
    """Put in the table the values of some keys, given those of all that they lead to."""
    for first in range(0, len(keys), LANES):
        work_out(sweep, work, keys, first, table)
        for lane in range(LANES):
            slot = slot_of(table, work.keys[lane])
            table.slots[slot, VALUE] = work.lanes[root * LANES + lane]


def choose(
    sweep: FormulaArrays,
    work: Workspace,
    table: ValueTable,
    decisions: MoveArrays,
    keys: Words,
    numbers: Words,
    places: Words,
) -> None:
    """Fill `places` with the index of each decision's first legal move that may be best.

    A decision is given by its turn's key, and its number among the positions within a turn.
    """
    for first in range(0, len(keys), LANES):
        count = min(LANES, len(keys) - first)
        for lane in range(count):
            sweep.is_sure[decisions.values[numbers[first + lane]]] |= 1 << lane
        work_out(sweep, work, keys, first, table)
        for lane in range(count):
            number = numbers[first + lane]
            place = 0
            sweep.is_sure[decisions.values[number]] = 0
            least = work.lanes[decisions.values[number] * LANES + lane] - 2 * decisions.error
            for move in range(decisions.move_ends[number], decisions.move_ends[number + 1]):
                if work.lanes[decisions.moves[move, 0] * LANES + lane]:
                    if work.lanes[decisions.moves[move, 1] * LANES + lane] >= least:
                        break
                    place += 1
            places[first + lane] = place


def fill_table(table: ValueTable, keys: Words, values: Floats) -> None:
    """Give each key a slot, with its value."""
    for at in range(len(keys)):
        slot = slot_of(table, float(keys[at]))
        table.slots[slot, KEY], table.slots[slot, VALUE] = keys[at], values[at]


@inlined
def slot_of(table: ValueTable, key: float) -> int:
    """Return the slot that holds a key, or the empty one where it would go."""
    slot = np.uint64(int(key) * table.mix) >> np.uint64(table.shift)
    while table.slots[slot, KEY] != key and table.slots[slot, KEY] != EMPTY:
        slot = (slot + np.uint64(1)) & np.uint64(len(table.slots) - 1)
    return slot  # type: ignore[return-value]


@helper
def work_out(
    sweep: FormulaArrays, work: Workspace, keys: Words, first: int, table: ValueTable
) -> None:
    """Fill in every node that the turns of some keys need, from the `first` key on."""
    _start(sweep, work, keys, first)
    lanes = work.lanes
    operands = sweep.operands
    for signed in sweep.values:
        node = np.uintp(signed)
        needed = work.needed[node]
        if not needed:
            continue
        kind = sweep.kinds[node]
        start = sweep.ends[node]
        end = sweep.ends[node + np.uintp(1)]
        value = load(lanes, operands[np.uintp(start)])
        if kind == BEST:
            for at in range(np.uintp(start + 1), np.uintp(end)):
                value = maximum(value, load(lanes, operands[at]))
        elif kind == SUM:
            value = value * spread(sweep.weights[np.uintp(start)])
            for at in range(np.uintp(start + 1), np.uintp(end)):
                value = multiply_add(spread(sweep.weights[at]), load(lanes, operands[at]), value)
        elif kind == IF:
            if_true, if_false = operands[np.uintp(start + 1)], operands[np.uintp(start + 2)]
            value = where(value, load(lanes, if_true), load(lanes, if_false))
        elif kind == LATER:
            make_keys(sweep, work, signed)
            for lane in range(LANES):
                if needed >> lane & 1:
                    slot = slot_of(table, work.keys[LANES + lane])
                    lanes[node * np.uintp(LANES) + np.uintp(lane)] = table.slots[slot, VALUE]
            continue
        store(lanes, signed * LANES, value)


@helper
def _start(sweep: FormulaArrays, work: Workspace, keys: Words, first: int) -> None:
    """Work out the numbers of some turns, and which nodes they need. Spare lanes repeat a key."""
    lanes = work.lanes
    needed = work.needed
    operands = sweep.operands
    for lane in range(LANES):
        key = keys[min(first + lane, len(keys) - 1)]
        work.keys[lane] = key
        for column in range(len(sweep.least)):
            entry = sweep.least[column] + (key >> sweep.shifts[column] & sweep.masks[column])
            lanes[np.uintp(column * LANES + lane)] = entry
    for node in sweep.numbers:
        start = np.uintp(sweep.ends[np.uintp(node)])
        _number(
            lanes,
            sweep.kinds[np.uintp(node)],
            node * LANES,
            operands[start],
            operands[start + np.uintp(1)],
        )
    for node in range(len(sweep.is_sure)):
        needed[node], needed[np.uintp(len(sweep.is_sure) + node)] = sweep.is_sure[node], 0
    for node in sweep.conditional:
        if not needed[np.uintp(node)] or sweep.kinds[np.uintp(node)] == LATER:
            continue
        mine = needed[np.uintp(node)]
        start = sweep.ends[np.uintp(node)]
        if sweep.kinds[np.uintp(node)] == IF:
            holds = _holds(work, operands[np.uintp(start)])
            needed[operands[np.uintp(start + 1)] // np.uint32(LANES)] |= mine & holds
            needed[operands[np.uintp(start + 2)] // np.uint32(LANES)] |= mine & ~holds
            continue
        for at in range(np.uintp(start), np.uintp(sweep.ends[np.uintp(node + 1)])):
            needed[operands[at] // np.uint32(LANES)] |= mine


@inlined
def _holds(work: Workspace, address: int) -> int:
    """Return a bit for each lane in which a test holds."""
    node = np.uintp(len(work.needed) // 2 + address // LANES)
    if work.needed[node] >= 0:  # then it has not yet been asked for
        bits = -1 << LANES
        for lane in range(LANES):
            bits |= (work.lanes[np.uintp(address + lane)] != 0) << lane
        work.needed[node] = bits
    return int(work.needed[node])


@inlined
def _number(lanes: Floats, kind: int, place: int, first: int, second: int) -> None:
    """Work out one operation on whole numbers."""
    if kind in (DIVIDE, AND, OR, XOR):
        for lane in range(LANES):
            a, b = lanes[np.uintp(first + lane)], lanes[np.uintp(second + lane)]
            if kind == DIVIDE:
                entry = np.floor(a / b)
            else:
                both, either = int(a) & int(b), int(a) | int(b)
                entry = both if kind == AND else either if kind == OR else either - both
            lanes[np.uintp(place + lane)] = entry
    else:
        store(lanes, place, _arithmetic(kind, load(lanes, first), load(lanes, second)))


@inlined
def _arithmetic(kind: int, a: Lanes, b: Lanes) -> Lanes:
    if kind == ADD:
        return a + b
    if kind == SUBTRACT:
        return a - b
    if kind == MULTIPLY:
        return a * b
    if kind == LEAST:
        return minimum(a, b)
    if kind == MOST:
        return maximum(a, b)
    if kind == LESS:
        return minimum(maximum(b - a, spread(0.0)), spread(1.0))
    return where(a - b, spread(0.0), spread(1.0))


@inlined
def make_keys(sweep: FormulaArrays, work: Workspace, node: int) -> None:
    """Work out the keys that a `LATER` node leads to, as the second vector of `work.keys`.

    The third vector is over 0 in the lanes whose position does not fit a key.
    """
    keys = load(work.keys, 0)
    excess = spread(0.0)
    for at in range(np.uintp(sweep.ends[node]), np.uintp(sweep.ends[node + 1])):
        column = np.uintp(sweep.weights[at])
        entries = load(work.lanes, sweep.operands[at])
        change = entries - load(work.lanes, np.intp(column) * LANES)
        keys = multiply_add(change, spread(float(1 << sweep.shifts[column])), keys)
        above = entries - spread(float(sweep.least[column]))
        excess = maximum(
            excess, maximum(above - spread(float(sweep.masks[column])), spread(0.0) - above)
        )
    store(work.keys, LANES, keys)
    store(work.keys, 2 * LANES, excess)
