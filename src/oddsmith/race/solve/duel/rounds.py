"""One round of a two-player solve: the tables that it needs, and its sweep over all the scores."""

from contextlib import closing
from math import log, prod

import numpy as np
from numpy.typing import NDArray

from oddsmith.kernels.compiling import compiled
from oddsmith.kernels.lanes import LANES
from oddsmith.kernels.pipeline import pipeline
from oddsmith.model import machine
from oddsmith.model.errors import TooLarge
from oddsmith.model.progress import Progress
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.race.solve import version
from oddsmith.race.solve.duel.blocks import (
    bench_for,
    game_of,
    has_piggyback,
    has_steady_row,
    ring_width,
)
from oddsmith.race.solve.duel.pairs import sweep_pairs
from oddsmith.race.solve.duel.streaks import sweep_streaks
from oddsmith.race.solve.duel.strips import Desk, Round
from oddsmith.race.solve.last_turn import LastTurn
from oddsmith.race.solve.search import SEARCH
from oddsmith.store.archive import Arrays
from oddsmith.turn.bounded import HIGH, LOW
from oddsmith.turn.plan import Floats, Integers
from oddsmith.turn.sweep import aligned
from oddsmith.turn.table import TurnTable
from oddsmith.turn.until_bust import gathered

_MEND = "Lower the target, raise any floor, or use rounder amounts: that makes fewer scores."
_MOST_POSITIONS = 2e10  # a streak's are not all stored, so memory alone would allow days of work
_STEPS_A_TASK = 1_000_000  # a few milliseconds a pass: long beside a call, short beside Ctrl-C
_MOST_ROLLS = 1000  # the steady row takes dozens of passes for each
_LEAST_REHEARSED = 120  # scores; with fewer, turns near the target are not much shorter
_MEANS_TO_NOTHING = 40  # of the points until a bust: where overtaking is lost in rounding
_WINDOW = 16  # diagonals under way at once; the rings of offers grow with it


def require_room(terms: Terms, table: TurnTable, layers: int) -> None:
    """Refuse a race whose tables would not fit, before any work is done."""
    scores, states = terms.target + LANES, referee.states(terms)
    # A final round adds pots until overtaking is as rare as a bust, or until piggybacking is sure.
    means = 1 if terms.piggyback_off_board else max(1, -log(table.least_risk))
    if not (table.banks_large_pots or terms.piggyback_off_board):
        means = _MEANS_TO_NOTHING
    pots = (
        max(scores / 2, terms.min_bank) + terms.final_round * means * gathered(table)[table.start]
    )
    rolls = scores**2 * pots * len(table.stages) * 4
    offers = has_piggyback(terms) * 2 * scores**3 / 6 * len(table.stages) * 8
    guesses = referee.has_streak(terms) * states * 1500 * scores**2
    starts = 150 * states**2 * scores**2
    machine.require_memory(layers * rolls + states * offers + starts + guesses, _MEND)
    if terms.streak**2 * rolls / 4 > _MOST_POSITIONS:
        raise TooLarge(
            f"These rules have about {terms.streak**2 * rolls / 4e9:,.0f} billion positions, and "
            f"the most is {_MOST_POSITIONS / 1e9:.0f} billion. {_MEND}"
        )
    if has_piggyback(terms) and gathered(table.worth_only(1))[table.start] > _MOST_ROLLS:
        raise TooLarge(
            f"With piggyback, a turn may average at most {_MOST_ROLLS:,} rolls before it busts. "
            "Make busts more common, or turn piggyback off."
        )


