"""One figure of a `Game` as given strategies play it: its mean, its spread and its chances.

A figure is a number that each game has, such as its total or its length.
"""

from math import sqrt

import numpy as np

from oddsmith.graph.graph import Graph, Numbers
from oddsmith.graph.matches import chain
from oddsmith.graph.matches.amounts import Quantity, StrategyChain, amounts_of
from oddsmith.graph.matches.chain import Amounts, Chain
from oddsmith.graph.matches.distribution import distribution
from oddsmith.graph.schema import Schema
from oddsmith.graph.scoring import Scoring
from oddsmith.graph.solve import solve_graph, solve_problem
from oddsmith.graph.solved import Solved
from oddsmith.graph.sweep import Problem
from oddsmith.model.match import Spread, never_finishes
from oddsmith.model.rules import Options

_SAME = 1e-9  # as a share of the larger of 1 and the mean


class FigureSolver:
    """Computes figures. Of equally good moves, it plays the first that lets the game finish."""

    def __init__(self, schema: Schema, tied: StrategyChain, options: Options) -> None:
        self._schema = schema
        self._tied = tied
        self._options = options

    def spread(self, figure: Quantity, in_full: bool, may_differ: bool) -> Spread:
        """Return a figure's mean, and if `in_full`, its distribution.

        If it `may_differ` among equally good moves, the range of its mean is given too.
        """
        values, numbers = amounts_of(self._schema, figure, self._tied, self._options)
        names = values if any(isinstance(value, str) for value in values) else None
        amounts = Amounts(range(len(values)) if names else values, numbers)
        counting = chain.counting(self._tied.chain.graph, amounts)
        played, solved = self._played(counting)
        mean = solved.value(0)
        error = 0.0 if self._options.exact else solved.error(0)
        notes = list(figure.notes)
        if self._tied.is_limited:
            notes.append("Approximate: a field has a limit.")
        spread = Spread(
            figure.words,
            None if names else mean if self._options.exact else float(mean),
            None if names or self._tied.is_limited else error,
            self._tied.is_limited,
            notes=notes,
        )
        if not in_full:
            return spread
        amounts = amounts._replace(numbers=numbers[played.edges])
        found = distribution(played.graph, amounts, self._options.progress)
        spread = spread._replace(
            chances=[(names[int(v)], c) for v, c in found.chances] if names else found.chances,
            rest=found.rest,
            beyond=found.beyond,
            approximate=spread.approximate or bool(found.caveat),
            notes=[*spread.notes, *filter(None, [found.caveat])],
        )
        if names:
            return spread
        has_ties = may_differ and np.diff(counting.move_starts)[played.nodes].max() > 1
        return spread._replace(
            sd=self._sd(played.graph, amounts, solved.answer.values),
            other_means=self._other_means(counting, float(mean)) if has_ties else None,
        )

    def _played(self, counting: Graph) -> tuple[Chain, Solved]:
        """Return the moves that are played, and the mean from each position on."""
        tied = self._tied
        choices = counting.move_starts[:-1].copy()
        while True:
            played = _whole(counting)
            if len(counting.edge_starts) > len(counting.move_starts):
                played = chain.restrict(counting, 0, choices[None])
            solved = Solved(self._schema, played.graph, self._options, Scoring(1))
            stuck = played.nodes[solved.answer.can_end == 0]
            if not len(stuck):
                return played, solved
            before = choices.copy()
            (moves, widths) = counting.moves_of(stuck)
            if tied.best is not None:
                owners = np.repeat(stuck, widths)
                own = tied.chain.moves[counting.edge_starts[moves]]
                finishes = own == tied.best[tied.chain.nodes[owners]]
                choices[owners[finishes]] = moves[finishes]
            if np.array_equal(before, choices):
                where = self._schema.describe(counting.position(stuck[0]))
                raise never_finishes(f"they can come to {where}, and from there none ever ends")

    def _sd(self, graph: Graph, amounts: Amounts, means: Numbers) -> float:
        """Return the standard deviation, from the squares by which outcomes move the mean."""
        later = np.append(means, 0)[graph.targets]
        steps = np.array(amounts.values, float)[amounts.numbers] + later - means[graph.owners]
        steps[abs(steps) < 1e-13 * abs(later)] = 0  # or what is certain would seem to vary
        edges = np.arange(len(steps), dtype=np.int32)
        problem = Problem(
            graph.links, edges, graph.chances, np.zeros_like(edges, np.int8), steps**2, 1
        )
        return sqrt(max(solve_problem(problem, self._options.progress).values[0], 0))

    def _other_means(self, counting: Graph, mean: float) -> tuple[float, float] | None:
        least, most = (
            sign
            * solve_graph(counting, Scoring(1, sign < 0), self._options.progress).values.item(0)
            for sign in (-1, 1)
        )
        return (least + 0.0, most) if most - least > _SAME * max(abs(mean), 1) else None


def _whole(graph: Graph) -> Chain:
    nodes, edges = np.arange(len(graph.positions)), np.arange(len(graph.targets))
    return Chain(graph, nodes, 0 * nodes, graph.owners, edges)
