"""The two engines check each other."""

from fractions import Fraction

import pytest

from oddsmith import BadInput, solve

STREAK = {"busts": 2, "penalty": 5, "floor": -3}
EXACT_ALONE = {"players": 1, "target": 20, "finish": "exact"}


@pytest.mark.parametrize(
    ("game", "words"),
    [
        ("marbles", {"target": 1000}),
        ("marbles", {"target": 400, "opening": 200, "piggyback": "on-board"}),
        ("marbles", {"target": 500, "opening": 200, "final_round": False}),
        ("marbles", {"target": 1000, "score": (0, 1200), "passed": 300, "left": 4}),
        ("greed", {"target": 400}),
        ("greed", {"target": 400, "tie": "split", "hot_dice": "forced", "piggyback": "anyone"}),
        ("greed", {"target": 400, "finish": "exact", "final_round": False, "nothing": 100}),
        ("marbles", {"target": 1500, "players": 1}),
        ("pig", {"target": 14, "streak": STREAK, "score": (-2, 7), "busts": (1, 1)}),
        ("pig", {"target": 9, "streak": STREAK, "final_round": True, "opening": 4}),
        ("two-dice-pig", {"target": 18, "streak": STREAK, "piggyback": "anyone"}),
        ("two-dice-pig", {"target": 40, "streak": STREAK, "players": 1}),
        ("pig", {**EXACT_ALONE, "streak": {"busts": 3, "penalty": 5, "floor": 19}}),
        ("pig", {**EXACT_ALONE, "streak": {"busts": 3, "penalty": 0}}),
        ("pig", {**EXACT_ALONE, "streak": {"busts": 1, "penalty": 1, "floor": 3}, "min_bank": 4}),
        (
            "two-dice-pig",
            {"players": 1, "target": 20, "streak": {**STREAK, "busts": 1, "penalty": 0}},
        ),
        ("zilch", {"objective": "points", "score": 300, "busts": 2}),
        ("marbles", {"objective": "points", "score": 6500}),
    ],
)
def test_both_engines_agree(game, words):
    fast, general = solve(game, **words), solve(game, engine="general", **words)
    assert abs(fast.value - general.value) <= fast.error + general.error + 1e-12
    assert general.error <= 1e-9 * max(1, general.value)


@pytest.mark.parametrize(
    ("game", "words"),
    [
        ("pig", {"target": 10}),
        ("two-dice-pig", {"target": 10}),
        ("pig", {"target": 5, "streak": STREAK}),
        ("pig", {"target": 30, "players": 1}),
        ("pig", {"objective": "points", "pot": 100}),
        ("marbles", {"target": 200, "opening": 100, "final_round": False, "roll": "122334"}),
    ],
)
def test_exact_races_lie_within_the_float_bounds(game, words):
    floats, exact = solve(game, **words), solve(game, exact=True, **words)
    assert isinstance(exact.value, Fraction)
    assert abs(exact.value - Fraction(floats.value)) <= floats.error
    assert exact.advise()[0].move == floats.advise()[0].move


def test_a_coin_race_is_piglet():
    coin = {"weights": [1, 1], "points": {"A": [0, 1]}, "target": 2}
    assert solve("pig", exact=True, **coin).values == (Fraction(4, 7), Fraction(3, 7))


def test_a_final_round_has_no_fraction():
    with pytest.raises(BadInput, match="final_round=false"):
        solve("marbles", target=1000, exact=True)
