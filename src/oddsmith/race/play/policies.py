"""Writing a strategy down as a policy: the chance that rolling a stage ends in each move.

Those chances are the weights of the stage's slots. They change at only a few pots of a turn, so a
policy is the list of those changes. It is written from the lowest pot up, and read from the top.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.kernels.compiling import helper, inlined
from oddsmith.kernels.lanes import LANES, largest, load, maximum, spread, store
from oddsmith.race.play import choices
from oddsmith.race.play.choices import (
    ANY,
    BUST,
    CARD,
    FAILED,
    PLANNED,
    RANDOM,
    SEAT,
    Seats,
    TurnContext,
)
from oddsmith.race.play.rolls import END_KEEP, ENDING, FIRST_KEEP, RollTable
from oddsmith.race.play.slots import BANKS, BUSTS, MOVES, NEXT, POINTS, TAKES, Slots
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.turn.plan import Floats, Integers
from oddsmith.turn.table import FREELY, NEVER

CHANGE = np.dtype([("where", np.uint32), ("weight", np.float64)])
"""At the pots below some pot, a slot has this weight. `where` is `pot * slots + slot`."""
MOST_PLACES = 2**32  # pots times slots

# The columns of a job, which is one turn to write down. The first two are given: see `layout.TURN`.
# The others are results: where its changes end, the largest pot that play comes to, and whether the
# strategy ever piggybacks.
LAST_POT, MOST_PASSED, END, TOP, EVER_TAKES, JOB = range(6)
_IS_ROLLED, _BANKS, _HALVES = range(3)  # the columns of `PolicyWorkspace.marks`
_SLOT, _FIRST, _LAST = range(3)  # the columns of `PolicyWorkspace.options`
_EVERY_POT = 2**31 - 1
_ILLEGAL = -1.0  # the rank of a keep that may not be made
_FINEST = 2.0**40  # worths that differ by less than one such part are equal


class PolicyWorkspace(NamedTuple):
    """The working arrays of one thread."""

    changes: NDArray[Any]
    written: Integers  # one number: the changes so far, which may be more than there is room for
    weights: Floats  # by slot, at the pot being written
    changed_at: Integers  # by slot: the pot of its last change
    wanted: Floats  # by slot: see `ask`
    moves: Integers  # room to list the legal ones
    marks: NDArray[np.int8]  # by pot and stage
    ranks: Floats  # by stage and pot: a table prefers the keep that leads to the highest
    options: (
        Integers  # for each of `Slots.choices`: that slot, and its first and last place in those
    )
    winners: Integers  # by outcome: the slot that it now goes to
    holds_to: Integers  # by outcome: the pot at which that may next change
    due: Integers  # by stage: the pot at which to look at it again, or -1 before the first time
    gaps: Floats  # by lane


class SeatedRace(NamedTuple):
    """A race as one seat rolls it."""

    terms: Terms
    rolls: RollTable
    seats: Seats
    slots: Slots


def writer_for(slots: Slots, last_pot: int, room: int) -> PolicyWorkspace:
    """Return the arrays for turns that go up to a pot, with room for so many changes."""
    stages = len(slots.firsts) - 1
    pots = last_pot + 1
    width = pots + min(slots.most_points, 2 * pots) + LANES
    points = slots.table[slots.choices, POINTS]
    later = slots.table[slots.choices, NEXT] * width
    return PolicyWorkspace(
        options=np.column_stack([slots.choices, later + points, later + width - LANES]),
        changes=np.empty(room, CHANGE),
        written=np.zeros(1, np.int64),
        weights=np.zeros(len(slots.table)),
        changed_at=np.zeros(len(slots.table), np.int64),
        wanted=np.zeros(len(slots.table)),
        moves=np.zeros(2 * np.diff(slots.first_options).max() + 2, np.int64),
        marks=np.zeros((pots * stages, 3), np.int8),
        ranks=np.zeros((stages, width)),
        winners=np.zeros(len(slots.chances), np.int64),
        holds_to=np.zeros(len(slots.chances), np.int64),
        due=np.zeros(stages, np.int64),
        gaps=np.zeros(LANES),
    )


def write_policies(
    game: SeatedRace, writer: PolicyWorkspace, views: Integers, jobs: Integers
) -> int:
    """Write the policies of some turns. Return how many, which is too few if a function fails."""
    for number in range(len(views)):
        view = views[number]
        job = jobs[number]
        kind = game.seats.kinds[view[SEAT]]
        turn = choices.turn_of(game.terms, game.seats, view[SEAT], kind, view)
        if not (_mark(game, writer, turn, view, job) and _write(game, writer, turn, view, job)):
            return number
        job[END] = writer.written[0]
    return len(views)


@helper
def _mark(
    game: SeatedRace, writer: PolicyWorkspace, turn: TurnContext, view: Integers, job: Integers
) -> bool:
    """Mark the pots and stages that a turn is known to roll, and set `TOP` to the highest pot."""
    terms, rolls, seats, _ = game
    stages = len(rolls.counts)
    marks = writer.marks
    for mark in marks[: (job[LAST_POT] + 1) * stages]:
        mark[_IS_ROLLED] = mark[_BANKS] = mark[_HALVES] = 0
    top = _rank(game, writer, turn, job[LAST_POT]) if turn.kind <= PLANNED else 0
    marks[stages - 1, _IS_ROLLED] = 1
    job[EVER_TAKES] = 0
    for passed in range(1, min(job[MOST_PASSED], job[LAST_POT]) + 1):
        for stage in range(stages):
            if rolls.passes[stage] == stage:
                halves = choices.takes(terms, rolls, seats, turn, view, passed, stage)
                if halves == FAILED:
                    return False
                if halves:
                    entry = np.uintp(passed * stages + stage)
                    marks[entry, _IS_ROLLED], marks[entry, _HALVES] = 1, halves
                    top = max(top, passed)
                    job[EVER_TAKES] = 1
    job[TOP] = top
    return True


@inlined
def _rank(game: SeatedRace, writer: PolicyWorkspace, turn: TurnContext, last_pot: int) -> int:
    """Rank a table's keeps as `best_move` does. Return the highest pot at which it rolls on."""
    terms, rolls, seats, _ = game
    stages = len(rolls.counts)
    top = 0
    end = writer.ranks.shape[1]
    last_ranked = min(max(last_pot, turn.last_pot) + 1, end - 1)  # larger pots all rank alike
    for stage in range(stages):
        ranks = writer.ranks[stage]
        must_roll = not rolls.may_bank[stage]
        rank = _ILLEGAL
        for pot in range(last_ranked + 1):
            is_legal = referee.may_bank(terms, turn.score, pot, must_roll)
            rolled = choices.worth(terms, rolls, seats, turn, pot, stage, 0)
            banked = choices.worth(terms, rolls, seats, turn, pot, stage, 1)
            banks = is_legal and (banked >= rolled or rolls.rolling[stage] != FREELY)
            rank = 1 + banks + 2 * np.floor((banked if banks else rolled) * _FINEST)
            is_barred = rolls.rolling[stage] == NEVER and not is_legal
            if is_barred or pot > referee.most_pot(terms, turn.score):
                rank = _ILLEGAL
            ranks[np.uintp(pot)] = rank
            if pot <= last_pot:
                entry = np.uintp(pot * stages + stage)
                writer.marks[entry, _BANKS], writer.marks[entry, _IS_ROLLED] = banks, not banks
                top = top if banks else max(top, pot)
        for pot in range(np.uintp(last_ranked + 1), np.uintp(end)):
            ranks[pot] = rank
    return top


