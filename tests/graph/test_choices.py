"""Fields that hold strings, enumerations, sets and lists that grow."""

import copy
import json
import pickle
import runpy
from enum import Enum, IntEnum
from fractions import Fraction
from typing import Literal

import pytest

from oddsmith import (
    BadInput,
    Die,
    Each,
    Game,
    d,
    evaluate,
    explain,
    field,
    move,
    pool_field,
    rule,
    simulate,
    solve,
)
from oddsmith.api.playing import Solver, open_game, start_game
from oddsmith.cli.arguments import tidied
from oddsmith.model.choices import Choices
from oddsmith.model.rules import Options
from oddsmith.model.text import json_text

BOXES = ("twos", "ones", "full house")


class Mood(Enum):
    VERY_CALM = "calm"
    BOLD = "bold"


class Card(Game):
    """Throw a die, and put it in an open box."""

    joker = rule("off", choices=["off", "free"])
    open: set[str] = field(BOXES, choices=BOXES)
    face: int = 1
    mood: Mood

    @move(box=lambda g: g.open)
    def score(self, box):
        worth = {"ones": self.face == 1, "twos": 2 * (self.face == 2), "full house": self.face}
        self.gain(worth[box] + (self.joker == "free"))
        self.open.remove(box)
        self.face, self.mood = self.throw(d(3)), Mood.BOLD
        if not self.open:
            self.end()


def test_advice_names_the_choices():
    advice = solve(Card, exact=True).advise(open="ones,full house", face=3)
    assert [(ranked.move, ranked.value) for ranked in advice] == [
        ("score full house", Fraction(10, 3)),
        ("score ones", 2),
    ]
    assert "open=ones,full-house face=3 mood=very-calm" in str(advice)


@pytest.mark.parametrize(
    "typed",
    [
        "ones,full-house",
        "FULL_HOUSE, Ones",
        "full house ones",
        "{'ones', 'fullhouse'}",
        {"ones", "full house"},
        ["full house", "ones"],
    ],
)
def test_a_set_as_people_type_it(typed):
    advice = solve(Card).advise(open=typed, mood="Bold")
    assert advice.as_json()["position"] == "open=ones,full-house face=1 mood=bold"


def test_a_shell_splits_a_choice_at_its_space():
    words = tidied(["advise", "card.py", "open=ones,full", "house", "face=2", "--json"])
    assert words[2:] == ["open=ones,full house", "face=2", "--json"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ({"open": "ones,ful house"}, "choice of open 'ful house'. Did you mean 'full-house'"),
        ({"mood": 3}, "Choose from: very-calm, bold"),
        ({"joker": "forced"}, "choice of joker"),
    ],
)
def test_a_choice_that_is_not_one(words, message):
    with pytest.raises(BadInput, match=message):
        solve(Card, **words)


def test_a_table_holds_the_choices_themselves():
    table = solve(Card).table(open="twos ones", face=2)
    (row,) = table
    assert row.fields == {"open": {"ones", "twos"}, "face": 2, "mood": Mood.BOLD}
    assert "twos,ones     2  bold  score twos" in str(table)
    (printed,) = json.loads(json_text({"rows": list(table.json_rows())}))["rows"]
    assert printed["position"] == {"open": ["twos", "ones"], "face": 2, "mood": "bold"}


def test_a_die_is_shown_as_it_is_written():
    assert (repr(d(6)), repr(Die(["hit", "miss", "hit"]))) == ("d(6)", "Die({'hit': 2, 'miss': 1})")


def test_a_set_keeps_the_order_of_its_choices():
    members = Choices(BOXES).members(0b111)
    for same in (members - set(), copy.copy(members), pickle.loads(pickle.dumps(members))):
        assert tuple(same) == BOXES
    emptied = members.copy()
    assert tuple(emptied.pop() for _ in BOXES) == BOXES
    with pytest.raises(KeyError):
        emptied.pop()

    class Plain(Card):
        @move(box=lambda g: set(g.open), mood=Mood)
        def score(self, box, mood):
            self.end()

    assert [ranked.move for ranked in solve(Plain).advise()][:3] == [
        "score box=twos, mood=very calm",
        "score box=twos, mood=bold",
        "score box=ones, mood=very calm",
    ]


def test_strategies_see_and_name_the_choices():
    def greedy(g):
        assert isinstance(g.open, set)
        assert isinstance(g.mood, Mood)
        return g.score, "full house" if "full house" in g.open else min(g.open)

    listed = {"score full-house": {"open": "full house"}, "score ones": {"mood": ["bold"]}}
    assert evaluate(Card, [greedy]).value == pytest.approx(2)
    assert evaluate(Card, [listed]).value == pytest.approx(2)
    assert simulate(Card, [greedy], games=2000, seed=1).agrees


