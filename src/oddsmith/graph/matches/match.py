"""Strategies seated at a `Game`. It meets the `Match` protocol."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from oddsmith.graph import replay
from oddsmith.graph.compiler.kinds import Uncompilable
from oddsmith.graph.matches import live
from oddsmith.graph.matches.computing import Computing, Venue
from oddsmith.graph.matches.live import POSITION, LiveInterpreter, Table
from oddsmith.graph.matches.memo import Memory, Reading
from oddsmith.graph.matches.strategies import Onlooker, Thresholds
from oddsmith.graph.matches.tally import counted, totalled
from oddsmith.graph.rules import GameRules
from oddsmith.graph.schema import DECISION, Position
from oddsmith.model import typed
from oddsmith.model.errors import BadInput, NoAnswer, blaming, unknown
from oddsmith.model.match import (
    BEST_REPLY,
    GAMES,
    MOST_MOVES,
    OPTIMAL,
    RANDOM,
    Computed,
    Leak,
    Player,
    Tally,
    never_finishes,
)
from oddsmith.model.solution import Solution
from oddsmith.model.text import spelt

_TRIED = 5  # games that are played in Python first, to size the job and to check the compiled rules
_TRIED_MOVES = 5000
_MOST_UNCOMPILED = 30_000  # moves; more take longer than compiling
_log = logging.getLogger("oddsmith")


class GameMatch:
    """A game from some position, with a strategy in each seat."""

    length_unit, samples_leaks, usual_games = "moves", False, GAMES
    estimated: Mapping[str, str] = {}

    def __init__(self, venue: Venue, players: Sequence[Player], start: Position) -> None:
        self.rules, self.start, self.objective = venue.rules, start, venue.optimum.objective
        self._venue, self._schema, self.players = venue, venue.rules.schema, players
        self._seated = [player._replace(how=self._read(player)) for player in players]
        if [player.how for player in self._seated].count(BEST_REPLY) > 1:
            raise BadInput("best-reply can take one seat at most. Against itself, it is optimal.")
        self._onlooker, self._program = Onlooker(self._schema), None
        self._memory = Memory(len(players), self._schema.width, self._answer)
        self.computing = Computing(venue, self._seated, start, self._memory)

    def _read(self, player: Player) -> Any:
        how = player.how
        if isinstance(how, Solution) and self._venue.adopt(how):
            return OPTIMAL
        if isinstance(how, Solution) and not isinstance(how.rules, GameRules):
            raise BadInput(f"A solution of {how.rules.name} cannot play {self.rules.name}.")
        with blaming(player.name):
            if isinstance(how, Mapping):
                return Thresholds(self._schema, how)
            if isinstance(how, str) and ":" in how:
                return Thresholds.from_words(self._schema, how)
        if not isinstance(how, str):
            return how
        name = typed.dashed(how)
        if name not in (OPTIMAL, BEST_REPLY, RANDOM):
            raise unknown("strategy", how, [OPTIMAL, BEST_REPLY, RANDOM, "MOVE:FIELD:N"])
        return OPTIMAL if name == BEST_REPLY and self._schema.players == 1 else name

    def _answer(self, seat: int, reading: Reading) -> int:
        player = self._seated[seat]
        if player.how in (OPTIMAL, BEST_REPLY):
            return 1 + self.computing.place(seat, reading.read_all())
        place, move = self._onlooker.choose(player, seat, reading)
        rules = [rule.method for rule in self._schema.moves]
        return 1 + place + (0 if move.arguments else live.RULE * (1 + rules.index(move.method)))

    @property
    def is_quick(self) -> bool:
        """Whether `compute` takes no more than a second or two."""
        return self.known() is not None

    def known(self) -> Computed | None:
        """Return the values if the game is small, or has been solved for a strategy's sake."""
        return self.computing.known()

    def compute(self) -> Computed:
        """Return the values and the length."""
        return self.computing.compute()

    def leaks(self) -> list[Leak]:
        """Return the mistakes, by the move made and the move that is best."""
        return self.computing.leaks()

    @cached_property
    def _table(self) -> Table:
        ways = {RANDOM: live.AT_RANDOM, OPTIMAL: live.BY_GRAPH, BEST_REPLY: live.BY_GRAPH}
        by_seat = [ways[p.how] if isinstance(p.how, str) else live.BY_MEMO for p in self._seated]
        graph = self.computing.look_up_tables() if live.BY_GRAPH in by_seat else None
        if graph is None:
            by_seat = [way if way == live.AT_RANDOM else live.BY_MEMO for way in by_seat]
            graph = np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros((0, 0), np.int32)
        return Table(np.array(by_seat), self._memory.memo, *graph)

    def prepare(self, games: int) -> None:
        """Compile the rules if so many games are worth it, and if they then play the same."""
        try:
            tried = self._interpret(0, range(_TRIED), _TRIED_MOVES)
        except NoAnswer:
            tried = None
        if self._program or (tried is not None and tried[:, -1].mean() * games < _MOST_UNCOMPILED):
            return
        from oddsmith.graph.matches.compiled import LiveProgram

        try:
            self._program = LiveProgram(LiveInterpreter(self._schema), self._venue.options.progress)  # type: ignore[assignment]
            if tried is not None and not np.array_equal(tried, self._results(0, range(_TRIED))):
                raise Uncompilable("Compiled play differed")
        except Uncompilable as reason:
            self._program = None
            _log.warning("%s, so these games are played uncompiled, which is far slower.", reason)

    def play(self, seed: int, games: range) -> Tally:
        """Play games by their numbers."""
        results = self._results(seed, games)
        tally = totalled(results[:, :-1])
        tally.counts["moves in a game", None] = counted(results[:, -1].astype(np.int64))
        if not self.objective.is_chance:
            tally.counts["total", 0] = counted(results[:, 0])
        return tally

    def _results(self, seed: int, games: range) -> Any:
        if not self._program:
            return self._interpret(seed, games, MOST_MOVES)
        from oddsmith.graph.compiler.checked import Failed

        results = np.zeros((len(games), len(self.players) + 1))
        try:
            self._check(
                *self._program.run(self.start, self._table, results, seed, games.start, MOST_MOVES)
            )
        except Failed:  # Python says what is wrong, or copes with numbers that are too large
            return self._interpret(seed, games, MOST_MOVES)
        return results

    def _interpret(self, seed: int, games: range, most_moves: int, played: Any = None) -> Any:
        interpreter, results = (
            LiveInterpreter(self._schema),
            np.zeros((len(games), len(self.players) + 1)),
        )
        interpreter.played = played or interpreter.played
        table = self._table._replace(ways=self._table.ways.tolist())
        with replay.LOCK:
            ended = interpreter.run(
                self._memory.recall, self.start, table, results, seed, games.start, most_moves
            )
        self._check(ended, interpreter.record)
        return results

    def _check(self, ended: int, record: list[int]) -> None:
        seat, position = record[0], tuple(record[POSITION:])
        if ended == live.FAULTY:
            raise self._memory.failure(seat, position, self.players[seat])
        if ended == live.ENDLESS:
            raise never_finishes(
                f"one was at {self._schema.describe(position)} after {MOST_MOVES:,} moves"
            )

    def log(self, seed: int, game: int) -> Iterator[dict[str, object]]:
        """Yield a game's decisions and steps, each with the fields before it."""
        rows: list[dict[str, object]] = []

        def played(seat: int, position: Position, move: str) -> None:
            fields = {
                f"{name} (field)" if name in ("game", "seat", "move") else name: spelt(value, " ")
                for name, value in self._schema.fields(position).items()
            }
            rows.append(
                {
                    "seat": seat + 1,
                    **fields,
                    "move": str(move) if position[0] == DECISION else f"({move})",
                }
            )

        self._interpret(seed, range(game, game + 1), MOST_MOVES, played)
        return iter(rows)
