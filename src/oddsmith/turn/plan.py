"""The plan of a roll: a turn's table as a list of steps that share their maxima.

A roll is worth the sum, over its outcomes, of the chance times the best choice. Most outcomes offer
another's choices and one or two more, so the plan visits each after the largest one inside it, and
takes the maximum with only what is new. In Marbles that is 360 maxima, not 800.
"""

from collections import Counter, defaultdict
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.turn.table import Choice, Outcome, TurnTable

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

INCOMPLETE = 1  # in `saves`, since testing a float would take a turn on the vector unit
_ROUNDING = 2.0**-53  # the most that one operation on floats is off by, as a share of its result
SETTLED = 4 * _ROUNDING  # the change, as such a share, at which a loop is left


class Plan(NamedTuple):
    """The steps for every stage. Places count floats from the row of the pot being solved.

    Choices lie in that row or those of higher pots. Shared maxima go in lower rows, still free.
    """

    run_ends: Integers  # by stage: where its runs end
    step_ends: Integers  # by run: where its steps end. A run keeps one growing maximum
    reads: Integers  # by step: the place to take into the maximum
    chances: Floats  # by step: the chance of the outcome that is then complete
    saves: Integers  # by step: the place to keep the maximum for later, 0, or `INCOMPLETE`
    busts: Floats  # by stage, as are all down to `passes`
    floods: Floats
    wins: Floats
    stays: Floats  # the chance of a roll that changes nothing
    repeats: Floats  # the mean number of rolls until one does change something
    rounding: Floats  # a bound on the relative rounding error of one roll
    may_bank: Flags
    rolls: Integers
    passes: Integers
    points: Integers  # every amount that a keep can add, ascending
    spare_rows: int  # how many rows below the pot's the shared maxima take
    may_overshoot: bool  # whether some pots are past an exact finish
    has_loops: bool  # whether a choice of no points leads to a stage that is not yet solved
    is_plain: bool  # whether there is neither of those, no win, no stay and no forced bank


class _Step(NamedTuple):
    starts_run: bool
    read: Choice | int  # a choice, or the number of an outcome that is already complete
    completes: int | None


