from oddsmith import Each, Game, field, move

RANKS = ["jack", "queen", "king"]


class Leduc(Game):
    """Poker with two jacks, two queens and two kings. Each antes 1 and is dealt one card.

    A round of betting in twos is followed by one shared card, and a round in fours. A round has
    at most two raises. A pair with the shared card wins, and otherwise the higher card.
    """

    players = 2
    card: Each[str] = field(choices=RANKS, secret=True)
    shared: str = field(choices=["none", *RANKS])
    stake: Each[int] = 1
    raises: int

    def start(self):
        first = self.deal([])
        self.card = [first, self.deal([first])]

    def deal(self, gone):
        return RANKS[self.draw([2 - gone.count(rank) for rank in RANKS])]

    @move(when=lambda g: g.raises)
    def fold(self):
        self.gain(-self.stake[0])
        self.end()

    @move
    def call(self):
        self.stake[0] = self.stake[1]
        if not self.raises and self.seat == 0:
            self.end_turn()
        elif self.shared == "none":
            self.shared, self.raises = self.deal(self.card), 0
            if self.seat == 1:
                self.end_turn()
        else:
            mine, theirs = [RANKS.index(card) + 3 * (card == self.shared) for card in self.card]
            self.gain(self.stake[0] * ((mine > theirs) - (mine < theirs)))
            self.end()

    @move(when=lambda g: g.raises < 2)
    def bet(self):
        self.stake[0] = self.stake[1] + (2 if self.shared == "none" else 4)
        self.raises += 1
        self.end_turn()