class Rounds:
    """Sweeps every pair of scores, as often as asked, each time starting from the time before.

    A flood or a penalty leads to scores that a round solves later. So a round takes a vector of
    guesses at those chances (see `Round`), and gives back what they come to.
    """

    def __init__(
        self,
        terms: Terms,
        table: TurnTable,
        end: LastTurn,
        layers: int,
        progress: Progress,
        is_solved: bool = False,
    ) -> None:
        target, self._stages, self._progress = terms.target, len(table.stages), progress
        self._game, most_pots = game_of(terms, table, end.overtakes, end.holds)
        counts, seats = referee.states(terms), 1 + terms.equal_turns

        self._strips, self._diagonals = -(-target // LANES), 2 * target - 1
        block_steps = target * len(self._game.plan.reads) * max(1, counts**2 // 3)
        self._threads = min(machine.threads(), self._strips)
        self._batch = max(1, min(_STEPS_A_TASK // block_steps, _WINDOW // self._threads))
        machine.require_memory(self._threads * 10 * most_pots * self._stages * LANES * 8, _MEND)
        self._desks = [self._desk(most_pots) for _ in range(self._threads)]

        window = self._threads * self._batch
        amounts = range(target if has_piggyback(terms) else 0)
        rings = [(passed + window) * self._stages * ring_width(terms, passed) for passed in amounts]
        plane = (2 * target + LANES, target + 2 * LANES)
        by_block = np.zeros((3, self._strips, self._diagonals, 2), np.int64)
        penalised = target * (is_solved or referee.has_streak(terms))
        self._round = Round(
            tolerance=0.0,
            starts=np.zeros((1, counts, counts, *plane)),
            roots=np.zeros((1, seats, *plane)),
            earlier=np.zeros((seats, *plane)),
            falls=np.zeros((seats, *plane)),
            floods=np.zeros((1, counts, counts, target)),
            penalties=np.zeros((1, counts, target, penalised)),
            anchors=np.zeros((target, penalised, 2), np.int64),
            offers=np.zeros((2, counts, sum(rings))),
            rings=np.cumsum([0, *rings]),
            window=window,
            pots=by_block[0],
            kept=by_block[1],
            places=by_block[2],
            rolls=np.zeros((1, layers, 0), np.uint32),
            worths=np.zeros(0, np.uint32),
            turns=np.zeros((0,) * 5, np.int64),
        )
        kernel = sweep_streaks if penalised else sweep_pairs
        example = (self._game, self._round, self._desks[0], 0, 0, 0)
        self._sweep_strip = compiled(kernel, example, version(), progress)

    def _desk(self, pots: int) -> Desk:
        benches = bench_for(self._game, pots), bench_for(self._game, pots)
        searches = np.zeros(LANES, SEARCH)
        rolls = aligned(2, 2, pots, self._stages, LANES)
        return Desk(benches, rolls, searches, aligned(LANES), np.zeros(1))

    def first_guess(self, is_anchored: bool = False) -> Floats:
        """Return guesses to start from. Anchored, they say that a penalty costs nothing."""
        anchors, target = self._round.anchors, self._game.terms.target
        mover, loser = np.indices(anchors.shape[:2])
        # A little more for each player puts the anchor on a diagonal that is already solved.
        mover, loser = np.minimum(mover + 2, target - 1), np.minimum(loser + 1, target - 1)
        anchors[:] = is_anchored * np.stack([mover + loser, loser + LANES], axis=-1)
        anchors[-1, -1:] = 0  # the top pair has none, and this place holds 0
        floods = np.ones_like(self._round.floods[0]) * np.linspace(0.5, 1, target)
        penalties = np.full_like(self._round.penalties[0], 0 if is_anchored else 0.5)
        return np.concatenate([floods.ravel() * self._game.has_floods, penalties.ravel()])

    def estimate(self, guesses: Floats, tolerance: float, stage: str) -> Floats:
        """Solve for some guesses, and return what they come to."""
        self._round.pots[:] = 0
        (results,) = self._sweep(guesses[None], tolerance, stage)
        return np.asarray(results)

    def rehearse(self, guesses: Floats, share: float) -> Floats:
        """Return the guesses, renewed as far as a sweep of this share of the diagonals can."""
        terms, lowest = self._game.terms, int(self._diagonals * (1 - share))
        if terms.target < _LEAST_REHEARSED:
            return guesses
        (results,) = self._sweep(guesses[None], 0, None, lowest)
        scores = np.arange(terms.target)
        is_renewed = np.broadcast_to(
            scores[:, None] + scores - terms.penalty >= lowest, self._round.penalties.shape
        )
        return np.where(np.pad(is_renewed.ravel(), (self._round.floods.size, 0)), results, guesses)

    def bound(self, guesses: Floats, tolerance: float, both_sides: bool = False) -> Floats:
        """Find bounds from guessed bounds, and return the bounds that those come to."""
        while True:
            self._lay_out(both_sides)
            pots = self._round.pots.copy()
            results = self._sweep(guesses, tolerance, "Proving the error bound")
            if np.array_equal(pots, self._round.pots):
                return results

    def write_turns(self, starts: Floats, turns: Integers, size: int) -> NDArray[np.uint32]:
        """Return every turn of a solved race, laid out as `turns` says."""
        mover, opponent = np.indices(starts.shape[-2:])
        self._round.starts[0][..., mover + opponent, opponent + LANES] = starts
        self._round = self._round._replace(worths=np.empty(size, np.uint32), turns=turns)
        self._sweep(self._results(self._round.starts[0])[None], 0, "Laying out the best play")
        return self._round.worths

    @property
    def gap(self) -> float:
        """The widest gap between the two bounds of any position."""
        at_starts = float(np.max(self._round.starts[HIGH] - self._round.starts[LOW]))
        return max(at_starts, *(float(desk.widest[0]) for desk in self._desks))

    def _lay_out(self, both_sides: bool) -> None:
        """Give each block its place in the large table."""
        round_ = self._round
        round_.kept[:] = round_.pots + (round_.pots > 0) * has_steady_row(self._game)
        sizes = round_.kept * self._stages * LANES
        round_.places[:] = np.cumsum(sizes).reshape(sizes.shape) - sizes
        shape = (1 + both_sides, round_.rolls.shape[1], int(sizes.sum()))
        if round_.rolls.shape != shape:
            self._round = round_ = round_._replace(rolls=round_.rolls[..., :0].copy())
            machine.require_memory(prod(shape) * 4, _MEND)
            self._round = round_._replace(rolls=np.empty(shape, np.uint32))

    def _sweep(
        self, guesses: Floats, tolerance: float, stage: str | None, lowest: int = 0
    ) -> Floats:
        last, sides = self._round, len(guesses)
        floods, penalties = np.hsplit(guesses, [last.floods[0].size])
        self._round = round_ = last._replace(
            tolerance=tolerance,
            starts=np.zeros((sides, *last.starts.shape[1:])),
            roots=np.zeros((sides, *last.earlier.shape)),
            earlier=last.roots.mean(axis=0),
            floods=floods.copy().reshape(sides, *last.floods.shape[1:]),
            penalties=penalties.copy().reshape(sides, *last.penalties.shape[1:]),
        )
        target, batches = self._game.terms.target, -((lowest - self._diagonals) // self._batch)
        for desk in self._desks:
            desk.widest[:] = 0

        def task(batch: int, column: int) -> None:
            strip, top = self._strips - 1 - column, self._diagonals - 1 - batch * self._batch
            bottom = max(top - self._batch + 1, 2 * strip * LANES)
            top = min(top, target - 1 + strip * LANES + LANES - 1)
            if top >= bottom:
                desk = self._desks[batch % self._threads]
                self._sweep_strip(self._game, round_, desk, strip, top, bottom)

        with closing(pipeline(task, batches, self._strips, self._threads)) as finished:
            for batch in finished:
                if stage:
                    self._progress(stage, _share_above(1 - (batch + 1) / batches))
        return np.array([self._results(starts) for starts in round_.starts])

    def _results(self, starts: Floats) -> Floats:
        """Return what one side's guesses came to."""
        terms, anchors = self._game.terms, self._round.anchors
        floods = []
        states = np.arange(referee.states(terms))
        for state in states.tolist():
            seat, busts = divmod(state, terms.streak)
            score, busts = referee.after_bust(terms, terms.zero, busts, True)
            after = starts[:, seat * terms.streak + busts]
            floods.append(after[:, score : score + terms.target, score + LANES])
        scores = range(anchors.shape[1])
        left: Integers = np.array(
            [referee.after_bust(terms, score, terms.streak - 1, False)[0] for score in scores], int
        )
        # By the next mover's state, against a loser whose count has started again.
        after = starts[states, (terms.equal_turns - states // terms.streak) * terms.streak]
        penalties = after[:, np.arange(terms.target)[:, None] + left, left + LANES]
        penalties -= after[:, anchors[..., 0], anchors[..., 1]]
        return np.concatenate([np.ravel(floods) * self._game.has_floods, penalties.ravel()])

    def tables(self) -> Arrays:
        """Return the last bounds, indexed by the mover's score and the opponent's."""
        mover, opponent = np.indices((self._game.terms.target,) * 2)
        strip, lane = np.divmod(np.minimum(mover, opponent), LANES)
        ahead = mover > opponent
        block = (strip, mover + opponent, ahead.astype(int))
        return {
            "starts": self._round.starts[..., mover + opponent, opponent + LANES],
            "pots": self._round.pots[block].astype(np.int32),
            "places": self._round.places[block] + np.where(ahead, LANES - 1 - lane, lane),
            "stride": np.array(LANES),
            "rolls": self._round.rolls,
        }


def _share_above(height: float) -> float:
    """Return the share of all positions whose scores add up to more than this share of the most."""
    if height > 0.5:
        return 8 / 3 * (1 - height) ** 3
    return 1 - 4 * height**2 + 8 / 3 * height**3
