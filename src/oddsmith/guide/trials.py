"""Trying a card on turns of a race, with the same dice each time, to see what it loses."""

from collections.abc import Callable, Sequence
from functools import cache
from math import ceil
from pathlib import Path

import numpy as np

from oddsmith.kernels.compiling import compiled, version_of
from oddsmith.kernels.randomness import first_count
from oddsmith.model.goal import MOST_PLAYERS
from oddsmith.model.machine import in_parallel
from oddsmith.model.solution import Solution
from oddsmith.race import play
from oddsmith.race.play.card import Rows
from oddsmith.race.play.choices import (
    BUST,
    CARD,
    OPTIMAL,
    PLAN,
    ROUND,
    SEAT,
    VIEW,
    Seats,
    best_move,
    gain_of_taking,
    takes,
    turn_of,
    worth_of_move,
)
from oddsmith.race.play.context import MatchContext
from oddsmith.race.play.games import LOG_WIDTH
from oddsmith.race.play.match import RaceMatch
from oddsmith.race.play.rolls import POINTS, STAGE, RollTable, throw
from oddsmith.race.play.tables import Table, joined, with_table
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.turn.plan import Integers

# A turn is a view, and then these. The last two are of the card that was tried on it last.
NUMBER, PASSED, PASSED_STAGE, DICE, MOST_POT = range(VIEW, VIEW + 5)
_BATCH = 500  # games
_VERY_GOOD = 1.5  # times the mean score
MOST_ROLLS = 10_000  # in a turn


@cache
def _version() -> str:
    return play.version() + version_of([Path(__file__)])


def top_score(context: MatchContext) -> int:
    """Return the target, or else a very good score for the rounds, as the tables count scores."""
    race = context.race
    if not race.rounds:
        return context.terms.target
    on_board = race.position({"score": [context.unit] * race.players})
    a_turn = max(float(Solution(race, "points", on_board, context.options).value) / context.unit, 1)
    return context.terms.zero + ceil(_VERY_GOOD * max(race.rounds, 2) * a_turn)


def sampled_turns(match: RaceMatch, seat: int | None, games: range, rolls_a_game: int) -> Integers:
    """Return how each turn of a seat, or of any, starts in some games."""
    match.prepare(len(games))

    def sample(first: int) -> Integers:
        batch = range(first, min(first + _BATCH, games.stop))
        notes = match.run(1, batch, log=np.zeros((len(batch) * rolls_a_game, LOG_WIDTH), np.int64))
        log = notes.log[: notes.state[1]]
        ends_turn = (log[:, -2] > 0) & (log[:, -1] & 1 > 0)  # a bank or a bust
        starts = log[np.append(True, ends_turn[:-1])]
        return np.asarray(starts if seat is None else starts[starts[:, VIEW] == seat])

    return np.concatenate(list(in_parallel(sample, games[::_BATCH])))


def try_card(
    terms: Terms, rolls: RollTable, seats: Seats, turns: Integers, most_rolls: int, is_noted: bool
) -> float:
    """Return the sum of what the first seat's card loses in some turns, against the best moves.

    If `is_noted`, each turn gets a bit for each number of dice that could be left, and its top pot.
    """
    lost, full = 0.0, len(rolls.counts) - 1
    for view in turns:
        mine, best = turn_of(terms, seats, 0, CARD, view), turn_of(terms, seats, 0, OPTIMAL, view)
        pot, stage, dice, most_pot = view[PASSED], view[PASSED_STAGE], 0, 0
        if 0 < pot <= referee.most_passed(terms, mine.score):
            gain = gain_of_taking(terms, rolls, seats, best, pot, stage)
            is_taken = takes(terms, rolls, seats, mine, view, pot, stage) > 0
            lost += max(-gain if is_taken else gain, 0.0)
            pot, stage = (pot, stage) if is_taken else (0, full)
        else:
            pot, stage = 0, full
        count = first_count(2, view[NUMBER])
        for _ in range(most_rolls):
            roll, count = throw(rolls, stage, count), count + rolls.kinds.shape[1]
            move = best_move(terms, rolls, seats, mine, pot, roll)
            if move == BUST:
                break
            ideal = best_move(terms, rolls, seats, best, pot, roll)
            lost += worth_of_move(terms, rolls, seats, best, pot, ideal)
            lost -= worth_of_move(terms, rolls, seats, best, pot, move)
            for keep in range(rolls.spans[roll, 0], rolls.spans[roll, 1] if is_noted else 0):
                dice |= 1 << rolls.counts[rolls.keeps[keep, STAGE]]
                most_pot = max(most_pot, pot + rolls.keeps[keep, POINTS])
            pot, stage = pot + rolls.keeps[move >> 1, POINTS], rolls.keeps[move >> 1, STAGE]
            if move & 1:
                break
        if is_noted:
            view[DICE], view[MOST_POT] = dice, most_pot
    return lost


def lost(
    context: MatchContext,
    by_seat: Sequence[Seats],
    rows: Rows,
    turns: Integers,
    most_rolls: int = MOST_ROLLS,
    is_noted: bool = False,
) -> float:
    """Return what a card loses in some turns. `by_seat` has one entry if all roll the same dice."""

    def lost_in(seat: int, turns: Integers) -> float:
        seats = by_seat[seat]._replace(cards=rows[None])
        arguments = context.terms, context.seated(seat).rolls, seats, turns, most_rolls, is_noted
        return compiled(try_card, arguments, _version(), context.options.progress)(*arguments)

    if len(by_seat) == 1:
        return lost_in(0, turns)
    total = 0.0
    for seat in range(len(by_seat)):
        is_own = turns[:, SEAT] == seat
        own = turns[is_own]
        total += lost_in(seat, own)
        if is_noted:
            turns[is_own] = own
    return total


def with_best_turns(
    by_seat: Sequence[Seats], turns: Integers, solve: Callable[[Integers], Table], together: int
) -> list[Seats]:
    """Return strategies with the best play of some turns, which get their keys in it as `PLAN`.

    `solve` is given at most so many turns together, all of one round and seat.
    """
    when = turns[:, ROUND] * MOST_PLAYERS + turns[:, SEAT]
    groups = (np.flatnonzero(when == each) for each in np.unique(when))
    parts = [
        part for group in groups for part in np.array_split(group, ceil(len(group) / together))
    ]
    turns[np.concatenate(parts), PLAN] = np.arange(len(turns))
    table = joined(list(in_parallel(lambda part: solve(turns[part]), parts)))
    return [with_table(seats, OPTIMAL, table) for seats in by_seat]
