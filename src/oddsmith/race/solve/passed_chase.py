"""A final round that repeats between two players, who may piggyback.

One who takes the pot is as far ahead as they were before the banker's turn. So a turn goes by the
gap that it starts with, which a bank hands back to the opponent, as well as by the lead so far.
From `Terms.far_lead` on, the opponent takes the pot whatever the lead, and neither matters more.
"""

import numpy as np

from oddsmith.model.progress import Progress
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.turn.bounded import HIGH, LOW, BoundedTurn
from oddsmith.turn.plan import Floats
from oddsmith.turn.sweep import ILLEGAL
from oddsmith.turn.table import TurnTable

MOST_LEADS = 100_000  # changes of lead that are followed


def chasing_with_piggyback(
    terms: Terms, table: TurnTable, most: int, hopeless: tuple[float, float], progress: Progress
) -> Floats:
    """Return bounds on the tables that `referee.last_place` points to.

    Nobody makes up `most` points but by a `hopeless` chance. The bounds start at 0 and 1, and true
    bounds lead to true bounds.
    """
    far = terms.far_lead
    most = max(most, far + 1)
    leads, ahead = np.arange(-most, far + 1), np.arange(1, far + 1)
    turn = BoundedTurn(table, len(leads), len(leads), progress)
    rolling = np.tile([0.0, 1.0], (far + 1, len(leads), len(table.stages), 1))  # by gap and lead

    def solved(gap: int, score: int) -> Floats:
        fresh = rolling[ahead, most - ahead, -1]
        fresh[-1, LOW], fresh[-1, HIGH] = 0, rolling[far, : most - far + 1, -1, HIGH].max()
        taken = rolling[1:, most + gap][:, table.passes]
        turn.bank[:], turn.bank[most] = ILLEGAL, 0.5 if terms.split_ties else ILLEGAL
        turn.bank[most + 1 :] = 1 - np.maximum(fresh[:, None], taken)[..., ::-1]
        turn.bank[leads + gap < referee.least_bank(terms, score)] = ILLEGAL
        turn.bank[:, turn.must_roll] = ILLEGAL
        turn.solve_to(len(leads) - 1, win=1)
        return turn.roll

    for _ in range(MOST_LEADS):
        doubt = np.ptp(rolling, axis=-1).sum()
        for gap in reversed(range(far + 1)):
            rolling[gap] = solved(gap, terms.zero + 1)
        rolling[:, 0, -1] = hopeless
        if np.ptp(rolling, axis=-1).sum() > 0.9999 * doubt:
            break
    off_board = [solved(gap, terms.zero).copy() for gap in range(far + 1)]
    by_need = rolling[far, (most + 1 - np.arange(len(leads))).clip(0)]
    return np.concatenate([rolling[:, ::-1], np.array(off_board)[:, ::-1], by_need[None]])
