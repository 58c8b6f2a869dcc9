"""Solving a graph in floats, with a bound on each position's error.

Its strongly connected components are solved one at a time, each after all that it leads to. A
component in which play can come back to a position is called a loop. `docs/proofs.md` says why the
bound holds.
"""

from math import inf, isinf
from typing import NamedTuple

from oddsmith.graph.alone import resting_move, solve_alone
from oddsmith.graph.components import Array, Components, Links
from oddsmith.graph.linear import (
    IS_PROVING,
    IS_STOPPED,
    IS_SWEPT,
    NEEDS_SPARSE,
    PLACE,
    ROOM,
    STOP,
    EliminationSpace,
    Loop,
    count_endless,
    unknown_of,
)
from oddsmith.graph.policy import (
    SETTLED,
    TOLERANCE,
    UNBOUNDED,
    advantage,
    choose_ways_out,
    iterate,
    keep_playing,
)
from oddsmith.kernels.compiling import helper, inlined

LARGE_LOOP = 10_000  # positions, from which value iteration is tried before policy iteration

_ROUNDING = 2.0**-52  # twice the most that one operation is off by, as a share of its result
_MARGIN = 1 + 1e-8  # for the rounding of the proof itself
_EQUAL = 1e-12  # with three players or more, moves this close are tied, and the first is taken


class Problem(NamedTuple):
    """A graph with its kinds of outcome as floats."""

    links: Links
    kind_numbers: Array
    chances: Array  # by kind
    turns: Array  # by kind
    payoffs: Array  # by kind and seat
    seats: int


class SweepResult(NamedTuple):
    """What the sweep finds."""

    values: Array  # by position and seat
    errors: Array  # by position; with three players or more, infinite if there is no equilibrium
    choices: Array  # by position: the best move
    can_end: Array  # by position: whether any play from there can end the game
    endless: Array  # one position from which several players' best play never ends, or -1


def sweep(
    problem: Problem,
    found: Components,
    answer: SweepResult,
    loop: Loop,
    proof: Loop,
    work: EliminationSpace,
) -> None:
    """Fill `answer`. `loop` is room for one component, and `proof` for bounding its error."""
    first = 0
    for place in range(found.largest[3]):
        if not found.is_last[place]:
            continue
        if place > first or not _solve_position(problem, answer, found.order[place]):
            _solve_loop(problem, found, answer, loop, proof, work, first, place + 1 - first)
        work.state[PLACE] = first = place + 1
        if work.state[IS_STOPPED]:
            return


@inlined
def _worth(problem: Problem, answer: SweepResult, edge: int, seat: int) -> tuple[float, float]:
    """Return an outcome's payoff to a seat, and the value to it of the position that follows."""
    kind = problem.kind_numbers[edge]
    target = problem.links.targets[edge]
    seats = problem.seats
    later = seat - problem.turns[kind]
    later = later + seats if later < 0 else later
    return problem.payoffs[kind * seats + seat], answer.values[
        target * seats + later
    ] if target >= 0 else 0.0


@inlined
def _solve_position(problem: Problem, answer: SweepResult, node: int) -> bool:
    """Solve a position whose successors are solved, or return false if it leads to itself."""
    links, seats = problem.links, problem.seats
    best = STOP
    best_value = 0.0
    best_error = 0.0
    best_can_end = False
    highest = -inf
    for move in range(links.move_starts[node], links.move_starts[node + 1]):
        first, last = links.edge_starts[move], links.edge_starts[move + 1]
        value = size = error = 0.0
        can_end = False
        for edge in range(first, last):
            target = links.targets[edge]
            chance = problem.chances[problem.kind_numbers[edge]]
            if target == node:
                return False
            can_end |= target < 0 or answer.can_end[target] > 0
            payoff, later = _worth(problem, answer, edge, 0)
            value = value + chance * (payoff + later)
            size = size + chance * (abs(payoff) + abs(later))
            error += chance * answer.errors[target] if target >= 0 else 0.0
        if first < last:
            error = error + size * (last - first + 4) * _ROUNDING if size < inf else 0.0
            # A mix of infinite gain and loss counts as loss.
            value = value if value == value else -inf
            highest = max(highest, value + error)
            answer.can_end[node] |= can_end
            is_better = value > best_value + (_EQUAL if seats > 2 else 0.0)
            if best == STOP or is_better or (value == best_value and can_end > best_can_end):
                best, best_value, best_error, best_can_end = move, value, error, can_end
    answer.choices[node], answer.values[node * seats] = best, best_value
    answer.errors[node] = 0.0 if isinf(best_value) else max(best_error, highest - best_value)
    for seat in range(1, seats if best != STOP else 1):
        value = 0.0
        for edge in range(links.edge_starts[best], links.edge_starts[best + 1] if seats > 2 else 0):
            payoff, later = _worth(problem, answer, edge, seat)
            value += problem.chances[problem.kind_numbers[edge]] * (payoff + later)
        answer.values[node * seats + seat] = value if seats > 2 else -best_value
    return True


