"""One game twice: as people write Python, and in whole numbers and lists alone."""

import itertools
from collections import Counter
from enum import Enum
from fractions import Fraction

from oddsmith import Game, Pool, d, move, pool_field, rule, step

PAYS = {"five": 30, "four": 12, "full house": 8, "straight": 6, "three": 3}


class Bet(Enum):
    SAFE = 1
    BOLD = 2


def name_of(dice):
    match sorted(Counter(dice).values(), reverse=True):
        case [5]:
            return "five"
        case [4, _]:
            return "four"
        case [3, 2]:
            return "full house"
        case [3, *_]:
            return "three"
    return "straight" if all(b - a == 1 for a, b in itertools.pairwise(dice)) else "nothing"


class Natural(Game):
    """Build a bank over so many hands of poker dice. Its half is paid at the end."""

    hands = rule(40)
    left: int = hands
    bank: int
    dice: Pool = pool_field(5)

    def start(self):
        self.then(self.deal)

    @step
    def deal(self):
        self.dice += self.pool(5 - len(self.dice), d(6))

    @move(bet=Bet)
    def show(self, bet):
        pays = PAYS.get(name_of(self.dice), 0)
        change = pays if bet is Bet.SAFE else 2 * pays - max(self.dice, key=self.dice.count)
        self.bank = max(0, min(self.bank + change, 300))
        self.gain(Fraction(len(set(self.dice)), 10))
        self.dice, self.left = [], self.left - 1
        if self.left:
            self.then(self.deal)
        else:
            self.gain(self.bank / 2)
            self.end()


def pays_of(dice):
    counts = sorted([dice.count(face) for face in range(1, 7)])
    if counts[5] >= 4:
        return 30 if counts[5] == 5 else 12
    if counts[5] == 3:
        return 8 if counts[4] == 2 else 3
    return 6 if counts[5] == 1 and dice[4] - dice[0] == 4 else 0


class Dialect(Natural):
    @move(bet=range(2))
    def show(self, bet):
        pays, commonest, kinds = pays_of(self.dice), self.dice[0], 1
        for at in range(1, 5):
            kinds += self.dice[at] != self.dice[at - 1]
            if bet and self.dice.count(self.dice[at]) > self.dice.count(commonest):
                commonest = self.dice[at]
        self.bank = max(0, min(self.bank + (2 * pays - commonest if bet else pays), 300))
        self.gain(kinds, over=10)
        self.dice, self.left = [], self.left - 1
        if self.left:
            self.then(self.deal)
        else:
            self.gain(self.bank, over=2)
            self.end()
