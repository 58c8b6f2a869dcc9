"""A form that is filled in as it is built, so that each question can depend on earlier answers.

Answers are text, under keys such as `target` or `points.AAA.1`. The page draws the fields, and
sends back the answers. It knows nothing of what they mean.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from oddsmith.model import typed
from oddsmith.model.errors import BadInput, Flaw
from oddsmith.web.boards.board import Json

YES = "yes"
MOST_POINTS = 10_000_000


class Form:
    """Each method adds a field and returns its answer, or a stand-in if that is not a good one."""

    def __init__(self, answers: Mapping[str, str]) -> None:
        self.answers = answers
        self.sections: list[Json] = []
        self.problem = ""  # one that belongs to no field
        self._fields: dict[str, Json] = {}

    @property
    def is_sound(self) -> bool:
        """Whether every answer so far is a good one."""
        return not self.problem and not any("problem" in field for field in self._fields.values())

    def section(self, title: str, about: str = "") -> None:
        """Start a section."""
        self.sections.append({"title": title, "about": about, "fields": []})

    def add(
        self, kind: str, key: str, label: str, within: Json | None = None, **more: object
    ) -> Json:
        """Add a field to the section, or as a part `within` another field."""
        field = {"kind": kind, "key": key, "label": label, **more}
        (within.setdefault("parts", []) if within else self.sections[-1]["fields"]).append(field)
        self._fields[key] = field
        return field

    def complain(self, flaw: Flaw) -> None:
        """Show a problem at its field, or else at a field that is part of that rule."""
        parts = (field for key, field in self._fields.items() if key.startswith(f"{flaw.key}."))
        if field := self._fields.get(flaw.key) or next(parts, None):
            field["problem"] = flaw.words
        else:
            self.problem = flaw.words

    def entries(self, table: str) -> list[str]:
        """Return the entries of a table that have answers, such as `AAA` of `points.AAA.1`."""
        keys = (key.split(".") for key in self.answers)
        return list(dict.fromkeys(key[1] for key in keys if key[0] == table and len(key) > 1))

    def unasked(self, key: str) -> int:
        """Return a number that other answers make needless, so that it is not lost, or else 0."""
        text = self.answers.get(key, "")
        with suppress(BadInput):
            return typed.number(key, text)
        return 0

    def text(self, key: str, label: str, within: Json | None = None) -> str:
        """Ask for a line of text."""
        text = self.answers.get(key, "")
        field = self.add("text", key, label, within, value=text)
        try:
            return typed.line(label, text)
        except BadInput:
            field["problem"] = "Use a shorter, plain name." if text.strip() else "Give a name."
            return "?"

    def number(
        self,
        key: str,
        label: str,
        limits: tuple[int, int] = (0, MOST_POINTS),
        *,
        usual: str = "",
        if_empty: str | None = None,
        within: Json | None = None,
        **more: object,
    ) -> int | None:
        """Ask for a whole number. It may be left out if there are words to show `if_empty`."""
        text = self.answers.get(key, usual)
        (least, most) = limits
        kind = "signed" if least < 0 else "number"
        field = self.add(kind, key, label, within, value=text, if_empty=if_empty, **more)
        if not text.strip() and if_empty is not None:
            return None
        try:
            return typed.number("This", text.replace("\N{MINUS SIGN}", "-"), least, most)
        except BadInput as error:
            field["problem"] = str(error) if text.strip() else "Give a number."
            if typed.is_infinite(text):
                field["problem"] = "This must be a whole number."
            return None

    def choice(self, key: str, label: str, choices: Mapping[str, str], **more: Any) -> str:
        """Ask for one of some choices, each of which has its words. The first is the usual one."""
        chosen = self.answers.get(key)
        chosen = chosen if chosen in choices else next(iter(choices))
        self.add("choice", key, label, value=chosen, choices=list(choices.items()), **more)
        return str(chosen)

    def switch(self, key: str, label: str, within: Json | None = None) -> bool:
        """Ask yes or no."""
        self.add("switch", key, label, within, value=self.answers.get(key, ""))
        return self.answers.get(key) == YES

    def adder(
        self, table: str, label: str, choices: Mapping[str, str], dice: Sequence[Json] = ()
    ) -> None:
        """Offer to add an entry to a table: one of some choices, or any of these dice."""
        taken = self.entries(table)
        left = [(key, words) for key, words in choices.items() if key not in taken]
        if left or dice:
            self.add("adder", table, label, choices=left, dice=dice)
