"""The rules of a race, as a rule file gives them once it is read and checked."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

MOST_PLAYERS = 8
EQUAL_TURNS, REPEAT = "equal-turns", "repeat"

Weights = tuple[int, ...]  # by face
Points = int | tuple[int, ...]  # one amount, or one for each face of the key's first letter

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
class RaceRules:
    """The keys of a rule file, with their defaults. Amounts are in points."""

    name: str
    players: int = 2
    dice: int
    weights: Weights | tuple[Weights, ...] = (1,) * 6
    faces: tuple[str, ...] = ()  # their names, if they have any
    target: int
    opening: int = 0
    min_bank: int = 0
    final_round: bool | str = False  # or `EQUAL_TURNS` or `REPEAT`
    tie: str = "first"
    piggyback: str = "off"
    keep: str = "any"
    hot_dice: str = "optional"
    finish: str = "reach"
    nothing: int = 0
    add_on: int | str = "off"  # or "set", or an amount
    last_pair: int | str = "off"  # or an amount
    wild: int | str = "off"  # or a face
    neutral: tuple[int, ...] = ()  # faces
    roll_after: tuple[str, ...] = ()  # keys, as in `points`
    instant_win: tuple[str, ...] = ()  # likewise
    hot_dice_bonus: int = 0
    points: Mapping[str, Points] = field(default_factory=dict, hash=False)
    lose: Mapping[str, str] = field(default_factory=dict, hash=False)
    streak: Mapping[str, Any] = field(default_factory=dict, hash=False)

    @property
    def streak_in_force(self) -> Streak:
        """The `[streak]` table, with nothing in it if it is turned off."""
        if not self.streak.get("busts"):
            return Streak()
        if self.streak["penalty"] == "score":  # nobody can lose more than they have
            return Streak(self.streak["busts"], WHOLE_SCORE, max(self.streak.get("floor", 0), 0))
        return Streak(**self.streak)

    @property
    def weights_by_die(self) -> tuple[Weights, ...]:
        """The weights of each die."""
        return self.weights if isinstance(self.weights[0], tuple) else (self.weights,) * self.dice

    @property
    def sides(self) -> int:
        """The number of sides on a die."""
        return len(self.weights_by_die[0])

    @property
    def possible_faces(self) -> list[int]:
        """The faces that can come up."""
        return [
            face
            for face, by_die in enumerate(zip(*self.weights_by_die, strict=True), 1)
            if any(by_die)
        ]

    def settings(self) -> dict[str, Any]:
        """Return every rule by the name of its key."""
        return {rule.name: getattr(self, rule.name) for rule in fields(RaceRules)}
