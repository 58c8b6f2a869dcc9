from oddsmith import Game, move, rule


class Bets(Game):
    """Reach the goal in so many bets of any size, which makes hundreds of moves a position."""

    goal = rule(1000)
    bets = rule(20)
    cash: int
    left: int

    def start(self):
        self.cash, self.left = self.goal // 3, self.bets

    @move(stake=lambda g: range(1, g.cash + 1))
    def bet(self, stake):
        self.cash += stake if self.chance(11, 20) else -stake
        self.left -= 1
        if self.cash >= self.goal:
            self.win()
        elif not self.cash or not self.left:
            self.end()
