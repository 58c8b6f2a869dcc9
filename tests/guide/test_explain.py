"""Cards: that they say how they play, and are as good as they say."""

import re
import subprocess
import sys
from statistics import fmean

import pytest

import oddsmith
from oddsmith import BadInput, Game, d, evaluate, explain, move, simulate, solve


def test_cash_king_gives_the_published_thresholds():
    card = explain(solve("cash-king"))
    bands = [
        (62, 18),
        (36, 17),
        (24, 16),
        (17, 15),
        (12, 14),
        (9, 13),
        (7, 12),
        (6, 11),
        (5, 10),
        (4, 9),
        (3, 8),
        (2, 6),
    ]
    numbers = [list(map(int, re.findall(r"\d+", line))) for line in card.lines]
    assert [(found[0], found[-1]) for found in numbers[:-1]] == bands
    assert card.lines[0] == "While left is 62 or more: take if face is 18 or more, else roll."
    assert (card.cost, card.value) == (0, pytest.approx(1773.3399338805061))


@pytest.mark.parametrize(("game", "most"), [("cornhole", 3), ("gambler", 1), ("secretary", 2)])
def test_a_short_description_is_found_where_there_is_one(game, most):
    card = explain(game)
    assert len(card.lines) <= most
    assert (card.cost, card.value) == (0, pytest.approx(solve(game).value))


class Scramble(Game):
    """The right call follows no pattern."""

    face: int

    def start(self):
        self.face = self.throw(d(400))

    @move(side=range(2))
    def call(self, side):
        self.gain(side == pow(self.face, 7, 401) % 2)
        self.end()


def test_no_short_description_gets_an_honest_cost():
    short, long = explain(Scramble, 2), explain(Scramble, 12)
    assert (len(short.lines), len(long.lines)) == (2, 12)
    assert 0.5 > short.cost > long.cost > 0.2
    assert (
        long.value
        == pytest.approx(evaluate(Scramble, [long]).value)
        == pytest.approx(1 - long.cost)
    )


def test_a_large_class_is_evaluated_as_it_is_played():
    game = oddsmith.load("piglet", target=45)  # enough positions to be asked all at once
    card = explain(game, 4)
    assert card.cost < 0.02
    played = simulate(game, [card, "optimal"], 30_000, 1, check=True)
    assert played.agrees
    assert played.computed[0] == pytest.approx(card.values[0])


def test_pig():
    card = explain("pig")
    assert len(card.lines) <= 5
    assert card.value >= 0.49
    by_seat = (
        evaluate("pig", ["card", "optimal"]).value,
        evaluate("pig", ["optimal", "card"]).values[1],
    )
    assert card.values == pytest.approx(by_seat, abs=1e-9)
    assert explain("pig", 1).cost > 4 * card.cost


def by_the_words(lines):
    """Return a function that plays as a person would who has only the card's sentences."""

    def amounts(start):
        line = next((line for line in lines if re.match(start, line)), None)
        if line is None:
            return None
        found = {}
        for amount, first, last in re.findall(
            r"(-?[\d,]+|never|any) with (\d)(?: (?:or|to) (\d))?", line
        ):
            found |= dict.fromkeys(range(int(first), int(last or first) + 1), amount)
        found = found or dict.fromkeys(range(1, 7), re.findall(r"[\d,]*\d|never|any", line)[-1])
        words = {"never": 10**9, "any": -(10**9)}
        return {left: words.get(n) or int(n.replace(",", "")) for left, n in found.items()}

    bank, trailing = amounts("Bank, when"), amounts("Unless you are ahead")
    behind, ahead = amounts("For each full .* behind, add"), amounts("For each full .* ahead")
    late, for_it = amounts("Once they have .* also add"), amounts("Never bank if that leaves")
    near = amounts("Never bank short of the target once")
    bonus, pressed = amounts("Keep what makes"), amounts("If .* count the dice")
    sure = amounts("Keep whatever wins.* at least")
    mark = re.search(r"hey have ([\d,]*\d)(, for| and lead)", " ".join(lines))
    mark, step = int(mark[1].replace(",", "")) if mark else 10**9, 200

    def would_bank(g, pot, left):
        mine, theirs = g.score
        if mine + pot >= g.target:
            return True
        if (near and theirs >= near[left]) or (for_it and g.target - mine - pot <= for_it[left]):
            return False
        down, up = max(theirs - mine, 0) // step, max(mine - theirs, 0) // step
        shifts = (
            (trailing, mine <= theirs),
            (behind, down),
            (late, down * (theirs >= mark)),
            (ahead, -up),
        )
        return pot >= bank[left] + sum(row[left] * times for row, times in shifts if row)

    def play(g):
        def liking(move):
            pot, left = g.position.pot + move.points, len(g.roll) - len(move.keep) or 6
            if (move.action == "bank") != would_bank(g, pot, left):
                return (0,)
            if move.action == "bank":
                is_out = g.score[0] + pot >= g.target
                return (
                    4 if is_out or left == 6 else 1 + (not sure or pot >= sure[left]),
                    pot,
                    1,
                    left,
                )
            row = pressed if pressed and (g.score[0] < g.score[1] >= mark or pot >= step) else bonus
            return (3, pot, 0) if left == 6 else (1, pot + (row[left] if row else 0), 0, pot, left)

        return max(g.moves, key=liking)

    return play


