"""The turns that an evaluation goes through: their keys, their order, and how far their pots go."""

from functools import cached_property
from itertools import product

import numpy as np

from oddsmith.race.play import card, choices
from oddsmith.race.play.choices import BUSTS, NEVER, SCORES, VIEW, Seats
from oddsmith.race.play.seating import Seating
from oddsmith.race.rules import referee
from oddsmith.race.solve.duel.blocks import has_piggyback
from oddsmith.race.solve.last_turn import horizon
from oddsmith.turn.plan import Floats, Integers
from oddsmith.turn.until_bust import gathered

NEGLECTED = 1e-12  # in a turn, the chance of passing the last pot times what that can change


class Layout:
    """A key counts seats, then each player's busts, then each score, the mover's first."""

    def __init__(self, seating: Seating, start: Integers) -> None:
        self._seating, self._venue, self._terms = seating, seating.venue, seating.venue.terms
        self.players = players = len(seating.kinds)
        scores, counts = self._terms.target, self._terms.streak
        self.turns_a_seat = (scores * counts) ** players
        # Nobody has a score between nothing and the opening, unless they start there or fall back.
        starts = start[SCORES:][:players]
        least = starts[starts > 0].min(initial=referee.pot_to_go_out(self._terms, 0))
        least = (
            0 if referee.has_streak(self._terms) else min(least, referee.least_bank(self._terms, 0))
        )
        self._is_possible = (np.arange(scores) >= least) | (np.arange(scores) == 0)

    def possible_turns(self) -> Integers:
        """Return the keys of the first seat's turns that can come up."""
        by_player = [self._is_possible[self.column(SCORES + n)] for n in range(self.players)]
        return np.flatnonzero(np.all(by_player, axis=0))

    @cached_property
    def strides(self) -> Integers:
        """What each column of a view adds to a key."""
        players, strides = self.players, np.zeros(VIEW, np.int64)
        powers = np.arange(players)[::-1]
        strides[SCORES : SCORES + players] = self._terms.target**powers
        strides[BUSTS : BUSTS + players] = self._terms.streak**powers * self._terms.target**players
        return strides

    def column(self, column: int) -> Integers:
        """Return one number of the view of each of a seat's turns."""
        size = self._terms.target if column < BUSTS else self._terms.streak
        return np.asarray(np.arange(self.turns_a_seat) // self.strides[column] % size)

    def diagonals(self) -> list[Integers]:
        """Return groups of keys by the sum of their scores, from the top. See `follow`."""
        players, terms = self.players, self._terms
        scores = np.indices((terms.target,) * players).reshape(players, -1)
        scores, members = scores[:, self._is_possible[scores].all(axis=0)], []
        for busts in sorted(product(range(terms.streak), repeat=players), key=sum, reverse=True):
            for seat in range(players):
                key = self.strides[SCORES : SCORES + players] @ np.roll(scores, -seat, axis=0)
                key += self.strides[BUSTS : BUSTS + players] @ np.roll(busts, -seat)
                members.append(key + seat * self.turns_a_seat)
        sums = scores.sum(axis=0)
        groups = np.column_stack(members)[np.argsort(-sums, kind="stable")]
        return np.split(groups, np.cumsum(np.unique(-sums, return_counts=True)[1])[:-1])

    def first_guesses(self, hero: int) -> Floats:
        """Return by key a rough idea of the hero's chance and of the turns still to come."""
        table, target = self._venue.race.table, self._terms.target
        shares = np.array([self.column(SCORES + player) / target for player in range(self.players)])
        turns = (
            1.5 * self.players * (1 - shares.max(axis=0)) * target / gathered(table)[table.start]
        )
        leads = [shares[hero - seat] - shares.mean(axis=0) for seat in range(self.players)]
        wins = np.clip(1 / self.players + 1.5 * np.concatenate(leads), 0, 1)
        return np.column_stack([wins, np.tile(turns, self.players)])

    def last_pots(self, seats: Seats, seat: int) -> Integers:
        """Return for each of a seat's turns a pot that can stand for all the larger ones."""
        terms, kind, score = self._terms, seats.kinds[seat], self.column(SCORES)
        goals = np.array([referee.pot_to_go_out(terms, each) for each in range(terms.target)])[
            score
        ]
        if terms.exact_finish:
            return np.asarray(goals)
        is_steady = kind != choices.FUNCTION and not (
            kind == choices.MAX_POINTS and self._venue.race.table.has_forced_rolls
        )
        steady = np.maximum(goals, min(_largest(seats.take_at[seat]), terms.target))
        if kind == choices.CARD:  # past these, its keeps change no more
            amounts = seats.cards[seat, [card.SPOIL, card.SURE_BANK], 1:]
            past = seats.cards[seat, card.TAKE_OUT, 1:]
            steady = steady + int(-past[past > -card.NEVER].min(initial=0))
            steady = np.maximum(steady, int(amounts[amounts < card.NEVER].max(initial=0)))
        if not referee.wins_at_once(terms, seat, self.players):
            steady, is_taken = self._always_taken(seats, seat, steady)
            is_steady = is_steady & is_taken
        if np.all(is_steady):
            return np.asarray(steady)
        # A table's pots are all swept, so they stop once both factors of `NEGLECTED` are small.
        further = self._out_of_reach(NEGLECTED**0.5 if kind <= choices.CARD else NEGLECTED)
        passed = self.column(SCORES + self.players - 1) * has_piggyback(terms)
        return np.asarray(np.where(is_steady, steady, np.maximum(goals, passed) + further))

    def _always_taken(self, seats: Seats, seat: int, pots: Integers) -> tuple[Integers, Integers]:
        """Return whether the opponent piggybacks on every large pot, and from which pots on."""
        terms, other, kinds = self._terms, 1 - seat, seats.kinds
        may_take = np.array([referee.may_piggyback(terms, each) for each in range(terms.target)])
        is_taken = may_take[self.column(SCORES + 1)]
        if choices.OPTIMAL in kinds or kinds[other] == choices.BEST_REPLY:
            solved = self._venue.optimal.turns[: terms.target**2, 1]
            pots = np.maximum(pots, np.resize(solved, self.turns_a_seat))
        if kinds[other] == choices.CARD:  # it declines when it needs little
            rows = seats.cards[other]
            need = int(rows[card.TAKE_NEAR, 0] * rows[card.TAKE_NEAR, 1:].max())
            pots = np.maximum(pots, need + self.column(SCORES + 1) - self.column(SCORES))
        if kinds[seat] == choices.CARD:  # and it goes out only with enough of a lead
            leads = seats.cards[seat, card.OUT_LEAD, 1:]
            pots = np.maximum(
                pots,
                int(leads[leads < card.NEVER].max(initial=0))
                + np.maximum(self.column(SCORES + 1) - self.column(SCORES), 0),
            )
        if kinds[other] > choices.BEST_REPLY:
            least = max(seats.take_at[other].max(), referee.least_bank(terms, terms.zero) + 1)
            is_taken &= least <= terms.target
            pots = np.maximum(pots, min(least, terms.target))
        return pots, is_taken

    def _out_of_reach(self, chance: float) -> int:
        """Return more points than any play gathers in a turn, but with this chance."""
        venue = self._venue
        return len(horizon(self._terms, venue.race.table, chance, venue.options.progress)) - 1


def _largest(thresholds: Integers) -> int:
    return int(thresholds[thresholds < NEVER].max(initial=0))
