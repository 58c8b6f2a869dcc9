"""The turns that an evaluation goes through, and which of them each one leads to.

A layer is the turns of one seat or, with `rounds`, of one seat in one round. A turn's key is its
place among all of them. They are so ordered that larger banks lead to the keys that follow.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddsmith.model.errors import TooLarge
from oddsmith.race.play.choices import BUSTS, PLAN, ROUND, SCORES, SEAT, VIEW
from oddsmith.race.play.seating import Seating
from oddsmith.race.rules import referee
from oddsmith.turn.plan import Floats, Integers

MEND = "Use simulate instead, or lower the target."
MOST_POSITIONS = 1.5e9

_FIELDS = (
    *("seat", "score", "their_score", "their_busts"),  # the last two are the next player's
    "last_pot",  # which stands for all larger ones
    "top",  # the largest pot that play comes to
    "most_passed",  # the most that it can be offered, or 0 if it takes no offer
    *("first_change", "end_change"),  # of its policy
    "place",  # in the table of a best reply
    *("after_bust", "after_flood"),  # keys
    *("banks", "last_bank"),  # a bank leads to the key `banks + pot`, up to the last
    *("offer_row", "offer_place"),  # an offer of a pot is at `offer_rows[row, pot] + place`
)
TURN = np.dtype([(name, np.int32) for name in _FIELDS])


class Standings:
    """One layer of turns. A standing is a row of each player's busts, and then of their scores."""

    def __init__(self, turn: int, standings: Integers, counts: int, level: int | None) -> None:
        """Take standings in any order. Only the lead matters if no score is under the `level`."""
        self.turn = turn
        self.players = standings.shape[1] // 2
        self._level = level
        self.first = 0
        """The key of the first."""
        self._highest = int(standings[:, self.players :].max())
        if level is not None:  # then the mover is given one score, which leaves room for any lead
            self._highest += level + 1
        scores = self._highest + 1 if level is None else 2 * self._highest
        self._sizes = [counts] * self.players + [scores] * self.players
        self._codes = np.unique(self._coded(standings))
        standings = np.column_stack(np.unravel_index(self._codes, self._sizes))
        self.busts, self.scores = np.hsplit(standings, 2)
        self.turns: NDArray[Any] = np.zeros(len(self._codes), TURN)
        self.turns["seat"], self.turns["score"] = self.turn % self.players, self.scores[:, 0]
        self.turns["their_score"] = self.scores[:, 1 % self.players]
        self.turns["their_busts"] = self.busts[:, 1 % self.players]

    def _coded(self, standings: Integers) -> Integers:
        busts, scores = np.hsplit(standings, 2)
        if self._level is not None:
            is_movable = scores.min(axis=1, keepdims=True) >= self._level
            scores = scores + is_movable * (self._highest - scores[:, :1])
        return np.asarray(np.ravel_multi_index((*busts.T, *scores.T), self._sizes, mode="clip"))

    def keys(self, standings: Integers) -> Integers:
        """Return the key of each standing, or of the nearest one before it."""
        places = np.searchsorted(self._codes, self._coded(standings), "right") - 1
        return np.asarray(self.first + places.clip(0))

    def keys_of(self, views: Integers) -> Integers:
        """Return the same for views."""
        return self.keys(views[:, np.add.outer([BUSTS, SCORES], range(self.players)).ravel()])

    def views(self, rows: Integers, has_rounds: bool) -> Integers:
        """Return the views of some of its turns, numbered by `PLAN`."""
        views = np.zeros((len(rows), VIEW), np.int64)
        views[:, SCORES : SCORES + self.players] = self.scores[rows]
        views[:, BUSTS : BUSTS + self.players] = self.busts[rows]
        views[:, SEAT], views[:, PLAN] = self.turn % self.players, np.arange(len(rows))
        views[:, ROUND] = self.turn // self.players if has_rounds else 0
        return views

    def after(self, scores: Integers | int, busts: Integers | int) -> Integers:
        """Return the next player's standings, once each mover is left with a score and busts."""
        after = np.hstack([np.roll(self.busts, -1, axis=1), np.roll(self.scores, -1, axis=1)])
        after[:, self.players - 1], after[:, -1] = busts, scores
        return after


