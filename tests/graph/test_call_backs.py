"""The Python that people write compiles, with Python's help, and plays as Python does."""

import heapq
import itertools
import math
import runpy
import textwrap
from collections import Counter, defaultdict
from enum import Enum
from fractions import Fraction
from functools import cache
from typing import Literal

import pytest

from oddsmith import BadInput, Die, Each, Game, Pool, d, field, move, pool_field, simulate, solve

NAMES = {"pair": 2, "three": 3}
CORNERS = {0, 3}
SUITS = ("hearts", "spades", "clubs")
COIN = Die(["heads", "heads", "tails"])


class Side(Enum):
    LEFT = "l"
    RIGHT = "r"


def ways(n):
    return 1 if n < 2 else ways(n - 1) + ways(n - 2)


@cache
def kind_of(dice):
    match sorted(Counter(dice).values()):
        case [2]:
            return "pair"
        case [*_, 3]:
            return "three"
    return None


def tallied(dice):
    counts = defaultdict(int)
    for die in dice:
        counts[die] += 1
    return max(counts.items(), key=lambda item: (item[1], item[0]))


def runs(dice):
    for _, alike in itertools.groupby(dice):
        yield len(list(alike))


def smallest(numbers):
    heap = list(numbers)
    heapq.heapify(heap)
    return heap[0]


def differences(numbers):
    pairs = itertools.pairwise(numbers)  # an iterator in a variable
    return sum(abs(a - b) for a, b in pairs)


def without(dice, face):
    return list((Counter(dice) - Counter([face])).elements())


def slid(row):
    tiles, points = [tile for tile in row if tile], 0
    if len(tiles) > 1 and tiles[0] == tiles[1]:
        points, tiles = tiles[0], [tiles[0] + 1, *tiles[2:]]
    return tiles + [0] * (len(row) - len(tiles)), points


