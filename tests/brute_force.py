"""A slow, plain solver of races that shares no code with Oddsmith.

It throws ordered dice, scores by trying every split, and iterates over every position until
nothing changes. Amounts are counted in ones. Pots are held to `cap`, which must be so large that
a turn all but never gets there.

A hand is the number of dice left and the dice of the sets that are down. Hands are numbered, and
one with no sets has its number of dice.
"""

from collections import Counter
from functools import cache, cached_property, partial, reduce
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
    "add_on": "off",
    "last_pair": "off",
    "wild": "off",
    "neutral": [],
    "roll_after": [],
    "instant_win": [],
    "hot_dice_bonus": 0,
    "rounds": 0,
    "player": {},
}


class BruteForce:
    def __init__(self, rules, cap):
        vars(self).update(DEFAULTS | rules)
        self.rules, self.cap = rules, cap
        self.pots = np.arange(cap + 1)
        self._won = None
        self.split = cache(self._split)
        self.contains = cache(self._contains)
        self.gathers = cache(self._gathers)
        self.all_faces = range(1, len(self.weights) + 1)
        self.exact = self.finish == "exact"
        self.counts = self.streak.get("busts", 1)
        self.lowest = min(self.streak.get("floor", 0), 0)
        # Negative scores come last, so that a score is its own index.
        self.scores = [*range(self.target), *range(self.lowest, 0)]
        self.hands = [(left, ()) for left in range(self.dice + 1)]
        self.rolls = []
        for hand in self.hands:  # which grows as keeps make sets
            self.rolls.append(self._rolls(*hand))
        self.lefts = [left for left, _ in self.hands]

    def changed(self, **changes):
        return BruteForce(self.rules | changes, self.cap)

    @cached_property
    def cut_short(self):
        """These rules with pots held to a little past the target."""
        return BruteForce(self.rules, len(self.scores) + 5)

    def seats(self):
        """Return the rules as each of two seats rolls by them, or only once if they roll alike."""
        own = [self.player.get(seat, {}) for seat in ("1", "2")]
        return [self.changed(**dice, player={}) for dice in own] if self.player else [self]

    def for_points(self):
        """Return these rules without those that only end the game."""
        return self.changed(finish="reach", instant_win=[])

    def readings(self, dice):
        """Return all that some dice may stand for in one combination."""
        if len(dice) == 1:
            return [dice]
        return product(*(self.all_faces if face == self.wild else [face] for face in dice))

    def first_faces(self, key, dice):
        """Return the faces of a key's first letter or digit with which it names just these dice."""
        if key.isdigit():
            return [int(key[0])] if sorted(map(int, key)) == sorted(dice) else []
        counts = Counter(dice)
        if self.wild in counts or sorted(Counter(key).values()) != sorted(counts.values()):
            return []
        return [face for face in counts if counts[face] == key.count(key[0])]

    def _contains(self, key, dice):
        parts = set(combinations(dice, len(key)))
        return any(self.first_faces(key, read) for part in parts for read in self.readings(part))

    def combination(self, dice):
        best = 0
        for key, points in self.points.items():
            for face in self.first_faces(key, dice):
                if key.isdigit():
                    return points
                best = max(best, points if isinstance(points, int) else points[face - 1])
        return best

    def _split(self, dice):
        best = max(map(self.combination, {tuple(sorted(read)) for read in self.readings(dice)}))
        for size in range(1, len(dice)):
            for part in set(combinations(dice, size)):
                rest = tuple((Counter(dice) - Counter(part)).elements())
                if self.split(part) and self.split(rest):
                    best = max(best, self.split(part) + self.split(rest))
        return best

    def addition(self, face, down, more):
        """The points of adding `more` dice to a set of `down`."""
        if self.add_on == "set":
            return self.split((face,) * (down + more)) - self.split((face,) * down)
        return self.add_on * more

    def worth(self, keep, sets):
        """The points of the best reading of a keep, or 0 if it has none."""
        best = self.split(keep)
        for added in subsets(set(keep) & set(sets)):
            gains = [self.addition(face, sets.count(face), keep.count(face)) for face in added]
            if rest := tuple(face for face in keep if face not in added):
                gains.append(self.split(rest))
            if min(gains) > 0:
                best = max(best, sum(gains))
        return best

    def ending(self, roll):
        """Return "win", or what a roll loses, or None if its keeps decide."""
        if any(self.contains(key, tuple(sorted(roll))) for key in self.instant_win):
            return "win"
        lost = set()
        for key, what in self.lose.items():
            count, wanted = roll.count(int(key[0])), key.count(key[0])
            if count == wanted or (count > wanted and "+" in key):
                lost.add(what)
        return "score" if "score" in lost else "turn" if "turn" in lost else None

    def keeps(self, roll, sets=()):
        """Return the points of each legal keep. That of a neutral roll is of no dice."""
        roll = tuple(sorted(roll))
        if self.ending(roll):
            return {}
        keeps = {keep: points for keep in subsets(roll) if (points := self.worth(keep, sets))}
        if self.last_pair != "off" and len(roll) == 2 and roll[0] == roll[1]:
            keeps[roll] = max(keeps.get(roll, 0), self.last_pair)
        if not keeps and self.nothing and len(roll) == self.dice:
            keeps[roll] = self.nothing
        if not keeps and set(roll) <= set(self.neutral):
            return {(): 0}
        if roll in keeps:
            keeps[roll] += self.hot_dice_bonus
            if self.hot_dice == "strict":
                return {roll: keeps[roll]}
        most = max(map(len, keeps), default=0)
        return {keep: p for keep, p in keeps.items() if self.keep == "any" or len(keep) == most}

    def options(self, roll, sets):
        """Return each keep's points, the hand it leaves, and whether `roll_after` bans a bank."""
        options = {}
        for keep, points in self.keeps(roll, sets).items():
            joined = [face for face in keep if face in sets or keep.count(face) >= 3]
            down = () if self.add_on == "off" else tuple(sorted([*sets, *joined]))
            hand = (self.dice, ()) if len(keep) == len(roll) else (len(roll) - len(keep), down)
            if hand not in self.hands:
                self.hands.append(hand)
            must_roll = any(self.contains(key, keep) for key in self.roll_after)
            options[keep] = points, self.hands.index(hand), must_roll
        return options

    def throws(self, left):
        """The chance of each sorted roll."""
        chances = Counter()
        for roll in product(self.all_faces, repeat=left):
            chances[tuple(sorted(roll))] += prod(self.weights[face - 1] for face in roll)
        return {roll: ways / sum(self.weights) ** left for roll, ways in chances.items()}

    def _rolls(self, left, sets):
        """The chance of each (ending, set of options). The ending holds if no option is legal."""
        chances = Counter()
        for roll, chance in self.throws(left).items() if left else ():
            options = frozenset(self.options(roll, sets).values())
            chances[self.ending(roll) or "turn", options] += chance
        return +chances

    def lost(self, score, busts, floods):
        """The busts in a row and the score after a bust."""
        score = 0 if floods and score > 0 else score
        if not self.streak or busts + 1 < self.streak["busts"]:
            return busts + bool(self.streak), score
        floor = self.streak.get("floor", 0)
        penalty = max(score, 0) if self.streak["penalty"] == "score" else self.streak["penalty"]
        return 0, score if score < floor else max(floor, score - penalty)

    def all_lost(self, floods):
        """The same as two arrays, by busts and score."""
        lost = [[self.lost(s, busts, floods) for s in self.scores] for busts in range(self.counts)]
        return tuple(np.moveaxis(lost, -1, 0))

    def least(self, score):
        return max(1, self.min_bank, self.opening if score <= 0 else 0)

    def fits(self, score, pot):
        return not self.exact or score + pot <= self.target

    def is_banned(self, hand, must_roll):
        return must_roll or (hand == self.dice and self.hot_dice != "optional")

    def may_bank(self, score, pot, hand, must_roll):
        if self.exact and score + pot >= self.target:
            return score + pot == self.target
        if self.exact and self.target - score - pot < self.min_bank:
            return False
        return pot >= self.least(score) and not self.is_banned(hand, must_roll)

    def takes(self, score, passed):
        on_board = score > 0 or self.opening == 0
        allowed = self.piggyback == "anyone" or (self.piggyback == "on-board" and on_board)
        return allowed and self.fits(score, passed + 1)

    def result(self, lead):
        return 1 if lead > 0 else 0.5 if lead == 0 and self.tie == "split" else 0

    def _gathers(self, behind, short):
        """The worth of rolling each hand in a last turn, so far `behind` and `short` of a bank."""
        known = np.zeros(len(self.hands))
        loops = []  # the rolls that may leave the player as far behind and as short
        for hand, rolls in enumerate(self.rolls):
            for (ending, options), chance in rolls.items():
                best = int(ending == "win")
                again = []
                for points, later, must_roll in options:
                    state = max(behind - points, -1), max(short - points, 0)
                    if not state[1] and not self.is_banned(later, must_roll):
                        best = max(best, self.result(-state[0]))
                    if state == (behind, short):
                        again.append(later)
                    else:
                        best = max(best, self.gathers(*state)[later])
                if again:
                    loops.append((hand, chance, best, again))
                else:
                    known[hand] += chance * best

        def step(values):
            new = known.copy()
            for hand, chance, best, again in loops:
                new[hand] += chance * max(best, *(values[later] for later in again))
            return new

        return iterate(step, known).tolist()

    def last_turn(self, score, mark, pot, hand):
        return self.gathers(max(mark - score - pot, -1), max(self.least(score) - pot, 0))[hand]

    def caught(self, score, mark, passed):
        """The chance of a last turn after a bank, by the banker's hand."""
        fresh = self.last_turn(score, mark, 0, self.dice)
        if not self.takes(score, passed):
            return np.array(fresh)
        return np.maximum(fresh, [self.last_turn(score, mark, passed, n) for n in self.lefts])

    def roll_once(self, rolling, bank, endings, fits, legal):
        """One step of iteration on arrays whose last two axes are the hand and the pot."""

        @cache
        def after(points, hand, must_roll):
            banked = np.where(legal[must_roll][..., hand, :], bank[..., hand, :], -np.inf)
            worth = np.where(fits, np.maximum(rolling[..., hand, :], banked), -np.inf)
            return worth.take(self.pots + points, axis=-1, mode="clip")

        new = np.zeros_like(rolling)
        for hand, rolls in enumerate(self.rolls):
            total = np.zeros_like(new[..., hand, :])
            for (ending, options), chance in rolls.items():
                worth = np.asarray(endings[ending])[..., None]
                if options:
                    best = reduce(np.maximum, (after(*option) for option in options))
                    worth = np.where(best == -np.inf, worth, best) if self.exact else best
                total += chance * worth
            new[..., hand, :] = total
        return new

    def masks(self, scores):
        """Return fits[score, pot], and may_bank[must roll][score, hand, pot]."""
        fits = np.array([[self.fits(score, pot) for pot in self.pots] for score in scores])
        legal = {}
        for must_roll in (False, True):
            cases = product(scores, range(len(self.hands)), range(self.cap + 1))
            may = [self.may_bank(score, pot, hand, must_roll) for score, hand, pot in cases]
            legal[must_roll] = np.reshape(may, (len(scores), len(self.hands), -1))
        return fits, legal

    def win(self, most_steps=20_000):
        """Return (rolling, bank)[seat, side, busts, score, their busts, their score, hand, pot].

        The sides start at 0 and at 1. See `seats`.
        """
        if self._won is None:
            self._won = self._win(most_steps)
        return self._won

    def _win(self, most_steps):
        target, dice, scores = self.target, self.dice, self.scores
        player = self.counts, len(scores)
        seats = self.seats()
        shape = (len(seats), 2, *player, *player, len(self.hands), self.cap + 1)
        rolling, bank = np.zeros(shape), np.ones(shape)
        rolling[:, 1] = 1
        fits, legal = self.masks(scores)
        fits = fits[:, None, None]
        legal = {must_roll: mask[:, None, None] for must_roll, mask in legal.items()}
        for banks, opponent in zip(bank, seats[::-1], strict=True) if self.final_round else ():
            for need in range(len(scores) + self.cap):
                opponent.gathers(need, 0)  # from small needs up, to keep the recursion shallow
            for score, other, pot in product(scores, scores, range(self.cap + 1)):
                if score + pot >= target:
                    caught = opponent.caught(other, score + pot, pot)
                    banks[:, :, score, :, other, :, pot] = 1 - caught
        takes = np.array([[[self.takes(s, pot)] for s in scores] for pot in range(len(scores))])
        lost = self.all_lost(False), self.all_lost(True)

        def step(rolling):
            return np.array(list(map(play, seats, rolling, rolling[::-1], bank)))

        def play(mover, rolling, theirs, bank):
            theirs = np.moveaxis(theirs[::-1], (3, 4), (1, 2))  # indexed like mine
            fresh = theirs[..., dice, 0]
            for score in scores:
                for pot in range(1, target - score):
                    taken = theirs[:, :1, score + pot, ..., pot][..., self.lefts] * takes[pot]
                    reply = np.maximum(fresh[:, :1, score + pot, ..., None], taken)
                    bank[:, :, score, ..., pot] = 1 - reply
            bust, flood = (1 - fresh[:, busts, left_with] for busts, left_with in lost)
            endings = {"turn": bust, "score": flood, "win": 1}
            return mover.roll_once(rolling, bank, endings, fits, legal)

        return iterate(step, rolling, most_steps), bank

    def in_rounds(self, players, top):
        """Return by turn (rolling, bank)[pot, hand, busts, score, their busts, their score].

        The values are chances of winning, or for one player final scores. Scores are indexed from
        the lowest, and held to `top`.
        """
        scores = np.arange(self.lowest, top + 1)
        theirs = scores if players == 2 else scores[:1]
        shape = self.counts, len(scores), self.counts ** (players - 1), len(theirs)
        ended = (np.sign(scores[:, None] - theirs) + 1) / 2 if players == 2 else scores[:, None]
        # What ending the turn is worth to the mover, with nothing passed on.
        after = np.broadcast_to(ended[None, :, None, :], shape).astype(float)
        takes = np.array([self.takes(score, 0) for score in theirs])
        least = np.array([self.least(score) for score in scores])[:, None, None]
        seats, solved = self.seats(), []
        for turn in reversed(range(players * self.rounds)):
            endings = {"win": 1}
            for ending, floods in (("turn", False), ("score", True)):
                lost = [[self.lost(s, n, floods) for s in scores] for n in range(self.counts)]
                busts, left_with = np.moveaxis(lost, -1, 0)
                endings[ending] = after[busts, left_with - self.lowest]
            bank = np.empty((self.cap + 1, len(self.hands), *shape))
            for pot in self.pots:
                banked = np.minimum(np.arange(len(scores)) + pot, len(scores) - 1)
                bank[pot] = after[0, banked]
                if players == 2 and solved and takes.any():
                    taken = solved[0][0][pot][self.lefts][:, :, :, 0, banked] * takes[:, None]
                    bank[pot] = np.minimum(bank[pot], 1 - np.moveaxis(taken, 3, 1)[:, None])
            legal = [np.where(pot >= least, bank[pot], -np.inf) for pot in self.pots]
            rolling = seats[turn % players % len(seats)].roll_down(np.array(legal), endings)
            solved.insert(0, (rolling, bank))
            after = rolling[0, self.dice]
            after = 1 - after.transpose(2, 3, 0, 1) if players == 2 else after
        return solved

    def roll_down(self, bank, endings):
        """Return rolling by pot and hand from the highest pot down, where `bank` is legal."""
        rolling = np.zeros_like(bank)

        def row(pot, guess):
            rolling[pot] = guess

            @cache
            def after(points, hand, must_roll):
                at = min(pot + points, self.cap), hand
                if self.is_banned(hand, must_roll):
                    return rolling[at]
                return np.maximum(rolling[at], bank[at])

            new = np.zeros_like(guess)
            for hand, rolls in enumerate(self.rolls):
                for (ending, options), chance in rolls.items():
                    worths = [after(*option) for option in options] or [endings[ending]]
                    new[hand] += chance * reduce(np.maximum, worths)
            return new

        for pot in self.pots[::-1]:
            rolling[pot] = row(pot, rolling[pot].copy())
            if pot == self.cap or self.neutral or self.last_pair == 0:  # a roll can gain nothing
                rolling[pot] = iterate(partial(row, pot), rolling[pot].copy())
        return rolling

    def turns(self):
        """Return (rolling, bank)[busts, score, hand, pot], as minus the turns after this one."""
        shape = (self.counts, len(self.scores), len(self.hands), self.cap + 1)
        bank, (fits, legal) = np.zeros(shape), self.masks(self.scores)
        lost = self.all_lost(False), self.all_lost(True)

        def step(rolling):
            starts = rolling[:, :, self.dice, 0] - 1
            for score in self.scores:
                bank[:, score, :, : self.target - score] = starts[0, range(score, self.target)]
            endings = {"turn": starts[lost[0]], "score": starts[lost[1]], "win": 0}
            return self.roll_once(rolling, bank, endings, fits, legal)

        return iterate(step, np.zeros(shape)), bank

    def one_turn(self, score, busts=0):
        """Return (rolling, bank)[hand, pot], as the expected change in score. See `for_points`."""
        bank = np.tile(self.pots.astype(float), (1, len(self.hands), 1))
        bust, flood = (self.lost(score, busts, floods)[1] - score for floods in (False, True))
        fits, legal = self.masks([score])

        def step(rolling):
            return self.roll_once(rolling, bank, {"turn": bust, "score": flood}, fits, legal)

        return iterate(step, np.zeros(bank.shape))[0], bank[0]


def subsets(dice):
    """Return every way to take one or more of some dice."""
    return {some for size in range(len(dice)) for some in combinations(sorted(dice), size + 1)}


def iterate(step, values, most_steps=20_000):
    for _ in range(most_steps):
        values, before = step(values), values
        if np.abs(values - before).max() <= 4e-16 * np.abs(values).max():
            return values
    raise TimeoutError("the brute force did not settle")
