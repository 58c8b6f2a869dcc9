"""The fewest expected turns in which one player can reach the target.

The sweep maximises, so a turn is worth minus the turns that are still needed after it. Scores are
solved from the top. A bust leads back to the same score and a flood back to zero, and a root search
solves each of the two loops. With a streak rule, by which busts in a row cost a penalty, the values
after a penalty or a flood are guessed and iterated instead: see `guesses`.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from oddsmith.model.errors import NoAnswer
from oddsmith.model.machine import require_memory
from oddsmith.model.progress import Progress
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.race.solve.guesses import Guesser, enclose
from oddsmith.race.solve.search import RootSearch, begin, settled
from oddsmith.store.archive import Arrays
from oddsmith.turn.bounded import HIGH, LOW, BoundedTurn, middle
from oddsmith.turn.plan import Floats
from oddsmith.turn.sweep import ILLEGAL, OVERSHOT
from oddsmith.turn.table import TurnTable

_MOST_TURNS = 1e12
_ENDLESS = 1e80  # stands for infinitely many turns, where the target may never be reached
_TOLERANCE = 2e-14  # the relative tolerance of one search
_STREAK_WIDTH = 1e-12  # the relative width of the bounds around a guess


def solve_turns(terms: Terms, table: TurnTable, progress: Progress) -> Arrays:
    """Return the turns needed when about to roll, by busts, score and pot, and stage."""
    pots = max(terms.target / 2, terms.min_bank)
    needed = terms.streak * terms.target * pots * len(table.stages) * 8
    require_memory(needed, "Lower the target, or raise any floor.")
    solver = _TurnsSolver(terms, table, progress)
    if referee.has_streak(terms):
        is_solved = _solve_streak(solver)
    else:
        _solve(solver)
        is_solved = solver.needed[0, terms.zero, HIGH] < _MOST_TURNS
    if not is_solved:
        raise NoAnswer(
            "Reaching the target is impossible, or takes too many turns to count. "
            "Lower the target, the opening, the least bank or any penalty."
        )
    return {
        "rolls": solver.rolls,
        "places": solver.places,
        "errors": solver.errors,
        # From some scores, an exact finish cannot be reached at all.
        "endless": (solver.needed[0, :-2, LOW] >= _MOST_TURNS) & (not referee.has_streak(terms)),
    }


class _TurnsSolver:
    """The tables of one player's race, filled in a turn at a time."""

    def __init__(self, terms: Terms, table: TurnTable, progress: Progress) -> None:
        self.terms = terms
        self.table = table
        self.progress = progress
        self._goals = [referee.pot_to_go_out(terms, score) for score in range(terms.target)]
        self.places = np.cumsum([0, *(goal + 1 for goal in self._goals)])
        self.rolls = np.empty((terms.streak, self.places[-1], len(table.stages)))
        self.errors = np.zeros((terms.streak, terms.target))
        self.needed = np.zeros((terms.streak, terms.target + 2, 2))  # bounds, as a turn starts
        pots = self._goals[0] + 2
        self._turn = BoundedTurn(table, pots, pots, progress, terms.exact_finish)

    def scores(self) -> Iterator[int]:
        """Yield the scores from the top, each once its banks are filled in."""
        terms, turn = self.terms, self._turn
        for score, goal in reversed(list(enumerate(self._goals))):
            turn.bank[: terms.target - score] = -self.needed[0, score : terms.target, None, ::-1]
            turn.bank[: referee.least_bank(terms, score)] = ILLEGAL
            turn.bank[max(referee.most_bank(terms, score) + 1, 0) :] = ILLEGAL
            turn.bank[goal] = 0
            turn.bank[: goal + (not terms.exact_finish), turn.must_roll] = ILLEGAL
            turn.bank[goal + 1] = OVERSHOT  # which is looked at only for an exact finish
            yield score
            self.progress("Solving", (1 - score / terms.target) ** 2)

    def play(self, score: int, flooded: Floats, busted: Floats) -> Floats:
        """Return bounds on the turns needed, from those after a flood and after a bust."""
        if referee.after_flood(self.terms, score) == score:
            flooded = busted
        # Negating turns into worth swaps the lower and the upper bound.
        bust = -busted[::-1]
        flood = -flooded[::-1]
        self._turn.solve_to(self._goals[score] + self.terms.exact_finish, bust, flood)
        return 1 - self._turn.roll[0, self.table.start, ::-1]

    def keep(self, score: int, busts: int, needed: Floats) -> None:
        """Store the values of the turn that `play` solved last."""
        rows = slice(*self.places[score : score + 2])
        solved = 1 - self._turn.roll[: self._goals[score] + 1, :, ::-1]
        is_endless = solved[..., LOW] > _ENDLESS**0.5
        turns, self.errors[busts, score] = middle(np.where(is_endless[..., None], 0, solved))
        self.rolls[busts, rows] = np.where(is_endless, np.inf, turns)
        self.needed[busts, score] = needed


