"""Guarantees, goals and payoffs, against plain recursions."""

import pickle
import random
from fractions import Fraction
from functools import cache
from itertools import product
from math import inf

import pytest
from mazes import DRAW, LOSE, WIN, Maze, weighed

from oddsmith import BadInput, Game, NoAnswer, d, evaluate, field, move, rule, simulate, solve


def forward_rooms(chooser, players=1):
    """Every door leads to a later room, or out."""
    count = chooser.randint(2, 5)

    def outcome(room):
        target = chooser.choice([*range(room + 1, count)] * 3 + [WIN, LOSE, DRAW])
        turn = chooser.random() < 0.6 and players > 1
        return chooser.randint(1, 3), target, chooser.randint(-3, 4), int(turn)

    return [
        [[outcome(room) for _ in range(chooser.randint(1, 3))] for _ in range(2)]
        for room in range(count)
    ]


@pytest.mark.parametrize("seed", range(25))
def test_aims_against_recursion(seed):
    rooms = forward_rooms(random.Random(seed))

    @cache
    def sure(room):
        if room < 0:
            return int(room == WIN)
        return max(min(gain / 2 + sure(to) for _, to, gain, _ in door) for door in rooms[room])

    @cache
    def chance(room, need, sign):
        if room < 0:
            return sign * ((room == WIN) - need) >= 0
        return max(
            sum(p * chance(to, need - gain / 2, sign) for p, to, gain, _ in weighed(door))
            for door in rooms[room]
        )

    game = Maze(rooms=rooms)
    assert solve(game, "worst").value == sure(0)
    for need, (name, sign) in product([-2, 1, Fraction(7, 2)], [("least", 1), ("most", -1)]):
        assert solve(game, f"at-{name}:{need}", exact=True).value == chance(0, need, sign)


@pytest.mark.parametrize("seed", range(25))
def test_guarantee_with_loops_is_the_most_that_is_reached_surely(seed):
    chooser = random.Random(seed)
    rooms, gains = forward_rooms(chooser), chooser.choice([[0, 0, -1], [0], [0, 0, 1]])
    for room, doors in enumerate(rooms):
        for door in doors:
            door[:] = [(w, to, gain if to < 0 else 0, 0) for w, to, gain, _ in door]
            door += [(1, chooser.randint(0, room), chooser.choice(gains), 0)] * chooser.randint(
                0, 1
            )
    game = Maze(rooms=rooms)
    worst = solve(game, "worst").value

    def is_sure(total):
        return solve(game, f"at-least:{total}", exact=True).value == 1

    assert not is_sure(-40) if worst == -inf else is_sure(Fraction(worst))
    assert worst == -inf or not is_sure(Fraction(worst + 0.5))


@pytest.mark.parametrize(
    ("game", "objective", "value"),
    [
        ("cash-king", "worst", 100),
        ("cash-king", "at-least:2,001", 0),
        ("paid-reroll", "worst", 1),
        ("cornhole", "at-least:1", Fraction(2137, 2500)),
    ],
)
def test_built_in_games(game, objective, value):
    solution = solve(game, objective, exact=True)
    assert solution.value == value == pickle.loads(pickle.dumps(solution)).value


class Drift(Game):
    @move
    def flip(self):
        self.gain(1 if self.chance(1, 3) else -1)

    @move
    def stop(self):
        self.end()


def test_a_total_that_can_rise_and_fall_for_ever():
    assert solve(Drift, "worst").value == 0
    with pytest.raises(NoAnswer, match="rise and fall without end"):
        solve(Drift, "at-least:3")


def test_a_goal_counts_from_the_position_and_shows_in_the_table():
    solution = solve("cash-king", "at-least:3", moves=2, sides=3, exact=True)
    assert [(m.move, m.value) for m in solution.advise(left=2, face=2)] == [
        ("take", 1),
        ("roll", Fraction(1, 3)),
    ]
    assert {"left": 1, "face": 1, "still to gain": 2} in [row.fields for row in solution.table()]


