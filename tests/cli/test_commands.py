import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import oddsmith

COMMAND = [sys.executable, "-m", "oddsmith"]


def start(line):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*COMMAND, *shlex.split(line)], text=True, **pipes)


def run(line):
    return subprocess.run([*COMMAND, *shlex.split(line)], capture_output=True, text=True)


def result(line):
    done = run(f"{line} --json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_solve():
    found = result("solve marbles target=1000")
    assert found["value"] == pytest.approx(0.54007170526, abs=1e-9)
    assert found["values"] == [found["value"], 1 - found["value"]]
    assert 0 < found["error"] <= 1e-9
    assert (found["exact"], found["approximate"], found["objective"]) == (None, False, "win")
    assert found["rules"]["target"] == 1000


def test_the_scores_set_the_players_and_the_objective():
    found = result("solve pig score=0")
    assert (found["objective"], found["rules"]["players"]) == ("turns", 1)
    assert found["values"] == [pytest.approx(12.545232351955)]


def test_advise():
    found = result("advise marbles roll=1,5,2,3 score=3200,4100 pot=450")
    best, second = found["moves"][:2]
    assert (best["move"], best["cost"], found["approximate"]) == ("keep 1 5, bank", 0, False)
    assert second["cost"] == pytest.approx(0.43668426 - 0.42311422, abs=1e-7)


def test_odds():
    six = result("odds marbles score=6500 --patterns")["hands"][5]
    assert (six["bust"], six["bust_exact"], six["stop_at"]) == (5 / 162, "5/162", 7300)
    assert {p["shape"]: p["ways"] for p in six["patterns"]}["AABBCC"] == 1800
    assert "patterns" not in result("odds pig")["hands"][0]


def test_games_and_rules():
    assert [game["game"] for game in result("games")["games"]] == oddsmith.game_names()
    rules = result("rules marbles points.111=1000 lose.2222=off")["rules"]
    assert (rules["points"]["111"], rules["lose"]) == (1000, {})


def test_cache(empty_cache):
    run("solve pig target=10")
    run("solve pig target=11 --no-cache")
    assert [entry["label"] for entry in result("cache")["entries"]] == ["Pig to 10 (win)"]
    assert result("cache --clear")["entries"] == []


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("solve marbels", "Did you mean 'marbles'?"),
        ("solve missing.toml", "missing.toml: No such file"),
        ("solve marbles tagret=5000", "Did you mean 'target'?"),
        ("solve marbles cache=no", "Unknown key 'cache'"),
        ("advise marbles scores=0,0", "Did you mean 'score'?"),
        ("advise marbles roll", "Expected NAME=VALUE"),
        ("advise marbles score=3200,4100 roll=1523", "Give the pot"),
        ("advise marbles pot=50 pot=100", "given twice"),
        ("solve pig players=1 score=0,0", "Leave players out"),
        ("solve pig --objective best", "win, turns, points or score"),
        ("odds pig roll=3", "takes no roll"),
        ("solve marbles target=100000000", "of memory"),
        ("solve pig target=20 piggyback=anyone final_round=true", "no answer"),
    ],
)
def test_bad_input_is_one_message(line, message):
    done = run(line)
    assert (done.returncode, done.stdout) == (2, "")
    (said,) = [line for line in done.stderr.splitlines() if not line.endswith("...")]
    assert message in said


@pytest.mark.parametrize("line", ["--help", "advise pig pot=5"])
def test_help_and_cached_advice_do_not_wait_for_numba(line):
    oddsmith.solve("pig")
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *line.split()]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "oddsmith.race.solve.optimum" in imports
    assert "numba" not in imports


def test_two_solves_at_once_do_the_work_once(empty_cache):
    solves = [start("solve marbles target=5000") for _ in range(2)]
    (first, first_log), (second, second_log) = (solve.communicate() for solve in solves)
    assert "chance of winning" in first
    assert first == second
    assert (first_log + second_log).count("Proving") == 1


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_a_stopped_solve_leaves_nothing_wrong(empty_cache, name, status):
    with start("solve marbles target=7000") as solve:
        next(line for line in solve.stderr if "round 2" in line)
        solve.send_signal(getattr(signal, name))
        assert "Traceback" not in solve.stderr.read()
    assert solve.returncode == status
    assert result("cache")["entries"] == []
    assert result("solve marbles target=7000")["error"] <= 1e-9


