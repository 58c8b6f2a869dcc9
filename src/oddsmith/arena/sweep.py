"""One game over a grid of rule values, or of a strategy's parameter."""

import csv
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import product
from math import prod
from typing import Any, NamedTuple, TextIO

import numpy as np

from oddsmith.arena.lineup import Lineup
from oddsmith.arena.measure import Measured, measure
from oddsmith.arena.players import as_number
from oddsmith.arena.precision import rounded, with_margin
from oddsmith.arena.wording import paragraphs
from oddsmith.arena.worker_pool import WorkerPool
from oddsmith.model import typed
from oddsmith.model.errors import BadInput, NoAnswer, TooLarge, quoted
from oddsmith.model.progress import Progress
from oddsmith.model.text import Printed, cell, columns, ratio, spelt, wrapped
from oddsmith.race.race import Race

MOST_POINTS = 10_000


class Point(NamedTuple):
    """One point of the grid. Where there is no value, `problem` says why."""

    settings: dict[str, object]
    value: float | None = None
    values: tuple[float, ...] = ()
    margin: float = 0.0  # 95%, if the value was simulated
    length: float | None = None
    approximate: bool = False
    is_length_sampled: bool = False
    problem: str | None = None
    length_margin: float = 0.0  # likewise
    error: float | None = None  # a bound for a value that was computed, if one is known
    length_error: float | None = None  # likewise
    exact: Fraction | None = None


class Sweep(Printed):
    """The first seat's value and the length of the game, at each point of a grid."""

    def __init__(self, lineup: Lineup, rows: list[Point], games: int, seed: int) -> None:
        self._match = lineup.match(lineup.in_turn)
        self.rules = lineup.rules
        self.rows = rows
        self.games = games
        self.seed = seed
        self.objective = self._match.objective.name
        self._is_exact = lineup.options.exact

    def __iter__(self) -> Iterator[Point]:
        return iter(self.rows)

    def as_json(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        about = {"games": self.games, "seed": self.seed, "objective": self.objective}
        return {
            "rows": [
                row._asdict() | {"settings": _plain(row.settings), "exact": ratio(row.exact)}
                for row in self
            ],
            "length_unit": self._match.length_unit,
            **about,
            "rules": self.rules.settings(),
        }

    def write_csv(self, file: TextIO) -> None:
        """Write a row for each point."""
        writer = csv.writer(file, lineterminator="\n")
        names = [
            "value",
            "margin",
            "length",
            "approximate",
            "is_length_sampled",
            "problem",
            "length_margin",
        ]
        last = ["exact"] if self._is_exact else []
        writer.writerow([*map(cell, self.rows[0].settings), *names, *last])
        for row in self:
            settings = (spelt(setting, " ") for setting in row.settings.values())
            cells = map(cell, [*settings, *(getattr(row, name) for name in names)])
            writer.writerow([*cells, ratio(row.exact)] if self._is_exact else cells)

    def __str__(self) -> str:
        objective, unit = self._match.objective, self._match.length_unit
        lines = [[*self.rows[0].settings, objective.words, f"{unit} a game"]]
        if self._is_exact:
            lines[0].append("exactly")
        notes = dict[str | None, None]()
        for row in self:
            figures = _figures(row, objective.is_chance)
            lines.append([*map(spelt, row.settings.values()), *figures])
            if self._is_exact:
                lines[-1].append(ratio(row.exact) or "")
            notes[row.problem] = None
            if row.is_length_sampled:
                notes[f"± is a 95% margin, from {self.games:,} games with seed {self.seed}."] = None
            if figures[0].startswith("~"):
                notes["Figures with ~ are approximate."] = None
        return paragraphs(
            self.rules.name,
            columns(lines, ">" * len(lines[0])),
            [wrapped(note) for note in notes if note],
        )


def _figures(row: Point, is_chance: bool) -> tuple[str, str]:
    """Return a point's value and length, as they are printed."""
    if row.value is None or row.length is None:
        return "no answer", ""
    length = rounded(row.length, row.length_error, False)
    if row.is_length_sampled:
        length = with_margin(row.length, row.length_margin, False)
    if row.margin:
        return with_margin(row.value, row.margin, is_chance), length
    value = rounded(row.value, row.error, is_chance, 4)
    return f"~{value}" if row.approximate else value, length


def _plain(settings: dict[str, object]) -> dict[str, object]:
    return {name: float(v) if isinstance(v, Fraction) else v for name, v in settings.items()}


def values_of(name: str, given: object) -> list[object]:
    """Return the values to try, from a list or from text such as `20,25` or `300..600..50`."""
    values: list[object] = []
    for entry in typed.items(given):
        if not (isinstance(entry, str) and ".." in entry):
            plain = entry.item() if isinstance(entry, np.generic) else entry
            values.append(as_number(plain) if isinstance(plain, str) else plain)
            continue
        first, last, *step = (
            typed.number(f"Each part of {entry}", part, -typed.LARGEST)
            for part in entry.split("..", 2)
        )
        if step == [0] or not (
            numbers := range(
                first, last + (1 if last >= first else -1), *step or [1 if last >= first else -1]
            )
        ):
            raise BadInput(
                f"{quoted(entry)} holds no numbers. Write FIRST..LAST..STEP, as in 300..600..50."
            )
        values += numbers[: MOST_POINTS + 1]
    if not values or "" in values:
        raise BadInput(f"{name} needs values to try, as in {name}=1,2,3.")
    return values


def _measure(lineup: Lineup, seed: int, games: range) -> Measured | str:
    try:
        return measure(
            lineup.afresh(),
            lineup.in_turn,
            seed,
            games,
            True,
        )
    except (NoAnswer, TooLarge) as problem:
        return str(problem)


def sweep(
    lineup_for: Callable[[dict[str, object]], Lineup],
    vary: Mapping[str, object],
    pool: WorkerPool,
    games: int | None,
    seed: int,
    progress: Progress,
) -> Sweep:
    """Measure the lineup that `lineup_for` makes of each point."""
    axes: Sequence[list[object]] = [values_of(name, given) for name, given in vary.items()]
    if not axes:
        raise BadInput("Say what to vary, as in --vary target=2000,5000.")
    if prod(map(len, axes)) > MOST_POINTS:
        raise TooLarge(f"A sweep may have at most {MOST_POINTS:,} points. Try fewer values.")
    grid = [dict(zip(vary, values, strict=True)) for values in product(*axes)]
    lineups = list(map(lineup_for, grid))  # a mistake is reported before any work
    matches = (lineup.afresh().match(lineup.in_turn) for lineup in lineups)
    objectives, usual = zip(
        *((match.objective, match.usual_games) for match in matches), strict=True
    )
    games = games or min(usual)
    if len(set(objectives)) > 1:
        raise BadInput("One player's value is not a chance of winning. Sweep players=1 on its own.")
    rows, is_large = list[Point](), isinstance(lineups[0].rules, Race)  # a race uses every core
    for settings, found in zip(
        grid,
        pool(_measure, ((lineup, seed, range(games)) for lineup in lineups), is_large),
        strict=True,
    ):
        if isinstance(found, str):
            rows.append(Point(settings, problem=found))
        else:
            rows.append(
                Point(
                    settings,
                    found.values[0],
                    found.values,
                    found.margins[0],
                    found.length,
                    found.approximate,
                    found.is_length_sampled,
                    None,
                    found.length_margin,
                    found.error,
                    found.length_error,
                    found.exact,
                )
            )
        progress("Sweeping", len(rows) / len(grid))
    return Sweep(lineups[0], rows, games, seed)
