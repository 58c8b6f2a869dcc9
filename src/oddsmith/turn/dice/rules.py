"""The rules of a turn of dice: what is rolled, and what it scores."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from oddsmith.turn.dice.hands import Hands, Weights

Points = int | tuple[int, ...]  # one amount, or one for each face of the key's first letter


@dataclass(frozen=True, kw_only=True)
class DiceRules:
    """The keys of a rule file that act within a turn, with their defaults."""

    dice: int
    weights: Weights | tuple[Weights, ...] = (1,) * 6
    faces: tuple[str, ...] = ()  # their names, if they have any
    keep: str = "any"
    hot_dice: str = "optional"
    nothing: int = 0
    add_on: int | str = "off"  # or "set", or an amount
    last_pair: int | str = "off"  # or an amount
    wild: int | str = "off"  # or a face
    neutral: tuple[int, ...] = ()  # faces
    roll_after: tuple[str, ...] = ()  # keys, as in `points`
    instant_win: tuple[str, ...] = ()  # keys, as in `points`
    hot_dice_bonus: int = 0
    points: Mapping[str, Points] = field(default_factory=dict, hash=False)
    lose: Mapping[str, str] = field(default_factory=dict, hash=False)

    @property
    def weights_by_die(self) -> tuple[Weights, ...]:
        """The weights of each die."""
        return self.weights if isinstance(self.weights[0], tuple) else (self.weights,) * self.dice

    @cached_property
    def hands(self) -> Hands:
        """The sets of dice that a player can have left to roll."""
        return Hands(self.weights_by_die)

    @property
    def sides(self) -> int:
        """The number of sides on a die."""
        return len(self.weights_by_die[0])

    @cached_property
    def possible_faces(self) -> list[int]:
        """The faces that can come up."""
        by_face = zip(*self.weights_by_die, strict=True)
        return [face for face, by_die in enumerate(by_face, 1) if any(by_die)]
