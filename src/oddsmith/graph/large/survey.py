"""A few random games, from which to guess how a large game is best solved.

Any guess gives the right values. A poor one costs time or memory.
"""

from random import Random
from typing import NamedTuple

import numpy as np

from oddsmith.graph.columns import LARGEST, Position
from oddsmith.graph.interpreter import Interpreter, Kind
from oddsmith.graph.large.stored import Unsuited, Words
from oddsmith.graph.replay import LOCK

_LONGEST = 400  # moves of one game
_LISTED = 30  # moves that may be listed for each that is played


class SurveyedMove(NamedTuple):
    """A move or a step that does not end its game."""

    game: int
    method: object
    passes_turn: bool
    before: Position
    after: Position


class Survey:
    """Random play from a position."""

    def __init__(self, interpreter: Interpreter, root: Position) -> None:
        self.interpreter = interpreter
        self.root = root
        self.played = list[SurveyedMove]()
        self._chooser = Random(0)
        self._position = root
        self.games = 1
        self._length = 0
        self._work = 0.0

    def play(self, moves: int = 600) -> "Survey":
        """Go on until about so many moves have been played."""
        with LOCK:
            while self._work < moves:
                self._play_one()
        if not self.played:
            raise Unsuited("Random games end at once.")
        return self

    def _play_one(self) -> None:
        before, chooser = self._position, self._chooser
        moves = self.interpreter.moves(before)
        # Each kind of move is as likely, or one with many arguments would crowd the others out.
        method = chooser.choice(list(dict.fromkeys(move.method for move in moves)))
        move = chooser.choice([move for move in moves if move.method is method])
        kind, after = self.interpreter.sample(before, move, chooser)
        self._work, self._length = self._work + max(1, len(moves) / _LISTED), self._length + 1
        if after and max(map(abs, (*before, *after))) > LARGEST // 4:
            raise Unsuited("A field outgrows 64 bits.")
        if after:
            self.played.append(
                SurveyedMove(self.games, method, Kind(*kind).turns > 0, before, after)
            )
        if not after or self._length == _LONGEST:
            self.games, self._length, after = self.games + 1, 0, self.root
        self._position = after

    @property
    def befores(self) -> Words:
        """The position before each move."""
        return np.array([played.before for played in self.played])

    @property
    def afters(self) -> Words:
        """The position after each move."""
        return np.array([played.after for played in self.played])

    @property
    def has_loops(self) -> bool:
        """Whether a game came back to a position."""
        return len({(played.game, played.after) for played in self.played}) < len(self.played)


def bits_of(rows: Words) -> int:
    """Return how many bits it takes to tell some rows apart, column by column."""
    return sum(int(span).bit_length() for span in np.ptp(rows, axis=0))
