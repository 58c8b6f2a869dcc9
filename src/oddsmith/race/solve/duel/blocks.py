"""A block: the turns of several pairs of scores with the same sum, one in each vector lane.

This is where the referee's rules become what each bank is worth. Lane `n` of a block is the mover's
score `first_score + n` against `diagonal - first_score - n`.

The sum is called the diagonal. A block sweeps only so many pots. A lane is steady if all larger
pots are worth the same, so that one extra row, solved with keeps that score nothing, stands for
them all.

With a final round the pot has no upper bound. Advice still answers for any pot, because a block is
swept up to one beyond which the values are known: see `pots_needed`. Where the opponent's chance of
overtaking is less than what the safest roll risks, the mover banks every hand that can bust, and
the value depends only on the lead.
"""

from typing import NamedTuple

import numpy as np

from oddsmith.kernels.compiling import helper, inlined
from oddsmith.kernels.lanes import LANES, Lanes, load, maximum, minimum, spread, store, where
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.race.solve.last_turn import LastTurn
from oddsmith.turn.plan import Floats, Integers, Plan, for_start_only, with_one_bank
from oddsmith.turn.sweep import (
    BUST,
    FLOOD,
    IDLE,
    ILLEGAL,
    OVERSHOT,
    STAKES,
    WIN,
    aligned,
    is_ordered_from,
    plans_for,
    single,
    sweep_below,
)
from oddsmith.turn.table import TurnTable

LEAST, OUT, STEADY = range(3)  # the rows of `BlockWorkspace.limits`
FILLED, IS_ORDERED = range(2)  # the entries of `BlockWorkspace.state`


class Mover(NamedTuple):
    """What the kernels know of a race, as one seat plays it."""

    terms: Terms
    plan: Plan
    steady_plan: Plan  # the same rolls with no points, for the steady row
    passes: Integers  # by column of `bank`: the stage passed on, or -1 if it may not bank
    least_risk: float  # the least chance of losing the pot, among stages that can
    banks_large_pots: bool
    holds: Floats  # see `LastTurn`
    overtakes: Floats  # the opponent's table: see `LastTurn`


class Block(NamedTuple):
    """Which pairs of scores a block holds. Lanes out of range are idle."""

    diagonal: int
    first_score: int
    first_lane: int
    end_lane: int
    seat: int  # the seat of the player who is to move


class BlockWorkspace(NamedTuple):
    """The arrays that `turn.sweep` needs for one block, flat since seats can differ in stages."""

    stakes: Floats
    bank: Floats
    worth: Floats
    steady: Floats  # the `worth` of the steady row
    limits: Floats  # by lane: the least pot to bank, the least to go out, and 1 if it is steady
    state: Integers  # the pots for which `fill_ends` was run, and what `is_ordered_from` said


@inlined
def place_of(mover: Mover, pot: int, stage: int) -> int:
    """Return where the lanes of a pot and a stage start, among the rolls."""
    return (pot * len(mover.plan.busts) + stage) * LANES


@inlined
def start_of(mover: Mover) -> int:
    """Return where the lanes of pot 0 and the first stage of a turn start, among the rolls."""
    return place_of(mover, 1, -1)


@inlined
def bank_place(mover: Mover, pot: int, column: int) -> int:
    """Return where the lanes of a pot and a column start, among the banks."""
    return (pot * len(mover.passes) + column) * LANES


@helper
def pots_needed(mover: Mover, block: Block, stakes: Floats, safety: float) -> int:
    """Return a pot from which on the worth of every lane is known without sweeping.

    Against an opponent who may piggyback, that is where they always will, so the pot stops
    mattering. Otherwise it is where banking risks less than the safest roll does or, if large pots
    are not simply banked, where the opponent's chance stops falling. A `safety` below 1 leaves room
    for the stakes to change.
    """
    terms = mover.terms
    overtakes = mover.overtakes[-1]
    pots = 1
    last = len(overtakes) - 1
    for lane in range(block.first_lane, block.end_lane):
        score = block.first_score + lane
        opponent = block.diagonal - score
        pots = max(pots, referee.pot_to_go_out(terms, score) + terms.exact_finish)
        if referee.wins_at_once(terms, block.seat, 2):
            continue
        if referee.may_piggyback(terms, opponent):
            enough = 1.0
            for chance in overtakes[min(max(score + 1 - opponent, 0), last)]:
                enough = min(enough, chance)
        elif not mover.banks_large_pots:
            enough = -1.0
        else:
            enough = mover.least_risk * (1 - max(stakes[BUST, lane], stakes[FLOOD, lane])) * safety
        low, need = 0, last  # bisect for the least need that the opponent meets seldom enough
        while low < need:
            half = (low + need) // 2
            low, need = (low, half) if overtakes[half, -1] <= enough else (half + 1, need)
        need = max(need, referee.least_bank(terms, opponent) + terms.split_ties, terms.far_lead + 1)
        pots = max(pots, need + opponent - score - 1)
    return pots


