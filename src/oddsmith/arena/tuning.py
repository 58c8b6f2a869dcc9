"""The value of a rule at which a figure of a game is what is wanted."""

from typing import Any, NamedTuple

from oddsmith.arena.limit import Reading
from oddsmith.arena.span import Span
from oddsmith.arena.wording import paragraphs
from oddsmith.model import typed
from oddsmith.model.declarations import read_fraction
from oddsmith.model.errors import BadInput
from oddsmith.model.text import Printed, columns, digits, plain_number, wrapped

MOST, LEAST = "most", "least"
Goal = float | str


class Crossing(NamedTuple):
    """A value of the rule, and the figure there."""

    at: float
    value: float
    note: str = ""


class Tuning(Printed):
    """Where a figure meets a goal. `at` and `value` are those of the first, or of the nearest."""

    def __init__(
        self,
        span: Span,
        goal: Goal,
        last: Reading,
        found: list[Crossing],
        notes: list[str],
        approximate: bool,
    ) -> None:
        self._span = span
        self._notes = notes
        self.measure = last.objective
        self.rules = last.rules
        self.rule = span.name
        self.goal = goal
        self.crossings = found
        self.approximate = approximate
        is_nearest = span.step and not isinstance(goal, str)
        best = min(
            found, key=lambda each: abs(each.value - float(goal)) if is_nearest else bool(each.note)
        )
        self.at = best.at
        self.value = best.value

    def as_json(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        settings = self.rules.settings()
        return {
            **{
                name: getattr(self, name) for name in ("rule", "goal", "at", "value", "approximate")
            },
            "crossings": [each._asdict() for each in self.crossings],
            "notes": self._notes,
            "objective": self.measure.name,
            "rules": settings | {self.rule: self.at} if self.rule in settings else settings,
        }

    def __str__(self) -> str:
        goal, span = self.goal, self._span
        wanted = f"the {goal}" if isinstance(goal, str) else plain_number(goal)
        ends = f"{plain_number(span.low)} to {plain_number(span.high)}"
        rows = [
            (f"{span.before}{at:.10g}{span.after}", digits(value, None), note)
            for at, value, note in self.crossings
        ]
        return paragraphs(
            f"{self.rules.name}: {span.name} from {ends}, for {wanted}",
            columns([(span.name, self.measure.words, ""), *rows], ">><"),
            list(map(wrapped, self._notes)),
        )


def goal_of(given: object) -> Goal:
    """Return what `--for` asks for."""
    word = str(given).strip().lower()
    if word in (MOST, "max", "maximum", LEAST, "min", "minimum"):
        return MOST if word.startswith((MOST, "max")) else LEAST
    try:
        return float(
            read_fraction("--for", word.replace(",", "") if typed.is_number(word) else given)
        )
    except BadInput as error:
        if typed.is_numeral(word):
            raise
        raise BadInput(f"{error} It may also be most or least.") from None
