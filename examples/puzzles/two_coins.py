from oddsmith import Game, d, field, move, rule


class TwoCoins(Game):
    flips = rule(10, least=1)
    good: int = field(secret=True)
    left: int = flips
    was_heads: bool

    def start(self):
        self.good = self.throw(d(2))

    @move(coin=[1, 2])
    def flip(self, coin):
        self.was_heads = self.chance(3 if coin == self.good else 2, 4)
        self.gain(self.was_heads)
        self.left -= 1
        if self.left == 0:
            self.end()
