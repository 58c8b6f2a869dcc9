"""The figures of `ask`, against closed forms, listings of every game, and simulation."""

import random
from collections import Counter, defaultdict
from fractions import Fraction
from math import ceil, log, log1p, sqrt
from pathlib import Path
from typing import Literal

import pytest
from mazes import DRAW, LOSE, WIN, weighed

from oddsmith import BadInput, Each, Game, NoAnswer, api, ask, d, move, rule, simulate, solve
from oddsmith.model.rules import Options

PUZZLES = Path(__file__).parents[2] / "examples" / "puzzles"


class Wander(Game):
    players = rule(1)
    rooms = rule(())
    room: int
    lit: Each[int]

    @move
    def go(self):
        outcomes = self.rooms[self.room]
        _, self.room, gain, ends_turn = outcomes[self.draw([each[0] for each in outcomes])]
        self.gain(gain, over=2)
        self.tally("gains", gain > 0)
        self.lit[0] = gain % 2
        if self.room < 0:
            self.win() if self.room == WIN else self.lose() if self.room == LOSE else self.end()
        elif ends_turn:
            self.end_turn()


def listed(rooms, players, what):
    """Follow every game until next to none is left."""
    going, ended = {(0, 0, 0, 0): 1.0}, Counter()
    while sum(going.values()) > 1e-11:
        going, before = defaultdict(float), going
        for (room, seat, lit, amount), chance in before.items():
            for share, after, gain, ends_turn in weighed(rooms[room]):
                won = (after == WIN) - (after == LOSE and players > 1)
                own = lit if seat else gain % 2
                later = {
                    "total": amount + (gain / 2 + won) * (-1) ** seat,
                    "moves": amount + 1,
                    "turns": amount + (after < 0 or ends_turn),
                    "gains": amount + (gain > 0),
                    "room": min(after, 0),
                    "lit": own,
                }[what]
                if after < 0:
                    ended[later] += chance * share
                else:
                    going[after, (seat + ends_turn) % players, own, later] += chance * share
    return ended


@pytest.mark.parametrize("seed", range(16))
def test_against_following_every_game(seed):
    chooser, players = random.Random(seed), 1 + seed % 2
    gains = chooser.choice([[0, 1, 3], [0, -2], [-1, 0, 2]])

    def outcome(targets):
        return chooser.randint(1, 3), chooser.choice(targets), chooser.choice(gains), seed // 2 % 2

    rooms = [
        [outcome([*range((room + 1) * (seed < 4), 4), DRAW]) for _ in range(2)]
        + [outcome([WIN, LOSE, DRAW]) for _ in range(2)]
        for room in range(4)
    ]
    for what in ("total", "moves", "turns", "gains", "room", "lit"):
        found = ask(Wander, what, rooms=rooms, players=players)
        expected = listed(rooms, players, what)
        mean = sum(value * chance for value, chance in expected.items())
        variance = sum((value - mean) ** 2 * chance for value, chance in expected.items())
        assert (found.mean, found.sd**2) == pytest.approx((mean, variance), abs=1e-6)
        chances = dict(found.distribution)
        assert all(abs(chances.get(v, 0) - expected[v]) < 1e-9 for v in {*chances, *expected})
        assert sum(chances.values()) + found.rest == pytest.approx(1, abs=1e-12)
        assert not found.approximate


class Lottery(Game):
    @move
    def buy(self):
        if self.chance(1, 10**6):
            self.win()


def test_one_chance_in_a_million():
    found = ask(Lottery, "moves")
    assert found.mean == 1_000_000 == ask(Lottery, "moves", exact=True).exact
    assert found.sd == pytest.approx(sqrt(10**12 - 10**6))
    assert found.distribution[9] == (10, pytest.approx(1e-6 * (1 - 1e-6) ** 9, rel=1e-12))
    assert found.rest == pytest.approx((1 - 1e-6) ** len(found.distribution))
    assert found.quantiles[50] == ceil(log(0.5) / log1p(-1e-6))
    assert ask(Lottery, "total").distribution == [(1, pytest.approx(1))]


