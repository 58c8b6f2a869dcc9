"""Writing a strategy down: for each turn, pot and stage, where its next roll can lead.

Such a *play* lists places in a turn's array of worths, counted from the pot's own row, with their
chances. Millions of positions share a few thousand plays, so each is stored once.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.kernels.compiling import helper, inlined
from oddsmith.race.play.choices import (
    ANY,
    BUST,
    BUSTS,
    CARD,
    FAILED,
    SCORES,
    SEAT,
    Seats,
    Turn,
    choose,
    legal_moves,
    takes,
    turn_of,
    worth,
)
from oddsmith.race.play.rolls import ENDING, POINTS, STAGE, Book
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.turn.plan import INCOMPLETE, Floats, Integers, Plan, plan_of
from oddsmith.turn.table import FREELY, NEVER, TurnTable

DONE, FULL, FAULTY = range(3)  # how writing ends
FIRST, LAST_POT, TOP_POT = range(3)  # the columns of `Plays.turns`
READS, SAVES, CARRIES, COMPLETES = range(4)  # the columns of `Grid.steps`
ILLEGAL = 0  # the rank of a keep that may not be made
PLACE_BITS = 22  # of a rank


class Grid(NamedTuple):
    """A race as evaluation sees it. A turn's key is its seat's, plus its view times the strides."""

    terms: Terms
    book: Book
    plan: Plan
    steps: Integers  # the plan's, for ranks
    first_steps: Integers  # by stage, and one more
    chances: Floats  # by stage and class, in the order in which the steps complete them
    has_floods: bool
    strides: Integers
    turns_a_seat: int


class Plays(NamedTuple):
    """Every seat's strategy, written down."""

    turns: Integers  # by key: its first entry, the pot that stands for larger ones, the top reached
    entries: NDArray[np.uint32]  # by pot and stage: four times the play, plus the halves of `takes`
    places: NDArray[np.int32]  # at a play's start, how many follow
    chances: Floats  # at a play's start, that of a bust


class Scratch(NamedTuple):
    """The working arrays of one thread."""

    seen: Integers
    moves: Integers
    places: Integers  # a play, before equal places are merged
    chances: Floats
    ranks: Integers  # by pot and stage, after the plan's spare rows: see `rank`
    is_reached: NDArray[np.int8]  # by pot and stage
    known: Integers  # pairs: a play's hash, and the play
    salts: Integers  # random numbers, one for each of `places`
    room: Integers  # where this thread's next play goes, where its share ends, and its plays


@inlined
def look(grid: Grid, key: int, players: int, view: Integers) -> int:
    """Fill a view with a turn's scores and busts, and return its seat."""
    for player in range(players):
        view[SCORES + player] = key // grid.strides[SCORES + player] % grid.terms.target
        view[BUSTS + player] = key // grid.strides[BUSTS + player] % grid.terms.streak
    view[SEAT] = key // grid.turns_a_seat
    return key // grid.turns_a_seat


@inlined
def rank(grid: Grid, score: int, pot: int, stage: int, rolled: float, banked: float) -> int:
    """Return a number that orders keeps by their worth, then by banking, points and dice left."""
    terms, stages = grid.terms, len(grid.book.counts)
    if pot > referee.most_pot(terms, score):
        return ILLEGAL
    is_legal = referee.may_bank(terms, score, pot, not grid.book.may_bank[stage])
    if grid.book.rolling[stage] == NEVER and not is_legal:
        return ILLEGAL
    banks = is_legal and (banked >= rolled or grid.book.rolling[stage] != FREELY)
    whole = int((banked if banks else rolled) * 2.0 ** (61 - PLACE_BITS))
    return (2 * whole + banks << PLACE_BITS) + pot * stages + stage


@inlined
def best_play(grid: Grid, scratch: Scratch, pot: int, stage: int) -> int:
    """List the rank of the best keep of each class of rolls, and return how many there are."""
    plan, ranks, places = grid.plan, scratch.ranks, scratch.places
    row = (plan.spare_rows + pot) * len(plan.busts)
    first, end = grid.first_steps[np.uintp(stage)], grid.first_steps[np.uintp(stage + 1)]
    best = count = 0
    for at in range(
        np.uintp(first), np.uintp(end)
    ):  # with no branches, which would be guessed wrong
        step = grid.steps[at]
        best = max(best & step[CARRIES], ranks[np.uintp(row + step[READS])])
        ranks[np.uintp(row + step[SAVES])] = places[np.uintp(count)] = best
        count += step[COMPLETES]
    return count


