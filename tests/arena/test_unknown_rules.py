"""A rule as the unknown: limits, tuning and formulas, against closed forms."""

import math
import pickle
from fractions import Fraction
from itertools import takewhile
from pathlib import Path

import numpy as np
import pytest

from oddsmith import BadInput, Game, NoAnswer, ask, d, evaluate, move, rule, solve, sweep, tune
from oddsmith.arena.extrapolation import Term, estimated, sizes
from oddsmith.arena.limit import Reading, limit_of
from oddsmith.model.progress import silent
from oddsmith.model.rules import Objective

PUZZLES = Path(__file__).parents[2] / "examples" / "puzzles"


def secretary(n):
    passed = np.arange(n - 1, 0, -1)
    return (np.cumsum(1 / passed) * passed / n).max(initial=1 / n)


def best_of_three(n):
    faces = np.arange(1, n + 1) / n
    return np.maximum(faces, np.maximum(faces, faces.mean()).mean()).mean()


def estimates(sequence):
    terms = [Term(n, float(sequence(n)), 1e-16 * n) for n in takewhile(lambda n: n < 5e4, sizes())]
    return [estimated(terms[:count]) for count in range(12, len(terms) + 1)]


@pytest.mark.parametrize(
    ("sequence", "limit", "digits"),
    [
        (secretary, 1 / math.e, 7),
        (best_of_three, 89 / 128, 6),
        (lambda n: (1 + 1 / n) ** n, math.e, 9),
        (lambda n: 0.25 + math.comb(2 * n, n) / 4**n, 0.25, 8),
        (lambda n: 0.3123456 + math.log(n) / n, 0.3123456, 3),
        (lambda n: 0.777123 - 0.99**n, 0.777123, 9),
        (lambda n: 0.61803 + n % 3 / n, 0.61803, 2),
    ],
)
def test_no_digit_is_wrong_wherever_time_runs_out(sequence, limit, digits):
    found = estimates(sequence)
    for each in found:
        if each and each.digits:
            assert round(each.value, each.decimals) == round(limit, each.decimals)
    assert found[-1].digits >= digits


@pytest.mark.parametrize(
    "sequence",
    [
        math.log,
        lambda n: math.log(math.log(n + 2)),
        lambda n: 0.4 + 1 / math.log(n + 1),
        *(lambda n, period=period: 0.5 + 0.01 * (n % period == 0) for period in (2, 3, 4)),
    ],
)
def test_what_does_not_settle_gets_no_digits(sequence):
    assert not any(each and each.digits for each in estimates(sequence)[4:])


def test_a_continuous_draw():
    found = ask(PUZZLES / "past_one.py", "moves", n=math.inf)
    assert found.approximate
    assert abs(found.mean - math.e) <= found.error < 1e-3
    assert pickle.loads(pickle.dumps(found)).as_json()["rules"]["n"] == "inf"


class Ruin(Game):
    n = rule(3, least=3)
    money: int = 2

    @move
    def bet(self):
        self.money += 1 if self.chance(9, 10) else -1
        if self.money in (0, self.n):
            self.win() if self.money else self.end()


