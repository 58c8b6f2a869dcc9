import pickle
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

import oddsmith
from oddsmith import BadInput, NoAnswer, TooLarge, solve
from oddsmith.race.rules.position import FIELDS


@pytest.fixture(scope="module")
def marbles():
    return solve("marbles", target=3000)


def moves(advice):
    return [ranked.move for ranked in advice]


def test_a_bust_and_a_flood_give_the_chance_that_remains(marbles):
    for roll, score in (("2346", 1000), ("2222", 0)):
        advice = marbles.advise(score=(1000, 1500), pot=300, roll=roll)
        theirs = marbles.advise(score=(1500, score))[0].value
        assert [(m.move, m.value, m.cost) for m in advice] == [
            ("bust", pytest.approx(1 - theirs), 0)
        ]
    assert "a flood" in str(advice)


def test_tied_moves_are_all_best_and_banking_the_most_comes_first(marbles):
    advice = marbles.advise(score=(2900, 3000), pot=500, roll="155")
    assert [m.move for m in advice if m.best] == [
        "keep 1 5 5, bank",
        "keep 1 5, bank",
        "keep 1, bank",
        "keep 5 5, bank",
        "keep 5, bank",
    ]
    assert str(advice).count("best") == 5
    assert marbles.choose(advice.position) == "keep 1 5 5, bank"


def test_scores_that_play_alike_tie():
    # With a least bank of 300, scores from 1,700 on all need 300 more.
    advice = solve("greed", target=2000, min_bank=300, final_round=False).advise(
        score=(1400, 0), pot=300, roll="152"
    )
    assert [m.move for m in advice if m.best] == ["keep 1 5, bank", "keep 1, bank", "keep 5, bank"]


def test_a_tie_in_the_last_turn_loses(marbles):
    advice = marbles.advise(score=(2500, 3100), pot=600, left=1)
    assert [(m.move, m.value) for m in advice] == [("roll", pytest.approx(1 / 3)), ("bank", 0)]


def test_the_next_players_chance_of_going_out():
    pig = solve("pig")
    bank = next(m for m in pig.advise(score=(50, 97), pot=10) if m.move == "bank")
    assert bank.next_out == pytest.approx(4 / 6 + 1 / 6 * 5 / 6)
    assert "next player can go out" in str(pig.advise(score=(50, 97), pot=10))
    assert "next player" not in str(solve("pig", target=200).advise(pot=10))


def test_a_score_from_which_there_is_no_exact_finish():
    alone = solve("pig", target=10, players=1, finish="exact")
    assert alone.error <= 1e-9
    roll, bank = alone.advise(score=4, pot=5)
    assert (roll.move, bank.value) == ("roll", float("inf"))  # nothing scores 1


def test_huge_pots_are_answered(marbles):
    advice = marbles.advise(score=(1000, 10**9), passed=10**9 - 1000, left=1)
    assert (advice[0].move, advice[0].value) == ("piggyback", pytest.approx(1 / 3))
    large, huge = (marbles.advise(score=(1000, 500), pot=pot, left=6) for pot in (20_000, 10**9))
    assert large.moves == huge.moves


def test_advice_keeps_the_score_that_was_solved_for():
    solution = solve("marbles", "points", score=6500)
    assert solution.advise()[0].value == solution.value
    assert [solution.advise(pot=pot, left=3)[0].move for pot in (350, 400)] == ["roll", "bank"]


def test_no_piggyback_off_the_board():
    solution = solve("marbles", target=3000, piggyback="on-board")
    assert moves(solution.advise(score=(0, 900), passed=900, left=6)) == ["fresh"]
    assert moves(solution.advise(score=(700, 900), passed=900, left=0)) == ["piggyback", "fresh"]


@pytest.mark.parametrize("roll", ["1,5,2,3", "1523", "1 5 2 3", " 1, 5, 2, 3 ", 1523, [3, 2, 5, 1]])
def test_a_roll_as_people_type_it(marbles, roll):
    assert marbles.advise(pot=450, roll=roll).position.roll == (1, 2, 3, 5)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"roll": "1,7"}, "cannot roll a 7"),
        ({"roll": "1111111"}, "roll has 7 dice, and this game has only 6"),
        ({"pot": 50, "left": 7}, "left has 7 dice"),
        ({"score": (1210, 0)}, "multiples of 50. Did you mean 1,200 or 1,250?"),
        ({"score": "1,200"}, "write 3200, not 3,200"),
        ({"score": (0, 0, 0)}, "for 2 players, and score lists 3"),
        ({"score": (0,) * 9}, "lists 9 players"),
        ({"score": (-50, 0)}, "at least 0"),
        ({"score": 500}, "takes two players"),
        ({"score": (3000, 0)}, "The game is over"),
        ({"pot": 400}, "how many dice"),
        ({"roll": "15", "left": 3}, "roll has 2 dice, but left has 3"),
        ({"score": (0, 900), "passed": 900, "roll": "15"}, "takes no pot or roll"),
        ({"score": (0, 0), "passed": 900, "left": 2}, "Include the passed points"),
        ({"rol": "15"}, "Did you mean 'roll'?"),
    ],
)
def test_bad_positions(marbles, fields, message):
    with pytest.raises(BadInput) as error:
        marbles.advise(**fields)
    assert message in str(error.value)


