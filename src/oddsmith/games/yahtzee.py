from oddsmith import Game, Pool, d, field, move, pool_field, rule, step, subsets

UPPER = ("ones", "twos", "threes", "fours", "fives", "sixes")
LOWER = (
    *("three of a kind", "four of a kind", "full house"),
    *("small straight", "large straight", "yahtzee", "chance"),
)


def points(dice: list[int], box: str, is_joker: bool) -> int:
    """Return what five dice score in a box."""
    counts = [dice.count(face) for face in range(1, 7)]
    if box in UPPER:
        return counts[UPPER.index(box)] * (UPPER.index(box) + 1)
    if box == "full house":
        return 25 * (is_joker or (2 in counts and 3 in counts))
    if box == "small straight":
        return 30 * (is_joker or all(counts[:4]) or all(counts[1:5]) or all(counts[2:]))
    if box == "large straight":
        return 40 * (is_joker or all(counts[:5]) or all(counts[1:]))
    if box == "yahtzee":
        return 50 * (5 in counts)
    needed = 3 if box == "three of a kind" else 4 if box == "four of a kind" else 1
    return sum(dice) * (max(counts) >= needed)


class Yahtzee(Game):
    """Roll five dice up to three times, and score them in one of 13 boxes. Aim for the most points.

    63 in the upper boxes earns 35 more. Once the yahtzee box is filled, another Yahtzee is a joker,
    and earns 100 if that box holds 50. With joker=forced it must go in its own upper box if that is
    open, or else in a lower one. With joker=free it may go anywhere. With joker=off it is a roll
    like any other.

    `rolls` is how many are left, `upper` is the total of the upper boxes, up to 63, and `fifty`
    says whether the yahtzee box holds 50.
    """

    joker = rule("forced", choices=["forced", "free", "off"])
    dice: Pool = pool_field(5)
    rolls: int = 3
    upper: int
    fifty: bool
    open: set[str] = field(UPPER + LOWER, choices=UPPER + LOWER)

    def start(self) -> None:
        self.then(self.roll)

    @step
    def roll(self) -> None:
        self.dice += self.pool(5 - len(self.dice), d(6))
        self.rolls -= 1

    def keeps(self) -> list[tuple[int, ...]]:
        return subsets(self.dice)[:-1] if self.rolls else []

    def is_extra(self) -> bool:
        return self.dice[0] == self.dice[4] and self.joker != "off" and "yahtzee" not in self.open

    def boxes(self) -> list[str]:
        if self.is_extra() and self.joker == "forced":
            if UPPER[self.dice[0] - 1] in self.open:
                return [UPPER[self.dice[0] - 1]]
            if any(box in self.open for box in LOWER):
                return [box for box in LOWER if box in self.open]
        return [box for box in UPPER + LOWER if box in self.open]

    @move(box=boxes)
    def score(self, box: str) -> None:
        is_extra = self.is_extra()
        scored = points(self.dice, box, is_extra and UPPER[self.dice[0] - 1] not in self.open)
        self.gain(scored + 100 * is_extra * self.fifty)
        if box in UPPER:
            self.gain(35 * (self.upper < 63) * (self.upper + scored >= 63))
            self.upper = min(self.upper + scored, 63)
        if box == "yahtzee" and self.joker != "off":
            self.fifty = scored > 0
        self.open.remove(box)
        self.dice, self.rolls = [], 3
        if self.open:
            self.then(self.roll)
        else:
            self.end()

    @move(kept=keeps)
    def keep(self, kept: tuple[int, ...]) -> None:
        self.dice = list(kept)
        self.then(self.roll)
