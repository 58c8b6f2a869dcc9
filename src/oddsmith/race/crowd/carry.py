"""The sweep that optimises a turn for the mover, and carries two more values along those choices.

With two players the other's chance is the rest of the mover's. With more, it has to be carried.
Arrays are indexed by pot, hand, column and lane. Column 0 is the mover's, and a lane is a turn.
"""

from typing import NamedTuple

import numpy as np

from oddsmith.race.referee import Terms
from oddsmith.race.solver.lanes import (
    LANES,
    NARROW,
    Lanes,
    absolute,
    largest,
    load_narrow,
    multiply_add,
    spread_narrow,
    store,
    where_more,
)
from oddsmith.race.solver.plan import INCOMPLETE, Floats, Plan, plan_of
from oddsmith.race.solver.turn import BUST, FLOOD, OVERSHOT, aligned
from oddsmith.race.turn_table import TurnTable
from oddsmith.store.kernels import helper, inlined

COLUMNS = 3
ILLEGAL = -1.0  # the mover's worth of a bank that is not allowed: less than any chance

_PLACE = COLUMNS * NARROW  # floats
_MOST_PASSES = 100_000  # over the last row

Values = tuple[Lanes, Lanes, Lanes]


class Bench(NamedTuple):
    """The plans of a race's rolls, and the working arrays for one set of turns."""

    plan: Plan
    steady_plan: Plan  # the same rolls with their points left out
    stakes: Floats  # what a bust and a flood are worth
    bank: Floats
    roll: Floats
    worth: Floats  # after the plan's spare rows
    steady: Floats  # a `worth` of one row


