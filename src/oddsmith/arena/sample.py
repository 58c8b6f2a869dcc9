"""Sampled figures of one roll or one turn, beside the computed ones."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from oddsmith.arena.estimates import Estimate
from oddsmith.arena.precision import plain
from oddsmith.arena.verdict import Check, all_agree, verdict
from oddsmith.arena.wording import paragraphs
from oddsmith.model.match import SampledFigure
from oddsmith.model.rules import Rules
from oddsmith.model.text import Printed, columns, wrapped


class Sampled(NamedTuple):
    """One figure of a hand, with its 95% interval."""

    hand: str
    name: str
    value: float
    interval: tuple[float, float]
    computed: float
    agrees: bool | None
    is_chance: bool
    inside: bool


class Sample(Printed):
    """Some figures, each from `games` samples."""

    def __init__(
        self, rules: Rules, figures: Iterable[SampledFigure], games: int, seed: int
    ) -> None:
        self.rules = rules
        self.games = games
        self.seed = seed
        self.figures = list[Sampled]()
        self.checks = list[Check]()
        for hand, name, amounts, computed, is_chance in figures:
            found = Estimate.of_counts(amounts, is_chance)
            check = Check(computed, found)
            about = found.mean, found.interval, computed, check.agrees, is_chance, check.is_inside
            self.figures.append(Sampled(hand, name, *about))
            self.checks.append(check)
        self.agrees = all_agree(self.checks)
        self.inside = all(check.is_inside for check in self.checks)

    def as_json(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        about = {
            "games": self.games,
            "seed": self.seed,
            "agrees": self.agrees,
            "inside": self.inside,
        }
        figures = [figure._asdict() for figure in self.figures]
        return {"figures": figures, **about, "rules": self.rules.settings()}

    def __str__(self) -> str:
        rows = [["hand", "", "sampled", "95% interval", "computed", ""]]
        for each, check in zip(self.figures, self.checks, strict=True):
            value, low, high, computed = (
                plain(n, each.is_chance, 4 if each.is_chance else 2)
                for n in (each.value, *each.interval, each.computed)
            )
            rows.append([each.hand, each.name, value, f"{low} to {high}", computed, check.remark])
        title = f"{self.rules.name}: {self.games:,} samples of each, seed {self.seed}"
        return paragraphs(title, columns(rows, "><>>><"), wrapped(verdict(self.checks)))
