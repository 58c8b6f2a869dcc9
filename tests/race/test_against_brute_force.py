"""The fast solver against the brute force, on seeded random rules and positions."""

import random
from contextlib import suppress
from functools import partial
from itertools import product

import numpy as np
import pytest
from brute_force import BruteForce

import oddsmith

CAP = 260
HOUSE = 1000  # seeds from here on add house rules
STREAK = 2000  # and from here on a streak
SLACK = 2e-12  # for the brute force's own error
KEYS = ["1", "2", "A", "AA", "AB", "11", "12", "23", "AAA", "ABB", "123", "112", "AABB", "AAAA"]


def random_rules(chooser):
    dice, sides = chooser.randint(1, 4), chooser.randint(3, 5)
    keys = [key for key in KEYS if len(key) <= dice]

    def points(key):
        by_face = key.isalpha() and (key == "A" or chooser.random() < 0.6)
        amounts = [0, 0, 1, 2, 3, 5]
        return chooser.choices(amounts, k=sides) if by_face else chooser.choice([*amounts[1:], 9])

    lose = {
        str(chooser.randint(1, sides)) * chooser.randint(1, dice)
        + chooser.choice(["", "+"]): chooser.choice(["turn", "score"])
        for _ in range(chooser.choice([0, 0, 1, 2]))
    }
    return {
        "dice": dice,
        "weights": chooser.choices([1, 1, 2, 3], k=sides),
        "target": chooser.choice([1, 3, 5, 7, 9, 12, 19]),
        "opening": chooser.choice([0, 0, 2, 4]),
        "min_bank": chooser.choice([0, 0, 0, 3]),
        "final_round": chooser.random() < 0.5,
        "piggyback": chooser.choice(["off", "anyone", "on-board"]),
        "keep": chooser.choice(["any", "any", "all"]),
        "points": {key: points(key) for key in chooser.sample(keys, min(len(keys), 3))},
        "lose": lose,
    }


def house_rules(chooser):
    """Return one of the rarer keys, or several."""
    rules = [
        {"tie": "split", "final_round": True},
        {"hot_dice": "forced"},
        {"nothing": chooser.randint(1, 4)},
        {"finish": "exact", "final_round": False, "target": chooser.randint(4, 19)},
    ]
    chosen = sorted(chooser.sample(range(4), chooser.choice([1, 2, 3, 4])))
    return {key: value for number in chosen for key, value in rules[number].items()}


def streak_rules(chooser):
    streak = {
        "busts": chooser.choice([1, 2, 2, 3]),
        "penalty": chooser.choice([1, 2, 3, 20]),
        "floor": chooser.choice([-3, -1, 0, 0, 2]),
    }
    others = house_rules(chooser) if chooser.random() < 0.5 else {}
    return others | {"streak": streak, "target": chooser.choice([1, 4, 5, 7])}


def can_always_finish(brute):
    """Return whether one turn can gather each amount. If not, the brute force may not settle."""
    seen = [(0, brute.dice)]
    for pot, left in seen:
        options = {option for _, options in brute.rolls[left] for option in options}
        seen += {(pot + p, n) for p, n in options if pot + p <= brute.target} - set(seen)
    return len({pot for pot, _ in seen}) == brute.target + 1


def quick(seed, tmp_path):
    """Redraw until the brute force settles soon on pots cut short, which takes as many steps."""
    while True:
        race, brute, chooser = playable(seed, tmp_path)
        with suppress(TimeoutError):
            BruteForce(brute.rules, len(brute.scores) + 5).win(most_steps=500)
            return race, brute, chooser
        seed += 10_000


def playable(seed, tmp_path, may_be_long=False):
    """Return random rules both ways, redrawn until the brute force can solve them quickly."""
    chooser = random.Random(seed)
    while True:
        more = [lambda _: {}, house_rules, streak_rules][seed % 10_000 // 1000]
        rules = random_rules(chooser) | more(chooser)
        brute = BruteForce(rules, CAP)
        # Inherited from a file, a combination is not refused for being one that is always lost.
        points = (f"{key} = {points}\n" for key, points in rules["points"].items())
        (tmp_path / "points.toml").write_text("".join(["[points]\n", *points]))
        try:
            race = oddsmith.load(tmp_path / "points.toml", **rules | {"points": {}})
        except oddsmith.OddsmithError:
            continue
        if brute.exact and not can_always_finish(brute):
            continue
        gathers = [brute.gathers(need - 1, 0, brute.dice) for need in range(CAP)]
        has_ones = any(p == 1 for rolls in brute.rolls.values() for _, o in rolls for p, _ in o)
        floods = max(sum(p for (flood, _), p in r.items() if flood) for r in brute.rolls.values())
        is_short = may_be_long or floods * brute.target < 1.5
        if has_ones and gathers[CAP - 100] < 1e-14 and gathers[4] > 0.08 and is_short:
            return race, brute, chooser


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
    assert max(hand.flood for hand in race.table.hands) > 0.19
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
