"""Finding the card of a race that wins most within a budget.

A trial says what each amount would lose. Grids of every size are fitted to that, and the card takes
those that lose least together and still fit. That changes how it plays, so it is done a few times.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, reduce
from itertools import groupby
from math import ceil
from typing import NamedTuple

import numpy as np

from oddsmith.guide import hands
from oddsmith.guide.grid_fitting import A_NUMBER, Evidence, GridFitter
from oddsmith.guide.layout import BOX_LID, Block, Size, run_together, size_of
from oddsmith.guide.race_words import Wording
from oddsmith.guide.situations import Situations, round_amounts, top_score
from oddsmith.guide.trials import KIND, Part, Sampler, ease
from oddsmith.race.play.card import (
    ALWAYS,
    BANK,
    GRIDS,
    HAND,
    LEAD,
    NEVER,
    OTHERWISE,
    OUT,
    ROUNDS_LEFT,
    SCORE,
    TAKE,
    THEIRS,
    Card,
    Grid,
    Keeping,
    Moving,
    Row,
    in_units,
)
from oddsmith.race.play.card_tables import measures_of
from oddsmith.race.play.context import MatchContext
from oddsmith.race.rules import referee
from oddsmith.turn.plan import Floats, Integers
from oddsmith.turn.until_bust import gathered

_TURNS = 30_000  # in a sample. The hand is settled on the first
_SAMPLES = 1, 3, 5  # before each later fit
_SOLVED_SHARE = 0.1  # of those, where each turn has to be solved
_FADING = 0.2  # of what samples count for, after each fit
_MEANS = 8  # of the points gathered until a bust: the largest amount
_MOST_ROWS = {BANK: 4, OUT: 2, TAKE: 3}
_A_WORD = 0.3  # of the price of a number
_NEGLIGIBLE = 4e-3  # a loss in a game, as a share of the range of values

Findings = dict[tuple[int, int], Evidence]  # by grid, and what its columns go by


class Option(NamedTuple):
    """A grid or a hand that a card might take."""

    part: Grid | Keeping | Moving
    loss: float
    size: Size


class Sample(NamedTuple):
    """Turns to try cards on."""

    parts: Iterable[Part]
    standings: Integers  # by `KIND` of turn: its measures
    games: int


class Tuner:
    """Tunes the card of a race."""

    def __init__(self, context: MatchContext, budget: Size) -> None:
        self._context, self._race, self._budget = context, context.rules, budget
        self._sampler, self._wording = Sampler(context), Wording(self._race)
        self.top = top_score(context)
        """The target, or a very good score for the rounds."""
        race, unit, top = self._race, context.unit, self.top
        self._mean = max(gathered(table)[-1] for table in race.tables) * unit
        most = max(_MEANS * self._mean, 2 * referee.least_bank(race.terms, 0))
        self._ladder = round_amounts(unit, int(most if race.rounds else min(most, 2 * top)))
        self._situations = Situations(race, top)
        self._share = np.clip(top / unit / 200, 0.3, 1)  # a short race has fewer kinds of turn
        self._share *= max(_SOLVED_SHARE * ease(race), 0.02) if self._sampler.solves_turns else 1
        self.habit = 0
        """Once it has run, the best round amount at which to bank every time."""

    def run(self) -> Card:
        """Return the tuned card."""
        progress, card = self._context.options.progress, self._first_card()
        progress("Tuning the card", 0)
        card, findings = self._drafted(card)
        weight = 1.0
        for done, samples in enumerate(_SAMPLES, 1):
            progress("Tuning the card", done / (len(_SAMPLES) + 1))
            card, weight = self._fitted(findings, [(card.hand, 0.0)]), weight * _FADING
            for _ in range(samples):
                new, weight = self._findings(card, self._sample(card)), weight + 1
                findings = {key: _blended(findings.get(key), new[key], 1 / weight) for key in new}
        return self._fitted(findings, [(card.hand, 0.0)])

    def _drafted(self, card: Card) -> tuple[Card, Findings]:
        """Return a card whose hand is settled, with what a trial of it finds."""
        sample = self._sample(card)
        sample = sample._replace(parts=list(sample.parts))
        self.habit = self._best_habit(card, sample)
        card = self._with_hand(card, sample)
        return card, self._findings(card, sample)

    def _first_card(self) -> Card:
        terms, is_alone = self._context.terms, self._race.players == 1
        usual = Grid((Row(OTHERWISE, (ceil(self._mean),)),))
        has_out = terms.final_round or (terms.rounds and not is_alone)
        return Card(
            bank=usual,
            out=usual if has_out else Grid(),
            take=usual if referee.has_piggyback(terms) else Grid(),
            hand=Keeping() if self._race.has_dice else hands.first_moving(self._context),
        )

    def _sample(self, card: Card) -> Sample:
        turns, games = self._sampler.sample(card, int(_TURNS * self._share))
        measures = measures_of(self._context.terms, turns, self._race.players)
        measures[:, :LEAD] -= self._context.terms.zero
        measures[:, : LEAD + 1] *= self._context.unit
        standings, turns[:, KIND] = self._situations.kinds_of(measures)
        return Sample(self._sampler.parts(card, turns), standings, games)

    def _loss(self, card: Card, sample: Sample) -> float:
        """Return what a card loses in a game."""
        return self._sampler.tried(card, sample.parts, np.array([NEVER]), 1)[0] / sample.games

    def _best_habit(self, card: Card, sample: Sample) -> int:
        least = max(self._race.min_bank, 1)
        amounts = [amount for amount in self._ladder[:-1].tolist() if amount >= least]
        plainest = [amount for amount in amounts if len(str(amount).rstrip("0")) == 1]

        def loss(amount: int) -> float:
            return self._loss(card._replace(bank=Grid((Row(OTHERWISE, (amount,)),))), sample)

        return int(min(plainest or [least], key=loss))

    def _with_hand(self, card: Card, sample: Sample) -> Card:
        """Return a card with the best hand that its budget leaves room for."""

        def settled(card: Card) -> tuple[Card, float]:
            for _ in range(2):
                findings = self._findings(card, sample, only_hand=True)
                bank, out, take = (self._plain_grid(findings.get((n, HAND))) for n in GRIDS)
                card = Card(bank, out, take, card.hand)
            return card, self._loss(card, sample)

        search = hands.Search(self._context, self._ladder, settled, lambda c: self._loss(c, sample))
        found = search.cards(settled(card)[0])
        fitted = []
        for _, group in groupby(found, lambda pair: _columns_of(pair[0])):
            cards, losses = zip(*group, strict=True)
            findings = self._findings(cards[int(np.argmin(losses))], sample)
            fitted.append(
                self._fitted(findings, [(c.hand, n) for c, n in zip(cards, losses, strict=True)])
            )
        return min(fitted, key=lambda card: (not self._fits(card), self._loss(card, sample)))

    def _fits(self, card: Card) -> bool:
        blocks = run_together(self._wording.blocks(card), self._budget.lines)
        return self._budget.holds(size_of(blocks))

    def _plain_grid(self, evidence: Evidence | None) -> Grid:
        """Return the best grid of one row."""
        return (
            GridFitter(evidence, self._situations, self._ladder).one_row() if evidence else Grid()
        )

    def _findings(self, card: Card, sample: Sample, only_hand: bool = False) -> Findings:
        """Return what to fit each grid to, by trying a card. `only_hand` leaves situations out."""
        ladder, standings = in_units(self._ladder, self._race.unit), sample.standings
        lost, rises = self._sampler.tried(
            card, sample.parts, ladder, 1 if only_hand else len(standings)
        )
        losses = rises.cumsum(axis=-1) / sample.games
        holds = np.ones((1, 1)) if only_hand else self._situations.holding(standings).astype(float)
        values = self._context.card_tables.hand(card.hand).values
        price = A_NUMBER * max(lost / sample.games, _NEGLIGIBLE) * (0.05 if only_hand else 1)
        findings = Findings()
        for number in (number for number in GRIDS if card.grids[number].rows):
            own = losses[:, number]
            is_allowed = np.arange(len(holds)) > 0
            if number == OUT and self._context.terms.repeats:
                is_allowed[:] = False  # as evaluation requires
            if number == OUT and self._context.terms.final_round:
                own[:, 0, -1] += 1  # or nobody might ever go out
            if number == OUT and self._context.terms.repeats:
                own[..., 0] += 1  # or a last turn would be banked to lose
            is_dice = isinstance(card.hand, Keeping)
            leaves_one = _leaves_one(card) and number != TAKE
            slope = is_dice * (-1 if number == TAKE else 1)
            by_hand = np.tensordot(holds, own, 1)
            findings[number, HAND] = Evidence(
                by_hand, values, HAND, is_allowed, slope, price, leaves_one
            )
            across = ROUNDS_LEFT if self._race.rounds else THEIRS
            has_room = np.count_nonzero(np.ptp(rises[:, number].sum(axis=0), axis=-1)) <= 1
            if number == BANK and has_room and not only_hand and self._may_go_by(across):
                findings[number, across] = self._across(
                    across, holds, own.sum(axis=1), standings, price
                )
        return findings

    def _may_go_by(self, measure: int) -> bool:
        is_known = measure == ROUNDS_LEFT or self._race.players > 1
        return is_known and len(self._situations.edges(measure)) > 0

    def _across(
        self, measure: int, holds: Floats, losses: Floats, standings: Integers, price: float
    ) -> Evidence:
        """Return evidence for a grid whose columns go by a measure in place of the hand."""
        edges = self._situations.edges(measure)
        if measure == THEIRS:
            edges = edges[edges < self._race.target]
        bands = np.searchsorted(edges, standings[:, measure], "right")
        by_band = [holds[:, bands == n] @ losses[bands == n] for n in range(len(edges) + 1)]
        wanted = [LEAD] if measure == ROUNDS_LEFT and self._race.players > 1 else [SCORE]
        is_allowed = np.array([each.measures == wanted for each in self._situations.all])
        heads = np.array([1 if measure == ROUNDS_LEFT else ALWAYS, *edges])
        return Evidence(
            np.stack(by_band, axis=1), heads, measure, is_allowed, int(measure == THEIRS), price
        )

    def _fitted(self, findings: Findings, hands: Sequence[tuple[Keeping | Moving, float]]) -> Card:
        """Return the card that loses least within the budget, with one of some hands."""
        hand = min(hands, key=lambda pair: pair[1])[0]
        options = [list(self._grid_options(number, findings, hand)) for number in GRIDS]
        options.append([Option(h, loss, _size(self._wording.hand(h))) for h, loss in hands])
        price = findings[BANK, HAND].price
        fixed = _size(self._wording.ending())
        room = np.subtract(self._budget, fixed)
        return Card._make(option.part for option in _best_together(options, room, price))

    def _grid_options(
        self, number: int, findings: Findings, hand: Keeping | Moving
    ) -> Iterator[Option]:
        own = [evidence for (grid, _), evidence in findings.items() if grid == number]
        if not own:
            yield Option(Grid(), 0.0, Size(0, 0, 0))
        more = max(self._budget.numbers // BOX_LID.size.numbers, 1)
        size = cache(lambda grid: _size(self._wording.grid(number, grid, hand), grid))
        for evidence in own:
            most_rows = _MOST_ROWS[number] * min(more, 2) + (evidence.across != HAND)
            for grid, loss in GridFitter(evidence, self._situations, self._ladder).grids(most_rows):
                yield Option(plain := self._without_idle_amounts(grid, number), loss, size(plain))

    def _without_idle_amounts(self, grid: Grid, number: int) -> Grid:
        """Return a grid that says never for any pot that would reach the target anyway."""
        if number != BANK or self._race.rounds:
            return grid
        rows = []
        for situation, amounts in grid.rows:
            need = self.top - max(situation.score[0], self._race.terms.floor)
            rows.append(Row(situation, tuple(NEVER if n >= need else n for n in amounts)))
        return grid._replace(rows=tuple(rows))


def _columns_of(card: Card) -> object:
    """Return what a card's columns go by. Grids can be shared only if that is the same."""
    return card.hand.leaves_one if isinstance(card.hand, Keeping) else card.hand.gauge


