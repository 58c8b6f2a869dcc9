"""Three players solved in full, each playing for their own win.

Such a game has equilibria and no one optimum, and where players go round in their replies it may
have none without mixing. So a solution comes with the most that changing one move could gain.
"""

from collections.abc import Iterator
from functools import partial
from itertools import count
from threading import local

import numpy as np

from oddsmith.kernels.lanes import NARROW
from oddsmith.model import machine
from oddsmith.race.rules import referee
from oddsmith.race.solve import RESOLUTION
from oddsmith.race.solve.crowd import trio as kernels
from oddsmith.race.solve.crowd.final_round import FinalRound
from oddsmith.race.solve.crowd.trio import Desk, Trio, Whole
from oddsmith.race.solve.crowd.workshop import FINE, Workshop
from oddsmith.race.solve.guesses import Guesser
from oddsmith.store.archive import Arrays
from oddsmith.turn.plan import Floats, Integers

SETTLED = 5e-9  # a larger gain makes an answer approximate; offers are rounded to a twentieth of it

_STAGE = "Solving three players"
_TOLERANCE = 1e-11
_STEPS_A_TASK = 3e7  # about a twentieth of a second
_PATIENCE = 12  # rounds in which the miss does not fall by much


class Full:
    """The chances between turns, read from the tables."""

    def __init__(self, workshop: Workshop, tables: Arrays) -> None:
        self._workshop, self._trio = workshop, Trio(*(tables[name] for name in Trio._fields))
        self.gains, self.miss = tables["gains"], tables["miss"].item()
        self.gain = float(self.gains.max()) + self.miss
        """The most that any player could gain by changing one move."""
        self.unsettled = int(np.count_nonzero(self.gains > SETTLED))

    def __call__(self, scores: Integers, busts: Integers, passed: Integers, seat: int) -> Floats:
        chances = np.empty((len(scores), self._workshop.stages, 3))
        self._workshop.run(
            kernels.read, self._workshop.terms, self._trio, scores, busts, passed, chances
        )
        return chances


def solve_trio(workshop: Workshop) -> Arrays:
    """Return the tables of three players, and how far the values after setbacks `miss`."""
    terms, stages = workshop.terms, workshop.stages
    target, counts = terms.target, terms.streak
    offers = workshop.has_piggyback * target * (target - 1) // 2
    trio = Trio(
        np.full((counts**3, target, target, target, 2), 1 / 3),
        np.zeros((counts**2, target, target, offers, stages, 2), np.uint32),
        np.zeros((target,) * 3, np.float32),
        *_final_round(workshop),
    )
    rounds = _Rounds(workshop, trio)
    guessed = trio.starts[:, :, :, : target if referee.has_streak(terms) else 1]
    guesser = Guesser(_first_guesses(guessed, target).ravel())
    if not (workshop.table.floods or referee.has_streak(terms)):
        rounds.play(guessed.copy(), _TOLERANCE, _STAGE, True)
        return {**trio._asdict(), "miss": np.zeros(())}
    least, stalled, miss = np.inf, 0, 1.0
    for number in count(1):
        tolerance = min(miss / 10, 1e-3)
        guesses = guesser.guess.reshape(guessed.shape)
        rounds.play(guesses, tolerance, f"{_STAGE}, round {number}", number == 1)
        guesser.learn(guessed.flatten())
        miss, earlier = guesser.miss, miss
        least, stalled = (miss, 0) if miss < 0.8 * least else (least, stalled + 1)
        if max(miss, tolerance) <= SETTLED / 4 or (stalled >= _PATIENCE and miss <= 2 * least):
            break
        if stalled >= 3 * _PATIENCE:
            break
        if miss > 2 * earlier:  # a choice has changed, and the rounds before it would mislead
            guesser = Guesser(guessed.flatten())
    return {**trio._asdict(), "miss": np.array(miss)}


def _first_guesses(like: Floats, target: int) -> Floats:
    strengths = np.exp(6 * np.indices(like.shape[1:4]) / target)
    return np.broadcast_to(np.moveaxis(strengths[:2] / strengths.sum(axis=0), 0, -1), like.shape)


