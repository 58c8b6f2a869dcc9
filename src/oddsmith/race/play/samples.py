"""Sampling single rolls, single turns and rolling until a bust, beside what `odds` computes."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from oddsmith.graph.matches.tally import counted
from oddsmith.kernels.compiling import compiled
from oddsmith.model.errors import BadInput
from oddsmith.model.machine import in_parallel
from oddsmith.model.match import Figure, Player
from oddsmith.model.rules import Options
from oddsmith.model.solution import Solution
from oddsmith.race.play import choices, version
from oddsmith.race.play.context import MatchContext
from oddsmith.race.play.games import throw_many
from oddsmith.race.play.match import RaceMatch, gains_of
from oddsmith.race.play.rolls import POINTS, STAGE
from oddsmith.race.rules import referee, words
from oddsmith.race.rules.position import RacePosition
from oddsmith.race.solve.odds import combinations_in, odds_of
from oddsmith.turn.plan import Integers
from oddsmith.turn.until_bust import gathered

if TYPE_CHECKING:
    from oddsmith.race.race import Race

_BATCH = 1 << 17


class Sampler:
    """Samples for the mover of a position."""

    def __init__(
        self, race: "Race", position: RacePosition, times: int, seed: int, options: Options
    ) -> None:
        context = MatchContext(race.seated(position.seat).changed(player={}).for_points, options)
        position = position._replace(seat=0, round=0)
        if position.pot or position.passed or position.roll or position.sets:
            raise BadInput("A sample starts with an empty pot. Give only score, busts and left.")
        self._context, self._position, self._times, self._seed = context, position, times, seed
        self._odds = odds_of(context.race, position, context.options)

    def figures(self, what: str, hands: list[int] | None) -> Iterator[Figure]:
        """Yield the figures of `rolls`, `turns` or `until-bust`, for some hands or for all."""
        if what == "turns" and hands:
            raise BadInput("A turn starts with all the dice. Leave left and hand out.")
        if what == "turns":
            yield self._turn()
        for hand in () if what == "turns" else hands or range(self._context.race.hands.count):
            self._context.options.progress("Sampling", hand / self._context.race.hands.count)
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
        race = self._context.race
        stage = race.stages.of(race.hands.dice(hand))
        arguments = self._context.rolls, stage, onward, totals, self._seed, batch.start, len(batch)
        compiled(throw_many, arguments, version(), self._context.options.progress)(*arguments)
        return totals

    def _rolls(self, hand: int) -> Iterator[Figure]:
        """Yield the chances and the mean of one roll of a hand."""
        context, odds, none = self._context, self._odds.hands[hand], np.zeros(0, np.int64)
        thrown = in_parallel(
            lambda batch: self._throw(hand, none, len(context.shown), batch), self._batches(hand)
        )
        events, points = Counter[str](), Counter[float]()
        for (_, faces, keeps, _), times in zip(
            context.shown, sum(thrown, np.zeros(len(context.shown), int)).tolist(), strict=True
        ):
            if times:
                roll = tuple(sorted(faces))
                events[
                    "flood" if context.race.scorer.floods(roll) else "score" if keeps else "bust"
                ] += times
                events.update(dict.fromkeys(combinations_in(context.race, roll), times))
                points[max(context.race.scorer.keeps(roll).values(), default=0)] += times
        chances = [
            ("bust", "bust", odds.bust),
            *[("flood", "flood", odds.flood)] * context.race.table.floods,
        ]
        chances += [
            (each.key, words.combination(each.key, context.race.faces), each.chance)
            for each in odds.combinations
        ]
        name = self._odds.name_of(odds)
        for key, said, chance in chances:
            yield Figure(
                name,
                said,
                Counter({1: events[key], 0: self._times - events[key]}),
                float(chance),
                True,
            )
        yield Figure(name, "mean of one roll", points, float(odds.mean))

    def _until_bust(self, hand: int) -> Iterator[Figure]:
        """Yield the points gathered from a hand, keeping the most points and keeping the best."""
        context, odds, score = self._context, self._odds.hands[hand], self._position.score[0]
        flood_cost = score - referee.after_flood(context.race.terms, score)
        best = np.array(gathered(context.race.table, flood_cost // context.unit))
        ways = (
            ("most points", 0 * best, odds.until_bust_greedy),
            ("best keeps", best, odds.until_bust_best),
        )
        for number, (name, later, computed) in enumerate(ways):
            worths = context.rolls.keeps[:, POINTS] + later[context.rolls.keeps[:, STAGE]]
            onward = np.array(
                [
                    first + np.argmax(worths[first:end]) if end > first else choices.BUST
                    for first, end, _ in context.rolls.spans
                ]
            )

            def run(batch: range, onward: Integers = onward) -> Counter[float]:
                totals = self._throw(hand, onward, 2 * len(batch), batch).reshape(-1, 2)
                return counted(totals @ (context.unit, -flood_cost))

            amounts = sum(in_parallel(run, self._batches(2 * hand + number)), Counter[float]())
            yield Figure(self._odds.name_of(odds), f"until a bust ({name})", amounts, computed)

    def _turn(self) -> Figure:
        """Return the points of a turn that is played for the most of them."""
        score, busts = self._position.score[:1], self._position.busts[:1]
        race, start = self._context.race, RacePosition(score, busts, self._context.race.hands.all)
        # The target plays no part.
        alone = race.changed(players=1, finish="reach", rounds=0, target=self._context.unit * 2**50)
        context, players = (
            MatchContext(alone, self._context.options),
            [Player("max-points", "max-points")],
        )
        match = RaceMatch(context, players, start)
        context.max_points = context.points.at(match.notes(0).seen[None])
        played = in_parallel(
            lambda batch: gains_of(match.run(self._seed, batch, 1), 0, context.unit),
            self._batches(0),
        )
        computed = Solution(race, "points", start, context.options).value
        return Figure(
            self._odds.name_of(self._odds.hands[-1]),
            "points of one turn",
            sum(played, Counter[float]()),
            computed,
        )
