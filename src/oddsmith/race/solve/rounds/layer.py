"""Layers, each with two players' chances in one turn, and the kernels that solve the turn before.

Chances are indexed by the mover's lead and by the level, which is the lower of the two scores. Each
has a lower and an upper bound, called its sides. A chance never falls as the lead grows. So a layer
holds leads only up to a horizon in each direction, and at each end the outer bound is that of an
unlimited lead. Its top level stands for all higher ones.
"""

from typing import NamedTuple

from oddsmith.kernels.compiling import helper, inlined
from oddsmith.kernels.lanes import LANES, load, spread, store
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.turn.bounded import HIGH, LOW
from oddsmith.turn.plan import Floats, Integers
from oddsmith.turn.sweep import BIAS, BUST, FLOOD, IDLE, ILLEGAL, WIN, Buffers, single, sweep_to

FAR = 1 << 44  # a lead or a score that nothing in a game can make up for
_LARGEST_POT = 1 << 60


class RoundLayer(NamedTuple):
    """Bounds on the chance of a mover who is about to roll.

    `chances` are by side, the mover's busts, the other's, level, pot, stage and lead. The only pot
    is 0 and the only stage is the start, unless the mover could piggyback on others.
    """

    chances: Floats
    rows: Floats  # by level: its row, which is fractional where two rows are interpolated
    least_lead: int


class Batch(NamedTuple):
    """Standings (pairs of scores) with the same turn and busts, and the side to solve for them."""

    side: int
    busts: int
    their_busts: int
    scores: Integers
    theirs: Integers
    first_pots: Integers


class Sweeper(NamedTuple):
    """What one seat's turns are solved with."""

    terms: Terms
    reach: Floats  # the best chance of gathering each amount, down to one that may be ignored
    offers: Integers  # by stage: the stage of a layer that a bank from there passes on
    buffers: Buffers


class Results(NamedTuple):
    """Where a batch's values go, by pot, one of `stages` and standing."""

    stages: Integers
    roll: Floats
    bank: Floats  # this may have fewer pots than `roll`
    sure_pots: int  # how many pots must be as precise as the start of the turn


def look_up(layer: RoundLayer, batch: Batch, found: Floats) -> None:
    """Fill in the movers' chances with fresh dice."""
    chances = layer.chances[batch.side, batch.busts, batch.their_busts]
    for n in range(len(found)):
        found[n] = _fresh(layer, chances, batch.scores[n], batch.theirs[n])


def solve_batch(
    sweeper: Sweeper, later: RoundLayer, batch: Batch, start: int, end: int, results: Results
) -> None:
    """Solve the standings from `start` up to `end`, given the layer of the next turn."""
    buffers = sweeper.buffers
    buffers.stakes[BIAS] = -1.0 if batch.side == LOW else 1.0
    buffers.stakes[WIN] = 1.0
    for first in range(start, end, LANES):
        lanes = min(LANES, end - first)
        for lane in range(LANES):
            buffers.stakes[IDLE, lane] = lane >= lanes
        _fill_losses(sweeper, later, batch, first, lanes)
        if later.chances.shape[4] > 1:
            last_pot = len(sweeper.reach) + results.sure_pots
            _fill_piggybacked(sweeper, later, batch, first, lanes, last_pot)
        else:
            last_pot = _fill_banks(sweeper, later, batch, first, lanes, results)
        sweep_to(buffers, last_pot, single())
        _copy(buffers.roll, results.stages, results.roll, first, lanes)
        _copy(buffers.bank, results.stages, results.bank, first, lanes)


@helper
def _copy(by_lane: Floats, stages: Integers, into: Floats, first: int, lanes: int) -> None:
    for pot in range(len(into)):
        for kept in range(len(stages)):
            for lane in range(lanes):
                into[pot, kept, first + lane] = by_lane[pot, stages[kept], lane]


@inlined
def _place(layer: RoundLayer, score: int, theirs: int) -> tuple[int, float, int]:
    """Return a standing's row, the share that the next row has in it, and its column."""
    row = layer.rows[max(min(score, theirs, len(layer.rows) - 1), 0)]
    column = max(min(score - theirs - layer.least_lead, layer.chances.shape[6] - 1), 0)
    return int(row), row - int(row), column


@inlined
def _read(chances: Floats, place: tuple[int, float, int], pot: int, stage: int) -> float:
    row, share, column = place
    chance: float = chances[row, pot, stage, column]
    if share:
        chance += share * (chances[row + 1, pot, stage, column] - chance)
    return chance


