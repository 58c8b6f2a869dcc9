"""A lone player's other objectives, or aims.

One is the best guarantee: the total that is sure however the luck falls. The other is the best
chance of reaching a goal, which is a total of at least or at most some amount.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from math import ceil, inf, lcm
from typing import NamedTuple

import numpy as np

from oddsmith.graph.components import Links
from oddsmith.graph.graph import END, MOST_POSITIONS, Graph, Numbers, over_the_limit
from oddsmith.graph.guarantee import guarantees
from oddsmith.graph.interpreter import Kind
from oddsmith.graph.schema import Schema
from oddsmith.graph.scoring import Scoring, objective_of
from oddsmith.graph.solved import Solved
from oddsmith.graph.sweep import SweepResult
from oddsmith.model import typed
from oddsmith.model.declarations import read_fraction
from oddsmith.model.errors import BadInput, NoAnswer, TooLarge, quoted
from oddsmith.model.game import PLAYING
from oddsmith.model.machine import require_memory
from oddsmith.model.rules import Number, Objective, Options
from oddsmith.model.text import plain_number

_THRESHOLD = re.compile(r"at[-_ ]?(least|most)\s*[:= ]\s*(.+)")
_LARGEST_KEY = 2**62


class Aim(NamedTuple):
    """The best chance of reaching `goal`, or with no goal, the best guarantee.

    `sign` is 1 if a higher total is better, and -1 if a lower one is.
    """

    sign: int
    goal: Fraction | None = None

    @classmethod
    def read(cls, schema: Schema, words: str | None) -> "Aim | None":
        """Return the aim that a user has named, or None for the game's own."""
        name = (words or "").strip().lower()
        own = objective_of(schema).name
        threshold = _THRESHOLD.fullmatch(name)
        if name in ("", own):
            return None
        if schema.players > 1:
            raise BadInput(
                f"With {schema.players} players, a class has its own objective, so leave the "
                "objective out. worst, at-least and at-most are for a lone player."
            )
        if name in ("worst", "worst-case"):
            return cls(-1 if schema.game.minimize else 1)
        if not threshold:
            raise BadInput(
                f"This game's objective is {own}, worst, at-least:N or at-most:N, with a number "
                f"for N, not {quoted(words)}."
            )
        side, given = threshold.groups()
        given = given.replace(",", "") if typed.is_number(given) else given
        return cls(1 if side == "least" else -1, read_fraction(f"The N of at-{side}:N", given))

    @property
    def objective(self) -> Objective:
        """What the values measure."""
        if self.goal is None:
            return Objective("worst", "guaranteed total", minimize=self.sign < 0)
        side, more = ("least", "more") if self.sign > 0 else ("most", "less")
        words = f"chance of {plain_number(self.goal)} or {more}"
        return Objective(f"at-{side}:{self.goal}", words, is_chance=True)

    def gains(self, graph: Graph) -> list[Fraction]:
        """Return the payoff of each kind of outcome, signed so that more is better."""
        payoffs = (Scoring(1).payoffs(Kind(*kind))[0] for kind in graph.kinds)
        return [self.sign * Fraction(*payoff) for payoff in payoffs]


def require_endings(solved: Solved) -> None:
    """Refuse a game in which some totals are never final."""
    if solved.dead_end is not None and any(Kind(*kind).gain for kind in solved.graph.kinds):
        raise NoAnswer(
            f"From {solved.describe(solved.dead_end)} the game never ends, so it has no final "
            "total. Call end() there, or leave the objective out."
        )


class Guaranteed(Solved):
    """A graph, solved for the best total that is sure however the luck falls."""

    def __init__(self, schema: Schema, graph: Graph, options: Options, aim: Aim) -> None:
        self.graph = graph
        self._schema = schema
        self._sign = aim.sign
        self._gains = aim.gains(graph)
        self._sure = guarantees(graph.links, graph.kind_numbers, self._gains, options.progress)
        self.is_limited = False
        self.is_exact = True
        self.is_settled = True
        self.dead_end = None
        self.reached = np.logical_or.reduceat(np.diff(graph.edge_starts), graph.move_starts[:-1])
        self.answer = SweepResult(None, None, self._sure.choices, self.reached, np.array([-1]))

    def move_values(self, move: int) -> tuple[list[Number], float]:
        edges = self.graph.edges(move)
        outcomes = zip(self.graph.kind_numbers[edges], self.graph.targets[edges], strict=True)
        worst = min(self._gains[kind] + self._sure.value(target) for kind, target in outcomes)
        return [self._sign * worst], 0.0

    def value(self, node: int) -> Number:
        return self._sign * self._sure.value(node)

    def error(self, node: int) -> float:
        return 0.0

    def choice(self, node: int) -> int:
        return int(self._sure.choices[node]) - self.graph.moves(node).start


