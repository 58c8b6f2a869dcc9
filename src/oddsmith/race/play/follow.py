"""Following policies through a turn, which is the turn machine's sweep with the choices given.

Each lane is a turn with a policy of its own, and each value has three columns, as in a sweep.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.kernels.columns import Value, excess, get, plus, put
from oddsmith.kernels.compiling import helper, inlined
from oddsmith.kernels.lanes import (
    NARROW,
    Lanes,
    multiply_add,
    prefetch,
    spread_narrow,
    store,
    where,
)
from oddsmith.race.play.slots import BANKS, BUSTS, MOVES, NEXT, OWNER, POINTS, TAKES
from oddsmith.turn.plan import SETTLED, Floats, Integers
from oddsmith.turn.sweep import BUST, COLUMNS, FLOOD, WIN, carrying

WIDTH = COLUMNS * NARROW  # floats in a value
WORTH, BANK, ROLL = range(3)  # the parts of `TurnValues.values`
_SLOT, _POINTS, _READS = range(3)  # the columns of `Follower.used`
_AHEAD = 16  # changes that are prefetched
_MOST_PASSES = 100_000  # over a pot that leads to itself


class SlotTable(NamedTuple):
    """What following needs of one seat's slots and stages."""

    table: Integers
    firsts: Integers
    floods: Floats
    wins: Floats
    has_loops: bool


class TurnValues(NamedTuple):
    """The values of one seat's turns, a lane each."""

    stakes: Floats
    values: Floats  # by part, and then by pot, stage, column and lane in one row
    takes: Floats  # by pot, stage and lane: the chance that an offer of these is taken
    most_passed: int  # past this pot, `ROLL` and `takes` are not wanted


class Follower(NamedTuple):
    """The working arrays of one thread."""

    unread: Integers  # by lane: where the changes that are still to be read start and end
    weights: Floats  # by slot and lane
    users: NDArray[np.uint8]  # by slot: a bit for each lane in which it has a weight
    used: Integers  # from a stage's first slot on: the moves that have users. See `_SLOT`
    places: Integers  # by slot: where in `used` it is
    used_ends: Integers  # by stage


@helper
def follow(
    dice: SlotTable, changes: NDArray[Any], follower: Follower, turns: TurnValues, top: int
) -> None:
    """Fill in `WORTH`, `ROLL` and `takes` from the top pot down. It stands for all larger ones."""
    stages = len(dice.floods)
    for stage in range(stages):
        follower.used_ends[stage] = dice.firsts[stage]
    for slot in range(dice.firsts[-1]):
        follower.users[slot] = 0
        store(follower.weights, slot * NARROW, spread_narrow(0.0))
    for pot in range(top, -1, -1):
        _read_changes(dice, changes, follower, pot, turns.values.shape[1])
        is_loop = pot == top or dice.has_loops
        for stage in range(stages if is_loop else 0):
            put(turns.values, (pot * stages + stage) * WIDTH, carrying())
        for _ in range(_MOST_PASSES):
            if not _follow_pot(dice, follower, turns, pot, top, is_loop):
                break


@inlined
def _read_changes(
    dice: SlotTable, changes: NDArray[Any], follower: Follower, pot: int, part: int
) -> None:
    """Bring the weights down to a pot. `part` is how far a bank lies from a worth."""
    slots = dice.firsts[len(dice.floods)]
    for lane in range(NARROW):
        first, end = follower.unread[lane, 0], follower.unread[lane, 1]
        while end > first and changes[np.uintp(end - 1)]["where"] >= (pot + 1) * slots:
            end -= 1
            change = changes[np.uintp(end)]
            slot = np.uintp(change["where"] % np.uint32(slots))
            weight = change["weight"]
            before = follower.users[slot]
            users = before & ~(1 << lane) | (weight > 0) << lane
            follower.users[slot], follower.weights[slot, lane] = users, weight
            if (users > 0) != (before > 0):
                _list(dice, follower, int(np.intp(slot)), users > 0, part)
        follower.unread[lane, 1] = end
        prefetch(changes, end - _AHEAD)


@inlined
def _list(dice: SlotTable, follower: Follower, slot: int, is_used: bool, part: int) -> None:
    """Add a move to those of its stage that are used, or put the last of them in its place."""
    stage = dice.table[slot, OWNER]
    used = follower.used
    move = slot - dice.firsts[stage] - MOVES
    end = follower.used_ends[stage]
    if move < 0:
        return
    follower.used_ends[stage] += 1 if is_used else -1
    if is_used:
        follower.places[slot] = end
        used[end, _SLOT], used[end, _POINTS] = slot, dice.table[slot, POINTS]
        used[end, _READS] = dice.table[slot, NEXT] * WIDTH + move % 2 * part
    else:
        place = follower.places[used[end - 1, _SLOT]] = follower.places[slot]
        for column in (_SLOT, _POINTS, _READS):
            used[place, column] = used[end - 1, column]


@inlined
def _follow_pot(
    dice: SlotTable, follower: Follower, turns: TurnValues, pot: int, top: int, is_loop: bool
) -> bool:
    """Follow each stage at one pot. Return whether that must be done again, because of a loop."""
    stages = len(dice.floods)
    values = turns.values
    zero = carrying()
    none = spread_narrow(0.0)
    part = values.shape[1]
    row = stages * WIDTH
    is_moving = False
    for stage in range(stages):
        first = dice.firsts[stage]
        here = pot * row + stage * WIDTH
        total = plus(zero, dice.floods[stage], get(turns.stakes, FLOOD * WIDTH, zero))
        if dice.wins[stage]:
            total = plus(total, dice.wins[stage], get(turns.stakes, WIN * WIDTH, zero))
        busts = get(follower.weights, (first + BUSTS) * NARROW, none)
        total = _add(total, busts, get(turns.stakes, BUST * WIDTH, zero))
        end = follower.used_ends[stage]
        can_stay = False
        for at in range(np.uintp(first), np.uintp(end)):
            used = follower.used[at]
            place = min(pot + used[_POINTS], top) * row + used[_READS]
            if place == here:  # such moves are summed in closed form
                can_stay = True
            else:
                total = _add(
                    total,
                    get(follower.weights, used[_SLOT] * NARROW, none),
                    get(values, place, zero),
                )

        banks = get(follower.weights, (first + BANKS) * NARROW, none)
        if can_stay:
            chance = none
            for used in follower.used[first:end]:
                if min(pot + used[_POINTS], top) * row + used[_READS] == here:
                    chance = chance + get(follower.weights, used[_SLOT] * NARROW, none)
            total = _add(total, where(banks, chance, none), get(values, BANK * part + here, zero))
            one = spread_narrow(1.0)
            total = _add(zero, one / (one - where(banks, none, chance)), total)
        worth = _either(banks, get(values, BANK * part + here, zero), total)
        if is_loop:
            is_moving |= excess(worth, get(values, here, zero), SETTLED) > 0
        put(values, here, worth)
        if pot <= turns.most_passed:
            put(values, ROLL * part + here, total)
            takes = get(follower.weights, (first + TAKES) * NARROW, none)
            store(turns.takes, (pot * stages + stage) * NARROW, takes)
    return is_moving


@inlined
def _add(total: Value, weights: Lanes, value: Value) -> Value:
    return (
        multiply_add(weights, value[0], total[0]),
        multiply_add(weights, value[1], total[1]),
        multiply_add(weights, value[2], total[2]),
    )


@inlined
def _either(condition: Lanes, first: Value, second: Value) -> Value:
    return (
        where(condition, first[0], second[0]),
        where(condition, first[1], second[1]),
        where(condition, first[2], second[2]),
    )
