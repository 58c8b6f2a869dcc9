"""Cards as the arrays that kernels play them by."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from oddsmith.model.errors import BadInput
from oddsmith.race.play.card import (
    GRIDS,
    LEAD,
    MEASURES,
    Card,
    CardRow,
    Gauge,
    Keeping,
    Moving,
    Way,
    in_units,
)
from oddsmith.race.play.choices import (
    BANKED,
    BUSTS,
    COLUMN,
    LOOKED,
    PICKS,
    ROLLED,
    ROUND,
    SCORES,
    UNASKED,
    Cards,
)
from oddsmith.race.play.rolls import END_KEEP, FIRST_KEEP, POINTS, STAGE
from oddsmith.race.play.translation import Translator
from oddsmith.race.play.turn_translation import TurnTranslator
from oddsmith.race.rules.referee import Terms
from oddsmith.turn.plan import Flags, Integers


class Hand(NamedTuple):
    """What a card makes of each keep. See `Cards`."""

    values: Integers  # by column: see `HAND`
    picks: Integers
    small_pot: int = 0


class DiceKeeps(NamedTuple):
    """What a card makes of each keep, if it is the legal one of the most points in its roll."""

    rolled: Integers  # dice
    points: Integers
    is_hot: Flags
    best_die: Integers  # the first keep of one die from this one on, or `UNASKED`
    all_but_one: Integers  # likewise


def measures_of(terms: Terms, views: Integers, players: int) -> Integers:
    """Return for each view what situations go by, as kernels count it."""
    score = views[:, SCORES]
    theirs = views[:, SCORES + min(players - 1, 1) : SCORES + players].max(axis=1)
    rounds_left = (terms.rounds - views[:, ROUND]).clip(0)
    scores = score, theirs, np.maximum(score, theirs), score - theirs
    return np.column_stack([*scores, views[:, BUSTS], rounds_left])


class CardTables:
    """Makes the arrays of cards for one set of dice."""

    def __init__(self, translator: Translator, terms: Terms) -> None:
        self._translator = translator
        self._terms = terms
        self._race = translator.race
        self._rolls = translator.rolls
        self.hand = lru_cache(16)(self._hand)
        self.gauged, self._picked = lru_cache(64)(self._gauge), lru_cache(64)(self._pick)

    def of(self, cards: Sequence[Card | None]) -> Cards:
        """Return the arrays for a table at which some seats play by cards."""
        seated = {seat: card for seat, card in enumerate(cards) if card}
        if self._terms.repeats and any(len(card.out.rows) != 1 for card in seated.values()):
            raise BadInput("This card was not written for a final round that repeats.")
        hands = {seat: self.hand(card.hand) for seat, card in seated.items()}
        rows = {
            (seat, grid): card.grids[grid].by_hand(hands[seat].values)
            for seat, card in seated.items()
            for grid in GRIDS
        }
        shape = len(cards), len(GRIDS), max(map(len, rows.values()), default=0)
        width = max((len(hand.values) for hand in hands.values()), default=0)
        tables = Cards(
            situations=np.zeros((*shape, len(MEASURES), 2), np.int64),
            amounts=np.zeros((*shape, width), np.int64),
            picks=np.zeros((len(cards), 2, len(self._rolls.keeps) * bool(seated), PICKS), np.int64),
            small_pots=np.zeros(len(cards), np.int64),
        )
        for seat, hand in hands.items():
            tables.picks[seat] = hand.picks
            tables.small_pots[seat] = in_units(hand.small_pot, self._race.unit)
        for at, grid in rows.items():
            for number, row in enumerate(grid):
                tables.situations[at][number] = self._ranges(row)
                amounts = in_units(row.amounts, self._race.unit)
                tables.amounts[at][number, : len(amounts)] = amounts
        return tables

    def _ranges(self, row: CardRow) -> Integers:
        ranges = np.array(row.situation)
        ranges[: LEAD + 1] = in_units(ranges[: LEAD + 1], self._race.unit)
        ranges[:LEAD] += self._terms.zero
        return ranges

    def _hand(self, hand: Keeping | Moving) -> Hand:
        if isinstance(hand, Keeping) != self._race.has_dice:
            raise BadInput(
                f"This card was written for another kind of game than {self._race.name}."
            )
        return self._keeping(hand) if isinstance(hand, Keeping) else self._moving(hand)

    def _plain_picks(self) -> Integers:
        """Return picks that always take the keep of the most points."""
        return np.tile(np.arange(len(self._rolls.keeps))[:, None], (2, 1, PICKS))

    @cached_property
    def dice_keeps(self) -> DiceKeeps:
        """What a card makes of each keep."""
        rows = list[tuple[int, ...]]()
        for roll in self._translator.shown:
            sizes = [len(faces) for faces, _ in roll.keeps]
            rolled = len(roll.faces)
            for place, size in enumerate(sizes):
                later = sizes[place:]
                found = (
                    len(rows) + later.index(n) if n and n in later else UNASKED
                    for n in (1, rolled - 1)
                )
                rows.append((rolled, size == rolled, *found))
        rolled, is_hot, best_die, all_but_one = np.array(rows).T
        points = self._rolls.keeps[:, POINTS] * self._race.unit
        return DiceKeeps(rolled, points, is_hot > 0, best_die, all_but_one)

    def _keeping(self, keeping: Keeping) -> Hand:
        keeps = self.dice_keeps
        picks = self._plain_picks()
        has_sets = np.array([bool(label.sets) for label in self._race.stages.labels])
        by_stage = self._rolls.counts - 1 + self._race.dice * has_sets
        columns = by_stage[self._rolls.keeps[:, STAGE]]
        for by_keep, amounts in zip(picks, (keeping.early, keeping.later), strict=True):
            little = np.array([0, *amounts]).take(keeps.rolled, mode="clip")
            keeps_one = (keeps.points < little) & (keeps.best_die != UNASKED) & ~keeps.is_hot
            by_keep[keeps_one, LOOKED] = by_keep[keeps_one, ROLLED] = keeps.best_die[keeps_one]
        if keeping.leaves_one:
            fewer = keeps.all_but_one[keeps.is_hot]
            picks[:, keeps.is_hot, LOOKED] = picks[:, keeps.is_hot, BANKED] = fewer
        # Hot dice have the last column, even where one of them is left out.
        picks[..., COLUMN] = np.where(keeps.is_hot, columns, columns[picks[..., LOOKED]])
        return Hand(np.arange(by_stage.max() + 1) + 1, picks, keeping.small_pot)

    @property
    def _turn(self) -> TurnTranslator:
        assert isinstance(self._translator, TurnTranslator)
        return self._translator

    def _gauge(self, gauge: Gauge | None) -> Integers:
        """Return the value of a gauge by roll."""
        turn = self._turn.race.turn

        def value(decision: int) -> int:
            fields = turn.schema.fields(turn.position(decision))
            return int(gauge.of(SimpleNamespace(**fields))) if gauge else 0

        return self._turn.by_roll(value)

    def _pick(self, way: Way) -> Integers:
        """Return by roll the keep that plays on in some way, or else the first."""
        turn = self._turn.race.turn

        def place(decision: int) -> int:
            moves = turn.moves(decision)
            options = turn.options[decision]
            onward = {
                moves[move]: keep
                for keep, move in enumerate(self._turn.places(decision))
                if not options[move].banks
            }
            chosen = way.among(list(onward))
            return onward[chosen] if chosen else 0

        return self._rolls.spans[:, FIRST_KEEP] + self._turn.by_roll(place)

    def _moving(self, moving: Moving) -> Hand:
        spans = self._rolls.spans
        picks = self._plain_picks()
        (rolls,) = np.nonzero(spans[:, END_KEEP] > spans[:, FIRST_KEEP])
        firsts = spans[rolls, FIRST_KEEP]
        gauged = self.gauged(moving.gauge)[rolls]
        values, picks[:, firsts, COLUMN] = np.unique(gauged, return_inverse=True)
        for least, way in moving.ways:
            applies = (gauged >= least) | (least == moving.ways[0][0])
            picks[:, firsts[applies], ROLLED] = self._picked(way)[rolls[applies]]
        return Hand(values, picks)
