"""The layout of a race to a target: every standing, gone through from the highest scores down."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from oddsmith.model.errors import TooLarge
from oddsmith.model.machine import require_memory
from oddsmith.race.play import card, choices
from oddsmith.race.play.card import NEVER
from oddsmith.race.play.choices import SCORES, Seats
from oddsmith.race.play.context import NEGLECTED, MatchContext
from oddsmith.race.play.layout import MEND, Layout, Standings
from oddsmith.race.rules import referee
from oddsmith.turn.plan import Floats, Integers
from oddsmith.turn.until_bust import gathered


def positions_to_target(context: MatchContext) -> float:
    """Return about how many positions all the seats have."""
    terms = context.terms
    tables = context.rules.tables
    pots = max(terms.target / 2, terms.min_bank) + 200 * terms.final_round
    stages = sum(len(table.stages) for table in tables)
    return float(terms.target * terms.streak) ** len(tables) * pots * stages


class ToTarget(Layout):
    """A layer for each seat. A step is the standings whose scores have one sum."""

    def _layers(self) -> list[Standings]:
        terms, players = self._terms, self.players
        if players > 2 and terms.final_round:
            raise TooLarge(
                "A final round is computed for two players at most.",
                "Use simulate instead, or add final_round=false.",
            )
        self._require_few(positions_to_target(self._context))
        require_memory(300 * players * (terms.target * terms.streak) ** players, MEND)
        self.is_loop = not referee.has_streak(terms)
        # Nobody has a score between nothing and the opening, unless they start there or fall back.
        starts = self._start[SCORES:][:players]
        least = min(*starts[starts > 0], referee.least_bank(terms, 0), terms.target)
        self._scores = np.r_[0, least if self.is_loop else 1 : terms.target]
        columns = np.meshgrid(*[range(terms.streak)] * players, *[self._scores] * players)
        standings = np.column_stack([column.ravel() for column in columns])
        layers = [Standings(seat, standings, terms.streak, None) for seat in range(players)]
        for layer in layers:
            layer.turns["last_pot"] = self._last_pots(layer)
            self._allow_offers(layer, layer.scores[:, -1])
            self._write(layer)
        return layers

    def steps(self) -> Iterator[Integers]:
        players = self.players
        first = self.layers[0]
        scores = first.scores[: len(self._scores) ** players]
        scores = scores[np.argsort(-scores.sum(axis=1), kind="stable")]
        members = []
        for busts in sorted(product(range(self._terms.streak), repeat=players), key=sum)[::-1]:
            for seat, layer in enumerate(self.layers):
                counts = np.broadcast_to(np.roll(busts, -seat), scores.shape)
                members.append(layer.keys(np.hstack([counts, np.roll(scores, -seat, axis=1)])))
        keys = np.column_stack(members).reshape(len(scores), -1, players if self.is_loop else 1)
        return iter(np.split(keys, np.flatnonzero(np.diff(scores.sum(axis=1))) + 1))

    def _place_offers(self) -> tuple[Integers, int]:
        """An offer is read as many steps later as its pot, so each pot has a ring of steps."""
        target = self._terms.target
        counts = self._terms.streak
        players = self.players
        sums = np.arange(players * target)[:, None]
        pots = np.arange(target)
        rows = []
        size = 0
        sizes = [target] * (players - 1) + [counts] * (players - 1)
        others = target ** (players - 2) * counts ** (players - 1)  # standings for a banker's score
        for seat, layer in enumerate(self.layers):
            layer.turns["offer_row"] = seat * len(sums) + layer.scores.sum(axis=1)
            columns = *layer.scores.T[:0:-1], *layer.busts.T[:-1]
            layer.turns["offer_place"] = np.ravel_multi_index(columns, sizes)
            widths = (target - pots) * others * (pots <= layer.turns["most_passed"].max())
            rings = (pots + 1) * widths
            rows.append(
                size + np.cumsum(rings) - rings + sums % (pots + 1) * widths - pots * others
            )
            size += int(rings.sum())
        return np.concatenate(rows), size

    def first_values(self, hero: int) -> Floats:
        table = self._context.race.table
        values = []
        turns_alone = self._terms.target / gathered(table)[table.start]
        for seat, layer in enumerate(self.layers):
            shares = layer.scores / self._terms.target
            wins = 1 / self.players + 1.5 * (shares[:, hero - seat] - shares.mean(axis=1))
            turns = 1.5 * self.players * (1 - shares.max(axis=1)) * turns_alone
            values.append(np.column_stack([wins.clip(0, 1), turns]))
        return np.concatenate(values)

    def _last_pots(self, layer: Standings) -> Integers:
        """Return for each of a seat's turns a pot that can stand for all the larger ones."""
        terms = self._terms
        seat = layer.turn
        seats = self._seating.without_tables(layer.turn)
        goals = np.array([referee.pot_to_go_out(terms, score) for score in range(terms.target)])
        kind = seats.kinds[seat]
        goals = goals[layer.scores[:, 0]]
        if terms.exact_finish:
            return np.asarray(goals)
        has_forced_rolls = self._context.seated(seat).race.table.has_forced_rolls
        is_steady = kind != choices.FUNCTION and not (
            kind == choices.MAX_POINTS and has_forced_rolls
        )
        steady = np.maximum(goals, min(_largest(seats.take_at[seat], NEVER), terms.target))
        if kind == choices.CARD:
            goals = np.maximum(goals, self._card_settles(seats, layer))
            steady = np.maximum(goals, _largest(seats.cards.amounts[seat, card.TAKE], NEVER))
        if not referee.wins_at_once(terms, seat, self.players):
            taken_from, is_taken = self._always_taken(seats, layer)
            steady = np.maximum(steady, taken_from)
            is_steady = is_steady & is_taken
        if np.all(is_steady):
            return np.asarray(steady)
        # A table's pots are all ranked, so they stop once both factors of `NEGLECTED` are small.
        further = self._context.out_of_reach(NEGLECTED**0.5 if kind <= choices.CARD else None)
        passed = layer.scores[:, -1] * referee.has_piggyback(terms)
        return np.asarray(np.where(is_steady, steady, np.maximum(goals, passed) + further))

    def _card_settles(self, seats: Seats, layer: Standings) -> Integers:
        """Return for each of a card's turns the pot from which its moves change no more."""
        cards = seats.cards
        seat = layer.turn
        (mine, *others) = layer.scores.T
        behind = np.max(others, axis=0) - mine if others else 0 * mine
        lead = _largest(cards.amounts[seat, card.OUT], NEVER)
        return np.asarray(np.maximum((behind + lead) * (lead > 0), cards.small_pots[seat]))

    def _always_taken(self, seats: Seats, layer: Standings) -> tuple[Integers, Integers]:
        """Return from which pots on the opponent piggybacks on every bank, and whether they do."""
        terms = self._terms
        seat = layer.turn
        (mine, theirs) = layer.scores.T
        scores = range(terms.target)
        other = 1 - seat
        pots = [np.zeros_like(mine)]
        is_taken = np.array([referee.may_piggyback(terms, score) for score in scores])[theirs]
        if not is_taken.any():
            return pots[0], is_taken
        if seats.kinds[seat] == choices.OPTIMAL:
            table = self._context.optimal
            pots.append(table.turns[layer.views(np.arange(len(mine)), False) @ table.strides, 1])
        least = referee.least_bank(terms, terms.zero) + 1
        if seats.kinds[other] <= choices.BEST_REPLY:  # it declines while fresh dice are as good
            chances = self._context.last_turns[other].overtakes[-1]
            worst = chances.min(axis=1)[np.clip(mine + 1 - theirs, 0, len(chances) - 1)]
            needs = np.searchsorted(-np.minimum.accumulate(chances[:, -1]), -worst, "right")
            pots += [np.maximum(needs, least) + theirs - mine, pots[0] + least]
        else:
            takes = seats.take_at[other]
            if seats.kinds[other] == choices.CARD:
                takes = seats.cards.amounts[other, card.TAKE]
            least = max(takes.max(), least)
            is_taken &= least <= terms.target
            pots.append(pots[0] + min(least, terms.target))
        return np.max(pots, axis=0), is_taken


def _largest(thresholds: Integers | Floats, never: float) -> int:
    return int(thresholds[thresholds < never].max(initial=0))
