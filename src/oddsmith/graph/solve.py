"""Running the solver on a graph: as plain Python if it is small, and compiled if it is not."""

import ctypes
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddsmith.graph.components import Components, Links, find_components
from oddsmith.graph.graph import Graph
from oddsmith.graph.interpreter import Kind
from oddsmith.graph.linear import IS_PROVING, IS_STOPPED, IS_SWEPT, PLACE, EliminationSpace, Loop
from oddsmith.graph.scoring import Scoring
from oddsmith.graph.sweep import Problem, SweepResult, sweep
from oddsmith.kernels import compiling as kernels
from oddsmith.model.errors import TooLarge
from oddsmith.model.machine import require_memory
from oddsmith.model.progress import Progress

UNREACHED = -2  # in place of a best move
_SMALL = 70_000  # outcomes; a little over what the search takes on in Python
_SMALL_ONCE_LOADED = 100
_Callback = ctypes.CFUNCTYPE(None, ctypes.c_int64, ctypes.c_int64)


@cache
def _version() -> str:
    return kernels.version_of(Path(__file__).parent.glob("*.py"))


def components_of(links: Links, progress: Progress) -> Components:
    """Return the components that position 0 leads to."""
    count = len(links.move_starts) - 1
    order, places, path, cursors = (np.zeros(count, np.int32) for _ in range(4))
    found = Components(order, places, np.zeros(count, np.int8), np.zeros(4, np.int64))
    run_kernel(find_components, (links, found, path, cursors), len(links.targets), progress)
    return found


def solve_graph(
    graph: Graph, scoring: Scoring, progress: Progress, barred: NDArray[np.bool_] | None = None
) -> SweepResult:
    """Return the value, its error and the best move of every position, without `barred` moves."""
    kinds = list(map(Kind._make, graph.kinds))
    try:
        # A chance too small for a float must still be a way out of a loop.
        chances = np.array([kind.chance / kind.chance_over or 5e-324 for kind in kinds])
        payoffs = np.array([top / bottom for k in kinds for top, bottom in scoring.payoffs(k)])
    except OverflowError:
        raise TooLarge("A gain is too large for a float. Use smaller amounts.") from None
    turns = np.array([kind.turns for kind in kinds], np.int8)
    problem = Problem(graph.links, graph.kind_numbers, chances, turns, payoffs, scoring.seats)
    return solve_problem(problem if barred is None else _barring(problem, barred), progress)


def solve_problem(problem: Problem, progress: Progress) -> SweepResult:
    """Return each position's value, error and best move, for a graph given in floats."""
    links = problem.links
    seats = problem.seats
    count = len(problem.links.move_starts) - 1
    found = components_of(links, progress)
    size, moves, edges, total = found.largest.tolist()
    unknowns = size * max(seats, 2)
    if count + edges > 10**6:
        needed = count * (8 * seats + 12) + edges * 13 + moves * (28 + 8 * seats) + unknowns * 120
        require_memory(needed, "Make the game smaller.")
    answer = SweepResult(
        np.zeros(count * seats),
        np.zeros(count),
        np.full(count, UNREACHED, np.int32),
        np.zeros(count, np.int8),
        np.full(1, -1, np.int32),
    )
    loop = Loop(
        move_starts=_integers(size + 1),
        edge_starts=_integers(moves + 1),
        targets=_integers(edges),
        chances=np.zeros(edges),
        turns=np.zeros(edges, np.int8),
        exits=np.zeros(moves),
        rewards=np.zeros(moves * seats),
        values=np.zeros(size * seats),
        policy=_integers(size * seats),
    )
    proof = loop._replace(
        rewards=np.zeros(moves * 2), values=np.zeros(size * 2), policy=_integers(size * 2)
    )
    failures: list[BaseException] = []

    def solve_sparse(size: int, of_seats: int) -> None:
        from oddsmith.graph import tangled  # SciPy is slow to import

        tangled.evaluate(proof if work.state[IS_PROVING] else loop, work, size, of_seats)

    def try_sweeps(size: int, of_seats: int) -> None:
        work.state[IS_SWEPT] = False
        if len(links.targets) > _SMALL:  # or else Numba need not be loaded
            from oddsmith.graph.large.loop import settle_loop

            work.state[IS_SWEPT] = settle_loop(loop, proof, size, of_seats, progress)

    def guarded(call: Callable[[int, int], None], size: int, of_seats: int) -> None:
        try:
            call(size, of_seats)
        except BaseException as error:  # an exception cannot pass through the kernel
            failures.append(error)
            work.state[IS_STOPPED] = 1

    work = _workspace(
        unknowns, *(_Callback(partial(guarded, c)) for c in (solve_sparse, try_sweeps))
    )
    arguments = problem, found, answer, loop, proof, work
    try:
        run_kernel(
            sweep, arguments, len(links.targets), progress, lambda: work.state[PLACE] / total
        )
    finally:
        work.state[IS_STOPPED] = 1
    for failure in failures:
        raise failure
    return answer


def _barring(problem: Problem, barred: NDArray[np.bool_]) -> Problem:
    """Return a lone player's problem in which some moves lose without end."""
    kind_numbers = problem.kind_numbers.copy()
    kind_numbers[problem.links.edge_starts[:-1][barred]] = len(problem.chances)
    return problem._replace(
        kind_numbers=kind_numbers,
        chances=np.append(problem.chances, 1.0),
        turns=np.append(problem.turns, np.int8(0)),
        payoffs=np.append(problem.payoffs, -np.inf),
    )


def _integers(count: int) -> NDArray[np.int32]:
    return np.zeros(count, np.int32)


def _workspace(unknowns: int, solve_sparse: Any, try_sweeps: Any) -> EliminationSpace:
    room = 100_000 + 48 * unknowns  # pages cost nothing until they are used
    return EliminationSpace(
        ends=np.zeros(unknowns, np.int8),
        doomed=np.zeros(unknowns, np.int8),
        row_starts=np.zeros(unknowns + 1, np.int64),
        columns=_integers(room),
        entries=np.zeros(room),
        constants=np.zeros(unknowns),
        exits=np.zeros(unknowns),
        lowest=_integers(unknowns),
        weights=np.zeros(unknowns),
        in_row=_integers(unknowns),
        earlier=_integers(unknowns),
        earlier_policy=_integers(unknowns),
        state=np.zeros(6, np.int64),
        solve_sparse=solve_sparse,
        try_sweeps=try_sweeps,
    )


def run_kernel(
    kernel: Any, arguments: tuple[Any, ...], outcomes: int, progress: Progress, share: Any = None
) -> None:
    """Run a kernel: as plain Python if the graph has few `outcomes`, and compiled if not."""
    if outcomes <= (_SMALL_ONCE_LOADED if kernels.is_loaded(kernel) else _SMALL):
        kernel(*map(_viewed, arguments))
        return
    function = kernels.compiled(kernel, arguments, _version(), progress)
    running = kernels.in_background(lambda: function(*arguments))
    kernels.awaited(running, lambda: progress("Solving", share and share())).result()


def _viewed(argument: Any) -> Any:
    """Return an argument with its arrays as memory views, which Python indexes far more quickly."""
    if isinstance(argument, tuple):
        return argument._make(map(_viewed, argument))  # type: ignore[attr-defined]
    return argument.data if isinstance(argument, np.ndarray) else argument
