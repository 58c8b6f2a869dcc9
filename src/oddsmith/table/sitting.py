"""A game being played, kept in step with its record on the disk."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from math import isfinite
from pathlib import Path
from random import Random

from oddsmith.model import advice
from oddsmith.model.advice import Advice
from oddsmith.model.errors import BadInput, NoAnswer, OddsmithError, TooLarge, blaming
from oddsmith.model.match import OPTIMAL, RANDOM
from oddsmith.model.rules import Move, Objective
from oddsmith.model.text import listed, spelt
from oddsmith.table import record as records
from oddsmith.table.course import Course, Judge, Moment
from oddsmith.table.record import MOST_STEPS, SIMULATED, Record, Step

Worth = dict[int, float]  # by player


class Stale(OddsmithError):
    """A step that was meant for an earlier state of the game."""


class NotReady(OddsmithError):
    """A judge has not yet solved the game, and will not keep the players waiting for it."""


class Sitting:
    """Steps change it only once they are saved. Simulated dice and machines play by themselves."""

    def __init__(self, path: Path, record: Record, course: Course, judge: Judge) -> None:
        self.path, self.course, self._judge = path, course, judge
        self._worths: list[Worth | None] = []
        self._load(record)

    def _load(self, record: Record) -> None:
        records.require_different(record.players)
        moments = [self.course.start(record.players, record.start)]
        for number, step in enumerate(record.steps, 1):
            with blaming(f"{self.path}, step {number}"):
                moments.append(self.course.after(moments[-1], step))
        self.record, self.moments, self._worths, self._stamp = record, moments, [], self._on_disk()

    def _on_disk(self) -> tuple[int, int] | None:
        status = self.path.stat() if self.path.exists() else None
        return status and (status.st_mtime_ns, status.st_ino)

    @property
    def now(self) -> Moment:
        """Where the game stands."""
        return self.moments[-1]

    def refresh(self) -> None:
        """Take in what another process has played."""
        if self._on_disk() not in (self._stamp, None):
            record = records.read(self.path)
            if len({json.dumps(each.rules, default=spelt) for each in (record, self.record)}) > 1:
                raise Stale("The rules in this game's record were changed. Open it again.")
            self._load(record)

    def create(self) -> None:
        """Save a new game, never over another file."""
        with records.locked(self.path):
            if self.path.exists():
                raise Stale(f"{self.path} is already there. Play it on, or choose another name.")
            self._save(list(self.record.steps), self.moments)

    def step(self, step: Step | None, revision: int) -> None:
        """Make a step, or with none roll simulated dice, if the game is still at `revision`."""

        def change(steps: list[Step], moments: list[Moment]) -> None:
            now, is_simulated = moments[-1], self.record.dice == SIMULATED
            if step is None and (now.result or self.course.moves(now) or not is_simulated):
                raise BadInput("There are no simulated dice to roll here.")
            if step and is_simulated and "roll" in step:
                raise BadInput("This game rolls its own dice.")
            if step and "move" in step and now.mover.strategy:
                raise BadInput(f"It is for {now.mover.name} to choose.")
            made = self._thrown(steps, now) if step is None else self.course.completed(now, step)
            self._append(steps, moments, made)
            self._play_on(steps, moments)

        self._change(change, revision)

    def undo(self, revision: int) -> None:
        """Take back a person's last step, with whatever followed from it."""

        def change(steps: list[Step], moments: list[Moment]) -> None:
            while steps:
                step, _ = steps.pop(), moments.pop()
                if not (step.keys() & {"roll", "move"} and self._is_automatic(moments[-1])):
                    return
            raise BadInput("There is nothing to undo.")

        self._change(change, revision)

    def play_on(self) -> None:
        """Let any machine play that has been waiting."""
        if self.is_waiting:
            self._change(self._play_on, None)

    @property
    def is_waiting(self) -> bool:
        """Whether the next step is not a person's."""
        return self._is_automatic(self.now)

    def _change(
        self, change: Callable[[list[Step], list[Moment]], None], revision: int | None
    ) -> None:
        with records.locked(self.path):
            self.refresh()
            if revision not in (None, self.record.revision):
                raise Stale("The game has moved on, so that step was not made.")
            steps, moments = list(self.record.steps), self.moments.copy()
            change(steps, moments)
            if len(steps) != len(self.record.steps):
                self._save(steps, moments)

    def _save(self, steps: list[Step], moments: list[Moment]) -> None:
        record = replace(self.record, steps=tuple(steps), revision=self.record.revision + 1)
        records.write(self.path, record)
        self.record, self.moments, self._stamp = record, moments, self._on_disk()
        del self._worths[len(moments) :]

    def _append(self, steps: list[Step], moments: list[Moment], step: Step) -> None:
        if len(steps) >= MOST_STEPS:
            raise TooLarge(f"A game may have at most {MOST_STEPS:,} steps. Start another.")
        moments.append(after := self.course.after(moments[-1], step))
        steps.append(after.step)

    def _is_automatic(self, moment: Moment) -> bool:
        if moment.result or self.course.moves(moment):
            return not moment.result and bool(moment.mover.strategy)
        return self.record.dice == SIMULATED and bool(
            moment.mover.strategy or self.course.is_mid_move(moment)
        )

    def _play_on(self, steps: list[Step], moments: list[Moment]) -> None:
        while self._is_automatic(now := moments[-1]):
            if not self.course.moves(now):
                self._append(steps, moments, self._thrown(steps, now))
                continue
            try:
                self._append(steps, moments, {"move": self._machine_move(steps, now)})
            except NotReady:
                return

    def _chooser(self, steps: Sequence[Step]) -> Random:
        """Return the dice for the next step. Corrections do not count, so they change no roll."""
        played = sum("table" not in step for step in steps)
        return Random(f"{self.record.seed} {played}")

    def _thrown(self, steps: Sequence[Step], now: Moment) -> Step:
        return self.course.thrown(now, self._chooser(steps))

    def _machine_move(self, steps: Sequence[Step], now: Moment) -> Move:
        rules, position, moves = (
            self.course.rules_at(now),
            self.course.valued(now)[0],
            self.course.moves(now),
        )
        if now.mover.strategy == RANDOM:
            return self._chooser(steps).choice(moves)
        if now.mover.strategy == OPTIMAL:
            move = advice.best_move(self._judge.optimum(rules), position, self._chooser(steps))
        else:
            move = self._judge.choose(rules, str(now.mover.strategy), position)
        return move if move in moves else moves[0]  # it went by the nearest score that it knows

    def outcome(self) -> str:
        """Return how a finished game ended, as a sentence."""
        now = self.now
        assert now.result
        if len(now.order) > 1 and sum(now.result):
            winners = [
                now.seats[n].name for n, share in zip(now.order, now.result, strict=True) if share
            ]
            return f"{listed(winners)} {'shared the win' if len(winners) > 1 else 'won'}."
        return self.course.ending(now)

    def is_estimated(self, moment: Moment) -> bool:
        """Return whether the values at a moment are approximate."""
        if moment.result:
            return False
        optimum, position = (
            self._judge.optimum(self.course.rules_at(moment)),
            self.course.valued(moment)[0],
        )
        return self.course.is_rounded(moment) or optimum.caveats(position, 0.0).approximate

    def objective(self) -> Objective:
        """Return what the values now measure."""
        return self._judge.optimum(self.course.rules_at(self.now)).objective

    def advice(self, moment: Moment) -> Advice:
        """Return the advice for a moment at which a move is to be chosen."""
        rules = self.course.rules_at(moment)
        found = advice.advise(rules, self._judge.optimum(rules), self.course.valued(moment)[0])
        if not self.course.is_rounded(moment):
            return found
        if {ranked.move for ranked in found} != set(self.course.moves(moment)):
            raise BadInput("These scores are not ones that the rules can make.")
        return replace(found, approximate=True)

    def worth_of(self, moment: Moment, move: Move | None = None) -> Worth:
        """Return each player's value at a moment, with a move or else with the best."""
        values = moment.result
        if values is None:
            optimum = self._judge.optimum(self.course.rules_at(moment))
            position, under_way = self.course.valued(moment)
            move = move or under_way or advice.rank(optimum, position)[0][0].move
            if move not in optimum.moves(position):
                raise BadInput(f"'{move}' is outside what was solved, so it has no value.")
            advice.require_answer(optimum.objective, optimum.bounds(position, move))
            values = moment.with_gains(optimum.chances(position, move))
        return dict(zip(moment.order, map(float, values), strict=True))

    def worths(self) -> list[Worth | None]:
        """Return each player's value at every moment so far, where it has one."""
        for moment in self.moments[len(self._worths) :]:
            try:
                worth = self.worth_of(moment)
                self._worths.append(worth if all(map(isfinite, worth.values())) else None)
            except (BadInput, NoAnswer, TooLarge):
                self._worths.append(None)
        return self._worths

    @property
    def comparable_from(self) -> int:
        """The first moment since which values have measured one thing: a lone player's differ."""
        kinds = [len(moment.order) == 1 for moment in self.moments]
        return max((n + 1 for n, kind in enumerate(kinds) if kind != kinds[-1]), default=0)
