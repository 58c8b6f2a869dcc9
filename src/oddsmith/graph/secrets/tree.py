"""Every history of a game for two, in stretches that can each be solved alone.

A stretch starts wherever the past has stopped mattering: however the players came there, the
position is the same, or is drawn afresh with the same chances, as when new hands are dealt.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from flint import fmpq
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from oddsmith.graph.components import Links
from oddsmith.graph.graph import END, Graph, Numbers, starts_of
from oddsmith.graph.secrets.decisions import Decisions
from oddsmith.graph.secrets.views import MOVER, OTHER
from oddsmith.graph.solve import components_of
from oddsmith.model.errors import TooLarge
from oddsmith.model.rules import Options

MOST_HISTORIES = 3_000_000
_MOST_SEQUENCES = 400_000  # of one stretch
_BATCH = 4000  # moves of small stretches that are solved as one programme

Deal = tuple[tuple[int, fmpq], ...]  # the positions that a stretch can start in, with their chances


class _Level(NamedTuple):
    """Some histories. Side 0 is the player who moves first in their stretch."""

    nodes: Numbers
    stretches: Numbers
    depths: Numbers
    sides: Numbers  # of the mover
    first_knows: Numbers  # a number for all that side 0 has seen and done
    second_knows: Numbers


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
        unfolding = _Unfolding(decisions, options)
        found, targets = unfolding.run()
        unsorted = decisions.short.copies(found.nodes, targets)
        batches, is_loop = _batches(unsorted, found, options)
        order = np.lexsort((found.depths, batches[found.stretches]))
        numbers = np.append(np.argsort(order), END)
        self.nodes, self.stretches, self.depths, self.sides, *knows = (a[order] for a in found)
        self.graph = graph = decisions.short.copies(
            self.nodes, numbers[targets[unsorted.edges_of(order)[0]]]
        )
        self.moves, widths = decisions.short.moves_of(self.nodes)
        """By move: the one of `Decisions.short`."""
        self.movers = np.repeat(np.arange(len(order)), widths)
        """By move: its history."""

        _, firsts, which = np.unique(np.choose(self.sides, knows), True, True)
        self.firsts = np.sort(firsts)
        """By situation: its first history."""
        self.situations = np.searchsorted(self.firsts, firsts)[which]
        offers = decisions.offer_numbers[self.nodes]
        for odd in np.flatnonzero(offers != offers[self.firsts][self.situations])[:1]:
            raise decisions.unseen_legality(
                self.nodes[self.firsts[self.situations[odd]]], self.nodes[odd]
            )
        self.sequence_starts = starts_of(widths[self.firsts])
        places = np.arange(len(self.moves)) - graph.move_starts[self.movers]
        self.sequences = self.sequence_starts[self.situations[self.movers]] + places
        """By move."""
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

    def _trace(self, decisions: Decisions, dealt: dict[int, fmpq], order: Numbers) -> None:
        """Note how each history came about."""
        graph, count = self.graph, len(order)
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
        for edges in np.split(
            inner, np.flatnonzero(np.diff(self.depths[graph.targets[inner]])) + 1
        ):
            parents, children = self.movers[moves[edges]], graph.targets[edges]
            self.lasts[children] = self.lasts[parents]
            self.lasts[children, self.sides[parents]] = self.sequences[moves[edges]]
            self.descents.append((edges, parents))

    def parts(self, nodes: slice) -> tuple[slice, slice, slice, slice]:
        """Return the moves, outcomes, situations and sequences of some whole layers."""
        graph, ends = self.graph, [nodes.start, nodes.stop]
        moves, situations = graph.move_starts[ends], np.searchsorted(self.firsts, ends)
        found = moves, graph.edge_starts[moves], situations, self.sequence_starts[situations]
        return tuple(slice(*each.tolist()) for each in found)  # type: ignore[return-value]


class _Unfolding:
    """Finds the histories, a move at a time in all the stretches that are known so far."""

    def __init__(self, decisions: Decisions, options: Options) -> None:
        self._decisions, self._options, self._short = decisions, options, decisions.short
        self._marks = np.random.default_rng(0).integers(2**63, size=len(self._short.targets))
        self._deals, self._deal_numbers = list[Deal](), dict[Deal, int]()
        self._by_mark = dict[int, int]()
        self._roots = dict[int, dict[int, int]]()  # by deal and position: the history
        self.chances = dict[int, fmpq]()
        """By history that starts a stretch."""
        self._count = self._known = 0  # histories, and numbers for what is known

    def run(self) -> tuple[_Level, Numbers]:
        """Return the histories, and where each of their outcomes leads."""
        levels, targets = [self._started([0])], []
        while len(levels[-1].nodes):
            level, later = self._after(levels[-1])
            levels.append(level)
            targets.append(later)
            if self._count > 100_000:
                self._options.progress("Finding the histories", None)
            if level.depths.max(initial=0) > 3 * len(self._short.positions) + 10:
                raise self.too_many("endless histories")
        return _Level(*map(np.concatenate, zip(*levels, strict=True))), np.concatenate(targets)

    def too_many(self, how_many: str) -> TooLarge:
        """Return the error for a game that is too large."""
        mend = "Use fewer cards, dice or moves, or show the secrets and clear them between rounds."
        if self._decisions.has_loops:
            mend = "Play can come back to a position while something is hidden: limit such moves."
        return TooLarge(f"This game has {how_many} between the times when all is known. {mend}")

    def _numbered(self, keys: Numbers) -> Numbers:
        distinct, which = np.unique(keys, return_inverse=True)
        self._known += len(distinct)
        return which + (self._known - len(distinct))

    def _started(self, deals: list[int]) -> _Level:
        """Return the first histories of new stretches. A deal of one position has its number."""
        positions, rows = len(self._short.positions), list[tuple[int, int]]()
        for deal in deals:
            chances = self._deals[deal - positions] if deal >= positions else ((deal, fmpq(1)),)
            self._roots[deal] = {}
            for node, chance in chances:
                self._roots[deal][node], self.chances[self._count] = self._count, chance
                rows.append((node, len(self._roots) - 1))
                self._count += 1
        nodes, stretches = np.array(rows, np.int64).reshape(-1, 2).T
        knows = (
            self._numbered(stretches * positions + view[nodes]) for view in self._decisions.views
        )
        return _Level(nodes, stretches, 0 * nodes, 0 * nodes, *knows)

    def _after(self, level: _Level) -> tuple[_Level, Numbers]:
        short, views = self._short, self._decisions.views
        moves, widths = short.moves_of(level.nodes)
        sizes = short.edge_starts[moves + 1] - short.edge_starts[moves]
        if self._count + sizes.sum() / 4 > (most := self._options.max_positions or MOST_HISTORIES):
            raise self.too_many(f"over {most:,} histories")
        edges = short.edges_of(level.nodes)[0]
        targets = short.targets[edges].astype(np.int64)
        live = np.flatnonzero(targets >= 0)
        played, edges, nodes = (
            np.repeat(np.arange(len(moves)), sizes)[live],
            edges[live],
            targets[live],
        )
        parents = np.repeat(np.arange(len(widths)), widths)[played]
        places = moves[played] - short.move_starts[level.nodes[parents]]
        sides, knows = level.sides[parents] ^ self._decisions.turned[edges], []
        for side, known in enumerate(level[-2:]):
            done = (level.sides[parents] == side) * (places + 1)
            seen = 2 * views[np.where(sides == side, MOVER, OTHER), nodes] + (sides == side)
            before = (known[parents] - known.min()) * (widths.max() + 1) + done
            knows.append(self._numbered(before * 2 * len(short.positions) + seen))

        deals = self._deals_of(knows, played, edges)
        goes_on = deals < 0
        targets[live[goes_on]] = self._count + np.arange(goes_on.sum())
        self._count += int(goes_on.sum())
        later = nodes, level.stretches[parents], level.depths[parents] + 1, sides, *knows
        started = self._started(
            [d for d in np.unique(deals[~goes_on]).tolist() if d not in self._roots]
        )
        cuts = zip(deals[~goes_on].tolist(), nodes[~goes_on].tolist(), strict=True)
        targets[live[~goes_on]] = [self._roots[deal][node] for deal, node in cuts]
        joined = (np.append(own[goes_on], new) for own, new in zip(later, started, strict=True))
        return _Level(*joined), targets

    def _deals_of(self, knows: list[Numbers], played: Numbers, edges: Numbers) -> Numbers:
        """Return for each outcome the deal of the stretch that it starts, or -1."""
        if not len(edges):
            return edges
        # Histories belong together if either player could take one for the other.
        first, second = (known - knows[0].min() for known in knows)
        links = sparse.coo_array(
            (np.ones(len(first), bool), (first, second)), (second.max() + 1,) * 2
        )
        count, together = connected_components(links, directed=False)
        together = together[first].astype(np.int64)
        keys = together * (played[-1] + 1) + played
        order = np.argsort(keys, kind="stable")
        edges, starts = edges[order], np.flatnonzero(np.diff(keys[order], prepend=-1))
        ends = np.append(starts[1:], len(edges))
        deals = self._short.targets[edges[starts]].astype(np.int64)
        several = np.flatnonzero(ends - starts > 1)
        # Sums of random marks tell the same outcomes of a move again, to save working them out.
        marks, examples, which = np.unique(
            np.add.reduceat(self._marks[edges], starts)[several], True, True
        )
        for mark, example in zip(marks.tolist(), several[examples].tolist(), strict=True):
            if mark not in self._by_mark:
                self._by_mark[mark] = self._deal(edges[starts[example] : ends[example]])
        deals[several] = np.array([self._by_mark[mark] for mark in marks.tolist()], np.int64)[which]
        owners, agreed = together[order[starts]], np.zeros(count, np.int64)
        agreed[owners] = deals
        agreed[owners[agreed[owners] != deals]] = -1
        return np.asarray(agreed[together])

    def _deal(self, edges: Numbers) -> int:
        chances = self._decisions.chances[edges]
        deal = tuple(zip(self._short.targets[edges].tolist(), chances / chances.sum(), strict=True))
        if self._deal_numbers.setdefault(deal, len(self._deals)) == len(self._deals):
            self._deals.append(deal)
        return len(self._short.positions) + self._deal_numbers[deal]


def _batches(graph: Graph, found: _Level, options: Options) -> tuple[Numbers, Numbers]:
    """Return by stretch the number of its group, and whether it lies on a loop."""
    count, is_cut = found.stretches.max() + 1, np.append(found.depths == 0, False)[graph.targets]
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
