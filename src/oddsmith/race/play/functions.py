"""Strategies that are Python functions: what they see of a race."""

from collections.abc import Sequence

from oddsmith.graph.matches.consulting import Entries
from oddsmith.race.play import choices
from oddsmith.race.play.rolls import Roll
from oddsmith.race.rules.moves import FRESH, PIGGYBACK, PlayableRace, RaceMove
from oddsmith.race.rules.position import RacePosition
from oddsmith.turn.dice.keys import Dice


class RaceQuestion:
    """What a function sees at any decision of a race."""

    def __init__(self, race: PlayableRace, view: Sequence[int]) -> None:
        self.rules = race
        self.target = race.terms.target
        self._view = view
        self._unit = race.unit

    @property
    def seat(self) -> int:
        """The mover's place in turn order, from 0."""
        return self._view[choices.SEAT]

    @property
    def round(self) -> int:
        """The round, from 0, in a game of so many rounds. Otherwise it is always 0."""
        return self._view[choices.ROUND]

    def _in_turn(self, position: RacePosition) -> RacePosition:
        """Return a position with the seat and the round, where the rules look at those."""
        if not self.rules.has_seats:
            return position
        return position._replace(seat=self.seat, round=self.round)

    @property
    def score(self) -> Sequence[int]:
        """The banked scores, the mover's first."""
        lowest = self.rules.streak_in_force.lowest_score
        return Entries(
            lambda n: lowest + self._view[choices.SCORES + n] * self._unit, self.rules.players
        )


class Question(RaceQuestion):
    """A decision with dice. After a roll, `pot` and `left` are as if the most points were kept."""

    def __init__(self, race: PlayableRace, shown: list[Roll], view: Sequence[int]) -> None:
        super().__init__(race, view)
        self._shown = shown

    @property
    def busts(self) -> Sequence[int]:
        """The busts in a row, the mover's first."""
        return Entries(lambda n: self._view[choices.BUSTS + n], self.rules.players)

    @property
    def pot(self) -> int:
        """What banking would add to the score."""
        return self._view[choices.POT] * self._unit

    @property
    def left(self) -> int:
        """How many dice would be rolled next."""
        return len(self.rules.stages.dice(self._view[choices.LEFT]))

    @property
    def passed(self) -> int:
        """The amount on offer if the question is whether to piggyback, and otherwise 0."""
        return self._view[choices.PASSED] * self._unit

    @property
    def may_bank(self) -> bool:
        """Whether banking is legal."""
        return bool(self._view[choices.MAY_BANK])

    @property
    def roll(self) -> Dice:
        """The faces just rolled."""
        return self._shown[self._view[choices.ROLL]].faces

    @property
    def sets(self) -> Dice:
        """The dice of the sets that were down before the roll."""
        return self._shown[self._view[choices.ROLL]].sets

    @property
    def position(self) -> RacePosition:
        """The position before any keep, as `advise` takes it."""
        score, busts = tuple(self.score), tuple(self.busts)
        if self.passed:
            hand = self.rules.stages.dice(self._view[choices.LEFT])
            return self._in_turn(RacePosition(score, busts, hand, passed=self.passed))
        return self._in_turn(self._rolled(score, busts))

    @property
    def moves(self) -> list[RaceMove]:
        """The legal moves, which depend on no other player's score."""
        if self.passed:
            return [FRESH, PIGGYBACK]
        seat = self.seat if self.rules.player else 0
        return self.rules.moves(self._rolled((self.score[0],), (0,))._replace(seat=seat))

    def _rolled(self, score: tuple[int, ...], busts: tuple[int, ...]) -> RacePosition:
        dice, faces, _, sets = self._shown[self._view[choices.ROLL]]
        pot = self._view[choices.POT_BEFORE] * self._unit
        return RacePosition(score, busts, dice, pot, faces, sets=sets)
