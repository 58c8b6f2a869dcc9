"""The fast solver against the brute force, on seeded random rules and positions."""

from functools import partial
from itertools import product

import numpy as np
import pytest
from random_races import HOUSE, STREAK, playable, quick

import oddsmith

SLACK = 2e-12  # for the brute force's own error


def random_question(chooser, brute, score):
    """Return a pot, and dice that were rolled or are left."""
    left = chooser.randint(1, brute.dice)
    pot = chooser.choice([0, chooser.randint(0, 12), chooser.randint(0, 90)])
    pot = pot % (brute.target - score + 1) if brute.exact else pot
    if chooser.random() < 0.3:
        return {"pot": pot, "left": left}
    return {"pot": pot, "roll": chooser.choices(range(1, len(brute.weights) + 1), k=left)}


def expected_moves(brute, score, busts, question, rolling, bank, lost):
    """Return each legal move's value, from tables by dice left and pot."""
    pot, roll = question["pot"], question.get("roll")
    keeps = (
        {k: p for k, p in brute.keeps(roll).items() if brute.fits(score, pot + p)}
        if roll
        else {(): 0}
    )
    if not keeps:
        return {"bust": lost(*brute.lost(score, busts, brute.loss(roll) == "score"))}
    moves = {}
    for keep, points in keeps.items():
        left = (len(roll) - len(keep) or brute.dice) if roll else question["left"]
        words = f"keep {' '.join(map(str, keep))}, " if keep else ""
        moves[words + "roll"] = rolling(left, pot + points)
        if brute.may_bank(score, pot + points, left):
            moves[words + "bank"] = bank(left, pot + points)
    return moves


def check(advice, expected, minimize=False):
    values = {str(ranked.move): ranked.value for ranked in advice}
    assert values == pytest.approx(expected, rel=SLACK, abs=advice.error + SLACK)
    assert not advice.approximate
    best = (min if minimize else max)(expected.values())
    for ranked in advice:
        cost = abs(best - expected[ranked.move])
        assert ranked.cost == pytest.approx(cost, abs=4 * advice.error + 1e-10)
        assert ranked.best or cost > 1e-12


@pytest.mark.parametrize(
    "seed", [*range(30), *range(HOUSE, HOUSE + 40), *range(STREAK, STREAK + 25)]
)
def test_win(seed, tmp_path):
    race, brute, chooser = quick(seed, tmp_path)
    rolling, bank = brute.win()
    low, high = rolling[:, 0, 0, 0, 0, brute.dice, 0]
    if high - low > 1e-3:
        with pytest.raises(oddsmith.NoAnswer) as refusal:
            oddsmith.solve(race, cache=False)
        assert refusal.value.bounds[0] <= low + SLACK
        assert refusal.value.bounds[1] >= high - SLACK
        assert refusal.value.bounds == pytest.approx((low, high), abs=1e-3)
        return
    solution = oddsmith.solve(race, cache=False)
    assert abs(solution.value - low) <= solution.error + SLACK <= 1e-9

    def against(score, busts, question):
        def lost(*left_with):
            return 1 - rolling[0, busts[1], score[1], *left_with, brute.dice, 0]

        turn = 0, busts[0], score[0], busts[1], score[1]
        tables = rolling[turn].item, bank[turn].item, lost
        return expected_moves(brute, score[0], busts[0], question, *tables)

    def last_turn(score, busts, question):
        def rolls(left, pot):
            return brute.last_turn(*score, pot, left)

        def banks(left, pot):
            return brute.result(score[0] + pot - score[1])

        return expected_moves(brute, score[0], busts[0], question, rolls, banks, lambda *_: 0)

    for _ in range(150):
        other = chooser.randrange(brute.lowest, brute.target + 8 * brute.final_round)
        score = chooser.choice(brute.scores), other
        busts = chooser.choices(range(brute.counts), k=2)
        values = partial(against if other < brute.target else last_turn, score, busts)
        if other < brute.target and np.ptp(rolling[:, :, score[0], :, other], axis=0).max() > SLACK:
            continue
        question = random_question(chooser, brute, score[0])
        check(solution.advise(score=score, busts=busts, **question), values(question))
        if other > brute.lowest and not busts[1]:
            passed, left = chooser.randint(1, other - brute.lowest), chooser.randint(1, brute.dice)
            expected = {"fresh": values({"pot": 0, "left": brute.dice})["roll"]}
            if brute.takes(score[0], passed):
                expected["piggyback"] = values({"pot": passed, "left": left})["roll"]
            check(solution.advise(score=score, busts=busts, passed=passed, left=left), expected)


@pytest.mark.parametrize("seed", [27, 143, 253, 311, 501, 581])
def test_games_that_flood_all_the_time_are_still_precise(seed, tmp_path):
    race, _, _ = playable(seed, tmp_path, may_be_long=True)  # far too long for the brute force
    assert max(hand.flood for hand in race.table.stages) > 0.19
    assert oddsmith.solve(race, cache=False).error <= 1e-9


@pytest.mark.parametrize(
    "seed", [first + n for first in (0, HOUSE, STREAK) for n in range(100, 118)]
)
def test_turns(seed, tmp_path):
    race, brute, chooser = quick(seed, tmp_path)
    rolling, bank = (1 - table for table in brute.turns())
    solution = oddsmith.solve(race, players=1, cache=False)
    for _ in range(60):
        score, busts = chooser.choice(brute.scores), chooser.randrange(brute.counts)
        question = random_question(chooser, brute, score)
        tables = rolling[busts, score].item, bank[busts, score].item
        lost = 1 + rolling[..., brute.dice, 0]
        expected = expected_moves(brute, score, busts, question, *tables, lost.item)
        check(solution.advise(score=score, busts=busts, **question), expected, minimize=True)


@pytest.mark.parametrize(
    "seed", [first + n for first in (0, HOUSE, STREAK) for n in range(200, 218)]
)
def test_points(seed, tmp_path):
    race, brute, chooser = playable(seed, tmp_path)
    solution = oddsmith.solve(race, "points", cache=False)
    for score, busts in product({brute.lowest, 0, 1, 30}, range(brute.counts)):
        rolling, bank = brute.one_turn(score, busts)
        for _ in range(30):
            question = random_question(chooser, brute, score)
            tables = rolling.item, bank.item, lambda _, left_with, score=score: left_with - score
            expected = expected_moves(brute, score, busts, question, *tables)
            check(solution.advise(score=score, busts=busts, **question), expected)
