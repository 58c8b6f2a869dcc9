"""The best play of a game with secrets for two, solved a group of stretches at a time."""

import numpy as np
from flint import fmpq

from oddsmith.graph.graph import Numbers
from oddsmith.graph.secrets.decisions import Arrival, Choice, Decisions, as_fraction
from oddsmith.graph.secrets.programme import Form, Programme, nearest
from oddsmith.graph.secrets.replies import Replies
from oddsmith.graph.secrets.tree import Group, Tree
from oddsmith.model.errors import NoAnswer
from oddsmith.model.rules import Number, Options

_NEWTON_ROUNDS, _PLAIN_ROUNDS = 30, 500
_LARGE = 20_000  # histories
_SETTLED = 1e-12  # as a share of the largest gain
_ROUNDING = 2e-13  # likewise


class Equilibrium:
    """It meets the `BestPlay` protocol. A state is a history of the tree."""

    def __init__(self, decisions: Decisions, options: Options, tree: Tree | None = None) -> None:
        self.decisions, self._options = decisions, options
        self.tree = tree = tree or Tree(decisions, options)
        self._replies = replies = Replies(decisions, tree, options.exact)
        widths = np.diff(tree.sequence_starts)
        self._evenly, self._at_random = np.repeat(1 / widths, widths), np.ones(widths.sum() + 1)
        has_loops = options.exact and any(group.is_loop for group in tree.groups)
        self._in_floats = (
            Equilibrium(decisions, options._replace(exact=False), tree) if has_loops else None
        )
        self._programmes = dict[int, Programme]()  # by a group's first history, until refined
        for group in reversed(tree.groups):
            replies.plans_of(group, self._evenly, self._at_random)
            if not group.is_loop:
                self._solve(group)
            elif self._in_floats:
                self._solve_loop_exactly(group, self._in_floats._replies)
            else:
                self._solve_loop(group)
            if len(tree.nodes) > _LARGE:
                options.progress("Solving", 1 - group.nodes.start / len(tree.nodes))
        self._check()

    def _check(self) -> None:
        replies = self._replies
        self._gain = float(replies.values[0].sum())  # of the two best replies between them
        if self._options.exact and (replies.values[0].sum() or replies.policy.min() < 0):
            raise NoAnswer(
                "Some moves are too nearly equal for the best play to be found in fractions. Leave "
                "--exact out, for a decimal with its error."
            )

    def _refine(self) -> None:
        """Choose among the best strategies. That changes no value, so it waits until it is asked."""
        for done, group in enumerate(reversed(self.tree.groups)):
            self._follow(group, self._programmes[group.nodes.start].plans(is_refined=True))
            if group.is_loop:
                self._replies.reply(group)
            if len(self.tree.nodes) > _LARGE:
                self._options.progress("Choosing among the best", done / len(self.tree.groups))
        self._programmes.clear()
        self._check()

    def _solve(self, group: Group) -> None:
        """Find a group's policy, given the values of the stretches that it leads to."""
        programme = Programme(self._form(group), self._options.progress)
        self._programmes[group.nodes.start] = programme
        self._follow(group, programme.plans(is_refined=False))

    def _follow(self, group: Group, plans: Numbers) -> None:
        """Take a group's policy from its plans, and find the best replies to that."""
        tree, plans = self.tree, plans[2:]
        _, _, situations, sequences = tree.parts(group.nodes)
        starts = tree.sequence_starts[situations] - sequences.start
        totals = np.add.reduceat(plans, starts)
        totals = np.repeat(np.where(totals == 0, 1, totals), np.diff(starts, append=len(plans)))
        self._replies.policy[sequences] = plans / totals
        self._replies.sweep(group)

    def _form(self, group: Group) -> Form:
        tree, replies, graph = self.tree, self._replies, self.tree.graph
        moves, edges, situations, sequences = tree.parts(group.nodes)

        def local(lasts: Numbers, sides: Numbers) -> Numbers:
            return np.where(lasts < 0, sides, lasts - sequences.start + 2)

        later = replies.values[np.where(tree.is_cut[edges], graph.targets[edges], -1), 0]
        later = later * replies.chances[edges] * (1 - 2 * tree.turned[edges])
        movers = tree.movers[moves]
        gains = replies.rewards[moves] + np.add.reduceat(
            later, graph.edge_starts[moves] - edges.start
        )
        payoffs, stretches = (
            gains * replies.reach[movers],
            np.unique(tree.stretches[movers], return_inverse=True)[1],
        )
        # The solver's tolerances are fixed, so each stretch is scaled to payoffs of about 1.
        largest = np.full(
            stretches.max() + 1, 1e-6 * replies.size * float(replies.reach[movers].min())
        )
        np.maximum.at(largest, stretches, abs(payoffs.astype(float)))
        scales = 2.0 ** -np.frexp(largest)[1]
        if self._options.exact:
            scales = np.array(
                [fmpq(*scale.as_integer_ratio()) for scale in scales.tolist()], object
            )
        firsts, others = tree.firsts[situations], 1 - tree.sides[movers]
        widths = np.diff(tree.sequence_starts[situations.start : situations.stop + 1])
        return Form(
            situations=np.repeat(np.arange(len(widths) + 2), [1, 1, *widths]),
            parents=local(tree.lasts[firsts, tree.sides[firsts]], tree.sides[firsts]),
            sides=np.append([0, 1], tree.sides[firsts]),
            at_random=np.append([1, 1], self._at_random[sequences]),
            own=tree.sequences[moves] - sequences.start + 2,
            other=local(tree.lasts[movers, others], others),
            payoffs=payoffs * scales[stretches],
        )

    def _solve_loop(self, group: Group) -> None:
        """Solve the stretches over and over, as Shapley did.

        It is far quicker to give them the values of each round's policy (Newton's method), but that
        can go astray. The best replies show whether it has.
        """
        replies, roots = self._replies, group.layers[0]
        settled = _SETTLED * replies.size
        for rounds in (_NEWTON_ROUNDS, _PLAIN_ROUNDS):
            replies.values[group.nodes], before = 0, np.zeros(1)
            for _ in range(rounds):
                self._solve(group)
                if rounds == _NEWTON_ROUNDS:
                    replies.evaluate(group, replies.policy)
                before, earlier = replies.bounds(roots)[1], before
                if not settled < abs(before - earlier).max() < replies.size / _SETTLED:
                    break
            replies.reply(group)
            least, most = replies.bounds(roots)
            if (most - least).max() < 1000 * settled and abs(most).max() < replies.size / _SETTLED:
                return
        if not abs(np.append(least, most)).max() < replies.size / _SETTLED:
            raise NoAnswer(
                f"From {self.decisions.describe(self.tree.nodes[roots.start])} the players can "
                "go on paying each other for ever, so there is no total. End the game after so "
                "many rounds."
            )

    def _solve_loop_exactly(self, group: Group, in_floats: Replies) -> None:
        """Guess the values from their floats, and see whether solving gives the same again."""
        replies, roots = self._replies, group.layers[0]
        guessed = np.array(list(map(nearest, in_floats.bounds(roots)[1])), object)
        replies.values[roots] = guessed[:, None] * [1, -1]
        self._solve(group)
        if not all(np.array_equal(guessed, found) for found in replies.bounds(roots)):
            raise NoAnswer(
                "This game's value is no short fraction, and may be irrational, since mixed play "
                "can come back to a position. Leave --exact out, for a decimal with its error."
            )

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

    def choice(self, state: int) -> Choice:
        """Return the best play, with each move's worth against the other's best play."""
        if self._programmes and self.decisions.is_decision[self.tree.nodes[state]]:
            self._refine()
        replies, situation = self._replies, self.situation(state)
        own = slice(*self.tree.sequence_starts[situation : situation + 2])
        error = 0.0 if self._options.exact else max(self._gain, 0) + _ROUNDING * replies.size
        chances = list(map(as_fraction, replies.policy[own]))
        return Choice(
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