def test_the_total_of_the_best_play_has_its_value():
    found = ask("cash-king", "total")
    assert found.mean == pytest.approx(solve("cash-king").value)
    (totals,) = (
        each for each in simulate("cash-king", seed=1).distributions if each.name == "total"
    )
    assert found.quantiles[50] == pytest.approx(totals.percentile(50), abs=10)
    assert ask("cash-king", "take").mean + ask("cash-king", "roll").mean == pytest.approx(100)
    assert ask("cash-king", "roll", ["take:face:1"]).distribution == [(0, 1)]


class Dawdle(Game):
    total: int
    colour: Literal["red", "blue"]

    @move
    def wait(self):
        pass

    @move(length=[2, 1])
    def walk(self, length):
        self.total += length
        self.colour = "red" if self.throw(d(4)) == 1 else "blue"
        if self.total >= 2:
            self.win()


def test_ties_go_to_the_first_move_that_finishes():
    found = ask(Dawdle, "walk")
    assert (found.mean, found.other_means[1]) == (1, 2)
    assert "Others would change the mean" in " ".join(str(found).split())
    assert ask(Dawdle, "walk 1").mean == 0
    assert ask("cash-king", "moves", moves=5).other_means is None


def test_a_field_with_the_name_of_a_figure_or_with_words():
    assert "ask for field:total" in str(ask(Dawdle, "total"))
    assert ask(Dawdle, "field:total").mean == 2
    colours = ask(Dawdle, "colour")
    assert (colours.mean, dict(colours.distribution)) == (None, {"red": 0.25, "blue": 0.75})


def test_a_tally_in_compiled_rules():
    found = api.ask_split(PUZZLES / "ant.py", "Home", [], {}, None, Options(True, compile=True))
    assert found.mean == Fraction(3, 2)


@pytest.mark.parametrize(
    ("game", "what", "strategies", "error", "message"),
    [
        ("cornhole", "agressive", [], BadInput, "Did you mean 'aggressive'"),
        (PUZZLES / "ant.py", "hom", [], BadInput, "Did you mean 'home'"),
        (Dawdle, "walk 3", [], BadInput, "never a legal move"),
        (Dawdle, "moves", [lambda g: g.wait], NoAnswer, "may never finish"),
        ("pig", "moves", [], BadInput, "A race has total and turns"),
    ],
)
def test_refusals(game, what, strategies, error, message):
    with pytest.raises(error, match=message):
        ask(game, what, strategies)


@pytest.mark.parametrize(
    ("game", "rules"),
    [
        ("pig", {"target": 20}),
        ("marbles", {"target": 400, "opening": 0}),
        ("pig", {"target": 12, "players": 1}),
    ],
)
@pytest.mark.slow
def test_a_race_s_turns_against_simulation(game, rules):
    found = ask(game, "turns", **rules)
    sample = simulate(game, games=200_000, seed=1, **rules).distributions[0]
    assert sum(n * chance for n, chance in found.distribution) == pytest.approx(found.mean)
    for turns, chance in found.distribution:
        assert abs(sample.counts[turns] - 2e5 * chance) < 5 * sqrt(2e5 * chance) + 2


@pytest.mark.parametrize(
    ("game", "rules"),
    [("pig", {"rounds": 2}), ("farkle", {"target": 300, "opening": 0, "tie": "split"})],
)
def test_a_race_s_ties_against_simulation(game, rules):
    found = ask(game, "total", **rules)
    sampled = simulate(game, games=400_000, seed=1, **rules).checks[0].sampled
    assert dict(found.distribution)[0.5] > 0.004
    assert found.sd**2 == pytest.approx(sampled.variance, abs=4e-4)


def test_a_lone_score_in_rounds():
    found = ask("pig", "total", ["hold:2"], rounds=2, players=1)
    faces = [0, 2, 3, 4, 5, 6]
    expected = Counter(first + second for first in faces for second in faces)
    assert dict(found.distribution) == pytest.approx({n: c / 36 for n, c in expected.items()})
