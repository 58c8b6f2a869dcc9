"""The sweep that solves one turn, given what banking, busting, flooding and winning are worth.

The sweep is backward induction from the highest pot down. Its stakes are the values of a bust, a
flood and a win, and every objective is this sweep with different stakes. Arrays are indexed by pot
and stage, and a row is all the stages of one pot. Each entry holds several independent turns, one
in each vector lane.

With two players a value is one column of lanes, since the other's chance is 1 less the mover's.
With more, two further columns hold other seats' chances under the mover's choices.

One pass is enough, because a turn never lowers the pot. A roll that changes nothing is summed in
closed form, and stages that lead round to each other at one pot are repeated until they settle. The
speed is limited by the number of maxima and multiply-adds, which `plan` and `dominance` reduce.
"""

from math import prod
from typing import Any, NamedTuple

import numpy as np

from oddsmith.kernels.columns import (
    Value,
    better,
    excess,
    get,
    if_above,
    is_single,
    leading,
    nothing,
    plus,
    pushed,
    put,
    size,
)
from oddsmith.kernels.compiling import helper, inlined
from oddsmith.kernels.lanes import LANES, NARROW, largest, maximum, spread, spread_narrow, where
from oddsmith.turn.plan import INCOMPLETE, SETTLED, Floats, Plan, plan_of
from oddsmith.turn.table import IF_STUCK, NEVER, TurnTable

BUST, FLOOD, WIN, BIAS, IDLE, STAKES = range(6)  # the rows of `stakes`: see `sweep`
ILLEGAL = -1e100  # in `bank`: this pot may not be banked
OVERSHOT = -1e300  # in `bank` and `worth`: no keep may make this pot
COLUMNS = 3  # in a value that also holds other seats' chances
SINGLE, CARRYING = (LANES,), (COLUMNS, NARROW)  # the shapes of a value

_SAFETY_MARGIN = 1e-12  # far more than rounding
_MOST_PASSES = 100_000  # over a row whose stages lead back to each other


class Buffers(NamedTuple):
    """The plans of a turn, and the arrays that a sweep works on."""

    plan: Plan
    steady_plan: Plan  # the same rolls with no points, for a pot that stands for all larger ones
    stakes: Floats
    bank: Floats
    roll: Floats
    worth: Floats  # pot 0 comes after the plan's `spare_rows`
    steady: Floats  # the `worth` of the steady plan, which has one pot


def plans_for(
    table: TurnTable,
    most_points: int,
    may_overshoot: bool,
    shape: tuple[int, ...] = SINGLE,
    prunes_keeps: bool = False,
) -> tuple[Plan, Plan]:
    """Return a turn's plan and steady plan. No keep counts for more than `most_points`."""
    plan = plan_of(table, most_points, prod(shape), may_overshoot, prunes_keeps=prunes_keeps)
    # Only a table with choices has keeps to merge, and merging is slow in a large table.
    return plan, plan_of(table.without_points if table.has_keeps else table, 0, prod(shape))


def buffers_for(
    plan: Plan, steady_plan: Plan, pots: int, shape: tuple[int, ...] = SINGLE
) -> Buffers:
    """Return buffers for so many pots."""

    def rows(count: int) -> Floats:
        return aligned(count, len(plan.busts), *shape)

    worth = rows(plan.spare_rows + pots + plan.points[-1])
    steady = rows(steady_plan.spare_rows + 1)
    return Buffers(
        plan, steady_plan, aligned(STAKES, *shape), rows(pots), rows(pots), worth, steady
    )


def aligned(*shape: int) -> Floats:
    """Return zeros of this shape, placed so that no vector straddles a cache line."""
    padded = np.zeros(prod(shape) + LANES)
    start = -padded.ctypes.data // padded.itemsize % LANES
    return padded[start : start + prod(shape)].reshape(shape)


@inlined
def single() -> Value:
    """Return 0 as a value of one column."""
    return spread(0.0)


@inlined
def carrying() -> Value:
    """Return 0 as a value of several columns."""
    return spread_narrow(0.0), spread_narrow(0.0), spread_narrow(0.0)


@helper
def sweep_to(buffers: Buffers, last_pot: int, zero: Value) -> None:
    """Fill `roll` and `worth` as far as a pot that stands for every larger one."""
    plan = buffers.plan
    width = size(zero)
    stages = len(plan.busts)
    steady = buffers.steady[buffers.steady_plan.spare_rows]
    if plan.may_overshoot:  # the last pot is past every lane's exact finish
        steady = buffers.bank[last_pot]
    else:
        bank = buffers.bank[last_pot:]
        roll = buffers.roll[last_pot:]
        sweep(buffers.steady_plan, 1, buffers.stakes, bank, roll, buffers.steady, zero)
    for pot in range(last_pot, last_pot + plan.points[-1]):
        for stage in range(stages):
            place = ((plan.spare_rows + pot) * stages + stage) * width
            put(buffers.worth, place, get(steady, stage * width, zero))
    sweep(plan, last_pot, buffers.stakes, buffers.bank, buffers.roll, buffers.worth, zero)


