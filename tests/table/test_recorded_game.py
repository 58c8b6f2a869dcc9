import json
from pathlib import Path
from statistics import fmean, stdev

import pytest

import oddsmith
from oddsmith.api.playing import Solver, open_game, start_game
from oddsmith.model.rules import Options
from oddsmith.table import record
from oddsmith.table.recorded_game import Stale
from oddsmith.table.review import Review

ADVISER = Solver(Options())
EXAMPLES = Path(__file__).parents[2] / "examples"
LOADED = "1,1,1,1,1,1/1,1,1,1,1,1/1,1,1,1,1,1/1,1,1,1,1,1/3,1,1,1,1,1/3,1,1,1,1,1"


def sit(game, *names, seed=1, dice=None, path=None, **words):
    return start_game(game, names, words, dice, seed, path, ADVISER)


def played(game, *machines, **words):
    recorded = sit(game, *machines, **words)
    recorded.play_on()
    return recorded


def make(recorded, *steps):
    for step in steps:
        recorded.step(step, recorded.record.revision)
    return recorded.now


@pytest.mark.parametrize(
    ("game", "words"),
    [
        ("marbles", {"target": 2000}),
        ("farkle-facebook", {"target": 1000}),
        ("pig", {"target": 20, "finish": "exact"}),
        ("piglet", {}),
    ],
)
def test_start_and_luck_and_errors_add_up_to_the_result(game, words):
    for seed in range(5):
        review = Review(played(game, "random", "random", seed=seed, **words))
        for one, other in (review.players, review.players[::-1]):
            assert one.result in (0, 1)
            assert one.start + one.luck - one.errors + other.errors == pytest.approx(
                one.result, abs=1e-7
            )
        assert sum(m.cost for m in review.mistakes) == pytest.approx(
            sum(p.errors for p in review.players)
        )


def test_luck_averages_nothing_and_errors_average_what_a_strategy_gives_away():
    accounts = [
        Review(played("pig", "hold:6", "optimal", seed=n, target=20)).players[0] for n in range(225)
    ]
    lost = (
        oddsmith.solve("pig", target=20).value
        - oddsmith.evaluate("pig", ["hold:6", "optimal"], target=20).value
    )
    for samples, mean in ([a.luck for a in accounts], 0), ([a.errors for a in accounts], lost):
        assert fmean(samples) == pytest.approx(mean, abs=3 * stdev(samples) / 15)


@pytest.mark.parametrize(
    "game",
    [name for name in oddsmith.game_names() if isinstance(oddsmith.load(name), oddsmith.Game)],
)
def test_every_class_is_played_recorded_and_reviewed(game):
    seats = ["random"] * oddsmith.load(game).players
    rules = {"ur": {"pieces": 1}, "liars-dice": {"sides": 3}}.get(game, {})
    recorded = played(game, *seats, **rules)
    review = oddsmith.review(recorded.path)
    sign = 1 if getattr(oddsmith.load(game), "minimize", False) else -1
    assert review.finished
    assert [each.start for each in review.players] == pytest.approx(
        oddsmith.solve(game, **rules).values
    )
    for each in review.players:
        assert each.start + each.luck + sign * each.errors + each.others == pytest.approx(
            each.result, abs=1e-6
        )


@pytest.mark.parametrize("seats", [1, 3, 5])
@pytest.mark.slow
def test_other_numbers_of_players_add_up_too(seats):
    review = Review(
        played("marbles", "pencil", *["optimal"] * (seats - 1), players=seats, target=1000)
    )
    assert review.approximate == (seats == 5)
    assert [each.errors for each in review.players[1:]] == [0] * (seats - 1)
    for each in review.players:
        errors = each.errors if seats == 1 else -each.errors
        assert each.start + each.luck + errors + each.others + each.untold == pytest.approx(
            each.result
        )


def test_the_pencil_machine_plays_by_its_table():
    recorded = sit("marbles", "pencil", "A", dice="real", score="1000,1000")
    assert make(recorded, {"roll": "1 5 5 2 3 3"}).move == "keep 1, roll"
    assert make(recorded, {"roll": "6 6 6 2 3"}).move == "keep 6 6 6, bank"


