"""The best play of a game with secrets for two, solved a group of stretches at a time.

A stretch is a subgame: the histories between two points at which the past stops mattering. A group
is the stretches that are solved as one linear programme.

A game often has many optimal strategies. Before a move is advised, a second programme picks those
that win most from an opponent who plays at random, so that a blunder is punished. Groups that form
a loop get no second programme. The error comes from each player's best reply to the other's
strategy, and so does not rest on the accuracy of the programmes. In fractions, those replies must
gain nothing at all.
"""

import numpy as np

from oddsmith.graph.graph import Numbers
from oddsmith.graph.secrets.decisions import Arrival, Decisions, MixedChoice, as_fraction
from oddsmith.graph.secrets.loops import solve_loop, solve_loop_exactly
from oddsmith.graph.secrets.programme import ANY, EXPLOITING, Programme
from oddsmith.graph.secrets.replies import Replies
from oddsmith.graph.secrets.stretches import Stretches
from oddsmith.graph.secrets.tree import Group, Tree
from oddsmith.model.errors import NoAnswer
from oddsmith.model.rules import Number, Options

_LARGE = 20_000  # histories
_ROUNDING = 2e-13  # as a share of the largest gain


class Equilibrium:
    """A solved game for two. It meets the `BestPlay` protocol, with a history as a state."""

    def __init__(self, decisions: Decisions, options: Options, tree: Tree | None = None) -> None:
        self.decisions = decisions
        self._options = options
        self.tree = tree = tree or Tree(decisions, options)
        self._stretches = stretches = Stretches(decisions, tree, options)
        self._replies = stretches.replies
        self._error = _ROUNDING * stretches.replies.size
        in_floats = None
        if options.exact and any(group.is_loop for group in tree.groups):
            in_floats = Equilibrium(decisions, options._replace(exact=False), tree)._stretches
        self._unrefined = list[tuple[Group, Programme | None]]()
        for group in reversed(tree.groups):
            programme = None if group.is_loop else stretches.programme(group)
            if programme:
                stretches.follow(group, programme.plans(ANY))
            elif in_floats:
                solve_loop_exactly(stretches, group, in_floats)
            else:
                self._error += solve_loop(stretches, group)
            self._unrefined.append((group, programme))
            if len(tree.nodes) > _LARGE:
                options.progress("Solving", 1 - group.nodes.start / len(tree.nodes))
        self._check()

    def _check(self) -> None:
        replies = self._replies
        # What best replies gain in all; 0 at an equilibrium.
        self._gain = float(replies.values[0].sum())
        if self._options.exact and (replies.values[0].sum() or replies.policy.min() < 0):
            raise NoAnswer(
                "Some moves are too nearly equal for the best play to be found in fractions. Leave "
                "--exact out, for a decimal with its error."
            )

    def _refine(self) -> None:
        """Choose the optimal strategies that win most from random play. No value changes."""
        for done, (group, programme) in enumerate(self._unrefined):
            if programme:
                self._stretches.follow(group, programme.plans(EXPLOITING))
            else:
                self._replies.reply(group)
            if len(self.tree.nodes) > _LARGE:
                self._options.progress("Choosing among the best", done / len(self._unrefined))
        self._unrefined = []
        self._check()

    def fresh(self) -> list[tuple[int, int]]:
        """Return the histories that start stretches, each with its position."""
        roots = np.flatnonzero(self.tree.depths == 0)
        return list(zip(roots.tolist(), self.tree.nodes[roots].tolist(), strict=True))

    def following(self, state: int, node: int, place: int) -> dict[Arrival, int]:
        """Return the history at each decision that a move can lead to."""
        graph = self.tree.graph
        later = graph.targets[graph.edges(graph.move_starts[state] + place)].tolist()
        arrivals = zip(self.decisions.arrivals(node, place), later, strict=True)
        return {arrival: history for arrival, history in arrivals if history >= 0}

    def situation(self, state: int) -> int:
        """Return a number for what the mover knows."""
        return int(self.tree.situations[state])

    def examples(self) -> tuple[Numbers, Numbers]:
        """Return each situation's first history, and its position."""
        return self.tree.firsts, self.tree.nodes[self.tree.firsts]

    def choice(self, state: int) -> MixedChoice:
        """Return the best play, with each move's worth against the other's best play."""
        if self._unrefined and self.decisions.is_decision[self.tree.nodes[state]]:
            self._refine()
        replies = self._replies
        situation = self.situation(state)
        own = slice(*self.tree.sequence_starts[situation : situation + 2])
        error = 0.0 if self._options.exact else max(self._gain, 0) + self._error
        chances = list(map(as_fraction, replies.policy[own]))
        return MixedChoice(
            chances,
            list(map(self._shown, replies.worths[own])),
            error,
            bool(replies.is_guess[situation]),
        )

    def _shown(self, value: Number) -> Number:
        """Return a value from the solver's scale on the user's."""
        value = as_fraction(value)
        return (
            min(max((2 * value + 1) / 2, 0 * value), value**0)
            if self.decisions.scoring.shares_a_win
            else value
        )

    def best_replies(self, policy: Numbers) -> Numbers:
        """Return by situation the place of the best reply to a policy."""
        replies = Replies(self.decisions, self.tree, is_exact=False)
        replies.policy[:] = policy
        for group in reversed(self.tree.groups):
            replies.reply(group)
        return replies.best
