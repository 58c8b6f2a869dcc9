"""The solvers of large games, on small ones, against the graph and against published figures."""

import logging
import math
import re
from collections import Counter
from pathlib import Path
from random import Random

import numpy as np
import pytest

from oddsmith import (
    BadInput,
    Each,
    Game,
    Pool,
    TooLarge,
    ask,
    d,
    evaluate,
    field,
    move,
    pool_field,
    rule,
    simulate,
    solve,
    step,
    subsets,
)
from oddsmith.graph import solutions, sweep
from oddsmith.graph.climbing import require_bounded_fields
from oddsmith.graph.interpreter import Interpreter
from oddsmith.graph.large import loop, routes
from oddsmith.graph.large.layered import order, reach
from oddsmith.graph.large.layered.between import between_of
from oddsmith.graph.large.turn import route
from oddsmith.graph.schema import Schema


@pytest.fixture
def all_are_large(monkeypatch, caplog):
    """Have small games go the ways of large ones."""
    caplog.set_level(logging.DEBUG, "oddsmith")
    for name in ("SMALL_BITS", "LARGE_BITS"):
        monkeypatch.setattr(routes, name, 0)
    monkeypatch.setattr("oddsmith.graph.explore._SMALL_ONCE_LOADED", 200)
    monkeypatch.setattr(routes, "MANY_LAYERS", 10**6)
    monkeypatch.setattr(routes, "BUDGET", (0, 0))
    monkeypatch.setattr(routes.Routes, "_is_worth_compiling", lambda *_: True)
    monkeypatch.setattr(route, "LEAST_BITS", 0)
    monkeypatch.setattr(route, "LEAST_EDGES", 0)
    monkeypatch.setattr(order, "_SMALLEST_LAYER", 1)
    monkeypatch.setattr(solutions, "MANY_EDGES", 0)


def check_against_the_graph(game, solver, sampled=150):
    """Compare the tables, and some positions' advice. `solver` names what must have solved it."""
    large, plain = solve(game, cache=False, compile=True), solve(game, compile=False)
    (lookahead,) = large.optimum.solutions.stored
    assert getattr(lookahead.values, solver)
    assert abs(large.value - plain.value) <= large.error + plain.error <= 1e-9 * max(1, large.value)
    ours, theirs = list(large.table()), list(plain.table())
    assert [row.fields for row in ours] == [row.fields for row in theirs]
    assert [row.value for row in ours] == pytest.approx([row.value for row in theirs], abs=1e-8)
    for row in Random(0).choices(theirs, k=sampled):
        one, other = ({m.move: m.value for m in s.advise(**row.fields)} for s in (large, plain))
        assert one == pytest.approx(other, abs=1e-8)


def points(dice, box):
    most = Counter(dice).most_common(1)[0][1]
    return (dice.count(box + 1) * (box + 1), sum(dice) * (most > 1), 9 * (most == 1))[
        max(box - 1, 0)
    ]


class Card(Game):
    """A score card as a list of booleans, with a bonus that is paid at the end."""

    dice: Pool = pool_field(2)
    rolls: int
    used: list[bool] = field(False, length=4)
    upper: int

    def start(self):
        self.then(self.deal)

    @step
    def deal(self):
        self.dice, self.rolls = self.pool(2, d(3)), 1

    @move(kept=lambda g: subsets(g.dice)[:-1], when=lambda g: g.rolls > 0)
    def keep(self, kept):
        self.dice = [*kept, *self.pool(2 - len(kept), d(3))]
        self.rolls -= 1

    @move(box=range(4), when=lambda g, box: not g.used[box])
    def fill(self, box):
        self.used[box] = True
        self.gain(points(self.dice, box), over=2)
        if box < 2:
            self.upper += points(self.dice, box)
        self.dice, self.rolls = [], 0
        if all(self.used):
            self.gain(5 if self.upper / 2 >= 2 else self.upper % 2)
            self.gain(self.upper / 3)
            self.gain(self.upper / 2 + 1 / 4)
            self.end()
        else:
            self.then(self.deal)


