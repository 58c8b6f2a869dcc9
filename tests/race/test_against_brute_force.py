"""The fast solver against the brute force, on seeded random rules and positions."""

import random
from functools import partial
from itertools import product

import numpy as np
import pytest
from brute_force import BruteForce
from random_races import (
    CAP,
    HOUSE,
    LARGE,
    MIXED,
    OWN,
    SINGLE,
    STREAK,
    in_rounds,
    load,
    playable,
    quick,
    random_question,
    trimmed,
    turn_seeds,
)

import oddsmith

SLACK = 2e-12  # for the brute force's own error
# Seven dice can hold two sets, and still leave one to add to either.
TWO_SETS = {
    "dice": 7,
    "weights": [2, 2, 1, 1],
    "target": 9,
    "points": {"AAA": [1, 2, 1, 1], "AAAA": [3, 2, 4, 0], "AAAAA": 5},
    "lose": {"44": "turn"},
}


def expected_moves(brute, score, busts, question, rolling, bank, lost):
    """Return each legal move's value, from tables by hand and pot."""
    pot, roll, sets = question["pot"], question.get("roll"), question.get("sets", ())
    if roll and brute.ending(roll) == "win":
        return {"win": 1}  # as a chance, or as this one turn
    if roll:
        options = brute.options(roll, sets)
    else:
        options = {(): (0, brute.hands.index((question["left"], sets)), question.get("must_roll"))}
    moves = {}
    for keep, (points, hand, must_roll) in options.items():
        if brute.fits(score, pot + points):
            words = f"keep {' '.join(map(str, keep))}, " if keep else ""
            moves[words + "roll"] = rolling(hand, pot + points)
            if brute.may_bank(score, pot + points, hand, must_roll):
                moves[words + "bank"] = bank(hand, pot + points)
    return moves or {"bust": lost(*brute.lost(score, busts, brute.ending(roll) == "score"))}


def reader(table):
    """Return a reader of a table by hand and pot, whose last pot stands for larger ones."""
    return lambda hand, pot: table.item(hand, min(pot, table.shape[1] - 1))


def check(advice, expected, minimize=False, slack=SLACK):
    values = {str(ranked.move): ranked.value for ranked in advice}
    assert values == pytest.approx(expected, rel=SLACK, abs=advice.error + slack)
    assert not advice.approximate
    best = (min if minimize else max)(expected.values())
    for ranked in advice:
        cost = abs(best - expected[ranked.move])
        assert ranked.cost == pytest.approx(cost, abs=4 * advice.error + 50 * slack)
        assert ranked.best or cost > 1e-14 or slack > SLACK


def check_win(race, brute, chooser):
    brute = trimmed(brute)
    (rolling, bank), seats = brute.win(), brute.seats()
    low, high = rolling[0, :, 0, 0, 0, 0, brute.dice, 0]
    if high - low > 1e-3:
        with pytest.raises(oddsmith.NoAnswer) as refusal:
            oddsmith.solve(race, cache=False)
        assert refusal.value.bounds[0] <= low + SLACK
        assert refusal.value.bounds[1] >= high - SLACK
        assert refusal.value.bounds == pytest.approx((low, high), abs=1e-3)
        return
    solution = oddsmith.solve(race, cache=False)
    assert abs(solution.value - low) <= solution.error + SLACK <= 1e-9

    def against(seat, score, busts, question):
        def lost(*left_with):
            return 1 - rolling[seat - 1, 0, busts[1], score[1], *left_with, brute.dice, 0]

        turn = seat, 0, busts[0], score[0], busts[1], score[1]
        tables = reader(rolling[turn]), reader(bank[turn]), lost
        return expected_moves(brute, score[0], busts[0], question, *tables)

    def last_turn(seat, score, busts, question):
        def rolls(hand, pot):
            return seats[seat].last_turn(*score, pot, hand)

        def banks(hand, pot):
            return brute.result(score[0] + pot - score[1])

        return expected_moves(brute, score[0], busts[0], question, rolls, banks, lambda *_: 0)

    for _ in range(150):
        other = chooser.randrange(brute.lowest, brute.target + 8 * brute.final_round)
        score = chooser.choice(brute.scores), other
        busts = chooser.choices(range(brute.counts), k=2)
        seat = chooser.randrange(2) if brute.player else 0
        values = partial(against if other < brute.target else last_turn, seat, score, busts)
        if (
            other < brute.target
            and np.ptp(rolling[seat, :, :, score[0], :, other], 0).max() > SLACK
        ):
            continue
        question = random_question(chooser, brute, score[0])
        standing = {"score": score, "busts": busts, "seat": seat + 1 if brute.player else None}
        check(solution.advise(**standing, **question), values(question))
        if other > brute.lowest and not busts[1]:
            passed, left = chooser.randint(1, other - brute.lowest), chooser.randint(1, brute.dice)
            expected = {"fresh": values({"pot": 0, "left": brute.dice})["roll"]}
            if brute.takes(score[0], passed):
                expected["piggyback"] = values({"pot": passed, "left": left})["roll"]
            check(solution.advise(**standing, passed=passed, left=left), expected)


