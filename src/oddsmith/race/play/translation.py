"""Between positions and moves as people have them, and the numbers that kernels go by."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from oddsmith.graph.matches.consulting import consult, illegal
from oddsmith.kernels.memo import TrackedPosition
from oddsmith.model.match import Player
from oddsmith.model.text import which_dice
from oddsmith.race.play import choices, games
from oddsmith.race.play.choices import BUSTS, ROUND, SCORES, SEAT, VIEW, Seats
from oddsmith.race.play.functions import Question
from oddsmith.race.play.rolls import ENDING, ENDINGS, FIRST_KEEP, STAGE, Roll, RollTable, roll_table
from oddsmith.race.rules.moves import BANK, FRESH, PIGGYBACK, ROLL, PlayableRace, RaceMove
from oddsmith.race.rules.position import RacePosition
from oddsmith.race.rules.referee import Terms
from oddsmith.turn.dice.face_names import move_in_numbers, written
from oddsmith.turn.dice.keys import Dice
from oddsmith.turn.plan import Integers

Asking = tuple[Terms, RollTable, Seats, choices.TurnContext, Integers]


class Translator:
    """Translates for one set of dice. `TurnTranslator` does the same for a `Turn` class."""

    mistakes: ClassVar = {
        games.BANKS: "banks with {} left when it should roll on",
        games.ROLLS_ON: "rolls on with {} when it should bank",
        games.KEEPS_MORE: "keeps too many from a roll of {}",
        games.KEEPS_FEWER: "keeps too few from a roll of {}",
        games.KEEPS_OTHERS: "keeps the wrong ones from a roll of {}",
        games.TAKES: "piggybacks on {} when it should start fresh",
        games.DECLINES: "starts fresh when it should piggyback on {}",
    }

    def __init__(self, race: PlayableRace, terms: Terms) -> None:
        self.race = race
        self._terms = terms
        self._unit = race.unit
        self.rolls, self.shown = self._roll_table()

    def _roll_table(self) -> tuple[RollTable, list[Roll]]:
        return roll_table(self.race)

    def view(self, position: RacePosition) -> Integers:
        """Return the view of a position's scores and busts."""
        view = np.zeros(VIEW, np.int64)
        players = len(position.score)
        view[SCORES:][:players] = np.array(position.score) // self._unit + self._terms.zero
        view[BUSTS:][:players] = position.busts
        view[SEAT] = position.seat
        view[ROUND] = position.round
        return view

    def scores(self, view: Sequence[int], mover: int) -> list[int]:
        """Return the scores in a view, in points and by seat."""
        steps = np.array(view[SCORES:][: self.race.players]) - self._terms.zero
        return list(np.roll(steps * self._unit, mover).tolist())

    def _asking(self, seats: Seats, position: RacePosition) -> Asking:
        """Return the first arguments of the kernels by which the mover chooses."""
        view = self.view(position)
        seat = position.seat
        turn = choices.turn_of(self._terms, seats, seat, seats.kinds[seat], view)
        return self._terms, self.rolls, seats, turn, view

    def choice(self, seats: Seats, position: RacePosition) -> RaceMove:
        """Return the mover's move after a roll or an offer, by its kernels in plain Python."""
        race = self.race
        asking = self._asking(seats, position)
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
        made = self.move(roll, chosen)
        after = self.rolls.keeps[chosen >> 1, STAGE]
        stage = race.stages.of(race.stages.dice(after), race.stages.labels[after].sets)
        return by_effect[made.action, made.keep, stage]

    def move(self, roll: int, number: int) -> RaceMove:
        """Return the move that a kernel's number stands for."""
        keep, taken = self.shown[roll].keeps[number // 2 - self.rolls.spans[roll, FIRST_KEEP]]
        which = () if self.race.hands.are_alike else taken
        return RaceMove(BANK if number & 1 else ROLL, keep, 0, which, self.race.faces)

    def _number(self, roll: int, move: RaceMove) -> int:
        """Return a kernel's number for a legal move."""
        are_alike = self.race.hands.are_alike
        keeps = [(faces, () if are_alike else dice) for faces, dice in self.shown[roll].keeps]
        keep = self.rolls.spans.item(roll, FIRST_KEEP) + keeps.index((move.keep, move.dice))
        return int(2 * keep + (move.action == BANK))

    @cached_property
    def _roll_numbers(self) -> dict[tuple[tuple[tuple[int, int], ...], Dice], int]:
        rolls = enumerate(self.shown)
        return {(self._unordered(roll.dice, roll.faces), roll.sets): n for n, roll in rolls}

    def _unordered(self, dice: Sequence[int], shown: Sequence[int]) -> tuple[tuple[int, int], ...]:
        kinds = (self.race.hands.number((die,)) for die in dice)
        return tuple(sorted(zip(kinds, shown, strict=True)))

    def answer(self, player: Player, view: TrackedPosition) -> int:
        """Return a function's move as kernels take it, having read all that it depends on."""
        race = self.race
        question = self._question(view)
        move = self._consult(player, question, view)
        words = move_in_numbers(race.faces, move).lower() if isinstance(move, str) else None
        if race.piggyback != "off" and question.passed:
            if words in (PIGGYBACK, FRESH, ROLL):  # one that never looks at `passed` says roll
                return choices.SAYS_YES if words == PIGGYBACK else choices.SAYS_NO
        elif words == ROLL or (words in (BANK, "hold") and question.may_bank):
            return choices.SAYS_NO if words == ROLL else choices.SAYS_YES
        else:
            for legal in question.moves:
                numbered = legal.numbered.replace(",", "")
                has_same_words = sorted(numbered.split()) == sorted((words or "").split())
                if has_same_words and (race.hands.are_alike or numbered == words):
                    return choices.SAYS_MOVE + self._number(view[choices.ROLL], legal)
        raise illegal(player, move, self._where(view), question.moves)

    def _question(self, view: Sequence[int]) -> Any:
        return Question(self.race, self.shown, view)

    def _consult(self, player: Player, question: Any, view: TrackedPosition) -> Any:
        """Return what a function or a solution says to the question of a view."""
        how = player.how
        return consult(
            player,
            lambda: how(question) if callable(how) else how.choose(question.position),
            lambda: self._where(view),
        )

    def _where(self, view: TrackedPosition) -> str:
        """Return a view in words, without counting that as reading it."""
        return self.race.words(self._question(view.numbers).position)

    def row(self, logged: list[int]) -> dict[str, object]:
        """Return a row of a log."""
        *view, seat, pot, stage, roll, move = logged
        scores = {f"score {n}": score for n, score in enumerate(self.scores(view, seat), 1)}
        return {"seat": seat + 1, **scores, **self._played(pot * self._unit, stage, roll, move)}

    def _played(self, pot: int, stage: int, roll: int, move: int) -> dict[str, object]:
        """Return what a log says of a roll. The pot is from before it."""
        dice, shown, *_ = self.shown[roll]
        said: str = PIGGYBACK if move else FRESH
        if move == choices.BUST:
            said = ENDINGS[self.rolls.spans[roll, ENDING]]
        elif roll:
            said = self.move(roll, move)
        held = dice or self.race.stages.dice(stage)
        return {
            "pot": pot,
            "hand": len(held) if self.race.hands.are_alike else which_dice(held),
            "roll": written(self.race.faces, shown),
            "move": str(said),
        }
