"""The kernels that solve three players in full, and that read their tables.

A position between turns has two numbers: the chances of the mover and of the next player.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.kernels.compiling import helper, inlined
from oddsmith.kernels.lanes import NARROW
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.race.solve import RESOLUTION
from oddsmith.race.solve.crowd.workshop import if_legal
from oddsmith.race.solve.duel.blocks import has_piggyback
from oddsmith.turn.plan import Floats, Integers
from oddsmith.turn.sweep import BUST, FLOOD, OVERSHOT, WIN, Bench, carrying, sweep_to

Whole = NDArray[np.uint32]  # chances, in parts of `RESOLUTION`

OWN, NEXT, BUSTING = range(3)  # the columns of a sweep
_MOST_PASSES = 9
_CYCLING = 4  # a group that has not settled in so many passes is going round


class Trio(NamedTuple):
    """The tables of three players. A layer stands for each player's busts in a row."""

    starts: Floats  # by layer and the three scores
    offers: Whole  # by layer, two scores, the banker's score with the amount, and stage
    gains: NDArray[np.float32]  # by the three scores: the most that changing one move there gains
    # The final round, by the scores of the two who are to play: see `LastTurns`.
    fresh: Floats
    taken: Whole  # by row, the banker's earlier score and the stage
    taken_rows: Integers  # the first row and the last, which stands for all higher marks
    lasts: Floats  # the last player's chance with fresh dice, by their score and the mark


class Desk(NamedTuple):
    """The working arrays of one thread. A bench holds one rotation of each lane's scores."""

    benches: tuple[Bench, Bench, Bench]
    assumed: Floats  # by rotation and lane: the start-of-turn chances that the last pass went by
    found: Floats  # and those that its choices come to
    kept: Floats  # of the guesses in a cycle, the one that leaves the least to gain
    gains: Floats  # by lane: what the last pass left to gain, and what that guess does
    keeps: Integers  # of every outcome: points, next stage, and 1 if it is the outcome's last


@inlined
def _layer(terms: Terms, first: int, second: int, third: int) -> int:
    return (first * terms.streak + second) * terms.streak + third


@inlined
def _offer_row(score: int, passed: int) -> int:
    return score * (score - 1) // 2 + passed - 1


@inlined
def _chances(
    terms: Terms,
    trio: Trio,
    layer: int,
    mover: int,
    second: int,
    third: int,
    passed: int,
    stage: int,
) -> tuple[float, float]:
    """Return the chances of the mover and the next player, when the third has just played."""
    is_offered = 0 < passed <= referee.most_passed(terms, mover)
    if not referee.is_out(terms, third):
        if is_offered:
            offer = trio.offers[
                layer // terms.streak, mover, second, _offer_row(third, passed), stage
            ]
            return offer[0] * (1 / RESOLUTION), offer[1] * (1 / RESOLUTION)
        return trio.starts[layer, mover, second, third, 0], trio.starts[
            layer, mover, second, third, 1
        ]
    if not terms.final_round:
        return 0.0, 0.0
    mark = min(third - terms.target, trio.lasts.shape[1] - 1)
    fresh = trio.fresh[mover, second, mark]
    own, later, tied = fresh[0], fresh[1], fresh[2]
    if is_offered:
        rows = trio.taken_rows[mover, second]
        taken = trio.taken[min(rows[0] + mark, rows[1]), third - passed, stage]
        if taken[0] * (1 / RESOLUTION) > own:
            own, later = taken[0] * (1 / RESOLUTION), taken[1] * (1 / RESOLUTION)
            tied = taken[2] * (1 / RESOLUTION) if terms.split_ties else 0.0
    return own, later + (1 - own - later - tied) * trio.lasts[second, mark]


