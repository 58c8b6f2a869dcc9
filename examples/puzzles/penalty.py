from oddsmith import Each, Game, field, move, rule

SIDES = ["left", "right"]


class Penalty(Game):
    players = 2
    weak_foot = rule(0.7, least=0, most=1)
    side: Each[str] = field(choices=SIDES, secret=True)

    @move(way=SIDES, when=lambda g: g.seat == 0)
    def kick(self, way):
        self.side[0] = way
        self.end_turn()

    @move(way=SIDES, when=lambda g: g.seat == 1)
    def dive(self, way):
        is_on_target = self.side[1] == "left" or self.chance(self.weak_foot)
        self.lose() if is_on_target and way != self.side[1] else self.win()
