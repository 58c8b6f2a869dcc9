"""The plan of a roll: a turn's table as a list of steps that share their maxima.

A roll is worth the sum, over its outcomes, of the chance times the best choice. Most outcomes offer
another's choices and one or two more, so the plan visits each after the largest one inside it, and
takes the maximum with only what is new. In Marbles that is 360 maxima, not 800.

Each stage has a list of steps. Its sure steps are the outcomes that leave no choice. The others are
grouped in runs, each of which keeps one growing maximum. A stay is a roll that changes nothing.
"""

from collections import Counter, defaultdict
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from oddsmith.turn.dominance import Dominance, dominated_left_out
from oddsmith.turn.table import Choice, Outcome, TurnTable
from oddsmith.turn.table import Flags as Flags
from oddsmith.turn.table import Floats as Floats
from oddsmith.turn.table import Integers as Integers

# In `Plan.saves`, this marks a step that completes no outcome. Testing the chance for 0 instead
# would occupy the vector unit.
INCOMPLETE = 1
_ROUNDING = 2.0**-53  # the most that one operation on floats is off by, as a share of its result
SETTLED = 4 * _ROUNDING  # a loop has converged once its relative change is no more than this
# Keeps are not pruned if one can score more than this, since the tests must cover that many pots
# beyond the last one swept.
_MOST_PRUNED = 600


class Plan(NamedTuple):
    """The steps for every stage, as arrays for the kernel in `sweep`.

    A place is an offset into the sweep's `worth` array, in floats, from the row of the pot being
    solved. Choices are read from that row or those of higher pots. Shared maxima are saved in lower
    rows, which are not yet in use. If there are `tests`, each stage also has a short list of steps,
    with some keeps pruned (see `dominance`), and these follow all the full lists.
    """

    sure_steps: Integers  # by list: the first and the end of the steps that leave no choice
    run_ends: Integers  # by list: where its runs end. They follow those steps
    step_ends: Integers  # by run: where its steps end. A run keeps one growing maximum
    reads: Integers  # by step: the place to take into the maximum
    chances: Floats  # by step: the chance of the outcome that is then complete
    saves: Integers  # by step: the place to keep the maximum for later, 0, or `INCOMPLETE`
    tests: Integers  # pairs of places: the short lists serve if the first is never worth more
    busts: Floats  # this and the fields down to `banks` have an entry for each stage
    floods: Floats
    wins: Floats
    stays: Floats  # the chance of a roll that changes nothing
    repeats: Floats  # the mean number of rolls until one does change something
    rounding: Floats  # a bound on the relative rounding error of one roll
    may_bank: Flags
    rolls: Integers
    passes: Integers
    banks: Integers  # the column of `bank` that it reads
    bank_columns: int
    is_start_only: bool  # see `for_start_only`
    reached: Flags  # by pot and stage, for the first few pots: whether a turn comes there
    points: Integers  # every amount that a keep can add, ascending
    spare_rows: int  # how many rows below the pot's the shared maxima take
    may_overshoot: bool  # whether some pots are past an exact finish
    has_loops: bool  # whether a choice of no points leads to a stage that is not yet solved
    is_plain: bool  # whether there is no overshoot, loop, win, stay or forced bank


class _Step(NamedTuple):
    starts_run: bool
    read: Choice | int  # a choice, or the number of an outcome that is already complete
    completes: int | None


class _Steps(NamedTuple):
    """The steps of some lists as parallel arrays, for values of one float and uncapped points."""

    lists: Integers  # the list that each step belongs to
    starts_run: Flags
    is_sure: Flags
    points: Integers
    later: Integers  # the stage that it reads, or the place of a shared maximum
    saves: Integers
    chances: Floats


