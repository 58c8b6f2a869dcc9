"""Turning a group of stretches into a linear programme, and its solution into a policy.

A stretch is a subgame: the histories between two points at which the past stops mattering.
"""

import numpy as np
from flint import fmpq

from oddsmith.graph.graph import Numbers
from oddsmith.graph.secrets.decisions import Decisions
from oddsmith.graph.secrets.programme import Programme, SequenceForm
from oddsmith.graph.secrets.replies import Replies
from oddsmith.graph.secrets.tree import Group, Tree
from oddsmith.model.rules import Options

_LOOP_PENALTY = 0.1  # in breaking ties, the share of its value that going round a loop loses


class Stretches:
    """Solves groups one at a time, in floats or in fractions. The results are in `replies`."""

    def __init__(self, decisions: Decisions, tree: Tree, options: Options) -> None:
        self.decisions = decisions
        self.tree = tree
        self.options = options
        self.replies = Replies(decisions, tree, options.exact)
        widths = np.diff(tree.sequence_starts)
        evenly = np.repeat(1 / widths, widths)
        self._at_random = np.ones(widths.sum() + 1)
        for group in tree.groups:
            self.replies.plans_of(group, evenly, self._at_random)

    def programme(self, group: Group) -> Programme:
        """Return a group's programme, given the values of the stretches that it leads to."""
        tree = self.tree
        moves, _, situations, sequences = tree.parts(group.nodes)

        def local(lasts: Numbers, sides: Numbers) -> Numbers:
            return np.where(lasts < 0, sides, lasts - sequences.start + 2)

        movers = tree.movers[moves]
        firsts = tree.firsts[situations]
        widths = np.diff(tree.sequence_starts[situations.start : situations.stop + 1])
        payoffs, in_loop = self._payoffs(group)
        scales = self._scales(movers, payoffs)
        others = 1 - tree.sides[movers]
        form = SequenceForm(
            situations=np.repeat(np.arange(len(widths) + 2), [1, 1, *widths]),
            parents=local(tree.lasts[firsts, tree.sides[firsts]], tree.sides[firsts]),
            sides=np.append([0, 1], tree.sides[firsts]),
            at_random=np.append([1, 1], self._at_random[sequences]),
            own=tree.sequences[moves] - sequences.start + 2,
            other=local(tree.lasts[movers, others], others),
            payoffs=payoffs * scales,
            tie_breaks=(payoffs.astype(float) - _LOOP_PENALTY * in_loop.astype(float))
            * scales.astype(float),
        )
        return Programme(form, self.options.progress)

    def _payoffs(self, group: Group) -> tuple[Numbers, Numbers]:
        """Return by move what it adds to its stretch's value, and the part from the same group."""
        tree = self.tree
        replies = self.replies
        graph = self.tree.graph
        moves, edges, _, _ = tree.parts(group.nodes)
        targets = np.where(tree.is_cut[edges], graph.targets[edges], -1)
        later = replies.values[targets, 0] * replies.chances[edges] * (1 - 2 * tree.turned[edges])
        starts = graph.edge_starts[moves] - edges.start
        reach = replies.reach[tree.movers[moves]]
        in_loop = np.add.reduceat(later * (targets < group.nodes.stop).astype(int), starts)
        return (replies.rewards[moves] + np.add.reduceat(later, starts)) * reach, in_loop * reach

    def _scales(self, movers: Numbers, payoffs: Numbers) -> Numbers:
        """Return by move a factor that brings its stretch's payoffs near 1, to suit the solver."""
        stretches = np.unique(self.tree.stretches[movers], return_inverse=True)[1]
        least = 1e-3 * self.replies.size * float(self.replies.reach[movers].min())
        largest = np.full(stretches.max() + 1, least)
        np.maximum.at(largest, stretches, abs(payoffs.astype(float)))
        powers = -np.frexp(largest)[1]
        scales = [fmpq(2) ** n for n in powers.tolist()] if self.options.exact else 2.0**powers
        return np.asarray(scales)[stretches]

    def follow(self, group: Group, plans: Numbers) -> None:
        """Take a group's policy from its plans, and go once through the best replies to that."""
        tree = self.tree
        plans = plans[2:]
        _, _, situations, sequences = tree.parts(group.nodes)
        starts = tree.sequence_starts[situations] - sequences.start
        totals = np.add.reduceat(plans, starts)
        totals = np.repeat(np.where(totals == 0, 1, totals), np.diff(starts, append=len(plans)))
        self.replies.policy[sequences] = plans / totals
        self.replies.sweep(group)
