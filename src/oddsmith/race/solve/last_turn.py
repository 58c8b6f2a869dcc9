"""The tables of the end game, which depend on how many points are needed and not on the scores.

In a final round, each other player has a last turn in which to overtake the leader. If the round
repeats, whoever overtakes becomes the leader, and is chased in turn. A player's need is the points
that they still have to gather.
"""

from collections.abc import Iterator, Sequence
from math import ceil, log
from typing import NamedTuple

import numpy as np

from oddsmith.model.progress import Progress
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.store.archive import Arrays, Tables
from oddsmith.turn.bounded import HIGH, LOW, BoundedTurn, middle
from oddsmith.turn.plan import Floats
from oddsmith.turn.sweep import ILLEGAL, OVERSHOT
from oddsmith.turn.table import TurnTable
from oddsmith.turn.until_bust import gathered

_MEANS = 40  # no turn gathers this many times the mean before a bust, to within rounding
_MOST_LEADS = 100_000  # changes of lead that are followed


class LastTurn(NamedTuple):
    """Tables by points needed and stage. The last row of each stands for every greater need.

    `holds` and `holds_rolling` are for a player who is past the target and loses by a bust. They
    are indexed by what the opponent would need with fresh dice. From some need on, nobody would
    make a roll that can bust, whatever a bust is worth, so they give the values of all the largest
    pots. They are used only where the turn `banks_large_pots`.

    If the round repeats, the first table of `overtakes` is indexed by the lead instead: it is the
    chance of a player who could bank that far ahead, and rolls on. With piggyback as well, only the
    last table is indexed by the need.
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
    """Return by need and stage the best chance of banking, for any need up to the target."""
    return middle(gathering(terms, table, referee.pot_to_go_out(terms, 0), progress))[0].clip(0, 1)


def last_turns(terms: Terms, tables: Sequence[TurnTable], progress: Progress) -> list[LastTurn]:
    """Return the end-game tables of each of two seats, or of one that stands for both."""
    if len(tables) > 1 and tables[0] == tables[1]:
        return last_turns(terms, tables[:1], progress) * 2
    overtakes = [np.zeros((1, 1, len(table.stages))) for table in tables]
    error = 0.0
    if terms.final_round:
        overtakes, error = _overtaking(terms, tables, progress)
    ends = []
    needs = overtakes[0].shape[1]
    for seat, table in enumerate(tables):
        turn = BoundedTurn(table, needs, needs, progress)
        turn.bank[:] = 1 - overtakes[seat - 1][-1, :, -1, None, None]
        turn.solve_to(needs - 1)
        holds = middle(turn.worth[:needs])[0]
        (rolling, doubt) = middle(turn.roll)
        ends.append(LastTurn(overtakes[seat], holds, rolling, error + doubt))
    return ends


def named(ends: list[LastTurn]) -> Arrays:
    """Return each seat's tables by name, for storing."""
    parts = ((seat, *part) for seat, end in enumerate(ends) for part in end._asdict().items())
    return {f"{name} {seat}": np.asarray(table) for seat, name, table in parts}


def unnamed(tables: Tables, seats: int) -> list[LastTurn]:
    """Return the `LastTurn` of each seat, from the tables that `named` made."""
    ends = (
        LastTurn._make(tables[f"{name} {n}"].copy() for name in LastTurn._fields)
        for n in range(seats)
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
            bounds = [_chasing_with_piggyback(terms, tables[0], most, limits[0], progress)]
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
    """Return bounds on the `overtakes` of a final round that repeats, with no piggyback.

    `hopeless` has each seat's bounds on winning from `most` or more points behind.
    """
    turns = [BoundedTurn(table, 2 * most + 1, 2 * most + 1, progress) for table in tables]
    on_board = terms.zero + 1
    leads = range(most + 1)
    seats = range(len(tables))
    needs = [min(referee.pot_to_overtake(terms, on_board, on_board + n), most) for n in leads]
    kinds = [referee.last_table(terms, on_board, on_board + lead) for lead in leads]
    chasers = np.tile([0.0, 1.0], (len(tables), most + 1, 1))  # with fresh dice, by how far behind

    def solved(seat: int, forced_lead: int, can_tie: bool) -> Floats:
        """Return rolling by pot, where the pot `most` is the least that overtakes."""
        turn = turns[seat]
        ahead = np.minimum(np.arange(most + 1) + 1 + forced_lead, most)
        turn.bank[:most], turn.bank[most:] = ILLEGAL, 1 - chasers[seat - 1, ahead, None, ::-1]
        if can_tie:
            turn.bank[most - 1] = 0.5
        turn.bank[:, turn.must_roll] = ILLEGAL
        turn.solve_to(2 * most, win=1)
        return turn.roll.copy()

    def by_need(seat: int, score: int) -> Floats:
        kinds = [(lead, False) for lead in reversed(range(referee.least_bank(terms, score)))]
        if terms.split_ties:
            kinds.append((0, True))
        return np.stack([solved(seat, *kind)[most::-1] for kind in kinds])

    for _ in _while_narrowing(chasers):
        for seat in seats:
            chasers[seat] = by_need(seat, on_board)[kinds, needs, -1]
            chasers[seat, -1] = hopeless[seat]
    leading = [solved(seat, 0, False)[None, most - 1 : 2 * most] for seat in seats]
    return [np.concatenate([leading[seat], by_need(seat, terms.zero)]) for seat in seats]


def _chasing_with_piggyback(
    terms: Terms, table: TurnTable, most: int, hopeless: tuple[float, float], progress: Progress
) -> Floats:
    """Return bounds on the `overtakes` of a final round that repeats, with piggyback.

    A player who piggybacks has the lead that they had before the banker's turn. So a turn depends
    on the gap that it starts with, which a bank hands back to the opponent, as well as on the lead
    so far. From `Terms.far_lead` on, the opponent piggybacks whatever the lead, so larger gaps and
    leads are alike. `hopeless` bounds the chance of winning from `most` points behind.
    `referee.last_place` gives the indices into the result.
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

    for _ in _while_narrowing(rolling):
        for gap in reversed(range(far + 1)):
            rolling[gap] = solved(gap, terms.zero + 1)
        rolling[:, 0, -1] = hopeless
    off_board = [solved(gap, terms.zero).copy() for gap in range(far + 1)]
    by_need = rolling[far, (most + 1 - np.arange(len(leads))).clip(0)]
    return np.concatenate([rolling[:, ::-1], np.array(off_board)[:, ::-1], by_need[None]])


def _while_narrowing(bounds: Floats) -> Iterator[None]:
    """Yield for as long as the caller's passes narrow some bounds, which it changes in place.

    The bounds on a chaser's chance start at 0 and 1, and true bounds lead to true bounds. Their
    widths are summed, since the widest alone stays 1 where overtaking is sure.
    """
    for _ in range(_MOST_LEADS):
        width = np.ptp(bounds, axis=-1).sum()
        yield
        if np.ptp(bounds, axis=-1).sum() > 0.9999 * width:
            return


def _winning_outright(table: TurnTable, progress: Progress) -> Floats:
    """Return for each stage a lower bound on the chance of an instant win, never banking."""
    if not table.wins:
        return np.zeros(len(table.stages))
    turn = BoundedTurn(table, 1, 1, progress)
    turn.bank[:] = ILLEGAL
    turn.solve_to(0, win=1)
    return turn.roll[0, :, LOW].clip(0)
