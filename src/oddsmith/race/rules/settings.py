"""The rules of a race, as a rule file gives them once it is read and checked."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

from oddsmith.race.rules.hands import Hands, Weights

MOST_PLAYERS = 8
EQUAL_TURNS, REPEAT = "equal-turns", "repeat"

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
    target: int = 0  # which may be left out with `rounds`
    rounds: int = 0  # turns for each player; 0 to play to the target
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
    player: Mapping[str, Any] = field(default_factory=dict, hash=False)  # by seat, from "1"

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
        """The weights of each die, for a player who has no dice of their own. See `seated`."""
        return self.weights if isinstance(self.weights[0], tuple) else (self.weights,) * self.dice

    @cached_property
    def hands(self) -> Hands:
        """Which of those dice are alike."""
        return Hands(self.weights_by_die)

    def seated(self, seat: int) -> Self:
        """Return the rules as a seat rolls by them: its own dice are their `weights`."""
        if not self.player:
            return self
        usual = {"weights": self.weights}
        every = {str(n): self.player.get(str(n), usual) for n in range(1, MOST_PLAYERS + 1)}
        return replace(self, weights=every[str(seat + 1)]["weights"], player=every)

    @property
    def every_seat(self) -> list[Self]:
        """The rules as each seat rolls by them, once for each set of dice."""
        seated = map(self.seated, range(MOST_PLAYERS))
        return list({rules.weights: rules for rules in seated}.values())

    @property
    def has_seats(self) -> bool:
        """Whether it matters where the mover sits."""
        return bool(self.player or self.rounds or self.final_round == EQUAL_TURNS)

    @property
    def sides(self) -> int:
        """The number of sides on a die."""
        return len(self.weights_by_die[0])

    @cached_property
    def possible_faces(self) -> list[int]:
        """The faces that can come up for any player."""
        own = (replace(self, **dice) for dice in self.player.values())
        dice = [die for rules in (self, *own) for die in rules.weights_by_die]
        return [face for face, by_die in enumerate(zip(*dice, strict=True), 1) if any(by_die)]

    def settings(self) -> dict[str, Any]:
        """Return every rule by the name of its key."""
        settings = {rule.name: getattr(self, rule.name) for rule in fields(RaceRules)}
        return {key: value for key, value in settings.items() if key != "target" or value}
