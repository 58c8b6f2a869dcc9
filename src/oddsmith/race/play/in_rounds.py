"""The layout of a race of so many rounds: the standings that its strategies can come to."""

from collections.abc import Iterator

import numpy as np

from oddsmith.model.errors import TooLarge
from oddsmith.race.play import card, choices
from oddsmith.race.play.choices import ROUND, SCORES
from oddsmith.race.play.layout import Layout, Standings
from oddsmith.race.play.seating import Seating
from oddsmith.race.rules import referee
from oddsmith.turn.plan import Floats, Integers

_MEND = "Use simulate instead, or play fewer rounds."
_STEP = 4096  # standings
_POSITIONS_A_TURN = 50  # what listing a turn costs, however short it is


def goes_by_lead(seating: Seating) -> bool:
    """Return whether two players' chances depend only on the lead, once both are on the board."""
    cards = [player.how for player in seating.players if isinstance(player.how, card.Card)]
    rows = [row for each in cards for grid in each.grids for row in grid.by_hand(np.zeros(1, int))]
    return (
        len(seating.kinds) == 2
        and seating.context.plain_score is not None
        and all(min(row.situation.measures, default=card.LEAD) >= card.LEAD for row in rows)
        and not any(seating.columns_read(seat) & {SCORES, SCORES + 1} for seat in range(2))
    )


def positions_in_rounds(seating: Seating) -> float:
    """Return about the most positions that any strategies of these kinds could come to."""
    context = seating.context
    players = len(seating.kinds)
    scores = float(context.most_gained(context.terms.rounds) * context.terms.streak)
    standings = scores**players
    if goes_by_lead(seating) and choices.FUNCTION not in seating.kinds:
        standings = 2 * scores
    stages = sum(len(table.stages) for table in context.rules.tables)
    return standings * context.terms.rounds * context.out_of_reach() * stages


class InRounds(Layout):
    """A layer for each turn, and one for the end. Each is made from the policies before it."""

    def _layers(self) -> list[Standings]:
        if self.players > 2:
            raise TooLarge("Rounds are computed for two players at most.", "Use simulate instead.")
        by_lead = goes_by_lead(self._seating)
        layers = list[Standings]()
        for layer in self._grown(by_lead):
            if by_lead and not goes_by_lead(self._seating):  # a function has just read a score
                return self._layers()
            layers.append(layer)
        return layers

    def _grown(self, by_lead: bool) -> Iterator[Standings]:
        terms, context, players = self._terms, self._context, self.players
        first = int(self._start[ROUND]) * players
        end = terms.rounds * players
        starts = self._start[SCORES:][:players]
        tops = np.zeros(players, np.int64)
        highest, most = starts.copy(), starts.copy()  # by seat: the scores so far, and a bound
        lowest = starts if context.plain_score is not None else 0 * starts
        positions = 0.0
        for turn in range(first, end + 1):
            seat, played = turn % players, turn - first
            ranges = [np.arange(low, high + 1) for low, high in zip(lowest, highest, strict=True)]
            count = sum(map(len, ranges)) if by_lead else np.prod([len(each) for each in ranges])
            stages = len(context.seated(seat).rolls.counts)
            size = float(count) * terms.streak**players * (tops[seat] * stages + _POSITIONS_A_TURN)
            self._require_few(positions + size * max(end - turn, 1), _MEND)
            layer = self._layer(turn, ranges[seat:] + ranges[:seat], by_lead)
            if turn < end:
                passed = min(tops[seat - 1], context.most_gained(played)) * referee.has_piggyback(
                    terms
                )
                layer.turns["last_pot"] = passed + context.out_of_reach()
                self._allow_offers(layer, passed)
                self._write(layer)
                tops[seat] = layer.turns["top"].max()
                positions += size
                # Piggybacking lets a turn bank again all that was gathered in the turns before.
                most[seat] += context.most_gained(played + 1)
                if not referee.has_piggyback(terms):
                    most[seat] = starts[seat] + context.most_gained(played // players + 1)
                highest[seat] = min(highest[seat] + tops[seat], most[seat])
            yield layer

    def _layer(self, turn: int, ranges: list[Integers], by_lead: bool) -> Standings:
        """Return the layer of all the scores in some ranges, the mover's first."""
        boxes = [ranges]
        if by_lead:  # each lead is found where one has their lowest score, or the next on the board
            boxes = [[ranges[0][:2], ranges[1]], [ranges[0], ranges[1][:2]]]
        counts = [range(self._terms.streak)] * self.players
        grids = [np.meshgrid(*counts, *box) for box in boxes]
        standings = np.vstack([np.column_stack([c.ravel() for c in grid]) for grid in grids])
        level = self._context.plain_score if by_lead else None
        return Standings(turn, standings, self._terms.streak, level)

    def steps(self) -> Iterator[Integers]:
        for layer in reversed(self.layers[:-1]):
            keys = layer.first + np.arange(len(layer.turns)).reshape(-1, 1, 1)
            yield from np.split(keys, range(_STEP, len(keys), _STEP))

    def _place_offers(self) -> tuple[Integers, int]:
        """Offers are read by the turn before, so each seat's next layer takes their places."""
        pots = np.arange(self.turns["most_passed"].max() + 1)
        width = max(len(layer.turns) for layer in self.layers[:-1])
        for layer in self.layers:
            layer.turns["offer_row"] = layer.turn % 2
            layer.turns["offer_place"] = np.arange(len(layer.turns))
        return np.array([pots, len(pots) + pots]) * width, 2 * len(pots) * width

    def first_values(self, hero: int) -> Floats:
        values = np.zeros((len(self.turns), 2))
        end = self.layers[-1]
        values[end.first :, 0] = end.scores[:, 0]
        if self.players == 2:
            leads = end.scores[:, hero] - end.scores[:, 1 - hero]
            values[end.first :, 0] = (1 + np.sign(leads)) / 2
        return values