def plan_of(
    table: TurnTable,
    most_points: int,
    width: int,
    may_overshoot: bool = False,
    lists_stays: bool = False,
    prunes_keeps: bool = False,
) -> Plan:
    """Return the plan for values of `width` floats. No keep counts for more than `most_points`.

    With `lists_stays`, a roll that changes nothing is a step like any other, and is not summed in
    closed form. With `prunes_keeps`, the plan may have short lists, which pay only where more
    points are nearly always better.
    """
    stages = table.stages
    (steps, stays) = _steps_of(table, lists_stays, most_points > 0)
    row = len(stages) * width
    lists = len(stages)
    claims = list[Dominance]()
    reach = min(most_points, table.most_points)
    if prunes_keeps and table.has_keeps and not may_overshoot and reach <= _MOST_PRUNED:
        short_table, claims = dominated_left_out(table, reach)
        short, short_stays = _steps_of(short_table, lists_stays, most_points > 0)
        if claims and np.array_equal(stays, short_stays):
            both = zip(steps, short._replace(lists=short.lists + lists), strict=True)
            steps = _Steps._make(map(np.concatenate, both))
            lists = 2 * lists
    tests = [(worse * width, points * row + better * width) for worse, better, points in claims]
    reads = np.minimum(steps.points, most_points) * row + steps.later * width
    has_loops = bool(np.any((steps.lists % len(stages) * width <= reads) & (reads < row)))
    is_plain = not (may_overshoot or has_loops or table.wins or stays.any())
    is_plain &= not table.has_forced_banks

    def by_list(counted: Flags) -> Integers:
        return np.bincount(steps.lists[counted], minlength=lists)

    firsts = np.searchsorted(steps.lists, np.arange(lists))
    ends_run = np.append(steps.starts_run | steps.is_sure, True)[1:] & ~steps.is_sure
    # One rounding for each term of the sum, and a few for the chances, the stakes and any loop.
    roundings = [len(stage.outcomes) + (8 if is_plain else 20) for stage in stages]
    return Plan(
        sure_steps=np.column_stack([firsts, firsts + by_list(steps.is_sure)]),
        run_ends=np.cumsum(by_list(steps.starts_run)),
        step_ends=np.flatnonzero(ends_run) + 1,
        reads=reads,
        chances=steps.chances,
        saves=np.where(steps.saves == INCOMPLETE, INCOMPLETE, steps.saves * width),
        tests=np.array(tests if lists > len(stages) else [], np.int64).reshape(-1, 2),
        busts=table.endings[0],
        floods=table.endings[1],
        wins=table.endings[2],
        stays=stays[0],
        repeats=stays[1] + 1,
        rounding=np.array(roundings) * _ROUNDING,
        may_bank=np.array([stage.may_bank for stage in stages]),
        rolls=np.array([stage.rolls for stage in stages]),
        passes=np.array(table.passes),
        banks=np.arange(len(stages)),
        bank_columns=len(stages),
        is_start_only=False,
        reached=np.zeros((0, len(stages)), bool),
        points=np.flatnonzero(np.bincount(reads[reads >= 0] // row)),
        spare_rows=-(int(steps.saves.min(initial=0)) // len(stages)),
        may_overshoot=may_overshoot,
        has_loops=has_loops,
        is_plain=is_plain,
    )


def with_one_bank(plan: Plan) -> Plan:
    """Return a plan whose `bank` has a column for stages that may bank, and one for any others."""
    return plan._replace(banks=1 - plan.may_bank, bank_columns=1 + (not plan.may_bank.all()))


def for_start_only(plan: Plan, table: TurnTable) -> Plan:
    """Return a plan that solves only what the start of a turn depends on.

    It skips the stages that cannot occur with a given pot, and the rolls that risk more than
    winning would gain. The plan must come from `with_one_bank`. A win must be worth 1, and nothing
    else more. The sweep then fills `roll` only for pot 0.
    """
    if len(plan.tests):  # the tests read every stage, so none may be skipped as unreached
        return plan._replace(is_start_only=True)
    return plan._replace(is_start_only=True, reached=table.reached)


@lru_cache(maxsize=8)
def _steps_of(table: TurnTable, lists_stays: bool, counts_points: bool) -> tuple[_Steps, Floats]:
    """Return a table's steps, and each stage's chance of a stay and mean number of stays."""
    chances, rolled_from, offered_by, points, later = table.edges
    is_lone = np.bincount(offered_by)[offered_by] == 1
    is_stay = (
        is_lone
        & (points * counts_points == 0)
        & (later == rolled_from[offered_by])
        & (not lists_stays)
    )
    staying = defaultdict[int, Fraction](Fraction)
    first_outcomes = np.searchsorted(rolled_from, np.arange(len(table.stages))).tolist()
    for outcome in offered_by[is_stay].tolist():
        number = rolled_from.item(outcome)
        staying[number] += table.stages[number].outcomes[outcome - first_outcomes[number]].chance
    stays = np.zeros((2, len(table.stages)))
    for number, stay in staying.items():
        stays[:, number] = stay, stay / (1 - stay)

    sure = np.flatnonzero(is_lone & ~is_stay & (not lists_stays))
    none = np.zeros_like(sure)
    outcomes = offered_by[sure]
    parts: list[tuple[Any, ...]] = [
        (
            rolled_from[outcomes],
            none > 0,
            none == 0,
            points[sure],
            later[sure],
            none,
            chances[outcomes],
        )
    ]
    for number, stage in enumerate(table.stages if table.has_keeps or lists_stays else ()):
        open_ = tuple(each for each in stage.outcomes if lists_stays or len(each.choices) > 1)
        steps = _steps(open_)
        shared = {step.read for step in steps if isinstance(step.read, int)}
        places = {outcome: -slot for slot, outcome in enumerate(shared, 1)}
        rows = []
        for starts_run, read, completes in steps:
            place = (0, places[read]) if isinstance(read, int) else read
            end = (INCOMPLETE, 0.0)
            if completes is not None:
                end = places.get(completes, 0), float(open_[completes].chance)
            rows.append((number, starts_run, False, *place, *end))
        if rows:
            parts.append(tuple(map(np.array, zip(*rows, strict=True))))
    columns = list(map(np.concatenate, zip(*parts, strict=True)))
    order = np.argsort(columns[0], kind="stable")
    return _Steps(*(column[order] for column in columns)), stays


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
                read = best
                missing = missing & ~masks[best]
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
