"""Writing a strategy down: for each turn, pot and hand, where its next roll can lead.

Such a *play* lists places in a turn's array of worths, counted from the pot's own row, with their
chances. Millions of positions share a few thousand plays, so each is stored once.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.race import referee
from oddsmith.race.matches.choices import (
    ANY,
    BEST_REPLY,
    BUST,
    BUSTS,
    FAILED,
    RANDOM,
    SCORES,
    Seats,
    Turn,
    banked_share,
    choose,
    legal_moves,
    takes,
    turn_of,
    worth,
)
from oddsmith.race.matches.rolls import HAND, IS_FLOOD, POINTS, Book
from oddsmith.race.referee import Terms
from oddsmith.race.solver.lanes import LANES
from oddsmith.race.solver.plan import INCOMPLETE, Floats, Integers, Plan
from oddsmith.store.kernels import helper, inlined

DONE, FULL, FAULTY = range(3)  # how writing ends
FIRST, LAST_POT, TOP_POT = range(3)  # the columns of `Plays.turns`
PLACE_BITS = 22  # of a rank


class Grid(NamedTuple):
    """A race as evaluation sees it. A turn's key is its seat's, plus its view times the strides."""

    terms: Terms
    book: Book
    plan: Plan
    has_floods: bool
    strides: Integers
    turns_a_seat: int


class Plays(NamedTuple):
    """Every seat's strategy, written down."""

    turns: Integers  # by key: its first entry, the pot that stands for larger ones, the top reached
    entries: NDArray[np.uint32]  # by pot and hand: four times the play, plus the halves of `takes`
    places: NDArray[np.int32]  # at a play's start, how many follow
    chances: Floats  # at a play's start, that of a bust


class Scratch(NamedTuple):
    """The working arrays of one thread."""

    seen: Integers
    moves: Integers
    places: Integers  # a play, before equal places are merged
    chances: Floats
    ranks: Integers  # by pot and hand, after the plan's spare rows: see `rank`
    is_reached: NDArray[np.int8]  # by pot and hand
    known: Integers  # pairs: a play's hash, and the play
    room: Integers  # where this thread's next play goes, where its share ends, and its plays


@inlined
def look(grid: Grid, key: int, players: int, view: Integers) -> int:
    """Fill a view with a turn's scores and busts, and return its seat."""
    for player in range(players):
        view[SCORES + player] = key // grid.strides[SCORES + player] % grid.terms.target
        view[BUSTS + player] = key // grid.strides[BUSTS + player] % grid.terms.streak
    return key // grid.turns_a_seat


@inlined
def rank(grid: Grid, score: int, pot: int, hand: int, rolled: float, banked: float) -> int:
    """Return a number that orders keeps by their worth, then by banking, points and dice left."""
    terms, hands = grid.terms, len(grid.book.counts)
    if pot > referee.most_pot(terms, score):
        return BUST
    banks = banked >= rolled and referee.may_bank(terms, score, pot, hand == hands - 1)
    whole = int(min(max(banked if banks else rolled, 0.0), 1.0) * 2.0 ** (61 - PLACE_BITS))
    return (2 * whole + banks << PLACE_BITS) + pot * hands + hand


