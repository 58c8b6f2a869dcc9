"""What the two-player kernels share: the tables of a round, and playing a block against them.

A strip is all the pairs of scores whose lower one lies in one run of `LANES` scores. It needs only
itself and higher strips, on higher diagonals.

With one side, the tables hold values. With two they hold lower and upper bounds, and each side is
played against the other: a low estimate of my chance comes from a high estimate of yours.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.kernels.compiling import helper, inlined
from oddsmith.kernels.lanes import LANES, load, maximum, minimum, multiply_add, spread, store
from oddsmith.race.solve import RESOLUTION
from oddsmith.race.solve.duel.blocks import (
    Block,
    BlockBench,
    Game,
    Offers,
    fill_banks,
    has_piggyback,
    make_offers,
    play,
    pots_needed,
)
from oddsmith.turn.bounded import HIGH, LOW
from oddsmith.turn.plan import Floats, Integers
from oddsmith.turn.sweep import LEAN

BEHIND, AHEAD = range(2)  # the places of a mover


class Round(NamedTuple):
    """The tables of one pass over all the scores, which the threads share.

    `starts[side, mover's state, opponent's state, sum of the scores, opponent's score + LANES]` is
    the mover's chance with fresh dice: see `referee.states`. Blocks go by strip, diagonal, place.

    `floods` and `penalties` are guesses at the chance of who moves next after those setbacks. A
    penalty's is counted from an anchor: a start nearby that this round has already solved.
    """

    tolerance: float
    starts: Floats
    roots: Floats  # by side and the trailer's seat: where each search was heading, like `starts`
    earlier: Floats  # one side of `roots`, from the round before
    falls: Floats  # what each search learnt of its slope, placed likewise
    floods: Floats  # by side, the loser's state before it, and the next mover's state and score
    penalties: Floats  # by side, the next mover's state and score, and the loser's score before it
    anchors: Integers  # by those two scores: the last two indices of `starts`
    offers: Floats  # by side and the taker's state: see `Offers`
    rings: Integers
    window: int
    pots: Integers  # by block: how many pots it sweeps; raised wherever that is too few
    kept: Integers  # by block: how many pots it writes to `rolls`
    places: Integers  # by block: where it writes them
    rolls: NDArray[np.uint32]  # the midpoints of the bounds, or with two rows the bounds; by layer
    worths: NDArray[np.uint32]  # if it is not empty, every turn is written here for playing by
    turns: Integers  # by states and scores, the mover's first: its place in `worths`, and last pot


class Desk(NamedTuple):
    """The working arrays of one thread."""

    benches: tuple[BlockBench, BlockBench]  # by place
    rolls: Floats  # by side and place
    searches: NDArray[Any]  # by lane of the block that is behind
    gaps: Floats  # by lane
    widest: Floats  # one number: the widest gap between bounds so far


class Seat(NamedTuple):
    """Where in a round's tables the movers of a block sit."""

    strip: int
    place: int
    side: int
    state: int
    their_state: int


@helper
def blocks_of(game: Game, strip: int, diagonal: int, seat: int) -> tuple[Block, Block]:
    """Return a strip's blocks on a diagonal, by place, with who is behind in this seat."""
    lowest, highest = strip * LANES, game.terms.target - 1
    first = max(0, diagonal - lowest - highest)
    end = min(LANES - 1, highest - lowest, diagonal - 2 * lowest) + 1
    ahead = Block(
        diagonal,
        diagonal - lowest - (LANES - 1),
        LANES - end,
        LANES - first,
        game.terms.equal_turns - seat,
    )
    return Block(diagonal, lowest, first, end, seat), ahead


@inlined
def play_block(
    game: Game, round_: Round, desk: Desk, block: Block, seat: Seat, is_new: bool
) -> None:
    """Solve a block's turn for the bust and flood on its bench, and its banks if it `is_new`."""
    bench, pots = desk.benches[seat.place], round_.pots[seat.strip, block.diagonal]
    theirs = len(round_.starts) - 1 - seat.side
    store(bench.stakes, LEAN * LANES, spread(seat.side - theirs))
    too_few = pots_needed(game, block, bench.stakes, 1.0) > pots[seat.place]
    if too_few:  # leave room, so that the next guess fits too
        pots[seat.place] = pots_needed(game, block, bench.stakes, 0.9)
    if is_new or too_few:
        starts = round_.starts[theirs, seat.their_state, block.seat * game.terms.streak]
        offers = Offers(round_.offers[theirs, seat.their_state], round_.rings, round_.window)
        fill_banks(game, block, pots[seat.place], starts, offers, bench)
    play(game, pots[seat.place], bench, desk.rolls[seat.side, seat.place])


@inlined
def publish(game: Game, round_: Round, desk: Desk, block: Block, seat: Seat) -> None:
    """Write what the turns that lead to a solved block need of it."""
    roll, full = desk.rolls[seat.side, seat.place], len(game.plan.busts) - 1
    starts = round_.starts[seat.side, seat.state, seat.their_state, block.diagonal]
    for lane in range(block.first_lane, block.end_lane):
        starts[block.diagonal - block.first_score - lane + LANES] = roll[0, full, lane]
    if has_piggyback(game.terms) and seat.their_state % game.terms.streak == 0:
        offers = Offers(round_.offers[seat.side, seat.state], round_.rings, round_.window)
        pots = round_.pots[seat.strip, block.diagonal, seat.place]
        make_offers(game, block, pots, roll, offers, desk.benches[seat.place])


@inlined
def record(round_: Round, desk: Desk, block: Block, strip: int, place: int, layer: int) -> None:
    """Write a block's bounds to the large table, and note the widest gap between them."""
    lows, highs, widest = desk.rolls[LOW, place], desk.rolls[HIGH, place], spread(0.0)
    rolls, start = round_.rolls, round_.places[strip, block.diagonal, place]
    for at in range(0, round_.kept[strip, block.diagonal, place] * lows.shape[1] * LANES, LANES):
        low, high = load(lows, at), load(highs, at)
        widest = maximum(widest, high - low)
        for side in range(len(rolls)):
            chance = (low + high) * spread(0.5) if len(rolls) == 1 else high if side else low
            chance = minimum(maximum(chance, spread(0.0)), spread(1.0))
            whole = multiply_add(chance, spread(RESOLUTION), spread(0.5))
            store(rolls[side, layer], start + at, whole)
    store(desk.gaps, 0, widest)
    for lane in range(block.first_lane, block.end_lane):
        desk.widest[0] = max(desk.widest[0], desk.gaps[lane])
