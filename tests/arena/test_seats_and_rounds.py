"""Strategies with each player's own dice and with rounds, against the plain evaluator."""

import csv
import io

import pytest
from brute_force import BruteForce
from brute_strategies import REPLY, Random, Simple, evaluate
from random_races import load

import oddsmith

# Busts are common, so that the plain evaluator need follow only small pots.
RULES = {
    "dice": 2,
    "weights": [1, 1, 7, 9],
    "target": 6,
    "points": {"1": 1, "2": 2, "11": 3},
}
OWN = [[2, 0, 6, 5], [1, 2, 9, 8], [1, 1, 7, 9]]
FLOOD = {"lose": {"33": "score"}}
STREAK = {"streak": {"busts": 2, "penalty": 2, "floor": -1}}
MOST_POT = 22


class Chaser(Simple):
    def wants(self, brute, scores, pot, left):
        return pot >= 1 + left + 2 * (scores[0] < scores[-1])


def chaser(g):
    is_enough = g.pot >= 1 + g.left + 2 * (g.score[0] < g.score[-1])
    return "bank" if g.may_bank and is_enough else "roll"


STRATEGIES = {
    "hold": ("hold:2", Simple([2, 2])),
    "table": ({"bank": [1, 4], "piggyback": [3, 1]}, Simple([1, 4], [3, 1])),
    "random": ("random", Random()),
    "function": (chaser, Chaser(None)),
    REPLY: (REPLY, REPLY),
}


def both_ways(tmp_path, kinds, changes, has_own_dice):
    """Return a race, its strategies, and their values by the plain evaluator."""
    rules = RULES | changes
    rounds = rules.pop("rounds", 0)
    brute, by_seat, ours = BruteForce(rules, 9), None, rules | {"rounds": rounds}
    if rounds:
        brute.target = 10**6
    if has_own_dice:
        by_seat = [brute.changed(weights=weights) for weights in OWN[: len(kinds)]]
        ours["player"] = {str(n): {"weights": weights} for n, weights in enumerate(OWN[:2], 1)}
    strategies, theirs = zip(*map(STRATEGIES.get, kinds), strict=True)
    return load(ours, tmp_path), strategies, evaluate(brute, theirs, MOST_POT, by_seat, rounds)


CASES = [
    (["hold", "random"], {}, True),
    (["function", "function"], FLOOD | {"final_round": True}, True),
    (["table"], {}, True),
    (["hold", "function", "random"], {"target": 3}, True),
    (["table", "function"], {"rounds": 2, "piggyback": "anyone"}, False),
    (["function", "hold"], {"rounds": 3} | FLOOD | STREAK, True),
    (["random"], {"rounds": 3, "opening": 2}, False),
    (["hold", "table", "hold"], {"rounds": 2}, True),
    (["table", "random"], {"rounds": 2, "opening": 2}, True),
    (["function"], {"rounds": 3} | FLOOD, True),
    (["random", "table"], {"final_round": "equal-turns", "target": 2} | STREAK, True),
    (["function", "random"], {"final_round": "repeat", "target": 3, "tie": "split"}, True),
    ([REPLY, "function"], {"final_round": True} | FLOOD, True),
    (["table", REPLY], STREAK | {"target": 2}, True),
    ([REPLY, "hold"], {"rounds": 2, "opening": 2}, True),
    (["table", REPLY], {"rounds": 1, "piggyback": "on-board"}, False),
    (["hold", REPLY], {"rounds": 2} | FLOOD, False),
    ([REPLY, "hold"], {"final_round": "repeat", "target": 3, "opening": 2}, True),
]


