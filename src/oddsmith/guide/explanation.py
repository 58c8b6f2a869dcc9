"""A strategy that fits on a card, and what playing by it costs."""

from collections.abc import Sequence
from math import ceil
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from oddsmith.arena.precision import rounded
from oddsmith.arena.wording import loss, paragraphs
from oddsmith.guide.layout import Budget, CardSection, lines_of, plain
from oddsmith.model.match import Player
from oddsmith.model.rules import Objective, Rules
from oddsmith.model.text import Printed, wrapped

CARD = "card"

_WIDTH, _HEIGHT = 266, 400  # points, within the margins of a card of 4 by 6 inches
_POINTS = 11, 10, 9, 8.5, 8, 7.5, 7
_LETTER = 0.55  # of the size of the type: the width of a letter in a wide font
_SHORT_LABEL = 18  # letters; a longer one may take two lines


class Habit(NamedTuple):
    """A plain way to play, to set a card beside."""

    words: str
    strategy: str | None  # its name, if it has one
    value: float
    margin: float


class Written(NamedTuple):
    """A card as it is found: what it says, and how it plays."""

    blocks: Sequence[CardSection]
    how: Any
    values: Sequence[float]  # in each seat, against perfect play
    best_values: Sequence[float]  # of perfect play, likewise
    objective: Objective
    approximate: bool = False
    note: str = ""
    margin: float | None = None  # how far the mean of `values` may be off, if that is known
    example: Sequence[str] = ()
    habit: Habit | None = None
    is_sampled: bool = False
    has_flaws: bool = False  # whether it is known to make a worse move in some position


class Explanation(Printed):
    """The best short strategy that was found. It can be played, as `card`."""

    def __init__(self, rules: Rules, written: Written, budget: Budget) -> None:
        self.rules = rules
        self.written = written
        self.objective = written.objective.name
        self.size = budget.name
        self.lines = lines_of(written.blocks)
        """All that the strategy needs, but for the heads of the columns, which `grids` has."""
        self.example = list(map(plain, written.example))
        self.habit = written.habit
        self.values = tuple(written.values)
        """Its value in each seat, against perfect play in the others."""
        self.value = fmean(self.values)
        best = fmean(written.best_values)
        lost = self.value - best if written.objective.minimize else best - self.value
        self.cost = lost if abs(lost) > 1e-9 * max(abs(best), 1) else 0.0
        """What it loses beside perfect play, with the seats averaged."""
        self.approximate = written.approximate or written.is_sampled
        self.margin = written.margin
        """How far `value` and `cost` may be off. If they are sampled, it is no bound."""
        self.player = Player(CARD, written.how)

    @property
    def title(self) -> str:
        """The game, and the size of the card."""
        return f"{self.rules.name}: {self.size} card"

    @property
    def grids(self) -> list[dict[str, Any]]:
        """Its grids, each with the heads of its columns."""
        return [
            {
                "title": plain(block.text),
                "across": block.across,
                "heads": list(block.heads),
                "rows": [{"when": label, "cells": list(cells)} for label, cells in block.rows],
            }
            for block in self.written.blocks
            if block.rows
        ]

    @property
    def worth(self) -> str:
        """Its value beside a habit's, and its cost, in words."""
        objective = self.written.objective
        seats = len(self.values)
        decimals = 2 if objective.is_chance or abs(self.value) >= 1 or not self.value else 6
        shown = rounded(self.value, self.margin, objective.is_chance, decimals)
        verb = "are" if objective.name == "turns" else "is"
        value = f"this card, your {objective.words} {verb} {shown}"
        if self.habit:
            habit = rounded(self.habit.value, self.habit.margin, objective.is_chance, decimals)
            about = "about " if self.habit.margin > 1e-6 * abs(self.habit.value) else ""
            value += f'; by "{self.habit.words}", {about}{habit}'
        others = "the best play at hand" if seats > 2 and self.approximate else "perfect play"
        start = f"Against {others}, taking turns to start, by" if seats > 1 else "By"
        lost = loss(objective, self.cost, min(len(shown.rstrip("%").partition(".")[2]), 2))
        cost = f"The card is {lost} worse than the best play."
        if not (self.cost or self.written.is_sampled):
            cost = "No play does better."
            if self.written.has_flaws and seats > 1:
                cost = "No play does better there, but against other play the card can go wrong."
        sampled = ", and sampled" if self.written.is_sampled else ""
        caveat = f" These figures are approximate{sampled}." if self.approximate else ""
        return f"{start} {value}. {cost}{caveat}"

    @property
    def type_size(self) -> float:
        """The largest size of type, in points, at which it should fit on an index card."""
        blocks = self.written.blocks
        written = self.written
        example = " ".join(written.example)
        texts = [self.title, written.note, example, self.worth, *(block.text for block in blocks)]
        rows = sum(1.3 * (len(block.rows) + bool(block.heads)) for block in blocks)
        rows += sum(len(label) > _SHORT_LABEL for block in blocks for label, _ in block.rows)

        def height(points: float) -> float:
            in_a_line = _WIDTH / (_LETTER * points)
            return 1.2 * points * (rows + sum(ceil(len(text) / in_a_line) + 0.5 for text in texts))

        return next((points for points in _POINTS if height(points) <= _HEIGHT), _POINTS[-1])

    def page(self) -> str:
        """Return the card as an HTML page that prints on an index card."""
        from oddsmith.guide.pages import rendered

        return rendered("card_page.html", card=self)

    def write(self, file: str | Path) -> Path:
        """Write that page to a file, and return its path."""
        from oddsmith.guide.pages import write_page

        return write_page(Path(file), self.page)

    def as_json(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        names = "size", "lines", "grids", "example", "value", "values", "cost", "margin"
        return {
            **{name: getattr(self, name) for name in (*names, "approximate", "objective")},
            "note": self.written.note,
            "habit": self.habit and self.habit._asdict(),
            "rules": self.rules.settings(),
        }

    def __str__(self) -> str:
        blocks = self.written.blocks
        parts = list[str]()
        for before, block in zip([None, *blocks], blocks, strict=False):
            is_apart = before and (block.rows or (before.rows and before.heads))
            parts += ["", str(block)] if is_apart else [str(block)]
        steps = [wrapped(line, "  ") for line in self.example]
        return paragraphs(
            self.title,
            parts,
            wrapped(self.written.note),
            ["For example:", *steps] if steps else "",
            wrapped(self.worth),
        )
