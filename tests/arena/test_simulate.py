"""Simulation as a check on the solvers, and checks on the simulation."""

import contextlib
import csv
import io
import json
import signal
import subprocess
import sys
import time

import pytest

import oddsmith
from oddsmith import BadInput, load, sample, simulate, solve
from oddsmith.race.play import translation
from oddsmith.race.rules.rule_file import built_in_names

SMALLER = {
    "farkle-facebook": {"target": 3000},
    "zilch": {"target": 3000},
    "zombie-dice": {"target": 3},
    "ur": {"pieces": 1},
    "liars-dice": {"sides": 3},
}
CARDS = ("yahtzee", "yatzy")  # a few games are played uncompiled, which is quicker


@pytest.mark.parametrize("name", oddsmith.game_names())
@pytest.mark.slow
def test_optimal_play_gets_the_solved_value(name):
    game = load(name, **SMALLER.get(name, {}))
    # A lone player's turns depend far more on the scoring than the first seat's edge does.
    for seats in ([], ["optimal"])[: 1 + (name in built_in_names())]:
        played = simulate(game, seats, 300 if name in CARDS else 50_000, 1)
        solved = solve(game, players=1) if seats else solve(game)
        assert played.computed == pytest.approx(solved.values, abs=1e-8)
        assert played.agrees


@pytest.mark.parametrize("name", built_in_names())
def test_a_planted_scoring_error_is_caught(name, monkeypatch):
    def wrong_roll_table(race):
        rolls, shown = roll_table(race)
        rolls.keeps[rolls.keeps[:, 0] <= 3 * rolls.keeps[:, 0].min(), 0] += 1
        return rolls, shown

    roll_table = translation.roll_table
    monkeypatch.setattr(translation, "roll_table", wrong_roll_table)
    assert not simulate(load(name, **SMALLER.get(name, {})), ["optimal"], 50_000, 1).agrees


@pytest.mark.parametrize("what", ["rolls", "turns", "until-bust"])
@pytest.mark.parametrize(
    ("game", "words"),
    [
        ("marbles", {"score": 6500}),
        ("zilch", {"score": 700, "busts": 2, "hot_dice": "forced"}),
        ("kingdom-come", {"dice": 3, "weights": "1,1,1,1,1,1/10,1,1,1,1,1/4,1,4,0,4,1"}),
    ],
)
def test_samples_bear_out_the_odds(game, words, what):
    found = sample(game, what, 200_000, 1, **words)
    assert found.agrees
    assert all(
        figure.interval[1] - figure.interval[0] < 0.1 * max(figure.computed, 0.1)
        for figure in found.figures
    )


def test_the_seed_alone_decides(monkeypatch, pig_class):
    def results(seed):
        race = simulate("marbles", ["pencil", "random", "max-points"], 3000, seed, target=2000)
        return race.as_json(), simulate("paid-reroll", ["random"], 3000, seed).as_json()

    first = results(5)
    for threads in ("1", "5"):
        monkeypatch.setenv("ODDSMITH_THREADS", threads)
        assert results(5) == first
    assert results(6)[0]["values"] != first[0]["values"]


def test_uncompiled_rules_play_the_same_games(pig_class, caplog):
    class Odd(pig_class):
        @oddsmith.move(when=lambda g: g.pot > 0)
        def hold(self):
            with contextlib.nullcontext():
                self.score[0], self.pot = self.score[0] + self.pot, 0
            self.end_turn()

    compiled = simulate(pig_class(target=30), ["hold:9", "random"], 1500, 3, check=False)
    assert not caplog.text
    uncompiled = simulate(Odd(target=30), ["hold:9", "random"], 1500, 3, check=False)
    assert "uncompiled" in caplog.text
    assert (uncompiled.values, uncompiled.distributions) == (
        compiled.values,
        compiled.distributions,
    )


@pytest.mark.parametrize(
    "words", [{}, {"tie": "split", "streak": {"busts": 2, "penalty": 300, "floor": -500}}]
)
def test_the_log_is_a_legal_game_with_the_same_winners(words):
    seats = ["pencil", "random", "max-points", "hold:400", "random", "pencil", "hold:900", "random"]
    race, log = load("marbles", target=1500, players=8, **words), io.StringIO()
    played = simulate(race, seats, 60, 2)
    played.write_log(log)
    games, wins = {}, [0.0] * 8
    for row in csv.DictReader(io.StringIO(log.getvalue())):
        games.setdefault(row["game"], []).append(row)
    for rows in games.values():
        position = race.position({})
        for row in rows:
            seat = int(row["seat"]) - 1
            assert position.score == tuple(
                int(row[f"score {(seat + n) % 8 + 1}"]) for n in range(8)
            )
            position = position._replace(roll=tuple(map(int, row["roll"].split())))
            (move,) = [m for m in race.moves(position) if m == row["move"].replace("flood", "bust")]
            position = race.play(position, move)
        assert position.score[0] >= 1500
        best = [n for n in range(8) if position.score[n] == max(position.score)]
        for n in best if words else best[:1]:
            wins[(seat + 1 + n) % 8] += 1 / (len(best) if words else 1)
    assert played.values == pytest.approx([share / 60 for share in wins])


