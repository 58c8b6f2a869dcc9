"""The review of a game: each mistake, and how much of the result was luck or skill.

Every step changes a player's value. The change at a throw is luck, and the loss at a choice is an
error. So the result is the value at the start, plus luck, less the player's own errors, plus what
the others' errors gave away.
"""

from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from oddsmith.arena.wording import amount, loss, paragraphs
from oddsmith.model.errors import BadInput, NoAnswer
from oddsmith.model.text import Printed, wrapped, wrapped_columns
from oddsmith.table.recorded_game import RecordedGame, Worth
from oddsmith.table.secret_stepper import SecretStepper
from oddsmith.table.stepper import CHOICE, LUCK, TOLD, Moment


class Mistake(NamedTuple):
    """A move that was not the best. `step` counts from 1."""

    step: int
    player: str
    position: str
    move: str
    better: str
    cost: float


@dataclass
class Account:
    """Where one player's result came from. All but `errors` are changes in their value."""

    name: str
    start: float
    luck: float = 0.0
    errors: float = 0.0
    others: float = 0.0  # from the other players' errors
    untold: float = 0.0  # from turns told only by their result, corrections, and re-estimates
    result: float = 0.0
    decisions: int = 0

    @property
    def error_per_decision(self) -> float:
        """The mean cost of a choice among two or more moves."""
        return self.errors / (self.decisions or 1)


class Review(Printed):
    """The accounts of a game's players, and their mistakes in the order made."""

    def __init__(self, recorded: RecordedGame) -> None:
        self._recorded = recorded
        first = recorded.comparable_from
        has_secrets = isinstance(recorded.stepper, SecretStepper)
        if has_secrets and not recorded.now.result:
            raise BadInput("A review would give away this game's secrets. Finish the game first.")
        self._objective = recorded.objective()
        worths = recorded.worths()
        self.objective = self._objective.name
        self.finished = recorded.now.result is not None
        self.rules = recorded.stepper.rules_at(recorded.now)
        valued = [step for step in range(first, len(worths)) if worths[step]] or [first]
        start, result = (worths[valued[n]] or recorded.worth_of(recorded.now) for n in (0, -1))
        self.players = [
            Account(seat.name, start.get(n, 0), result=result.get(n, 0))
            for n, seat in enumerate(recorded.now.seats)
        ]
        self.mistakes = list[Mistake]()
        self.approximate = recorded.is_estimated(recorded.moments[valued[0]])
        for earlier, step in pairwise(valued):
            was, then = worths[earlier] or {}, worths[step] or {}
            after = recorded.moments[earlier + 1]
            cause = after.cause if step == earlier + 1 or has_secrets else TOLD
            if cause == CHOICE:
                with suppress(BadInput, NoAnswer):  # one of the other moves has no value
                    was = self._judge(earlier + 1, recorded.moments[earlier], after, was)
            for number, account in enumerate(self.players):
                change = then.get(number, 0) - was.get(number, 0)
                is_luck = cause == LUCK or has_secrets  # what comes to light is luck too
                account.luck += change * is_luck
                account.untold += change * (not is_luck)

    def _judge(self, step: int, before: Moment, after: Moment, best: Worth) -> Worth:
        """Enter a choice in the accounts, and return the values that it left."""
        advice = self._recorded.advice(before)
        chosen = self._recorded.worth_of(before, after.move)
        mover, *others = before.order
        self.players[mover].decisions += len(advice) > 1
        self.approximate |= advice.approximate
        if not (cost := next(float(move.cost) for move in advice if move.move == after.move)):
            return best
        self.players[mover].errors += cost
        for other in others:
            self.players[other].others += chosen[other] - best[other]
        position = self._recorded.stepper.describe(before)
        self.mistakes.append(
            Mistake(
                step, self.players[mover].name, position, str(after.move), str(advice[0].move), cost
            )
        )
        return chosen

    def as_json(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        return {
            "players": [
                {**asdict(each), "error_per_decision": each.error_per_decision}
                for each in self.players
            ],
            "mistakes": [mistake._asdict() for mistake in self.mistakes],
            **{name: getattr(self, name) for name in ("finished", "approximate", "objective")},
            "rules": self.rules.settings(),
        }

    def rows(self) -> list[list[str]]:
        """Return the accounts as a table with a column a player, leaving out empty rows."""

        def signed(value: float) -> str:
            text = amount(self._objective, abs(value), 2)
            return f"{'-' if value < 0 else '+'}{text}" if text.strip("0.%") else text

        sign = 1 if self._objective.minimize else -1
        players = self.players
        changes = {
            "luck": [each.luck for each in players],
            "own errors": [sign * each.errors for each in players],
            "others' errors": [each.others for each in players],
            "not recorded": [each.untold for each in players],
        }
        return [
            [self._objective.words, *(each.name for each in players)],
            ["at the start", *(amount(self._objective, each.start, 2) for each in players)],
            *(
                [name, *map(signed, values)]
                for name, values in changes.items()
                if name in ("luck", "own errors") or max(map(abs, values)) >= 5e-5
            ),
            [
                "result" if self.finished else "now",
                *(amount(self._objective, each.result, 2) for each in players),
            ],
            ["decisions", *(str(each.decisions) for each in players)],
            [
                "error per decision",
                *(amount(self._objective, each.error_per_decision, 3) for each in players),
            ],
        ]

    def cost_of(self, mistake: Mistake) -> str:
        """Return a mistake's cost in words."""
        return loss(self._objective, mistake.cost)

    def __str__(self) -> str:
        mistakes = [
            wrapped(
                f"{each.player}, at {each.position}: '{each.move}' cost {self.cost_of(each)}. "
                f"'{each.better}' was best.",
                "- ",
            )
            for each in self.mistakes
        ]
        return paragraphs(
            f"{self.rules.name}: review{'' if self.finished else ' of a game that is not over'}",
            wrapped_columns(self.rows(), 1, "<" + ">" * len(self.players)),
            ["Mistakes, in the order made:", *mistakes]
            if mistakes
            else "No mistakes were recorded.",
            "These figures are approximate." if self.approximate else "",
        )
