from oddsmith import Game, d, move, rule


class PastOne(Game):
    n = rule(10, least=1)
    so_far: int

    @move
    def spin(self):
        self.so_far += self.throw(d(self.n))
        if self.so_far > self.n:
            self.end()
