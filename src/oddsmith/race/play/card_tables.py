"""Cards as the arrays that kernels play them by."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.model.errors import BadInput
from oddsmith.race.play.card import (
    GRIDS,
    LEAD,
    MEASURES,
    Card,
    Gauge,
    Keeping,
    Moving,
    Row,
    Way,
    in_units,
)
from oddsmith.race.play.choices import BANKED, BUSTS, LOOKED, ROLLED, ROUND, SCORES, UNASKED, Cards
from oddsmith.race.play.rolls import END_KEEP, FIRST_KEEP, POINTS, STAGE
from oddsmith.race.play.translation import Translator
from oddsmith.race.play.turn_translation import TurnTranslator
from oddsmith.race.rules.referee import Terms
from oddsmith.turn.plan import Flags, Integers


class Hand(NamedTuple):
    """What a card makes of each roll. See `Cards`."""

    values: Integers  # by column: the dice left, or the value of the gauge
    columns: Integers
    picks: NDArray[np.int32]
    small_pot: int = 0


class DiceRolls(NamedTuple):
    """What a card can tell of each roll of dice. Keeps are `UNASKED` where there is none."""

    dice: Integers
    points: Integers  # of the keep of the most
    is_hot: Flags  # whether that is of all the dice
    best_die: Integers  # the keep of one die with the most points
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
        self._translator, self._terms = translator, terms
        self._race, self._rolls = translator.race, translator.rolls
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
            columns=np.zeros((len(cards), len(self._rolls.keeps) * bool(seated)), np.int64),
            picks=np.zeros((len(cards), 2, len(self._rolls.spans) * bool(seated), 3), np.int32),
            small_pots=np.zeros(len(cards), np.int64),
        )
        for seat, hand in hands.items():
            tables.columns[seat], tables.picks[seat] = hand.columns, hand.picks
            tables.small_pots[seat] = in_units(hand.small_pot, self._race.unit)
        for at, grid in rows.items():
            for number, row in enumerate(grid):
                tables.situations[at][number] = self._ranges(row)
                amounts = in_units(row.amounts, self._race.unit)
                tables.amounts[at][number, : len(amounts)] = amounts
        return tables

    def _ranges(self, row: Row) -> Integers:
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

    def _most(self) -> NDArray[np.int32]:
        """Return picks that always take the first keep."""
        return np.tile(self._rolls.spans[:, FIRST_KEEP, None].astype(np.int32), (2, 1, 3))

    @cached_property
    def dice_rolls(self) -> DiceRolls:
        """What a card can tell of each roll."""
        shown, firsts = self._translator.shown, self._rolls.spans[:, FIRST_KEEP].tolist()
        sizes = [[len(faces) for faces, _ in roll.keeps] for roll in shown]
        dice = [len(roll.faces) for roll in shown]

        def keeps_of(wanted: Sequence[int]) -> Integers:
            found = zip(firsts, sizes, wanted, strict=True)
            return np.array([at + of.index(n) if n and n in of else UNASKED for at, of, n in found])

        has_keep = self._rolls.spans[:, END_KEEP] > firsts
        points = self._rolls.keeps[:, POINTS].take(firsts, mode="clip") * has_keep
        return DiceRolls(
            dice=np.array(dice),
            points=points * self._race.unit,
            is_hot=keeps_of(dice) == firsts,
            best_die=keeps_of([1] * len(shown)),
            all_but_one=keeps_of([count - 1 for count in dice]),
        )

    def _keeping(self, keeping: Keeping) -> Hand:
        rolls, picks = self.dice_rolls, self._most()
        columns = self._rolls.counts[self._rolls.keeps[:, STAGE]] - 1
        for by_roll, amounts in zip(picks, (keeping.early, keeping.later), strict=True):
            little = np.array([0, *amounts]).take(rolls.dice, mode="clip")
            keeps_one = (rolls.points < little) & (rolls.best_die != UNASKED) & ~rolls.is_hot
            by_roll[keeps_one, LOOKED] = by_roll[keeps_one, ROLLED] = rolls.best_die[keeps_one]
        if keeping.leaves_one:
            keeps = rolls.all_but_one[rolls.is_hot]
            picks[:, rolls.is_hot, LOOKED] = picks[:, rolls.is_hot, BANKED] = keeps
            columns[keeps[keeps != UNASKED]] = self._race.dice - 1
        return Hand(np.arange(1, self._race.dice + 1), columns, picks, keeping.small_pot)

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
            moves, options = turn.moves(decision), turn.options[decision]
            onward = {
                moves[move]: keep
                for keep, move in enumerate(self._turn.places(decision))
                if not options[move].banks
            }
            chosen = way.among(list(onward))
            return onward[chosen] if chosen else 0

        return self._rolls.spans[:, FIRST_KEEP] + self._turn.by_roll(place)

    def _moving(self, moving: Moving) -> Hand:
        spans, gauged, picks = self._rolls.spans, self.gauged(moving.gauge), self._most()
        has_keep = spans[:, END_KEEP] > spans[:, FIRST_KEEP]
        # Rolls that share their keeps share their decision too.
        firsts, rolls = np.unique(spans[has_keep, FIRST_KEEP], return_index=True)
        values, columns = np.unique(gauged[has_keep][rolls], return_inverse=True)
        for least, way in moving.ways:
            applies = (gauged >= least) | (least == moving.ways[0][0])
            picks[:, applies, ROLLED] = self._picked(way)[applies]
        return Hand(values, columns.repeat(np.diff(firsts, append=len(self._rolls.keeps))), picks)
