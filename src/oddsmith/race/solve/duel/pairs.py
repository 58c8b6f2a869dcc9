"""The kernel of a two-player race with no streak rule.

A bust hands the turn to the opponent at the same two scores, so a block whose movers are behind
and the block with the seats swapped need each other. A search settles the two together.
"""

from oddsmith.kernels.compiling import helper, inlined
from oddsmith.kernels.lanes import LANES
from oddsmith.race.rules import referee
from oddsmith.race.solve.duel.blocks import Block, start_of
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
    record,
)
from oddsmith.race.solve.search import Search, begin, settled
from oddsmith.turn.plan import Floats
from oddsmith.turn.sweep import BUST, FLOOD

TOLERANCE = 1e-11  # of each search in a proof; the busts of a game add these up
_FINER = 1e-3  # at the score that floods lead to, where any slack would mislead the next guess


def sweep_pairs(
    movers: Movers, tables: Pass, worker: Worker, strip: int, top: int, bottom: int
) -> None:
    """Solve a strip on the diagonals from `top` down to `bottom`."""
    terms = movers[0].terms
    for diagonal in range(top, bottom - 1, -1):
        for seat in range(1 + terms.has_seats):
            blocks = blocks_of(terms, strip, diagonal, seat)
            begin_blocks(worker)
            for side in range(len(tables.starts)):
                _settle(movers, tables, worker, blocks, strip, side)
            for place, block in enumerate(blocks):
                slot = Slot(strip, place, 0, block.seat, blocks[1 - place].seat)
                record(movers[block.seat], tables, worker, block, slot)


@inlined
def _settle(
    movers: Movers, tables: Pass, worker: Worker, blocks: tuple[Block, Block], strip: int, side: int
) -> None:
    """Solve `side` of the block that is behind, and the other side of the one that is ahead.

    The search is for the leader's start. It gives the trailer's bust, whose start gives the
    leader's bust, which gives the leader's start again.
    """
    behind, terms = blocks[BEHIND], movers[0].terms
    sides = side, len(tables.starts) - 1 - side
    lanes = range(behind.first_lane, behind.end_lane)
    trailers = worker.rolls[sides[BEHIND], BEHIND, start_of(movers[behind.seat]) :]
    leaders = worker.rolls[sides[AHEAD], AHEAD, start_of(movers[blocks[AHEAD].seat]) :]
    for lane in lanes:
        _begin(terms.target, tables, worker.searches[lane], behind, lane, sides[AHEAD])

    is_first, is_settled = True, False
    while not is_settled:
        for place, block in enumerate(blocks):
            stakes, their_seat = worker.works[place].stakes, blocks[1 - place].seat
            floods = tables.floods[sides[1 - place], block.seat, their_seat]
            for lane in range(block.first_lane, block.end_lane):
                score = block.first_score + lane
                bust = (
                    worker.searches[lane].guess if place == BEHIND else trailers[LANES - 1 - lane]
                )
                is_harmless = not tables.has_floods or referee.after_flood(terms, score) == score
                stakes[BUST, lane] = 1 - bust
                stakes[FLOOD, lane] = 1 - (bust if is_harmless else floods[block.diagonal - score])
            slot = Slot(strip, place, sides[place], block.seat, their_seat)
            play_block(movers[block.seat], tables, worker, block, slot, is_first)

        is_first, is_settled, lean = False, True, float(sides[AHEAD] - side)
        for lane in lanes:
            result, tolerance = leaders[LANES - 1 - lane], tables.tolerance
            if behind.first_score + lane == terms.zero:
                tolerance = max(tolerance * _FINER, min(tolerance, TOLERANCE))
            is_settled &= settled(worker.searches[lane], result, lean, tolerance)

    for lane in lanes:
        search, at = worker.searches[lane], behind.first_score + lane + LANES
        tables.roots[sides[AHEAD], behind.seat, behind.diagonal, at] = search.root
        tables.falls[behind.seat, behind.diagonal, at] = search.fall
    for place, block in enumerate(blocks):
        slot = Slot(strip, place, sides[place], block.seat, blocks[1 - place].seat)
        publish(movers[block.seat], tables, worker, block, slot)


@inlined
def _begin(target: int, tables: Pass, search: Search, behind: Block, lane: int, side: int) -> None:
    """Start a search from the pass before, moved as its higher neighbours have moved since."""
    diagonal, trailer = behind.diagonal, behind.first_score + lane
    at = trailer + LANES
    room = trailer + 1 < target, diagonal - trailer + 1 < target  # for a higher score, by seat
    earlier, falls = tables.earlier[behind.seat], tables.falls[behind.seat]
    guess = _foreseen(tables.roots[side, behind.seat], diagonal, at, room)
    guess += earlier[diagonal, at] - _foreseen(earlier, diagonal, at, room)
    fall = falls[diagonal, at] or _foreseen(falls, diagonal, at, room)
    begin(search, guess, fall if 0 < fall < 1 else 1.0, 1.0)


@helper
def _foreseen(table: Floats, diagonal: int, at: int, room: tuple[bool, bool]) -> float:
    """Return an entry as it follows from those with a unit more for either player or both."""
    entry = 0.0
    if room[AHEAD]:
        entry += table[diagonal + 1, at]
    if room[BEHIND]:
        entry += table[diagonal + 1, at + 1]
    if room[AHEAD] and room[BEHIND]:
        entry -= table[diagonal + 2, at + 1]
    return entry