@helper
def sweep(
    plan: Plan, pots: int, stakes: Floats, bank: Floats, roll: Floats, worth: Floats, zero: Value
) -> None:
    """Fill `roll` and `worth` for the pots below `pots`, from the highest down.

        roll[pot, stage]  = sum of chance * stake, for a bust, a flood and a win
                            + sum of chance * max(worth[pot + points, next stage] for each choice)
        worth[pot, stage] = max(roll[pot, stage], bank[pot, stage])

    `worth` starts with the plan's spare rows, and the caller fills it for the higher pots. `zero`
    only gives the type of a value.

    A lane whose `BIAS` stake is -1 or 1 is pushed down or up by more than rounding could move it,
    which makes it a bound. That needs values of one column that all have one sign. A lane whose
    `IDLE` stake is set may hold anything, and is ignored by the tests for the plan's short lists.
    """
    is_ordered = is_ordered_from(plan, pots, stakes, worth, zero)
    sweep_below(plan, pots, stakes, bank, roll, worth, zero, is_ordered)


@helper
def is_ordered_from(plan: Plan, pots: int, stakes: Floats, worth: Floats, zero: Value) -> bool:
    """Return whether the plan has short lists, and their tests hold from `pots` upwards."""
    row = len(plan.busts) * size(zero)
    zero = nothing(zero)
    end = (plan.spare_rows + pots + plan.points[-1]) * row
    gap = leading(zero)
    for test in range(len(plan.tests)):
        for at in range((plan.spare_rows + pots) * row, end - plan.tests[test, 1], row):
            gap = maximum(gap, _violation(plan, test, worth, at, zero))
    return len(plan.tests) > 0 and _largest_active(gap, stakes, zero) <= 0


@inlined
def _is_ordered(plan: Plan, pot: int, stakes: Floats, worth: Floats, zero: Value) -> bool:
    """Return whether the plan's tests hold at a pot that has been solved."""
    at = (plan.spare_rows + pot) * len(plan.busts) * size(zero)
    gap = leading(zero)
    for test in range(np.uintp(len(plan.tests))):
        gap = maximum(gap, _violation(plan, test, worth, at, zero))
    return _largest_active(gap, stakes, zero) <= 0


@inlined
def _violation(plan: Plan, test: int, worth: Floats, row: int, zero: Value) -> Value:
    """Return by how much a test's worse stage beats its better one. Above 0, the test fails."""
    worse, better = (
        get(worth, row + plan.tests[test, 0], zero),
        get(worth, row + plan.tests[test, 1], zero),
    )
    return leading(worse) - leading(better)


@inlined
def _largest_active(lanes: Value, stakes: Floats, zero: Value) -> float:
    """Return the largest of the lanes, where those that are idle count as 0."""
    is_idle = leading(get(stakes, IDLE * size(zero), zero))
    return float(largest(where(is_idle, leading(zero), lanes)))


@helper
def sweep_below(
    plan: Plan,
    pots: int,
    stakes: Floats,
    bank: Floats,
    roll: Floats,
    worth: Floats,
    zero: Value,
    is_ordered: bool,
) -> None:
    """Do the work of `sweep`, for a caller who already has the answer of `is_ordered_from`."""
    zero = nothing(zero)  # as a constant, which takes no registers
    stages = len(plan.busts)
    width = size(zero)
    bias = leading(get(stakes, BIAS * width, zero))
    is_biased = is_single(zero) and largest(bias * bias) > 0
    arrays = stakes, bank, roll, worth, is_biased, _per_stake(stakes, zero)
    # This second copy of the loops is compiled without the rare rules, so that most games do not
    # pay for them. Values of two lanes do too little work to repay its compile time.
    if plan.is_plain and width > 2:
        for pot in range(pots - 1, -1, -1):
            _solve_row(plan, pot, stages * is_ordered, arrays, zero, True)
            is_ordered = is_ordered and _is_ordered(plan, pot, stakes, worth, zero)
        return
    for pot in range(pots - 1, -1, -1):
        for stage in range(stages if plan.has_loops else 0):
            banked = get(bank, (pot * plan.bank_columns + plan.banks[stage]) * width, zero)
            guess = better(banked, get(stakes, BUST * width, zero))
            put(worth, ((plan.spare_rows + pot) * stages + stage) * width, guess)
        for _ in range(_MOST_PASSES):
            if not _solve_row(plan, pot, stages * is_ordered, arrays, zero, False):
                break
        is_ordered = is_ordered and _is_ordered(plan, pot, stakes, worth, zero)


