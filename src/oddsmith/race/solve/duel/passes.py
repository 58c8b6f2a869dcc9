"""The passes of a two-player solve: the tables that they need, and the threads that fill them.

A pass solves every pair of scores once, from the highest sum down. A start is the mover's chance
with fresh dice. An anchor is a start at slightly higher scores, and a guess at the chance after a
penalty can be given as a difference from it. See `shared` for bands and sides.

An anchor is solved earlier in the same pass, so passes have only to learn what the penalty costs,
and converge much sooner. Where penalties outweigh scoring, anchored guesses diverge and plain ones
are used instead.
"""

from collections.abc import Sequence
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
from oddsmith.race.solve.duel.banks import ring_width
from oddsmith.race.solve.duel.blocks import (
    has_steady_row,
    most_pots,
    mover_of,
    work_for,
)
from oddsmith.race.solve.duel.pairs import sweep_pairs
from oddsmith.race.solve.duel.shared import KEPT, POTS, WRITTEN_AT, Pass, Worker
from oddsmith.race.solve.duel.streaks import sweep_streaks
from oddsmith.race.solve.last_turn import LastTurn
from oddsmith.race.solve.search import SEARCH
from oddsmith.store.archive import Arrays
from oddsmith.turn.bounded import HIGH, LOW
from oddsmith.turn.plan import Floats, Integers
from oddsmith.turn.sweep import aligned
from oddsmith.turn.table import TurnTable
from oddsmith.turn.until_bust import gathered

_MEND = "Lower the target, raise any floor, or use rounder amounts: that makes fewer scores."
# With a streak not all positions are stored, so the memory check alone would allow days of work.
_MOST_POSITIONS = 2e10
# A task then takes a few milliseconds, which dwarfs the cost of a call and keeps Ctrl-C prompt.
_STEPS_A_TASK = 1_000_000
_MOST_STORED = 400e6  # bytes of turns that could be solved again instead
# The most rolls that a turn may average with piggyback. The row for large pots is iterated dozens
# of times for each.
_MOST_ROLLS = 1000
# The least target for `presolve_endgame`. Below it, turns near the target are not much shorter.
_LEAST_PRESOLVED = 120
# Gathering this many times the mean points before a bust has a chance that is lost in rounding.
_UNREACHABLE_MEANS = 40
_WINDOW = 16  # diagonals under way at once; the rings of offers grow with it


def _positions(terms: Terms, tables: Sequence[TurnTable]) -> float:
    """Return about how many positions there are for each count of the two players' busts."""

    def pots(table: TurnTable) -> float:
        # A final round adds pots until overtaking is as rare as a bust, or piggybacking is sure.
        means = max(1, -log(table.least_risk)) if table.banks_large_pots else _UNREACHABLE_MEANS
        means = 1 if terms.piggyback_off_board else means
        more = means * gathered(table)[table.start] if terms.final_round else 0
        return max(terms.target / 2, terms.min_bank) + more

    pairs = terms.target * (terms.target + LANES)
    return max(pairs, 2 * LANES * terms.target) * sum(pots(t) * len(t.stages) for t in tables)


def table_bytes(terms: Terms, tables: Sequence[TurnTable]) -> float:
    """Return about how much memory it takes to hold what rolling is worth in every position."""
    return 4 * terms.streak**2 * _positions(terms, tables)


def stores_rolls(terms: Terms, tables: Sequence[TurnTable]) -> bool:
    """Return whether to store every position of each turn, and not only its start.

    With piggyback they are needed. Otherwise they only save advice from having to load Numba.
    """
    if referee.has_piggyback(terms) or referee.has_streak(terms):
        return referee.has_piggyback(terms)
    return table_bytes(terms, tables) <= _MOST_STORED


