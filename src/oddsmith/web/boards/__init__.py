"""How each kind of game is laid out for the page: its dice, its moves and what a step did."""

from oddsmith.table.course import Course
from oddsmith.table.race_course import RaceCourse
from oddsmith.table.score_card_course import ScoreCardCourse
from oddsmith.table.turn_course import TurnCourse
from oddsmith.web.boards.board import Board
from oddsmith.web.boards.dice_race import DiceBoard
from oddsmith.web.boards.score_card import ScoreCardBoard
from oddsmith.web.boards.zombie import ZombieBoard


def board_for(course: Course) -> Board:
    """Return the board of a game that the page offers."""
    if isinstance(course, RaceCourse):
        return DiceBoard(course)
    if isinstance(course, ScoreCardCourse):
        return ScoreCardBoard(course)
    assert isinstance(course, TurnCourse)
    return ZombieBoard(course)