def test_a_puzzle_is_solved_exactly_without_numba():
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "solve", "cornhole", "--exact"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "2137/2500" in done.stdout
    assert "numba" not in done.stderr
    assert "1773.339934" in run("solve cash-king").stdout
    assert result("solve cornhole --exact")["exact"] == "2137/2500"


def test_a_users_file_that_prints_and_gains_for_ever(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from oddsmith import *\nprint('hello')\nclass Infinity(Game):\n"
        "    @move\n    def go(self):\n        print('going')\n        self.gain(1)\n"
    )
    printed = run(f"solve '{tmp_path / 'mine.py'}' --json").stdout
    found = json.loads(printed, parse_constant=pytest.fail)
    assert (found["value"], found["rules"]["name"]) == (float("inf"), "Infinity")


def test_tables():
    rows = result("table cornhole left=1 --exact")["rows"]
    assert [(row["position"]["needed"], row["move"], row["exact"]) for row in rows] == [
        (0, "waste", "1"),
        (1, "conservative", "4/5"),
        (2, "aggressive", "0"),
        (3, "aggressive", "2/5"),
    ]
    header, *lines = run("table pig score=41,49 --csv").stdout.splitlines()
    assert header == "score,pot,left,move,value"
    assert [lines[pot].rpartition(",")[0] for pot in (22, 27)] == [
        "41 49,22,1,bank",
        "41 49,27,1,roll",
    ]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_log_does_not_lose_the_result():
    with Path("/dev/full").open("w") as full:
        command = [*COMMAND, "solve", "pig", "--no-cache"]
        assert "0.530592725" in subprocess.check_output(command, stderr=full, text=True)


def test_piped_output_is_utf8_in_any_locale():
    command, locale = (
        [*COMMAND, "rules", "pig", "name=Würfel 骰子", "--toml"],
        {"PYTHONIOENCODING": "cp1252"},
    )
    assert "Würfel 骰子" in subprocess.check_output(command, env=os.environ | locale).decode()


def test_measuring_commands_have_their_keys():
    found = result("evaluate pig hold:20 target=100 optimal")
    assert found["value"] == pytest.approx(0.4916579355, abs=1e-9)
    assert found.keys() >= {
        "values",
        "error",
        "exact",
        "approximate",
        "objective",
        "rules",
        "leaks",
    }
    found = result("simulate pig hold:20 optimal --games 2_000 --seed 4")
    assert (found["games"], found["seed"], found["agrees"]) == (2000, 4, True)
    assert found["interval"][0] < found["value"] == found["values"][0] < found["interval"][1]
    assert result("tournament piglet random optimal")["ranking"][0]["strategy"] == "optimal"
    assert len(result("sweep cornhole --vary bags=1..4")["rows"]) == 4


def test_every_command_has_an_example_and_help_that_fits():
    listing = run("--help").stdout.partition("Commands:")[2]
    assert "..." not in listing
    for command in (line.split()[0] for line in listing.strip().splitlines()):
        usage, *lines = run(f"{command} --help").stdout.splitlines()
        assert any(f"oddsmith {command}" in line for line in lines), command
        assert max(map(len, [usage, *lines])) <= 80


@pytest.mark.parametrize(
    "line",
    [
        "games",
        "rules zilch --toml",
        "advise marbles target=1000 score=700,0,0,0,750,800,900,950 pot=450 roll=1,5,2,3",
        "tournament pig target=20 " + " ".join(f"hold:{pot}" for pot in range(2, 14)),
    ],
)
def test_wide_results_fit_in_80_columns(line):
    assert max(map(len, run(line).stdout.splitlines())) <= 80


def test_odds_take_a_pot_and_named_sets_without_quotes():
    found = result("odds greed add_on=50 faces=a,b,c,dog,e,f sets=dog dog dog pot=50")
    assert (found["sets"], found["pot"]) == ([4, 4, 4], 50)
    assert [hand["reach"] for hand in found["hands"]] == pytest.approx([1 / 2, 3 / 4])
