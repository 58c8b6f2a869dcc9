"""The value of given strategies in a `Game`, by the general solver on what they can reach.

The full graph has every move. The chain has only the moves that the strategies make.
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, cached_property
from types import SimpleNamespace

import numpy as np

from oddsmith.graph.class_rules import ClassRules
from oddsmith.graph.graph import Graph, Numbers, spans
from oddsmith.graph.interpreter import GameMove, Interpreter
from oddsmith.graph.large.lookahead import Lookahead
from oddsmith.graph.matches import chain
from oddsmith.graph.matches.amounts import StrategyChain
from oddsmith.graph.matches.chain import Chain
from oddsmith.graph.matches.live import RULE
from oddsmith.graph.matches.strategies import Picker, StrategyView
from oddsmith.graph.optimum import GameOptimum
from oddsmith.graph.schema import DECISION, NUMBER, Position
from oddsmith.graph.scoring import Scoring
from oddsmith.graph.solutions import MOST_EDGES
from oddsmith.graph.solved import Solved
from oddsmith.kernels.compiling import awaited, compiled, in_background
from oddsmith.kernels.memo import FAULT, MemoStore, TrackedPosition
from oddsmith.model.errors import BadInput, TooLarge
from oddsmith.model.match import BEST_REPLY, OPTIMAL, RANDOM, Computed, Leak, Player, never_finishes
from oddsmith.model.rules import Options
from oddsmith.model.solution import Solution

_QUICK = 100_000  # the most positions that `known` will search
_ASKED_IN_PYTHON = 30_000  # positions; more take longer than loading a kernel
_RARELY = 1e-7  # how often a game may have a move replaced for passing a limit
_NAMED = 3000  # of the costliest mistakes; the rest are summed as one


class GameContext:
    """A game, with the solved graph that its matches share."""

    def __init__(self, rules: ClassRules, options: Options) -> None:
        self.rules = rules
        self.options = options
        self.optimum: GameOptimum = rules.solve(None, (), options)

    def adopt(self, solution: Solution) -> bool:
        """Return whether a solution is of this game, and if so reuse what it has solved."""
        other = solution.rules
        if not (isinstance(other, ClassRules) and type(other.game) is type(self.rules.game)):
            return False
        if solution.objective.startswith("at-"):
            raise BadInput(
                f"The best play for {solution.objective} goes by the total so far, which a "
                "strategy cannot see. Keep the total in a field, and call win() on reaching it."
            )
        if solution.objective != self.optimum.objective.name:
            return False
        if other.settings() == self.rules.settings():
            self.optimum.solutions.share(solution.optimum.solutions)  # type: ignore[attr-defined]
        return other.settings() == self.rules.settings()


class MatchEvaluator:
    """Computes the values of one match. `memory` answers for the seats that are functions."""

    def __init__(
        self, context: GameContext, players: Sequence[Player], start: Position, memory: MemoStore
    ) -> None:
        self._context = context
        self._players = players
        self._start = start
        self._memory = memory
        self._schema = context.rules.schema
        self._interpreter = Interpreter(context.rules.schema)

    @cached_property
    def _full(self) -> Solved:
        return self._context.optimum.solutions.whole_graph(self._start)

    @cached_property
    def _is_replaced(self) -> Numbers:
        return np.zeros((len(self._players), len(self._full.reached)), bool)

    @cached_property
    def without_graph(self) -> Lookahead | None:
        """The game's values, if an optimal player needs them and it is too large for a graph."""
        hows = [player.how for player in self._players]
        is_needed = OPTIMAL in hows and BEST_REPLY not in hows
        return self._context.optimum.solutions.without_graph(self._start) if is_needed else None

    def known(self) -> Computed | None:
        """Return the values if the game is small, or has been solved for a strategy's sake."""
        if self.without_graph:
            if any(player.how != OPTIMAL for player in self._players):
                return None
            optimum = self._context.optimum
            best = optimum.moves(self._start)[0]
            return Computed(
                optimum.chances(self._start, best), optimum.bounds(self._start, best).error
            )
        if not any(player.how in (OPTIMAL, BEST_REPLY) for player in self._players):
            try:
                self._context.optimum.solutions.locate(self._start, _QUICK)
            except TooLarge:
                return None
        with suppress(TooLarge):
            return self._computed if len(self._full.graph.targets) < 300 * _QUICK else None
        return None

    def compute(self) -> Computed:
        """Return the values and the length."""
        is_too_large = self.without_graph and self.without_graph.values.edges > MOST_EDGES
        if is_too_large and (known := self.known()):
            return known
        computed, lengths = self._computed, self._lengths
        error = None if self._full.is_limited else lengths.error(0)
        return computed._replace(length=float(lengths.value(0)), length_error=error)

    @cached_property
    def _lengths(self) -> Solved:
        """The moves that are still to come, from each position that the strategies reach."""
        graph, _ = chain.following(self._chain.graph, self._solved.best_moves())
        graph = chain.counting(graph, chain.decisions_of(graph))
        return Solved(self._schema, graph, self._context.options, Scoring(1))

    @cached_property
    def _computed(self) -> Computed:
        solved = self._solved
        graph = self._chain.graph
        if not solved.answer.can_end.all():
            stuck = self._schema.describe(graph.position(int(np.argmin(solved.answer.can_end))))
            raise never_finishes(f"they can come to {stuck}, and from there none ever ends")
        if self._full.is_limited:
            self._require_within_limits()
        values, error = solved.move_values(solved.choice(0) or 0)
        if not self._context.options.exact:
            values, error = list(map(float, values)), error + abs(float(values[0])) * 2.0**-52
        is_bounded = not self._full.is_limited and (len(values) <= 2 or self._context.options.exact)
        return Computed(tuple(values), error if is_bounded else None, None, self._full.is_limited)

    def _require_within_limits(self) -> None:
        """Refuse strategies that often pick moves which the graph lacks, and so are replaced."""
        restricted, (_, owners, times, _) = self._chain, self._visits
        replaced = times @ self._is_replaced[restricted.seats, restricted.nodes][owners]
        if replaced > _RARELY:
            raise TooLarge(
                f"These strategies make a move that could pass a field's limit {replaced:.2g} "
                "times a game, so they cannot be computed. Raise the limit, or use simulate."
            )

    @cached_property
    def _solved(self) -> Solved:
        return Solved(self._schema, self._chain.graph, self._context.options)

    @cached_property
    def _chain(self) -> Chain:
        return self._restricted(self._chosen[0])

    @cached_property
    def _chosen(self) -> tuple[Numbers, Numbers]:
        """By seat and position: the move that is made, and whether the strategy fails instead."""
        faults = np.zeros((len(self._players), len(self._full.reached)), bool)
        return np.array([self._choices(*each) for each in enumerate(faults)]), faults

    def _restricted(self, choices: Numbers, barred: Numbers | None = None) -> Chain:
        graph = self._full.graph
        faults = self._chosen[1]
        restricted = chain.restrict(graph, graph.find(self._start) or 0, choices, barred)
        for seat, node in np.column_stack([restricted.seats, restricted.nodes])[
            faults[restricted.seats, restricted.nodes]
        ][:1].tolist():
            raise self._memory.failure(seat, graph.position(node), self._players[seat])
        return restricted

    def with_ties(self) -> StrategyChain:
        """Return how the strategies play, with every move that is as good for an optimal one."""
        hows = [player.how for player in self._players]
        graph = self.graph
        choices = self._chosen[0].copy()
        barred = None
        if self._full.is_limited:
            self._require_within_limits()
        if BEST_REPLY in hows:
            seat = hows.index(BEST_REPLY)
            choices[seat] = graph.move_starts[:-1] + self._places[seat].clip(0)
        if OPTIMAL in hows:
            self._full.require_answer(graph.find(self._start) or 0)
            owners = np.repeat(np.arange(len(self._best)), np.diff(graph.move_starts))
            barred = self._costs(owners, np.arange(len(owners))) > 0
            barred[self._best] = False
            choices[[how == OPTIMAL for how in hows]] = chain.BEST
        lists = cache(lambda: self._at_once[1:])
        return StrategyChain(
            self._restricted(choices, barred), graph, self._best, lists, self._full.is_limited
        )

    def _choices(self, seat: int, faults: Numbers) -> Numbers:
        """Return a seat's move at each position, and mark those where it fails to give one."""
        graph = self._full.graph
        how = self._players[seat].how
        best = self._best
        is_withdrawn = np.diff(graph.edge_starts) == 0
        if how == RANDOM:
            self._is_replaced[seat] = np.logical_or.reduceat(is_withdrawn, graph.move_starts[:-1])
        if isinstance(how, str):
            return (
                best
                if how == OPTIMAL
                else np.full(len(best), chain.ANY if how == RANDOM else chain.BEST)
            )
        places = (
            how.at_once(*self._at_once)
            if isinstance(how, Picker) and len(best) > _ASKED_IN_PYTHON
            else None
        )
        answers = self._ask_all(self._memory, seat) if places is None else 1 + places
        faults[:] = answers == FAULT
        moves = graph.move_starts[:-1] + np.maximum(answers % RULE - 1, 0)
        # A move that could pass a limit is not in the graph, which makes the answer approximate.
        self._is_replaced[seat] = is_withdrawn[moves]
        return np.where(is_withdrawn[moves], best, moves)

    def _ask_all(self, memory: MemoStore, seat: int) -> Numbers:
        """Return a memory's answer at each decision, and 1 at each step."""
        graph = self._full.graph
        progress = self._context.options.progress
        answers = np.ones(len(graph.positions), np.int64)
        if len(answers) <= _ASKED_IN_PYTHON:
            for node in np.flatnonzero(graph.positions[:, 0] == DECISION).tolist():
                answers[node] = memory.recall(seat, graph.position(node))
            return answers
        from oddsmith.graph.compiler.program import version
        from oddsmith.graph.matches.compiled import recall_all

        arguments = memory.memo, seat, np.ascontiguousarray(graph.positions), answers
        kernel = compiled(recall_all, arguments, version(), progress)
        progress("Asking the strategies", None)
        awaited(in_background(lambda: kernel(*arguments))).result()
        return answers

    @cached_property
    def _at_once(self) -> tuple[SimpleNamespace, list[list[GameMove]], Numbers]:
        """What `Picker.at_once` takes. The first list of moves is empty, for the steps."""
        view = StrategyView(self._schema)
        lists = {tuple[GameMove, ...](): 0}

        def number(_: int, reading: TrackedPosition) -> int:
            return 1 + lists.setdefault(tuple(view.legal(reading)), len(lists))

        which = self._ask_all(MemoStore(1, self._schema.width, number), 0) - 1
        columns = self._full.graph.positions.T
        fields = {
            c.name: columns[c.start] if c.kind == NUMBER else columns[c.start : c.start + c.length]
            for c in self._schema.columns
        }
        return SimpleNamespace(**fields), list(map(list, lists)), which

    @cached_property
    def _best(self) -> Numbers:
        choices = self._full.best_moves()
        offered = np.flatnonzero(np.diff(self._full.graph.edge_starts))
        firsts = offered[
            np.searchsorted(offered, self._full.graph.move_starts[:-1]).clip(max=len(offered) - 1)
        ]
        return np.asarray(np.where(choices < 0, firsts, choices))

    @cached_property
    def _visits(self) -> chain.Visits:
        return chain.visits(self._chain, self._solved.best_moves())

    @cached_property
    def _places(self) -> Numbers:
        """By seat and position: the place of the optimal move or the best reply, or else -1."""
        graph = self._full.graph
        hows = [player.how for player in self._players]
        places = np.tile(
            np.where(self._full.reached, self._best - graph.move_starts[:-1], -1), (len(hows), 1)
        )
        if BEST_REPLY in hows:
            restricted = self._chain
            chosen = self._solved.best_moves()
            is_replying = (restricted.seats == hows.index(BEST_REPLY)) & (chosen >= 0)
            nodes = restricted.nodes[is_replying]
            moves = restricted.moves[restricted.graph.edge_starts[chosen[is_replying]]]
            places[hows.index(BEST_REPLY), nodes] = moves - graph.move_starts[nodes]
        return places.astype(np.int32)

    def look_up_tables(self) -> tuple[Numbers, Numbers, Numbers] | None:
        """Return the positions, their hash table and the moves, if a kernel found the graph."""
        graph = self._full.graph
        places = self._places
        return None if graph.slots is None else (graph.positions.ravel(), graph.slots, places)

    def place(self, seat: int, position: Position) -> int:
        """Return the place among the legal moves of the optimal one, or of the best reply."""
        node = self._full.graph.find(position)
        if node is not None and self._places[seat, node] >= 0:
            return int(self._places[seat, node])
        # Another strategy has gone past a limit. There is no best move there, so any will do.
        return 0

    @property
    def graph(self) -> Graph:
        """The graph of the whole game."""
        return self._full.graph

    def visits_by_node(self) -> Numbers:
        """Return how often a game comes to each position of the whole graph."""
        _ = self._computed  # which refuses endless games
        _, owners, times, _ = self._visits
        return np.bincount(self._chain.nodes[owners], times, len(self._full.reached))

    def costs(self, nodes: Numbers, is_strict: bool = False) -> list[Numbers]:
        """Return what each move of some positions costs. If strict, all but one cost a little."""
        graph = self._full.graph
        widths = np.diff(graph.move_starts)[nodes]
        moves = spans(graph.move_starts[nodes], widths)
        owners = np.repeat(nodes, widths)
        costs = self._costs(owners, moves)
        is_shunned = ~np.isfinite(costs) | (np.diff(graph.edge_starts)[moves] == 0)
        costs[is_shunned] = 2 * costs[~is_shunned].max(initial=0) + 1
        costs += (
            is_strict * (moves != self._best[owners]) * (0.05 * costs[~is_shunned].mean() + 1e-6)
        )
        return np.split(costs, np.cumsum(widths)[:-1])

    def _costs(self, nodes: Numbers, moves: Numbers) -> Numbers:
        full = self._full
        values = self._full.answer.values.reshape(-1, len(self._players))
        with np.errstate(invalid="ignore"):
            costs = values[nodes, 0] - full.move_worths(moves)
        costs[full.barred[moves]] = np.inf
        return np.where(costs > self._cost_errors(nodes), costs, 0.0)

    def _cost_errors(self, nodes: Numbers) -> Numbers:
        """Return how far the cost of a move from each of some positions may be off."""
        answer = self._full.answer
        seats = len(self._players)
        sizes = abs(answer.values[nodes * seats]) + (seats > 1)
        return np.asarray(1e-11 * sizes + 2 * np.nan_to_num(answer.errors[nodes], posinf=0))

    def leaks(self) -> list[Leak]:
        """Return the mistakes, by the move made and the move that is best."""
        if self.without_graph and self.known():
            return []
        _ = self._computed  # which refuses endless games
        restricted, (edges, owners, times, misses) = self._chain, self._visits
        # An error in a position's visits carries over to all the moves that follow it.
        lengths = self._lengths.answer.values
        off = float(misses[lengths > 0] @ lengths[lengths > 0].clip(max=1e100))
        made, firsts, which = np.unique(
            restricted.moves[edges] * len(self._players) + restricted.seats[owners], True, True
        )
        times = np.bincount(which, times)
        nodes = restricted.nodes[owners[firsts]]
        moves, seats = np.divmod(made, len(self._players))
        costs = self._costs(nodes, moves)
        errors = self._cost_errors(nodes)
        dearest = defaultdict[tuple[int, str], float](float)
        is_judged = np.array([player.how not in (OPTIMAL, BEST_REPLY) for player in self._players])
        wrong = np.flatnonzero((costs > 0) & is_judged[seats])
        wrong = wrong[times[wrong] > 0]
        leaks = defaultdict[tuple[int, str], Numbers](lambda: np.zeros(4))
        for rank, at in enumerate(wrong[np.argsort(-(times * costs)[wrong])].tolist()):
            what = (
                self._mistake(nodes[at], moves[at])
                if rank < _NAMED
                else "makes other, smaller mistakes"
            )
            leak = leaks[int(seats[at]), what]
            leak += times[at], times[at] * costs[at], 0, times[at] * errors[at]
            dearest[int(seats[at]), what] = max(costs[at], dearest[int(seats[at]), what])
        for named, leak in leaks.items():
            leak += 0, 0, off, off * dearest[named]
        return [Leak(*named, *figures.tolist()) for named, figures in leaks.items()]

    def _mistake(self, node: int, move: int) -> str:
        graph = self._full.graph
        moves = self._interpreter.moves(graph.position(node))
        made, best = (
            moves[number - graph.move_starts[node]] for number in (move, self._best[node])
        )
        return mistake_words(made, best)


def mistake_words(made: GameMove, best: GameMove) -> str:
    """Return the kind of mistake that it is to make one move in place of another."""
    if made.method is best.method:
        return f"plays the wrong {made.method.__name__}"
    return f"plays {made.method.__name__} when {best.method.__name__} is better"
