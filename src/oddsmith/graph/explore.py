"""Finding every position of a game: in plain Python if it is small, and compiled if not."""

import logging
import random
import time
from array import array
from functools import partial
from itertools import chain

import numpy as np

from oddsmith.graph.compiler.kinds import Uncompilable
from oddsmith.graph.compiler.program import Program
from oddsmith.graph.graph import END, PAST_LIMIT, Graph, out_of_memory, over_the_limit, too_many
from oddsmith.graph.growth import GrowthCheck
from oddsmith.graph.interpreter import Interpreter
from oddsmith.graph.outside import Snapshot
from oddsmith.graph.replay import LOCK, check_positions
from oddsmith.graph.schema import LARGEST, Position
from oddsmith.model import machine
from oddsmith.model.errors import OddsmithError, TooLarge
from oddsmith.model.progress import Progress

SMALL = 60_000  # outcomes; up to here, Python is done before Numba would have started
_SMALL_ONCE_LOADED = 200
_SLOWDOWN = "40 to 130"  # see `docs/performance.md`
_CHECKED_OUTCOMES = 1000
_MOST_CHECKED = 10_000  # positions of a search that failed

_log = logging.getLogger("oddsmith")


def explore(
    interpreter: Interpreter, root: Position, most: int, progress: Progress, compile: bool | None
) -> Graph:
    """Return the graph from `root`. `compile` forces the choice, which is otherwise by size."""
    before, search = Snapshot(interpreter), _Search(interpreter, root, most, progress)
    try:
        if compile is not False and (graph := _explore_compiled(search, compile)):
            return graph
        search.run(LARGEST)
    except OddsmithError:
        # State outside the fields may be the true cause.
        check_positions(interpreter, before, search.positions[:_MOST_CHECKED])
        raise
    graph = search.graph()
    check_positions(interpreter, before, search.positions, partial(_is_as_found, graph))
    return graph


def _explore_compiled(search: "_Search", is_forced: bool | None) -> Graph | None:
    """Return the graph by compiled rules, unless Python is done sooner or they do not compile."""
    if not is_forced and search.run(_SMALL_ONCE_LOADED):
        return None
    try:
        program = Program(search.interpreter)
        if not (is_forced or program.is_loaded) and search.run(SMALL):
            return None
        from oddsmith.graph.compiler.search import search_compiled

        graph = search_compiled(program, search.positions[0], search.most, search.progress)
        _compare(search.interpreter, graph)
    except Uncompilable as reason:
        if is_forced or not search.run(SMALL):
            _log.warning(
                "%s, so these rules run uncompiled, about %s times slower.", reason, _SLOWDOWN
            )
        return None
    return graph


class _Search:
    """A breadth-first search by the interpreter, which can be carried on in stages."""

    def __init__(
        self, interpreter: Interpreter, root: Position, most: int, progress: Progress
    ) -> None:
        self.interpreter, self.most, self.progress = interpreter, most, progress
        self.positions, self._numbers = [root], {root: 0}
        self._kinds: dict[tuple[int, ...], int] = {}
        self._move_starts, self._edge_starts = array("i", [0]), array("i", [0])
        self._targets, self._kind_numbers = array("i"), array("i")
        self._reported, self._check_growth = time.monotonic(), GrowthCheck(interpreter.schema)

    def run(self, outcomes: int) -> bool:
        """Search until there are so many outcomes, and return whether the search is complete."""
        with LOCK:
            while (node := len(self._move_starts) - 1) < len(self.positions):
                if len(self._targets) > outcomes or not self._expand(node, outcomes):
                    return False
                self._check_growth(self.positions)
                if time.monotonic() > self._reported + 1:
                    self._report()
        return True

    def _expand(self, node: int, most: int) -> bool:
        """Add a position's moves, or return false if they have more than so many outcomes."""
        position, played = self.positions[node], []
        for move in self.interpreter.moves(position):
            played.append(self.interpreter.outcomes(position, move, most + 1))
            most -= len(played[-1])
            if most < 0:
                return False
        for outcomes in played:
            for kind, after in outcomes:
                self._kind_numbers.append(self._kinds.setdefault(kind, len(self._kinds)))
                known = END if after is None else self._numbers.get(after)
                self._targets.append(self._add(after or ()) if known is None else known)
            self._edge_starts.append(len(self._targets))
        self._move_starts.append(len(self._edge_starts) - 1)
        return True

    def _add(self, position: Position) -> int:
        if self.interpreter.is_past_limit(position):
            return PAST_LIMIT
        if max(map(abs, position)) > LARGEST:
            raise self._too_many("A field has outgrown 64 bits.")
        if len(self.positions) >= self.most:
            raise self._too_many(over_the_limit(self.most))
        self._numbers[position] = len(self.positions)
        self.positions.append(position)
        return len(self.positions) - 1

    def _report(self) -> None:
        self._reported = time.monotonic()
        self.progress("Finding the positions", None)
        if machine.free_memory() < 100 * (len(self.positions) + len(self._targets)):
            raise self._too_many(out_of_memory(len(self.positions)))

    def _too_many(self, why: str) -> TooLarge:
        sample = self.positions[:: len(self.positions) // 100_000 + 1]
        return too_many(self.interpreter.schema, np.array(sample), why)

    def graph(self) -> Graph:
        """Return the graph of a complete search."""
        entries = np.fromiter(chain.from_iterable(self.positions), np.int64)
        indices = self._move_starts, self._edge_starts, self._targets, self._kind_numbers
        move_starts, edge_starts, targets, kind_numbers = (np.array(a, np.int32) for a in indices)
        positions = entries.reshape(len(self.positions), -1)
        kinds = list(self._kinds)
        return Graph(
            positions, move_starts, edge_starts, targets, kind_numbers, kinds, self._numbers.get
        )


def _is_as_found(graph: Graph, interpreter: Interpreter, node: int, most: int = LARGEST) -> bool:
    """Return whether playing a position gives the graph's outcomes, or the first of each move's."""

    def target(after: Position | None) -> int | None:
        if after is None:
            return END
        return PAST_LIMIT if interpreter.is_past_limit(after) else graph.find(after)

    position = graph.position(node)
    played = [
        [(kind, target(after)) for kind, after in interpreter.outcomes(position, move, most)]
        for move in interpreter.moves(position)
    ]
    return played == [
        [(graph.kinds[graph.kind_numbers.item(e)], graph.targets.item(e)) for e in edges[:most]]
        for edges in (range(len(graph.targets))[graph.edges(m)] for m in graph.moves(node))
    ]


def _compare(interpreter: Interpreter, graph: Graph) -> None:
    """Replay some positions in Python, and distrust the compiled rules if anything differs."""
    count, most = len(graph.positions), max(_CHECKED_OUTCOMES, len(graph.targets) // 5000)
    checked = 0
    for node in dict.fromkeys([0, count - 1, *random.Random(0).choices(range(count), k=100)]):
        if not _is_as_found(graph, interpreter, node, most):
            where = interpreter.schema.describe(graph.position(node))
            raise Uncompilable(f"Compiled play differed at {where}")
        first, end = graph.edge_starts[graph.move_starts[node : node + 2]]
        checked += end - first
        if checked > most:
            break
