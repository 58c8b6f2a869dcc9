"""Seeded random games: interpreted against compiled against trying every strategy in fractions."""

import random
from fractions import Fraction
from itertools import product
from math import inf

import pytest
from mazes import DRAW, LOSE, WIN, Maze, lone_chain, reach, sure, total, weighed

from oddsmith import solve


def random_rooms(chooser, players):
    """Many doors are sure and free, so loops that gain nothing and exact ties are common."""
    count, gains = (
        chooser.randint(2, 4 + (players == 1)),
        chooser.choice([[0], [0, 0, -1], [0, 0, 0, 0, 1, -1, -3]]),
    )

    def outcome():
        target = chooser.choice([*range(count)] * 3 + [WIN, LOSE, DRAW])
        gain = chooser.choice(gains) if players == 1 else 0
        return chooser.randint(1, 3), target, gain, int(chooser.random() < 0.6)

    rooms = [
        [[outcome() for _ in range(chooser.choice([1, 1, 2, 3]))] for _ in range(2)]
        for _ in range(count)
    ]
    for room, doors in enumerate(rooms if players == 1 else []):  # a lone player can always finish
        doors.append([(1, room - 1, -2, 0), (1, LOSE, 0, 0)])
    return rooms


def best_alone(rooms, sign):
    """The best over strategies that finish, or infinity if some loop gains for ever."""
    reachable = reach(
        {
            r: [(0, o[1] if o[1] >= 0 else None, 0) for d in doors for o in d]
            for r, doors in enumerate(rooms)
        },
        0,
    )
    totals = []
    for doors in product(*(range(len(room)) for room in rooms)):
        chain = lone_chain(rooms, doors, sign)
        totals.append(total(chain, 0, None))
        for room in reachable:  # what one round trip gains, if play must come back
            trip = {
                r: [(p, None if a == room else a, g) for p, a, g in out] for r, out in chain.items()
            }
            is_closed = all(o[1] is not None for later in reach(chain, room) for o in chain[later])
            if is_closed and (total(trip, room, None) or 0) > 0:
                return inf
    return max(value for value in totals if value is not None)


def first_players_share(rooms, doors_by_seat):
    chain = {}
    for (seat, doors), room in product(enumerate(doors_by_seat), range(len(rooms))):
        shares = {WIN: 1 - seat, LOSE: seat, DRAW: Fraction(1, 2)}
        chain[room, seat] = [
            (chance, (after, seat ^ ends_turn) if after >= 0 else None, shares.get(after, 0))
            for chance, after, _, ends_turn in weighed(rooms[room][doors[room]])
        ]
    return total(chain, (0, 0), Fraction(1, 2))


def check(game, expected):
    """Check every way of solving, and return the doors that each would take."""
    strategies = []
    for options in ({"compile": False}, {"compile": True}, {"exact": True}):
        solution = solve(game, **options)
        if "exact" in options or abs(expected) == inf:
            assert solution.value == expected
        else:
            assert (
                abs(Fraction(solution.value) - expected)
                <= solution.error
                <= 1e-9 * max(1, abs(expected))
            )
        strategies.append(
            [solution.choose({"room": room}).arguments[0] for room in range(len(game.rooms))]
        )
    return strategies


@pytest.mark.parametrize("seed", range(120))
def test_one_player(seed):
    chooser = random.Random(seed)
    rooms, sign = random_rooms(chooser, 1), chooser.choice([1, 1, -1])
    if sign < 0:  # one who minimises cannot win
        rooms = [
            [[(w, DRAW if to == WIN else to, *rest) for w, to, *rest in door] for door in doors]
            for doors in rooms
        ]
    best = best_alone(rooms, sign)
    for doors in check(Maze(rooms=rooms, minimize=sign < 0), sign * best):
        assert best == inf or total(lone_chain(rooms, doors, sign), 0, None) == best


@pytest.mark.parametrize("options", [{}, {"compile": True}, {"exact": True}])
@pytest.mark.parametrize(
    ("rooms", "value", "doors"),
    [
        # A loop that leads to an endless gain.
        ([[sure(DRAW), [(1, 0, 0, 0), (1, 1, 0, 0)]], [sure(DRAW), sure(1, 1)]], inf, [1, 1]),
        ([[sure(DRAW), sure(1)], [sure(0), sure(1, 1)]], inf, [1, 1]),
        # Nothing ends the game, so resting beats paying to rest elsewhere.
        ([[sure(1, -1), sure(0)], [sure(1)]], 0, [1, 0]),
        # Of two equal moves, the one that ends the game.
        ([[sure(1), sure(DRAW)], [sure(1)]], 0, [1, 0]),
        # A move that risks an endless loss.
        ([[[(1, 1, 0, 0), (1, WIN, 0, 0)], sure(LOSE, -3)], [sure(1, -1)]], -3, [1, 0]),
    ],
)
def test_endless_rooms(rooms, value, doors, options):
    solution = solve(Maze(rooms=rooms), **options)
    assert solution.value == pytest.approx(value)
    assert [move.arguments[0] for _, move, _ in solution.table()] == doors


@pytest.mark.parametrize("players", [1, 2, 3])
def test_a_sure_win_that_takes_very_long(players):
    rooms = [[[(9, WIN, 0, 0), (1, LOSE, 0, 0)], [(10**15, 0, 0, 0), (1, WIN, 0, 0)]]]
    assert solve(Maze(rooms=rooms, players=players)).value == 1


@pytest.mark.parametrize("seed", range(1000, 1120))
def test_two_players(seed):
    rooms = random_rooms(random.Random(seed), 2)
    every = list(product(range(2), repeat=len(rooms)))
    shares = {
        (mine, yours): first_players_share(rooms, (mine, yours))
        for mine in every
        for yours in every
    }
    value = max(min(shares[mine, yours] for yours in every) for mine in every)
    for doors in map(tuple, check(Maze(rooms=rooms, players=2), value)):
        assert min(shares[doors, other] for other in every) == value
        assert max(shares[other, doors] for other in every) == value
