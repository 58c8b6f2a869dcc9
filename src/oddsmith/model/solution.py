"""A solved game: its value, and advice for any position in it."""

from collections.abc import Mapping
from fractions import Fraction
from functools import cached_property
from random import Random
from typing import Any

from oddsmith.model import advice
from oddsmith.model.advice import Advice
from oddsmith.model.progress import silent
from oddsmith.model.rules import Bounds, Move, Options, Position, Rules
from oddsmith.model.table import Table
from oddsmith.model.text import Printed, at_most, columns, digits, figure, ratio, titled, wrapped

_CHOOSER = Random()


class Solution(Printed):
    """The best way to play a game, and how good it is from `position`. It is a `Strategy`."""

    def __init__(
        self, rules: Rules, objective: str | None, position: Position, options: Options
    ) -> None:
        self.rules = rules
        self.position = position
        self._options = options
        self.optimum = optimum = rules.solve(objective, position, options)
        moves = optimum.moves(position)
        appraised = [optimum.bounds(position, move) for move in moves]
        bounds = advice.best_bounds(optimum.objective, appraised)
        advice.require_answer(optimum.objective, bounds)
        self._caveats = optimum.caveats(position, bounds.value)
        self.objective = optimum.objective.name
        self.value = bounds.value
        """The mover's value, with best play by everyone: a `Fraction` if it is exact."""
        is_best = [advice.are_equal(bounds, each) for each in appraised]
        best = moves[is_best.index(True)]
        others = optimum.chances(position, best)[1:]
        others = (optimum.objective.of_other(self.value),) if len(others) == 1 else others
        self.values = self.value, *others
        """Each seat's value, the mover's first."""
        self.error = bounds.error if self._caveats.is_bounded else None
        """A proven bound on how far `value` is from the truth, if one is known."""
        self.approximate = self._caveats.approximate or advice.is_approximate(bounds)
        self.exact = self.value if isinstance(self.value, Fraction) else None

    @cached_property
    def long_run(self) -> Bounds | None:
        """For `points` with a streak penalty, the greatest average of a turn over many turns."""
        return self.optimum.long_run()

    def advise(self, /, **fields: object) -> Advice:
        """Return every legal move in the position that `fields` give, best first."""
        return advice.advise(self.rules, self.optimum, self.rules.position(fields, self.position))

    def choose(self, position: Position | Mapping[str, object]) -> Move:
        """Return a best move in a position, which may be given by its fields, or draw one."""
        if isinstance(position, Mapping):
            position = self.rules.position(position, self.position)
        return advice.best_move(self.optimum, position, _CHOOSER)

    def table(self, /, **fields: object) -> Table:
        """Return the value and the best move of every position that has these fields."""
        return Table(self.rules, self.optimum, self.position, fields)

    def as_json(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        average = self.long_run
        return {
            "position": self.rules.describe(self.position),
            "value": float(self.value),
            "values": list(map(float, self.values)),
            "error": self.error,
            "exact": ratio(self.value),
            "approximate": self.approximate,
            "long_run": {"value": average.value, "error": average.error} if average else None,
            "objective": self.objective,
            "rules": self.rules.settings(),
            **self._caveats.facts,
        }

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the question and not the tables, which the cache holds."""
        options = self._options._replace(progress=silent)
        return Solution, (self.rules, self.objective, self.position, options)

    def __str__(self) -> str:
        objective = self.optimum.objective
        headings = [objective.words, *(f"for player {n}" for n in range(2, len(self.values) + 1))]
        rows = [
            (
                heading,
                digits(value, self.error),
                figure(value, ".2%") if objective.is_chance else "",
            )
            for heading, value in zip(headings, self.values, strict=True)
        ]
        if self.error:
            rows.append(
                ("error at most", at_most(self.error), "approximate" if self.approximate else "")
            )
        heading = titled(self.rules.name, self.rules.describe(self.position))
        exact = "" if self.exact is None else f"exactly {ratio(self.exact)}"
        parts = (
            heading,
            columns(rows, "<<>"),
            exact,
            self._long_run_words(),
            "\n".join(self._caveats.lines),
        )
        return "\n\n".join(filter(None, parts))

    def _long_run_words(self) -> str:
        if self.long_run is None:
            return ""
        value, error = self.long_run.value, self.long_run.error
        return wrapped(
            f"In the long run, the best play averages {digits(value, error)} points a turn, "
            f"with an error of at most {at_most(error)}. That counts every streak penalty in full."
        )
