"""A card: a way of playing a race that fits on a page, as rows of amounts by the dice left.

Column 0 of a row says whether the card uses it. Amounts are in units, and may be fractions.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.kernels.compiling import inlined
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms

Rows = NDArray[np.float64]

(
    BANK,  # the least pot to bank
    TRAILING,  # more unless ahead
    BEHIND,  # more for each step behind
    LATE,  # and more again, once the end is near
    AHEAD,  # less for each step ahead
    RICH,  # less for each step of one's own score
    STILL_BEHIND,  # do not bank if that leaves one further behind than this
    QUIET_BANK,  # a lower pot that will do, while it is too small to piggyback on
    OPENING_BANK,
    STREAK_BANK,  # when one more bust brings the penalty
    THEY_NEAR,  # do not stop short while the leader is within this of the target
    ROLL_FOR_IT,  # do not stop within this of the target
    STOP_SHORT,  # do stop within this of the target
    HAND_OVER,  # the same, where a piggyback would carry the next player to the target
    OUT_LEAD,  # the least lead on which to start a final round, or to bank in the last round
    OUT_HEAD,  # the same from before this turn, which is what counts against a piggyback
    SURE_BANK,  # the least pot at which a keep that banks beats any that rolls on, hot dice apart
    SPOIL,  # and hot dice too, if it gives up no more than `SPARE`
    BONUS,  # what the dice left count for, in choosing a keep to roll on with
    PRESSED_BONUS,  # with a large pot, off the board, or behind once the end is near
    TAKE,  # the least amount to piggyback on
    TAKE_APART,  # less for each step between the scores
    PRESSED_TAKE,
    LAST_TAKE,
    TAKE_NEAR,  # do not piggyback with no more than this still to gather
    TAKE_OUT,  # nor, before a last turn, if that leaves no more than this
    MARKS,  # not by the dice left: see below
) = range(27)
# A lead that counts; the leader's score, or the rounds left, near the end; a lone die's points.
STEP, NEAR, SPARE = range(3)
NEVER = 1e9


@dataclass(frozen=True, eq=False)
class Card:
    """A card as a strategy."""

    rows: Rows


class Standing(NamedTuple):
    """What a card looks at, besides the pot and the dice."""

    score: int
    mark: int  # the highest score of the others; one's own if there are none
    busts: int
    is_last: bool
    wins_at_once: bool  # on banking to the target
    rounds_left: int  # counting this one; 0 in a race to a target


@inlined
def _steps(rows: Rows, lead: int) -> int:
    return max(int(lead / rows[MARKS, STEP] + 1e-9), 0)


@inlined
def _is_late(rows: Rows, at: Standing) -> bool:
    if at.rounds_left:
        return bool(at.rounds_left <= rows[MARKS, NEAR])
    return bool(at.mark >= rows[MARKS, NEAR])


@inlined
def _is_pressed(terms: Terms, rows: Rows, at: Standing) -> bool:
    is_chasing = _is_late(rows, at) and at.mark > at.score
    return bool(is_chasing or not referee.on_board(terms, at.score))


@inlined
def wants_to_bank(terms: Terms, rows: Rows, at: Standing, pot: int, left: int) -> bool:
    """Return whether the card would bank, if that is legal."""
    need = terms.target - at.score - pot
    lead = at.score - at.mark  # before this turn
    if at.is_last:
        return at.score + pot > at.mark
    if need <= 0 and at.wins_at_once:
        return True
    if need <= 0:
        may_be_taken = referee.may_piggyback(terms, at.mark)
        if rows[OUT_HEAD, 0] and may_be_taken and lead < rows[OUT_HEAD, left]:
            return False
        return bool(not rows[OUT_LEAD, 0] or lead + pot >= rows[OUT_LEAD, left])
    if at.rounds_left == 1 and rows[OUT_LEAD, 0] and lead + pot < rows[OUT_LEAD, left]:
        return False
    if rows[HAND_OVER, 0] and at.mark + pot + 1 >= terms.target and need <= rows[HAND_OVER, left]:
        return True
    is_trailing = not terms.final_round or at.mark > at.score + pot
    if rows[THEY_NEAR, 0] and is_trailing and terms.target - at.mark <= rows[THEY_NEAR, left]:
        return False
    if rows[ROLL_FOR_IT, 0] and need <= rows[ROLL_FOR_IT, left]:
        return False
    if rows[STOP_SHORT, 0] and need <= rows[STOP_SHORT, left]:
        return True
    if rows[STREAK_BANK, 0] and at.busts + 1 == terms.streak:
        return bool(pot >= rows[STREAK_BANK, left])
    if rows[OPENING_BANK, 0] and not referee.on_board(terms, at.score):
        return bool(pot >= rows[OPENING_BANK, left])
    is_quiet = rows[QUIET_BANK, 0] != 0 and rows[QUIET_BANK, left] <= pot <= rows[TAKE, left]
    if is_quiet and not _is_late(rows, at):
        return True
    if rows[STILL_BEHIND, 0] and at.mark - at.score - pot > rows[STILL_BEHIND, left]:
        return False
    late = rows[LATE, 0] * rows[LATE, left] * _is_late(rows, at)
    least = rows[BANK, left] + rows[TRAILING, 0] * rows[TRAILING, left] * (at.score <= at.mark)
    least += _steps(rows, -lead) * (rows[BEHIND, 0] * rows[BEHIND, left] + late)
    least -= _steps(rows, lead) * rows[AHEAD, 0] * rows[AHEAD, left]
    least -= _steps(rows, at.score - terms.zero) * rows[RICH, 0] * rows[RICH, left]
    return bool(pot >= least - 1e-9)


@inlined
def preference(
    terms: Terms, rows: Rows, at: Standing, pot: int, left: int, is_legal: bool, banks: int
) -> float:
    """Return how much the card likes a keep, from 0 to 1.

    Keeps are in tiers, and within one they go by points, plus a bonus for those that roll on.
    """
    would_bank = is_legal and wants_to_bank(terms, rows, at, pot, left)
    is_hot = left == rows.shape[1] - 2  # a row has a column for each number of dice, and two more
    if would_bank != (banks > 0):
        return 0.0
    if banks:
        is_out = referee.is_out(terms, at.score + pot)
        tier, worth = 1 + (is_out or not rows[SURE_BANK, 0] or pot >= rows[SURE_BANK, left]), 0.0
        if is_hot or at.is_last or (is_out and at.wins_at_once):
            tier = 4
        elif rows[SPOIL, 0] and (is_out or pot >= max(rows[SPOIL, left], at.mark + 1 - at.score)):
            tier, worth = 3, rows[MARKS, SPARE] + 0.5
        return float(tier / 8 + (pot + worth) * 2.0**-30)
    is_pressed = _is_pressed(terms, rows, at) or pot >= rows[MARKS, STEP]
    row = PRESSED_BONUS if rows[PRESSED_BONUS, 0] and is_pressed else BONUS
    return float((1 + 2 * is_hot) / 8 + (pot + rows[row, 0] * rows[row, left]) * 2.0**-30)


@inlined
def wants_to_take(terms: Terms, rows: Rows, at: Standing, passed: int, left: int) -> bool:
    """Return whether the card would piggyback."""
    need = max(terms.target, at.mark + (1 if at.is_last else rows[MARKS, STEP])) - at.score
    if rows[TAKE_NEAR, 0] and need <= rows[TAKE_NEAR, left]:
        return False
    short = terms.target - at.score - passed
    if rows[TAKE_OUT, 0] and not at.is_last and short <= rows[TAKE_OUT, left]:
        return False
    if rows[LAST_TAKE, 0] and at.is_last:
        return bool(passed >= rows[LAST_TAKE, left])
    if rows[PRESSED_TAKE, 0] and _is_pressed(terms, rows, at):
        return bool(passed >= rows[PRESSED_TAKE, left])
    less = _steps(rows, abs(at.mark - at.score)) * rows[TAKE_APART, 0] * rows[TAKE_APART, left]
    less *= not at.is_last
    return bool(rows[TAKE, 0] and passed >= rows[TAKE, left] - less - 1e-9)


def most_to_take(rows: Rows) -> Rows:
    """Return by the dice left an amount past which no choice about piggybacking changes."""
    used = [rows[row] * rows[row, 0] for row in (PRESSED_TAKE, LAST_TAKE)]
    return np.asarray(np.max([rows[TAKE] + NEVER * (not rows[TAKE, 0]), *used], axis=0))
