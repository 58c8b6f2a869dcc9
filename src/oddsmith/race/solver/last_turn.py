"""The tables of the end game, which depend on how many points are needed and not on the scores."""

from math import ceil, log
from typing import NamedTuple

import numpy as np

from oddsmith.model.progress import Progress
from oddsmith.race import referee
from oddsmith.race.referee import Terms
from oddsmith.race.solver.plan import Floats
from oddsmith.race.solver.turn import HIGH, OVERSHOT, Turn, middle
from oddsmith.race.turn_table import TurnTable
from oddsmith.race.until_bust import gathered

_MEANS = 40  # about how many times the mean gathered until a bust is out of all reach


class LastTurn(NamedTuple):
    """Tables by points needed and hand. The last row of each stands for every greater need.

    `holds` and `holds_rolling` are for a player past the target whose opponent needs that much
    with fresh dice, and to whom a bust means losing. From some need on, nobody would roll a hand
    that can bust, whatever a bust is worth, so these are the values of all the largest pots.
    """

    overtakes: Floats  # the opponent's chance, by `can_tie` first; 0 without a final round
    holds: Floats  # the chance of winning, with the choice of banking
    holds_rolling: Floats  # the same, rolling once more
    error: float


def gathering(
    terms: Terms, table: TurnTable, most_needed: int, progress: Progress, can_tie: bool = False
) -> Floats:
    """Return bounds on the best chance of banking 0 to `most_needed` more points, by hand.

    If the player `can_tie`, one unit less counts for half.
    """
    turn = Turn(table, most_needed, most_needed + 1, progress, terms.exact_finish)
    turn.bank[:], turn.worth[most_needed:] = -np.inf, _kept(terms, table)
    if terms.exact_finish:
        turn.worth[most_needed], turn.worth[most_needed + 1 :] = 1, OVERSHOT
    if can_tie:
        turn.bank[-1, : table.full if terms.forced_hot_dice else None] = 0.5
    turn.solve(most_needed)
    by_need = turn.roll[::-1]
    return np.concatenate([by_need[:1], by_need])  # needing nothing, one must still score


def _kept(terms: Terms, table: TurnTable) -> Floats:
    """Return by hand the chance that a pot which is large enough gets banked."""
    kept = np.ones((len(table.hands), 1))
    if terms.forced_hot_dice:
        kept[table.full] -= np.sum(table.losses(True), axis=0)[table.full]
    return kept


def going_far(terms: Terms, table: TurnTable, chance: float, progress: Progress) -> Floats:
    """Return the best chances of gathering, up to the first need that is rarer than `chance`."""
    needed = int(-log(chance) * gathered(table)[table.full]) + 1
    while True:
        best = middle(gathering(terms, table, needed, progress))[0].clip(0, 1)
        if best[-1].max() < chance:
            return best[: np.argmax(best.max(axis=1) < chance) + 1]
        needed *= 2


def going_out(terms: Terms, table: TurnTable, progress: Progress) -> Floats:
    """Return the chances of gathering, as far as a player could need to in order to go out."""
    return middle(gathering(terms, table, referee.pot_to_go_out(terms, 0), progress))[0].clip(0, 1)


def last_turn(terms: Terms, table: TurnTable, progress: Progress) -> LastTurn:
    """Return the end-game tables, carried on until the chance of overtaking is lost in rounding."""
    overtakes, error = np.zeros((1, 1, len(table.hands))), 0.0
    if terms.final_round:
        most_needed = ceil(max(table.most_points, _MEANS * gathered(table)[table.full]))
        while True:
            ties = (False, True)[: 1 + terms.split_ties]
            bounds = np.stack([gathering(terms, table, most_needed, progress, t) for t in ties])
            overtakes, error = middle(bounds)
            if bounds[:, -1, :, HIGH].max() <= 3 * error:
                break
            most_needed *= 2
        # The last row becomes 0, which is off by no more than its upper bound.
        overtakes, error = overtakes.clip(0, 1), 3 * error
        overtakes[:, -1] = 0

    needs = overtakes.shape[1]
    turn = Turn(table, needs, needs, progress)
    turn.bank[:], turn.worth[needs:] = (
        1 - overtakes[-1, :, table.full, None, None],
        _kept(terms, table),
    )
    if terms.forced_hot_dice:
        turn.bank[:, table.full] = -np.inf
    turn.solve(needs)
    holds_rolling, holding_error = middle(turn.roll)
    return LastTurn(overtakes, middle(turn.worth[:needs])[0], holds_rolling, error + holding_error)
