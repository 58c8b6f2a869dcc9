"""One turn that is played by a race's card, told roll by roll."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oddsmith.guide.features import Feature
from oddsmith.guide.race_words import faces_words
from oddsmith.guide.situations import top_score
from oddsmith.model.match import Player
from oddsmith.model.text import dice_count
from oddsmith.race.play import choices
from oddsmith.race.play.card import BANK, HAND, NEVER, Card, Keeping, Moving
from oddsmith.race.play.choices import UNASKED, LookUp
from oddsmith.race.play.context import MatchContext
from oddsmith.race.play.rolls import END_KEEP, FIRST_KEEP, POINTS, STAGE
from oddsmith.race.play.seating import Seating
from oddsmith.race.play.turn_translation import TurnTranslator
from oddsmith.race.rules.moves import RaceMove

_SHARES = 0.3, 0.2  # of the target: the mover's score, and the others'
_TRIED = 400  # turns
_MOST_ROLLS, _MOST_TOLD = 30, 4


class Step(NamedTuple):
    """A roll, what the card looked up, and the move that it made."""

    roll: int
    pot_before: int
    pot: int  # after the move
    asked: LookUp
    move: int


class WorkedTurn:
    """Finds a short turn that shows how a card is used."""

    def __init__(self, context: MatchContext, card: Card) -> None:
        self._context = context
        self._card = card
        race = context.race
        top = top_score(context)
        scores = (int(float(f"{top * share:.1g}")) // race.unit * race.unit for share in _SHARES)
        least = -(-max(race.opening, race.min_bank) // race.unit) * race.unit
        mine, theirs = (max(score, least) * (least < top) for score in scores)
        fields: dict[str, object] = {"score": [mine, *[theirs] * (race.players - 1)]}
        if race.rounds:
            fields["round"] = (race.rounds + 1) // 2
        self._start = race.position(fields)
        self._seats = Seating(context, [Player("card", card)] * race.players, self._start).seats()
        self._view = context.translator.view(self._start)
        self._turn = choices.turn_of(context.terms, self._seats, 0, choices.CARD, self._view)

    def lines(self) -> list[str]:
        """Return the scores, and then a line for each roll."""
        chooser = np.random.default_rng(0)
        race = self._context.race
        turns = (list(self._played(chooser)) for _ in range(_TRIED))
        banked = [steps for steps in turns if steps and steps[-1].move & 1]
        if not banked:
            return []
        mine, *others = self._start.score
        standing = f"You have {mine:,}" + (f" and they have {others[0]:,}" if others else "")
        if race.rounds:
            standing += f", in round {self._start.round + 1} of {race.rounds}"
        steps = max(banked, key=self._merit)
        told = list(map(self._told, steps))
        if len(told) > _MOST_TOLD:
            pot = steps[-3].pot * race.unit
            told[1:-2] = [f"You roll on {len(told) - 3} more times, to a pot of {pot:,}."]
        return [f"{standing}.", *told]

    def _played(self, chooser: np.random.Generator) -> Iterator[Step]:
        terms = self._context.terms
        rolls = self._context.rolls
        cards = self._seats.cards
        pot = 0
        stage = len(rolls.counts) - 1
        for _ in range(_MOST_ROLLS):
            first, end = rolls.first_rolls[stage : stage + 2]
            chances = rolls.chances[first:end]
            roll = int(first + chooser.choice(end - first, p=chances / chances.sum()))
            most = choices.first_keep(terms, rolls, self._turn, pot, roll)
            if most == rolls.spans[roll, END_KEEP] or self._leaves_one(most):
                return
            asked = choices.look_up(terms, rolls, cards, self._turn, pot, roll)
            is_reached = choices.is_reached(cards, self._turn, asked)
            move = int(asked.if_reached if is_reached else asked.otherwise)
            points, stage = rolls.keeps[move >> 1, [POINTS, STAGE]].tolist()
            yield Step(roll, pot, pot + points, asked, move)
            pot += points
            if move & 1:
                return

    def _leaves_one(self, keep: int) -> bool:
        """Return whether the card would leave out one of hot dice, which takes long to tell."""
        hand = self._card.hand
        tables = self._context.card_tables
        return isinstance(hand, Keeping) and hand.leaves_one and tables.dice_keeps.is_hot[keep]

    def _merit(self, steps: list[Step]) -> tuple[int, ...]:
        """Return how well a turn teaches: by the grid, briefly, and with both kinds of keep."""
        spans = self._context.rolls.spans
        keeps_less = [step.move >> 1 > spans[step.roll, FIRST_KEEP] for step in steps]
        is_plain = all(step.asked.grid == BANK and step.asked.amount == step.pot for step in steps)
        is_plain = (is_plain or isinstance(self._card.hand, Moving)) and not keeps_less[-1]
        has_amount = any(s.asked.grid == BANK and abs(self._least(s.asked)) < NEVER for s in steps)
        length = -abs(len(steps) - 3)
        return is_plain, has_amount, length, sum(keeps_less) == 1, -steps[-1].pot

    def _least(self, asked: LookUp) -> int:
        """Return what the card's grid says, in points."""
        values = self._context.card_tables.hand(self._card.hand).values
        rows = self._card.grids[asked.grid].by_hand(values)
        return rows[self._turn.rows[asked.grid]].amounts[asked.column]

    def _told(self, step: Step) -> str:
        made = self._context.translator.move(step.roll, step.move)
        if isinstance(self._card.hand, Moving):
            state = self._decision(step, self._card.hand)
            action = str(made)
        else:
            state = self._keep(step, made)
            action = "bank" if step.move & 1 else "roll"
        if step.asked.grid == UNASKED and not step.move & 1:
            return f"{state}. That cannot be banked, so {action}."
        if step.asked.grid != BANK or (step.move & 1 and step.asked.amount < step.pot):
            return f"{state}, so {action}."
        least = self._least(step.asked)
        why = f"That reaches {least:,}" if step.move & 1 else f"Under {least:,}"
        if abs(least) == NEVER:
            return f"{state}. The card says {action}."
        return f"{state}. {why}, so {action}."

    def _keep(self, step: Step, made: RaceMove) -> str:
        """Return a roll of dice, and what its keep leaves."""
        race, rolls = self._context.race, self._context.rolls
        faces = self._context.shown[step.roll].faces
        kept = f", keep {faces_words(race, made.keep) or 'none'}" if made.keep != faces else ""
        words = f"Roll {faces_words(race, faces)}{kept}: pot {step.pot * race.unit:,}"
        if len(self._card.bank.heads) > 1 and self._card.bank.across == HAND:
            words += f", {dice_count(rolls.counts[rolls.keeps[step.move >> 1, STAGE]])} left"
            if race.stages.labels[rolls.keeps[step.move >> 1, STAGE]].sets:
                words += " and a set"
        return words

    def _decision(self, step: Step, moving: Moving) -> str:
        """Return what a class's card goes by in one of its decisions."""
        translator, unit = self._context.translator, self._context.unit
        assert isinstance(translator, TurnTranslator)
        pot = step.pot_before * unit + translator.gained(step.roll)
        if step.asked.grid == BANK:  # which counts whatever the bank itself would gain
            pot = step.asked.amount * unit
        words = f"Pot {pot:,}"
        gauge = moving.gauge
        if not isinstance(gauge, Feature):
            return words
        value = self._context.card_tables.gauged(gauge).item(step.roll)
        return f"{words}{' with' if gauge.is_count else ', and'} {gauge.within(value, value)}"
