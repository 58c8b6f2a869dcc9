"""Every roll of every hand with its keeps, straight from the scorer, and the throwing of dice.

None of this goes through the solver's classes of rolls, which makes simulation a check on them.
"""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from oddsmith.graph.matches.randomness import share
from oddsmith.race.hands import Numbers
from oddsmith.race.keys import Dice
from oddsmith.race.play import PlayableRace
from oddsmith.race.solver.plan import Floats, Integers
from oddsmith.store.kernels import inlined

FIRST_KEEP, END_KEEP, IS_FLOOD = range(3)  # the columns of `Book.rolls`
POINTS, HAND = range(2)  # the columns of `Book.keeps`


class Book(NamedTuple):
    """Rolls as kernels see them. Roll 0 is of no dice, and amounts are in the game's unit."""

    counts: Integers  # by hand: how many dice it has
    kinds: Integers  # by hand: the kind of each die
    limits: Floats  # by kind and face: the chance of that face or a lower one
    is_fair: bool
    joined: Integers  # by roll, kind and face: the roll with that die added
    first_rolls: Integers  # by hand, and one more
    chances: Floats  # by roll, for evaluation only
    rolls: Integers
    keeps: Integers  # a roll's are ordered by most points, then most dice left


class Roll(NamedTuple):
    """A roll as people see it. Each keep is its faces, and which dice show them."""

    dice: Numbers
    faces: Dice
    keeps: list[tuple[Dice, Numbers]]


def write_book(race: PlayableRace) -> tuple[Book, list[Roll]]:
    """Return the rolls of a race in both forms."""
    hands, scorer = race.hands, race.scorer
    kinds = [hands.number((die,)) for die in hands.all]
    kind_of = {die: sorted(set(kinds)).index(kind) for die, kind in enumerate(kinds, 1)}
    weights = {kind_of[die]: each for die, each in enumerate(race.weights_by_die, 1)}
    shown, rolls, keeps = [Roll((), (), [])], [(0, 0, 0)], list[tuple[int, int]]()
    numbers, chances, first_rolls = {tuple[tuple[int, int], ...](): 0}, [0.0], [1]
    in_hand = np.zeros((hands.count, race.dice), np.int64)
    for hand in range(hands.count):
        ways = []
        for dice, faces, _, weight in hands.rolls(hand):
            ordered = tuple(sorted(faces))
            options = sorted(
                (points // scorer.unit, len(left), hands.number(left), keep, taken)
                for keep, points in scorer.keeps(ordered).items()
                for taken in hands.takings(dice, faces, keep)
                for left in [hands.left(dice, taken)]
            )[::-1]
            rolls.append((len(keeps), len(keeps) + len(options), scorer.floods(ordered)))
            keeps += [(points, left) for points, _, left, _, _ in options]
            numbers[tuple(zip(map(kind_of.__getitem__, dice), faces, strict=True))] = len(shown)
            shown.append(Roll(dice, faces, [option[3:] for option in options]))
            ways.append(weight)
        in_hand[hand, : len(dice)] = [kind_of[die] for die in dice]
        total = sum(ways)
        chances += [weight / total for weight in ways]
        first_rolls.append(len(shown))

    joined = np.zeros((len(shown), len(weights), race.sides), np.int32)
    for thrown, number in numbers.items():
        for place, (kind, face) in enumerate(thrown):
            joined[numbers[thrown[:place] + thrown[place + 1 :]], kind, face - 1] = number
    book = Book(
        counts=np.array([len(hands.dice(hand)) for hand in range(hands.count)]),
        kinds=in_hand,
        limits=np.array(
            [[up_to / sum(w) for up_to in accumulate(w)] for _, w in sorted(weights.items())]
        ),
        is_fair=all(len(set(each)) == 1 for each in weights.values()),
        joined=joined,  # type: ignore[arg-type]
        first_rolls=np.array(first_rolls),
        chances=np.array(chances),
        rolls=np.array(rolls),
        keeps=np.array(keeps),
    )
    return book, shown


@inlined
def throw(book: Book, hand: int, count: int) -> int:
    """Throw each die of a hand, using the draws from `count` on, and return the roll."""
    roll, held = np.uintp(0), np.uintp(hand)
    for die in range(book.counts[held]):
        kind, drawn = np.uintp(book.kinds[held, np.uintp(die)]), share(count + die)
        face = int(drawn * book.limits.shape[1]) if book.is_fair else 0
        while not book.is_fair and drawn >= book.limits[kind, face]:
            face += 1
        roll = np.uintp(book.joined[roll, kind, np.uintp(face)])
    return np.intp(roll)  # type: ignore[return-value]
