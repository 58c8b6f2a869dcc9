"""Two players' chances between turns, for solving their turns as a crowd's are solved.

That takes longer than a table of every turn, and a small part of its memory.
"""

import numpy as np

from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.race.solve.crowd.planner import Positions
from oddsmith.race.solve.crowd.turn_solver import TurnSolver
from oddsmith.store.archive import Arrays
from oddsmith.turn.plan import Floats


class Pair:
    """The chances of a solved race to a target, which has no piggyback."""

    def __init__(self, solver: TurnSolver, solved: Arrays) -> None:
        self._solver = solver
        self._starts = solved["starts"].mean(axis=0)
        seats = 0, int(solver.terms.has_seats)
        self._last_turns = [solved[f"overtakes {seat}"][..., -1].copy() for seat in seats]

    def __call__(self, positions: Positions) -> Floats:
        chances = np.empty(len(positions.scores))
        tables = self._starts, self._last_turns[positions.turn % 2]
        self._solver.run(_read, self._solver.terms, *tables, positions, chances)
        return np.column_stack([chances, 1 - chances])[:, None]


def _read(
    terms: Terms, starts: Floats, last_turns: Floats, positions: Positions, chances: Floats
) -> None:
    """Fill in the mover's chances."""
    seat = positions.turn % 2 * terms.has_seats
    for at in range(len(chances)):
        scores = positions.scores[at]
        busts = positions.busts[at]
        if referee.is_over(terms, scores, seat):
            chances[at] = referee.share_of_win(terms, scores, 0)
        elif referee.is_out(terms, scores[1]):
            table, row = referee.last_place(terms, scores[0], scores[1], 0)
            chances[at] = last_turns[table, min(row, last_turns.shape[1] - 1)]
        else:
            mine = busts[0] + terms.streak * seat
            theirs = busts[1] + terms.streak * (terms.has_seats - seat)
            chances[at] = starts[mine, theirs, scores[0], scores[1]]
