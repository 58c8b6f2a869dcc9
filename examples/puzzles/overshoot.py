from oddsmith import Game, d, move


class Overshoot(Game):
    pips: int

    @move
    def roll(self):
        self.pips += self.throw(d(6))
        if self.pips > 12:
            self.end()
