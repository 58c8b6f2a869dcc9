"""The page's handlers as they run on a phone, in a web worker."""

import json
from collections.abc import Callable, Sequence
from typing import Any, TypedDict

from oddsmith.model.errors import OddsmithError
from oddsmith.model.files import parse_json
from oddsmith.model.rules import Rules
from oddsmith.model.text import json_text
from oddsmith.phone.adviser import ShippedAdviser
from oddsmith.phone.manifest import Manifest
from oddsmith.table.recorded_game import NotReady, RecordedGame
from oddsmith.web import catalogue
from oddsmith.web.boards.board import Json
from oddsmith.web.errors import Missing
from oddsmith.web.handlers import Handlers, refusal
from oddsmith.web.work import DONE


class Exported(TypedDict):
    """A game of the app, as JSON."""

    entry: Json  # as the list of games has it
    record: dict[str, Any]  # see `catalogue.as_record`
    manifest: Manifest
    pages: dict[str, str]  # addresses by kind


class PhoneWork(ShippedAdviser):
    """The `Work` of a phone. The export has done all that takes long, so there are no jobs."""

    def __init__(self, games: Sequence[Exported], fetch: Callable[[str], bytes | None]) -> None:
        def part(name: str) -> bytes:
            if (data := fetch(name)) is None:
                raise NotReady("This part of the game is not on this phone yet. Go online once.")
            return data

        super().__init__([game["manifest"] for game in games], part)
        self._games = games

    def offered(self) -> list[Json]:
        """Return the games that were exported."""
        return [game["entry"] for game in self._games]

    def rules(self, name: str) -> Rules:
        """Return the rules of an exported game."""
        record = next(game["record"] for game in self._games if game["entry"]["rules"] == name)
        return catalogue.of_record(**record)

    def can_solve(self, rules: Rules) -> bool:
        """Return whether the rules were exported."""
        return self.manifest_of(rules) is not None

    def _addresses(self, rules: Rules) -> dict[str, str]:
        manifest = self.manifest_of(rules)
        return next((game["pages"] for game in self._games if game["manifest"] is manifest), {})

    def pages(self, rules: Rules) -> list[str]:
        """Return the cards that were exported for some rules."""
        return list(self._addresses(rules))

    def page(self, kind: str, rules: Rules, again: bool) -> Json:
        """Return an exported card, as a job that is done."""
        if not (address := self._addresses(rules).get(kind)):
            raise Missing("This app does not have that page for these rules.")
        return {"id": None, "kind": kind, "state": DONE, "stage": "", "address": address}

    def awaited(self, recorded: RecordedGame, again: bool) -> list[Json]:
        """Return no jobs."""
        return []

    def cancel(self, job: str) -> None:
        """Do nothing."""


def answerer(games: str, fetch: Callable[[str], Any]) -> Callable[[str, str], str]:
    """Return the worker's entry point: a function from a request's path and body to its reply.

    All that crosses to JavaScript is JSON, but for the buffers that `fetch` returns.
    """

    def part(name: str) -> bytes | None:
        buffer = fetch(name)
        return buffer.to_bytes() if buffer else None

    handlers = Handlers(PhoneWork(json.loads(games), part))

    def answer(path: str, body: str) -> str:
        try:
            asked = parse_json(body) if body else {}
            status, found = handlers.answer("POST" if body else "GET", path, asked)
        except OddsmithError as error:
            status, found = refusal(error)
        return json.dumps({"status": status, "text": json_text(found)})

    return answer
