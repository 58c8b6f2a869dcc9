from oddsmith import Game, move, rule


class Stickers(Game):
    kinds = rule(6, least=1)
    owned: int

    @move
    def buy(self):
        self.owned += self.chance(self.kinds - self.owned, self.kinds)
        if self.owned == self.kinds:
            self.end()
