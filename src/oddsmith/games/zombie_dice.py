from oddsmith import Die, Turn, field, move, rule, step

BRAIN, FOOTPRINTS, SHOTGUN = 1, 2, 3
DICE = [
    Die({BRAIN: 3, FOOTPRINTS: 2, SHOTGUN: 1}),
    Die({BRAIN: 2, FOOTPRINTS: 2, SHOTGUN: 2}),
    Die({BRAIN: 1, FOOTPRINTS: 2, SHOTGUN: 3}),
]
IN_ALL = [6, 4, 3]


class ZombieDice(Turn):
    """Roll three dice from a cup for brains, until you stop or are shot three times.

    Each field counts green, yellow and red dice, in that order. A die shows 1 for a brain, 2 for
    footprints and 3 for a shotgun.
    """

    target = rule(13)
    final_round = "equal-turns"
    tie = "split"
    cup: list[int] = IN_ALL
    feet: list[int] = field(length=3)
    shotguns: list[int] = field(length=3)

    @move
    def roll(self) -> None:
        """Roll the footprints again, with dice from the cup to make three."""
        if sum(self.cup) + sum(self.feet) < 3:  # the brains go back in, and still count
            self.cup = [IN_ALL[n] - self.feet[n] - self.shotguns[n] for n in range(3)]
        while sum(self.feet) < 3:
            colour = self.draw(self.cup)
            self.cup[colour] -= 1
            self.feet[colour] += 1
        self.then(self.throw_dice)

    @step
    def throw_dice(self) -> None:
        for colour in range(3):
            faces = self.pool(self.feet[colour], DICE[colour])
            self.gain(faces.count(BRAIN))
            self.feet[colour] = faces.count(FOOTPRINTS)
            self.shotguns[colour] += faces.count(SHOTGUN)
        if sum(self.shotguns) >= 3:
            self.bust()

    @move
    def stop(self) -> None:
        """Bank the brains."""
        self.bank()
