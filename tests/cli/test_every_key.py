"""Every command takes every key. These run in one process, which keeps them quick."""

import json
import sys

import pytest

from oddsmith import cli

MIXED = "1,1,1,1,1,1/1,1,1,1,1,1/3,1,1,1,1,0"
RULES = {
    "sets": "dice=4 target=400 add_on=set points.AAAA=300 last_pair=200 hot_dice_bonus=100 "
    "roll_after=AAA final_round=repeat faces=ace,two,three,four,five,six",
    "seats": f"dice=3 target=400 final_round=equal-turns player.2.weights={MIXED} wild=2 "
    "neutral=3 hot_dice=strict",
    "rounds": f"dice=3 rounds=2 player.2.weights={MIXED} instant_win=666 streak.busts=2 "
    "streak.penalty=score",
}


@pytest.fixture
def run(monkeypatch, capsys):
    def run(line):
        typed = iter(["", "hint", "1"] * 200)
        monkeypatch.setattr("builtins.input", lambda prompt: next(typed))
        monkeypatch.setattr(sys, "argv", ["oddsmith", *line.split()])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        printed = capsys.readouterr()
        assert not ended.value.code, printed.err
        return json.loads(printed.out) if "--json" in line else printed.out

    return run


@pytest.mark.parametrize("players", [1, 2, 4])
@pytest.mark.parametrize("rules", RULES)
def test_commands_agree(run, rules, players, tmp_path):
    game = f"farkle-simple {RULES[rules]} players={players}"
    (tmp_path / "ours.toml").write_text(run(f"rules {game} --toml"))
    solved = run(f"solve {game} --json")
    assert run(f"rules {tmp_path / 'ours.toml'} --json")["rules"] == solved["rules"]
    value = pytest.approx(solved["value"])
    assert run(f"advise {game} --json")["moves"][0]["value"] == value
    start = ",".join("0" * players)
    assert run(f"table {game} score={start} pot=0 --json")["rows"][0]["value"] == value
    assert 0 < run(f"odds {game} pot=300 --json")["hands"][-1]["reach"] < 1

    file = tmp_path / "game.json"
    played = run(f"play {game} You --dice simulated --seed 1 --record {file}")
    assert ("Round 2 of 2" in played) == (rules == "rounds")
    review = run(f"review {file} --json")
    assert (review["finished"], review["players"][0]["start"]) == (True, value)

    run(f"simulate {game} --games 100 --seed 1")
    run(f"simulate {game} --sample turns --games 100")
    run(f"tournament {game} random hold:200 --games 100")
    if players <= 2:
        assert run(f"evaluate {game} --json")["values"][0] == value
        assert run(f"sweep {game} --vary opening=0,200 --json")["rows"][0]["value"] == value


@pytest.mark.parametrize("rules", ["seats", "rounds"])
def test_a_card_is_worth_what_it_says(run, rules, tmp_path):
    game = f"farkle-simple {RULES[rules]}"
    card = run(f"explain {game} --json")
    assert 0.48 < card["value"] <= 0.5
    assert ("target" in str(card["lines"])) == (rules != "rounds")
    played = run(f"simulate {game} optimal card --games 40000 --seed 1 --no-check --json")
    assert played["values"][1] == pytest.approx(card["values"][1], abs=0.01)
    run(f"report {game} -o {tmp_path / 'ours.html'}")
    text = (tmp_path / "ours.html").read_text("utf-8")
    assert "for the first seat and its dice" in text
    assert "figures agree" in text
