"""What cannot be solved is refused before the work, and what can is not."""

from fractions import Fraction

import pytest

from oddsmith import BadInput, Each, Game, TooLarge, d, field, move, rule, solve
from oddsmith.graph import exact_linear, growth


@pytest.fixture(autouse=True)
def eager_proofs(monkeypatch):
    monkeypatch.setattr(growth, "_FIRST_TRY", 0)


class Pot(Game):
    pot: int

    @move(when=lambda g: g.pot > 0)
    def stop(self):
        self.gain(self.pot)
        self.end()

    @move
    def roll(self):
        face = self.throw(d(6))
        self.pot += face
        if face == 1:
            self.end()


class Urn(Game):
    red: int = 1
    blue: int = 1

    @move
    def take(self):
        is_blue = self.draw([self.red, self.blue])
        self.red, self.blue = self.red + 1 - is_blue, self.blue + is_blue


class Lead(Game):
    players = 2
    score: Each[int]

    @move
    def flip(self):
        self.score[0] += self.chance(1, 2)
        self.win() if self.score[0] - self.score[1] >= 3 else self.end_turn()


class Debt(Game):
    money: int
    turn: int

    @move
    def pay(self):
        self.money, self.turn = min(self.money - 1, 50), (self.turn + 1) % 4


@pytest.mark.parametrize(
    ("game", "named"),
    [
        (Pot, r"by roll, the field pot keeps.*`pot: int = field\(limit=100\)`"),
        (Urn, "red|blue"),
        (Lead, r"`score: Each\[int\] = field"),
        (Debt, "the field money keeps"),
    ],
)
def test_a_field_that_grows_for_ever(game, named):
    with pytest.raises(TooLarge, match=f"no end of positions.*({named})"):
        solve(game, compile=False, max_positions=500_000)


@pytest.mark.parametrize(
    "is_over",
    [
        lambda n: n == 3000,
        lambda n: n >= 3000,
        lambda n: not 3000 - n,
        lambda n: n % 3000 == 0,
        lambda n: n // 3000,
        lambda n: n * n > 2999**2,
        lambda n: n in {3000},
        lambda n: isinstance(n, int) and n == 3000,
        lambda n: type(n) is int and n == 3000,
        lambda n: n in [3000],
        lambda n: n & 3000 == 3000,
        lambda n: f"{n}" == "3000",
        lambda n: max(abs(-n), 5) / 2 >= 1500,
    ],
)
def test_a_field_that_stops_in_the_end(is_over):
    class Counts(Game):
        count: int

        @move
        def add(self):
            self.count += 1
            self.gain(1)
            if is_over(self.count):
                self.end()

    assert solve(Counts, compile=False).value == 3000


def test_a_field_with_a_limit_stops_there():
    class Limited(Pot):
        pot: int = field(limit=2000)

    assert solve(Limited, compile=False).approximate


class Throws(Game):
    pooled = rule(0)
    single = rule(0)
    sides = rule(200)

    def start(self):
        faces = self.pool(self.pooled, d(self.sides)) if self.pooled else []
        self.gain(max(faces + [self.throw(d(self.sides)) for _ in range(self.single)]))
        self.end()


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"pooled": 5}, "A pool of 5 dice of 200 sides falls in over 2,000,000 ways"),
        ({"pooled": 1, "sides": 10**11}, "one at a time, in a @step"),
        ({"pooled": 2000, "sides": 2}, "A pool has from 0 to 1,000 dice"),
        ({"single": 5}, "start can turn out in over 2,000,000 ways.*dice a few at a time"),
        ({"single": 1, "sides": 10**11}, "over 2,000,000 ways"),
    ],
)
def test_a_move_with_too_many_outcomes(rules, message):
    with pytest.raises(BadInput, match=rf"line \d+: .*{message}"):
        solve(Throws(**rules))


def test_two_large_pools_in_one_move():
    class Pools(Game):
        def start(self):
            self.gain(sum(self.pool(30, d(6))) > sum(self.pool(30, d(6))))
            self.end()

    with pytest.raises(BadInput, match="over 2,000,000 ways"):
        solve(Pools)


def test_a_move_with_many_outcomes():
    assert solve(Throws(single=2, sides=300), exact=True).value == Fraction(301 * 1199, 1800)


@pytest.mark.parametrize("prize", [100_000, 10**12])
def test_a_large_exact_value(prize):
    class Prize(Game):
        @move
        def play(self):
            self.gain(prize * 10**6 * self.chance(1, 3))
            self.end()

    solution = solve(Prize, exact=True)
    assert solution.value == Fraction(prize * 10**6, 3)
    assert f" {prize * 10**6 // 3}.3333 " in str(solution.advise())


def test_a_tangled_race_in_fractions(tmp_path):
    (path := tmp_path / "setbacks.toml").write_text(
        'dice = 2\ntarget = 7\nweights = [2, 1, 1]\npiggyback = "anyone"\nfinish = "exact"\n'
        '[points]\n1 = 1\n2 = 2\n[lose]\n33 = "score"\n[streak]\nbusts = 2\npenalty = 1\n'
    )
    floats = solve(path)
    assert solve(path, exact=True).value == pytest.approx(floats.value, abs=floats.error)


class Walk(Game):
    x: int
    y: int

    @move
    def wander(self):
        way = self.throw(d(4))
        self.x, self.y = self.x + (way == 1) - (way == 2), self.y + (way == 3) - (way == 4)
        self.gain(1)
        if max(abs(self.x), abs(self.y)) == 15:
            self.gain(7 - self.x**2 - self.y**2)  # the steps equal those squares, on average
            self.end()


def test_a_tangled_loop_in_fractions(monkeypatch):
    assert solve(Walk, exact=True).value == 7
    monkeypatch.setattr(exact_linear, "_MOST_DENSE", 10)
    with pytest.raises(TooLarge, match=r"841 positions is too tangled.*Leave --exact out"):
        solve(Walk, exact=True)


def test_a_race_with_too_many_positions_for_fractions():
    with pytest.raises(TooLarge, match=r"too many positions for --exact. Leave it out"):
        solve("pig", exact=True, max_positions=5000)
