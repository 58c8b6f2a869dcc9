"""Faces with names, wherever people read or type them."""

import csv
import io
import json
import pickle
import subprocess
import sys

import pytest

import oddsmith
from oddsmith.cli.arguments import tidied

LIGHTS = """
dice = 3
weights = [2, 1, 1, 1]
faces = ["green", "Dark Grey", "=red", "Q"]
target = 6
[points]
green = 1
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "lights.toml").write_text(LIGHTS)
    return tmp_path / "lights.toml"


@pytest.mark.parametrize(
    "roll",
    [
        "green,green,dark grey",
        "Green green Dark  Grey",
        "g, g, d",
        "g-g-d",
        "[green, 1, 2]",
        "112",
        ("green", 1, "dark grey"),
    ],
)
def test_rolls_as_people_type_them(file, roll):
    assert oddsmith.load(file).read_roll(roll) == (1, 1, 2)


def test_names_of_one_character_may_run_together():
    assert oddsmith.load("farkle", faces="nine,ten,J,Q,K,A").read_roll("qqKA") == (4, 4, 5, 6)


def test_a_roll_that_the_shell_split_is_joined():
    assert tidied(["advise", "x", "roll=green", "green", "red", "pot=1"])[2:] == [
        "roll=green green red",
        "pot=1",
    ]


def test_advice_and_odds_use_the_names(file):
    advice = oddsmith.solve(file).advise(roll="g,g,=")
    assert "rolled green green =red" in str(advice)
    move = next(ranked.move for ranked in advice if ranked.move == "keep green green, bank")
    assert pickle.loads(pickle.dumps(move)) == move
    assert "  green " in str(oddsmith.odds(file))


def test_play_shows_names_and_records_numbers(file, tmp_path):
    def run(*words, typed=""):
        command = [sys.executable, "-m", "oddsmith", *map(str, words)]
        return subprocess.run(
            command, input=typed, capture_output=True, text=True, timeout=300
        ).stdout

    record = tmp_path / "game.json"
    typed = "q g g\nkeep g g and bank\ngreen d d\nkeep 1, bank\n"
    played = run("play", file, "North", "South", "--record", record, typed=typed)
    assert "North rolled green green Q." in played
    assert "South kept green and banked 1." in played
    steps = json.dumps(json.loads(record.read_text())["steps"])
    assert "keep 1 1, bank" in steps
    assert "green" not in steps
    assert "North: 2 against 1" in run("play", record)


@pytest.mark.parametrize("words", [str, lambda move: move.numbered])
def test_functions_move_by_name_or_number_and_logs_keep_names_as_text(file, words):
    def first(question):
        return words(question.moves[0])

    log = io.StringIO()
    oddsmith.simulate(file, [first, first], games=30, seed=1).write_log(log)
    rows = list(csv.DictReader(io.StringIO(log.getvalue())))
    assert "keep green, bank" in {row["move"] for row in rows}
    assert {row["roll"][:5] for row in rows if "green" not in row["roll"]} >= {"'=red"}
