"""A block: one turn for as many pairs of scores as there are lanes, all with the same sum.

This is where the referee's rules become stakes for the sweep. Lane `n` of a block is the mover's
score `first_score + n` against `diagonal - first_score - n`.
"""

from typing import NamedTuple

from oddsmith.kernels.compiling import helper
from oddsmith.kernels.lanes import LANES, load, maximum, mirror, prefetch, spread, store, where
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.turn.plan import Floats, Integers, Plan
from oddsmith.turn.sweep import (
    BUST,
    FLOOD,
    ILLEGAL,
    OVERSHOT,
    STAKES,
    WIN,
    aligned,
    plans_for,
    single,
    sweep,
)
from oddsmith.turn.table import TurnTable

for _rule in vars(referee).values():
    if getattr(_rule, "__module__", None) == referee.__name__ and not isinstance(_rule, type):
        helper(_rule)

_AHEAD = 4  # pots by which offers are sent for before they are needed


class Game(NamedTuple):
    """What the kernels know of a race."""

    terms: Terms
    plan: Plan
    steady_plan: Plan  # the same rolls with their points left out
    has_floods: bool
    least_risk: float  # the least chance of losing the pot, among stages that can
    overtakes: Floats  # see `LastTurn`
    holds: Floats
    banks_large_pots: bool


class Block(NamedTuple):
    """Which pairs of scores a block holds. Lanes out of range compute harmless nonsense."""

    diagonal: int
    first_score: int
    first_lane: int
    end_lane: int
    seat: int  # the movers'


class BlockBench(NamedTuple):
    """The working arrays of one block: see `sweep`."""

    stakes: Floats
    bank: Floats
    worth: Floats
    steady: Floats  # a `worth` of one row
    takes: Floats  # by lane: not 0 where the player in question may piggyback


class Offers(NamedTuple):
    """The chance of winning by piggyback, by the amount, stage and earlier score of the banker.

    What is written on one diagonal is read `passed` diagonals lower, so each amount has a ring of
    that many diagonals, and `window` more for the threads that run ahead.
    """

    chances: Floats
    rings: Integers  # by amount: where its ring starts
    window: int


@helper
def ring_width(terms: Terms, passed: int) -> int:
    """Return how many scores a row of a ring holds, with room for lanes that overhang its ends."""
    return terms.target - passed + 2 * LANES


@helper
def _offer_place(game: Game, offers: Offers, diagonal: int, score: int, passed: int) -> int:
    """Return where the offers start that a bank from this diagonal and score makes."""
    row = diagonal % (passed + offers.window) * len(game.plan.busts)
    return int(offers.rings[passed] + row * ring_width(game.terms, passed) + score + LANES)


@helper
def _expect_offers(game: Game, offers: Offers, diagonal: int, score: int, passed: int) -> None:
    """Send for offers early: each lies far from the last, where the processor cannot foresee."""
    if passed < game.terms.target:
        offer = _offer_place(game, offers, diagonal, score, passed)
        for stage in range(len(game.plan.busts)):
            prefetch(offers.chances, offer + stage * ring_width(game.terms, passed))


@helper
def has_piggyback(terms: Terms) -> bool:
    """Return whether anybody may ever piggyback."""
    return terms.piggyback_on_board or terms.piggyback_off_board


@helper
def pots_needed(game: Game, block: Block, stakes: Floats, safety: float) -> int:
    """Return a pot from which on the worth of every lane is known without sweeping.

    Against an opponent who may piggyback, that is where they always will, so the pot stops
    mattering. Otherwise it is where banking risks less than the safest roll does or, if large pots
    are not simply banked, where the opponent's chance stops falling.
    """
    terms, overtakes, pots = game.terms, game.overtakes[-1], 1
    last, full = len(overtakes) - 1, overtakes.shape[1] - 1
    for lane in range(block.first_lane, block.end_lane):
        score = block.first_score + lane
        opponent = block.diagonal - score
        pots = max(pots, referee.pot_to_go_out(terms, score) + terms.exact_finish)
        if referee.wins_at_once(terms, block.seat, 2):
            continue
        if referee.may_piggyback(terms, opponent):
            enough = 1.0
            for stage in range(full + 1):
                enough = min(enough, overtakes[min(max(score + 1 - opponent, 0), last), stage])
        elif not game.banks_large_pots:
            enough = -1.0
        else:
            enough = game.least_risk * (1 - max(stakes[BUST, lane], stakes[FLOOD, lane])) * safety
        low, need = 0, last  # bisect for the least need that the opponent meets seldom enough
        while low < need:
            half = (low + need) // 2
            low, need = (low, half) if overtakes[half, full] <= enough else (half + 1, need)
        need = max(need, referee.least_bank(terms, opponent) + terms.split_ties)
        pots = max(pots, need + opponent - score - 1)
    return pots


