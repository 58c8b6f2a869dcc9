"""A slow, plain evaluator of strategies in races, which shares no code with Oddsmith.

It lists every position that play can reach, and iterates until nothing changes. A strategy takes
the brute force, the scores, the pot, a roll's legal moves, and whether this is its last turn.
"""

from collections import Counter
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import sparse

REPLY = "best-reply"


class Move(NamedTuple):
    points: int
    left: int
    is_free: bool  # from the ban of `roll_after`
    hand: int
    banks: bool


class Simple:
    """Keeps the most points, and banks and piggybacks by thresholds on the dice left."""

    def __init__(self, bank_at, take_at=None):
        self.bank_at, self.take_at = bank_at, take_at

    def moves(self, brute, scores, pot, moves, is_last):
        most = max(moves)
        if is_last:
            wants = scores[0] + pot + most.points > max(scores[1:])
        else:
            wants = self.wants(brute, scores, pot + most.points, most.left)
        return [most._replace(banks=most.banks and wants)]

    def wants(self, brute, scores, pot, left):
        return pot >= self.bank_at[left - 1] or scores[0] + pot >= brute.target

    def takes(self, scores, passed, left):
        return [bool(self.take_at) and passed >= self.take_at[left - 1]]


class Random:
    def moves(self, brute, scores, pot, moves, is_last):
        return moves

    def takes(self, scores, passed, left):
        return [False, True]


def rolls_of(brute):
    """Return by hand the chance of each ending with its keeps."""
    rolls = [Counter() for _ in brute.hands]
    for hand, (left, sets) in enumerate(brute.hands):
        for roll, chance in brute.throws(left).items() if left else ():
            keeps = tuple(sorted(brute.options(roll, sets).values()))
            rolls[hand][brute.ending(roll), keeps] += chance
    return rolls


def evaluate(brute, strategies, most_pot, by_seat=None, rounds=0):
    """Return each seat's chance, or a lone player's turns, or their score after some `rounds`.

    `REPLY` in a seat plays its best. `by_seat` has a brute force for each player's own dice.
    """
    seats, dice, numbers, todo = len(strategies), brute.dice, {}, []
    by_seat = by_seat or [brute] * seats
    rolls = list(map(rolls_of, by_seat))

    def is_over(turn, scores):
        if rounds:
            return turn == rounds * seats
        if brute.final_round == "equal-turns":
            return turn == 0 and max(scores) >= brute.target
        if brute.final_round == "repeat":
            return scores[0] == max(scores) >= brute.target
        return (scores[0] if brute.final_round else max(scores)) >= brute.target

    def number(*node):
        if node not in numbers:
            numbers[node] = len(todo)
            todo.append(node)
        return numbers[node]

    @cache
    def pass_on(turn, scores, busts, score, count, passed=0, left=0):
        turn = turn + 1 if rounds else (turn + 1) % seats
        scores, busts = (*scores[1:], score), (*busts[1:], count)
        if brute.final_round == "repeat":  # past the target, only leads matter
            scores = tuple(each - max(min(scores) - brute.target, 0) for each in scores)
        if is_over(turn, scores):
            best = [(turn + n) % seats for n in range(seats) if scores[n] == max(scores)]
            is_split = rounds or brute.tie == "split"
            return number("over", tuple(best if is_split else best[:1]), score * (seats == 1))
        offer = (passed, left) if passed and seats > 1 and brute.takes(scores[0], passed) else ()
        return number("start", turn, scores, busts, offer)

    @cache
    def legal_moves(seat, score, pot, hand):
        """Return each roll's chance, its ending, and its legal moves."""
        return [
            (
                chance,
                ending,
                [
                    Move(points, by_seat[seat].lefts[later], not must_roll, later, banks)
                    for (points, later, must_roll), banks in product(keeps, (False, True))
                    if brute.fits(score, pot + points)
                    and (not banks or brute.may_bank(score, pot + points, later, must_roll))
                ],
            )
            for (ending, keeps), chance in rolls[seat][hand].items()
        ]

    def options(kind, *node):
        """Yield each chance with the positions to choose among, and whether to pick the best."""
        if kind == "over":
            return
        turn, scores, busts, rest = node
        seat = turn % seats
        is_last = seats > 1 and (turn + 1 == rounds * seats or max(scores) >= brute.target)
        is_reply = strategies[seat] == REPLY
        strategy = Random() if is_reply else strategies[seat]
        if kind == "start":
            starts = [
                rest if takes else (0, dice)
                for takes in (strategy.takes(scores, *rest) if rest else [False])
            ]
            yield 1, [number("roll", turn, scores, busts, start) for start in starts], is_reply
            return
        pot, hand = rest

        def led_to(move):
            more = min(pot + move.points, most_pot)
            if move.banks:
                return pass_on(turn, scores, busts, scores[0] + more, 0, more, move.left)
            return number("roll", turn, scores, busts, (more, move.hand))

        for chance, ending, moves in legal_moves(seat, scores[0], pot, hand):
            if ending == "win":
                after = [number("over", (seat,), scores[0])]
            elif not moves:
                count, score = brute.lost(scores[0], busts[0], ending == "score")
                after = [pass_on(turn, scores, busts, score, count)]
            else:
                after = list(map(led_to, strategy.moves(brute, scores, pot, moves, is_last)))
            yield chance, after, is_reply and bool(moves)

    number("start", 0, (0,) * seats, (0,) * seats, ())
    fixed, chosen = [], []
    for row, node in enumerate(todo):
        for chance, after, is_best in options(*node):
            if is_best:
                chosen.append((row, chance, after))
            else:
                fixed += [(chance / len(after), row, later) for later in after]
    chances, rows, columns = zip(*fixed, strict=True)
    onward = sparse.csr_array((chances, (rows, columns)), (len(todo),) * 2)
    paid = np.zeros((len(todo), seats))
    for row, (kind, winners, score, *_) in enumerate(todo):
        if seats == 1 and rounds:
            paid[row] = score if kind == "over" else 0
        elif seats == 1:
            paid[row] = kind == "start"
        elif kind == "over":
            paid[row, list(winners)] = 1 / len(winners)
    if chosen:
        rows, chances, afters = zip(*chosen, strict=True)
        firsts, afters = np.cumsum([0, *map(len, afters)])[:-1], np.concatenate(afters)
        paid = paid[:, [strategies.index(REPLY)]]
    values = paid
    for _ in range(20_000):
        values, before = paid + onward @ values, values
        if chosen:
            values[:, 0] += np.bincount(
                rows, chances * np.maximum.reduceat(before[afters, 0], firsts), len(todo)
            )
        if np.abs(values - before).max() < 1e-14:
            return values[0].tolist()
    raise TimeoutError("the brute force did not settle")