@inlined
def _solve_row(
    plan: Plan, pot: int, first_list: int, arrays: tuple[Any, ...], zero: Value, is_plain: bool
) -> bool:
    """Solve each stage at one pot. Return whether that must be done again, because of a loop."""
    (stakes, bank, roll, worth, is_biased, per_stake), stages, width = (
        arrays,
        len(plan.busts),
        size(zero),
    )
    row = pot * stages * width
    spare = plan.spare_rows * stages * width
    is_moving = False
    is_start_only = is_single(zero) and plan.is_start_only
    most_risk = _most_risk(plan, pot, stakes, bank, per_stake) if is_start_only else 1.0
    for stage in range(np.uintp(stages)):
        place = row + np.intp(stage) * width
        at_bank = (pot * plan.bank_columns + plan.banks[stage]) * width
        if is_start_only:
            if pot < len(plan.reached) and not plan.reached[pot, stage]:
                continue
            if plan.may_bank[stage] and plan.busts[stage] + plan.floods[stage] > most_risk:
                put(worth, spare + place, get(bank, at_bank, zero))
                continue

        total = plus(zero, plan.busts[stage], get(stakes, BUST * width, zero))
        if plan.floods[stage]:
            total = plus(total, plan.floods[stage], get(stakes, FLOOD * width, zero))
        steps = np.uintp(first_list) + stage
        step, end = plan.sure_steps[steps, 0], plan.sure_steps[steps, 1]
        for at in range(np.uintp(step), np.uintp(end)):
            kept = get(worth, spare + row + plan.reads[at], zero)
            total = plus(total, plan.chances[at], _if_legal(plan, kept, stakes, is_plain))
        for run in range(plan.run_ends[steps - np.uintp(1)] if steps else 0, plan.run_ends[steps]):
            step = end
            end = plan.step_ends[np.uintp(run)]
            total = _add_run(plan, step, end, worth, spare + row, total, stakes, is_plain)

        banked = get(bank, at_bank, zero)
        if not is_plain:
            total = plus(total, plan.wins[stage], get(stakes, WIN * width, zero))
            if plan.stays[stage]:  # after a stay, bank or roll until something changes
                again = plus(zero, plan.repeats[stage], total)
                total = better(plus(total, plan.stays[stage], banked), again)
        if is_biased:
            total = pushed(total, plan.rounding[stage], get(stakes, BIAS * width, zero))
        if not (is_start_only and pot):
            put(roll, place, total)
        best = better(banked, total)
        if not is_plain:
            if plan.rolls[stage] == IF_STUCK:
                best = if_above(banked, ILLEGAL, banked, total)
            elif plan.rolls[stage] == NEVER:
                best = banked
            best = if_above(banked, OVERSHOT, best, banked)
            if plan.has_loops:
                is_moving |= excess(best, get(worth, spare + place, zero), SETTLED) > 0
        put(worth, spare + place, best)
    return is_moving


@inlined
def _per_stake(stakes: Floats, zero: Value) -> Value:
    """Return win / (win - loss), or 0 in idle lanes, so that `_most_risk` need not divide."""
    width = size(zero)
    win, is_idle = leading(get(stakes, WIN * width, zero)), leading(get(stakes, IDLE * width, zero))
    loss = leading(better(get(stakes, BUST * width, zero), get(stakes, FLOOD * width, zero)))
    at_stake = maximum(win - loss, plus(leading(zero), _SAFETY_MARGIN, win))
    return where(is_idle, leading(zero), win / at_stake)


@inlined
def _most_risk(plan: Plan, pot: int, stakes: Floats, bank: Floats, per_stake: Value) -> float:
    """Return the risk above which banking beats rolling in every lane, even if all else wins."""
    width = size(per_stake)
    banked = get(bank, pot * plan.bank_columns * width, per_stake)
    return (
        float(largest((get(stakes, WIN * width, per_stake) - banked) * per_stake)) + _SAFETY_MARGIN
    )


@inlined
def _if_legal(plan: Plan, kept: Value, stakes: Floats, is_plain: bool) -> Value:
    """Return the worth of the best keep, or of a bust if a roll has no legal keep."""
    if not is_plain and plan.may_overshoot:
        return if_above(kept, OVERSHOT, kept, get(stakes, BUST * size(kept), kept))
    return kept


@inlined
def _add_run(
    plan: Plan,
    step: int,
    end: int,
    worth: Floats,
    row: int,
    total: Value,
    stakes: Floats,
    is_plain: bool,
) -> Value:
    """Return `total` plus the outcomes of one run. Unsigned indices spare a check for negatives."""
    best = get(worth, row + plan.reads[np.uintp(step)], total)
    for at in range(step, end):
        save = plan.saves[np.uintp(at)]
        if save != INCOMPLETE:
            kept = _if_legal(plan, best, stakes, is_plain)
            total = plus(total, plan.chances[np.uintp(at)], kept)
            if save:
                put(worth, row + save, best)
        if at + 1 < end:
            best = better(best, get(worth, row + plan.reads[np.uintp(at + 1)], total))
    return total
