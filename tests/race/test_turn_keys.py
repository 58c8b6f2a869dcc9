"""Reading the keys that change a turn, and saying them in words."""

import json
from itertools import product

import pytest

import oddsmith
from oddsmith import BadInput
from oddsmith.race.rules import rule_file
from oddsmith.race.rules.words import as_toml, examples, sentences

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


def test_a_name_with_no_vowel_is_not_taken_for_a_pattern():
    assert farkle(faces="p,q,r,s,t,sky", roll_after="sky").roll_after == ("6",)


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
        ({"faces": "a,b,c,d,e,K", "points.A": 50}, "Write 1 for the face"),
        ({**COLOURS, "points.gren": 1}, "Did you mean 'green'"),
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


def test_each_key_is_said_in_words():
    text = " ".join(sentences(farkle(**EVERY_KEY)))
    for fact in (
        "The faces are ace, joker, dark blue,",
        "The joker is wild",
        "later dice of that face may be added",
        "keep both, even if they score nothing",
        "uses up the dice earns 500 more",
        'A roll of only dark blue or a "b" is no bust',
        "A roll with six of a kind wins the game",
        "After a keep with three of a kind or ace ace, you must roll",
        "you must keep them all and roll again",
        "3 busts in a row take your whole score.",
    ):
        assert fact in text


def test_examples_tell_wins_and_neutral_rolls_from_busts():
    race = oddsmith.load("farkle-simple", dice=2, neutral="y", instant_win="red red", **COLOURS)
    lines = examples(race, race.scorer)
    assert "yellow red is a bust." in lines
    assert "red red wins the game." in lines
    assert "yellow yellow scores nothing, but is no bust." in lines


def bankrupt_value(target, streak, floor):
    """Iterate a race with a coin: heads is a point, and a streak of tails loses the score."""
    scores, counts = range(target), range(streak)
    wins = dict.fromkeys(product(scores, counts, scores, counts, scores), 0.5)
    for _ in range(400):
        for mine, busts, theirs, their_busts, pot in wins:
            lost = (mine, busts + 1) if busts + 1 < streak else (min(mine, floor), 0)
            heads = 1
            if mine + pot + 1 < target:
                bank = 1 - wins[theirs, their_busts, mine + pot + 1, 0, 0]
                heads = max(bank, wins[mine, busts, theirs, their_busts, pot + 1])
            tails = 1 - wins[theirs, their_busts, *lost, 0]
            wins[mine, busts, theirs, their_busts, pot] = (heads + tails) / 2
    return wins[0, 0, 0, 0, 0]


@pytest.mark.parametrize(("busts", "floor"), [(1, 0), (2, 0), (3, -2), (2, 1)])
def test_a_streak_can_cost_the_whole_score(busts, floor):
    streak = {"busts": busts, "penalty": "score", "floor": floor * 10}
    race = oddsmith.load("pig", weights="1,1", points={"A": [0, 10]}, target=50, streak=streak)
    assert race.scorer.unit == 10
    expected = bankrupt_value(5, busts, max(floor, 0))
    assert oddsmith.solve(race).value == pytest.approx(expected, abs=1e-9)
