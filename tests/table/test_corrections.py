import json
from pathlib import Path

import pytest

import oddsmith
from oddsmith.api.playing import Solver, open_game, start_game
from oddsmith.model.rules import Options
from oddsmith.table.stepper import Doubtful

ADVISER = Solver(Options())
BUST = {"lose": "turn"}


def sit(game, names, dice=None, **words):
    return start_game(game, list(names), words, dice, 1, None, ADVISER)


def make(recorded, *steps):
    for step in steps:
        recorded.step(step, recorded.record.revision)
    assert open_game(recorded.path, ADVISER).now == recorded.now
    return recorded.now


def correct(recorded, order=None, more=None, **scores):
    """Seat the players that `order` names, with some scores changed."""
    now = recorded.now
    rows = {
        now.seats[player].name: {"player": player, "score": score}
        for player, score in zip(now.order, now.position.score, strict=True)
    }
    table = [rows.get(name, {"name": name}) for name in order or rows]
    for row, name in zip(table, order or rows, strict=True):
        row["score"] = scores.get(name, row.get("score", 0))
    return make(recorded, {"table": table, **(more or {})})


def turns_left(recorded):
    names = ""
    while not recorded.now.result and len(names) < 9:
        names += recorded.now.mover.name
        make(recorded, BUST)
    return names


@pytest.mark.parametrize(
    ("before", "after", "passed"),
    [(0, 500, 500), (1000, 1500, 500), (1000, 7000, 6000), (1000, 1000, 0), (1000, 500, 0)],
)
def test_the_offer_follows_the_bankers_score(before, after, passed):
    recorded = sit("marbles", "AB", score=(before, 0))
    make(recorded, {"bank": 5000, "left": 2})
    assert correct(recorded, A=after).position.passed == passed


def test_the_offer_follows_past_other_corrections_and_into_the_pot():
    recorded = sit("marbles", "AB", score=(1000, 0))
    make(recorded, {"bank": 5000, "left": 2})
    assert correct(recorded, "BAC", B=800).position.passed == 5000
    assert correct(recorded, A=1600).position.passed == 600
    make(recorded, {"move": "piggyback"}, {"roll": "12"}, {"move": "roll"})
    assert correct(recorded, A=1500).position.pot == 600


@pytest.mark.parametrize(("names", "other"), [("AB", "AB"), ("ABC", "CAB"), ("ABC", "ABC")])
@pytest.mark.parametrize(("scores", "passed"), [({}, 5000), ({"A": 1500}, 500)])
def test_the_offer_comes_back_with_its_mover(names, other, scores, passed):
    recorded = sit("marbles", names, score=[1000] * len(names))
    make(recorded, {"bank": 5000, "left": 2})
    assert correct(recorded, other).position.passed == 0
    assert correct(recorded, **scores).position.passed == 0
    position = correct(recorded, names[1:] + "A").position
    assert (position.passed, position.left) == (passed, 2)


def test_the_offer_goes_to_the_next_player_if_the_mover_leaves():
    recorded = sit("marbles", "ABC", score=(1000, 1000, 1000))
    make(recorded, {"bank": 5000, "left": 2})
    assert correct(recorded, "CA").position.passed == 5000


def test_the_offer_is_gone_once_another_player_has_rolled():
    recorded = sit("marbles", "ABC", score=(1000, 1000, 1000))
    make(recorded, {"bank": 5000, "left": 2})
    correct(recorded, "CAB")
    make(recorded, {"roll": "152334"})
    assert correct(recorded, "BCA").position.passed == 0


def test_a_fresh_turn_is_left_alone():
    recorded = sit("marbles", "AB")
    before = make(recorded, {"bank": 5000, "left": 2}, {"move": "fresh"}).position
    assert correct(recorded, A=900).position == before._replace(score=(0, 900))


def test_a_win_that_is_corrected_away_leaves_an_offer():
    recorded = sit("marbles", "AB", score=(9000, 0), final_round=False)
    assert make(recorded, {"bank": 5000, "left": 2}).result
    now = correct(recorded, A=9500)
    assert (now.result, now.position.passed, now.position.left) == (None, 500, 2)


def test_the_offer_can_be_stated():
    recorded = sit("marbles", "AB", score=(1000, 0))
    make(recorded, {"bank": 500, "left": 2})
    assert correct(recorded, more={"passed": "500"}, A=2500).position.passed == 500


@pytest.fixture
def final_round():
    """A went out, B fell short and C overtook. D and E are still to play."""
    recorded = sit("farkle", "ABCDE", score=(9000, 0, 9500, 0, 0))
    make(recorded, {"bank": 1000}, BUST, {"bank": 1000})
    return recorded


