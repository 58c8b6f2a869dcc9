"""A class means what its Python means, compiled or not."""

import importlib
import itertools
import linecache
import os
import sys
from dataclasses import dataclass
from enum import IntEnum
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest

from oddsmith import BadInput, Each, Game, d, evaluate, field, move, simulate, solve

both_ways = pytest.mark.parametrize("compile", [False, True])

PRIZE = """\
import math
from oddsmith import Game, move
class Prize(Game):
    taken: int
    @move
    def take(self):
        self.taken += 1
        self.gain(math.gcd({0}, 0) if self.taken == 400 else 0)
        if self.taken == 1000:
            self.end()
"""


@pytest.fixture
def prize_file(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (path := tmp_path / "edited_prize.py").write_text(PRIZE.format(10))
    yield path
    del sys.modules["edited_prize"]


def test_a_reloaded_game_has_its_new_rules(prize_file, caplog):
    module = importlib.import_module("edited_prize")
    assert solve(module.Prize, compile=True).value == 10
    prize_file.write_text(PRIZE.format(100))
    assert solve(importlib.reload(module).Prize, compile=True).value == 100
    assert not caplog.text


def test_an_edit_that_keeps_the_size_and_time_of_a_file(prize_file):
    module, before = importlib.import_module("edited_prize"), prize_file.stat()
    assert solve(module.Prize, compile=True).value == 10
    prize_file.write_text(PRIZE.format(20))
    os.utime(prize_file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert solve(importlib.reload(module).Prize, compile=True).value == 20


def test_a_game_that_was_edited_and_not_reloaded_has_its_old_rules(prize_file, caplog):
    module = importlib.import_module("edited_prize")
    prize_file.write_text(PRIZE.format(100))
    assert solve(module.Prize, compile=True).value == 10
    assert "has changed since take was loaded" in caplog.text


def test_a_notebook_cell_compiles(monkeypatch, caplog):
    import ast

    source, names = PRIZE.format(10), {"__name__": "__main__"}
    monkeypatch.setitem(linecache.cache, "<cell>", (0, None, source.splitlines(True), "<cell>"))
    for statement in ast.parse(source).body:
        exec(compile(ast.Module([statement], []), "<cell>", "exec"), names)
    assert solve(names["Prize"], compile=True).value == 10
    assert not caplog.text


class Saves(Game):
    """The first player is ahead by every list, as long as each is turned just as it should be."""

    players = 2
    first_mover: list[int] = field([0, 0])
    score: Each[int]
    saved: Each[int]
    turn: int

    @move
    def go(self):
        if self.turn:
            is_sound = self.score == self.saved == [0, 1] and self.first_mover == [1, 0]
            self.lose() if is_sound else self.win()
        else:
            self.score[0], self.turn = 1, 1
            self.saved = self.first_mover = self.score
            self.end_turn()


class HoldsScores(Game):
    players = 2
    score: Each[int]

    @move
    def go(self):
        scores = self.score
        scores[0] = 1
        self.end_turn()
        self.highest_wins(scores)


@both_ways
@pytest.mark.parametrize("game", [Saves, HoldsScores])
def test_a_list_with_two_names_is_turned_once(game, compile, caplog):
    assert solve(game, compile=compile).value == pytest.approx(1)
    assert not caplog.text


class ChangesArguments(Game):
    hand: list[int] = field([2, 5])

    @move(
        keep=lambda g: [g.hand[:1], g.hand[:]],
        piles=[[[1], [2]]],
        when=lambda g, keep: keep.pop() > 0,
    )
    def play(self, keep, piles):
        self.hand[0] = 100
        keep.append(self.throw(d(6)))
        piles[0].append(1)
        self.gain(sum(keep) + len(piles[0]))
        self.end()


@both_ways
def test_each_outcome_has_its_own_arguments(compile, caplog):
    advice = solve(ChangesArguments, compile=compile, exact=True).advise()
    assert [(ranked.move, ranked.value) for ranked in advice] == [
        ("play keep=2 5, piles=[1] [2]", Fraction(25, 2)),
        ("play keep=2, piles=[1] [2]", Fraction(15, 2)),
    ]
    assert not caplog.text


def test_simulated_games_have_their_own_arguments():
    assert simulate(ChangesArguments, games=50_000, seed=1).agrees


def test_arguments_from_an_iterator_serve_every_solve():
    class Pairs(Game):
        @move(pair=itertools.combinations(range(4), 2))
        def pick(self, pair):
            self.gain(sum(pair))
            self.end()

    assert [solve(Pairs).value for _ in range(2)] == [5, 5]


def test_moves_made_by_one_function_are_told_apart():
    def taking(amount):
        @move
        def take(self):
            self.gain(amount)
            self.end()

        return take

    class Takes(Game):
        much, little = taking(5), taking(1)

    assert [(ranked.move, ranked.value) for ranked in solve(Takes).advise()] == [
        ("much", 5),
        ("little", 1),
    ]


class Phase(IntEnum):
    FRESH = 0
    USED = 1


def one_reroll(annotation, default, is_fresh, use):
    class OneReroll(Game):
        __annotations__ = {"face": int, "used": annotation}
        used = default

        def start(self):
            self.face = self.throw(d(6))

        @move
        def keep(self):
            self.gain(self.face)
            self.end()

        @move(when=lambda g: is_fresh(g.used))
        def reroll(self):
            self.used, self.face = use, self.throw(d(6))

    return OneReroll


@both_ways
@pytest.mark.parametrize(
    "parts",
    [
        (bool, False, lambda used: used is False, True),
        ("bool", 0, lambda used: used is not True, 1),
        (int, False, lambda used: str(used) == "False", True),
        (list[bool], field(length=1), lambda used: used[0] is False, (True,)),
        (Each[bool], 0, lambda used: used[0] is False, (True,)),
        (int, Phase.FRESH, lambda used: used is Phase.FRESH, Phase.USED),
    ],
)
def test_a_field_keeps_its_type(parts, compile):
    assert solve(one_reroll(*parts), compile=compile, exact=True).value == Fraction(17, 4)


def test_a_strategy_sees_a_field_with_its_type():
    game = one_reroll(bool, False, lambda used: not used, True)
    found = evaluate(game, [lambda g: g.reroll if g.used is False and g.face < 4 else g.keep])
    assert found.value == pytest.approx(4.25)


@pytest.mark.parametrize("use", [True, Phase.USED])
def test_identity_is_refused_where_a_field_loses_its_type(use):
    with pytest.raises(BadInput, match=r"line \d+: used is given .* but will hold 1"):
        solve(one_reroll(int, 0, lambda used: used is not use, use))


@dataclass
class Holder:
    dice: list


@pytest.mark.parametrize("hold", [Holder, lambda dice: SimpleNamespace(dice=dice)])
def test_each_outcome_has_its_own_objects(hold):
    class Holds(Game):
        @move(held=lambda g: [hold([2, 5])])
        def play(self, held):
            held.dice.append(self.throw(d(6)))
            self.gain(sum(held.dice))
            self.end()

    assert solve(Holds, exact=True).value == Fraction(21, 2)


def test_an_argument_keeps_its_identity():
    safe, risky = {"pays": 1}, {"pays": 1}

    class Bets(Game):
        @move(bet=[risky], other=[safe])
        def play(self, bet, other):
            self.gain(5 * (bet is risky and other is not risky))
            self.end()

    assert solve(Bets).value == 5


@both_ways
def test_an_argument_that_is_a_field(compile, caplog):
    class Piles(Game):
        left: list[int] = field([1])
        right: list[int] = field([2])

        @move(pile=lambda g: [g.left, g.right])
        def add(self, pile):
            pile[0] += self.throw(d(6))
            self.gain(self.right[0])
            self.end()

    assert solve(Piles, compile=compile, exact=True).value == Fraction(11, 2)
    assert not caplog.text


def test_a_boolean_field_may_index_an_array():
    prizes = np.array([3, 1])

    class Indexes(Game):
        used: bool

        @move
        def play(self):
            self.gain(int(prizes[self.used].sum()))
            self.end()

    assert solve(Indexes).value == 3
