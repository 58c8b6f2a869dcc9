"""A block: one turn for as many pairs of scores as there are lanes, all with the same sum.

This is where the referee's rules become stakes for the sweep. Lane `n` of a block is the mover's
score `first_score + n` against `diagonal - first_score - n`.
"""

from typing import NamedTuple

from oddsmith.race import referee
from oddsmith.race.referee import Terms
from oddsmith.race.solver.lanes import (
    LANES,
    largest,
    load,
    maximum,
    mirror,
    prefetch,
    spread,
    store,
    where,
)
from oddsmith.race.solver.plan import Floats, Integers, Plan, plan_of
from oddsmith.race.solver.turn import BUST, FLOOD, OVERSHOT, aligned, optimise
from oddsmith.race.turn_table import TurnTable
from oddsmith.store.kernels import helper

for _rule in vars(referee).values():
    if getattr(_rule, "__module__", None) == referee.__name__ and not isinstance(_rule, type):
        helper(_rule)

_AHEAD = 4  # pots by which offers are sent for before they are needed
_NEVER = -1.0  # the worth of a move that is not legal: less than any chance


class Game(NamedTuple):
    """What the kernels know of a race."""

    terms: Terms
    plan: Plan
    steady_plan: Plan  # the same rolls with their points left out
    has_floods: bool
    least_risk: float  # the least chance of losing the pot, among hands that can
    overtakes: Floats  # see `LastTurn`
    holds: Floats
    hot_bust: float  # the chance of a bust while hot dice must be rolled
    hot_flood: float


class Block(NamedTuple):
    """Which pairs of scores a block holds. Lanes out of range compute harmless nonsense."""

    diagonal: int
    first_score: int
    first_lane: int
    end_lane: int


class Bench(NamedTuple):
    """The working arrays of one block: see `optimise`."""

    stakes: Floats
    bank: Floats
    worth: Floats
    steady: Floats  # a `worth` of one row
    takes: Floats  # by lane: not 0 where the player in question may piggyback


class Offers(NamedTuple):
    """The chance of winning by piggybacking, by the amount passed and the banker's earlier score.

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
        for hand in range(len(game.plan.busts)):
            prefetch(offers.chances, offer + hand * ring_width(game.terms, passed))


@helper
def has_piggyback(terms: Terms) -> bool:
    """Return whether anybody may ever piggyback."""
    return terms.piggyback_on_board or terms.piggyback_off_board


@helper
def pots_needed(game: Game, block: Block, stakes: Floats, safety: float) -> int:
    """Return a pot from which on the worth of every lane is known without sweeping.

    Against an opponent who may piggyback, that is where they always will, so the pot stops
    mattering. Otherwise it is where banking risks less than the safest roll does.
    """
    terms, overtakes, pots = game.terms, game.overtakes[-1], 1
    last, full = len(overtakes) - 1, overtakes.shape[1] - 1
    for lane in range(block.first_lane, block.end_lane):
        score = block.first_score + lane
        opponent = block.diagonal - score
        pots = max(pots, referee.pot_to_go_out(terms, score) + terms.exact_finish)
        if not terms.final_round:
            continue
        if referee.may_piggyback(terms, opponent):
            enough = 1.0
            for hand in range(full + 1):
                enough = min(enough, overtakes[min(max(score + 1 - opponent, 0), last), hand])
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
    game: Game, block: Block, pots: int, starts: Floats, offers: Offers, bench: Bench
) -> None:
    """Fill in what each bank is worth, up to and including `pots`, from the opponent's tables."""
    terms, bank, hands = game.terms, bench.bank, len(game.plan.busts)
    score, one = block.first_score, spread(1.0)
    for pot in range(1, terms.target - score - block.first_lane):
        fresh = load(starts[block.diagonal + pot], score + pot + LANES)
        if has_piggyback(terms):
            offer = _offer_place(game, offers, block.diagonal, score, pot)
            _expect_offers(game, offers, block.diagonal, score, pot + _AHEAD)
            for hand in range(hands):
                taken = load(offers.chances, offer + hand * ring_width(terms, pot))
                store(bank, (pot * hands + hand) * LANES, one - maximum(fresh, taken))
        else:
            for hand in range(hands):
                store(bank, (pot * hands + hand) * LANES, one - fresh)
    finish_banks(game, block, pots, bench)


@helper
def finish_banks(game: Game, block: Block, pots: int, bench: Bench) -> None:
    """Strike out the banks that are not legal, and fill in those that reach the target."""
    hands, score = len(game.plan.busts), block.first_score
    if game.terms.forced_hot_dice:
        for pot in range(1, game.terms.target - score - block.first_lane):
            store(bench.bank, (pot * hands + hands - 1) * LANES, spread(_NEVER))
    for lane in range(block.first_lane, block.end_lane):
        _fill_ends(game, score + lane, block.diagonal - score - lane, lane, pots, bench)


