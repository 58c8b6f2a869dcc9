"""Three to eight players: against the general engine, published figures and simulation."""

import json
import pickle
from itertools import product

import numpy as np
import pytest

import oddsmith
from oddsmith.model.advice import advise
from oddsmith.model.match import Player
from oddsmith.model.rules import Options
from oddsmith.race.play.context import MatchContext
from oddsmith.race.play.games import MISTAKES
from oddsmith.race.play.match import RaceMatch
from oddsmith.race.solve.crowd.sources import Sources

# Two dice with three faces: 1s and pairs of 2s score, and a pair of 3s may flood.
SMALL = """
dice = 2
weights = [1, 1, 2]
target = 3
[points]
1 = 1
22 = 2
"""
FLOOD = {"lose": {"33": "score"}}
STREAK = {"streak": {"busts": 2, "penalty": 1, "floor": -1}}
HOUSES = [
    {"target": 5},
    {"target": 4, "piggyback": "anyone", **FLOOD},
    {"final_round": True},
    {"final_round": True, "piggyback": "anyone", **FLOOD},
    {"final_round": True, "piggyback": "on-board", "opening": 2, "tie": "split"},
    {"target": 4, "hot_dice": "forced", "min_bank": 2, "piggyback": "anyone"},
    {"target": 4, "finish": "exact", "piggyback": "anyone"},
    {"target": 4, "piggyback": "anyone", **STREAK, **FLOOD},
    {"target": 5, "last_pair": 0, "neutral": [2], "hot_dice_bonus": 1, "piggyback": "anyone"},
    # With the usual weights, two banks tie for the mover and leave the others different chances.
    {
        "final_round": True,
        "instant_win": ["12"],
        "roll_after": ["22"],
        "piggyback": "anyone",
        "weights": [2, 1, 3],
    },
    {"target": 4, "wild": 2, "hot_dice": "strict", "points": {"11": 3}, **FLOOD},
    {"target": 4, "last_pair": 0, "streak": {"busts": 2, "penalty": "score"}},
]


@pytest.fixture
def small(tmp_path):
    (tmp_path / "small.toml").write_text(SMALL)
    return lambda **rules: oddsmith.load(tmp_path / "small.toml", **{"players": 3} | rules)


def values_by_move(advice):
    return {str(move.move): move.value for move in advice}


def test_three_player_pig_has_the_known_values():
    best = oddsmith.solve("pig", players=3, target=50)
    assert best.values == pytest.approx((0.38061746, 0.32998273, 0.28939982), abs=6e-9)
    assert best.error is None
    assert not best.approximate


def test_scores_at_which_best_replies_go_round_are_said_to():
    best = oddsmith.solve("pig", score=(0, 22, 75))
    assert best.approximate
    assert 1e-6 < best.as_json()["gain"] < 1e-3
    assert not best.as_json()["settled"]
    assert "do not settle" in str(best)


def test_setbacks_that_do_not_settle_are_said_not_to(small):
    best = oddsmith.solve(small(target=2, piggyback="anyone", **STREAK, **FLOOD))
    assert best.approximate
    assert 1e-6 < best.as_json()["gain"] < 1e-3
    assert "did not quite settle" in str(best)


@pytest.mark.parametrize("rules", HOUSES, ids=json.dumps)
def test_three_players_agree_with_the_general_engine(small, rules):
    race = small(**rules)
    best, general = oddsmith.solve(race, full=True), oddsmith.solve(race, engine="general")
    assert best.as_json()["settled"]
    assert best.values == pytest.approx(general.values, abs=2e-8)
    for score in product(range(2), range(race.target), range(1, race.target)):
        questions = [{"roll": (1, 1)}, {"roll": (3, 3)}, {"pot": 1, "roll": (1,)}]
        questions += [{"passed": 1, "left": 1}] * (race.piggyback != "off")
        for question in questions:
            expected = values_by_move(general.advise(score=score, **question))
            found = values_by_move(best.advise(score=score, **question))
            assert found == pytest.approx(expected, abs=2e-8)


