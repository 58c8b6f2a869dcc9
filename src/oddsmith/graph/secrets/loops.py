"""Solving stretches (subgames) that lead round to each other, as when a tie is played again.

Each round solves their linear programmes, and then gives the stretches the values of that policy
(Newton's method). That can fail where a player may stall, so it is then tried with discounts that
rise towards 1.

In a few games no strategy is best, since waiting longer always pays a little more. The best policy
found is then kept with a wider error, or the game is refused if that error is too wide.
"""

from collections.abc import Iterator
from math import inf

import numpy as np

from oddsmith.graph.graph import Numbers
from oddsmith.graph.secrets.programme import ANY, EXPLOITING, WIDEST, nearest
from oddsmith.graph.secrets.replies import EQUAL, UNDISCOUNTED
from oddsmith.graph.secrets.stretches import Stretches
from oddsmith.graph.secrets.tree import Group
from oddsmith.model.advice import MEANINGLESS
from oddsmith.model.errors import NoAnswer

_ROUNDS = 30
_DISCOUNTS = [1 - 10.0**-digits for digits in (1, 2, 3, 4, 6, 8, 10)]
# These are shares of the largest gain.
_SETTLED, _GOOD, _ENDLESS = 1e-12, 1e-10, 1e12


def solve_loop(stretches: Stretches, group: Group) -> float:
    """Find a loop's policy. Return how much more its best replies might gain than they seem to."""
    replies = stretches.replies
    sequences = stretches.tree.parts(group.nodes)[3]
    least = inf
    best = replies.policy[sequences].copy()
    for _ in _policies(stretches, group):
        if (gap := _gap(stretches, group) + _unseen_gain(stretches, group)) < least:
            least = gap
            best = replies.policy[sequences].copy()
        if gap < _GOOD * replies.size:
            return _unseen_gain(stretches, group)
    replies.policy[sequences] = best
    replies.reply(group)
    low, high = replies.bounds(group.layers[0])
    where = stretches.decisions.describe(stretches.tree.nodes[group.nodes.start])
    if not abs(np.append(low, high)).max() < _ENDLESS * replies.size:
        raise NoAnswer(
            f"From {where} the players can go on paying each other for ever, so there is no "
            "total. End the game after so many rounds."
        )
    if least > 10 * MEANINGLESS * replies.size:
        raise NoAnswer(
            f"Mixed play can come back to {where}, and no best way was found: a player may do "
            "ever better by waiting ever longer. End the game after n rounds, and use n=inf."
        )
    return _unseen_gain(stretches, group)


def _policies(stretches: Stretches, group: Group) -> Iterator[None]:
    """Set the policy to one candidate after another. The caller finds the best replies to each."""
    replies = stretches.replies
    for discounts in ([UNDISCOUNTED], _DISCOUNTS):
        values: Numbers = 0 * replies.values[group.nodes]
        for discount in discounts:
            replies.values[group.nodes] = values
            _settle(stretches, group, discount)
            values = replies.values[group.nodes].copy()
            policy = replies.policy.copy()
            replies.evaluate(group, policy)
            programme = stretches.programme(group)
            # Of the policies that keep these values, some may never end the game.
            for manner in (EXPLOITING, WIDEST):
                stretches.follow(group, programme.plans(manner))
                yield
            replies.policy[:] = policy
            yield
    # Newton's method can cycle. What one side makes sure of does not (Hoffman and Karp, 1966).
    for side, signs in enumerate(([1, -1], [-1, 1])):
        replies.values[group.nodes] = 0
        for _ in range(_ROUNDS):
            programme = stretches.programme(group)
            for manner in (EXPLOITING, WIDEST):
                stretches.follow(group, programme.plans(manner))
                yield
            replies.values[group.nodes] = replies.values[group.nodes, side, None] * signs


def _settle(stretches: Stretches, group: Group, discount: float) -> None:
    replies = stretches.replies
    roots = group.layers[0]
    before = np.zeros(1)
    for _ in range(_ROUNDS):
        stretches.follow(group, stretches.programme(group).plans(ANY))
        replies.evaluate(group, replies.policy, discount)
        before, earlier = replies.bounds(roots)[1], before
        if not _SETTLED < abs(before - earlier).max() / replies.size < _ENDLESS:
            return


def _gap(stretches: Stretches, group: Group) -> float:
    """Return the most that best replies to the policy gain, beyond what they do later."""
    replies = stretches.replies
    replies.evaluate(group, replies.policy)
    before = np.subtract(*replies.bounds(group.layers[0]))
    replies.reply(group)
    return float((before - np.subtract(*replies.bounds(group.layers[0]))).max())


def _unseen_gain(stretches: Stretches, group: Group) -> float:
    """Return how much a best reply might gain beyond what floats show.

    A gain too small to see may be repeated for as long as the rarest outcome takes to come.
    """
    tree, replies = stretches.tree, stretches.replies
    moves, edges, _, _ = tree.parts(group.nodes)
    sizes = np.diff(tree.graph.edge_starts[moves.start : moves.stop + 1])
    chances = np.repeat(replies.policy[tree.sequences[moves]], sizes) * replies.chances[edges]
    return float(EQUAL * replies.size / chances[chances > 0].min())


def solve_loop_exactly(stretches: Stretches, group: Group, in_floats: Stretches) -> None:
    """Guess the values from their floats, and see whether solving gives the same again."""
    replies = stretches.replies
    roots = group.layers[0]
    sequences = stretches.tree.parts(group.nodes)[3]
    guessed = np.array(list(map(nearest, in_floats.replies.bounds(roots)[1])), object)
    replies.values[roots] = guessed[:, None] * [1, -1]
    programme = stretches.programme(group)
    for manner in (EXPLOITING, WIDEST):
        stretches.follow(group, programme.plans(manner))
        if not all(np.array_equal(guessed, found) for found in replies.bounds(roots)):
            raise NoAnswer(
                "Mixed play can come back to a position, and some values are then no short "
                "fractions: they may be irrational. Leave --exact out, for decimals."
            )
        in_floats.replies.policy[sequences] = replies.policy[sequences].astype(float)
        in_floats.replies.reply(group)
        bounds = np.array(in_floats.replies.bounds(roots))
        if abs(bounds - guessed.astype(float)).max() < 10 * _GOOD * replies.size:
            return
    raise NoAnswer(
        "No way of playing is exactly best here: a player does ever better by waiting ever "
        "longer. Leave --exact out, for one that is nearly best."
    )
