"""Three players solved in full, each playing for their own win.

Such a game has equilibria and no one optimum, and where players go round in their replies it may
have none without mixing. So a solution comes with the most that changing one move could gain.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count, product
from threading import local
from typing import Any

import numpy as np

from oddsmith.kernels.lanes import LANES
from oddsmith.model import machine
from oddsmith.race.rules import referee
from oddsmith.race.solve import RESOLUTION
from oddsmith.race.solve.crowd import trio as kernels
from oddsmith.race.solve.crowd.final_round import Contender, FinalRound
from oddsmith.race.solve.crowd.planner import Positions
from oddsmith.race.solve.crowd.trio import Context, Trio, Whole
from oddsmith.race.solve.crowd.turn_solver import FINE, TurnSolver
from oddsmith.race.solve.guesses import Guesser
from oddsmith.store.archive import Arrays
from oddsmith.turn.plan import Floats, Integers
from oddsmith.turn.sweep import CARRYING

SETTLED = 5e-9  # a larger gain makes an answer approximate; offers are rounded to a twentieth of it

_STAGE = "Solving three players"
_TOLERANCE = 1e-11
_RARELY = 1e-3  # a gain counts by how often its position comes up, so it has a finer tolerance
_CYCLING, _MOST_PASSES = 5, 14  # a group that has not settled in so many passes is going round
_STEPS_A_TASK = 1e8  # about a tenth of a second
# Rounds in which the miss does not fall by much. Few final rounds that repeat ever settle.
_PATIENCE, _CHASE_PATIENCE = 12, 3


class Full:
    """The chances between turns, read from the tables."""

    def __init__(self, solver: TurnSolver, tables: Arrays) -> None:
        self._solver = solver
        self._trio = Trio(*(tables[name] for name in Trio._fields))
        self.gains = tables["gains"]
        """By the mover's seat and the scores, the most that changing one move there gains."""
        self.miss = tables["miss"].item()
        self.gain = float(self.gains.max()) + self.miss
        self.unsettled = int(np.count_nonzero(self.gains > SETTLED))

    def __call__(self, positions: Positions) -> Floats:
        chances = np.empty((len(positions.scores), self._solver.offers + 1, 3))
        self._solver.run(kernels.read, self._solver.terms, self._trio, positions, chances)
        return chances


