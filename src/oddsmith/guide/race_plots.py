"""The best play of a two-player race, read from its table and drawn."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, PercentFormatter, StrMethodFormatter

from oddsmith.guide.situations import top_score
from oddsmith.guide.study import COLOURS, MARKERS, blank
from oddsmith.model.text import dice_count
from oddsmith.race.play.choices import ROUND, SCORES, VIEW
from oddsmith.race.play.context import MatchContext
from oddsmith.race.rules import referee
from oddsmith.turn.plan import Floats

_MOST_CELLS = 110  # along a side of a map
_MOST_SOLVED_CELLS = 50  # likewise, where each turn has to be solved


class PlottedPlay:
    """Scores here are as the tables count them, with no busts in a row. Results are in points.

    They are for the first seat and, with `rounds`, for the middle one unless another is given.
    """

    def __init__(self, context: MatchContext) -> None:
        self._context = context
        self._terms = context.terms
        self._unit = context.unit
        race = context.race
        self._may_bank = context.rolls.may_bank
        self._width = len(self._may_bank)
        self.dice = range(1, race.dice + 1)
        self._stages = {left: race.stages.of(race.hands.all[:left]) for left in self.dice}
        self.top = context.terms.zero - (-top_score(context) // context.unit)
        self.round = race.rounds // 2
        self.middle = (self._terms.zero + self.top) // 2
        self._least_pot = "least pot to bank, short of the target"
        self._when = ""
        if race.rounds:  # the top is half as much again as a usual final score
            self.middle = self._terms.zero + (self.top - self._terms.zero) // 3
            self._least_pot, self._when = "least pot to bank", f" in round {self.round + 1}"
            self._solved = context.best_turns(race.position({}))

    def points(self, score: int | Floats) -> Floats:
        """Return scores in points."""
        return np.asarray((score - self._terms.zero) * self._unit)

    def chances(
        self, score: int, opponent: int, left: int, is_end: bool = False
    ) -> tuple[Floats, Floats]:
        """Return by pot the chance of winning by rolling, and by banking (0 if not legal)."""
        (rolls, banks), stage = self._turn(score, opponent, is_end), self._stages[left]
        must_roll = not self._may_bank[stage]
        is_legal = [referee.may_bank(self._terms, score, p, must_roll) for p in range(len(rolls))]
        return rolls[:, stage], banks[:, stage] * is_legal

    def _turn(self, score: int, opponent: int, is_end: bool = False) -> tuple[Floats, Floats]:
        if not self._terms.rounds:
            return self._context.optimal.turn(score * self.top + opponent, self._width)
        views = np.zeros((1, VIEW), np.int64)
        round_ = self._terms.rounds - 1 if is_end else self.round
        views[0, [SCORES, SCORES + 1, ROUND]] = score, opponent, round_
        return self._solved.at(views).turn(0, self._width)

    def least_bank(self, score: int, opponent: int, left: int, is_end: bool = False) -> float:
        """Return the least pot that is best banked short of the target, or NaN if none is."""
        rolls, banks = (
            each[: self._terms.target - score]
            for each in self.chances(score, opponent, left, is_end)
        )
        pots = np.flatnonzero((banks >= rolls) & (banks > 0))
        return float(pots[0] * self._unit) if len(pots) else np.nan

    def least_take(self, score: int, opponent: int, left: int) -> float:
        """Return the least amount that is best piggybacked on, or NaN if none is."""
        most = min(opponent, referee.most_passed(self._terms, score))
        rolls = self.chances(score, opponent, left)[0][1 : most + 1]
        fresh = self.start(score, opponent)
        return (
            float((np.argmax(rolls > fresh) + 1) * self._unit) if np.any(rolls > fresh) else np.nan
        )

    def start(self, score: int, opponent: int) -> float:
        """Return the chance of winning with fresh dice."""
        return float(self._turn(score, opponent)[0][0, -1])

    def _scores(self, first: int) -> range:
        most = _MOST_SOLVED_CELLS if self._terms.rounds else _MOST_CELLS
        return range(first, self.top, (self.top - first - 1) // most + 1)

    def winning(self) -> Figure:
        """Return the chance of winning over both scores."""
        figure, axes = blank(
            f"Your chance of winning, as your turn starts{self._when}", "their score", "your score"
        )
        scores = self._scores(0)
        grid = self.points(np.array(scores))
        chances = [[self.start(mine, theirs) for theirs in scores] for mine in scores]
        shown = axes.pcolormesh(
            grid, grid, chances, cmap="cividis", vmin=0, vmax=1, rasterized=True
        )
        if len(scores) > 2:
            lines = axes.contour(
                grid,
                grid,
                chances,
                [0.1, 0.25, 0.5, 0.75, 0.9],
                colors=["white", "white", "white", "black", "black"],
                linewidths=0.8,
            )
            axes.clabel(lines, fmt=lambda chance: f"{chance:.0%}")
        figure.colorbar(shown, label="chance of winning", format=PercentFormatter(1))
        return figure

    def banking(self) -> Figure:
        """Return the banking boundary for each number of dice."""
        title = f"When to bank, at a score of {self.points(self.middle):,}{self._when}"
        figure, axes = blank(title, "their score", self._least_pot)
        scores = self._scores(0)
        for left in self.dice:
            pots = [self.least_bank(self.middle, theirs, left) for theirs in scores]
            label = f"{dice_count(left)} left{' (never)' if np.isnan(pots).all() else ''}"
            style = {
                "color": COLOURS[(left - 1) % 8],
                "marker": MARKERS[(left - 1) % 8],
                "markevery": max(len(scores) // 12, 1),
            }
            axes.plot(self.points(np.array(scores)), pots, label=label, markersize=5, **style)  # type: ignore[arg-type]
        if len(self.dice) > 2:
            axes.set_yscale("log")
            axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
            axes.yaxis.set_minor_formatter(
                lambda pot, _: f"{pot:,.0f}" if f"{pot:e}"[0] in "25" else ""
            )
        axes.grid(axis="y", which="both", color="0.9")
        figure.legend(loc="outside right center", frameon=False)
        return figure

    def end_game(self) -> Figure:
        """Return where it is best to stop short of the target, and where to go for it."""
        left = self.dice[len(self.dice) // 2 - 1]
        title = f"The end game, with {dice_count(left)} left. Hatched: never stop short"
        if self._terms.rounds:
            title = f"The last round, with {dice_count(left)} left. Hatched: never bank"
        figure, axes = blank(title, "their score", "your score")
        scores = self._scores(self.middle)
        grid = self.points(np.array(scores))
        pots = [[self.least_bank(mine, theirs, left, True) for theirs in scores] for mine in scores]
        axes.patch.set(hatch="///", edgecolor="0.6")
        shown = axes.pcolormesh(
            grid,
            grid,
            np.array(pots),
            cmap="viridis",
            norm="log" if np.isfinite(pots).any() else None,
            rasterized=True,
        )
        if np.isfinite(pots).any():
            plain = StrMethodFormatter("{x:,.0f}")
            bar = figure.colorbar(shown, label=self._least_pot, format=plain)
            bar.minorformatter = NullFormatter()
        return figure
