"""What the page's handlers need of whatever does their long work."""

from typing import Protocol

from oddsmith.model.rules import Rules
from oddsmith.table.recorded_game import RecordedGame
from oddsmith.table.stepper import Adviser
from oddsmith.web.boards.board import Json

SOLVE, REPORT = "solve", "report"
CARDS = {"card": "box-lid", "card:pocket": "pocket"}  # the size of each, by its name as a strategy
PAGES = (*CARDS, REPORT)
WORKING, DONE, CANCELLED, FAILED = "working", "done", "cancelled", "failed"


class Work(Adviser, Protocol):
    """An adviser that never keeps players waiting, and says how its jobs are getting on."""

    def offered(self) -> list[Json]:
        """Return the games that come with the page, each as `catalogue.entry` gives it."""

    def rules(self, name: str) -> Rules:
        """Return the rules of an offered game."""

    def can_solve(self, rules: Rules) -> bool:
        """Return whether advice is for the game's own aim, and not just for points."""

    def machines(self, rules: Rules) -> list[str]:
        """Return the strategies that machines can play these rules by."""

    def pages(self, rules: Rules) -> list[str]:
        """Return those of `PAGES` that can be shown for these rules."""

    def awaited(self, recorded: RecordedGame, again: bool) -> list[Json]:
        """Return the jobs that a game waits for. Each starts if it is new, or if told `again`."""

    def page(self, kind: str, rules: Rules, again: bool) -> Json:
        """Return the job that writes a page, starting it if need be. It ends with an `address`."""

    def cancel(self, job: str) -> None:
        """End a job."""