def _solve(solver: _TurnsSolver) -> None:
    """Fill in the solver's tables for a race with no streak rule."""
    searches = (RootSearch(), RootSearch())
    needed = solver.needed[0]

    def sweep(flooded: Floats) -> Floats:
        for score in solver.scores():
            guess = 2 * needed[score + 1] - needed[score + 2]
            play = partial(solver.play, score, flooded)
            solver.keep(score, 0, _settle(searches, play, guess, lambda _: 1.0))
        return np.array(needed[solver.terms.zero])

    if solver.table.floods:
        # Each turn adds its own search's slack, so this one must allow for as many as there are.
        _settle((RootSearch(), RootSearch()), sweep, np.zeros(2), lambda turns: 4 * turns)
    else:
        sweep(np.zeros(2))


def _solve_streak(solver: _TurnsSolver) -> bool:
    """Guess the turns needed after each flood and penalty, and return whether a guess held."""
    terms = solver.terms
    needed = solver.needed
    counts = range(solver.terms.streak)
    setbacks = [referee.after_bust(terms, s, counts[-1], False) for s in range(terms.target)]
    setbacks += [referee.after_bust(terms, terms.zero, busts, True) for busts in counts]
    left_with, busts_left = np.transpose(setbacks)
    is_doomed = _doomed(solver) if terms.exact_finish else np.zeros(needed.shape[:2], bool)
    is_guessed = ~is_doomed[busts_left, left_with]
    is_guessed[terms.target :] &= solver.table.floods

    def sweep(is_anchored: NDArray[np.bool_], guesses: Floats) -> Floats:
        guesses = np.where(is_guessed, guesses, 0) * np.ones((2, 1))
        for score in solver.scores():
            guesses[:, score] += is_anchored[score] * needed[0, score + 1]
            used = [score, *range(terms.target, len(setbacks))]
            after, *flooded = np.where(
                is_guessed[used], guesses[:, used].clip(0, _MOST_TURNS), _ENDLESS
            ).T
            for busts in reversed(counts):
                after = solver.play(score, flooded[busts], after)
                after = np.where(is_doomed[busts, score], _ENDLESS, after)
                solver.keep(score, busts, after)
        results = needed[busts_left, left_with].T
        results[:, : terms.target] -= is_anchored * needed[0, 1:-1].T
        return np.where(is_guessed, results, 0)

    for is_anchored in (~is_doomed[0, 1:-1], np.zeros(terms.target, bool)):
        play = partial(sweep, is_anchored)
        guesser = Guesser(np.zeros(len(setbacks)))
        turns = 1.0
        for goal in (1e-3, _STREAK_WIDTH):
            guesser.refine(partial(_middle_of, play), goal * turns)
            turns = needed[~is_doomed].max(initial=1)
        width = max(guesser.miss, _STREAK_WIDTH * turns)
        if width < 1e-3 and enclose(play, guesser.guess, width, 1e-15 * turns) is not None:
            return not is_doomed[0, terms.zero]
    return False


def _middle_of(play: Callable[[Floats], Floats], guess: Floats) -> Floats:
    return np.asarray(play(guess).mean(axis=0))


def _doomed(solver: _TurnsSolver) -> NDArray[np.bool_]:
    """Return, by busts and score, where no strategy is sure to land on the target in the end.

    Such a state is doomed. A state is safe if its turn can lead to a safe one, and need not risk a
    doomed one. Here `needed` is 0 for safe states and 1 for those in doubt, and any that stay in
    doubt are doomed.
    """
    terms, needed = solver.terms, solver.needed
    is_doomed = np.zeros(needed.shape[:2], bool)
    while True:
        needed[:, : terms.target] = np.where(is_doomed[:, : terms.target, None], _ENDLESS, 1)
        in_doubt = np.inf
        while in_doubt > (in_doubt := float(np.sum(needed == 1))):
            for score in solver.scores():
                for busts in range(terms.streak):
                    losses = (
                        referee.after_bust(terms, score, busts, f)[::-1] for f in (True, False)
                    )
                    if solver.play(score, *map(needed.__getitem__, losses))[HIGH] < 2 - 1e-13:
                        needed[busts, score] *= is_doomed[busts, score]
        if not in_doubt:
            return is_doomed
        is_doomed |= needed[..., LOW] > 0


def _settle(
    searches: tuple[RootSearch, RootSearch],
    play: Callable[[Floats], Floats],
    guess: Floats,
    slack: Callable[[float], float],
) -> Floats:
    """Return a lower and an upper bound on the number of turns that `play` reproduces."""
    for search, start in zip(searches, guess.tolist(), strict=True):
        begin(search, start, search.fall, _MOST_TURNS)
    while True:
        results = play(np.array([search.guess for search in searches]))
        ends = [
            settled(search, result, bias, _TOLERANCE * result * slack(result))
            for search, result, bias in zip(searches, results.tolist(), (-1, 1), strict=True)
        ]
        if all(ends):
            return results
