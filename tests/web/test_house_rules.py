"""The form for house rules, and where they are kept."""

import re
import tomllib

import pytest
from serving import settings, uploaded

import oddsmith
from oddsmith.race.rules import rule_file
from oddsmith.web import house_rules

UNUSUAL = """
name = "Кости"
extends = "zilch"
players = 3
faces = ["ace", "joker", "dark blue", "p", "q", "<b>"]
final_round = "repeat"
tie = "split"
hot_dice = "strict"
hot_dice_bonus = 500
add_on = 100
last_pair = 0
wild = "joker"
neutral = [3, 4]
roll_after = ["AAA", "11"]
instant_win = ["AAAAAA"]
[points]
111 = 300
555 = 0
1345 = 250
AAABB = [0, 0, 700, 800, 900, 1000]
[lose]
"6666+" = "score"
[streak]
penalty = "score"
"""
OWN_DICE = """
dice = 2
weights = [[1, 1, 1], [2, 1, 0]]
rounds = 2
min_bank = 5
[points]
2 = 2
[player.2]
weights = [1, 1, 0]
"""
FILE_WORDS = re.compile(r"[a-z]_[a-z]|[\[\]=]|AA")


def answers_of(direct, rules="farkle", **changes):
    return direct.ask("open-rules", {"rules": rules})["answers"] | changes


def fields_of(form):
    fields = [field for section in form["sections"] for field in section["fields"]]
    for field in fields:
        fields += field.get("parts", [])
    return fields


@pytest.mark.parametrize(
    "text",
    [
        *(f'extends = "{name}"' for name in rule_file.built_in_names()),
        UNUSUAL,
        OWN_DICE,
        'extends = "farkle"\nrounds = 10\nadd_on = "set"',
        'extends = "pig"\nfinish = "exact"\nweights = [1, 2, 1, 1, 1, 1]',
    ],
)
def test_a_file_comes_back_from_the_form_as_it_went_in(direct, tmp_path, text):
    (tmp_path / "ours.toml").write_text(text, "utf-8")
    answers = direct.ask("open-rules", uploaded(text.encode()))["answers"]
    form = direct.ask("check-rules", {"answers": answers})
    (tmp_path / "back.toml").write_text(form["file"]["text"], "utf-8")
    assert oddsmith.load(tmp_path / "back.toml") == oddsmith.load(tmp_path / "ours.toml")
    assert form["file"]["name"] == ("кости.toml" if text == UNUSUAL else "ours.toml")
    words = [field["label"] for field in fields_of(form)]
    words += [label for field in fields_of(form) for _, label in field.get("choices", [])]
    assert not list(filter(FILE_WORDS.search, words))


def test_the_form_asks_about_every_key(direct):
    answers = direct.ask("open-rules", uploaded(UNUSUAL.encode()))["answers"]
    asked = {
        f["key"].split(".")[0] for f in fields_of(direct.ask("check-rules", {"answers": answers}))
    }
    assert set(rule_file.KEYS) - asked == {"rounds", "final_round"}  # by `length` and `finish`


@pytest.mark.parametrize(
    ("changes", "key", "problem"),
    [
        ({"target": "lots"}, "target", "whole number"),
        ({"target": "5.000"}, "target", "ambiguous"),
        ({"target": "1000000000"}, "target", "hundreds of turns"),
        ({"opening": "900000"}, "opening", "Hardly any turn"),
        ({"name": " "}, "name", "Give a name"),
        (
            {"streak": "points", "streak.busts": "0", "streak.penalty": "500"},
            "streak.busts",
            "at least 1",
        ),
        ({"streak": "points"}, "streak.penalty", "Give a number"),
        ({"points.AAA.3": "-5"}, "points.AAA.3", "at least 0"),
        ({"finish": "exact", "target": "5025"}, "finish", "no multiple of 50"),
        ({"finish": "exact", "target": "300"}, "finish", "least bank above the target"),
        ({"player.2": "fair", "piggyback": "anyone"}, "piggyback", "dice of their own"),
        ({"lose.1+": "turn"}, "points.1", "could never score"),
        ({"points.A": "50"}, "points", "Nobody would ever bust"),
        ({"dice": "12"}, "dice", "too many ways"),
        ({"has_names": "yes", "faces.1": "red", "faces.2": "Red"}, "faces.2", "name of its own"),
        (
            {"weights": "all", **{f"weights.all.{n}": "" for n in range(1, 7)}},
            "weights.all",
            "show something",
        ),
    ],
)
def test_a_problem_is_shown_at_its_field_in_players_words(direct, changes, key, problem):
    form = direct.ask("check-rules", {"answers": answers_of(direct) | changes})
    problems = {field["key"]: field["problem"] for field in fields_of(form) if "problem" in field}
    assert problem in problems[key]
    assert not FILE_WORDS.search(" ".join(problems.values()))
    assert not any((form["sentences"], form["file"], form["problem"]))


def test_what_fewer_dice_cannot_roll_is_left_out_and_says_so(direct):
    form = direct.ask("check-rules", {"answers": answers_of(direct, dice="5")})
    noted = {field["key"].removeprefix("points.") for field in fields_of(form) if field.get("note")}
    assert noted == {"AAAAAA", "123456", "AABBCC", "AAAABB", "AAABBB"}
    assert (
        tomllib.loads(form["file"]["text"])["points"].keys()
        == settings("farkle", dice=5)["points"].keys()
    )


def test_saving_never_overwrites_other_rules_or_another_phones_change(direct):
    def save(saved=None, **changes):
        asked = {"answers": answers_of(direct, **changes), "saved": saved}
        return direct.request("api/save-rules", asked)[1]

    first = save(name="Ours", target="5000")
    assert save(name="Ours", target="5000") == first
    assert save(name="OURS", target="6000")["field"] == "name"
    other = save(name="Ours!", target="7000")
    changed = save(first, name="Ours", target="8000")
    assert "other rules called" in save(first, name="Ours", target="9000")["problem"]
    save(first, name="Mine", target="9000")
    save(changed, name="Copy", target="8500")
    kept = {each.name: oddsmith.load(each.path).target for each in house_rules.every()}
    assert kept == {"Copy": 8500, "Mine": 9000, "Ours": 8000, "Ours!": 7000}

    game = direct.new_game(other["rules"])
    direct.ask("delete-rules", other)
    assert [each["name"] for each in direct.ask("home")["house"]] == ["Copy", "Mine", "Ours"]
    assert direct.new_game(f"game:{game['id']}")["target"] == 7000


@pytest.mark.parametrize(
    ("name", "stem"),
    [("../..", "house-rules"), ("CON", "con-rules"), ("पासा खेल", "पासा-खेल"), ("A/b: c?", "a-b-c")],
)
def test_a_files_name_is_safe_and_keeps_its_alphabet(name, stem):
    assert house_rules.file_stem(name) == stem


def test_the_rules_that_browsers_kept_are_each_adopted_once(direct):
    for target in (50, 60, 50, 60):
        direct.ask("adopt-rules", {"rules": settings("pig", target=target)})
    assert {each.name: each.rules.target for each in house_rules.every()} == {
        "Pig": 50,
        "Pig 2": 60,
    }
