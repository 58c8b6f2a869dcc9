from oddsmith import Each, Game, field, move, rule, step


class Goofspiel(Game):
    """Prizes from 1 up are turned one by one. Both bid a card at once, and the higher takes it.

    Each has the cards from 1 up, and bids each once. A prize is paid by the other player.
    """

    players = 2
    cards = rule(4, least=1, most=13)
    prize: int
    prizes: int = field(lambda g: 2**g.cards - 1)  # a bit for each that is still to be turned
    hand: Each[int] = field(lambda g: 2**g.cards - 1)  # a bit for each card
    bid: Each[int] = field(secret=True)

    @step
    def start(self):
        self.prize = 1 + self.draw([self.prizes >> place & 1 for place in range(self.cards)])
        self.prizes -= 1 << self.prize - 1

    @move(card=lambda g: [card for card in range(1, g.cards + 1) if g.hand[0] >> card - 1 & 1])
    def play(self, card):
        self.bid[0] = card
        self.end_turn()
        if self.seat == 0:
            self.reveal()

    def reveal(self):
        mine, theirs = self.bid
        self.gain(self.prize * ((mine > theirs) - (mine < theirs)))
        self.hand = [self.hand[0] - (1 << mine - 1), self.hand[1] - (1 << theirs - 1)]
        self.prize, self.bid = 0, [0, 0]
        self.then(self.start) if self.prizes else self.end()