@pytest.mark.parametrize(
    ("order", "scores", "turns"),
    [
        ("DEBC", {}, "DE"),
        ("DEAB", {}, "DE"),
        ("EABC", {}, "E"),
        ("ABC", {}, ""),
        ("EABCD", {}, "ED"),
        ("DAEBC", {}, "DE"),
        ("DBEAC", {}, "DE"),
        ("DEBCF", {}, "DEF"),
        ("EDABC", {"D": 11_000}, "E"),
        ("DEABC", {"A": 9500}, "DEAB"),
    ],
)
def test_everybody_has_one_last_turn(final_round, order, scores, turns):
    correct(final_round, order, **scores)
    assert turns_left(final_round) == turns


def test_a_final_round_is_off_once_nobody_has_reached_the_target(final_round):
    assert "no final round" in correct(final_round, "DEB").told
    assert turns_left(final_round) == "DEB" * 3


def test_a_finished_game_stays_finished(final_round):
    turns_left(final_round)
    correct(final_round, "BCDEF")
    assert final_round.outcome() == "C won."


def test_a_second_last_turn_is_given_only_on_purpose(final_round):
    with pytest.raises(oddsmith.BadInput, match="A has gone out"):
        correct(final_round, "ABCDE")
    with pytest.raises(Doubtful, match="B has no turn left"):
        correct(final_round, "BCDEA")
    correct(final_round, "BCDEA", {"sure": True})
    assert turns_left(final_round) == "BDE"


def test_a_tie_still_goes_to_who_got_there_first(final_round):
    correct(final_round, "DECBA", A=10_500)
    turns_left(final_round)
    assert final_round.outcome() == "A won."


@pytest.mark.parametrize(
    ("game", "steps", "told", "is_possible"),
    [
        ("pig", [], {"bank": 1}, False),
        ("pig", [], {"bank": 7}, True),
        ("pig", [], {"bank": 10**9}, False),
        ("pig", [{"roll": 6}], {"bank": 6}, True),
        ("pig", [{"roll": 6}], {"bank": 7}, False),
        ("marbles", [], {"bank": 50, "left": 5}, True),
        ("marbles", [], {"bank": 50, "left": 1}, False),
        ("marbles", [], {"bank": 250, "left": 0}, False),
        ("marbles", [], {"bank": 300, "left": 6}, True),
        ("marbles", [], {"bank": 350, "left": 1}, True),
        ("marbles", [], {"bank": 150, "left": 5}, False),
        ("marbles", [], {"bank": 400, "left": 5}, True),  # after hot dice
        ("marbles", [{"bank": 100, "left": 5}], {"bank": 50, "left": 5}, True),
        ("marbles", [{"bank": 100, "left": 5}], {"bank": 300, "left": 4}, False),
        ("marbles", [{"bank": 200, "left": 3}], {"bank": 500, "left": 2}, True),
        (
            "marbles",
            [{"bank": 600, "left": 3}, {"move": "piggyback"}],
            {"bank": 50, "left": 5},
            False,
        ),
    ],
)
def test_a_result_that_the_dice_cannot_give_is_asked_about(game, steps, told, is_possible):
    recorded = sit(game, "AB", score=(50, 50))
    mover = make(recorded, *steps).order[0]
    if not is_possible:
        with pytest.raises(Doubtful, match="Record it anyway"):
            make(recorded, told)
        assert len(recorded.record.steps) == len(steps)
    now = make(recorded, told | {"sure": not is_possible})
    assert now.position.score[now.order.index(mover)] == 50 + told["bank"]


def test_no_correction_changes_simulated_dice():
    recorded = sit("marbles", "AB", dice="simulated")
    first = make(recorded, None).step
    for scores in ({}, {"B": 900}):
        recorded.undo(recorded.record.revision)
        correct(recorded, **scores)
        assert make(recorded, None).step == first


@pytest.mark.parametrize(
    "words",
    ["keep 15 roll", "51 roll", "Keep 1-5, roll", "keep 5 and 1 then roll again", "1,5,roll"],
)
def test_a_move_as_people_type_it(words):
    assert make(sit("marbles", "AB"), {"roll": "152334"}, {"move": words}).move == "keep 1 5, roll"


@pytest.mark.parametrize("words", ["keep 1 roll 5", "keep 15", "keep 155 roll", "roll", "keep"])
def test_a_move_that_is_unclear_is_not_guessed(words):
    with pytest.raises(oddsmith.BadInput, match="does not name one legal move"):
        make(sit("marbles", "AB", opening=0), {"roll": "152334"}, {"move": words})


