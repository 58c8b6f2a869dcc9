"""Strategies seated at a game with secrets. It meets the `Match` protocol."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from oddsmith.graph.graph import END, Graph, Numbers, starts_of
from oddsmith.graph.matches import chain
from oddsmith.graph.matches.amounts import MOVES, TOTAL, Tied, amounts_of, figure_named
from oddsmith.graph.matches.asking import Asking
from oddsmith.graph.matches.chain import Chain
from oddsmith.graph.matches.computing import mistake_words
from oddsmith.graph.matches.match import log_row, strategy_of, tally_of
from oddsmith.graph.secrets.optimum import SecretOptimum
from oddsmith.graph.secrets.sight import START, Sight
from oddsmith.graph.secrets.strategies import Blinkered
from oddsmith.graph.secrets.views import MOVER
from oddsmith.kernels.randomness import first_count, share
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
    from oddsmith.graph.secrets.rules import SecretRules

# What is known, a position, and its mover's seat. During steps, what is known is the state, the
# position and the seat of the last decision, and the place of its move.
Spot = tuple[Any, int, int]


class SecretMatch:
    """A game from its start, with a strategy in each seat."""

    length_unit, samples_leaks, usual_games, is_quick = "moves", False, GAMES, True
    estimated: Mapping[str, str] = {}

    def __init__(
        self,
        rules: "SecretRules",
        optimum: SecretOptimum,
        options: Options,
        players: Sequence[Player],
        start: Sight,
    ) -> None:
        if start != START:
            raise BadInput("With secrets, strategies are measured from the start. Give only rules.")
        self.rules, self.players, self.start, self.objective = (
            rules,
            players,
            start,
            optimum.objective,
        )
        self._optimum, self._options, self._schema = optimum, options, rules.schema
        self._hows = [self._read(player) for player in players]
        if self._hows.count(BEST_REPLY) > 1:
            raise BadInput("best-reply can take one seat at most. Against itself, it is optimal.")
        self._onlooker, self._by_view = (
            Blinkered(rules.schema),
            dict[tuple[int, ...], list[Fraction]](),
        )
        self._played = cache(self._search)
        self._needs_best = OPTIMAL in self._hows or BEST_REPLY in self._hows

    def _read(self, player: Player) -> Any:
        if not isinstance(solution := player.how, Solution):
            return strategy_of(self._schema, player)
        if (solution.rules.settings(), solution.objective) != (
            self.rules.settings(),
            self.objective.name,
        ):
            raise BadInput(
                "With secrets, a solution plays only by the rules and objective that it has."
            )
        return OPTIMAL

    def _mix(self, seat: int, state: int, node: int) -> Sequence[Number]:
        """Return the chance of each move that a position offers."""
        how, decisions = self._hows[seat], self._optimum.decisions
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
            player, position = self.players[seat]._replace(how=how), decisions.graph.position(node)
            self._by_view[key] = self._onlooker.mix(player, seat, position, decisions.moves(node))
        return self._by_view[key]

    @cached_property
    def _best_replies(self) -> Numbers:
        best: Equilibrium = self._optimum.best  # type: ignore[assignment]
        seat, policy = 1 - self._hows.index(BEST_REPLY), list[Number]()
        for state, node in zip(*(each.tolist() for each in best.examples()), strict=True):
            try:
                policy += self._mix(seat, state, node)
            except BadInput:  # if play comes there, it will be asked again
                policy += [1] + [0] * (len(best.decisions.short.moves(node)) - 1)
        return best.best_replies(np.array(policy, float))

    def _search(self, is_tracked: bool) -> tuple[Tied, list[Spot]]:
        """Return the game as it is played, and its spots. What is known is kept if `is_tracked`."""
        decisions, full, seats = (
            self._optimum.decisions,
            self._optimum.decisions.graph,
            len(self._hows),
        )
        following = cache(self._optimum.best.following) if is_tracked else None
        spots: list[Spot] = [(0, 0, 0)]
        numbers, kinds = {spots[0]: 0}, dict[tuple[int, ...], int]()
        sizes, rows = list[int](), list[tuple[int, ...]]()
        for known, node, seat in spots:
            before, plays = len(rows), [(full.moves(node)[0], 1, known)]
            if not isinstance(known, tuple):
                moves = decisions.originals[decisions.short.moves(node)].tolist()
                mix = enumerate(zip(moves, self._mix(seat, known, node), strict=True))
                plays = [
                    (move, c, (known, node, seat, place) if following else ())
                    for place, (move, c) in mix
                    if c
                ]
            for move, chance, last in plays:
                top, bottom = chance.as_integer_ratio()
                for edge in range(full.edge_starts[move], full.edge_starts[move + 1]):
                    kind, target = full.kinds[full.kind_numbers[edge]], full.targets.item(edge)
                    if target != END:
                        mover, later = (seat + kind[4]) % seats, last
                        if decisions.is_decision[target]:
                            later = (
                                following(last[0], last[1], last[3])[target, mover ^ last[2]]
                                if following
                                else 0
                            )
                        target = numbers.setdefault(spot := (later, target, mover), len(spots))
                        spots += [spot] * (target == len(spots))
                    shared = kind[0] * top, kind[1] * bottom, *kind[2:]
                    rows.append((target, kinds.setdefault(shared, len(kinds)), move, edge))
            sizes.append(len(rows) - before)

        targets, kind_numbers, made, edges = np.array(rows, np.int32).T.copy()
        nodes, movers = np.array([spot[1:] for spot in spots]).T
        shape = np.arange(len(spots) + 1, dtype=np.int32), starts_of(np.array(sizes))
        graph = Graph(
            full.positions[nodes], *shape, targets, kind_numbers, list(kinds), lambda _: None
        )
        ordered = chain.restrict(graph, 0, shape[0][None, :-1])
        played = Chain(
            ordered.graph,
            nodes[ordered.nodes],
            movers[ordered.nodes],
            made[ordered.edges],
            edges[ordered.edges],
        )
        legal = decisions.legal_lists, decisions.legal_numbers
        return Tied(played, full, None, lambda: legal, self._optimum.is_limited), [
            spots[n] for n in ordered.nodes
        ]

    @property
    def _tied(self) -> Tied:
        return self._played(self._needs_best)[0]

    def spread(self, what: str, in_full: bool) -> Spread:
        """Return a figure of `ask`."""
        figure = figure_named(self._schema, what)
        spread = Asking(self._schema, self._tied, self._options).spread(figure, in_full, False)
        if in_full and figure.kind != TOTAL and self._has_ties():
            note = "Other ways of playing are as good as this one, and may change the mean."
            spread = spread._replace(notes=[*spread.notes, note])
        return spread

    def _has_ties(self) -> bool:
        return any(
            self._hows[seat] == OPTIMAL and sum(not cost for cost in self._costs(known)) > 1
            for known, _, seat in self._played(self._needs_best)[1]
            if not isinstance(known, tuple)
        )

    def choices_of(self, seat: int) -> set[int]:
        """Return the situations in which a seat comes to choose among several moves."""
        best, short = self._optimum.best, self._optimum.decisions.short
        return {
            best.situation(known)
            for known, node, mover in self._played(True)[1]
            if mover == seat and not isinstance(known, tuple) and len(short.moves(node)) > 1
        }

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
        leaks = defaultdict[tuple[int, str], Numbers](lambda: np.zeros(2))
        with suppress(TooLarge):  # a strategy can be computed where the best play cannot
            if all(how in (OPTIMAL, BEST_REPLY) for how in self._hows):
                return []
            tied, spots = self._played(True)
            visits = chain.visits(tied.chain, tied.chain.graph.move_starts[:-1])
            for spot, times in enumerate(np.bincount(visits.owners, visits.times).tolist()):
                state, node, seat = spots[spot]
                if isinstance(state, tuple) or self._hows[seat] in (OPTIMAL, BEST_REPLY):
                    continue
                moves, costs = self._optimum.decisions.moves(node), self._costs(state)
                for move, chance, cost in zip(
                    moves, self._mix(seat, state, node), costs, strict=True
                ):
                    if chance and cost:
                        leaks[seat, mistake_words(move, moves[costs.index(0)])] += (
                            times * float(chance) * np.array([1, cost])
                        )
        return [Leak(*named, *figures.tolist()) for named, figures in leaks.items()]

    def prepare(self, games: int) -> None:
        """Find how the strategies play."""
        _ = self._dice

    @cached_property
    def _dice(self) -> tuple[Numbers, Numbers]:
        """By outcome: its position plus the chances up to its own, and the first seat's gain."""
        graph, total = self._tied.chain.graph, figure_named(self._schema, TOTAL)
        gains = amounts_of(self._schema, total, self._tied, self._options)
        so_far = np.cumsum(graph.chances)
        before = np.append(0, so_far)[graph.edge_starts[:-1]]
        marks = graph.owners + so_far - before[graph.owners]
        marks[graph.edge_starts[1:] - 1] = np.arange(1, len(before) + 1)
        return marks, np.array(gains.values, float)[gains.numbers]

    def _walk(self, seed: int, games: range) -> Iterator[tuple[Numbers, Numbers, Numbers]]:
        """Play games side by side. Yield those still going, with their positions and outcomes."""
        graph, marks, going = self._tied.chain.graph, self._dice[0], np.arange(len(games))
        with np.errstate(over="ignore"):
            counts: Any = first_count(seed, going + games.start)  # type: ignore[arg-type]
        spots: Numbers = 0 * going
        for step in range(MOST_MOVES):
            edges = np.searchsorted(marks, spots + share(counts[going] + step), "right")
            edges = np.minimum(edges, graph.edge_starts[spots + 1] - 1)
            yield going, spots, edges
            going, spots = (
                each[graph.targets[edges] >= 0] for each in (going, graph.targets[edges])
            )
            if not len(going):
                return
            if step == 10_000:
                _ = self._computed  # which refuses endless games
        raise never_finishes(f"one was not over after {MOST_MOVES:,} moves")

    def play(self, seed: int, games: range) -> Tally:
        """Play games by their numbers."""
        totals, moves = np.zeros(len(games)), np.zeros(len(games))
        is_decision = self._optimum.decisions.is_decision[self._tied.chain.nodes]
        for going, spots, edges in self._walk(seed, games):
            totals[going] += self._dice[1][edges]
            moves[going] += is_decision[spots]
        values = (totals, self.objective.of_other(totals))[: len(self._hows)]
        return tally_of(np.column_stack([*values, moves]), self.objective)

    def log(self, seed: int, game: int) -> Iterator[dict[str, object]]:
        """Yield a game's decisions and steps, each with all the fields before it."""
        played, decisions = self._tied.chain, self._optimum.decisions
        for _, (spot,), (edge,) in self._walk(seed, range(game, game + 1)):
            node = played.nodes[spot]
            position = decisions.graph.position(node)
            move = self._onlooker.plain.moves(position)[
                played.moves[edge] - decisions.graph.move_starts[node]
            ]
            yield log_row(self._schema, int(played.seats[spot]), position, move)
