"""What a strategy is worth in a race, in each seat, against the best play in the others.

The value is computed unless that would take much more time or memory than the solve, as it can with
streaks, many rounds, a crowd or a large turn. It is then the best play's value less the cost of the
strategy's moves in sampled games, which leaves out most of the luck.
"""

from collections import Counter
from contextlib import suppress
from math import ceil, hypot
from typing import NamedTuple

import numpy as np

from oddsmith.arena.estimates import Estimate
from oddsmith.guide.trials import ease
from oddsmith.model.errors import TooLarge
from oddsmith.model.machine import in_parallel
from oddsmith.model.match import OPTIMAL, Computed, Player
from oddsmith.model.rules import Options
from oddsmith.model.solution import Solution
from oddsmith.race.play import games
from oddsmith.race.play.context import MatchContext
from oddsmith.race.play.evaluation import RaceEvaluation
from oddsmith.race.play.match import RaceMatch
from oddsmith.race.rules import referee
from oddsmith.race.rules.moves import PlayableRace
from oddsmith.race.solve.crowd.sources import FULL
from oddsmith.race.solve.duel.passes import stores_rolls, table_bytes
from oddsmith.race.solve.optimum import SCORE
from oddsmith.turn.plan import Floats

# The largest table of the best play, in bytes, if the solve has held one like it, and if not.
_STORED, _UNSTORED = 1.7e8, 2e7
_FEW_TURNS = 3000  # in a race: so few that it is quicker to solve them all than those that come up
_LEAST_EASE = 0.02  # an evaluation of a larger turn takes many times the memory of its solve
_BATCHES = 20  # of the games in each seat; the spread of their means gives the margin
_ROUGHLY = 0.01  # the least margin of a cost that an estimate has judged
_QUICK_GAMES, _SOLVED_GAMES = 20_000, 3000  # in each seat
_CROWD_GAMES = 500  # of rounds, in each seat, for a margin well under `_ROUGHLY`
_PERFECT = Player(OPTIMAL, OPTIMAL)


class CardValue(NamedTuple):
    """By seat, with how far their mean may be off."""

    values: list[float]
    margin: float
    is_sampled: bool


def context_for(race: PlayableRace, options: Options) -> MatchContext:
    """Return a context that takes not much more memory than the race's solve."""
    if race.players != 2 or race.rounds or referee.has_piggyback(race.terms):
        return MatchContext(race, options)
    terms = race.terms.in_units(race.unit)
    tables = race.tables[: 1 + race.terms.has_seats]
    has_room = table_bytes(terms, tables) < (_STORED if stores_rolls(terms, tables) else _UNSTORED)
    is_short = (terms.target * terms.streak) ** 2 < _FEW_TURNS
    return MatchContext(race, options, saves_memory=not (has_room or is_short))


class Valuer:
    """Values strategies in one race."""

    def __init__(self, context: MatchContext) -> None:
        self._context = context
        self._race = context.rules
        self._start = self._race.position({})
        self.solution = Solution(context.given, None, self._start, context.options)

    def _match(self, player: Player, seat: int) -> RaceMatch:
        players = [player if n == seat else _PERFECT for n in range(self._race.players)]
        return RaceMatch(self._context, players, self._start)

    def value(self, player: Player, in_full: bool) -> CardValue:
        """Return a computed value if that is quick, or can be had and is wanted `in_full`."""
        terms = self._context.terms
        first = self._match(player, 0)
        is_large = terms.rounds or referee.has_streak(terms) or ease(self._race) < _LEAST_EASE
        if not self._context.plans_turns and (first.is_quick or (in_full and not is_large)):
            with suppress(TooLarge):
                return self._computed(player, in_full)
        return self._sampled(player, 1 if in_full else 0.3)

    def _computed(self, player: Player, is_last: bool) -> CardValue:
        """Return a computed value. If it `is_last`, the best play's table is no longer wanted."""
        view = self._context.translator.view(self._start)
        last = self._race.players - 1

        def computed(seat: int, frees: bool) -> Computed:
            return RaceEvaluation(self._match(player, seat).seating, view, frees).run()

        if self._context.terms.has_seats:
            both = [computed(seat, is_last and seat == last) for seat in range(2)]
            error = max(abs(each.error or 0) for each in both)
            return CardValue([float(both[seat].values[seat]) for seat in range(2)], error, False)
        # The best play goes first, so that its table is gone before the other's policy is written.
        found = computed(last, is_last)
        first = [] if found.moving_second is None else [1 - found.moving_second]
        return CardValue([*first, float(found.values[last])], abs(found.error or 0), False)

    def _sampled(self, player: Player, effort: float) -> CardValue:
        """Return the best value less what the player's moves cost, which leaves most luck out."""
        race, context = self._race, self._context
        context.options.progress("Trying the card", None)
        costs = [
            self._cost(self._match(player, seat), seat, effort) for seat in range(race.players)
        ]
        means = np.array([cost.mean for cost in costs])
        margin = hypot(*(cost.margin for cost in costs)) / race.players
        if race.players == 1:
            best = context.best_turns(self._start) if race.rounds else context.optimal
            scale = best.scale * (race.unit if self.solution.objective == SCORE.name else -1)
            means = means * scale
            margin = margin * abs(scale)
        is_estimate = race.players > 2 and context.sources.best.method != FULL
        if is_estimate or (race.players == 2 and self.solution.approximate):
            margin = max(margin, _ROUGHLY)
        values = (np.array(self.solution.values, float) - means).clip(0)
        return CardValue(values.tolist(), margin, True)

    def _cost(self, match: RaceMatch, seat: int, effort: float) -> Estimate:
        race = self._race
        count = _QUICK_GAMES
        if race.rounds or self._context.plans_turns:
            count = ceil(_SOLVED_GAMES * ease(race))
        if race.players > 2:
            count = min(match.usual_games // race.players, _CROWD_GAMES if race.rounds else count)
        size = ceil(count * effort / _BATCHES)

        def judged(numbers: range) -> Floats:
            room = np.zeros((race.players, 2, games.MISTAKES, race.dice + 1, 2))
            return match.run(seat, numbers, mistakes=room).mistakes

        def mean(batch: int) -> float:
            mistakes = judged(range(batch * size, (batch + 1) * size))
            return float(mistakes[seat, ..., 1].sum() / size)

        judged(range(0))  # makes the tables before threads need them
        return Estimate.of_counts(Counter(in_parallel(mean, range(_BATCHES))))
