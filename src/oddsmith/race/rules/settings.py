"""The rules of a race, as a rule file gives them once it is read and checked."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

from oddsmith.model.goal import EQUAL_TURNS, MOST_PLAYERS, Goal
from oddsmith.turn.dice.rules import DiceRules

# These keys are shown first. The rest follow in the order of the dataclass's fields.
_FIRST_KEYS = (
    *("name", "players", "dice", "weights", "faces", "target", "rounds", "opening", "min_bank"),
    *("final_round", "tie", "piggyback", "keep", "hot_dice", "finish"),
)

WHOLE_SCORE = 1 << 50  # the amount of `penalty = "score"`, which is more than any score


class Streak(NamedTuple):
    """The last of so many busts in a row costs a penalty, which stops at a floor."""

    busts: int = 0
    penalty: int = 0
    floor: int = 0

    @property
    def lowest_score(self) -> int:
        """The lowest score that anyone can have."""
        return min(self.floor, 0)

    @property
    def amounts(self) -> tuple[int, ...]:
        """The amounts that scores are made of, besides points."""
        return (self.floor,) if self.penalty == WHOLE_SCORE else (self.penalty, self.floor)


@dataclass(frozen=True, kw_only=True)
class RaceRules(DiceRules, Goal):
    """The keys of a rule file, with their defaults. Amounts are in points.

    `weights`, and all that follows from them, are for a seat with no dice of its own: see `seated`.
    """

    name: str
    piggyback: str = "off"
    finish: str = "reach"
    streak: Mapping[str, Any] = field(default_factory=dict, hash=False)
    player: Mapping[str, Any] = field(default_factory=dict, hash=False)  # by seat, from "1"

    @property
    def streak_in_force(self) -> Streak:
        """The `[streak]` table, with nothing in it if it is turned off."""
        if not self.streak.get("busts"):
            return Streak()
        if self.streak["penalty"] == "score":  # nobody can lose more than they have
            return Streak(self.streak["busts"], WHOLE_SCORE, max(self.streak.get("floor", 0), 0))
        return Streak(**self.streak)

    def seated(self, seat: int) -> Self:
        """Return the rules for one seat, with `weights` set to that seat's own dice."""
        if not self.player:
            return self
        usual = {"weights": self.weights}
        every = {str(n): self.player.get(str(n), usual) for n in range(1, MOST_PLAYERS + 1)}
        return replace(self, weights=every[str(seat + 1)]["weights"], player=every)

    @property
    def every_seat(self) -> list[Self]:
        """The `seated` rules, once for each different set of dice."""
        seated = map(self.seated, range(MOST_PLAYERS))
        return list({rules.weights: rules for rules in seated}.values())

    @property
    def has_seats(self) -> bool:
        """Whether it matters where the mover sits."""
        return bool(self.player or self.rounds or self.final_round == EQUAL_TURNS)

    @cached_property
    def possible_faces(self) -> list[int]:
        """The faces that can come up for any player."""
        own = [DiceRules(dice=self.dice, **dice).possible_faces for dice in self.player.values()]
        return sorted(set(super().possible_faces).union(*own))

    def settings(self) -> dict[str, Any]:
        """Return every rule by the name of its key."""
        keys = [*_FIRST_KEYS, *(rule.name for rule in fields(RaceRules))]
        settings = {key: getattr(self, key) for key in keys}
        return {key: value for key, value in settings.items() if key != "target" or value}
