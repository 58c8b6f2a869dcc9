"""The report of a `Game`: its value, its strategy as words and as a picture, and a check."""

from collections import Counter
from contextlib import suppress
from functools import cached_property
from itertools import combinations
from types import SimpleNamespace

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from oddsmith.arena.crew import here
from oddsmith.arena.precision import rounded, with_margin
from oddsmith.arena.simulation import Simulation, simulate
from oddsmith.arena.stage import Stage
from oddsmith.arena.wording import amount
from oddsmith.graph.interpreter import Interpreter
from oddsmith.graph.matches.computing import Venue
from oddsmith.graph.matches.match import GameMatch
from oddsmith.graph.rules import GameRules
from oddsmith.graph.schema import DECISION, NUMBER
from oddsmith.guide.explanation import Explanation
from oddsmith.guide.game_card import game_card
from oddsmith.guide.study import (
    COLOURS,
    GAMES,
    MARKERS,
    SEED,
    Bullets,
    Grid,
    Picture,
    Section,
    Study,
    blank,
    compared,
    histogram,
)
from oddsmith.guide.terms import RuleList, features_of
from oddsmith.model.errors import OddsmithError
from oddsmith.model.match import OPTIMAL, Player
from oddsmith.model.rules import Options

_MOST_DRAWN = 20_000  # positions
_MOST_THRESHOLDS = 40
_MOST_FOR_THRESHOLDS = 30_000  # positions, since each threshold is an evaluation


