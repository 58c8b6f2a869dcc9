"""A strategy in a few sentences, and what playing by them costs."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any, NamedTuple

from oddsmith.arena.precision import rounded
from oddsmith.arena.wording import loss, paragraphs
from oddsmith.model.match import Player
from oddsmith.model.rules import Objective, Rules
from oddsmith.model.text import Printed, wrapped

CARD = "card"


class Written(NamedTuple):
    """A card as it is found: its lines, which print as sentences, and how it plays."""

    lines: Sequence[Any]
    how: Any
    values: Sequence[float]  # in each seat, against perfect play
    best_values: Sequence[float]  # of perfect play, likewise
    objective: Objective
    approximate: bool = False
    note: str = ""
    margin: float | None = None  # how far the mean of `values` may be off, if that is known


class Explanation(Printed):
    """The best short strategy that was found. It can be played, as `card`."""

    def __init__(self, rules: Rules, written: Written) -> None:
        self.rules, self.written, self.objective = rules, written, written.objective.name
        self.lines = list(map(str, written.lines))
        self.values = tuple(written.values)
        """Its computed value in each seat, against perfect play in the others."""
        self.value, best = fmean(self.values), fmean(written.best_values)
        lost = self.value - best if written.objective.minimize else best - self.value
        self.cost = lost if abs(lost) > 1e-9 * max(abs(best), 1) else 0.0
        """What it loses beside perfect play, with the seats averaged."""
        self.approximate = written.approximate
        self.margin = written.margin
        """How far `value` and `cost` may be off. A crowd's are sampled, so theirs is no bound."""
        self.player = Player(CARD, written.how)

    @property
    def worth(self) -> str:
        """Its value and its cost, in words."""
        objective = self.written.objective
        is_sampled = len(self.values) > 2 and self.approximate
        others = "the best play at hand" if is_sampled else "perfect play"
        against = f" against {others}, with the seats averaged" * (len(self.values) > 1)
        decimals = 2 if objective.is_chance or abs(self.value) >= 1 else 6
        verb = "are" if objective.name == "turns" else "is"
        shown = rounded(self.value, self.margin, objective.is_chance, decimals)
        value = f"By this card, your {objective.words} {verb} {shown}{against}."
        lost = loss(objective, self.cost, min(len(shown.rstrip("%").partition(".")[2]), 2))
        cost = f"That is {lost} worse than the best play."
        rough = f" These figures are approximate{', and sampled' * is_sampled}." * self.approximate
        return f"{value} {cost if self.cost or is_sampled else 'No play does better.'}{rough}"

    def as_json(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        names = "lines", "value", "values", "cost", "margin", "approximate", "objective"
        return {**{name: getattr(self, name) for name in names}, "rules": self.rules.settings()}

    def __str__(self) -> str:
        numbered = [wrapped(line, f"{n:2}. ") for n, line in enumerate(self.lines, 1)]
        return paragraphs(
            f"{self.rules.name}: how to play",
            numbered,
            wrapped(self.written.note),
            wrapped(self.worth),
        )
