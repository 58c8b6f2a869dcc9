"""What has been solved of a game, here or in the cache, and the solving of more on demand."""

import time
from contextlib import suppress
from functools import cached_property

from oddsmith.graph.explore import Search
from oddsmith.graph.graph import MOST_POSITIONS, Graph
from oddsmith.graph.interpreter import GameMove, Interpreter
from oddsmith.graph.large.keeping import ValueCache, values_of
from oddsmith.graph.large.lookahead import Lookahead, NotStored, Values, Worth
from oddsmith.graph.large.routes import Routes
from oddsmith.graph.schema import Position
from oddsmith.graph.solved import Solved
from oddsmith.model.errors import TooLarge
from oddsmith.model.rules import Options
from oddsmith.model.text import rough
from oddsmith.store.archive import Damaged

WORTH_KEEPING = 0.3  # seconds; a graph that is solved sooner is not cached
# A game that was solved without a graph gets one past `MANY_EDGES` only if a question needs it, and
# past `MOST_EDGES` never.
MANY_EDGES = 10_000_000
MOST_EDGES = 500_000_000

Located = tuple[Solved, int, dict[GameMove, int]]  # a graph, a node, and its moves' numbers


class Solutions:
    """Solves from the first position asked about, and again from any that it did not reach.

    A position's answer comes from one of the solved `graphs`, or else from `stored` values.
    """

    def __init__(self, interpreter: Interpreter, options: Options) -> None:
        self._interpreter = interpreter
        self._schema = interpreter.schema
        self._options = options
        self.graphs = list[Solved]()
        self.stored = list[Lookahead]()
        self._needs_graph = bool(options.exact or options.max_positions or options.compile is False)
        self._routes_for: dict[str | None, Routes] = {}
        self._latest: tuple[Position, Solved, int, dict[GameMove, int]] | None = None
        self._latest_worths: tuple[Position, dict[GameMove, Worth]] | None = None

    def share(self, other: "Solutions") -> None:
        """Use what has been solved of the same game elsewhere."""
        self.graphs += other.graphs
        self.stored += other.stored

    @cached_property
    def _value_cache(self) -> ValueCache:
        value_cache = ValueCache(
            self._schema, self._options.cache and self._options.compile is None
        )
        with suppress(Damaged):
            if values := value_cache.load():
                self.stored.append(Lookahead(self._interpreter, values))
        return value_cache

    def _holder(self, position: Position) -> tuple[Solved, int] | None:
        """Return a solved graph that has a position, and its number there."""
        found = ((solved, solved.graph.find(position)) for solved in self.graphs)
        return next(((solved, n) for solved, n in found if n is not None and solved.has(n)), None)

    def worths(self, position: Position) -> dict[GameMove, Worth] | None:
        """Return the moves' worths if they come from stored values, solving first if need be."""
        if self._latest_worths and self._latest_worths[0] == position:
            return self._latest_worths[1]
        is_latest = self._latest and self._latest[0] == position
        if self._needs_graph or is_latest or self._holder(position):
            return None
        found = self._stored_near(position)
        if not found and (lookahead := self._solve(position)):
            found = lookahead, lookahead.moves(position)
        self._latest_worths = found and (position, found[1])
        return found and found[1]

    def _stored_near(self, position: Position) -> tuple[Lookahead, dict[GameMove, Worth]] | None:
        value_cache = self._value_cache
        for lookahead in self.stored[::-1]:
            try:
                return lookahead, lookahead.moves(position)
            except NotStored:
                continue
            except Damaged:
                self.stored.remove(lookahead)
                value_cache.forget()
        return None

    def _solve(self, root: Position) -> Lookahead | None:
        """Solve from a position. Return the stored values, or None if it was solved as a graph."""
        began, routes, may_keep = time.monotonic(), *self._routes()
        found = routes.best(root, self._options.compile)
        if not isinstance(found, Graph):
            return self._take(found, may_keep)
        self.graphs.append(solved := Solved(self._schema, found, self._options))
        if may_keep and time.monotonic() - began > WORTH_KEEPING and (values := values_of(solved)):
            self._value_cache.keep(values)
        return None

    def _routes(self) -> tuple[Routes, bool]:
        """Return the ways to solve the rules as they are now, and whether to cache the result."""
        fingerprint = self._value_cache.current_fingerprint()
        if fingerprint not in self._routes_for:
            routes = Routes(self._interpreter, fingerprint, self._options.progress)
            self._routes_for[fingerprint] = routes
        return self._routes_for[fingerprint], fingerprint is not None

    def _take(self, values: Values, may_keep: bool) -> Lookahead:
        if may_keep:
            self._value_cache.keep(values)
        self.stored.append(Lookahead(self._interpreter, values))
        return self.stored[-1]

    def without_graph(self, start: Position, may_solve: bool = True) -> Lookahead | None:
        """Return the values from a position on, if the game is too large for a graph."""
        if self._needs_graph or self._holder(start):
            return None
        lookahead = (self._stored_near(start) or [None])[0]
        if lookahead and lookahead.values.edges <= MANY_EDGES:
            return None
        try:
            if lookahead and lookahead.values.choices is None and lookahead.serves_as_root(start):
                lookahead.values.stored.whole()
                return lookahead
        except NotStored:
            pass
        except Damaged:
            self._value_cache.forget()
        if may_solve:
            lookahead = self._solve(start)
        else:  # solving by the turn is still quicker than finding that a graph is too large
            routes, may_keep = self._routes()
            lookahead = (values := routes.by_turn(start)) and self._take(values, may_keep)
        return lookahead if lookahead and lookahead.values.edges > MANY_EDGES else None

    def whole_graph(self, start: Position) -> Solved:
        """Return the solved graph that holds a position, or raise if it would be too large."""
        lookahead = self.without_graph(start, may_solve=False)
        if lookahead and lookahead.values.edges > MOST_EDGES:
            raise TooLarge(
                f"That needs every position at once, and this game has too many: their moves have "
                f"about {rough(lookahead.values.edges)} outcomes. solve, advise, "
                "table, simulate, play and review work on it, and ask for the total, all with the "
                "game's own objective."
            )
        return self.locate(start)[0]

    def locate(self, position: Position, most: int = MOST_POSITIONS) -> Located:
        """Return the graph that holds a position, its number there, and its moves' numbers."""
        latest = self._latest
        if not latest or latest[0] != position:
            solved, node = self._holder(position) or (None, 0)
            if solved is None:
                options = self._options
                most = most if most < MOST_POSITIONS else options.max_positions or most
                search = Search(self._interpreter, position, most, options.progress)
                self.graphs.append(
                    solved := Solved(self._schema, search.graph(options.compile), options)
                )
            offered = solved.graph.offered(node, self._interpreter.moves(position))
            self._latest = latest = position, solved, node, offered
        return latest[1:]
