"""Races of so many rounds. `test_against_brute_force` has them with every other key."""

from fractions import Fraction

import numpy as np
import pytest

from oddsmith import BadInput, NoAnswer, TooLarge, load, solve
from oddsmith.race.solve.rounds import grid

THREE_THROWS = "examples/three_throws.py"
# The last die never scores, so there are no hot dice.
SHORT_TURN = {
    "dice": 3,
    "weights": [1, 1, 1],
    "points": {"A": 0, "23": 2, "22": 1},
    "lose": {"1": "off", "111": "score"},
}


def test_pig():
    for game in ("pig", "examples/pig_turn.py"):
        best = solve(game, rounds=5)
        assert best.value == pytest.approx(0.4084595267, abs=1e-10)
        assert best.error < 1e-9


def test_alone_each_round_adds_the_most_points():
    points = solve("greed", "points", rounds=3, opening=0).value
    best = solve("greed", rounds=3, opening=0, players=1)
    assert (best.objective, best.error < 1e-9) == ("score", True)
    assert best.value == pytest.approx(3 * points, abs=1e-9)
    late = solve("greed", "score", rounds=3, score=(10**9, 50), round=3, seat=2)
    assert late.value == pytest.approx(10**9 + points, abs=1e-5)


def test_a_score_that_can_be_lost_is_risked_once_a_round():
    best = solve("two-dice-pig", rounds=2, score=10**6)
    assert best.value == pytest.approx(10**6 * (35 / 36) ** 2, abs=20)
    assert not best.approximate


@pytest.mark.parametrize("rules", [{}, {"instant_win": "11111"}, {"hot_dice": "forced"}])
def test_every_lead_and_pot_is_precise(rules):
    best = solve("greed", rounds=2, **rules)
    chances = []
    for lead in (-(10**11), -30_000, -6000, 0, 6000, 30_000, 10**11):
        for pot in (50, 9000, 10**10):
            advice = best.advise(score=(max(lead, 0) + 500, max(-lead, 0) + 500), pot=pot, left=5)
            assert advice.error < 1e-9
            chances.append(advice[0].value)
    assert (np.diff(np.reshape(chances, (-1, 3)), axis=0) > -2e-9).all()
    # An outright win is a chance that no lead takes away.
    assert (chances[0] > 1e-6) == ("instant_win" in rules)


def test_scores_clear_of_the_floor_need_only_the_lead():
    streak = {"busts": 2, "penalty": 3, "floor": -6}
    best = solve("pig", rounds=4, streak=streak)
    clear, near = (best.rules.position({"score": (s, s)}) for s in (0, -1))
    solved = [best.optimum.solved_from(position) for position in (clear, near)]
    assert solved[0] is not solved[1]
    scores, busts = np.array([[6, 6], [9, 20]]), np.zeros((2, 2), int)
    assert solved[0].starts(0, scores, busts) == pytest.approx(solved[1].starts(0, scores, busts))


def test_what_is_too_large_is_interpolated_and_says_so(monkeypatch):
    questions = [{"score": (9, 30)}, {"score": (41, 25), "round": 2}, {"score": (5, 5), "seat": 2}]
    monkeypatch.setattr(grid, "_MOST_WORK", 0)
    full = solve("two-dice-pig", rounds=2, full=True)
    assert not full.approximate
    truths = [full.advise(**question)[0].value for question in questions]
    monkeypatch.undo()
    monkeypatch.setattr(grid, "_FULL_GRIDS", ())
    for question, truth in zip(questions, truths, strict=True):
        rough = solve("two-dice-pig", rounds=2, **question)
        assert (rough.approximate, rough.error) == (True, None)
        assert "interpolated" in str(rough)
        assert abs(rough.value - truth) <= rough.as_json()["estimated_error"] < 0.01


def test_layers_that_are_not_stored_are_solved_again(monkeypatch):
    rules = {"rounds": 3, "piggyback": "anyone", "cache": False}
    question = {"score": (4, 9), "passed": 6, "left": 1, "seat": 2}
    whole = solve("pig", **rules).advise(**question)
    monkeypatch.setattr("oddsmith.race.solve.rounds.two_players._MOST_STORED", 1e7)
    assert list(solve("pig", **rules).advise(**question)) == list(whole)


