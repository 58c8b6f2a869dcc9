"""The figures of `ask` for a race. Chances come from an evaluation's waves, by Fourier's method.

A wave is the mean of exp(i angle x) for a figure x, which is its characteristic function at one
angle. Each takes an evaluation of the whole game, and one is needed for every two values of x.
Where that would take over a minute, only the mean and the standard deviation are given.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from math import log, pi, sqrt

import numpy as np

from oddsmith.model.errors import TooLarge
from oddsmith.model.match import Computed, Spread
from oddsmith.race.play.context import MatchContext
from oddsmith.race.play.evaluation import RaceEvaluation

_MOST_SECONDS = 60
_NOISE = 1e-11  # a smaller chance is not told from 0
_SIMULATE = "simulate gives them from a sample."


class Asked:
    """Some strategies in a race, whose means are already `computed`."""

    def __init__(
        self,
        context: MatchContext,
        computed: Computed,
        evaluation: Callable[[], RaceEvaluation],
        in_full: bool,
    ) -> None:
        self._context = context
        self._computed = computed
        self._evaluation = evaluation
        self._in_full = in_full

    def win(self) -> Spread:
        """Return the first player's share of the win."""
        terms = self._context.terms
        share = self._computed.values[0]
        spread = Spread("the first player's win (1) or loss (0)", share, self._computed.error)
        tie = None if terms.rounds or (terms.split_ties and terms.final_round) else 0.0
        if tie is None and self._in_full and len(self._computed.values) == 2:
            with suppress(TooLarge):
                tie = 2 * (self._evaluation().with_ties_won() - share)
        if tie is None:
            return spread._replace(
                notes=[f"The chances of ties are not computed here: {_SIMULATE}"]
            )
        chances = [(0, 1 - share - tie / 2), (0.5, tie), (1, share - tie / 2)]
        sd = sqrt(max(share * (1 - share) - tie / 4, 0))
        return spread._replace(sd=sd, chances=[c for c in chances if c[1] > _NOISE], rest=0.0)

    def turns(self) -> Spread:
        """Return the length of the game."""
        computed = self._computed
        whose = ", of all players together" if len(self._computed.values) > 1 else ""
        spread = Spread(f"turns in a game{whose}", computed.length, computed.length_error)
        if self._context.terms.repeats:
            return spread._replace(
                notes=[
                    f"With a final round that repeats, the chances are not computed: {_SIMULATE}"
                ]
            )
        return self._with_chances(spread, is_of_score=False, unit=1, zero=0)

    def score(self) -> Spread:
        """Return a lone player's score after the last round."""
        spread = Spread("final score", self._computed.values[0], self._computed.error)
        return self._with_chances(spread, True, self._context.unit, self._context.terms.zero)

    def _with_chances(self, spread: Spread, is_of_score: bool, unit: int, zero: int) -> Spread:
        """Add the chances of a figure that the evaluation counts in some unit, from some zero."""
        if not self._in_full:
            return spread
        mean = float(spread.mean or 0) / unit + zero
        evaluation = self._evaluation()
        # A slow wave dies down by the variance. Its time tells what all the others would take.
        began = time.monotonic()
        slow = 0.03 / max(mean, 1)
        sd = sqrt(max(-2 * log(abs(evaluation.wave(slow, is_of_score))), 0)) / slow
        each = time.monotonic() - began
        size = 8 * int((mean + 10 * sd) / 8 + 1)
        waves = {0.0: 1 + 0j}
        while size / 2 * each < _MOST_SECONDS:
            shares = [n / size for n in range(size // 2 + 1)]
            for done, share in enumerate(shares):
                self._context.options.progress("Finding the chances", done / len(shares))
                waves[share] = waves.get(share) or evaluation.wave(2 * pi * share, is_of_score)
            chances = np.fft.irfft(np.conj([waves[s] for s in shares]))
            values = np.arange(size)
            # A value past the size is counted as a smaller one, which shows in the mean.
            if mean - chances @ values < 1e-9 * size + (spread.error or 0) / unit:
                kept = np.flatnonzero(chances > _NOISE)
                pairs = zip(((kept - zero) * unit).tolist(), chances[kept].tolist(), strict=True)
                sd = sqrt(chances[kept] @ (kept - mean) ** 2)
                return spread._replace(
                    sd=round(sd, 9) * unit,
                    chances=list(pairs),
                    rest=max(1 - float(chances[kept].sum()), 0),
                )
            size *= 2
        note = f"The chance of each value would take too long to compute: {_SIMULATE}"
        return spread._replace(sd=float(f"{sd * unit:.4g}"), notes=[note])