def test_a_record_of_version_1_keeps_its_meaning(tmp_path):
    stored = json.loads((Path(__file__).parents[2] / "examples" / "pig-game.json").read_text())
    stored["rules"] = oddsmith.load("marbles").settings()
    stored["rules"]["points"] = {"1": 100, "RUN": 1500, "STRT": 0, "THREE": [50, 0, 0, 0, 0, 0]}
    stored["steps"] = [
        {"bank": 5050, "left": 5},
        {"table": [{"player": 1, "score": 0}, {"player": 0, "score": 500}]},
        {"move": "piggyback"},
        {"roll": [2, 3, 4, 4, 4]},
        {"move": "keep 2 3 4, bank"},
    ]
    (file := tmp_path / "old.json").write_text(json.dumps(stored))
    recorded = open_game(file, ADVISER)
    assert recorded.now.position.score == (500, 6550)
    assert make(recorded, BUST).position.score == (6550, 500)


def one_or(face):
    return [int(each in (1, face)) for each in range(1, 7)]


def test_rounds_end_after_the_last_and_a_tie_is_shared():
    recorded = sit("pig", "ABC", rounds=2, target=10)
    make(recorded, {"bank": 20}, BUST, {"bank": 5}, BUST, {"bank": 20})
    assert not recorded.now.result
    make(recorded, BUST)
    assert recorded.outcome() == "A and B shared the win."
    recorded.undo(recorded.record.revision)
    make(recorded, {"bank": 16})
    assert recorded.outcome() == "C won."


@pytest.mark.parametrize(
    ("played", "table", "left"),
    [
        (1, "BCA", "BCABC"),
        (1, "BCAD", "BCDABCD"),  # one who joins plays in this round
        (1, "BC", "BCBC"),
        (1, "CA", "CAC"),
        (2, "AB", "AB"),  # the round ends as its last player leaves
        (5, "AB", ""),
        (1, "BAC", "BCABC"),  # nobody plays twice in a round
        (3, "ACB", "ACB"),
        (1, "CAB", "CABC"),  # a turn was not recorded
        (1, "ABC", "ABCABC"),
        (6, "ABCD", ""),
    ],
)
def test_corrections_leave_everyone_their_turns(played, table, left):
    recorded = sit("pig", "ABC", rounds=2)
    make(recorded, *[BUST] * played)
    correct(recorded, table)
    assert turns_left(recorded) == left


def test_a_lone_game_of_rounds_ends_with_its_score():
    recorded = sit("pig", "A", rounds=2, players=1)
    make(recorded, {"bank": 20}, {"bank": 5})
    assert recorded.outcome() == "A ended with 25."


def test_the_round_can_be_given_and_corrected():
    recorded = sit("pig", "BCA", rounds=3, round=2, seat=2, score=(5, 6, 7))
    assert (recorded.now.mover.name, recorded.now.position.score) == ("B", (5, 6, 7))
    assert turns_left(recorded) == "BCABC"
    correct(recorded, more={"round": 3})
    assert turns_left(recorded) == "ABC"
    with pytest.raises(oddsmith.BadInput, match="round must be at most 3"):
        correct(recorded, more={"round": 4})


def test_one_who_joins_a_last_round_of_equal_turns_has_a_turn():
    recorded = sit("pig", "ABC", target=10, final_round="equal-turns")
    make(recorded, BUST, {"bank": 12})
    correct(recorded, "CABD")
    assert turns_left(recorded) == "CD"


@pytest.mark.parametrize("more", [{}, {"rounds": 9}])
@pytest.mark.parametrize("table", ["ABC", "ACB", "CAB", "BC", "C", "DBCA"])
def test_players_keep_their_own_dice(table, more):
    player = {seat: {"weights": one_or(int(seat) + 1)} for seat in "124"}
    recorded = sit("pig", "ABC", weights=one_or(4), player=player, **more)
    correct(recorded, table)
    for _ in table:
        own = {"A": 2, "B": 3, "C": 4, "D": 5}[recorded.now.mover.name]
        for other in {2, 3, 4, 5} - {own}:
            with pytest.raises(oddsmith.BadInput, match="cannot roll"):
                make(recorded, {"roll": [other]})
        make(recorded, {"roll": [own]}, {"move": "bank"})
    assert sorted(recorded.now.position.score) == sorted(ord(name) - 63 for name in table)


def test_simulated_dice_are_the_movers_own():
    recorded = sit("pig", "AB", "simulated", player={"2": {"weights": one_or(6)}})
    rolled = {"A": set(), "B": set()}
    for _ in range(30):
        name = recorded.now.mover.name
        make(recorded, None)
        rolled[name] |= set(recorded.now.step["roll"])
        if not recorded.now.position.rolling:
            make(recorded, {"move": "bank"})
    assert rolled["B"] == {1, 6}
    assert rolled["A"] - {1, 6}
