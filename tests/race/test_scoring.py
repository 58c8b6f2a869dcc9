from fractions import Fraction
from itertools import combinations_with_replacement, product

import pytest
from brute_force import BruteForce

import oddsmith
from oddsmith import load
from oddsmith.race.rules.rule_file import built_in_names


@pytest.mark.parametrize("game", built_in_names())
def test_every_roll_has_the_keeps_that_brute_force_finds(game):
    race = load(game)
    brute = BruteForce(race.settings() | {"dice": 0}, cap=0)  # which spares it the rolls
    brute.dice = race.dice
    for roll in combinations_with_replacement(race.possible_faces, race.dice):
        assert race.scorer.keeps(roll) == brute.keeps(roll)


@pytest.mark.parametrize(
    ("game", "changes", "dice", "points"),
    [
        ("farkle", {}, (1, 1, 1, 1, 5, 5), 1500),  # the best split, not the first
        ("ten-thousand", {}, (2, 2, 2, 2, 3, 3), 0),  # three pairs are three different ones
        ("marbles", {"points.333": 0}, (3, 3, 3), 0),  # digits override letters, even with 0
        ("marbles", {"points.ABB": "1,2,3,4,5,6"}, (2, 2, 6), 6),  # by the first letter's face
        ("marbles", {"points.AABB": "1,2,3,4,5,6"}, (3, 3, 6, 6), 6),
    ],
)
def test_points(game, changes, dice, points):
    assert load(game, **changes).scorer.points(dice) == points


def test_the_marbles_table():
    hands = load("marbles").table.stages
    assert [hand.risk + sum(roll.chance for roll in hand.outcomes) for hand in hands] == [1] * 6
    assert len(hands[-1].outcomes) == 108
    assert sum(len(roll.choices) for hand in hands for roll in hand.outcomes) == 1014


def test_combinations_and_patterns_against_counting():
    weights = (3, 1, 1, 1, 2, 1)
    odds = oddsmith.odds("marbles", weights=weights, patterns=True)[4]

    def chance(holds):
        rolls = [roll for roll in product(range(1, 7), repeat=4) if holds(roll)]
        ways = sum(
            weights[a - 1] * weights[b - 1] * weights[c - 1] * weights[d - 1]
            for a, b, c, d in rolls
        )
        return Fraction(ways, 9**4)

    assert {c.key: c.chance for c in odds.combinations} == {
        "1": chance(lambda roll: 1 in roll),
        "5": chance(lambda roll: 5 in roll),
        "AAA": chance(lambda roll: max(map(roll.count, roll)) >= 3 and roll != (2, 2, 2, 2)),
        "AAAA": chance(lambda roll: len(set(roll)) == 1 and 2 not in roll),
    }
    ways = {"AAAA": 6, "AAAB": 120, "AABB": 90, "AABC": 720, "ABCD": 360}
    assert {pattern.shape: pattern.ways for pattern in odds.patterns} == ways
    assert odds.patterns[-1].chance == chance(lambda roll: len(set(roll)) == 4)


def test_a_hand_that_cannot_bust_is_never_banked():
    odds = oddsmith.odds("two-dice-pig", keep="any", points={"1": 1}, lose={"1": "off"})
    assert odds[1].stop_at is None
    assert odds[2].stop_at > 0
