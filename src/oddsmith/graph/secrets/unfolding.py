"""Finding every history of a game for two, in stretches (subgames) that can each be solved alone.

A stretch starts wherever the past has stopped mattering: however the players came there, the
position is the same, or is drawn afresh with the same chances, as when new hands are dealt.
"""

from typing import NamedTuple

import numpy as np
from flint import fmpq
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from oddsmith.graph.graph import Numbers
from oddsmith.graph.secrets.decisions import Decisions
from oddsmith.graph.secrets.views import MOVER, OTHER
from oddsmith.model.errors import TooLarge
from oddsmith.model.rules import Options

MOST_HISTORIES = 3_000_000

Deal = tuple[tuple[int, fmpq], ...]  # the positions that a stretch can start in, with their chances


class Level(NamedTuple):
    """Some histories. Side 0 is the player who moves first in their stretch."""

    nodes: Numbers
    stretches: Numbers
    depths: Numbers
    sides: Numbers  # of the mover
    first_knows: Numbers  # a number for all that side 0 has seen and done
    second_knows: Numbers


class Unfolding:
    """Finds the histories, a move at a time in all the stretches that are known so far."""

    def __init__(self, decisions: Decisions, options: Options) -> None:
        self._decisions = decisions
        self._options = options
        self._short = decisions.short
        self._deals = list[Deal]()
        self._deal_numbers = dict[Deal, int]()
        self._deal_of_edges = dict[bytes, int]()
        self._roots = dict[int, dict[int, int]]()  # by deal and position: the history
        self.chances = dict[int, fmpq]()
        """By history that starts a stretch."""
        self._count = self._known = 0  # histories, and numbers for what is known

    def run(self) -> tuple[Level, Numbers]:
        """Return the histories, and where each of their outcomes leads."""
        levels = [self._started([0])]
        targets = []
        while len(levels[-1].nodes):
            level, later = self._after(levels[-1])
            levels.append(level)
            targets.append(later)
            if self._count > 100_000:
                self._options.progress("Finding the histories", None)
            if level.depths.max(initial=0) > 3 * len(self._short.positions) + 10:
                raise self.too_many("endless histories")
        return Level(*map(np.concatenate, zip(*levels, strict=True))), np.concatenate(targets)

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

    def _started(self, deals: list[int]) -> Level:
        """Return the first histories of new stretches. A deal of one position has its number."""
        positions = len(self._short.positions)
        rows = list[tuple[int, int]]()
        for deal in deals:
            chances = self._deals[deal - positions] if deal >= positions else ((deal, fmpq(1)),)
            self._roots[deal] = {}
            for node, chance in chances:
                self._roots[deal][node] = self._count
                self.chances[self._count] = chance
                rows.append((node, len(self._roots) - 1))
                self._count += 1
        nodes, stretches = np.array(rows, np.int64).reshape(-1, 2).T
        knows = (
            self._numbered(stretches * positions + view[nodes]) for view in self._decisions.views
        )
        return Level(nodes, stretches, 0 * nodes, 0 * nodes, *knows)

    def _after(self, level: Level) -> tuple[Level, Numbers]:
        short = self._short
        views = self._decisions.views
        moves, widths = short.moves_of(level.nodes)
        sizes = short.edge_starts[moves + 1] - short.edge_starts[moves]
        if self._count + sizes.sum() / 4 > (most := self._options.max_positions or MOST_HISTORIES):
            raise self.too_many(f"over {most:,} histories")
        edges = short.edges_of(level.nodes)[0]
        targets = short.targets[edges].astype(np.int64)
        live = np.flatnonzero(targets >= 0)
        played = np.repeat(np.arange(len(moves)), sizes)[live]
        edges = edges[live]
        nodes = targets[live]
        parents = np.repeat(np.arange(len(widths)), widths)[played]
        places = moves[played] - short.move_starts[level.nodes[parents]]
        sides = level.sides[parents] ^ self._decisions.turned[edges]
        knows = []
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
        return Level(*joined), targets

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
        edges = edges[order]
        starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        deals = self._deals_of_runs(edges, starts)
        owners = together[order[starts]]
        agreed = np.zeros(count, np.int64)
        agreed[owners] = deals
        agreed[owners[agreed[owners] != deals]] = -1
        return np.asarray(agreed[together])

    def _deals_of_runs(self, edges: Numbers, starts: Numbers) -> Numbers:
        """Return the deal of each run of outcomes. Many runs are alike, and are dealt only once."""
        lengths = np.diff(starts, append=len(edges))
        deals = self._short.targets[edges[starts]].astype(np.int64)
        for length in np.unique(lengths[lengths > 1]).tolist():
            chosen = np.flatnonzero(lengths == length)
            runs = np.sort(edges[starts[chosen, None] + np.arange(length)], axis=1)
            keys = runs.view(f"V{runs.itemsize * length}").ravel().tolist()
            for key in keys:
                if key not in self._deal_of_edges:
                    self._deal_of_edges[key] = self._deal(np.frombuffer(key, runs.dtype))
            deals[chosen] = [self._deal_of_edges[key] for key in keys]
        return deals

    def _deal(self, edges: Numbers) -> int:
        chances = self._decisions.chances[edges]
        deal = tuple(zip(self._short.targets[edges].tolist(), chances / chances.sum(), strict=True))
        if self._deal_numbers.setdefault(deal, len(self._deals)) == len(self._deals):
            self._deals.append(deal)
        return len(self._short.positions) + self._deal_numbers[deal]
