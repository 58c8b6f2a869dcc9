"""Solves, cards and reports that are under way or done, and a judge that does not wait for them."""

import json
import secrets
import subprocess
import sys
from contextlib import suppress
from threading import Lock, Thread
from typing import Any

from oddsmith.api.playing import Solver
from oddsmith.model.errors import OddsmithError
from oddsmith.model.rules import Move, Optimum, Options, Position, Rules
from oddsmith.table.sitting import NotReady

SOLVE = "solve"
CARDS = {"card": "box-lid", "card:pocket": "pocket"}  # the size of each, by its name as a strategy
KINDS = SOLVE, *CARDS, "report"
WORKING, DONE, CANCELLED, FAILED = "working", "done", "cancelled", "failed"
MOST_AT_ONCE = 3

_MOST_KEPT = 200


class Busy(OddsmithError):
    """The server has as much work as it takes on."""


class Job:
    """A worker process, and what it last said."""

    def __init__(self, kind: str, rules: Rules) -> None:
        self.id, self.kind, self.state = secrets.token_hex(8), kind, WORKING
        self.page = ""  # in memory, so that a server leaves nothing behind however it ends
        self._said: dict[str, Any] = {"stage": "Starting", "share": None, "problem": None}
        # With -P, no file in the current folder can stand in for a module.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "oddsmith.web.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        asked = {"kind": kind, "rules": rules.settings()}
        Thread(target=self._follow, args=[asked], daemon=True).start()

    def _follow(self, asked: dict[str, Any]) -> None:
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
        if self.state == WORKING:
            if self._process.returncode and not self._said["problem"]:
                self._said["problem"] = "The work stopped early, perhaps for want of memory."
            self.state = FAILED if self._process.returncode else DONE

    def cancel(self) -> None:
        """End the work, if it is still going."""
        if self.state == WORKING:
            self.state = CANCELLED
            self._process.kill()

    def as_json(self) -> dict[str, Any]:
        """Return what the page shows of it."""
        return {"id": self.id, "kind": self.kind, "state": self.state, **self._said}


class Jobs:
    """The jobs of one server. It meets the `Judge` protocol with what they have finished."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._solver = Solver(Options())
        self._jobs: dict[tuple[str, Rules], Job] = {}

    def find(self, kind: str, rules: Rules) -> Job | None:
        """Return the latest job of a kind for some rules."""
        return self._jobs.get((kind, rules))

    def with_id(self, wanted: str) -> Job | None:
        """Return the job that has an id."""
        return next((job for job in list(self._jobs.values()) if job.id == wanted), None)

    def start(self, kind: str, rules: Rules) -> Job:
        """Return a job that is under way or done, or else a new one."""
        with self._lock:
            if (job := self.find(kind, rules)) and job.state in (WORKING, DONE):
                return job
            ended = [key for key, job in self._jobs.items() if job.state != WORKING]
            if len(self._jobs) - len(ended) >= MOST_AT_ONCE:
                raise Busy(
                    f"{MOST_AT_ONCE} solves are running already. Wait for one, or cancel it."
                )
            for key in ended[:-_MOST_KEPT]:
                del self._jobs[key]
            job = self._jobs[kind, rules] = Job(kind, rules)
            return job

    def close(self) -> None:
        """End all the work."""
        for job in list(self._jobs.values()):
            job.cancel()

    def _require(self, kind: str, rules: Rules) -> None:
        if not ((job := self.find(kind, rules)) and job.state == DONE):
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
