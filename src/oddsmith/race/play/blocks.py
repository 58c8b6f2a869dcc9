"""Solving blocks of turns, whose seats follow their policies or choose the best reply.

A value has three columns: one seat's chance of winning, the turns still to come, and the chance
that this turn busts. A turn is a straight line in what its bust is worth, with the last column as
its slope. So where busts lead round the table and back, that loop is solved outright.

For the chance of each length, the first two columns are instead one complex number, which each turn
multiplies by a `spin`. Every ending is worth 1, so a value is the mean of the spin to the power of
the turns to come.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.kernels.columns import get, put
from oddsmith.kernels.compiling import helper, inlined
from oddsmith.kernels.lanes import NARROW, prefetch
from oddsmith.race.play import choices
from oddsmith.race.play.choices import BUSTS, FAILED, SCORES, SEAT, Worths
from oddsmith.race.play.follow import BANK, ROLL, WIDTH, Follower, SlotTable, TurnValues, follow
from oddsmith.race.play.policies import SeatedRace
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.race.solve import RESOLUTION
from oddsmith.turn.plan import Floats, Integers
from oddsmith.turn.sweep import BUST, FLOOD, ILLEGAL, OVERSHOT, WIN, Buffers, carrying, sweep_to

WINS, TURNS, BUSTING = range(3)  # the columns of a value
NOBODY = -1  # in place of a seat
_ENDLESS = 1e40  # turns, where nobody ever banks
_BEST_BUST = 1 - 1e-13  # so that one who is sure to win would still rather bank
_MOST_TRIES = 50  # of Newton's method
_AHEAD = 3  # pots by which offers are prefetched


class LinkedTurns(NamedTuple):
    """The turns of a race, and how they lead to each other. See `layout.TURN`."""

    turns: NDArray[Any]
    is_loop: bool  # whether the turns of a block lead to each other by their busts
    changes: NDArray[Any]  # of all the policies
    offer_rows: Integers  # see `_offer`
    offered: Integers  # the stages that can be passed on
    offer_of: Integers  # by stage: which of those a bank passes on
    last_turns: Floats  # see `last_turns`
    # These are by seat and padded, but are otherwise as in `SlotTable`.
    stages: Integers
    tables: Integers
    firsts: Integers
    floods: Floats
    wins: Floats
    has_loops: bool


class PassTables(NamedTuple):
    """The tables of one pass over all the turns, which the threads share."""

    hero: int  # the seat whose chance is carried
    replier: int  # the same if its moves are being chosen, and otherwise `NOBODY`
    tolerance: float  # of what the replier's bust is worth
    starts: Floats  # by turn: `WINS` and `TURNS` with fresh dice; then guesses and endings
    earlier: Floats  # the same, before this pass
    offers: Floats  # the same, for a player who is offered a pot and a stage
    reply: Worths  # the replier's table, which has a bank for each stage if there are `offers`
    spin: complex = 0j  # or 0 for the usual columns


class BlockArrays(NamedTuple):
    """The working arrays of one thread. The first four go by seat."""

    stakes: Floats
    values: Floats
    takes: Floats
    shifts: Floats  # by column and lane: how much more a bust is worth than its stake
    follower: Follower
    buffers: Buffers  # for the replier, whose stakes, banks and rolls it shares
    seen: Integers  # the view that a strategy was last asked about


def solve_blocks(
    game: SeatedRace, graph: LinkedTurns, pass_: PassTables, work: BlockArrays, blocks: Integers
) -> bool:
    """Solve turns by block, place in their loop, and lane. Return whether the strategies worked."""
    for block in blocks:
        replying = block[0][:0]
        for keys in block:
            seat = graph.turns[keys[0]].seat
            _fill_stakes(graph, pass_, work.stakes[seat], keys)
            if not _fill_banks(game, graph, pass_, work, keys):
                return False
            if seat == pass_.replier:
                replying = keys
                _strike_out(game.terms, graph, work.buffers, keys)
            else:
                _follow(graph, work, keys)

        # The best reply depends on what its bust is worth, so this is Newton's method.
        for _ in range(_MOST_TRIES):
            if len(replying):
                sweep_to(work.buffers, _top(graph, replying), carrying())
            if graph.is_loop:
                _close_loop(graph, pass_.spin, work)
            if not len(replying) or _is_settled(pass_, work):
                break
        if len(replying):
            _write_reply(graph, pass_, work, replying)
        for keys in block:
            _publish(graph, pass_, work, keys)
    return True


@inlined
def _ending(pass_: PassTables, seat: int, share: float) -> float:
    """Return the first column at the end of a game in which a seat has some share of the win."""
    return 1.0 if pass_.spin != 0 else share if seat == pass_.hero else 1 - share


@inlined
def _a_turn_before(spin: complex, wins: float, turns: float) -> tuple[float, float]:
    if spin == 0:
        return wins, turns + 1
    spun = spin * complex(wins, turns)
    return spun.real, spun.imag


@inlined
def _top(graph: LinkedTurns, keys: Integers) -> int:
    top = 0
    for key in keys:
        top = max(top, graph.turns[key].top)
    return top


@inlined
def _follow(graph: LinkedTurns, work: BlockArrays, keys: Integers) -> None:
    most_passed = 0
    for lane in range(NARROW):
        turn = graph.turns[keys[lane]]
        unread = work.follower.unread[lane]
        unread[0], unread[1] = turn.first_change, turn.end_change
        most_passed = max(most_passed, turn.most_passed)
    seat = graph.turns[keys[0]].seat
    stages = graph.stages[seat]
    chances = graph.floods[seat][:stages], graph.wins[seat][:stages]
    dice = SlotTable(
        graph.tables[seat], graph.firsts[seat][: stages + 1], *chances, graph.has_loops
    )
    turns = TurnValues(work.stakes[seat], work.values[seat], work.takes[seat], most_passed)
    follow(dice, graph.changes, work.follower, turns, _top(graph, keys))


@helper
def _fill_stakes(graph: LinkedTurns, pass_: PassTables, stakes: Floats, keys: Integers) -> None:
    """Fill in what a bust, a flood and an outright win are worth."""
    for lane in range(NARROW):
        turn = graph.turns[keys[lane]]
        for column in (WINS, TURNS):
            bust = 0.0 if graph.is_loop else pass_.starts[turn.after_bust, column]
            stakes[BUST, column, lane] = bust
            stakes[FLOOD, column, lane] = pass_.starts[turn.after_flood, column]
        stakes[BUST, BUSTING, lane], stakes[FLOOD, BUSTING, lane] = 1.0, 0.0
        stakes[WIN, WINS, lane] = _ending(pass_, turn.seat, 1.0)
        if graph.is_loop and turn.seat == pass_.replier:
            # Start from the last pass, moved as far as the least bank has moved since.
            bust = pass_.earlier[turn.after_bust, WINS]
            near = turn.after_bust + 1
            if near <= turn.last_bank:
                bust += pass_.starts[near, WINS] - pass_.earlier[near, WINS]
            stakes[BUST, WINS, lane] = min(max(bust, 0.0), _BEST_BUST)
        if turn.after_flood == turn.after_bust:
            for column in (WINS, TURNS, BUSTING):
                stakes[FLOOD, column, lane] = stakes[BUST, column, lane]


@inlined
def _offer(graph: LinkedTurns, turn: Any, passed: int) -> int:
    """Return where in `offers` the values start of a turn that is offered a pot."""
    place = graph.offer_rows[np.uintp(turn.offer_row), np.uintp(passed)] + turn.offer_place
    return int(2 * len(graph.offered) * place)


@inlined
def _put(values: Floats, place: int, wins: float, turns: float) -> None:
    values[np.uintp(place)], values[np.uintp(place + NARROW)] = wins, turns


@helper
def _fill_banks(
    game: SeatedRace, graph: LinkedTurns, pass_: PassTables, work: BlockArrays, keys: Integers
) -> bool:
    """Fill in what each bank is worth, legal or not. Return whether the strategies worked."""
    terms = game.terms
    seat = graph.turns[keys[0]].seat
    stages = graph.stages[seat]
    banks = work.values[seat, BANK]
    offers = pass_.offers
    wins_at_once = referee.wins_at_once(terms, seat, len(graph.stages))
    has_piggyback = len(graph.offered) > 0
    filled = stages if has_piggyback else 1  # otherwise the stage makes no difference
    for pot in range(1, _top(graph, keys) + 1):
        row = pot * stages * WIDTH
        for lane in range(NARROW):
            turn = graph.turns[np.uintp(keys[lane])]
            banked = min(pot, turn.last_pot)
            wins = _ending(pass_, seat, 1.0)
            turns = 0.0
            if not referee.is_out(terms, turn.score + banked):
                key = np.uintp(min(max(turn.banks + banked, 0), turn.last_bank))
                if has_piggyback and banked <= graph.turns[key].most_passed:
                    offer = _offer(graph, graph.turns[key], banked)
                    for stage in range(stages):
                        at = np.uintp(offer + 2 * graph.offer_of[stage])
                        _put(
                            banks, row + stage * WIDTH + lane, offers[at], offers[at + np.uintp(1)]
                        )
                    if turn.banks + banked + _AHEAD <= turn.last_bank:
                        later = graph.turns[np.uintp(turn.banks + banked + _AHEAD)]
                        prefetch(
                            offers, _offer(graph, later, min(banked + _AHEAD, later.most_passed))
                        )
                    continue
                wins, turns = pass_.starts[key, WINS], pass_.starts[key, TURNS]
            elif not wins_at_once:
                if not _go_out(game, graph, pass_, work.seen, turn, banked, banks[row + lane :]):
                    return False
                continue
            for stage in range(filled):
                _put(banks, row + stage * WIDTH + lane, wins, turns)
        for stage in range(filled, stages):
            put(banks, row + stage * WIDTH, get(banks, row, carrying()))
    return True


@inlined
def _go_out(
    game: SeatedRace,
    graph: LinkedTurns,
    pass_: PassTables,
    view: Integers,
    turn: Any,
    pot: int,
    banks: Floats,
) -> bool:
    """Fill in a lane's banks of a pot that starts a final round. Return as `_fill_banks` does."""
    terms, rolls, seats, _ = game
    seat = 1 - turn.seat
    table = graph.last_turns[1 - turn.seat]
    short = referee.least_bank(terms, turn.their_score)
    behind = turn.score + pot - turn.their_score
    last = table.shape[1] - 1
    fresh, turns = table[short, min(behind + 1, last), graph.stages[seat] - 1]
    if not referee.may_piggyback(terms, turn.their_score):
        wins, length = _a_turn_before(pass_.spin, _ending(pass_, seat, fresh), turns)
        for stage in range(len(graph.offer_of) or 1):
            _put(banks, stage * WIDTH, wins, length)
        return True
    view[SEAT], view[SCORES], view[SCORES + 1] = seat, turn.their_score, turn.score + pot
    view[BUSTS] = turn.their_busts
    theirs = choices.turn_of(terms, seats, seat, seats.kinds[seat], view)
    taken = table[max(short - pot, 0), min(max(behind + 1 - pot, 0), last)]
    for stage in range(len(graph.offer_of)):
        halves = choices.takes(terms, rolls, seats, theirs, view, pot, rolls.passes[stage])
        if halves == FAILED:
            return False
        share = fresh + (taken[rolls.passes[stage], WINS] - fresh) * halves / 2
        wins, length = _a_turn_before(pass_.spin, _ending(pass_, seat, share), turns)
        _put(banks, stage * WIDTH, wins, length)
    return True