def read(
    terms: Terms, trio: Trio, scores: Integers, busts: Integers, passed: Integers, chances: Floats
) -> None:
    """Fill in each seat's chance in some positions between turns, by the stage passed on."""
    for at in range(len(scores)):
        layer = _layer(terms, busts[at, 0], busts[at, 1], busts[at, 2])
        for stage in range(chances.shape[1]):
            own, later = _chances(
                terms, trio, layer, scores[at, 0], scores[at, 1], scores[at, 2], passed[at], stage
            )
            chances[at, stage, 0], chances[at, stage, 1] = own, later
            chances[at, stage, 2] = max(1 - own - later, 0.0)


def solve_groups(
    terms: Terms,
    trio: Trio,
    guesses: Floats,
    desk: Desk,
    groups: Integers,
    beyond: int,
    tolerance: float,
    is_first: bool,
) -> None:
    """Solve some groups: three scores that busts pass round. Pots go `beyond` going out.

    `guesses` stand in for `starts` after a flood or a penalty, since those are solved later.
    """
    counts = terms.streak
    for first in range(0, len(groups), NARROW):
        block = groups[first : first + NARROW]
        for total in range(3 * (counts - 1), -1, -1):  # a bust leads to more busts in a row
            for layer in range(counts**3):
                busts = layer // counts**2, layer // counts % counts, layer % counts
                if busts[0] + busts[1] + busts[2] == total:
                    _solve_block(
                        terms, trio, guesses, desk, block, busts, beyond, tolerance, is_first
                    )


@inlined
def _rotated(block: Integers, lane: int, turn: int) -> tuple[int, int, int]:
    scores = block[min(lane, len(block) - 1)]
    return scores[turn], scores[(turn + 1) % 3], scores[(turn + 2) % 3]


@inlined
def _last_pot(terms: Terms, block: Integers, turn: int, beyond: int) -> int:
    last_pot = 0
    for lane in range(len(block)):
        last_pot = max(last_pot, referee.pot_to_go_out(terms, block[lane, turn]) + beyond)
    return last_pot


@helper
def _solve_block(
    terms: Terms,
    trio: Trio,
    guesses: Floats,
    desk: Desk,
    block: Integers,
    busts: tuple[int, int, int],
    beyond: int,
    tolerance: float,
    is_first: bool,
) -> None:
    """Choose moves by a guess at what busts are worth, find what they come to, and repeat."""
    for turn in range(3):
        last_pot = _last_pot(terms, block, turn, beyond)
        _fill(terms, trio, guesses, desk.benches[turn], block, turn, busts, last_pot)
        for lane in range(NARROW):
            scores = _rotated(block, lane, turn)
            for column in range(2):
                desk.found[turn, lane, column] = _first_guess(terms, trio, scores, column, is_first)
            desk.gains[lane, 1] = 2.0

    is_loop = not referee.has_streak(terms)
    for passes in range(1, _MOST_PASSES + 1):
        for turn in range(3):
            for lane in range(NARROW):
                is_forced = passes == _MOST_PASSES and desk.gains[lane, 0] > tolerance
                _copy(desk.kept if is_forced else desk.found, desk.assumed, turn, lane)
        for turn in range(3):
            for lane in range(NARROW * is_loop):
                after = desk.assumed[(turn + 1) % 3, lane]
                _stake(desk.benches[turn], BUST, lane, after[0], after[1])
            sweep_to(desk.benches[turn], _last_pot(terms, block, turn, beyond), carrying())
        if not is_loop or _judge(terms, desk, block, beyond, tolerance, passes > _CYCLING):
            break
    for turn in range(3):
        _record(terms, trio, desk, block, turn, busts, _last_pot(terms, block, turn, beyond))


@inlined
def _judge(
    terms: Terms, desk: Desk, block: Integers, beyond: int, tolerance: float, is_cycling: bool
) -> bool:
    """Find what each lane's choices come to, and return whether they are all best replies."""
    is_settled = True
    for lane in range(NARROW):
        gain = _close_loop(desk, lane)
        if is_cycling and gain > tolerance:
            gain = 0.0
            for turn in range(3):
                last_pot = _last_pot(terms, block, turn, beyond)
                scores = _rotated(block, lane, turn)
                gain = max(gain, _gain(terms, desk, turn, lane, scores, last_pot))
            if gain < desk.gains[lane, 1]:
                desk.gains[lane, 1] = gain
                for turn in range(3):
                    _copy(desk.assumed, desk.kept, turn, lane)
        desk.gains[lane, 0] = gain
        is_settled &= gain <= tolerance
    return is_settled


