"""Games with secrets, against a brute force over pure strategies and against published values."""

import random
from collections import defaultdict
from fractions import Fraction
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import linprog

from oddsmith import (
    BadInput,
    Each,
    Game,
    NoAnswer,
    TooLarge,
    ask,
    d,
    evaluate,
    explain,
    field,
    move,
    rule,
    simulate,
    solve,
    step,
)

EXAMPLES = Path(__file__).parents[2] / "examples"


class Tangle(Game):
    """A random game. Each outcome sets what is shown, the mover's secret, and one for nobody."""

    players = rule(2)
    seed = rule(0)
    moves = rule(3)
    made: int
    shown: int
    own: Each[int] = field(secret=True)
    hidden: int = field(secret=True)

    def start(self):
        self.own[0], self.hidden = self.draw([1, 2]), self.draw([1, 1])

    @move(way=[0, 1])
    def go(self, way):
        fields = self.made, self.shown, tuple(self.own), self.hidden
        results = results_of(self.seed, self.moves, fields, way)
        _, gain, self.shown, self.own[0], self.hidden, passes, ends = results[
            self.draw([each[0] for each in results])
        ]
        self.made += 1
        self.gain(gain)
        if ends:
            self.end()
        elif passes:
            self.then(self.hand_over)

    @step
    def hand_over(self):
        self.end_turn()