@helper
def _strike_out(terms: Terms, graph: LinkedTurns, buffers: Buffers, keys: Integers) -> None:
    """Mark the replier's banks that are not legal."""
    may_bank = buffers.plan.may_bank
    is_plain = not terms.exact_finish
    for stage in range(len(may_bank)):
        for lane in range(NARROW):
            score = graph.turns[keys[lane]].score
            end = _top(graph, keys) + 1
            if is_plain and may_bank[stage]:
                end = min(end, referee.least_bank(terms, score))
            for pot in range(end):
                if not referee.may_bank(terms, score, pot, not may_bank[stage]):
                    is_past = pot > referee.most_pot(terms, score)
                    buffers.bank[pot, stage, WINS, lane] = OVERSHOT if is_past else ILLEGAL


@helper
def _close_loop(graph: LinkedTurns, spin: complex, work: BlockArrays) -> None:
    """Find how far each seat's bust is from its stake, given that it is the next seat's start."""
    players = len(graph.stages)
    for seat in range(players):
        for lane in range(NARROW):
            shift = 0j
            carried = 1 + 0j
            for step in range(players):
                this = (seat + step) % players
                later = (seat + step + 1) % players
                fresh = work.values[later, ROLL][(graph.stages[later] - 1) * WIDTH + lane :]
                wins, turns = _a_turn_before(spin, fresh[0], fresh[NARROW])
                stakes = work.stakes[this, BUST]
                shift += carried * complex(wins - stakes[WINS, lane], turns - stakes[TURNS, lane])
                carried *= fresh[BUSTING * NARROW] * (spin if spin != 0 else 1 + 0j)
            if carried.real >= 1 - 1e-13:
                shift = complex(-work.stakes[seat, BUST, WINS, lane], _ENDLESS)
            else:
                shift *= (1 - carried).conjugate() * (1 / abs(1 - carried) ** 2)
            work.shifts[seat, WINS, lane], work.shifts[seat, TURNS, lane] = shift.real, shift.imag


