"""The part of a kernel that turns the outcomes of compiled rules into edges.

The rules write each outcome as a record in a batch: whether it ends its move, its `Kind`, and the
position that follows. An inner position is one that a throw leads to within a turn. It is not
stored, but played at once, and its moves become the options of one term (see `large.edges`).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.graph.compiler.checked import peek, poke
from oddsmith.graph.compiler.unit import FILLED, FUEL, KIND_WIDTH, MOST_PASSES, ROW, TOP
from oddsmith.graph.large.edges import MOVE, ONE, OPTION, POSITION, TERM
from oddsmith.graph.large.stored import Floats, Words
from oddsmith.kernels.compiling import inlined
from oddsmith.model.game import PLAYING

# The entries of `counts`. `DONE` positions have `WRITTEN` edges, and the one in play has the rest.
SCRATCH, COLUMN, ENTRY, DONE, WRITTEN, EDGES, OWN_END, RESUME, MOVE_START = range(9)
LONGEST, STOP, OVERFLOW_ROW, COUNTS = range(9, 13)
FULL, UNPACKABLE = 1, 2  # why a kernel can stop early
GAIN, SCALE, LARGEST_PAYOFF, ENDINGS = range(4)  # the entries of `scales`

RECENT = 1 << 12
_CHANCE, _CHANCE_OVER, _GAIN, _GAIN_OVER, _TURNS, _WINNERS = range(1, 1 + KIND_WIDTH)
_FIELDS = 1 + KIND_WIDTH


class LayerWorkspace(NamedTuple):
    """What one thread's kernel works with. The batch starts with a record of the position."""

    counts: Words
    scales: Floats  # from `ENDINGS` on, the payoff by winners plus 1, and by turns
    layout: Words  # by column: its least value, shift and mask, and 0 if it is thrown or else -1
    rows: Words
    batch: Words
    # The batch viewed as floats. It holds merged chances, and a payoff in each move's last record.
    shares: Floats
    recent: Words  # by hash: the latest record that had it
    targets: Words
    weights: Floats
    ends: NDArray[np.uint8]


@inlined
def open_position(m: Words, work: LayerWorkspace, width: int) -> bool:
    """Set the next position out for the rules to play, and return whether there is one."""
    counts = work.counts
    row = peek(work.counts, DONE) * width
    if peek(counts, STOP) or row == len(work.rows):
        return False
    for column in range(width):
        poke(work.batch, _FIELDS + column, peek(work.rows, row + column))
    poke(m, FILLED, _FIELDS + width)
    poke(counts, OWN_END, 0)
    poke(counts, EDGES, peek(counts, WRITTEN))
    poke(counts, MOVE_START, peek(counts, WRITTEN))
    _offer(m, counts, 0)
    return True


@inlined
def _offer(m: Words, counts: Words, record: int) -> None:
    poke(m, ROW, record + _FIELDS)
    poke(m, TOP, peek(counts, SCRATCH))
    poke(m, FUEL, MOST_PASSES)


@inlined
def write_edges(m: Words, work: LayerWorkspace, width: int) -> bool:
    """Write edges for what was played. Return true if an inner position must be played first."""
    counts, batch, shares, ends = work.counts, work.batch, work.shares, work.ends
    size = _FIELDS + width
    filled = peek(m, FILLED)
    edge = peek(counts, EDGES)
    if 2 * filled > (len(ends) - edge) * size:
        poke(counts, STOP, FULL)
        return False
    record = peek(counts, OWN_END)
    start = edge
    scale = work.scales[SCALE]
    if not record:
        record = size
        scale = 1.0
        poke(counts, OWN_END, filled)
    _merge(work, record, filled, size)
    own_end = peek(counts, OWN_END)
    column = _FIELDS + peek(counts, COLUMN)
    has_inner = column >= _FIELDS and peek(batch, column) == peek(counts, ENTRY)

    while True:
        chance = shares[np.uintp(record + _CHANCE)]
        is_own = record < own_end
        if chance:
            turns = peek(batch, record + _TURNS)
            is_inner = is_own and has_inner and not turns
            is_inner = is_inner and peek(batch, record + column) != peek(counts, ENTRY)
            if is_inner and _is_only_thrown(work, record + _FIELDS, width):
                if edge > peek(counts, MOVE_START):
                    ends[np.uintp(edge - 1)] = TERM
                work.scales[SCALE] = chance
                shares[np.uintp(record + _CHANCE)] = 0.0
                poke(counts, RESUME, record)
                poke(counts, EDGES, edge)
                poke(m, FILLED, own_end)
                _offer(m, counts, record)
                return True
            key = _packed(work, record + _FIELDS, width)
            if key < 0:
                poke(counts, STOP, UNPACKABLE)
                poke(counts, OVERFLOW_ROW, record + _FIELDS)
                return False
            edge = _write(work, edge, key, -scale * chance if turns else scale * chance)
        if peek(batch, record):
            payoff = shares[np.uintp(record + _GAIN)]
            if payoff or edge == (peek(counts, MOVE_START) if is_own else start):
                edge = _write(work, edge, ONE, scale * payoff)
            ends[np.uintp(edge - 1)] = MOVE if is_own else OPTION
            start = edge
            if is_own:
                poke(counts, MOVE_START, edge)
        record += size
        if is_own and record == own_end:
            break
        if record == filled:
            ends[np.uintp(edge - 1)], record, scale = TERM, peek(counts, RESUME), 1.0
    ends[np.uintp(edge - 1)] = POSITION
    poke(counts, WRITTEN, edge)
    poke(counts, DONE, peek(counts, DONE) + 1)
    return False


