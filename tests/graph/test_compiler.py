"""Compiled rules agree with Python, or say that they are not compiled."""

import ast
import math
import runpy
import textwrap

import pytest

from oddsmith import (
    BadInput,
    Die,
    Game,
    Pool,
    field,
    move,
    pool_field,
    rule,
    solve,
    subsets,
)
from oddsmith.graph.compiler import operators

JUMPS = {3: 7, 8: 1}
GRID = [[1, 2], [3, 4, 5]]
LOADED = Die([1, 1, 2, 5])


def clamp(number, low=-9, high=9):
    return max(low, min(number, high))


class Everything(Game):
    """Uses every construct that compiles."""

    bias = rule(0.25)
    steps = rule((2, -3))
    turn: int
    x: int = -7
    row: list[int] = field([3, -1, 2])
    bag: Pool = pool_field(3)

    @property
    def spread(self):
        return max(self.row) - min(self.row)

    @staticmethod
    def pair(a, b):
        return a + b, a - b

    @move(by=steps, part=lambda g, by: subsets(g.bag)[: 2 + (by > 0)], when=lambda g, by: by != g.x)
    def mix(self, by, part):
        a, b = self.pair(self.x, by)
        q, r = divmod(a, by)
        total = a // 2 + a % -3 + (b >> 1) + (b << 2) + (a & 5 | b ^ 3) + ~q + r**2 - abs(b)
        total += JUMPS.get(abs(a), 0) + (abs(b) in JUMPS and JUMPS[abs(b)]) + GRID[-1][a % 3]
        total += (-9 < a <= b != 0) + (not part) + (a or b) + math.gcd(a, 6) + bool(b) + int(a > b)
        alias, copied = self.row, self.row[:]
        alias[0], copied[1] = alias[-1], 99
        for place, entry in enumerate(copied[-2:] + [by] * 2, 1):
            if entry == 99:
                continue
            total += place * entry
        for one, other in zip(self.row, range(9, 0, -2), strict=False):
            total += one * other
        ordered = sorted(self.row, reverse=by > 0)[::-1]
        for entry in reversed(ordered):
            total = 2 * total + entry
        while total > 40 or total < -40:
            total //= 3
            if total == 17:
                break
        total += (
            sum(n * m for n in part for m in (1, 2) if n != m)
            + all(self.row)
            + any(n > 4 for n in part)
        )
        total += (
            (self.row == copied) + (tuple(self.bag) != part) + self.row.count(2) + copied.index(99)
        )
        copied.append(total)
        copied.remove(99)
        twin = copied
        twin += copied
        twin.extend(part)
        self.row[1] = clamp(copied.pop() + copied.pop(0), high=2) % 3
        self.x, self.turn = clamp(total + self.spread, low=-2), self.turn + 1
        self.bag = (
            self.pool(2, LOADED)
            if self.chance(self.bias)
            else [self.throw(Die({4: 1, -4: self.turn}))]
        )
        self.gain(total, over=3)
        self.gain(-self.bias)
        if self.turn == 3:
            self.end()


def test_every_construct_agrees(caplog):
    compiled, interpreted = (solve(Everything(), compile=choice) for choice in (True, False))
    assert not caplog.text
    assert list(compiled.table()) == list(interpreted.table())
    assert len(list(compiled.table())) > 20


def test_a_new_value_of_a_rule_does_not_compile_again():
    solve("cash-king", compile=True)
    stages = []
    solve(
        "cash-king", sides=7, moves=9, compile=True, progress=lambda stage, _: stages.append(stage)
    )
    assert not stages


@pytest.fixture
def game_with(tmp_path):
    """Return a game whose one move runs some lines at its second position, from line 13 on."""

    def make(lines):
        path = tmp_path / "mine.py"
        path.write_text(
            "import random\nfrom oddsmith import *\n\nclass Mine(Game):\n"
            "    size = rule(3)\n    x: int\n    row: list[int] = [1, 2]\n\n"
            "    @move\n    def go(self):\n        self.x += 1\n        if self.x == 2:\n"
            + textwrap.indent(lines, " " * 12)
            + "\n        if self.x >= 3:\n            self.end()\n"
        )
        return runpy.run_path(str(path))["Mine"]

    return make


@pytest.mark.parametrize(
    ("lines", "value", "note"),
    [
        ("self.gain(3**self.size**4 // 3**80)", 3, "outgrows"),
        ("self.gain(2**-self.x)", 0.25, "outgrows"),
        ("try:\n    self.gain(3)\nfinally:\n    pass", 3, "line 13: `try:` cannot be compiled"),
        ("other = self.row\nother *= 1\nself.gain(1)", 1, "line 14: `other *= 1`"),
    ],
)
def test_what_does_not_compile_still_solves(game_with, lines, value, note, caplog):
    assert solve(game_with(lines), compile=True).value == value
    (line,) = caplog.text.splitlines()
    assert note in line
    assert "times slower" in line


@pytest.mark.parametrize("compile", [False, True])
@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("self.row[self.x] = 0", "line 13: IndexError"),
        ("self.gain(1 // (self.x - 2))", "line 13: ZeroDivisionError"),
        ("if self.size > 5:\n    y = 1\nself.gain(y)", "line 15: UnboundLocalError"),
        (
            "self.gain(1)\nself.x = 5 / 2\nself.gain(1)",
            "line 14: x must be a whole number, not 2.5",
        ),
        ("self.row.append(3)", "line 13: row must have 2 entries"),
        ("self.pot = 1", "line 13: pot is not a field"),
        ("self.size += 1", "line 13: size is a rule"),
        ("self.throw(Die({1: 2, 2: -1}))", "line 13: A weight must be a whole number, 0 or more"),
        ("self.throw(6)", "line 13: throw takes a die"),
        ("raise ValueError('bad card, line 3')", "line 13: ValueError: bad card"),
        ("self.chance(3, 2)", "line 13: A chance must be from 0 to 1"),
        ("self.x += random.randint(1, 6)", "line 13: The engine cannot see inside `random`"),
        (
            "while self.throw(d(6)) != 6:\n    pass",
            "line 13: This move throws more than 1,000 times",
        ),
    ],
)
def test_mistakes_are_named_with_their_line_and_position(game_with, lines, message, compile):
    with pytest.raises(BadInput) as error:
        solve(game_with(lines), compile=compile)
    assert f"mine.py, {message}" in str(error.value)
    assert "go at x=1 row=1,2" in str(error.value)


def test_a_compiler_fault_is_caught_by_the_replay(game_with, monkeypatch, caplog):
    monkeypatch.setitem(operators._ARITHMETIC, ast.BitXor, ("{} | {}", None))
    assert solve(game_with("self.gain(self.x ^ 3)"), compile=True).value == 1
    assert "Compiled play differed" in caplog.text


def test_wide_positions_outgrow_their_first_room():
    class Wide(Game):
        count: int
        unused: list[int] = [0] * 200

        @move
        def add(self):
            self.count += 1
            self.gain(1)
            if self.count == 130_000:
                self.end()

    assert solve(Wide(), compile=True).value == 130_000
