"""The graph of a game: its positions, their moves, and each move's outcomes.

An outcome is also called an edge. It has a target, which is the position that it leads to, and a
kind, which holds its chance, its gain and any winners. The arrays are in compressed sparse row
form: `move_starts` indexes the moves, and `edge_starts` the outcomes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.graph.components import Links
from oddsmith.graph.moves import GameMove
from oddsmith.graph.schema import POOL, Position, Schema
from oddsmith.model.errors import TooLarge
from oddsmith.model.machine import in_bytes

Indices = NDArray[np.int32]
Numbers = NDArray[Any]

END, PAST_LIMIT = -1, -2  # targets for the end of the game, and for passing a field's limit
MOST_POSITIONS = 30_000_000


def spans(starts: Numbers, counts: Numbers) -> Numbers:
    """Return the ranges with these starts and lengths, concatenated."""
    shifts = np.repeat(starts - np.cumsum(counts) + counts, counts)
    return np.asarray(shifts + np.arange(counts.sum()))


def starts_of(counts: Numbers) -> Indices:
    """Return where runs of these lengths start, and then where the last one ends."""
    return np.append(0, np.cumsum(counts)).astype(np.int32)


@dataclass
class Graph:
    """Positions are numbered from 0, the root. Moves are in the order that the game lists them.

    A move with no outcomes is one that is not offered, since it could pass a field's limit.
    """

    positions: NDArray[np.int64]
    move_starts: Indices  # by position, and one more
    edge_starts: Indices  # by move, and one more
    targets: Indices  # by outcome
    kind_numbers: Indices  # by outcome
    kinds: list[tuple[int, ...]]  # see `Kind`
    find: Callable[[Position], int | None]
    slots: NDArray[np.int64] | None = None  # a hash table of the positions, if a kernel found them

    @property
    def links(self) -> Links:
        """Its shape alone."""
        return Links(self.move_starts, self.edge_starts, self.targets)

    @property
    def owners(self) -> Numbers:
        """By outcome: the position that it comes from."""
        sizes = np.diff(self.edge_starts[self.move_starts])
        return np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)

    @property
    def chances(self) -> Numbers:
        """By outcome: its chance."""
        return np.array([kind[0] / kind[1] for kind in self.kinds])[self.kind_numbers]

    def edges_of(self, nodes: Numbers) -> tuple[Numbers, Numbers]:
        """Return the outcomes of some positions, and how many each position has."""
        starts = self.edge_starts[self.move_starts[nodes]]
        counts = self.edge_starts[self.move_starts[nodes + 1]] - starts
        return spans(starts, counts), counts

    def moves_of(self, nodes: Numbers) -> tuple[Numbers, Numbers]:
        """Return the moves of some positions, and how many each position has."""
        counts = self.move_starts[nodes + 1] - self.move_starts[nodes]
        return spans(self.move_starts[nodes], counts), counts

    def copies(self, nodes: Numbers, targets: Numbers) -> "Graph":
        """Return a graph of copies of some positions, whose outcomes lead to other targets."""
        moves, widths = self.moves_of(nodes)
        sizes = self.edge_starts[moves + 1] - self.edge_starts[moves]
        kind_numbers = self.kind_numbers[self.edges_of(nodes)[0]]
        shape = starts_of(widths), starts_of(sizes), targets.astype(np.int32)
        return Graph(self.positions[nodes], *shape, kind_numbers, self.kinds, lambda _: None)

    def position(self, node: int) -> Position:
        """Return a position by its number."""
        return tuple(self.positions[node].tolist())

    def moves(self, node: int) -> range:
        """Return the numbers of a position's moves."""
        return range(self.move_starts.item(node), self.move_starts.item(node + 1))

    def edges(self, move: int) -> slice:
        """Return where a move's outcomes are."""
        return slice(self.edge_starts.item(move), self.edge_starts.item(move + 1))

    def is_offered(self, move: int) -> bool:
        """Return whether a move keeps within the limits."""
        return bool(self.edge_starts[move] < self.edge_starts[move + 1])

    def offered(self, node: int, moves: Sequence[GameMove]) -> dict[GameMove, int]:
        """Return the numbers of those of a position's legal moves that keep within the limits."""
        numbered = zip(moves, self.moves(node), strict=True)
        return {move: number for move, number in numbered if self.is_offered(number)}

    def withdraw_moves_past_limits(self) -> bool:
        """Remove the outcomes of each move that could pass a limit. Return whether any could.

        That includes a move that could lead to a position in which every move is withdrawn.
        """
        if self.targets.min() != PAST_LIMIT:
            return False
        passes = np.zeros(len(self.positions) + 2, bool)  # the last two serve the negative targets
        passes[PAST_LIMIT], count = True, 0
        while passes.sum() > count:
            count = int(passes.sum())
            withdrawn = np.logical_or.reduceat(passes[self.targets], self.edge_starts[:-1])
            passes[:-2] = np.logical_and.reduceat(withdrawn, self.move_starts[:-1])
        sizes = np.diff(self.edge_starts)
        kept = np.repeat(~withdrawn, sizes)
        self.targets, self.kind_numbers = self.targets[kept], self.kind_numbers[kept]
        np.cumsum(sizes * ~withdrawn, out=self.edge_starts[1:])
        return True


class TooManyPositions(TooLarge):
    """A search that had to stop."""

    ran_out_of_room = True  # false if it stopped because the game seems to have no end


class SearchLimit(NamedTuple):
    """The size at which to stop a search in favour of another solver, if that `applies`."""

    positions: int
    outcomes: int
    applies: Callable[[], bool]


class OverBudget(Exception):
    """A search that was stopped in favour of another solver."""


def too_many(schema: Schema, positions: NDArray[np.int64], why: str) -> TooManyPositions:
    """Return the error for a search that had to stop, naming the field that grew the most."""
    early = positions[: len(positions) // 2 + 1]
    growth = {}
    for column in schema.columns:
        part = slice(column.start, column.start + column.length + (column.kind == POOL))
        before, after = (
            max(int(p[:, part].max(initial=0)), -int(p[:, part].min(initial=0)))
            for p in (early, positions)
        )
        growth[column.name] = after - before, after
    name = max(growth, key=growth.__getitem__, default="")
    if not name or not growth[name][0]:
        return TooManyPositions(
            f"{why} Make the game smaller, or drop a field that play does not need."
        )
    return TooManyPositions(
        f"{why} The field {name} keeps growing, and has reached {growth[name][1]:,}. "
        f"If it has no end, bound it with `{schema.with_limit(name)}`."
    )


def over_the_limit(most: int) -> str:
    """Return why a search stopped at the limit on positions."""
    return f"This game has over {most:,} positions; --max-positions raises that limit."


def out_of_memory(count: int, needed: float) -> str:
    """Return why a search stopped short of the limit."""
    return (
        f"This game has over {count:,} positions, and needs more than {in_bytes(needed)} of "
        "memory, which this machine does not have free."
    )