@helper
def _solve_loop(
    problem: Problem,
    found: Components,
    answer: SweepResult,
    loop: Loop,
    proof: Loop,
    work: EliminationSpace,
    first: int,
    size: int,
) -> None:
    seats = problem.seats
    can_end = _gather(problem, found, answer, loop, proof, first, size)
    work.state[NEEDS_SPARSE] = work.state[IS_PROVING] = 0
    work.state[ROOM] = min(
        8 * len(work.columns), 50_000 + 150 * (size + loop.edge_starts[loop.move_starts[size]])
    )
    is_swept = False
    if seats <= 2 and size >= LARGE_LOOP:
        work.try_sweeps(size, seats)
        is_swept = work.state[IS_SWEPT] > 0
    if is_swept:
        outcome = SETTLED
    elif seats > 1:
        choose_ways_out(loop, work, size, seats)
        keep_playing(loop, size, seats)
        floor = TOLERANCE if seats == 2 else _EQUAL
        outcome = iterate(loop, work, size, seats, True, TOLERANCE, floor)
    else:
        outcome = solve_alone(loop, work, size, can_end)

    if seats > 1 and not is_swept and count_endless(loop, work, size, seats):
        for local in range(size):
            if not work.ends[local * seats]:
                answer.endless[0] = found.order[first + local]
    for node in range(size if seats == 2 else 0):
        loop.values[2 * node + 1] = -loop.values[2 * node]
    is_proven = outcome == SETTLED and (
        seats > 2 or is_swept or _prove(loop, proof, work, size, seats)
    )
    for local in range(size):
        node = found.order[first + local]
        move = loop.policy[local * seats]
        if seats == 1 and move == STOP:
            move = resting_move(loop, local)
        is_lost = seats == 1 and move == STOP
        answer.choices[node] = (
            STOP
            if move == STOP
            else problem.links.move_starts[node] + move - loop.move_starts[local]
        )
        for seat in range(seats):
            answer.values[node * seats + seat] = loop.values[local * seats + seat]
        answer.errors[node] = 0.0 if is_proven else inf
        answer.can_end[node] = can_end
        if outcome == UNBOUNDED or is_lost:
            answer.values[node] = inf if outcome == UNBOUNDED else -inf
            answer.errors[node] = 0.0
        elif is_proven and seats <= 2:
            answer.errors[node] = _MARGIN * max(
                proof.values[2 * local], proof.values[2 * local + 1], 0.0
            )


@helper
def _gather(
    problem: Problem,
    found: Components,
    answer: SweepResult,
    loop: Loop,
    proof: Loop,
    first: int,
    size: int,
) -> bool:
    """Copy a component into `loop`, and return whether the game can end from it.

    The rewards of `proof` become how far each move's reward may be off.
    """
    links = problem.links
    seats = problem.seats
    can_end = False
    moves = edges = 0
    for local in range(size):
        node = found.order[first + local]
        loop.move_starts[local] = moves
        for move in range(links.move_starts[node], links.move_starts[node + 1]):
            start, end = links.edge_starts[move], links.edge_starts[move + 1]
            loop.edge_starts[moves] = edges
            exit_chance = error = 0.0
            for seat in range(seats):
                loop.rewards[moves * seats + seat] = 0.0
            for edge in range(start, end):
                kind = problem.kind_numbers[edge]
                target = links.targets[edge]
                chance = problem.chances[kind]
                stays = target >= 0 and found.places[target] >= first
                if stays:
                    loop.targets[edges] = found.places[target] - first
                    loop.chances[edges], loop.turns[edges] = chance, problem.turns[kind]
                    edges += 1
                else:
                    exit_chance += chance
                    can_end |= target < 0 or answer.can_end[target] > 0
                    error += chance * answer.errors[target] if target >= 0 else 0.0
                for seat in range(seats):
                    payoff, later = _worth(problem, answer, edge, seat)
                    later = 0.0 if stays else later
                    loop.rewards[moves * seats + seat] += chance * (payoff + later)
                    if seat == 0:
                        error += chance * (abs(payoff) + abs(later)) * (end - start + 4) * _ROUNDING
            reward = loop.rewards[moves * seats]
            loop.exits[moves] = exit_chance if start < end and reward > -inf else -1.0
            proof.rewards[2 * moves] = error
            moves += 1
    loop.move_starts[size], loop.edge_starts[moves] = moves, edges
    return can_end


@helper
def _prove(loop: Loop, proof: Loop, work: EliminationSpace, size: int, seats: int) -> bool:
    """Bound the error, as the value of a second problem whose rewards are the advantages.

    Its first seat is how much the mover could gain by any play, against the moves found. Its second
    is how much they could lose by following the moves found, against any play.
    """
    largest = 0.0
    for node in range(size):
        value = loop.values[node * seats]
        largest = max(largest, abs(value))
        proof.policy[2 * node] = proof.policy[2 * node + 1] = loop.policy[node * seats]
        for move in range(loop.move_starts[node], loop.move_starts[node + 1]):
            first, last = loop.edge_starts[move], loop.edge_starts[move + 1]
            terms = abs(loop.exits[move] * value)
            for edge in range(first, last):
                terms += loop.chances[edge] * abs(
                    loop.values[unknown_of(loop, edge, 0, seats)] - value
                )
            error = proof.rewards[2 * move] + terms * (last - first + 4) * _ROUNDING
            gain = advantage(loop, node, move, 0, seats)
            proof.rewards[2 * move], proof.rewards[2 * move + 1] = error + gain, error - gain
            if error == inf and loop.exits[move] >= 0:
                return False
    work.state[IS_PROVING] = 1
    return iterate(proof, work, size, 2, False, 1e-13, largest * 1e-27) == SETTLED
