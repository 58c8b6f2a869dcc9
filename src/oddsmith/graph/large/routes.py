"""Choosing how to solve a game that may be large.

It can be solved as a graph, by a formula for one turn (`turn`), or a layer of positions at a time
(`layered`). The choice is guessed from a `Survey`, which is a few random games.

A solver that finds the game unsuited hands it on to another. Values that are found without a graph
are checked by playing a sample of positions in plain Python, and are dropped if they disagree.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property

import numpy as np

from oddsmith.graph.columns import LARGEST, Position
from oddsmith.graph.compiler.kinds import Uncompilable
from oddsmith.graph.compiler.unit import with_retries
from oddsmith.graph.explore import Search
from oddsmith.graph.graph import MOST_POSITIONS, Graph, OverBudget, SearchLimit, TooManyPositions
from oddsmith.graph.interpreter import Interpreter
from oddsmith.graph.large.layered.between import between_of
from oddsmith.graph.large.layered.measures import measures_of
from oddsmith.graph.large.layered.program import EdgesProgram
from oddsmith.graph.large.lookahead import Lookahead, NotStored, Values
from oddsmith.graph.large.stored import KEY_BITS, Unsuited
from oddsmith.graph.large.survey import Survey, bits_of
from oddsmith.graph.large.turn.route import TurnRoute
from oddsmith.graph.outside import Snapshot
from oddsmith.graph.replay import check_positions
from oddsmith.model.advice import is_approximate
from oddsmith.model.errors import BadInput
from oddsmith.model.progress import Progress
from oddsmith.model.rules import Bounds

# Sizes are judged by the bits that it takes to tell the positions of random games apart.
SMALL_BITS = 16
LARGE_BITS = 26
BUDGET = 3_000_000, 50_000_000  # positions and outcomes, past which layers beat a graph
MANY_LAYERS = 50

_FIRST_LOOK = 100  # moves
_CHECKED = 12  # positions
_log = logging.getLogger("oddsmith")


class Routes:
    """The ways to solve a game. Each gives None for one that it does not suit."""

    def __init__(
        self, interpreter: Interpreter, fingerprint: str | None, progress: Progress
    ) -> None:
        self._interpreter = interpreter
        self._fingerprint = fingerprint
        self._progress = progress
        self._schema = interpreter.schema
        self._first = interpreter.schema.first_position()
        self._survey = cache(self._new_survey)

    def best(self, root: Position, compile: bool | None) -> Graph | Values:
        """Return the graph from a root, which is still to be solved, or else the values."""
        search = Search(self._interpreter, root, MOST_POSITIONS, self._progress)
        if root == self._first and search.is_tiny():
            return search.graph(compile)
        if values := self.by_turn(root):
            return values
        if search.is_tiny() or not (survey := self._survey(root)):
            return search.graph(compile)
        between, stored = between_of(survey)
        bits = bits_of(stored)
        layers = cache(lambda: _layers_of_loops(survey))
        is_large = bits >= LARGE_BITS and bool(between.thrown)
        is_large = is_large or (bits >= SMALL_BITS and 0 < layers() < MANY_LAYERS)
        if is_large and self._is_worth_compiling(search):
            return self._in_layers(survey) or search.graph(compile)
        try:
            # With many small loops, as in Pig, a graph is quicker for as long as it fits.
            budget = SearchLimit(
                *BUDGET, applies=lambda: bits <= KEY_BITS and layers() < MANY_LAYERS
            )
            return search.graph(compile, budget)
        except OverBudget:
            return self._in_layers(survey) or search.graph(compile)
        except TooManyPositions as error:
            if not error.ran_out_of_room or not (values := self._in_layers(survey)):
                raise
            return values

    def _is_worth_compiling(self, search: Search) -> bool:
        try:
            return not search.is_quicker_than(EdgesProgram(self._interpreter))
        except Uncompilable:
            return False

    def _new_survey(self, root: Position) -> Survey | None:
        """Return random games, unless the game is sure to be solved as a graph."""
        schema = self._schema
        if schema.players > 2 or any(column.limit < LARGEST for column in schema.columns):
            return None
        with suppress(Unsuited, BadInput):  # the search will report the fault
            survey = Survey(self._interpreter, root).play(_FIRST_LOOK)
            return survey.play() if bits_of(survey.afters) >= SMALL_BITS else survey
        return None

    @cached_property
    def _turn_route(self) -> TurnRoute | None:
        survey = self._survey(self._first)
        try:
            if survey and bits_of(survey.afters) >= SMALL_BITS:
                return TurnRoute(survey, self._fingerprint, self._progress)
        except Unsuited as reason:
            _log.debug("This game is not solved by its turn: %s", reason)
        return None

    def by_turn(self, root: Position) -> Values | None:
        """Return the values of a game that repeats one turn, such as filling in a score card."""
        route = self._turn_route
        return self._checked(root, lambda: route.solve(root)) if route else None

    def _in_layers(self, survey: Survey) -> Values | None:
        from oddsmith.graph.large.layered.solver import solve_in_layers

        between, seen = between_of(survey)
        roots = [survey.root]
        if self._is_near_the_start(survey.root):
            roots.insert(0, self._first)

        def solve() -> Values:
            rows = np.array(roots)
            found = solve_in_layers(self._interpreter, between, rows, seen, self._progress)
            return Values(roots[0], *found, between)

        values = self._checked(survey.root, lambda: with_retries(solve))
        if values and values.edges < MOST_POSITIONS:
            # Errors add up over layers, so where there are very many, a graph is more precise.
            value, error = Lookahead(self._interpreter, values).worth(survey.root)
            return None if is_approximate(Bounds.around(value, error)) else values
        return values

    def _is_near_the_start(self, root: Position) -> bool:
        """Return whether a root is in the first layer, so that the whole game costs little more."""
        survey = self._survey(self._first)
        if root == self._first or not survey or not survey.play().has_loops:
            return False
        measures, _ = measures_of(self._schema, survey.befores, survey.afters)
        return not any(np.ptp(measure(np.array([root, self._first]))) for measure in measures[:1])

    def _checked(self, root: Position, solve: Callable[[], Values]) -> Values | None:
        """Return what a solver finds, if it suits the game and agrees with plain Python."""
        before = Snapshot(self._interpreter)
        try:
            values = solve()
            survey = self._survey(root)
            played = survey.played if survey else []
            sample = [root, *(each.after for each in played[:: len(played) // _CHECKED + 1])]
            check_positions(self._interpreter, before, sample)
            lookahead = Lookahead(self._interpreter, values)
            for position in sample:
                (played_out, *_), known = (
                    lookahead.moves(position).values(),
                    lookahead.worth(position),
                )
                if abs(played_out.value - known.value) > 3 * (played_out.error + known.error):
                    raise Unsuited(f"The values differ at {self._schema.describe(position)}.")
        except (Unsuited, Uncompilable, NotStored) as reason:
            _log.debug("A solver of large games gave up: %r", reason)
            return None
        return values


def _layers_of_loops(survey: Survey) -> int:
    """Return how many layers random games went through, or 0 if they met no loop."""
    if not survey.play().has_loops:
        return 0
    afters = survey.afters
    measures, _ = measures_of(survey.interpreter.schema, survey.befores, afters)
    return len(set(zip(*(measure(afters) for measure in measures), strict=True))) or 1
