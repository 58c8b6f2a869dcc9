"""The tables of the end game, which depend on how many points are needed and not on the scores."""

from collections.abc import Sequence
from math import ceil, log
from typing import NamedTuple

import numpy as np

from oddsmith.model.progress import Progress
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.race.solve.passed_chase import MOST_LEADS, chasing_with_piggyback
from oddsmith.store.archive import Arrays
from oddsmith.turn.bounded import HIGH, LOW, BoundedTurn, middle
from oddsmith.turn.plan import Floats
from oddsmith.turn.sweep import ILLEGAL, OVERSHOT
from oddsmith.turn.table import TurnTable
from oddsmith.turn.until_bust import gathered

_MEANS = 40  # about how many times the mean gathered until a bust is out of all reach


class LastTurn(NamedTuple):
    """Tables by points needed and stage. The last row of each stands for every greater need.

    `holds` and `holds_rolling` are for a player past the target whose opponent needs that much
    with fresh dice, and to whom a bust means losing. From some need on, nobody would make a roll
    that can bust, whatever a bust is worth, so these are the values of all the largest pots. They
    serve only where the turn `banks_large_pots`.

    If the round repeats, the first table of `overtakes` goes by the lead instead: it is the chance
    of one who could bank that far ahead, and rolls on. With piggyback as well, only the last goes
    by the need.
    """

    overtakes: Floats  # the chance in a last turn, by `last_table` first; 0 without a final round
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
    """Return the end-game tables of players who have the same dice."""
    return last_turns(terms, [table], progress)[0]


def last_turns(terms: Terms, tables: Sequence[TurnTable], progress: Progress) -> list[LastTurn]:
    """Return the end-game tables of each of two seats, or of one that stands for both."""
    if len(tables) > 1 and tables[0] == tables[1]:
        return last_turns(terms, tables[:1], progress) * 2
    overtakes, error = [np.zeros((1, 1, len(table.stages))) for table in tables], 0.0
    if terms.final_round:
        overtakes, error = _overtaking(terms, tables, progress)
    ends, needs = [], overtakes[0].shape[1]
    for seat, table in enumerate(tables):
        turn = BoundedTurn(table, needs, needs, progress)
        turn.bank[:] = 1 - overtakes[seat - 1][-1, :, -1, None, None]
        turn.solve_to(needs - 1)
        holds, (rolling, doubt) = middle(turn.worth[:needs])[0], middle(turn.roll)
        ends.append(LastTurn(overtakes[seat], holds, rolling, error + doubt))
    return ends


def named(ends: list[LastTurn]) -> Arrays:
    """Return each seat's tables by name, for storing."""
    parts = ((seat, *part) for seat, end in enumerate(ends) for part in end._asdict().items())
    return {f"{name} {seat}": np.asarray(table) for seat, name, table in parts}


def unnamed(tables: Arrays, seats: int) -> list[LastTurn]:
    """Return what `named` was given."""
    ends = (
        LastTurn._make(tables[f"{name} {n}"] for name in LastTurn._fields) for n in range(seats)
    )
    return [end._replace(error=float(end.error)) for end in ends]


def _overtaking(
    terms: Terms, tables: Sequence[TurnTable], progress: Progress
) -> tuple[list[Floats], float]:
    """Return each seat's `overtakes`, until the chance is lost in rounding, and their error."""
    most = ceil(max(max(each.most_points, _MEANS * gathered(each)[-1]) for each in tables))
    hopeless = [_winning_outright(table, progress) for table in tables]
    ties = (False, True)[: 1 + terms.split_ties]
    while True:
        bounds = [
            np.stack([gathering(terms, t, most, progress, tie) for tie in ties]) for t in tables
        ]
        errors = [middle(each)[1] for each in bounds]
        left = (
            (each[:, -1, :, HIGH] - least).max()
            for each, least in zip(bounds, hopeless, strict=True)
        )
        if max(left) <= 3 * max(errors):
            break
        most *= 2
    error = 3 * max(errors)  # the last row becomes the limit, which is off by no more than that
    if terms.repeats:
        limits = [(least[-1], least[-1] + error) for least in hopeless]
        if terms.far_lead:
            bounds = [chasing_with_piggyback(terms, tables[0], most, limits[0], progress)]
        else:
            bounds = _chasing(terms, tables, most, limits, progress)
        error += max(middle(each)[1] for each in bounds)
    overtakes = [middle(each)[0].clip(0, 1) for each in bounds]
    for table, least in zip(overtakes, hopeless, strict=True):
        table[int(terms.repeats and not terms.far_lead) :, -1] = least
    return overtakes, error


def _chasing(
    terms: Terms,
    tables: Sequence[TurnTable],
    most: int,
    hopeless: list[tuple[float, float]],
    progress: Progress,
) -> list[Floats]:
    """Return bounds on the tables of a final round that starts again whenever the lead changes.

    The bounds on the chaser's chance start at 0 and 1, and true bounds lead to true bounds.
    """
    turns = [BoundedTurn(table, 2 * most + 1, 2 * most + 1, progress) for table in tables]
    on_board, leads, seats = terms.zero + 1, range(most + 1), range(len(tables))
    needs = [min(referee.pot_to_overtake(terms, on_board, on_board + n), most) for n in leads]
    kinds = [referee.last_table(terms, on_board, on_board + lead) for lead in leads]
    chasers = np.tile([0.0, 1.0], (len(tables), most + 1, 1))  # with fresh dice, by how far behind

    def solved(seat: int, forced_lead: int, can_tie: bool) -> Floats:
        """Return rolling by pot, where the pot `most` is the least that overtakes."""
        turn, ahead = turns[seat], np.minimum(np.arange(most + 1) + 1 + forced_lead, most)
        turn.bank[:most], turn.bank[most:] = ILLEGAL, 1 - chasers[seat - 1, ahead, None, ::-1]
        if can_tie:
            turn.bank[most - 1] = 0.5
        turn.bank[:, turn.must_roll] = ILLEGAL
        turn.solve_to(2 * most, win=1)
        return turn.roll.copy()

    def by_need(seat: int, score: int) -> Floats:
        kinds = [(lead, False) for lead in reversed(range(referee.least_bank(terms, score)))]
        kinds += [(0, True)] * terms.split_ties
        return np.stack([solved(seat, *kind)[most::-1] for kind in kinds])

    for _ in range(MOST_LEADS):
        gap = np.ptp(chasers, axis=-1).sum()  # the widest alone stays 1 where overtaking is sure
        for seat in seats:
            chasers[seat] = by_need(seat, on_board)[kinds, needs, -1]
            chasers[seat, -1] = hopeless[seat]
        if np.ptp(chasers, axis=-1).sum() > 0.9999 * gap:
            break
    leading = [solved(seat, 0, False)[None, most - 1 : 2 * most] for seat in seats]
    return [np.concatenate([leading[seat], by_need(seat, terms.zero)]) for seat in seats]


def _winning_outright(table: TurnTable, progress: Progress) -> Floats:
    """Return by stage a lower bound on the chance of one who can win in no other way."""
    if not table.wins:
        return np.zeros(len(table.stages))
    turn = BoundedTurn(table, 1, 1, progress)
    turn.bank[:] = ILLEGAL
    turn.solve_to(0, win=1)
    return turn.roll[0, :, LOW].clip(0)