@inlined
def set_bank(mover: Mover, work: BlockWorkspace, pot: int, column: int, worth: Lanes) -> None:
    """Set what a bank is worth, in the lanes where it is legal and short of the target."""
    here = spread(float(pot))
    at = bank_place(mover, pot, column)
    room = minimum(
        here - load(work.limits, LEAST * LANES) + spread(1.0), load(work.limits, OUT * LANES) - here
    )
    if mover.passes[column] >= 0:
        store(work.bank, at, where(maximum(room, spread(0.0)), worth, load(work.bank, at)))


@helper
def fill_ends(mover: Mover, block: Block, pots: int, work: BlockWorkspace) -> None:
    """Fill in all that depends on no other turn: illegal banks, going out, and unswept pots."""
    terms, plan = mover.terms, mover.plan
    for column in range(len(mover.passes)):
        for pot in range(pots + 1 if mover.passes[column] < 0 else referee.least_bank(terms, 0)):
            store(work.bank, bank_place(mover, min(pot, pots), column), spread(ILLEGAL))
    is_final = referee.wins_at_once(terms, block.seat, 2)
    is_held = False
    for lane in range(LANES):
        is_idle = not block.first_lane <= lane < block.end_lane
        work.stakes[IDLE, lane] = work.limits[STEADY, lane] = is_idle
        if not is_idle:
            _fill_going_out(mover, block, lane, pots, work)
            is_held |= not work.limits[STEADY, lane]

    first = plan.spare_rows + pots
    end = plan.spare_rows + pots + plan.points[-1]
    if is_final:
        for at in range(place_of(mover, first, 0), place_of(mover, end, 0) * is_held, LANES):
            store(work.worth, at, spread(OVERSHOT if terms.exact_finish else 1.0))
    for lane in range(block.first_lane, block.first_lane if is_final else block.end_lane):
        score = block.first_score + lane
        for row in range(first, first if work.limits[STEADY, lane] else end):
            need = referee.pot_to_overtake(
                terms, block.diagonal - score, score + row - plan.spare_rows
            )
            holds = mover.holds[min(need, len(mover.holds) - 1)]
            at = place_of(mover, row, 0) + lane
            for stage in range(np.uintp(len(holds))):
                work.worth[np.uintp(at + stage * LANES)] = holds[stage]
    work.state[FILLED], work.state[IS_ORDERED] = pots, -1


@inlined
def _fill_going_out(mover: Mover, block: Block, lane: int, pots: int, work: BlockWorkspace) -> None:
    """Fill in one lane's limits, and its banks from the target on."""
    terms = mover.terms
    overtakes = mover.overtakes
    last = mover.overtakes.shape[1] - 1
    score = block.first_score + lane
    opponent = block.diagonal - score
    is_final = referee.wins_at_once(terms, block.seat, 2)
    takes = referee.may_piggyback(terms, opponent)
    out = max(min(referee.pot_to_go_out(terms, score), referee.most_bank(terms, score) + 1), 0)
    work.limits[LEAST, lane], work.limits[OUT, lane] = referee.least_bank(terms, score), out
    work.limits[STEADY, lane] = (takes or not mover.banks_large_pots) and not terms.exact_finish
    for pot in range(out, pots + 1):
        table, row = referee.last_place(terms, opponent, max(score + pot, opponent), 0)
        fresh = overtakes[table, min(row, last), -1]
        if takes:
            table, row = referee.last_place(terms, opponent, score + pot, pot)
        taking = overtakes[table, min(row, last)]
        is_legal = referee.may_bank(terms, score, pot, False)
        at = bank_place(mover, pot, 0) + lane
        refused = OVERSHOT if pot > referee.most_pot(terms, score) else ILLEGAL
        for column, passed in enumerate(mover.passes):
            worth = 1.0 if is_final else 1 - max(fresh, taking[passed] if takes else 0.0)
            may_bank = is_legal and (passed >= 0 or pot == referee.most_pot(terms, score))
            work.bank[np.uintp(at + column * LANES)] = worth if may_bank else refused


