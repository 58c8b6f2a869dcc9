"""The tables in which compiled rules build a game's graph.

The rules play a batch of positions, and write a record for each outcome: whether it is the last of
its move or position, its kind, and the position that follows. Positions and kinds are then numbered
by two hash tables. Doing that for a whole batch lets the cache misses overlap.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.graph.compiler.checked import fail, peek, poke, prefetch
from oddsmith.graph.compiler.unit import (
    ENDS_POSITION,
    FILLED,
    FUEL,
    KIND_WIDTH,
    MOST_PASSES,
    ROW,
    TOP,
)
from oddsmith.graph.graph import END, PAST_LIMIT, Indices
from oddsmith.kernels.compiling import helper, inlined
from oddsmith.model.game import PLAYING

Words = NDArray[np.int64]

# The entries of `counts`. The first two count the rows of the two tables.
POSITIONS, KINDS, NODE, MOVES, EDGES, BATCH_NODE, WIDTH, SCRATCH, IS_LIMITED, COUNTS = range(10)

_BATCH = 4096  # words, unless one position needs more
_AHEAD = 16  # how many records ahead a hash slot is prefetched


class Store(NamedTuple):
    """The graph so far. `positions` and `kinds` hold their rows end to end.

    A hash slot has a row's hash in its upper 32 bits, and the row's number plus 1 in the lower.
    """

    counts: Words
    batch: Words
    positions: Words
    position_slots: Words
    kinds: Words
    kind_slots: Words
    move_starts: Indices
    edge_starts: Indices
    targets: Indices
    kind_numbers: Indices
    limits: Words  # by column of a position


@inlined
def open_position(m: Words, counts: Words) -> bool:
    """Get ready for the batch's next position, and return whether it has one."""
    node = peek(counts, BATCH_NODE)
    if node == peek(counts, POSITIONS) or peek(m, FILLED) >= _BATCH:
        return False
    poke(m, ROW, node * peek(counts, WIDTH))
    poke(m, TOP, peek(counts, SCRATCH))
    poke(m, FUEL, MOST_PASSES)
    poke(counts, BATCH_NODE, node + 1)
    return True


@inlined
def show_list(m: Words, positions: Words, home: int, start: int, room: int, is_pool: int) -> int:
    """Copy a list field from the current position to the address `home`, and return that."""
    start += peek(m, ROW) + is_pool
    length = peek(positions, start - 1) if is_pool else room
    poke(m, home, length)
    poke(m, home + 1, home + 3)
    poke(m, home + 2, room)
    for place in range(length):
        poke(m, home + 3 + place, peek(positions, start + place))
    return home


@inlined
def record_list(
    m: Words, batch: Words, handle: int, start: int, room: int, is_pool: int, is_sorted: int
) -> None:
    """Write a list into a record. A pool is written as its length and then its padded entries."""
    length, entries = peek(m, handle), peek(m, handle + 1)
    if length > room or (length < room and not is_pool):
        fail()
    if is_pool:
        poke(batch, start, length)
        start += 1
    for place in range(room):
        entry = peek(m, entries + place) if place < length else 0
        at = start + place
        while is_sorted and place < length and at > start and peek(batch, at - 1) > entry:
            poke(batch, at, peek(batch, at - 1))
            at -= 1
        poke(batch, at, entry)


@helper
def needs(counts: Words, outcomes: int) -> tuple[int, int, int]:
    """Return how many positions, kinds and outcomes there must be room for, to add so many more."""
    outcomes += 2
    return counts[POSITIONS] + outcomes, counts[KINDS] + outcomes, counts[EDGES] + outcomes


