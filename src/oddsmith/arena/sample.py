"""Sampled figures of one roll or one turn, beside the computed ones."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from oddsmith.arena.estimates import Estimate
from oddsmith.arena.simulation import verdict
from oddsmith.arena.wording import paragraphs
from oddsmith.model.match import Figure
from oddsmith.model.rules import Rules
from oddsmith.model.text import Printed, columns


class Sampled(NamedTuple):
    """One figure of a hand, with its 95% interval."""

    hand: str
    name: str
    value: float
    interval: tuple[float, float]
    computed: float
    agrees: bool
    is_chance: bool


class Sample(Printed):
    """Some figures, each from `games` samples."""

    def __init__(self, rules: Rules, figures: Iterable[Figure], games: int, seed: int) -> None:
        self.rules, self.games, self.seed = rules, games, seed
        self.figures = [
            Sampled(
                hand,
                name,
                found.mean,
                found.interval,
                computed,
                found.agrees_with(computed),
                is_chance,
            )
            for hand, name, amounts, computed, is_chance in figures
            for found in [Estimate.of_counts(amounts, is_chance)]
        ]
        self.agrees = all(figure.agrees for figure in self.figures)

    def as_json(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        about = {"games": self.games, "seed": self.seed, "agrees": self.agrees}
        figures = [figure._asdict() for figure in self.figures]
        return {"figures": figures, **about, "rules": self.rules.settings()}

    def __str__(self) -> str:
        rows = [["hand", "", "sampled", "95% margin", "computed", ""]]
        for hand, name, value, (low, high), computed, agrees, is_chance in self.figures:
            figures = (
                format(n, ".4%" if is_chance else ",.4f")
                for n in (value, (high - low) / 2, computed)
            )
            rows.append([hand, name, *figures, "" if agrees else "differs"])
        title = f"{self.rules.name}: {self.games:,} samples of each, seed {self.seed}"
        return paragraphs(title, columns(rows, "><>>><"), verdict(self.agrees))
