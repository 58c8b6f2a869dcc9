"""The moves of a `Turn` class, as a race sees them."""

from typing import Self

from oddsmith.graph.interpreter import GameMove
from oddsmith.race.rules.moves import BANK, ROLL, RaceMove
from oddsmith.turn.classes.stages import Option


class TurnMove(RaceMove):
    """A move of the class, in its words. Its `action` is to bank, or else to roll its stage."""

    made: GameMove
    option: Option

    def __new__(cls, made: GameMove, option: Option) -> Self:
        move = str.__new__(cls, made)
        move.made, move.option = made, option
        move.action, move.points = BANK if option.banks else ROLL, option.points
        move.keep = move.dice = move.names = ()
        return move

    def __getnewargs__(self) -> tuple[GameMove, Option]:  # type: ignore[override]
        return self.made, self.option
