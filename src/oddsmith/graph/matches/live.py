"""Playing a `Game` for real: its dice fall at random, and strategies pick its moves.

One loop serves in plain Python and compiled, so that both give the same games.
"""

from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from oddsmith.graph.compiler.unit import FILLED, FUEL, KIND_WIDTH, RANDOM, ROW, TOP
from oddsmith.graph.interpreter import GameMove, Interpreter
from oddsmith.graph.matches.memo import FAULT, Memo
from oddsmith.graph.schema import DECISION, Position, Schema
from oddsmith.kernels.randomness import below, first_count
from oddsmith.model.dice import ascending
from oddsmith.model.errors import BadInput
from oddsmith.model.game import PLAYING, Game, _total

Words = Any  # an array in a kernel, and a list in Python

FINISHED, ENDLESS, FAULTY = range(3)  # how a run of games ends
BY_MEMO, BY_GRAPH, AT_RANDOM, IN_BATCHES = range(4)  # how a seat chooses
GAIN, GAIN_OVER, TURNS, WINNERS = range(3, 1 + KIND_WIDTH)  # in an outcome's record
POSITION = 1 + KIND_WIDTH
RULE = 1 << 32  # an answer is a move's place plus 1, and so many times its rule's if that tells it
COUNT_MOVES = RULE - 1  # an answer past every move
# A game that waits for a batch has its position after these. `ANSWER` may be one of the next two.
ANSWER, DRAWS, SEAT, MOVES, STEPS, WAITS_AT = range(6)
NOT_BEGUN, OVER = 0, -1
_FUEL = 300_000_000  # passes of loops for one move


class SeatRules(NamedTuple):
    """How the seats choose, and are scored."""

    ways: Words  # by seat
    memo: Memo
    positions: Words  # of a solved graph, with their slots
    slots: Words
    places: Words  # by seat and position: of the move to make, or -1
    pay: bool  # see `Scoring`


def advance(m: Words, record: Words, answer: int) -> int:
    """Play the move of an answer, or count the moves. `with_names` binds one that does."""
    raise NotImplementedError


def decide(table: SeatRules, seat: int, record: Words) -> int:
    """Return a seat's answer. `with_names` binds one that does."""
    raise NotImplementedError


def play_games(
    m: Words,
    record: Words,
    start: Words,
    table: SeatRules,
    results: Any,
    waiting: Any,
    seed: int,
    first: int,
    most_moves: int,
) -> int:
    """Play a game for each row of `results`, which takes each seat's value and then the moves.

    Afterwards `record[0]` is the mover's seat. If a seat chooses `IN_BATCHES`, `waiting` has a row
    for each game, and one stops there until this is called again with its answer.
    """
    players, scratch = len(table.ways), m[TOP]
    m[ROW] = POSITION
    for game in range(len(results)):
        for word in range(len(start)):
            record[POSITION + word] = start[word]
        m[RANDOM], record[WINNERS] = first_count(seed, first + game), PLAYING
        seat, moves, steps, total = 0, 0, 0, 0.0
        given = waiting[game, ANSWER] if len(waiting) else NOT_BEGUN
        if given == OVER:
            continue
        if given != NOT_BEGUN:
            for word in range(len(start)):
                record[POSITION + word] = int(waiting[game, WAITS_AT + word])
            m[RANDOM], seat, total = (
                int(waiting[game, DRAWS]),
                int(waiting[game, SEAT]),
                results[game, 0],
            )
            moves, steps = waiting[game, MOVES], waiting[game, STEPS]
        while record[WINNERS] == PLAYING:
            m[TOP], m[FUEL], m[FILLED], record[0] = scratch, _FUEL, 0, seat
            if record[POSITION] == DECISION and table.ways[seat] == IN_BATCHES and not given:
                break
            answer, steps = 1, steps + 1
            if record[POSITION] == DECISION:
                moves += 1
                if table.ways[seat] == AT_RANDOM:
                    answer = 1 + below(m[RANDOM], advance(m, record, COUNT_MOVES))
                    m[RANDOM] += 1
                elif given:
                    answer, given = given, 0
                else:
                    answer = decide(table, seat, record)
            if answer == FAULT or steps > most_moves:
                return FAULTY if answer == FAULT else ENDLESS
            advance(m, record, answer)
            if record[GAIN]:
                total += record[GAIN] / record[GAIN_OVER] * (1 - 2 * seat)
            seat += record[TURNS]
            seat -= players * (seat >= players)
        if record[WINNERS] == PLAYING:
            for word in range(len(start)):
                waiting[game, WAITS_AT + word] = record[POSITION + word]
            waiting[game, DRAWS], waiting[game, SEAT], results[game, 0] = m[RANDOM], seat, total
            waiting[game, MOVES], waiting[game, STEPS] = moves, steps
            continue
        if len(waiting):
            waiting[game, ANSWER] = OVER
        sharers = 0
        for player in range(players):
            sharers += record[WINNERS] >> player & 1
        for player in range(players):
            share = (record[WINNERS] >> player & 1) / max(sharers, 1)
            own = (seat + player) % players
            results[game, own] = total * (1 - 2 * own) + (2 * share - 1 if table.pay else share)
        results[game, players] = moves
    m[TOP] = scratch
    return FINISHED


def with_names(names: dict[str, Any]) -> Callable[..., int]:
    """Return the loop with its own `decide` and `advance`."""
    return FunctionType(play_games.__code__.replace(co_filename="<rules>"), globals() | names)


class Live(Game):
    """The verbs of chance, by one draw each and not by going through every outcome."""

    _memory: Words

    def draw(self, weights: Sequence[int]) -> int:
        drawn, place = self._below(_total(weights)), 0
        while drawn >= weights[place]:
            drawn, place = drawn - weights[place], place + 1
        return place

    def pool(self, count: int, die: Any) -> list[int]:
        if count < 0:
            raise BadInput(f"A pool cannot have {count} dice.")
        return ascending([self.throw(die) for _ in range(count)])

    def _happens(self, hits: int, total: int) -> bool:
        return self._below(total) < hits

    def _below(self, limit: int) -> int:
        """The compiler has its own form of this."""
        self._thrown += 1
        self._memory[RANDOM] += 1
        return below(self._memory[RANDOM] - 1, limit)


class LiveInterpreter(Interpreter):
    """Plays games in plain Python. `choose` takes a seat and a position, and gives an answer."""

    def __init__(self, schema: Schema) -> None:
        super().__init__(schema)
        self.memory = [0] * (RANDOM + 1)
        self.play_as(Live, _memory=self.memory)
        self.record = [0] * (POSITION + schema.width)
        self.played: Callable[[int, Position, GameMove], None] = lambda *_: None

    def _advance(self, m: Words, record: Words, answer: int) -> int:
        position = tuple(record[POSITION:])
        moves = self.moves(position)
        if answer == COUNT_MOVES:
            return len(moves)
        move = moves[answer % RULE - 1]
        self.played(record[0], position, move)
        ((kind, after),) = self.outcomes(position, move)
        record[1:] = *kind, *(after or position)
        return 0

    def run(self, choose: Callable[[int, Position], int], start: Position, *arguments: Any) -> int:
        """Call `play_games` with the arguments from `table` on."""
        names = {
            "advance": self._advance,
            "decide": lambda _, seat, record: choose(seat, tuple(record[POSITION:])),
        }
        with np.errstate(over="ignore"):
            return with_names(names)(self.memory, self.record, start, *arguments)