def _leaves_one(card: Card) -> bool:
    return isinstance(card.hand, Keeping) and card.hand.leaves_one


def _blended(earlier: Evidence | None, later: Evidence, share: float) -> Evidence:
    """Return the mean of some evidence, in which the later has a share."""
    losses = (earlier or later).losses
    return later._replace(losses=losses + share * (later.losses - losses))


def _size(blocks: list[Block], grid: Grid | None = None) -> Size:
    """Return a part's size. Sentences take no lines, since they can be run into others."""
    numbers, words, _ = size_of(blocks)
    if grid and grid.across != HAND:  # these heads have to be learned as much as the cells
        numbers += len(grid.heads) - 1
    return Size(numbers, words, size_of(block for block in blocks if block.rows).lines)


def _best_together(choices: list[list[Option]], room: Integers, price: float) -> list[Option]:
    """Return the options, one of each list, that lose least within some room, or pass it least."""
    lists = list(map(_worth_having, choices))
    totals = reduce(
        lambda sums, rows: (sums[:, None] + rows).reshape(-1, rows.shape[1]),
        (np.array([(*option.size, option.loss) for option in options]) for options in lists),
    )
    over = (totals[:, :-1] - room).clip(0) @ (1, 1, 1000)
    costs = totals @ (price, price * _A_WORD, 0, 1)
    best = np.argmin(np.where(over == over.min(), costs, np.inf))
    places = np.unravel_index(best, list(map(len, lists)))
    return [options[place] for options, place in zip(lists, places, strict=True)]


def _worth_having(options: list[Option]) -> list[Option]:
    """Return the options that no other beats in both size and loss."""
    kept = list[Option]()
    for option in sorted(options, key=lambda option: (option.loss, option.size)):
        if not any(option.size.holds(better.size) for better in kept):
            kept.append(option)
    return kept
