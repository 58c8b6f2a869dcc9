"""The chance of winning a two-player race, with a proof of its error.

A pass solves every pair of scores, given guesses at the chances after a flood or a penalty. Passes
are repeated until the guesses converge. A last pass starts from lower and upper bounds on them, and
the bounds hold if its results lie within them. `docs/proofs.md` says why that is a proof.
"""

from collections.abc import Sequence
from functools import partial, reduce

import numpy as np
from numpy.typing import NDArray

from oddsmith.model.machine import require_memory
from oddsmith.model.progress import Progress
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.race.solve.duel.pairs import TOLERANCE
from oddsmith.race.solve.duel.passes import Passes, require_room
from oddsmith.race.solve.guesses import Guesser, enclose, hold, widened
from oddsmith.race.solve.last_turn import going_out, last_turns, named, unnamed
from oddsmith.store.archive import Arrays
from oddsmith.turn.plan import Floats, Integers
from oddsmith.turn.table import TurnTable

_WIDEST_GAP = 1.7e-9  # half of it, plus the rounding of the stored table, is under 1e-9
_FINEST_TOLERANCE = 4e-15
# Each attempt is the residual to aim at, how far to widen the guess into bounds, and the tolerance
# of the searches. Only long games need more than the first.
_FLOOD_ATTEMPTS = (
    (3e-10, 7e-10, TOLERANCE),
    (1e-12, 8e-10, _FINEST_TOLERANCE),
    *((4e-15, width, _FINEST_TOLERANCE) for width in (8e-10, 1e-8, 1e-7, 1e-6, 1e-5, 9e-5)),
)
_STREAK_WIDTH = 6e-10  # the first widening to try; it adds up over the penalties of a game
# Guesses settle slowest near the target, so those scores are swept again before a round, and before
# the proof. Each pair is the most that the trailer and the leader need, as shares of the target.
_FIRST_ENDGAMES = (0.12, 0.12), (0.12, 0.12), (0.3, 0.3)
_ENDGAME = 0.6, 0.33
_FINEST_WIDTH = 2e-14
_ROUNDING = 1e-15  # in adding a guess to its anchor
_MOST_CLOSING_ROUNDS = 60
_SAFE = 1e-6  # a chance of being overtaken that is too small to change a move

Proof = tuple[Floats, float]  # guessed bounds that hold, and the tolerance with which they did


def solve_duel(terms: Terms, tables: Sequence[TurnTable], progress: Progress) -> Arrays:
    """Return the solution of a two-player race, given the table of each seat's turn."""
    tables = tables[: 1 + terms.has_seats]
    require_room(terms, tables)
    ends = last_turns(terms, tables, progress)
    passes = Passes(terms, tables, ends, progress)
    if referee.has_streak(terms):
        simpler = terms._replace(streak=1, penalty=0)
        guess = passes.guess_from(Passes(simpler, tables, ends, progress, guesses_busts=True))
        proof = _prove_with_streak(passes, guess)
    else:
        proof = _prove_with_floods(passes) if any(t.floods for t in tables) else _prove(passes)
    guesses, tolerance = proof or _narrow_from_extremes(passes)
    error = passes.gap / 2
    if passes.gap > _WIDEST_GAP:  # store both bounds, since some positions may still be precise
        passes.bound(guesses, tolerance, both_sides=True)
        error = 0.0
    chances = {table: going_out(terms, table, progress) for table in dict.fromkeys(tables)}
    return {
        **passes.tables(),
        **named(ends),
        **{f"going_out {seat}": chances[table] for seat, table in enumerate(tables)},
        "error": np.array(error),
    }