@inlined
def _copy(source: Floats, to: Floats, turn: int, lane: int) -> None:
    to[turn, lane, 0], to[turn, lane, 1] = source[turn, lane, 0], source[turn, lane, 1]


@inlined
def _shifts(desk: Desk, turn: int, lane: int) -> tuple[float, float]:
    """Return how much more a bust is worth than was assumed, to the mover and the next player."""
    found, assumed = desk.found[(turn + 1) % 3, lane], desk.assumed[(turn + 1) % 3, lane]
    return assumed[0] + assumed[1] - found[0] - found[1], found[0] - assumed[0]


@helper
def _gain(
    terms: Terms, desk: Desk, turn: int, lane: int, scores: tuple[int, int, int], last_pot: int
) -> float:
    """Return the most that one other move would gain, now that the worth of a bust is known."""
    roll, bank, keeps = desk.benches[turn].roll, desk.benches[turn].bank, desk.keeps
    shift, hot, gain = _shifts(desk, turn, lane)[0], roll.shape[1] - 1, 0.0
    for pot in range(last_pot):
        chosen = got = best = -1.0
        for keep in range(len(keeps)):
            at = min(pot + keeps[keep, 0], last_pot), keeps[keep, 1]
            banked, rolled = bank[at][OWN, lane], roll[at][OWN, lane]
            if banked > OVERSHOT:
                truly = rolled + shift * roll[at][BUSTING, lane]
                best = max(best, banked, truly)
                if max(banked, rolled) > chosen:
                    chosen, got = max(banked, rolled), banked if banked >= rolled else truly
            if keeps[keep, 2]:
                gain, chosen, got, best = max(gain, best - got), -1.0, -1.0, -1.0
    for passed in range(1, 1 + min(scores[2], referee.most_passed(terms, scores[0]), last_pot)):
        for stage in range(hot + 1):
            edge = roll[passed, stage, OWN, lane] - roll[0, hot, OWN, lane]
            truly = edge + shift * (
                roll[passed, stage, BUSTING, lane] - roll[0, hot, BUSTING, lane]
            )
            gain = max(gain, -truly if edge > 0 else truly)
    return gain


@inlined
def _first_guess(
    terms: Terms, trio: Trio, scores: tuple[int, int, int], column: int, is_first: bool
) -> float:
    """Return last round's chance, or else one drawn on from a little more for every player."""
    mover, second, third = scores
    if not is_first:
        return float(trio.starts[0, mover, second, third, column])
    top = terms.target - 1
    near = trio.starts[0, min(mover + 1, top), min(second + 1, top), min(third + 1, top), column]
    far = trio.starts[0, min(mover + 2, top), min(second + 2, top), min(third + 2, top), column]
    return float(min(max(2 * near - far, 0.0), 0.5 + near / 2))


@inlined
def _stake(bench: Bench, loss: int, lane: int, mover: float, second: float) -> None:
    """Set what an ending is worth, from the chances of the two who play next."""
    bench.stakes[loss, OWN, lane], bench.stakes[loss, NEXT, lane] = 1 - mover - second, mover
    bench.stakes[loss, BUSTING, lane] = 1.0 if loss == BUST else 0.0