class WithGoal(NamedTuple):
    """A game that is won by reaching a total. A position's last number is what is still needed."""

    graph: Graph
    nodes: Numbers  # by position: the one in the game's own graph
    needed: Callable[[int], Fraction]  # turns a position's last number into the amount needed


def with_goal(graph: Graph, root: int, aim: Aim, options: Options) -> WithGoal:
    """Return the game of reaching the goal from a position."""
    assert aim.goal is not None
    gains = aim.gains(graph)
    count = len(graph.positions)
    scale = lcm(*(gain.denominator for gain in gains))
    goal = ceil(aim.sign * aim.goal * scale)
    bound = _LARGEST_KEY // (2 * count)
    if abs(goal) > bound or max(map(abs, gains)) * scale * count > bound:
        raise TooLarge("These totals are too finely divided to count. Gain in whole numbers.")
    steps = np.array([int(gain * scale) for gain in gains])[graph.kind_numbers]
    # The amount still needed is clipped to these limits, past which it is sure to be met or cannot
    # be. That merges positions.
    least, most = (
        (sign * _highest(graph, [sign * gain * scale for gain in gains], options)).clip(
            -bound, bound
        )
        for sign in (-1, 1)
    )
    if np.any(most - least == 2 * bound):
        raise NoAnswer(
            "The total can both rise and fall without end, so there are endless totals to plan "
            "for. Keep it in a field with a limit, and call win() on reaching the goal."
        )
    least = least.astype(np.int64)
    most = most.astype(np.int64) + 1

    frontier = np.array([np.clip(goal, least[root], most[root]) * count + root])
    numbers = {frontier.item(): 0}
    levels = []
    targets = []
    wins = []
    while len(frontier):
        needs, nodes = np.divmod(frontier, count)
        edges, sizes = graph.edges_of(nodes)
        later = graph.targets[edges]
        needs = np.repeat(needs, sizes) - steps[edges]
        keys = needs.clip(least[later], most[later]) * count + later
        distinct, which = np.unique(keys[later >= 0], return_inverse=True)
        known = len(numbers)
        found = np.array([numbers.setdefault(key, len(numbers)) for key in distinct.tolist()], int)
        later[later >= 0] = found[which]
        levels.append(frontier)
        targets.append(later)
        wins.append(np.where(later == END, 1 + (needs <= 0), 0).astype(np.int8))
        frontier = distinct[found >= known]
        _require_room(len(numbers), len(edges), options)

    needs, nodes = np.divmod(np.concatenate(levels), count)
    needs[0] = goal
    copied = graph.copies(nodes, np.concatenate(targets))
    copied = replace(
        copied,
        positions=np.column_stack([copied.positions, needs]),
        kind_numbers=3 * copied.kind_numbers + np.concatenate(wins),
        kinds=[(*kind[:2], 0, 1, 0, won) for kind in graph.kinds for won in (PLAYING, 0, 1)],
    )
    return WithGoal(copied, nodes, lambda need: Fraction(aim.sign * need, scale))


def _highest(graph: Graph, gains: list[Fraction], options: Options) -> Numbers:
    """Return the most that any play and luck bring from each position, for whole gains."""
    outcomes = np.arange(len(graph.targets) + 1, dtype=np.int32)
    links = Links(graph.edge_starts[graph.move_starts], outcomes, graph.targets)
    found = guarantees(links, graph.kind_numbers, gains, options.progress).scaled
    return np.asarray(np.nan_to_num(np.array(found, float), neginf=0, posinf=inf))


def _require_room(positions: int, outcomes: int, options: Options) -> None:
    if positions > (most := options.max_positions or MOST_POSITIONS):
        raise TooLarge(f"{over_the_limit(most)} Each total so far makes a position of its own.")
    if positions + outcomes > 10**6:
        require_memory(150 * (positions + outcomes), "Each total so far makes a position.")