def check_turns(race, brute, chooser, seat=None):
    brute = trimmed(brute.changed(final_round=False))
    rolling, bank = (1 - table for table in brute.turns())
    solution = oddsmith.solve(race, players=1, cache=False)
    for _ in range(60):
        score, busts = chooser.choice(brute.scores), chooser.randrange(brute.counts)
        question = random_question(chooser, brute, score)
        tables = reader(rolling[busts, score]), reader(bank[busts, score])
        lost = 1 + rolling[..., brute.dice, 0]
        expected = expected_moves(brute, score, busts, question, *tables, lost.item)
        advice = solution.advise(score=score, busts=busts, seat=seat, **question)
        check(advice, expected, minimize=True)


def check_points(race, brute, chooser, seat=None):
    brute = brute.for_points()
    solution = oddsmith.solve(race, "points", cache=False)
    for score, busts in product({brute.lowest, 0, 1, 30}, range(brute.counts)):
        rolling, bank = brute.one_turn(score, busts)
        for _ in range(30):
            question = random_question(chooser, brute, score)
            tables = rolling.item, bank.item, lambda _, left_with, score=score: left_with - score
            expected = expected_moves(brute, score, busts, question, *tables)
            check(solution.advise(score=score, busts=busts, seat=seat, **question), expected)


@pytest.mark.parametrize(
    "seed", [*range(30), *range(HOUSE, HOUSE + 40), *range(STREAK, STREAK + 25)]
)
def test_win(seed, tmp_path):
    check_win(*quick(seed, tmp_path))


@pytest.mark.parametrize("seed", [27, 143, 253, 311, 501, 581])
def test_games_that_flood_all_the_time_are_still_precise(seed, tmp_path):
    race, _, _ = playable(seed, tmp_path, may_be_long=True)  # far too long for the brute force
    assert max(hand.flood for hand in race.table.stages) > 0.19
    assert oddsmith.solve(race, cache=False).error <= 1e-9


@pytest.mark.parametrize(
    "seed", [first + n for first in (0, HOUSE, STREAK) for n in range(100, 118)]
)
def test_turns(seed, tmp_path):
    check_turns(*quick(seed, tmp_path))


@pytest.mark.parametrize(
    "seed", [first + n for first in (0, HOUSE, STREAK) for n in range(200, 218)]
)
def test_points(seed, tmp_path):
    check_points(*playable(seed, tmp_path))


@pytest.mark.parametrize("seed", turn_seeds(SINGLE) + turn_seeds(MIXED))
def test_the_rules_of_a_turn_under_each_objective(seed, tmp_path):
    drawn = quick(seed, tmp_path)
    for check_objective in (check_win, check_turns, check_points):
        check_objective(*drawn)


@pytest.mark.parametrize("seed", [LARGE + n for n in (2, 8, 15)])
def test_the_rules_of_a_turn_over_several_blocks(seed, tmp_path):
    drawn = playable(seed, tmp_path)
    check_win(*drawn)
    check_turns(*drawn)