@inlined
def place_of(ranked: int) -> int:
    """Return the place in a turn's worths that a rank stands for."""
    return 2 * (ranked & (1 << PLACE_BITS) - 1) + (ranked >> PLACE_BITS & 1)


def grid_of(
    terms: Terms, book: Book, table: TurnTable, most_pot: int, strides: Integers, turns_a_seat: int
) -> Grid:
    """Return a race whose pots all go into one from `most_pot` on."""
    # A last turn may need all of the leader's score and pot from one keep.
    most_points, stages = most_pot + 1 + terms.target * terms.final_round, len(table.stages)
    plan = plan_of(table, most_points, 1, lists_stays=True)
    plan = plan._replace(
        spare_rows=plan.spare_rows + 1
    )  # whose first place takes what is not saved
    steps = np.zeros((len(plan.reads), 4), np.int64)
    steps[:, READS], steps[:, COMPLETES] = plan.reads, plan.saves != INCOMPLETE
    steps[:, SAVES] = np.where(plan.saves < 0, plan.saves, -plan.spare_rows * stages)
    steps[1:, CARRIES] = -1
    steps[plan.step_ends[:-1], CARRIES] = 0
    first_steps = np.append(0, plan.step_ends)[np.append(0, plan.run_ends)]
    chances = np.zeros((stages, max(len(stage.outcomes) for stage in table.stages)))
    for stage, (first, end) in enumerate(pairwise(first_steps)):
        completed = plan.chances[first:end][steps[first:end, COMPLETES] > 0]
        chances[stage, : len(completed)] = completed
    return Grid(terms, book, plan, steps, first_steps, chances, table.floods, strides, turns_a_seat)


@helper
def chosen_play(
    grid: Grid, seats: Seats, turn: Turn, scratch: Scratch, pot: int, stage: int
) -> tuple[int, float]:
    """List the places that a strategy's moves lead to, asking it roll by roll."""
    terms, book, count, bust = grid.terms, grid.book, 0, 0.0
    for roll in range(book.first_rolls[stage], book.first_rolls[stage + 1]):
        move = choose(terms, book, seats, turn, scratch.seen, pot, roll)
        if move == FAILED:
            return FAILED, 0.0
        if move == BUST:
            bust += 0.0 if book.rolls[roll, ENDING] else book.chances[roll]
            continue
        scratch.moves[0] = move
        options = legal_moves(terms, book, turn, pot, roll, scratch.moves) if move == ANY else 1
        for move in scratch.moves[:options]:
            points, left = book.keeps[move >> 1, POINTS], book.keeps[move >> 1, STAGE]
            points = min(points, grid.plan.points[-1])
            scratch.places[count] = 2 * ((pot + points) * len(book.counts) + left) + (move & 1)
            scratch.chances[count] = book.chances[roll] / options
            count += 1
    return count, bust


