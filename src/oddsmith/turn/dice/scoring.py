"""What a roll is worth: the keeps that it allows, and the points of each.

A combination is dice that score together, and a keep is the dice that a player sets aside from a
roll. With the rule `add_on`, three or more alike that were kept together are a set, which is "down"
for later dice of that face to join.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from math import gcd

from oddsmith.model.dice import subsets
from oddsmith.turn.dice import keys
from oddsmith.turn.dice.keys import Dice
from oddsmith.turn.dice.rules import DiceRules

BUSTS, FLOODS, WINS = "bust", "flood", "win"  # how a roll with no keep ends the turn
SET = 3  # how many dice of one face make a set


class Scorer:
    """Scores rolls by one race's rules. Rolls, keeps and sets are ascending tuples of faces."""

    def __init__(self, rules: DiceRules, other_amounts: Iterable[int] = ()) -> None:
        """`other_amounts`, such as a penalty, also change scores, so `unit` must divide them."""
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
        for dice, points, key in [(d, p, self.key_of[d]) for d, p in self.combinations.items()]:
            for with_wilds in keys.with_wilds(dice, rules.wild):
                if points > self.combinations.get(with_wilds, 0):
                    self.combinations[with_wilds], self.key_of[with_wilds] = points, key
        self._winning = self._matching(rules.instant_win)
        self._unconfirmed = self._matching(rules.roll_after)
        amounts = [rules.nothing, rules.hot_dice_bonus, rules.add_on, rules.last_pair]
        amounts += other_amounts
        self.unit = gcd(*self.combinations.values(), *(a for a in amounts if isinstance(a, int)))
        """Every pot and score is a multiple of this."""
        self._faces = {face for dice in self.combinations for face in dice}
        self._keeps: dict[tuple[Dice, Dice], dict[Dice, int]] = {}
        self._best_split: dict[Dice, int] = {}

    def _named_by(self, key: str) -> dict[Dice, int]:
        worth = self._rules.points[key]
        named = dict[Dice, int]()
        for first, dice in keys.named_dice(key, self._rules.possible_faces, self._rules.wild):
            points = worth if isinstance(worth, int) else worth[first - 1]
            named[dice] = max(points, named.get(dice, 0))  # either pair of AABB may be the A
        return named

    def _matching(self, patterns: Iterable[str]) -> set[Dice]:
        faces, wild = self._rules.possible_faces, self._rules.wild
        return {dice for key in patterns for _, dice in keys.ways_to_show(key, faces, wild)}

    def ending(self, roll: Dice) -> str:
        """Return how a roll that has no keep ends the turn."""
        if self.wins(roll):
            return WINS
        return FLOODS if self._loses(roll, "score") else BUSTS

    def wins(self, roll: Dice) -> bool:
        """Return whether a roll wins the game outright."""
        return _holds(roll, self._winning)

    def floods(self, roll: Dice) -> bool:
        """Return whether a roll loses the score as well as the pot."""
        return self.ending(roll) == FLOODS

    def is_lost(self, roll: Dice) -> bool:
        """Return whether a roll matches a `[lose]` entry of either kind."""
        return self._loses(roll, "score") or self._loses(roll, "turn")

    def _loses(self, roll: Dice, what: str) -> bool:
        return any(keys.loses(key, roll) for key, lost in self._rules.lose.items() if lost == what)

    def must_roll_after(self, keep: Dice) -> bool:
        """Return whether a keep has to be confirmed by another roll."""
        return _holds(keep, self._unconfirmed)

    def sets_after(self, sets: Dice, keep: Dice) -> Dice:
        """Return the sets that are down after a keep that leaves some dice."""
        if self._rules.add_on == "off":
            return ()
        joining = (face for face in keep if face in sets or keep.count(face) >= SET)
        return tuple(sorted((*sets, *joining)))

    def remembered(self, sets: Dice) -> Dice:
        """Return the sets as a stage records them: cut to three dice, if size does not matter."""
        return sets if self._rules.add_on == "set" else tuple(sorted([*set(sets)] * SET))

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

    def _points_beside(self, sets: Dice, dice: Dice) -> int:
        """Return the most points for a keep, where dice may be added to the sets that are down."""
        best = self.points(dice)
        for face, size in Counter(sets).items():
            if (added := dice.count(face)) and (gain := self._added(face, size, added)) > 0:
                rest = tuple(other for other in dice if other != face)
                if not rest:
                    best = max(best, gain)
                elif points := self._points_beside(sets, rest):
                    best = max(best, gain + points)
        return best

    def _added(self, face: int, size: int, added: int) -> int:
        """Return the points for adding dice to a set that has `size` dice of this face."""
        if isinstance(self._rules.add_on, int):
            return added * self._rules.add_on
        return self.points((face,) * (size + added)) - self.points((face,) * size)

    def keeps(self, roll: Dice, sets: Dice = ()) -> dict[Dice, int]:
        """Return every legal keep of a roll, with its points. A neutral roll keeps no dice."""
        if (roll, sets) not in self._keeps:
            ends_turn = self.wins(roll) or self.is_lost(roll)
            self._keeps[roll, sets] = {} if ends_turn else self._find_keeps(roll, sets)
        return self._keeps[roll, sets]

    def _find_keeps(self, roll: Dice, sets: Dice) -> dict[Dice, int]:
        rules = self._rules
        useful = tuple(face for face in roll if face in self._faces or face in sets)
        worth = partial(self._points_beside, sets) if sets else self.points
        keeps = {dice: points for dice in subsets(useful) if (points := worth(dice))}
        if isinstance(rules.last_pair, int) and len(roll) == 2 and roll[0] == roll[1]:
            keeps[roll] = max(keeps.get(roll, 0), rules.last_pair)
        if not keeps and rules.nothing and len(roll) == rules.dice:
            keeps[roll] = rules.nothing
        if not keeps:
            return {(): 0} if set(roll) <= set(rules.neutral) else {}
        if roll in keeps:
            keeps[roll] += rules.hot_dice_bonus
        if rules.keep == "all" or (rules.hot_dice == "strict" and roll in keeps):
            most = max(map(len, keeps))
            return {dice: points for dice, points in keeps.items() if len(dice) == most}
        return keeps


def _holds(dice: Dice, combinations: set[Dice]) -> bool:
    """Return whether some of the dice form one of the combinations."""
    return bool(combinations) and not combinations.isdisjoint(subsets(dice))


def _without(dice: Dice, taken: Dice) -> Dice:
    rest = list(dice)
    for face in taken:
        rest.remove(face)
    return tuple(rest)
