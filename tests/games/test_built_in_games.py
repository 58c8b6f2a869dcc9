"""The built-in classes against published figures, and one conformance test for every game."""

import pickle
import random
from fractions import Fraction
from pathlib import Path

import pytest

import oddsmith
from oddsmith import load, solve

PIG = Path(__file__).parents[2] / "examples" / "pig.py"
SMALLER = {"think": {"turns": 2}, "zombie-dice": {"target": 3}, "ur": {"pieces": 1}}
SMALLER["liars-dice"] = {"sides": 3}
CARDS = {"yahtzee": {"open": "ones,chance", "upper": 60}, "yatzy": {"open": "chance", "upper": 63}}
SLICES = {"zombie-dice": {"cup": (3, 2, 2)}, **CARDS}


@pytest.mark.parametrize(
    ("game", "value"),
    [
        ("cornhole", "2137/2500"),
        ("piglet", "4/7"),  # Neller and Presser
        ("red-black", "41984711742427/15997372030584"),  # OEIS A108884
        ("threes", "504205555/80621568"),
        ("shut-the-box", "466473281/6530347008"),
        ("gambler", "2/5"),
        ("paid-reroll", "1223/14"),
    ],
)
def test_exact_values(game, value):
    exact, floats = solve(game, exact=True), solve(game)
    assert (exact.value, exact.exact, exact.error) == (Fraction(value), Fraction(value), 0)
    assert abs(Fraction(floats.value) - exact.value) <= floats.error <= 1e-9 * max(1, floats.value)


@pytest.mark.parametrize(
    ("game", "rules", "value", "precision"),
    [
        ("cash-king", {}, 1773.3399338805061, 1e-9),
        ("cash-king", {"sides": 1000, "moves": 1000}, 956268.9717877181, 1e-6),  # Storm, exact mode
        ("think", {}, 36.29153313960543, 1e-9),  # Neller and Presser
        ("secretary", {}, 0.3710428, 5e-8),
        (PIG, {}, 0.53059272527, 1e-9),
    ],
)
def test_values(game, rules, value, precision):
    assert solve(game, **rules).value == pytest.approx(value, abs=precision, rel=0)


def test_three_players():
    shares = tuple(map(Fraction, ("0.308154296875", "0.3296001484375", "0.3622455546875")))
    assert solve("big-wheel", exact=True).values == shares
    floats = solve("big-wheel")
    assert (floats.values, floats.error) == (pytest.approx(shares, abs=1e-12), None)


def test_three_players_in_loops():
    solution = solve(PIG, players=3, target=50)
    assert solution.values == pytest.approx((0.38061746, 0.32998273, 0.28939982), abs=1e-8)
    assert not solution.approximate
    assert sum(solve("piglet", players=3, exact=True).values) == 1


def test_cash_king_thresholds():
    least = {}
    for fields, move, _ in solve("cash-king").table():
        if move == "take":
            least.setdefault(fields["left"], fields["face"])
    steps = {99: 18, 62: 18, 61: 17, 36: 17, 35: 16, 24: 16, 17: 15, 12: 14, 9: 13, 7: 12, 1: 1}
    assert {left: least[left] for left in steps} == steps


@pytest.mark.parametrize("exact", [False, True])
def test_the_gamblers_ties(exact):
    advice = solve("gambler", exact=exact).advise(money=51)
    assert {ranked.move for ranked in advice if ranked.best} == {"bet 1", "bet 49"}


def test_a_limited_field_makes_an_approximate_answer():
    tight, doubled = (solve("think", turns=2, pot_limit=limit) for limit in (14, 28))
    assert (tight.approximate, tight.error) == (True, None)
    assert tight.as_json()["limit_shift"] == pytest.approx(doubled.value - tight.value)
    assert doubled.value - tight.value > 1
    assert [ranked.move for ranked in tight.advise(pot=4)] == ["hold"]


@pytest.mark.parametrize("name", oddsmith.game_names())
def test_conformance(name):
    game = load(name, **SMALLER.get(name, {}))
    if isinstance(game, oddsmith.Race):
        game = load(game, target=12 * game.scorer.unit, opening=min(game.opening, 200))
        if game.streak:  # its table has every count of busts at every score
            game = load(game, target=6 * game.scorer.unit, streak={"floor": -game.scorer.unit})
    solution = solve(game)
    assert solution.rules.sentences()
    assert solution.rules.name in str(solution)
    assert solution.as_json().keys() >= {
        "value",
        "values",
        "error",
        "exact",
        "approximate",
        "rules",
    }
    assert len(solution.values) == game.players
    assert game.players == 1 or sum(solution.values) == pytest.approx(
        int(solution.objective == "win")
    )
    assert pickle.loads(pickle.dumps(solution)).value == solution.value

    rows = list(solution.table(**SLICES.get(name, {})))
    for fields, best, value in random.Random(0).choices(rows, k=20):
        advice = solution.advise(**fields)
        made = getattr(best, "chances", {best: 1})
        assert sum(made.get(each.move, 0) * each.value for each in advice) == pytest.approx(value)
        assert {advice[0].move, solution.choose(fields)} <= made.keys()
        assert advice[0].cost == 0
        assert [ranked.cost for ranked in advice] == sorted(ranked.cost for ranked in advice)
        assert len({ranked.move for ranked in advice}) == len(advice)
    if not isinstance(game, oddsmith.Race | oddsmith.Turn) and name not in CARDS:
        assert list(solve(game, compile=True).table()) == list(solve(game, compile=False).table())


def test_pig_is_short():
    assert len(PIG.read_text().splitlines()) < 25
