"""Simulating a `Game`: its dice fall at random, and strategies pick its moves.

The loop in `play_games` runs both as plain Python and compiled, so both give the same games. It
keeps the game in a record, which is a row of whole numbers: the mover's seat, then what the last
move did (see `GAIN` and its neighbours), and from `POSITION` on the position.
"""

from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from oddsmith.graph.compiler.unit import FILLED, FUEL, KIND_WIDTH, MOST_PASSES, RANDOM, ROW, TOP
from oddsmith.graph.interpreter import GameMove, Interpreter
from oddsmith.graph.schema import DECISION, Position, Schema
from oddsmith.kernels.compiling import inlined
from oddsmith.kernels.memo import FAULT, Memo
from oddsmith.kernels.randomness import below, first_count
from oddsmith.model.dice import ascending
from oddsmith.model.errors import BadInput
from oddsmith.model.game import PLAYING, Game, _total

Words = Any  # an array in a kernel, and a list in Python

FINISHED, ENDLESS, FAULTY = range(3)  # how a run of games ends

# How a seat chooses its moves: by a Python function, by looking in a solved graph, at random, or
# by a solver that is quick only when it is asked about many positions at once.
BY_MEMO, BY_GRAPH, AT_RANDOM, IN_BATCHES = range(4)

# The columns of a record. The gain is a fraction, and the winners are a bit mask from the mover on.
GAIN, GAIN_OVER, TURNS, WINNERS = range(3, 1 + KIND_WIDTH)
POSITION = 1 + KIND_WIDTH

# A choice is given as an answer: the move's place among the legal moves, counted from 1. For a move
# with no arguments, `RULE` times its method's number is added, which spares listing the others.
RULE = 1 << 32
COUNT_MOVES = RULE - 1  # not a move: this answer asks how many legal moves there are

# The columns of a game that waits for a batch to be answered. Its position starts at `WAITS_AT`.
ANSWER, DRAWS, SEAT, MOVES, STEPS, WAITS_AT = range(6)
NOT_BEGUN, OVER = 0, -1  # in place of an answer


class SeatRules(NamedTuple):
    """How the seats choose, and are scored."""

    ways: Words  # how each seat chooses: `BY_MEMO` and so on
    memo: Memo
    positions: Words  # those of the solved graph, if there is one
    slots: Words  # the hash table that finds a position's number in that graph
    places: Words  # by seat and position: the best move's place among the legal ones, or -1
    pay: bool  # whether a loser pays the winner, so that a loss counts -1 and not 0


def advance(m: Words, record: Words, answer: int) -> int:
    """Play the move that an answer names, or count the moves. `with_names` supplies the body."""
    raise NotImplementedError


def decide(table: SeatRules, seat: int, record: Words) -> int:
    """Return a seat's answer in the record's position. `with_names` supplies the body."""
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
    """Play a game for each row of `results`, and fill it with each seat's value and the moves made.

    `m` is the working memory of the rules, and the games are numbered from `first`. After a fault,
    the record shows where it happened.

    If a seat chooses `IN_BATCHES`, `waiting` has a row for each game. A game is put there when that
    seat is to move, and goes on when this is called again with the answer filled in.
    """
    players = len(table.ways)
    scratch = m[TOP]
    m[ROW] = POSITION
    for game in range(len(results)):
        for word in range(len(start)):
            record[POSITION + word] = start[word]
        m[RANDOM] = first_count(seed, first + game)
        record[WINNERS] = PLAYING
        seat, moves, steps, total = 0, 0, 0, 0.0
        given = waiting[game, ANSWER] if len(waiting) else NOT_BEGUN
        if given == OVER:
            continue
        if given != NOT_BEGUN:
            for word in range(len(start)):
                record[POSITION + word] = int(waiting[game, WAITS_AT + word])
            m[RANDOM] = int(waiting[game, DRAWS])
            seat = int(waiting[game, SEAT])
            total = results[game, 0]
            moves, steps = waiting[game, MOVES], waiting[game, STEPS]
        while record[WINNERS] == PLAYING:
            # Each move starts with a clean memory.
            m[TOP], m[FUEL], m[FILLED] = scratch, MOST_PASSES, 0
            record[0] = seat
            if record[POSITION] == DECISION and table.ways[seat] == IN_BATCHES and not given:
                break
            answer = 1  # where nobody decides, there is just one step to take
            steps += 1
            if record[POSITION] == DECISION:
                moves += 1
                if table.ways[seat] == AT_RANDOM:
                    answer = 1 + below(m[RANDOM], advance(m, record, COUNT_MOVES))
                    m[RANDOM] += 1
                elif given:
                    answer = given
                    given = 0
                else:
                    answer = decide(table, seat, record)
            if answer == FAULT or steps > most_moves:
                return FAULTY if answer == FAULT else ENDLESS
            advance(m, record, answer)
            if record[GAIN]:  # the total is the first seat's, who pays what the second gains
                total += record[GAIN] / record[GAIN_OVER] * (1 - 2 * seat)
            seat += record[TURNS]
            if seat >= players:
                seat -= players
        if record[WINNERS] == PLAYING:
            for word in range(len(start)):
                waiting[game, WAITS_AT + word] = record[POSITION + word]
            waiting[game, DRAWS] = m[RANDOM]
            waiting[game, SEAT] = seat
            results[game, 0] = total
            waiting[game, MOVES], waiting[game, STEPS] = moves, steps
            continue
        if len(waiting):
            waiting[game, ANSWER] = OVER
        _score(results[game], record[WINNERS], seat, total, table.pay)
        results[game, players] = moves
    m[TOP] = scratch
    return FINISHED


@inlined
def _score(result: Any, winners: int, seat: int, total: float, pay: bool) -> None:
    """Fill in each seat's value of a finished game. The bits of `winners` count from `seat`."""
    players = len(result) - 1
    sharers = 0
    for player in range(players):
        sharers += winners >> player & 1
    for player in range(players):
        share = (winners >> player & 1) / max(sharers, 1)
        own = (seat + player) % players
        result[own] = total * (1 - 2 * own) + (2 * share - 1 if pay else share)


def with_names(names: dict[str, Any]) -> Callable[..., int]:
    """Return a copy of `play_games` that calls the `decide` and `advance` in `names`.

    They cannot be arguments, since a kernel could not then inline them.
    """
    return FunctionType(play_games.__code__.replace(co_filename="<rules>"), globals() | names)


class Live(Game):
    """A game's methods of chance, each of which draws one outcome where a solver tries them all."""

    _memory: Words

    def draw(self, weights: Sequence[int]) -> int:
        drawn = self._below(_total(weights))
        place = 0
        while drawn >= weights[place]:
            drawn = drawn - weights[place]
            place = place + 1
        return place

    def pool(self, count: int, die: Any) -> list[int]:
        if count < 0:
            raise BadInput(f"A pool cannot have {count} dice.")
        return ascending([self.throw(die) for _ in range(count)])

    def _happens(self, hits: int, total: int) -> bool:
        return self._below(total) < hits

    def _below(self, limit: int) -> int:
        """Return a random number below `limit`. Compiled games use `draw_below` for this."""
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