@helper
def fill_banks(
    game: Game, block: Block, pots: int, starts: Floats, offers: Offers, bench: BlockBench
) -> None:
    """Fill in what each bank is worth, up to and including `pots`, from the opponent's tables."""
    terms, bank, stages = game.terms, bench.bank, len(game.plan.busts)
    score, one = block.first_score, spread(1.0)
    for pot in range(1, terms.target - score - block.first_lane):
        fresh = load(starts[block.diagonal + pot], score + pot + LANES)
        if has_piggyback(terms):
            offer = _offer_place(game, offers, block.diagonal, score, pot)
            _expect_offers(game, offers, block.diagonal, score, pot + _AHEAD)
            for stage in range(stages):
                taken = load(offers.chances, offer + stage * ring_width(terms, pot))
                store(bank, (pot * stages + stage) * LANES, one - maximum(fresh, taken))
        else:
            for stage in range(stages):
                store(bank, (pot * stages + stage) * LANES, one - fresh)
    finish_banks(game, block, pots, bench)


@helper
def finish_banks(game: Game, block: Block, pots: int, bench: BlockBench) -> None:
    """Strike out the banks that are not legal, and fill in those that reach the target."""
    stages, score = len(game.plan.busts), block.first_score
    for stage in range(stages):
        if not game.plan.may_bank[stage]:
            for pot in range(1, game.terms.target - score - block.first_lane):
                store(bench.bank, (pot * stages + stage) * LANES, spread(ILLEGAL))
    for lane in range(block.first_lane, block.end_lane):
        _fill_ends(game, block, lane, pots, bench)


@helper
def _fill_ends(game: Game, block: Block, lane: int, pots: int, bench: BlockBench) -> None:
    """Fill in one lane where lanes differ: pots too small to bank, and pots near the target."""
    terms, stages, last = game.terms, len(game.plan.busts), game.overtakes.shape[1] - 1
    score = block.first_score + lane
    opponent, is_final = block.diagonal - score, referee.wins_at_once(terms, block.seat, 2)
    bench.takes[lane] = is_steady = _is_steady(game, opponent)
    takes = referee.may_piggyback(terms, opponent)
    for pot in range(min(referee.least_bank(terms, score), pots + 1)):
        for stage in range(stages):
            bench.bank[pot, stage, lane] = ILLEGAL
    first = min(referee.pot_to_go_out(terms, score), referee.most_bank(terms, score) + 1)
    for pot in range(max(first, 0), pots + 1):
        need = referee.pot_to_overtake(terms, opponent, score + pot)
        table = referee.last_table(terms, opponent, max(score + pot, opponent))
        fresh = game.overtakes[table, min(need, last), stages - 1]
        for stage in range(stages):
            passed = game.plan.passes[stage]
            taken = game.overtakes[table, min(max(need - pot, 0), last), passed] if takes else 0.0
            worth = 1.0 if is_final else 1 - max(fresh, taken)
            if not referee.may_bank(terms, score, pot, not game.plan.may_bank[stage]):
                worth = OVERSHOT if pot > referee.most_pot(terms, score) else ILLEGAL
            bench.bank[pot, stage, lane] = worth
    if not is_steady:
        _fill_unswept(game, block, lane, pots, bench)


@helper
def _is_steady(game: Game, opponent: int) -> bool:
    """Return whether one row stands for all the pots past the sweep."""
    is_taken = referee.may_piggyback(game.terms, opponent)
    return (is_taken or not game.banks_large_pots) and not game.terms.exact_finish


@helper
def has_steady_row(game: Game) -> bool:
    """Return whether that is so against any opponent."""
    is_taken = has_piggyback(game.terms)
    return (is_taken or not game.banks_large_pots) and not game.terms.exact_finish