def results_of(seed, moves, fields, way):
    numbers = iter(hash((seed, fields, way, n)) // 7 % 997 for n in range(99))
    made, _, own, hidden = fields
    is_cleared = seed % 3 == 0 and made == 1  # which makes a cut likely
    return [
        (
            1 + next(numbers) % 3,
            next(numbers) % 7 - 3,
            way if next(numbers) % 2 else 0,
            0 if is_cleared else own[0] ^ (way and next(numbers) % 2),
            0 if is_cleared else hidden ^ (next(numbers) % 4 == 0),
            next(numbers) % 5 > 0,
            made == moves - 1 or next(numbers) % 9 == 0,
        )
        for _ in range(1 + (next(numbers) % 3 == 0))
    ]


def leaves_of(seed, players, moves):
    """Return each way that a game can go: its chance, total, and each player's decisions."""
    leaves = []

    def play(chance, total, seat, fields, memories, choices):
        made, shown, own, _ = fields
        memories = [
            (*memory, (made, shown, own[(player - seat) % players], player == seat))
            for player, memory in enumerate(memories)
        ]
        for way in (0, 1):
            results = results_of(seed, moves, fields, way)
            chosen = [[*c, (memories[n], way)] if n == seat else c for n, c in enumerate(choices)]
            known = [(*m, way) if n == seat else m for n, m in enumerate(memories)]
            for weight, gain, shows, mine, hidden, passes, ends in results:
                p = chance * Fraction(weight, sum(each[0] for each in results))
                so_far, secrets = total + gain * (-1) ** seat, (mine, *own[1:])
                if ends:
                    leaves.append((p, so_far, chosen))
                else:
                    later = made + 1, shows, secrets[::-1] if passes else secrets, hidden
                    play(p, so_far, (seat + passes) % players, later, known, chosen)

    for first, hidden in product((0, 1), repeat=2):
        fields = 0, 0, (first, 0)[:players], hidden
        play(Fraction(1 + first, 6), 0, 0, fields, [()] * players, [[]] * players)
    return leaves


def pure_strategies(leaves, player):
    """Return by strategy and leaf whether it can go there. Those that play alike count once."""
    below = defaultdict(set)
    for _, _, chosen in leaves:
        for before, (memory, _) in zip([None, *chosen[player]], chosen[player], strict=False):
            below[before].add(memory)

    def plans(last):
        options = [
            [{(memory, way), *plan} for way in (0, 1) for plan in plans((memory, way))]
            for memory in below[last]
        ]
        if np.prod([float(len(each)) for each in options]) > 3000:
            raise OverflowError
        return [set().union(*parts) for parts in product(*options)]

    return np.array([[plan.issuperset(c[player]) for _, _, c in leaves] for plan in plans(None)])


def small_games(players, count):
    for seed in range(10**4):
        moves = 2 + seed % 2
        leaves = leaves_of(seed, players, moves)
        try:
            strategies = [pure_strategies(leaves, player) for player in range(players)]
        except OverflowError:
            continue
        yield Tangle(players=players, seed=seed, moves=moves), leaves, strategies
        if not (count := count - 1):
            return


def test_two_players_against_the_matrix_of_pure_strategies():
    mixed = 0
    for game, leaves, (first, second) in small_games(players=2, count=30):
        matrix = first * [float(p * total) for p, total, _ in leaves] @ second.T
        rows = len(matrix)
        limits = np.column_stack([-matrix.T, np.ones(len(second))])
        bounds = [(0, 1)] * rows + [(None, None)]
        found = linprog(
            [0] * rows + [-1], limits, 0 * limits[:, 0], [[1] * rows + [0]], [1], bounds
        )
        exact, floats = solve(game, exact=True), solve(game)
        assert exact.value == pytest.approx(-found.fun, abs=1e-8)
        assert abs(floats.value - exact.value) <= floats.error < 1e-10
        for seats in (["best-reply", "optimal"], ["optimal", "best-reply"]):
            assert evaluate(game, seats, exact=True).value == exact.value
        against_first_way = max(matrix[:, 0])
        replying = evaluate(game, ["best-reply", lambda g: (g.go, 0)])
        assert replying.value == pytest.approx(against_first_way)
        mixed += matrix.min(axis=1).max() < exact.value - 1e-9
    assert mixed >= 5


def test_one_player_against_every_pure_strategy():
    for game, leaves, (plans,) in small_games(players=1, count=25):
        reached = [
            [leaf for leaf, is_in in zip(leaves, plan, strict=True) if is_in] for plan in plans
        ]
        best = max(sum(p * total for p, total, _ in each) for each in reached)
        assert solve(game, exact=True).value == best == evaluate(game, exact=True).value
        assert solve(game, "worst").value == max(min(t for _, t, _ in each) for each in reached)
        goal = max(sum(p for p, total, _ in each if total >= 1) for each in reached)
        assert solve(game, "at-least:1", exact=True).value == goal
        at_random = evaluate(game, ["random"])
        assert sum(leak.cost for leak in at_random.leaks) == pytest.approx(best - at_random.value)


@pytest.mark.parametrize(
    ("game", "rules", "value"),
    [
        ("kuhn-poker", {}, Fraction(-1, 18)),
        ("liars-dice", {"sides": 3}, Fraction(1, 9)),
        (EXAMPLES / "leduc.py", {}, pytest.approx(-0.085606424078, abs=1e-12)),
        (EXAMPLES / "goofspiel.py", {"cards": 3}, 0),
    ],
)
def test_known_values(game, rules, value):
    exact = solve(game, exact=True, **rules).value
    assert exact == value
    assert solve(game, **rules).value == pytest.approx(exact, abs=1e-12)
    assert simulate(game, games=20_000, seed=1, **rules).agrees


def test_liars_dice_with_six_sides():
    assert solve("liars-dice").value == pytest.approx(-7 / 258, abs=1e-11)


def test_kuhn_poker_as_a_person_would_say_it():
    solution = solve("kuhn-poker", exact=True)
    advice = solution.advise(card="Jack", seat=1)
    assert [(each.move, each.chance) for each in advice] == [
        ("check", Fraction(2, 3)),
        ("bet", Fraction(1, 3)),
    ]
    assert "With a jack and stake=1,1 seat=1, bet one time in three" in str(advice)
    assert "With a jack, after check, bet one time in three" in explain("kuhn-poker").lines[1]
    for same in ({"card": "jack,?", "seat": 1}, {"card": "jack", "after": "check"}):
        assert list(solution.advise(**same)) == list(advice)
    assert {solution.choose({"card": "jack", "seat": 1}) for _ in range(60)} == {"check", "bet"}


@pytest.mark.parametrize(
    "game", [EXAMPLES / "leduc.py", Tangle(seed=4, moves=4), Tangle(players=1, moves=4)], ids=str
)
def test_each_row_of_the_table_can_be_asked_about(game):
    solution = solve(game)
    for fields, mix, _ in solution.table():
        assert {m.move: m.chance for m in solution.advise(**fields) if m.chance} == mix.chances


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({}, "also sees die"),
        ({"die": 1, "count": 1, "face": 3}, 'in 4 ways.*after="bid 1 3"'),
        ({"die": 7}, "No decision of this game has die=7"),
        ({"die": 1, "after": "bid 1 2; bid 1 1"}, "'bid 1 1' is no move after 'bid 1 2'"),
    ],
)
def test_a_position_that_says_too_little(fields, message):
    with pytest.raises(BadInput, match=message):
        solve("liars-dice", sides=3).advise(**fields)