def write_plays(grid: Grid, seats: Seats, plays: Plays, scratch: Scratch, keys: Integers) -> int:
    """Write down some turns, at the pots and stages that they can reach. Return how that went."""
    terms, book, view, stages = grid.terms, grid.book, scratch.seen, len(grid.book.counts)
    has_no_gains = grid.plan.points[0] == 0
    for key in keys:
        seat = look(grid, key, len(seats.kinds), view)
        turn, last_pot = (
            turn_of(terms, seats, seat, seats.kinds[seat], view),
            plays.turns[key, LAST_POT],
        )
        is_ranked, most_pot = turn.kind <= CARD, last_pot + grid.plan.points[-1]
        if is_ranked:
            _rank_by_table(grid, seats, turn, scratch, most_pot)
        for entry in range((last_pot + 1) * stages):  # a table may roll wherever it does not bank
            ranked = scratch.ranks[np.uintp(grid.plan.spare_rows * stages + entry)]
            scratch.is_reached[np.uintp(entry)] = is_ranked and not place_of(ranked) & 1
        scratch.is_reached[stages - 1] = 1
        entries, top = plays.entries[plays.turns[key, FIRST] :], 0
        for pot in range(last_pot + 1):
            for stage in range(stages):
                halves = play = 0
                if len(seats.kinds) > 1 and pot < terms.target and book.passes[stage] == stage:
                    halves = takes(terms, book, seats, turn, view, pot, stage)
                # Where a row leads to itself, all of it may be reached if any of it is.
                is_needed = pot <= top and (
                    scratch.is_reached[pot * stages + stage] or pot == last_pot or has_no_gains
                )
                if halves > 0 or (is_needed and halves != FAILED):
                    play = _write(grid, seats, turn, plays, scratch, pot, stage, pot == last_pot)
                if halves == FAILED or play < 0:
                    return FULL if play == BUST else FAULTY
                entries[pot * stages + stage], count = 4 * play + halves, plays.places[play]
                for at in range(play + 1, play + 1 + count * (not is_ranked)):
                    place = 2 * pot * stages + plays.places[np.uintp(at)]
                    scratch.is_reached[np.uintp(place >> 1)] |= 1 - (place & 1)
                if play:  # its places ascend
                    top = max(
                        top, pot + (plays.places[play + count] if count else 0) // (2 * stages)
                    )
        plays.turns[key, TOP_POT] = min(top, last_pot)
    return DONE


@inlined
def _rank_by_table(grid: Grid, seats: Seats, turn: Turn, scratch: Scratch, most_pot: int) -> None:
    stages = len(grid.book.counts)
    for pot in range(most_pot + 1):
        for stage in range(stages):
            rolled = worth(grid.terms, grid.book, seats, turn, pot, stage, 0)
            banked = worth(grid.terms, grid.book, seats, turn, pot, stage, 1)
            at = np.uintp((grid.plan.spare_rows + pot) * stages + stage)
            scratch.ranks[at] = rank(grid, turn.score, pot, stage, rolled, banked)


@inlined
def _write(
    grid: Grid,
    seats: Seats,
    turn: Turn,
    plays: Plays,
    scratch: Scratch,
    pot: int,
    stage: int,
    is_last: bool,
) -> int:
    """Return a position's play, storing it if it is new; or `FAILED`, or `BUST` if out of room."""
    places, stages = scratch.places, len(grid.book.counts)
    row, mixed = 2 * pot * stages, (2 * stage + is_last + 1) * scratch.salts[-1]
    if turn.kind <= CARD:
        count, bust, chances = (
            best_play(grid, scratch, pot, stage),
            grid.plan.busts[stage],
            grid.chances[stage],
        )
        for at in range(np.uintp(count)):
            places[at] = place_of(places[at]) - row if places[at] != ILLEGAL else BUST
            mixed += places[at] * scratch.salts[at]
    else:
        count, bust = chosen_play(grid, seats, turn, scratch, pot, stage)
        if count == FAILED:
            return FAILED
        chances, mixed = scratch.chances, mixed + int(bust * 2.0**52) * scratch.salts[-2]
        for at in range(count):
            places[at] -= row
            mixed += (places[at] + (int(chances[at] * 2.0**36) << 24)) * scratch.salts[at]

    mask = len(scratch.known) // 2 - 1
    slot = mixed >> 36 & mask
    while scratch.known[2 * slot + 1] and scratch.known[2 * slot] != mixed:
        slot = slot + 1 & mask
    if scratch.known[2 * slot + 1]:
        return int(scratch.known[2 * slot + 1])
    play = _store(plays, scratch, chances[:count], bust, 2 * stages if is_last else 1 << 40)
    if 2 * scratch.room[2] < mask:
        scratch.known[2 * slot], scratch.known[2 * slot + 1] = mixed, play
        scratch.room[2] += 1
    return play


@helper
def _store(plays: Plays, scratch: Scratch, chances: Floats, bust: float, wrap: int) -> int:
    """Store the play in `scratch`, merging equal places. The last pot's wraps round to itself."""
    play = end = scratch.room[0]
    if play + len(chances) + 1 > scratch.room[1]:
        return BUST
    for listed in range(len(chances)):
        if scratch.places[listed] == BUST:
            bust += chances[listed]
            continue
        place = scratch.places[listed] % wrap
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
        plays.chances[at] += chances[listed]
    plays.places[play], plays.chances[play], scratch.room[0] = end - play, bust, end + 1
    return int(play)
