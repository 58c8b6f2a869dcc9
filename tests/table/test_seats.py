"""Games in which the seat matters: rounds, equal turns, and dice of one's own."""

import pytest
from test_corrections import BUST, correct, make, sit

from oddsmith import BadInput


def one_or(face):
    return [int(each in (1, face)) for each in range(1, 7)]


def turns_left(sitting):
    names = ""
    while not sitting.now.result and len(names) < 20:
        names += sitting.now.mover.name
        make(sitting, BUST)
    return names


def test_rounds_end_after_the_last_and_a_tie_is_shared():
    sitting = sit("pig", "ABC", rounds=2, target=10)
    make(sitting, {"bank": 20}, BUST, {"bank": 5}, BUST, {"bank": 20})
    assert not sitting.now.result
    make(sitting, BUST)
    assert sitting.outcome() == "A and B shared the win."
    sitting.undo(sitting.record.revision)
    make(sitting, {"bank": 16})
    assert sitting.outcome() == "C won."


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
    sitting = sit("pig", "ABC", rounds=2)
    make(sitting, *[BUST] * played)
    correct(sitting, table)
    assert turns_left(sitting) == left


def test_the_round_can_be_given_and_corrected():
    sitting = sit("pig", "BCA", rounds=3, round=2, seat=2, score=(5, 6, 7))
    assert (sitting.now.mover.name, sitting.now.position.score) == ("B", (5, 6, 7))
    assert turns_left(sitting) == "BCABC"
    correct(sitting, more={"round": 3})
    assert turns_left(sitting) == "ABC"
    with pytest.raises(BadInput, match="round must be at most 3"):
        correct(sitting, more={"round": 4})


def test_one_who_joins_a_last_round_of_equal_turns_has_a_turn():
    sitting = sit("pig", "ABC", target=10, final_round="equal-turns")
    make(sitting, BUST, {"bank": 12})
    correct(sitting, "CABD")
    assert turns_left(sitting) == "CD"


@pytest.mark.parametrize("more", [{}, {"rounds": 9}])
@pytest.mark.parametrize("table", ["ABC", "ACB", "CAB", "BC", "C", "DBCA"])
def test_players_keep_their_own_dice(table, more):
    player = {seat: {"weights": one_or(int(seat) + 1)} for seat in "124"}
    sitting = sit("pig", "ABC", weights=one_or(4), player=player, **more)
    correct(sitting, table)
    for _ in table:
        own = {"A": 2, "B": 3, "C": 4, "D": 5}[sitting.now.mover.name]
        for other in {2, 3, 4, 5} - {own}:
            with pytest.raises(BadInput, match="cannot roll"):
                make(sitting, {"roll": [other]})
        make(sitting, {"roll": [own]}, {"move": "bank"})
    assert sorted(sitting.now.position.score) == sorted(ord(name) - 63 for name in table)


def test_simulated_dice_are_the_movers_own():
    sitting = sit("pig", "AB", "simulated", player={"2": {"weights": [1, 0, 0, 0, 0, 3]}})
    rolled = {"A": set(), "B": set()}
    for _ in range(30):
        name = sitting.now.mover.name
        make(sitting, None)
        rolled[name] |= set(sitting.now.step["roll"])
        if not sitting.now.position.rolling:
            make(sitting, {"move": "bank"})
    assert rolled["B"] == {1, 6}
    assert rolled["A"] - {1, 6}
