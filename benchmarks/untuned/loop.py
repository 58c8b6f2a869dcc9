from oddsmith import Each, Game, d, move, rule


class TwoDicePig(Game):
    """Two 1s lose the score, which makes the whole game one loop."""

    players = 2
    target = rule(100)
    score: Each[int]
    pot: int

    @move
    def roll(self):
        low, high = self.pool(2, d(6))
        self.pot += low + high
        if low == 1:
            self.score[0], self.pot = self.score[0] * (high > 1), 0
            self.end_turn()
        elif self.score[0] + self.pot >= self.target:
            self.win()

    @move(when=lambda g: g.pot > 0)
    def hold(self):
        self.score[0], self.pot = self.score[0] + self.pot, 0
        self.end_turn()
