"""The best moves in one strongly connected component, by policy iteration.

The code takes floats or fractions alike. With more than one player, a value is a share of the win
less an equal share. So for any number of players, endless play is worth 0.
"""

from typing import Any

from oddsmith.graph.linear import (
    IS_STOPPED,
    STOP,
    EliminationSpace,
    Loop,
    count_endless,
    evaluate,
    leads_on,
    unknown_of,
)
from oddsmith.kernels.compiling import helper, inlined

Number = Any  # a float or a fraction

SETTLED, UNBOUNDED, UNSETTLED = range(3)  # how policy iteration can end
TOLERANCE = 1e-14  # in floats, the relative margin by which a move must be better
_PLAIN_ROUNDS = 30  # after these, only a random half of the positions switch, to break cycles
_MOST_ROUNDS = 5000
_MOST_ROUNDS_OF_MANY = 300  # three players may have no equilibrium of this kind at all


@inlined
def advantage(loop: Loop, node: int, move: int, seat: int, seats: int) -> Number:
    """Return how much more a move is worth to a seat than the position's current value."""
    value = loop.values[node * seats + seat]
    if move == STOP:
        return -value
    total = loop.rewards[move * seats + seat] - loop.exits[move] * value
    for edge in range(loop.edge_starts[move], loop.edge_starts[move + 1]):
        total += loop.chances[edge] * (loop.values[unknown_of(loop, edge, seat, seats)] - value)
    return total


@helper
def choose_ways_out(loop: Loop, work: EliminationSpace, size: int, seats: int) -> int:
    """Choose moves that leave the component in the end. Return how many positions have none."""
    for unknown in range(size * seats):
        work.ends[unknown] = 0
        loop.policy[unknown] = STOP
    stuck = size
    before = size + 1
    sweeps = 0
    while 0 < stuck < before:
        before = stuck
        sweeps = sweeps + 1
        for step in range(size):
            node = step if sweeps % 2 else size - 1 - step
            best = STOP
            if work.ends[node * seats]:
                continue
            for move in range(loop.move_starts[node], loop.move_starts[node + 1]):
                if loop.exits[move] >= 0 and (best == STOP or loop.exits[move] > loop.exits[best]):
                    best = move if leads_on(loop, work.ends, move, 0, seats) else best
            if best != STOP:
                stuck -= 1
                for unknown in range(node * seats, node * seats + seats):
                    work.ends[unknown] = 1
                    loop.policy[unknown] = best
    return stuck


@helper
def keep_playing(loop: Loop, size: int, seats: int) -> None:
    """Replace each `STOP` in the policy with a move, since only a lone player may stop."""
    for unknown in range(size * seats):
        node = unknown // seats
        for move in range(loop.move_starts[node], loop.move_starts[node + 1]):
            if loop.policy[unknown] == STOP and loop.exits[move] >= 0:
                loop.policy[unknown] = move


@helper
def iterate(
    loop: Loop,
    work: EliminationSpace,
    size: int,
    seats: int,
    together: bool,
    tolerance: Number,
    floor: Number,
) -> int:
    """Improve the policy until no move is better by `tolerance` times its scale, plus `floor`.

    The first seat chooses. If `together`, the other seats follow it, as in play. Otherwise, and for
    a lone player, a policy that leaves the component must go on doing so. An improvement can change
    that only through a loop that gains for ever, or through rounding.
    """
    is_game = together and seats > 1
    endless = count_endless(loop, work, size, seats)
    raised = 0
    for round_ in range(_MOST_ROUNDS if seats < 3 else _MOST_ROUNDS_OF_MANY):
        evaluate(loop, work, size, seats)
        for unknown in range(size * seats):
            work.earlier_policy[unknown] = loop.policy[unknown]
        shuffle_seed = round_ if is_game and round_ > _PLAIN_ROUNDS else 0
        improved = _improve(loop, size, seats, together, tolerance, floor, shuffle_seed)
        if not (improved or (is_game and seats == 2 and _stall(loop, work, size, floor))):
            return SETTLED
        if work.state[IS_STOPPED]:
            break
        if count_endless(loop, work, size, seats) > endless and not is_game:
            if not tolerance or raised == 3:
                return UNBOUNDED
            for unknown in range(size * seats):
                loop.policy[unknown] = work.earlier_policy[unknown]
            count_endless(loop, work, size, seats)
            tolerance, floor, raised = tolerance * 50, floor * 50, raised + 1
        elif round_ % 20 == 19 and round_ < 120:  # rounding may be flipping equal moves
            tolerance, floor = tolerance * 2, floor * 2
    evaluate(loop, work, size, seats)
    return UNSETTLED


@helper
def _improve(
    loop: Loop,
    size: int,
    seats: int,
    together: bool,
    tolerance: Number,
    floor: Number,
    shuffle_seed: int,
) -> bool:
    """Switch to better moves, updating values on the way, and return whether any is better.

    If `shuffle_seed` is not 0, it picks about half of the positions to switch, and no value is
    updated.
    """
    improved = False
    for node in range(size):
        first, last = loop.move_starts[node], loop.move_starts[node + 1]
        if last - first == 1 and not improved and loop.policy[node * seats] == first:
            continue
        best = chosen = loop.policy[node * seats]
        gain = advantage(loop, node, chosen, 0, seats)
        value = loop.values[node * seats]
        for move in range(first, last):
            if move != chosen and loop.exits[move] >= 0:
                other = advantage(loop, node, move, 0, seats)
                if other > gain and other > gain + floor + tolerance * (
                    abs(value) + abs(loop.rewards[move * seats])
                ):
                    best, gain = move, other
        improved |= best != chosen
        if not improved or (
            shuffle_seed and (node * 40503 + shuffle_seed * 65599) * (shuffle_seed + node) >> 4 & 1
        ):
            continue
        for seat in range(seats if together else 1):
            loop.policy[node * seats + seat] = best
            if not shuffle_seed:
                loop.values[node * seats + seat] += (
                    advantage(loop, node, best, seat, seats) if seat else gain
                )
    return improved


@helper
def _stall(loop: Loop, work: EliminationSpace, size: int, floor: Number) -> bool:
    """Make the player who is behind play for ever where they can, and return whether they can.

    No single move shows that gain, since stalling once only puts off the same value.
    """
    ends = work.ends
    stuck = size
    before = size + 1
    sweeps = 0
    for node in range(size):
        ends[2 * node] = ends[2 * node + 1] = abs(loop.values[2 * node]) <= floor
        stuck -= ends[2 * node]
    while 0 < stuck < before:
        before = stuck
        sweeps = sweeps + 1
        for step in range(size):
            node = step if sweeps % 2 else size - 1 - step
            if not ends[2 * node] and _stalling_move(loop, work, node) == STOP:
                ends[2 * node] = ends[2 * node + 1] = 1
                stuck -= 1
    for node in range(size if stuck else 0):
        if not ends[2 * node]:
            loop.policy[2 * node] = loop.policy[2 * node + 1] = _stalling_move(loop, work, node)
    return stuck > 0


@helper
def _stalling_move(loop: Loop, work: EliminationSpace, node: int) -> int:
    """Return a move that keeps play endless, or `STOP` if there is none.

    A mover who is behind may take any move. For the other, only the policy's move counts.
    """
    for move in range(loop.move_starts[node], loop.move_starts[node + 1]):
        is_open = move == loop.policy[2 * node] or (
            loop.values[2 * node] < 0 and loop.exits[move] >= 0
        )
        if is_open and not leads_on(loop, work.ends, move, 0, 2):
            return move
    return STOP
