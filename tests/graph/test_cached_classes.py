"""A solved class is cached under a key that changes with anything that its rules depend on."""

import json
import os
import subprocess
import sys

import pytest

from oddsmith import load, solve
from oddsmith.graph import solutions
from oddsmith.graph.fingerprint import fingerprint
from oddsmith.graph.schema import Schema
from oddsmith.store import cache

FILES = {
    "prizes.py": """\
from dataclasses import dataclass
from enum import Enum
from functools import cache

TABLE = {"low": [1, 2], "high": (3, {4})}

class Rate(Enum):
    SLOW = 5

@dataclass
class Bonus:
    size: int = 6
    def worth(self):
        return self.size + 7

BONUS = Bonus(8)

@cache
def prize(face, extra=9):
    return face + extra + TABLE["low"][0] + Rate.SLOW.value + BONUS.worth() + 10
""",
    "mine.py": """\
import math
from collections import Counter, namedtuple
from fractions import Fraction
import numpy as np
import prizes
from oddsmith import *

WEIGHTS = np.array([11, 12])
Pair = namedtuple("Pair", "a b")
PAIR = Pair(Fraction(1, 13), {"x", "y", "z"})

def scaled(by):
    return lambda n: n * by

double = scaled(14)

class Base:
    tip = 15
    @property
    def fee(self):
        return 16

class Mine(Base, Game):
    sides = rule(17)
    left: int = 18
    face: int

    def __init__(self, **rules):
        super().__init__(**rules)
        self.house = 19

    @move(stake=[1, 20], when=lambda g: g.left < 21)
    def roll(self, stake):
        self.face, self.left = self.throw(d(self.sides)), self.left - 1
        self.gain(prizes.prize(self.face) + int(WEIGHTS[0]) + double(self.tip + self.fee))
        self.gain(PAIR.a + self.house + math.floor(22.5) + len(Counter(PAIR.b)) - stake)
        # more
        if not self.left:
            self.end()
""",
}


@pytest.fixture
def written(tmp_path):
    """Return what writes the files with one change, and gives the game's path."""

    def write(old="", new=""):
        assert sum(text.count(old) for text in FILES.values()) == 1 or not old
        for name, text in FILES.items():
            (tmp_path / name).write_text(text.replace(old, new) if old else text)
        return tmp_path / "mine.py"

    return write


def key_of(path):
    return fingerprint(Schema(load(path)))


NUMBERS = ["[1, 2]", "(3,", "{4}", "= 5", "= 6", "+ 7", "(8)", "=9", "+ 10", "[11", "13)", "(14"]
NUMBERS += ["= 15", "n 16", "(17", "= 18", "= 19", " 20]", "< 21", "22.5"]


def test_any_change_to_the_rules_changes_the_key(written):
    keys = [key_of(written())]
    for old in NUMBERS:
        digit = next(each for each in old if each.isdigit())
        keys.append(key_of(written(old, old.replace(digit, f"{digit}0", 1))))
    keys.append(key_of(written("math.floor", "math.ceil")))
    keys.append(key_of(written('"z"', '"w"')))
    assert None not in keys
    assert len(set(keys)) == len(keys)
    assert key_of(written("# more", "# a comment\n")) == keys[0]


@pytest.mark.parametrize(
    "line",
    [
        "self.gain(len(open(__file__).read()))",
        "import os; self.gain(len(os.environ))",
        "import prizes as late; self.gain(late.BONUS.size)",
        "self.gain(int(np.loadtxt('data')))",
        "self.gain(globals()['WEIGHTS'][1].item())",
        "self.gain(eval('1'))",
        "from .numbers import BONUS",
    ],
)
def test_rules_that_could_depend_on_anything_have_no_key(written, line):
    assert key_of(written("# more", line)) is None


def test_a_name_that_is_worked_out_takes_in_the_whole_module(written):
    line = "self.gain(getattr(prizes, 'UN' + 'SEEN'))"
    keys = set()
    for value in (1, 2):
        path = written("# more", line)
        with path.with_name("prizes.py").open("a") as file:
            file.write(f"UNSEEN = {value}\n")
        keys.add(key_of(path))
    assert len(keys - {None}) == 2


@pytest.fixture
def keeps_all(monkeypatch, empty_cache):
    monkeypatch.setattr(solutions, "WORTH_KEEPING", -1)


def test_another_process_reads_the_cache_without_numba(written, keeps_all):
    path = written()
    solved = solve(path, left=3)
    script = (
        "import sys, json, oddsmith; from oddsmith.graph.large import routes;"
        "routes.Routes.best = None;"
        f"s = oddsmith.solve({str(path)!r}, left=3); a = s.advise(left=2, face=5);"
        "print(json.dumps([s.value, a[0].move, 'numba' in sys.modules]))"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": "7"}
    )
    assert json.loads(printed) == [pytest.approx(solved.value, rel=1e-12), "roll 1", False]


def test_a_changed_helper_is_solved_again(written, keeps_all):
    before = solve(written(), left=3).value
    assert solve(written("+ 10", "+ 110"), left=3).value == pytest.approx(before + 300)
    assert len(cache.entries()) == 2
    solve(written("+ 10", "+ 1"), left=3, cache=False)
    assert len(cache.entries()) == 2


def test_what_is_solved_after_a_constant_changes_is_not_kept_under_the_old_key(written, keeps_all):
    game = load(written())
    early = solve(game, left=1)
    type(game).__bases__[0].tip += 1
    early.advise(left=4)
    assert solve(written(), left=4).value == solve(written(), left=4, cache=False).value


def test_the_cache_keeps_the_root_that_has_more_positions(written, keeps_all):
    sizes = []
    for left in (2, 9, 3):
        solve(written(), left=left)
        sizes += [entry.size for entry in cache.entries()]
    assert sizes[0] < sizes[1] == sizes[2]


def test_damaged_values_are_solved_again(written, keeps_all, monkeypatch):
    monkeypatch.setattr("oddsmith.store.archive._SMALL", 100)
    value = solve(written(), left=9).value
    (entry,) = cache.entries()
    whole = entry.path.read_bytes()
    entry.path.write_bytes(whole[:-900] + bytes(900))
    assert solve(written(), left=9).value == value
    assert entry.path.read_bytes() == whole


@pytest.mark.parametrize(
    ("definition", "use"),
    [
        ("prizes.__dict__['A' + str(N)] = 0", "hasattr(prizes, 'A' + '1')"),
        ("prizes.Rate._table = N", "prizes.Rate._table"),
        ("look = (N, 0).__getitem__", "look(0)"),
        ("prizes.prize.more = N", "prizes.prize.more"),
        ("import operator; prizes.A = N; get = operator.attrgetter('A')", "get(prizes)"),
        ("import dataclasses as c; K = c.make_dataclass('K', [('a', int, N)])", "K.a"),
        (
            "import dataclasses as c\n@c.dataclass\nclass K:\n a: int = c.field(metadata={1: N})",
            "K",
        ),
        ("more = np.frompyfunc(lambda: N, 0, 1)", "more()"),
    ],
)
def test_values_in_odd_places_are_not_missed(written, definition, use):
    keys = []
    for number in "12":
        path = written("# more", f"self.gain({use})")
        path.write_text(f"{path.read_text()}\n{definition.replace('N', number)}\n")
        keys.append(key_of(path))
    assert keys[0] != keys[1] or keys == [None, None]
