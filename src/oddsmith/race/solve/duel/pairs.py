"""The kernel of a two-player race with no streak rule.

A bust hands the turn to the opponent at the same two scores. So the block of turns in which the
trailer moves and the block in which the leader moves depend on each other, and a root search solves
the two together. A start is the mover's chance with fresh dice. See `shared` for bands and sides.
"""

from oddsmith.kernels.compiling import helper
from oddsmith.kernels.lanes import LANES
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.race.solve.duel.blocks import Block
from oddsmith.race.solve.duel.shared import (
    AHEAD,
    BEHIND,
    Movers,
    Pass,
    Slot,
    Worker,
    begin_blocks,
    blocks_of,
    play_block,
    publish,
)
from oddsmith.race.solve.search import RootSearch, begin, settled
from oddsmith.turn.plan import Floats
from oddsmith.turn.sweep import BUST, FLOOD

TOLERANCE = 1e-11  # of each search in a proof; it adds up over the busts of a game
# The tolerance is scaled by this at the score that floods lead to, where any slack would mislead
# the next guess.
_FINER = 1e-3


def sweep_pairs(
    movers: Movers, tables: Pass, worker: Worker, band: int, top: int, bottom: int
) -> None:
    """Solve a band on the diagonals from `top` down to `bottom`.

    The trailer's lower bound is solved with the leader's upper bound, and the reverse. The search
    guesses the leader's start. That gives what the trailer's bust is worth, and so the trailer's
    start, which gives the leader's bust, and so the leader's start again.
    """
    terms = movers[0].terms
    last_side = len(tables.starts) - 1
    for diagonal in range(top, bottom - 1, -1):
        for seat in range(1 + terms.has_seats):
            blocks = blocks_of(terms, band, diagonal, seat)
            begin_blocks(worker)
            for side in range(last_side + 1):
                sides = (side, last_side - side)
                behind = blocks[BEHIND]
                for lane in range(behind.first_lane, behind.end_lane):
                    _begin(terms.target, tables, worker.searches[lane], behind, lane, sides[AHEAD])
                step = 0
                starts = worker.spare
                while True:
                    place = step % 2
                    block = blocks[place]
                    their_seat = blocks[1 - place].seat
                    slot = Slot(band, place, sides[place], block.seat, their_seat)
                    _set_stakes(terms, tables, worker, block, slot, starts)
                    start = play_block(movers[block.seat], tables, worker, block, slot, step < 2)
                    step = step + 1
                    starts = worker.rolls[slot.side, place, start:]
                    if place == AHEAD and _settled(terms, tables, worker, behind, slot, starts):
                        break
                for place, block in enumerate(blocks):
                    slot = Slot(band, place, sides[place], block.seat, blocks[1 - place].seat)
                    publish(movers[block.seat], tables, worker, block, slot, side == last_side)


@helper
def _set_stakes(
    terms: Terms, tables: Pass, worker: Worker, block: Block, slot: Slot, trailers: Floats
) -> None:
    """Set what a bust and a flood are worth to the movers of a block.

    A trailer's bust comes from the search's guess, and a leader's from the `trailers`' starts.
    """
    stakes = worker.works[slot.place].stakes
    theirs = len(tables.starts) - 1 - slot.side
    floods = tables.floods[theirs, slot.state, slot.their_state]
    for lane in range(block.first_lane, block.end_lane):
        score = block.first_score + lane
        bust = worker.searches[lane].guess if slot.place == BEHIND else trailers[LANES - 1 - lane]
        is_harmless = not tables.has_floods or referee.after_flood(terms, score) == score
        stakes[BUST, lane] = 1 - bust
        stakes[FLOOD, lane] = 1 - (bust if is_harmless else floods[block.diagonal - score])


@helper
def _settled(
    terms: Terms, tables: Pass, worker: Worker, behind: Block, slot: Slot, leaders: Floats
) -> bool:
    """Advance each search with its leader's new start, and return whether all have converged."""
    is_settled = True
    bias = float(2 * slot.side + 1 - len(tables.starts))
    for lane in range(behind.first_lane, behind.end_lane):
        search = worker.searches[lane]
        score = behind.first_score + lane
        tolerance = tables.tolerance
        if score == terms.zero:
            tolerance = max(tolerance * _FINER, min(tolerance, TOLERANCE))
        is_settled &= settled(search, leaders[LANES - 1 - lane], bias, tolerance)
        tables.roots[slot.side, behind.seat, behind.diagonal, score + LANES] = search.root
        tables.falls[behind.seat, behind.diagonal, score + LANES] = search.fall
    return is_settled


@helper
def _begin(
    target: int, tables: Pass, search: RootSearch, behind: Block, lane: int, side: int
) -> None:
    """Start a search at the last pass's root, shifted as the roots at higher scores have been."""
    diagonal = behind.diagonal
    trailer = behind.first_score + lane
    at = trailer + LANES
    room = trailer + 1 < target, diagonal - trailer + 1 < target  # for a higher score, by seat
    earlier = tables.earlier[behind.seat]
    falls = tables.falls[behind.seat]
    guess = _extrapolated(tables.roots[side, behind.seat], diagonal, at, room)
    guess += earlier[diagonal, at] - _extrapolated(earlier, diagonal, at, room)
    fall = falls[diagonal, at] or _extrapolated(falls, diagonal, at, room)
    begin(search, guess, fall if 0 < fall < 1 else 1.0, 1.0)


@helper
def _extrapolated(table: Floats, diagonal: int, at: int, room: tuple[bool, bool]) -> float:
    """Return a linear estimate of an entry from those with one unit more for either or both."""
    entry = 0.0
    if room[AHEAD]:
        entry += table[diagonal + 1, at]
    if room[BEHIND]:
        entry += table[diagonal + 1, at + 1]
    if room[AHEAD] and room[BEHIND]:
        entry -= table[diagonal + 2, at + 1]
    return entry
