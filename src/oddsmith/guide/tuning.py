"""Finding the card of a race that wins most within a budget.

A trial says what each amount would lose. Grids of every size are fitted to that, and the card takes
those that lose least together and still fit. That changes how it plays, so it is done a few times.
"""

from collections.abc import Iterator, Sequence
from functools import cache, partial, reduce
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from oddsmith.guide import hands
from oddsmith.guide.grid_fitting import Evidence, GridFitter
from oddsmith.guide.hands import Tried
from oddsmith.guide.judging import CardTester, Findings, TurnSample
from oddsmith.guide.layout import BOX_LID, CardSection, Size, run_together, size_of
from oddsmith.guide.race_words import CardWording
from oddsmith.race.play.card import (
    BANK,
    GRIDS,
    HAND,
    NEVER,
    OTHERWISE,
    OUT,
    TAKE,
    Card,
    CardRow,
    Grid,
    Keeping,
)
from oddsmith.race.play.context import MatchContext
from oddsmith.race.rules import referee
from oddsmith.turn.plan import Integers

_SAMPLES = 1, 3, 5  # before each fit after the first
_FADING = 0.2  # what samples go on counting for, after each fit
_MOST_ROWS = {BANK: 4, OUT: 2, TAKE: 3}
_CLEARLY = 0.85  # a loss under this share of another is not smaller by chance
_A_WORD = 0.3  # of the price of a number


class Candidate(NamedTuple):
    """A grid or a hand that a card might take."""

    part: Any
    loss: float
    size: Size


class CardTuner:
    """Tunes the card of a race."""

    def __init__(self, context: MatchContext, budget: Size) -> None:
        self._context = context
        self._race = context.rules
        self._budget = budget
        self._judge, self._wording = CardTester(context), CardWording(self._race)
        self.habit = 0
        """Once it has run, the best round amount at which to bank every time."""

    def run(self) -> Card:
        """Return the tuned card."""
        progress = self._context.options.progress
        judge = self._judge
        progress("Tuning the card", 0)
        (card, findings), weight = self._drafted(), 1.0
        plain = self._first_card()._replace(bank=_one_amount(self.habit))
        tried = [(plain, judge.loss(plain, judge.sample(plain)))]
        for done, samples in enumerate(_SAMPLES, 1):
            progress("Tuning the card", done / (len(_SAMPLES) + 1))
            card = self._fitted(findings, [(card, 0.0)])
            weight = weight * _FADING
            for _ in range(samples):
                (new, loss), weight = judge.findings(card, judge.sample(card)), weight + 1
                findings = {key: _blended(findings.get(key), new[key], 1 / weight) for key in new}
            tried.append((card, loss))
        # A card can suit the turns of the one before it, and lead to worse turns of its own.
        card = self._fitted(findings, [(card, 0.0)])
        return _best([(card, _CLEARLY * judge.loss(card, judge.sample(card))), *tried])

    def _first_card(self) -> Card:
        terms = self._context.terms
        usual = _one_amount(self._judge.usual)
        has_out = terms.final_round or (terms.rounds and self._race.players > 1)
        return Card(
            bank=usual,
            out=usual if has_out else Grid(),
            take=usual if referee.has_piggyback(terms) else Grid(),
            hand=Keeping() if self._race.has_dice else hands.first_moving(self._context),
        )

    def _drafted(self) -> tuple[Card, Findings]:
        """Return a card with the best hand that fits, and what a trial of it finds."""
        judge = self._judge
        card = self._first_card()
        sample = judge.sample(card)
        sample = sample._replace(parts=list(sample.parts))
        loss, settled = partial(judge.loss, sample=sample), partial(judge.settled, sample=sample)
        self.habit = self._best_habit(card, sample)

        search = hands.HandSearch(self._context, judge.ladder, settled, loss)
        tried = search.cards(settled(card)[0])
        drafts = []
        for _, group in groupby(tried, _shape):
            alike = list(group)
            drafts.append(self._fitted(judge.findings(_best(alike), sample)[0], alike))
        card = min(drafts, key=lambda card: (not self._fits(card), loss(card)))
        card = next(filter(self._fits, [search.refined(card)]), card)
        return card, judge.findings(card, sample)[0]

    def _best_habit(self, card: Card, sample: TurnSample) -> int:
        least = max(self._race.min_bank, 1)
        amounts = [amount for amount in self._judge.ladder[:-1].tolist() if amount >= least]
        plainest = [amount for amount in amounts if len(str(amount).rstrip("0")) == 1]

        def loss(amount: int) -> float:
            return self._judge.loss(card._replace(bank=_one_amount(amount)), sample)

        return int(min(plainest or [least], key=loss))

    def _fits(self, card: Card) -> bool:
        blocks = run_together(self._wording.blocks(card), self._budget.lines)
        return self._budget.holds(size_of(blocks))

    def _fitted(self, findings: Findings, alike: Sequence[Tried]) -> Card:
        """Return the card that loses least within the budget, with the hand of one of some."""
        card = _best(alike)
        wording = self._wording
        options = [list(self._grid_options(card, number, findings)) for number in GRIDS]
        options.append([Candidate(c.hand, loss, _size(wording.hand(c.hand))) for c, loss in alike])
        room = np.subtract(self._budget, _size(wording.ending()))
        bank, out, take, hand = _best_together(options, room, findings[BANK, HAND].price)
        return card._replace(bank=bank, out=out, take=take, hand=hand)

    def _grid_options(self, card: Card, number: int, findings: Findings) -> Iterator[Candidate]:
        own = [evidence for (grid, _), evidence in findings.items() if grid == number]
        if not own:
            yield Candidate(Grid(), 0.0, Size(0, 0, 0))
        is_long = self._budget.numbers >= 2 * BOX_LID.size.numbers
        size = cache(lambda grid: _size(self._wording.grid(number, grid, card.hand), grid))
        for evidence in own:
            most_rows = _MOST_ROWS[number] * (1 + is_long) + (evidence.across != HAND)
            fitter = GridFitter(evidence, self._judge.situations, self._judge.ladder)
            for grid, loss in fitter.grids(most_rows):
                plain = self._without_idle_amounts(grid) if number == BANK else grid
                yield Candidate(plain, loss, size(plain))

    def _without_idle_amounts(self, grid: Grid) -> Grid:
        """Return a grid that says never for any pot that would reach the target anyway."""
        terms = self._race.terms
        rows = []
        for situation, amounts in grid.rows:
            need = terms.target - max(situation.score[0], min(terms.floor, 0))
            rows.append(CardRow(situation, tuple(NEVER if n >= need else n for n in amounts)))
        return grid._replace(rows=tuple(rows))


