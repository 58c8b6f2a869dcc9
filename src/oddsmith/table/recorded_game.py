"""A game being played, kept in sync with its record on the disk.

A step is one entry of the record, and a moment is the state between two steps. A change names the
revision of the record that it was meant for, and is refused if the game has moved on. A machine is
a player whose moves Oddsmith chooses.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from math import isfinite
from pathlib import Path
from random import Random

from oddsmith.model import advice
from oddsmith.model.advice import Advice
from oddsmith.model.errors import BadInput, NoAnswer, OddsmithError, TooLarge, blaming
from oddsmith.model.match import OPTIMAL, RANDOM
from oddsmith.model.rules import Move, Number, Objective, Position, Rules
from oddsmith.model.text import listed, spelt
from oddsmith.table import record as records
from oddsmith.table.record import MOST_RECEIPTS, MOST_STEPS, SIMULATED, Record, Step
from oddsmith.table.score_card_stepper import ScoreCardStepper
from oddsmith.table.stepper import Adviser, Moment, Stepper

Worth = dict[int, float]  # by player

_REMEMBERED = 256  # the most positions whose values are cached


class Stale(OddsmithError):
    """A step that was meant for an earlier state of the game."""


class NotReady(OddsmithError):
    """An adviser has not yet solved the game, and will not keep the players waiting for it."""


class RecordedGame:
    """A game that changes only once the change is saved.

    Machines move, and their simulated dice fall, without being asked.
    """

    def __init__(self, path: Path, record: Record, stepper: Stepper, adviser: Adviser) -> None:
        self.path = path
        self.stepper = stepper
        self._adviser = adviser
        self._worths: dict[int, Worth | None] = {}
        # A score card stays as it is while the others play.
        self._to_come = lru_cache(_REMEMBERED)(self._find_to_come)
        # The file may have changed since the caller read it, so the first refresh reads it again.
        self._stamp: tuple[int, int] | None = None
        self._load(record)

    def _load(self, record: Record) -> None:
        records.require_different(record.players)
        moments = [self.stepper.start(record.players, record.start)]
        for number, step in enumerate(record.steps, 1):
            with blaming(f"{self.path}, step {number}"):
                moments.append(self.stepper.after(moments[-1], step))
        self.record = record
        self.moments = moments
        self._worths = {}

    def _on_disk(self) -> tuple[int, int] | None:
        """Return the file's modification time and inode, or None if there is no file."""
        status = self.path.stat() if self.path.exists() else None
        return status and (status.st_mtime_ns, status.st_ino)

    @property
    def now(self) -> Moment:
        """Where the game stands."""
        return self.moments[-1]

    def refresh(self) -> None:
        """Reload the record if another process has changed it."""
        stamp = self._on_disk()  # before the read, so that a change during it is seen next time
        if stamp in (self._stamp, None):
            return
        record = records.read(self.path)
        if len({json.dumps(each.rules, default=spelt) for each in (record, self.record)}) > 1:
            raise Stale("The rules in this game's record were changed. Open it again.")
        if record != self.record:
            self._load(record)
        self._stamp = stamp

    def create(self) -> None:
        """Save a new game, never over another file."""
        with records.locked(self.path):
            if self.path.exists():
                raise Stale(f"{self.path} is already there. Play it on, or choose another name.")
            self._save(list(self.record.steps), self.moments)

    def step(self, step: Step | None, revision: int) -> None:
        """Make a step if the game is still at `revision`. None rolls the simulated dice."""
        self.steps(lambda now: [step], revision)

    def steps(
        self, wanted: Callable[[Moment], Sequence[Step | None]], revision: int, receipt: str = ""
    ) -> None:
        """Make all the steps that `wanted` returns for the current moment, or none of them.

        `receipt` identifies the request. A retry with the same one does nothing, and is no error.
        """

        def change(steps: list[Step], moments: list[Moment]) -> None:
            for step in wanted(moments[-1]):
                self._append(steps, moments, self._checked(steps, moments[-1], step))
            self._play_on(steps, moments)

        self._change(change, revision, receipt)

    def _checked(self, steps: Sequence[Step], now: Moment, step: Step | None) -> Step:
        """Return a person's step as it is to be recorded."""
        is_simulated = self.record.dice == SIMULATED
        if step is None:
            if now.result or self.stepper.moves(now) or not is_simulated:
                raise BadInput("There are no simulated dice to roll here.")
            return self._thrown(steps, now)
        if is_simulated and "roll" in step:
            raise BadInput("This game rolls its own dice.")
        if "move" in step and now.mover.strategy:
            raise BadInput(f"It is for {now.mover.name} to choose.")
        return self.stepper.completed(now, step)

    def undo(
        self,
        revision: int,
        receipt: str = "",
        is_within_step: Callable[[Moment], bool] = lambda moment: False,
    ) -> None:
        """Take back a person's last step, with whatever followed from it.

        If one action makes several steps, `is_within_step` is true of the moments between them.
        """

        def change(steps: list[Step], moments: list[Moment]) -> None:
            while steps:
                step = steps.pop()
                _ = moments.pop()
                is_implied = self.is_automatic(moments[-1]) or is_within_step(moments[-1])
                if not (step.keys() & {"roll", "move"} and is_implied):
                    return
            raise BadInput("There is nothing to undo.")

        self._change(change, revision, receipt)

    @property
    def can_undo(self) -> bool:
        """Whether a person has made any step."""
        return any(
            "table" in after.step or not self.is_automatic(before)
            for before, after in pairwise(self.moments)
        )

    def retitle(self, title: str) -> None:
        """Give the game a title. This is no step, so it makes no other step stale."""
        with records.locked(self.path):
            self.refresh()
            self._store(replace(self.record, title=title))

    def play_on(self) -> None:
        """Let any machine play that has been waiting."""
        if self.is_waiting:
            self._change(self._play_on, None)

    @property
    def is_waiting(self) -> bool:
        """Whether the next step is not a person's."""
        return self.is_automatic(self.now)

    def _change(
        self,
        change: Callable[[list[Step], list[Moment]], None],
        revision: int | None,
        receipt: str = "",
    ) -> None:
        with records.locked(self.path):
            self.refresh()
            if receipt in self.record.receipts:
                return
            if revision not in (None, self.record.revision):
                raise Stale("The game has moved on, so that step was not made.")
            steps = list(self.record.steps)
            moments = self.moments.copy()
            change(steps, moments)
            if len(steps) != len(self.record.steps):
                self._save(steps, moments, receipt)

    def _save(self, steps: list[Step], moments: list[Moment], receipt: str = "") -> None:
        revision = self.record.revision + 1
        receipts = tuple(filter(None, (*self.record.receipts, receipt)))[-MOST_RECEIPTS:]
        self._store(replace(self.record, steps=tuple(steps), revision=revision, receipts=receipts))
        self.moments = moments
        self._worths = {step: worth for step, worth in self._worths.items() if step < len(moments)}

    def _store(self, record: Record) -> None:
        records.write(self.path, record)
        self.record, self._stamp = record, self._on_disk()

    def _append(self, steps: list[Step], moments: list[Moment], step: Step) -> None:
        if len(steps) >= MOST_STEPS:
            raise TooLarge(f"A game may have at most {MOST_STEPS:,} steps. Start another.")
        moments.append(after := self.stepper.after(moments[-1], step))
        steps.append(after.step)

    def is_automatic(self, moment: Moment) -> bool:
        """Return whether the step after a moment is made without a person."""
        if moment.result or self.stepper.moves(moment):
            return not moment.result and bool(moment.mover.strategy)
        return self.record.dice == SIMULATED and bool(
            moment.mover.strategy or self.stepper.is_mid_move(moment)
        )

    def _play_on(self, steps: list[Step], moments: list[Moment]) -> None:
        while self.is_automatic(now := moments[-1]):
            if not self.stepper.moves(now):
                self._append(steps, moments, self._thrown(steps, now))
                continue
            try:
                self._append(steps, moments, {"move": self._machine_move(steps, now)})
            except NotReady:
                return

    def _chooser(self, steps: Sequence[Step]) -> Random:
        """Return the random source for the next step, which corrections leave unchanged."""
        played = sum("table" not in step for step in steps)
        return Random(f"{self.record.seed} {played}")

    def _thrown(self, steps: Sequence[Step], now: Moment) -> Step:
        return self.stepper.thrown(now, self._chooser(steps))

    def _machine_move(self, steps: Sequence[Step], now: Moment) -> Move:
        rules = self.stepper.rules_at(now)
        position = self.stepper.valued(now)[0]
        moves = self.stepper.moves(now)
        if now.mover.strategy == RANDOM:
            return self._chooser(steps).choice(moves)
        if now.mover.strategy == OPTIMAL:
            move = advice.best_move(self._adviser.optimum(rules), position, self._chooser(steps))
        else:
            move = self._adviser.choose(rules, str(now.mover.strategy), position)
        # The choice was made for rounded scores, so it may be illegal at the real ones.
        return move if move in moves else moves[0]

    def outcome(self) -> str:
        """Return how a finished game ended, as a sentence."""
        now = self.now
        assert now.result
        if len(now.order) > 1 and sum(now.result):
            winners = [
                now.seats[n].name for n, share in zip(now.order, now.result, strict=True) if share
            ]
            return f"{listed(winners)} {'shared the win' if len(winners) > 1 else 'won'}."
        return self.stepper.ending(now)

    def is_estimated(self, moment: Moment) -> bool:
        """Return whether the values at a moment are approximate."""
        if moment.result:
            return False
        optimum = self._adviser.optimum(self.stepper.rules_at(moment))
        position = self.stepper.valued(moment)[0]
        return self.stepper.is_rounded(moment) or optimum.caveats(position, 0.0).approximate

    def objective(self, moment: Moment | None = None) -> Objective:
        """Return what the values measure at a moment, or else now."""
        return self._adviser.optimum(self.stepper.rules_at(moment or self.now)).objective

    def advice(self, moment: Moment) -> Advice:
        """Return the advice for a moment at which a move is to be chosen."""
        rules = self.stepper.rules_at(moment)
        found = advice.advise(rules, self._adviser.optimum(rules), self.stepper.valued(moment)[0])
        if not self.stepper.is_rounded(moment):
            return found
        if {ranked.move for ranked in found} != set(self.stepper.moves(moment)):
            raise BadInput("These scores are not ones that the rules can make.")
        return replace(found, approximate=True)

    def worth_of(self, moment: Moment, move: Move | None = None) -> Worth:
        """Return each player's value at a moment, with a move or else with the best."""
        if not isinstance(self.stepper, ScoreCardStepper):
            return self._worth_in(self.stepper, moment, move)
        worth = {}
        for player in moment.order:
            own_move = move if player == moment.order[0] else None
            worth[player] = self._worth_in(self.stepper.alone, moment.position[player], own_move)[0]
        return worth

    def _worth_in(self, stepper: Stepper, moment: Moment, move: Move | None) -> Worth:
        values = moment.result
        if values is None:
            position, under_way = stepper.valued(moment)
            to_come = self._to_come(stepper.rules_at(moment), position, move or under_way)
            values = moment.with_gains(to_come)
        return dict(zip(moment.order, map(float, values), strict=True))

    def _find_to_come(self, rules: Rules, position: Position, move: Move) -> Sequence[Number]:
        """Return each seat's value from a position on, after `move` or else the best move."""
        optimum = self._adviser.optimum(rules)
        move = move or advice.rank(optimum, position)[0][0].move
        if move not in optimum.moves(position):
            raise BadInput(f"'{move}' is outside what was solved, so it has no value.")
        advice.require_answer(optimum.objective, optimum.bounds(position, move))
        return optimum.chances(position, move)

    def worth_at(self, step: int) -> Worth | None:
        """Return each player's value after so many steps, if there is one."""
        if step not in self._worths:
            try:
                worth = self.worth_of(self.moments[step])
                self._worths[step] = worth if all(map(isfinite, worth.values())) else None
            except (BadInput, NoAnswer, TooLarge):
                self._worths[step] = None
        return self._worths[step]

    def worths(self) -> list[Worth | None]:
        """Return `worth_at` for every moment so far."""
        return list(map(self.worth_at, range(len(self.moments))))

    @property
    def comparable_from(self) -> int:
        """The index of the first moment whose value can be compared with the current one.

        A lone player has another objective, so a change to or from one player breaks the series.
        """
        kinds = [len(moment.order) == 1 for moment in self.moments]
        return max((n + 1 for n, kind in enumerate(kinds) if kind != kinds[-1]), default=0)
