"""The kernels that solve three players in full, and that read their tables.

A position between turns has two numbers: the chances of the mover and of the next player. A group
is three scores that busts pass round. Its turns are its three rotations, and a lane holds a group.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.kernels.columns import Value, is_single
from oddsmith.kernels.compiling import helper, inlined
from oddsmith.kernels.lanes import LANES, NARROW
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.race.solve import RESOLUTION
from oddsmith.race.solve.crowd.planner import Positions
from oddsmith.race.solve.crowd.turn_solver import if_legal
from oddsmith.turn.plan import Floats, Integers
from oddsmith.turn.sweep import BUST, FLOOD, ILLEGAL, WIN, Buffers, carrying, single, sweep_to

Whole = NDArray[np.uint32]  # chances, in parts of `RESOLUTION`
Two = tuple[float, float]  # the chances of the mover and of the next player
Three = tuple[int, int, int]  # something of each player, in turn order
TurnBuffers = tuple[Buffers, Buffers, Buffers]  # by rotation, which is the seat if seats differ

OWN, NEXT, BUSTING = range(3)  # the columns of a sweep
NO_BUSTS = 0, 0, 0


class Trio(NamedTuple):
    """The tables of three players. A layer is the mover's seat and each one's busts in a row."""

    starts: Floats  # by layer and the three scores
    offers: Whole  # by layer, two scores, the banker's score with the amount, and stage
    # A final round that repeats: by seat, whether the next player leads, and the other two gaps.
    chase: Floats
    # Any other, by the seat and the scores of the two who are to play: see `Banked`.
    fresh: Floats
    taken: Whole  # by row, the banker's earlier score and the stage
    taken_rows: Integers  # the first row and the last, which stands for all higher marks
    lasts: Floats  # the last player's chance with fresh dice, by their score and the mark


class Context(NamedTuple):
    """What the turns of a round are solved by."""

    terms: Terms
    trio: Trio
    guesses: Floats  # stand in for `starts` after a flood or a penalty, which are solved later
    beyond: int  # how far pots go past what it takes to go out, or to reach the leader


@inlined
def _seat(terms: Terms, turn: int) -> int:
    return turn % 3 if terms.has_seats else 0


@inlined
def _layer(terms: Terms, turn: int, busts: Three) -> int:
    counts = terms.streak
    return ((_seat(terms, turn) * counts + busts[0]) * counts + busts[1]) * counts + busts[2]


@inlined
def _offer(terms: Terms, layer: int, scores: Three, passed: int) -> tuple[int, int, int, int]:
    """Return where in `offers` the chances are, once the mover has chosen whether to take it."""
    row = scores[2] * (scores[2] - 1) // 2 + passed - 1
    return layer // terms.streak, scores[0], scores[1], row


@inlined
def _chances(
    terms: Terms, trio: Trio, layer: int, seat: int, scores: Three, offer: tuple[int, int]
) -> Two:
    """Return the chances of the mover and the next player. `offer` is an amount and a stage."""
    (mover, second, third), (passed, stage), mark = scores, offer, max(scores)
    is_offered = 0 < passed <= referee.most_passed(terms, mover)
    if not referee.is_out(terms, mark):
        if is_offered:
            whole = trio.offers[_offer(terms, layer, scores, passed)][stage]
            return whole[0] * (1 / RESOLUTION), whole[1] * (1 / RESOLUTION)
        found = trio.starts[layer, mover, second, third]
        return found[0], found[1]
    if not terms.final_round or (terms.equal_turns and not seat):
        return 0.0, 0.0
    if terms.repeats:
        if mover == mark:
            return referee.share_of_win(terms, scores, 0), referee.share_of_win(terms, scores, 1)
        widest = trio.chase.shape[2] - 1
        gaps = min(mark - mover, widest), min(mark - min(second, third), widest)
        found = trio.chase[seat, int(second == mark)][gaps]
        return found[0], found[1]
    mark = min(mark - terms.target, trio.lasts.shape[2] - 1)
    found = trio.fresh[seat, mover, second, mark]
    own, later, tied = found[0], found[1], found[2]
    if is_offered:
        rows = trio.taken_rows[seat, mover, second]
        whole = trio.taken[min(rows[0] + mark, rows[1]), third - passed, stage]
        if whole[0] * (1 / RESOLUTION) > own:
            own, later = whole[0] * (1 / RESOLUTION), whole[1] * (1 / RESOLUTION)
            tied = whole[2] * (1 / RESOLUTION) if terms.split_ties else 0.0
    return own, later + (1 - own - later - tied) * trio.lasts[seat, second, mark]


def read(terms: Terms, trio: Trio, positions: Positions, chances: Floats) -> None:
    """Fill in each player's chance in some positions, by the option passed on."""
    seat = _seat(terms, positions.turn)
    fresh = chances.shape[1] - 1
    for at in range(len(chances)):
        scores = _rotated(positions.scores, at, 0)
        layer = _layer(terms, seat, _rotated(positions.busts, at, 0))
        for option in range(fresh + 1):
            offer = positions.passed[at] if option < fresh else 0, option
            own, later = _chances(terms, trio, layer, seat, scores, offer)
            chances[at, option, 0], chances[at, option, 1] = own, later
            chances[at, option, 2] = max(1 - own - later, 0.0)