class CardForTwo(Game):
    """Two players, each with a card in the bits of a number."""

    players = 2
    dice: Pool = pool_field(2)
    is_last: bool
    used: Each[int]
    lead: int

    def start(self):
        self.then(self.deal)

    @step
    def deal(self):
        self.dice = self.pool(2, d(2))

    @move(when=lambda g: not g.is_last)
    def again(self):
        self.dice, self.is_last = [], True
        self.then(self.deal)

    @move(box=lambda g: [box for box in range(3) if not g.used[0] >> box & 1])
    def fill(self, box):
        self.used[0] |= 1 << box
        self.lead = -(self.lead + points(self.dice, box))
        self.dice, self.is_last = [], False
        self.end_turn()
        if self.used[0].bit_count() == 3:
            self.highest_wins([self.lead, 0])
        else:
            self.then(self.deal)


@pytest.mark.parametrize("game", [Card, CardForTwo])
def test_a_score_card_is_solved_by_its_turn(game, all_are_large):
    check_against_the_graph(game, "turn")


class Marks(Game):
    """A card whose boxes pay what a subclass makes of the lasting fields."""

    dice: Pool = pool_field(1)
    open: set[int] = field([1, 2, 3])
    lead: int

    def start(self):
        self.then(self.deal)

    @step
    def deal(self):
        self.dice = self.pool(1, d(2))

    @move(when=lambda g: g.dice == [2])
    def lower(self):
        self.dice = [1]

    @move(box=lambda g: g.open)
    def fill(self, box):
        self.gain(self.pay(box))
        self.lead += box if self.dice == [2] else -box
        self.open.remove(box)
        self.dice = []
        self.then(self.deal) if self.open else self.end()


def digits(*numbers):
    """Return one number, which changes if any of these does."""
    return sum(number * 3**place for place, number in enumerate(numbers))


def divides(g, box):
    return digits(*divmod(g.lead, 2), *divmod(g.lead, -box), g.lead << box, ~g.lead, abs(g.lead))


def compares(g, box):
    return digits(g.lead != box, g.lead <= -1, g.lead <= g.lead * box, g.lead != "none")


def reads_a_list(g, box):
    others = [other for other in g.open if other != box]
    return digits(len(others), 2 in others, others[-1] if others else 7, *others[:1], *others)


def joins_lists(g, box):
    others = [other for other in g.open if other != box]
    return digits(*([4] + others + [5] + others))  # noqa: RUF005


def changes_a_list(g, box):
    boxes = list(g.open)
    boxes.remove(box)
    boxes += [4]
    return digits(len(boxes), sum(boxes), *boxes)


def sorts(g, box):
    by_nearness = sorted(g.open, key=lambda other: abs(other - box), reverse=True)
    return digits(*by_nearness, *sorted(-other for other in g.open))


def reads_a_list_in_a_comprehension(g, box):
    first = [other for other in g.open if other == 1]
    return sum(first.count(n) + (5 if 1 in g.open else 0) for n in (1, 2)) + len(first)


def combines_sets(g, box):
    made = g.open & {1, 2, 9}, g.open | {2}, g.open - {box, 9}, {1, 2} - g.open, g.open ^ {1}
    return digits(*map(len, made), *(sum(each) for each in made), *g.open)


def compares_sets(g, box):
    some = {1, 2}
    with_plain = g.open <= some, g.open >= some, g.open == some, g.open < some, some != g.open
    return digits(*with_plain, g.open == g.open - {2}, g.open == dict.fromkeys(some).keys())


def compares_with_what_is_no_choice(g, box):
    return digits(g.open >= {1, 9}, g.open == {1, 9}, g.open.isdisjoint([2, 9]))


def changes_a_set(g, box):
    more, fewer, other = g.open.copy(), g.open.copy(), g.open.copy()
    more.add(2)
    other.clear()
    other.update(g.open - {1})
    return digits(sum(more), fewer.pop(), sum(fewer), sum(other))


def extends_a_list_with_two_names(g, box):
    found = same = [box]
    found += [other for other in g.open if other != box]
    found *= len(g.open)
    return digits(len(same), sum(same))


def changes_sets_with_two_names(g, box):
    made = more, fewer, shared, apart = {1}, {1, 2}, {2, 3}, {1, 3}
    more |= g.open
    fewer -= g.open
    shared &= g.open
    apart ^= g.open
    return digits(*(sum(each) for each in made))


