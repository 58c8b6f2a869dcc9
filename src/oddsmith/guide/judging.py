"""What a race's card loses in sampled turns, and the evidence that this gives for better grids."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from oddsmith.guide.grid_fitting import Evidence, GridFitter
from oddsmith.guide.situations import Situations, round_amounts, top_score
from oddsmith.guide.trials import KIND, SeatTurns, TurnSampler, ease
from oddsmith.race.play.card import (
    ALWAYS,
    BANK,
    GRIDS,
    HAND,
    LEAD,
    NEVER,
    OUT,
    ROUNDS_LEFT,
    SCORE,
    TAKE,
    THEIRS,
    Card,
    Grid,
    Keeping,
    in_units,
)
from oddsmith.race.play.card_tables import measures_of
from oddsmith.race.play.context import MatchContext
from oddsmith.race.rules import referee
from oddsmith.turn.plan import Floats, Integers
from oddsmith.turn.until_bust import gathered

_TURNS = 30_000  # in a sample
_SOLVED_SHARE, _LEAST_SHARE = 0.1, 0.02  # of those, where each turn has to be solved
_LONG = 200  # scores; a shorter race has fewer kinds of turn, and takes smaller samples
_MEANS = 8  # of the points gathered until a bust: the largest amount
_MOST_FITS, _EARLIER = 6, 0.5  # in settling a card; what a trial counts for after each
_A_NUMBER = 3e-3  # of what the card loses: what a number must save, to earn its place
_SMALL_LOSS = 4e-3  # of the range of values; a card that loses less counts as losing this

Findings = dict[tuple[int, int], Evidence]  # by grid, and by what its columns go by


class TurnSample(NamedTuple):
    """Turns to try cards on."""

    parts: Iterable[SeatTurns]
    standings: Integers  # by `KIND` of turn: its measures, in points
    games: int


class CardTester:
    """Tries the cards of one race."""

    def __init__(self, context: MatchContext) -> None:
        race = context.rules
        self._context = context
        self._race = race
        self._sampler = TurnSampler(context)
        self.top = top_score(context)
        mean = max(gathered(table)[-1] for table in race.tables) * race.unit
        most = max(_MEANS * mean, 2 * referee.least_bank(race.terms, 0))
        self.ladder = round_amounts(
            race.unit, int(most if race.rounds else min(most, 2 * self.top))
        )
        self.usual = int(self.ladder[1:-1][np.argmin(abs(self.ladder[1:-1] - mean))])
        """About the points that fresh dice gather until a bust."""
        self.situations = Situations(race, self.top)
        self._turns = _TURNS * np.clip(self.top / race.unit / _LONG, 0.3, 1)
        if self._sampler.solves_turns:
            self._turns *= max(_SOLVED_SHARE * ease(race), _LEAST_SHARE)

    def sample(self, card: Card) -> TurnSample:
        """Return new turns from a card's games. They can be tried once, unless they are listed."""
        turns, games = self._sampler.sample(card, int(self._turns))
        measures = measures_of(self._context.terms, turns, self._race.players)
        measures[:, :LEAD] -= self._context.terms.zero
        measures[:, : LEAD + 1] *= self._race.unit
        standings, turns[:, KIND] = self.situations.kinds_of(measures)
        return TurnSample(self._sampler.parts(card, turns), standings, games)

    def loss(self, card: Card, sample: TurnSample) -> float:
        """Return what a card loses in a game."""
        return self._sampler.tried(card, sample.parts, np.array([NEVER]), 1)[0] / sample.games

    def settled(self, card: Card, sample: TurnSample) -> tuple[Card, float]:
        """Return a card with the best grids of one row for its hand, and what it then loses."""
        tried = list[tuple[Card, float]]()
        total = np.zeros(())
        while len(tried) < _MOST_FITS:
            losses, lost = self._losses(card, sample, 1)
            tried.append((card, lost))
            if len(tried) > 2 and lost <= min(loss for _, loss in tried):
                break
            # Every column moves at once, which can overshoot, so earlier trials go on counting.
            total = _EARLIER * total + losses
            grids = [Grid()] * len(GRIDS)
            for number in (number for number in GRIDS if card.grids[number].rows):
                evidence = self._by_hand(card, number, total[:, number], _SMALL_LOSS * 1e-4)
                grids[number] = GridFitter(evidence, self.situations, self.ladder).one_row()
            card = card._replace(bank=grids[BANK], out=grids[OUT], take=grids[TAKE])
        return min(tried[1:], key=lambda pair: pair[1])

    def findings(self, card: Card, sample: TurnSample) -> tuple[Findings, float]:
        """Return the evidence for each of a card's grids, and what the card loses."""
        losses, lost = self._losses(card, sample, len(sample.standings))
        holds = self.situations.holding(sample.standings).astype(float)
        price = _A_NUMBER * max(lost, _SMALL_LOSS)
        findings = {
            (number, HAND): self._by_hand(
                card, number, np.tensordot(holds, losses[:, number], 1), price
            )
            for number in GRIDS
            if card.grids[number].rows
        }
        # Where the hand is always the same, the columns are free to go by something else.
        across = ROUNDS_LEFT if self._race.rounds else THEIRS
        hands_met = np.count_nonzero(np.ptp(losses[:, BANK].sum(axis=0), axis=-1))
        if hands_met <= 1 and (self._race.rounds or self._race.players > 1):
            values = sample.standings[:, across]
            by_kind = losses[:, BANK].sum(axis=1)
            findings[BANK, across] = self._by_measure(across, values, holds, by_kind, price)
        return findings, lost

    def _losses(self, card: Card, sample: TurnSample, kinds: int) -> tuple[Floats, float]:
        """Return what each amount would lose by kind of turn, grid and column, and the card."""
        ladder = in_units(self.ladder, self._race.unit)
        terms = self._context.terms
        lost, rises = self._sampler.tried(card, sample.parts, ladder, kinds)
        losses = rises.cumsum(axis=-1) / sample.games
        if terms.final_round:  # with never in its first column, nobody might ever go out
            losses[:, OUT, 0, -1] += 1
        if terms.repeats:  # with always, a last turn would be banked to lose
            losses[:, OUT, :, 0] += 1
        return losses, lost / sample.games

    def _by_hand(self, card: Card, number: int, losses: Floats, price: float) -> Evidence:
        values = self._context.card_tables.hand(card.hand).values
        # Evaluation takes the last turns of a round that repeats to be played by one row.
        has_rows = not (number == OUT and self._context.terms.repeats)
        evidence = Evidence(losses, values, HAND, (np.arange(len(losses)) > 0) & has_rows, 0, price)
        if not isinstance(card.hand, Keeping):
            return evidence
        dice = self._race.dice
        if number == TAKE:  # sets are not passed on
            return evidence._replace(losses=losses[:, :dice], heads=values[:dice], slope=-1)
        if card.hand.leaves_one:  # whose sentence names the column of hot dice
            return evidence._replace(slope=1, breaks=frozenset({dice - 1, dice}), keeps_breaks=True)
        return evidence._replace(slope=1, breaks=frozenset({dice}))

    def _by_measure(
        self, measure: int, values: Integers, holds: Floats, losses: Floats, price: float
    ) -> Evidence:
        """Return the evidence for columns that go by a measure, given its values by kind."""
        edges = self.situations.edges(measure)
        edges = edges[edges < self.top] if measure == THEIRS else edges
        bands = np.searchsorted(edges, values, "right")
        by_band = [holds[:, bands == n] @ losses[bands == n] for n in range(len(edges) + 1)]
        down = LEAD if measure == ROUNDS_LEFT and self._race.players > 1 else SCORE
        is_allowed = np.array([each.measures == [down] for each in self.situations.all])
        heads = np.array([ALWAYS if measure == THEIRS else 1, *edges])
        slope = int(measure == THEIRS)
        return Evidence(np.stack(by_band, axis=1), heads, measure, is_allowed, slope, price)
