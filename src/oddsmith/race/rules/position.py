"""Positions in a race."""

from typing import NamedTuple

from oddsmith.model.text import listed
from oddsmith.turn.dice.hands import Numbers
from oddsmith.turn.dice.keys import Dice

FIELDS = (
    *("score", "busts", "pot", "left", "hand", "roll", "passed"),
    *("sets", "must_roll", "seat", "round"),
)


class RacePosition(NamedTuple):
    """A moment in a race. Amounts are in points."""

    score: tuple[int, ...]  # banked, in turn order, the mover's first
    busts: tuple[int, ...]  # in a row, in the same order; all 0 without a streak rule
    hand: Numbers  # which dice; hot dice are all the dice
    pot: int = 0  # from before `roll`, if there is one
    roll: Dice = ()  # just rolled and not yet kept from, in the order of `hand`
    passed: int = 0  # just banked by the last player, for whoever would piggyback
    rolling: bool = False  # the mover has chosen to roll, and the dice have not yet fallen
    sets: Dice = ()  # kept this turn, and open to additions
    must_roll: bool = False  # the last keep is yet to be confirmed, by `roll_after`
    is_won: bool = False  # the last player has just won outright
    seat: int = 0  # the mover's place in the round, from 0, where the rules look at that
    round: int = 0  # from 0, in a game of so many rounds
    state: tuple[int, ...] = ()  # the position of a `Turn` class; empty as its turn starts
    stage: int | None = None  # the stage of a `Turn` class's move, while it is `rolling`

    @property
    def left(self) -> int:
        """How many dice are in hand."""
        return len(self.hand)

    @property
    def turn(self) -> int:
        """How many turns came before this one, as far as the rules count them."""
        players = len(self.score)
        return self.round * players + self.seat % players  # a lone seat only chooses the dice

    def standing(self) -> str:
        """Return in words what stays the same through a turn."""
        mine, *others = (f"{score:,}" for score in self.score)
        parts = [f"{mine} against {', '.join(others)}" if others else f"score {mine}"]
        if self.round:
            parts.append(f"round {self.round + 1}")
        if self.seat:
            parts.append(f"seat {self.seat + 1}")
        if any(self.busts):
            parts.append(f"busts in a row {listed(self.busts)}")
        return ", ".join(parts)
