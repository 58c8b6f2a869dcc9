"""The card of a race among three or more. It is tuned and judged by the best strategy at hand."""

from collections import Counter
from math import ceil, hypot

import numpy as np

from oddsmith.arena.estimates import Estimate
from oddsmith.guide import trials
from oddsmith.guide.tuning import SOLVED_SHARE, Tuner
from oddsmith.model.machine import in_parallel
from oddsmith.model.match import OPTIMAL, Player
from oddsmith.model.solution import Solution
from oddsmith.race.play import games
from oddsmith.race.play.card import Card, Rows
from oddsmith.race.play.context import MatchContext
from oddsmith.race.play.lockstep import planned, table_of
from oddsmith.race.play.match import RaceMatch
from oddsmith.race.play.tables import Table
from oddsmith.race.solve.crowd.sources import FULL
from oddsmith.store.archive import Arrays
from oddsmith.turn.plan import Integers

_TOGETHER = 256  # turns
_BATCHES = 10  # of the games in each seat; the spread of their means gives the margin
_ROUGHLY = 0.01  # the least margin of a cost that an estimate has judged
_ENOUGH = 500  # games of rounds in each seat, for a margin well under that


class CrowdTuner(Tuner):
    """Tunes on games in which everybody plays by the card."""

    def _sample(self, turns: int, is_optimal: bool) -> None:
        race, context = self._race, self._context
        match = RaceMatch(
            context, [Player("card", Card(self._rows))] * race.players, race.position({})
        )
        length = len(trials.sampled_turns(match, None, range(20), 100)) / 20
        count = max(int(turns * SOLVED_SHARE / length), 5)
        found = trials.sampled_turns(
            match, None, range(self._played, self._played + count), int(5 * length)
        )
        self._played += count
        planner = context.sources.planner(context.sources.best)

        def solve(views: Integers) -> Table:
            return table_of(planned(planner, views, race.players))

        self._seats = trials.with_best_turns(self._by_seat(match), found, solve, _TOGETHER)
        self._take(found, count * race.players)


def sampled_values(context: MatchContext, rows: Rows) -> Arrays:
    """Return the card, and by seat its value and the best: the best less what its moves cost."""
    race = context.rules
    seats, start = range(race.players), race.position({})
    solution = Solution(race, None, start, context.options)
    best = np.array(solution.values)
    context.options.progress("Trying the card", None)

    def cost(seat: int) -> Estimate:
        players = [Player("card", Card(rows) if n == seat else OPTIMAL) for n in seats]
        match = RaceMatch(context, players, start)
        count = max(match.usual_games // race.players, 50)
        if race.rounds and race.players > 2:
            count = min(count, _ENOUGH)
        size = ceil(count / _BATCHES)
        means = Counter[float]()
        for first in range(0, size * _BATCHES, size):
            mistakes = np.zeros((race.players, 2, games.MISTAKES, race.dice + 1, 2))
            numbers = range(first, first + size)
            notes = match.run(seat, numbers, mistakes=mistakes)
            means[float(notes.mistakes[seat, ..., 1].sum() / size)] += 1
        return Estimate.of_counts(means)

    costs = list(in_parallel(cost, seats))
    margin = hypot(*(each.margin for each in costs)) / race.players
    is_estimate = context.sources.best.method != FULL if race.players > 2 else solution.approximate
    if is_estimate:
        margin = max(margin, _ROUGHLY)
    values = (best - [each.mean for each in costs]).clip(0)
    return {"rows": rows, "values": values, "best": best, "error": np.array(margin)}
