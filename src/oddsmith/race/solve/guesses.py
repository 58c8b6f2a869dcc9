"""Fixed-point iteration for the values after a flood or a penalty.

Those setbacks lead to lower scores, which a solver reaches later. So each round of solving starts
from a guess at their values, and gives a result for them. The miss is the result less the guess.
Guessed bounds hold, and so are proven, if their results lie within them.
"""

from collections.abc import Callable

import numpy as np

from oddsmith.turn.plan import Floats

_MOST_REMEMBERED = 6_000_000  # floats of history, so short vectors remember more rounds
_LEAST_MEMORY, _MOST_MEMORY = 15, 100  # rounds that the next guess is mixed from
_MOST_ROUNDS = 400
_DIVERGED = 1e9  # a guess this many times larger than its result is discarded


class Guesser:
    """Anderson acceleration: the next guess is the mix of past results whose misses cancel best.

    A guess may have several `rows` that go through the same linear map. Each row is then mixed from
    the history of them all.
    """

    def __init__(self, guess: Floats, rows: int = 1) -> None:
        self._rows = rows
        self.guess = guess
        self.miss = np.inf
        self.rounds = 0
        self.next_miss = np.inf
        """By about how much the guess will miss, if the misses go on falling as they have."""
        self._memory = min(max(_MOST_REMEMBERED // (guess.size or 1), _LEAST_MEMORY), _MOST_MEMORY)
        self._results: list[Floats] = []
        self._misses: list[Floats] = []
        self._least_miss = np.inf
        self._stalled = 0
        self._mix = np.zeros(0)

    @property
    def is_stuck(self) -> bool:
        """Whether more rounds are unlikely to help."""
        return self._stalled >= max(12, self._memory // 2) or self.rounds >= _MOST_ROUNDS

    def learn(self, result: Floats) -> None:
        """Record the result of the current guess, and make the next guess."""
        self._results = [*self._results[1 - self._memory :], result.reshape(self._rows, -1)]
        self._misses = [
            *self._misses[1 - self._memory :],
            (result - self.guess).reshape(self._rows, -1),
        ]
        before = self.miss
        self.miss = float(np.abs(self._misses[-1]).max())
        self.next_miss = self.miss * (
            min(max(self.miss / before, 0.03), 1) if 0 < before < np.inf else 1
        )
        changes = self._changes(self._misses)
        sizes = np.linalg.norm(changes, axis=1) + 1e-30
        changes /= sizes[:, None]
        try:
            self._mix = np.linalg.lstsq(changes.T, self._misses[-1].T, rcond=1e-12)[0].T / sizes
        except np.linalg.LinAlgError:  # as when the rounds of an endless game are all alike
            self._mix = np.zeros((self._rows, len(changes)))
        self.guess = self.mixed(self._results).reshape(result.shape)
        if not np.abs(self.guess).max() <= _DIVERGED * max(np.abs(result).max(), 1):
            self.guess = result
        self.rounds, self._stalled = self.rounds + 1, self._stalled + 1
        if self.miss < 0.9 * self._least_miss:
            self._least_miss = self.miss
            self._stalled = 0

    def mixed(self, by_round: list[Floats]) -> Floats:
        """Return a mix of arrays, one from each round, with the weights of the current guess."""
        return np.asarray(by_round[-1] - self._mix @ self._changes(by_round))

    def _changes(self, by_round: list[Floats]) -> Floats:
        return np.diff(by_round[-len(self._misses) :], axis=0).reshape(-1, by_round[-1].shape[1])

    @property
    def mixed_miss(self) -> float:
        """The miss of that mix of rounds, if results are linear in guesses."""
        return float(np.abs(self.mixed(self._misses)).max() + 1e-15 * np.abs(self._mix).sum())

    def refine(self, play: Callable[[Floats], Floats], goal: float) -> bool:
        """Play rounds until the guess should miss by at most `goal`, and return whether it does."""
        while self.next_miss > goal and not self.is_stuck:
            self.learn(play(self.guess))
        return self.next_miss <= goal


def widened(guess: Floats, width: float) -> Floats:
    """Return bounds `width` below and above a guess, or that much outside a pair of bounds."""
    return np.asarray(guess + np.array([[-width], [width]]))


def hold(bounds: Floats, results: Floats, margin: float = 0.0) -> bool:
    """Return whether some results lie within the bounds, with a margin to spare."""
    low, high = widened(results, margin)
    return bool(np.all(bounds[0] <= low) and np.all(high <= bounds[1]))


def enclose(
    play: Callable[[Floats], Floats], guess: Floats, width: float, margin: float
) -> Floats | None:
    """Return bounds around a good guess that contain their own results, or None.

    It iterates towards bounds whose results are `width` inside them, and stops at the first that
    hold.
    """
    guesser = Guesser(widened(guess, width))
    while not guesser.is_stuck:
        results = play(guesser.guess)
        if hold(guesser.guess, results, margin):
            return guesser.guess
        guesser.learn(widened(results, width))
    return None