def test_machines_play_dice_that_differ():
    recorded = played("marbles", "pencil", "hold:300", target=1500, weights=LOADED)
    assert oddsmith.review(recorded.path).finished


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"roll": [1, 2, 3]}, "That is 3 dice. Roll 6 dice"),
        ({"roll": [1, 2, 3, 4, 5, 7]}, "cannot roll a 7"),
        ({"move": "bank"}, "no move to make yet"),
        ({"bank": 300, "left": 2}, "the least is 700"),
        ({"bank": 725, "left": 2}, "multiples of 50"),
        ({"bank": 750}, "how many dice are left"),
        ({"bank": 750, "left": 7}, "only 6"),
        ({"table": []}, "1 to 8 players"),
        ({"table": [{"player": 0}, {"player": 0}]}, "Two players"),
        ({"table": [{"player": 5}]}, "at most 1"),
        ({"jump": 1}, "A step has"),
    ],
)
def test_an_impossible_step_changes_nothing(step, message):
    recorded = sit("marbles", "A", "B")
    before = recorded.path.read_text()
    with pytest.raises(oddsmith.BadInput, match=message):
        make(recorded, step)
    assert (recorded.path.read_text(), len(recorded.moments)) == (before, 1)


def test_a_final_round_gives_everybody_else_one_turn():
    recorded = sit("farkle", "A", "B", "C", score="9000,9500,0", tie="split")
    assert not make(recorded, {"lose": "turn"}, {"bank": 600}, {"lose": "turn"}).result
    make(recorded, {"bank": 1100})
    assert recorded.outcome() == "B and A shared the win."


def test_a_correction_keeps_the_turn_under_way_and_the_advice():
    recorded = sit("marbles", "A", "B", target=2000)
    table = [{"player": 0, "score": 825}, {"player": 1, "score": -40}]
    now = make(
        recorded, {"roll": "112346"}, {"move": "Keep 1 roll"}, {"roll": "52334"}, {"table": table}
    )
    expected = oddsmith.solve("marbles", target=2000).advise(score=(800, 0), pot=100, roll="52334")
    assert now.position.score == (825, -40)
    assert recorded.advice(now).moves == expected.moves
    assert recorded.advice(now).approximate


def test_a_score_that_is_put_past_the_target_starts_the_final_round():
    recorded = sit("marbles", "A", "B", "C", target=2000)
    now = make(recorded, {"table": [{"player": 0, "score": 2125}, {"player": 1}, {"player": 2}]})
    assert (now.result, now.mover.name) == (None, "B")
    assert make(recorded, {"lose": "turn"}, {"lose": "turn"}).result == (1, 0, 0)
    assert sit("marbles", "A", "B", score="11000,0").now.mover.name == "B"


def test_one_who_joins_a_final_round_gets_a_turn():
    recorded = sit("farkle", "A", "B", score="0,10000")
    table = [{"player": 0}, {"player": 1, "score": 10_000}, {"name": "C"}]
    assert make(recorded, {"table": table}, {"lose": "turn"}).mover.name == "C"
    assert not open_game(recorded.path, ADVISER).now.result


def test_an_offer_outlasts_a_new_player():
    recorded = sit("marbles", "A", "B", target=1000)
    table = [{"player": 1}, {"player": 0, "score": 800}, {"name": "C"}]
    now = make(recorded, {"bank": 800, "left": 2}, {"table": table})
    assert {ranked.move for ranked in recorded.advice(now)} == {"fresh", "piggyback"}


def test_moments_with_no_value_are_left_out_of_a_review():
    recorded = sit("pig", "A", "B", target=20, finish="exact", score="15,19")
    make(
        recorded,
        {"roll": 4},
        {"move": "roll"},
        {"roll": 3},
        {"roll": 1},
        {"roll": 5},
        {"move": "bank"},
    )
    one, _ = Review(recorded).players
    assert None in recorded.worths()
    assert one.start + one.luck - one.errors + one.others + one.untold == pytest.approx(1)


def test_undo_takes_back_the_machines_reply_too():
    recorded = sit("pig", "A", "optimal", target=30)
    while len({moment.actor for moment in recorded.moments}) < 3:
        before = recorded.record.steps
        make(
            recorded,
            {"move": "bank"}
            if "bank" in (moves := recorded.stepper.moves(recorded.now))
            else {"move": moves[0]}
            if moves
            else None,
        )
    recorded.undo(recorded.record.revision)
    assert recorded.record.steps == record.read(recorded.path).steps == before


