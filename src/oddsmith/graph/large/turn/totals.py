"""The chance of each total in a lone player's game that is solved by its turn.

The best play is followed forward through the turn's formula, which gives the ways that each turn
can end. Each position between turns then passes the distribution of its total so far to those that
follow it.
"""

from threading import local
from typing import NamedTuple

import numpy as np

from oddsmith.graph.large.running import KernelRunner, blocks, each
from oddsmith.graph.large.stored import Floats, Stored, Unsuited, Words
from oddsmith.graph.large.turn import solver
from oddsmith.graph.large.turn.formula import BEST, IF, LATER, SUM
from oddsmith.graph.large.turn.kernels import (
    KEY,
    FormulaArrays,
    ValueTable,
    Workspace,
    make_keys,
    slot_of,
    work_out,
)
from oddsmith.graph.large.turn.turn import Row, TurnEvaluator
from oddsmith.kernels.compiling import helper, inlined
from oddsmith.kernels.lanes import LANES, largest, load, maximum, multiply_add, spread, store, where
from oddsmith.model import machine
from oddsmith.model.progress import Progress

OVER = -1  # in place of a slot, where the game ends
_NEGLIGIBLE = 1e-17  # the chance of a position and a total so far
_BATCH = 2048  # positions


class Endings(NamedTuple):
    """The ways that some turns can end."""

    sources: Words  # the place of the turn's position
    slots: Words  # in the table: the position that follows
    gains: Floats
    chances: Floats


class Totals(NamedTuple):
    """By position: the chances of its totals so far, which run up from the least."""

    starts: Words
    ends: Words
    least: Words
    chances: Floats


def totals_of(
    turn: TurnEvaluator, stored: Stored, node: int, row: Row, progress: Progress
) -> tuple[Words, Floats]:
    """Return the totals from a node of one turn on, and their chances.

    `turn` must have been traced with `keeps_gains`.
    """
    run = KernelRunner(progress)
    own = local()
    packing = stored.packing
    table = solver.table_of(stored.keys, stored.values, packing, run)
    is_gain = np.array([n.kind == SUM and not n.weights[0] for n in turn.nodes])
    keys = packing.pack([row])
    totals = Totals(np.zeros(1, int), np.ones(1, int), np.zeros(1, int), np.ones(1))
    done = 0
    finals = list[tuple[Words, Floats]]()
    while len(keys):
        sweep = solver.sweep_of(turn, packing, [node])

        def follow(
            part: slice, sweep: FormulaArrays = sweep, keys: Words = keys, node: int = node
        ) -> Endings:
            if not hasattr(own, "work"):
                own.work, own.shares = solver.workspace_for(sweep), np.zeros(len(is_gain) * LANES)
            room = (part.stop - part.start) * (
                1 + int(is_gain.sum() + (sweep.kinds == LATER).sum())
            )
            found = Endings(
                np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room), np.empty(room)
            )
            count = run(
                _follow_turns, sweep, own.work, table, is_gain, own.shares, keys[part], node, found
            )
            found.sources[:count] += part.start
            return Endings._make(array[:count].copy() for array in found)

        endings = Endings(
            *map(np.concatenate, zip(*each(follow, blocks(0, len(keys), _BATCH)), strict=True))
        )
        if np.any(endings.gains % 1):
            raise Unsuited("its gains are not whole numbers")
        done += len(keys)
        slots, totals = _handed_on(totals, endings, len(table.slots), run)
        if slots[0] == OVER:
            own_totals = slice(totals.starts[0], totals.ends[0])
            chances = totals.chances[own_totals].copy()
            finals.append((totals.least[0] + np.arange(len(chances)), chances))
        goes_on = (slots != OVER) & (totals.starts < totals.ends)
        totals = Totals._make([*(array[goes_on] for array in totals[:3]), totals.chances])
        keys = table.slots[slots[goes_on], KEY].astype(np.int64)
        node = int(turn.arrays.root[0])
        progress("Finding the chances", min(done / stored.count, 1))
    return tuple(map(np.concatenate, zip(*finals, strict=True)))  # type: ignore[return-value]


def _handed_on(
    totals: Totals, endings: Endings, size: int, run: KernelRunner
) -> tuple[Words, Totals]:
    """Return the slots that some turns lead to, in order, and the totals so far in each."""
    is_used = np.bincount(endings.slots + 1, minlength=size + 1) > 0
    slots = np.flatnonzero(is_used) - 1
    places = (np.cumsum(is_used) - 1)[endings.slots + 1]
    lows = totals.least[endings.sources] + endings.gains.astype(np.int64)
    least, beyond = np.full(len(slots), lows.max()), np.full(len(slots), lows.min())
    np.minimum.at(least, places, lows)
    np.maximum.at(beyond, places, lows + (totals.ends - totals.starts)[endings.sources])
    ends = np.cumsum(beyond - least)
    machine.require_memory(8 * int(ends[-1]), "Use simulate for the chance of each total.")
    later = Totals(ends - (beyond - least), ends, least, np.zeros(ends[-1]))
    threads = machine.threads()

    def add(thread: int) -> None:
        run(_add_totals, totals, endings._replace(slots=places), later, thread, threads)

    list(each(add, range(threads)))
    return slots, later


