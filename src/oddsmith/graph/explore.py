"""Finding every position of a game: in plain Python if it is small, and compiled if not."""

import logging
import random
import time
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from statistics import median

import numpy as np

from oddsmith.graph.compiler.kinds import Uncompilable
from oddsmith.graph.compiler.program import Program
from oddsmith.graph.compiler.unit import with_retries
from oddsmith.graph.graph import (
    END,
    MOST_POSITIONS,
    PAST_LIMIT,
    Graph,
    SearchLimit,
    out_of_memory,
    over_the_limit,
    too_many,
)
from oddsmith.graph.interpreter import GameMove, Interpreter, Outcome
from oddsmith.graph.outside import Snapshot
from oddsmith.graph.replay import LOCK, check_positions
from oddsmith.graph.schema import LARGEST, Position
from oddsmith.graph.watch import SearchMonitor
from oddsmith.kernels.compiling import seems_cached
from oddsmith.model import machine
from oddsmith.model.errors import OddsmithError, TooLarge
from oddsmith.model.progress import Progress
from oddsmith.model.text import rough

SMALL = 60_000  # outcomes; up to here, Python is done before Numba would have compiled
_SMALL_ONCE_CACHED = 10_000
_SMALL_ONCE_LOADED = 2000  # even a loaded kernel is found only by translating the rules
_HOPELESS, _HOPELESS_UNCOMPILED = 1e10, 3e8  # outcomes
_SLOWDOWN = "40 to 130"  # how many times slower uncompiled rules are; see `docs/performance.md`
_CHECKED_OUTCOMES = 1000
_MOST_CHECKED = 10_000  # positions of a search that failed

_log = logging.getLogger("oddsmith")


