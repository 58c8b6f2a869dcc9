import io

import pytest

from oddsmith import BadInput, evaluate, solve, sweep, tournament


def test_two_seats_are_computed_both_ways_round():
    found = tournament("pig", ["hold:20", "optimal", "hold:5"])
    assert [standing.strategy for standing in found.ranking] == ["optimal", "hold:20", "hold:5"]
    expected = (0.5714984303 + 1 - 0.4916579355) / 2
    assert found.against["optimal"]["hold:20"] == pytest.approx(expected, abs=1e-9)
    assert found.against["hold:20"]["optimal"] == pytest.approx(1 - expected, abs=1e-9)
    assert not found.approximate


def test_a_lone_player_ranks_by_the_fewest_turns():
    found = tournament("pig", ["hold:5", "optimal"], players=1)
    assert found.ranking[0][:2] == ("optimal", pytest.approx(12.545232351955))


def test_the_neighbour_matters_only_with_piggyback(shipped):
    seats = [shipped("generous.toml"), shipped("piggybacker.toml"), shipped("cautious.toml")]
    with_it, without = (
        tournament("marbles", seats, 4000, players=3, target=5000, piggyback=rule)
        for rule in ("anyone", "off")
    )
    assert with_it.approximate
    assert with_it.sitting_after["cautious"] < -0.04  # who passes on one or two dice
    assert abs(without.sitting_after["cautious"]) < 0.015


def test_large_tables_are_sampled_fairly():
    found = tournament(
        "pig", ["hold:10", {"name": "twin", "bank": 10}, "hold:2"], 300, players=8, target=40
    )
    first, second, last = found.ranking
    assert last.strategy == "hold:2"
    assert abs(first.value - second.value) < 0.02
    assert len(found.as_json()["seatings"]) <= 400


def test_a_grid_of_rules():
    rows = sweep("marbles", vary={"target": "1000,3000", "piggyback": ["off", "anyone"]}).rows
    assert [row.value for row in rows[1:]] == pytest.approx(
        [0.54007170526, 0.54173833918, 0.53339323461], abs=1e-9
    )
    for row in rows:
        length = evaluate("marbles", **row.settings).length
        assert row.length == pytest.approx(length, rel=0.01 if row.is_length_sampled else 1e-9)


def test_a_strategy_parameter_in_each_form(shipped):
    def take_from(g, least):
        return g.take if g.face >= least else g.roll

    file = shipped("functions.py:take_from")
    for strategy in ("take:face:least", take_from, file, f"{file}:least"):
        found = sweep("cash-king", [strategy], vary={"least": "16..18..2"})
        assert [row.value for row in found] == pytest.approx([1728, 1773.3333], abs=5e-5)
    assert sweep("pig", ["hold:N", "optimal"], vary={"n": 20}).rows[0].value == pytest.approx(
        0.4916579355
    )


def test_a_point_with_no_answer_spares_the_others():
    endless, plain = sweep("pig", vary={"final_round": "true,false"}, target=20, piggyback="anyone")
    assert (endless.value, "no answer" in endless.problem) == (None, True)
    assert plain.value == pytest.approx(solve("pig", target=20, piggyback="anyone").value)


def test_text_stays_text_in_a_spreadsheet():
    file = io.StringIO()
    sweep(
        "pig",
        vary={"name": ["=1+1"], "streak.floor": [-2]},
        target=5,
        streak={"busts": 2, "penalty": 1},
    ).write_csv(file)
    assert file.getvalue().splitlines()[1].startswith("'=1+1,-2,0.")


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ({}, "Say what to vary"),
        ({"targt": "1,2"}, "Did you mean 'target'"),
        ({"target": "9..1..2"}, "holds no numbers"),
        ({"target": ""}, "needs values"),
    ],
)
def test_bad_sweeps(vary, message):
    with pytest.raises(BadInput, match=message):
        sweep("pig", vary=vary)


def test_strategies_with_no_names_of_their_own_are_numbered():
    found = tournament("pig", [{"bank": 2}, {"bank": 12}], target=30)
    assert [standing.strategy for standing in found.ranking] == ["thresholds 2", "thresholds 1"]


def test_a_parameter_may_be_a_decimal():
    def share_of_die(g, share):
        return "take" if g.face >= share * g.sides else "roll"

    (row,) = sweep("cash-king", [share_of_die], vary={"share": "0.8"})
    assert row.value == pytest.approx(1728)
    with pytest.raises(BadInput, match="on its own"):
        sweep("pig", ["hold:5"], vary={"players": "1,2"}, target=10)