@pytest.mark.parametrize("add_on", ["set", 2])
def test_three_players_with_sets_agree_with_the_general_engine(small, add_on):
    points = {"22": 0, "AAA": 1, "AAAA": 4}
    race = small(dice=4, weights=[1, 2, 2, 3], target=5, add_on=add_on, points=points)
    best, general = oddsmith.solve(race, full=True), oddsmith.solve(race, engine="general")
    assert best.values == pytest.approx(general.values, abs=2e-8)
    for score, face in product([(0, 0, 0), (1, 4, 2), (3, 0, 4)], (1, 2, 3)):
        question = {"score": score, "pot": 1, "sets": (2, 2, 2), "roll": (face,)}
        expected = values_by_move(general.advise(**question))
        assert values_by_move(best.advise(**question)) == pytest.approx(expected, abs=2e-8)


def test_three_players_have_exact_fractions_without_a_final_round(small):
    exact = oddsmith.solve(small(), exact=True)
    assert sum(exact.values) == 1
    assert oddsmith.solve(small()).values == pytest.approx(
        list(map(float, exact.values)), abs=1e-10
    )


@pytest.mark.parametrize("tie", ["first", "split"])
@pytest.mark.parametrize("piggyback", ["off", "anyone"])
def test_a_final_round_is_exact_for_any_number(small, tie, piggyback):
    race = small(players=5, final_round=True, piggyback=piggyback, tie=tie)
    for score in [(1, 0, 2, 2, 4), (2, 1, 3, 0, 3)]:
        question = {"score": score, "passed": 2, "left": 1}
        best, general = (oddsmith.solve(race, engine=e, **question) for e in (None, "general"))
        assert best.values == pytest.approx(general.values, abs=1e-8)
        assert not best.approximate


def test_going_out_is_valued_by_the_exact_final_round():
    rules = {"target": 2000, "players": 5}
    before = oddsmith.solve("marbles", **rules, score=(1500, 900, 0, 1900, 700), pot=800, left=2)
    after = oddsmith.solve("marbles", **rules, score=(900, 0, 1900, 700, 2300), passed=800, left=2)
    assert values_by_move(before.advise())["bank"] == pytest.approx(after.values[-1], abs=1e-7)


@pytest.mark.parametrize("rules", HOUSES[3:], ids=json.dumps)
def test_simulation_bears_out_three_players(small, rules):
    assert oddsmith.simulate(small(**rules), games=4000, seed=1, full=True).agrees


@pytest.mark.parametrize("pot", [10**5, 10**9])
def test_pots_and_marks_out_of_all_reach_have_answers(pot):
    def value(**question):
        return oddsmith.solve("marbles", target=2000, **question).value

    assert value(score=(0, 0, 0, pot)) == pytest.approx(0, abs=1e-9)
    # With a pot that large, everybody piggybacks, and its size makes no difference.
    for question in [
        lambda p: {"score": (900, 0, 0, p), "passed": p},
        lambda p: {"score": (900, 0, 0, 0), "pot": p},
    ]:
        assert value(**question(pot), left=2) == pytest.approx(
            value(**question(40_000), left=2), abs=1e-8
        )


def test_an_estimate_says_that_it_is_one():
    best = oddsmith.solve("marbles", players=8, target=2000)
    advice = best.advise(roll=(1, 5, 2, 3, 3, 4))
    for result in (best, advice):
        assert result.as_json()["approximate"]
        assert result.as_json()["method"] == "approximate"
        assert "Approximate" in str(result)
    assert sum(best.values) == pytest.approx(1)
    played = oddsmith.simulate("marbles", ["optimal", *["pencil"] * 3], games=20, target=2000)
    assert played.as_json()["approximate"]
    assert "optimal is approximate" in str(played)


