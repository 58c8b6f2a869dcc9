from oddsmith import Die, Each, Game, field, move, rule, step

FOUR_DICE = Die({0: 1, 1: 4, 2: 6, 3: 4, 4: 1})
PATH = range(1, 15)
HOME = 15
SAFE = 8


class Ur(Game):
    """The Royal Game of Ur, by Finkel's rules. Be the first to bring all your pieces home.

    Throw four two-sided dice, and move one piece by that much if you can. The path has 14 squares,
    and only an exact throw takes a piece home from it. Squares 5 to 12 are shared, and landing on
    the other player there sends their piece back. The rosettes, on 4, 8 and 14, give another throw,
    and a piece on 8 is safe.

    `mine` and `theirs` are the squares that each player's pieces stand on, and `home` is how many
    have finished, the mover's first. The rest are waiting.
    """

    players = 2
    pieces = rule(7, least=1, most=7)
    roll: int
    mine: set[int] = field(choices=PATH)
    theirs: set[int] = field(choices=PATH)
    home: Each[int]

    def start(self) -> None:
        self.then(self.throw_dice)

    @step
    def throw_dice(self) -> None:
        self.roll = self.throw(FOUR_DICE)

    def can_move(self, square: int) -> bool:
        to = square + self.roll
        is_blocked = to in self.mine or (to == SAFE and to in self.theirs)
        return self.roll > 0 and to <= HOME and not is_blocked

    def movable(self) -> list[int]:
        return [square for square in self.mine if self.can_move(square)]

    def can_enter(self) -> bool:
        return len(self.mine) + self.home[0] < self.pieces and self.can_move(0)

    @move(when=can_enter)
    def enter(self) -> None:
        """Bring a waiting piece on."""
        self.advance(0)

    @move(square=movable)
    def advance(self, square: int) -> None:
        """Move the piece on that square."""
        to = square + self.roll
        self.mine.discard(square)
        if to == HOME:
            self.home[0] += 1
        else:
            self.mine.add(to)
        if 5 <= to <= 12:
            self.theirs.discard(to)
        if self.home[0] == self.pieces:
            self.win()
        self.go_on(again=to == 4 or to == SAFE or to == 14)

    @move(when=lambda g: not (g.can_enter() or g.movable()))
    def skip(self) -> None:
        self.go_on(again=False)

    def go_on(self, again: bool) -> None:
        self.roll = 0
        if not again:
            self.mine, self.theirs = self.theirs, self.mine
            self.end_turn()
        self.then(self.throw_dice)
