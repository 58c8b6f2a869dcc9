"""The games that a server has open. The records on the disk are what counts."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

from oddsmith.model import typed
from oddsmith.model.errors import BadInput, OddsmithError, TooLarge, blaming
from oddsmith.model.goal import MOST_PLAYERS
from oddsmith.race.race import Race
from oddsmith.race.rules import rule_file
from oddsmith.race.rules.settings import RaceRules
from oddsmith.table import record as records
from oddsmith.table.race_course import RaceCourse
from oddsmith.table.record import RACE, REAL, SIMULATED, Record
from oddsmith.table.sitting import Sitting, Stale
from oddsmith.web import view
from oddsmith.web.jobs import CARDS, DONE, SOLVE, Busy, Jobs
from oddsmith.web.view import Json

MOST_GAMES = 5000  # in the folder
MOST_SELECTIONS = 1_000_000  # eight dice have 126,000
MOST_COMBINATIONS = 100

_ID = re.compile(r"[0-9a-z-]{8,64}")
_LISTED = 20  # games
_OPEN = 100


class Missing(OddsmithError):
    """No game or job has the id asked for."""


def race_from(settings: object, name: str = "House rules") -> Race:
    """Return the race that a request gives. It is kept smaller than a file's may be."""
    given = typed.mapping("rules", settings)
    if (
        len(given) + sum(len(each) for each in given.values() if isinstance(each, Mapping))
        > 2 * MOST_COMBINATIONS
    ):
        raise TooLarge(f"The page takes rules with at most {MOST_COMBINATIONS} combinations.")
    rules = rule_file.from_settings(given, name)
    if max(seat.hands.selections() for seat in rules.every_seat) > MOST_SELECTIONS:
        raise TooLarge(
            "These dice have too many different rolls for the page. Use fewer, or the command line."
        )
    return _built(rules)


@lru_cache(maxsize=32)
def _built(rules: RaceRules) -> Race:
    return Race.of(rules)


class Rooms:
    """Opens games by their ids, which are the names of their files."""

    def __init__(self, jobs: Jobs) -> None:
        self._jobs, self._lock = jobs, Lock()
        self._room = lru_cache(_OPEN)(self._open)

    def path(self, game: object) -> Path:
        """Return the file of a game."""
        if not (isinstance(game, str) and _ID.fullmatch(game)):
            raise Missing("There is no such game.")
        return records.folder() / f"{game}.json"

    def _open(self, game: str) -> tuple[Lock, Sitting]:
        if not (path := self.path(game)).is_file():
            raise Missing("There is no such game.")
        record = records.read(path)
        if record.game.get("kind") != RACE:
            raise BadInput("The page is for races. `oddsmith play` opens this game.")
        with blaming(path.name):
            course = RaceCourse(race_from(record.rules))
        return Lock(), Sitting(path, record, course, self._jobs)

    @contextmanager
    def entered(self, game: str) -> Iterator[Sitting]:
        """Yield a game, up to date, to one request at a time."""
        with self._lock:
            lock, sitting = self._room(game)
        with lock:
            try:
                sitting.refresh()
            except Stale:
                self._room.cache_clear()
                raise
            yield sitting

    def create(self, asked: Mapping[str, Any]) -> str:
        """Start a game under the id that the page chose, so that asking twice starts one."""
        path, race = self.path(asked.get("id")), race_from(asked.get("rules"))
        rows = typed.listing("players", asked.get("players"), MOST_PLAYERS)
        seats = tuple(map(records.read_seat, rows))
        if all(seat.strategy for seat in seats):
            raise BadInput("Name at least one player.")
        if len(self._files()) >= MOST_GAMES:
            raise TooLarge(
                f"There are {MOST_GAMES:,} games already. Move some out of the data folder."
            )
        start = {
            "score": [
                typed.number("A score", row.get("score") or 0, -typed.LARGEST) for row in rows
            ]
        }
        dice = typed.keyword("dice", asked.get("dice", REAL), (REAL, SIMULATED))
        record = Record(
            {"kind": RACE}, race.changed(players=len(seats)).settings(), seats, start, dice
        )
        if "seed" in asked:
            record = replace(record, seed=typed.number("seed", asked["seed"]))
        with suppress(Stale):
            Sitting(path, record, RaceCourse(race), self._jobs).create()
        return path.stem

    def _files(self) -> list[Path]:
        return [
            path
            for path in records.folder().glob("*.json")
            if _ID.fullmatch(path.stem) and path.is_file()
        ]

    def recent(self) -> list[Json]:
        """Return the races that were played last."""
        found = []
        for path in sorted(self._files(), key=lambda path: -path.stat().st_mtime)[:_LISTED]:
            with suppress(OddsmithError):
                if (record := records.read(path)).game.get("kind") == RACE:
                    about = {"name": str(record.rules.get("name")), "started": record.started}
                    found.append(
                        {
                            "id": path.stem,
                            **about,
                            "players": [seat.name for seat in record.players],
                        }
                    )
        return found

    def view(self, sitting: Sitting, starts: bool = False, restarts: bool = False) -> Json:
        """Return a game and the jobs that it waits for. It `starts` those that were never run."""
        now, race = sitting.now, sitting.course.rules_at(sitting.now)
        assert isinstance(race, Race)
        tables = dict.fromkeys(map(sitting.course.rules_at, sitting.moments))
        wanted = [(SOLVE, rules) for rules in tables]
        playing = {now.seats[player].strategy for player in now.order}
        wanted += [(card, race) for card in CARDS if card in playing]
        waits = []
        for kind, rules in wanted:
            job, problem = self._jobs.find(kind, rules), None
            if restarts or (starts and not job):
                try:
                    job = self._jobs.start(kind, rules)
                except Busy as error:
                    job, problem = None, str(error)
            if not job or job.state != DONE:
                waits.append(
                    job.as_json() if job else {"kind": kind, "state": "idle", "problem": problem}
                )
        return {"id": sitting.path.stem, "jobs": waits, **view.of_game(sitting, race)}
