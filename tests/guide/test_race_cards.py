"""Cards of races: that they fit, say how they play, and are as good as they say."""

import random
import re
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest
from card_reader import Reader, number, positions

import oddsmith
from oddsmith import BadInput, evaluate, explain, load, simulate, solve
from oddsmith.guide import card_value
from oddsmith.model.rules import Options

EXAMPLES = Path(__file__).parents[2] / "examples"
BUDGETS = {"box-lid": (40, 150), "pocket": (12, 60)}
RACES = {
    "piggyback": ("marbles", {"target": 2500}),
    "forced hot dice": ("zilch", {"target": 1000, "dice": 5, "hot_dice": "forced"}),
    "exact finish": ("greed", {"target": 1000, "final_round": False, "finish": "exact"}),
    "repeat": ("greed", {"target": 1000, "final_round": "repeat"}),
    "equal turns": ("pig", {"target": 30, "final_round": "equal-turns"}),
    "sets": ("greed", {"target": 1500, "add_on": 100}),
    "rounds": ("greed", {"dice": 3, "rounds": 2}),
    "alone": ("greed", {"target": 1000, "players": 1}),
}


def counts(card):
    text = " ".join(card.lines)
    return len(re.findall(r"\d[\d,]*", text)), len(text.split())


def assert_plays_as_printed(race, card):
    played = race.match_maker(Options())([card.player] * race.players, race.position({}))
    reader = Reader(race, str(card))
    for position in positions(race, random.Random(1), 400):
        move = played.choose(position)
        assert (move.action, move.keep) == reader.move(position), race.words(position)


@pytest.mark.parametrize(("size", "goal"), [("box-lid", 0.496), ("pocket", 0.493)])
def test_pig(size, goal):
    card, name = explain("pig", size=size), "card:pocket" if size == "pocket" else "card"
    assert goal <= card.value < 0.5
    assert all(count <= most for count, most in zip(counts(card), BUDGETS[size], strict=True))
    first, second = evaluate("pig", [name, "optimal"]), evaluate("pig", ["optimal", name])
    assert card.values == pytest.approx((first.value, second.values[1]), abs=1e-9)
    assert_plays_as_printed(load("pig"), card)


def test_the_habit_beside_a_card_is_worth_what_is_said():
    card = explain("pig")
    assert card.habit.words == "bank at 20"
    first, second = evaluate("pig", ["hold:20", "optimal"]), evaluate("pig", ["optimal", "hold:20"])
    assert card.habit.value == pytest.approx((first.value + second.values[1]) / 2)
    assert f"{card.habit.value:.2%}" in str(card)


@pytest.mark.parametrize("rules", RACES)
def test_what_is_printed_is_what_is_measured(rules):
    race = load(RACES[rules][0], **RACES[rules][1])
    card = explain(race)
    assert all(count <= most for count, most in zip(counts(card), BUDGETS["box-lid"], strict=True))
    assert_plays_as_printed(race, card)
    assert card.cost < (0.1 if race.players == 1 else 0.06 if rules == "exact finish" else 0.025)
    played = simulate(race, [card, "optimal"][: race.players], 60_000, 1, check=False)
    spread = played.interval[1] - played.interval[0]
    assert card.values[0] == pytest.approx(played.value, abs=spread + card.margin)


@pytest.mark.parametrize("size", BUDGETS)
def test_a_grid_is_round_and_in_order(size):
    card = explain("marbles", size=size, target=2500)
    assert all(count <= most for count, most in zip(counts(card), BUDGETS[size], strict=True))
    assert [grid["across"] for grid in card.grids].count("Dice left to roll") == 3
    for grid in card.grids[-3:]:
        assert len(grid["rows"]) <= 4
        for row in grid["rows"]:
            cells = row["cells"][: -1 if grid["heads"][-1] == "hot" else None]
            assert all(re.fullmatch(r"[a-z]+|[\d,]*[05]0", cell) for cell in cells)
            amounts = list(map(number, cells))[:: -1 if "Piggyback" in grid["title"] else 1]
            assert all(one <= other for one, other in pairwise(amounts))


def test_the_worked_turn_follows_the_card():
    race = load("marbles", target=2500)
    card = explain(race)
    scores = list(map(number, re.findall(r"\d[\d,]*\d", card.example[0])))
    position, reader = race.position({"score": scores}), Reader(race, str(card))
    for line in card.example[1:]:
        roll, pot = re.match(r"Roll ([\d ]+).*: pot ([\d,]*\d)", line).groups()
        position = position._replace(roll=tuple(map(int, roll.split())))
        (move,) = (m for m in race.moves(position) if (m.action, m.keep) == reader.move(position))
        assert (position.pot + move.points, line.endswith(f"{move.action}.")) == (number(pot), True)
        position = race.play(position, move)
    assert move.action == "bank"


