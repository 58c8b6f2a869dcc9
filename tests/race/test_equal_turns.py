"""Finishing the round: against plain iteration, the general engine, evaluation and simulation."""

from functools import cache
from itertools import product

import pytest

from oddsmith import BadInput, evaluate, explain, load, simulate, solve
from oddsmith.table.race_stepper import RaceStepper
from oddsmith.table.record import Seat

EQUAL = {"final_round": "equal-turns"}
SMALL = {
    "dice": 2,
    "weights": [1, 1, 2],
    "target": 7,
    "points": {"1": 1, "22": 3, "A": 0},
    "lose": {"1": "off"},
    **EQUAL,
}
VARIANTS = [
    {},
    {"tie": "split", "opening": 2},
    {"piggyback": "on-board", "opening": 2, "lose": {"1": "off", "33": "score"}},
    {"streak": {"busts": 2, "penalty": 2}},
    {"streak": {"busts": 2, "penalty": 1}, "piggyback": "anyone", "hot_dice": "forced"},
    {"instant_win": ["11"], "neutral": [2], "target": 20},
]


def test_greed():
    assert solve("greed", target=1500, **EQUAL).value == pytest.approx(0.4663927887, abs=1e-9)


def test_pig_by_plain_iteration():
    target, top = 6, 80

    @cache
    def overtakes(need):
        return 1.0 if need <= 0 else sum(overtakes(need - face) for face in range(2, 7)) / 6

    starts = dict.fromkeys(product(range(2), range(target), range(target)), 0.5)
    for _ in range(40):
        for seat, mine, theirs in starts:
            worth = dict.fromkeys(range(top, top + 7), 1.0)
            for pot in reversed(range(top)):
                rolled = 1 - starts[1 - seat, theirs, mine]
                rolled = (rolled + sum(worth[pot + face] for face in range(2, 7))) / 6
                if mine + pot < target:
                    banked = 1 - starts[1 - seat, theirs, mine + pot]
                else:
                    banked = 1.0 if seat else 1 - overtakes(mine + pot + 1 - theirs)
                worth[pot] = max(rolled, banked)
            starts[seat, mine, theirs] = rolled
    best = solve("pig", target=target, **EQUAL)
    for (seat, *score), value in starts.items():
        assert best.advise(score=score, seat=seat + 1)[0].value == pytest.approx(value, abs=1e-9)


@pytest.mark.parametrize("variant", VARIANTS)
def test_every_way_of_valuing_agrees(variant):
    race = load("pig", **SMALL | variant)
    best, general = solve(race), solve(race, engine="general")
    assert best.error < 1e-9
    for seat, score, pot in product((1, 2), [(0, 0), (2, 5), (6, 3)], (0, 4, 40)):
        position = {"seat": seat, "score": score, "pot": pot, "roll": (1, 2) if pot else (1, 3)}
        mine, theirs = ({m.move: m.value for m in s.advise(**position)} for s in (best, general))
        assert mine == pytest.approx(theirs, abs=1e-8)
    for seats in (["optimal", "optimal"], ["optimal", "best-reply"]):
        assert evaluate(race, seats).value == pytest.approx(best.value, abs=1e-7)
    for seats in (["hold:3", "optimal"], ["random", "max-points"]):
        assert simulate(race, seats, 200_000, 1, check=True).agrees


def test_a_crowd():
    race = load("pig", **SMALL | {"players": 3, "target": 5, "tie": "split"})
    estimated, general = solve(race, full=False), solve(race, engine="general")
    assert solve(race).values == pytest.approx(general.values, abs=2e-8)
    assert estimated.approximate
    assert estimated.values == pytest.approx(general.values, abs=0.03)
    last_turn = {"score": (3, 1, 6), "seat": 2, "roll": (1, 2), "pot": 2}
    mine, theirs = ([m.value for m in s.advise(**last_turn)] for s in (estimated, general))
    assert mine == pytest.approx(theirs, abs=1e-6)
    played = simulate(race, ["optimal"] * 3, 20_000, 1)
    assert played.values == pytest.approx(general.values, abs=0.03)


def test_the_card_goes_out_at_once_in_the_last_seat():
    card = explain("pig", target=30, **EQUAL)
    assert "seated last, bank on reaching" in str(card)
    assert 0.47 < card.value <= 0.5


@pytest.mark.parametrize(("banks", "winner"), [([0, 0, 12], 2), ([0, 12, 0], 1), ([12, 14, 0], 1)])
def test_a_game_at_the_table_ends_with_the_round(banks, winner):
    stepper = RaceStepper(load("pig", target=10, players=3, **EQUAL))
    moment = stepper.start(tuple(map(Seat, "ABC")), {})
    for amount in banks:
        assert not moment.result
        moment = stepper.after(moment, {"bank": amount} if amount else {"lose": "turn"})
    assert moment.order[moment.result.index(1)] == winner


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ({"seat": 2}, "only with final_round"),
        ({"seat": 3, **EQUAL}, "seat must be at most 2"),
        ({"seat": 1, "score": (5, 100), **EQUAL}, "The game is over"),
        ({"seat": 2, "score": (100, 5), **EQUAL}, "ended with the last round"),
        ({"score": (5, 5, 100), **EQUAL}, "Say which seat"),
        ({"final_round": "fair"}, 'true, false, "equal-turns" or "repeat"'),
    ],
)
def test_seats_that_make_no_sense(words, message):
    with pytest.raises(BadInput, match=message):
        solve("pig", **words)


def test_a_table_has_both_seats():
    rows = solve("pig", target=6, **EQUAL).table(score=(0, 2), pot=4)
    assert [row.fields["seat"] for row in rows] == [1, 2]