def test_a_step_that_is_saved_while_the_game_is_being_opened_is_not_lost(monkeypatch):
    one, read = sit("pig", "A", "B"), record.read

    def read_and_then_bank(path):
        found = read(path)
        monkeypatch.setattr(record, "read", read)
        make(one, {"bank": 20})
        return found

    monkeypatch.setattr(record, "read", read_and_then_bank)
    other = open_game(one.path, ADVISER)
    with pytest.raises(Stale):
        make(other, {"roll": [4]})
    assert read(one.path).steps == ({"bank": 20},)


FLOODING = """
from oddsmith import Turn, d, move

class Flooding(Turn):
    target = 9

    @move
    def roll(self):
        self.gain(1) if self.throw(d(3)) > 1 else self.flood()

    @move
    def stop(self):
        self.bank()
"""


def test_a_turn_class_takes_a_flood_that_is_only_reported(tmp_path):
    (tmp_path / "flooding.py").write_text(FLOODING)
    game = sit(str(tmp_path / "flooding.py"), "A", "B")
    now = make(game, {"bank": 2}, {"bank": 3}, {"lose": "score"})
    assert now.position.position.score == (3, 0)


def test_two_processes_cannot_both_make_a_step():
    one = sit("pig", "A", "B")
    other = open_game(one.path, ADVISER)
    make(one, {"roll": [4]})
    with pytest.raises(Stale):
        make(other, {"roll": [5]})
    assert other.record.steps == ({"roll": [4]},)


def test_a_step_that_cannot_be_saved_is_not_made(tmp_path):
    (tmp_path / "gone").mkdir()
    recorded = sit("pig", "A", "B", path=tmp_path / "gone" / "game.json")
    (tmp_path / "gone").rename(tmp_path / "moved")
    with pytest.raises(oddsmith.BadInput, match="cannot be saved"):
        make(recorded, {"roll": [4]})
    assert not recorded.record.steps


def test_a_record_holds_its_rules(tmp_path):
    (tmp_path / "ours.toml").write_text('extends = "pig"\ntarget = 15')
    recorded = played(tmp_path / "ours.toml", "optimal", "random")
    (tmp_path / "ours.toml").unlink()
    assert oddsmith.review(recorded.path).rules.target == 15


def test_only_ones_own_record_may_name_code_to_run(tmp_path):
    recorded = played(EXAMPLES / "pig.py", "optimal", "random", target=10)
    assert oddsmith.review(recorded.path).finished
    (received := tmp_path / "received.json").write_text(recorded.path.read_text())
    with pytest.raises(oddsmith.BadInput, match="--game"):
        oddsmith.review(received)
    assert oddsmith.review(received, EXAMPLES / "pig.py").finished


def test_a_record_of_version_1_opens():
    review = oddsmith.review(EXAMPLES / "pig-game.json")
    assert [(each.name, each.result) for each in review.players] == [("North", 0), ("South", 1)]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "later Oddsmith"),
        ({"format": None}, "not a game record"),
        ({"steps": [{"roll": [9]}]}, "step 1: These dice"),
    ],
)
def test_a_bad_record_is_named(tmp_path, change, message):
    (tmp_path / "bad.json").write_text(
        json.dumps(json.loads((EXAMPLES / "pig-game.json").read_text()) | change)
    )
    with pytest.raises(oddsmith.BadInput, match=message):
        oddsmith.review(tmp_path / "bad.json")


def test_a_lone_score_card_asks_for_dice_and_ends_with_its_total():
    recorded = sit("yahtzee", "Ann", dice="real")
    assert "5" in recorded.stepper.question(recorded.now)
    while not recorded.now.result:
        make(recorded, {"roll": "1 1 2 2 4"})
        moves = recorded.stepper.moves(recorded.now)
        make(recorded, {"move": next(str(m) for m in moves if str(m).startswith("score"))})
    # Ones, twos and fours score 2, 4 and 4, and chance scores 10.
    assert recorded.outcome() == "Ann ended with 20."


def test_a_lone_player_of_a_turn_class_is_told_the_turns():
    class Plods(oddsmith.Turn):
        target = 6

        @oddsmith.move
        def plod(self):
            self.gain(2)
            self.bank()

    assert played(Plods, "random", players=1).outcome().endswith(" went out in 3 turns.")


def test_the_throws_of_a_class_are_made_for_a_person():
    recorded = played("paid-reroll", "Ann", dice="simulated", sides=6)
    make(recorded, {"move": "reroll"})
    assert list(map(str, recorded.stepper.moves(recorded.now))) == ["take", "reroll"]
