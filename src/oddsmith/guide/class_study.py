"""What the report of every class has: its value, how its games turn out, and a check."""

from collections import Counter
from functools import cached_property

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from oddsmith.arena.estimates import Histogram
from oddsmith.arena.lineup import Lineup
from oddsmith.arena.precision import rounded
from oddsmith.arena.simulation import Simulation, simulate
from oddsmith.arena.worker_pool import here
from oddsmith.graph.rules import GameRules
from oddsmith.graph.secrets.match import SecretMatch
from oddsmith.graph.secrets.rules import SecretRules
from oddsmith.guide.explanation import Explanation
from oddsmith.guide.layout import MOST_LINES, budget_of
from oddsmith.guide.secret_card import secret_card
from oddsmith.guide.study import (
    COLOURS,
    GAMES,
    SEED,
    Bullets,
    Picture,
    Section,
    Study,
    blank,
    compared,
    histogram,
)
from oddsmith.model.match import OPTIMAL, Match, Player
from oddsmith.model.rules import Options


class ClassStudy(Study):
    """The analysis of a class, given the match of its best play."""

    def __init__(self, rules: GameRules, match: Match, options: Options) -> None:
        self.rules = rules
        self._match = match
        self._options = options

    @cached_property
    def _played(self) -> Simulation:
        match = self._match
        lineup = Lineup(
            self.rules, match.start, match.players, self._options, make_match=lambda *_: match
        )
        return simulate(lineup, here, GAMES, SEED, check=True)

    def plots(self) -> dict[str, Figure]:
        self._options.progress("Drawing", None)
        return self._outcomes

    @cached_property
    def _outcomes(self) -> dict[str, Figure]:
        def drawn(what: str, title: str) -> Figure | None:
            spread = self._match.spread(what, in_full=True)
            if spread.rest > 0.001 or (what == "moves" and not spread.sd):
                return None
            chances = Histogram(what, None, Counter(dict(spread.chances)))
            mean = rounded(float(spread.mean or 0), spread.error, False)
            return histogram(chances, title, what, "games", mean)

        is_chance = self._match.objective.is_chance
        found = {
            "outcome": self._winners() if is_chance else drawn("total", "What best play brings"),
            "length": drawn("moves", "How long a game lasts, with best play"),
        }
        return {name: figure for name, figure in found.items() if figure}

    def _winners(self) -> Figure:
        figure, axes = blank("How games end, with best play", "", "share of games")
        computed = self._match.compute()
        shares = list(map(float, computed.values))
        names = [f"seat {n + 1} wins" for n in range(len(shares))]
        if len(shares) == 1:
            names = ["won", "lost"]
            shares = [shares[0], 1 - shares[0]]
        bars = axes.bar(range(len(names)), shares, color=COLOURS[0])
        axes.bar_label(bars, [rounded(share, computed.error, True) for share in shares])
        axes.set_xticks(range(len(names)), names)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        return figure

    def sections(self) -> list[Section]:
        objective = self._match.objective
        computed = self._match.compute()
        whose = "the first player's" if len(computed.values) > 1 else "the"
        value = rounded(float(computed.values[0]), computed.error, objective.is_chance, 4)
        summary = f"With the best play, {whose} {objective.words} is {value}."
        if computed.approximate:
            summary += " That is approximate, since a field has a limit."
        checks = [(str(seat), check) for seat, check in enumerate(self._played.checks, 1)]
        outcomes: list[str | Picture] = [
            "These chances are computed, and not sampled.",
            *map(Picture, self._outcomes),
        ]
        return [
            ("In short", [f"{summary} {self.card.worth}"]),
            ("The rules", [Bullets(self.rules.sentences())]),
            *self._strategy_sections(),
            *([("The outcome", outcomes)] if self._outcomes else []),
            ("Theory beside simulation", compared("seat", checks, 4)),
        ]

    def _strategy_sections(self) -> list[Section]:
        return []


class SecretStudy(ClassStudy):
    """The analysis of a class with secrets, whose card is its whole strategy."""

    def __init__(self, rules: SecretRules, options: Options) -> None:
        start = rules.position({})
        players = [Player(OPTIMAL, OPTIMAL)] * rules.players
        self._game = rules
        self._optimum = rules.solve(None, start, options)
        super().__init__(rules, SecretMatch(rules, self._optimum, options, players, start), options)

    @cached_property
    def card(self) -> Explanation:
        budget = budget_of(lines=MOST_LINES)._replace(name="whole")
        written = secret_card(self._game, self._optimum, budget, self._options)
        return Explanation(self._game, written, budget)