def test_the_sentences_are_how_the_card_plays():
    race = oddsmith.load("farkle-simple", target=2000)
    card = explain(race)
    runs = [
        simulate(race, [seat, "optimal"], 1500, 1, check=False)
        for seat in (card, by_the_words(card.lines))
    ]
    assert runs[0].distributions == runs[1].distributions


@pytest.mark.parametrize(
    ("game", "words", "least"),
    [
        ("marbles", {"target": 1500}, 0.485),
        ("zilch", {"target": 1000, "dice": 5, "hot_dice": "forced"}, 0.485),
        ("pig", {"target": 30, "finish": "exact"}, 0.47),
    ],
)
def test_other_races(game, words, least):
    race = oddsmith.load(game, **words)
    card = explain(race)
    assert least < card.value <= 0.5
    assert card.cost == pytest.approx(0.5 - fmean(card.values))
    played = simulate(race, ["optimal", "card"], 200_000, 1, check=True)
    assert played.agrees
    assert played.computed[1] == pytest.approx(card.values[1], abs=1e-8)


def test_a_lone_player_and_a_full_table():
    alone = explain("two-dice-pig", players=1, target=40)
    assert alone.value - alone.cost == pytest.approx(
        solve("two-dice-pig", players=1, target=40).value
    )
    assert 0 <= alone.cost < 0.1
    assert simulate("pig", ["card", "hold:8", "hold:8"], 2000, 1).value > 0.45


def test_a_cached_card_needs_no_numba():
    explain("pig")
    code = "import sys, oddsmith; oddsmith.explain('pig'); sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("words", "message"), [({"lines": 0}, "at least 1"), ({"score": (1, 2)}, "whole game")]
)
def test_bad_requests(words, message):
    with pytest.raises(BadInput, match=message):
        explain("pig", **words)


class Guess(Game):
    """Only a call that is open pays, and which that is depends on a coin."""

    coin: int

    def start(self):
        self.coin = self.throw(d(2))

    @move(when=lambda g: g.coin == 1, total=range(1, 14))
    def call(self, total):
        self.gain(self.throw(d(6)) + self.throw(d(6)) == total)
        self.end()

    @move(when=lambda g: g.coin == 2)
    def collect(self):
        self.gain(1)
        self.end()

    @move
    def leave(self):
        self.end()


def test_a_card_names_every_move_that_it_relies_on():
    card = explain(Guess)
    assert card.cost == 0
    assert sorted(line.split(": ")[1] for line in card.lines) == ["call 7.", "collect."]


@pytest.mark.parametrize("target", [30, 40])
def test_a_lone_card_is_near_the_best_hold(target):
    best_hold = evaluate("pig", [f"hold:{target // 2}"], target=target).value
    assert explain("pig", target=target, players=1).value < best_hold + 0.03