def _add_totals(totals: Totals, endings: Endings, later: Totals, thread: int, threads: int) -> None:
    """Hand on the totals for one thread's share of the later positions, and trim their tails."""
    for ending in range(len(endings.slots)):
        source = endings.sources[ending]
        place = endings.slots[ending]
        if place % threads == thread:
            own = totals.chances[totals.starts[source] : totals.ends[source]]
            chance = endings.chances[ending]
            first = (
                later.starts[place]
                + totals.least[source]
                + int(endings.gains[ending])
                - later.least[place]
            )
            theirs = later.chances[first : first + len(own)]
            for at in range(len(own)):
                theirs[at] += chance * own[at]
    for place in range(thread, len(later.starts), threads):
        start = later.starts[place]
        end = later.ends[place]
        while end > start and later.chances[end - 1] < _NEGLIGIBLE:
            end -= 1
        while start < end and later.chances[start] < _NEGLIGIBLE:
            start += 1
        later.least[place] += start - later.starts[place]
        later.starts[place], later.ends[place] = start, end


def _follow_turns(
    sweep: FormulaArrays,
    work: Workspace,
    table: ValueTable,
    is_gain: Words,
    shares: Floats,
    keys: Words,
    root: int,
    found: Endings,
) -> int:
    """List the endings of some turns, and return how many. `shares` go by node and lane."""
    count = 0
    for first in range(0, len(keys), LANES):
        work_out(sweep, work, keys, first, table)
        listed = count
        for lane in range(min(LANES, len(keys) - first)):
            shares[root * LANES + lane] = 1
        for node in sweep.values[::-1]:
            share = load(shares, node * LANES)
            if largest(share) > 0:
                if is_gain[node] or sweep.kinds[node] == LATER:
                    count = _list_endings(sweep, work, table, shares, node, first, found, count)
                else:
                    _share_out(sweep, work.lanes, shares, node)
                store(shares, node * LANES, spread(0.0))
        # The formula leaves out the outcomes that end the game and gain nothing.
        left = work.keys[LANES : 2 * LANES]
        left[:] = 1
        for ending in range(listed, count):
            left[found.sources[ending] - first] -= found.chances[ending]
        for lane in range(min(LANES, len(keys) - first)):
            if left[lane] > 1e-13:
                count = _listed(found, count, first + lane, OVER, 0.0, left[lane])
    return count


@inlined
def _share_out(sweep: FormulaArrays, lanes: Floats, shares: Floats, node: int) -> None:
    """Pass the chance of coming to a node on to its operands. Of equal moves, the first has it."""
    kind = sweep.kinds[node]
    start = sweep.ends[node]
    end = sweep.ends[node + 1]
    left = load(shares, node * LANES)
    value = load(lanes, node * LANES)
    none = spread(0.0)
    for at in range(np.uintp(start + (kind == IF)), np.uintp(end)):
        operand = sweep.operands[at]
        if kind == SUM:
            store(
                shares,
                operand,
                multiply_add(spread(sweep.weights[at]), left, load(shares, operand)),
            )
            continue
        if kind == BEST:
            taken = where(maximum(value - load(lanes, operand), none), none, left)
        else:
            taken = (
                left
                if at + np.uintp(1) == np.uintp(end)
                else where(load(lanes, sweep.operands[np.uintp(start)]), left, none)
            )
        store(shares, operand, load(shares, operand) + taken)
        left = left - taken


@helper
def _list_endings(
    sweep: FormulaArrays,
    work: Workspace,
    table: ValueTable,
    shares: Floats,
    node: int,
    first: int,
    found: Endings,
    count: int,
) -> int:
    start = sweep.ends[node]
    end = sweep.ends[node + 1]
    later = node
    if sweep.kinds[node] == SUM:
        later = sweep.operands[start + 1] // LANES
    goes_on = sweep.kinds[later] == LATER
    if goes_on:
        make_keys(sweep, work, later)
    for lane in range(LANES):
        if shares[node * LANES + lane] > 0:
            gain = 0.0
            for at in range(start + 2, end if later != node else 0):
                gain += sweep.weights[at] * work.lanes[sweep.operands[at] + lane]
            slot = int(np.intp(slot_of(table, work.keys[LANES + lane]))) if goes_on else OVER
            count = _listed(found, count, first + lane, slot, gain, shares[node * LANES + lane])
    return count


@inlined
def _listed(found: Endings, count: int, source: int, slot: int, gain: float, chance: float) -> int:
    found.sources[count], found.slots[count] = source, slot
    found.gains[count], found.chances[count] = gain, chance
    return count + 1
