"""What a kind of game must offer so that it can be played step by step.

A step is one entry of the game's record, such as a roll or a move. A `Moment` is the state between
two steps, and a `Stepper` leads from one to the next. The mover is the player whose turn it is.
"""

from collections.abc import Callable, Mapping, Sequence
from random import Random
from types import MappingProxyType
from typing import Any, NamedTuple, Protocol

from oddsmith.model.errors import BadInput, quoted
from oddsmith.model.rules import Move, Number, Optimum, Position, Rules
from oddsmith.model.text import first_few, listed
from oddsmith.race.rules.moves import PlayableRace
from oddsmith.race.rules.position import RacePosition
from oddsmith.race.rules.settings import RaceRules
from oddsmith.table.record import Seat, Step

# The cause of a moment: a move, a throw, or something reported, such as a turn's result.
CHOICE, LUCK, TOLD = "choice", "luck", "told"


class Doubtful(BadInput):
    """A step that looks like a mistake. It is accepted if it is sent again with `sure`."""

    def __init__(self, doubt: str) -> None:
        super().__init__(f"{doubt} Record it anyway?")
        self.doubt = doubt


class Offer(NamedTuple):
    """In a race, the last bank, which the mover may piggyback on or already has."""

    banker: int
    amount: int
    hand: tuple[int, ...]


class Moment(NamedTuple):
    """A game between two steps."""

    seats: tuple[Seat, ...]  # everybody who has sat at the table; their places here never change
    order: tuple[int, ...]  # those now playing, the mover first
    position: Position
    gained: Number = 0  # the mover's total, or a lone player's turns
    result: tuple[Number, ...] | None = None  # in `order`, once the game is over
    cause: str = TOLD
    actor: int | None = None  # whose step it was
    said: str = ""  # that step in words
    move: Move = None  # and the move, if it was one
    step: Step = MappingProxyType({})  # as the record has it
    offer: Offer | None = None
    ending: int = 0  # `BANKED`, `BUSTED`, `FLOODED` or `WON`, if that step ended a turn

    @property
    def mover(self) -> Seat:
        """Who is to play."""
        return self.seats[self.order[0]]

    def with_gains(self, values: Sequence[Number]) -> tuple[Number, ...]:
        """Return future values, the mover's first, plus what each player has gained so far."""
        return values[0] + self.gained, *(value - self.gained for value in values[1:])

    @property
    def seating(self) -> tuple[int, ...]:
        """Those now playing a race of dice, from the first seat."""
        first = len(self.order) - self.position.seat
        return self.order[first:] + self.order[:first]

    @property
    def told(self) -> str:
        """The step that led here, as a sentence."""
        return (
            f"{self.said}." if self.actor is None else f"{self.seats[self.actor].name} {self.said}."
        )


class Stepper(Protocol):
    """The steps of one game."""

    def start(self, seats: tuple[Seat, ...], fields: Mapping[str, Any]) -> Moment:
        """Return the first moment."""

    def completed(self, moment: Moment, step: Step) -> Step:
        """Return a person's new step as it is to be recorded, or raise `Doubtful`."""

    def after(self, moment: Moment, step: Step) -> Moment:
        """Return the moment after a step, or raise `BadInput`."""

    def moves(self, moment: Moment) -> Sequence[Move]:
        """Return the legal moves. There are none while dice are to fall, or once it is over."""

    def question(self, moment: Moment) -> str:
        """Return what to ask of one who throws real dice."""

    def thrown(self, moment: Moment, chooser: Random) -> Step:
        """Return the step of simulated dice."""

    def is_mid_move(self, moment: Moment) -> bool:
        """Return whether simulated dice should fall at once, without waiting for the player."""

    def describe(self, moment: Moment) -> str:
        """Return the position in words."""

    def ending(self, moment: Moment) -> str:
        """Return how a game ended that had no win to share, as a sentence."""

    def is_rounded(self, moment: Moment) -> bool:
        """Return whether the scores are impossible, and so are valued by the nearest possible."""

    def rules_at(self, moment: Moment) -> Rules:
        """Return the rules for those now playing."""

    def valued(self, moment: Moment) -> tuple[Position, Move | None]:
        """Return the position that an optimum is asked about, and any move that is under way."""


class Adviser(Protocol):
    """What knows the best play, and how machines play."""

    def optimum(self, rules: Rules) -> Optimum:
        """Return the optimum of some rules."""

    def choose(self, rules: Rules, strategy: str, position: Position) -> Move:
        """Return the move of a simple strategy."""


def turns_taken(moment: Moment, race: RaceRules) -> int:
    """Return `Moment.gained` after a turn: the turns of a lone player to a target, or else 0."""
    return int(moment.gained) + 1 if len(moment.order) == 1 and not race.rounds else 0


def result_of(
    race: PlayableRace, position: RacePosition, turns: Number
) -> tuple[Number, ...] | None:
    """Return the shares of a race that is over, or else a lone player's turns or score."""
    shares = race.shares(position)
    if not shares or len(shares) > 1:
        return shares
    return position.score if race.rounds else (turns,)


def ended_alone(moment: Moment, race: RaceRules) -> str:
    """Return how a lone player's race ended, as a sentence."""
    assert moment.result
    (result,) = moment.result
    if race.rounds:
        return f"{moment.mover.name} ended with {result:,}."
    return f"{moment.mover.name} went out in {result} turn{'' if result == 1 else 's'}."


def words_of(move: object) -> list[str]:
    """Return the words of a move, whatever its commas, case and spacing."""
    return str(move).lower().replace(",", " ").split()


def find_move(words: object, moves: Sequence[Move], *looser: Callable[[Move], bool]) -> Move:
    """Return the legal move that some words name, or else the only one to pass a looser test."""
    for fits in (
        lambda move: move == words,
        lambda move: words_of(move) == words_of(words),
        *looser,
    ):
        if len(found := [move for move in moves if fits(move)]) == 1:
            return found[0]
    shown = listed(first_few([f"'{move}'" for move in moves]), "or")
    raise BadInput(f"{quoted(words)} does not name one legal move. Choose {shown}.")
