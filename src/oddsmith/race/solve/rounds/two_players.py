"""Two players' rounds, solved a layer at a time from the last turn.

A layer holds bounds on the mover's chance in one turn, by the lead and by the level, which is the
lower score: see `layer`. A standing is both players' scores and busts, and a side is a lower or an
upper bound.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache, partial
from itertools import product
from math import ceil
from threading import local

import numpy as np

from oddsmith.kernels.compiling import compiled
from oddsmith.kernels.lanes import LANES
from oddsmith.model.machine import IN_BROWSER, in_parallel, require_memory, threads
from oddsmith.model.rules import Options
from oddsmith.race.rules.referee import Terms
from oddsmith.race.solve import TurnTables, solved_tables, version
from oddsmith.race.solve.last_turn import horizon
from oddsmith.race.solve.rounds import TurnBounds
from oddsmith.race.solve.rounds.grid import (
    ScoreGrid,
    can_be_wiped_out,
    fixed_penalty,
    grid_for,
    safe_score,
)
from oddsmith.race.solve.rounds.layer import (
    FAR,
    Batch,
    Results,
    RoundLayer,
    Sweeper,
    look_up,
    solve_batch,
)
from oddsmith.store.archive import Arrays, Tables
from oddsmith.turn.bounded import HIGH, LOW
from oddsmith.turn.plan import Floats, Integers
from oddsmith.turn.sweep import buffers_for, plans_for

_MOST_STORED = 4e8  # bytes; any other layers are solved again when they are needed
_MOST_HELD = 2e7 if IN_BROWSER else 8e8  # bytes of layers in memory
_TASK = 64 * LANES  # standings in one task of a thread
_PROBES = 2 * LANES  # leads that are tried as the horizon

_NO_BANKS = np.empty((0, 0, 0))

Task = tuple[Batch, Results]


class TwoPlayers:
    """The chances of winning. It meets the `SolvedRounds` protocol.

    `passed` is the largest pot to be piggybacked on with full precision, or 0 for no piggyback.
    """

    def __init__(
        self,
        name: str,
        terms: Terms,
        tables: TurnTables,
        passed: int,
        options: Options,
        is_rough: bool = False,
    ):
        if not passed:  # more points then never hurt
            tables = tuple(table.without_smaller_keeps() for table in tables)
        self.grid, size = grid_for(terms, tables, passed, is_rough, bool(options.full))
        self._solver = _RoundsSolver(terms, tables, passed, self.grid.error, options)
        self._turns = 2 * terms.rounds
        self._progress = options.progress
        self._stride = ceil(self._turns * size / _MOST_STORED)
        self._layer = lru_cache(maxsize=max(2, int(_MOST_HELD / size)))(self._find_layer)
        require_memory(min(self._turns * size, _MOST_STORED) + 2 * size, "Play fewer rounds.")
        meaning = terms, tables, passed, self.grid
        label = f"{name}, {terms.rounds} rounds (win)"
        self._solved = solved_tables("rounds", meaning, label, self._solve, options)

    @property
    def stores_all(self) -> bool:
        """Whether no layer ever has to be solved again."""
        return self._stride == 1

    def starts(self, turn: int, scores: Integers, busts: Integers) -> Floats:
        """Return bounds by standing on the mover's chance with fresh dice."""
        layer = self._layer(turn)
        bounds = np.empty((len(scores), 2))
        for batch, chosen in _batches(scores, busts, 0):
            bounds[chosen, batch.side] = self._solver.look_up(layer, batch)
        return bounds

    def turns(
        self, turn: int, scores: Integers, busts: Integers, pots: int, first_pot: Integers | int = 0
    ) -> TurnBounds:
        """Return bounds on the mover's chance, for so many pots."""
        stages = np.arange(len(self._solver.tables[turn % 2].stages))
        solved = np.empty((2, len(scores), pots, len(stages), 2))
        later = self._layer(turn + 1)
        for batch, chosen in _batches(scores, busts, first_pot):
            both = np.empty((2, pots, len(stages), len(chosen)))
            self._solver.run(turn, later, [(batch, Results(stages, both[0], both[1], pots))])
            solved[..., batch.side][:, chosen] = np.moveaxis(both, -1, 1)
        return TurnBounds(*solved)

    def doubt(self, turn: int) -> float:
        """Return an estimate of the most that interpolating adds to the error of a turn."""
        return float(self._solved.look_up(lambda tables: tables["doubts"].item(turn + 1)))

    def _solve(self) -> Arrays:
        """Return the layers to store. Any interpolation is checked against a coarser one."""
        stored: dict[str, Floats] = {"doubts": np.zeros(self._turns + 1)}
        layer = coarse = self._solver.end
        coarser = self.grid._replace(spacing=self.grid.spacing**2)
        for turn in reversed(range(self._turns)):
            layer = self._solver.layer(turn, layer, self.grid)
            if coarser != self.grid:
                coarse = self._solver.layer(turn, coarse, coarser)
                stored["doubts"][turn] = self._solver.difference(layer, coarse)
            if (turn - 1) % self._stride == 0:
                stored |= {f"{name} {turn}": np.asarray(a) for name, a in layer._asdict().items()}
            self._progress("Solving", 1 - turn / self._turns)
        return stored

    def _find_layer(self, turn: int) -> RoundLayer:
        def read(tables: Tables) -> RoundLayer:
            chances, rows, least_lead = (
                tables[f"{name} {turn}"].copy() for name in RoundLayer._fields
            )
            return RoundLayer(chances, rows, least_lead.item())

        if turn == self._turns:
            return self._solver.end
        if (turn - 1) % self._stride == 0:
            return self._solved.look_up(read)
        return self._solver.layer(turn, self._layer(turn + 1), self.grid)


