"""The family's games. The records on the disk are what counts."""

import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import count
from pathlib import Path
from threading import Lock
from typing import Any

from oddsmith.api.playing import new_record, stepper_for
from oddsmith.model import typed
from oddsmith.model.errors import BadInput, OddsmithError, TooLarge, blaming
from oddsmith.model.goal import MOST_PLAYERS
from oddsmith.model.rules import Rules
from oddsmith.race.race import Race
from oddsmith.store.cache import key_of
from oddsmith.table import record as records
from oddsmith.table.record import REAL, Record
from oddsmith.table.recorded_game import RecordedGame, Stale
from oddsmith.table.stepper import Adviser
from oddsmith.web import catalogue, view
from oddsmith.web.boards import board_for
from oddsmith.web.boards.board import Board, Json
from oddsmith.web.errors import Missing

MOST_GAMES = 5000  # in the folder

_ID = re.compile(r"[0-9a-z-]{8,64}")
_FRESH = 900  # seconds since a game's last step
_OPEN = 100  # games
_NAMED_FROM = 20  # games
_GONE = "There is no such game. It may have been deleted."


@dataclass
class _Open:
    """A game that requests have asked for. It is read when the first of them gets the lock."""

    lock: Lock = field(default_factory=Lock)
    game: tuple[RecordedGame, Board] | None = None


class Games:
    """Opens games by their ids, which are the names of their files."""

    def __init__(self, adviser: Adviser) -> None:
        self._adviser = adviser
        self._lock = Lock()
        self._open = lru_cache(_OPEN)(lambda game: _Open())
        self._summary = lru_cache(MOST_GAMES)(self._summarise)

    def path(self, game: object) -> Path:
        """Return the file of a game."""
        if not (isinstance(game, str) and _ID.fullmatch(game)):
            raise Missing(_GONE)
        return records.folder() / f"{game}.json"

    def _recorded(self, path: Path, record: Record) -> tuple[RecordedGame, Board]:
        with blaming(path.name):
            stepper = stepper_for(catalogue.of_record(record.game, record.rules))
        return RecordedGame(path, record, stepper, self._adviser), board_for(stepper)

    @contextmanager
    def entered(self, game: object) -> Iterator[tuple[RecordedGame, Board]]:
        """Yield a game, up to date, to one request at a time."""
        path = self.path(game)
        with self._lock:
            opened = self._open(path)
        with opened.lock:
            if not path.is_file():
                opened.game = None
                raise Missing(_GONE)
            try:
                if opened.game:
                    opened.game[0].refresh()
            except Stale:  # the file was given other rules
                opened.game = None
            opened.game = opened.game or self._recorded(path, records.read(path))
            yield opened.game

    def create(self, asked: Mapping[str, Any], rules: Rules) -> None:
        """Start a game under the id that the page chose, so that asking twice starts one."""
        rows = typed.listing("players", asked.get("players"), MOST_PLAYERS)
        seats = tuple(map(records.read_seat, rows))
        start = {}
        if all(seat.strategy for seat in seats):
            raise BadInput("Name at least one player.")
        if isinstance(rules, Race):
            if asked.get("target"):
                rules = catalogue.with_target(rules, asked["target"])
            rules = rules.changed(players=len(seats))
            start["score"] = [
                typed.number(f"{seat.name}'s score", row.get("score") or 0, -typed.LARGEST)
                for seat, row in zip(seats, rows, strict=True)
            ]
        elif {seat.strategy for seat in seats} - {None, *catalogue.strategies_for(rules)}:
            raise BadInput(f"A machine plays {rules.name} as optimal or random.")
        record = new_record(rules, seats, start, asked.get("dice", REAL), asked.get("seed"))
        self.add(asked.get("id"), replace(record, title=records.read_title(asked.get("title", ""))))

    def play_again(self, game: str) -> str:
        """Return the id of a new game with the same people and rules.

        The id follows from the last game's, so that phones which ask at about one time meet there.
        """
        with self.entered(game) as (recorded, board):
            players = [
                {"name": each["name"], "strategy": each["strategy"]}
                for each in view.players_of(recorded.now, board)
            ]
            rules = recorded.stepper.rules_at(recorded.now)
            dice = recorded.record.dice
        ids = (key_of("after", game, number) for number in count())
        new = next(each for each in ids if self._is_free_or_fresh(each))
        self.create({"id": new, "players": players, "dice": dice}, rules)
        return new

    def _is_free_or_fresh(self, game: str) -> bool:
        if not self.path(game).exists():
            return True
        with suppress(OddsmithError), self.entered(game) as (recorded, _):
            return not recorded.now.result and time.time() - recorded.path.stat().st_mtime < _FRESH
        return False

    def add(self, game: object, record: Record) -> None:
        """Save a record as a new game, unless there is one with that id."""
        if len(self._files()) >= MOST_GAMES:
            raise TooLarge(f"There are {MOST_GAMES:,} games already. Delete some.")
        with suppress(Stale):
            self._recorded(self.path(game), record)[0].create()

    def delete(self, game: object) -> None:
        """Delete a game, if it is there."""
        path = self.path(game)
        with self._lock:
            opened = self._open(path)
        with opened.lock:
            records.delete(path)
            opened.game = None

    def _files(self) -> Sequence[Path]:
        return [path for path in records.folder().glob("*.json") if _ID.fullmatch(path.stem)]

    def _last_played(self) -> list[tuple[int, Path]]:
        """Return when each game was changed, and its file, the latest first."""
        stamps = []
        for path in self._files():
            with suppress(FileNotFoundError):
                stamps.append((path.stat().st_mtime_ns, path))
        return sorted(stamps, reverse=True)

    def names(self) -> list[str]:
        """Return the people of the latest games, as they were last called. No game is replayed."""
        names = []
        for _, path in self._last_played()[:_NAMED_FROM]:
            with suppress(OddsmithError):
                record = records.read(path)
                tables = [step["table"] for step in record.steps if "table" in step]
                rows = typed.listing("table", tables[-1], MOST_PLAYERS) if tables else []
                seats = list(map(records.read_seat, rows)) or record.players
                names += [seat.name for seat in seats if not seat.strategy]
        return list(dict.fromkeys(names))

    def recent(self) -> Iterator[Json]:
        """Yield the summary of each game that the page can show, the last played first."""
        for stamp, path in self._last_played():
            if summary := self._summary(path, stamp):
                yield summary

    def _summarise(self, path: Path, stamp: int) -> Json | None:
        try:
            record = records.read(path)
            if not catalogue.is_offered(record.game):
                return None
            return view.summary(*self._recorded(path, record))
        except OddsmithError as error:
            return {"id": path.stem, "problem": str(error).replace(str(path), path.name)}