@inlined
def _is_settled(pass_: PassTables, work: BlockArrays) -> bool:
    """Return whether the replier's busts were near enough to their stakes. If not, move those."""
    shifts = work.shifts[pass_.replier, WINS]
    stakes = work.stakes[pass_.replier]
    miss = 0.0
    for lane in range(NARROW):
        miss = max(miss, abs(shifts[lane]))
    if miss <= pass_.tolerance:
        return True
    for lane in range(NARROW):
        stakes[BUST, WINS, lane] = min(stakes[BUST, WINS, lane] + shifts[lane], _BEST_BUST)
        if stakes[FLOOD, BUSTING, lane]:
            stakes[FLOOD, WINS, lane] = stakes[BUST, WINS, lane]
    return False


@helper
def _write_reply(graph: LinkedTurns, pass_: PassTables, work: BlockArrays, keys: Integers) -> None:
    """Write the replier's table, and note which offers it takes."""
    buffers = work.buffers
    stages = graph.stages[pass_.replier]
    takes = work.takes[pass_.replier]
    first_bank = 0
    bank_count = len(graph.offer_of) or 1
    while not (
        len(graph.offer_of) or buffers.plan.may_bank[first_bank] or first_bank + 1 == stages
    ):
        first_bank += 1
    for lane in range(NARROW):
        turn = graph.turns[keys[lane]]
        at = turn.place
        fresh = buffers.roll[0, stages - 1, WINS, lane]
        for pot in range(turn.last_pot + 1):
            for part, first, count in (
                (buffers.roll, 0, stages),
                (buffers.bank, first_bank, bank_count),
            ):
                for stage in range(count):
                    chance = part[np.uintp(pot), np.uintp(first + stage), WINS, np.uintp(lane)]
                    pass_.reply[np.uintp(at + stage)] = (
                        min(max(chance, 0.0), 1.0) * RESOLUTION + 0.5
                    )
                at += count
        for pot in range(min(turn.most_passed, _top(graph, keys)) + 1):
            for stage in graph.offered:
                is_better = buffers.roll[pot, stage, WINS, lane] > fresh
                takes[(pot * stages + stage) * NARROW + lane] = is_better