@pytest.mark.parametrize(("kinds", "changes", "has_own_dice"), CASES)
def test_against_the_plain_evaluator(kinds, changes, has_own_dice, tmp_path):
    race, strategies, expected = both_ways(tmp_path, kinds, changes, has_own_dice)
    compared = slice(kinds.index(REPLY), None) if REPLY in kinds else slice(None)
    played = oddsmith.simulate(race, strategies, 50_000, 1, check=False)
    for value, (low, high) in zip(expected, played.intervals[compared], strict=False):
        assert value == pytest.approx((low + high) / 2, abs=high - low)
    if len(kinds) > 2 and "rounds" in changes:
        with pytest.raises(oddsmith.TooLarge, match="two players at most"):
            oddsmith.evaluate(race, strategies)
        return
    found = oddsmith.evaluate(race, strategies)
    assert found.values[compared][: len(expected)] == pytest.approx(expected, abs=1e-8)
    assert not found.approximate
    assert played.distributions[0].mean == pytest.approx(found.length, rel=0.03)


@pytest.mark.parametrize(
    "changes",
    [
        {"final_round": "repeat", "tie": "split"},
        {"final_round": True} | FLOOD,
        {"rounds": 3, "opening": 3},
        {"rounds": 2} | FLOOD | STREAK,
        {"rounds": 2, "piggyback": "anyone", "player": {}},
    ],
)
def test_optimal_play_has_the_solved_value(changes, tmp_path):
    own = {"player": {"1": {"weights": OWN[0]}}}
    race = load(RULES | own | changes, tmp_path)
    for seats in (["optimal"], ["optimal", "optimal"], ["optimal", REPLY]):
        solved = oddsmith.solve(race, players=len(seats))
        assert oddsmith.evaluate(race, seats).value == pytest.approx(solved.value, abs=2e-9)
        assert oddsmith.simulate(race, seats, 20_000, 1, check=True).agrees


def test_a_lead_that_changes_often_is_followed_to_the_end():
    seats, words = ["hold:8", "hold:10"], {"target": 12}
    found = oddsmith.evaluate("toss-up", seats, **words)
    played = oddsmith.simulate("toss-up", seats, 20_000, 1, check=False, **words)
    assert played.value == pytest.approx(found.value, abs=0.012)
    assert played.distributions[0].mean == pytest.approx(found.length, rel=0.03)


def test_leaks_in_rounds_add_up_to_what_is_lost():
    for seats, best in ((["hold:9", "optimal"], ["optimal"] * 2), (["hold:9"], ["optimal"])):
        found, most = (oddsmith.evaluate("pig", each, rounds=3) for each in (seats, best))
        lost = sum(leak.cost for leak in found.leaks)
        assert lost == pytest.approx(most.value - found.value, rel=0.02)


def test_rounds_with_too_many_scores_are_refused():
    with pytest.raises(oddsmith.TooLarge, match="simulate"):
        oddsmith.evaluate("marbles", ["pencil", "pencil"], rounds=10)


def test_functions_see_the_seat_and_the_round():
    def late(g):
        return "bank" if g.pot >= 2 + 10 * g.round + 5 * g.seat else "roll"

    log = io.StringIO()
    oddsmith.simulate("pig", [late] * 3, 30, 1, check=False, rounds=3).write_log(log)
    turn, banks = 0, 0
    for row in csv.DictReader(log.getvalue().splitlines()):
        round_, seat = divmod(turn % 9, 3)
        assert row["seat"] == str(seat + 1)
        if row["move"] != "bust" and turn % 9 < 8:
            is_enough = int(row["pot"]) + int(row["roll"]) >= 2 + 10 * round_ + 5 * seat
            assert row["move"].endswith("bank") == is_enough
            banks += is_enough
        turn += not row["move"].endswith("roll")
    assert turn == 30 * 9
    assert banks > 50


def test_the_most_points_a_turn_add_up_over_the_rounds():
    own = {"1": {"weights": [1, 2, 1, 1, 1, 3]}}
    played = oddsmith.simulate("pig", ["max-points"], 40_000, 1, rounds=4, player=own)
    turn = oddsmith.solve("pig", objective="points", weights=own["1"]["weights"]).value
    assert played.objective == "score"
    assert played.value == pytest.approx(4 * turn, rel=0.01)