@helper
def add_batch(store: Store, filled: int) -> bool:
    """Add a batch to the graph, or return false if there may not be room."""
    counts = store.counts
    batch = store.batch
    slots = store.position_slots
    width = store.counts[WIDTH]
    size = 1 + KIND_WIDTH + width
    positions, kinds, edges = needs(counts, filled // size)
    if positions >= len(store.move_starts) or kinds * KIND_WIDTH > len(store.kinds):
        return False
    if (
        edges > len(store.targets)
        or positions * width >= len(store.positions)
        or 3 * positions > 2 * len(slots)
        or 3 * kinds > 2 * len(store.kind_slots)
    ):
        return False

    node = counts[NODE]
    move = counts[MOVES]
    edge = counts[EDGES]
    kind = 0
    for record in range(-_AHEAD * size, filled, size):
        later = record + _AHEAD * size
        if later < filled:
            tag = _tag(batch, later + 1 + KIND_WIDTH, width)
            poke(batch, later, peek(batch, later) | tag << 2)
            prefetch(slots, tag * len(slots) >> 31)
        if record < 0:
            continue
        at = record + 1
        ends = peek(batch, record) & 3
        tag = peek(batch, record) >> 2
        if not record or _differ(batch, at, batch, at - size, KIND_WIDTH):
            kind_tag = _tag(batch, at, KIND_WIDTH)
            kind = _number(
                batch, at, kind_tag, store.kinds, store.kind_slots, KIND_WIDTH, counts, KINDS
            )
        at = at + KIND_WIDTH
        target = END
        if peek(batch, at - 1) == PLAYING:
            for column in range(width if peek(counts, IS_LIMITED) else 0):
                limit = peek(store.limits, column)
                target = target if -limit <= peek(batch, at + column) <= limit else PAST_LIMIT
            if target == END:
                target = _number(batch, at, tag, store.positions, slots, width, counts, POSITIONS)
        store.targets[np.uintp(edge)], store.kind_numbers[np.uintp(edge)] = target, kind
        edge += 1
        move = move + (ends > 0)
        node = node + (ends == ENDS_POSITION)
        # To save a branch, these are written for every outcome. The last write is the right one.
        store.edge_starts[np.uintp(move + (ends == 0))] = edge
        store.move_starts[np.uintp(node + (ends != ENDS_POSITION))] = move
    counts[NODE], counts[MOVES], counts[EDGES] = node, move, edge
    return True


@inlined
def _tag(words: Words, start: int, width: int) -> int:
    """Return 31 bits of a row's hash."""
    mixed = 0
    for column in range(width):
        mixed = (mixed ^ (mixed >> 29) ^ peek(words, start + column)) * -0x61C8864680B583EB
    return (mixed >> 33) & 0x7FFFFFFF


@inlined
def _differ(first: Words, start: int, second: Words, other_start: int, width: int) -> bool:
    for column in range(width):
        if peek(first, start + column) != peek(second, other_start + column):
            return True
    return False


@inlined
def _slot(words: Words, start: int, tag: int, rows: Words, slots: Words, width: int) -> int:
    """Return the slot that holds a row, or the empty one where it would go."""
    slot = tag * len(slots) >> 31
    while peek(slots, slot):
        held = peek(slots, slot)
        if held >> 32 == tag and not _differ(
            words, start, rows, ((held & 0xFFFFFFFF) - 1) * width, width
        ):
            break
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@inlined
def _number(
    words: Words,
    start: int,
    tag: int,
    rows: Words,
    slots: Words,
    width: int,
    counts: Words,
    table: int,
) -> int:
    """Return the number of a row in a table, adding it if it is new."""
    slot = _slot(words, start, tag, rows, slots, width)
    if not peek(slots, slot):
        count = peek(counts, table)
        for column in range(width):
            poke(rows, count * width + column, peek(words, start + column))
        poke(slots, slot, tag << 32 | count + 1)
        poke(counts, table, count + 1)
    return int(peek(slots, slot) & 0xFFFFFFFF) - 1


def find(store: Store, position: Words, add: bool) -> int:
    """Return the number of a position. A new one is added if `add`, and otherwise gives -1."""
    rows = store.positions
    slots = store.position_slots
    width = len(position)
    if add:
        tag = _tag(position, 0, width)
        return _number(position, 0, tag, rows, slots, width, store.counts, POSITIONS)
    return number_in(rows, slots, position)


@inlined
def number_in(rows: Words, slots: Words, position: Words) -> int:
    """Return the number of a position, or -1."""
    slot = _slot(position, 0, _tag(position, 0, len(position)), rows, slots, len(position))
    return int(peek(slots, slot) & 0xFFFFFFFF) - 1


def move_slots(slots: Words, larger: Words) -> None:
    """Rehash into a larger table. Both are in order of hash, so memory is read in order."""
    for held in slots:
        if held:
            slot = (held >> 32) * len(larger) >> 31
            while larger[slot]:
                slot = (slot + 1) & (len(larger) - 1)
            larger[slot] = held