def plan_of(
    table: TurnTable,
    most_points: int,
    width: int,
    may_overshoot: bool = False,
    lists_stays: bool = False,
) -> Plan:
    """Return the plan for values of `width` floats. No keep counts for more than `most_points`.

    If it `lists_stays`, a roll that changes nothing is a step like any other.
    """
    row, stages = len(table.stages) * width, table.stages
    run_ends, step_ends, stays, steps = _laid_out(table, lists_stays)
    number, points, later, saves = steps[:, :4].T.astype(np.int64)
    reads = np.minimum(points, most_points) * row + later * width
    has_loops = bool(np.any((number * width <= reads) & (reads < row)))

    is_plain = not (may_overshoot or has_loops or table.wins or any(stays))
    is_plain &= not table.has_forced_banks
    # One rounding for each term of the sum, and a few for the chances, the stakes and any loop.
    roundings = [len(stage.outcomes) + (8 if is_plain else 20) for stage in stages]
    return Plan(
        run_ends=run_ends,
        step_ends=step_ends,
        reads=reads,
        chances=steps[:, 4].copy(),
        saves=np.where(saves == INCOMPLETE, saves, saves * width),
        busts=np.array([float(stage.bust) for stage in stages]),
        floods=np.array([float(stage.flood) for stage in stages]),
        wins=np.array([float(stage.win) for stage in stages]),
        stays=np.array(stays, float),
        repeats=np.array([1 / (1 - stay) if stay else 1 for stay in stays], float),
        rounding=np.array(roundings) * _ROUNDING,
        may_bank=np.array([stage.may_bank for stage in stages]),
        rolls=np.array([stage.rolls for stage in stages]),
        passes=np.array(table.passes),
        points=np.unique(reads[reads >= 0] // row),
        spare_rows=-(int(saves.min(initial=0)) // len(stages)),
        may_overshoot=may_overshoot,
        has_loops=has_loops,
        is_plain=is_plain,
    )


@lru_cache(maxsize=8)
def _laid_out(
    table: TurnTable, lists_stays: bool
) -> tuple[Integers, Integers, list[Fraction], Floats]:
    """Return a plan's `run_ends`, `step_ends` and `stays`, and its steps for a width of 1.

    A step is its stage, the points and the stage that it reads, its `saves` and its chance.
    """
    run_ends, run_starts, stays = [], list[int](), []
    rows = list[tuple[int, int, int, int, float]]()
    for number, stage in enumerate(table.stages):
        staying = () if lists_stays else (Choice(0, number),)
        outcomes = tuple(outcome for outcome in stage.outcomes if outcome.choices != staying)
        stays.append(sum((p for p, choices in stage.outcomes if choices == staying), Fraction()))
        if all(len(choices) == 1 for _, choices in outcomes):  # there are no maxima to share
            run_starts += range(len(rows), len(rows) + len(outcomes))
            rows += [(number, *choice, 0, float(chance)) for chance, (choice,) in outcomes]
            run_ends.append(len(run_starts))
            continue
        steps = _steps(outcomes)
        shared = {step.read for step in steps if isinstance(step.read, int)}
        places = {outcome: -slot for slot, outcome in enumerate(shared, 1)}
        for starts_run, read, completes in steps:
            if starts_run:
                run_starts.append(len(rows))
            points, later = (0, places[read]) if isinstance(read, int) else read
            if completes is None:
                rows.append((number, points, later, INCOMPLETE, 0))
            else:
                chance = float(outcomes[completes].chance)
                rows.append((number, points, later, places.get(completes, 0), chance))
        run_ends.append(len(run_starts))
    step_ends = np.array([*run_starts[1:], len(rows)])
    return np.array(run_ends), step_ends, stays, np.array(rows, float).reshape(-1, 5)


@lru_cache(maxsize=256)
def _steps(outcomes: tuple[Outcome, ...]) -> list[_Step]:
    """Return the steps that complete every outcome of a stage. Sets of choices are bit masks."""
    choices = sorted({choice for roll in outcomes for choice in roll.choices})
    bits = {choice: 1 << bit for bit, choice in enumerate(choices)}
    masks = [sum(map(bits.__getitem__, roll.choices)) for roll in outcomes]
    # An outcome inside another shares its rarest choice with it, which narrows the search.
    offering = Counter(choice for roll in outcomes for choice in roll.choices)
    by_rarest = defaultdict(list)
    for number, roll in enumerate(outcomes):
        by_rarest[min(roll.choices, key=offering.__getitem__)].append((number, masks[number]))
    inside = [
        sorted(
            n for c in roll.choices for n, other in by_rarest[c] if other & mask == other != mask
        )
        for roll, mask in zip(outcomes, masks, strict=True)
    ]
    children = defaultdict(list)
    for number, smaller in enumerate(inside):
        parent = max(smaller, key=lambda other: masks[other].bit_count(), default=None)
        children[parent].append(number)

    steps: list[_Step] = []
    complete: set[int] = set()

    def visit(number: int, parent: int | None) -> None:
        follows = parent is not None and steps[-1].completes == parent
        missing = (
            masks[number] & ~masks[parent] if parent is not None and follows else masks[number]
        )
        usable = [other for other in inside[number] if other in complete]
        while missing:
            best = max(usable, key=lambda other: (masks[other] & missing).bit_count(), default=None)
            read: Choice | int
            if best is not None and (masks[best] & missing).bit_count() > 1:
                read, missing = best, missing & ~masks[best]
            else:
                read = choices[missing.bit_length() - 1]
                missing &= ~bits[read]
            steps.append(_Step(not follows, read, None if missing else number))
            follows = True
        complete.add(number)
        for child in children[number]:
            visit(child, number)

    for root in children[None]:
        visit(root, None)
    return steps
