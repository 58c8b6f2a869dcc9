"""The computed value of given strategies, and their leaks."""

from fractions import Fraction
from functools import cached_property
from typing import Any

from oddsmith.arena.wording import amount, heading, paragraphs
from oddsmith.model.advice import is_approximate
from oddsmith.model.match import Leak, Match
from oddsmith.model.rules import Bounds
from oddsmith.model.text import Printed, at_most, columns, proven, ratio

_SHOWN = 5  # leaks of each seat


class Evaluation(Printed):
    """What each seat can expect when the given strategies play."""

    def __init__(self, match: Match, with_leaks: bool = True) -> None:
        self._match = match
        self._with_leaks = with_leaks
        computed = match.compute()
        self.rules = match.rules
        self.objective = match.objective.name
        self.strategies = tuple(player.name for player in match.players)
        self.values = computed.values
        """Each seat's value, in turn order."""
        self.value = computed.values[0]
        self.error = computed.error
        """A bound on how far `value` is from the truth, if one is known."""
        self.length = computed.length
        """The mean length of a game: its turns in a race, and otherwise its moves."""
        self.length_error = computed.length_error
        """A bound on how far `length` is from the truth, if one is known."""
        self.exact = self.value if isinstance(self.value, Fraction) else None
        self.approximate = computed.approximate or is_approximate(
            Bounds.around(self.value, self.error or 0)
        )

    @cached_property
    def leaks(self) -> list[Leak]:
        """Each kind of mistake by each seat, the costliest first. They are found when asked for."""
        return sorted(self._match.leaks() if self._with_leaks else [], key=lambda leak: -leak.cost)

    def as_json(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        return {
            "position": self.rules.describe(self._match.start),
            "strategies": self.strategies,
            "value": float(self.value),
            "values": list(map(float, self.values)),
            "error": self.error,
            "exact": ratio(self.value),
            "approximate": self.approximate,
            "length": self.length,
            "length_error": self.length_error,
            "leaks": [leak._asdict() for leak in self.leaks],
            "leaks_are_sampled": self._match.samples_leaks,
            "objective": self.objective,
            "rules": self.rules.settings(),
        }

    def __str__(self) -> str:
        match = self._match
        rows = [("seat", "strategy", match.objective.words)]
        for seat, (name, value) in enumerate(zip(self.strategies, self.values, strict=True), 1):
            rows.append((str(seat), name, amount(match.objective, value, 4, self.error)))
        notes = []
        if self.length is not None:
            length = proven(self.length, self.length_error, ",.2f")
            notes.append(f"A game lasts {length} {match.length_unit} on average.")
        if self.exact is not None:
            notes.insert(0, f"Exactly {ratio(self.exact)}.")
        elif self.error:
            notes.append(f"The error is at most {at_most(self.error)}.")
            if self.approximate:
                notes.append("So the values are approximate.")
        elif self.approximate:
            notes.append(
                "Approximate: moves that could pass a field's limit are replaced by the best."
            )
        leaks = [self._leaks_of(seat) for seat in range(len(self.values))]
        about = "A leak costs what it loses against best play from then on."
        if match.samples_leaks:
            about += "\nLeaks are estimated from simulated games; the values above are computed."
        return paragraphs(heading(match), columns(rows, "><>"), notes, *leaks, about * any(leaks))

    def _leaks_of(self, seat: int) -> str:
        rows = [
            (
                f"  {leak.decision}",
                proven(leak.times, leak.times_error, ",.2f"),
                amount(self._match.objective, leak.cost, 2, leak.cost_error),
            )
            for leak in self.leaks
            if leak.seat == seat
        ]
        title = f"leaks of {self.strategies[seat]} in seat {seat + 1}", "times", "cost a game"
        return columns([title, *rows[:_SHOWN]], "<>>") if rows else ""