@inlined
def _rotated(block: Integers, lane: int, turn: int) -> Three:
    scores = block[min(lane, len(block) - 1)]
    return scores[turn], scores[(turn + 1) % 3], scores[(turn + 2) % 3]


def guess_starts(terms: Terms, starts: Floats, groups: Integers) -> None:
    """Guess the start of each group's first turn from those with a unit more for some players.

    Their alternating sum leaves out only what depends on all three scores together.
    """
    for at in range(len(groups)):
        mover, second, third = _rotated(groups, at, 0)
        own = later = 0.0
        for raised in range(1, 8):
            more = raised & 1, raised >> 1 & 1, raised >> 2
            near = mover + more[0], second + more[1], third + more[2]
            if max(near) < terms.target:
                sign = 1 if sum(more) % 2 else -1
                own += sign * starts[0][near][0]
                later += sign * starts[0][near][1]
        start = starts[0, mover, second, third]
        start[0] = min(max(own, 0.0), 1.0)
        start[1] = min(max(later, 0.0), 1 - start[0])


def play_groups(context: Context, buffers: TurnBuffers, groups: Integers, misses: Floats) -> None:
    """Choose moves by what `starts` has for a bust, and write down what those moves come to.

    `misses` gets how far off that was. No move gains more, since it only trades banks for busts.
    """
    terms = context.terms
    counts = context.terms.streak
    for first in range(0, len(groups), NARROW):
        block = groups[first : first + NARROW]
        for total in range(3 * (counts - 1), -1, -1):  # a bust leads to more busts in a row
            for layer in range(counts**3):
                busts = layer // counts**2, layer // counts % counts, layer % counts
                if sum(busts) != total:
                    continue
                for turn in range(2, -1, -1):  # so that two of the busts lead to a fresh result
                    _sweep(context, buffers[turn], block, turn, busts, carrying())
                    starts = context.trio.starts[_layer(terms, turn, busts)]
                    for lane in range(len(block)):
                        scores = _rotated(block, lane, turn)
                        # Three equal scores are one position, which all must play alike.
                        if terms.has_seats or min(scores) < max(scores):
                            starts[scores][0] = buffers[turn].roll[0, -1, OWN, lane]
                            starts[scores][1] = buffers[turn].roll[0, -1, NEXT, lane]
                for lane in range(len(block)):
                    misses[first + lane] = _close_loop(context, buffers, block, lane, busts)


def measure_gains(context: Context, buffers: TurnBuffers, groups: Integers, gains: Floats) -> None:
    """Fill in the most that a player could gain on the tables in one turn of each group.

    That takes only the mover's column, and so a fraction of the time of playing the group again.
    """
    terms, trio = context.terms, context.trio
    for first in range(0, len(groups), LANES):
        block = groups[first : first + LANES]
        for turn in range(3):
            roll = buffers[turn].roll
            layer = _layer(terms, turn, NO_BUSTS)
            last_pot = _sweep(context, buffers[turn], block, turn, NO_BUSTS, single())
            for lane in range(len(block)):
                scores = _rotated(block, lane, turn)
                fresh = roll[0, -1, OWN, lane]
                gain = fresh - trio.starts[layer][scores][0]
                for passed in range(1, 1 + min(scores[2], referee.most_passed(terms, scores[0]))):
                    offers = trio.offers[_offer(terms, layer, scores, passed)]
                    for stage in range(len(offers)):
                        best = max(roll[min(passed, last_pot), stage, OWN, lane], fresh)
                        gain = max(gain, best - (offers[stage, 0] + 0.51) / RESOLUTION)
                gains[first + lane] = max(gains[first + lane], gain)


def play_chase(
    context: Context, buffers: Buffers, seat: int, groups: Integers, found: Floats
) -> None:
    """Fill in what a seat's turn of each group comes to, in a final round that repeats."""
    for first in range(0, len(groups), NARROW):
        block = groups[first : first + NARROW]
        _sweep(context, buffers, block, seat, NO_BUSTS, carrying())
        for lane in range(len(block)):
            found[first + lane, 0] = buffers.roll[0, -1, OWN, lane]
            found[first + lane, 1] = buffers.roll[0, -1, NEXT, lane]


@inlined
def _last_pot(context: Context, scores: Three) -> int:
    need = max(referee.pot_to_go_out(context.terms, scores[0]), max(scores) - scores[0])
    return need + context.beyond


