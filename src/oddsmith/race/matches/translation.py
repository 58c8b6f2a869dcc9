"""Between positions and moves as people have them, and the numbers that kernels go by."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from oddsmith.model.text import faces, which_dice
from oddsmith.race.matches import choices
from oddsmith.race.matches.choices import BUSTS, SCORES, VIEW, Seats
from oddsmith.race.matches.rolls import FIRST_KEEP, IS_FLOOD
from oddsmith.race.matches.seating import Venue
from oddsmith.race.play import BANK, FRESH, PIGGYBACK, ROLL, RaceMove
from oddsmith.race.position import RacePosition
from oddsmith.race.solver.plan import Integers


class Translator:
    """Translates for the matches of one venue."""

    def __init__(self, venue: Venue) -> None:
        self._venue, self._race, self._unit = venue, venue.race, venue.unit

    def view(self, position: RacePosition) -> Integers:
        """Return the view of a position's scores and busts."""
        view, players = np.zeros(VIEW, np.int64), len(position.score)
        view[SCORES:][:players] = np.array(position.score) // self._unit + self._venue.terms.zero
        view[BUSTS:][:players] = position.busts
        return view

    def scores(self, view: Sequence[int], mover: int) -> list[int]:
        """Return the scores in a view, in points and by seat."""
        steps = np.array(view[SCORES:][: self._race.players]) - self._venue.terms.zero
        return list(np.roll(steps * self._unit, mover).tolist())

    def choice(self, seats: Seats, position: RacePosition) -> RaceMove:
        """Return the first seat's move after a roll or an offer, by its kernels in plain Python."""
        race, terms, book, view = (
            self._race,
            self._venue.terms,
            self._venue.book,
            self.view(position),
        )
        asking = terms, book, seats, choices.turn_of(terms, seats, 0, seats.kinds[0], view), view
        if position.passed:
            offer = position.passed // self._unit, race.hands.number(position.hand)
            return PIGGYBACK if choices.takes(*asking, *offer) else FRESH
        roll = self._roll_numbers[self._unordered(position.hand, position.roll)]
        chosen = choices.choose(*asking, position.pot // self._unit, roll)
        by_effect = {
            (move.action, move.points // self._unit, race.hands.number(left)): move
            for move in reversed(race.moves(position))
            for left in [race.hand_after(position, move)]
        }
        points, hand = book.keeps[chosen >> 1].tolist()
        return by_effect[BANK if chosen & 1 else ROLL, points, hand]

    @cached_property
    def _roll_numbers(self) -> dict[tuple[tuple[int, int], ...], int]:
        rolls = self._venue.rolls
        return {self._unordered(dice, shown): n for n, (dice, shown, _) in enumerate(rolls)}

    def _unordered(self, dice: Sequence[int], shown: Sequence[int]) -> tuple[tuple[int, int], ...]:
        kinds = (self._race.hands.number((die,)) for die in dice)
        return tuple(sorted(zip(kinds, shown, strict=True)))

    def row(self, logged: list[int]) -> dict[str, object]:
        """Return a row of a log. The pot is from before the roll."""
        *view, seat, pot, hand, roll, move = logged
        hands, book = self._race.hands, self._venue.book
        dice, shown, keeps = self._venue.rolls[roll]
        said: str = PIGGYBACK if move else FRESH
        if move == choices.BUST:
            said = "flood" if book.rolls[roll, IS_FLOOD] else "bust"
        elif roll:
            keep, taken = keeps[move // 2 - book.rolls[roll, FIRST_KEEP]]
            said = RaceMove(BANK if move & 1 else ROLL, keep, 0, () if hands.are_alike else taken)
        held = dice or hands.dice(hand)
        return {
            "seat": seat + 1,
            **{f"score {n}": score for n, score in enumerate(self.scores(view, seat), 1)},
            "pot": pot * self._unit,
            "hand": len(held) if hands.are_alike else which_dice(held),
            "roll": faces(shown),
            "move": str(said),
        }
