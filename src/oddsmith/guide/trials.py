"""Trying a card on turns of a race, with the same dice each time, to see what it loses."""

from functools import cache
from pathlib import Path

import numpy as np

from oddsmith.kernels.compiling import compiled, version_of
from oddsmith.kernels.randomness import first_count
from oddsmith.model.machine import in_parallel
from oddsmith.race import play
from oddsmith.race.play.card import Rows
from oddsmith.race.play.choices import (
    BUST,
    CARD,
    OPTIMAL,
    VIEW,
    Seats,
    best_move,
    takes,
    turn_of,
    worth,
    worth_of_move,
)
from oddsmith.race.play.games import LOG_WIDTH
from oddsmith.race.play.match import RaceMatch
from oddsmith.race.play.rolls import POINTS, STAGE, Book, throw
from oddsmith.race.play.venue import Venue
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.turn.plan import Integers

# A turn is a view, and then these. The last two are of the card that was tried on it last.
NUMBER, PASSED, PASSED_STAGE, DICE, MOST_POT = range(VIEW, VIEW + 5)
_BATCH = 500  # games
MOST_ROLLS = 10_000  # in a turn


@cache
def _version() -> str:
    return play.version() + version_of([Path(__file__)])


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
    terms: Terms, book: Book, seats: Seats, turns: Integers, rolls: int, is_noted: bool
) -> float:
    """Return the sum of what the first seat's card loses in some turns, against the best moves.

    If `is_noted`, each turn gets a bit for each number of dice that could be left, and its top pot.
    """
    lost, full = 0.0, len(book.counts) - 1
    for view in turns:
        mine, best = turn_of(terms, seats, 0, CARD, view), turn_of(terms, seats, 0, OPTIMAL, view)
        pot, stage, dice, most_pot = view[PASSED], view[PASSED_STAGE], 0, 0
        if 0 < pot <= referee.most_passed(terms, mine.score):
            gain = worth(terms, book, seats, best, pot, stage, 0) - worth(
                terms, book, seats, best, 0, full, 0
            )
            is_taken = takes(terms, book, seats, mine, view, pot, stage) > 0
            lost += max(-gain if is_taken else gain, 0.0)
            pot, stage = (pot, stage) if is_taken else (0, full)
        count = first_count(2, view[NUMBER])
        for _ in range(rolls):
            roll, count = throw(book, stage, count), count + book.kinds.shape[1]
            move = best_move(terms, book, seats, mine, pot, roll)
            if move == BUST:
                break
            ideal = best_move(terms, book, seats, best, pot, roll)
            lost += worth_of_move(terms, book, seats, best, pot, ideal)
            lost -= worth_of_move(terms, book, seats, best, pot, move)
            for keep in range(book.rolls[roll, 0], book.rolls[roll, 1] if is_noted else 0):
                dice |= 1 << book.counts[book.keeps[keep, STAGE]]
                most_pot = max(most_pot, pot + book.keeps[keep, POINTS])
            pot, stage = pot + book.keeps[move >> 1, POINTS], book.keeps[move >> 1, STAGE]
            if move & 1:
                break
        if is_noted:
            view[DICE], view[MOST_POT] = dice, most_pot
    return lost


def lost(
    venue: Venue,
    seats: Seats,
    rows: Rows,
    turns: Integers,
    rolls: int = MOST_ROLLS,
    is_noted: bool = False,
) -> float:
    """Return what a card loses in some turns."""
    arguments = venue.terms, venue.book, seats._replace(cards=rows[None]), turns, rolls, is_noted
    return compiled(try_card, arguments, _version(), venue.options.progress)(*arguments)