@inlined
def best_play(grid: Grid, scratch: Scratch, pot: int, hand: int) -> tuple[int, float]:
    """List where the best keeps lead, as ranks. Return how many, and the chance of a bust."""
    plan, ranks = grid.plan, scratch.ranks
    row = (plan.spare_rows + pot) * len(plan.busts)
    first_run = plan.run_ends[hand - 1] if hand else 0
    step, count, bust = plan.step_ends[first_run - 1] if first_run else 0, 0, plan.busts[hand]
    for run in range(first_run, plan.run_ends[hand]):
        best, end = BUST, plan.step_ends[np.uintp(run)]
        for at in range(np.uintp(step), np.uintp(end)):
            best, save = max(best, ranks[np.uintp(row + plan.reads[at] // LANES)]), plan.saves[at]
            if save != INCOMPLETE:
                if save:
                    ranks[np.uintp(row + save // LANES)] = best
                if best == BUST:
                    bust += plan.chances[at]
                else:
                    scratch.places[np.uintp(count)], scratch.chances[np.uintp(count)] = (
                        best,
                        plan.chances[at],
                    )
                    count += 1
        step = end
    return count, bust


@inlined
def place_of(ranked: int) -> int:
    """Return the place in a turn's worths that a rank stands for."""
    return 2 * (ranked & (1 << PLACE_BITS) - 1) + (ranked >> PLACE_BITS & 1)


@helper
def chosen_play(
    grid: Grid, seats: Seats, turn: Turn, scratch: Scratch, pot: int, hand: int
) -> tuple[int, float]:
    """List the places that a strategy's moves lead to, asking it roll by roll."""
    terms, book, count, bust = grid.terms, grid.book, 0, 0.0
    for roll in range(book.first_rolls[hand], book.first_rolls[hand + 1]):
        move = choose(terms, book, seats, turn, scratch.seen, pot, roll)
        if move == FAILED:
            return FAILED, 0.0
        if move == BUST:
            bust += 0.0 if book.rolls[roll, IS_FLOOD] else book.chances[roll]
            continue
        scratch.moves[0] = move
        options = legal_moves(terms, book, turn, pot, roll, scratch.moves) if move == ANY else 1
        for move in scratch.moves[:options]:
            points, left = book.keeps[move >> 1, POINTS], book.keeps[move >> 1, HAND]
            points = min(points, grid.plan.points[-1])
            scratch.places[count] = 2 * ((pot + points) * len(book.counts) + left) + (move & 1)
            scratch.chances[count] = book.chances[roll] / options
            count += 1
    return count, bust


def write_plays(grid: Grid, seats: Seats, plays: Plays, scratch: Scratch, keys: Integers) -> int:
    """Write down some turns, at the pots and hands that they can reach. Return how that went."""
    terms, book, view, hands = grid.terms, grid.book, scratch.seen, len(grid.book.counts)
    for key in keys:
        seat = look(grid, key, len(seats.kinds), view)
        turn, last_pot = (
            turn_of(terms, seats, seat, seats.kinds[seat], view),
            plays.turns[key, LAST_POT],
        )
        if turn.kind <= BEST_REPLY:
            _rank_by_table(grid, seats, turn, scratch, last_pot + grid.plan.points[-1])
        for entry in range((last_pot + 1) * hands):
            scratch.is_reached[entry] = entry == hands - 1
        entries, top = plays.entries[plays.turns[key, FIRST] :], 0
        for pot in range(last_pot + 1):
            for hand in range(hands):
                halves = 0
                if len(seats.kinds) > 1 and pot < terms.target:
                    halves = takes(terms, book, seats, turn, view, pot, hand)
                play = 0
                # The last row leads to itself, so if any of it is reached, all of it may be.
                is_needed = scratch.is_reached[pot * hands + hand] or pot == last_pot == top
                if halves > 0 or (is_needed and halves != FAILED):
                    play = _write(grid, seats, turn, plays, scratch, pot, hand, last_pot)
                if halves == FAILED or play < 0:
                    return FULL if play == BUST else FAULTY
                entries[pot * hands + hand] = 4 * play + halves
                for at in range(play + 1, play + 1 + plays.places[play]):
                    place = 2 * pot * hands + plays.places[np.uintp(at)]
                    scratch.is_reached[np.uintp(place >> 1)] |= 1 - (place & 1)
                if play:  # its places ascend
                    furthest = plays.places[play + plays.places[play]] if plays.places[play] else 0
                    top = max(top, pot + furthest // (2 * hands))
        plays.turns[key, TOP_POT] = top
    return DONE


@inlined
def _rank_by_table(grid: Grid, seats: Seats, turn: Turn, scratch: Scratch, most_pot: int) -> None:
    hands = len(grid.book.counts)
    for pot in range(most_pot + 1):
        for hand in range(hands):
            rolled = worth(grid.terms, grid.book, seats, turn, pot, hand, 0)
            banked = worth(grid.terms, grid.book, seats, turn, pot, hand, 1)
            at = np.uintp((grid.plan.spare_rows + pot) * hands + hand)
            scratch.ranks[at] = rank(grid, turn.score, pot, hand, rolled, banked)


@inlined
def _write(
    grid: Grid,
    seats: Seats,
    turn: Turn,
    plays: Plays,
    scratch: Scratch,
    pot: int,
    hand: int,
    last_pot: int,
) -> int:
    """Return a position's play, storing it if it is new; or `FAILED`, or `BUST` if out of room."""
    places, hands = scratch.places, len(grid.book.counts)
    if turn.kind <= BEST_REPLY:
        count, bust = best_play(grid, scratch, pot, hand)
        for at in range(np.uintp(count)):
            places[at] = place_of(places[at])
    else:
        count, bust = chosen_play(grid, seats, turn, scratch, pot, hand)
        if count == FAILED:
            return FAILED

    # Past the last pot a play is cut short, so how near that is belongs to what it is.
    room, row = min(last_pot - pot, grid.plan.points[-1]), 2 * pot * hands
    mixed, weighed = (room * hands + hand + 1) * 0x2545F4914F6CDD1D, bust
    for at in range(np.uintp(count)):
        mixed = (mixed ^ mixed >> 31) + (places[at] - row) * 0x3C79AC492BA7B653 + mixed * 32
    if turn.kind > BEST_REPLY or grid.terms.exact_finish:  # then equal places may differ in chance
        for at in range(count):
            weighed += scratch.chances[at] * (at + 2)
    mixed = (mixed + int(weighed * 2.0**40)) * 0x2545F4914F6CDD1D | 1
    mask = len(scratch.known) // 2 - 1
    slot = mixed >> 36 & mask
    while scratch.known[2 * slot] and scratch.known[2 * slot] != mixed:
        slot = slot + 1 & mask
    if scratch.known[2 * slot]:
        return int(scratch.known[2 * slot + 1])
    play = _store(plays, scratch, count, bust, row, room, hands)
    if 2 * scratch.room[2] < mask:
        scratch.known[2 * slot], scratch.known[2 * slot + 1] = mixed, play
        scratch.room[2] += 1
    return play


@helper
def _store(
    plays: Plays, scratch: Scratch, count: int, bust: float, row: int, room: int, hands: int
) -> int:
    play = end = scratch.room[0]
    if play + count + 1 > scratch.room[1]:
        return BUST
    for listed in range(count):
        further, place = divmod(scratch.places[listed] - row, 2 * hands)
        place += min(further, room) * 2 * hands
        at = end
        while at > play and plays.places[at] > place:
            at -= 1
        if at == play or plays.places[at] != place:
            for later in range(end, at, -1):
                plays.places[later + 1], plays.chances[later + 1] = (
                    plays.places[later],
                    plays.chances[later],
                )
            at, end = at + 1, end + 1
            plays.places[at], plays.chances[at] = place, 0.0
        plays.chances[at] += scratch.chances[listed]
    plays.places[play], plays.chances[play], scratch.room[0] = end - play, bust, end + 1
    return int(play)


def follow_last_turn(grid: Grid, seats: Seats, scratch: Scratch, seat: int, shares: Floats) -> None:
    """Fill in a seat's share of the win on rolling in its last turn.

    That goes by how far it is short of a legal bank, one more than how far behind, and the hand.
    """
    terms, hands, least = grid.terms, len(grid.book.counts), len(shares) - 1
    for short in range(least + 1):
        for behind in range(-1, shares.shape[1] - 1):
            pot, kind = least - short, seats.kinds[seat]
            turn = Turn(
                seat, kind, terms.zero, terms.zero + pot + behind, True, seats.worths[0][:0], 0, 0
            )
            change = 1.0
            while change > 1e-17:  # once ahead, rolling on leads back to the same row
                change = 0.0
                for hand in range(hands):
                    if 0 < short <= behind and kind != RANDOM:  # it would not bank sooner anyway
                        shares[short, behind + 1, hand] = shares[0, behind + 1, hand]
                        continue
                    total = 0.0
                    for at in range(chosen_play(grid, seats, turn, scratch, pot, hand)[0]):
                        later, left = divmod(scratch.places[at] >> 1, hands)
                        rolled = shares[
                            max(least - later, 0), max(behind + 1 + pot - later, 0), left
                        ]
                        total += scratch.chances[at] * (
                            banked_share(terms, turn, later) if scratch.places[at] & 1 else rolled
                        )
                    if not short and behind < 0:
                        change = max(change, total - shares[0, 0, hand])
                    shares[short, behind + 1, hand] = total
