"""The kernel of a two-player race with a streak rule.

A bust adds to a count or brings the penalty, which is guessed. So the turns at one pair of scores
form no loop: they are solved from the most busts down, with one pass each.

With every bust known in advance, the same pass writes out the turns of any solved race.
"""

import numpy as np

from oddsmith.kernels.compiling import inlined
from oddsmith.kernels.lanes import LANES
from oddsmith.race.rules import referee
from oddsmith.race.solve import RESOLUTION
from oddsmith.race.solve.duel.blocks import Block, Game, has_piggyback
from oddsmith.race.solve.duel.strips import (
    Desk,
    Round,
    Seat,
    blocks_of,
    play_block,
    publish,
    record,
)
from oddsmith.turn.sweep import BUST, FLOOD


def sweep_streaks(game: Game, round_: Round, desk: Desk, strip: int, top: int, bottom: int) -> None:
    """Solve a strip on the diagonals from `top` down to `bottom`."""
    for diagonal in range(top, bottom - 1, -1):
        for seat in range(1 + game.terms.equal_turns):
            _solve_blocks(game, round_, desk, blocks_of(game, strip, diagonal, seat), strip)


@inlined
def _solve_blocks(
    game: Game, round_: Round, desk: Desk, blocks: tuple[Block, Block], strip: int
) -> None:
    counts, sides, diagonal = game.terms.streak, len(round_.starts), blocks[0].diagonal
    for place in range(2 if len(round_.worths) else 0):
        for lane in range(blocks[place].first_lane, blocks[place].end_lane):
            score, pots = blocks[place].first_score + lane, round_.pots[strip, diagonal]
            pots[place] = max(pots[place], round_.turns[0, 0, score, diagonal - score, 1] + 1)
    for all_busts in range(2 * counts - 2, -1, -1):
        for busts in range(max(all_busts - counts + 1, 0), min(all_busts + 1, counts)):
            for place in range(2):
                block, their_busts = blocks[place], all_busts - busts
                state = busts + counts * block.seat
                their_state = their_busts + counts * blocks[1 - place].seat
                for side in range(sides):
                    seat = Seat(strip, place, side, state, their_state)
                    _set_stakes(game, round_, desk, block, seat)
                    play_block(game, round_, desk, block, seat, True)
                    publish(game, round_, desk, block, seat)
                    if len(round_.worths):
                        _write_turns(game, round_, desk, block, seat)
                layer = their_busts * referee.states(game.terms) + state
                if sides == 2 and layer < round_.rolls.shape[1]:
                    record(round_, desk, block, strip, place, layer)


@inlined
def _set_stakes(game: Game, round_: Round, desk: Desk, block: Block, seat: Seat) -> None:
    theirs, stakes = len(round_.starts) - 1 - seat.side, desk.benches[seat.place].stakes
    starts, no_busts = round_.starts[theirs, seat.their_state], block.seat * game.terms.streak
    for lane in range(block.first_lane, block.end_lane):
        score = block.first_score + lane
        opponent = block.diagonal - score
        _, busts = referee.after_bust(game.terms, score, seat.state - no_busts, False)
        if busts:
            bust = starts[no_busts + busts, block.diagonal, score + LANES]
        else:
            anchor = round_.anchors[opponent, score]
            bust = starts[no_busts, anchor[0], anchor[1]]
            bust += round_.penalties[theirs, seat.their_state, opponent, score]
        flood = round_.floods[theirs, seat.state, seat.their_state, opponent]
        if not game.has_floods or referee.after_flood(game.terms, score) == score:
            flood = bust
        stakes[BUST, lane] = 1 - min(max(bust, 0.0), 1.0)
        stakes[FLOOD, lane] = 1 - min(max(flood, 0.0), 1.0)


@inlined
def _write_turns(game: Game, round_: Round, desk: Desk, block: Block, seat: Seat) -> None:
    """Write each lane's turn on its own: by pot, rolling each stage and then banking."""
    rolls, banks = desk.rolls[seat.side, seat.place], desk.benches[seat.place].bank
    stages = len(game.plan.busts)
    first_bank, bank_count = 0, stages
    if not has_piggyback(game.terms):  # any stage that may bank stands for all
        bank_count = 1
        while first_bank + 1 < stages and not game.plan.may_bank[first_bank]:
            first_bank += 1
    for lane in range(block.first_lane, block.end_lane):
        score = block.first_score + lane
        at, last_pot = round_.turns[seat.state, seat.their_state, score, block.diagonal - score]
        for pot in range(last_pot + 1):
            for part, first, count in ((rolls, 0, stages), (banks, first_bank, bank_count)):
                for stage in range(count):
                    chance = part[np.uintp(pot), np.uintp(first + stage), np.uintp(lane)]
                    round_.worths[np.uintp(at + stage)] = (
                        min(max(chance, 0.0), 1.0) * RESOLUTION + 0.5
                    )
                at += count
