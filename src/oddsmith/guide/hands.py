"""Finding which dice a card should keep or, for a `Turn`, which field and moves it should go by."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import groupby, product
from typing import Any

import numpy as np

from oddsmith.guide.features import Feature, features_of
from oddsmith.guide.terms import Action, actions_of
from oddsmith.race.play.card import NEVER, Card, Keeping, Moving
from oddsmith.race.play.choices import UNASKED
from oddsmith.race.play.context import MatchContext
from oddsmith.race.play.rolls import FIRST_KEEP
from oddsmith.race.rules import referee
from oddsmith.race.rules.turn_rules import TurnRules
from oddsmith.turn.plan import Integers

_MOST_AMOUNTS = 8  # that are tried for each number of dice
_SMALL_POT = 1.5  # times the best die
_CLEARLY = 0.997  # a loss under this share of another is worth a number
_MOST_VALUES = 40  # of a gauge
_MOST_WAYS = 6  # columns of ways to play on

# The fields of a `Keeping` that each row of its grid stands for.
_ONE_ROW: list[tuple[str, ...]] = [("early", "later")]
_TWO_ROWS: list[tuple[str, ...]] = [("early",), ("later",)]

Tried = tuple[Card, float]  # with what it loses


def ways_to_play_on(race: TurnRules) -> list[Action]:
    """Return the kinds of move among which a turn can choose, besides banking."""
    turn = race.turn
    onward = [
        [move for move, option in zip(turn.moves(at), options, strict=True) if not option.banks]
        for at, options in turn.options.items()
    ]
    counts = Counter(move for moves in onward if len(moves) > 1 for move in moves)
    return sorted(actions_of(list(counts), counts), key=lambda action: bool(action.way))


def gauges_of(race: TurnRules) -> list[Feature]:
    """Return what the columns of a turn's card might go by."""
    features, plain = features_of(race.turn.schema)
    return features[:plain]


def first_moving(context: MatchContext) -> Moving:
    """Return a way for a turn's card to start from."""
    assert isinstance(context.race, TurnRules)
    return Moving(None, tuple((0, way) for way in ways_to_play_on(context.race)[:1]))