def every_turn(
    terms: Terms, tables: Sequence[TurnTable], solved: Arrays, progress: Progress
) -> tuple[NDArray[np.uint32], Integers]:
    """Return what rolling and banking are worth all through a solved race, and an index to it.

    These are `Pass.worths` and `Pass.turns`.
    """
    tables = tables[: 1 + terms.has_seats]
    states = referee.states(terms)
    ends = unnamed(solved, len(tables))
    last_pots = solved["pots"].astype(np.int64)
    sizes = np.zeros((states, states, *last_pots.shape[1:]), np.int64)
    for seat, table in enumerate(tables):
        if table.banks_large_pots and not referee.wins_at_once(terms, seat, 2):
            # Unless the opponent piggybacks, a larger pot is always a little better.
            score, opponent = np.indices(last_pots[seat].shape)
            safe = np.argmax(ends[seat - 1].overtakes[-1, :, -1] < _SAFE) + opponent - score
            is_steady = [referee.may_piggyback(terms, score) for score in range(terms.target)]
            last_pots[seat] = np.where(
                is_steady, last_pots[seat], np.maximum(last_pots[seat], safe)
            )
        own = slice(seat * terms.streak, (seat + 1) * terms.streak)
        theirs = slice(states - own.stop, states - own.start)
        width = len(table.stages) + (len(table.stages) if referee.has_piggyback(terms) else 1)
        sizes[own, theirs] = (last_pots[seat] + 1) * width
    by_state = np.broadcast_to(np.repeat(last_pots, terms.streak, axis=0)[:, None], sizes.shape)
    turns = np.stack([np.cumsum(sizes).reshape(sizes.shape) - sizes, by_state], axis=-1)
    require_memory(4 * int(sizes.sum()), "Lower the target, or play by other strategies.")
    passes = Passes(terms, tables, ends, progress, guesses_busts=True)
    return passes.write_turns(solved["starts"].mean(axis=0), turns, int(sizes.sum())), turns


def _prove(passes: Passes) -> Proof:
    """Leave true bounds in `passes`, for a game in which nothing has to be guessed."""
    floods = np.ones((2, len(passes.first_guess())))
    passes.estimate(floods[0], TOLERANCE, "Solving")
    for tolerance in (TOLERANCE, _FINEST_TOLERANCE):
        passes.bound(floods, tolerance)
        if passes.gap <= _WIDEST_GAP:
            break
    return floods, tolerance


def _prove_with_floods(passes: Passes) -> Proof | None:
    """Leave true bounds in `passes` for a game with floods, or return None if none hold.

    The converged guess is widened into bounds. A pass returns them narrower, because the game may
    end without another flood.
    """
    guesser = Guesser(passes.first_guess())
    for goal, width, tolerance in _FLOOD_ATTEMPTS:
        guesser.refine(partial(_estimate, passes, guesser, goal), goal)
        bounds = widened(guesser.guess, width)
        if hold(bounds, passes.bound(bounds, tolerance)):
            return bounds, tolerance
    return None


def _prove_with_streak(passes: Passes, anchored: Floats) -> Proof | None:
    """Leave true bounds in `passes` for a game with a streak, or return None if none hold.

    Anchored guesses are tried first, since they converge sooner wherever scores tend to rise.
    """
    for is_anchored in (True, False):
        guess = anchored if is_anchored else passes.first_guess()
        width = _STREAK_WIDTH
        guesser = Guesser(reduce(passes.presolve_endgame, _FIRST_ENDGAMES, guess))
        while guesser.refine(partial(_presolve_and_estimate, passes, guesser), width / 2):
            guess = passes.presolve_endgame(guesser.guess, _ENDGAME)
            bounds = enclose(partial(passes.bound, tolerance=0), guess, width, _ROUNDING)
            if bounds is None:
                break
            if passes.gap <= _WIDEST_GAP or width == _FINEST_WIDTH:
                return bounds, 0
            width = max(width * _WIDEST_GAP / passes.gap / 2, _FINEST_WIDTH)
    return None


def _presolve_and_estimate(passes: Passes, guesser: Guesser, guess: Floats) -> Floats:
    guess = passes.presolve_endgame(guess, _ENDGAME) if guesser.rounds else guess
    return _estimate(passes, guesser, 0, guess)


def _estimate(passes: Passes, guesser: Guesser, goal: float, guess: Floats) -> Floats:
    # A pass need be only a little more precise than the guess that it is to make. But the proof
    # starts its searches from the last, and is quick only if those were as precise as its own.
    is_last = guesser.next_miss <= 100 * goal
    tolerance = max(goal / 30 if is_last else min(guesser.miss, 1) / 100, 1e-15)
    return passes.estimate(guess, tolerance, f"Solving, round {guesser.rounds + 1}")


def _narrow_from_extremes(passes: Passes) -> Proof:
    """Narrow bounds that start at 0 and 1, for a game in which play may go on for ever.

    A pass turns true bounds into true bounds, so they hold wherever this stops.
    """
    results = widened(np.full_like(passes.first_guess(), 0.5), 0.5)
    for _ in range(_MOST_CLOSING_ROUNDS):
        bounds = results
        results = passes.bound(results, TOLERANCE).clip(0, 1)
        if np.abs(results - bounds).max() <= 1e-5 * passes.gap + TOLERANCE:
            break
    return bounds, TOLERANCE
