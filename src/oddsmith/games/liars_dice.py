from oddsmith import Each, Game, d, field, move, rule


class LiarsDice(Game):
    """Each rolls one die in secret. Bid that so many dice show a face, or call the last bid.

    Each bid must be of more dice, or of as many and a higher face. The highest face is wild.
    Whoever is wrong about a bid that is called pays 1.
    """

    players = 2
    sides = rule(6, least=2)
    wild = rule(True)
    die: Each[int] = field(secret=True)
    count: int
    face: int

    def start(self) -> None:
        self.die = [self.throw(d(self.sides)), self.throw(d(self.sides))]

    @move(
        count=[1, 2],
        face=lambda g: range(1, g.sides + 1),
        when=lambda g, count, face: (count, face) > (g.count, g.face),
    )
    def bid(self, count: int, face: int) -> None:
        self.count, self.face = count, face
        self.end_turn()

    @move(when=lambda g: g.count > 0)
    def call(self) -> None:
        shown = sum(die == self.face or (self.wild and die == self.sides) for die in self.die)
        self.gain(1 if shown < self.count else -1)
        self.end()
