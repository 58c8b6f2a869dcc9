"""Two players' chances, from those at the start of a turn and what piggybacking adds to them.

That gain is stored in whole steps of arcsin(sqrt(chance)). Those steps are finest near 0 and 1,
so moves are still told apart in a game that is all but decided.
"""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddsmith.model.rules import Bounds, Caveats, Number
from oddsmith.race.rules import referee
from oddsmith.race.rules.position import RacePosition
from oddsmith.race.solve.duel_tables import DuelTurn
from oddsmith.race.solve.win import Win
from oddsmith.store.archive import Arrays, Tables
from oddsmith.turn.table import Floats

# A chance is off by at most half a step, so the difference of two is off by at most one.
_STEP = 9e-5
_BAND = 16  # of each player's scores, in one array of gains


class ShippedWin(Win):
    """Every turn is solved again, from the tables that `ExportedWin` gives."""

    def caveats(self, position: RacePosition, value: Number) -> Caveats:
        """The bounds leave out the rounding of gains. That keeps ties as they are elsewhere."""
        return Caveats(is_bounded=not referee.has_piggyback(self._terms))

    def _turn_over(self, before: RacePosition, after: RacePosition) -> Bounds:
        """Look up a bank that may be piggybacked on, which saves solving the next turn."""
        if not after.passed or referee.is_out(self._race.terms, max(after.score)):
            return super()._turn_over(before, after)
        turn = self._turn_of(before)
        replies = self._solved.look_up(lambda tables: self._replies(tables, turn))
        low, high = replies[after.passed // self._unit - 1, self._race.stage_of(after)].tolist()
        return Bounds(1 - high, 1 - low)

    def _replies(self, tables: Tables, turn: DuelTurn) -> Floats:
        fresh = _fresh(tables["starts"], turn.after(self._terms, turn.score, 0), self._terms)
        if not referee.has_piggyback(self._terms):
            return fresh[:, None]
        gains: Any = tables[_gains_name(turn)]
        gains = gains[turn.opponent % _BAND, turn.score % _BAND, :, : len(fresh)].T[..., None]
        taken = np.sin(_angle(fresh)[:, None] + gains * _STEP) ** 2
        # The same error on both sides keeps the bounds as narrow as those of the fresh start.
        gained = (taken - fresh[:, None]).mean(axis=-1, keepdims=True)
        return np.asarray(fresh[:, None] + np.where(gains > 0, gained, 0)).clip(0, 1)


class ExportedWin(Win):
    """Lists what is shipped of the solved tables."""

    def small_tables(self) -> Arrays:
        """Return the tables without any turn's inner values."""
        tables = {name: table for name, table in self.tables().items() if name != "places"}
        return tables | {"rolls": np.zeros((1, 0), np.uint32)}

    def gains(self) -> Iterator[Arrays]:
        """Yield the gains of each band, by the taker's score, the banker's, stage and pot."""
        terms = self._terms
        if not referee.has_piggyback(terms):
            return
        tables = self._solved.look_up(lambda found: {name: found[name].view() for name in found})
        firsts = range(0, terms.target, _BAND)
        for seat, busts, *lowest in product(
            range(len(self._tables)), range(terms.streak), firsts, firsts
        ):
            first = DuelTurn(lowest[0], lowest[1], 0, busts, seat)
            shape = len(self._tables[seat].stages), terms.target - 1 - first.score
            band = np.zeros((_BAND, _BAND, *shape), np.int16)
            for other, own in product(range(_BAND), repeat=2):
                turn = first._replace(score=first.score + own, opponent=first.opponent + other)
                if max(turn.score, turn.opponent) < terms.target:
                    gains = self._gains_in(tables, turn)
                    band[other, own, :, : len(gains)] = gains.T
            yield {_gains_name(first): band}

    def _gains_in(self, tables: Arrays, turn: DuelTurn) -> NDArray[Any]:
        """Return the gains by the pot from 1 on, and by stage."""
        terms = self._terms
        reply = turn.after(self._terms, turn.score, 0)
        fresh = _fresh(tables["starts"], reply, terms).mean(axis=-1, keepdims=True)
        best = self._replies(tables, turn).mean(axis=-1)
        return np.asarray(np.rint((_angle(best) - _angle(fresh)) / _STEP).clip(0))


def _fresh(starts: Any, reply: DuelTurn, terms: referee.Terms) -> Floats:
    """Return bounds on the start of a turn, against each higher score than its opponent's."""
    return np.asarray(starts[:, *reply.states(terms), reply.score, reply.opponent + 1 :].T)


def _gains_name(turn: DuelTurn) -> str:
    return f"gains {turn.seat} {turn.their_busts} {turn.score // _BAND} {turn.opponent // _BAND}"


def _angle(chances: Floats) -> Floats:
    return np.asarray(np.arcsin(np.sqrt(chances.clip(0, 1))))
