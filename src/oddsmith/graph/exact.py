"""Solving a graph in fractions, after it has been solved in floats.

The floats' error bounds rule out most moves. The rest, called contenders, are solved exactly.
"""

from collections import Counter, defaultdict
from fractions import Fraction
from functools import cached_property, partial, reduce
from typing import Any

import numpy as np
from flint import fmpq, fmpz

from oddsmith.graph import exact_linear
from oddsmith.graph.components import Links
from oddsmith.graph.finishing import Flags
from oddsmith.graph.graph import END, Graph, Indices
from oddsmith.graph.interpreter import Kind
from oddsmith.graph.linear import NEEDS_SPARSE, STOP, EliminationSpace, Loop
from oddsmith.graph.policy import SETTLED, UNBOUNDED, iterate
from oddsmith.graph.scoring import Scoring
from oddsmith.graph.solve import components_of
from oddsmith.graph.sweep import SweepResult
from oddsmith.model.errors import NoAnswer
from oddsmith.model.machine import require_memory
from oddsmith.model.progress import Progress

Outcomes = list[tuple[int, int, int]]  # a target, a kind, and how many outcomes have those

_ZERO = fmpq(0)


class Exact:
    """The exact values of a solved graph, worked out as they are asked for."""

    def __init__(
        self, graph: Graph, scoring: Scoring, answer: SweepResult, barred: Flags, progress: Progress
    ) -> None:
        self._graph = graph
        self._answer = answer
        self._barred = barred
        self._progress = progress
        self._seats = scoring.seats
        kinds = list(map(Kind._make, graph.kinds))
        self._chances = [fmpq(kind.chance, kind.chance_over) for kind in kinds]
        self._payoffs = [[fmpq(*payoff) for payoff in scoring.payoffs(kind)] for kind in kinds]
        self._turns = [kind.turns for kind in kinds]
        # By position: its values times a scale, and the scale. Dividing a long fraction is slow, so
        # that is put off until the values are needed.
        self._scaled: dict[int, tuple[list[fmpq], fmpz | int]] = {END: ([_ZERO] * self._seats, 1)}
        self.choices: dict[int, int] = {}
        """The best move of each position that has been solved."""

    def values(self, node: int) -> list[Fraction]:
        """Return each seat's value, on the scale of `Scoring.payoffs`."""
        node = self._same_as.item(node)
        if node not in self._scaled:
            self._solve(node)
        return [Fraction(int(value.p), int(value.q)) for value in self._values(node)]

    def _values(self, node: int) -> list[fmpq]:
        values, scale = self._scaled[node]
        if scale != 1:
            values = [value / scale for value in values]
            self._scaled[node] = values, 1
        return values

    @cached_property
    def _contenders(self) -> Any:
        """By move: whether it could be the best, for all that the float bounds show."""
        graph, answer, seats = self._graph, self._answer, self._seats
        kinds, targets = graph.kind_numbers, graph.targets
        chances = np.array(list(map(float, self._chances)))[kinds]
        payoffs = np.array([float(payoff[0]) for payoff in self._payoffs])[kinds]
        later = answer.values[targets * seats + -np.array(self._turns, np.int32)[kinds] % seats]
        later[targets == END] = 0
        with np.errstate(invalid="ignore"):
            # A margin of 1e-9 of each term is far more than the rounding of these sums.
            errors = answer.errors[targets] * (targets != END) + 1e-9 * (abs(payoffs) + abs(later))
            terms = np.where(later == -np.inf, later, chances * (payoffs + later + errors))
            highest = np.add.reduceat(np.append(terms, 0), graph.edge_starts[:-1])
            lowest = np.repeat(answer.values[::seats] - answer.errors, np.diff(graph.move_starts))
            is_offered = (np.diff(graph.edge_starts) > 0) & ~self._barred
            return ~(highest < lowest) & (highest != -np.inf) & is_offered

    @cached_property
    def _same_as(self) -> Indices:
        """By position: a later one with the same values, or itself.

        The values are the same where the only contender leads there surely, with no payoff.
        """
        graph = self._graph
        choices = self._answer.choices
        same = np.append(np.arange(len(choices), dtype=np.int32), np.int32(END))
        is_plain = [
            c == 1 and not (t or any(p))
            for c, t, p in zip(self._chances, self._turns, self._payoffs, strict=True)
        ]
        is_forced = np.add.reduceat(self._contenders, graph.move_starts[:-1], dtype=np.int32) == 1
        nodes = np.flatnonzero(is_forced & (choices >= 0))
        edges = graph.edge_starts[choices[nodes]]
        is_sure = np.array(is_plain)[graph.kind_numbers[edges]]
        same[nodes[is_sure]] = graph.targets[edges[is_sure]]
        for _ in range(3):  # longer chains, and circles, are left to be solved like any others
            same = same[same]
        return same

    def _outcomes(self, move: int) -> Outcomes:
        edges = self._graph.edges(move)
        targets = self._same_as[self._graph.targets[edges]].tolist()
        pairs = zip(targets, self._graph.kind_numbers[edges].tolist(), strict=True)
        return [(*pair, times) for pair, times in Counter(pairs).items()]

    def _solve(self, root: int) -> None:
        """Solve the positions that contenders lead to from `root`."""
        nodes = [root]
        numbers = {root: 0}
        options = list[dict[int, Outcomes]]()
        starts = [0]
        targets = list[int]()
        for node in nodes:
            options.append(
                {m: self._outcomes(m) for m in self._graph.moves(node) if self._contenders[m]}
            )
            for outcomes in options[-1].values():
                for target, _, _ in outcomes:
                    if target not in self._scaled:
                        if target not in numbers:
                            numbers[target] = len(nodes)
                            nodes.append(target)
                        targets.append(numbers[target])
            starts.append(len(targets))
        links = Links(
            np.arange(len(starts), dtype=np.int32),
            np.array(starts, np.int32),
            np.array(targets, np.int32),
        )
        found = components_of(links, self._progress)
        component = dict[int, dict[int, Outcomes]]()
        for place, (number, is_last) in enumerate(
            zip(found.order.tolist(), found.is_last.tolist(), strict=True)
        ):
            component[nodes[number]] = options[number]
            if is_last:
                if len(component) > 1 or number in targets[starts[number] : starts[number + 1]]:
                    self._solve_loop(component)
                else:
                    self._solve_position(nodes[number], options[number])
                component = {}
            if place % 4096 == 4095:
                self._progress("Solving in fractions", place / len(nodes))
                self._require_room(next(reversed(self._scaled)), len(nodes) - place)

    def _require_room(self, latest: int, left: int) -> None:
        """Raise `TooLarge` if `left` more fractions as long as the latest would not fit."""
        size = sum(v.p.bit_length() + v.q.bit_length() for v in self._values(latest)) // 8
        if size * left > 10**8:
            require_memory(size * left, exact_linear.REMEDY)

    def _solve_position(self, node: int, options: dict[int, Outcomes]) -> None:
        best: list[fmpq] = []
        chosen = self._answer.choices.item(node)
        for move, outcomes in options.items():
            values = [_ZERO] * self._seats
            for target, kind, times in outcomes:
                chance = self._chances[kind] * times
                later = self._values(target)
                turns = self._turns[kind]
                for seat, payoff in enumerate(self._payoffs[kind]):
                    values[seat] += chance * (payoff + later[seat - turns])
            if not best or (values[0], move == chosen) > (best[0], False):
                best, self.choices[node] = values, move
        self._scaled[node] = best or [_ZERO] * self._seats, 1

    def _solve_loop(self, component: dict[int, dict[int, Outcomes]]) -> None:
        """Run policy iteration from the float policy.

        Outside values are scaled to whole numbers, so that inside, only short denominators meet.
        """
        seats = self._seats
        places = {node: place for place, node in enumerate(component)}
        every = (
            outcome
            for options in component.values()
            for outcomes in options.values()
            for outcome in outcomes
        )
        outside = {target: self._values(target) for target, _, _ in every if target not in places}
        scale = reduce(
            fmpz.lcm, (value.q for values in outside.values() for value in values), fmpz(1)
        )
        whole = {node: [v.p * (scale // v.q) for v in values] for node, values in outside.items()}

        loop = Loop([0], [0], [], [], [], [], [], [_ZERO] * (len(places) * seats), [])
        moves = list[int]()
        for node, options in component.items():
            chosen = self._answer.choices.item(node)
            loop.policy.extend(
                [len(moves) + list(options).index(chosen) if chosen in options else STOP] * seats
            )
            for move, outcomes in options.items():
                exit_chance = _ZERO
                rewards = [_ZERO] * seats
                for target, kind, times in outcomes:
                    chance = self._chances[kind] * times
                    turns = self._turns[kind]
                    if target in places:
                        loop.targets.append(places[target])
                        loop.chances.append(chance)
                        loop.turns.append(turns)
                    else:
                        exit_chance += chance
                    for seat, payoff in enumerate(self._payoffs[kind]):
                        later = whole[target][seat - turns] if target in whole else 0
                        rewards[seat] += chance * (payoff * scale + later)
                moves.append(move)
                loop.exits.append(exit_chance)
                loop.rewards.extend(rewards)
                loop.edge_starts.append(len(loop.targets))
            loop.move_starts.append(len(moves))

        work = EliminationSpace._make(defaultdict(int) for _ in EliminationSpace._fields)
        work = work._replace(solve_sparse=partial(exact_linear.evaluate, loop, work))
        work.state[NEEDS_SPARSE] = 1  # so `iterate` evaluates each policy by `solve_sparse`
        outcome = iterate(loop, work, len(places), seats, True, 0, 0)
        if outcome == UNBOUNDED:
            raise NoAnswer("The value is infinite: a loop gains for ever, though very slowly.")
        if outcome != SETTLED:
            raise NoAnswer("The best play did not settle, so there is no exact value to give.")
        for node, place in places.items():
            self._scaled[node] = (
                [fmpq(value) for value in loop.values[place * seats : (place + 1) * seats]],
                scale,
            )
            if loop.policy[place * seats] != STOP:
                self.choices[node] = moves[loop.policy[place * seats]]
