"""The report of a `Game`: its best play as a picture, and beside fixed thresholds."""

from collections import Counter
from contextlib import suppress
from functools import cached_property
from itertools import combinations
from types import SimpleNamespace

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from oddsmith.arena.wording import amount
from oddsmith.graph.interpreter import Interpreter
from oddsmith.graph.matches.computing import GameContext
from oddsmith.graph.matches.match import GameMatch
from oddsmith.graph.rules import GameRules
from oddsmith.graph.schema import DECISION, NUMBER
from oddsmith.guide.class_study import ClassStudy
from oddsmith.guide.explanation import Explanation
from oddsmith.guide.features import features_of
from oddsmith.guide.game_card import game_card
from oddsmith.guide.layout import BOX_LID
from oddsmith.guide.study import (
    COLOURS,
    MARKERS,
    Picture,
    ReportTable,
    Section,
    blank,
)
from oddsmith.guide.terms import RuleList
from oddsmith.model.errors import OddsmithError
from oddsmith.model.match import OPTIMAL, Player
from oddsmith.model.rules import Options

_MOST_DRAWN = 20_000  # positions
_MOST_THRESHOLDS = 40
_MOST_FOR_THRESHOLDS = 30_000  # positions, since each threshold is an evaluation


class GameStudy(ClassStudy):
    """The analysis of a class with nothing hidden."""

    def __init__(self, rules: GameRules, options: Options) -> None:
        self._game = rules
        self._context = GameContext(rules, options)
        self._start = rules.position({})
        self._best = GameMatch(
            self._context, [Player(OPTIMAL, OPTIMAL)] * rules.players, self._start
        )
        super().__init__(rules, self._best, options)

    @cached_property
    def card(self) -> Explanation:
        return Explanation(self._game, game_card(self._context, BOX_LID), BOX_LID)

    def plots(self) -> dict[str, Figure]:
        found = {"strategy": self._strategy(), **super().plots()}
        return found | ({"thresholds": self._threshold_plot()} if self._thresholds else {})

    def _strategy(self) -> Figure:
        """Draw the best move over the two features that tell it best."""
        schema = self._game.schema
        graph = self._best.computing.graph
        visits = self._best.computing.visits_by_node()
        solved = self._context.optimum.solutions.locate(self._start)[0]
        nodes = np.flatnonzero((graph.positions[:, 0] == DECISION) & solved.reached)
        nodes = nodes[np.argsort(-visits[nodes], kind="stable")[:_MOST_DRAWN]].tolist()
        interpreter = Interpreter(schema)
        (features, plain) = features_of(schema)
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
        how = self.card.written.how
        graph = self._best.computing.graph
        schema = self._game.schema
        if (
            not isinstance(how, RuleList)
            or len(how.actions) != 2
            or schema.players > 1
            or len(graph.positions) > _MOST_FOR_THRESHOLDS
        ):
            return None
        used = {p.field for r in how.rules for n in r.ranges for p in how.features[n].parts}
        options = []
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
                match = GameMatch(
                    self._context, [Player(move, {move: {field: least}})], self._start
                )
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

    def _strategy_sections(self) -> list[Section]:
        words = "The card on the last page puts this in words."
        return [("The best play", [words, Picture("strategy")]), *self._threshold_section()]

    def _threshold_section(self) -> list[Section]:
        if not self._thresholds:
            return []
        (move, field, values), objective = self._thresholds, self._best.objective
        best = self.card.written.best_values[0]
        rows = [
            [f"{least:,}", amount(objective, value), amount(objective, abs(best - value))]
            for least, value in values.items()
        ]
        table = ReportTable(
            [
                [f"least {field} to {move}", objective.words, "cost"],
                *rows,
                ["the best play", amount(objective, best), ""],
            ]
        )
        return [("One fixed threshold", [Picture("thresholds"), table])]