class Layout:
    """The turns of some strategies from one start. `write` gives a layer its policies."""

    is_loop = False
    """Whether busts lead round the table and back to the same turn."""

    def __init__(
        self, seating: Seating, start: Integers, write: Callable[[Standings], None]
    ) -> None:
        self._seating = seating
        self._context = seating.context
        self._terms = seating.context.terms
        self._start = start
        self._write = write
        self.players = len(seating.kinds)
        self.layers = self._layers()
        self.turns: NDArray[Any] = np.concatenate([layer.turns for layer in self.layers])
        first = 0
        for layer in self.layers:
            layer.first, layer.turns = first, self.turns[first : first + len(layer.turns)]
            first += len(layer.turns)
        self.guessed = self._link()
        """The turns that floods and penalties lead back to. Their guesses have the next keys."""
        self.offer_rows = np.zeros((0, 0), np.int64)
        self.offers = 0
        if referee.has_piggyback(self._terms):
            self.offer_rows, self.offers = self._place_offers()

    def _layers(self) -> list[Standings]:
        """Return the layers in the order of play, with their policies written."""
        raise NotImplementedError

    def _place_offers(self) -> tuple[Integers, int]:
        """Give each turn a place for its offers. Return `offer_rows`, and how many places."""
        raise NotImplementedError

    def steps(self) -> Iterator[Integers]:
        """Yield keys by standing, order and place in a loop. Each needs only earlier steps."""
        raise NotImplementedError

    def first_values(self, hero: int) -> Floats:
        """Return by key a seat's value and the turns to come: exactly at the end, else roughly."""
        raise NotImplementedError

    def _link(self) -> Integers:
        """Fill in where each turn leads, and return the keys that have to be guessed."""
        terms = self._terms
        guessed = [np.zeros(0, np.int64)]
        later = self.layers[1:] if terms.rounds else [*self.layers[1:], self.layers[0]]
        for layer, following in zip(self.layers, later, strict=False):
            turns = layer.turns
            scores = layer.scores[:, 0]
            own, which = np.unique(scores * terms.streak + layer.busts[:, 0], return_inverse=True)
            states = [divmod(state, terms.streak) for state in own.tolist()]
            floods = self._context.seated(layer.turn % self.players).race.table.floods
            for field, is_flood in (("after_bust", False), ("after_flood", floods)):
                losses = np.array([referee.after_bust(terms, s, b, is_flood) for s, b in states])
                left_with, busts = losses[which].T
                keys = following.keys(layer.after(left_with, busts))
                is_back = (left_with < scores) | ((busts == 0) & referee.has_streak(terms))
                is_guessed = is_back & (not terms.rounds)
                guessed.append(keys[is_guessed])
                turns[field] = np.where(is_guessed, ~keys, keys)
            least = np.array([referee.least_bank(terms, score) for score, _ in states])[which]
            turns["banks"] = following.keys(layer.after(scores + least, 0)) - least
            turns["last_bank"] = following.keys(layer.after(referee.NO_TARGET, 0))
        every = np.unique(np.concatenate(guessed))
        for keys in (self.turns["after_bust"], self.turns["after_flood"]):
            keys[keys < 0] = len(self.turns) + np.searchsorted(every, ~keys[keys < 0])
        return every

    def _allow_offers(self, layer: Standings, most: Integers | int) -> None:
        """Note what a layer's movers may piggyback on, given the most that can have been banked."""
        if referee.has_piggyback(self._terms):
            scores, which = np.unique(layer.scores[:, 0], return_inverse=True)
            allowed = np.array([referee.most_passed(self._terms, s) for s in scores.tolist()])
            layer.turns["most_passed"] = np.minimum(most, allowed[which]) * (
                layer.busts[:, -1] == 0
            )

    def _require_few(self, positions: float, mend: str = MEND) -> None:
        if positions > MOST_POSITIONS:
            raise TooLarge(
                f"These strategies come to about {positions:.1e} positions, and evaluate "
                f"takes at most {MOST_POSITIONS:.1e}.",
                mend,
            )