class HandSearch:
    """`loss` tries a card as it is, and `settled` first gives it the best plain grids."""

    def __init__(
        self,
        context: MatchContext,
        ladder: Integers,
        settled: Callable[[Card], Tried],
        loss: Callable[[Card], float],
    ) -> None:
        self._context = context
        self._race = context.race
        self._ladder = ladder[1:-1]
        self._settled = settled
        self._loss = cache(loss)

    def cards(self, card: Card) -> list[Tried]:
        """Return cards with hands from the plainest to the best."""
        if isinstance(self._race, TurnRules):
            return list(self._movings(card, self._race))
        found = list(self._keepings(card))
        keeps = self._context.card_tables.dice_keeps
        has_cause = referee.has_piggyback(self._context.terms) or self._race.hot_dice != "optional"
        if has_cause and np.any(keeps.all_but_one[keeps.is_hot] != UNASKED):
            found += [
                self._settled(card._replace(hand=card.hand._replace(leaves_one=True)))
                for card, _ in found
                if isinstance(card.hand, Keeping)
            ]
        return found

    def _best(self, card: Card, hands: Iterable[Keeping | Moving]) -> Card:
        """Return the card with the best of some hands, if that is clearly better than its own."""
        best = min((card._replace(hand=hand) for hand in hands), key=self._loss, default=card)
        return best if self._loss(best) < self._loss(card) * _CLEARLY else card

    def _keepings(self, card: Card) -> Iterator[Tried]:
        yield card, self._loss(card)
        if not any(self._little(dice) for dice in range(self._race.dice + 1)):
            return
        keeps = self._context.card_tables.dice_keeps
        none = (0,) * self._race.dice
        larger = self._ladder[
            self._ladder > _SMALL_POT * keeps.points[keeps.rolled == 1].max(initial=0)
        ]
        card = card._replace(hand=Keeping(none, none, int(larger.min(initial=self._ladder[-1]))))
        for rows in (_ONE_ROW, _TWO_ROWS):
            for _ in range(2):
                card, loss = self._settled(self._with_best_amounts(card, rows))
            yield card, loss

    def refined(self, card: Card) -> Card:
        """Return a card whose amounts for keeping suit its grids."""
        if not isinstance(card.hand, Keeping) or not any(card.hand.early):
            return card
        is_one_row = card.hand.early == card.hand.later
        return self._with_best_amounts(card, _ONE_ROW if is_one_row else _TWO_ROWS)

    def _with_best_amounts(self, card: Card, rows: list[tuple[str, ...]]) -> Card:
        for fields, dice in product(rows, range(self._race.dice, 1, -1)):
            assert isinstance(card.hand, Keeping)
            card = self._best(card, _changed(card.hand, fields, dice, [0, *self._little(dice)]))
        return card

    def _little(self, dice: int) -> list[int]:
        """Return amounts under which a roll of so many dice might count as scoring little."""
        keeps = self._context.card_tables.dice_keeps
        firsts = self._context.rolls.spans[:, FIRST_KEEP]
        numbers = np.arange(len(keeps.points))
        own = (keeps.rolled == dice) & (keeps.best_die > numbers) & np.isin(numbers, firsts)
        places = np.unique(np.searchsorted(self._ladder, keeps.points[own], "right"))
        amounts = self._ladder[places[places < len(self._ladder)]]
        # Hot dice are always kept, and a card should not have to say so.
        least_hot = keeps.points[own & keeps.is_hot].min(initial=NEVER)
        return list(amounts[amounts <= least_hot][:_MOST_AMOUNTS].tolist())

    def _movings(self, card: Card, race: TurnRules) -> Iterator[Tried]:
        ways = ways_to_play_on(race)
        tables = self._context.card_tables
        card, loss = self._settled(self._best(card, (Moving(None, ((0, way),)) for way in ways)))
        yield card, loss
        assert isinstance(card.hand, Moving)
        tried = list[Tried]()
        usual = [way for _, way in card.hand.ways]
        for gauge in gauges_of(race):
            values = tables.hand(Moving(gauge)).values.tolist()
            if 1 < len(values) <= _MOST_VALUES:
                hand = Moving(gauge, tuple((values[0], way) for way in usual))
                gauged = card._replace(hand=hand)
                for column in [*range(len(values))] * 2 * bool(ways):
                    gauged = self._best(gauged, _other_ways(gauged.hand, values, column, ways))
                if isinstance(gauged.hand, Moving) and len(gauged.hand.ways) > _MOST_WAYS:
                    gauged = card._replace(hand=hand)
                tried.append(self._settled(gauged))
        yield from sorted(tried, key=lambda pair: pair[1])[:1]


def _changed(
    keeping: Keeping, fields: tuple[str, ...], dice: int, amounts: list[int]
) -> Iterator[Keeping]:
    """Yield a way of keeping with each amount for so many dice, in rows that never fall."""
    for amount in amounts:
        rows: dict[str, Any] = {}
        for field in fields:
            row = getattr(keeping, field)
            fewer, more = row[: dice - 1], row[dice:]
            rows[field] = *(min(n, amount) for n in fewer), amount, *(max(n, amount) for n in more)
        yield keeping._replace(**rows)


def _other_ways(
    hand: Keeping | Moving, values: list[int], column: int, ways: list[Action]
) -> Iterator[Moving]:
    """Yield a hand with each way of playing on in one column."""
    assert isinstance(hand, Moving)
    own = [next(way for least, way in reversed(hand.ways) if least <= value) for value in values]
    for way in ways:
        row = zip(values, [*own[:column], way, *own[column + 1 :]], strict=True)
        yield hand._replace(ways=tuple(next(run) for _, run in groupby(row, lambda pair: pair[1])))
