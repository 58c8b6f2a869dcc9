"""Play that never finishes does not beat play that does."""

import random
from fractions import Fraction
from itertools import product
from math import inf

import pytest
from mazes import DRAW, Maze, lone_chain, sure, total

from oddsmith import BadInput, Game, NoAnswer, d, evaluate, explain, move, rule, solve

every_way = pytest.mark.parametrize("options", [{}, {"compile": True}, {"exact": True}])


class RollASix(Game):
    minimize = rule(True)
    is_trapped: bool

    @move(when=lambda g: not g.is_trapped)
    def hide(self):
        self.is_trapped = True

    @move(when=lambda g: not g.is_trapped)
    def roll(self):
        self.gain(1 if self.minimize else -1)
        if self.throw(d(6)) == 6:
            self.end()

    @move(when=lambda g: g.is_trapped)
    def wait(self):
        pass


@every_way
@pytest.mark.parametrize("sign", [1, -1])
def test_a_free_trap_is_no_way_to_save_costs(sign, options):
    solution = solve(RollASix(minimize=sign > 0), **options)
    assert solution.value == pytest.approx(6 * sign)
    roll, hide = solution.advise()
    assert (roll.move, hide.value) == ("roll", inf * sign)
    assert "From is_trapped=1 the game never ends" in str(solution)


def test_the_best_play_and_its_card_keep_out_of_a_trap():
    assert evaluate(RollASix).length == pytest.approx(6)
    assert explain(RollASix).value == pytest.approx(6)


@every_way
@pytest.mark.parametrize(
    "rooms",
    [
        [[sure(1, 10), sure(DRAW, 5)], [sure(1)]],  # the larger prize leaves the game hanging
        [[sure(1), [(9, DRAW, -2, 0), (1, 1, -2, 0)]], [sure(1)]],  # no cost is sure to finish it
    ],
)
def test_a_dead_end_that_decides_the_answer_is_named(rooms, options):
    with pytest.raises(NoAnswer, match=r"may never finish.*room=1.*call end\(\) there"):
        solve(Maze(rooms=rooms), **options)


@every_way
@pytest.mark.parametrize("prize", [3, 5])
def test_a_dead_end_that_gains_no_more_is_passed_by(prize, options):
    rooms = [[[(1, 1, 2 * prize, 0), (1, DRAW, 2 * prize, 0)], sure(DRAW, 5)], [sure(1)]]
    advice = solve(Maze(rooms=rooms), **options).advise()
    assert [(ranked.move, ranked.value) for ranked in advice] == [("take 1", 5), ("take 0", prize)]


@pytest.mark.parametrize("seed", range(60))
def test_costs_against_every_strategy_that_finishes(seed):
    chooser, count = random.Random(seed), 5
    targets = [*range(count), count, DRAW]

    def door():
        return [(1, chooser.choice(targets), chooser.choice([0, 1, 3]), 0) for _ in range(2)]

    rooms = [[door() for _ in range(3)] for _ in range(count)] + [[sure(count)]]
    costs = [
        total(lone_chain(rooms, doors, 1), 0, None)
        for doors in product(*(range(len(room)) for room in rooms))
    ]
    try:
        found = solve(Maze(rooms=rooms, minimize=True), exact=True, compile=False)
    except NoAnswer:
        assert set(costs) == {None}
    else:
        finishing = [cost for cost in costs if cost is not None]
        assert found.value == min(finishing) if finishing else "never end" in str(found)


@pytest.mark.parametrize("compile", [False, True])
def test_one_who_minimises_cannot_win(compile):
    class Wins(Game):
        minimize = True

        @move
        def roll(self):
            self.gain(1)
            if self.throw(d(6)) == 6:
                self.win()

    with pytest.raises(BadInput, match=r"line \d+: A win gains 1.*use end\(\)"):
        solve(Wins, compile=compile)


def test_a_draw_by_endless_play_is_said_to_be_one():
    rooms = [[[(3, -1, 0, 0), (7, -2, 0, 0)], [(1, 0, 0, 1)]]]
    assert "never ends, which is a draw" in str(solve(Maze(rooms=rooms, players=2)))


class LongShots(Game):
    players = rule(1)
    zeros = rule(5)
    throws = rule(3)
    is_near_certain = rule(False)
    left: int = throws

    @move(times=lambda g: [1, 5] if g.left == 1 else [1])
    def shoot(self, times):
        self.left -= 1
        if not self.chance(times, 10**self.zeros):
            self.win() if self.is_near_certain else self.lose()
        elif not self.left:
            self.lose() if self.is_near_certain else self.win()


@pytest.mark.parametrize("players", [1, 2, 3])
@pytest.mark.parametrize(("is_near_certain", "best"), [(False, "shoot 5"), (True, "shoot 1")])
def test_tiny_chances_are_told_apart(players, is_near_certain, best):
    solution = solve(
        LongShots(players=players, zeros=13, throws=1, is_near_certain=is_near_certain)
    )
    assert [ranked.move for ranked in solution.advise() if ranked.best] == [best]
    assert [row.move for row in solution.table()] == [best]


def test_a_tiny_chance_that_is_a_product():
    solution = solve(LongShots(players=2, throws=4))
    assert [ranked.value for ranked in solution.advise(left=1)] == pytest.approx([5e-5, 1e-5])
    assert solution.value == pytest.approx(5e-20, abs=1e-30)


def test_a_tiny_chance_does_not_read_as_none():
    solution = solve(LongShots(), exact=True)
    assert solution.value == Fraction(5, 10**15)
    assert "5.0e-13%" in str(solution.advise())
