"""Playing on until nobody can beat the leader."""

from itertools import product

import numpy as np
import pytest

from oddsmith import BadInput, NoAnswer, TooLarge, evaluate, load, simulate, solve
from oddsmith.race.race import Race
from oddsmith.race.rules.rule_file import from_settings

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


@pytest.mark.parametrize(
    ("piggyback", "opening", "least", "tie"),
    [("anyone", 0, 1, "first"), ("on-board", 4, 2, "split")],
)
def test_piggyback_by_plain_iteration(piggyback, opening, least, tie):
    """Two dice that score 50 for each 1. Once both are out, only the lead counts."""
    top, target, sides = 45, 5, np.array([1, 2]) / 3
    mine, theirs, pot = np.indices((top, top, top))
    excess = (np.minimum(mine + pot, theirs) - target).clip(0)
    after, other = np.minimum(mine + pot - excess, top - 1), theirs - excess
    rolling = np.zeros((2, top, top, top))  # by one less than the dice, both scores and the pot
    is_legal = pot >= np.where(mine > 0, least, max(least, opening))
    may_take = (theirs > 0) | (piggyback == "anyone")
    for _ in range(200):
        fresh = rolling[1, other, after, 0]
        banked = 1 - np.maximum(fresh, rolling[:, other, after, pot] * may_take)
        is_lost = (theirs >= target) & (after <= other)
        banked = np.where(is_lost, (after == other) * (tie == "split") / 2, banked)
        worth = np.maximum(rolling, np.where(is_legal, banked, 0))
        bust = np.where(theirs >= target, 0, 1 - rolling[1, theirs, mine, 0])
        one, two = (worth[:, mine, theirs, np.minimum(pot + n, top - 1)] for n in (1, 2))
        hit, miss = sides
        both = miss**2 * bust + 2 * hit * miss * one[0] + hit**2 * np.maximum(two[1], one[0])
        rolling = np.stack([miss * bust + hit * one[1], both])

    rules = {"dice": 2, "weights": [1, 2], "points": {"1": 50}, "target": 50 * target, "tie": tie}
    rules |= {"piggyback": piggyback, "opening": 50 * opening, "min_bank": 50 * least, **REPEAT}
    race = Race.of(from_settings(rules))
    best = solve(race)
    assert (best.value, best.approximate) == (pytest.approx(rolling[1, 0, 0, 0], abs=1e-7), False)
    for score, pot, left in product([(0, 0), (0, 7), (4, 2), (4, 5), (6, 8)], (1, 3, 6), (1, 2)):
        found = {
            m.move: m.value
            for m in best.advise(score=[50 * s for s in score], pot=50 * pot, left=left)
        }
        assert found["roll"] == pytest.approx(rolling[left - 1, *score, pot], abs=1e-6)
    assert simulate(race, ["optimal"] * 2, 300_000, 1, check=True).agrees


def test_the_game_ends_on_coming_back_to_the_leader():
    best = solve("pig", target=10, **REPEAT)
    assert best.advise(score=(12, 14))
    with pytest.raises(BadInput, match="The game is over"):
        best.advise(score=(14, 12))


def test_what_is_refused():
    with pytest.raises(NoAnswer, match="solved for two players"):
        solve("marbles", target=1000, players=3, **REPEAT)
    with pytest.raises(TooLarge, match="Use simulate"):
        evaluate("marbles", ["pencil"] * 2, target=1000, **REPEAT)
    assert simulate("toss-up", ["hold:20"] * 3, 1000, 1).games == 1000
