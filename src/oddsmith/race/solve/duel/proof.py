"""The chance of winning a two-player race, with a proof of its error.

Rounds over all the scores find the values. A last round finds bounds around them that reproduce
themselves. `docs/solver.md` says why the true values lie between those.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from oddsmith.model.machine import require_memory
from oddsmith.model.progress import Progress
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.race.solve.duel.blocks import has_piggyback
from oddsmith.race.solve.duel.rounds import Rounds, require_room
from oddsmith.race.solve.guesses import Guesser, enclose, hold, widened
from oddsmith.race.solve.last_turn import LastTurn, going_out, last_turn
from oddsmith.store.archive import Arrays
from oddsmith.turn.plan import Floats, Integers
from oddsmith.turn.table import TurnTable

_WIDEST_GAP = 1.7e-9  # half of it, plus the rounding of the stored table, is under 1e-9
_TOLERANCE = 1e-11  # of each search; the busts of a game add these up
_FINEST_TOLERANCE = 4e-15
# How nearly to guess, how far to widen the guess, and the tolerance. Only long games need a second.
_FLOOD_ATTEMPTS = (
    (1e-9, 5e-10, _TOLERANCE),
    (1e-12, 8e-10, _FINEST_TOLERANCE),
    *((4e-15, width, _FINEST_TOLERANCE) for width in (8e-10, 1e-8, 1e-7, 1e-6, 1e-5, 9e-5)),
)
_STREAK_WIDTH = 1e-10  # the first to try; the penalties of a game add these up
_REHEARSALS = (0.15, 0.15, 0.3)  # shares of the diagonals; together a tenth of a round
_FINEST_WIDTH = 2e-14
_ROUNDING = 1e-15  # in adding a guess to its anchor
_MOST_CLOSING_ROUNDS = 60
_SAFE = 1e-6  # a chance of being overtaken that is too small to change a move

Proof = tuple[Floats, float]  # guessed bounds that hold, and the tolerance with which they did


def solve_duel(terms: Terms, table: TurnTable, progress: Progress) -> Arrays:
    """Return the tables of a two-player race.

    Those of a streak are too many to keep. Only the turns that a piggyback can start are stored,
    and the others are replayed when they are asked for.
    """
    layers = referee.states(terms) if has_piggyback(terms) or not referee.has_streak(terms) else 0
    require_room(terms, table, layers)
    table = _pruned(terms, table)
    end = last_turn(terms, table, progress)
    rounds = Rounds(terms, table, end, layers, progress)
    if referee.has_streak(terms):
        proof = _prove_with_streak(rounds)
    else:
        proof = _prove_with_floods(rounds) if table.floods else _prove(rounds)
    guesses, tolerance = proof or _close_in(rounds)
    error = rounds.gap / 2
    if rounds.gap > _WIDEST_GAP:  # one figure will not do, since some positions may be precise
        rounds.bound(guesses, tolerance, both_sides=True)
        error = 0.0
    return {
        **rounds.tables(),
        "error": np.array(error),
        "end_error": np.array(end.error),
        "overtakes": end.overtakes,
        "holds": end.holds,
        "holds_rolling": end.holds_rolling,
        "going_out": going_out(terms, table, progress),
    }


def _pruned(terms: Terms, table: TurnTable) -> TurnTable:
    if terms.final_round or terms.exact_finish or has_piggyback(terms):
        return table
    return table.without_smaller_keeps()  # with more points one can play on as with fewer


def every_turn(
    terms: Terms, table: TurnTable, solved: Arrays, progress: Progress
) -> tuple[NDArray[np.uint32], Integers]:
    """Return what rolling and banking are worth all through a solved race, a turn at a time."""
    end = LastTurn(solved["overtakes"], solved["holds"], solved["holds_rolling"], 0.0)
    last_pots, stages = solved["pots"].astype(np.int64), len(table.stages)
    if terms.final_round and table.banks_large_pots:
        # Unless the opponent piggybacks, a larger pot is always a little better
        score, opponent = np.indices(last_pots.shape)
        safe = np.argmax(end.overtakes[-1, :, -1] < _SAFE) + opponent - score
        is_steady = [referee.may_piggyback(terms, score) for score in range(terms.target)]
        last_pots = np.where(is_steady, last_pots, np.maximum(last_pots, safe))
    last_pots = np.broadcast_to(last_pots, (*[referee.states(terms)] * 2, *last_pots.shape))
    sizes = (last_pots + 1) * (stages + (stages if has_piggyback(terms) else 1))
    turns = np.stack([np.cumsum(sizes).reshape(sizes.shape) - sizes, last_pots], axis=-1)
    require_memory(4 * int(sizes.sum()), "Lower the target, or play by other strategies.")
    rounds = Rounds(terms, _pruned(terms, table), end, 0, progress, is_solved=True)
    return rounds.write_turns(solved["starts"].mean(axis=0), turns, int(sizes.sum())), turns


def _prove(rounds: Rounds) -> Proof:
    """Leave true bounds in `rounds`, for a game in which nothing has to be guessed."""
    floods = np.ones((2, len(rounds.first_guess())))
    rounds.estimate(floods[0], _TOLERANCE, "Solving")
    for tolerance in (_TOLERANCE, _FINEST_TOLERANCE):
        rounds.bound(floods, tolerance)
        if rounds.gap <= _WIDEST_GAP:
            break
    return floods, tolerance


def _prove_with_floods(rounds: Rounds) -> Proof | None:
    """Do the same where floods are possible, by widening the guess until it holds its result.

    A widening comes back narrower, because the game may end without another flood.
    """
    guesser = Guesser(rounds.first_guess())
    for goal, width, tolerance in _FLOOD_ATTEMPTS:
        guesser.refine(partial(_estimate, rounds, guesser, goal), goal)
        bounds = widened(guesser.guess, width)
        if hold(bounds, rounds.bound(bounds, tolerance)):
            return bounds, tolerance
    return None


def _prove_with_streak(rounds: Rounds) -> Proof | None:
    """Do the same with a streak. Anchors speed up any game in which scores tend to rise."""
    for is_anchored in (True, False):
        guesser, width = Guesser(rounds.first_guess(is_anchored)), _STREAK_WIDTH
        while guesser.refine(partial(_rehearse_and_estimate, rounds, guesser), 15 * width):
            bounds = enclose(partial(rounds.bound, tolerance=0), guesser.guess, width, _ROUNDING)
            if bounds is None:
                break
            if rounds.gap <= _WIDEST_GAP or width == _FINEST_WIDTH:
                return bounds, 0
            width = max(width * _WIDEST_GAP / rounds.gap / 2, _FINEST_WIDTH)
    return None


def _rehearse_and_estimate(rounds: Rounds, guesser: Guesser, guess: Floats) -> Floats:
    # Guesses settle slowest where both players are near the target, and turns there are short.
    for share in _REHEARSALS:
        guess = rounds.rehearse(guess, share)
    return _estimate(rounds, guesser, 0, guess)


def _estimate(rounds: Rounds, guesser: Guesser, goal: float, guess: Floats) -> Floats:
    # A round need be only a little more precise than the guess that it is to make.
    tolerance = max(min(guesser.miss, 1) / 1000, goal / 100, 1e-15)
    return rounds.estimate(guess, tolerance, f"Solving, round {guesser.rounds + 1}")


def _close_in(rounds: Rounds) -> Proof:
    """Play may go on for ever. Close in from 0 and 1: true bounds lead to true bounds."""
    results = widened(np.full_like(rounds.first_guess(), 0.5), 0.5)
    for _ in range(_MOST_CLOSING_ROUNDS):
        bounds, results = results, rounds.bound(results, _TOLERANCE).clip(0, 1)
        if np.abs(results - bounds).max() <= 1e-5 * rounds.gap + _TOLERANCE:
            break
    return bounds, _TOLERANCE