def _one_amount(amount: int) -> Grid:
    return Grid((CardRow(OTHERWISE, (amount,)),))


def _best(tried: Sequence[Tried]) -> Card:
    return min(tried, key=lambda pair: pair[1])[0]


def _shape(tried: Tried) -> object:
    """Return what must be the same for cards to share their grids."""
    hand = tried[0].hand
    return hand.leaves_one if isinstance(hand, Keeping) else hand.gauge


def _blended(earlier: Evidence | None, later: Evidence, share: float) -> Evidence:
    """Return the mean of some evidence, in which the later has a share."""
    losses = (earlier or later).losses
    return later._replace(losses=losses + share * (later.losses - losses))


def _size(blocks: list[CardSection], grid: Grid | None = None) -> Size:
    """Return a part's size. Sentences take no lines, since they can be run into others."""
    numbers, words, _ = size_of(blocks)
    if grid and grid.across != HAND:  # these heads have to be learned as much as the cells
        numbers += len(grid.heads) - 1
    return Size(numbers, words, size_of(block for block in blocks if block.rows).lines)


def _best_together(choices: list[list[Candidate]], room: Integers, price: float) -> list[Any]:
    """Return the parts, one of each list, that lose least within some room, or pass it least."""
    lists = list(map(_worth_having, choices))
    totals = reduce(
        lambda sums, rows: (sums[:, None] + rows).reshape(-1, rows.shape[1]),
        (np.array([(*option.size, option.loss) for option in options]) for options in lists),
    )
    over = (totals[:, :-1] - room).clip(0).sum(axis=1)
    costs = totals @ (price, price * _A_WORD, 0, 1)
    best = np.argmin(np.where(over == over.min(), costs, np.inf))
    places = np.unravel_index(best, list(map(len, lists)))
    return [options[place].part for options, place in zip(lists, places, strict=True)]


def _worth_having(options: list[Candidate]) -> list[Candidate]:
    """Return the options that no other beats in both size and loss."""
    kept = list[Candidate]()
    for option in sorted(options, key=lambda option: (option.loss, option.size)):
        if not any(option.size.holds(better.size) for better in kept):
            kept.append(option)
    return kept