@pytest.mark.parametrize(
    "pay",
    [
        divides,
        compares,
        reads_a_list,
        joins_lists,
        changes_a_list,
        sorts,
        reads_a_list_in_a_comprehension,
        combines_sets,
        compares_sets,
        compares_with_what_is_no_choice,
        changes_a_set,
        extends_a_list_with_two_names,
        changes_sets_with_two_names,
    ],
)
def test_python_means_the_same_in_the_formula_of_a_turn(pay, all_are_large, monkeypatch):
    monkeypatch.setattr("oddsmith.graph.explore._SMALL_ONCE_LOADED", 0)
    check_against_the_graph(type("Paid", (Marks,), {"pay": pay}), "turn", sampled=10)


class PaysLate(Game):
    """Gains within a comprehension over the open boxes, in a branch that is seldom taken."""

    dice: Pool = pool_field(2)
    open: set[int] = field([1, 2, 3, 4])

    def start(self):
        self.then(self.deal)

    @step
    def deal(self):
        self.dice = self.pool(2, d(6))

    @move(when=lambda g: len(g.dice) == 2)
    def drop(self):
        self.dice = self.dice[1:]

    def pay(self, box):
        self.gain(box)
        return 0

    @move(box=lambda g: g.open)
    def fill(self, box):
        self.open.remove(box)
        self.gain(sum(self.pay(other) for other in self.open) if self.dice == [1, 1] else box)
        self.dice = []
        self.then(self.deal) if self.open else self.end()


def test_effects_of_entries_that_may_not_be_there_are_not_traced(all_are_large, caplog):
    survey = routes.Survey(Interpreter(schema := Schema(PaysLate())), schema.first_position())
    with pytest.raises(routes.Unsuited, match="A comprehension"):
        route.TurnRoute(survey.play(), None, lambda *_: None)


def slid(row):
    tiles = [tile for tile in row if tile]
    for at in range(len(tiles) - 1):
        if tiles[at] and tiles[at] == tiles[at + 1]:
            tiles[at : at + 2] = tiles[at] * 2, 0
    tiles = [tile for tile in tiles if tile]
    return tiles + [0] * (len(row) - len(tiles))


class Tiles(Game):
    """Sliding tiles on two rows of two, with a rare step back that a sample of play would miss."""

    board: list[int] = field([2, 0, 0, 0])

    def after(self, way):
        lines = [(0, 1), (2, 3)] if way in ("left", "right") else [(0, 2), (1, 3)]
        board = list(self.board)
        for line in lines:
            line = line[::-1] if way in ("right", "down") else line
            board[line[0]], board[line[1]] = slid([board[at] for at in line])
        return board

    def ways(self):
        return [way for way in ("left", "right", "up", "down") if self.after(way) != self.board]

    @move(way=ways)
    def slide(self, way):
        self.board = [0, 0, 4, 0] if self.board == [16, 8, 4, 0] else self.after(way)
        empty = [at for at, tile in enumerate(self.board) if not tile]
        self.board[empty[self.throw(d(len(empty))) - 1]] = 2 if self.chance(0.9) else 4
        self.gain(1)
        if not self.ways():
            self.end()


class TwoDicePig(Game):
    players = 2
    target = rule(11)
    may_wait = rule(False)
    score: Each[int]
    pot: int

    @move
    def roll(self):
        low, high = self.pool(2, d(3))
        self.pot += low + high
        if low == 1:
            self.score[0], self.pot = self.score[0] * (high > 1), 0
            self.end_turn()
        elif self.score[0] + self.pot >= self.target:
            self.win()

    @move(when=lambda g: g.may_wait)
    def wait(self):
        pass

    @move(when=lambda g: g.pot > 0)
    def hold(self):
        self.score[0], self.pot = self.score[0] + self.pot, 0
        self.end_turn()


@pytest.mark.parametrize("game", [Tiles, TwoDicePig])
def test_a_game_is_solved_in_layers(game, all_are_large, monkeypatch):
    monkeypatch.setattr("oddsmith.graph.large.layered.solver._SAMPLED", 60)
    check_against_the_graph(game, "between")


