"""What the two-player kernels share: the tables of a pass, and playing a block against them.

A pass solves every pair of scores once. A diagonal is the pairs with one sum, and a block is those
of them that are solved together, one in each vector lane. A mover's place is `BEHIND` or `AHEAD`.

A band is all the pairs of scores whose lower one lies in one run of `LANES` scores. It needs only
itself and higher bands, on higher diagonals, which lets threads follow each other down the bands.

With one side, the tables hold values. With two they hold lower and upper bounds, and each side is
played against the other: a low estimate of my chance comes from a high estimate of yours.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.kernels.compiling import helper, inlined
from oddsmith.kernels.lanes import LANES, load, maximum, minimum, multiply_add, spread, store
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.race.solve import RESOLUTION
from oddsmith.race.solve.duel.banks import Offers, fill_banks, make_offers
from oddsmith.race.solve.duel.blocks import (
    FILLED,
    Block,
    BlockWorkspace,
    Mover,
    fill_ends,
    place_of,
    play,
    pots_needed,
    start_of,
)
from oddsmith.turn.bounded import HIGH, LOW
from oddsmith.turn.plan import Floats, Integers
from oddsmith.turn.sweep import BIAS

BEHIND, AHEAD = range(2)  # the places of a mover
POTS, KEPT, WRITTEN_AT = range(3)  # the columns of `Pass.blocks`

Movers = tuple[Mover, Mover]  # by seat


class Pass(NamedTuple):
    """The tables of one pass over all the scores, which the threads share.

    `starts[side, mover's state, opponent's state, sum of the scores, opponent's score + LANES]` is
    the mover's chance with fresh dice. For the states, see `referee.states`.

    `floods` and `penalties` are guesses at the next mover's chance after those setbacks. A
    penalty's guess is a difference from its anchor: a nearby start that this pass has already
    solved.
    """

    tolerance: float
    has_floods: bool
    starts: Floats
    roots: Floats  # each search's `root`, by side and the trailer's seat, then as in `starts`
    earlier: Floats  # one side of `roots`, from the pass before
    falls: Floats  # each search's `fall`, indexed like `earlier`
    floods: Floats  # by side, the loser's state before it, and the next mover's state and score
    penalties: Floats  # by side, the next mover's state and score, and the loser's score before it
    anchors: Integers  # by those two scores: the last two indices of `starts`
    offers: Floats  # by side and the taker's state: see `Offers`
    rings: Integers
    window: int
    # By seat, band, diagonal and place: how many pots the block sweeps, which is raised wherever
    # it is too few, how many it writes to `rolls`, and where.
    blocks: Integers
    # What rolling is worth, by side, busts and offset. With one side it holds the midpoints.
    rolls: NDArray[np.uint32]
    worths: NDArray[np.uint32]  # unless it is empty, every turn is written here for strategies
    turns: Integers  # by states and scores, the mover's first: its place in `worths`, and last pot


class Worker(NamedTuple):
    """The working arrays of one thread."""

    works: tuple[BlockWorkspace, BlockWorkspace]  # by place
    rolls: Floats  # by side and place
    searches: NDArray[Any]  # by lane of the block that is behind
    spare: Floats  # by lane
    widest: Floats  # one number: the widest gap between bounds so far


class Slot(NamedTuple):
    """Where a block's turns belong in the tables of a pass."""

    band: int
    place: int
    side: int
    state: int
    their_state: int


@helper
def blocks_of(terms: Terms, band: int, diagonal: int, seat: int) -> tuple[Block, Block]:
    """Return a band's two blocks on a diagonal: the trailer's, who has `seat`, and the leader's."""
    lowest = band * LANES
    highest = terms.target - 1
    first = max(0, diagonal - lowest - highest)
    end = min(LANES - 1, highest - lowest, diagonal - 2 * lowest) + 1
    leader = diagonal - lowest - (LANES - 1)
    other_seat = terms.has_seats - seat
    ahead = Block(diagonal, leader, LANES - end, LANES - first, other_seat)
    return Block(diagonal, lowest, first, end, seat), ahead


