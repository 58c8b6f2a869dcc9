"""The histories of a game for two, laid out in the order in which they are solved.

A stretch is a subgame: the histories between two points at which the past stops mattering. A layer
is the histories of one depth in a group of stretches. Side 0 is the player who moves first in a
stretch.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from flint import fmpq

from oddsmith.graph.components import Links
from oddsmith.graph.graph import END, Graph, Numbers, starts_of
from oddsmith.graph.secrets.decisions import Decisions
from oddsmith.graph.secrets.unfolding import Level, Unfolding
from oddsmith.graph.solve import components_of
from oddsmith.model.rules import Options

_MOST_SEQUENCES = 400_000  # of one stretch
_BATCH = 4000  # moves of small stretches that are solved as one programme


class Group(NamedTuple):
    """Stretches that are solved together, as their histories by depth."""

    layers: list[slice]
    is_loop: bool  # whether they lead to each other

    @property
    def nodes(self) -> slice:
        """All their histories."""
        return slice(self.layers[0].start, self.layers[-1].stop)


class Tree:
    """The histories are the positions of `graph`. A group leads only to itself and to later ones.

    A situation is the histories that a mover cannot tell apart, and a sequence is one of its moves.
    """

    def __init__(self, decisions: Decisions, options: Options) -> None:
        unfolding = Unfolding(decisions, options)
        found, targets = unfolding.run()
        unsorted = decisions.short.copies(found.nodes, targets)
        batches, is_loop = _batches(unsorted, found, options)
        order = np.lexsort((found.depths, batches[found.stretches]))
        numbers = np.append(np.argsort(order), END)
        self.nodes, self.stretches, self.depths, self.sides, *knows = (a[order] for a in found)
        edges, _ = unsorted.edges_of(order)
        self.graph = decisions.short.copies(self.nodes, numbers[targets[edges]])
        self.moves, widths = decisions.short.moves_of(self.nodes)
        """By move: the one of `Decisions.short`."""
        self.movers = np.repeat(np.arange(len(order)), widths)
        """By move: its history."""

        self._find_situations(decisions, np.choose(self.sides, knows), widths)
        largest = np.bincount(self.stretches[self.firsts], widths[self.firsts]).max()
        if largest > _MOST_SEQUENCES and not options.max_positions:
            raise unfolding.too_many(f"{largest:,.0f} different choices")
        self._trace(decisions, unfolding.chances, order)

        keys = batches[self.stretches] * (self.depths.max() + 1) + self.depths
        self.groups = list[Group]()
        for start, end in pairwise([*np.unique(keys, return_index=True)[1].tolist(), len(keys)]):
            if not self.depths[start]:
                self.groups.append(Group([], bool(is_loop[self.stretches[start]])))
            self.groups[-1].layers.append(slice(start, end))

    def _find_situations(self, decisions: Decisions, known: Numbers, widths: Numbers) -> None:
        _, firsts, which = np.unique(known, return_index=True, return_inverse=True)
        self.firsts = np.sort(firsts)
        """By situation: its first history."""
        self.situations = np.searchsorted(self.firsts, firsts)[which]
        """By history."""
        offers = decisions.offer_numbers
        alike = self.nodes[self.firsts][self.situations]
        for odd in np.flatnonzero(offers[self.nodes] != offers[alike])[:1]:
            raise decisions.unseen_legality(alike[odd], self.nodes[odd])
        self.sequence_starts = starts_of(widths[self.firsts])
        """By situation, and one more."""
        places = np.arange(len(self.moves)) - self.graph.move_starts[self.movers]
        self.sequences = self.sequence_starts[self.situations[self.movers]] + places
        """By move."""

    def _trace(self, decisions: Decisions, dealt: dict[int, fmpq], order: Numbers) -> None:
        """Note how each history came about."""
        graph = self.graph
        count = len(order)
        self.turned = decisions.turned[graph.kind_numbers]
        """By outcome."""
        self.is_cut = np.append(self.depths == 0, False)[graph.targets]
        """By outcome: whether it starts a stretch."""
        self.lasts = np.full((count, 2), -1)
        """By history and side: the last sequence that was played, or -1."""
        self.dealt = np.array([dealt[each] for each in order[self.depths == 0].tolist()], object)
        """The chances of the histories that start stretches."""
        inner = np.flatnonzero(~self.is_cut & (graph.targets >= 0))
        moves = np.repeat(np.arange(len(self.moves)), np.diff(graph.edge_starts))
        self.descents = list[tuple[Numbers, Numbers]]()
        """For each depth after the first: the outcomes that lead to it, and their histories."""
        inner = inner[np.argsort(self.depths[graph.targets[inner]], kind="stable")]
        deeper = np.flatnonzero(np.diff(self.depths[graph.targets[inner]])) + 1
        for edges in np.split(inner, deeper):
            parents = self.movers[moves[edges]]
            children = graph.targets[edges]
            self.lasts[children] = self.lasts[parents]
            self.lasts[children, self.sides[parents]] = self.sequences[moves[edges]]
            self.descents.append((edges, parents))

    def parts(self, nodes: slice) -> tuple[slice, slice, slice, slice]:
        """Return the moves, outcomes, situations and sequences of some whole layers."""
        graph = self.graph
        ends = [nodes.start, nodes.stop]
        moves = graph.move_starts[ends]
        situations = np.searchsorted(self.firsts, ends)
        found = moves, graph.edge_starts[moves], situations, self.sequence_starts[situations]
        return tuple(slice(*each.tolist()) for each in found)  # type: ignore[return-value]


def _batches(graph: Graph, found: Level, options: Options) -> tuple[Numbers, Numbers]:
    """Return by stretch the number of its group, and whether it lies on a loop."""
    count = found.stretches.max() + 1
    is_cut = np.append(found.depths == 0, False)[graph.targets]
    pairs = found.stretches[graph.owners[is_cut]] * count + found.stretches[graph.targets[is_cut]]
    sources, targets = np.divmod(np.unique(pairs), count)
    starts = starts_of(np.bincount(sources, minlength=count))
    links = Links(np.arange(count + 1, dtype=np.int32), starts, targets.astype(np.int32))
    components = components_of(links, options.progress)
    heights, is_loop = np.zeros(count, np.int64), np.zeros(count, bool)
    for members in np.split(components.order, np.flatnonzero(components.is_last)[:-1] + 1):
        later = np.concatenate([targets[starts[each] : starts[each + 1]] for each in members])
        is_loop[members] = not heights[later].all()
        heights[members] = heights[later].max(initial=0) + 1
    order = np.lexsort((is_loop, -heights))
    sizes = np.bincount(found.stretches, np.diff(graph.move_starts)) * ~is_loop
    marks = np.column_stack([heights[order], is_loop[order], np.cumsum(sizes[order]) // _BATCH])
    batches = np.zeros(count, np.int64)
    batches[order[1:]] = np.cumsum(np.diff(marks, axis=0).any(axis=1))
    return batches, is_loop