def require_room(terms: Terms, tables: Sequence[TurnTable]) -> None:
    """Refuse a race whose tables would not fit, before any work is done."""
    scores = terms.target + LANES
    states = referee.states(terms)
    positions = _positions(terms, tables)
    rolls = stores_rolls(terms, tables) * terms.streak * positions * 4
    offers = referee.has_piggyback(terms) * 2 * scores**3 / 6 * len(tables[0].stages) * 8
    guesses = referee.has_streak(terms) * states * 1500 * scores**2
    starts = 150 * states**2 * scores**2
    machine.require_memory(rolls + states * offers + starts + guesses, _MEND)
    if terms.streak**2 * positions > _MOST_POSITIONS:
        raise TooLarge(
            f"These rules have about {terms.streak**2 * positions / 1e9:,.0f} billion positions, "
            f"and the most is {_MOST_POSITIONS / 1e9:.0f} billion. {_MEND}"
        )
    if referee.has_piggyback(terms) and gathered(tables[0].worth_only(1))[-1] > _MOST_ROLLS:
        raise TooLarge(
            f"With piggyback, a turn may average at most {_MOST_ROLLS:,} rolls before it busts. "
            "Make busts more common, or turn piggyback off."
        )


class Passes:
    """Runs passes over every pair of scores, each starting from the results of the one before.

    A flood or a penalty leads to scores that a pass solves later. So a pass takes a vector of
    guesses at those chances (see `Pass`), and returns the values that it then finds for them.
    """

    def __init__(
        self,
        terms: Terms,
        tables: Sequence[TurnTable],
        ends: list[LastTurn],
        progress: Progress,
        guesses_busts: bool = False,
    ) -> None:
        """`tables` and `ends` have an entry for each seat, if the seats differ.

        With `guesses_busts`, the chance after every bust is guessed as it is after a penalty, so
        there is no root search and `rolls` are not stored.
        """
        self._terms = terms
        self._progress = progress
        target = terms.target
        stores = stores_rolls(terms, tables) and not guesses_busts
        spares = not (stores or guesses_busts)
        movers = [
            mover_of(terms, table, ends[seat:] + ends[:seat], spares)
            for seat, table in enumerate(tables)
        ]
        self._movers = movers[0], movers[-1]
        self._stages = np.array([len(table.stages) for table in tables])
        states = referee.states(terms)
        seats = len(tables)
        stages = self._stages.max()

        self._bands = -(-target // LANES)
        self._diagonals = 2 * target - 1
        block_steps = target * len(movers[0].plan.reads) * max(1, states**2 // 3)
        self._threads = min(machine.threads(), self._bands)
        self._batch = max(1, min(_STEPS_A_TASK // block_steps, _WINDOW // self._threads))
        pots = most_pots(terms, ends)
        machine.require_memory(self._threads * 10 * pots * stages * LANES * 8, _MEND)
        self._workers = [self._worker(pots) for _ in range(self._threads)]

        window = self._threads * self._batch
        amounts = range(target if referee.has_piggyback(terms) else 0)
        rings = [(passed + window) * stages * ring_width(terms, passed) for passed in amounts]
        plane = (2 * target + LANES, target + 2 * LANES)
        penalised = target * (guesses_busts or referee.has_streak(terms))
        self._pass = Pass(
            tolerance=0.0,
            has_floods=any(table.floods for table in tables),
            starts=np.zeros((1, states, states, *plane)),
            roots=np.zeros((1, seats, *plane)),
            earlier=np.zeros((seats, *plane)),
            falls=np.zeros((seats, *plane)),
            floods=np.zeros((1, states, states, target)),
            penalties=np.zeros((1, states, target, penalised)),
            anchors=np.zeros((target, penalised, 2), np.int64),
            offers=np.zeros((2, states, sum(rings))),
            rings=np.cumsum([0, *rings]),
            window=window,
            blocks=np.zeros((seats, self._bands, self._diagonals, 2, 3), np.int64),
            rolls=np.zeros((1, terms.streak * stores, 0), np.uint32),
            worths=np.zeros(0, np.uint32),
            turns=np.zeros((0,) * 5, np.int64),
        )
        kernel = sweep_streaks if penalised else sweep_pairs
        example = (self._movers, self._pass, self._workers[0], 0, 0, 0)
        self._sweep_band = compiled(kernel, example, version(), progress)

    def _worker(self, pots: int) -> Worker:
        works = work_for(self._movers, pots), work_for(self._movers, pots)
        rolls = aligned(2, 2, pots * self._stages.max() * LANES)
        return Worker(works, rolls, np.zeros(LANES, SEARCH), aligned(LANES), np.zeros(1))

    def first_guess(self, is_anchored: bool = False) -> Floats:
        """Set or clear the anchors, and return the guesses to start from.

        Anchored guesses start at 0, which says that a penalty costs nothing.
        """
        anchors = self._pass.anchors
        target = self._terms.target
        mover, loser = np.indices(anchors.shape[:2])
        # A little more for each player puts the anchor on a diagonal that is already solved.
        mover, loser = np.minimum(mover + 2, target - 1), np.minimum(loser + 1, target - 1)
        anchors[:] = is_anchored * np.stack([mover + loser, loser + LANES], axis=-1)
        anchors[-1, -1:] = 0  # the top pair has no anchor, so it points at an entry that is 0
        floods = np.ones_like(self._pass.floods[0]) * np.linspace(0.5, 1, target)
        penalties = np.full_like(self._pass.penalties[0], 0 if is_anchored else 0.5)
        return np.concatenate([floods.ravel() * self._pass.has_floods, penalties.ravel()])

    def guess_from(self, simpler: "Passes") -> Floats:
        """Return anchored guesses, from one rough pass over the same race without its streak."""
        simpler.estimate(simpler.first_guess(is_anchored=True), 0, "Solving")
        self.first_guess(is_anchored=True)
        counts = self._terms.streak
        self._pass.starts[:] = simpler._pass.starts.repeat(counts, axis=1).repeat(counts, axis=2)
        return self._results(self._pass.starts[0])

    def estimate(self, guesses: Floats, tolerance: float, stage: str) -> Floats:
        """Make a pass with some guesses, and return the values that it finds for them."""
        self._pass.blocks[..., POTS][:] = 0
        (results,) = self._sweep(guesses[None], tolerance, stage)
        return np.asarray(results)

    def presolve_endgame(self, guesses: Floats, shares: tuple[float, float]) -> Floats:
        """Solve only the scores near the target, and return the guesses with those updated.

        `shares` are the most that the trailer and the leader still need, as shares of the target.
        """
        terms = self._terms
        if terms.target < _LEAST_PRESOLVED:
            return guesses
        trailer, leader = (int(terms.target * (1 - share)) for share in shares)
        (results,) = self._sweep(guesses[None], 0, None, trailer // LANES, leader)
        scores = np.arange(terms.target)
        left = (scores - terms.penalty).clip(0)
        is_renewed = np.maximum.outer(scores, left) >= leader
        is_renewed &= np.minimum.outer(scores, left) >= trailer // LANES * LANES
        is_renewed = np.broadcast_to(is_renewed, self._pass.penalties.shape)
        return np.where(np.pad(is_renewed.ravel(), (self._pass.floods.size, 0)), results, guesses)

    def bound(self, guesses: Floats, tolerance: float, both_sides: bool = False) -> Floats:
        """Make a pass with guessed lower and upper bounds, and return the bounds that it finds.

        The pass is repeated if a block turns out to need more room in `rolls`. With `both_sides`,
        `rolls` keeps both bounds in place of their midpoint.
        """
        while True:
            self._lay_out(both_sides)
            pots = self._pass.blocks[..., POTS].copy()
            results = self._sweep(guesses, tolerance, "Proving the error bound")
            if not self._pass.rolls.shape[1] or np.array_equal(pots, self._pass.blocks[..., POTS]):
                return results

    def write_turns(self, starts: Floats, turns: Integers, size: int) -> NDArray[np.uint32]:
        """Return every turn of a solved race, laid out as `turns` says."""
        mover, opponent = np.indices(starts.shape[-2:])
        self._pass.starts[0][..., mover + opponent, opponent + LANES] = starts
        self._pass = self._pass._replace(worths=np.empty(size, np.uint32), turns=turns)
        self._sweep(self._results(self._pass.starts[0])[None], 0, "Laying out the best play")
        return self._pass.worths

    @property
    def gap(self) -> float:
        """The widest gap between the two bounds of any position."""
        at_starts = float(np.max(self._pass.starts[HIGH] - self._pass.starts[LOW]))
        return max(at_starts, *(float(worker.widest[0]) for worker in self._workers))

    def _lay_out(self, both_sides: bool) -> None:
        """Give each block its offset in `rolls`, and resize that table to fit."""
        tables = self._pass
        pots, kept, written_at = (tables.blocks[..., column] for column in (POTS, KEPT, WRITTEN_AT))
        for seat, stages in enumerate(self._stages):
            kept[seat] = pots[seat] + (pots[seat] > 0) * has_steady_row(self._movers[seat])
            written_at[seat] = kept[seat] * stages * LANES
        sizes = written_at.copy()
        written_at[:] = np.cumsum(sizes).reshape(sizes.shape) - sizes
        shape = (1 + both_sides, tables.rolls.shape[1], int(sizes.sum()))
        if tables.rolls.shape != shape:
            self._pass = tables = tables._replace(rolls=tables.rolls[..., :0].copy())
            machine.require_memory(prod(shape) * 4, _MEND)
            self._pass = tables._replace(rolls=np.empty(shape, np.uint32))

    def _sweep(
        self,
        guesses: Floats,
        tolerance: float,
        stage: str | None,
        first_band: int = 0,
        leader: int = 0,
    ) -> Floats:
        """Make a pass, or the part from the trailer's `first_band` and the `leader`'s score up."""
        last = self._pass
        sides = len(guesses)
        floods, penalties = np.hsplit(guesses, [last.floods[0].size])
        self._pass = tables = last._replace(
            tolerance=tolerance,
            starts=last.starts[np.zeros(sides, int)],  # a copy, since a partial pass reads some
            roots=np.zeros((sides, *last.earlier.shape)),
            earlier=last.roots.mean(axis=0),
            floods=floods.copy().reshape(sides, *last.floods.shape[1:]),
            penalties=penalties.copy().reshape(sides, *last.penalties.shape[1:]),
        )
        target = self._terms.target
        diagonals = self._diagonals - leader - first_band * LANES
        batches = -(-diagonals // self._batch)
        bands = self._bands - first_band
        for worker in self._workers:
            worker.widest[:] = 0

        def task(batch: int, column: int) -> None:
            band = self._bands - 1 - column
            top = self._diagonals - 1 - batch * self._batch
            bottom = max(top - self._batch + 1, band * LANES + max(band * LANES, leader))
            top = min(top, target - 1 + band * LANES + LANES - 1)
            if top >= bottom:
                worker = self._workers[batch % self._threads]
                self._sweep_band(self._movers, tables, worker, band, top, bottom)

        with closing(pipeline(task, batches, bands, self._threads)) as finished:
            for batch in finished:
                if stage:
                    self._progress(stage, _share_above(1 - (batch + 1) / batches))
        return np.array([self._results(starts) for starts in tables.starts])

    def _results(self, starts: Floats) -> Floats:
        """Return the new values of the guesses, read from one side's `starts`."""
        terms = self._terms
        anchors = self._pass.anchors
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
        after = starts[states, (terms.has_seats - states // terms.streak) * terms.streak]
        penalties = after[:, np.arange(terms.target)[:, None] + left, left + LANES]
        penalties -= after[:, anchors[..., 0], anchors[..., 1]]
        return np.concatenate([np.ravel(floods) * self._pass.has_floods, penalties.ravel()])

    def tables(self) -> Arrays:
        """Return the last bounds, by the mover's seat or both states, and then by both scores."""
        mover, opponent = np.indices((self._terms.target,) * 2)
        band, lane = np.divmod(np.minimum(mover, opponent), LANES)
        ahead = mover > opponent
        blocks = self._pass.blocks[:, band, mover + opponent, ahead.astype(int)]
        return {
            "starts": self._pass.starts[..., mover + opponent, opponent + LANES],
            "pots": blocks[..., POTS].astype(np.int32),
            "places": blocks[..., WRITTEN_AT] + np.where(ahead, LANES - 1 - lane, lane),
            "stride": np.array(LANES),
            "rolls": self._pass.rolls,
        }


def _share_above(height: float) -> float:
    """Return the share of all positions whose scores add up to more than this share of the most."""
    if height > 0.5:
        return 8 / 3 * (1 - height) ** 3
    return 1 - 4 * height**2 + 8 / 3 * height**3
