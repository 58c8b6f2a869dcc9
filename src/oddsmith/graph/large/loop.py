"""Solving one large strongly connected component of a graph by sweeps of value iteration.

That is far quicker than policy iteration, where it converges.
"""

import numpy as np

from oddsmith.graph.large.edges import MOVE, POSITION, Edges
from oddsmith.graph.large.running import KernelRunner, blocks, each
from oddsmith.graph.large.settle import Layer, pieces_of
from oddsmith.graph.large.stored import Unsuited
from oddsmith.graph.linear import Loop
from oddsmith.model.progress import Progress

_PRECISION = 1e-11
_PATIENCE = 40  # sweeps
_EDGES_A_PIECE = 1 << 17


def settle_loop(loop: Loop, proof: Loop, size: int, seats: int, progress: Progress) -> bool:
    """Fill in the values, the policy and the errors, or return false if sweeps prove nothing."""
    moves = loop.move_starts[size]
    exits = loop.exits[:moves]
    errors = proof.rewards[: 2 * moves : 2]
    rewards = loop.rewards[: moves * seats : seats]
    edge_starts = loop.edge_starts[: moves + 1]
    if not (
        np.isfinite(rewards[exits >= 0]).all() and np.isfinite(errors).all() and exits.max() > 0
    ):
        return False
    run = KernelRunner(progress)
    values = np.append(1.0, np.zeros(size))
    parts = blocks(0, size, size * _EDGES_A_PIECE // int(edge_starts[-1] + moves) + 1)
    longest = np.diff(edge_starts).max()
    largest = abs(rewards[exits >= 0]).max()
    # The error of a move that stays is only rounding. One that leaves has its targets' errors too.
    staying = errors[exits <= 0].max(initial=0)
    leaving = (errors[exits > 0] / exits[exits > 0]).max()

    def pieces(nodes: slice) -> list:  # type: ignore[type-arg]
        edges = _edges(loop, nodes, seats)
        return pieces_of(run, 1 + nodes.start, edges.targets.astype(np.int32), edges)

    def rounding(value: float) -> float:
        return float(staying + (longest + 8) * 2.0**-53 * (value + largest))

    def choose(nodes: slice) -> None:
        edges = _edges(loop, nodes, seats)
        places = edges.best_places(values[edges.targets], 0.0)
        loop.policy[: size * seats : seats][nodes] = loop.move_starts[nodes] + places

    try:
        layer = Layer(
            run, [p for some in each(pieces, parts) for p in some], values, slice(1, None), rounding
        )
        error = layer.on_one_thread().settle(_PRECISION, _PATIENCE) + leaving
    except Unsuited:
        return False
    if error > 50 * _PRECISION * max(layer.size, 1):
        return False
    list(each(choose, parts))
    loop.values[: size * seats : seats] = values[1:]
    proof.values[: 2 * size] = error
    return True


def _edges(loop: Loop, nodes: slice, seats: int) -> Edges:
    """Return some positions' edges. Targets count from 1, and 0 is worth 1."""
    move_starts = loop.move_starts[nodes.start : nodes.stop + 1]
    moves = slice(move_starts[0], move_starts[-1])
    starts = loop.edge_starts[moves.start : moves.stop + 1]
    own = slice(starts[0], starts[-1])
    lasts = starts[1:] - starts[0]
    chances = np.where(loop.turns[own], -loop.chances[own], loop.chances[own])
    # Each move ends with its reward, which for one that is not offered rules it out.
    rewards = np.where(loop.exits[moves] >= 0, loop.rewards[::seats][moves], -1e300)
    move_ends = np.full(len(lasts), MOVE, np.uint8)
    move_ends[move_starts[1:] - move_starts[0] - 1] = POSITION
    return Edges(
        np.insert(loop.targets[own] + np.int64(1), lasts, 0),
        np.insert(chances, lasts, rewards),
        np.insert(np.zeros(len(chances), np.uint8), lasts, move_ends),
    )
