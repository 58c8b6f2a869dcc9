"""The best reply to a policy, in the tree of histories of a game with secrets for two.

A situation is the histories that the mover cannot tell apart, and a sequence is one of its moves. A
policy gives each sequence's chance, and a plan the product of a player's own chances up to it.
Stretches (subgames) are solved in groups, as `tree` lays them out.
"""

from typing import Any

import numpy as np
from flint import fmpq
from scipy import sparse
from scipy.sparse.linalg import spsolve

from oddsmith.graph.graph import Numbers
from oddsmith.graph.secrets.decisions import Decisions
from oddsmith.graph.secrets.tree import Group, Tree

EQUAL = 1e-13  # as a share of the largest gain
UNDISCOUNTED = 1 - 1e-15  # which is enough to make endless play worth 0
_SLIGHT_DISCOUNT = 1 - 1e-8  # a discount that floats can tell from none


class Replies:
    """What each player could get, in floats or fractions, if the other kept to `policy`."""

    def __init__(self, decisions: Decisions, tree: Tree, is_exact: bool) -> None:
        self._tree = tree
        graph = tree.graph
        kind = object if is_exact else float
        zero: Any = fmpq() if is_exact else 0.0
        self._zero = zero
        self.chances = decisions.chances.astype(kind)[graph.kind_numbers]
        """By outcome."""
        self.rewards = decisions.rewards.astype(kind)[tree.moves]
        """By move."""
        self.size = float(abs(decisions.rewards).max()) or 1.0
        self._tolerance = 0 if is_exact else EQUAL * self.size
        self.reach = np.full(len(tree.nodes), zero, kind)
        """By history: the chance of the luck that leads to it, from the start of its stretch."""
        self.reach[tree.depths == 0] = tree.dealt
        for edges, parents in tree.descents:
            self.reach[graph.targets[edges]] = self.reach[parents] * self.chances[edges]
        self.policy = np.full(tree.sequence_starts[-1], zero, kind)
        """By sequence: the chance of its move. A situation with none gets its best reply."""
        self.values = np.full((len(tree.nodes) + 1, 2), zero, kind)
        """By history, and last for the end: what the mover and the other each get by replying."""
        self.worths = self.policy.copy()
        """By sequence: what its move is worth, for all that the mover can infer."""
        self.best = np.zeros(len(tree.firsts), np.int64)
        """By situation: the place of the first best reply."""
        self.is_guess = np.zeros(len(tree.firsts), bool)
        """By situation: whether the other never comes there, so that their moves tell nothing."""
        self._plans = np.append(self.policy, zero + 1)

    def plans_of(self, group: Group, policy: Numbers, plans: Numbers) -> None:
        """Fill in a group's plans from a policy. They end with a 1, for the empty sequences."""
        tree = self._tree
        for layer in group.layers:
            _, _, situations, sequences = tree.parts(layer)
            firsts = tree.firsts[situations]
            before = plans[tree.lasts[firsts, tree.sides[firsts]]]
            widths = np.diff(tree.sequence_starts[situations.start : situations.stop + 1])
            plans[sequences] = np.repeat(before, widths) * policy[sequences]

    def reply(self, group: Group) -> None:
        """Find a group's best replies, given those of the later groups."""
        self.sweep(group)
        if not group.is_loop or not self._tolerance:
            return
        # This is policy iteration. A slight discount first shows where stalling for ever pays.
        for discount in (_SLIGHT_DISCOUNT, UNDISCOUNTED):
            kept = None
            while True:
                self.evaluate(group, self._as_policy(group), discount)
                total = (self.reach[group.layers[0]] @ self.values[group.layers[0]]).sum()
                if kept and total <= kept[0] + self._tolerance:
                    break
                kept = total, self.values[group.nodes].copy(), self.best.copy()
                self.sweep(group)
            _, self.values[group.nodes], self.best = kept

    def sweep(self, group: Group) -> None:
        """Go once through a group from its last layer, given the values of later stretches."""
        self.plans_of(group, self.policy, self._plans)
        for layer in reversed(group.layers):
            self._sweep_layer(layer)

    def _sweep_layer(self, nodes: slice) -> None:
        tree = self._tree
        graph = self._tree.graph
        moves, edges, situations, sequences = tree.parts(nodes)
        later = self.values[graph.targets[edges, None], tree.turned[edges, None] ^ [0, 1]]
        worths = np.add.reduceat(
            later * self.chances[edges, None], graph.edge_starts[moves] - edges.start
        )
        worths += self.rewards[moves, None] * [1, -1]

        own = tree.situations[nodes] - situations.start
        others = tree.lasts[nodes][np.arange(nodes.stop - nodes.start), 1 - tree.sides[nodes]]
        weights = self.reach[nodes] * self._plans[others]
        self.is_guess[situations] = is_guess = self._sums(own, weights) == 0
        weights = np.where(is_guess[own], self.reach[nodes], weights)
        beliefs = weights / self._sums(own, weights)[own]
        played = tree.sequences[moves] - sequences.start
        self.worths[sequences] = means = self._sums(
            played, beliefs[tree.movers[moves] - nodes.start] * worths[:, 0]
        )

        starts = tree.sequence_starts[situations] - sequences.start
        least = np.repeat(
            np.maximum.reduceat(means, starts) - self._tolerance, np.diff(starts, append=len(means))
        )
        best = np.minimum.reduceat(
            np.where(means >= least, np.arange(len(means)), len(means)), starts
        )
        self.best[situations], policy = best - starts, self.policy[sequences]
        policy[best[np.add.reduceat(policy, starts) == 0]] = self._zero + 1
        firsts = graph.move_starts[nodes] - moves.start
        self.values[nodes, 0] = worths[firsts + (best - starts)[own], 0]
        self.values[nodes, 1] = np.add.reduceat(policy[played] * worths[:, 1], firsts)

    def _sums(self, keys: Numbers, terms: Numbers) -> Numbers:
        sums = np.full(keys.max() + 1, self._zero, terms.dtype)
        np.add.at(sums, keys, terms)
        return sums

    def _as_policy(self, group: Group) -> Numbers:
        situations = self._tree.parts(group.nodes)[2]
        policy = np.zeros(len(self.policy))
        policy[self._tree.sequence_starts[situations] + self.best[situations]] = 1
        return policy

    def evaluate(self, group: Group, replying: Numbers, discount: float = UNDISCOUNTED) -> None:
        """Set a loop's values to those of a policy against `policy`, with each round discounted."""
        tree = self._tree
        nodes = group.nodes
        moves, edges, _, _ = tree.parts(nodes)
        sizes = np.diff(tree.graph.edge_starts[moves.start : moves.stop + 1])
        made = np.column_stack([each[tree.sequences[moves]] for each in (replying, self.policy)])
        owners = 2 * (tree.movers[moves, None] - nodes.start) + [0, 1]
        count = 2 * (nodes.stop - nodes.start)
        targets = tree.graph.targets[edges]
        columns = tree.turned[edges, None] ^ [0, 1]
        weights = np.repeat(made, sizes, axis=0) * self.chances[edges, None]
        rows = np.repeat(owners, sizes, axis=0)
        stays = (targets >= 0) & (targets < nodes.stop)
        constants = np.bincount(
            owners.ravel(), (made * self.rewards[moves, None] * [1, -1]).ravel(), count
        )
        leaving = (weights * self.values[targets[:, None], columns])[~stays]
        constants += np.bincount(rows[~stays].ravel(), leaving.ravel(), count)
        places = (
            rows[stays].ravel(),
            (2 * (targets[:, None] - nodes.start) + columns)[stays].ravel(),
        )
        weights[tree.is_cut[edges]] *= discount
        onward = sparse.csc_array((weights[stays].ravel(), places), (count, count))
        system = sparse.eye_array(count, format="csc") / UNDISCOUNTED - onward
        self.values[nodes] = spsolve(system, constants).reshape(-1, 2)
        self.values[group.layers[0]] *= discount  # as the outcomes that lead there find them

    def bounds(self, roots: slice) -> tuple[Numbers, Numbers]:
        """Return, for each history that starts a stretch, bounds on that stretch's value."""
        stretches = np.unique(self._tree.stretches[roots], return_inverse=True)[1]
        most, least = (
            self._sums(stretches, self.reach[roots] * self.values[roots, n]) for n in (0, 1)
        )
        return -least[stretches], most[stretches]
