"""What a roll is worth: the keeps that it allows, and the points of each."""

from collections.abc import Iterator
from math import gcd

from oddsmith.model.dice import subsets
from oddsmith.race import keys
from oddsmith.race.keys import Dice
from oddsmith.race.rules import RaceRules


class Scorer:
    """Scores rolls by one race's `[points]`, `[lose]`, `keep` and `nothing`."""

    def __init__(self, rules: RaceRules) -> None:
        self._rules = rules
        self.combinations: dict[Dice, int] = {}
        """The points of every set of dice that scores as one combination."""
        self.key_of: dict[Dice, str] = {}
        """The `[points]` key that gives each combination its points."""
        # Digits come last, since they override letters.
        for key in sorted(rules.points, key=str.isdigit):
            for dice, points in self._named_by(key).items():
                self.combinations[dice], self.key_of[dice] = points, key
                if not points:
                    del self.combinations[dice], self.key_of[dice]
        _, penalty, floor = rules.streak_in_force
        self.unit = gcd(*self.combinations.values(), rules.nothing, penalty, floor)
        """Every pot and score is a multiple of this."""
        self._faces = {face for dice in self.combinations for face in dice}
        self._keeps: dict[Dice, dict[Dice, int]] = {}
        self._best_split: dict[Dice, int] = {}

    def _named_by(self, key: str) -> dict[Dice, int]:
        worth, named = self._rules.points[key], dict[Dice, int]()
        for first, dice in keys.named_dice(key, self._rules.possible_faces):
            points = worth if isinstance(worth, int) else worth[first - 1]
            named[dice] = max(points, named.get(dice, 0))  # either pair of AABB may be the A
        return named

    def floods(self, roll: Dice) -> bool:
        """Return whether a roll loses the score as well as the pot."""
        return self._loses(roll, "score")

    def is_lost(self, roll: Dice) -> bool:
        """Return whether a roll matches a `[lose]` entry of either kind."""
        return self.floods(roll) or self._loses(roll, "turn")

    def _loses(self, roll: Dice, what: str) -> bool:
        return any(keys.loses(key, roll) for key, lost in self._rules.lose.items() if lost == what)

    def points(self, dice: Dice) -> int:
        """Return the points of the best split of `dice` into combinations, or 0 if it has none."""
        if dice not in self._best_split:
            self._best_split[dice] = max(self._splits(dice), default=0)
        return self._best_split[dice]

    def _splits(self, dice: Dice) -> Iterator[int]:
        # Some combination must hold the first die, so trying only those finds every split.
        for others in subsets(dice[1:]):
            first = self.combinations.get(dice[:1] + others)
            if first:
                rest = _without(dice[1:], others)
                if not rest:
                    yield first
                elif self.points(rest):
                    yield first + self.points(rest)

    def keeps(self, roll: Dice) -> dict[Dice, int]:
        """Return every legal keep of a roll, with its points. A bust has none."""
        if roll not in self._keeps:
            self._keeps[roll] = {} if self.is_lost(roll) else self._find_keeps(roll)
        return self._keeps[roll]

    def _find_keeps(self, roll: Dice) -> dict[Dice, int]:
        useful = tuple(face for face in roll if face in self._faces)
        keeps = {dice: points for dice in subsets(useful) if (points := self.points(dice))}
        if not keeps and self._rules.nothing and len(roll) == self._rules.dice:
            return {roll: self._rules.nothing}
        if self._rules.keep == "all":
            most = max(map(len, keeps), default=0)
            return {dice: points for dice, points in keeps.items() if len(dice) == most}
        return keeps


def _without(dice: Dice, taken: Dice) -> Dice:
    rest = list(dice)
    for face in taken:
        rest.remove(face)
    return tuple(rest)
