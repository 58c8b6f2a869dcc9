"""The best moves of many positions at once, for simulating a game that has no graph."""

from collections.abc import Callable
from threading import local

import numpy as np

from oddsmith.graph.interpreter import Interpreter
from oddsmith.graph.large.edges import ONE
from oddsmith.graph.large.layered.expander import Expander
from oddsmith.graph.large.lookahead import Values
from oddsmith.graph.large.running import KernelRunner
from oddsmith.graph.large.stored import Words
from oddsmith.graph.large.survey import Survey
from oddsmith.graph.large.turn import kernels, solver
from oddsmith.graph.large.turn.route import TurnRoute
from oddsmith.model.progress import Progress

# Gives each position's best move, as an index among its legal moves.
Chooser = Callable[[Words], Words]


def chooser_for(interpreter: Interpreter, values: Values, progress: Progress) -> Chooser:
    """Return a `Chooser` for the positions that can follow the root. Threads may share it."""
    return (_by_turn if values.turn else _by_edges)(interpreter, values, progress)


def _by_edges(interpreter: Interpreter, values: Values, progress: Progress) -> Chooser:
    assert values.between
    expander = Expander(interpreter, values.between, progress)
    stored = values.stored.whole()

    def choose(positions: Words) -> Words:
        edges = expander.expand(positions, stored.packing)
        order = np.argsort(edges.targets)  # a search in order misses the processor's cache less
        indices = np.empty_like(order)
        indices[order] = np.searchsorted(stored.keys, edges.targets[order])
        later = np.where(edges.targets == ONE, 1.0, stored.values[indices])
        return edges.best_places(later, stored.errors.take(indices, mode="clip").min())

    return choose


def _by_turn(interpreter: Interpreter, values: Values, progress: Progress) -> Chooser:
    # A stored formula may list moves in another order, if the rules take that from a set.
    survey = Survey(interpreter, interpreter.schema.first_position()).play()
    turn = TurnRoute(survey, None, progress).turn
    stored = values.stored.whole()
    run = KernelRunner(progress)
    own = local()
    table = solver.table_of(stored.keys, stored.values, stored.packing, run)
    arrays = turn.arrays
    shared = solver.sweep_of(turn, stored.packing, [])
    decisions = kernels.MoveArrays(
        arrays.values, arrays.move_ends, arrays.moves, stored.errors.item(0)
    )

    def choose(positions: Words) -> Words:
        if not hasattr(own, "work"):
            own.sweep = shared._replace(is_sure=shared.is_sure.copy())
            own.work = solver.workspace_for(shared)
        numbers, rows = turn.places(positions)
        keys = stored.packing.pack(rows)
        places = np.empty(len(rows), np.int64)
        order = np.argsort(numbers)  # so that neighbouring lanes need the same nodes
        run(
            kernels.choose,
            own.sweep,
            own.work,
            table,
            decisions,
            keys[order],
            numbers[order],
            places,
        )
        return places[np.argsort(order)]

    return choose
