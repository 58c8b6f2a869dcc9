from oddsmith import Turn, d, move, rule


class Pig(Turn):
    """Roll until you hold; a 1 loses the pot."""

    target = rule(100)

    @move
    def roll(self):
        face = self.throw(d(6))
        self.bust() if face == 1 else self.gain(face)

    @move
    def hold(self):
        self.bank()
