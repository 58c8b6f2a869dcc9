"""Keeping a lone player out of dead ends: positions from which the game can never end.

A position is sure if some play from it ends the game with a chance of 1. A move strays if it gives
up a sure finish, or any chance of finishing, that its position had.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.graph.components import Array
from oddsmith.graph.graph import END, Graph
from oddsmith.graph.solve import run_kernel
from oddsmith.graph.sweep import SweepResult
from oddsmith.model.progress import Progress

Flags = NDArray[np.bool_]


class Finishing(NamedTuple):
    """Where a game can surely be finished, and the moves that give up on that needlessly."""

    is_sure: Flags  # by position
    is_straying: Flags  # by move


class _Search(NamedTuple):
    """A graph with its edges reversed. The game's end counts as one more position, the last."""

    starts: Array  # by position: where the moves that can lead to it are listed
    moves: Array
    owners: Array  # by move: its position
    is_safe: Array  # by move: whether it leads on, and only to positions that may still be sure
    safe_counts: Array  # by position
    is_sure: Array  # by position
    seen: Array  # by position: the last round that reached it
    stack: Array


def finishing_of(graph: Graph, answer: SweepResult, progress: Progress) -> Finishing:
    """Return how a solved game can be finished. A move of infinite worth is left as it is."""
    count = len(graph.positions)
    sizes = np.diff(graph.edge_starts)
    owners = np.repeat(np.arange(count), np.diff(graph.move_starts))
    moves = np.repeat(np.arange(len(owners)), sizes)
    targets = np.where(graph.targets == END, count, graph.targets)

    def has_outcome(is_wanted: Flags) -> Flags:
        return np.bincount(moves[is_wanted], minlength=len(owners)) > 0

    is_safe = has_outcome(targets != owners[moves])
    search = _Search(
        starts=np.append(0, np.cumsum(np.bincount(targets, minlength=count + 1))),
        moves=moves[np.argsort(targets, kind="stable")],
        owners=owners,
        is_safe=is_safe.astype(np.int8),
        safe_counts=np.bincount(owners[is_safe], minlength=count),
        is_sure=np.ones(count + 1, np.int8),
        seen=np.zeros(count + 1, np.int64),
        stack=np.zeros(count + 1, np.int64),
    )
    run_kernel(_find_sure, (search,), len(targets), progress)

    is_sure = search.is_sure > 0
    can_end = np.append(answer.can_end > 0, True)
    risks = is_sure[owners] & has_outcome(~is_sure[targets])
    gives_up = can_end[owners] & (sizes > 0) & ~has_outcome(can_end[targets])
    is_infinite = has_outcome(np.isinf(np.append(answer.values, 0))[targets])
    return Finishing(is_sure[:-1], (risks | gives_up) & ~is_infinite)


def _find_sure(search: _Search) -> None:
    """Drop the positions from which safe moves cannot end the game, until there are none."""
    end = len(search.seen) - 1
    stack = search.stack
    for round_ in range(1, end + 2):
        stack[0] = end
        height = 1
        while height:
            height -= 1
            node = stack[height]
            for place in range(search.starts[node], search.starts[node + 1]):
                owner = search.owners[search.moves[place]]
                if search.is_safe[search.moves[place]] and search.seen[owner] != round_:
                    search.seen[owner], stack[height] = round_, owner
                    height += 1

        for node in range(end):
            if search.is_sure[node] and search.seen[node] != round_:
                search.is_sure[node] = 0
                stack[height] = node
                height += 1
        if not height:
            return
        while height:
            height -= 1
            node = stack[height]
            for place in range(search.starts[node], search.starts[node + 1]):
                move = search.moves[place]
                owner = search.owners[move]
                search.safe_counts[owner] -= search.is_safe[move]
                search.is_safe[move] = 0
                if search.is_sure[owner] and not search.safe_counts[owner]:
                    search.is_sure[owner] = 0
                    stack[height] = owner
                    height += 1
