"""Playing on until nobody can beat the leader."""

from itertools import product

import pytest

from oddsmith import BadInput, evaluate, load, simulate, solve

REPEAT = {"final_round": "repeat"}


@pytest.mark.parametrize(
    ("game", "words", "value"),
    [
        ("greed", {"target": 1500, **REPEAT}, 0.5567713878),
        ("toss-up", {"target": 30}, 0.5699301443),
        ("toss-up", {"objective": "points"}, 13.2393066108),
    ],
)
def test_values(game, words, value):
    best = solve(game, **words)
    assert (best.value, best.approximate) == (pytest.approx(value, abs=1e-9), False)


@pytest.mark.parametrize(("least", "tie"), [(0, "first"), (5, "split")])
def test_the_chase_by_plain_iteration(least, tie):
    top, chances, rolling = 170, [0.0] * 400, {}
    for _ in range(45):
        for behind in range(top):
            worth = [1.0] * (behind + top + 7)
            for pot in reversed(range(behind + top)):
                rolling[behind, pot] = worth[pot] = sum(worth[pot + 2 : pot + 7]) / 6
                if pot >= max(least, 1) and pot >= behind:
                    banked = 1 - chances[pot - behind] if pot > behind else (tie == "split") / 2
                    worth[pot] = max(worth[pot], banked)
            chances[behind] = rolling[behind, 0]
    best = solve("pig", target=10, min_bank=least, tie=tie, **REPEAT)
    for behind, pot in product((1, 3, 4, 5, 9, 30), (0, 2, 4, 9, 35)):
        found = {m.move: m.value for m in best.advise(score=(12, 12 + behind), pot=pot)}
        assert found["roll"] == pytest.approx(rolling[behind, pot], abs=1e-7)


@pytest.mark.parametrize(
    "race",
    [
        load("toss-up", target=20),
        load("pig", target=12, opening=8, min_bank=4, tie="split", **REPEAT),
    ],
)
def test_evaluation_and_simulation_agree(race):
    assert evaluate(race, ["optimal"] * 2).value == pytest.approx(solve(race).value, abs=1e-7)
    for seats in (["optimal", "hold:9"], ["random", "max-points"]):
        played, computed = simulate(race, seats, 200_000, 1, check=True), evaluate(race, seats)
        assert played.agrees
        assert played.distributions[0].mean == pytest.approx(computed.length, rel=0.01)


def test_the_game_ends_on_coming_back_to_the_leader():
    best = solve("pig", target=10, **REPEAT)
    assert best.advise(score=(12, 14))
    with pytest.raises(BadInput, match="The game is over"):
        best.advise(score=(14, 12))


def test_what_is_refused():
    with pytest.raises(BadInput, match="cannot go with piggyback"):
        load("marbles", **REPEAT)
    with pytest.raises(BadInput, match="best-reply takes no"):
        evaluate("toss-up", ["best-reply", "hold:9"])
    assert simulate("toss-up", ["hold:20"] * 3, 1000, 1).games == 1000
