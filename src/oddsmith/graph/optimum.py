"""The best play of a `Game`, read from its solved graph or from its stored values."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from math import isclose, isinf
from operator import itemgetter
from typing import Any

import numpy as np

from oddsmith.graph.explore import Search
from oddsmith.graph.graph import MOST_POSITIONS, Graph
from oddsmith.graph.interpreter import GameMove, Interpreter
from oddsmith.graph.large.keeping import Keeper, values_of
from oddsmith.graph.large.lookahead import Lookahead, NotStored, Values, Worth
from oddsmith.graph.large.routes import Routes
from oddsmith.graph.schema import DECISION, POOL, Position, Schema
from oddsmith.graph.solved import Solved
from oddsmith.model.errors import TooLarge
from oddsmith.model.rules import Bounds, Caveats, Number, Objective, Options, Row
from oddsmith.model.text import listed, rough
from oddsmith.store.archive import Damaged

Reader = Callable[[Mapping[str, object]], dict[str, Any]]  # of fields as people type them

WORTH_KEEPING = 0.3  # seconds; a graph that is solved sooner is not cached
# Past so many edges, a game that was solved with no graph gets one only if need be, or never.
MANY_EDGES = 10_000_000
MOST_EDGES = 500_000_000


class GameOptimum:
    """Solves from the first position asked about, and again from any that it did not reach.

    A position's answer comes from a solved graph, or else from stored values.
    """

    def __init__(self, schema: Schema, options: Options, read: Reader) -> None:
        self._schema, self._options, self._read = schema, options, read
        self._interpreter, self._solved = Interpreter(schema), list[Solved]()
        self._latest: tuple[Position, Solved, int, dict[GameMove, int]] | None = None
        self._needs_graph = bool(options.exact or options.max_positions or options.compile is False)
        self._stored, self._routes_for = list[Lookahead](), dict[str | None, Routes]()
        self._latest_worths: tuple[Position, dict[GameMove, Worth]] | None = None

    @cached_property
    def objective(self) -> Objective:
        """What the players are after. A lone player who never gains is after a goal."""
        minimize = self._schema.game.minimize
        if self._schema.players > 1 or not (self._schema.scan.gains or minimize):
            return Objective("win", "chance of winning", is_chance=True)
        return Objective("gain", "expected total", minimize)

    def share(self, other: "GameOptimum") -> None:
        """Use what another optimum of the same game has solved."""
        self._solved += other._solved
        self._stored += other._stored

    @cached_property
    def _keeper(self) -> Keeper:
        keeper = Keeper(self._schema, self._options.cache and self._options.compile is None)
        with suppress(Damaged):
            if values := keeper.recalled():
                self._stored.append(Lookahead(self._interpreter, values))
        return keeper

    def _holder(self, position: Position) -> tuple[Solved, int] | None:
        """Return a solved graph that has a position, and its number there."""
        found = ((solved, solved.graph.find(position)) for solved in self._solved)
        return next(((solved, n) for solved, n in found if n is not None and solved.has(n)), None)

    def _worths(self, position: Position) -> dict[GameMove, Worth] | None:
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
        keeper = self._keeper
        for lookahead in self._stored[::-1]:
            try:
                return lookahead, lookahead.moves(position)
            except NotStored:
                continue
            except Damaged:
                self._stored.remove(lookahead)
                keeper.forget()
        return None

    def _solve(self, root: Position) -> Lookahead | None:
        """Solve from a position. Return its values, unless it has a graph."""
        began, routes, may_keep = time.monotonic(), *self._routes()
        found = routes.best(root, self._options.compile)
        if not isinstance(found, Graph):
            return self._take(found, may_keep)
        self._solved.append(solved := Solved(self._schema, found, self._options))
        if may_keep and time.monotonic() - began > WORTH_KEEPING and (values := values_of(solved)):
            self._keeper.keep(values)
        return None

    def _routes(self) -> tuple[Routes, bool]:
        """Return the ways to solve the rules as they are now, and whether to cache the result."""
        fingerprint = self._keeper.current_fingerprint()
        if fingerprint not in self._routes_for:
            routes = Routes(self._interpreter, fingerprint, self._options.progress)
            self._routes_for[fingerprint] = routes
        return self._routes_for[fingerprint], fingerprint is not None

    def _take(self, values: Values, may_keep: bool) -> Lookahead:
        if may_keep:
            self._keeper.keep(values)
        self._stored.append(Lookahead(self._interpreter, values))
        return self._stored[-1]

    def without_graph(self, start: Position, may_solve: bool = True) -> Lookahead | None:
        """Return the values from a position on, if the game is too large for a graph."""
        if self._needs_graph or self._holder(start):
            return None
        lookahead = (self._stored_near(start) or [None])[0]
        if lookahead and lookahead.values.edges <= MANY_EDGES:
            return None
        if lookahead and lookahead.values.choices is None and lookahead.values.root == start:
            try:
                lookahead.values.stored.whole()
                return lookahead
            except Damaged:
                self._keeper.forget()
        if may_solve:
            lookahead = self._solve(start)
        else:  # but a score card takes less time to solve than its graph would to refuse
            routes, may_keep = self._routes()
            lookahead = (values := routes.by_turn(start)) and self._take(values, may_keep)
        return lookahead if lookahead and lookahead.values.edges > MANY_EDGES else None

    def whole_graph(self, start: Position) -> Solved:
        """Return the solved graph that holds a position, or refuse a game known to have none."""
        lookahead = self.without_graph(start, may_solve=False)
        if lookahead and lookahead.values.edges > MOST_EDGES:
            raise TooLarge(
                f"That needs every position at once, and this game has too many: their moves have "
                f"about {rough(lookahead.values.edges)} outcomes. solve, advise, "
                "table, simulate, play and review work on it."
            )
        return self.locate(start)[0]

    def locate(
        self, position: Position, most: int = MOST_POSITIONS
    ) -> tuple[Solved, int, dict[GameMove, int]]:
        """Return the graph that holds a position, its number there, and its moves' numbers."""
        latest = self._latest
        if not latest or latest[0] != position:
            solved, node = self._holder(position) or (None, 0)
            if solved is None:
                options = self._options
                most = most if most < MOST_POSITIONS else options.max_positions or most
                search = Search(self._interpreter, position, most, options.progress)
                self._solved.append(
                    solved := Solved(self._schema, search.graph(options.compile), options)
                )
            moves = zip(self._interpreter.moves(position), solved.graph.moves(node), strict=True)
            offered = {move: number for move, number in moves if solved.graph.is_offered(number)}
            self._latest = latest = position, solved, node, offered
        return latest[1:]

    def moves(self, position: Position) -> list[GameMove]:
        """Return the moves offered. The first is best, and never keeps the game from finishing."""
        if worths := self._worths(position):
            return list(worths)
        solved, node, offered = self.locate(position)
        solved.require_answer(node)
        choice = solved.choice(node)
        chosen = None if choice is None else solved.graph.moves(node)[choice]
        return sorted(offered, key=lambda move: offered[move] != chosen)

    def bounds(self, position: Position, move: GameMove) -> Bounds:
        """Return the value of making a legal move, with best play from then on."""
        if worths := self._worths(position):
            return self._shown(worths[move])
        solved, _, offered = self.locate(position)
        values, error = solved.move_values(offered[move])
        value = values[0] if self._options.exact else float(values[0])
        if isinstance(value, Fraction) or isinf(value):
            return Bounds(value, value)
        if self._schema.players > 2 and not solved.is_exact:
            return Bounds(value, value)  # no bound is known
        return Bounds.around(value, error + abs(value) * 2.0**-52)

    def _shown(self, worth: Worth) -> Bounds:
        """Return a worth on the user's scale."""
        value = 0 - worth.value if self._schema.game.minimize else worth.value
        value = min(max(value + 0.5, 0.0), 1.0) if self._schema.players > 1 else value
        return Bounds.around(value, worth.error + abs(value) * 2.0**-52)

    def chances(self, position: Position, move: GameMove) -> tuple[Number, ...]:
        """Return what a legal move is worth to each seat."""
        value = self.bounds(position, move).value
        if self._schema.players <= 2:
            return (value, 1 - value)[: self._schema.players]
        solved, _, offered = self.locate(position)
        others = solved.move_values(offered[move])[0][1:]
        return value, *(others if self._options.exact else map(float, others))

    def next_out(self, position: Position, move: GameMove) -> None:
        """Going out is a matter for races."""

    def gain(self, position: Position, move: GameMove) -> None:
        """Only a race has a pot."""

    def not_offered(self, position: Position) -> list[str]:
        """A class gives no reasons for its moves."""
        return []

    def long_run(self) -> None:
        """A class is played once."""

    def caveats(self, position: Position, value: Number) -> Caveats:
        """Return what the players see, and whatever makes the answer less than exact."""
        seen = [column.name for column in self._schema.columns]
        facts: dict[str, Any] = {"fields": seen}
        lines = [f"The players see {', '.join(seen) or 'nothing that changes'}, and nothing else."]
        if self._worths(position):
            return Caveats(facts=facts, lines=lines)
        solved, node, offered = self.locate(position)
        is_unsettled = self._schema.players > 2 and not solved.is_settled
        if is_unsettled:
            lines.append("Approximate: the players' best replies to each other did not settle.")
        lines += _endless_play(solved, node)
        withdrawn = [move for move in self._interpreter.moves(position) if move not in offered]
        if withdrawn:
            lines.append(f"Not offered, since a field could pass its limit: {listed(withdrawn)}.")
        if solved.is_limited:
            facts["limit_shift"] = shift = self._shift(position, value)
            lines.append(
                f"Approximate: doubling the fields' limits moves the value by {shift:.1e}."
            )
        is_bounded = not solved.is_limited and (self._schema.players <= 2 or self._options.exact)
        return Caveats(solved.is_limited or is_unsettled, is_bounded, facts, lines)

    @cached_property
    def _doubled(self) -> "GameOptimum":
        return GameOptimum(
            Schema(self._schema.game, stretch=2), self._options._replace(exact=False), self._read
        )

    def _shift(self, position: Position, value: Number) -> float:
        solved, node, _ = self._doubled.locate(position)
        doubled = float(solved.value(node))
        return 0.0 if isclose(doubled, value, rel_tol=1e-13) else doubled - float(value)

    def rows(self, start: Position, fields: Mapping[str, Any]) -> Iterator[tuple[Row, float]]:
        """Yield the decisions that can follow `start` and have these fields, in order."""
        given, columns = self._read(fields), self._schema.columns
        wanted = {
            place: entry
            for column in columns
            if column.name in given
            for place, entry in enumerate(column.entries(given[column.name]), column.start)
        }
        keys = [c.start + n for c in columns for n in range(c.length + (c.kind == POOL))]
        if lookahead := self.without_graph(start):
            for position in sorted(set(lookahead.decisions(wanted)), key=itemgetter(*keys)):
                move, worth = next(iter(lookahead.moves(position).items()))
                bounds = self._shown(worth)
                yield Row(self._schema.fields(position), move, bounds.value), bounds.error
            return
        solved = self.locate(start)[0]
        positions = solved.graph.positions
        is_wanted = (positions[:, 0] == DECISION) & solved.reached
        for place, entry in wanted.items():
            is_wanted &= positions[:, place] == entry
        nodes = np.flatnonzero(is_wanted)
        if keys:
            nodes = nodes[np.lexsort(positions[nodes][:, keys[::-1]].T)]
        for node in map(int, nodes):
            position = solved.graph.position(node)
            move = self._interpreter.moves(position)[solved.choice(node) or 0]
            value, error = solved.value(node), 0.0
            if not self._options.exact:
                value, error = float(value), solved.error(node)
            yield Row(self._schema.fields(position), move, value), error


def _endless_play(solved: Solved, node: int) -> list[str]:
    """Return a line on where play never ends, and what that is taken to be worth."""
    if not solved.answer.can_end[node]:
        return ["This game can never end: no play from here reaches end() or win()."]
    if (endless := solved.answer.endless.item()) >= 0:
        return [f"From {solved.describe(endless)} the best play never ends, which is a draw."]
    if solved.dead_end is None:
        return []
    worth = "play that risks that is never best" if solved.barred.any() else "nothing more is won"
    return [f"From {solved.describe(solved.dead_end)} the game never ends, so {worth}."]
