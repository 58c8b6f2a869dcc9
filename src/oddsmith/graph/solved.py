"""A solved graph: the values of its positions and moves, in floats or in fractions.

A dead end is a position from which the game can never end. Values are worked out on the scale of
`Scoring.payoffs`, and shown on the user's: as a chance of winning, or as a total.
"""

from fractions import Fraction
from functools import cached_property
from math import inf, isinf
from operator import truediv
from typing import TYPE_CHECKING, Any

import numpy as np

from oddsmith.graph.finishing import finishing_of
from oddsmith.graph.graph import Graph, Indices, Numbers, spans
from oddsmith.graph.interpreter import Kind
from oddsmith.graph.linear import STOP
from oddsmith.graph.schema import Schema
from oddsmith.graph.scoring import Scoring
from oddsmith.graph.solve import UNREACHED, solve_graph
from oddsmith.model.advice import is_approximate
from oddsmith.model.errors import NoAnswer, TooLarge
from oddsmith.model.rules import Bounds, Number, Options

if TYPE_CHECKING:
    from oddsmith.graph.exact import Exact

_TINY = 1e-9
_RAREST = 10**11
_MOST_FOR_FRACTIONS = 200_000  # outcomes up to which a loose bound is redone exactly, unasked


class Solved:
    """A graph with the value of each position, its error, and a best move."""

    def __init__(
        self, schema: Schema, graph: Graph, options: Options, scoring: Scoring | None = None
    ) -> None:
        """`scoring` takes the place of the game's own, for a graph that counts something else."""
        self.graph = graph
        self._schema = schema
        self._progress = options.progress
        self.is_limited = graph.withdraw_moves_past_limits()
        if not any(map(graph.is_offered, graph.moves(0))):
            raise schema.fault(
                f"Whatever is played from {self.describe(0)}, a field could pass its limit. "
                "Offer a move that stays within it, or end the game on reaching it."
            )
        self.scoring = scoring or Scoring.of(schema)
        self.answer = solve_graph(graph, self.scoring, options.progress)
        self.reached = self.answer.choices != UNREACHED
        dead_ends = np.flatnonzero(self.reached & (self.answer.can_end == 0))
        self.dead_end = int(dead_ends[0]) if len(dead_ends) else None
        """A position from which the game can never end, if there is one."""
        self.barred = np.zeros(len(graph.edge_starts) - 1, bool)
        """By move: whether it needlessly risks a dead end, and so has an infinite cost."""
        self._is_unanswered = np.zeros(len(graph.positions), bool)
        has_gains = not scoring and any(Kind(*kind).gain for kind in graph.kinds)
        if self.dead_end and has_gains and self.scoring.seats == 1:
            self._prefer_finishing()
        if self.scoring.pay and self.answer.endless.item() >= 0:
            self._require_endless_play_free()
        self.is_settled = not isinf(self.answer.errors[0])
        self.is_exact = True
        if not options.exact and (self.is_settled or self.scoring.seats > 2):
            self.is_exact = self._needs_fractions() and self._has_fractions()

    def _prefer_finishing(self) -> None:
        """Solve again without the moves that needlessly risk a dead end.

        Positions whose value depends on what a dead end means are marked as having no answer.
        """
        unchecked = self.answer
        is_sure, is_straying = finishing_of(self.graph, unchecked, self._progress)
        finishing = unchecked
        if is_straying.any():
            finishing = solve_graph(self.graph, self.scoring, self._progress, is_straying)
        if all(self.scoring.payoffs(Kind(*kind))[0][0] <= 0 for kind in self.graph.kinds):
            # With costs alone, the question is what it costs to finish.
            self.answer = finishing
            self.barred = is_straying
            self._is_unanswered = (unchecked.can_end > 0) & ~is_sure & np.isfinite(finishing.values)
        else:
            # A dead end may be a trap, or an ending that was left unsaid. Only the author knows.
            highest = finishing.values + finishing.errors + unchecked.errors
            self._is_unanswered = unchecked.values > highest
            choices = np.where(self._is_unanswered, unchecked.choices, finishing.choices)
            self.answer = unchecked._replace(choices=choices)

    def _require_endless_play_free(self) -> None:
        """Refuse endless play that has payments, since the solver takes it to be worth 0."""
        nodes = np.flatnonzero(self.reached)
        values = self.answer.values[2 * nodes]
        gaps = abs(self.move_worths(self.answer.choices[nodes]) - values)
        for node in nodes[gaps > _TINY * abs(values).max()][:1]:
            raise NoAnswer(
                f"From {self.describe(node)} the players can go on paying each other for ever, so "
                "there is no total. End the game after so many rounds."
            )

    def move_worths(self, moves: Numbers) -> Numbers:
        """Return what some moves are worth to their movers, in floats on the solver's scale."""
        graph = self.graph
        kinds = list(map(Kind._make, self.graph.kinds))
        sizes = np.diff(graph.edge_starts)[moves]
        edges = spans(graph.edge_starts[moves], sizes)
        numbers = graph.kind_numbers[edges]
        targets = graph.targets[edges]
        payoffs = np.array([truediv(*self.scoring.payoffs(kind)[0]) for kind in kinds])[numbers]
        turns = np.array([kind.turns for kind in kinds])[numbers]
        later = self.answer.values.reshape(-1, self.scoring.seats)[targets, -turns]
        worths = graph.chances[edges] * (payoffs + np.where(targets < 0, 0, later))
        return np.bincount(np.repeat(np.arange(len(moves)), sizes), worths, len(moves))

    def _needs_fractions(self) -> bool:
        if len(self.graph.targets) > _MOST_FOR_FRACTIONS:
            return False
        # Floats cannot tell a very rare way out of a loop from none.
        if any(kind[0] * _RAREST < kind[1] for kind in self.graph.kinds):
            return True
        floats = Bounds.around(self.answer.values.item(0), self.answer.errors.item(0))
        if not self.scoring.shares_a_win:
            return is_approximate(floats)
        # Shares of the win are counted from an equal one, which hides a tiny chance in rounding.
        chance = floats.value + 1 / self.scoring.seats
        return min(chance, 1 - chance) < _TINY or (
            self.scoring.seats == 2 and is_approximate(floats)
        )

    def _has_fractions(self) -> bool:
        try:
            if not isinf(self.answer.values[0]):
                self._exact.values(0)
        except TooLarge:
            return False
        return True

    @cached_property
    def _exact(self) -> "Exact":
        from oddsmith.graph.exact import Exact

        return Exact(self.graph, self.scoring, self.answer, self.barred, self._progress)

    def describe(self, node: int) -> str:
        """Return a position in words."""
        return self._schema.describe(self.graph.position(node))

    def require_answer(self, node: int) -> None:
        """Refuse a position whose value depends on what a dead end means."""
        if self.dead_end and self._is_unanswered[node]:
            raise NoAnswer(
                f"The best play from {self.describe(node)} may never finish: the game can come to "
                f"positions such as {self.describe(self.dead_end)}, from which nothing ends it. "
                "If those are endings, call end() there. If not, forbid the moves that lead there."
            )

    def has(self, node: int) -> bool:
        """Return whether a position was solved. One is not if only withdrawn moves lead to it."""
        return bool(self.reached[node])

    def move_values(self, move: int) -> tuple[list[Number], float]:
        """Return a move's value to each seat, and the error of the first."""
        if self.barred[move]:
            return self._shown([-inf], None), 0.0
        seats = self.scoring.seats
        edges = self.graph.edges(move)
        values: list[Number] = [0] * seats
        error = size = 0.0
        outcomes = list(
            zip(
                self.graph.targets[edges].tolist(),
                self.graph.kind_numbers[edges].tolist(),
                strict=True,
            )
        )
        divide: Any = Fraction if self.is_exact else int.__truediv__
        for target, number in outcomes:
            kind = Kind(*self.graph.kinds[number])
            chance = divide(kind.chance, kind.chance_over)
            later = self._values(target)
            payoffs = [divide(*payoff) for payoff in self.scoring.payoffs(kind)]
            for seat in range(seats):
                values[seat] += chance * (payoffs[seat] + later[seat - kind.turns])
            if not self.is_exact and not isinf(later[0]):
                size += chance * (abs(payoffs[0]) + abs(later[0]) + (seats > 1))
                error += chance * self.answer.errors.item(target) if target >= 0 else 0
        return self._shown(values, divide), error + size * (len(outcomes) + 4) * 2.0**-52

    def _values(self, node: int) -> list[Any]:
        seats = self.scoring.seats
        if node < 0:
            return [0] * seats
        floats: list[float] = self.answer.values[node * seats : (node + 1) * seats].tolist()
        return self._exact.values(node) if self.is_exact and not isinf(floats[0]) else floats

    def _shown(self, values: list[Any], divide: Any) -> list[Number]:
        """Return values from the solver's scale on the user's."""
        if self.scoring.pay:
            return values
        if len(values) > 1:
            return [
                min(max(value + divide(1, len(values)), 0), 1) * divide(1, 1) for value in values
            ]
        value = values[0] if values[0] == values[0] else -inf
        return [0 - value if self.scoring.minimize else value]

    def value(self, node: int) -> Number:
        """Return the mover's value at a position."""
        return self._shown(self._values(node), Fraction if self.is_exact else int.__truediv__)[0]

    def error(self, node: int) -> float:
        """Return a bound on the error of that value as a float."""
        rounding = abs(self.answer.values.item(node * self.scoring.seats)) + (
            self.scoring.seats > 1
        )
        proven = 0.0 if self.is_exact else self.answer.errors.item(node)
        return proven + rounding * 2.0**-52 if rounding < inf else 0.0

    def best_moves(self) -> Indices:
        """Return by position the number of a best move, or a negative one where there is none."""
        choices: Indices = self.answer.choices.copy()
        if self.is_exact and not isinf(self._values(0)[0]):
            choices[list(self._exact.choices)] = list(self._exact.choices.values())
        return choices

    def choice(self, node: int) -> int | None:
        """Return the index among a position's moves of a best one that lets the game finish."""
        move = self.answer.choices.item(node)
        if self.is_exact and not isinf(self._values(node)[0]):
            move = self._exact.choices.get(node, move)
        return None if move == STOP else move - self.graph.moves(node).start
