"""What the solver leaves out changes no value."""

import random

import numpy as np
import pytest

from oddsmith import load, solve
from oddsmith.kernels.compiling import compiled
from oddsmith.kernels.lanes import LANES
from oddsmith.model.progress import silent
from oddsmith.race.solve.duel import passes
from oddsmith.turn import version
from oddsmith.turn.sweep import BUST, buffers_for, plans_for, single, sweep_to

POTS = 90


def _sweep(buffers):
    sweep_to(buffers, POTS - 1, single())


def rolls(table, banks, prunes_keeps):
    buffers = buffers_for(*plans_for(table, POTS, False, prunes_keeps=prunes_keeps), POTS)
    assert bool(len(buffers.plan.tests)) == prunes_keeps
    buffers.bank[:], buffers.stakes[BUST] = banks, np.linspace(0, 0.4, LANES)
    compiled(_sweep, (buffers,), version(), silent)(buffers)
    return buffers.roll


@pytest.mark.parametrize("words", [{}, {"add_on": "set"}, {"last_pair": 0, "neutral": [2]}])
@pytest.mark.parametrize("upset", [None, 0, 7, 40, POTS - 2, POTS - 1])
def test_short_lists_give_the_values_of_whole_ones_whatever_banks_are_worth(words, upset):
    table, chooser = load("farkle", **words).table, np.random.default_rng(upset)
    banks = np.zeros((POTS, len(table.stages), LANES)) + np.linspace(0.4, 0.9, POTS)[:, None, None]
    if upset is not None:  # in one lane, some stages bank far better at this pot than above it
        banks[upset, : chooser.integers(1, 6), chooser.integers(LANES)] = 1
    assert rolls(table, banks, True) == pytest.approx(rolls(table, banks, False), abs=1e-13)


@pytest.mark.parametrize(
    ("game", "words"),
    [
        ("farkle", {"target": 2000}),
        ("farkle-simple", {"target": 1000, "finish": "exact"}),
        ("greed", {"target": 1500, "hot_dice": "forced", "lose.222": "score", "points.222": 0}),
        ("greed", {"target": 1000, "player.2.weights": [[1] * 6] * 4 + [[3, 1, 1, 1, 1, 1]]}),
        ("toss-up", {"target": 20}),
    ],
)
def test_turns_that_are_not_stored_are_solved_again(game, words, monkeypatch):
    race, chooser = load(game, **words), random.Random(0)
    stored = solve(race, cache=False)
    monkeypatch.setattr(passes, "_MOST_STORED", 0)
    again = solve(race, cache=False)
    assert again.value == pytest.approx(stored.value, abs=1e-9)
    for _ in range(25):
        *score, pot = (chooser.randrange(0, race.target // 2, race.unit) for _ in range(3))
        roll = chooser.choices(range(1, race.sides + 1), k=race.dice)
        seat = {"seat": chooser.randint(1, 2)} if race.player else {}
        one, other = (s.advise(score=score, pot=pot, roll=roll, **seat) for s in (stored, again))
        assert other.error < 1e-9
        values = {each.move: each.value for each in one}
        assert {each.move: each.value for each in other} == pytest.approx(values, abs=2e-9)