@helper
def _fill_ends(game: Game, score: int, opponent: int, lane: int, pots: int, bench: Bench) -> None:
    """Fill in one lane where lanes differ: pots too small to bank, and pots near the target."""
    terms, hands, last = game.terms, len(game.plan.busts), game.overtakes.shape[1] - 1
    bench.takes[lane] = takes = _is_steady(terms, opponent)
    for pot in range(min(referee.least_bank(terms, score), pots + 1)):
        for hand in range(hands):
            bench.bank[pot, hand, lane] = _NEVER
    first = min(referee.pot_to_go_out(terms, score), referee.most_bank(terms, score) + 1)
    for pot in range(max(first, 0), pots + 1):
        need = referee.pot_to_overtake(terms, opponent, score + pot)
        table = int(referee.can_tie(terms, opponent, score + pot))
        fresh = game.overtakes[table, min(need, last), hands - 1]
        for hand in range(hands):
            taken = game.overtakes[table, min(max(need - pot, 0), last), hand] if takes else 0.0
            worth = 1 - max(fresh, taken)
            if not referee.may_bank(terms, score, pot, hand == hands - 1):
                worth = OVERSHOT if pot > referee.most_pot(terms, score) else _NEVER
            bench.bank[pot, hand, lane] = worth
    if not takes:
        _fill_unswept(game, score, opponent, lane, pots, bench)


@helper
def _is_steady(terms: Terms, opponent: int) -> bool:
    """Return whether one row stands for all the pots past the sweep."""
    return referee.may_piggyback(terms, opponent) and not terms.exact_finish


@helper
def _fill_unswept(
    game: Game, score: int, opponent: int, lane: int, pots: int, bench: Bench
) -> None:
    """Fill in the pots past the sweep for a lane that is not steady. Hot dice may risk them."""
    terms, plan, last, full = game.terms, game.plan, len(game.holds) - 1, len(game.plan.busts) - 1
    staked = game.hot_bust * bench.stakes[BUST, lane] + game.hot_flood * bench.stakes[FLOOD, lane]
    for amount in range(len(plan.points)):
        for pot in _unswept(plan, amount, pots):
            need = min(referee.pot_to_overtake(terms, opponent, score + pot), last)
            for hand in range(full + 1):
                worth = game.holds[need, hand] + (staked if hand == full else 0.0)
                bench.worth[plan.spare_rows + pot, hand, lane] = (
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
def play(game: Game, block: Block, pots: int, bench: Bench, roll: Floats) -> None:
    """Solve the turn for the stakes on the bench."""
    for lane in range(block.first_lane, block.end_lane if game.terms.forced_hot_dice else 0):
        if not bench.takes[lane]:
            score = block.first_score + lane
            _fill_unswept(game, score, block.diagonal - score, lane, pots, bench)
    if has_piggyback(game.terms) and not game.terms.exact_finish:
        _fill_steady(game, pots, bench, roll)
    optimise(game.plan, pots, bench.stakes, bench.bank, roll, bench.worth)


@helper
def _fill_steady(game: Game, pots: int, bench: Bench, roll: Floats) -> None:
    """Solve the one row that stands for every pot from `pots` on, where the opponent piggybacks.

    Only the hand matters there. Its worth rises from that of banking until it stops changing.
    """
    hands, bank = len(game.plan.busts), bench.bank[pots:]
    steady = bench.steady[game.steady_plan.spare_rows]
    full = (hands - 1) * LANES
    store(steady, full, load(bank, full))
    while True:
        before = load(steady, full)
        optimise(game.steady_plan, 1, bench.stakes, bank, roll[pots:], bench.steady)
        if largest(load(steady, full) - before) <= 0:
            break

    takes = load(bench.takes, 0)
    for amount in range(len(game.plan.points)):
        for pot in _unswept(game.plan, amount, pots):
            for hand in range(hands):
                place = ((game.plan.spare_rows + pot) * hands + hand) * LANES
                store(
                    bench.worth,
                    place,
                    where(takes, load(steady, hand * LANES), load(bench.worth, place)),
                )


@helper
def make_offers(
    game: Game, block: Block, pots: int, roll: Floats, offers: Offers, bench: Bench
) -> None:
    """Record what piggybacking is worth to these movers, for the bankers on lower diagonals."""
    terms, hands = game.terms, len(game.plan.busts)
    for lane in range(LANES):
        bench.takes[lane] = referee.most_passed(terms, block.first_score + lane)
    most = load(bench.takes, 0)
    banker = block.diagonal - block.first_score - (LANES - 1)  # the last lane's
    for passed in range(1, min(banker + LANES, terms.target)):
        offer = _offer_place(game, offers, block.diagonal - passed, banker - passed, passed)
        takes, later = maximum(most - spread(passed - 1), spread(0.0)), passed + _AHEAD
        _expect_offers(game, offers, block.diagonal - later, banker - later, later)
        for hand in range(hands):
            taken = load(roll, (min(passed, pots) * hands + hand) * LANES)
            store(
                offers.chances,
                offer + hand * ring_width(terms, passed),
                mirror(where(takes, taken, takes)),
            )


def game_of(terms: Terms, table: TurnTable, overtakes: Floats, holds: Floats) -> tuple[Game, int]:
    """Return what the kernels know of a race, and more pots than any block sweeps."""
    most_pots = max(referee.pot_to_go_out(terms, 0), len(holds)) + terms.target + 2
    plans = plan_of(table, most_pots, terms.exact_finish), plan_of(table.worth_only(0), 0)
    hot = (loss[-1] * terms.forced_hot_dice for loss in table.losses(terms.forced_hot_dice))
    return Game(terms, *plans, table.floods, table.least_risk, overtakes, holds, *hot), most_pots


def bench_for(game: Game, pots: int) -> Bench:
    """Return working arrays for so many pots."""
    plan, hands = game.plan, len(game.plan.busts)
    worth = aligned(plan.spare_rows + pots + plan.points[-1], hands)
    steady = aligned(game.steady_plan.spare_rows + 1, hands)
    return Bench(aligned(3), aligned(pots, hands), worth, steady, aligned())