@helper
def _write(
    game: SeatedRace, writer: PolicyWorkspace, turn: TurnContext, view: Integers, job: Integers
) -> bool:
    """Write the changes of a turn whose marks are made. Return whether the strategy worked."""
    slots = game.slots
    stages = len(game.rolls.counts)
    last_pot = job[LAST_POT]
    last_rolled = job[TOP]
    pot = 0
    for stage in range(stages):
        writer.due[stage] = -1
    while pot <= min(last_rolled, last_pot):
        for stage in range(stages):
            first = slots.firsts[stage]
            marks = writer.marks[np.uintp(pot * stages + stage)]
            _set(writer, first + BANKS, pot, float(marks[_BANKS]))
            _set(writer, first + TAKES, pot, marks[_HALVES] / 2)
            # Where a pot leads to itself, any of its stages may be rolled if one is.
            if not (marks[_IS_ROLLED] or pot == last_pot or slots.least_points == 0):
                continue
            if turn.kind <= PLANNED:
                if writer.due[stage] <= pot:
                    _choose_again(game, writer, turn, pot, stage, last_pot)
                continue
            if writer.due[stage] <= pot:
                if turn.kind == CARD:
                    _choose_again(game, writer, turn, pot, stage, last_pot)
                elif not _ask_again(game, writer, turn, view, pot, stage):
                    return False
            last_rolled = max(last_rolled, _mark_onward(slots, writer, pot, stage, job))
        pot += 1
    if turn.kind <= PLANNED:
        job[TOP] = min(last_rolled + slots.most_points, last_pot)

    # Any higher pots are all banked. Then the weights go back to 0, for the next turn.
    for stage in range(stages if pot <= last_pot else 0):
        for slot in range(slots.firsts[stage], slots.firsts[stage + 1]):
            _set(writer, slot, pot, 1.0 if slot == slots.firsts[stage] + BANKS else 0.0)
    above_all = MOST_PLACES // len(writer.weights) - 1
    for slot in range(len(writer.weights)):
        _set(writer, slot, above_all, 0.0)
        writer.changed_at[slot] = 0
    return True