class Hands(Game):
    """Rock, paper, scissors, played again on a tie. A win with rock pays more."""

    players = 2
    rock = rule(2)
    again = rule(1.0)
    hand: Each[int] = field(secret=True)

    @move(shape=[0, 1, 2])
    def show(self, shape):
        self.hand[0] = shape
        self.end_turn()
        if self.seat == 0:
            mine, theirs = self.hand
            self.hand = [0, 0]
            if mine != theirs:
                self.gain(1 if (mine - theirs) % 3 == 1 else -1 - (theirs == 0) * (self.rock - 1))
            if mine != theirs or not self.chance(self.again):
                self.end()


def test_mixed_play_that_comes_back_to_a_position():
    value = solve(Hands).value
    matrix = np.array([[value, -1, 1], [1, value, -1], [-2, 1, value]])
    assert 1 / np.linalg.inv(matrix).sum() == pytest.approx(value, abs=1e-12)
    assert simulate(Hands, games=20_000, seed=1).agrees
    assert solve(Hands, rock=1, exact=True).value == 0
    assert ask(Hands, "moves", rock=1, exact=True).mean == 3
    with pytest.raises(NoAnswer, match="may be irrational"):
        solve(Hands, exact=True)


class Stall(Game):
    """Either player can have the round played again, and some best values are kept by doing so."""

    players = 2
    payoffs = rule(())
    pick: Each[int] = field(secret=True)

    @move(way=lambda g: range(len(g.payoffs[0] if g.seat else g.payoffs)))
    def choose(self, way):
        self.pick[0] = way
        self.end_turn()
        if self.seat == 0:
            payoff, self.pick = self.payoffs[self.pick[0]][self.pick[1]], [0, 0]
            if payoff is not None:
                self.gain(payoff)
                self.end()


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize(
    ("payoffs", "value"),
    [
        ([[None, None], [1, 1]], 1),
        ([[None, None], [-1, -1]], 0),
        ([[3, 0, None], [0, 1, None], [None, None, 2]], Fraction(3, 4)),
    ],
)
def test_the_best_play_does_not_stall_when_ahead(payoffs, value, exact):
    assert solve(Stall, payoffs=payoffs, exact=exact).value == pytest.approx(value)
    if value:
        played = evaluate(Stall, ["optimal", "best-reply"], payoffs=payoffs, exact=exact)
        assert played.value == pytest.approx(value)


def test_a_value_that_no_strategy_reaches():
    hide_or_run = Stall(payoffs=[[None, 1], [1, -1]])
    found = solve(hide_or_run)
    assert found.approximate
    assert abs(found.value - 1) <= found.error < 1e-4
    with pytest.raises(NoAnswer, match="No way of playing is exactly best"):
        solve(hide_or_run, exact=True)


class Rounds(Game):
    """Each round deals afresh, so no decision has everything known."""

    players = 2
    rounds = rule(40)
    left: int = rounds
    card: Each[int] = field(secret=True)
    is_raised: bool

    @step
    def start(self):
        self.card[0] = self.draw([1, 1])

    @move(raising=[False, True], when=lambda g: not g.is_raised)
    def bet(self, raising):
        self.is_raised = raising
        self.end_turn() if raising else self.settle(1 if self.card[0] else -1)

    @move(calling=[False, True], when=lambda g: g.is_raised)
    def reply(self, calling):
        self.end_turn()
        self.settle(1 if not calling else 2 if self.card[0] else -2)

    def settle(self, amount):
        self.gain(amount)
        self.card, self.is_raised, self.left = [0, 0], False, self.left - 1
        self.then(self.start) if self.left else self.end()


