"""The kernel of a two-player race with a streak rule, by which busts in a row cost a penalty.

A bust either adds to a count or brings the penalty, after which the chances are guessed. So the
turns at one pair of scores form no loop: they are solved once each, from the most busts down.

Given the true chance after every bust, the same kernel writes out the turns of any solved race. See
`shared` for diagonals, bands and blocks.
"""

import numpy as np

from oddsmith.kernels.compiling import helper, inlined
from oddsmith.kernels.lanes import LANES
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.race.solve import RESOLUTION
from oddsmith.race.solve.duel.blocks import Block, Mover, bank_place, place_of
from oddsmith.race.solve.duel.shared import (
    POTS,
    Movers,
    Pass,
    Slot,
    Worker,
    begin_blocks,
    blocks_of,
    play_block,
    publish,
)
from oddsmith.turn.plan import Floats
from oddsmith.turn.sweep import BUST, FLOOD


def sweep_streaks(
    movers: Movers, tables: Pass, worker: Worker, band: int, top: int, bottom: int
) -> None:
    """Solve a band on the diagonals from `top` down to `bottom`."""
    terms = movers[0].terms
    for diagonal in range(top, bottom - 1, -1):
        for seat in range(1 + terms.has_seats):
            blocks = blocks_of(terms, band, diagonal, seat)
            begin_blocks(worker)
            for all_busts in range(2 * terms.streak - 2, -1, -1):
                for busts in range(
                    max(all_busts - terms.streak + 1, 0), min(all_busts + 1, terms.streak)
                ):
                    for place, block in enumerate(blocks):
                        state = busts + terms.streak * block.seat
                        their_state = all_busts - busts + terms.streak * blocks[1 - place].seat
                        slot = Slot(band, place, 0, state, their_state)
                        _solve_block(movers[block.seat], tables, worker, block, slot)


@helper
def _solve_block(mover: Mover, tables: Pass, worker: Worker, block: Block, both: Slot) -> None:
    """Solve and publish every side of a block. The side of the slot `both` is ignored."""
    sizes = tables.blocks[block.seat, both.band, block.diagonal, both.place]
    for lane in range(block.first_lane, block.end_lane if len(tables.worths) else 0):
        score = block.first_score + lane
        last_pot = tables.turns[both.state, both.their_state, score, block.diagonal - score, 1]
        sizes[POTS] = max(sizes[POTS], last_pot + 1)
    for side in range(len(tables.starts)):
        slot = Slot(both.band, both.place, side, both.state, both.their_state)
        _set_stakes(mover.terms, tables, worker.works[slot.place].stakes, block, slot)
        play_block(mover, tables, worker, block, slot, True)
        publish(mover, tables, worker, block, slot, side == len(tables.starts) - 1)
    if len(tables.worths):
        _write_turns(mover, tables, worker, block, both)


@inlined
def _set_stakes(terms: Terms, tables: Pass, stakes: Floats, block: Block, slot: Slot) -> None:
    """Set what a bust and a flood are worth to the movers of a block."""
    theirs = len(tables.starts) - 1 - slot.side
    starts = tables.starts[theirs, slot.their_state]
    no_busts = block.seat * terms.streak
    for lane in range(block.first_lane, block.end_lane):
        score = block.first_score + lane
        opponent = block.diagonal - score
        _, busts = referee.after_bust(terms, score, slot.state - no_busts, False)
        if busts:
            bust = starts[no_busts + busts, block.diagonal, score + LANES]
        else:
            anchor = tables.anchors[opponent, score]
            bust = starts[no_busts, anchor[0], anchor[1]]
            bust += tables.penalties[theirs, slot.their_state, opponent, score]
        flood = tables.floods[theirs, slot.state, slot.their_state, opponent]
        if not tables.has_floods or referee.after_flood(terms, score) == score:
            flood = bust
        stakes[BUST, lane] = 1 - min(max(bust, 0.0), 1.0)
        stakes[FLOOD, lane] = 1 - min(max(flood, 0.0), 1.0)


@inlined
def _write_turns(mover: Mover, tables: Pass, worker: Worker, block: Block, slot: Slot) -> None:
    """Write each lane's turn on its own: by pot, rolling each stage and then banking."""
    rolls = worker.rolls[0, slot.place]
    banks = worker.works[slot.place].bank
    stages = len(mover.plan.busts)
    columns = stages if referee.has_piggyback(mover.terms) else 1
    for lane in range(block.first_lane, block.end_lane):
        score = block.first_score + lane
        at, last_pot = tables.turns[slot.state, slot.their_state, score, block.diagonal - score]
        for pot in range(last_pot + 1):
            for part, first, count in (
                (rolls, place_of(mover, pot, 0), stages),
                (banks, bank_place(mover, pot, 0), columns),
            ):
                for each in range(count):
                    chance = min(max(part[np.uintp(first + each * LANES + lane)], 0.0), 1.0)
                    tables.worths[np.uintp(at + each)] = chance * RESOLUTION + 0.5
                at += count