class TrioSolver:
    """Solves the final round, and then every group of scores from the highest sum down."""

    def __init__(self, solvers: Sequence[TurnSolver]) -> None:
        self._solvers = solvers
        self._terms = solvers[0].terms
        self._run = solvers[0].run
        self._progress = solvers[0].progress
        terms = self._terms
        target = self._terms.target
        self._seats = seats = 3 if terms.has_seats else 1
        beyond = int(terms.exact_finish)
        if terms.final_round:
            beyond = max(solver.reach(FINE) for solver in solvers)
        gaps = target + beyond if terms.repeats else 0
        offers = target * (target - 1) // 2, solvers[0].offers
        trio = Trio(
            np.full((seats * terms.streak**3, target, target, target, 2), 1 / 3),
            np.zeros((seats * terms.streak**2, target, target, *offers, 2), np.uint32),
            np.full((seats, 2, gaps, gaps, 2), 0.2),
            *_final_round(solvers, seats, range(target, target + beyond)),
        )
        self._context = Context(terms, trio, trio.starts[:, :, :, :1].copy(), beyond)
        self._gains = np.zeros((seats, target, target, target), np.float32)
        self._most_pot = max(referee.pot_to_go_out(terms, 0), gaps) + beyond
        steps = max(solver.steps for solver in solvers) * 3 * self._most_pot * terms.streak**3
        self._batch = LANES * max(int(_STEPS_A_TASK / steps / LANES), 1)
        self._thread = local()

    def solve(self) -> Arrays:
        """Return the tables, and by how much those that were found by iterating `miss`."""
        terms = self._terms
        trio = self._context.trio
        miss = 0.0
        if terms.repeats:
            miss = _iterated(self._play_chase, trio.chase, _CHASE_PATIENCE)
        if referee.has_streak(terms) or any(solver.table.floods for solver in self._solvers):
            guessed = trio.starts[:, :, :, : terms.target if referee.has_streak(terms) else 1]
            strengths = np.exp(6 * np.indices(guessed.shape[1:4]) / terms.target)
            guessed[:] = np.moveaxis(strengths[:2] / strengths.sum(axis=0), 0, -1)
            miss += _iterated(self._play_round, guessed, _PATIENCE)
        else:
            self._play_round(self._context.guesses, _TOLERANCE, 0)
        return {**trio._asdict(), "gains": self._gains, "miss": np.array(miss)}

    def _in_batches(self, work: Callable[[Integers], Any], groups: Integers) -> list[Any]:
        size = min(self._batch, LANES * -(-len(groups) // LANES // machine.threads()))
        batches = [groups[first : first + size] for first in range(0, len(groups), size)]
        return list(machine.in_parallel(work, batches))

    def _buffers(self) -> list[kernels.TurnBuffers]:
        """Return this thread's buffers: those for three columns, and those for the mover's."""
        if not hasattr(self._thread, "buffers"):
            self._thread.buffers = [
                tuple(solver.new_buffers(self._most_pot, shape) for solver in self._solvers)
                for shape in (CARRYING, (1, LANES))
            ]
        return list(self._thread.buffers)

    def _play_round(self, guesses: Floats, tolerance: float, number: int) -> None:
        """Solve every group, given guesses at the starts after a setback."""
        context = self._context._replace(guesses=guesses)
        stage = f"{_STAGE}, round {number}" if number else _STAGE
        done = 0.0
        for groups in self._diagonals():
            if number <= 1 and groups.min() + 1 < self._terms.target:
                self._run(kernels.guess_starts, self._terms, context.trio.starts, groups)
            self._in_batches(partial(self._settle, context, tolerance), groups)
            done += 3 * len(groups) / self._gains.size
            self._progress(stage, min(done, 1) ** 1.5)

    def _settle(self, context: Context, tolerance: float, groups: Integers) -> None:
        """Play some groups until their moves are best replies, or go round at the least gain."""
        playing, measuring = self._buffers()
        least = np.full(len(groups), np.inf)
        for passes in range(1, _MOST_PASSES + 1):
            gains = np.zeros(len(groups))
            self._run(kernels.play_groups, context, playing, groups, gains)
            is_open = gains > tolerance
            if is_open.any():
                measured = np.zeros(np.count_nonzero(is_open))
                self._run(kernels.measure_gains, context, measuring, groups[is_open], measured)
                gains[is_open] = measured
            for turn in range(3):
                mover, second, third = (groups[:, (turn + player) % 3] for player in range(3))
                self._gains[turn % self._seats, mover, second, third] = gains
            is_open &= gains > tolerance * _RARELY
            if passes > _CYCLING:
                is_open &= ~np.isclose(gains, least, rtol=1e-6, atol=0)
            groups = groups[is_open]
            least = np.minimum(least, gains)[is_open]
            if not len(groups):
                return
            if passes < _CYCLING - 2:  # the first passes are no part of a cycle
                least[:] = np.inf

    def _diagonals(self) -> Iterator[Integers]:
        """Yield the groups of each sum. They zigzag, so that lanes have much the same scores."""
        target = self._terms.target
        first, second = np.indices((target, target))
        second[1::2] = second[1::2, ::-1]
        for total in range(3 * (target - 1), -1, -1):
            third = total - first - second
            is_group = (third >= 0) & (third < target)
            if self._seats == 1:  # rotations are then one group, which starts with its least score
                is_group &= (second >= first) & ((third > first) | (3 * first == total))
            yield np.column_stack([first[is_group], second[is_group], third[is_group]])

    def _play_chase(self, guesses: Floats, tolerance: float, number: int) -> None:
        """Play each turn of a final round that repeats, by the gaps and as if all had opened."""
        chase = self._context.trio.chase
        terms = self._terms
        context = self._context._replace(terms=terms._replace(streak=1, penalty=0))
        chase[:] = guesses
        mark = terms.target + chase.shape[2]
        mover, other = mark - np.indices(chase.shape[2:4]).reshape(2, -1)

        def play(seat: int, groups: Integers) -> Floats:
            found = np.empty((len(groups), 2))
            self._run(kernels.play_chase, context, self._buffers()[0][seat], seat, groups, found)
            return found

        for next_leads, seat in product((1, 0), range(self._seats)):
            self._progress(f"Solving the final round, round {number}", (1 - next_leads) / 2)
            leader = np.full(len(mover), mark)
            scores = (mover, leader, other) if next_leads else (mover, other, leader)
            groups = np.roll(np.column_stack(scores), seat, axis=1)
            found = self._in_batches(partial(play, seat), groups)
            chase[seat, next_leads] = np.concatenate(found).reshape(chase.shape[2:])


def _iterated(play: Callable[[Floats, float, int], None], results: Floats, patience: int) -> float:
    """Play rounds until a guess at some results comes true, and return how far off it is."""
    guesser = Guesser(results.flatten())
    least = np.inf
    stalled = 0
    miss = 1.0
    for number in count(1):
        tolerance = min(miss / 10, 1e-3)
        play(guesser.guess.reshape(results.shape), tolerance, number)
        guesser.learn(results.flatten())
        miss, earlier = guesser.miss, miss
        least, stalled = (miss, 0) if miss < 0.8 * least else (least, stalled + 1)
        is_stuck = stalled >= (patience if miss <= 2 * least else 3 * patience)
        if max(miss, tolerance) <= SETTLED / 4 or is_stuck:
            break
        if miss > 2 * earlier:  # a choice has changed, and the rounds before it would mislead
            guesser = Guesser(results.flatten())
    return miss


def _final_round(
    solvers: Sequence[TurnSolver], seats: int, marks: range
) -> tuple[Floats, Whole, Integers, Floats]:
    """Return the last four tables of a `Trio`."""
    terms = solvers[0].terms
    offers = solvers[0].offers
    final = FinalRound(solvers)
    scores = range(terms.target if terms.final_round and not terms.repeats else 0)
    fresh = np.zeros((seats, len(scores), len(scores), len(marks), 3))
    lasts = np.zeros((seats, len(scores), len(marks)))
    rows = np.zeros((*fresh.shape[:3], 2), np.int64)
    columns = 2 + terms.split_ties

    def last_player(player: Contender, sharers: int) -> Floats:
        over, tied, held = (final.finished(marks, n) for n in (1, sharers + 1, sharers))
        if terms.equal_turns and not player.seat:  # who has had their last turn
            return np.dstack([np.zeros_like(held), held])[:, None]
        return final.played_on(final.last_turns(player, marks, over, tied, scores), sharers, held)

    def second_player(seat: int, last: int, tables: list[Floats], score: int) -> Whole:
        over, tied = (table[:, min(score, table.shape[1] - 1)] for table in (tables[0], tables[-1]))
        turns = final.last_turns(Contender(seat, score), marks, over, tied, scores)
        fresh[seat, score, last] = turns.fresh
        # Once the last player always piggybacks, a higher mark changes nothing.
        changes = np.abs(turns.taken - turns.taken[-1]).max(axis=(1, 2, 3), initial=0)
        kept = np.flatnonzero(changes > _TOLERANCE).max(initial=-1) + 2 if turns.taken.size else 0
        whole = np.rint(turns.taken[:kept, ..., :columns] * RESOLUTION).astype(np.uint32)
        return whole.reshape(len(whole), len(scores), offers, columns)

    taken = [np.zeros((0, len(scores), offers, columns), np.uint32)]
    stored = 0
    for last, seat in product(scores, range(terms.equal_turns, seats)):
        solvers[0].progress("Solving the final round", last / len(scores))
        tables = [last_player(Contender((seat + 1) % 3, last), n) for n in range(1, columns)]
        lasts[seat, last] = tables[0][:, 0, -1, 0]
        solved = machine.in_parallel(partial(second_player, seat, last, tables), scores)
        for score, whole in enumerate(solved):
            rows[seat, score, last] = stored, stored + len(whole) - 1
            stored += len(whole)
            taken.append(whole)
    return fresh, np.concatenate(taken), rows, lasts