@helper
def _sweep(
    context: Context, buffers: Buffers, block: Integers, turn: int, busts: Three, zero: Value
) -> int:
    """Solve one rotation of each group by what the tables now say, and return its last pot."""
    terms = context.terms
    trio = context.trio
    bank = buffers.bank
    seat = _seat(terms, turn + 1)
    layer = _layer(terms, turn + 1, (busts[1], busts[2], 0))
    last_pot = 0
    for lane in range(len(block)):
        last_pot = max(last_pot, _last_pot(context, _rotated(block, lane, turn)))

    for lane in range(bank.shape[3]):
        score, second, third = scores = _rotated(block, lane, turn)
        is_chasing = referee.is_out(terms, max(scores))
        for ending in range(WIN + 1):
            left, count = referee.after_bust(terms, score, busts[0], ending == FLOOD)
            if ending == WIN:
                after = 0.0, 0.0
            elif is_chasing or (ending == BUST and (count > 0 or not referee.has_streak(terms))):
                after = _chances(terms, trio, layer + count, seat, (second, third, left), (0, 0))
            else:
                guesses = context.guesses[layer + count, second, third]
                guess = guesses[min(left, len(guesses) - 1)]
                after = guess[0], guess[1]
            buffers.stakes[ending, OWN, lane] = 1 - after[0] - after[1]
            if not is_single(zero):
                buffers.stakes[ending, NEXT, lane] = after[0]
                buffers.stakes[ending, BUSTING, lane] = ending == BUST

        # Most banks under most rules are just a row of `starts`, which is much quicker to read.
        plain = 0
        is_special = is_chasing or terms.piggyback_on_board or terms.exact_finish
        if bank.shape[1] == 1 and not is_special:
            plain = terms.target - score
            least = referee.least_bank(terms, score)
            row = trio.starts[layer, second, third, score:]
            for pot in range(np.uintp(plain)):
                own = 1 - row[pot, 0] - row[pot, 1]
                bank[pot, 0, OWN, lane] = own if np.intp(pot) >= least else ILLEGAL
                if not is_single(zero):
                    bank[pot, 0, NEXT, lane] = row[pot, 0]
        own_last_pot = _last_pot(context, scores)  # so that no lane depends on the others
        for pot in range(plain, last_pot + 1):
            for stage in range(bank.shape[1]):
                if terms.piggyback_on_board or (pot <= own_last_pot and not stage):
                    offer = pot, buffers.plan.passes[stage]
                    after = _chances(terms, trio, layer, seat, (second, third, score + pot), offer)
                own = if_legal(terms, buffers.plan, score, (pot, stage), 1 - after[0] - after[1])
                bank[pot, stage, OWN, lane] = own
                if not is_single(zero):
                    bank[pot, stage, NEXT, lane] = after[0]
    sweep_to(buffers, last_pot, zero)
    return last_pot


@inlined
def _close_loop(
    context: Context, buffers: TurnBuffers, block: Integers, lane: int, busts: Three
) -> float:
    """Write down a lane's starts and offers as its moves make them, and return the guess's miss.

    With its moves fixed, a turn is linear in what its bust is worth. Three busts in a row lead back
    to the first turn, whose guess is therefore off by its own miss over the chance of any bank.
    """
    terms, trio = context.terms, context.trio
    stakes = buffers[2].stakes[BUST]
    guess = start = stakes[NEXT, lane], 1 - stakes[OWN, lane] - stakes[NEXT, lane]
    busting = 1.0
    for turn in range(2, -1, -1):
        fresh = buffers[turn].roll[0, -1]
        start = _shifted(fresh, lane, _shifts(buffers[turn], lane, start))
        busting *= fresh[BUSTING, lane]
    scale = 1 / max(1 - busting, 1e-9)  # where nobody can bank, the guess stands
    start = guess[0] + (start[0] - guess[0]) * scale, guess[1] + (start[1] - guess[1]) * scale

    miss = 0.0
    for turn in range(2, -1, -1):
        roll = buffers[turn].roll
        scores = _rotated(block, lane, turn)
        fresh = roll[0, -1]
        layer = _layer(terms, turn, busts)
        # With a streak, a bust leads to another layer and there is no loop.
        shifts = (0.0, 0.0) if referee.has_streak(terms) else _shifts(buffers[turn], lane, start)
        miss = max(miss, abs(shifts[0]), abs(shifts[1]))
        start = _shifted(fresh, lane, shifts)
        trio.starts[layer][scores][0], trio.starts[layer][scores][1] = start
        most = 0 if busts[2] else min(scores[2], referee.most_passed(terms, scores[0]))
        for passed in range(1, most + 1):
            offers = trio.offers[_offer(terms, layer, scores, passed)]
            for stage in range(len(offers)):
                taken = roll[min(passed, _last_pot(context, scores)), stage]
                best = taken if taken[OWN, lane] > fresh[OWN, lane] else fresh
                own, later = _shifted(best, lane, shifts)
                offers[stage, 0] = min(max(own, 0.0), 1.0) * RESOLUTION + 0.5
                offers[stage, 1] = min(max(later, 0.0), 1.0) * RESOLUTION + 0.5
    return miss


@inlined
def _shifts(buffers: Buffers, lane: int, after: Two) -> Two:
    """Return how much more a bust is worth than a sweep took it to be, given the start after it."""
    stakes = buffers.stakes[BUST]
    return 1 - after[0] - after[1] - stakes[OWN, lane], after[0] - stakes[NEXT, lane]


@inlined
def _shifted(rolled: Floats, lane: int, shifts: Two) -> Two:
    busting = rolled[BUSTING, lane]
    return rolled[OWN, lane] + busting * shifts[0], rolled[NEXT, lane] + busting * shifts[1]
