"""The kernel of a two-player race with no streak rule.

A bust hands the turn to the opponent at the same two scores, so a block whose movers are behind
and the block with the seats swapped need each other. A search settles the two together.
"""

from oddsmith.kernels.compiling import helper
from oddsmith.kernels.lanes import LANES
from oddsmith.race.rules import referee
from oddsmith.race.solve.duel.blocks import Block, Game
from oddsmith.race.solve.duel.strips import (
    AHEAD,
    BEHIND,
    Desk,
    Round,
    Seat,
    blocks_of,
    play_block,
    publish,
    record,
)
from oddsmith.race.solve.search import begin, settled
from oddsmith.turn.plan import Floats
from oddsmith.turn.sweep import BUST, FLOOD


def sweep_pairs(game: Game, round_: Round, desk: Desk, strip: int, top: int, bottom: int) -> None:
    """Solve a strip on the diagonals from `top` down to `bottom`."""
    for diagonal in range(top, bottom - 1, -1):
        for seat in range(referee.states(game.terms)):
            blocks = blocks_of(game, strip, diagonal, seat)
            for side in range(len(round_.starts)):
                _settle(game, round_, desk, blocks, strip, side)
            if len(round_.starts) == 2:
                for place in range(2):
                    record(round_, desk, blocks[place], strip, place, blocks[place].seat)


@helper
def _settle(
    game: Game, round_: Round, desk: Desk, blocks: tuple[Block, Block], strip: int, side: int
) -> None:
    """Solve `side` of the block that is behind, and the other side of the one that is ahead.

    The search is for the leader's start. It gives the trailer's bust, whose start gives the
    leader's bust, which gives the leader's start again.
    """
    behind, last_side, full = blocks[BEHIND], len(round_.starts) - 1, len(game.plan.busts) - 1
    sides = (side, last_side - side)
    lanes = range(behind.first_lane, behind.end_lane)
    for lane in lanes:
        _begin(game, round_, desk, behind, lane, sides[AHEAD])

    is_first, is_settled = True, False
    while not is_settled:
        for place in range(2):
            block, stakes, theirs = blocks[place], desk.benches[place].stakes, sides[1 - place]
            for lane in range(block.first_lane, block.end_lane):
                if place == BEHIND:
                    bust = 1 - desk.searches[lane].guess
                else:
                    bust = 1 - desk.rolls[theirs, BEHIND, 0, full, LANES - 1 - lane]
                score = block.first_score + lane
                flood = (
                    1
                    - round_.floods[
                        theirs, block.seat, blocks[1 - place].seat, block.diagonal - score
                    ]
                )
                is_harmless = referee.after_flood(game.terms, score) == score
                stakes[BUST, lane], stakes[FLOOD, lane] = bust, bust if is_harmless else flood
            seat = Seat(strip, place, sides[place], block.seat, blocks[1 - place].seat)
            play_block(game, round_, desk, block, seat, is_first)

        is_first, is_settled, lean = False, True, float(sides[AHEAD] - side)
        for lane in lanes:
            result = desk.rolls[sides[AHEAD], AHEAD, 0, full, LANES - 1 - lane]
            is_settled &= settled(desk.searches[lane], result, lean, round_.tolerance)

    for lane in lanes:
        search, at = desk.searches[lane], behind.first_score + lane + LANES
        round_.roots[sides[AHEAD], behind.seat, behind.diagonal, at] = search.root
        round_.falls[behind.seat, behind.diagonal, at] = search.fall
    for place in range(2):
        seat = Seat(strip, place, sides[place], blocks[place].seat, blocks[1 - place].seat)
        publish(game, round_, desk, blocks[place], seat)


@helper
def _begin(game: Game, round_: Round, desk: Desk, behind: Block, lane: int, side: int) -> None:
    """Start a search from the round before, moved as its higher neighbours have moved since."""
    diagonal, trailer = behind.diagonal, behind.first_score + lane
    at, target = trailer + LANES, game.terms.target
    room = trailer + 1 < target, diagonal - trailer + 1 < target  # for a higher score, by seat
    earlier, falls = round_.earlier[behind.seat], round_.falls[behind.seat]
    guess = _foreseen(round_.roots[side, behind.seat], diagonal, at, room)
    guess += earlier[diagonal, at] - _foreseen(earlier, diagonal, at, room)
    fall = falls[diagonal, at] or _foreseen(falls, diagonal, at, room)
    begin(desk.searches[lane], guess, fall if 0 < fall < 1 else 1.0, 1.0)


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
