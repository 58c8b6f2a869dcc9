"""Strategies seated at a game with secrets. It meets the `Match` protocol."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from oddsmith.graph.class_rules import ClassRules
from oddsmith.graph.graph import Numbers
from oddsmith.graph.matches import chain
from oddsmith.graph.matches.amounts import MOVES, TOTAL, StrategyChain, amounts_of, figure_named
from oddsmith.graph.matches.asking import FigureSolver
from oddsmith.graph.matches.computing import mistake_words
from oddsmith.graph.matches.match import log_row, strategy_of, tally_of
from oddsmith.graph.secrets.optimum import SecretOptimum
from oddsmith.graph.secrets.played import PlayedGame
from oddsmith.graph.secrets.sight import START, Sight
from oddsmith.graph.secrets.strategies import SecretStrategyView
from oddsmith.graph.secrets.views import MOVER
from oddsmith.model.errors import BadInput, TooLarge
from oddsmith.model.match import (
    BEST_REPLY,
    GAMES,
    MOST_MOVES,
    OPTIMAL,
    RANDOM,
    Computed,
    Leak,
    Player,
    Spread,
    Tally,
    never_finishes,
)
from oddsmith.model.rules import Number, Options
from oddsmith.model.solution import Solution

if TYPE_CHECKING:
    from oddsmith.graph.secrets.equilibrium import Equilibrium

_LONG = 10_000  # moves, after which a game may be one that never ends


class SecretMatch:
    """A game from its start, with a strategy in each seat."""

    length_unit, samples_leaks, usual_games, is_quick = "moves", False, GAMES, True
    estimated: Mapping[str, str] = {}

    def __init__(
        self,
        rules: ClassRules,
        optimum: SecretOptimum,
        options: Options,
        players: Sequence[Player],
        start: Sight,
    ) -> None:
        if start != START:
            raise BadInput("With secrets, strategies are measured from the start. Give only rules.")
        self.rules = rules
        self.players = players
        self.start = start
        self.objective = optimum.objective
        self._optimum = optimum
        self._options = options
        self._schema = rules.schema
        self._hows = [self._read(player) for player in players]
        if self._hows.count(BEST_REPLY) > 1:
            raise BadInput("best-reply can take one seat at most. Against itself, it is optimal.")
        self._strategy_view = SecretStrategyView(rules.schema)
        self._by_view = dict[tuple[int, ...], list[Fraction]]()
        self._played = cache(self._followed)
        self._needs_best = OPTIMAL in self._hows or BEST_REPLY in self._hows

    def _read(self, player: Player) -> Any:
        if not isinstance(solution := player.how, Solution):
            return strategy_of(self._schema, player)
        is_same = solution.rules.settings() == self.rules.settings()
        if not is_same or solution.objective != self.objective.name:
            raise BadInput(
                "With secrets, a solution plays only by the rules and objective that it has."
            )
        return OPTIMAL

    def _mix(self, seat: int, state: int, node: int) -> Sequence[Number]:
        """Return the chance of each move that a position offers."""
        how = self._hows[seat]
        decisions = self._optimum.decisions
        width = len(decisions.short.moves(node))
        if width == 1 or how == RANDOM:
            return [Fraction(1, width)] * width
        if how == OPTIMAL:
            return self._optimum.best.choice(state).chances
        if how == BEST_REPLY:
            best = self._best_replies[self._optimum.best.situation(state)]
            return [int(place == best) for place in range(width)]
        key = seat, decisions.views[MOVER, node], decisions.offer_numbers[node]
        if key not in self._by_view:
            player = self.players[seat]._replace(how=how)
            position = decisions.graph.position(node)
            self._by_view[key] = self._strategy_view.mix(
                player, seat, position, decisions.moves(node)
            )
        return self._by_view[key]

    @cached_property
    def _best_replies(self) -> Numbers:
        best: Equilibrium = self._optimum.best  # type: ignore[assignment]
        seat = 1 - self._hows.index(BEST_REPLY)
        policy = list[Number]()
        for state, node in zip(*(each.tolist() for each in best.examples()), strict=True):
            try:
                policy += self._mix(seat, state, node)
            except BadInput:  # if play comes there, it will be asked again
                policy += [1] + [0] * (len(best.decisions.short.moves(node)) - 1)
        return best.best_replies(np.array(policy, float))

    def _followed(self, has_states: bool) -> PlayedGame:
        return PlayedGame(
            self._optimum.decisions, self._optimum.best if has_states else None, self._mix
        )

    @cached_property
    def _tied(self) -> StrategyChain:
        decisions = self._optimum.decisions
        played = self._played(self._needs_best)
        legal = (decisions.legal_lists, decisions.legal_numbers)
        return StrategyChain(
            played.chain, decisions.graph, None, lambda: legal, self._optimum.is_limited
        )

    def spread(self, what: str, in_full: bool) -> Spread:
        """Return a figure of `ask`."""
        figure = figure_named(self._schema, what)
        spread = FigureSolver(self._schema, self._tied, self._options).spread(
            figure, in_full, False
        )
        if in_full and figure.kind != TOTAL and self._has_ties():
            note = "Other ways of playing are as good as this one, and may change the mean."
            spread = spread._replace(notes=[*spread.notes, note])
        return spread

    def _has_ties(self) -> bool:
        return any(
            self._hows[seat] == OPTIMAL and self._costs(state).count(0) > 1
            for seat, state, _ in self._played(self._needs_best).decision_points.values()
        )

    def choices_of(self, seat: int) -> list[tuple[int, int]]:
        """Return the states and positions in which a seat comes to choose among several moves."""
        decision_points = self._played(True).decision_points.values()
        short = self._optimum.decisions.short
        return [
            (s.state, s.node)
            for s in decision_points
            if s.seat == seat and len(short.moves(s.node)) > 1
        ]

    def _costs(self, state: int) -> list[float]:
        _, values, error, _ = self._optimum.best.choice(state)
        best = min(values) if self.objective.minimize else max(values)
        return [
            cost * (cost > 2 * error + 1e-12) for cost in (float(abs(best - v)) for v in values)
        ]

    def known(self) -> Computed:
        """Return the values, which cost no more than playing does."""
        return self._computed

    def compute(self) -> Computed:
        """Return the values and the length."""
        return self._computed

    @cached_property
    def _computed(self) -> Computed:
        total, length = (self.spread(what, in_full=False) for what in (TOTAL, MOVES))
        values = (total.mean, self.objective.of_other(total.mean))[: len(self._hows)]
        return Computed(
            values, total.error, float(length.mean or 0), total.approximate, None, length.error
        )

    def leaks(self) -> list[Leak]:
        """Return the mistakes, each with what it would cost against the best play."""
        judged = [seat for seat, how in enumerate(self._hows) if how not in (OPTIMAL, BEST_REPLY)]
        try:
            played = self._played(True) if judged else None
        except TooLarge:  # a strategy can be computed where the best play cannot
            return []
        if not played:
            return []
        visits = chain.visits(played.chain, played.chain.graph.move_starts[:-1])
        times = np.bincount(visits.owners, visits.times)
        leaks = defaultdict[tuple[int, str], Numbers](lambda: np.zeros(2))
        for number, point in played.decision_points.items():
            if point.seat in judged:
                moves = self._optimum.decisions.moves(point.node)
                costs = self._costs(point.state)
                for move, chance, cost in zip(moves, self._mix(*point), costs, strict=True):
                    if chance and cost:
                        words = mistake_words(move, moves[costs.index(0)])
                        leaks[point.seat, words] += (
                            times[number] * float(chance) * np.array([1, cost])
                        )
        return [Leak(*named, *figures.tolist()) for named, figures in leaks.items()]

    def prepare(self, games: int) -> None:
        """Find how the strategies play."""
        _ = self._gains

    @cached_property
    def _gains(self) -> Numbers:
        """By outcome: what the first seat gains."""
        gains = amounts_of(
            self._schema, figure_named(self._schema, TOTAL), self._tied, self._options
        )
        return np.asarray(np.array(gains.values, float)[gains.numbers])

    def play(self, seed: int, games: range) -> Tally:
        """Play games by their numbers."""
        played = self._played(self._needs_best)
        totals = np.zeros(len(games))
        moves = np.zeros(len(games))
        is_decision = self._optimum.decisions.is_decision[played.chain.nodes]
        for count, (going, here, edges) in enumerate(played.games(seed, games)):
            totals[going] += self._gains[edges]
            moves[going] += is_decision[here]
            # `_computed` refuses endless games, and gives the mean length of the others.
            if count == MOST_MOVES or (
                count == _LONG and (self._computed.length or 0) > MOST_MOVES
            ):
                raise never_finishes(f"they take over {MOST_MOVES:,} moves")
        values = (totals, self.objective.of_other(totals))[: len(self._hows)]
        return tally_of(np.column_stack([*values, moves]), self.objective)

    def log(self, seed: int, game: int) -> Iterator[dict[str, object]]:
        """Yield a game's decisions and steps, each with all the fields before it."""
        played = self._played(self._needs_best)
        full = self._optimum.decisions.graph
        for _, (here,), (edge,) in played.games(seed, range(game, game + 1)):
            node = played.chain.nodes[here]
            position = full.position(node)
            place = played.chain.moves[edge] - full.move_starts[node]
            move = self._strategy_view.plain.moves(position)[place]
            yield log_row(self._schema, int(played.chain.seats[here]), position, move)