class Helpers(Game):
    """Uses the library, and numbers that are not whole."""

    turn: int
    dice: Pool = pool_field(3)
    board: list[int] = field([1, 1, 0, 2])

    def share(self):
        return Fraction(sum(self.dice), 1 + self.turn)

    def options(self):
        return {*self.dice} | {1}

    @move(face=options, when=lambda g, face: face / 2 != 1.5 or not g.turn)
    def play(self, face):
        self.dice = without(self.dice, face)
        self.dice += self.pool(2 - len(self.dice), d(3))
        total = NAMES.get(kind_of(tuple(self.dice)), 0) + ways(face + self.turn) + (face in CORNERS)
        most, times = tallied(self.dice)
        total += most * times + smallest(self.board) + differences(self.board) + len(set(self.dice))
        total += (
            max(self.dice, key=self.dice.count) + sum(runs(self.dice)) + int(f"{sum(self.dice)}7")
        )
        total += round(total / 3) + math.isqrt(total) + math.comb(4, face)
        for first, second in itertools.combinations(self.dice, 2):
            total += first * second
        mean = 0
        for die in self.dice:
            mean += die / 4
        ordered = sorted(self.board, key=lambda tile: -tile * face)
        ordered[0] += 1
        rows = [self.board[:2], self.board[2:]]
        rows = [list(column) for column in zip(*rows, strict=False)]
        self.board[::2], points = slid(rows[face % 2])
        self.board[1:2] = ordered[:1]
        self.board.insert(1, self.board.pop() % 3)
        self.board.reverse()
        ordered.sort(key=lambda tile: tile % 2, reverse=True)
        del ordered[2:]
        for tile in ordered:
            if (half := tile // 2) == 1:
                break
        else:
            total += half + len("".join(map(str, self.dice)))
        self.gain(total + points + sum(max(0.5, n) for n in self.board[1::2]))
        self.gain(self.share() + (mean if mean > 1 else -0.25))
        self.turn += 1
        if self.turn == 4 or self.chance(1 / (2 + face)):
            self.end()


class Names(Game):
    """Holds strings, enumerations and sets."""

    players = 2
    phase: Literal["draw", "play"]
    side: Side
    open: set[str] = field(SUITS, choices=SUITS)
    tiles: set[int] = field(choices=range(1, 5))
    last: str = field(choices=[None, "heads", "tails"])
    trail: list[str] = field(max_length=2, choices=SUITS)
    hand: list[str] = pool_field(2, choices=["tails", "heads"])
    score: Each[int]

    @move(
        suit=lambda g: g.open, side=Side, when=lambda g, side: g.phase == "draw" or side is g.side
    )
    def pick(self, suit, side):
        same = self.open
        self.open.remove(suit)
        self.trail = [suit, *self.trail][:2]
        self.last = self.throw(COIN) if self.last is None else None
        self.hand = self.pool(len(same) % 3, COIN)
        words = []
        for each in self.open - {"clubs"}:
            words.append(each)
        match self.last, side:
            case "heads", Side.LEFT:
                self.tiles |= {1, 2}
            case (None | "tails") as seen, _ if seen or suit[0] == "s":
                self.tiles.add(len(words) + 2)
            case _:
                self.tiles = {tile for tile in self.tiles if tile > 1}
        self.tiles.discard(9)
        self.score[0] += (
            sum(self.tiles) + self.hand.count("heads") + (suit in words or "hearts" in same)
        )
        self.phase, self.side = "play" if side.value == "l" else "draw", side
        self.end_turn()
        if not self.open:
            self.highest_wins(self.score)


@pytest.mark.parametrize("game", [Helpers, Names])
def test_compiled_play_is_pythons(game, caplog):
    compiled, plain = (list(solve(game, compile=choice).table()) for choice in (True, False))
    assert not caplog.text
    assert compiled == plain
    assert len(plain) > 30


def test_a_die_with_named_faces_is_simulated_compiled(caplog):
    result = simulate(Names, ["random", "optimal"], 40_000, seed=1)
    assert not caplog.text
    assert result.agrees


@pytest.fixture
def game_with(tmp_path):
    """Return a game whose one move runs some lines at each of four positions, from line 12 on."""

    def make(lines):
        path = tmp_path / "mine.py"
        path.write_text(
            "import itertools\nfrom oddsmith import *\n\nclass Mine(Game):\n    x: int\n"
            "    a: list[int] = [1, 2]\n    b: list[int] = [0, 5]\n\n"
            "    @move\n    def go(self):\n        self.x += 1\n"
            + textwrap.indent(lines, " " * 8)
            + "\n        self.gain(self.a[0] + 9 * self.a[1] + 99 * self.b[0] + 999 * self.b[1])"
            + "\n        if self.x >= 4:\n            self.end()\n"
            + "def second(row):\n    rest = iter(row)\n    return next(rest) * 0 + next(rest)\n"
        )
        return runpy.run_path(str(path))["Mine"]

    return make


@pytest.mark.parametrize(
    "lines",
    [
        "larger = max(self.a, self.b, key=sum)\nlarger[0] += 1",
        "larger = max(self.a, self.b, key=sum)\nself.b[0] += 1\nself.gain(larger[0])",
        "rows = [list(row) for row in itertools.repeat(self.a, 2)]\n"
        "row = dict(enumerate(rows))[0]\nrow[0] = 7\nself.b = rows[0]",
        "self.gain(len([self.a.append(1) for _ in {1}]))\nself.a.pop(0)",
        "for one, other in itertools.pairwise([0, *self.a] and self.a):\n    self.a[1] += one",
        "once = map(abs, self.a)\nself.gain(sum(once) + sum(once))",
        "self.gain(second(self.a))",
        "later = lambda: self.x\nself.x += 1\nself.gain(later())",
        "self.gain((self.x > 1) is True)",
        "hit = self.x > 3\nself.gain(len(f'{hit}{self.x}'))",
        "seen = set(self.a)\nother = seen\nother |= {9}\nself.gain(len(seen))",
    ],
)
def test_what_a_remembered_answer_would_miss_is_left_to_python(game_with, lines, monkeypatch):
    monkeypatch.setattr("oddsmith.graph.explore._compare", lambda *_: None)
    game = game_with(lines)
    assert solve(game, compile=True).value == solve(game, compile=False).value


def test_a_mistake_in_what_is_called_back_is_named(game_with):
    with pytest.raises(BadInput, match=r"line 12: ZeroDivisionError.*go at x=2"):
        solve(game_with("self.gain(1 / (self.x - 3))"), compile=True)