def test_a_card_speaks_of_the_choices():
    assert "score full house" in str(explain(Card))


class Colour(IntEnum):
    RED = 5
    BLACK = 7


class Kinds(Game):
    players = 2
    side: Each[Literal["left", "right"]] = "right"
    colour: Colour = Colour.BLACK
    tiles: set[int] = {3, 10}  # noqa: RUF012
    stack: list[int] = field([2], max_length=3)
    hand: list[str] = pool_field(2, choices=["king", "ace"])
    point: int | None = field(None, choices=[None, 4])

    @move
    def go(self):
        assert self.colour is Colour.BLACK
        self.side[0], self.hand, self.point = "left", ["ace", "king"], 4
        self.stack.append(1)
        self.tiles -= {3}
        self.win() if len(self.stack) == 3 else self.end_turn()


def test_every_kind_of_field():
    solution = solve(Kinds)
    assert [
        solution.rules.describe(solution.rules.position(r.fields)) for r in solution.table()
    ] == [
        "side=right,left colour=black tiles=10 stack=2,1 hand=king,ace point=4",
        "side=right,right colour=black tiles=all stack=2 hand= point=None",
    ]


def game(annotation, default, change=lambda g: None):
    def go(self):
        change(self)
        self.end_turn()

    return type(
        "Odd", (Game,), {"__annotations__": {"x": annotation}, "x": default, "go": move(go)}
    )


@pytest.mark.parametrize(
    ("odd", "message"),
    [
        (game(tuple[int, ...], ()), r"`x: list\[int\] = field\(length=2\)`.*pool_field"),
        (game("tuple", (1, 2)), r"`x: list\[int\] = field\(length=2\)`"),
        (game(list[int], []), r"field\(max_length=9\)` if it grows"),
        (game(str, "a"), r"`x: str = field\(choices="),
        (game(set[int], set()), r"`x: set\[int\] = field\(choices="),
        (game(frozenset[int], frozenset([1])), r"`x: set\[int\] = field\(choices="),
        (game(int | None, None), r"choices=\[None, 1, 2\]"),
        (game(list[list[int]], [[0]]), "Lay a grid out as one list"),
        (game(set[int], field(choices=range(64))), "at most 63 choices"),
        (
            game(str, field("c", choices=["a", "b"])),
            "x cannot hold 'c'. Its choices are 'a' and 'b'",
        ),
        (game(set[int], {1}, lambda g: g.x.add(2)), r"line \d+: x cannot hold 2"),
        (game(list[int], field(max_length=2), lambda g: g.x.append(2)), "at most 2 entries"),
    ],
)
def test_a_message_leads_to_what_works(odd, message):
    with pytest.raises(BadInput, match=message):
        solve(odd)


BETS = """\
from __future__ import annotations
from enum import Enum
from oddsmith import *

class Colour(Enum):
    RED = 1
    DARK_BLUE = 2

class Bets(Game):
    left: set[Colour] = set(Colour)

    @move(stake=[1, 2], colour=lambda g: g.left)
    def bet(self, stake, colour):
        self.gain(stake * self.pool(2, Die(Colour)).count(colour))
        self.left.discard(colour)
        if not self.left:
            self.end()
"""


def test_a_game_with_names_is_played_and_opened_again(tmp_path):
    (path := tmp_path / "bets.py").write_text(BETS)
    assert solve(runpy.run_path(str(path))["Bets"]).value == pytest.approx(4)
    record, adviser = tmp_path / "game.json", Solver(Options())
    game = start_game(
        str(path), [], {"left": "all"}, dice="real", seed=1, path=record, adviser=adviser
    )
    for step in (
        {"move": "bet 2 dark-blue"},
        {"roll": "Dark Blue red"},
        {"move": "bet 1, Colour.RED"},  # as older records have it
        {"roll": "red,red"},
    ):
        game.step(step, game.record.revision)
    assert game.record.steps[:2] == (
        {"move": "bet stake=2, colour=dark blue"},
        {"roll": ["dark blue", "red"]},
    )
    assert open_game(record, adviser, str(path)).now.result == (4,)


def test_a_die_with_named_faces():
    class Named(Game):
        def start(self):
            self.gain(self.throw(Die(["brain", "brain", "shot"])) == "brain")
            self.end()

    assert solve(Named, exact=True).value == Fraction(2, 3)