@pytest.mark.parametrize("seed", turn_seeds(MIXED))
def test_the_general_engine_agrees_on_the_rules_of_a_turn(seed, tmp_path):
    race, brute, _ = quick(seed, tmp_path)
    problems = [{}, {"players": 1}]
    if brute.hot_dice == "optional" and not brute.roll_after:  # or else the pot has no bound
        problems.append({"objective": "points"})
    for words in problems:
        fast = oddsmith.solve(race, cache=False, **words)
        general = oddsmith.solve(race, engine="general", cache=False, **words)
        assert abs(fast.value - general.value) <= fast.error + general.error + SLACK
        assert general.error <= 1e-9 * max(1, general.value)


@pytest.mark.parametrize("seed", [OWN + n for n in (0, 2, 6, 10)])
def test_dice_of_ones_own(seed, tmp_path):
    race, brute, chooser = quick(seed, tmp_path)
    check_win(race, brute, chooser)
    for seat, seated in enumerate(brute.seats(), 1):
        check_turns(race, seated, chooser, seat)
        check_points(race, seated, chooser, seat)
    for words in ({}, {"seat": 2}, {"score": 0, "seat": 2}):
        fast = oddsmith.solve(race, cache=False, **words)
        general = oddsmith.solve(race, engine="general", cache=False, **words)
        assert abs(fast.value - general.value) <= fast.error + general.error + SLACK


def check_rounds(race, brute, chooser, players):
    solved = brute.in_rounds(players, top=48 if players == 2 else 150)
    solution = oddsmith.solve(race, players=players, cache=False)
    for _ in range(60):
        turn = chooser.randrange(len(solved))
        scores = [chooser.randint(brute.lowest, 6) for _ in range(players)]
        busts = chooser.choices(range(brute.counts), k=players)
        mine = busts[0], scores[0] - brute.lowest
        theirs = (busts[1], scores[1] - brute.lowest) if players == 2 else (0, 0)
        rolling, bank = (table[:, :, *mine, *theirs].T for table in solved[turn])

        def lost(count, left_with, turn=turn, theirs=theirs, other=scores[-1]):
            if turn + 1 == len(solved):
                return left_with if players == 1 else (np.sign(left_with - other) + 1) / 2
            after, starts = (count, left_with - brute.lowest), solved[turn + 1][0][0, brute.dice]
            return starts[*after, 0, 0] if players == 1 else 1 - starts[*theirs, *after]

        question = random_question(chooser, brute, scores[0]) | {"pot": chooser.randint(0, 4)}
        expected = expected_moves(
            brute, scores[0], busts[0], question, rolling.item, bank.item, lost
        )
        round_, seat = divmod(turn, players)
        standing = {"score": scores, "busts": busts, "round": round_ + 1, "seat": seat + 1}
        check(solution.advise(**standing, **question), expected, slack=1e-9)
        if players == 2 and turn and scores[1] > brute.lowest and not busts[1]:
            passed, left = (
                chooser.randint(1, scores[1] - brute.lowest),
                chooser.randint(1, brute.dice),
            )
            expected = {"fresh": rolling[brute.dice, 0]}
            if brute.takes(scores[0], passed):
                expected["piggyback"] = rolling[left, passed]
            check(solution.advise(**standing, passed=passed, left=left), expected, slack=1e-9)


@pytest.mark.parametrize("seed", range(12))
def test_rounds(seed, tmp_path):
    race, brute, chooser = in_rounds(seed, tmp_path)
    check_rounds(race, brute, chooser, players=2)
    check_rounds(race, brute.for_points(), chooser, players=1)


@pytest.mark.parametrize("add_on", ["set", 1])
def test_two_sets_at_once(add_on, tmp_path):
    rules = TWO_SETS | {"add_on": add_on}
    brute = BruteForce(rules, CAP)
    assert (1, (1, 1, 1, 2, 2, 2)) in brute.hands
    for check_objective in (check_turns, check_points):
        check_objective(load(rules, tmp_path), brute, random.Random(0))
