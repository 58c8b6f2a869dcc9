"""Playing many games, and what they say."""

import csv
from collections.abc import Iterator
from typing import Any, TextIO

from oddsmith.arena.estimates import PERCENTILES, Estimate, Histogram
from oddsmith.arena.lineup import Lineup, Seating
from oddsmith.arena.precision import rounded_within, with_margin
from oddsmith.arena.verdict import Check, all_agree, verdict
from oddsmith.arena.wording import amount, estimates, heading, paragraphs
from oddsmith.arena.worker_pool import WorkerPool
from oddsmith.model.errors import TooLarge
from oddsmith.model.match import Computed, Match, Tally
from oddsmith.model.text import Printed, cell, columns, wrapped

_LEAST_BATCH, _MOST_BATCH = 32, 1 << 15


class Simulation(Printed):
    """What each seat got in some games, beside the computed value if that is known."""

    def __init__(
        self, match: Match, tally: Tally, seed: int, computed: Computed | None, asked: int
    ) -> None:
        self._match = match
        self._asked = asked
        self._estimates = [
            Estimate.of_seat(tally, seat, match.objective.is_chance)
            for seat in range(len(match.players))
        ]
        self.rules = match.rules
        self.objective = match.objective.name
        self.strategies = tuple(player.name for player in match.players)
        self.estimated = dict(match.estimated)
        """By name, the strategies that only approximate the best play, and the method of each."""
        self.games = tally.games
        self.seed = seed
        self.values = tuple(estimate.mean for estimate in self._estimates)
        self.intervals = tuple(estimate.interval for estimate in self._estimates)
        """Each seat's 95% interval."""
        self.value, self.interval = self.values[0], self.intervals[0]
        self.distributions = [Histogram(*named, counts) for named, counts in tally.counts.items()]
        self.distributions.sort(key=lambda each: (each.seat is not None, each.name))
        self.computed = computed and tuple(map(float, computed.values))
        """Each seat's computed value, or None."""
        self.checks = list(map(Check, self.computed or (), self._estimates))
        self.agrees = all_agree(self.checks) if self.checks else None
        """Whether those are within 3.9 standard errors, as in all but one sound run in 10,000."""
        self.inside = all(check.is_inside for check in self.checks) if self.checks else None
        """Whether each lies in its 95% interval."""

    def write_log(self, file: TextIO) -> None:
        """Play the same games again, and write them as CSV with a row for each roll or move."""
        writer = csv.writer(file, lineterminator="\n")
        for game in range(self.games):
            for number, row in enumerate(self._match.log(self.seed, game)):
                if not game and not number:
                    writer.writerow(["game", *row])
                writer.writerow([game + 1, *map(cell, row.values())])

    def as_json(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        names = (
            "strategies",
            "value",
            "values",
            "interval",
            "intervals",
            "games",
            "seed",
            "computed",
            "agrees",
            "inside",
            "objective",
        )
        return {
            "position": self.rules.describe(self._match.start),
            **{name: getattr(self, name) for name in names},
            "approximate": bool(self.estimated),
            "estimated": self.estimated,
            "interrupted": self.games < self._asked,
            "distributions": [each.as_json() for each in self.distributions],
            "rules": self.rules.settings(),
        }

    def __str__(self) -> str:
        games = f"{self.games:,} {'games' if self.games > 1 else 'game'}"
        if self.games < self._asked:
            games += f" (stopped, of {self._asked:,})"
        return paragraphs(
            [heading(self._match), f"{games}, seed {self.seed}"],
            self._seats(),
            wrapped(verdict(self.checks)) if self.checks else "",
            estimates(self.estimated),
            self._spreads(),
        )

    def _seats(self) -> str:
        objective = self._match.objective
        rows = [["seat", "strategy", objective.words, "95% interval"]]
        for seat, estimate in enumerate(self._estimates):
            mean, low, high = (amount(objective, n, 2) for n in (estimate.mean, *estimate.interval))
            rows.append([str(seat + 1), self.strategies[seat], mean, f"{low} to {high}"])
        if self.checks:
            rows[0] += ["computed", ""]
            for row, check in zip(rows[1:], self.checks, strict=True):
                row += [amount(objective, check.computed, 2), check.remark]
        return columns(rows, "><".ljust(len(rows[0]), ">"))

    def _spreads(self) -> str:
        rows = [["", "seat", "mean", *(f"{percent}%" for percent in PERCENTILES)]]
        for each in self.distributions:
            whose = "" if each.seat is None else str(each.seat + 1)
            mean = with_margin(each.mean, each.margin, False, 2 if each.margin < 1 else 0)
            rows.append([each.name, whose, mean, *(_percentile(each, p) for p in PERCENTILES)])
        return columns(rows, "<".ljust(len(rows[0]), ">"))


def _percentile(distribution: Histogram, percent: float) -> str:
    return rounded_within(
        distribution.percentile(percent), *distribution.percentile_interval(percent)
    )


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a simulation or learning. `result` has what was done so far."""

    def __init__(self, result: Any) -> None:
        super().__init__()
        self.result = result


def batches(games: range) -> Iterator[range]:
    """Split games the same way whoever plays them. Small batches come first, for early results."""
    first = games.start
    while first < games.stop:
        size = min(max((first - games.start) // 4, _LEAST_BATCH), _MOST_BATCH)
        yield range(first, min(first + size, games.stop))
        first += size


def play(lineup: Lineup, seating: Seating, seed: int, batch: range, games: int) -> Tally:
    """Play one batch out of so many games."""
    return lineup.match(seating, games).play(seed, batch)


def simulate(
    lineup: Lineup, pool: WorkerPool, games: int | None, seed: int, check: bool | None
) -> Simulation:
    """Play games. `check` says whether to compute the value too; by default, if that is quick."""
    match = lineup.match(lineup.in_turn)
    tally = Tally()
    games = games or match.usual_games
    try:
        computed = None if check is False else match.known() or (match.compute() if check else None)
    except TooLarge:
        if check:
            raise
        computed = None
    try:
        for played in pool(
            play, ((lineup, lineup.in_turn, seed, b, games) for b in batches(range(games)))
        ):
            tally = tally.plus(played)  # in one step, whenever Ctrl-C comes
            lineup.options.progress("Playing", tally.games / games)
    except KeyboardInterrupt:
        if not tally.games:
            raise
        raise Interrupted(Simulation(match, tally, seed, computed, games)) from None
    return Simulation(match, tally, seed, computed, games)
