"""Turns written as classes, against the dice races and against the same games written whole."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

import oddsmith
from oddsmith import (
    BadInput,
    Each,
    Game,
    NoAnswer,
    TooLarge,
    Turn,
    d,
    evaluate,
    field,
    load,
    move,
    rule,
    simulate,
    solve,
    step,
)

EXAMPLES = Path(__file__).parents[2] / "examples"
PIG, THREE_THROWS = EXAMPLES / "pig_turn.py", EXAMPLES / "three_throws.py"


def near(value, within=2e-9):
    return pytest.approx(value, abs=within, rel=0)


class Medley(Turn):
    """It has two throws, a decision after a decision, a bank that gains, and a forced bank."""

    target = 8
    face: int
    throws: int

    def start(self):
        self.gain(self.throw(d(2)) - 1)

    def may_throw(self):
        return not self.face and self.throws < 2

    @move(when=lambda g: g.may_throw())
    def safe(self):
        self.throws += 1
        self.face = self.throw(d(3)) - 1
        if not self.face:
            self.bust()

    @move(when=lambda g: g.may_throw())
    def wild(self):
        self.throws += 1
        self.then(self.tumble)

    @step
    def tumble(self):
        face = self.throw(d(4))
        if face == 1:
            self.flood()
        elif face == 2:
            self.then(self.tumble)
        else:
            self.gain(face - 1)

    @move(when=lambda g: g.face > 0)
    def take(self):
        self.gain(self.face)
        self.face = 0

    @move(when=lambda g: g.face > 0)
    def refund(self):
        self.face = 0
        self.throws -= 1

    @move(when=lambda g: not g.face)
    def hold(self):
        self.gain(self.throws == 1)
        self.bank()


class WholeMedley(Game):
    players = 2
    target = rule(8)
    min_bank = rule(1)
    final_round = rule(False)
    score: Each[int]
    pot: int
    face: int
    throws: int

    def start(self):
        self.pot = self.throw(d(2)) - 1

    def may_throw(self):
        return not self.face and self.throws < 2

    def may_hold(self):
        return not self.face and self.pot + (self.throws == 1) >= self.min_bank

    def next_turn(self, score):
        self.score[0] = score
        self.pot = self.face = self.throws = 0
        if self.score[1] >= self.target:
            self.win() if score > self.score[1] else self.lose()
        elif score >= self.target and not self.final_round:
            self.win()
        else:
            self.end_turn()
            self.then(self.start)

    @move(when=lambda g: g.may_throw())
    def safe(self):
        self.throws += 1
        self.face = self.throw(d(3)) - 1
        if not self.face:
            self.next_turn(self.score[0])

    @move(when=lambda g: g.may_throw())
    def wild(self):
        self.throws += 1
        face = self.throw(d(3))
        if face == 1:
            self.next_turn(0)
        else:
            self.pot += face

    @move(when=lambda g: g.face > 0)
    def take(self):
        self.pot += self.face
        self.face = 0

    @move(when=lambda g: g.face > 0)
    def refund(self):
        self.face = 0
        self.throws -= 1

    @move(when=lambda g: g.may_hold())
    def hold(self):
        self.next_turn(self.score[0] + self.pot + (self.throws == 1))

    @move(when=lambda g: not (g.face or g.may_throw() or g.may_hold()))
    def stuck(self):
        self.next_turn(self.score[0])


def test_pig_has_its_published_value():
    assert solve(PIG).value == near(0.53059272527)


@pytest.mark.parametrize(
    "words",
    [
        {"players": 1},
        {"players": 3},
        {"players": 8},
        {"objective": "points"},
        {"opening": 12, "min_bank": 5, "final_round": True, "tie": "split"},
        {"final_round": "equal-turns", "score": (3, 22), "seat": 2, "pot": 6},
        {"final_round": "repeat"},
        {"exact": True, "target": 8},
    ],
)
def test_pig_is_the_dice_race(words):
    words = {"target": 20, **words}
    assert solve(PIG, **words).values == near(solve("pig", **words).values)


def cautious(g):
    return "bank" if g.may_bank and g.pot + g.score[0] // 4 >= 7 else "roll"


@pytest.mark.parametrize(
    "strategies",
    [["best-reply", "hold:8"], ["max-points", "random"], [cautious, "optimal"], ["hold:6"] * 3],
    ids=["reply", "simple", "function", "three"],
)
def test_strategies_play_pig_as_they_play_the_dice(strategies):
    ours, dice = (evaluate(game, strategies, target=20) for game in (PIG, "pig"))
    assert ours.values == near(dice.values)


@pytest.mark.parametrize("rules", [{}, {"min_bank": 4}, {"final_round": True}], ids=str)
def test_a_turn_is_the_same_game_written_whole(rules):
    ours, whole = solve(Medley, **rules), solve(WholeMedley, **rules)
    assert ours.value == near(whole.value)
    assert solve(Medley, engine="general", **rules).value == near(whole.value)
    for fields, _, _ in ours.table(score=(6, 7), pot=2):
        advice = {str(m.move).replace("bust", "stuck"): m.value for m in ours.advise(**fields)}
        assert advice == near({m.move: m.value for m in whole.advise(**fields)})


def greedy(g):
    if g.face:
        return g.take if g.face == 2 or g.throws == 1 else "refund"
    return "safe" if g.throws == 0 or (g.throws == 1 and g.pot < 3) else g.hold


@pytest.mark.parametrize(
    "strategies", [["random", "random"], ["best-reply", "random"], [greedy, "random"]]
)
def test_strategies_play_the_same_game_written_whole(strategies):
    ours, whole = (evaluate(game, strategies) for game in (Medley, WholeMedley))
    assert ours.value == near(whole.value, 1e-8)


@pytest.mark.parametrize("final_round", [True, "equal-turns", "repeat"])
def test_optimal_play_gets_the_solved_value_despite_forced_banks(final_round):
    rules = {"min_bank": 4, "final_round": final_round, "tie": "split"}
    assert evaluate(Medley, ["optimal"] * 2, **rules).value == near(
        solve(Medley, **rules).value, 1e-8
    )


@pytest.mark.parametrize(
    "strategies",
    [["optimal", "random"], ["hold:3", "max-points"], ["random"], ["optimal"] * 3],
    ids=str,
)
@pytest.mark.slow
def test_simulation_agrees_with_evaluation(strategies):
    rules = {"min_bank": 4, "final_round": True}
    assert simulate(Medley, strategies, 40_000, 1, check=True, **rules).agrees


def test_the_first_decision_of_a_turn_is_a_choice():
    advice = solve(THREE_THROWS).advise(score=(48, 49))
    assert [ranked.move for ranked in advice] == ["roll 1", "roll 2"]
    assert [ranked.move for ranked in solve(THREE_THROWS).advise(left=0, pot=9)] == ["hold"]


def test_advice_has_the_points_of_sure_moves_and_why_a_bank_is_left_out():
    solution = solve(Medley, min_bank=4)
    advice = solution.advise(face=2, throws=1, pot=1)
    gains = dict(zip((ranked.move for ranked in advice), advice.gains, strict=True))
    assert gains == {"take": (2, 3), "refund": (0, 1)}
    advice = solution.advise(throws=1, pot=2)
    assert advice.gains == (None, None)
    assert advice.not_offered == ("'hold' is not offered: the pot is too small (the least is 4).",)


class Steady(Turn):
    target = 18

    @move
    def settle(self):
        self.gain(1)
        self.bank()

    @move
    def dare(self):
        self.bust() if self.chance(1, 2) else self.gain(1)


def test_a_turn_may_bank_at_once():
    assert solve(Steady).value == near(solve(Steady, engine="general").value)


class Once(Turn):
    target = 10
    done: bool

    @move(when=lambda g: not g.done)
    def roll(self):
        self.gain(self.throw(d(6)))
        self.done = True

    @move(when=lambda g: g.done)
    def hold(self):
        self.bank()


def test_a_turn_that_never_busts_in_a_round_that_repeats():
    assert simulate(Once, ["hold:1"] * 2, 40_000, 1, final_round="repeat").agrees
    followed = evaluate(Once, ["hold:1"] * 2, final_round="repeat")
    assert solve(Once, final_round="repeat").value == near(followed.value)


def test_an_opening_that_no_turn_reaches_is_refused():
    assert solve(Once, opening=6).value > 0.5
    with pytest.raises(NoAnswer, match="as much as 7"):
        solve(Once, opening=7)


def test_an_outright_win():
    class Jackpot(load(PIG).__class__):
        target = 12

        @move
        def roll(self):
            face = self.throw(d(6))
            self.win() if face == 6 else self.bust() if face == 1 else self.gain(face)

    assert solve(Jackpot).value == near(solve("pig", target=12, instant_win="6").value)
    with pytest.raises(BadInput, match="can win outright"):
        solve(Jackpot, "points")


def test_amounts_are_counted_in_their_common_unit():
    class Fifties(load(PIG).__class__):
        @move
        def roll(self):
            face = self.throw(d(6))
            self.bust() if face == 1 else self.gain(50 * face)

    solution = solve(Fifties, target=1000)
    assert solution.value == near(solve("pig", target=20).value)
    with pytest.raises(BadInput, match="multiples of 50"):
        solution.advise(pot=70)


def test_tournaments_sweeps_and_pickles():
    ranked = oddsmith.tournament(PIG, ["hold:2", "optimal", "random"], target=20).ranking
    assert ranked[0].strategy == "optimal"
    rows = oddsmith.sweep(PIG, vary={"target": [10, 20]})
    assert [row.value for row in rows] == near([solve("pig", target=n).value for n in (10, 20)])
    solution = solve(Medley)
    assert pickle.loads(pickle.dumps(solution)).value == solution.value


def test_zombie_dice():
    assert solve("zombie-dice", "points").value == near(2.2591498606)
    assert solve("zombie-dice").value == near(0.4687605347)


def turn_with(roll=lambda g: g.bust() if g.chance(1, 2) else g.gain(1), **members):
    hold = move(lambda g: g.bank())
    return type("Mine", (Turn,), {"target": 10, "roll": move(roll), "hold": hold, **members})


def counts(g):
    g.count += 1
    g.bust() if g.chance(1, 2) else g.gain(1)


def scatters(g):
    g.count = (g.count * 7 + g.throw(d(6))) % 10**9
    g.bust() if g.chance(1, 2) else g.gain(1)


COUNTED = {"__annotations__": {"count": int}}


@pytest.mark.parametrize(
    ("game", "error", "words"),
    [
        (turn_with(__annotations__={"round": int}), BadInput, "'round' is a field of every race"),
        (turn_with(lambda g: g.gain(g.pot)), BadInput, "line .* cannot read the pot"),
        (turn_with(lambda g: g.gain(g.score[0])), BadInput, "has no score"),
        (turn_with(lambda g: g.gain(g.seat)), BadInput, "has no seat"),
        (turn_with(__annotations__={"pot": int}), BadInput, "has no pot"),
        (turn_with(lambda g: g.gain(1)), NoAnswer, "go on for ever"),
        (turn_with(wait=move(lambda g: None)), NoAnswer, "go on for ever"),
        (turn_with(hold=None), NoAnswer, "nobody can ever bank"),
        (turn_with(lambda g: g.bust()), NoAnswer, "nobody can ever bank"),
        (turn_with(counts, **COUNTED), TooLarge, "count"),
        (turn_with(scatters, **COUNTED), TooLarge, "over 200,000 positions"),
        (turn_with(counts, count=field(limit=5), **COUNTED), BadInput, "passes its limit"),
        (turn_with(lambda g: g.bank() if g.chance(1, 2) else g.gain(1)), BadInput, "no throw"),
        (turn_with(lambda g: g.gain(-1)), BadInput, "whole points"),
        (turn_with(lambda g: g.gain(0.5)), BadInput, "whole points"),
        (turn_with(lambda g: g.end()), BadInput, "has no end"),
        (turn_with(lambda g: g.end_turn()), BadInput, "has no end_turn"),
        (turn_with(bank=move(lambda g: g.bank())), BadInput, "Turn's own names"),
        (turn_with(rounds=500), BadInput, "rounds"),
        (turn_with(piggyback="anyone"), BadInput, "rule files only"),
        (turn_with(target=None), BadInput, "target is missing"),
        (turn_with(players=9), BadInput, "players"),
        (turn_with(tie="share it"), BadInput, "tie"),
    ],
)
def test_a_faulty_turn_is_refused(game, error, words):
    with pytest.raises(error, match=words):
        solve(game)


@pytest.mark.parametrize(
    ("fields", "words"),
    [({"left": 7}, "No turn comes to left=7"), ({"roll": 3}, "roll"), ({"pot": -1}, "pot")],
)
def test_a_faulty_position_is_refused(fields, words):
    with pytest.raises(BadInput, match=words):
        solve(THREE_THROWS, **fields)


@pytest.mark.parametrize(
    "ask",
    [
        oddsmith.odds,
        oddsmith.plots,
        oddsmith.sample,
        oddsmith.learn,
        lambda game: evaluate(game, ["pencil", "random"]),
    ],
)
def test_what_needs_dice_is_refused(ask):
    with pytest.raises(BadInput, match="needs the dice of a rule file"):
        ask(PIG)


@pytest.mark.parametrize(("game", "other"), [(Once, "pig"), ("pig", Once), (Once, Medley)])
def test_a_solution_with_other_positions_cannot_play(game, other):
    with pytest.raises(BadInput, match="cannot play"):
        evaluate(game, [solve(other, target=8), "random"], target=8)


def played(*words, typed=""):
    command = [sys.executable, "-m", "oddsmith", *map(str, words)]
    done = subprocess.run(command, input=typed, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_game_with_real_dice_is_played_and_reviewed(tmp_path):
    record = tmp_path / "game.json"
    typed = "roll 2\n5 6\nhold\nroll 1\n1\nroll 1\n4\nroll 2\n2 3\nhold\n\n"
    printed = played(
        "play", THREE_THROWS, "Ann", "Bob", "target=15", "--record", record, typed=typed
    )
    assert "Ann chose hold: banked 11." in printed
    assert "Bob got 1: a bust." in printed
    assert "Ann won." in printed
    review = oddsmith.review(record, THREE_THROWS)
    assert [account.result for account in review.players] == [1, 0]
    assert (review.mistakes[-1].move, review.mistakes[-1].better) == ("roll 2", "hold")
    for each in review.players:
        assert each.start + each.luck - each.errors + each.others == near(each.result, 1e-7)


@pytest.mark.parametrize("machines", [["optimal", "hold:3"], ["max-points", "random", "random"]])
def test_machines_play_a_whole_game(machines, tmp_path):
    record = tmp_path / "game.json"
    played("play", f"{__file__}:Medley", *machines, "min_bank=4", "--seed", 1, "--record", record)
    assert json.loads(record.read_text())["rules"]["players"] == len(machines)
    assert sum(each.result for each in oddsmith.review(record, Medley).players) == 1