@inlined
def _set(writer: PolicyWorkspace, slot: int, pot: int, weight: float) -> None:
    """Give a slot a weight from a pot on. A change from pot 0 on is never read, so is not kept."""
    at = np.uintp(slot)
    if pot and writer.weights[at] != weight and writer.changed_at[at] != pot:
        change = writer.changes[np.uintp(min(writer.written[0], len(writer.changes) - 1))]
        change["where"], change["weight"] = pot * len(writer.weights) + slot, writer.weights[at]
        writer.written[0] += 1
        writer.changed_at[at] = pot
    writer.weights[at] = weight


@inlined
def _ask_again(
    game: SeatedRace,
    writer: PolicyWorkspace,
    turn: TurnContext,
    view: Integers,
    pot: int,
    stage: int,
) -> bool:
    """Give a stage's slots their weights at a pot. Return whether the strategy worked."""
    if not ask(game, writer, turn, view, pot, stage):
        return False
    first = game.slots.firsts[stage]
    since = 0 if writer.due[stage] < 0 else pot
    for slot in range(first + BUSTS, game.slots.firsts[stage + 1]):
        _set(writer, slot, since, writer.wanted[slot])
    writer.due[stage] = 0
    if turn.is_last and turn.kind != RANDOM:  # it plays the same until one keep could overtake
        writer.due[stage] = max(turn.mark - turn.score - game.slots.most_points, 0)
    return True


@helper
def ask(
    game: SeatedRace,
    writer: PolicyWorkspace,
    turn: TurnContext,
    view: Integers,
    pot: int,
    stage: int,
) -> bool:
    """Put a stage's rolls to a strategy, and leave the weights in `wanted`, unless it fails."""
    terms, rolls, seats, slots = game
    for slot in range(slots.firsts[stage], slots.firsts[stage + 1]):
        writer.wanted[slot] = 0.0
    for roll in range(rolls.first_rolls[stage], rolls.first_rolls[stage + 1]):
        move = choices.choose(terms, rolls, seats, turn, view, pot, roll)
        count = 1
        if move == FAILED:
            return False
        if move == BUST:
            if not rolls.spans[roll, ENDING]:
                writer.wanted[slots.firsts[stage] + BUSTS] += rolls.chances[roll]
            continue
        writer.moves[0] = move
        if move == ANY:
            count = choices.legal_moves(terms, rolls, turn, pot, roll, writer.moves)
        for move in writer.moves[:count]:
            option = slots.first_options[roll] + (move >> 1) - rolls.spans[roll, FIRST_KEEP]
            writer.wanted[slots.options[option] + (move & 1)] += rolls.chances[roll] / count
    return True


@inlined
def _mark_onward(slots: Slots, writer: PolicyWorkspace, pot: int, stage: int, job: Integers) -> int:
    """Mark where a stage's moves roll on, and raise the top. Return the highest pot so marked."""
    stages = len(writer.due)
    last_rolled = 0
    for slot in range(slots.firsts[stage] + MOVES, slots.firsts[stage + 1]):
        if writer.weights[slot]:
            later = min(pot + slots.table[slot, POINTS], job[LAST_POT])
            job[TOP] = max(job[TOP], later)
            if (slot - slots.firsts[stage] - MOVES) % 2 == 0:
                writer.marks[later * stages + slots.table[slot, NEXT], _IS_ROLLED] = 1
                last_rolled = max(last_rolled, later)
    return last_rolled