class Search:
    """A breadth-first search. It starts in Python, and restarts compiled if it proves large."""

    def __init__(
        self, interpreter: Interpreter, root: Position, most: int, progress: Progress
    ) -> None:
        self.interpreter = interpreter
        self.most = most
        self.progress = progress
        self.positions = [root]
        self._numbers = {root: 0}
        self._kinds: dict[tuple[int, ...], int] = {}
        self._move_starts = array("i", [0])
        self._edge_starts = array("i", [0])
        self._targets = array("i")
        self._kind_numbers = array("i")
        self._reported = time.monotonic()
        self._watch = SearchMonitor(interpreter.schema, most == MOST_POSITIONS)
        self._before = Snapshot(interpreter)
        self._estimated_outcomes = 0.0
        self._exceeded = 0  # the game is known to have more outcomes than this

    def is_tiny(self) -> bool:
        """Search on in Python, and return whether that ends before a kernel could be called."""
        return self._run(_SMALL_ONCE_LOADED)

    def is_small(self) -> bool:
        """Search on in Python, and return whether that ends before a kernel could compile."""
        return self._run(SMALL)

    def is_quicker_than(self, program: Program) -> bool:
        """Search on in Python, and return whether that ends before `program` could be ready."""
        if program.is_loaded:
            return self.is_tiny()
        return self._run(_SMALL_ONCE_CACHED) if seems_cached(program.digest) else self.is_small()

    def graph(self, compile: bool | None, budget: SearchLimit | None = None) -> Graph:
        """Return the graph. `compile` forces the choice, which is otherwise by size."""
        if compile is not False and (compile or not self.is_tiny()):
            try:
                with self._checking_state():
                    graph = with_retries(partial(self._compiled, compile, budget))
                if graph:
                    check_positions(self.interpreter, self._before, self.positions[:_MOST_CHECKED])
                    return graph
            except Uncompilable as reason:
                if compile or not self.is_small():
                    _log.warning(
                        "%s, so these rules run uncompiled, about %s times slower.",
                        str(reason) or "A field or a move's argument cannot be compiled",
                        _SLOWDOWN,
                    )
        if not self.is_small():
            self._require_fewer_than(_HOPELESS_UNCOMPILED)
        self._run(LARGEST)
        graph = self._as_graph()
        check_positions(
            self.interpreter, self._before, self.positions, partial(_is_as_found, graph)
        )
        return graph

    def _compiled(self, is_forced: bool | None, budget: SearchLimit | None) -> Graph | None:
        """Return the graph by compiled rules, unless Python is done sooner."""
        program = Program(self.interpreter)
        if not is_forced and self.is_quicker_than(program):
            return None
        from oddsmith.graph.compiler.search import search_compiled

        graph = search_compiled(program, self.positions[0], self.most, budget, self.progress)
        _compare(self.interpreter, graph)
        return graph

    @contextmanager
    def _checking_state(self) -> Iterator[None]:
        """Where something goes wrong, see whether state outside the fields is the true cause."""
        try:
            yield
        except OddsmithError:
            check_positions(self.interpreter, self._before, self.positions[:_MOST_CHECKED])
            raise

    def _run(self, outcomes: int) -> bool:
        """Search until there are so many outcomes, and return whether the search is complete."""
        if outcomes <= self._exceeded:
            return False
        with LOCK, self._checking_state():
            while (node := len(self._move_starts) - 1) < len(self.positions):
                if len(self._targets) > outcomes or not self._expand(node, outcomes):
                    self._exceeded = outcomes
                    return False
                self._watch(self.positions, len(self.positions))
                if time.monotonic() > self._reported + 1:
                    self._report()
        return True

    def _expand(self, node: int, most: int) -> bool:
        """Add a position's moves, or return false if they have more than so many outcomes."""
        position = self.positions[node]
        played = []
        for move in self.interpreter.moves(position):
            played.append(self.interpreter.outcomes(position, move, most + 1))
            most -= len(played[-1])
            if most < 0:
                if len(played[-1]) >= _SMALL_ONCE_CACHED:
                    self._estimate_size(position, move, played[-1])
                return False
        for outcomes in played:
            for kind, after in outcomes:
                self._kind_numbers.append(self._kinds.setdefault(kind, len(self._kinds)))
                known = END if after is None else self._numbers.get(after)
                self._targets.append(self._add(after or ()) if known is None else known)
            self._edge_starts.append(len(self._targets))
        self._move_starts.append(len(self._edge_starts) - 1)
        return True

    def _estimate_size(self, position: Position, move: GameMove, outcomes: list[Outcome]) -> None:
        """Estimate the game's size from a move with very many outcomes, given the first ones."""
        ways, afters = self.interpreter.estimated_ways(position, move)
        distinct = len({after for _, after in outcomes}) / len(outcomes)
        if distinct > 0.9 and afters:
            moves = median(len(self.interpreter.moves(after)) for after in afters[:3])
            self._estimated_outcomes = ways * moves
            self._require_fewer_than(_HOPELESS)

    def _require_fewer_than(self, outcomes: float) -> None:
        if self._estimated_outcomes > outcomes:
            raise TooLarge(
                f"This game's moves have about {rough(self._estimated_outcomes)} outcomes, which "
                "would take hours or more to go through. Throw fewer dice, or offer fewer moves."
            )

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
        if machine.free_memory() < (needed := 100 * (len(self.positions) + len(self._targets))):
            raise self._too_many(out_of_memory(len(self.positions), needed))

    def _too_many(self, why: str) -> TooLarge:
        sample = self.positions[:: len(self.positions) // 100_000 + 1]
        return too_many(self.interpreter.schema, np.array(sample), why)

    def _as_graph(self) -> Graph:
        entries = np.fromiter(chain.from_iterable(self.positions), np.int64)
        indices = self._move_starts, self._edge_starts, self._targets, self._kind_numbers
        move_starts, edge_starts, targets, kind_numbers = (np.array(a, np.int32) for a in indices)
        positions = entries.reshape(len(self.positions), -1)
        kinds = list(self._kinds)
        return Graph(
            positions, move_starts, edge_starts, targets, kind_numbers, kinds, self._numbers.get
        )


def _is_as_found(graph: Graph, interpreter: Interpreter, node: int, most: int = LARGEST) -> bool:
    """Return whether replaying a position gives the graph's outcomes, up to `most` a move."""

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
    """Replay some positions in Python, and raise `Uncompilable` if the compiled graph differs."""
    count = len(graph.positions)
    most = max(_CHECKED_OUTCOMES, len(graph.targets) // 5000)
    checked = 0
    widest = int(np.diff(graph.edge_starts[graph.move_starts]).argmax())
    for node in dict.fromkeys(
        [widest, 0, count - 1, *random.Random(0).choices(range(count), k=100)]
    ):
        if not _is_as_found(graph, interpreter, node, most):
            where = interpreter.schema.describe(graph.position(node))
            raise Uncompilable(f"Compiled play differed at {where}")
        first, end = graph.edge_starts[graph.move_starts[node : node + 2]]
        checked += (end - first) * (node != widest)
        if checked > most:
            break
