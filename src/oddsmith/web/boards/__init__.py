"""How each kind of game is laid out for the page: its dice, its moves and what a step did."""

from oddsmith.table.race_stepper import RaceStepper
from oddsmith.table.score_card_stepper import ScoreCardStepper
from oddsmith.table.stepper import Stepper
from oddsmith.table.turn_stepper import TurnStepper
from oddsmith.web.boards.board import Board
from oddsmith.web.boards.dice_race import DiceBoard
from oddsmith.web.boards.score_card import ScoreCardBoard
from oddsmith.web.boards.zombie import ZombieBoard


def board_for(stepper: Stepper) -> Board:
    """Return the board of a game that the page offers."""
    if isinstance(stepper, RaceStepper):
        return DiceBoard(stepper)
    if isinstance(stepper, ScoreCardStepper):
        return ScoreCardBoard(stepper)
    assert isinstance(stepper, TurnStepper)
    return ZombieBoard(stepper)