def test_two_digit_faces_need_commas():
    race = oddsmith.load("pig", dice=2, weights=[1] * 12, points={"A": 0, "AA": 1})
    assert race.position({"roll": "12,"}).roll == (12,)
    with pytest.raises(BadInput, match="ambiguous"):
        race.position({"roll": "12"})


@given(
    st.dictionaries(
        st.sampled_from(FIELDS),
        st.text("0125,", max_size=6) | st.text(max_size=3) | st.sampled_from(["50", "2950,3050"]),
    )
)
def test_any_position_gives_advice_or_a_message(marbles, fields):
    with suppress(BadInput):
        assert all(0 <= ranked.value <= 1 for ranked in marbles.advise(**fields))


def test_endless_play_gives_bounds_and_no_value():
    endless = oddsmith.load("pig", target=20, piggyback="anyone", final_round=True)
    with pytest.raises(NoAnswer, match=r"somewhere from 0\.294239 to 0\.761836"):
        solve(endless)
    assert solve(endless, score=(18, 20), pot=2).value == pytest.approx(5 / 6)


@pytest.mark.parametrize(
    "words",
    [
        {"target": 10**8},
        {"target": 10**8, "players": 1},
        {"min_bank": 10**11, "objective": "points"},
        {"points": {"111111": 10**12}},
    ],
)
def test_rules_too_large_are_refused_with_the_estimate(words):
    with pytest.raises(TooLarge, match=r"needs about \S+ [GTP]B"):
        solve("marbles", **words)


def test_turns_that_hardly_ever_bust_are_refused_with_piggyback():
    with pytest.raises(TooLarge, match="at most 1,000 rolls"):
        solve("pig", weights=[1] + [10**6] * 5, piggyback="anyone", target=20)


def test_advice_with_no_fields_is_for_the_position_solved():
    solution = solve("marbles", target=3000, score=(500, 1000), pot=300, left=3)
    assert solution.advise().position == solution.position


@pytest.mark.parametrize("threads", ["1", "5"])
def test_threads_do_not_change_the_answer(marbles, threads, monkeypatch):
    monkeypatch.setenv("ODDSMITH_THREADS", threads)
    assert solve("marbles", target=3000, cache=False).value == marbles.value


def test_games_and_moves_can_be_pickled(marbles):
    move = pickle.loads(pickle.dumps(marbles.advise(roll="123446")[0].move))
    assert (move, move.keep) == ("keep 1, roll", (1,))
    assert pickle.loads(pickle.dumps(marbles.rules)) == marbles.rules


@pytest.mark.parametrize(
    ("game", "words", "message"),
    [
        ("zilch", {"busts": (3, 0)}, "must be under 3"),
        ("zilch", {"score": (0, 0), "busts": 1}, "an entry for each score, as in busts=1,0"),
        ("zilch", {"score": (-50, 0)}, "at least 0"),
        ("farkle-facebook", {"score": (-2550, 0)}, "at least -2,500"),
        ("zilch", {"score": (0, 400), "busts": (0, 1), "passed": 400, "left": 2}, "just banked"),
        ("farkle", {"busts": (1, 0)}, "do not count busts"),
    ],
)
def test_impossible_streaks_are_refused_before_solving(game, words, message):
    with pytest.raises(oddsmith.BadInput, match=message):
        oddsmith.solve(game, **words)


def test_a_table_lists_negative_scores_and_busts():
    best = oddsmith.solve("pig", target=3, streak={"busts": 2, "penalty": 1, "floor": -1})
    rows = {(row.fields["score"], row.fields["busts"]): row.value for row in best.table(pot=0)}
    assert len(rows) == (4 * 2) ** 2
    assert rows[(-1, 2), (1, 0)] == best.advise(score=(-1, 2), busts=(1, 0))[0].value


def test_advice_keeps_the_busts_of_the_position_that_was_solved():
    best = oddsmith.solve("farkle-facebook", target=1000, score=(-500, 200), busts=(2, 0))
    assert best.advise(pot=300, left=2).position.busts == (2, 0)
    assert best.advise(score=(0, 0), pot=300, left=2).position.busts == (0, 0)


def test_an_endless_game_with_a_streak_has_no_answer(tmp_path):
    (tmp_path / "endless.toml").write_text(
        'dice = 3\ntarget = 4\nweights = [3, 1, 2]\nfinal_round = true\npiggyback = "on-board"\n'
        "points = {1 = 1, 2 = 3, 22 = 3}\nstreak = {busts = 2, penalty = 1, floor = -2}"
    )
    with pytest.raises(oddsmith.NoAnswer):
        oddsmith.solve(tmp_path / "endless.toml")
