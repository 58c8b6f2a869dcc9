from oddsmith import Game, move, rule


class Eggs(Game):
    minimize = True
    floors = rule(100, least=1)
    eggs: int = 2
    unsure: int = floors

    @move(floor=lambda g: range(1, g.unsure + 1) if g.eggs > 1 else [1])
    def drop(self, floor):
        self.gain(1)
        breaks = self.chance(floor, self.unsure + 1)
        self.eggs -= breaks
        self.unsure = floor - 1 if breaks else self.unsure - floor
        if self.unsure == 0:
            self.end()
