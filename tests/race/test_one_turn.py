"""What is said of one turn: points and pots, banks that are left out, and its odds."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from brute_force import BruteForce

from oddsmith import BadInput, odds, sample, solve

ANIMALS = "ant,bee,cat,dog,eel,fox"
SMALL = {"dice": 4, "target": 20, "points": {"1": 2, "5": 1, "AAA": 4, "AAAA": 9}}


def advise(**words):
    return solve("greed", "turns", **{"target": 1000, "score": 300, **words}).advise()


@pytest.fixture
def small(tmp_path):
    file = tmp_path / "small.toml"
    file.write_text("dice = 4\ntarget = 20\n[points]\n1 = 2\n5 = 1\nAAA = 4\nAAAA = 9\n")
    return file


@pytest.mark.parametrize(
    ("words", "move", "points", "pot"),
    [
        ({"pot": 100, "roll": "1523"}, "keep 1 5, bank", 150, 250),
        ({"pot": 100, "roll": "15", "hot_dice_bonus": 200}, "keep 1 5, roll", 350, 450),
        ({"pot": 400, "roll": "42", "add_on": 50, "sets": "444"}, "keep 4, bank", 50, 450),
        ({"pot": 100, "roll": "23", "neutral": "2,3"}, "roll", 0, 100),
        ({"pot": 100, "roll": "23"}, "bust", 0, 0),
        ({"pot": 100, "left": 2}, "bank", 0, 100),
        ({"score": (0, 400), "passed": 400, "left": 2, "piggyback": "anyone"}, "fresh", 0, 0),
        ({"score": (0, 400), "passed": 400, "left": 2, "piggyback": "anyone"}, "piggyback", 0, 400),
    ],
)
def test_a_move_has_its_points_and_the_pot_after_it(words, move, points, pot):
    advice = advise(**words)
    place = [each for each, _, _, _ in advice].index(move)
    found = advice.as_json()["moves"][place]
    assert advice.gains[place] == (found["points"], found["pot"]) == (points, pot)
    assert str(advice).splitlines()[3 + place].endswith(f" {pot}")


EXACT = {"finish": "exact", "final_round": False, "score": 700}


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ({}, ": the pot is empty"),
        ({"hot_dice": "forced"}, ": the pot is empty"),
        ({"roll": "22332", "neutral": "2,3", "points.AAA": 0}, ": the pot is empty"),
        ({"score": 0, "roll": "15236"}, ": the pot is too small (the least is 300 to get on the"),
        ({"min_bank": 150, "roll": "15236"}, " after keep 1 or keep 5: the pot is too small"),
        ({"min_bank": 350, "score": 0, "pot": 50, "left": 4}, "(the least is 350)."),
        ({"hot_dice": "forced", "pot": 300, "roll": "15"}, " after keep 1 5: hot dice must"),
        ({"hot_dice": "strict", "pot": 300, "roll": "15"}, "offered: hot dice must be rolled"),
        ({"hot_dice": "forced", "pot": 300, "left": 0}, "offered: hot dice must be rolled"),
        ({"roll_after": "AAA", "pot": 300, "roll": "444"}, "three of a kind must be followed"),
        ({**EXACT, "min_bank": 100, "pot": 250, "left": 2}, "no later bank may be under 100"),
        ({**EXACT, "pot": 250, "roll": "12"}, "No keep of over 50 is offered: the finish must"),
    ],
)
def test_advice_says_why_a_bank_is_left_out(words, said):
    advice = advise(**words)
    (sentence,) = advice.not_offered
    assert said in sentence
    assert advice.as_json()["not_offered"] == [sentence]
    assert sentence in " ".join(str(advice).split())
    assert max(map(len, str(advice).splitlines())) <= 80


@pytest.mark.parametrize(
    "words",
    [
        {"roll": "15236"},
        {"pot": 100, "roll": "23"},
        {"pot": 50, "roll": "3333", "instant_win": "AAAA"},
        {**EXACT, "hot_dice": "forced", "pot": 200, "roll": "1"},
    ],
)
def test_nothing_is_said_where_no_bank_is_left_out(words):
    assert advise(**words).not_offered == ()


def test_a_table_calls_faces_by_their_names():
    best = solve("greed", "turns", target=1000, faces=ANIMALS, add_on=50)
    row = next(iter(best.table(sets="444", roll="42")))
    assert (row.fields["sets"], row.fields["roll"]) == (("dog",) * 3, ("bee", "dog"))
    assert best.choose(row.fields) == row.move


def test_reaching_a_pot_in_pig():
    # Any score is 2, and 3 takes either a 3 to 6, or a 2 and then any score.
    assert odds("pig", pot=2)[1].reach == pytest.approx(5 / 6, abs=1e-14)
    assert odds("pig", pot=3)[1].reach == pytest.approx(4 / 6 + 5 / 36, abs=1e-14)
    assert odds("pig")[1].reach is None


@pytest.mark.parametrize(
    ("rules", "sets"),
    [
        ({}, ()),
        ({"hot_dice": "forced", "roll_after": ["AAA"]}, ()),
        ({"neutral": [2], "wild": 3}, ()),
        ({"add_on": "set"}, (2, 2, 2)),
        ({"add_on": 3}, (2, 2, 2)),
    ],
)
def test_reaching_a_pot_agrees_with_the_brute_force(small, rules, sets):
    brute = BruteForce(SMALL | rules, 0)
    found = odds(small, pot=14, sets=sets, **rules)
    assert [hand.dice for hand in found] == list(range(1, 5 - len(sets)))
    for hand in found:
        expected = brute.gathers(13, 0)[brute.hands.index((hand.dice, sets))]
        assert hand.reach == pytest.approx(expected, abs=1e-12)
        assert hand.reach_error < 1e-12


def test_a_pot_between_two_amounts_is_reached_with_the_higher():
    assert odds("greed", pot="1,025")[5].reach == odds("greed", pot=1050)[5].reach


def test_odds_with_a_set_down():
    found = odds("greed", add_on=50, sets="444")
    assert (found[1].bust, found[2].bust) == (Fraction(1, 2), Fraction(1, 4))
    assert "with 4 4 4 down" in str(found)
    with pytest.raises(BadInput, match="No turn has 4 4 4 down and 3 dice"):
        found[3]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ({"pot": 0}, "The pot to reach must be at least 1"),
        ({"sets": "4,x"}, "Each entry of sets"),
        ({"sets": "777"}, "sets cannot have a 7"),
        ({"sets": "444", "add_on": "off"}, "only with the rule add_on"),
        ({"sets": "444", "weights": [1] * 12, "points.AAA": 300}, "sets='444' is ambiguous"),
        ({"sets": "gnu", "faces": ANIMALS}, "face in sets"),
        ({"sets": "dog", "faces": ANIMALS}, "as in sets=dog,dog,dog"),
        ({"sets": "444", "points.AAA": 0}, "No turn has 4 4 4 down"),
    ],
)
def test_bad_pots_and_sets_are_named(words, message):
    with pytest.raises(BadInput, match=message):
        odds("greed", **{"add_on": 50, **words})


def test_a_sample_refuses_sets():
    with pytest.raises(BadInput, match="Give only score, busts and left"):
        sample("greed", add_on=50, sets="444", left=2)


def test_the_long_run_of_zilch_is_as_published():
    best = solve("zilch", "points")
    assert round(best.long_run.value, 3) == 620.855
    assert best.as_json()["long_run"] == {
        "value": best.long_run.value,
        "error": best.long_run.error,
    }
    assert 0 < best.long_run.error < 1e-9


@pytest.mark.parametrize(("busts", "penalty"), [(1, 4), (2, 15), (3, 40)])
def test_the_long_run_of_pig_is_that_of_the_best_thresholds(busts, penalty):
    turns = []  # for each pot to hold at: the mean banked, and the chance of a bust
    for hold in range(1, 22):
        chances = np.zeros(hold + 6)
        chances[0] = 1
        for pot in range(hold):
            chances[pot + 2 : pot + 7] += chances[pot] / 6
        turns.append((chances[hold:] @ np.arange(hold, hold + 6), 1 - chances[hold:].sum()))

    def average(plan):
        gained, played, chance = 0, 0, 1
        for banked, bust in plan:  # until the count of busts starts again
            gained += chance * banked
            played += chance
            chance *= bust
        return (gained - chance * penalty) / played

    expected = max(map(average, product(turns, repeat=busts)))
    found = solve("pig", "points", streak={"busts": busts, "penalty": penalty}).long_run
    assert found.value == pytest.approx(expected, abs=1e-11)


@pytest.mark.parametrize(
    ("game", "words"),
    [
        ("pig", {}),
        ("pig", {"streak": {"busts": 3, "penalty": "score"}}),
        ("marbles", {"streak": {"busts": 3, "penalty": 500}}),
    ],
)
def test_there_is_no_long_run_without_a_fixed_penalty(game, words):
    assert solve(game, "points", **words).long_run is None