@pytest.mark.parametrize("target", [20, 50])
def test_the_estimate_is_near_the_full_solution(target):
    for fifths in [(0, 0, 0), (1, 3, 2), (4, 0, 2), (0, 4, 4)]:
        question = {"target": target, "score": [target * each // 5 for each in fifths]}
        full, rough = (oddsmith.solve("pig", full=f, **question) for f in (True, False))
        assert rough.approximate
        assert rough.values == pytest.approx(full.values, abs=0.005)


def costs_against_the_full_solution(strategies, **rules):
    """Return by seat the chance of winning that its moves give up in a game of Pig to 50."""
    context = MatchContext(oddsmith.load("pig", players=3, target=50, **rules), Options(full=True))
    players = [Player(name, name) for name in strategies]
    match = RaceMatch(context, players, context.race.position({}))
    room = np.zeros((3, 2, MISTAKES, 2, 2))
    return match.run(1, range(500), mistakes=room).mistakes[..., 1].sum(axis=(1, 2, 3)) / 500


def test_an_estimates_moves_are_judged_by_the_full_solution():
    costs = costs_against_the_full_solution(["approximate", "optimal", "optimal"])
    assert 0 < costs[0] < 0.01
    assert not costs[1:].any()


def test_the_estimate_knows_that_a_piggybacker_may_roll_on_to_go_out():
    assert costs_against_the_full_solution(["approximate"] * 3, piggyback="anyone").max() < 0.001


def test_simulation_bears_out_a_short_game_of_eight():
    rules = {"players": 8, "target": 20}
    played = oddsmith.simulate("pig", ["approximate"] * 8, games=20_000, seed=1, **rules)
    assert oddsmith.solve("pig", **rules).values == pytest.approx(played.values, abs=0.015)


def test_the_estimate_beats_a_table_of_pencils():
    played = oddsmith.simulate(
        "marbles", ["pencil"] * 3 + ["approximate"], games=1000, seed=1, target=2000
    )
    assert played.intervals[3][0] > 0.25


def test_planned_games_are_the_same_alone_as_together(tmp_path):
    played = oddsmith.simulate("pig", ["approximate", "hold:9"] * 2, games=40, seed=3, target=20)
    with (tmp_path / "log.csv").open("w") as file:
        played.write_log(file)
    rows = [line.split(",") for line in (tmp_path / "log.csv").read_text().splitlines()[1:]]
    winners = list({row[0]: int(row[1]) for row in rows}.values())
    assert played.values == pytest.approx(np.bincount(winners, minlength=5)[1:] / 40)


@pytest.mark.parametrize("rules", [{"players": 3, "target": 50_000}, {"players": 4}])
def test_a_full_solve_that_cannot_fit_is_refused(rules):
    with pytest.raises(oddsmith.TooLarge, match=r"about [\d.]+ [GT]B.*approximate strategy"):
        oddsmith.solve("marbles", full=True, **rules)


def test_minutes_of_work_are_not_started_unasked():
    for name, target in ("marbles", 3000), ("farkle-simple", 10_000):
        race = oddsmith.load(name, players=3, target=target)
        assert Sources(race, Options(cache=False)).best.method == "approximate"


@pytest.mark.parametrize(
    ("strategies", "message"),
    [
        (["approximate", "pencil"], "three or more"),
        (["learned", "pencil", "pencil"], "Nothing has been learned"),
        (["best-reply", "optimal", "pencil"], "learn --against"),
    ],
)
def test_strategies_that_cannot_be_seated(strategies, message):
    with pytest.raises(oddsmith.BadInput, match=message):
        oddsmith.simulate("marbles", strategies, games=1, target=1250)


def test_a_card_for_a_crowd_is_measured_at_that_table():
    card = oddsmith.explain("pig", players=4, target=30)
    assert card.approximate
    assert 0.22 < card.value <= 0.25
    played = oddsmith.simulate(
        "pig", ["optimal", card, "optimal", "optimal"], games=4000, seed=1, target=30
    )
    assert played.values[1] == pytest.approx(card.values[1], abs=0.03)


@pytest.mark.parametrize("players", [3, 4])
def test_rules_with_no_answer_for_two_get_none_for_more(players):
    with pytest.raises(oddsmith.NoAnswer, match="never ends"):
        oddsmith.solve("pig", players=players, target=20, piggyback="anyone", final_round=True)


def test_a_huge_combination_starts_no_long_final_round(small):
    race = small(final_round=True, weights=[1, 1, 30], points={"22": 100_000})
    assert Sources(race, Options()).full_seconds() > 100


def test_a_pickled_crowd_gives_the_same_advice():
    solution = oddsmith.solve("pig", players=3, target=20, full=False)
    race, sent = solution.rules, pickle.loads(pickle.dumps(solution.optimum))
    ours = advise(race, sent, race.position({"score": (3, 8, 12), "pot": 6}))
    theirs = solution.advise(score=(3, 8, 12), pot=6)
    assert [(m.move, m.value) for m in ours] == [(m.move, m.value) for m in theirs]


def test_a_seat_may_never_get_a_turn():
    played = oddsmith.simulate("pig", ["hold:2"] * 8, games=5, seed=1, target=1)
    assert "points a turn" in str(played)
    json.dumps(played.as_json(), allow_nan=False)


def test_seats_hardly_matter_in_a_game_of_thousands_of_turns():
    best = oddsmith.solve("pig", players=8, target=20, opening=150)
    assert best.values == pytest.approx([1 / 8] * 8, abs=0.002)
