"""Strategies seated at a `Game`. It meets the `Match` protocol."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

import numpy as np

from oddsmith.graph import replay
from oddsmith.graph.class_rules import ClassRules
from oddsmith.graph.compiler.kinds import Uncompilable
from oddsmith.graph.compiler.unit import with_retries
from oddsmith.graph.interpreter import Interpreter
from oddsmith.graph.matches import live
from oddsmith.graph.matches.amounts import TOTAL, figure_named
from oddsmith.graph.matches.asking import FigureSolver
from oddsmith.graph.matches.computing import GameContext, MatchEvaluator
from oddsmith.graph.matches.live import POSITION, LiveInterpreter, SeatRules
from oddsmith.graph.matches.score_cards import with_chances
from oddsmith.graph.matches.strategies import StrategyView, ThresholdPicker
from oddsmith.graph.matches.tally import counted, totalled
from oddsmith.graph.schema import DECISION, Position, Schema
from oddsmith.graph.scoring import Scoring
from oddsmith.graph.solutions import MOST_EDGES
from oddsmith.kernels.memo import MemoStore, TrackedPosition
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
    Spread,
    Tally,
    never_finishes,
)
from oddsmith.model.rules import Objective
from oddsmith.model.solution import Solution
from oddsmith.model.text import spelt

_TRIED = 5  # games that are played in Python first, to size the job and to check the compiled rules
_TRIED_MOVES = 5000
_MOST_UNCOMPILED = 30_000  # moves; more take longer than compiling
_log = logging.getLogger("oddsmith")


class GameMatch:
    """A game from some position, with a strategy in each seat."""

    length_unit, samples_leaks = "moves", False
    estimated: Mapping[str, str] = {}

    def __init__(self, context: GameContext, players: Sequence[Player], start: Position) -> None:
        self.rules = context.rules
        self.start = start
        self.objective = context.optimum.objective
        self._context = context
        self._schema = context.rules.schema
        self.players = players
        self._seated = [player._replace(how=self._read(player)) for player in players]
        if [player.how for player in self._seated].count(BEST_REPLY) > 1:
            raise BadInput("best-reply can take one seat at most. Against itself, it is optimal.")
        self._strategy_view = StrategyView(self._schema)
        self._program: Any = None
        self._memory = MemoStore(len(players), self._schema.width, self._answer)
        self.computing = MatchEvaluator(context, self._seated, start, self._memory)

    def _read(self, player: Player) -> Any:
        how = player.how
        if isinstance(how, Solution) and self._context.adopt(how):
            return OPTIMAL
        if isinstance(how, Solution) and not isinstance(how.rules, ClassRules):
            raise BadInput(f"A solution of {how.rules.name} cannot play {self.rules.name}.")
        return strategy_of(self._schema, player)

    def _answer(self, seat: int, reading: TrackedPosition) -> int:
        player = self._seated[seat]
        if player.how in (OPTIMAL, BEST_REPLY):
            return 1 + self.computing.place(seat, reading.read_all())
        place, move = self._strategy_view.choose(player, seat, reading)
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

    def spread(self, what: str, in_full: bool) -> Spread:
        """Return a figure of `ask`."""
        figure = figure_named(self._schema, what)
        hows = [each.how for each in self._seated]
        # Between two players, any best move keeps the value.
        is_value = figure.kind == TOTAL and len(hows) <= 2 and all(how == OPTIMAL for how in hows)
        large = is_value and self.computing.without_graph
        is_too_large = large and (large.values.turn or large.values.edges > MOST_EDGES)
        if is_value and (is_too_large or not in_full) and (known := self.known()):
            spread = Spread(
                figure.words, known.values[0], known.error, known.approximate, notes=figure.notes
            )
            if large and in_full:
                return with_chances(
                    spread, self._schema, large.values, self.start, self._context.options.progress
                )
            return spread
        asking = FigureSolver(self._schema, self.computing.with_ties(), self._context.options)
        return asking.spread(figure, in_full, may_differ=not is_value)

    def leaks(self) -> list[Leak]:
        """Return the mistakes, by the move made and the move that is best."""
        return self.computing.leaks()

    @property
    def usual_games(self) -> int:
        """How many games to play unless told."""
        return GAMES // 10 if self.computing.without_graph else GAMES

    @cached_property
    def _chooser(self) -> Any:
        """What finds the best moves of a game that has no graph."""
        if lookahead := self.computing.without_graph:
            from oddsmith.graph.large.choosing import chooser_for

            progress = self._context.options.progress
            return chooser_for(Interpreter(self._schema), lookahead.values, progress)
        return None

    @cached_property
    def _table(self) -> SeatRules:
        ways = {RANDOM: live.AT_RANDOM, OPTIMAL: live.BY_GRAPH, BEST_REPLY: live.BY_GRAPH}
        by_seat = [ways[p.how] if isinstance(p.how, str) else live.BY_MEMO for p in self._seated]
        has_graph = live.BY_GRAPH in by_seat and not self._chooser
        graph = self.computing.look_up_tables() if has_graph else None
        if graph is None:
            instead = live.IN_BATCHES if self._chooser else live.BY_MEMO
            by_seat = [instead if way == live.BY_GRAPH else way for way in by_seat]
            graph = np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros((0, 0), np.int32)
        return SeatRules(np.array(by_seat), self._memory.memo, *graph, Scoring.of(self._schema).pay)

    def prepare(self, games: int) -> None:
        """Compile the rules if so many games are worth it, and if they then play the same."""
        try:
            tried = self._interpret(0, range(_TRIED), _TRIED_MOVES)
        except NoAnswer:
            tried = None
        if self._program or (tried is not None and tried[:, -1].mean() * games < _MOST_UNCOMPILED):
            return
        from oddsmith.graph.matches.compiled import LiveProgram

        def compile_and_compare() -> None:
            self._program = LiveProgram(
                LiveInterpreter(self._schema), self._context.options.progress
            )
            if tried is not None and not np.array_equal(tried, self._compiled(0, range(_TRIED))):
                raise Uncompilable("Compiled play differed")

        try:
            with_retries(compile_and_compare)
        except Uncompilable as reason:
            self._program = None
            _log.warning("%s, so these games are played uncompiled, which is far slower.", reason)

    def play(self, seed: int, games: range) -> Tally:
        """Play games by their numbers."""
        return tally_of(self._results(seed, games), self.objective)

    def _results(self, seed: int, games: range) -> Any:
        with suppress(Uncompilable):
            if self._program:
                return self._compiled(seed, games)
        return self._interpret(seed, games, MOST_MOVES)

    def _compiled(self, seed: int, games: range) -> Any:
        from oddsmith.graph.compiler.checked import Failed

        assert self._program
        try:
            return self._run(
                partial(self._program.run, self.start, self._table), seed, games, MOST_MOVES
            )
        except Failed:  # Python says what is wrong, or copes with numbers that are too large
            return self._interpret(seed, games, MOST_MOVES)

    def _interpret(self, seed: int, games: range, most_moves: int, played: Any = None) -> Any:
        interpreter = LiveInterpreter(self._schema)
        interpreter.played = played or interpreter.played
        table = self._table._replace(ways=self._table.ways.tolist())

        def run(*arguments: Any) -> tuple[int, list[int]]:
            with replay.LOCK:
                ended = interpreter.run(self._memory.recall, self.start, table, *arguments)
            return ended, interpreter.record

        return self._run(run, seed, games, most_moves)

    def _run(self, run: Any, seed: int, games: range, most_moves: int) -> Any:
        """Return the results of some games, given what calls `play_games` from `results` on."""
        results = np.zeros((len(games), len(self.players) + 1))
        waiting = np.zeros(
            (len(games) * bool(self._chooser), live.WAITS_AT + len(self.start)), np.int64
        )
        while True:
            self._check(*run(results, waiting, seed, games.start, most_moves))
            going = np.flatnonzero(waiting[:, live.ANSWER] != live.OVER)
            if not len(going):
                return results
            waiting[going, live.ANSWER] = 1 + self._chooser(waiting[going, live.WAITS_AT :])

    def _check(self, ended: int, record: list[int]) -> None:
        seat = record[0]
        position = tuple(record[POSITION:])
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
            rows.append(log_row(self._schema, seat, position, move))

        self._interpret(seed, range(game, game + 1), MOST_MOVES, played)
        return iter(rows)


def strategy_of(schema: Schema, player: Player) -> Any:
    """Return a built-in strategy's name, or else what to ask for moves."""
    how = player.how
    with blaming(player.name):
        if isinstance(how, Mapping):
            return ThresholdPicker(schema, how)
        if isinstance(how, str) and ":" in how:
            return ThresholdPicker.from_words(schema, how)
    if not isinstance(how, str):
        return how
    name = typed.dashed(how)
    if name not in (OPTIMAL, BEST_REPLY, RANDOM):
        raise unknown("strategy", how, [OPTIMAL, BEST_REPLY, RANDOM, "MOVE:FIELD:N"])
    return OPTIMAL if name == BEST_REPLY and schema.players == 1 else name


def tally_of(results: Any, objective: Objective) -> Tally:
    """Return the tally of games, from a row for each with the seats' values and then its moves."""
    tally = totalled(results[:, :-1])
    tally.counts["moves in a game", None] = counted(results[:, -1].astype(np.int64))
    if not objective.is_chance:
        tally.counts["total", 0] = counted(results[:, 0])
    return tally


def log_row(schema: Schema, seat: int, position: Position, move: str) -> dict[str, object]:
    """Return a decision or a step, with the fields before it."""
    fields = {
        f"{name} (field)" if name in ("game", "seat", "move") else name: spelt(value, " ")
        for name, value in schema.fields(position).items()
    }
    return {
        "seat": seat + 1,
        **fields,
        "move": str(move) if position[0] == DECISION else f"({move})",
    }
