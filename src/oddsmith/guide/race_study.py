"""The report of a two-player race: its odds, its best play, and both beside simulation."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from math import hypot, isnan
from statistics import fmean

from matplotlib.figure import Figure

from oddsmith.arena.estimates import Histogram
from oddsmith.arena.lineup import Lineup
from oddsmith.arena.precision import plus_minus, rounded, with_margin
from oddsmith.arena.sample import Sample
from oddsmith.arena.simulation import Simulation, simulate
from oddsmith.arena.worker_pool import here
from oddsmith.guide.explanation import Explanation
from oddsmith.guide.layout import BOX_LID
from oddsmith.guide.race_card import race_card
from oddsmith.guide.race_plots import PlottedPlay
from oddsmith.guide.study import (
    GAMES,
    SEED,
    Bullets,
    Picture,
    ReportTable,
    Section,
    Study,
    compared,
    histogram,
)
from oddsmith.model.errors import NoAnswer
from oddsmith.model.match import OPTIMAL, Player
from oddsmith.model.rules import Options
from oddsmith.model.solution import Solution
from oddsmith.model.text import dice_count
from oddsmith.race.play.context import MatchContext
from oddsmith.race.play.match import RaceMatch
from oddsmith.race.play.samples import Sampler
from oddsmith.race.race import Race
from oddsmith.race.rules import words
from oddsmith.race.solve.odds import HandOdds, odds_of
from oddsmith.turn.dice.face_names import written

_KEEPS_SHOWN = 14
_PERFECT = Player(OPTIMAL, OPTIMAL)


def _amount(points: float) -> str:
    return "never" if isnan(points) else f"{points:z,.0f}"


class RaceStudy(Study):
    """Figures that depend on the scores are for both players halfway, unless they say otherwise."""

    def __init__(self, race: Race, options: Options) -> None:
        self.rules = race
        self._race = race
        self._options = options
        self._solution = Solution(race, None, race.position({}), options)
        self._context = MatchContext(race, options)
        self._best, self._floods = PlottedPlay(self._context), self._context.race.table.floods
        self._score = int(self._best.points(self._best.middle))
        self._standing: dict[str, object] = {"score": [self._score] * 2}
        if race.rounds:
            self._standing["round"] = self._best.round + 1
        self._halfway = race.position(self._standing)

    @cached_property
    def card(self) -> Explanation:
        return Explanation(self._race, race_card(self._race, BOX_LID, self._options), BOX_LID)

    def _play(self, *players: Player) -> Simulation:
        make_match = partial(RaceMatch, self._context)  # so that all share its tables
        start = self._race.position({})
        lineup = Lineup(self._race, start, players, self._options, make_match=make_match)
        check = None if players == (_PERFECT,) * 2 else False
        return simulate(lineup, here, GAMES, SEED, check=check)

    @cached_property
    def _perfect(self) -> Simulation:
        return self._play(_PERFECT, _PERFECT)

    def plots(self) -> dict[str, Figure]:
        self._options.progress("Drawing", None)
        length, *others = self._perfect.distributions
        gains = sum(
            (each.counts for each in others if each.name == "points a turn"), Counter[float]()
        )
        figures = {
            "winning": self._best.winning(),
            "banking": self._best.banking(),
            "end game": self._best.end_game(),
            "turn": histogram(
                Histogram("", None, gains),
                "What a turn brings, with best play",
                "change in score",
                "turns",
            ),
        }
        if not self._race.rounds:
            title = "How long a game lasts, with best play"
            figures["length"] = histogram(length, title, "turns, of both players together", "games")
        return figures

    @cached_property
    def _hands(self) -> list[HandOdds]:
        """The odds of one hand for each number of dice."""
        odds = odds_of(self._race, self._halfway, self._options)
        return [next(hand for hand in odds if hand.dice == left) for left in self._best.dice]

    def _by_dice(self, corner: str, rows: dict[str, Callable[[HandOdds], str]]) -> ReportTable:
        headings = [corner, *(dice_count(hand.dice) for hand in self._hands)]
        return ReportTable(
            [headings, *([name, *map(cell, self._hands)] for name, cell in rows.items())]
        )

    def sections(self) -> list[Section]:
        race = self._race
        length = self._perfect.distributions[0]
        error = self._solution.error
        first, second = (rounded(float(value), error, True) for value in self._solution.values)
        summary = (
            f"With the best play on both sides, the first player wins {first} of "
            f"games and the second {second}."
        )
        lengths = []
        if self._solution.approximate:
            summary += " These figures are approximate."
        if not race.rounds:
            mean = with_margin(length.mean, length.margin, False)
            summary += f" A game lasts {mean} turns on average."
            lengths = [Picture("length")]
        summary += f" {self.card.worth}"
        if race.terms.has_seats:
            summary += " The tables and pictures of play are for the first seat"
            summary += " and its dice" if race.player else ""
            summary += f", in round {self._best.round + 1} unless they say." if race.rounds else "."
        remarks = ""
        if not race.seated(0).hands.are_alike:
            remarks = "The dice differ, so each column is for the lowest-numbered dice."
        if race.instant_win:
            remarks += (
                " Here, and until a bust, a roll that would win outright counts as any other."
            )
        return [
            ("In short", [summary, Picture("winning")]),
            (
                "The rules",
                [
                    Bullets(race.sentences()),
                    "For example:",
                    Bullets(words.examples(race, race.scorer)),
                ],
            ),
            (
                "One roll",
                [
                    f"A roll can hold several combinations, so their chances overlap. {remarks}",
                    self._one_roll(),
                ],
            ),
            ("Rolling until a bust", list(self._until_bust())),
            *([("Which dice to keep", list(self._keeping()))] if race.dice > 1 else []),
            ("When to bank", list(self._banking())),
            *([("Piggyback", list(self._piggyback()))] if race.piggyback != "off" else []),
            (
                "Turns and games",
                [f"These are from {GAMES:,} simulated games.", Picture("turn"), *lengths],
            ),
            ("Theory beside simulation", list(self._checks())),
            ("Strategies compared", list(self._comparison())),
        ]

    def _one_roll(self) -> ReportTable:
        def chance_of(key: str) -> Callable[[HandOdds], str]:
            return lambda hand: next(
                (f"{float(c.chance):.2%}" for c in hand.combinations if c.key == key), ""
            )

        rows: dict[str, Callable[[HandOdds], str]] = {
            "bust": lambda hand: f"{float(hand.bust):.2%}"
        }
        if self._floods:
            rows["flood"] = lambda hand: f"{float(hand.flood):.2%}"
        for key, least, most, _ in {
            c.key: c for hand in self._hands for c in hand.combinations
        }.values():
            said = words.combination(key, self._race.faces)
            points = f"{least:,} to {most:,}" if most > least else f"{least:,}"
            rows[f"{said} ({points})"] = chance_of(key)
        return self._by_dice(
            "chance of", rows | {"mean of the most points": lambda hand: f"{float(hand.mean):,.1f}"}
        )

    def _until_bust(self) -> Iterator[str | ReportTable]:
        flood = f" A flood counts as minus the score, here {self._score:,}." if self._floods else ""
        yield (
            f"These are the points gathered by never banking, if the bust forfeited nothing.{flood}"
        )
        yield self._by_dice(
            "starting with",
            {
                "keeping the most points": lambda hand: f"{hand.until_bust_greedy:z,.1f}",
                "with the best keeps": lambda hand: f"{hand.until_bust_best:z,.1f}",
            },
        )
        turn = Solution(self._race, "points", self._halfway, self._options).value
        yield (
            "That is not what a turn is worth. A real bust takes the pot, so you must "
            "stop early and "
            f"still lose some pots. Played for the most points, a turn is worth {turn:z,.1f}, "
            f"not {self._hands[-1].until_bust_best:z,.1f}."
        )

    def _keeping(self) -> Iterator[str | ReportTable]:
        context = self._context
        costs = dict[str, tuple[float, list[str]]]()
        first, end = context.rolls.first_rolls[-2:]
        for (dice, roll, keeps, _), chance in zip(
            context.shown[first:end], context.rolls.chances[first:end], strict=True
        ):
            if len(keeps) > 1:
                advice = self._solution.advise(**self._standing, hand=dice, roll=roll)
                greedy = next(ranked for ranked in advice if ranked.move.keep == keeps[0][0])
                scorers = written(self._race.faces, keeps[0][0])
                cost = f"{greedy.cost:z.2%}" if greedy.cost else ""
                total, row = costs.get(scorers, (0, [scorers, str(advice[0].move), cost]))
                costs[scorers] = total + chance, row
        common = sorted(costs.values(), key=lambda pair: -pair[0])[:_KEEPS_SHOWN]
        yield (
            "These are the commonest choices on a turn's first roll, with both players on "
            f"{self._score:,}."
        )
        yield ReportTable(
            [
                ["scoring dice", "best move", "cost of keeping them all", "chance"],
                *([*row, f"{chance:.1%}"] for chance, row in common),
            ]
        )

    def _standings(
        self, least: Callable[[int, int, int], float]
    ) -> dict[str, Callable[[HandOdds], str]]:
        middle, top = self._best.middle, self._best.top
        gap = min(max((top - self._context.terms.zero) // 5, 1), middle, top - 1 - middle)

        def row(theirs: int) -> Callable[[HandOdds], str]:
            return lambda hand: _amount(least(middle, theirs, hand.dice))

        if not gap:
            return {"level": row(middle)}
        lead = f"{gap * self._context.unit:,}"
        return {
            f"{lead} ahead": row(middle - gap),
            "level": row(middle),
            f"{lead} behind": row(middle + gap),
        }

    def _banking(self) -> Iterator[str | ReportTable | Picture]:
        short = "" if self._race.rounds else " short of the target,"
        yield (
            f"This is the least pot to bank,{short} on a score of "
            f"{self._score:,}. The best play is not always a "
            "threshold: with a larger pot it may roll on again. The last row ignores the scores."
        )
        most_points = {"for the most points": lambda hand: _amount(hand.stop_at or float("nan"))}
        yield self._by_dice("left", self._standings(self._best.least_bank) | most_points)
        yield from (Picture("banking"), Picture("end game"))

    def _piggyback(self) -> Iterator[str | ReportTable]:
        middle = self._best.middle
        unit = self._context.unit
        yield f"This is the least amount to piggyback on, on a score of {self._score:,}."
        yield self._by_dice("passed on", self._standings(self._best.least_take))

        def handed(pot: int) -> Callable[[HandOdds], str]:
            def gain(hand: HandOdds) -> str:
                rolls = self._best.chances(middle, middle + pot, hand.dice)[0]
                fresh = self._best.start(middle, middle + pot)
                return f"{max(rolls[min(pot, len(rolls) - 1)] - fresh, 0):z.1%}"

            return gain

        pots = sorted({max((self._best.top - middle) // part, 1) for part in (18, 9, 5, 3)})
        yield (
            "Banking hands the next player that choice. From level scores, it adds this to "
            "their chance of winning."
        )
        rows = {
            f"banking {pot * unit:,}": handed(pot) for pot in pots if middle + pot < self._best.top
        }
        yield self._by_dice(
            "with",
            rows
            | {"their chance of no bust": lambda hand: f"{float(1 - hand.bust - hand.flood):.1%}"},
        )

    def _checks(self) -> Iterator[str | ReportTable]:
        sampler = Sampler(self._race, self._halfway, 10 * GAMES, SEED, self._options)
        full = [self._context.race.hands.count - 1]
        figures = [
            *sampler.figures("rolls", full),
            *sampler.figures("until-bust", full),
            *sampler.figures("turns", None),
        ]
        sample = Sample(self._race, figures, 10 * GAMES, SEED)
        named = [("the first player wins", self._perfect.checks[0])]
        named += zip((figure.name for figure in sample.figures), sample.checks, strict=True)
        yield (
            f"The first row is from {GAMES:,} games. The others are from {sample.games:,} "
            "samples each, starting with all the dice."
        )
        yield from compared("", named, 3)

    def _comparison(self) -> Iterator[str | ReportTable]:
        stop = self._hands[len(self._hands) // 2 - 1].stop_at
        stop = stop or self._race.target or int(self._best.points(self._best.top))
        names = [
            "max-points",
            *(["pencil"] if self._race.dice == 6 else []),
            f"hold:{stop}",
            "random",
        ]
        rows = [["optimal", "50.00%", "computed"], ["card", f"{self.card.value:.2%}", "computed"]]
        if self.card.written.is_sampled:
            rows[-1][-1] = plus_minus(self.card.margin or 0, True)
        for name in names:
            try:
                first, second = (
                    self._play(Player(name, name), _PERFECT),
                    self._play(_PERFECT, Player(name, name)),
                )
            except NoAnswer:
                rows.append([name, "may never finish", ""])
                continue
            margin = hypot(*(run.interval[1] - run.interval[0] for run in (first, second))) / 4
            rows.append(
                [name, f"{fmean([first.value, second.values[1]]):.2%}", plus_minus(margin, True)]
            )
        yield "Each plays against the best play, half the time in each seat."
        yield ReportTable([["strategy", "wins", "95% margin"], *rows])
