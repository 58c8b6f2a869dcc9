from oddsmith import Turn, d, move, rule


class ThreeThrows(Turn):
    """Throw one die or two, up to three times a turn. Any 1 loses the pot."""

    target = rule(50)
    left: int = 3

    @move(dice=[1, 2], when=lambda g: g.left > 0)
    def roll(self, dice):
        self.left -= 1
        faces = self.pool(dice, d(6))
        self.bust() if 1 in faces else self.gain(sum(faces))

    @move
    def hold(self):
        self.bank()
