"""What the last turns of two given strategies come to."""

import numpy as np

from oddsmith.kernels.compiling import compiled
from oddsmith.model.progress import Progress
from oddsmith.race.play import version
from oddsmith.race.play.choices import RANDOM, Seats, Turn
from oddsmith.race.play.plays import Grid, Scratch, chosen_play
from oddsmith.race.rules import referee
from oddsmith.turn.plan import Floats, plan_of
from oddsmith.turn.table import TurnTable

_SETTLED = 1e-13
_MOST_LEADS = 100_000  # changes of lead that are followed


def last_turns(
    grid: Grid, table: TurnTable, seats: Seats, scratch: Scratch, needs: int, progress: Progress
) -> Floats:
    """Return on rolling in a last turn the share of the win, and the turns that follow this one.

    That goes by seat, by which of the two it is, by how far short the pot is of a legal bank, by
    one more than how far behind, and by the stage.
    """
    terms, has_loops = grid.terms, plan_of(table, 1, 1).has_loops  # besides rolls that stay
    leads = needs if terms.repeats else 1  # that are told apart
    shape = referee.least_bank(terms, terms.zero) + 1, leads - 1 + needs, len(grid.book.counts)
    tables = np.zeros((2, 2, *shape))
    short = referee.least_bank(terms, terms.zero + 1)
    for _ in range(_MOST_LEADS if terms.final_round else 0):
        before = tables.copy()
        for seat in range(2):
            share, turns = tables[1 - seat, :, short, leads + 1 :, -1]
            tie = 0.5 * terms.split_ties
            banks = [np.array([0, tie, 1])]
            if terms.repeats:
                banks = [np.append([0, tie], 1 - share), np.append([0, 0], 1 + turns)]
            for column, worths in enumerate(banks):
                arguments = grid, seats, scratch, seat, leads, worths, 1.0 - column, has_loops
                filled = tables[seat, column]
                compiled(_follow, (*arguments, filled), version(), progress)(*arguments, filled)
        if not terms.repeats or np.allclose(tables, before, rtol=_SETTLED, atol=_SETTLED):
            break
    return np.ascontiguousarray(tables[:, :, :, leads - 1 :])


def _follow(
    grid: Grid,
    seats: Seats,
    scratch: Scratch,
    seat: int,
    leads: int,
    banks: Floats,
    win: float,
    has_loops: bool,
    worths: Floats,
) -> None:
    """Fill a table whose first rows are for so many leads. `banks` go by 1 more than the lead."""
    terms, stages, least = grid.terms, len(grid.book.counts), len(worths) - 1
    kind, no_table = seats.kinds[seat], seats.worths[0][:0]
    for short in range(least + 1):
        pot = least - short
        for row in range(max(leads - pot - 1, 0) if short else 0, worths.shape[1]):
            behind = row - leads
            mark = terms.zero + pot + behind
            turn = Turn(seat, kind, terms.zero, 0, mark, True, False, 0, no_table, 0, 0)
            change = 1.0
            while change > 1e-17:  # in the first row, rolling on leads back to the same one
                change = 0.0
                for stage in range(stages):
                    if 0 < short <= behind and kind != RANDOM:  # it would not bank sooner anyway
                        worths[short, row, stage] = worths[0, row, stage]
                        continue
                    total, stays = grid.plan.wins[stage] * win, 0.0
                    for at in range(chosen_play(grid, seats, turn, scratch, pot, stage)[0]):
                        later, left = divmod(scratch.places[at] >> 1, stages)
                        if scratch.places[at] & 1:
                            worth = banks[min(max(later - pot - behind + 1, 0), len(banks) - 1)]
                        elif later == pot and left == stage:
                            worth, stays = 0.0, stays + scratch.chances[at]
                        else:
                            worth = worths[max(least - later, 0), max(row + pot - later, 0), left]
                        total += scratch.chances[at] * worth
                    total /= 1 - stays
                    if not (short or row) or has_loops:
                        change = max(change, abs(total - worths[short, row, stage]) - total * 4e-16)
                    worths[short, row, stage] = total