def test_a_fresh_deal_cuts_a_long_game():
    solution = solve(Rounds, exact=True)
    assert solution.value == Fraction(40, 3)
    assert solution.advise(left=7, after="bet True")[0].chance == Fraction(2, 3)
    assert len(explain(Rounds, rounds=1).lines) == 3


def test_strategies_see_only_what_the_mover_sees():
    def bluffer(g):
        if g.stake[1] == 2:
            return g.call if g.card[0] == "king" else g.fold
        return {g.bet: 1, g.check: 2} if g.card[0] == "jack" else g.check

    assert evaluate("kuhn-poker", [bluffer, "best-reply"], exact=True).value < Fraction(-1, 18)
    with pytest.raises(BadInput, match=r"card is secret, so it sees only card\[0\]"):
        evaluate("kuhn-poker", [lambda g: g.card[1], "optimal"])
    with pytest.raises(BadInput, match="nobody sees it"):
        simulate(EXAMPLES / "monty_hall.py", [lambda g: (g.pick, g.car)])
    with pytest.raises(BadInput, match="returns their weights"):
        evaluate(Hands, [lambda g: (g.show, random.randrange(3)), "optimal"], again=0)


def test_an_object_that_chooses_is_shown_only_what_the_mover_sees():
    class Honest:
        def choose(self, fields):
            shown.append(fields)
            is_bet = fields["stake"][1] == 2
            return ("check", "fold", "bet", "call")[is_bet + 2 * (fields["card"] == "king")]

    shown = []
    # It wins the ante with a king, loses it with a jack, and is bluffed out of it with a queen.
    assert evaluate("kuhn-poker", [Honest(), "best-reply"], exact=True).value == Fraction(-1, 3)
    assert {fields["card"] for fields in shown} == {"jack", "queen", "king"}


def test_a_strategy_that_makes_its_move_is_told_to_return_it():
    with pytest.raises(BadInput, match=r"as in `return g\.bet`, and does not make it"):
        evaluate("kuhn-poker", [lambda g: g.bet(), "optimal"])


def test_tallies_and_final_fields_see_through_secrets():
    assert ask(EXAMPLES / "monty_hall.py", "car").distribution == [
        (door, pytest.approx(1 / 3)) for door in (1, 2, 3)
    ]
    assert ask("kuhn-poker", "turns", ["random"], exact=True).mean == Fraction(9, 4)


class Peek(Game):
    players = rule(1)
    coin: int = field(secret=True)

    def start(self):
        self.coin = self.throw(d(2))

    @move(when=lambda g: g.coin == 1)
    def claim(self):
        self.win()

    @move
    def leave(self):
        self.end()


class Tiger(Game):
    players = rule(1)
    door: int = field(secret=True)
    heard: int

    def start(self):
        self.door = self.throw(d(2))

    @move
    def listen(self):
        self.heard = self.door if self.chance(85, 100) else 3 - self.door
        self.gain(-1)
        self.end_turn()

    @move(door=[1, 2])
    def open(self, door):
        self.gain(-100 if door == self.door else 10)
        self.end()


@pytest.mark.parametrize(
    ("game", "error", "message"),
    [
        (Peek(), BadInput, "whether 'claim' is offered depends on coin"),
        (Peek(players=2), BadInput, "whether 'claim' is offered depends on coin"),
        (Peek(players=3), BadInput, "one or two players, not 3"),
        (Tiger(), TooLarge, "go on learning for ever.*n=inf"),
        (Tiger(players=2), TooLarge, "come back to a position while something is hidden"),
    ],
    ids=repr,
)
def test_refusals(game, error, message):
    with pytest.raises(error, match=message):
        solve(game)


def test_a_simple_strategy_is_computed_where_the_best_is_not():
    def once(g):
        return (g.open, 3 - g.heard) if g.heard else g.listen

    assert evaluate(Tiger, [once], exact=True).value == Fraction(-15, 2)
