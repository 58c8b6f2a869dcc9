"""State and chance from outside the fields are refused by their line. Caches and logs are not."""

import runpy
import textwrap

import pytest

from oddsmith import BadInput, simulate, solve

GAME = """\
import collections, functools, itertools, os, random, time, types
import numpy as np
from scipy import stats
from oddsmith import *
{outside}
class Mine(Game):
    rolls = rule(3)
    n: int
{inside}
    @move
    def roll(self):
        face = self.throw(d(6))
        self.n += 1
{played}
        if self.n == self.rolls:
            self.end()
"""


@pytest.fixture
def game_with(tmp_path):
    """Return a game of three rolls, and the number of its line that is marked with a `#`."""

    def make(outside, inside, played):
        text = GAME.format(
            outside=outside,
            inside=textwrap.indent(inside, " " * 4),
            played=textwrap.indent(played, " " * 8),
        )
        (tmp_path / "mine.py").write_text(text)
        line = text.partition("#")[0].count("\n") + 1
        return runpy.run_path(str(tmp_path / "mine.py"))["Mine"], line

    return make


NEW_FACE = "if face not in {0}:\n    {1}  #\n    self.gain(1)"
STATE = {
    "class list": ("", "seen = []", NEW_FACE.format("self.seen", "self.seen.append(face)")),
    "global set": ("seen = set()", "", NEW_FACE.format("seen", "seen.add(face)")),
    "global dict": ("seen = {}", "", NEW_FACE.format("seen", "seen[face] = 1")),
    "nested list": ("seen = ([],)", "", NEW_FACE.format("seen[0]", "seen[0].append(face)")),
    "array": ("seen = np.zeros(7)", "", NEW_FACE.format("seen", "seen[face] = face")),
    "own list": (
        "",
        "def __init__(self):\n    super().__init__()\n    self.seen = []",
        NEW_FACE.format("self.seen", "self.seen.append(face)"),
    ),
    "own set": (
        "",
        "def __init__(self):\n    super().__init__()\n    self.seen = set()",
        NEW_FACE.format("self.seen", "self.seen.add(face)"),
    ),
    "own attribute": (
        "",
        "def __init__(self):\n    super().__init__()\n    self.last = None",
        "self.gain(face == self.last)\nself.last = face  #",
    ),
    "global": ("total = 0", "", "global total\ntotal += face  #\nself.gain(total)"),
    "class attribute": ("", "last = 0", "self.gain(self.last)\ntype(self).last = face  #"),
    "default argument": (
        "def note(face, seen=[]):\n    seen.append(face)  #\n    return len(seen)",
        "",
        "self.gain(note(face))",
    ),
    "closure": (
        "def counter(n):\n    def count():\n        nonlocal n\n        n += 1  #\n"
        "        return n\n    return count\ncount = counter(0)",
        "",
        "self.gain(count())",
    ),
    "helper object": (
        "class Pot:\n    __slots__ = ['size']\n    def add(self, n):\n        self.size += n  #\n"
        "pot = Pot()\npot.size = 0",
        "",
        "pot.add(face)\nself.gain(pot.size)",
    ),
    "namespace": (
        "box = types.SimpleNamespace(last=0)",
        "",
        "self.gain(box.last)\nbox.last = face  #",
    ),
    "cached function of the game": (
        "@functools.cache\ndef bonus(game):\n    return game.n",
        "",
        "self.gain(bonus(self))  #",
    ),
    "cached property": (
        "",
        "@functools.cached_property  #\ndef bonus(self):\n    return self.n",
        "self.gain(self.bonus)",
    ),
    "memo that lacks a field": (
        "memo = {}",
        "",
        "self.gain(memo.setdefault(face, face * self.n))  #",
    ),
    "iterator": ("turns = itertools.cycle([1, 2])", "", "self.gain(next(turns))  #"),
    "written by one move and read by another": (
        "last = 6",
        "@move(when=lambda g: g.n)\ndef stop(self):\n    self.gain(last)\n    self.end()",
        "global last\nlast = face  #",
    ),
    "a constant that becomes a field": (
        "START = [0, 0]",
        "row: list[int] = field(length=2)",
        "self.row = START\nself.row[0] += 1  #",
    ),
}
CHANCE = {
    "generator": ("rng = np.random.default_rng()", "", "self.gain(int(rng.integers(6)))  #"),
    "seeded generator": ("", "rng = random.Random(1)", "self.gain(self.rng.random() < 1e-9)  #"),
    "helper class": (
        "class Dice:\n    def roll(self):\n        return random.randint(1, 6)  #",
        "",
        "self.gain(Dice().roll())",
    ),
    "generator in a list": ("rngs = [random.Random()]", "", "self.gain(rngs[0].random() < 0)  #"),
    "library": ("", "", "self.gain(int(stats.bernoulli.rvs(1e-9)))  #"),
    "deck shuffled in __init__": (
        "",
        "def __init__(self, **rules):\n    super().__init__(**rules)\n"
        "    self.deck = random.sample(range(7), 7)  #",
        "self.gain(self.deck[face])",
    ),
    "default": ("", "bonus: int = lambda g: random.randrange(9)  #", "self.gain(self.bonus)"),
    "behind a large table": (
        "TABLE = [(n, n) for n in range(60_000)]\ndef extra():\n"
        "    return TABLE[0][0] * random.random()  #",
        "",
        "self.gain(len(TABLE) + extra())",
    ),
    "system": ("", "", "self.gain(os.urandom(1)[0])  #"),
    "clock": ("", "", "ticks = time.perf_counter_ns() // 1000 % 5  #\nself.gain(ticks)"),
}


