"""A compact form of edges, in six bytes each, and the kernels for value iteration over them.

An edge is a weight times the value of a target. Edges add up to an option, a term is its best
option, terms add up to a move, and a position is worth its best move. Each edge is marked with the
highest of those that it ends.
"""

from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.graph.compiler.checked import prefetch
from oddsmith.graph.large.edges import MOVE, OPTION, POSITION, TERM
from oddsmith.graph.large.stored import Floats, Numbers
from oddsmith.kernels.branchless import larger, pick
from oddsmith.kernels.compiling import inlined

Codes = NDArray[np.uint16]
Sums = tuple[float, float, float, float]  # so far, of an option, a term, a move and a position

BYTES_AN_EDGE = 6
MOST_WEIGHTS = 1 << 13
RECENT = 1 << 10

_AHEAD = 48  # how many edges ahead a value is prefetched


class EdgeChunk(NamedTuple):
    """The edges of some positions whose numbers run on from `first`."""

    first: int
    targets: Numbers
    codes: Codes  # the place of the weight, above three bits for what the edge ends
    weights: Floats


def encode(
    weights: Floats, ends: NDArray[np.uint8], codes: Codes, listed: Floats
) -> tuple[int, int, int]:
    """Fill `codes` for as many positions as `listed` has room for the weights of.

    Return the numbers of positions, edges and weights. The last `RECENT` entries of `codes` serve
    as a hash table of weights. A weight that misses it is listed again, which only wastes room.
    """
    positions = edges = count = 0
    recent = codes[len(ends) :]
    bits = weights.view(np.int64)
    listed[0] = 0.0
    for edge in range(len(ends)):
        slot = np.uintp((bits[edge] ^ bits[edge] >> 32) * -0x61C8864680B583EB >> 54 & RECENT - 1)
        if listed[recent[slot]] != weights[edge]:
            if count + 1 == len(listed):
                break
            count += 1
            listed[count] = weights[edge]
            recent[slot] = count
        codes[edge] = recent[slot] << 3 | ends[edge]
        is_last = ends[edge] == POSITION
        positions = positions + is_last
        edges = edge + 1 if is_last else edges
    return positions, edges, count + 1


@inlined
def _added(sums: Sums, amount: float, ends: int) -> Sums:
    """Return the sums after one more edge."""
    option = sums[0] + amount
    term = larger(sums[1], option)
    move = sums[2] + term
    return (
        pick(ends >= OPTION, 0.0, option),
        pick(ends >= TERM, -inf, pick(ends == OPTION, term, sums[1])),
        pick(ends >= MOVE, 0.0, pick(ends == TERM, move, sums[2])),
        pick(ends >= MOVE, larger(sums[3], move), sums[3]),
    )


def sweep(piece: EdgeChunk, values: Floats, changes: NDArray[np.float32], layer: int) -> float:
    """Update each value in turn, and return the greatest change. `changes` starts at `layer`."""
    node, targets, codes, weights = piece
    sums = (0.0, -inf, 0.0, -inf)
    greatest = 0.0
    for edge in range(len(codes)):
        prefetch(values, targets[np.uintp(min(edge + _AHEAD, len(codes) - 1))])
        ends = codes[edge] & 7
        weight = weights[np.uintp(codes[edge] >> 3)]
        sums = _added(sums, weight * values[np.uintp(targets[edge])], ends)
        if ends == POSITION:
            change = sums[3] - values[np.uintp(node)]
            values[np.uintp(node)] = sums[3]
            changes[np.uintp(node - layer)] = change
            node = node + 1
            sums = (0.0, -inf, 0.0, -inf)
            greatest = larger(greatest, abs(change))
    return greatest


def choose(piece: EdgeChunk, values: Floats, targets: Numbers, codes: Codes) -> int:
    """Copy the edges of each position's best move, with its best options, and count them."""
    sums = (0.0, -inf, 0.0, -inf)
    done = 0
    best_end = 0
    end = 0
    option_start = best_start = best_stop = 0
    for edge in range(len(piece.codes)):
        prefetch(values, piece.targets[np.uintp(min(edge + _AHEAD, len(piece.codes) - 1))])
        ends = piece.codes[edge] & 7
        weight = piece.weights[np.uintp(piece.codes[edge] >> 3)]
        amount = weight * values[np.uintp(piece.targets[edge])]
        is_better = (ends >= OPTION) & (sums[0] + amount > sums[1])
        best_start, best_stop = (option_start, edge + 1) if is_better else (best_start, best_stop)
        option_start = edge + 1 if ends else option_start
        best = sums[3]
        sums = _added(sums, amount, ends)
        if ends >= TERM:
            for at in range(np.uintp(best_start), np.uintp(best_stop)):
                targets[np.uintp(end)], codes[np.uintp(end)] = (
                    piece.targets[at],
                    piece.codes[at] & ~7,
                )
                end += 1
        if ends >= MOVE:
            # This move lies after the best one before it, and takes its place if it is better.
            count = end - best_end if sums[3] > best else best_end - done
            for at in range(count if sums[3] > best and best_end > done else 0):
                targets[done + at], codes[done + at] = targets[best_end + at], codes[best_end + at]
            end = best_end = done + count
        if ends == POSITION:
            codes[end - 1] |= POSITION
            sums = (0.0, -inf, 0.0, -inf)
            done = end
    return done


def follow(piece: EdgeChunk, values: Floats, changes: NDArray[np.float32], layer: int) -> float:
    """Do as `sweep` does for edges that have been chosen, which need no maxima."""
    node, targets, codes, weights = piece
    value = greatest = 0.0
    for edge in range(len(codes)):
        prefetch(values, targets[np.uintp(min(edge + _AHEAD, len(codes) - 1))])
        value += weights[np.uintp(codes[edge] >> 3)] * values[np.uintp(targets[edge])]
        if codes[edge] & 7:
            change = value - values[np.uintp(node)]
            values[np.uintp(node)], changes[np.uintp(node - layer)] = value, change
            node = node + 1
            value = 0.0
            greatest = larger(greatest, abs(change))
    return greatest


def enclose(piece: EdgeChunk, values: Floats, bounds: Floats, layer: int, rounding: float) -> float:
    """Sweep a lower and an upper bound, and return the furthest that any is from its value.

    `bounds` has the two side by side, from the position `layer` on. Earlier values count as exact.
    """
    node, targets, codes, weights = piece
    lows = highs = (0.0, -inf, 0.0, -inf)
    furthest = 0.0
    for edge in range(len(codes)):
        prefetch(bounds, 2 * max(targets[np.uintp(min(edge + _AHEAD, len(codes) - 1))] - layer, 0))
        ends = codes[edge] & 7
        weight = weights[np.uintp(codes[edge] >> 3)]
        at = 2 * (targets[edge] - layer)
        if at >= 0:
            low, high = bounds[np.uintp(at + (weight < 0))], bounds[np.uintp(at + (weight >= 0))]
        else:
            low = high = values[np.uintp(targets[edge])]
        lows, highs = _added(lows, weight * low, ends), _added(highs, weight * high, ends)
        if ends == POSITION:
            low = lows[3] - rounding
            high = highs[3] + rounding
            value = values[np.uintp(node)]
            at = 2 * (node - layer)
            bounds[np.uintp(at)], bounds[np.uintp(at + 1)] = low, high
            furthest = larger(furthest, larger(value - low, high - value))
            node = node + 1
            lows = (0.0, -inf, 0.0, -inf)
            highs = (0.0, -inf, 0.0, -inf)
    return furthest
