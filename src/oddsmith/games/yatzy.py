from oddsmith import Game, Pool, d, field, move, pool_field, step, subsets

UPPER = ("ones", "twos", "threes", "fours", "fives", "sixes")
LOWER = (
    *("one pair", "two pairs", "three of a kind", "four of a kind"),
    *("small straight", "large straight", "full house", "chance", "yatzy"),
)
ALIKE = {"one pair": 2, "three of a kind": 3, "four of a kind": 4}


def points(dice: list[int], box: str) -> int:
    """Return what five dice score in a box."""
    pairs = [face for face in range(1, 7) if dice.count(face) >= 2]
    if box in UPPER:
        return dice.count(UPPER.index(box) + 1) * (UPPER.index(box) + 1)
    if box in ALIKE:
        return ALIKE[box] * max([0, *(face for face in pairs if dice.count(face) >= ALIKE[box])])
    if box == "two pairs":
        return 2 * sum(pairs) * (len(pairs) == 2)
    if box == "yatzy":
        return 50 * (dice[0] == dice[4])
    fits = {
        "small straight": dice == [1, 2, 3, 4, 5],
        "large straight": dice == [2, 3, 4, 5, 6],
        "full house": len(pairs) == len(set(dice)) == 2,
        "chance": True,
    }
    return sum(dice) * fits[box]


class Yatzy(Game):
    """Roll five dice up to three times, and score them in one of 15 boxes. Aim for the most points.

    This is the Scandinavian game. 63 in the upper boxes earns 50 more, and there is no joker.

    `rolls` is how many are left, and `upper` is the total of the upper boxes, up to 63.
    """

    dice: Pool = pool_field(5)
    rolls: int = 3
    upper: int
    open: set[str] = field(UPPER + LOWER, choices=UPPER + LOWER)

    def start(self) -> None:
        self.then(self.roll)

    @step
    def roll(self) -> None:
        self.dice += self.pool(5 - len(self.dice), d(6))
        self.rolls -= 1

    @move(box=lambda g: g.open)
    def score(self, box: str) -> None:
        scored = points(self.dice, box)
        self.gain(scored)
        if box in UPPER:
            self.gain(50 * (self.upper < 63) * (self.upper + scored >= 63))
            self.upper = min(self.upper + scored, 63)
        self.open.remove(box)
        self.dice, self.rolls = [], 3
        if self.open:
            self.then(self.roll)
        else:
            self.end()

    @move(kept=lambda g: subsets(g.dice)[:-1] if g.rolls else [])
    def keep(self, kept: tuple[int, ...]) -> None:
        self.dice = list(kept)
        self.then(self.roll)