@pytest.mark.parametrize(
    "words",
    [
        {"rounds": 2},
        {"rounds": 2, "players": 1},
        {"rounds": 2, "piggyback": "anyone", "streak": {"busts": 2, "penalty": 1, "floor": -1}},
        {"rounds": 2, "player": {"2": {"weights": [2, 1, 1]}}, "opening": 2},
        {"target": 3, "final_round": "repeat"},
        {"target": 3, "final_round": "equal-turns"},
    ],
)
def test_a_turn_that_can_gather_only_so_much_has_exact_fractions(words):
    floats, exact = (solve("pig", exact=exact, **SHORT_TURN, **words) for exact in (False, True))
    assert isinstance(exact.value, Fraction)
    assert abs(exact.value - Fraction(floats.value)) <= floats.error < 1e-9


def test_a_turn_class_needs_no_target():
    fast, general = (solve(THREE_THROWS, rounds=1, engine=e) for e in (None, "general"))
    assert fast.value == pytest.approx(general.value, abs=1e-12)


def test_a_table_lists_each_round_and_seat():
    rows = list(solve("pig", rounds=2).table(score=(3, 4), pot=5))
    turns = [(row.fields["round"], row.fields["seat"]) for row in rows]
    assert turns == [(1, 1), (1, 2), (2, 1), (2, 2)]
    assert (rows[-1].move, rows[-1].value) == ("bank", pytest.approx(1))


@pytest.mark.parametrize(
    ("game", "words", "error", "said"),
    [
        ("pig", {"rounds": 2, "objective": "turns"}, BadInput, "with rounds there is none"),
        ("pig", {"objective": "score"}, BadInput, "needs rounds"),
        ("pig", {"rounds": 2, "exact": True}, BadInput, "With rounds, nothing puts a bound"),
        ("pig", {"rounds": 2, "players": 1, "engine": "general"}, BadInput, "With rounds"),
        ("toss-up", {"engine": "general"}, BadInput, '"repeat", nothing puts a bound'),
        ("marbles", {"rounds": 100, "streak": {"busts": 9, "penalty": 50}}, TooLarge, "fewer"),
    ],
)
def test_refusals(game, words, error, said):
    with pytest.raises(error, match=said):
        solve(game, **words)


def test_reading_rounds_and_own_dice(tmp_path):
    path = tmp_path / "ours.toml"
    path.write_text("dice = 1\nrounds = 3\n[points]\n6 = 1\n[player.2]\nweights = [1,1,1,1,1,2]")
    race = load(path)
    assert (race.rounds, race.seated(0).weights, race.seated(1).weights[-1]) == (3, (1,) * 6, 2)
    typed = {"Rounds": " 3", "PLAYER.2.weights": "1, 1, 1, 1, 1, 2", "name": "ours"}
    (tmp_path / "plain.toml").write_text("dice = 1\n[points]\n6 = 1")
    assert load(tmp_path / "plain.toml", **typed) == race

    (tmp_path / "more.toml").write_text(
        'extends = "ours.toml"\n[player.1]\nweights = [2,1,1,1,1,1]'
    )
    assert list(load(tmp_path / "more.toml").player) == ["1", "2"]
    for off in ({"player.2": "off"}, {"player.2.weights": "none"}, {"player": {2: "off"}}):
        plain = load(race, rounds="off", target=5, **off)
        assert (plain.rounds, plain.player, plain.has_seats) == (0, {}, False)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ({"rounds": "ten"}, "rounds must be"),
        ({"rounds": -1}, "rounds must be"),
        ({"rounds": 101}, "100"),
        ({"rounds": True}, "rounds must be"),
        ({"rounds": 2, "finish": "exact"}, "cannot go with rounds"),
        ({"rounds": 2, "round": 3}, "round must be"),
        ({"round": 1}, "only with the rule rounds"),
        ({"player.0.weights": "1,1,1,1,1,1"}, "seat"),
        ({"player.9.weights": "1,1,1,1,1,1"}, "seat"),
        ({"player.bob.weights": "1,1,1,1,1,1"}, "by number"),
        ({"player.2.target": 5}, "weights and nothing else"),
        ({"player.2": "1,1,1,1,1,1"}, "weights and nothing else"),
        ({"player": 2}, "players=2"),
        ({"player.2.weights": "1,1,1"}, "3 sides"),
        ({"player.2.weights": "0,0,0,0,0,0"}, "not all 0"),
        ({"player.2.weights": "1,1,1,1,1,1/1,1,1,1,1,1"}, "dice is 1"),
        ({"player.2.weights": "0,1,1,1,1,1"}, "never bust"),
        ({"player.2.weights": "2,1,1,1,1,1", "piggyback": "anyone"}, "cannot go with piggyback"),
        ({"player.2.weights": "2,1,1,1,1,1", "seat": 3}, "seat must be"),
    ],
)
def test_bad_input(words, said):
    with pytest.raises((BadInput, NoAnswer), match=said):
        solve("pig", **words)