class _Rounds:
    """Sweeps every group of scores from the highest sum down, as often as asked."""

    def __init__(self, workshop: Workshop, trio: Trio) -> None:
        self._workshop, self._trio, terms = workshop, trio, workshop.terms
        self._beyond = trio.lasts.shape[1] if terms.final_round else int(terms.exact_finish)
        self._most_pot = referee.pot_to_go_out(terms, 0) + self._beyond
        steps = len(workshop.bench(self._most_pot).plan.reads) + 10 * workshop.stages
        steps *= 3 * self._most_pot * terms.streak**3
        self._batch = NARROW * max(int(_STEPS_A_TASK / steps / NARROW), 1)
        self._desks = local()
        classes = {roll.choices for stage in workshop.table.stages for roll in stage.outcomes}
        self._keeps = np.array([(*keep, keep == each[-1]) for each in classes for keep in each])

    def play(self, guesses: Floats, tolerance: float, stage: str, is_first: bool) -> None:
        """Play a round."""
        work, done = partial(self._solve, guesses, tolerance, is_first), 0
        for groups in self._diagonals():
            blocks = -(-len(groups) // NARROW // machine.threads())
            size = min(self._batch, NARROW * blocks)
            batches = [groups[first : first + size] for first in range(0, len(groups), size)]
            done += 3 * sum(machine.in_parallel(work, batches))
            self._workshop.progress(stage, min(done / self._workshop.terms.target**3, 1) ** 1.5)

    def _solve(self, guesses: Floats, tolerance: float, is_first: bool, groups: Integers) -> int:
        workshop = self._workshop
        if not hasattr(self._desks, "desk"):
            one, two, three = (workshop.new_bench(self._most_pot) for _ in range(3))
            assumed, found, kept = np.zeros((3, 3, NARROW, 2))
            gains = np.zeros((NARROW, 2))
            self._desks.desk = Desk((one, two, three), assumed, found, kept, gains, self._keeps)
        desk = self._desks.desk
        at = groups, self._beyond, tolerance, is_first
        workshop.run(kernels.solve_groups, workshop.terms, self._trio, guesses, desk, *at)
        return len(groups)

    def _diagonals(self) -> Iterator[Integers]:
        """Yield the groups of each sum, each as the rotation that starts with its least score."""
        target = self._workshop.terms.target
        first, second = np.triu_indices(target)
        for total in range(3 * (target - 1), -1, -1):
            third = total - first - second
            is_group = (third < target) & ((third > first) | (third == first) & (second == first))
            yield np.column_stack([first[is_group], second[is_group], third[is_group]])


def _final_round(workshop: Workshop) -> tuple[Floats, Whole, Integers, Floats]:
    """Return the last four tables of a `Trio`."""
    terms, stages, final = workshop.terms, workshop.stages, FinalRound(workshop)
    scores = range(terms.target * terms.final_round)
    marks = range(terms.target, terms.target + workshop.reach(FINE) * terms.final_round)
    fresh, lasts = (
        np.zeros((len(scores), len(scores), len(marks), 3)),
        np.zeros((len(scores), len(marks))),
    )
    columns = 2 + terms.split_ties

    def last_player(score: int, sharers: int) -> Floats:
        over, tied, held = (final.finished(marks, n) for n in (1, sharers + 1, sharers))
        return final.played_on(final.last_turns(score, marks, over, tied, scores), sharers, held)

    def second_player(score: int, last: int, tables: list[Floats]) -> Whole:
        over, tied = (table[:, min(score, table.shape[1] - 1)] for table in (tables[0], tables[-1]))
        turns = final.last_turns(score, marks, over, tied, scores)
        fresh[score, last] = turns.fresh
        # Once the last player always piggybacks, a higher mark changes nothing.
        changes = np.abs(turns.taken - turns.taken[-1]).max(axis=(1, 2, 3), initial=0)
        rows = np.flatnonzero(changes > _TOLERANCE).max(initial=-1) + 2 if turns.taken.size else 0
        whole = np.rint(turns.taken[:rows, ..., :columns] * RESOLUTION).astype(np.uint32)
        return whole.reshape(-1, len(scores), stages, columns)

    taken = list[Whole]()
    for last in scores:
        workshop.progress("Solving the final round", last / len(scores))
        tables = [last_player(last, sharers) for sharers in range(1, columns)]
        lasts[last] = tables[0][:, 0, stages, 0]
        taken += machine.in_parallel(partial(second_player, last=last, tables=tables), scores)
    ends = np.cumsum(list(map(len, taken)), dtype=np.int64)
    rows = np.column_stack([np.append(0, ends)[:-1], ends - 1]).reshape(len(scores), len(scores), 2)
    whole = np.concatenate(taken or [np.zeros((0, 0, stages, columns), np.uint32)])
    return fresh, whole, rows.transpose(1, 0, 2).copy(), lasts