@inlined
def begin_blocks(worker: Worker) -> None:
    """Mark the worker's arrays as stale, so that they are filled again for the next blocks."""
    worker.works[BEHIND].state[FILLED] = worker.works[AHEAD].state[FILLED] = 0


@helper
def play_block(
    mover: Mover, tables: Pass, worker: Worker, block: Block, slot: Slot, is_new: bool
) -> int:
    """Solve a block for the stakes that are set, and return the index of its starts in `rolls`.

    With `is_new`, its banks are filled in again first.
    """
    work = worker.works[slot.place]
    sizes = tables.blocks[block.seat, slot.band, block.diagonal, slot.place]
    theirs = len(tables.starts) - 1 - slot.side
    store(work.stakes, BIAS * LANES, spread(slot.side - theirs))
    if pots_needed(mover, block, work.stakes, 1.0) > sizes[POTS]:
        sizes[POTS] = pots_needed(mover, block, work.stakes, 0.9)  # so that the next guess fits too
    if work.state[FILLED] != sizes[POTS]:
        fill_ends(mover, block, sizes[POTS], work)
        is_new = True
    if is_new:
        starts = tables.starts[theirs, slot.their_state, block.seat * mover.terms.streak]
        offers = Offers(tables.offers[theirs, slot.their_state], tables.rings, tables.window)
        fill_banks(mover, block, starts, offers, work)
    play(mover, sizes[POTS], work, worker.rolls[slot.side, slot.place])
    return start_of(mover)


@helper
def publish(
    mover: Mover, tables: Pass, worker: Worker, block: Block, slot: Slot, is_last: bool
) -> None:
    """Copy a solved block's starts and offers to the shared tables.

    If this side `is_last` of two, the block's bounds are also written to any stored `rolls`.
    """
    roll = worker.rolls[slot.side, slot.place]
    starts = tables.starts[slot.side, slot.state, slot.their_state, block.diagonal]
    for lane in range(block.first_lane, block.end_lane):
        starts[block.diagonal - block.first_score - lane + LANES] = roll[start_of(mover) + lane]
    if referee.has_piggyback(mover.terms) and slot.their_state % mover.terms.streak == 0:
        offers = Offers(tables.offers[slot.side, slot.state], tables.rings, tables.window)
        pots = tables.blocks[block.seat, slot.band, block.diagonal, slot.place, POTS]
        make_offers(mover, block, pots, roll, offers, worker.spare)
    is_kept = tables.rolls.shape[1] and slot.their_state % mover.terms.streak == 0
    if is_kept and is_last and len(tables.starts) == 2:
        _, kept, start = tables.blocks[block.seat, slot.band, block.diagonal, slot.place]
        _record(
            tables.rolls,
            slot.state % mover.terms.streak,
            start,
            place_of(mover, kept, 0),
            worker,
            block,
            slot.place,
        )


@helper
def _record(
    rolls: NDArray[np.uint32],
    busts: int,
    start: int,
    size: int,
    worker: Worker,
    block: Block,
    place: int,
) -> None:
    """Write a block's bounds to `Pass.rolls`, and note the widest gap between them."""
    lows = worker.rolls[LOW, place]
    highs = worker.rolls[HIGH, place]
    widest = spread(0.0)
    for at in range(0, size, LANES):
        low, high = load(lows, at), load(highs, at)
        widest = maximum(widest, high - low)
        for side in range(len(rolls)):
            chance = (low + high) * spread(0.5) if len(rolls) == 1 else high if side else low
            chance = minimum(maximum(chance, spread(0.0)), spread(1.0))
            whole = multiply_add(chance, spread(RESOLUTION), spread(0.5))
            store(rolls[side, busts], start + at, whole)
    store(worker.spare, 0, widest)
    for lane in range(block.first_lane, block.end_lane):
        worker.widest[0] = max(worker.widest[0], worker.spare[lane])
