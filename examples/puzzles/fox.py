from oddsmith import Game, d, field, move, rule


class Fox(Game):
    minimize = True
    holes = rule(5, least=2)
    fox: int = field(secret=True)

    def start(self):
        self.fox = self.throw(d(self.holes))

    @move(hole=lambda g: range(1, g.holes + 1))
    def look(self, hole):
        self.gain(1)
        if hole == self.fox:
            self.end()
        self.fox += 2 * self.draw([self.fox > 1, self.fox < self.holes]) - 1