@inlined
def _choose_again(
    game: SeatedRace,
    writer: PolicyWorkspace,
    turn: TurnContext,
    pot: int,
    stage: int,
    last_pot: int,
) -> None:
    """Move each outcome in which a table or a card may now choose otherwise to its new slot."""
    slots = game.slots
    is_new = writer.due[stage] < 0
    busts = slots.firsts[stage] + BUSTS
    since = 0 if is_new else pot
    due = _EVERY_POT
    if is_new:
        _set(writer, busts, since, slots.busts[stage])
    first, end = slots.first_outcomes[stage], slots.first_outcomes[stage + 1]
    for outcome in range(np.uintp(first), np.uintp(end)):
        if is_new or writer.holds_to[outcome] <= pot:
            if turn.kind == CARD:
                winner, holds_to = _card_move(game, turn, pot, slots.examples[outcome])
            else:
                options = writer.options[
                    slots.first_choices[outcome] : slots.first_choices[outcome + 1]
                ]
                best, holds_to = _best_keep(writer, options, pot, last_pot)
                winner = options[best, _SLOT] if best >= 0 else -1
            winner = winner if winner >= 0 else busts
            loser = writer.winners[outcome]
            writer.holds_to[outcome] = holds_to
            chance = slots.chances[outcome]
            writer.winners[outcome] = winner
            if is_new or winner != loser:
                _set(writer, winner, since, writer.weights[winner] + chance)
                if not is_new:
                    _set(writer, loser, since, writer.weights[loser] - chance)
        due = min(due, writer.holds_to[outcome])
    writer.due[stage] = due


@inlined
def _card_move(game: SeatedRace, turn: TurnContext, pot: int, roll: int) -> tuple[int, int]:
    """Return the slot of a card's move, or -1 if none is legal, and the pot where it may change."""
    terms, rolls, seats, slots = game
    first, end = rolls.spans[roll, FIRST_KEEP], rolls.spans[roll, END_KEEP]
    if choices.first_keep(terms, rolls, turn, pot, roll) == end:
        return -1, pot + 1
    asked = choices.look_up(terms, rolls, seats.cards, turn, pot, roll)
    move = asked.if_reached if choices.is_reached(seats.cards, turn, asked) else asked.otherwise
    slot = slots.options[slots.first_options[roll] + (move >> 1) - first] + (move & 1)

    holds_to = pot + 1 if terms.exact_finish else _EVERY_POT
    holds_to = _sooner(holds_to, seats.cards.small_pots[turn.seat], pot)
    if asked.grid != choices.UNASKED:
        least = choices.least_amount(seats.cards, turn, asked.grid, asked.column)
        holds_to = _sooner(holds_to, pot + least - asked.amount, pot)
    goal = turn.mark + 1 if turn.is_last else terms.target
    for keep in range(first, end):
        points = rolls.keeps[keep, POINTS]
        holds_to = _sooner(holds_to, referee.least_bank(terms, turn.score) - points, pot)
        holds_to = _sooner(holds_to, goal - turn.score - points, pot)
    return slot, holds_to


@inlined
def _sooner(one: int, other: int, pot: int) -> int:
    """Return the lower of two pots, unless the other has been passed."""
    return min(one, other) if other > pot else one


@inlined
def _best_keep(
    writer: PolicyWorkspace, options: Integers, pot: int, last_pot: int
) -> tuple[int, int]:
    """Return which of some keeps is best, or -1 if none is legal, and the pot at which that ends.

    Larger pots are compared several at a time, one in each vector lane.
    """
    winner = -1
    best = 0.0
    ranks = writer.ranks
    for option in range(len(options)):
        rank = ranks.flat[np.uintp(_place(options, option, pot))]
        if rank > best:
            winner, best = option, rank
    if winner < 0:
        return winner, pot + 1
    for first in range(pot + 1, last_pot + 1, LANES):
        rival = spread(0.0)
        for option in range(winner):
            rival = maximum(rival, load(ranks, _place(options, option, first)))
        rival = rival + spread(0.5)  # those before it win a tie
        for option in range(winner + 1, len(options)):
            rival = maximum(rival, load(ranks, _place(options, option, first)))
        gaps = rival - load(ranks, _place(options, winner, first))
        if largest(gaps) > 0:
            store(writer.gaps, 0, gaps)
            beaten = 0
            for lane in range(LANES - 1, -1, -1):
                beaten = lane if writer.gaps[lane] > 0 else beaten
            return winner, first + beaten
    return winner, _EVERY_POT


@inlined
def _place(options: Integers, option: int, pot: int) -> int:
    """Return where a keep's ranks start, from a pot on."""
    return int(min(options[np.uintp(option), _FIRST] + pot, options[np.uintp(option), _LAST]))
