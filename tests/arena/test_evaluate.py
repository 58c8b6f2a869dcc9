"""Computed values against published ones, the other engine, and their own leaks."""

from fractions import Fraction

import pytest

import oddsmith
from oddsmith import BadInput, NoAnswer, TooLarge, evaluate, solve

PIG = [
    (("optimal", "hold:20"), 0.5714984303),
    (("hold:20", "optimal"), 0.4916579355),
    (("best-reply", "hold:20"), 0.5873676212),  # 58.74% in Neller and Presser
    (("hold:20", "best-reply"), 0.4776180276),  # 47.76%, the same
    (("hold:20", "hold:20"), 0.5346983262),
]


@pytest.mark.parametrize(("seats", "figure"), PIG)
def test_pig(seats, figure):
    found = evaluate("pig", seats)
    assert found.values == pytest.approx((figure, 1 - figure), abs=1e-9)
    assert 0 < found.error <= 1e-9


@pytest.mark.parametrize(("seats", "figure"), [PIG[0], PIG[3]])
def test_pig_as_a_class(seats, figure, pig_class):
    def hold_at_20(g):
        return pig_class.hold if g.pot >= 20 else pig_class.roll

    seats = [hold_at_20 if seat == "hold:20" else seat for seat in seats]
    assert evaluate(pig_class(), seats).value == pytest.approx(figure, abs=1e-9)


def test_pencil():
    found = evaluate("marbles", ["pencil", "hold:350"], target=3000)
    assert found.value == pytest.approx(0.7104591338, abs=1e-9)


def test_cash_king_thresholds():
    values = [evaluate("cash-king", [f"take:face:{least}"]).value for least in range(16, 21)]
    assert values == pytest.approx([1728, 1757.5, 1773.3333, 1755.0052, 1602.3682], abs=5e-5)


@pytest.mark.parametrize(
    "seats", [["hold:4", "thirds", "hold:9"], ["hold:6", "best-reply", "thirds"]]
)
def test_both_engines_agree_on_three_seats(seats, pig_class):
    def by_thirds(g):  # the class wins on reaching the target, with no bank
        return "bank" if g.score[0] + g.pot >= g.target or (g.pot + g.score[0]) % 3 == 0 else "roll"

    def the_same(g):
        return "hold" if (g.pot + g.score[0]) % 3 == 0 else "roll"

    race = evaluate("pig", [by_thirds if s == "thirds" else s for s in seats], target=14)
    game = evaluate(pig_class(target=14), [the_same if s == "thirds" else s for s in seats])
    compared = slice(1, 2) if "best-reply" in seats else slice(None)
    assert race.values[compared] == pytest.approx(game.values[compared], abs=1e-9)


def test_a_solution_is_a_strategy(pig_class):
    for game in (pig_class(target=15), oddsmith.load("marbles", target=1000)):
        best = solve(game)
        assert evaluate(game, [best, best]).value == pytest.approx(best.value, abs=1e-9)


def test_a_solution_of_other_rules_plays_by_them():
    shorter = solve("pig", "points")
    found = evaluate("pig", [shorter], target=40)
    # It holds at 20, but does not know the target.
    assert found.value == pytest.approx(
        evaluate("pig", [lambda g: "bank" if g.pot >= 20 else "roll"], target=40).value
    )


def test_max_points_in_pig_holds_at_20():
    assert evaluate("pig", ["max-points", "optimal"]).value == pytest.approx(PIG[1][1], abs=1e-9)


def test_exact():
    assert evaluate("cornhole", exact=True).exact == Fraction(2137, 2500)
    # With one bag and a random throw, only a 3 wins: (4/10 + 1/10 + 0) / 3.
    assert evaluate("cornhole", ["random"], exact=True, bags=1).value == Fraction(1, 6)


@pytest.mark.parametrize(
    ("game", "seats", "words", "tolerance"),
    [
        ("cash-king", ["take:face:16"], {}, 1e-6),
        ("shut-the-box", ["random"], {}, 1e-6),
        ("piglet", ["random", "optimal"], {"target": 4}, 1e-6),
        ("marbles", ["pencil", "optimal"], {"target": 3000}, 0.02),
        ("zilch", ["hold:500"], {"target": 2000}, 0.02),
    ],
)
def test_leaks_add_up_to_what_is_lost(game, seats, words, tolerance):
    found, best = evaluate(game, seats, **words), evaluate(game, ["optimal"] * len(seats), **words)
    assert {leak.seat for leak in found.leaks} == {0}
    lost = sum(leak.cost for leak in found.leaks)
    assert lost == pytest.approx(abs(best.value - found.value), rel=tolerance)


def test_leaks_name_the_mistake():
    assert evaluate("pig", ["hold:5", "optimal"]).leaks[0].decision.startswith("banks with 1 die")
    assert evaluate("pig", ["hold:60", "optimal"]).leaks[0].decision.startswith("rolls on with")