def _batches(
    scores: Integers, busts: Integers, first_pot: Integers | int
) -> Iterator[tuple[Batch, Integers]]:
    """Yield both sides of the standings that have the same busts, and which standings they are."""
    scores, busts = np.asarray(scores, np.int64), np.asarray(busts, np.int64)
    first_pots = np.zeros(len(scores), np.int64) + first_pot
    kinds = np.ravel_multi_index(tuple(busts.T), tuple(busts.max(axis=0, initial=0) + 1))
    for kind in np.flatnonzero(np.bincount(kinds)):
        chosen = np.flatnonzero(kinds == kind)
        mine, theirs = busts[chosen[0]].tolist()
        standings = scores[chosen, 0], scores[chosen, 1], first_pots[chosen]
        for side in (LOW, HIGH):
            yield Batch(side, mine, theirs, *standings), chosen


class _RoundsSolver:
    """Solves turns from the layer that follows them, on all the threads."""

    def __init__(
        self, terms: Terms, tables: TurnTables, passed: int, error: float, options: Options
    ):
        self.terms = terms
        self.tables = tables
        self._passed = passed
        self._tolerance = error / (2 * terms.rounds)  # since each turn's error adds to the next's
        self._progress = options.progress
        self._own = local()
        self._busts = list(product(range(terms.streak), repeat=2))
        shape = (2, terms.streak, terms.streak, 1, 1, 1, 3)
        self.end = RoundLayer(np.zeros(shape) + np.array([0, 0.5, 1]), np.zeros(1), -1)

    @cached_property
    def _reaches(self) -> list[Floats]:
        """By seat, the best chance of gathering each amount. The last is the tolerance."""
        found = {t: horizon(self.terms, t, self._tolerance, self._progress) for t in {*self.tables}}
        return [np.append(found[table][:-1], self._tolerance) for table in self.tables]

    def layer(self, turn: int, later: RoundLayer, grid: ScoreGrid) -> RoundLayer:
        """Return the layer of a turn."""
        levels = grid.levels(self.terms, self._top_level(turn, later))
        behind, ahead = (self._horizon(turn, later, levels, side) for side in (LOW, HIGH))
        leads = np.arange(-behind, ahead + 1)
        by_side = {LOW: np.append(-FAR, leads[1:]), HIGH: np.append(leads[:-1], FAR)}
        rows = np.interp(np.arange(levels[-1] + 1), levels, np.arange(len(levels)))
        return RoundLayer(self._chances(turn, later, levels, by_side), rows, -behind)

    def _chances(
        self, turn: int, later: RoundLayer, levels: Integers, leads: dict[int, Integers]
    ) -> Floats:
        """Return the `chances` of a layer, for some sides and the leads of each."""
        table = self.tables[turn % 2]
        streak = self.terms.streak
        stages = np.array([table.start])
        pots = 1
        if self._passed and turn:
            stages = np.unique(table.passes)
            pots = len(self._reaches[0]) + self._passed
        columns = max(map(len, leads.values()))
        chances = np.empty((len(leads), streak, streak, len(levels), pots, len(stages), columns))
        tasks = [
            (
                _level_batch(side, busts, level, level == levels[-1], leads[side]),
                Results(stages, of_side[*busts, row], _NO_BANKS, self._passed),
            )
            for side, of_side in zip(leads, chances, strict=True)
            for busts in self._busts
            for row, level in enumerate(levels.tolist())
        ]
        self.run(turn, later, tasks)
        return chances

    def _top_level(self, turn: int, later: RoundLayer) -> int:
        """Return a level above which the chances are the same at every level, or nearly so."""
        terms = self.terms
        if terms.floor < 0:  # the caller has removed the floor, so only the lead matters
            return 0
        if not can_be_wiped_out(terms, self.tables):
            return safe_score(terms, terms.rounds - turn // 2, terms.streak - 1)
        # Whoever loses so large a score is left behind by more than the horizon.
        lost = max(terms.zero, terms.floor) + later.least_lead + later.chances.shape[-1]
        return max(lost, len(later.rows) - 1 + fixed_penalty(terms))

    def _horizon(self, turn: int, later: RoundLayer, levels: Integers, side: int) -> int:
        """Return the distance from which a bound is within tolerance of an unlimited lead's.

        That is how far behind for the lower bound, and how far ahead for the upper.
        """
        reach = self._reaches[turn % 2]
        most = max(-later.least_lead, later.least_lead + later.chances.shape[-1])
        most += len(reach) + self._passed + fixed_penalty(self.terms)
        distances = np.append(np.linspace(1, most, _PROBES - 1).astype(int), FAR)
        leads = -distances if side == LOW else distances
        chances = self._chances(turn, later, levels, {side: leads})
        gaps = np.abs(chances - chances[..., -1:]).max(axis=(0, 1, 2, 3, 5))  # by pot and lead
        # A pot that is piggybacked on counts only as often as it can be gathered.
        gaps *= np.append(np.ones(self._passed + 1), reach[1:])[: len(gaps), None]
        return min(int(distances[np.argmax(gaps.max(axis=0) <= self._tolerance)]), most)

    def run(self, turn: int, later: RoundLayer, tasks: Iterable[Task]) -> None:
        """Solve some batches of a turn."""
        _ = self._reaches  # compute this once, before the threads ask for it
        parts = [(*task, start) for task in tasks for start in range(0, len(task[0].scores), _TASK)]
        work = partial(self._run_part, turn % 2, later)
        for _ in map(work, parts) if len(parts) == 1 else in_parallel(work, parts):
            pass

    def _run_part(self, seat: int, later: RoundLayer, part: tuple[Batch, Results, int]) -> None:
        batch, results, start = part
        sweeper = self._sweeper(seat, results.sure_pots)
        arguments = sweeper, later, batch, start, min(start + _TASK, len(batch.scores)), results
        compiled(solve_batch, arguments, version(), self._progress)(*arguments)

    def _sweeper(self, seat: int, sure_pots: int) -> Sweeper:
        """Return a seat's sweeper, of which each thread has its own."""
        table = self.tables[seat]
        reach = self._reaches[seat]
        pots = len(reach) + sure_pots + 1
        own: dict[int, Sweeper] = vars(self._own).setdefault("sweepers", {})
        if seat not in own or len(own[seat].buffers.bank) < pots:
            size = threads() * 4 * pots * len(table.stages) * LANES * 8
            require_memory(size, "Use smaller or rounder amounts.")
            buffers = buffers_for(*plans_for(table, pots, False, prunes_keeps=True), pots)
            offers = np.unique(table.passes, return_inverse=True)[1]
            own[seat] = Sweeper(self.terms, reach, offers, buffers)
        return own[seat]

    def look_up(self, layer: RoundLayer, batch: Batch) -> Floats:
        """Return the chances of a batch with fresh dice."""
        found = np.empty(len(batch.scores))
        compiled(look_up, (layer, batch, found), version(), self._progress)(layer, batch, found)
        return found

    def difference(self, layer: RoundLayer, other: RoundLayer) -> float:
        """Return the most by which two layers differ, at the standings of the first."""
        leads = layer.least_lead + np.arange(layer.chances.shape[-1])
        most = 0.0
        for busts, level in product(self._busts, np.flatnonzero(layer.rows % 1 == 0).tolist()):
            batches = [_level_batch(side, busts, level, False, leads) for side in (LOW, HIGH)]
            gaps = sum(self.look_up(layer, b) - self.look_up(other, b) for b in batches)
            most = max(most, float(np.abs(gaps).max()) / 2)
        return most


def _level_batch(
    side: int, busts: tuple[int, ...], level: int, is_top: bool, leads: Integers
) -> Batch:
    """Return the standings with one level and each of some leads.

    The top level stands for all higher ones, where a flood loses more. So its lower bound is solved
    at an unlimited level.
    """
    if is_top and side == LOW:
        level = FAR
    scores, theirs = level + np.maximum(leads, 0), level + np.maximum(-leads, 0)
    return Batch(side, busts[0], busts[1], scores, theirs, np.zeros_like(leads))
