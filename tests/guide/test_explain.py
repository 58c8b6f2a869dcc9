"""Cards of classes: that they say how they play, and are as good as they say."""

import re

import pytest

import oddsmith
from oddsmith import Game, d, evaluate, explain, move, simulate, solve


def test_cash_king_gives_the_published_thresholds():
    card = explain(solve("cash-king"))
    bands = [
        (62, 18),
        (36, 17),
        (24, 16),
        (17, 15),
        (12, 14),
        (9, 13),
        (7, 12),
        (6, 11),
        (5, 10),
        (4, 9),
        (3, 8),
        (2, 6),
    ]
    numbers = [list(map(int, re.findall(r"\d+", line))) for line in card.lines[1:-2]]
    assert [(found[0], found[-1]) for found in numbers] == bands
    assert card.lines[:2] == ["Take if face is at least:", "With 62 or more moves left: 18"]
    assert card.lines[-2:] == ["With 1 move left: always", "Otherwise roll."]
    assert (card.cost, card.value) == (0, pytest.approx(1773.3399338805061))


@pytest.mark.parametrize(("game", "most"), [("cornhole", 3), ("gambler", 1), ("secretary", 2)])
def test_a_short_description_is_found_where_there_is_one(game, most):
    card = explain(game)
    assert len(card.lines) <= most
    assert (card.cost, card.value) == (0, pytest.approx(solve(game).value))


def test_a_pocket_table_has_fewer_rows_and_is_played_as_it_reads():
    card = explain("cash-king", size="pocket")
    rows = [list(map(int, re.findall(r"\d+", line))) for line in card.lines[1:-1]]
    assert 6 < sum(map(len, rows)) <= 12

    def as_printed(g):
        least = next((row[-1] for row in rows[:-1] if g.left >= row[0]), rows[-1][-1])
        return g.take if g.face >= least else g.roll

    assert evaluate("cash-king", [as_printed]).value == pytest.approx(card.value, abs=1e-9)
    assert card.habit.value < card.value < solve("cash-king").value


@pytest.mark.parametrize(
    ("game", "lines"),
    [
        ("cornhole", ["With 3 needed, aggressive.", "With 1 or 2 needed, conservative."]),
        ("secretary", ["With 38 or more seen, hire if it is best yet."]),
        ("red-black", ["Stop if black is above red by at least:", "If red is 19 or more: 6"]),
    ],
)
def test_a_card_reads_as_a_person_would_say_it(game, lines):
    assert explain(game).lines[: len(lines)] == lines


def test_one_line_holds_a_rule_and_what_to_do_otherwise():
    assert explain("paid-reroll", 1).lines == ["Take if face is 87 or more; otherwise reroll."]


class Nim(Game):
    """Take up to three stones, and win by taking the last."""

    players = 2
    stones: int = 41

    @move(count=lambda g: range(1, min(g.stones, 3) + 1))
    def take(self, count):
        self.stones -= count
        self.end_turn() if self.stones else self.win()


def test_a_card_with_flaws_is_not_called_the_best():
    card = explain(Nim, size="pocket")
    assert evaluate(Nim, [card, "best-reply"]).value == 0
    assert "No play does better." not in card.worth


class Scramble(Game):
    """The right call follows no pattern."""

    face: int

    def start(self):
        self.face = self.throw(d(400))

    @move(side=range(2))
    def call(self, side):
        self.gain(side == pow(self.face, 7, 401) % 2)
        self.end()


def test_no_short_description_gets_an_honest_cost():
    short, long = explain(Scramble, 2), explain(Scramble, 12)
    assert (len(short.lines), len(long.lines)) == (2, 12)
    assert 0.5 > short.cost > long.cost > 0.2
    assert (
        long.value
        == pytest.approx(evaluate(Scramble, [long]).value)
        == pytest.approx(1 - long.cost)
    )


def test_a_large_class_is_evaluated_as_it_is_played():
    game = oddsmith.load("piglet", target=45)  # enough positions to be asked all at once
    card = explain(game, 4)
    assert card.cost < 0.02
    played = simulate(game, [card, "optimal"], 30_000, 1, check=True)
    assert played.agrees
    assert played.computed[0] == pytest.approx(card.values[0])


class Guess(Game):
    """Only a call that is open pays, and which that is depends on a coin."""

    coin: int

    def start(self):
        self.coin = self.throw(d(2))

    @move(when=lambda g: g.coin == 1, total=range(1, 14))
    def call(self, total):
        self.gain(self.throw(d(6)) + self.throw(d(6)) == total)
        self.end()

    @move(when=lambda g: g.coin == 2)
    def collect(self):
        self.gain(1)
        self.end()

    @move
    def leave(self):
        self.end()


def test_a_card_names_every_move_that_it_relies_on():
    card = explain(Guess)
    assert card.cost == 0
    assert len(card.lines) == 1
    assert "call 7" in card.lines[0].lower()
    assert "collect" in card.lines[0].lower()


class Hand(Game):
    """Two dice are held twice, in a list and in a pool. Keep them, or take a sure prize."""

    by = oddsmith.rule("sum", choices=["sum", "lowest", "highest", "second"])
    row: list[int] = oddsmith.field(0, length=2)
    dice: oddsmith.Pool = oddsmith.pool_field(2)

    def start(self):
        self.row = [self.throw(d(6)), self.throw(d(6))]
        self.dice = sorted(self.row)

    @move
    def keep(self):
        ways = {"sum": sum(self.row) - 4, "lowest": min(self.row), "highest": max(self.row)}
        self.gain(ways.get(self.by, self.row[1]))
        self.end()

    @move
    def swap(self):
        self.gain(7, over=2)
        self.end()


@pytest.mark.parametrize(
    ("by", "words"),
    [("sum", "sum of"), ("lowest", "lowest in"), ("highest", "highest in"), ("second", "row[1]")],
)
def test_a_card_finds_what_matters_about_a_list(by, words):
    card = explain(Hand(by=by))
    assert words in " ".join(card.lines)
    assert card.cost == pytest.approx(0)
    assert evaluate(Hand(by=by), [card]).value == pytest.approx(solve(Hand(by=by)).value)
