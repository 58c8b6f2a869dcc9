from oddsmith import Game, d, move


class Ant(Game):
    corner: int  # a bit for each of the cube's three directions

    @move
    def walk(self):
        self.corner ^= 1 << self.throw(d(3)) - 1
        if self.corner == 0:
            self.tally("home")
        if self.corner == 7:
            self.end()