class GameStudy(Study):
    """The analysis of a class."""

    def __init__(self, rules: GameRules, options: Options) -> None:
        self.rules, self._game, self._options, self._venue = (
            rules,
            rules,
            options,
            Venue(rules, options),
        )
        self._start, self._players = rules.position({}), [Player(OPTIMAL, OPTIMAL)] * rules.players
        self._best = GameMatch(self._venue, self._players, self._start)

    @cached_property
    def card(self) -> Explanation:
        return Explanation(self._game, game_card(self._venue, None))

    @cached_property
    def _played(self) -> Simulation:
        stage = Stage(self._game, self._start, self._players, self._options)
        stage.venue = lambda seated, start: self._best
        return simulate(stage, here, GAMES, SEED, check=True)

    def plots(self) -> dict[str, Figure]:
        self._options.progress("Drawing", None)
        length, *totals = self._played.distributions
        outcome = (
            histogram(totals[0], "What best play brings", "total", "games")
            if totals
            else self._winners()
        )
        found = {
            "strategy": self._strategy(),
            "outcome": outcome,
            "length": histogram(length, "How long a game lasts, with best play", "moves", "games"),
        }
        if len(length.counts) == 1:
            del found["length"]
        return found | ({"thresholds": self._threshold_plot()} if self._thresholds else {})

    def _winners(self) -> Figure:
        figure, axes = blank("How games end, with best play", "", "share of games")
        shares = list(self._played.values)
        margins = [check.sampled.margin for check in self._played.checks]
        names = [f"seat {n + 1} wins" for n in range(len(shares))]
        if len(shares) == 1:
            names = ["won", "lost"]
            shares.append(1 - shares[0])
            margins.append(margins[0])
        bars = axes.bar(range(len(names)), shares, color=COLOURS[0])
        labels = [with_margin(*pair, True, 1) for pair in zip(shares, margins, strict=True)]
        axes.bar_label(bars, labels)
        axes.set_xticks(range(len(names)), names)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        return figure

    def _strategy(self) -> Figure:
        """Draw the best move over the two features that tell it best."""
        schema, graph, visits = (
            self._game.schema,
            self._best.computing.graph,
            self._best.computing.visits_by_node(),
        )
        solved = self._venue.optimum.solutions.locate(self._start)[0]
        nodes = np.flatnonzero((graph.positions[:, 0] == DECISION) & solved.reached)
        nodes = nodes[np.argsort(-visits[nodes], kind="stable")[:_MOST_DRAWN]].tolist()
        interpreter, (features, plain) = Interpreter(schema), features_of(schema)
        best = [interpreter.moves(graph.position(node))[solved.choice(node) or 0] for node in nodes]
        common = [name for name, _ in Counter(map(str, best)).most_common()]
        names = [
            str(move) if str(move) in common[: len(COLOURS) - 1] else "another move"
            for move in best
        ]
        games = [SimpleNamespace(**schema.fields(graph.position(node))) for node in nodes]
        columns = {
            feature.name: [feature.of(game) for game in games] for feature in features[:plain]
        }
        columns |= dict.fromkeys(["", " "][len(columns) :], [0] * len(nodes))

        def commonest(pair: tuple[str, str]) -> dict[tuple[int, int], tuple[str, int]]:
            counts = Counter(zip(*map(columns.__getitem__, pair), names, strict=True))
            return {(x, y): (name, times) for (x, y, name), times in reversed(counts.most_common())}

        pair = max(
            combinations(list(columns)[:12], 2),
            key=lambda pair: sum(times for _, times in commonest(pair).values()),
        )
        x, y = sorted(pair, key=lambda name: -len(set(columns[name])))
        cells = commonest((x, y))
        is_whole = sum(times for _, times in cells.values()) == len(nodes)
        figure, axes = blank(
            "The best move" if is_whole else "The move that is most often best", x, y
        )
        size = np.clip(300 / max(len(set(columns[x])), 1.5 * len(set(columns[y])), 1), 2, 14)
        for number, name in enumerate(dict.fromkeys(name for name, _ in sorted(cells.values()))):
            spots = np.array([spot for spot, (shown, _) in cells.items() if shown == name])
            axes.plot(
                *spots.T,
                MARKERS[number],
                color=COLOURS[number],
                markersize=size,
                markeredgewidth=0,
                label=name.replace("$", r"\$").lstrip("_"),
                rasterized=len(cells) > 3000,
            )
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        if cells:
            figure.legend(loc="outside right center", frameon=False, markerscale=8 / size)
        return figure

    @cached_property
    def _thresholds(self) -> tuple[str, str, dict[int, float]] | None:
        """For one player with two moves: a move and a field for a threshold, and its values."""
        how, graph, schema = self.card.written.how, self._best.computing.graph, self._game.schema
        if (
            not isinstance(how, RuleList)
            or len(how.actions) != 2
            or schema.players > 1
            or len(graph.positions) > _MOST_FOR_THRESHOLDS
        ):
            return None
        used, options = {how.features[n].name for rule in how.rules for n in rule.ranges}, []
        for column in schema.columns:
            leasts = np.unique(
                graph.positions[graph.positions[:, 0] == DECISION, column.start]
            ).tolist()
            if (
                column.kind == NUMBER
                and not column.choices
                and column.name in used
                and 2 < len(leasts) <= _MOST_THRESHOLDS
            ):
                options += [
                    (str(action), column.name, self._values_of(str(action), column.name, leasts))
                    for action in how.actions
                ]
        sign = -1 if self._best.objective.minimize else 1
        return max(
            (o for o in options if o[2]),
            key=lambda option: max(sign * value for value in option[2].values()),
            default=None,
        )

    def _values_of(self, move: str, field: str, leasts: list[int]) -> dict[int, float]:
        values = {}
        for least in leasts:
            with suppress(OddsmithError):  # as for one that never finishes
                match = GameMatch(self._venue, [Player(move, {move: {field: least}})], self._start)
                values[least] = float(match.compute().values[0])
        return values

    def _threshold_plot(self) -> Figure:
        assert self._thresholds
        move, field, values = self._thresholds
        figure, axes = blank(
            "One fixed threshold, beside the best play",
            f"least {field} to {move}",
            self._best.objective.words,
        )
        axes.plot(
            list(values), list(values.values()), "o-", color=COLOURS[0], label="one threshold"
        )
        axes.axhline(
            self.card.written.best_values[0],
            color=COLOURS[3],
            linestyle="--",
            label="the best play",
        )
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.legend(frameon=False)
        return figure

    def sections(self) -> list[Section]:
        objective, played, computed = self._best.objective, self._played, self._best.compute()
        whose = "the first player's" if len(computed.values) > 1 else "the"
        value = rounded(float(computed.values[0]), computed.error, objective.is_chance, 4)
        summary = f"With the best play, {whose} {objective.words} is {value}."
        if computed.approximate:
            summary += " That is approximate, since a field has a limit."
        checks = [(str(seat), check) for seat, check in enumerate(played.checks, 1)]
        return [
            ("In short", [f"{summary} {self.card.worth}"]),
            ("The rules", [Bullets(self._game.sentences())]),
            (
                "The best play",
                ["The card on the last page puts this in words.", Picture("strategy")],
            ),
            *self._threshold_section(),
            (
                "The outcome",
                [
                    f"These are from {GAMES:,} simulated games.",
                    Picture("outcome"),
                    *[Picture("length")] * (len(played.distributions[0].counts) > 1),
                ],
            ),
            ("Theory beside simulation", compared("seat", checks, 4)),
        ]

    def _threshold_section(self) -> list[Section]:
        if not self._thresholds:
            return []
        (move, field, values), objective = self._thresholds, self._best.objective
        best = self.card.written.best_values[0]
        rows = [
            [f"{least:,}", amount(objective, value), amount(objective, abs(best - value))]
            for least, value in values.items()
        ]
        table = Grid(
            [
                [f"least {field} to {move}", objective.words, "cost"],
                *rows,
                ["the best play", amount(objective, best), ""],
            ]
        )
        return [("One fixed threshold", [Picture("thresholds"), table])]
