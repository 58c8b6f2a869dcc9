"""Evaluation and simulation of races against a plain evaluator, on seeded random rules."""

import pytest
from brute_strategies import REPLY, Random, Simple, evaluate
from random_races import HOUSE, LARGE, MIXED, STREAK, playable, quick, turn_seeds

import oddsmith

SEEDS = [first + n for first in (0, HOUSE, STREAK) for n in range(300, 308)]
KINDS = ["table", "function", "random", "hold"]


class Chaser(Simple):
    """Wants more when it is behind, and piggybacks only then."""

    def wants(self, brute, scores, pot, left):
        return pot >= 2 + left + 3 * (scores[0] < scores[-1])

    def takes(self, scores, passed, left):
        return [scores[0] + passed < scores[-1]]


def chaser(g):
    if g.passed:
        return "piggyback" if g.score[0] + g.passed < g.score[-1] else "fresh"
    is_enough = g.pot >= 2 + g.left + 3 * (g.score[0] < g.score[-1])
    return "bank" if g.may_bank and is_enough else "roll"


def strategy(chooser, dice, kind=None):
    """Return a strategy for Oddsmith, and the same for the brute force."""
    bank, take = ([chooser.randint(0, 7) for _ in range(dice)] for _ in range(2))
    kinds = {
        "hold": (f"hold:{bank[0]}", Simple([bank[0]] * dice)),
        "table": ({"bank": bank, "piggyback": take}, Simple(bank, take)),
        "random": ("random", Random()),
        "function": (chaser, Chaser(None)),
        REPLY: (REPLY, REPLY),
    }
    return kinds[kind or chooser.choice(list(kinds)[:-1])]


def compare(seed, tmp_path, kinds):
    race, brute, chooser = quick(seed, tmp_path)
    changes = {"target": min(brute.target, 7 if len(kinds) < 3 else 4)}
    changes |= {"final_round": False} if len(kinds) != 2 else {}
    vars(brute).update(changes)
    ours, theirs = zip(*(strategy(chooser, brute.dice, kind) for kind in kinds), strict=True)
    try:
        found = oddsmith.evaluate(race, ours, **changes)
    except oddsmith.NoAnswer:  # then some games are lost to endless play
        assert brute.exact or brute.streak
        with pytest.raises(oddsmith.NoAnswer):
            oddsmith.simulate(race, ours, 100_000, seed, check=False, **changes)
        return
    expected = evaluate(brute, theirs, 70 if brute.final_round else 30)
    values = [found.values[kinds.index(REPLY)]] if REPLY in kinds else found.values
    assert values == pytest.approx(expected, abs=2e-8, rel=1e-9)
    assert not found.approximate

    played = oddsmith.simulate(race, ours, 40_000, seed, check=True, **changes)
    assert played.agrees
    assert played.distributions[0].mean == pytest.approx(found.length, rel=0.03)


@pytest.mark.parametrize("seed", SEEDS)
def test_two_seats(seed, tmp_path):
    compare(seed, tmp_path, [None, None])


@pytest.mark.parametrize("seed", turn_seeds(MIXED + 330))
def test_each_kind_of_strategy_follows_the_rules_of_a_turn(seed, tmp_path):
    compare(seed, tmp_path, [KINDS[seed % 4], KINDS[(seed + 1) % 4]])


@pytest.mark.parametrize("seed", SEEDS + turn_seeds(MIXED + 340, every=3))
def test_best_reply(seed, tmp_path):
    compare(seed + 20, tmp_path, [[REPLY, None], [None, REPLY]][seed % 2])


@pytest.mark.parametrize("seed", SEEDS[::2] + turn_seeds(MIXED + 350, every=6))
def test_one_seat_or_three(seed, tmp_path):
    compare(seed + 40, tmp_path, [[None], [None] * 3, [None, REPLY, None]][seed % 3])


@pytest.mark.parametrize("seed", [seed + 60 for seed in SEEDS] + [LARGE + n for n in (8, 15)])
def test_optimal_play_has_the_solved_value(seed, tmp_path):
    race, _, _ = (quick if seed < LARGE else playable)(seed, tmp_path)
    for seats in (["optimal"], ["optimal", "optimal"], [REPLY, "optimal"]):
        try:
            solved = oddsmith.solve(race, players=len(seats))
        except oddsmith.NoAnswer:
            continue
        assert oddsmith.evaluate(race, seats).value == pytest.approx(solved.value, abs=2e-9)
        assert oddsmith.simulate(race, seats, 20_000, seed).agrees