@pytest.mark.slow
def test_keys_are_packed_again_for_what_a_sample_of_play_missed(all_are_large, monkeypatch):
    widened, widen = [], reach.Reach._widen
    monkeypatch.setattr(reach, "_roomy", reach.Packing.of)
    monkeypatch.setattr(reach.Reach, "_widen", lambda *a: widened.append(widen(*a)))
    monkeypatch.setattr(routes, "between_of", lambda s: (between_of(s)[0], s.afters[:1]))
    check_against_the_graph(TwoDicePig, "between", sampled=10)
    assert widened


def test_a_game_that_can_last_for_ever_is_left_to_the_graph(all_are_large, caplog):
    game = TwoDicePig(may_wait=True)
    assert solve(game, cache=False).value == pytest.approx(solve(game, compile=False).value)
    assert "Sweeps do not settle" in caplog.text


def test_a_large_loop_of_a_graph_is_swept(monkeypatch):
    game, swept = TwoDicePig(target=45), []
    settle_loop = loop.settle_loop
    monkeypatch.setattr(loop, "settle_loop", lambda *a: swept.append(settle_loop(*a)) or swept[-1])
    by_sweeps = solve(game, max_positions=10**6)
    assert swept == [True]
    assert len(by_sweeps.optimum.solutions.graphs[0].graph.positions) > sweep.LARGE_LOOP
    monkeypatch.setattr(loop, "settle_loop", lambda *_: False)
    by_policies = solve(game, max_positions=10**6)
    assert abs(by_sweeps.value - by_policies.value) <= by_sweeps.error + by_policies.error < 1e-10
    assert evaluate(game, [by_sweeps, by_policies]).value == pytest.approx(
        by_sweeps.value, abs=1e-10
    )


@pytest.mark.parametrize(
    ("game", "rules", "value"),
    [
        ("yahtzee", {}, 254.5877287345),
        ("yahtzee", {"joker": "free"}, 254.5896094820),
        ("yahtzee", {"joker": "off"}, 245.8707745141),
        ("yatzy", {}, 248.4399893779),
    ],
)
def test_the_classic_score_cards(game, rules, value):
    solution = solve(game, **rules)
    assert abs(solution.value - value) < solution.error + 1e-10 < 1e-9 * value


def test_yahtzee_positions_are_typed_as_a_player_would():
    best = solve("yahtzee")
    assert best.advise(dice="1,1,6,6,6", rolls=2)[0].move == "keep 6 6 6"
    last = best.advise(dice="2 2 3 3 3", rolls=0, open="Full House", upper=70)
    assert [(move.move, move.value) for move in last] == [("score full house", 25)]
    # Five dice for the chance box alone are each worth 4.25 with two rolls to come.
    fresh = next(
        m for m in best.advise(dice="1,1,1,1,2", open="chance") if m.move == "keep nothing"
    )
    assert fresh.value == pytest.approx(5 * 4.25)
    rows = list(best.table(open="chance", upper=63, fifty=False, rolls=0))
    assert [row.value for row in rows] == [pytest.approx(sum(row.fields["dice"])) for row in rows]
    assert len(rows) == 252
    with pytest.raises(BadInput, match="No turn of this game comes to dice=1,2,3,4,9 rolls=2"):
        best.advise(dice="1,2,3,4,9")
    with pytest.raises(TooLarge, match="Give more fields"):
        list(best.table())
    with pytest.raises(TooLarge, match="simulate"):
        evaluate("yahtzee", "random")


class WideThrow(Game):
    sides = rule(70)
    first: int
    second: int
    is_ready: bool

    @move(when=lambda g: not g.first)
    def go(self):
        if self.is_ready:
            self.first, self.second = self.throw(d(self.sides)), self.throw(d(self.sides))
        self.is_ready = True

    @move(when=lambda g: g.first)
    def take(self):
        self.gain(self.first)
        self.end()


@pytest.mark.parametrize("sides", [65, 70, 150, 257])
def test_a_position_with_more_outcomes_than_a_batch_holds(sides, caplog):
    assert solve(WideThrow, sides=sides, compile=True).value == pytest.approx((sides + 1) / 2)
    assert not caplog.text


