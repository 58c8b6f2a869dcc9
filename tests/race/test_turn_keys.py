"""Reading the keys that change a turn, and saying them in words."""

import json

import pytest

from oddsmith import BadInput
from oddsmith.race import rule_file
from oddsmith.race.words import as_toml

COLOURS = {"weights": "3,2,1", "faces": "green,yellow,red"}
EVERY_KEY = {
    "faces": ["ace", "joker", "dark blue", 'a "b"', "<i>", "🎲"],
    "add_on": "set",
    "last_pair": 0,
    "wild": "joker",
    "neutral": [4, 3],
    "roll_after": ["AAA", 11],
    "instant_win": ["AAAAAA"],
    "hot_dice_bonus": 500,
    "hot_dice": "strict",
    "streak": {"busts": 3, "penalty": "score"},
}


def farkle(**changes):
    return rule_file.read("farkle", changes)


@pytest.mark.parametrize(
    ("key", "spellings", "clean"),
    [
        ("add_on", ["Set", " set "], "set"),
        ("add_on", ["1,000", 1000.0], 1000),
        ("add_on", ["off", "false", False, "", None, "No", 0], "off"),
        ("last_pair", [0, "0"], 0),
        ("last_pair", [False, "", "none"], "off"),
        ("wild", [2, "2", [2]], 2),
        ("wild", ["off", "", False, []], "off"),
        ("neutral", ["2,3", "3 2", "[2, 3]", (3, 2), {2, 3}, "2,3,3"], (2, 3)),
        ("neutral", ["", "[]", [], "off"], ()),
        ("roll_after", ["AAA", "aaa", ["AAA"], '["AAA"]', "[AAA]", "A A A"], ("AAA",)),
        ("roll_after", ["AAA,51", "AAA 15", "AAA, 1 5", ["AAA", 15]], ("AAA", "15")),
        ("instant_win", [111111, "111111", "1 1 1 1 1 1"], ("111111",)),
        ("instant_win", ["", [], "off", False], ()),
        ("hot_dice_bonus", ["", "off", 0], 0),
        ("hot_dice", ["Strict"], "strict"),
        ("faces", ["a,b,c,d,e,f", "a b c d e f", '["a", "b", "c","d","e","f"]'], tuple("abcdef")),
        ("faces", ["", "off", []], ()),
    ],
)
def test_values_as_people_type_them(key, spellings, clean):
    assert [getattr(farkle(**{key: each}), key) for each in spellings] == [clean] * len(spellings)


def test_names_stand_for_faces_in_every_key():
    named = {"wild": "Red", "neutral": "y", "instant_win": "green green green", "dice": 4}
    numbered = {"wild": 3, "neutral": 2, "instant_win": 111, "dice": 4}
    named |= {"points.green": 1, "lose.red red+": "turn"}
    numbered |= {"points.1": 1, "lose.33+": "turn"}
    rules = [rule_file.from_settings({"target": 9} | each | COLOURS) for each in (named, numbered)]
    assert rules[0] == rules[1]
    assert rule_file.read(rules[0], {"wild": "yellow"}).wild == 2


def test_every_key_reads_back(tmp_path):
    rules = farkle(**EVERY_KEY)
    assert rule_file.from_settings(json.loads(json.dumps(rules.settings()))) == rules
    (tmp_path / "ours.toml").write_text(as_toml(rules), "utf-8")
    assert rule_file.read(tmp_path / "ours.toml", {}) == rules


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"wild": 7}, "wild has a 7, .* they show 1 to 6"),
        ({"wild": "2,3"}, "wild must be one face"),
        ({"wild": "joker"}, "list them in faces"),
        ({"wild": 1, "dice": 1}, "wild needs a combination of 2 dice"),
        ({"wild": 2, "points.ABCDEF": 50}, "letters do not stand for the wild one"),
        ({"neutral": 2, "weights": "1,0,1,1,1,1"}, "neutral has a 2, .* its weight is 0"),
        ({"roll_after": "triple"}, "roll_after 'triple' is a word.* Did you mean AAA"),
        ({"roll_after": "three of a kind"}, "Did you mean AAA"),
        ({"roll_after": "1,1,1"}, "lists 1 twice.* as in 111"),
        ({"instant_win": "1,2,3,4,5,6"}, "every roll wins"),
        ({"instant_win": "AAAAAAA"}, "instant_win has AAAAAAA, .* needs 7 dice"),
        ({"add_on": True}, "add_on must be a number of points, set or off"),
        ({"add_on": "set", "dice": 3}, "add_on can never apply: .* needs 4 dice"),
        ({"last_pair": 0, "dice": 1}, "last_pair can never apply"),
        ({"last_pair": -5}, "last_pair must be at least 0"),
        ({"faces": "a,b,c"}, "faces lists 3 names, but the dice have 6 sides"),
        ({"faces": "a,b,c,d,e,A"}, "twice"),
        ({"faces": "9,10,J,Q,K,A"}, "reads as a number"),
        ({"faces": "a,b,c,d,e,a b"}, "reads as several faces"),
        ({"faces": "a,b,c,d,e,K", "points.K": 50}, "Write 6 for the face"),
        ({**COLOURS, "neutral": "yelow"}, "Did you mean 'yellow'"),
        ({"faces": "green,grey,c,d,e,f", "wild": "gre"}, "could be green or grey"),
        ({"streak": {"busts": 3, "penalty": "all"}}, "or score for the whole score"),
    ],
)
def test_what_has_no_meaning_is_refused_by_name(changes, message):
    with pytest.raises(BadInput, match=message):
        farkle(**changes)


def test_a_change_of_dice_drops_the_inherited_rules_that_it_rules_out():
    rules = rule_file.read(farkle(**EVERY_KEY), {"dice": 3})
    assert (rules.add_on, rules.instant_win, rules.roll_after) == ("off", (), ("AAA", "11"))
    rules = rule_file.read("pig", {"faces": "p,q,r,s,t,u", "neutral": "q,u"})
    rules = rule_file.read(rules, {"weights": "1,1,1", "points.A": 1})
    assert (rules.faces, rules.neutral) == ((), (2,))


def test_a_wild_die_completes_a_combination_that_too_few_dice_show():
    dice = {"dice": 2, "target": 9, "weights": "1,1,1/1,1,0", "points.33": 4}
    assert "33" in rule_file.from_settings(dice | {"wild": 2}).points
