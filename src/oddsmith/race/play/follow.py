"""Following policies through a turn, which is the turn machine's sweep with the choices given.

Each lane is a turn with a policy of its own, and each value has three columns, as in a sweep.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.kernels.columns import Value, excess, get, plus, put
from oddsmith.kernels.compiling import helper, inlined
from oddsmith.kernels.lanes import NARROW, Lanes, multiply_add, spread_narrow, store, where
from oddsmith.race.play.slots import BANKS, BUSTS, MOVES, NEXT, OWNER, POINTS, TAKES
from oddsmith.turn.plan import SETTLED, Floats, Integers
from oddsmith.turn.sweep import BUST, COLUMNS, FLOOD, WIN, carrying

WIDTH = COLUMNS * NARROW  # floats in a value
WORTH, BANK, ROLL = range(3)  # the parts of `Turns.values`
_MOST_PASSES = 100_000  # over a pot that leads to itself


class Dice(NamedTuple):
    """What following needs of one seat's slots and stages."""

    table: Integers
    firsts: Integers
    floods: Floats
    wins: Floats
    has_loops: bool


class Turns(NamedTuple):
    """The values of one seat's turns, a lane each."""

    stakes: Floats
    values: Floats  # by part, and then by pot, stage, column and lane in one row
    takes: Floats  # by pot, stage and lane: the chance that an offer of these is taken


class Follower(NamedTuple):
    """The working arrays of one thread."""

    unread: Integers  # by lane: where the changes that are still to be read start and end
    weights: Floats  # by slot and lane
    is_used: NDArray[np.int8]  # by slot: whether any lane has yet given it a weight
    used: Integers  # from a stage's first slot on: such a slot, its points, and where it reads
    used_ends: Integers  # by stage


@helper
def follow(dice: Dice, changes: NDArray[Any], follower: Follower, turns: Turns, top: int) -> None:
    """Fill in `WORTH`, `ROLL` and `takes` from the top pot down. It stands for all larger ones."""
    stages = len(dice.floods)
    for stage in range(stages):
        first = follower.used_ends[stage] = dice.firsts[stage]
        for slot in range(first, first + MOVES):
            store(follower.weights, slot * NARROW, spread_narrow(0.0))
    for slot in range(dice.firsts[-1]):
        follower.is_used[slot] = 0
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
    dice: Dice, changes: NDArray[Any], follower: Follower, pot: int, part: int
) -> None:
    """Bring the weights down to a pot. `part` is how far a bank lies from a worth."""
    for lane in range(NARROW):
        first, end = follower.unread[lane, 0], follower.unread[lane, 1]
        while end > first and changes[np.uintp(end - 1)]["below"] > pot:
            end -= 1
            change = changes[np.uintp(end)]
            slot = np.uintp(change["slot"])
            if not follower.is_used[slot]:
                _use(dice, follower, change["slot"], part)
            follower.weights[slot, lane] = change["weight"]
        follower.unread[lane, 1] = end


@inlined
def _use(dice: Dice, follower: Follower, slot: int, part: int) -> None:
    stage = dice.table[slot, OWNER]
    move, follower.is_used[slot] = slot - dice.firsts[stage] - MOVES, 1
    if move >= 0:
        store(follower.weights, slot * NARROW, spread_narrow(0.0))
        used = follower.used[follower.used_ends[stage]]
        used[0], used[1] = slot * NARROW, dice.table[slot, POINTS]
        used[2] = dice.table[slot, NEXT] * WIDTH + move % 2 * part
        follower.used_ends[stage] += 1


@inlined
def _follow_pot(
    dice: Dice, follower: Follower, turns: Turns, pot: int, top: int, is_loop: bool
) -> bool:
    """Follow each stage at one pot. Return whether that must be done again, because of a loop."""
    stages, values, zero, none = len(dice.floods), turns.values, carrying(), spread_narrow(0.0)
    part, row, is_moving = values.shape[1], stages * WIDTH, False
    for stage in range(stages):
        first, here = dice.firsts[stage], pot * row + stage * WIDTH
        total = plus(zero, dice.floods[stage], get(turns.stakes, FLOOD * WIDTH, zero))
        if dice.wins[stage]:
            total = plus(total, dice.wins[stage], get(turns.stakes, WIN * WIDTH, zero))
        busts = get(follower.weights, (first + BUSTS) * NARROW, none)
        total = _add(total, busts, get(turns.stakes, BUST * WIDTH, zero))
        stays = -1
        for at in range(np.uintp(first), np.uintp(follower.used_ends[stage])):
            used = follower.used[at]
            place = min(pot + used[1], top) * row + used[2]
            if place == here:  # such moves are summed in closed form
                stays = at if stays < 0 else stays
            else:
                total = _add(total, get(follower.weights, used[0], none), get(values, place, zero))

        banks = get(follower.weights, (first + BANKS) * NARROW, none)
        if stays >= 0:
            chance = none
            for used in follower.used[stays : follower.used_ends[stage]]:
                if min(pot + used[1], top) * row + used[2] == here:
                    chance = chance + get(follower.weights, used[0], none)
            total = _add(total, where(banks, chance, none), get(values, BANK * part + here, zero))
            one = spread_narrow(1.0)
            total = _add(zero, one / (one - where(banks, none, chance)), total)
        put(values, ROLL * part + here, total)
        worth = _either(banks, get(values, BANK * part + here, zero), total)
        if is_loop:
            is_moving |= excess(worth, get(values, here, zero), SETTLED) > 0
        put(values, here, worth)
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
