"""Choosing how finely two players' rounds are solved, so that it takes at most a minute or so.

A level is the lower of the two scores. A layer is the table of chances for one turn, by level and
lead. A rough grid solves only some of the levels, and the others are interpolated.
"""

from math import ceil, log
from typing import NamedTuple

import numpy as np

from oddsmith.kernels import LANES
from oddsmith.model.errors import TooLarge
from oddsmith.race.rules.referee import Terms
from oddsmith.race.rules.settings import WHOLE_SCORE
from oddsmith.race.solve import TurnTables
from oddsmith.turn.plan import Integers
from oddsmith.turn.until_bust import gathered

_MOST_WORK = 2.2e10  # steps of a sweep, each of which takes about two nanoseconds
_MOST_LAYER_BYTES = 3e8
_BEST_KEEP_RARITY = 12  # roughly -log of the chance of the best keep
_LOOK_UP_STEPS = 30  # what filling in the banks of one pot costs


class ScoreGrid(NamedTuple):
    """The error to aim at, and the ratio between levels that are solved, or 1 for every level."""

    error: float
    spacing: float = 1

    def levels(self, terms: Terms, top: int) -> Integers:
        """Return the levels to solve. Chances vary fastest near the floor and the first score."""
        if self.spacing == 1:
            return np.arange(top + 1)
        steps = (self.spacing ** np.arange(log(top + 1, self.spacing) + 1)).astype(int)
        levels = [0, top, *steps, terms.zero, *(terms.zero + steps)]
        return np.unique(np.minimum(levels, top))


_FULL_GRIDS = (ScoreGrid(1e-9), ScoreGrid(1e-6), ScoreGrid(1e-4))
_ROUGH_GRIDS = (ScoreGrid(1e-6, 1.5), ScoreGrid(1e-4, 1.5), ScoreGrid(1e-3, 1.7))


def can_be_wiped_out(terms: Terms, tables: TurnTables) -> bool:
    """Return whether a whole score can be lost."""
    return terms.penalty == WHOLE_SCORE or any(table.floods for table in tables)


def fixed_penalty(terms: Terms) -> int:
    """Return what a streak costs, unless that is the whole score."""
    return 0 if terms.penalty == WHOLE_SCORE else terms.penalty


def safe_score(terms: Terms, turns: int, busts: int) -> int:
    """Return the least score at which the floor and the opening cannot matter for some turns.

    That allows for a fixed penalty as often as those turns could bring one.
    """
    clear = max(terms.floor if terms.penalty else 0, terms.zero + 1 if terms.opening else 0)
    return clear + fixed_penalty(terms) * ((busts + turns) // terms.streak)


def mean_gain(tables: TurnTables) -> float:
    """Return the most that rolling until a bust gathers on average."""
    return max(max(gathered(table)) for table in tables)


def grid_for(
    terms: Terms, tables: TurnTables, passed: int, is_rough: bool = False, is_full: bool = False
) -> tuple[ScoreGrid, float]:
    """Return the finest grid that is affordable, and about how many bytes a layer then takes.

    `passed` is the largest pot to be piggybacked on with full precision, or 0 for no piggyback.
    With `is_rough`, only grids that interpolate are tried. Otherwise `is_full` takes the finest
    grid, however long that takes.
    """
    turns = 2 * terms.rounds
    mean = mean_gain(tables)
    steps = max(sum(len(stage.outcomes) + 1 for stage in table.stages) for table in tables)
    most_points = max(table.most_points for table in tables)
    for grid in _ROUGH_GRIDS if is_rough else _FULL_GRIDS + _ROUGH_GRIDS:
        pots = max(mean, most_points / _BEST_KEEP_RARITY) * log(turns / grid.error) + passed
        horizon = pots + terms.rounds * (mean / 2 + fixed_penalty(terms) / terms.streak)
        # The top level is that of the middle of the game, since it falls with the turns left.
        top = safe_score(terms, terms.rounds // 2, terms.streak - 1) if terms.floor >= 0 else 0
        if can_be_wiped_out(terms, tables):
            top += ceil(horizon)
        levels = top + 1 if grid.spacing == 1 else len(grid.levels(terms, top))
        standings = 2 * terms.streak**2 * levels * 2 * horizon  # on both sides
        size = standings * 8
        work = turns * standings / LANES * pots * (steps + _LOOK_UP_STEPS)
        if passed:
            size *= pots * len(set(tables[0].passes))
        else:
            work /= 2  # most sweeps stop early
        if (is_full and not is_rough) or (work <= _MOST_WORK and size <= _MOST_LAYER_BYTES):
            return grid, size
    mends = ["Play fewer rounds"]
    if passed:
        mends.append("add piggyback=off")
    if terms.streak > 1:
        mends.append("add streak.busts=0")
    raise TooLarge(
        f"With rounds = {terms.rounds}, these rules have too many leads and pots to solve. "
        f"{', '.join(mends)}, or use smaller or rounder amounts."
    )