@inlined
def _merge(work: LayerWorkspace, first: int, end: int, size: int) -> None:
    """Fill `shares`. Of a move's outcomes that lead to one position, the first takes the chance."""
    batch, shares, scales = work.batch, work.shares, work.scales
    record = first
    payoff = 0.0
    magnitude = 0.0
    outcomes = 0
    while record < end:
        chance = peek(batch, record + _CHANCE) / peek(batch, record + _CHANCE_OVER)
        winners, is_last = peek(batch, record + _WINNERS), peek(batch, record)
        if winners != PLAYING or peek(batch, record + _GAIN):
            gain = scales[GAIN] * peek(batch, record + _GAIN) / peek(batch, record + _GAIN_OVER)
            ending = scales[np.uintp(ENDINGS + 2 * (winners + 1) + peek(batch, record + _TURNS))]
            payoff += chance * (gain + ending)
            magnitude += chance * (abs(gain) + abs(ending))
        shares[np.uintp(record + _CHANCE)], outcomes = 0.0, outcomes + 1
        if winners == PLAYING:
            same = record if is_last and outcomes == 1 else _earlier(work, first, record, size)
            shares[np.uintp(same + _CHANCE)] += chance
        if is_last:
            shares[np.uintp(record + _GAIN)] = payoff
            if magnitude > scales[LARGEST_PAYOFF] or outcomes > peek(work.counts, LONGEST):
                scales[LARGEST_PAYOFF] = max(scales[LARGEST_PAYOFF], magnitude)
                poke(work.counts, LONGEST, max(peek(work.counts, LONGEST), outcomes))
            first = record + size
            payoff = 0.0
            magnitude = 0.0
            outcomes = 0
        record += size


@inlined
def _earlier(work: LayerWorkspace, first: int, record: int, size: int) -> int:
    """Return a record from `first` on with the same turns and position, which may be this one."""
    batch = work.batch
    mixed = 0
    for word in range(_TURNS, size):
        mixed = (mixed + peek(batch, record + word)) * -0x61C8864680B583EB
    slot = mixed >> 50 & RECENT - 1
    other = peek(work.recent, slot)
    if first <= other < record:
        differences = 0
        for word in range(_TURNS, size):
            differences |= peek(batch, record + word) ^ peek(batch, other + word)
        if not differences:
            return other  # type: ignore[no-any-return]
    poke(work.recent, slot, record)
    return record


@inlined
def _is_only_thrown(work: LayerWorkspace, row: int, width: int) -> bool:
    differences = 0
    for column in range(width):
        difference = peek(work.batch, row + column) ^ peek(work.batch, _FIELDS + column)
        differences |= difference & peek(work.layout, 4 * column + 3)
    return not differences


@inlined
def _packed(work: LayerWorkspace, row: int, width: int) -> int:
    key = excess = 0
    for column in range(width):
        above = peek(work.batch, row + column) - peek(work.layout, 4 * column)
        key |= above << peek(work.layout, 4 * column + 1)
        excess |= above & ~peek(work.layout, 4 * column + 2)
    return -1 if excess else key


@inlined
def _write(work: LayerWorkspace, edge: int, target: int, weight: float) -> int:
    at = np.uintp(edge)
    work.targets[at] = target
    work.weights[at] = weight
    work.ends[at] = 0
    return edge + 1