@helper
def _fill_unswept(game: Game, block: Block, lane: int, pots: int, bench: BlockBench) -> None:
    """Fill in the pots past the sweep for a lane that is not steady."""
    terms, plan, last, full = game.terms, game.plan, len(game.holds) - 1, len(game.plan.busts) - 1
    score = block.first_score + lane
    opponent, is_final = block.diagonal - score, referee.wins_at_once(terms, block.seat, 2)
    for amount in range(len(plan.points)):
        for pot in _unswept(plan, amount, pots):
            need = min(referee.pot_to_overtake(terms, opponent, score + pot), last)
            for stage in range(full + 1):
                worth = 1.0 if is_final else game.holds[need, stage]
                bench.worth[plan.spare_rows + pot, stage, lane] = (
                    OVERSHOT if terms.exact_finish else worth
                )


@helper
def _unswept(plan: Plan, amount: int, pots: int) -> range:
    """Return the pots past the sweep that one of a plan's amounts can reach and no smaller can.

    One huge combination would make the pots between too many to fill.
    """
    points, smaller = plan.points[amount], plan.points[amount - 1] if amount else 0
    return range(max(pots + smaller, points), pots + points)


@helper
def play(game: Game, pots: int, bench: BlockBench, roll: Floats) -> None:
    """Solve the turn for the stakes on the bench."""
    if has_steady_row(game):
        _fill_steady(game, pots, bench, roll)
    sweep(game.plan, pots, bench.stakes, bench.bank, roll, bench.worth, single())


@helper
def _fill_steady(game: Game, pots: int, bench: BlockBench, roll: Floats) -> None:
    """Solve the one row that stands for every pot from `pots` on, in the lanes that are steady."""
    stages, steady = len(game.plan.busts), bench.steady[game.steady_plan.spare_rows]
    sweep(game.steady_plan, 1, bench.stakes, bench.bank[pots:], roll[pots:], bench.steady, single())
    takes = load(bench.takes, 0)
    for amount in range(len(game.plan.points)):
        for pot in _unswept(game.plan, amount, pots):
            for stage in range(stages):
                place = ((game.plan.spare_rows + pot) * stages + stage) * LANES
                store(
                    bench.worth,
                    place,
                    where(takes, load(steady, stage * LANES), load(bench.worth, place)),
                )


@helper
def make_offers(
    game: Game, block: Block, pots: int, roll: Floats, offers: Offers, bench: BlockBench
) -> None:
    """Record what piggybacking is worth to these movers, for the bankers on lower diagonals."""
    terms, stages = game.terms, len(game.plan.busts)
    for lane in range(LANES):
        bench.takes[lane] = referee.most_passed(terms, block.first_score + lane)
    most = load(bench.takes, 0)
    banker = block.diagonal - block.first_score - (LANES - 1)  # the last lane's
    for passed in range(1, min(banker + LANES, terms.target)):
        offer = _offer_place(game, offers, block.diagonal - passed, banker - passed, passed)
        takes, later = maximum(most - spread(passed - 1), spread(0.0)), passed + _AHEAD
        _expect_offers(game, offers, block.diagonal - later, banker - later, later)
        for stage in range(stages):
            taken = load(roll, (min(passed, pots) * stages + game.plan.passes[stage]) * LANES)
            store(
                offers.chances,
                offer + stage * ring_width(terms, passed),
                mirror(where(takes, taken, takes)),
            )


def game_of(terms: Terms, table: TurnTable, overtakes: Floats, holds: Floats) -> tuple[Game, int]:
    """Return what the kernels know of a race, and more pots than any block sweeps."""
    most_pots = max(referee.pot_to_go_out(terms, 0), len(holds)) + terms.target + 2
    plans = plans_for(table, most_pots, terms.exact_finish)
    game = Game(
        terms, *plans, table.floods, table.least_risk, overtakes, holds, table.banks_large_pots
    )
    return game, most_pots


def bench_for(game: Game, pots: int) -> BlockBench:
    """Return working arrays for so many pots."""
    plan, row = game.plan, (len(game.plan.busts), LANES)
    worth = aligned(plan.spare_rows + pots + plan.points[-1], *row)
    stakes, steady = aligned(STAKES, LANES), aligned(game.steady_plan.spare_rows + 1, *row)
    stakes[WIN] = 1
    return BlockBench(stakes, aligned(pots, *row), worth, steady, aligned(LANES))
