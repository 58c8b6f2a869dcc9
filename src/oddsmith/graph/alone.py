"""Solving a loop (a strongly connected component) of a game for one player.

The player should finish the game if they can. To rest is to go round the loop for ever by moves
that gain nothing. A position is doomed if the player can neither finish nor rest from it, and a
value is infinite where play gains or loses for ever.

Policy iteration has no discount here. It starts from a policy that finishes, and switches moves
only for a strict gain, so the policy goes on finishing unless it has found a loop that gains for
ever.
"""

from math import inf

from oddsmith.graph.linear import STOP, EliminationSpace, Loop, leads_on
from oddsmith.graph.policy import TOLERANCE, UNBOUNDED, advantage, choose_ways_out, iterate
from oddsmith.kernels.compiling import helper


@helper
def solve_alone(loop: Loop, work: EliminationSpace, size: int, can_end: bool) -> int:
    """Find one player's best way of finishing, and return how policy iteration ended.

    Where the game cannot be finished, play may settle into moves that gain nothing. Where even that
    is impossible it gains for ever or loses for ever, and moves that risk that are dropped.
    """
    is_infinite = False
    for node in range(size):
        work.ends[node] = 0
        loop.policy[node] = STOP
        for move in range(loop.move_starts[node], loop.move_starts[node + 1]):
            if loop.rewards[move] == inf:
                work.ends[node] = 1
                loop.policy[node] = move
                is_infinite = True
    while not is_infinite:
        for node in range(size):
            work.ends[node] = 0
            loop.policy[node] = STOP
        stuck = choose_ways_out(loop, work, size, 1) if can_end else size
        if stuck:
            stuck = _head_for_rest(loop, work, size)
        outcome = iterate(loop, work, size, 1, True, TOLERANCE, 0.0)
        is_infinite = outcome == UNBOUNDED
        if is_infinite:  # the positions that the policy never leaves are those that gain for ever
            for node in range(size):
                work.ends[node] = not work.ends[node]
        elif not stuck or not _drop_doomed_moves(loop, work, size):
            return outcome

    for move in range(loop.move_starts[size]):
        # Leaving the loop does not lead to the endless gain.
        loop.exits[move] = min(loop.exits[move], 0.0)
    _head_for_ends(loop, work, size)
    return UNBOUNDED


@helper
def _head_for_rest(loop: Loop, work: EliminationSpace, size: int) -> int:
    """Steer positions that cannot finish to where they can rest. Return how many are doomed."""
    ends = work.ends
    changed = True
    while changed:  # mark as 2 the positions that cannot rest
        changed = False
        for node in range(size):
            can_rest = False
            for move in range(loop.move_starts[node], loop.move_starts[node + 1]):
                is_free = loop.exits[move] == 0 and loop.rewards[move] == 0
                can_rest |= is_free and not leads_on(loop, ends, move, 0, 1)
            if not (ends[node] or can_rest):
                ends[node], changed = 2, True
    for node in range(size):
        ends[node] = ends[node] != 2
    _head_for_ends(loop, work, size)
    stuck = 0
    for node in range(size):
        work.doomed[node] = not ends[node]
        stuck += not ends[node]
    return stuck


@helper
def _head_for_ends(loop: Loop, work: EliminationSpace, size: int) -> None:
    """Give the other positions moves that lead on to those marked in `ends`, and mark them too."""
    ends = work.ends
    changed = True
    while changed:
        changed = False
        for node in range(size):
            for move in range(loop.move_starts[node], loop.move_starts[node + 1]):
                if not ends[node] and loop.exits[move] >= 0 and leads_on(loop, ends, move, 0, 1):
                    ends[node] = 1
                    loop.policy[node] = move
                    changed = True


@helper
def _drop_doomed_moves(loop: Loop, work: EliminationSpace, size: int) -> bool:
    """Withdraw the moves that can lead to a doomed position, and return whether there were any."""
    dropped = False
    for move in range(loop.move_starts[size]):
        for edge in range(loop.edge_starts[move], loop.edge_starts[move + 1]):
            if loop.exits[move] >= 0 and work.doomed[loop.targets[edge]]:
                loop.exits[move], dropped = -1.0, True
    return dropped


@helper
def resting_move(loop: Loop, node: int) -> int:
    """Return the best move for a position whose policy is `STOP`, or `STOP` if none is left."""
    best, gain = STOP, -inf
    for move in range(loop.move_starts[node], loop.move_starts[node + 1]):
        if loop.exits[move] >= 0 and advantage(loop, node, move, 0, 1) > gain:
            best = move
            gain = advantage(loop, node, move, 0, 1)
    return best