def test_small_values_that_make_no_game_are_passed_over():
    found = evaluate(Ruin, ["random"], n="Infinity")
    assert abs(found.value - 80 / 81) <= found.error < 1e-6


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: solve("cash-king", moves="inf", seconds=0.3), NoAnswer, "has not settled"),
        (lambda: solve("secretary", n="inf", exact=True), BadInput, "no exact fraction"),
        (lambda: sweep("secretary", vary={"n": "inf"}), BadInput, "inf is only for a rule"),
        (lambda: solve("secretary", seconds=3), BadInput, "a rule that is inf"),
        (lambda: tune("gambler", for_=0.5), BadInput, "one rule a range"),
        (lambda: tune("gambler", heads="0..1", for_="half"), BadInput, "most or least"),
        (lambda: tune(Bump, p="0..1", for_=2), NoAnswer, "from 0 to 1, the .* is never 2"),
        (lambda: solve("secretary", formula="n"), BadInput, "sweep --exact"),
        (lambda: solve("pig", formula="target"), BadInput, "is a race"),
        (lambda: solve(Bump, formula="p", kink=True), NoAnswer, "no formula in p"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()


class Bump(Game):
    """Win by one head and then two tails."""

    p = rule(0.5)
    kink = rule(False)

    @move
    def flip(self):
        heads = min(self.p, Fraction(9, 10)) if self.kink else self.p
        self.win() if self.chance(heads * (1 - heads) ** 2) else self.end()


def test_tuning_finds_every_crossing_and_the_extremes():
    found = tune(Bump, p="0..1", for_="1/8")
    assert [each.at for each in found.crossings] == pytest.approx(
        [(3 - 5**0.5) / 4, 0.5], abs=1e-11
    )
    close = tune(Bump, p=(0, 1), for_=4 / 27 - 1e-6).crossings
    assert [each.at for each in close] == pytest.approx([1 / 3 - 1e-3, 1 / 3 + 1e-3], abs=1e-5)
    most = tune(Bump, p="0..1", for_="most")
    assert (most.at, most.value) == pytest.approx((1 / 3, 4 / 27), abs=1e-12)
    assert tune(Bump, p="0.1..0.9", for_="least").at == 0.9
    assert tune("gambler", start=1, target=4, heads="0..1", for_="16%").at == 0.4


def test_tuning_as_another_rule_grows(monkeypatch):
    monkeypatch.setattr("oddsmith.graph.rules.check_random_games", lambda *_: None)  # for speed
    monkeypatch.setattr("oddsmith.arena.limit._PATIENCE", 0)  # which is spent on the first terms
    monkeypatch.setattr("oddsmith.arena.limit.SECONDS", 60)

    class Shrinks(Game):
        n = rule(2)
        p = rule(0.5)

        @move
        def play(self):
            self.gain(self.chance(self.p) * (2 * self.n + 1), over=self.n)
            self.end()

    # The value is 1 where p is n / (2n + 1).
    assert tune(Shrinks, n="inf", p="0..1", for_=1).value == pytest.approx(0.5, abs=1e-6)


def test_tuning_whole_numbers():
    values = [
        row.value for row in sweep("pig", vary={"score": [(0, n) for n in range(14)]}, target=20)
    ]
    nearest = min(range(14), key=lambda n: abs(values[n] - 0.5))
    assert tune("pig", target=20, score="0,0..19", for_=0.5).at == nearest
    assert tune("cash-king", ["take:face:N"], N=range(1, 21), for_="most").at == 18
    assert tune(PUZZLES / "stickers.py", kinds="1..40", of="moves", for_=100).at == 26
    assert "This is the nearest" in " ".join(str(tune("secretary", n="2..9", for_=0.1)).split())


def test_a_crossing_beside_a_value_that_makes_no_game():
    class Wait(Game):
        p = rule(0.5)

        @move
        def draw_lots(self):
            if self.chance(self.p):
                self.end()

    assert tune(Wait, p="0..1", of="moves", for_="1,000").at == 0.001


def test_a_jump_is_not_a_crossing():
    found = tune("gambler", start=2, target=4, heads="0.2..0.9", of="moves", for_=2)
    assert found.at == pytest.approx(0.5, abs=1e-6)
    assert "jumps" in found.crossings[0].note


def test_the_gambler_s_formula():
    low, high = solve("gambler", start=1, target=4, formula="heads").as_json()["pieces"]
    assert (low["from"], low["to"], high["from"], high["to"]) == (0, 0.5, 0.5, 1)
    for p in (Fraction(1, 7), Fraction(5, 7)):
        assert eval(low["formula"], {"heads": p}) == p**2
        assert eval(high["formula"], {"heads": p}) == p**3 / (1 - 2 * p + 2 * p**2)


class Shots(Game):
    players = rule(1)
    p = rule(0.5, least=0, most=1)
    fee = rule(0.25, least=-1)
    left: int = 3

    @move(risk=[1, 2, 3])
    def shoot(self, risk):
        self.gain(risk**2 * self.chance(self.p**risk) - self.fee * (risk == 2))
        self.left -= self.chance(1 - self.p / 2)
        self.end_turn() if self.left else self.end()

    @move
    def stop(self):
        self.end()


@pytest.mark.parametrize(("name", "players"), [("p", 1), ("p", 2), ("fee", 1)])
def test_a_formula_agrees_with_solving_everywhere(name, players):
    formula = solve(Shots, formula=name, players=players)
    assert len(formula.pieces) > 1
    for at in (Fraction(n, 23) for n in range(1, 23)):
        expected = solve(Shots, exact=True, players=players, **{name: at}).value
        (text,) = (each.formula for each in formula.pieces if each.low < at <= each.high)
        assert formula(at) == expected == pytest.approx(eval(text, {name: at}))


def test_a_range_can_keep_a_formula_clear_of_a_kink():
    assert solve(Bump, formula="p", kink=True, p="0..0.8").pieces[0].formula == "p*(1 - p)**2"
    assert solve(Bump, formula="p").pieces[0].low == 0


def test_an_exact_sweep():
    found = sweep("secretary", vary={"n": "3..5"}, exact=True)
    assert [row["exact"] for row in found.as_json()["rows"]] == ["1/2", "11/24", "13/30"]


class Spinner(Game):
    n = rule(10)

    @move
    def spin(self):
        self.win() if self.throw(d(self.n)) <= 1e-8 * self.n else self.lose()


def test_a_threshold_that_the_rule_cannot_reach_gives_no_wrong_digits(monkeypatch):
    monkeypatch.setattr("oddsmith.arena.limit._LARGEST", 3000)  # so that no clock decides how far
    found = solve(Spinner, n="inf", seconds=60)
    assert abs(found.value - 1e-8) <= found.error < 0.05


def test_the_rule_grows_past_a_threshold(monkeypatch):
    monkeypatch.setattr("oddsmith.arena.limit._LEAST_SECONDS", 0)
    spun = solve(Spinner)

    def read(n, _):
        return Reading(spun.rules, Objective("win", "chance"), 0.5 + 0.25 * (n > 1000), 0)

    assert limit_of(read, ["n"], "value", 1000, None, silent).value == 0.75
