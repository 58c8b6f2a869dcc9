"""The rows of a two-player table, made with NumPy for many turns at a time.

The legal moves depend on the mover's own score and seat, but not on the opponent. So they are
listed once, and then valued against each of the opponent's scores.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.model.advice import MEANINGLESS
from oddsmith.model.rules import RowBatch
from oddsmith.race.rules.listing import ListedTurn
from oddsmith.race.rules.moves import BANK, BUST, WIN, PlayableRace, RaceMove
from oddsmith.race.rules.position import RacePosition
from oddsmith.race.solve.optimum import RaceOptimum
from oddsmith.turn.plan import Floats, Integers

# This is given turns that have the same seat and busts, and then pots with their stages. It returns
# lower and upper bounds, each by turn and pot, or NaN where it cannot say.
Valuer = Callable[[Sequence[RacePosition], Integers, Integers], Floats]

_ROWS = 30_000  # are valued together, which bounds the memory
_CLEARLY = 1e-11  # advice takes no two chances for equal if their bounds are this far apart
_ROLLS, _BANKS, _ENDS = range(3)  # what a move does; the last is for a bust or an outright win


class _Layout(NamedTuple):
    """The positions of a turn, and their moves. A short list is padded with its last move."""

    positions: list[RacePosition]
    fields: list[dict[str, object]]  # by position, without those that stay the same in a turn
    moves: NDArray[np.object_]  # by move and position
    effects: Integers  # each different one that those moves have: see `_effect_of`
    which: Integers  # by move and position: its effect


class RowBatcher:
    """Makes rows. Any that has no clearly best move is left to the ranking that advice uses."""

    def __init__(
        self, optimum: RaceOptimum, race: PlayableRace, rolling: Valuer, banking: Valuer
    ) -> None:
        self._optimum = optimum
        self._race = race
        self._valuers = {_ROLLS: rolling, _BANKS: banking}
        self._effect = cache(self._effect_of)  # which is the same at every score

    def batches(self, turns: Iterable[ListedTurn]) -> Iterator[RowBatch]:
        """Yield the rows of each turn."""
        for _, same_score in groupby(turns, lambda turn: turn.standing.score[0]):
            layouts = dict[int, _Layout]()
            waiting = list[RacePosition]()
            rows = 0
            for standing, positions in same_score:
                if standing.seat not in layouts:
                    layouts[standing.seat] = self._layout(list(positions))
                if count := len(layouts[standing.seat].positions):
                    waiting.append(standing)
                    rows += count
                if rows >= _ROWS:
                    yield from self._in_order(waiting, layouts)
                    waiting = []
                    rows = 0
            yield from self._in_order(waiting, layouts)

    def _layout(self, positions: list[RacePosition]) -> _Layout:
        legal = list(map(self._optimum.moves, positions))
        shape = max(map(len, legal), default=0), len(positions)
        moves, which = np.empty(shape, object), np.empty(shape, np.intp)
        effects = dict[tuple[int, int, int], int]()
        for place, position in enumerate(positions):
            at_any_score = position._replace(score=(0, 0))
            for number, move in enumerate(legal[place]):
                effect = effects.setdefault(self._effect(at_any_score, move), len(effects))
                moves[number, place], which[number:, place] = move, effect
        fields = list(map(self._race.fields_in_turn, positions))
        return _Layout(positions, fields, moves, np.array(list(effects)), which)

    def _effect_of(self, position: RacePosition, move: RaceMove) -> tuple[int, int, int]:
        """Return what a move does, the pot in units, and the stage that it rolls or passes on."""
        race = self._race
        if move.action in (BUST, WIN):
            return _ENDS, 0, 0
        if move.action != BANK:
            after = race.play(position, move)
            return _ROLLS, after.pot // race.unit, race.stage_of(after)
        kept = race.kept(position, move)
        stages = race.seated(position.seat).table.stages
        passed = stages[race.stage_of(kept)].passes if race.piggyback != "off" else 0
        return _BANKS, kept.pot // race.unit, passed

    def _in_order(
        self, standings: list[RacePosition], layouts: dict[int, _Layout]
    ) -> Iterator[RowBatch]:
        """Value together the turns that have the same seat and busts, and keep their order."""
        alike = defaultdict(list)
        for standing in standings:
            alike[standing.seat, standing.busts].append(standing)
        valued = {key: self._valued(some, layouts[key[0]]) for key, some in alike.items()}
        return (next(valued[standing.seat, standing.busts]) for standing in standings)

    def _valued(self, standings: list[RacePosition], layout: _Layout) -> Iterator[RowBatch]:
        kinds, pots, stages = layout.effects.T
        bounds = np.full((2, len(standings), len(kinds)), np.nan)
        for kind, valuer in self._valuers.items():
            if (own := np.flatnonzero(kinds == kind)).size:
                bounds[..., own] = valuer(standings, pots[own], stages[own])
        best, values, errors = _clearly_best(*bounds[..., layout.which])
        moves = layout.moves[best, np.arange(len(layout.positions))]
        for turn, standing in enumerate(standings):
            rows = moves[turn].tolist(), values[turn].tolist(), errors[turn].tolist()
            batch = RowBatch(self._race.standing_fields(standing), layout.fields, *rows)
            for row in np.flatnonzero(np.isnan(values[turn])).tolist():
                position = layout.positions[row]._replace(
                    score=standing.score, busts=standing.busts
                )
                batch.moves[row], batch.values[row], batch.errors[row] = self._optimum.best(
                    position
                )
            yield batch


def _clearly_best(low: Floats, high: Floats) -> tuple[Integers, Floats, Floats]:
    """Return the best move, its value and the widest error, given bounds by turn, move and row.

    The value is NaN unless each move is clearly worse than the best, or has the very same bounds.
    """
    best_low = low.max(axis=1, keepdims=True)
    best_high = high.max(axis=1, keepdims=True)
    is_best = (low == best_low) & (high == best_high)
    errors = (high - low).max(axis=1) / 2
    is_clear = (is_best | (high + _CLEARLY < best_low)).all(axis=1) & (errors <= MEANINGLESS)
    values = np.where(is_clear, (best_low + best_high)[:, 0] / 2, np.nan)
    return is_best.argmax(axis=1), values, errors