@pytest.mark.parametrize("case", [*STATE, *CHANCE])
def test_the_line_is_named_by_every_verb_each_time(case, game_with):
    game, line = game_with(*(STATE | CHANCE)[case])
    for verb in (solve, lambda game: solve(game, compile=True), simulate, solve):
        with pytest.raises(BadInput, match=rf"mine.py, line {line}: "):
            verb(game)


@pytest.mark.parametrize("compile", [False, True])
@pytest.mark.parametrize("is_written_first", [False, True])
def test_state_that_random_games_never_come_to(game_with, compile, is_written_first):
    written, read = (20, 25) if is_written_first else (25, 20)
    game, line = game_with(
        "flag = [0]",
        "",
        f"if self.n == {written} and face == 6:\n    flag[0] = 1  #\n"
        f"if self.n == {read}:\n    self.gain(flag[0])\nif face < 6:\n    self.end()",
    )
    with pytest.raises(BadInput, match=rf"line {line}: This changes flag"):
        solve(game(rolls=30), compile=compile)


HARMLESS = {
    "memo": ("memo = {}", "", "self.gain(memo.setdefault(face, face))"),
    "cached function": (
        "@functools.cache\ndef worth(face):\n    return face",
        "",
        "self.gain(worth(face))",
    ),
    "cached method of the rules": (
        "",
        "@functools.cache\ndef worth(self, face):\n    return face + self.rolls - 3",
        "self.gain(self.worth(face))",
    ),
    "cached method of the fields": (
        "",
        "@functools.cache\ndef turn(self):\n    return self.n",
        "self.gain(face + self.turn() - 2)",
    ),
    "counter": ("calls = 0", "", "global calls\ncalls += 1\nself.gain(face)"),
    "scratch list": ("scratch = [0]", "", "scratch[0] = face\nself.gain(scratch[0])"),
    "table made on first use": (
        "",
        "table = None",
        "if Mine.table is None:\n    Mine.table = list(range(7))\nself.gain(self.table[face])",
    ),
    "board drawn beforehand": (
        "board = [0, *random.sample(range(1, 7), 6)]",
        "",
        "self.gain(board[face])",
    ),
    "helper that gains": (
        "class Bank:\n    def pay(self, game, amount):\n        game.gain(amount)",
        "",
        "Bank().pay(self, face)",
    ),
}


@pytest.mark.parametrize("case", HARMLESS)
def test_what_play_does_not_depend_on_is_allowed(case, game_with):
    game, _ = game_with(*HARMLESS[case])
    for compile in (False, True):
        solution = solve(game, compile=compile)
        assert (solution.value, solution.objective) == (pytest.approx(10.5), "gain")


def test_a_log_keeps_what_the_search_wrote(game_with):
    game, _ = game_with("", "log = set()", "self.log.add((self.n, face))")
    solve(game)
    assert len(game.log) == 18
