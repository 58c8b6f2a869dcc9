"""The value of any position near those that are stored, by playing its moves in Python."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from oddsmith.graph.columns import Position
from oddsmith.graph.interpreter import GameMove, Interpreter, Kind
from oddsmith.graph.large.layered.between import Between
from oddsmith.graph.large.stored import Stored, Unsuited, Words
from oddsmith.graph.large.turn.turn import Row, TurnEvaluator
from oddsmith.graph.replay import LOCK
from oddsmith.graph.schema import DECISION
from oddsmith.graph.scoring import Scoring
from oddsmith.model.errors import TooLarge

_DEEPEST = 4  # moves and steps from a stored position
_MOST_UNSTORED = 300  # positions that are played to value one move
_MOST_ROWS = 30_000_000  # of a table
_BLOCK = 1 << 20


class Values(NamedTuple):
    """What a solver has found of a game, from some root on."""

    root: Position
    stored: Stored
    edges: float  # about how many a graph of it would have
    between: Between | None = None  # if it was solved in layers
    # If it was solved by a turn's formula, which maps positions to stored rows.
    turn: TurnEvaluator | None = None
    choices: Any = None  # if it was solved as a graph: by position, a best move that finishes


class Worth(NamedTuple):
    """A value on the scale of `Scoring.payoffs`, and a bound on its error."""

    value: float
    error: float


class NotStored(Exception):
    """Play can come to positions that were not solved."""


class Lookahead:
    """Values positions and moves by playing on until it comes to stored positions."""

    def __init__(self, interpreter: Interpreter, values: Values) -> None:
        self.values = values
        self._interpreter = interpreter
        self._schema = interpreter.schema
        self._scoring = Scoring.of(self._schema)
        self._turn_reader = lru_cache(maxsize=16)(self._new_turn_reader)
        self._known = lru_cache(maxsize=1 << 16)(self._looked_up)
        self._unstored = 0

    def moves(self, position: Position) -> dict[GameMove, Worth]:
        """Return the worth of each legal move, with the best first, or raise `NotStored`."""
        if self.values.turn and not self.values.turn.place(position):
            raise NotStored
        with LOCK:
            self._unstored = 0
            worths = self._moves(position, 0)
        moves = list(worths)
        best = _best(worths.values())
        good = [m for m in moves if worths[m].value + worths[m].error >= best.value - best.error]
        index = None if self.values.choices is None else self.values.stored.index(position)
        if index is not None and (place := self.values.choices.item(index)) < len(moves):
            good.sort(key=lambda move: move != moves[place])
        return {good[0]: worths[good[0]]} | worths

    def _moves(self, position: Position, depth: int) -> dict[GameMove, Worth]:
        return {m: self._move(position, m, depth) for m in self._interpreter.moves(position)}

    def _move(self, position: Position, move: GameMove, depth: int) -> Worth:
        value = error = size = 0.0
        outcomes = self._interpreter.outcomes(position, move)
        for kind, after in ((Kind(*kind), after) for kind, after in outcomes):
            later = self.worth(after, depth + 1) if after else Worth(0.0, 0.0)
            (top, bottom), chance = self._scoring.payoffs(kind)[0], kind.chance / kind.chance_over
            value += chance * (top / bottom + (-later.value if kind.turns else later.value))
            error += chance * later.error
            size += chance * (abs(top / bottom) + abs(later.value) + (self._scoring.seats > 1))
        return Worth(value, error + size * (len(outcomes) + 4) * 2.0**-52)

    def worth(self, position: Position, depth: int = 0) -> Worth:
        """Return the worth of a position."""
        if known := self._known(position):
            return known
        self._unstored += 1
        if depth >= _DEEPEST or self._unstored > _MOST_UNSTORED:
            raise NotStored
        return _best(self._moves(position, depth).values())

    def _looked_up(self, position: Position) -> Worth | None:
        stored, turn = self.values.stored, self.values.turn
        index = stored.index(turn.row(position) if turn else position)
        if index is not None:
            return Worth(*stored.value(index))
        if not turn or not (place := turn.place(position)):
            return None
        try:
            value = self._turn_reader(place[1])(turn.arrays.values.item(place[0]))
        except Unsuited:  # the interpreter will say what is wrong
            return None
        return Worth(value, stored.errors.item(0))

    def _new_turn_reader(self, row: Row) -> Any:
        stored, turn = self.values.stored, self.values.turn
        assert turn

        def later(next_row: Row) -> float:
            if (index := stored.index(next_row)) is None:
                raise NotStored
            return stored.value(index)[0]

        return turn.reader(row, later)

    def serves_as_root(self, position: Position) -> bool:
        """Return whether these values can stand in for a solve that starts from a position."""
        if position == self.values.root:
            return True
        # Values from another root are of the whole game, if they take in its beginning.
        first = self._schema.first_position()
        openings = [first] if first[0] == DECISION else self._next(first)
        return position in (first, *openings[: len(openings) == 1]) and all(
            map(self._known, openings)
        )

    def _next(self, position: Position) -> list[Position]:
        with LOCK:
            moves = self._interpreter.moves(position)
            return [a for m in moves for _, a in self._interpreter.outcomes(position, m) if a]

    def decisions(self, root: Position, wanted: Mapping[int, int]) -> Iterator[Position]:
        """Yield the decisions that can follow a root, and have these entries at these places."""
        values = self.values
        turn = self.values.turn
        if turn:
            places = {place: n for n, place in enumerate(turn.arrays.lasting.tolist(), 1)}
            rows = self._rows({places[p]: entry for p, entry in wanted.items() if p in places}, 300)
            starts = [root, *map(tuple, turn.positions(rows).tolist())]
            found = (decision for start in starts for decision in turn.decisions(start, wanted))
        else:
            thrown = values.between.thrown if values.between else ()
            rows = self._rows({p: entry for p, entry in wanted.items() if p not in thrown}, 1)
            found = (each for row in rows for each in self._within(tuple(row.tolist()), thrown))
        for position in found:
            if position[0] == DECISION and all(position[p] == entry for p, entry in wanted.items()):
                yield position

    def _rows(self, wanted: Mapping[int, int], decisions_each: int) -> Words:
        """Return the stored rows that have these entries in these columns."""
        packing = self.values.stored.packing
        keys = self.values.stored.keys.view()
        row = np.array([wanted.get(column, least) for column, least in enumerate(packing.least)])
        key = packing.pack(row)
        mask = (packing.masks << packing.shifts)[list(wanted)].sum()
        blocks = (keys[first : first + _BLOCK] for first in range(0, len(keys), _BLOCK))
        fitting = np.concatenate([block[block & mask == key] for block in blocks])
        if len(fitting) * decisions_each > _MOST_ROWS:
            raise TooLarge(
                f"That table would have over {_MOST_ROWS:,} rows. Give more fields, for a slice."
            )
        return packing.unpack(fitting)

    def _within(self, position: Position, thrown: Sequence[int]) -> Iterator[Position]:
        """Yield a stored position, and those that follow it and are not stored."""
        yield position
        between = self.values.between
        if between and thrown and position[between.column] == between.entry:
            yield from (a for a in self._next(position) if self.values.stored.index(a) is None)


def _best(worths: Any) -> Worth:
    """Return the largest of some worths, with an error that allows for any other being larger."""
    best = max(worths)
    return Worth(best.value, max(best.error, *(sum(worth) - best.value for worth in worths)))
