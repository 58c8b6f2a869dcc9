"""Compiling a race's dice and scoring into the table of its turn.

A stage is what a turn remembers besides the pot: the hand (which dice are left), whether the player
must roll, and any sets that later dice may be added to.
"""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from oddsmith.model.errors import BadInput, TooLarge
from oddsmith.model.text import dice_count
from oddsmith.turn.dice.face_names import written
from oddsmith.turn.dice.hands import Numbers
from oddsmith.turn.dice.keys import Dice
from oddsmith.turn.dice.rules import DiceRules
from oddsmith.turn.dice.scoring import BUSTS, FLOODS, WINS, Scorer
from oddsmith.turn.table import Choice, Outcome, Stage, TurnTable

MOST_STAGES = 2000


class Label(NamedTuple):
    """What a stage stands for."""

    hand: int
    must_roll: bool
    sets: Dice = ()  # as the scorer remembers them


class Keep(NamedTuple):
    """One way to keep from a roll, and the stage that follows. A neutral roll keeps no dice."""

    faces: Dice
    dice: Numbers  # which dice show them
    points: int
    after: Label


# The total weight of the rolls that give each ending, or each set of (points, next stage).
Rolled = Counter[str | frozenset[tuple[int, Label]]]


class Stages:
    """The stages that a race's turn can come to, numbered as in its `table`."""

    def __init__(self, rules: DiceRules, scorer: Scorer) -> None:
        self._rules = rules
        self._hands = rules.hands
        self._scorer = scorer
        rolled = self._explore()
        start = self._plain(rules.hands.count - 1)
        self.labels = sorted(rolled, key=lambda label: (label == start, label))
        self._numbers = {label: number for number, label in enumerate(self.labels)}
        self.table = TurnTable(tuple(self._stage(label, rolled[label]) for label in self.labels))

    def number(self, label: Label) -> int:
        """Return the number of a stage."""
        return self._numbers[label]

    def of(self, hand: Numbers, sets: Dice = ()) -> int:
        """Return the stage of rolling some dice with some sets down, or raise `BadInput`."""
        label = self._plain(self._hands.number(hand), self._scorer.remembered(sets))
        # Whether banking was forbidden makes no difference once the dice are rolled.
        for known in (label, label._replace(must_roll=True)):
            if known in self._numbers:
                return self._numbers[known]
        down = written(self._rules.faces, sets)
        raise BadInput(f"No turn has {down} down and {dice_count(len(hand))} in hand.")

    def dice(self, stage: int) -> Numbers:
        """Return the lowest-numbered dice that make up a stage's hand."""
        return self._hands.dice(self.labels[stage].hand)

    def keeps(self, dice: Numbers, roll: Dice, sets: Dice) -> Iterator[Keep]:
        """Yield the keeps of the faces that some dice show. Amounts are in points."""
        hands, scorer = self._hands, self._scorer
        hand = hands.number(dice)
        for kept, points in scorer.keeps(tuple(sorted(roll)), sets).items():
            is_hot = len(kept) == len(roll)
            later_sets = () if is_hot else scorer.remembered(scorer.sets_after(sets, kept))
            for taken in hands.takings(dice, roll, kept):
                left = hands.count - 1 if is_hot else hand - hands.number(taken) - 1
                after = self._plain(left, later_sets)
                if scorer.must_roll_after(kept):
                    after = after._replace(must_roll=True)
                yield Keep(kept, taken, points, after)

    def _plain(self, hand: int, sets: Dice = ()) -> Label:
        """Return the label of a hand when no keep is waiting to be confirmed by a roll."""
        is_forced = hand == self._hands.count - 1 and self._rules.hot_dice != "optional"
        return Label(hand, is_forced, sets)

    def _explore(self) -> dict[Label, Rolled]:
        """Return the rolls of every hand, and of each stage that those can lead to."""
        found = dict.fromkeys(map(self._plain, range(self._hands.count)), Rolled())
        waiting = list(found)
        known = dict[tuple[int, Dice], Rolled]()
        for label in waiting:
            if (key := (label.hand, label.sets)) not in known:
                known[key] = self._rolled(*key)
            found[label] = known[key]
            for keeps in known[key]:
                if not isinstance(keeps, str):
                    new = {after: Rolled() for _, after in keeps if after not in found}
                    found |= new
                    waiting += new
            if len(found) > max(MOST_STAGES, self._hands.count):
                raise TooLarge(
                    f"A turn of these rules has over {MOST_STAGES:,} stages. "
                    "Use fewer dice, sides or kinds of die, or turn add_on off."
                )
        return found

    def _rolled(self, hand: int, sets: Dice) -> Rolled:
        ways = Rolled()
        for dice, roll, _, weight in self._hands.rolls(hand):
            keeps = frozenset((keep.points, keep.after) for keep in self.keeps(dice, roll, sets))
            ways[keeps or self._scorer.ending(roll)] += weight
        return ways

    def _stage(self, label: Label, ways: Rolled) -> Stage:
        total = ways.total()
        unit = self._scorer.unit
        outcomes = [
            Outcome(
                Fraction(weight, total),
                tuple(sorted(Choice(points // unit, self._numbers[to]) for points, to in keeps)),
            )
            for keeps, weight in ways.items()
            if not isinstance(keeps, str)
        ]
        bust, flood, win = (Fraction(ways[ending], total) for ending in (BUSTS, FLOODS, WINS))
        passes = self._numbers[self._plain(label.hand)]
        return Stage(bust, flood, win, tuple(sorted(outcomes)), not label.must_roll, passes)
