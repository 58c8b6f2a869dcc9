"""Between positions and moves as people have them, and the numbers that kernels go by."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from oddsmith.model.text import which_dice
from oddsmith.race.play import choices
from oddsmith.race.play.choices import BUSTS, ROUND, SCORES, SEAT, VIEW, Seats
from oddsmith.race.play.context import MatchContext
from oddsmith.race.play.rolls import ENDING, ENDINGS, FIRST_KEEP, STAGE, RollTable
from oddsmith.race.rules.moves import BANK, FRESH, PIGGYBACK, ROLL, RaceMove
from oddsmith.race.rules.position import RacePosition
from oddsmith.race.rules.referee import Terms
from oddsmith.turn.dice.face_names import written
from oddsmith.turn.dice.keys import Dice
from oddsmith.turn.plan import Integers

Asking = tuple[Terms, RollTable, Seats, choices.Turn, Integers]


class Translator:
    """Translates for the matches of one context."""

    def __init__(self, context: MatchContext) -> None:
        self._context, self._race, self._unit = context, context.race, context.unit

    def view(self, position: RacePosition) -> Integers:
        """Return the view of a position's scores and busts."""
        view, players = np.zeros(VIEW, np.int64), len(position.score)
        view[SCORES:][:players] = np.array(position.score) // self._unit + self._context.terms.zero
        view[BUSTS:][:players] = position.busts
        view[SEAT] = position.seat
        view[ROUND] = position.round
        return view

    def scores(self, view: Sequence[int], mover: int) -> list[int]:
        """Return the scores in a view, in points and by seat."""
        steps = np.array(view[SCORES:][: self._race.players]) - self._context.terms.zero
        return list(np.roll(steps * self._unit, mover).tolist())

    def asking(self, seats: Seats, position: RacePosition) -> Asking:
        """Return the first arguments of the kernels by which the mover chooses."""
        terms, view = self._context.terms, self.view(position)
        turn = choices.turn_of(terms, seats, position.seat, seats.kinds[position.seat], view)
        return terms, self._context.rolls, seats, turn, view

    def choice(self, seats: Seats, position: RacePosition) -> RaceMove:
        """Return the mover's move after a roll or an offer, by its kernels in plain Python."""
        race, rolls, asking = self._race, self._context.rolls, self.asking(seats, position)
        if position.passed:
            offer = position.passed // self._unit, race.stage_of(position)
            return PIGGYBACK if choices.takes(*asking, *offer) else FRESH
        sets = race.scorer.remembered(position.sets)
        roll = self._roll_numbers[self._unordered(position.hand, position.roll), sets]
        chosen = choices.choose(*asking, position.pot // self._unit, roll)
        by_effect = {
            (move.action, move.keep, race.stage_of(race.kept(position, move))): move
            for move in reversed(race.moves(position))
        }
        keep, _ = self._context.shown[roll].keeps[chosen // 2 - rolls.spans[roll, FIRST_KEEP]]
        after = rolls.keeps[chosen >> 1, STAGE]
        stage = race.stages.of(race.stages.dice(after), race.stages.labels[after].sets)
        return by_effect[BANK if chosen & 1 else ROLL, keep, stage]

    @cached_property
    def _roll_numbers(self) -> dict[tuple[tuple[tuple[int, int], ...], Dice], int]:
        rolls = self._context.shown
        return {
            (self._unordered(roll.dice, roll.faces), roll.sets): n for n, roll in enumerate(rolls)
        }

    def _unordered(self, dice: Sequence[int], shown: Sequence[int]) -> tuple[tuple[int, int], ...]:
        kinds = (self._race.hands.number((die,)) for die in dice)
        return tuple(sorted(zip(kinds, shown, strict=True)))

    def row(self, logged: list[int]) -> dict[str, object]:
        """Return a row of a log."""
        *view, seat, pot, stage, roll, move = logged
        scores = {f"score {n}": score for n, score in enumerate(self.scores(view, seat), 1)}
        return {"seat": seat + 1, **scores, **self.played(pot * self._unit, stage, roll, move)}

    def played(self, pot: int, stage: int, roll: int, move: int) -> dict[str, object]:
        """Return what a log says of a roll. The pot is from before it."""
        hands, rolls = self._race.hands, self._context.rolls
        dice, shown, keeps, _ = self._context.shown[roll]
        said: str = PIGGYBACK if move else FRESH
        if move == choices.BUST:
            said = ENDINGS[rolls.spans[roll, ENDING]]
        elif roll:
            keep, taken = keeps[move // 2 - rolls.spans[roll, FIRST_KEEP]]
            which = () if hands.are_alike else taken
            said = RaceMove(BANK if move & 1 else ROLL, keep, 0, which, self._race.faces)
        held = dice or self._race.stages.dice(stage)
        return {
            "pot": pot,
            "hand": len(held) if hands.are_alike else which_dice(held),
            "roll": written(self._race.faces, shown),
            "move": str(said),
        }