def plans_for(terms: Terms, table: TurnTable, last_pot: int) -> tuple[Plan, Plan]:
    """Return the two plans of a bench."""
    plans = plan_of(table, last_pot + 1, terms.exact_finish), plan_of(table.worth_only(0), 0)
    plan, steady = (
        each._replace(
            reads=each.reads // LANES * _PLACE,
            saves=np.where(each.saves < 0, each.saves // LANES * _PLACE, each.saves),
        )
        for each in plans
    )
    return plan, steady


def bench_for(plan: Plan, steady_plan: Plan, last_pot: int) -> Bench:
    """Return a bench for turns that go as far as a pot."""

    def rows(count: int) -> Floats:
        shape = count, len(plan.busts), COLUMNS, NARROW
        return aligned(*shape[:-1]).ravel()[: np.prod(shape)].reshape(shape)

    return Bench(
        plan,
        steady_plan,
        np.zeros((2, COLUMNS, NARROW)),
        rows(last_pot + 1),
        rows(last_pot + 1),
        rows(plan.spare_rows + last_pot + plan.points[-1] + 1),
        rows(steady_plan.spare_rows + 1),
    )


@helper
def carry(bench: Bench, last_pot: int) -> None:
    """Fill `roll` from `bank` and `stakes`. The last pot stands for every larger one."""
    plan, hands = bench.plan, len(bench.plan.busts)
    steady = bench.steady[bench.steady_plan.spare_rows]
    if plan.may_overshoot:  # the last pot is past every lane's exact finish
        for hand in range(hands):
            _put(steady, hand * _PLACE, _get(bench.bank[last_pot], hand * _PLACE))
    else:
        _settle(bench, last_pot)
    for pot in range(last_pot, last_pot + plan.points[-1]):
        for hand in range(hands):
            place = ((plan.spare_rows + pot) * hands + hand) * _PLACE
            _put(bench.worth, place, _get(steady, hand * _PLACE))
    sweep(plan, last_pot, bench.stakes, bench.bank, bench.roll, bench.worth)


@inlined
def _settle(bench: Bench, pot: int) -> None:
    """Solve the row in which the pot no longer counts. Hot dice lead back to it."""
    steady, hot = bench.steady[bench.steady_plan.spare_rows], (len(bench.plan.busts) - 1) * _PLACE
    _put(steady, hot, _better(_get(bench.bank[pot], hot), _get(bench.stakes, BUST * _PLACE)))
    for _ in range(_MOST_PASSES):
        own, second, third = _get(steady, hot)
        sweep(bench.steady_plan, 1, bench.stakes, bench.bank[pot:], bench.roll[pot:], bench.steady)
        now = _get(steady, hot)
        if (
            largest(absolute(now[0] - own) + absolute(now[1] - second) + absolute(now[2] - third))
            < 1e-14
        ):
            break


@helper
def sweep(plan: Plan, pots: int, stakes: Floats, bank: Floats, roll: Floats, worth: Floats) -> None:
    """Do as `solver.turn.optimise` does, with every column following the mover's choices."""
    if plan.may_overshoot:  # two copies of the loops, so that other rules pay nothing for it
        _sweep(plan, pots, stakes, bank, roll, worth, True)
    else:
        _sweep(plan, pots, stakes, bank, roll, worth, False)


@inlined
def _sweep(
    plan: Plan,
    pots: int,
    stakes: Floats,
    bank: Floats,
    roll: Floats,
    worth: Floats,
    may_overshoot: bool,
) -> None:
    hands, zero = len(plan.run_ends), spread_narrow(0.0)
    spare = plan.spare_rows * hands * _PLACE
    for pot in range(pots - 1, -1, -1):
        row = pot * hands * _PLACE
        run = step = 0
        for hand in range(hands):
            total = _plus((zero, zero, zero), plan.busts[hand], _get(stakes, BUST * _PLACE))
            total = _plus(total, plan.floods[hand], _get(stakes, FLOOD * _PLACE))
            while run < plan.run_ends[hand]:
                end = plan.step_ends[np.uintp(run)]
                total = _add_run(plan, step, end, worth, spare + row, total, stakes, may_overshoot)
                run, step = run + 1, end
            place = row + hand * _PLACE
            _put(roll, place, total)
            banked = _get(bank, place)
            best = _better(banked, total)
            if may_overshoot:
                best = _either(banked[0], spread_narrow(OVERSHOT), best, banked)
            _put(worth, spare + place, best)


@inlined
def _add_run(
    plan: Plan,
    step: int,
    end: int,
    worth: Floats,
    row: int,
    total: Values,
    stakes: Floats,
    may_overshoot: bool,
) -> Values:
    best = _get(worth, row + plan.reads[np.uintp(step)])
    for at in range(step, end):
        save = plan.saves[np.uintp(at)]
        if save != INCOMPLETE:
            kept = best
            if may_overshoot:  # a roll with no legal keep is a bust
                kept = _either(best[0], spread_narrow(OVERSHOT), best, _get(stakes, BUST * _PLACE))
            total = _plus(total, plan.chances[np.uintp(at)], kept)
            if save:
                _put(worth, row + save, best)
        if at + 1 < end:
            best = _better(best, _get(worth, row + plan.reads[np.uintp(at + 1)]))
    return total


@inlined
def _get(array: Floats, place: int) -> Values:
    return (
        load_narrow(array, place),
        load_narrow(array, place + NARROW),
        load_narrow(array, place + 2 * NARROW),
    )


@inlined
def _put(array: Floats, place: int, values: Values) -> None:
    store(array, place, values[0])
    store(array, place + NARROW, values[1])
    store(array, place + 2 * NARROW, values[2])


@inlined
def _either(one: Lanes, other: Lanes, first: Values, second: Values) -> Values:
    """Return `first` in the lanes where `one` is more than `other`, and else `second`."""
    return (
        where_more(one, other, first[0], second[0]),
        where_more(one, other, first[1], second[1]),
        where_more(one, other, first[2], second[2]),
    )


@inlined
def _better(preferred: Values, other: Values) -> Values:
    return _either(other[0], preferred[0], other, preferred)


@inlined
def _plus(total: Values, chance: float, values: Values) -> Values:
    times = spread_narrow(chance)
    return (
        multiply_add(times, values[0], total[0]),
        multiply_add(times, values[1], total[1]),
        multiply_add(times, values[2], total[2]),
    )