def test_the_spread_of_yahtzee_is_as_published():
    found = ask("yahtzee", "total", joker="free")  # Verhoeff
    assert (round(found.sd, 2), found.quantiles[50]) == (59.61, 248)
    assert sum(total * chance for total, chance in found.distribution) == pytest.approx(found.mean)


def test_ur_with_two_pieces(all_are_large):
    solution = solve("ur", pieces=2, cache=False)
    assert solution.optimum.solutions.stored[0].values.between.thrown
    assert solution.value == pytest.approx(0.51857291, abs=6e-9)
    rows = list(solution.table(mine="8", theirs="5,14", home="1,0"))
    assert [(row.fields["roll"], row.move) for row in rows] == [
        (0, "skip"),
        *((roll, "advance 8") for roll in range(1, 5)),
    ]


def test_values_from_an_early_position_serve_the_whole_game(
    all_are_large, empty_cache, monkeypatch
):
    solve("ur", pieces=2, roll=2)
    monkeypatch.setattr(routes.Routes, "best", None)
    assert len(list(solve("ur", pieces=2).table(mine="none", theirs="none", home="0,0"))) == 5


@pytest.mark.parametrize(("game", "rules"), [(Card, {}), (CardForTwo, {}), ("ur", {"pieces": 2})])
def test_games_with_no_graph_are_simulated(game, rules, all_are_large, empty_cache, monkeypatch):
    monkeypatch.setattr(solutions.Solutions, "locate", None)
    result = simulate(game, games=250 if rules else 3000, seed=1, **rules)
    assert result.agrees


def test_the_moves_of_a_simulation_with_no_graph_are_the_best(all_are_large):
    from oddsmith.graph.large.choosing import chooser_for

    for game in (Card, CardForTwo, TwoDicePig):
        solution = solve(game, cache=False)
        interpreter, (lookahead,) = solution.optimum._interpreter, solution.optimum.solutions.stored
        positions = list(lookahead.decisions(solution.position, {}))
        places = chooser_for(interpreter, lookahead.values, lambda *_: None)(np.array(positions))
        for position, place in zip(positions, places, strict=True):
            worths = lookahead.moves(position)
            assert (
                worths[interpreter.moves(position)[place]].value > max(worths.values()).value - 1e-8
            )


class DeadDice(Game):
    left: int = 5
    one: int = 1
    other: int = 1

    @move
    def again(self):
        self.left -= 1
        self.gain(self.one * self.other)
        self.one, self.other = self.throw(d(6)), self.throw(d(6))
        if not self.left:
            self.end()


def test_a_throw_that_could_be_shared_is_named(monkeypatch, caplog):
    monkeypatch.setattr("oddsmith.graph.watch._LONG", -1)
    monkeypatch.setattr("oddsmith.graph.watch.require_bounded_fields", lambda *_: None)
    solve(DeadDice, cache=False)
    (line,) = re.findall(r"line (\d+): This throw .* Leave one and other at 0.*@step", caplog.text)
    assert "self.throw" in Path(__file__).read_text().splitlines()[int(line) - 1]


class Grows(Game):
    """No proof follows a square root."""

    pot: int
    luck: int

    @move
    def roll(self):
        self.luck = self.throw(d(6))
        self.pot += self.luck + math.isqrt(self.pot)

    @move
    def stop(self):
        self.gain(min(self.pot, 9))
        self.end()


def test_a_field_that_play_keeps_raising_is_named(monkeypatch):
    monkeypatch.setattr("oddsmith.graph.watch._LONG", 0.2)
    with pytest.raises(TooLarge, match="The field pot keeps growing"):
        solve(Grows, compile=False)


def test_a_long_count_with_an_end_is_not_refused(monkeypatch):
    class Counts(Game):
        cents: int

        @move
        def add(self):
            self.cents += 100 * 10**4
            if self.cents == 10**14:
                self.end()

    monkeypatch.setattr("oddsmith.graph.climbing._SECONDS", 0.2)
    assert require_bounded_fields(Schema(Counts()), [(0, 0)], 10**6) is None


def test_a_game_with_hopelessly_many_moves_is_refused():
    with pytest.raises(TooLarge, match=r"about [\d,]{13,} outcomes"):
        solve("threes", dice=40)