def test_huge_amounts_are_counted_in_full():
    played = simulate("pig", ["hold:2"], 5000, 1, points={"6": 10**6})
    gains = next(each for each in played.distributions if each.name == "points a turn").counts
    assert gains[10**6] > 1000
    assert gains.total() == round(played.value * 5000)


def test_intervals_cover_about_19_times_in_20():
    runs = [
        simulate("pig", ["hold:9"] * 2, 300, seed, check=False, target=20) for seed in range(300)
    ]
    true = oddsmith.evaluate("pig", ["hold:9"] * 2, target=20).value
    assert 272 <= sum(run.interval[0] <= true <= run.interval[1] for run in runs) <= 296


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_prints_the_result_so_far():
    line = "simulate pig hold:20 hold:25 --games 100,000,000,000 --no-check --json"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        [sys.executable, "-m", "oddsmith", *line.split()], text=True, **pipes
    ) as run:
        try:
            assert any("Playing" in stage for stage in run.stderr)
            time.sleep(0.3)
            run.send_signal(signal.SIGINT)
            found = json.loads(run.communicate(timeout=30)[0])
        finally:
            run.kill()
    assert run.returncode == 130
    assert found["interrupted"]
    assert 0 < found["games"] < 10**11


@pytest.mark.parametrize(
    ("arguments", "words", "message"),
    [
        ((["hold:20"] * 9,), {}, "at most 8 seats"),
        ((["hold:20"] * 3,), {"score": (0, 0)}, "takes 2 strategies"),
        (([], 0), {}, "games must be at least 1"),
        (([],), {"pot": 5}, "start of a turn"),
    ],
)
def test_bad_requests(arguments, words, message):
    with pytest.raises(BadInput, match=message):
        simulate("pig", *arguments, **words)


class Lottery(oddsmith.Game):
    base = oddsmith.rule(0)
    odds = oddsmith.rule(10**9)

    @oddsmith.move
    def play(self):
        self.gain(self.base + self.chance(1, self.odds) * 10**6)
        self.end()


def test_rare_and_huge_gains():
    assert simulate(Lottery(), games=100, seed=1).agrees is None
    small, huge = (simulate(Lottery(base=base, odds=2), games=500, seed=1) for base in (0, 10**12))
    assert huge.interval[1] - huge.value == pytest.approx(small.interval[1] - small.value, rel=1e-6)


def logged(game, strategies, **rules):
    """Return a simulation of 40 games, and the rows of each game's log."""
    log, games = io.StringIO(), {}
    played = simulate(game, strategies, games=40, seed=1, check=False, **rules)
    played.write_log(log)
    for row in csv.DictReader(io.StringIO(log.getvalue())):
        games.setdefault(row["game"], []).append(row)
    return played, list(games.values())


@pytest.mark.parametrize("strategy", ["optimal", "random", "take:face:5"])
def test_the_log_of_a_class_adds_up_to_its_simulation(strategy):
    played, games = logged("paid-reroll", [strategy], sides=6)
    totals = []
    for first, *rows in games:
        rerolls = len(rows) // 2 - 1
        assert first["move"] == "(start)"
        assert [row["move"] for row in rows] == [*["(land)", "reroll"] * rerolls, "(land)", "take"]
        totals.append(int(rows[-1]["face"]) - rerolls)
    assert sum(totals) / 40 == pytest.approx(played.value)


@pytest.mark.parametrize("strategies", [["optimal", "optimal"], ["random", "best-reply"]])
def test_the_log_of_a_game_with_secrets_adds_up_to_its_simulation(strategies):
    played, games = logged("kuhn-poker", strategies)
    total = 0
    for *_, last in games:
        mine, theirs = map(["jack", "queen", "king"].index, last["card"].split())
        won = {"check": 1, "call": 2}.get(last["move"], 0) * (1 if mine > theirs else -1) or -1
        total += won if last["seat"] == "1" else -won
    assert total / 40 == pytest.approx(played.value)


@pytest.mark.parametrize("game", ["pig", "piglet"])
def test_a_strategy_may_use_the_scores_as_a_list(game):
    def with_lists(g):
        mine, theirs = plain = g.score.copy()
        assert g.score == plain == g.score
        assert g.score != [mine + 1, theirs]
        assert {(mine, theirs): True}[g.score]
        assert [9] + g.score + (g.score + [8]) == [9, *plain, *plain, 8]  # noqa: RUF005
        same = plain
        plain += g.score
        assert same == [mine, theirs] * 2
        return plainly(g)

    def plainly(g):
        return moves[g.pot > 0 and g.score[0] + g.pot > g.score[1]]

    moves = ("roll", "bank") if game == "pig" else ("flip", "hold")
    one, other = (oddsmith.evaluate(game, [s, s], target=4) for s in (with_lists, plainly))
    assert one.value == other.value


@pytest.mark.slow
def test_a_strategy_sees_the_sets_that_are_down():
    def watcher(g):
        seen.add(tuple(g.sets))
        return g.moves[0]

    seen = set()
    simulate("marbles", [watcher], 100, 1, check=False, dice=4, target=2000, add_on=100)
    assert seen > {()}
    assert all(sets in ((), sets[:1] * 3) for sets in seen)
