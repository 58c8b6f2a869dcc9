"""Solving a lone player's game with secrets, as a game whose positions are the player's beliefs.

A belief is the positions that the game may be in, given all that the player has seen.

Equal beliefs merge, which is why their weights are kept in lowest terms. A belief for the objective
`worst` has no weights, so there are often few of those even where the chances never repeat.
"""

from collections import defaultdict
from fractions import Fraction
from functools import cache, cached_property
from math import gcd, inf, lcm

import numpy as np

from oddsmith.graph.aims import Aim, Guaranteed
from oddsmith.graph.graph import END, MOST_POSITIONS, Graph, Numbers, starts_of
from oddsmith.graph.secrets.decisions import Arrival, Decisions, MixedChoice
from oddsmith.graph.solved import Solved
from oddsmith.model import advice
from oddsmith.model.errors import TooLarge
from oddsmith.model.game import PLAYING
from oddsmith.model.machine import require_memory
from oddsmith.model.rules import Bounds, Number, Options

Belief = tuple[tuple[int, Number], ...]
"""The positions that the game may be in. Each has a whole weight, in lowest terms.

For a guarantee, each has instead how far the least total there is above the least of all.
"""
Result = tuple[tuple[int, ...], Belief | None]  # a kind of outcome, and what is then believed

_WORK_WITH_LOOPS, _MOST_WORK = 2_000_000, 200_000_000  # outcomes that are gone through
_MOST_BITS = 500  # of a weight, in a game with loops


