"""The value of a policy (a fixed choice of moves) in one strongly connected component.

That is a sparse linear system, with an unknown for each position and seat, numbered `position *
seats + seat`. The elimination here is for floats, and `exact_linear` has the one for fractions.
"""

from typing import NamedTuple

from oddsmith.graph.components import Array
from oddsmith.kernels.compiling import helper, inlined

STOP = -1  # in place of a move: nothing more is gained


class Loop(NamedTuple):
    """One component, with its positions numbered from 0 and only the outcomes that stay inside."""

    move_starts: Array
    edge_starts: Array
    targets: Array
    chances: Array
    turns: Array
    exits: Array  # by move: its chance of leaving the component; negative if it is not offered
    rewards: Array  # by move and seat: what it gains, plus what leaving is worth, on average
    values: Array  # by unknown
    policy: Array  # by unknown: the move chosen


class EliminationSpace(NamedTuple):
    """Working arrays for elimination. A finished row gives its unknown in terms of later ones."""

    ends: Array  # by unknown: whether the policy can leave the component from there
    doomed: Array  # by position: whether a lone player can neither finish nor loop at no cost
    row_starts: Array
    columns: Array
    entries: Array
    constants: Array  # by row
    exits: Array  # by row: the chance of leaving before reaching a later unknown
    lowest: Array  # by row: its lowest column
    weights: Array  # by column: the row being built
    in_row: Array  # by column: the last row to have had it, plus 1
    earlier: Array  # the columns of the row being built that are still to be eliminated
    earlier_policy: Array  # the policy before its latest improvement
    state: Array  # see below
    solve_sparse: Array  # called with the size and the seats, for systems that fill in too much
    try_sweeps: Array  # called likewise for a large loop, and sets `IS_SWEPT` if that solves it


# The entries of `state`: the work that elimination may do; whether it has given up on this
# component; whether the error is being bounded; whether to stop; whether `try_sweeps` succeeded;
# and how many positions are solved.
ROOM, NEEDS_SPARSE, IS_PROVING, IS_STOPPED, IS_SWEPT, PLACE = range(6)


@inlined
def unknown_of(loop: Loop, edge: int, seat: int, seats: int) -> int:
    """Return the unknown that an outcome leads to for one seat, which shifts as turns pass."""
    seat -= loop.turns[edge]
    return int(loop.targets[edge] * seats + (seat + seats if seat < 0 else seat))


@inlined
def leads_on(loop: Loop, ends: Array, move: int, seat: int, seats: int) -> bool:
    """Return whether a move can leave the component, or reach an unknown from which play can."""
    if move == STOP or loop.exits[move] > 0:
        return True
    for edge in range(loop.edge_starts[move], loop.edge_starts[move + 1]):
        if ends[unknown_of(loop, edge, seat, seats)]:
            return True
    return False


@helper
def count_endless(loop: Loop, work: EliminationSpace, size: int, seats: int) -> int:
    """Fill `ends` for the policy, and return from how many unknowns play never leaves."""
    count = size * seats
    for unknown in range(count):
        work.ends[unknown] = 0
    endless = count
    before = count + 1
    sweeps = 0
    while 0 < endless < before:
        before = endless
        sweeps = sweeps + 1
        for step in range(count):
            unknown = step if sweeps % 2 else count - 1 - step
            seat = unknown % seats if seats > 1 else 0
            if not work.ends[unknown] and leads_on(
                loop, work.ends, loop.policy[unknown], seat, seats
            ):
                work.ends[unknown] = 1
                endless -= 1
    return endless


@helper
def evaluate(loop: Loop, work: EliminationSpace, size: int, seats: int) -> None:
    """Set the values to the policy's. `ends` must be filled; endless play is worth 0."""
    if work.state[NEEDS_SPARSE] or not _eliminate(loop, work, size, seats):
        work.state[NEEDS_SPARSE] = work.state[NEEDS_SPARSE] or 1
        work.solve_sparse(size, seats)
        return
    for row in range(size * seats - 1, -1, -1):
        value = work.constants[row]
        for entry in range(work.row_starts[row], work.row_starts[row + 1]):
            value += work.entries[entry] * loop.values[work.columns[entry]]
        loop.values[row] = value


@helper
def _eliminate(loop: Loop, work: EliminationSpace, size: int, seats: int) -> bool:
    """Run Gaussian elimination in the order given, or return false if that takes too long.

    Each pivot is a sum of chances and never a difference, so rare exits lose no precision.
    """
    weights, in_row, columns, earlier = work.weights, work.in_row, work.columns, work.earlier
    for row in range(size * seats):
        in_row[row] = 0
    used = 0
    effort = -work.state[ROOM]
    for row in range(size * seats):
        move = loop.policy[row]
        seat = row % seats if seats > 1 else 0
        start = work.row_starts[row] = used
        if move == STOP or not work.ends[row]:
            work.constants[row], work.exits[row], work.lowest[row] = 0, 1, size * seats
            continue
        constant = loop.rewards[move * seats + seat]
        leaves = loop.exits[move]
        pending = 0
        edge, last_edge = loop.edge_starts[move], loop.edge_starts[move + 1]
        while edge < last_edge or pending:
            if edge < last_edge:
                column = unknown_of(loop, edge, seat, seats)
                weight = loop.chances[edge]
                edge += 1
            else:  # the lowest first, or a row could be needed again
                first = 0
                for place in range(1, pending):
                    first = place if earlier[place] < earlier[first] else first
                column = earlier[first]
                effort = effort + pending
                pending = pending - 1
                weight = weights[column]
                earlier[first] = earlier[pending]
                in_row[column] = 0

            # A row that holds only later unknowns can go in at once.
            substitutes = column < row and (edge == last_edge or work.lowest[column] >= row)
            first, last = 0, 1
            if substitutes:
                constant += weight * work.constants[column]
                leaves += weight * work.exits[column]
                first, last = work.row_starts[column], work.row_starts[column + 1]
            effort += last - first
            if effort > 0 or used + last - first > work.state[ROOM] // 8:
                return False
            for entry in range(first, last):
                at = columns[entry] if substitutes else column
                amount = weight * work.entries[entry] if substitutes else weight
                if in_row[at] == row + 1:
                    weights[at] += amount
                elif at != row:
                    weights[at], in_row[at] = amount, row + 1
                    if at < row:
                        earlier[pending], pending = at, pending + 1
                    else:
                        columns[used], used = at, used + 1

        pivot = leaves
        lowest = size * seats
        for entry in range(start, used):
            pivot = pivot + weights[columns[entry]]
            lowest = min(lowest, columns[entry])
        if not pivot:  # so rare an exit that a float cannot hold it
            pivot = 1
        for entry in range(start, used):
            work.entries[entry] = weights[columns[entry]] / pivot
        work.constants[row], work.exits[row], work.lowest[row] = (
            constant / pivot,
            leaves / pivot,
            lowest,
        )
    work.row_starts[size * seats] = used
    return True
