"""The length of a game and its leaks come with bounds that hold."""

from fractions import Fraction
from math import inf

import pytest

from oddsmith import Game, d, evaluate, move, rule
from oddsmith.model.text import at_most, figure, proven


class Waits(Game):
    """Each move ends the game with a small chance. Tipping is a mistake."""

    one_in = rule(10**6)
    seats = rule(1)
    seat_taken: int

    @move(tip=[0, 1])
    def wait(self, tip):
        self.gain(-tip)
        self.seat_taken = (self.seat_taken + 1) % self.seats
        if self.chance(1, self.one_in):
            self.end()


@pytest.mark.parametrize("seats", [1, 3])
@pytest.mark.parametrize("one_in", [7, 10**6, 10**9, 10**12])
def test_a_long_game(one_in, seats):
    found = evaluate(Waits(one_in=one_in, seats=seats), [lambda g: "wait 1"])
    assert abs(found.length - one_in) <= found.length_error <= 1e-12 * one_in
    assert f"A game lasts {one_in:,}.0" in str(found) or one_in > 10**9
    (leak,) = found.leaks
    assert abs(leak.times - one_in) <= leak.times_error
    assert abs(leak.cost - one_in) <= leak.cost_error


class Chase(Game):
    """Project Euler 227: two dice go round a table, until one player has both."""

    seats = rule(100)
    gap: int = lambda g: g.seats // 2

    @move
    def roll(self):
        first, second = self.throw(d(6)), self.throw(d(6))
        self.gap += (first == 1) - (first == 6) - (second == 1) + (second == 6)
        self.gap %= self.seats
        if not self.gap:
            self.end()


def test_a_published_length():
    assert round(evaluate(Chase).length, 6) == 3780.618622


def test_the_length_of_a_race():
    # With one point to reach, a turn ends the game five times in six.
    for strategies in (["hold:1"], ["hold:1", "hold:1"]):
        found = evaluate("pig", strategies, target=1)
        assert abs(found.length - 1.2) <= found.length_error < 1e-6


def test_sampled_leaks_have_margins():
    leak = evaluate("pig", ["hold:5", "optimal"]).leaks[0]
    assert 0 < leak.times_error < leak.times / 50


@pytest.mark.parametrize(
    ("value", "error", "style", "shown"),
    [
        (-1e-17, 1e-15, ".4f", "0.0000"),
        (-0.0, None, ".2%", "0.00%"),
        (-0.25, 0, ".4f", "-0.2500"),
        (1e12 / 3, 2e-3, ".4f", "333333333333.33"),
        (Fraction(10**20, 3), 0, ".2f", "33333333333333333333.33"),
        (0.51234, 0.004, ".4%", "51%"),
        (20.0, 30, ".2f", "unknown"),
        (inf, 0, ".2f", "infinite"),
    ],
)
def test_only_digits_that_hold_are_shown(value, error, style, shown):
    assert proven(value, error, style) == shown


def test_no_zero_is_negative():
    assert [figure(-1e-9, style) for style in (".4f", ",.0f", ".1%")] == ["0.0000", "0", "0.0%"]


def test_a_bound_is_rounded_up():
    assert [at_most(1.04e-9), at_most(2e-3)] == ["1.1e-09", "2.0e-03"]
