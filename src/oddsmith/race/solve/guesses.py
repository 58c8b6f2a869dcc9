"""Improving guesses at the values after a setback.

A flood or a penalty leads back to scores that a round solves later. So a round takes a guess at
their values and gives back a better one. Given guessed bounds that hold their own results, it
proves them.
"""

from collections.abc import Callable

import numpy as np

from oddsmith.turn.plan import Floats

_MOST_REMEMBERED = 6_000_000  # numbers; short vectors get a long memory
_LEAST_MEMORY, _MOST_MEMORY = 15, 100  # rounds that the next guess is mixed from
_MOST_ROUNDS = 400
_WILDEST = 1e9  # times its results; a larger guess comes of misses that cannot cancel


class Guesser:
    """Anderson's method: the next guess is the mix of past results whose misses cancel best.

    If a guess's `rows` all go through one linear map, each is mixed from the past of them all.
    """

    def __init__(self, guess: Floats, rows: int = 1) -> None:
        self._rows = rows
        self.guess, self.miss, self.rounds = guess, np.inf, 0
        self.next_miss = np.inf
        """By about how much the guess will miss, if the misses go on falling as they have."""
        self._memory = min(max(_MOST_REMEMBERED // (guess.size or 1), _LEAST_MEMORY), _MOST_MEMORY)
        self._results: list[Floats] = []
        self._misses: list[Floats] = []
        self._least_miss, self._stalled, self._mix = np.inf, 0, np.zeros(0)

    @property
    def is_stuck(self) -> bool:
        """Whether more rounds are unlikely to help."""
        return self._stalled >= max(12, self._memory // 2) or self.rounds >= _MOST_ROUNDS

    def learn(self, result: Floats) -> None:
        """Take in what the guess came to, and make the next."""
        self._results = [*self._results[1 - self._memory :], result.reshape(self._rows, -1)]
        self._misses = [
            *self._misses[1 - self._memory :],
            (result - self.guess).reshape(self._rows, -1),
        ]
        before, self.miss = self.miss, float(np.abs(self._misses[-1]).max())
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
        if not np.abs(self.guess).max() <= _WILDEST * max(np.abs(result).max(), 1):
            self.guess = result
        self.rounds, self._stalled = self.rounds + 1, self._stalled + 1
        if self.miss < 0.9 * self._least_miss:
            self._least_miss, self._stalled = self.miss, 0

    def mixed(self, by_round: list[Floats]) -> Floats:
        """Return what the next guess's mix makes of something that each round gave."""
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
    """Return a lower and an upper bound that far from a guess, or from each of two."""
    return np.asarray(guess + np.array([[-width], [width]]))


def hold(bounds: Floats, results: Floats, margin: float = 0.0) -> bool:
    """Return whether bounds hold what they came to, with a margin to spare."""
    low, high = widened(results, margin)
    return bool(np.all(bounds[0] <= low) and np.all(high <= bounds[1]))


def enclose(
    play: Callable[[Floats], Floats], guess: Floats, width: float, margin: float
) -> Floats | None:
    """Return bounds near a good guess that hold their results, if some can be found.

    It seeks those that come back narrower by `width`, and stops at the first that hold.
    """
    guesser = Guesser(widened(guess, width))
    while not guesser.is_stuck:
        results = play(guesser.guess)
        if hold(guesser.guess, results, margin):
            return guesser.guess
        guesser.learn(widened(results, width))
    return None