def test_a_function_may_choose_its_keep():
    def fewest_dice(g):
        if g.may_bank and (g.pot >= 400 or g.score[0] + g.pot >= g.target):
            return "bank"
        rolls = [move for move in g.moves if move.action == "roll"]
        return min(rolls, key=lambda move: len(move.keep) % len(g.roll))

    by_file = {"bank": 400, "keep": "Fewest_Dice"}
    values = [
        evaluate("greed", [seat, "hold:300"], target=600).value for seat in (fewest_dice, by_file)
    ]
    assert values[0] == pytest.approx(values[1], abs=1e-10)


def test_shipped_files(shipped):
    for name in ("cautious", "piggybacker", "generous"):
        found = evaluate("marbles", [shipped(f"{name}.toml"), "optimal"], target=1500)
        assert found.strategies[0] == name
        assert 0.05 < found.value < solve("marbles", target=1500).value


def test_thresholds_of_a_class_in_a_file(tmp_path):
    (tmp_path / "late.toml").write_text(
        "\ufeff[[Take]]\r\nface = 18\r\n[[Take]]\r\nface = 10\r\nleft = {most = 3}\r\n", newline=""
    )
    by_function = evaluate(
        "cash-king", [lambda g: "take" if g.face >= (10 if g.left <= 3 else 18) else "roll"]
    )
    assert evaluate("cash-king", [tmp_path / "late.toml"]).value == by_function.value


@pytest.mark.parametrize("verb", [evaluate, oddsmith.simulate])
@pytest.mark.parametrize(
    ("game", "strategy", "message"),
    [
        ("marbles", lambda g: "bank", r"chose 'bank' at .*rolled .*legal moves are 'keep .*roll'"),
        ("marbles", lambda g: g.nothing, r"test_evaluate.py, line \d+\): AttributeError"),
        (
            "gambler",
            lambda g: ("bet", 99),
            r"chose 'bet 99' at money=50\. The legal moves are 'bet 1'",
        ),
        ("cash-king", lambda g: None, "returned no move at left=100"),
        ("cash-king", lambda g: g.take(), "returns its move"),
        ("cash-king", lambda g: __import__("random").choice(["take", "roll"]), "different moves"),
        ("marbles", "pencill", "Did you mean 'pencil'"),
        ("pig", "pencil", "for six dice"),
        ("marbles", "hold:lots", "must be a whole number"),
        ("marbles", {"bank": [300, 400]}, "lists 2 amounts"),
        ("marbles", {"bank": {"1": 300, "piggyback": 5}}, r"piggyback is inside \[bank\]"),
        ("cash-king", "take:fase:3", "Did you mean 'face'"),
        ("marbles", "missing.toml", "missing.toml: No such file"),
    ],
)
def test_bad_strategies(verb, game, strategy, message):
    with pytest.raises(BadInput, match=message):
        verb(oddsmith.load(game, **{"target": 1000} if game == "marbles" else {}), [strategy])


class Dither(oddsmith.Game):
    pot: int

    @oddsmith.move
    def wait(self):
        self.pot = self.throw(oddsmith.d(2))

    @oddsmith.move
    def stop(self):
        self.win()


@pytest.mark.parametrize("check", [True, False])
@pytest.mark.parametrize(
    ("game", "seats", "words"),
    [
        ("pig", [lambda g: "roll"] * 2, {"target": 10}),
        ("two-dice-pig", [lambda g: "roll"] * 2, {"target": 10}),
        ("pig", ["hold:5"], {"target": 10, "finish": "exact"}),
        (Dither, [lambda g: "wait"], {}),
    ],
)
def test_endless_games_are_reported(game, seats, words, check):
    with pytest.raises(NoAnswer, match="never finish"):
        oddsmith.simulate(game, seats, check=check, **words)


def test_what_is_too_large_names_simulate():
    for game, seats in (("farkle-simple", ["hold:300"] * 4), ("marbles", ["pencil"] * 3)):
        with pytest.raises(TooLarge, match="simulate"):
            evaluate(game, seats)
    with pytest.raises(BadInput, match="one seat at most"):
        evaluate("pig", ["best-reply"] * 2)


def test_a_strategy_that_passes_a_limit_is_only_simulated():
    with pytest.raises(TooLarge, match="limit"):
        evaluate("think", ["hold:1000"], turns=1)
    played = oddsmith.simulate("think", ["hold:1000"], 1000, 1, turns=1)
    assert (played.value, played.computed, played.agrees) == (0, None, None)


def test_a_points_solution_plays_as_max_points():
    race = oddsmith.load("marbles", target=1000)
    values = [
        evaluate(race, [seat, "pencil"]).value for seat in (solve(race, "points"), "max-points")
    ]
    assert values[0] == values[1]


def test_thresholds_mean_the_same_in_a_large_class(monkeypatch):
    monkeypatch.setattr("oddsmith.graph.matches.computing._ASKED_IN_PYTHON", 0)
    # Taking a 5 or a 6 brings 5.5, after two rerolls on average that cost 1 each.
    assert evaluate("paid-reroll", ["take:face:5"], sides=6).value == pytest.approx(3.5)
