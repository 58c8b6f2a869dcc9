"""The tables of the end game, which depend on how many points are needed and not on the scores."""

from math import ceil, log
from typing import NamedTuple

import numpy as np

from oddsmith.model.progress import Progress
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.turn.bounded import HIGH, LOW, BoundedTurn, middle
from oddsmith.turn.plan import Floats
from oddsmith.turn.sweep import ILLEGAL, OVERSHOT
from oddsmith.turn.table import TurnTable
from oddsmith.turn.until_bust import gathered

_MOST_LEADS = 100_000  # changes of lead that are followed
_MEANS = 40  # about how many times the mean gathered until a bust is out of all reach


class LastTurn(NamedTuple):
    """Tables by points needed and stage. The last row of each stands for every greater need.

    `holds` and `holds_rolling` are for a player past the target whose opponent needs that much
    with fresh dice, and to whom a bust means losing. From some need on, nobody would make a roll
    that can bust, whatever a bust is worth, so these are the values of all the largest pots. They
    serve only where the turn `banks_large_pots`.

    If the round repeats, the first table of `overtakes` goes by the lead instead: it is the chance
    of one who could bank that far ahead, and rolls on.
    """

    overtakes: Floats  # the opponent's chance, by `last_table` first; 0 without a final round
    holds: Floats  # the chance of winning, with the choice of banking
    holds_rolling: Floats  # the same, rolling once more
    error: float


def gathering(
    terms: Terms,
    table: TurnTable,
    most_needed: int,
    progress: Progress,
    can_tie: bool = False,
    win: float = 1.0,
) -> Floats:
    """Return bounds on the best chance of banking 0 to `most_needed` more points, by stage.

    If the player `can_tie`, one unit less counts for half. An outright win counts for `win`.
    """
    last_pot = most_needed + terms.exact_finish
    turn = BoundedTurn(table, last_pot + 1, last_pot + 1, progress, terms.exact_finish)
    turn.bank[:], turn.bank[most_needed] = ILLEGAL, 1
    if can_tie:
        turn.bank[most_needed - 1] = 0.5
    if terms.exact_finish:
        turn.bank[last_pot] = OVERSHOT
    else:
        turn.bank[:, turn.must_roll] = ILLEGAL
    turn.solve_to(last_pot, win=win)
    return turn.roll[most_needed::-1]


def horizon(terms: Terms, table: TurnTable, chance: float, progress: Progress) -> Floats:
    """Return the best chance of gathering each amount, up to the first rarer than `chance`."""
    needed = int(-log(chance) * gathered(table)[table.start]) + 1
    while True:
        best = middle(gathering(terms, table, needed, progress, win=0))[0].max(axis=1)
        if best[-1] < chance:
            return np.asarray(best[: np.argmax(best < chance) + 1])
        needed *= 2


def going_out(terms: Terms, table: TurnTable, progress: Progress) -> Floats:
    """Return the chances of gathering, as far as a player could need to in order to go out."""
    return middle(gathering(terms, table, referee.pot_to_go_out(terms, 0), progress))[0].clip(0, 1)


def last_turn(terms: Terms, table: TurnTable, progress: Progress) -> LastTurn:
    """Return the end-game tables, carried on until the chance of overtaking is lost in rounding."""
    overtakes, error = np.zeros((1, 1, len(table.stages))), 0.0
    if terms.final_round:
        most_needed = ceil(max(table.most_points, _MEANS * gathered(table)[table.start]))
        hopeless = _winning_outright(table, progress)
        while True:
            ties = (False, True)[: 1 + terms.split_ties]
            bounds = np.stack([gathering(terms, table, most_needed, progress, t) for t in ties])
            overtakes, error = middle(bounds)
            if (bounds[:, -1, :, HIGH] - hopeless).max() <= 3 * error:
                break
            most_needed *= 2
        # The last row becomes the limit, which is off by no more than its upper bound.
        error *= 3
        if terms.repeats:
            overtakes, gap = middle(_chasing(terms, table, most_needed, hopeless, error, progress))
            error += gap
        overtakes = overtakes.clip(0, 1)
        overtakes[int(terms.repeats) :, -1] = hopeless

    needs = overtakes.shape[1]
    turn = BoundedTurn(table, needs, needs, progress)
    turn.bank[:] = 1 - overtakes[-1, :, table.start, None, None]
    turn.solve_to(needs - 1)
    holds_rolling, holding_error = middle(turn.roll)
    return LastTurn(overtakes, middle(turn.worth[:needs])[0], holds_rolling, error + holding_error)


def _chasing(
    terms: Terms, table: TurnTable, most: int, hopeless: Floats, doubt: float, progress: Progress
) -> Floats:
    """Return bounds on the tables of a final round that starts again whenever the lead changes.

    The bounds on the chaser's chance start at 0 and 1, and true bounds lead to true bounds.
    """
    turn = BoundedTurn(table, 2 * most + 1, 2 * most + 1, progress)
    on_board, leads = terms.zero + 1, range(most + 1)
    needs = [min(referee.pot_to_overtake(terms, on_board, on_board + n), most) for n in leads]
    tables = [referee.last_table(terms, on_board, on_board + lead) for lead in leads]
    chasers = np.tile([0.0, 1.0], (most + 1, 1))  # with fresh dice, by how far behind

    def solved(forced_lead: int, can_tie: bool) -> Floats:
        """Return rolling by pot, where the pot `most` is the least that overtakes."""
        ahead = np.minimum(np.arange(most + 1) + 1 + forced_lead, most)
        turn.bank[:most], turn.bank[most:] = ILLEGAL, 1 - chasers[ahead, None, ::-1]
        if can_tie:
            turn.bank[most - 1] = 0.5
        turn.bank[:, turn.must_roll] = ILLEGAL
        turn.solve_to(2 * most, win=1)
        return turn.roll.copy()

    def by_need(least_bank: int) -> Floats:
        kinds = [(lead, False) for lead in reversed(range(least_bank))]
        kinds += [(0, True)] * terms.split_ties
        return np.stack([solved(*kind)[most::-1] for kind in kinds])

    for _ in range(_MOST_LEADS):
        gap = np.ptp(chasers, axis=1).sum()  # the widest alone stays 1 where overtaking is sure
        chasers = by_need(referee.least_bank(terms, on_board))[tables, needs, table.start]
        chasers[-1] = hopeless[table.start], hopeless[table.start] + doubt
        if np.ptp(chasers, axis=1).sum() > 0.9999 * gap:
            break
    leading = solved(0, False)[None, most - 1 : 2 * most]
    return np.concatenate([leading, by_need(referee.least_bank(terms, terms.zero))])


def _winning_outright(table: TurnTable, progress: Progress) -> Floats:
    """Return by stage a lower bound on the chance of one who can win in no other way."""
    if not table.wins:
        return np.zeros(len(table.stages))
    turn = BoundedTurn(table, 1, 1, progress)
    turn.bank[:] = ILLEGAL
    turn.solve_to(0, win=1)
    return turn.roll[0, :, LOW].clip(0)
