"""What a bank short of the target is worth, given the opponent's best reply.

The opponent either starts with fresh dice or piggybacks, by rolling the leftover dice with the
banked amount as their pot. An offer is their chance of winning if they piggyback. A diagonal is all
the pairs of scores with one sum, and a block is those that are solved together: see `blocks`.
"""

from typing import NamedTuple

from oddsmith.kernels.compiling import helper, inlined
from oddsmith.kernels.lanes import LANES, load, maximum, mirror, prefetch, spread, store, where
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.race.solve.duel.blocks import (
    Block,
    BlockWorkspace,
    Mover,
    place_of,
    set_bank,
)
from oddsmith.turn.plan import Floats, Integers

_AHEAD = 4  # how many pots ahead to prefetch offers, which lie far apart in memory


class Offers(NamedTuple):
    """The chance of winning by piggyback, by the amount, stage and earlier score of the banker.

    An offer of `passed` points is read `passed` diagonals below the one that wrote it. So each
    amount has a ring buffer of that many diagonals, and `window` more for threads that run ahead.
    """

    chances: Floats
    rings: Integers  # by amount: where its ring starts
    window: int


@inlined
def ring_width(terms: Terms, passed: int) -> int:
    """Return how many scores a row of a ring holds, with room for lanes that overhang its ends."""
    return terms.target - passed + 2 * LANES


@inlined
def _offer_place(mover: Mover, offers: Offers, diagonal: int, score: int, passed: int) -> int:
    """Return the index of the first offer made by banking `passed` at this diagonal and score."""
    row = diagonal % (passed + offers.window) * len(mover.passes)
    return int(offers.rings[passed] + row * ring_width(mover.terms, passed) + score + LANES)


@inlined
def _prefetch(mover: Mover, offers: Offers, diagonal: int, score: int, passed: int) -> None:
    if passed < mover.terms.target:
        offer = _offer_place(mover, offers, diagonal, score, passed)
        for stage in range(len(mover.passes)):
            prefetch(offers.chances, offer + stage * ring_width(mover.terms, passed))


@helper
def fill_banks(
    mover: Mover, block: Block, starts: Floats, offers: Offers, work: BlockWorkspace
) -> None:
    """Fill in a block's banks from the opponent's tables."""
    terms = mover.terms
    score = block.first_score
    one = spread(1.0)
    for pot in range(1, terms.target - score - block.first_lane):
        fresh = load(starts[block.diagonal + pot], score + pot + LANES)
        if not referee.has_piggyback(terms):
            set_bank(mover, work, pot, 0, one - fresh)
            continue
        offer = _offer_place(mover, offers, block.diagonal, score, pot)
        _prefetch(mover, offers, block.diagonal, score, pot + _AHEAD)
        for stage in range(len(mover.passes)):
            taken = load(offers.chances, offer + stage * ring_width(terms, pot))
            set_bank(mover, work, pot, stage, one - maximum(fresh, taken))


@helper
def make_offers(
    mover: Mover, block: Block, pots: int, roll: Floats, offers: Offers, spare: Floats
) -> None:
    """Record what piggybacking is worth to these movers, for the bankers on lower diagonals."""
    terms = mover.terms
    for lane in range(LANES):
        spare[lane] = referee.most_passed(terms, block.first_score + lane)
    most = load(spare, 0)
    # The opponent's score in the last lane.
    banker = block.diagonal - block.first_score - (LANES - 1)
    for passed in range(1, min(banker + LANES, terms.target)):
        offer = _offer_place(mover, offers, block.diagonal - passed, banker - passed, passed)
        takes = maximum(most - spread(passed - 1), spread(0.0))
        later = passed + _AHEAD
        _prefetch(mover, offers, block.diagonal - later, banker - later, later)
        for stage in range(len(mover.passes)):
            taken = load(roll, place_of(mover, min(passed, pots), mover.plan.passes[stage]))
            at = offer + stage * ring_width(terms, passed)
            store(offers.chances, at, mirror(where(takes, taken, takes)))