def test_the_table_of_guarantees():
    rows = list(solve("paid-reroll", "worst", sides=4).table())
    assert [(row.move, row.value) for row in rows] == [("take", face) for face in (1, 2, 3, 4)]


def test_other_aims_are_not_taken_for_the_best_play():
    assert evaluate("cash-king", [solve("cash-king", "worst", moves=5)], moves=5).value == 5
    with pytest.raises(BadInput, match="goes by the total so far"):
        evaluate("cash-king", [solve("cash-king", "at-least:30", moves=5)], moves=5)


@pytest.mark.parametrize(
    ("game", "objective", "message"),
    [
        ("piglet", "worst", "for a lone player"),
        ("cash-king", "at-least", "with a number for N"),
        ("cash-king", "at-least:lots", "must be a number"),
        ("cash-king", "at-least:1.800", "could be 1.8 or 1,800"),
    ],
)
def test_refusals(game, objective, message):
    with pytest.raises(BadInput, match=message):
        solve(game, objective)


class PayingMaze(Game):
    players = 2
    rooms = rule(())
    room: int

    @move(door=[0, 1])
    def go(self, door):
        outcomes = self.rooms[self.room][door]
        _, self.room, gain, ends_turn = outcomes[self.draw([each[0] for each in outcomes])]
        self.gain(gain)
        if self.room == WIN:
            self.win()
        elif self.room == LOSE:
            self.lose()
        elif self.room == DRAW:
            self.end()
        elif ends_turn:
            self.end_turn()
            self.gain(1, over=2)  # for the new mover


@pytest.mark.parametrize("seed", range(15))
def test_payoffs_against_recursion(seed):
    rooms = forward_rooms(random.Random(seed), players=2)

    def after(room, turn):
        if room < 0:
            return {WIN: 1, LOSE: -1, DRAW: 0}[room]
        return -value(room) - Fraction(1, 2) if turn else value(room)

    @cache
    def value(room):
        return max(
            sum(p * (gain + after(to, turn)) for p, to, gain, turn in weighed(door))
            for door in rooms[room]
        )

    game = PayingMaze(rooms=rooms)
    assert solve(game, exact=True).values == (value(0), -value(0))
    assert solve(game).values == pytest.approx((value(0), -value(0)))
    assert simulate(game, ["optimal", "random"], 500, seed).agrees


class Ping(Game):
    players = 2
    may_stop = rule(True)

    @move
    def hit(self):
        self.gain(1000 * self.throw(d(3)))
        if self.may_stop and self.chance(1, 3):
            self.end()
        self.end_turn()


class Siphon(Game):
    players = 2

    @move
    def take(self):
        self.gain(1)

    @move
    def stop(self):
        self.end()


def test_payoffs_round_a_loop():
    assert solve(Ping, exact=True).value == 1200
    assert solve(Ping, compile=True).value == pytest.approx(1200, abs=1e-9)
    assert simulate(Ping, games=20_000, seed=1).agrees


@pytest.mark.parametrize("game", [Ping(may_stop=False), Siphon()], ids=repr)
@pytest.mark.parametrize("exact", [False, True])
def test_endless_payments_have_no_value(game, exact):
    with pytest.raises(NoAnswer, match="for ever"):
        solve(game, exact=exact)


class AloneOrNot(Game):
    players = rule(2)
    tally: int = field(limit=5)
    secret = rule(1)
    formula = rule(2)
    seconds = rule(6)

    @move
    def roll(self):
        self.tally += self.secret
        if self.players == 1:
            self.gain(self.formula)
        self.win() if self.throw(d(self.seconds)) == 1 else self.lose()


def test_a_class_may_keep_its_own_names_and_gain_only_when_alone():
    assert solve(AloneOrNot, seconds=4).values == (0.25, 0.75)
    assert solve(AloneOrNot, players=1, formula=3, seconds=2, compile=True).value == 3.5