@pytest.mark.slow
def test_more_lines_are_never_too_many_and_do_no_worse():
    race = load("greed", target=1500)
    cards = [explain(race, lines) for lines in (1, 2, 3)]
    assert all(len(card.lines) <= lines for lines, card in enumerate(cards, 1))
    assert cards[0].value < cards[1].value < cards[2].value + 0.002
    assert_plays_as_printed(race, cards[1])
    assert evaluate(race, ["card:2", "optimal"]).value == pytest.approx(cards[1].values[0])


def test_one_line_is_enough_with_sets_and_a_final_round():
    race = load("greed", target=1500, add_on=100)
    card = explain(race, 1)
    assert len(card.lines) == 1
    assert_plays_as_printed(race, card)


def test_a_race_too_large_to_lay_out_is_sampled(monkeypatch):
    monkeypatch.setattr(card_value, "_STORED", 0)
    monkeypatch.setattr(card_value, "_FEW_TURNS", 0)
    race = load("greed", target=1200)
    card = explain(race, cache=False)
    assert card.approximate
    assert "sampled" in str(card)
    exact = evaluate(race, [card, "optimal"]).value, evaluate(race, ["optimal", card]).values[1]
    assert card.value == pytest.approx(sum(exact) / 2, abs=2 * card.margin)
    assert card.margin < 0.001


def test_a_lone_card_is_near_the_best_play():
    alone = explain("pig", players=1, target=40)
    assert alone.value - alone.cost == pytest.approx(solve("pig", players=1, target=40).value)
    assert alone.value < evaluate("pig", ["hold:20"], target=40).value + 1e-9


def test_a_turn_class_gets_the_card_of_its_dice():
    by_class, by_dice = explain(EXAMPLES / "pig_turn.py", target=30), explain("pig", target=30)
    assert by_class.value == pytest.approx(by_dice.value, abs=0.002)
    assert by_class.example[-1].endswith("hold.")


class Heat(oddsmith.Turn):
    """Each roll may warm the die, and a warmer die busts more often."""

    target = oddsmith.rule(25)
    heat: int

    @oddsmith.move
    def roll(self):
        face = self.throw(oddsmith.d(6))
        self.bust() if face <= 1 + 2 * self.heat else self.gain(face)
        self.heat = min(self.heat + (face == 6), 2)

    @oddsmith.move
    def stop(self):
        self.bank()


def test_a_turn_class_goes_by_its_fields():
    card = explain(Heat)
    (grid,) = card.grids
    assert grid["across"] == "Heat"
    race = load(Heat)
    reader = Reader(race, str(card))

    def as_printed(g):
        least = reader.bank.amount(lambda label: reader.holds(label, g.position), {"Heat": g.heat})
        return g.stop if g.pot >= least or g.score[0] + g.pot >= g.target else g.roll

    assert evaluate(race, [as_printed, "optimal"]).value == pytest.approx(card.values[0])
    assert card.cost < 0.02


class HighLow(oddsmith.Turn):
    """Call the next card higher or lower, for a point."""

    target = oddsmith.rule(15)
    card: int

    def start(self):
        self.card = self.throw(oddsmith.d(8))

    @oddsmith.move(sign=[1, -1])
    def call(self, sign):
        card = self.throw(oddsmith.d(8))
        self.gain(1) if sign * (card - self.card) > 0 else self.bust()
        self.card = card

    @oddsmith.move
    def stop(self):
        self.bank()


def test_a_turn_class_gets_the_right_move_for_each_value_of_a_field():
    card = explain(HighLow)
    assert card.grids[0]["heads"] == ["1 to 4", "5+"]
    assert card.lines[0] == "To play on: call 1; call -1"
    assert card.cost < 0.03


def test_a_cached_card_needs_no_numba():
    explain("pig")
    code = "import sys, oddsmith; oddsmith.explain('pig'); sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ({"lines": 0}, "at least 1"),
        ({"score": (1, 2)}, "whole game"),
        ({"size": "poster"}, "box-lid or pocket"),
        ({"size": "pocket", "lines": 3}, "not both"),
    ],
)
def test_bad_requests(words, message):
    with pytest.raises(BadInput, match=message):
        explain("pig", **words)
