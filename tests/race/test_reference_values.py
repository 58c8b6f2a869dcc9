"""Figures from elsewhere: published ones, and those of a separate solver that reproduces them."""

from fractions import Fraction

import pytest

import oddsmith


def close(value, figure):
    """Return whether a value rounds to a figure, or is within 1e-9 of it."""
    return abs(value - float(figure)) <= max(1e-9, 0.5 * 10 ** -len(figure.partition(".")[2]))


@pytest.mark.parametrize(
    ("game", "words", "figure"),
    [
        ("pig", {}, "0.53059272527"),  # 0.5306 in Neller and Presser, 2004
        ("farkle-simple", {}, "0.53695303181"),
        ("farkle-simple", {"score": (0, 200)}, "0.50400219"),
        # Busche, 2016, has 53.487%.
        pytest.param("farkle-facebook", {}, "0.5348702618", marks=pytest.mark.slow),
        ("two-dice-pig", {}, "0.51955889386"),
        ("kingdom-come", {}, "0.55711704622"),
        ("greed", {}, "0.54066001887"),
        ("farkle", {}, "0.52885074927"),
        ("marbles", {}, "0.51759424320"),
        ("marbles", {"target": 1000}, "0.54007170526"),
        ("marbles", {"target": 3000}, "0.53339323461"),
        ("marbles", {"target": 3000, "piggyback": "on-board"}, "0.54644288106"),
        ("marbles", {"target": 3000, "piggyback": "off"}, "0.54173833918"),
        ("marbles", {"target": 3000, "final_round": False}, "0.53901379857"),
        ("farkle", {"target": 2000, "hot_dice": "forced", "tie": "split"}, "0.5554596511"),
        ("farkle-simple", {"target": 1500, "finish": "exact"}, "0.5804475948"),
        ("greed", {"target": 1500}, "0.5534159378"),
        ("greed", {"target": 1500, "add_on": 100}, "0.5516137891"),
        ("greed", {"target": 1500, "last_pair": 500}, "0.5501628897"),
        ("greed", {"target": 1500, "wild": 2}, "0.5773481365"),
        ("greed", {"target": 1500, "roll_after": ["AAA"]}, "0.5431623788"),
        ("greed", {"target": 1500, "instant_win": ["AAAAA"]}, "0.5532276871"),
        ("greed", {"target": 1500, "hot_dice_bonus": 500}, "0.5445564891"),
        ("greed", {"target": 1500, "hot_dice": "strict"}, "0.5534641960"),
        ("farkle", {"target": 1500, "add_on": "set"}, "0.5580956527"),
        ("marbles", {"objective": "points"}, "379.53422557"),
        ("marbles", {"objective": "points", "score": 6500}, "396.01277739"),
        ("marbles", {"objective": "points", "opening": 0}, "468.39330627"),
        ("farkle-simple", {"objective": "points"}, "446.57144034"),
        ("farkle", {"objective": "points", "opening": 0}, "542.06324400"),
        ("farkle", {"objective": "points", "opening": 0, "add_on": 100}, "569.8831455451"),
        ("farkle", {"objective": "points", "opening": 0, "add_on": "set"}, "703.7356051788"),
        ("farkle", {"objective": "points", "opening": 0, "last_pair": 500}, "586.3639832627"),
        ("farkle", {"objective": "points", "opening": 0, "roll_after": ["AAA"]}, "455.0724381142"),
        ("farkle", {"objective": "points", "opening": 0, "hot_dice_bonus": 500}, "636.4063375150"),
        ("greed", {"objective": "points", "opening": 0}, "293.60094592"),
        ("pig", {"objective": "points"}, "8.14179489"),
        ("pig", {"players": 1}, "12.545232351955"),  # Storm, in exact mode
        ("pig", {"players": 1, "target": 1000}, "123.045802143354"),  # the same
    ],
)
def test_value(game, words, figure):
    solution = oddsmith.solve(game, **words)
    assert close(solution.value, figure)
    assert 0 < solution.error <= 1e-9
    assert not solution.approximate


