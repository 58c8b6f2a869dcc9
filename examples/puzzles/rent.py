from oddsmith import Game, move


class Rent(Game):
    days: int = 5

    @move
    def work(self):
        self.earn(10)

    @move
    def gamble(self):
        self.earn(30 if self.chance(1, 4) else 0)

    def earn(self, amount):
        self.gain(amount)
        self.days -= 1
        if self.days == 0:
            self.end()
