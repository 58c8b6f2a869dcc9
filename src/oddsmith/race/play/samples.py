"""Sampling single rolls, single turns and rolling until a bust, beside what `odds` computes."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np

from oddsmith.graph.matches.tally import counted
from oddsmith.model.errors import BadInput
from oddsmith.model.machine import in_parallel
from oddsmith.model.match import Player, SampledFigure
from oddsmith.model.rules import Options
from oddsmith.model.solution import Solution
from oddsmith.race.play import choices
from oddsmith.race.play.context import MatchContext
from oddsmith.race.play.games import throw_many
from oddsmith.race.play.match import RaceMatch, gains_of
from oddsmith.race.play.rolls import POINTS, STAGE
from oddsmith.race.rules import referee, words
from oddsmith.race.rules.moves import PlayableRace
from oddsmith.race.rules.position import RacePosition
from oddsmith.race.solve.odds import combinations_in, odds_of, with_dice_of
from oddsmith.turn.plan import Integers
from oddsmith.turn.until_bust import gathered

_BATCH = 1 << 17


class Sampler:
    """Samples for the mover of a position."""

    def __init__(
        self, race: PlayableRace, position: RacePosition, times: int, seed: int, options: Options
    ) -> None:
        self._race = with_dice_of(race, position.seat).for_points
        self._context = MatchContext(self._race, options)
        if position.pot or position.passed or position.roll or position.sets:
            raise BadInput("A sample starts with an empty pot. Give only score, busts and left.")
        self._position = position._replace(seat=0, round=0)
        self._times = times
        self._seed = seed
        self._odds = odds_of(self._race, self._position, options)

    def figures(self, what: str, hands: list[int] | None) -> Iterator[SampledFigure]:
        """Yield the figures of `rolls`, `turns` or `until-bust`, for some hands or for all."""
        if what == "turns":
            if hands:
                raise BadInput("A turn starts with all the dice. Leave left and hand out.")
            yield self._turn()
            return
        for hand in hands or range(self._race.hands.count):
            self._context.options.progress("Sampling", hand / self._race.hands.count)
            yield from self._rolls(hand) if what == "rolls" else self._until_bust(hand)

    def _batches(self, stream: int) -> list[range]:
        """Split the sample. Each figure has a stream of its own."""
        start = stream * self._times
        return [
            range(start + first, start + min(first + _BATCH, self._times))
            for first in range(0, self._times, _BATCH)
        ]

    def _throw(self, hand: int, onward: Integers, size: int, batch: range) -> Integers:
        totals = np.zeros(size, np.int64)
        stage = self._race.stages.of(self._race.hands.dice(hand))
        numbers = self._seed, batch.start, len(batch)
        self._context.run(throw_many, self._context.rolls, stage, onward, totals, numbers)
        return totals

    def _rolls(self, hand: int) -> Iterator[SampledFigure]:
        """Yield the chances and the mean of one roll of a hand."""
        race = self._race
        shown = self._context.shown
        odds = self._odds.hands[hand]
        throw = partial(self._throw, hand, np.zeros(0, np.int64), len(shown))
        thrown = sum(in_parallel(throw, self._batches(hand)), np.zeros(len(shown), int))
        events = Counter[str]()
        points = Counter[float]()
        for (_, faces, keeps, _), times in zip(shown, thrown.tolist(), strict=True):
            if times:
                roll = tuple(sorted(faces))
                ending = "flood" if race.scorer.floods(roll) else "score" if keeps else "bust"
                events[ending] += times
                events.update(dict.fromkeys(combinations_in(race, roll), times))
                points[max(race.scorer.keeps(roll).values(), default=0)] += times
        chances = [("bust", "bust", odds.bust)]
        if race.table.floods:
            chances.append(("flood", "flood", odds.flood))
        for key, _, _, chance in odds.combinations:
            chances.append((key, words.combination(key, race.faces), chance))
        name = self._odds.name_of(odds)
        for key, said, chance in chances:
            counts = Counter[float]({1: events[key], 0: self._times - events[key]})
            yield SampledFigure(name, said, counts, float(chance), True)
        yield SampledFigure(name, "mean of one roll", points, float(odds.mean))

    def _until_bust(self, hand: int) -> Iterator[SampledFigure]:
        """Yield the points gathered from a hand, keeping the most points and keeping the best."""
        race = self._race
        rolls = self._context.rolls
        odds = self._odds.hands[hand]
        score = self._position.score[0]
        flood_cost = score - referee.after_flood(race.terms, score)
        best = np.array(gathered(race.table, flood_cost // race.unit))

        def run(onward: Integers, batch: range) -> Counter[float]:
            totals = self._throw(hand, onward, 2 * len(batch), batch).reshape(-1, 2)
            return counted(totals @ (race.unit, -flood_cost))

        ways = (
            ("most points", 0 * best, odds.until_bust_greedy),
            ("best keeps", best, odds.until_bust_best),
        )
        for number, (name, later, computed) in enumerate(ways):
            worths = rolls.keeps[:, POINTS] + later[rolls.keeps[:, STAGE]]
            onward = [
                first + np.argmax(worths[first:end]) if end > first else choices.BUST
                for first, end, _ in rolls.spans
            ]
            runs = in_parallel(partial(run, np.array(onward)), self._batches(2 * hand + number))
            amounts = sum(runs, Counter[float]())
            yield SampledFigure(
                self._odds.name_of(odds), f"until a bust ({name})", amounts, computed
            )

    def _turn(self) -> SampledFigure:
        """Return the points of a turn that is played for the most of them."""
        race = self._race
        options = self._context.options
        start = RacePosition(self._position.score[:1], self._position.busts[:1], race.hands.all)
        # The target plays no part.
        alone = race.changed(players=1, finish="reach", rounds=0, target=race.unit * 2**50)
        context = MatchContext(alone, options)
        match = RaceMatch(context, [Player("max-points", "max-points")], start)
        context.max_points = context.points.at(context.translator.view(start)[None])
        played = in_parallel(
            lambda batch: gains_of(match.run(self._seed, batch, 1), 0, race.unit), self._batches(0)
        )
        computed = Solution(race, "points", start, options).value
        name = self._odds.name_of(self._odds.hands[-1])
        return SampledFigure(name, "points of one turn", sum(played, Counter[float]()), computed)