@helper
def _fill(
    terms: Terms,
    trio: Trio,
    guesses: Floats,
    bench: Bench,
    block: Integers,
    turn: int,
    busts: tuple[int, int, int],
    last_pot: int,
) -> None:
    """Fill in what each bank is worth, and those losses that lead out of the group."""
    stages, layer = len(bench.plan.busts), _layer(terms, busts[1], busts[2], 0)
    for lane in range(NARROW):
        score, second, third = _rotated(block, lane, turn)
        for loss in (BUST, FLOOD):
            left, count = referee.after_bust(terms, score, busts[0], loss == FLOOD)
            if loss == BUST and count:
                after = trio.starts[layer + count, second, third, left]
            else:
                after = guesses[layer + count, second, third, min(left, guesses.shape[3] - 1)]
            _stake(bench, loss, lane, after[0], after[1])
        _stake(bench, WIN, lane, 0.0, 0.0)
        mover = later = 0.0
        for pot in range(last_pot + 1):
            for stage in range(stages):
                if not stage or has_piggyback(terms):
                    mover, later = _chances(
                        terms,
                        trio,
                        layer,
                        second,
                        third,
                        score + pot,
                        pot,
                        bench.plan.passes[stage],
                    )
                own = if_legal(terms, score, pot, bench.plan.may_bank[stage], 1 - mover - later)
                bench.bank[pot, stage, OWN, lane], bench.bank[pot, stage, NEXT, lane] = own, mover


@inlined
def _close_loop(desk: Desk, lane: int) -> float:
    """Find what a lane's choices come to when busts lead round, and return how far off it was.

    No one move can gain more than that, since a move only trades banks for busts.
    """
    hot, busting = len(desk.benches[0].plan.busts) - 1, 1.0
    mover = second = 0.0  # how far three busts in a row move the first rotation's chances
    for turn in range(2, -1, -1):
        rolled, assumed = desk.benches[turn].roll[0, hot], desk.assumed[turn, lane]
        mover, second = (
            rolled[OWN, lane] - assumed[0] - rolled[BUSTING, lane] * (mover + second),
            rolled[NEXT, lane] - assumed[1] + rolled[BUSTING, lane] * mover,
        )
        busting *= rolled[BUSTING, lane]
    rest = max(1 - busting, 1e-9)  # where nobody can bank, the guess stands
    mover, second, miss = mover / rest, second / rest, 0.0
    for turn in range(2, -1, -1):
        rolled, assumed = desk.benches[turn].roll[0, hot], desk.assumed[turn, lane]
        miss = max(miss, abs(mover + second))
        mover, second = (
            rolled[OWN, lane] - assumed[0] - rolled[BUSTING, lane] * (mover + second),
            rolled[NEXT, lane] - assumed[1] + rolled[BUSTING, lane] * mover,
        )
        desk.found[turn, lane, 0], desk.found[turn, lane, 1] = (
            assumed[0] + mover,
            assumed[1] + second,
        )
    return miss


@helper
def _record(
    terms: Terms,
    trio: Trio,
    desk: Desk,
    block: Integers,
    turn: int,
    busts: tuple[int, int, int],
    last_pot: int,
) -> None:
    """Write down a rotation's starts, and what each offer to it is worth once it has chosen."""
    roll, layer = desk.benches[turn].roll, _layer(terms, busts[0], busts[1], busts[2])
    stages, is_loop = roll.shape[1], not referee.has_streak(terms)
    for lane in range(len(block)):
        score, second, third = _rotated(block, lane, turn)
        own_shift, next_shift = _shifts(desk, turn, lane) if is_loop else (0.0, 0.0)
        trio.gains[score, second, third] = desk.gains[lane, 0]
        for passed in range(1 + min(third, referee.most_passed(terms, score)) * (not busts[2])):
            for stage in range(stages if passed else 1):
                rolled = roll[min(passed, last_pot), stage]
                if not passed or rolled[OWN, lane] <= roll[0, stages - 1, OWN, lane]:
                    rolled = roll[0, stages - 1]
                own = min(max(rolled[OWN, lane] + rolled[BUSTING, lane] * own_shift, 0.0), 1.0)
                later = min(max(rolled[NEXT, lane] + rolled[BUSTING, lane] * next_shift, 0.0), 1.0)
                if passed:
                    offer = trio.offers[
                        layer // terms.streak, score, second, _offer_row(third, passed), stage
                    ]
                    offer[0], offer[1] = own * RESOLUTION + 0.5, later * RESOLUTION + 0.5
                else:
                    trio.starts[layer, score, second, third, 0] = own
                    trio.starts[layer, score, second, third, 1] = later
