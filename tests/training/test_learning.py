import pytest

import oddsmith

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
