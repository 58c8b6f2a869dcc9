import json
import re

import pytest

import oddsmith
from oddsmith import cli

PIG = {"players": 3, "target": 20}


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ODDSMITH_CACHE", str(tmp_path))


@pytest.fixture(autouse=True)
def short_rounds(monkeypatch):
    monkeypatch.setattr("oddsmith.training.learner._MOST_GAMES", 300)


def test_learning_brings_the_estimate_near_the_full_solution():
    def errors():
        rough = oddsmith.solve("pig", full=False, **PIG)
        scores = [(0, 0, 0), (0, 8, 12), (10, 0, 6), (6, 14, 0)]
        return max(
            abs(rough.advise(score=s)[0].value - full.advise(score=s)[0].value) for s in scores
        )

    full = oddsmith.solve("pig", full=True, **PIG)
    before = errors()
    learning = oddsmith.learn("pig", rounds=8, **PIG)
    assert errors() < before / 2
    assert learning.gaps[-1] < learning.gaps[0]
    assert oddsmith.solve("pig", full=False, **PIG).as_json()["method"] == "learned"


def test_a_stopped_run_resumes_as_if_it_had_not_been(tmp_path, monkeypatch):
    def stop_in_round_two(stage, share):
        if "round 2 of" in stage:
            raise KeyboardInterrupt

    with pytest.raises(oddsmith.Interrupted) as stop:
        oddsmith.learn("pig", rounds=3, seed=5, progress=stop_in_round_two, **PIG)
    assert stop.value.result.rounds == 1
    resumed = oddsmith.learn("pig", rounds=3, **PIG)
    monkeypatch.setenv("ODDSMITH_CACHE", str(tmp_path / "other"))
    assert oddsmith.learn("pig", rounds=3, seed=5, **PIG).gaps == resumed.gaps
    assert oddsmith.learn("pig", rounds=1, seed=6, **PIG).gaps != resumed.gaps[:1]


@pytest.mark.parametrize(
    "change",
    [{"target": 21}, {"players": 4}, {"piggyback": "anyone"}, {"weights": [2, 1, 1, 1, 1, 1]}],
)
def test_what_was_learned_is_not_used_for_other_rules(change):
    oddsmith.learn("pig", rounds=1, **PIG)
    assert oddsmith.simulate("pig", ["learned"], games=10, **PIG).games == 10
    with pytest.raises(oddsmith.BadInput, match="Nothing has been learned"):
        oddsmith.simulate("pig", ["learned"], games=10, **PIG | change)


def test_learning_against_a_strategy_nears_the_best_reply():
    def share(strategy):
        return oddsmith.simulate("pig", [strategy, *others], games=20_000, seed=1, **rules).value

    others, rules = ["hold:15"] * 2, {"players": 3, "target": 30, "piggyback": "anyone"}
    best = oddsmith.evaluate("pig", ["best-reply", *others], **rules).value
    oddsmith.learn("pig", "hold:15", rounds=6, **rules)
    assert share("approximate") + 0.01 < share("learned") == pytest.approx(best, abs=0.015)


@pytest.mark.parametrize(("game", "message"), [("pig", "three or more"), ("cornhole", "for races")])
def test_only_crowds_are_learned(game, message):
    with pytest.raises(oddsmith.BadInput, match=message):
        oddsmith.learn(game)


def test_a_changed_opponent_is_learned_afresh(tmp_path):
    def won(bank):
        (tmp_path / "theirs.toml").write_text(f"bank = {bank}")
        return oddsmith.learn("pig", tmp_path / "theirs.toml", rounds=1, **PIG).value

    assert won(3) > won(15) + 0.1


def test_another_seed_does_not_lose_what_was_learned():
    first = oddsmith.learn("pig", rounds=2, seed=4, **PIG)
    oddsmith.learn("pig", rounds=1, seed=5, **PIG)
    assert oddsmith.learn("pig", rounds=1, seed=4, **PIG).gaps == first.gaps


def test_functions_are_told_apart_by_how_they_play():
    def won(pot):
        def hold(g):
            return "bank" if g.pot >= pot or g.pot + g.score[0] >= g.target else "roll"

        return oddsmith.learn("pig", hold, rounds=1, **PIG).value

    assert won(2) > won(15) + 0.1
    assert oddsmith.simulate("pig", ["learned:hold", "hold:5", "hold:9"], 10, **PIG).games == 10


def test_a_card_is_tuned_again_once_more_is_learned():
    before = oddsmith.explain("pig", players=4, target=10).written.best_values
    oddsmith.learn("pig", players=4, target=10, rounds=8)
    after = oddsmith.explain("pig", players=4, target=10).written.best_values
    assert before != after == pytest.approx(oddsmith.solve("pig", players=4, target=10).values)


@pytest.fixture
def command(monkeypatch, capsys):
    """Run `oddsmith learn` in this process, where rounds are short, and return what it prints."""

    def run(words, status=0):
        monkeypatch.setattr("sys.argv", f"oddsmith learn pig players=3 target=20 {words}".split())
        with pytest.raises(SystemExit) as stop:
            cli.main()
        assert (stop.value.code or 0) == status
        return " ".join(capsys.readouterr().out.split())

    return run


def test_the_command_says_what_self_play_came_to(command):
    said, found = command("--rounds 2 --seed 4"), json.loads(command("--rounds 2 --json"))
    assert f"3 players, learned by self-play 2 rounds, {found['games']:,} games, seed 4" in said
    shown = [float(gap) for gap in re.findall(r"about ([\d.]+)%", said)]
    assert shown == [float(f"{100 * gap:.1g}") for gap in found["gaps"]]
    assert (found["value"], found["interrupted"], found["rules"]["target"]) == (None, False, 20)


def test_the_command_says_how_often_it_beat_a_strategy(command):
    words = "--against hold:3 --rounds 2 --seed 1"
    said, found = command(words), json.loads(command(f"{words} --json"))
    low, high = found["interval"]
    assert f"won {found['value']:.1%} of its games" in said
    assert f"{low:.1%} to {high:.1%}), where an equal share is 33.3%" in said
    # The learner takes each seat in turn.
    seatings = [["learned" if n == seat else "hold:3" for n in range(3)] for seat in range(3)]
    played = [oddsmith.simulate("pig", each, 4000, 1, check=False, **PIG) for each in seatings]
    share = sum(each.values[seat] for seat, each in enumerate(played)) / 3
    assert low < found["value"] == pytest.approx(share, abs=0.03)


def test_the_command_prints_what_it_has_when_it_is_stopped(command, monkeypatch):
    def stop_in_round_two(stage, share):
        if "round 2 of" in stage:
            raise KeyboardInterrupt

    monkeypatch.setattr("oddsmith.cli.progress.stages", lambda: stop_in_round_two)
    said = command("--rounds 3", status=130)
    assert "1 round (stopped, of 3)" in said
    assert said.endswith("Run the same command to go on.")
