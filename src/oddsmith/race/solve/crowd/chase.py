"""Each player's chance in a final round that repeats, estimated for any number of them.

In turn, each player overtakes as often as they would against the leader alone, and by as much. The
new leader must then win such a contest of two against each of the others.
"""

from collections.abc import Sequence

import numpy as np

from oddsmith.race.rules import referee
from oddsmith.race.solve.crowd.turn_solver import OUT_OF_REACH, TurnSolver
from oddsmith.turn.plan import Floats, Integers
from oddsmith.turn.sweep import WIN

_PASSES = 12  # over a contest of two, which is then settled to about a millionth


class Chase:
    """The estimate, from tables by seat and by the gap to the leader."""

    def __init__(self, solvers: Sequence[TurnSolver]) -> None:
        self._split_ties = solvers[0].terms.split_ties
        self._widest = max(solver.reach(OUT_OF_REACH) for solver in solvers)
        tables = {solver: _against_one(solver, self._widest) for solver in set(solvers)}
        self._wins, self._overtakes, self._leads = map(
            np.array, zip(*(tables[solver] for solver in solvers), strict=True)
        )

    def __call__(self, scores: Integers, turn: int) -> Floats:
        """Return the chances by position and player, where somebody has reached the target."""
        players = scores.shape[1]
        seats = (turn + np.arange(players)) % players
        gaps = np.minimum(scores.max(axis=1, keepdims=True) - scores, self._widest)
        leaders_so_far = np.cumsum(gaps == 0, axis=1)
        overtakes = self._overtakes[seats, gaps] * (leaders_so_far == 0)
        chances = np.zeros(scores.shape)
        holds = np.ones((len(scores), 1))
        for player in range(players - 1):
            lead = self._leads[seats[player], gaps[:, [player]]]
            wins = self._wins[seats, np.minimum(gaps + lead, self._widest)]
            wins[:, player] = 0
            stays = np.prod(1 - wins, axis=1, keepdims=True)
            after = wins * (1 - stays) / wins.sum(axis=1, keepdims=True)
            after[:, [player]] = stays
            chances += holds * overtakes[:, [player]] * after
            holds *= 1 - overtakes[:, [player]]
        winners = (gaps == 0) & ((leaders_so_far == 1) | self._split_ties)
        return np.asarray(chances + holds * winners / winners.sum(axis=1, keepdims=True))


def _against_one(solver: TurnSolver, widest: int) -> tuple[Floats, Floats, Integers]:
    """Return by gap the chances of winning and of overtaking one like player, and the lead taken.

    One sweep serves every gap, since a pot of `widest` less the gap stands for an empty one.
    """
    on_board = solver.terms.zero + 1
    gaps = np.arange(widest + 1).clip(referee.least_bank(solver.terms, on_board) - 1, widest)
    banks = np.zeros((2 * widest + 1, 1, 2))
    stakes = np.zeros((1, WIN + 1, 2))
    stakes[0, WIN] = 1
    wins = solver.going_far[np.minimum(gaps + 1, len(solver.going_far) - 1), -1] / 2
    for _ in range(_PASSES):
        banks[widest + 1 :, 0] = np.column_stack([1 - wins[1:], np.ones(widest)])
        rolls = solver.play(np.array([on_board]), np.array([0, len(banks)]), banks, stakes, 2)
        found, overtakes = rolls[widest - gaps, -1].clip(1e-300).T
        wins = (wins + 2 * found) / 3  # whole steps would swing to and fro
    # The one lead that leaves the overtaken as good a chance as the real ones do on average.
    leads = np.searchsorted(-wins, found / overtakes - 1)
    return wins, overtakes, leads.clip(1)
