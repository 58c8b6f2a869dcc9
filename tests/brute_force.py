"""A slow, plain solver of races that shares no code with Oddsmith.

It throws ordered dice, scores by trying every split, and iterates over every position until
nothing changes. Amounts are counted in ones. Pots are held to `cap`, which must be so large that
a turn all but never gets there.
"""

from collections import Counter
from functools import cache
from itertools import combinations, product
from math import prod

import numpy as np

DEFAULTS = {
    "target": 0,
    "weights": [1] * 6,
    "opening": 0,
    "min_bank": 0,
    "final_round": False,
    "piggyback": "off",
    "keep": "any",
    "lose": {},
    "tie": "first",
    "hot_dice": "optional",
    "finish": "reach",
    "nothing": 0,
    "streak": {},
}


class BruteForce:
    def __init__(self, rules, cap):
        vars(self).update(DEFAULTS | rules)
        self.rules, self.cap = rules, cap
        self.pots = np.arange(cap + 1)
        self.split = cache(self._split)
        self.gathers = cache(self._gathers)
        self.exact = self.finish == "exact"
        self.counts = self.streak.get("busts", 1)
        self.lowest = min(self.streak.get("floor", 0), 0)
        # Negative scores come last, so that a score is its own index.
        self.scores = [*range(self.target), *range(self.lowest, 0)]
        self.rolls = {left: self._rolls(left) for left in range(1, self.dice + 1)}

    def combination(self, dice):
        digits = "".join(map(str, sorted(dice)))
        for key, points in self.points.items():
            if "".join(sorted(key)) == digits:
                return points
        best, counts = 0, Counter(dice)
        for key, points in self.points.items():
            if key.isalpha() and sorted(Counter(key).values()) == sorted(counts.values()):
                for face in (face for face in counts if counts[face] == key.count(key[0])):
                    best = max(best, points if isinstance(points, int) else points[face - 1])
        return best

    def _split(self, dice):
        best = self.combination(dice)
        for size in range(1, len(dice)):
            for part in combinations(dice, size):
                rest = tuple((Counter(dice) - Counter(part)).elements())
                if self.split(part) and self.split(rest):
                    best = max(best, self.split(part) + self.split(rest))
        return best

    def loss(self, roll):
        lost = set()
        for key, what in self.lose.items():
            count, wanted = roll.count(int(key[0])), key.count(key[0])
            if count == wanted or (count > wanted and "+" in key):
                lost.add(what)
        return "score" if "score" in lost else "turn" if "turn" in lost else None

    def keeps(self, roll):
        if self.loss(roll):
            return {}
        subsets = {k for n in range(len(roll)) for k in combinations(sorted(roll), n + 1)}
        keeps = {keep: self.split(keep) for keep in subsets if self.split(keep)}
        if not keeps and self.nothing and len(roll) == self.dice:
            return {tuple(sorted(roll)): self.nothing}
        most = max(map(len, keeps), default=0)
        return {keep: p for keep, p in keeps.items() if self.keep == "any" or len(keep) == most}

    def _rolls(self, left):
        """The chance of each (floods, set of (points, dice left))."""
        chances = Counter()
        for roll in product(range(1, len(self.weights) + 1), repeat=left):
            chance = prod(self.weights[face - 1] / sum(self.weights) for face in roll)
            options = {(p, left - len(k) or self.dice) for k, p in self.keeps(roll).items()}
            chances[self.loss(roll) == "score", frozenset(options)] += chance
        return +chances

    def lost(self, score, busts, floods):
        """The busts in a row and the score after a bust."""
        score = 0 if floods and score > 0 else score
        if not self.streak or busts + 1 < self.streak["busts"]:
            return busts + bool(self.streak), score
        floor = self.streak.get("floor", 0)
        return 0, score if score < floor else max(floor, score - self.streak["penalty"])

    def all_lost(self, floods):
        """The same as two arrays, by busts and score."""
        lost = [[self.lost(s, busts, floods) for s in self.scores] for busts in range(self.counts)]
        return tuple(np.moveaxis(lost, -1, 0))

    def least(self, score):
        return max(1, self.min_bank, self.opening if score <= 0 else 0)

    def fits(self, score, pot):
        return not self.exact or score + pot <= self.target

    def may_bank(self, score, pot, left):
        if self.exact and score + pot >= self.target:
            return score + pot == self.target
        if self.exact and self.target - score - pot < self.min_bank:
            return False
        return pot >= self.least(score) and not (left == self.dice and self.hot_dice == "forced")

    def takes(self, score, passed):
        on_board = score > 0 or self.opening == 0
        allowed = self.piggyback == "anyone" or (self.piggyback == "on-board" and on_board)
        return allowed and self.fits(score, passed + 1)

    def result(self, lead):
        return 1 if lead > 0 else 0.5 if lead == 0 and self.tie == "split" else 0

    def _gathers(self, behind, short, left):
        """The worth of rolling in a last turn, so far `behind` and so `short` of a legal bank."""
        total, again = 0, 0
        for (_, options), chance in self.rolls[left].items():
            best = 0
            for points, n in options:
                state = max(behind - points, -1), max(short - points, 0), n
                may_bank = not state[1] and not (n == self.dice and self.hot_dice == "forced")
                if may_bank and state[0] < 0:
                    best = 1
                elif state == (behind, short, left) and len(options) == 1:
                    again += chance  # forced hot dice, with enough in the pot already
                elif state[:2] != (behind, short) or n < left or left < self.dice == n:
                    best = max(best, self.result(-state[0]) * may_bank, self.gathers(*state))
            total += chance * best
        return total / (1 - again)

    def last_turn(self, score, mark, pot, left):
        return self.gathers(max(mark - score - pot, -1), max(self.least(score) - pot, 0), left)

    def roll_once(self, rolling, bank, bust, flood, fits=True):
        """One step of iteration on arrays whose last two axes are the dice left and the pot."""
        worth, new = np.where(fits, np.maximum(rolling, bank), -np.inf), np.zeros_like(rolling)
        for left, rolls in self.rolls.items():
            for (floods, options), chance in rolls.items():
                after = [worth[..., n, np.minimum(self.pots + p, self.cap)] for p, n in options]
                best = np.max(after, axis=0) if after else -np.inf
                lost = np.asarray(flood if floods else bust)[..., None]
                new[..., left, :] += chance * np.where(best == -np.inf, lost, best)
        return new

    def masks(self, scores):
        """Return whether a pot may be made, and whether banked, by score, left and pot."""
        lefts = range(self.dice + 1)
        fits = [[[self.fits(s, p) for p in self.pots]] for s in scores]
        legal = [[[self.may_bank(s, p, n) for p in self.pots] for n in lefts] for s in scores]
        return np.array(fits), np.array(legal)

    def win(self, most_steps=20_000):
        """Return (rolling, bank)[side, busts, score, their busts, their score, left, pot].

        The sides start at 0 and at 1.
        """
        target, dice, scores = self.target, self.dice, self.scores
        player = self.counts, len(scores)
        shape = (2, *player, *player, dice + 1, self.cap + 1)
        rolling, bank = np.zeros(shape), np.ones(shape)
        rolling[1] = 1
        fits, legal = (mask[:, None, None] for mask in self.masks(scores))
        for need in range(len(scores) + 2 * self.cap):
            self.gathers(need, 0, dice)  # from small needs up, to keep the recursion shallow
        for score, other, left, pot in product(scores, scores, range(1, dice + 1), self.pots):
            if self.final_round and score + pot >= target:
                starts = [(0, dice), (pot, left)][: 1 + self.takes(other, pot)]
                caught = max(self.last_turn(other, score + pot, *start) for start in starts)
                bank[:, :, score, :, other, left, pot] = 1 - caught
        takes = np.array([[[self.takes(s, pot)] for s in scores] for pot in range(len(scores))])
        lost = self.all_lost(False), self.all_lost(True)

        def step(rolling):
            theirs = np.moveaxis(rolling[::-1], (3, 4), (1, 2))  # indexed like mine
            fresh = theirs[..., dice, 0]
            for score in scores:
                for pot in range(1, target - score):
                    taken = theirs[:, :1, score + pot, ..., pot] * takes[pot]
                    reply = np.maximum(fresh[:, :1, score + pot, ..., None], taken)
                    bank[:, :, score, ..., pot] = 1 - reply
            losses = (1 - fresh[:, busts, left_with] for busts, left_with in lost)
            return self.roll_once(rolling, np.where(legal, bank, -np.inf), *losses, fits)

        return iterate(step, rolling, most_steps), bank

    def turns(self):
        """Return (rolling, bank)[busts, score, left, pot], as minus the turns after this one."""
        shape = (self.counts, len(self.scores), self.dice + 1, self.cap + 1)
        bank, (fits, legal) = np.zeros(shape), self.masks(self.scores)
        lost = self.all_lost(False), self.all_lost(True)

        def step(rolling):
            starts = rolling[:, :, self.dice, 0] - 1
            for score in self.scores:
                bank[:, score, :, : self.target - score] = starts[0, range(score, self.target)]
            banks = np.where(legal, bank, -np.inf)
            return self.roll_once(rolling, banks, starts[lost[0]], starts[lost[1]], fits)

        return iterate(step, np.zeros(shape)), bank

    def one_turn(self, score, busts=0):
        """Return (rolling, bank)[left, pot], as the expected change in score."""
        self.exact = False  # the target plays no part
        bank = np.where(self.masks([score])[1][0], self.pots, -np.inf)
        losses = [self.lost(score, busts, floods)[1] - score for floods in (False, True)]
        return iterate(lambda r: self.roll_once(r, bank, *losses), np.zeros(bank.shape)), bank


def iterate(step, values, most_steps=20_000):
    for _ in range(most_steps):
        values, before = step(values), values
        if np.abs(values - before).max() <= 4e-16 * np.abs(values).max():
            return values
    raise TimeoutError("the brute force did not settle")