@pytest.mark.parametrize(
    ("position", "count", "ranked"),
    [
        (
            {"score": (3200, 4100), "roll": (1, 5, 5, 2, 3, 6)},
            10,
            {0: ("keep 1, roll", 0.40688075), 1: ("keep 5, roll", 0.40265858)}
            | {-1: ("keep 5, bank", 0.37288884)},
        ),
        (
            {"score": (3200, 4100), "pot": 450, "roll": (1, 5, 2, 3)},
            6,
            {0: ("keep 1 5, bank", 0.43668426), 1: ("keep 1, roll", 0.42311422)},
        ),
        (
            {"score": (3200, 4100), "passed": 400, "left": 2},
            2,
            {0: ("fresh", 0.41472708), 1: ("piggyback", 0.40128064)},
        ),
        (
            {"score": (5000, 5000), "pot": 600, "left": 3},
            2,
            {0: ("roll", 0.54363728), 1: ("bank", 0.54303186)},
        ),
        (
            {"score": (10600, 10900), "pot": 300, "roll": (1, 5, 3)},
            6,
            {0: ("keep 5, bank", 0.48952210), 1: ("keep 1 5, roll", 0.39599428)}
            | {-1: ("keep 1, bank", 0.05953875)},
        ),
        (
            {"score": (0, 0), "roll": (2, 2, 2, 1, 3, 4)},
            3,
            {0: ("keep 1, roll", 0.50966792), 1: ("keep 1 2 2 2, roll", 0.50266985)}
            | {2: ("keep 2 2 2, roll", 0.50140012)},
        ),
    ],
)
def test_marbles_advice(position, count, ranked):
    advice = oddsmith.solve("marbles").advise(**position)
    assert len(advice) == count
    assert advice.error <= 1e-9
    for place, (move, value) in ranked.items():
        assert (advice[place].move, advice[place].value) == (move, pytest.approx(value, abs=1e-8))
        assert advice[place].cost == pytest.approx(ranked[0][1] - value, abs=2e-8)


@pytest.mark.parametrize(("neutral", "figure"), [([2], "13.2393066108"), ([], "8.9021602755")])
def test_the_points_of_a_turn_of_toss_up(neutral, figure, tmp_path):
    rules = 'dice = 10\nweights = [3, 2, 1]\ntarget = 100\nkeep = "all"\n[points]\n1 = 1\n'
    (tmp_path / "toss.toml").write_text(rules)
    assert close(oddsmith.solve(tmp_path / "toss.toml", "points", neutral=neutral).value, figure)


def test_banking_is_no_threshold_in_pig():
    pig = oddsmith.solve("pig")
    assert [pig.advise(score=(41, 49), pot=pot)[0].move for pot in (22, 27)] == ["bank", "roll"]


def test_marbles_odds():
    odds = oddsmith.odds("marbles", score=6500)

    def column(name):
        return [getattr(hand, name) for hand in odds]

    def fractions(text):
        return list(map(Fraction, text.split()))

    assert column("bust") == fractions("2/3 4/9 5/18 17/108 25/324 5/162")
    assert column("flood") == fractions("0 0 0 1/1296 25/7776 125/15552")
    assert column("mean") == fractions("25 50 9125/108 21875/162 22375/108 3908875/11664")
    greedy = [218.3378, 211.4850, 259.2265, 341.1629, 440.9760, 580.0134]
    best = [229.9905, 220.5481, 267.7862, 349.9767, 459.3920, 614.9714]
    assert column("until_bust_greedy") == pytest.approx(greedy, abs=5e-5)
    assert column("until_bust_best") == pytest.approx(best, abs=5e-5)
    assert column("stop_at") == [250, 200, 400, 900, 2400, 7300]


def test_marbles_odds_if_five_or_six_twos_flood():
    odds = oddsmith.odds("marbles", score=6500, lose={"2222+": "score"})
    assert [round(odds[dice].until_bust_best, 1) for dice in (2, 6)] == [217.8, 604.6]