@inlined
def _fresh(layer: RoundLayer, chances: Floats, score: int, theirs: int) -> float:
    return _read(chances, _place(layer, score, theirs), 0, chances.shape[2] - 1)


@helper
def _fill_losses(sweeper: Sweeper, later: RoundLayer, batch: Batch, first: int, lanes: int) -> None:
    """Fill in the stakes. The opponent's low bound makes the mover's high one."""
    replies = later.chances[1 - batch.side, batch.their_busts]
    for lane in range(lanes):
        score = batch.scores[first + lane]
        theirs = batch.theirs[first + lane]
        for stake in (BUST, FLOOD):
            left_with, busts = referee.after_bust(sweeper.terms, score, batch.busts, stake == FLOOD)
            reply = _fresh(later, replies[busts], theirs, left_with)
            sweeper.buffers.stakes[stake, lane] = 1 - reply


@helper
def _fill_banks(
    sweeper: Sweeper, later: RoundLayer, batch: Batch, first: int, lanes: int, results: Results
) -> int:
    """Fill in the banks, as far as a pot that can stand for every larger one, and return that pot.

    That is where the chance of gathering the pot, times all that more points could add, is within
    the tolerance. For the upper bound, its bank is given the worth of an unlimited pot.
    """
    bank = sweeper.buffers.bank
    reach = sweeper.reach
    replies = later.chances[1 - batch.side, batch.their_busts, 0]
    best = 0.0
    for n in range(first, first + lanes):
        best = max(best, 1 - _fresh(later, replies, batch.theirs[n], _LARGEST_POT))
    last_pot = len(reach) + results.sure_pots
    for pot in range(last_pot + 1):
        worst = 1.0
        for lane in range(lanes):
            score = batch.scores[first + lane]
            theirs = batch.theirs[first + lane]
            banked = batch.first_pots[first + lane] + pot
            worth = 1 - _fresh(later, replies, theirs, score + banked)
            if banked < referee.least_bank(sweeper.terms, score):
                worth = ILLEGAL
            bank[pot, 0, lane] = worth
            worst = min(worst, worth)
        _copy_to_stages(sweeper, pot)
        gathered = pot - results.sure_pots
        is_settled = 0 <= gathered < len(reach) and reach[gathered] * (best - worst) < reach[-1]
        if is_settled and pot >= len(results.roll):
            last_pot = pot
            break
    if batch.side == HIGH:
        store(bank, last_pot * bank.shape[1] * LANES, spread(best))
        _copy_to_stages(sweeper, last_pot)
    return last_pot


@inlined
def _copy_to_stages(sweeper: Sweeper, pot: int) -> None:
    """Give the first stage's bank to each stage that may bank."""
    bank = sweeper.buffers.bank
    may_bank = sweeper.buffers.plan.may_bank
    row = pot * len(may_bank) * LANES
    worth = load(bank, row)
    for stage in range(len(may_bank)):
        store(bank, row + stage * LANES, worth if may_bank[stage] else spread(ILLEGAL))


@helper
def _fill_piggybacked(
    sweeper: Sweeper, later: RoundLayer, batch: Batch, first: int, lanes: int, last_pot: int
) -> None:
    """Fill in banks that the opponent may piggyback on.

    Where the layer has no value for piggybacking, it counts as 0 or 1, whichever keeps the bound.
    """
    terms = sweeper.terms
    bank = sweeper.buffers.bank
    replies = later.chances[1 - batch.side, batch.their_busts, 0]
    may_bank = sweeper.buffers.plan.may_bank
    unknown = 1.0 if batch.side == LOW else 0.0
    for pot in range(last_pot + 1):
        for lane in range(lanes):
            score = batch.scores[first + lane]
            theirs = batch.theirs[first + lane]
            banked = batch.first_pots[first + lane] + pot
            is_legal = banked >= referee.least_bank(terms, score)
            if pot == last_pot and batch.side == HIGH:
                banked = _LARGEST_POT
                is_legal = True
            place = _place(later, theirs, score + banked)
            fresh = _read(replies, place, 0, replies.shape[2] - 1)
            is_offered = referee.may_piggyback(terms, theirs)
            is_known = pot < last_pot and banked < replies.shape[1]
            for stage in range(len(may_bank)):
                reply = fresh
                if is_offered and is_known:
                    reply = max(fresh, _read(replies, place, banked, sweeper.offers[stage]))
                elif is_offered:
                    reply = max(fresh, unknown)
                bank[pot, stage, lane] = 1 - reply if is_legal and may_bank[stage] else ILLEGAL
