from oddsmith import Game, d, field, move


class MontyHall(Game):
    """Pick one of three doors. The host opens another, which hides a goat. Stay, or switch?"""

    car: int = field(secret=True)
    picked: int
    opened: int

    def start(self):
        self.car = self.throw(d(3))

    @move(door=[1, 2, 3], when=lambda g: not g.picked)
    def pick(self, door):
        self.picked = door
        self.opened = 1 + self.draw([int(other not in (door, self.car)) for other in (1, 2, 3)])

    @move(when=lambda g: g.picked)
    def stay(self):
        self.open(self.picked)

    @move(when=lambda g: g.picked)
    def switch(self):
        self.open(6 - self.picked - self.opened)

    def open(self, door):
        self.win() if door == self.car else self.end()
