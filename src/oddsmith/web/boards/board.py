"""What the page needs to know of any game. `static/types.d.ts` gives the same shapes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from oddsmith.table.record import Step
from oddsmith.table.stepper import Moment

Json = dict[str, Any]
Moments = Sequence[Moment]  # a game from its start, up to the moment in question

GOOD, BAD = "good", "bad"

_MOST_PIPS = 6
_USUAL_DICE = 6


def die(face: int, sides: int = 6, names: Sequence[str] = ()) -> Json:
    """Return a die that shows a face.

    Two selections of dice make the same keep if they have the same `tags` in all.
    """
    name = names[face - 1] if names else str(face)
    has_pips = not names and sides <= _MOST_PIPS
    return {"value": face, "name": name, "pips": face if has_pips else 0, "tags": [name]}


def places_of(keep: Sequence[int], roll: Sequence[int]) -> list[int]:
    """Return where in a roll the faces of a keep lie."""
    places: list[int] = []
    for face in keep:
        places.append(next(n for n, shown in enumerate(roll) if shown == face and n not in places))
    return places


@dataclass(frozen=True)
class Option:
    """A move, as it is made on the page: by selecting dice or a box, and pressing a button."""

    move: str
    button: str | None  # None for a move that is a button of its own
    label: str
    keep: Sequence[int] | None = None  # places among the turn's dice; None if any will do
    box: str | None = None
    detail: str = ""
    points: int = 0  # that it adds to the pot


@dataclass(frozen=True)
class TurnView:
    """The turn under way."""

    prompt: str
    pot: int | None = None
    aside: Sequence[Json] = ()  # dice that are out of play
    dice: Sequence[Json] = ()  # just rolled
    held: Sequence[int] = ()  # the places of the dice that are selected at first
    is_locked: bool = False  # whether that selection cannot be changed
    due: Sequence[Sequence[Json]] = ()  # for each die that is to be rolled, what it may show
    buttons: Sequence[str] = ("Roll", "Bank")
    options: Sequence[Option] = ()
    refused: Sequence[Option] = ()  # what a player might try; each `detail` says why not
    boxes: Sequence[Json] = ()  # of the mover's score card


@dataclass
class Event:
    """What a step did. One with a `headline` is news, such as a bust."""

    sentences: list[str]
    dice: Sequence[Json] = ()
    kept: Sequence[int] = ()
    pot: int | None = None
    headline: str = ""
    tone: str = ""
    is_roll: bool = False


@dataclass(frozen=True)
class Corrections:
    """What players may tell the page, besides rolls and moves."""

    scores: bool = False
    results: bool = False  # of a whole turn
    flood: bool = False
    busts: bool = False
    round: int | None = None  # the present one
    offer: str = ""  # the last bank in words, if it may be piggybacked on
    left: Sequence[str] = ()  # labels for the dice left by a bank, if those matter
    are_alike: bool = True


class Board(ABC):
    """One kind of game."""

    @abstractmethod
    def scores(self, moment: Moment) -> dict[int, int]:
        """Return the scores of those who play, by their numbers."""

    @abstractmethod
    def goal(self, moment: Moment) -> str:
        """Return in a few words how far the game goes."""

    @abstractmethod
    def turn(self, moments: Moments) -> TurnView:
        """Return the turn under way, in a game that is not over."""

    @abstractmethod
    def event(self, moments: Moments) -> Event | None:
        """Return what the last move or roll did, unless it is only a part of something."""

    @abstractmethod
    def standing(self, moment: Moment) -> str:
        """Return a position in words, without its dice."""

    @abstractmethod
    def how_to_play(self, moment: Moment) -> list[str]:
        """Return the rules, a sentence each."""

    def target(self, moment: Moment) -> int | None:
        """Return the score that the game is played to, if there is one."""
        return None

    def most_dice(self, moment: Moment) -> int:
        """Return how many dice the table needs room for."""
        return _USUAL_DICE

    def busts(self, moment: Moment) -> dict[int, int]:
        """Return each player's busts in a row, if the rules count them."""
        return {}

    def notes(self, moment: Moment) -> list[str]:
        """Return what the mover should bear in mind."""
        return []

    def corrections(self, moment: Moment) -> Corrections:
        """Return what can be told or corrected."""
        return Corrections()

    def sheet(self, moments: Moments) -> list[Json] | None:
        """Return the rows of the score sheet, if the game has a sheet of its own."""
        return None

    def steps(self, moment: Moment, step: Step | None) -> list[Step | None]:
        """Return the steps of the record for one of the page's. None rolls simulated dice."""
        return [step]

    def is_within_step(self, moment: Moment) -> bool:
        """Return whether a moment lies between such steps."""
        return False
