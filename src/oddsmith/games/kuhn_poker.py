from oddsmith import Each, Game, field, move

CARDS = ["jack", "queen", "king"]


class KuhnPoker(Game):
    """Each antes 1 and is dealt a jack, a queen or a king. One bet of 1 may be made."""

    players = 2
    card: Each[str] = field(choices=CARDS, secret=True)
    stake: Each[int] = field(1)

    def start(self) -> None:
        first = self.draw([1, 1, 1])
        second = self.draw([int(place != first) for place in range(3)])
        self.card = [CARDS[first], CARDS[second]]

    @move(when=lambda g: g.stake[1] == 1)
    def check(self) -> None:
        if self.seat == 1:
            self.show_down()
        self.end_turn()

    @move(when=lambda g: g.stake[1] == 1)
    def bet(self) -> None:
        self.stake[0] = 2
        self.end_turn()

    @move(when=lambda g: g.stake[1] == 2)
    def fold(self) -> None:
        self.lose()

    @move(when=lambda g: g.stake[1] == 2)
    def call(self) -> None:
        self.stake[0] = 2
        self.show_down()

    def show_down(self) -> None:
        mine, theirs = CARDS.index(self.card[0]), CARDS.index(self.card[1])
        self.gain(self.stake[1] if mine > theirs else -self.stake[0])
        self.end()