class Beliefs:
    """The solved graph of beliefs. It meets the `BestPlay` protocol, with a belief as a state."""

    def __init__(self, decisions: Decisions, options: Options, aim: Aim | None) -> None:
        self.decisions = decisions
        self._options = options
        self._views = decisions.views[0].tolist()
        self._aim = aim if aim and aim.goal is None else None
        self._outcomes, self._least = cache(self._weighed), cache(self._least_gains)
        self._work = 0
        graph = self._searched()
        schema = decisions.schema
        if self._aim:
            self._solved: Solved = Guaranteed(schema, graph, options, self._aim)
        else:
            has_total = not aim and schema.scan.gains
            self._solved = Solved(schema, graph, options, None if has_total else decisions.scoring)

    def _searched(self) -> Graph:
        decisions = self.decisions
        first = ((0, 0 if self._aim else 1),)
        self._beliefs = list[Belief]([first])
        numbers = dict[Belief, int]({first: 0})
        kinds = dict[tuple[int, ...], int]()
        widths, sizes, targets, kind_numbers = list[int](), list[int](), list[int](), list[int]()
        offers = decisions.offer_numbers.tolist()
        starts = decisions.short.move_starts.tolist()
        for belief in self._beliefs:
            node = belief[0][0]
            for other, _ in belief:
                if offers[other] != offers[node]:
                    raise decisions.unseen_legality(node, other)
            widths.append(starts[node + 1] - starts[node])
            for place in range(widths[-1]):
                moves = [(starts[each] + place, weight) for each, weight in belief]
                results = self._at_worst(moves) if self._aim else self._updated(moves)
                sizes.append(len(results))
                for kind, later in results:
                    kind_numbers.append(kinds.setdefault(kind, len(kinds)))
                    targets.append(numbers.setdefault(later, len(numbers)) if later else END)
                    if later and len(numbers) > len(self._beliefs):
                        self._beliefs.append(later)
            if len(widths) % 64 == 0:
                self._require_room(belief, len(targets))
        self._nodes = np.array([belief[0][0] for belief in self._beliefs])
        shape = (starts_of(np.array(counts)) for counts in (widths, sizes))
        outcomes = (np.array(each, np.int32) for each in (targets, kind_numbers))
        positions = decisions.graph.positions[self._nodes]
        return Graph(positions, *shape, *outcomes, list(kinds), lambda _: None)  # type: ignore[call-arg, arg-type]

    def _require_room(self, latest: Belief, outcomes: int) -> None:
        options = self._options
        count = len(self._beliefs)
        if self._work > _WORK_WITH_LOOPS / 4:
            options.progress("Finding what the player may believe", None)
            require_memory(count * 100 * len(latest) + 300 * outcomes, "Keep fewer secrets.")
        is_long = (
            self._work > _WORK_WITH_LOOPS or max(weight for _, weight in latest) > 1 << _MOST_BITS
        )
        if is_long and not options.max_positions and self._may_be_endless:
            raise TooLarge(
                f"The player may go on learning for ever: there are over {count:,} different "
                "things to believe. End the game after n moves, and solve it with n=inf. If they "
                "do come to an end, give --max-positions."
            )
        if count > (options.max_positions or MOST_POSITIONS) or self._work > _MOST_WORK:
            raise TooLarge(
                f"The player may believe over {count:,} different things, which is too many. Keep "
                "fewer secrets, or offer fewer moves."
            )

    @cached_property
    def _may_be_endless(self) -> bool:
        """Whether beliefs may never run out. That takes a loop, and later luck or a guarantee."""
        short = self.decisions.short
        has_luck = np.any(np.diff(short.edge_starts[short.move_starts[1] :]) > 1)
        return bool(has_luck or self._aim) and self.decisions.has_loops

    def _weighed(self, move: int) -> tuple[int, int, list[tuple[int, int, int]]]:
        """Return a move's denominator, its gain, and each outcome's view, target and weight."""
        decisions = self.decisions
        edges = self.decisions.short.edges(move)
        chances = decisions.chances[edges]
        reward = decisions.rewards[move]
        whole = lcm(int(reward.q), *(int(chance.q) for chance in chances))
        outcomes = [
            (self._views[target] if target >= 0 else END, target, int(chance * whole))
            for target, chance in zip(decisions.short.targets[edges].tolist(), chances, strict=True)
        ]
        return whole, int(reward * whole), outcomes

    def _updated(self, moves: list[tuple[int, int]]) -> list[Result]:
        """Return the results of one move in each position of a belief, by Bayes's rule."""
        played = [(weight, *self._outcomes(move)) for move, weight in moves]
        scale = lcm(*(each[1] for each in played))
        gain = 0
        by_view = defaultdict[int, dict[int, int]](dict)
        for weight, whole, reward, outcomes in played:
            weight *= scale // whole
            gain = gain + weight * reward
            self._work = self._work + len(outcomes)
            for view, target, share in outcomes:
                weights = by_view[view]
                weights[target] = weights.get(target, 0) + weight * share
        total = scale * sum(weight for _, weight in moves)
        results = list[Result]()
        gain *= -1 if self.decisions.scoring.minimize else 1  # the solver turns it round again
        for view, weights in by_view.items():
            common = gcd(*weights.values())
            later = tuple(
                sorted([(target, weight // common) for target, weight in weights.items()])
            )
            kind = sum(weights.values()), total, gain, total, 0, 0 if view == END else PLAYING
            results.append((kind, None if view == END else later))
        return results

    def _least_gains(self, move: int) -> dict[int, Number]:
        """Return the least that a move gains on the way to each decision, or to the end."""
        graph, is_decision = self.decisions.graph, self.decisions.is_decision
        gains = self._gains
        least = dict[int, Fraction]()
        todo = [(int(self.decisions.originals[move]), Fraction(), 0)]
        for each, so_far, steps in todo:
            if steps > len(is_decision):
                raise TooLarge("A step can repeat a loss without end, so no total is sure.")
            edges = graph.edges(each)
            for target, kind in zip(
                graph.targets[edges].tolist(), graph.kind_numbers[edges], strict=True
            ):
                if (total := so_far + gains[kind]) < least.get(target, inf):
                    least[target] = total
                    if target >= 0 and not is_decision[target]:
                        todo.append((graph.moves(target)[0], total, steps + 1))
        return {
            t: int(n) if n.denominator == 1 else n
            for t, n in least.items()
            if t < 0 or is_decision[t]
        }

    @cached_property
    def _gains(self) -> list[Fraction]:
        assert self._aim
        return self._aim.gains(self.decisions.graph)

    def _at_worst(self, moves: list[tuple[int, Number]]) -> list[Result]:
        """Return the results of a move for a guarantee, where only the least totals matter."""
        assert self._aim
        by_view = defaultdict[int, dict[int, Number]](dict)
        results = list[Result]()
        for move, ahead in moves:
            for target, gain in self._least(move).items():
                totals = by_view[self._views[target] if target >= 0 else END]
                totals[target] = min(ahead + gain, totals.get(target, inf))
                self._work += 1
        for view, totals in by_view.items():
            least = min(totals.values())
            later = tuple(sorted([(target, total - least) for target, total in totals.items()]))
            kind = (
                1,
                1,
                *(self._aim.sign * least).as_integer_ratio(),
                0,
                0 if view == END else PLAYING,
            )
            results.append((kind, None if view == END else later))
        return results

    def following(self, state: int, node: int, place: int) -> dict[Arrival, int]:
        """Return the belief at each decision that a move can lead to."""
        graph = self._solved.graph
        beliefs = graph.targets[graph.edges(graph.moves(state)[place])].tolist()
        by_view = {self._views[self._beliefs[each][0][0]]: each for each in beliefs if each >= 0}
        arrivals = self.decisions.arrivals(node, place)
        return {each: by_view[self._views[each[0]]] for each in arrivals if each[0] >= 0}

    def situation(self, state: int) -> int:
        """Return the state itself, since a lone player's belief is their situation."""
        return state

    def examples(self) -> tuple[Numbers, Numbers]:
        """Return each belief, and a position that it allows."""
        return np.arange(len(self._nodes)), self._nodes

    def fresh(self) -> list[tuple[int, int]]:
        """Return no states, since equal beliefs merge without any cutting of histories."""
        return []

    def choice(self, state: int) -> MixedChoice:
        """Return the best play, which needs no mixing: the first best move, if that finishes."""
        solved = self._solved
        is_exact = self._options.exact
        solved.require_answer(state)
        found = [solved.move_values(move) for move in solved.graph.moves(state)]
        values = [each[0] if is_exact else float(each[0]) for each, _ in found]
        error = 0.0 if is_exact else max(error for _, error in found)
        best = solved.choice(state) or 0
        if not self.decisions.has_loops:
            top = Bounds.around(values[best], error)
            best = [advice.are_equal(top, Bounds.around(v, error)) for v in values].index(True)
        return MixedChoice([int(place == best) for place in range(len(values))], values, error)
