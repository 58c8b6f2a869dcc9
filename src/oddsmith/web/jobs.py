"""Solves, cards and reports that are under way or done, and advice that does not wait for them."""

import json
import secrets
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from threading import Lock, Thread
from typing import Any

from oddsmith.api.playing import Solver
from oddsmith.model.errors import OddsmithError
from oddsmith.model.rules import Move, Optimum, Options, Position, Rules
from oddsmith.race.race import Race
from oddsmith.table.recorded_game import NotReady, RecordedGame
from oddsmith.web import catalogue
from oddsmith.web.boards.board import Json
from oddsmith.web.warm_up import warm_up
from oddsmith.web.work import CANCELLED, CARDS, DONE, FAILED, PAGES, SOLVE, WORKING

MOST_AT_ONCE = 3

_MOST_KEPT = 200
_UNWANTED = 3.0  # seconds; a page that waits for a job asks about it several times a second


class Job:
    """A worker process, and what it last said."""

    def __init__(self, kind: str, rules: Rules, finish: Callable[[], None]) -> None:
        """Start a job. Once its worker has succeeded, this process does `finish`."""
        self.id = secrets.token_hex(8)
        self.kind = kind
        self.state = WORKING
        self.wanted_at = time.monotonic()
        self.page = ""  # in memory, so that a server leaves nothing behind however it ends
        self._said: dict[str, Any] = {"stage": "Starting", "share": None, "problem": None}
        # With -P, no file in the current folder can stand in for a module.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "oddsmith.web.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        asked = {"kind": kind, **catalogue.as_record(rules)}
        Thread(target=self._follow, args=[asked, finish], daemon=True).start()

    def _follow(self, asked: Json, finish: Callable[[], None]) -> None:
        with suppress(OSError), self._process as process:
            assert process.stdin
            assert process.stdout
            with process.stdin:
                json.dump(asked, process.stdin)
            for line in process.stdout:
                if line.endswith("\n"):  # a worker that is killed may leave half a line
                    news = json.loads(line)
                    self.page = news.pop("page", self.page)
                    self._said |= news
        try:
            if self.state == WORKING and not self._process.returncode:
                self._said |= {"stage": "Loading", "share": None}
                finish()
        finally:
            if self.state == WORKING and self._process.returncode:
                stopped = "The work stopped early, perhaps for want of memory."
                self._said["problem"] = self._said["problem"] or stopped
                self.state = FAILED
            elif self.state == WORKING:
                self.state = DONE

    def cancel(self) -> None:
        """End the work, if it is still going."""
        if self.state == WORKING:
            self.state = CANCELLED
            self._process.kill()

    def as_json(self) -> Json:
        """Return what the page shows of it."""
        address = f"pages/{self.id}" if self.page else None
        about = {"id": self.id, "kind": self.kind, "state": self.state, "address": address}
        return about | self._said


class Jobs:
    """The jobs of one server. It meets the `Work` protocol."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._solver = Solver(Options())
        self._jobs: dict[tuple[str, Rules], Job] = {}

    def offered(self) -> list[Json]:
        """Return the built-in games."""
        return list(map(catalogue.entry, catalogue.built_in_names()))

    def rules(self, name: str) -> Rules:
        """Return the rules of a built-in game."""
        return catalogue.built_in(name)

    def can_solve(self, rules: Rules) -> bool:
        """Return True: a job will try."""
        return True

    def machines(self, rules: Rules) -> list[str]:
        """Return every strategy that fits some rules."""
        return catalogue.strategies_for(rules)

    def pages(self, rules: Rules) -> list[str]:
        """Return the cards of any race, and the report of a race of dice."""
        if not isinstance(rules, Race):
            return []
        return list(PAGES if rules.has_dice else CARDS)

    def awaited(self, recorded: RecordedGame, again: bool) -> list[Json]:
        """Return the solves for each table that a game has had, and its machines' cards."""
        now = recorded.now
        seatings = {moment.order: moment for moment in recorded.moments if moment.actor is None}
        tables = dict.fromkeys(map(recorded.stepper.rules_at, [now, *seatings.values()]))
        playing = {now.seats[player].strategy for player in now.order}
        wanted = [(SOLVE, rules) for rules in tables]
        wanted += [(card, recorded.stepper.rules_at(now)) for card in CARDS if card in playing]
        jobs = [self.page(kind, rules, again) for kind, rules in wanted]
        return [job for job in jobs if job["state"] != DONE]

    def page(self, kind: str, rules: Rules, again: bool) -> Json:
        """Return a job of any kind. One that finds no room is reported as waiting for it."""
        with self._lock:
            job = self._jobs.get((kind, rules))
            if not job or (again and job.state in (CANCELLED, FAILED)):
                if not self._make_room(kind):
                    stage = "Waiting for other work"
                    return {"id": None, "kind": kind, "state": WORKING, "stage": stage}
                job = self._jobs[kind, rules] = Job(kind, rules, partial(self._load, kind, rules))
            job.wanted_at = time.monotonic()
            return job.as_json()

    def _load(self, kind: str, rules: Rules) -> None:
        if kind == SOLVE:
            with suppress(OddsmithError):  # which a request for advice will meet again, and show
                warm_up(rules, self._solver.optimum(rules))

    def _make_room(self, kind: str) -> bool:
        """Drop the work that nobody waits for, and return whether a new job may start.

        A solve also outranks cards and reports. What is dropped starts anew if it is asked for.
        """
        ended = [key for key, job in self._jobs.items() if job.state != WORKING]
        for key in ended[:-_MOST_KEPT]:
            del self._jobs[key]
        working = {key: job for key, job in self._jobs.items() if job.state == WORKING}
        for key, job in sorted(working.items(), key=lambda each: each[1].wanted_at):
            is_unwanted = time.monotonic() - job.wanted_at > _UNWANTED
            is_full = len(working) >= MOST_AT_ONCE
            if job.kind == SOLVE:
                gives_way = is_unwanted and is_full
            else:
                gives_way = is_unwanted or (is_full and kind == SOLVE)
            if gives_way:
                job.cancel()
                del self._jobs[key], working[key]
        return len(working) < MOST_AT_ONCE

    def _with_id(self, wanted: str) -> Job | None:
        return next((job for job in list(self._jobs.values()) if job.id == wanted), None)

    def cancel(self, job: str) -> None:
        """End a job, if it is still going."""
        if found := self._with_id(job):
            found.cancel()

    def written(self, job: str) -> str:
        """Return the page that a job has written, if it has."""
        found = self._with_id(job)
        return found.page if found else ""

    def close(self) -> None:
        """End all the work."""
        for job in list(self._jobs.values()):
            job.cancel()

    def _require(self, kind: str, rules: Rules) -> None:
        if not ((job := self._jobs.get((kind, rules))) and job.state == DONE):
            raise NotReady("These rules are not solved yet.")

    def optimum(self, rules: Rules) -> Optimum:
        """Return the optimum, once a worker has left it in the cache."""
        self._require(SOLVE, rules)
        return self._solver.optimum(rules)

    def choose(self, rules: Rules, strategy: str, position: Position) -> Move:
        """Return a simple strategy's move. A card has to be written first."""
        if strategy in CARDS:
            self._require(strategy, rules)
        return self._solver.choose(rules, strategy, position)