@helper
def _publish(graph: LinkedTurns, pass_: PassTables, work: BlockArrays, keys: Integers) -> None:
    """Write the starts of solved turns, and what they make of each offer."""
    seat = graph.turns[keys[0]].seat
    top = _top(graph, keys)
    most = 0
    stages = graph.stages[seat]
    rolls = work.values[seat, ROLL]
    shifts = work.shifts[seat]
    for lane in range(NARROW):
        start = pass_.starts[keys[lane]]
        start[WINS], start[TURNS] = _shifted(pass_.spin, rolls, (stages - 1) * WIDTH, shifts, lane)
        most = max(most, graph.turns[keys[lane]].most_passed)
    for passed in range(1, most + 1):
        row = min(passed, top) * stages
        for lane in range(NARROW):
            turn = graph.turns[np.uintp(keys[lane])]
            start = pass_.starts[np.uintp(keys[lane])]
            if passed > turn.most_passed:
                continue
            prefetch(pass_.offers, _offer(graph, turn, min(passed + _AHEAD, turn.most_passed)))
            at = _offer(graph, turn, passed)
            fresh_wins = start[WINS]
            fresh_turns = start[TURNS]
            for stage in graph.offered:
                wins, turns = _shifted(pass_.spin, rolls, (row + stage) * WIDTH, shifts, lane)
                takes = work.takes[seat, np.uintp((row + stage) * NARROW + lane)]
                pass_.offers[np.uintp(at)] = fresh_wins * (1 - takes) + wins * takes
                pass_.offers[np.uintp(at + 1)] = fresh_turns * (1 - takes) + turns * takes
                at += 2


@inlined
def _shifted(
    spin: complex, rolls: Floats, place: int, shifts: Floats, lane: int
) -> tuple[float, float]:
    """Return a lane's `WINS` and `TURNS`, with what its bust is truly worth and this turn."""
    busting = rolls[np.uintp(place + BUSTING * NARROW + lane)]
    wins = rolls[np.uintp(place + lane)] + busting * shifts[WINS, np.uintp(lane)]
    turns = rolls[np.uintp(place + NARROW + lane)] + busting * shifts[TURNS, np.uintp(lane)]
    return _a_turn_before(spin, wins, turns)