@helper
def has_steady_row(mover: Mover) -> bool:
    """Return whether, against some opponent, one row stands for all the pots past the sweep."""
    is_taken = referee.has_piggyback(mover.terms)
    return (is_taken or not mover.banks_large_pots) and not mover.terms.exact_finish


@helper
def play(mover: Mover, pots: int, work: BlockWorkspace, roll: Floats) -> None:
    """Solve the turn for the stakes and the banks that have been filled in."""
    plan = mover.plan
    stakes = work.stakes
    if has_steady_row(mover):
        # Solve the one row that stands for every pot from `pots` on.
        bank = work.bank[bank_place(mover, pots, 0) :]
        last = roll[place_of(mover, pots, 0) :]
        sweep_below(mover.steady_plan, 1, stakes, bank, last, work.steady, single(), False)
        _fill_steady(mover, pots, work)
    if has_steady_row(mover) or work.state[IS_ORDERED] < 0:
        work.state[IS_ORDERED] = is_ordered_from(plan, pots, stakes, work.worth, single())
    sweep_below(
        plan, pots, stakes, work.bank, roll, work.worth, single(), work.state[IS_ORDERED] > 0
    )


@inlined
def _fill_steady(mover: Mover, pots: int, work: BlockWorkspace) -> None:
    """Copy the steady row to the pots past the sweep, in the lanes that are steady."""
    is_steady = load(work.limits, STEADY * LANES)
    first = mover.plan.spare_rows + pots
    for stage in range(len(mover.plan.busts)):
        steady = load(work.steady, place_of(mover, mover.steady_plan.spare_rows, stage))
        for row in range(first, first + mover.plan.points[-1]):
            at = place_of(mover, row, stage)
            store(work.worth, at, where(is_steady, steady, load(work.worth, at)))


def most_pots(terms: Terms, ends: list[LastTurn]) -> int:
    """Return more pots than any block sweeps."""
    return max(referee.pot_to_go_out(terms, 0), len(ends[0].holds)) + terms.target + 2


def mover_of(terms: Terms, table: TurnTable, ends: list[LastTurn], spares: bool) -> Mover:
    """Return the `Mover` of a seat. `ends` has its own `LastTurn` first and the opponent's last.

    With `spares`, only the values at the starts of turns need be right.
    """
    takes = referee.has_piggyback(terms)
    if table.has_keeps and not (terms.final_round or terms.exact_finish or takes):
        table = table.without_smaller_keeps()  # extra points cannot hurt under these rules
    plan, steady = plans_for(
        table, most_pots(terms, ends), terms.exact_finish, prunes_keeps=not takes
    )
    passes = np.where(plan.may_bank, plan.passes, -1)
    if not takes:
        plan, steady = with_one_bank(plan), with_one_bank(steady)
        passes = -np.arange(plan.bank_columns)
        if spares and not plan.has_loops:
            plan = for_start_only(plan, table)
    risk = table.least_risk
    holds = ends[0].holds
    overtakes = ends[-1].overtakes
    return Mover(terms, plan, steady, passes, risk, table.banks_large_pots, holds, overtakes)


def work_for(movers: tuple[Mover, ...], pots: int) -> BlockWorkspace:
    """Return working arrays for so many pots of any of these movers."""

    def sizes(mover: Mover) -> tuple[int, ...]:
        plan = mover.plan
        rows = plan.spare_rows + pots + plan.points[-1], mover.steady_plan.spare_rows + 1
        return bank_place(mover, pots, 0), *(place_of(mover, count, 0) for count in rows)

    bank, worth, steady = map(aligned, np.max(list(map(sizes, movers)), axis=0))
    stakes = aligned(STAKES, LANES)
    stakes[WIN] = 1
    return BlockWorkspace(stakes, bank, worth, steady, aligned(3, LANES), np.zeros(2, np.int64))
