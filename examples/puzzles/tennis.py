from oddsmith import Game, move, rule


class Tennis(Game):
    p = rule(0.6, least=0, most=1)
    won: int
    lost: int

    @move
    def serve(self):
        point = self.chance(self.p)
        self.won, self.lost = self.won + point, self.lost + (not point)
        if self.won == self.lost == 3:
            self.won = self.lost = 2  # deuce is as good as 30 all
        if max(self.won, self.lost) == 4:
            self.win() if point else self.lose()
