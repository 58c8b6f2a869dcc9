"""The card of a race among three or more. It is tuned and judged by the best strategy at hand."""

from collections import Counter
from math import ceil, hypot

import numpy as np

from oddsmith.arena.estimates import Estimate
from oddsmith.guide import trials
from oddsmith.guide.tuning import Tuner
from oddsmith.model.machine import in_parallel
from oddsmith.model.match import OPTIMAL, Player
from oddsmith.model.solution import Solution
from oddsmith.race.play import choices, games
from oddsmith.race.play.card import Card
from oddsmith.race.play.lockstep import planned, table_of
from oddsmith.race.play.match import RaceMatch
from oddsmith.race.play.tables import Table, with_table
from oddsmith.race.play.venue import Venue
from oddsmith.race.solve.crowd.sources import FULL
from oddsmith.store.archive import Arrays
from oddsmith.turn.plan import Integers

_SHARE = 0.2  # of the turns that a card for two is tuned on, since each has to be solved
_TOGETHER = 256  # turns
_BATCHES = 10  # of the games in each seat; the spread of their means gives the margin
_ROUGHLY = 0.01  # the least margin of a cost that an estimate has judged


class CrowdTuner(Tuner):
    """Tunes on games in which everybody plays by the card."""

    def _sample(self, turns: int, is_optimal: bool) -> None:
        race, venue = self._race, self._venue
        match = RaceMatch(
            venue, [Player("card", Card(self._rows))] * race.players, race.position({})
        )
        length = len(trials.sampled_turns(match, None, range(20), 100)) / 20
        count = max(int(turns * _SHARE / length), 5)
        found = trials.sampled_turns(
            match, None, range(self._played, self._played + count), int(5 * length)
        )
        self._played += count
        found[:, choices.PLAN] = np.arange(len(found))
        self._seats = with_table(match.seats(is_judged=False), choices.OPTIMAL, self._judged(found))
        self._take(found, count * race.players)

    def _judged(self, turns: Integers) -> Table:
        planner, players = self._venue.planner(self._venue.sources.best), self._race.players
        parts = np.array_split(turns, -(-len(turns) // _TOGETHER))
        tables = list(in_parallel(lambda part: table_of(planned(planner, part, players)), parts))
        firsts = np.cumsum([0, *(len(table.worths) for table in tables[:-1])])
        return tables[0]._replace(
            worths=np.concatenate([table.worths for table in tables]),
            turns=np.concatenate(
                [
                    table.turns + np.array([first, 0])
                    for table, first in zip(tables, firsts, strict=True)
                ]
            ),
        )


def tuned(venue: Venue, most_lines: int) -> Arrays:
    """Return the card, and by seat its value and the best: the best less what its moves cost."""
    race, rows = venue.race, CrowdTuner(venue, most_lines).run()
    seats, start = range(race.players), race.position({})
    best = np.array(Solution(race, None, start, venue.options).values)
    venue.options.progress("Trying the card", None)

    def cost(seat: int) -> Estimate:
        players = [Player("card", Card(rows) if n == seat else OPTIMAL) for n in seats]
        match = RaceMatch(venue, players, start)
        size = ceil(max(match.usual_games // race.players, 50) / _BATCHES)
        means = Counter[float]()
        for first in range(0, size * _BATCHES, size):
            mistakes = np.zeros((race.players, 2, games.MISTAKES, race.dice + 1, 2))
            numbers = range(first, first + size)
            notes = match.run(seat, numbers, mistakes=mistakes)
            means[float(notes.mistakes[seat, ..., 1].sum() / size)] += 1
        return Estimate.of_counts(means)

    costs = list(in_parallel(cost, seats))
    margin = hypot(*(each.margin for each in costs)) / race.players
    if venue.sources.best.method != FULL:
        margin = max(margin, _ROUGHLY)
    values = (best - [each.mean for each in costs]).clip(0)
    return {"rows": rows, "values": values, "best": best, "error": np.array(margin)}
