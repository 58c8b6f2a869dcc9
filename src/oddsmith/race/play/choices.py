"""How each kind of strategy chooses. Simulation and evaluation both call these kernels.

Kernels cannot call a strategy's methods, so every strategy is turned into arrays (`Seats`), and
`choose` branches on its kind. Amounts are in the game's unit, and three things are numbers:

- A stage is the dice in hand, with whatever else the turn must remember.
- A keep is a row of `RollTable.keeps`. A move is twice its keep, plus 1 if it banks.
- A view is a position, as an array with the columns named below.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.kernels.compiling import inlined
from oddsmith.kernels.memo import FAULT, Memo, reads_only, recall
from oddsmith.model.goal import MOST_PLAYERS
from oddsmith.race.play.card import BANK, NEVER, OUT, TAKE
from oddsmith.race.play.rolls import END_KEEP, FIRST_KEEP, POINTS, STAGE, RollTable
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.race.solve import RESOLUTION
from oddsmith.turn.plan import Floats, Integers
from oddsmith.turn.table import FREELY, IF_STUCK

# The kinds of strategy, whose order matters. Those up to `PLANNED` choose wholly by a `PolicyTable`
# of what each move is worth. `MAX_POINTS` has such a table too, but banks once it can go out.
# `PLANNED` is the best play among three or more, whose table is made for each turn as it comes.
OPTIMAL, BEST_REPLY, PLANNED, MAX_POINTS, CARD, THRESHOLDS, FUNCTION, RANDOM = range(8)

# What `choose` returns in place of a move: the roll has no legal keep, the user's function raised
# an error or gave an illegal move, or the caller should pick any legal move at random.
BUST, FAILED, ANY = -1, -2, -3
UNASKED = -1  # in place of a grid, a row or a keep that a card does not have

# The last axis of `Cards.picks`: the keep whose points are compared with the card's amount, the
# keep to bank, the keep to roll on with, and the column of the card that holds the amount.
LOOKED, BANKED, ROLLED, COLUMN, PICKS = range(5)

# The columns of a view. The first six are filled in only to ask a user's function, for which `POT`
# and `LEFT` (a stage) are as if the most points had been kept. `PLAN` is the turn's number in a
# table that was made for only some turns. Scores and busts are in turn order, the mover's first.
POT, LEFT, PASSED, MAY_BANK, ROLL, POT_BEFORE, SEAT, ROUND, PLAN, IS_WON, SCORES = range(11)
BUSTS = SCORES + MOST_PLAYERS
VIEW = BUSTS + MOST_PLAYERS  # how many columns there are

# A function's answer to whether to bank or piggyback, or else `SAYS_MOVE` plus a whole move.
SAYS_NO, SAYS_YES, SAYS_MOVE = 1, 2, 3

# An answer for which a function read only these columns is copied to `Seats.shortcuts`.
_OWN_TURN = sum(1 << column for column in (POT, LEFT, PASSED, MAY_BANK, SEAT, SCORES))
_NO_SHORTCUT = -1  # the function read more, so the answer must be looked up in the memo

Worths = NDArray[np.uint32]  # chances, as whole numbers of 1 / `RESOLUTION`


class Cards(NamedTuple):
    """The cards at a table. Each field goes first by seat."""

    situations: Integers  # by grid, row and measure: the range in which that row applies
    amounts: Integers  # by grid, row and column: the least amount to bank or piggyback on
    picks: Integers  # by whether the pot is past small, and by a roll's best keep: see `LOOKED`
    small_pots: Integers  # under this pot, dice are kept by `Keeping.early`


class LookUp(NamedTuple):
    """An amount to compare with a cell of a card, and the move for each result.

    If the grid is `UNASKED`, there is nothing to compare, and the move is `otherwise`.
    """

    grid: int
    column: int
    amount: int
    if_reached: int  # a move
    otherwise: int


class Seats(NamedTuple):
    """The strategies at a table. Each kind of strategy reads only its own fields."""

    kinds: Integers  # by seat
    bank_at: Integers  # by seat and stage left: the least pot to bank
    take_at: Integers  # by seat and stage passed: the least amount to piggyback on
    usual: Integers  # by seat and roll: the keep with which to roll on
    cards: Cards
    functions: Integers  # by seat: its function's number in the memo
    memo: Memo  # what the functions have answered so far
    shortcuts: NDArray[np.int8]  # by seat, score, stage left and pot: an answer, or 0 if not asked
    # These four are the fields of a `PolicyTable`, by kind of strategy.
    worths: tuple[Worths, ...]
    turns: tuple[Integers, ...]
    strides: Integers
    bank_steps: Integers
    # These two take their place in a final round, for `OPTIMAL` and then for `BEST_REPLY`.
    overtakes: tuple[Floats, ...]  # the chance of winning by rolling: see `LastTurn`
    last_banks: tuple[Floats, ...]  # the chance of winning by banking, by the lead plus 1


class TurnContext(NamedTuple):
    """What stays the same through a turn."""

    seat: int
    kind: int
    score: int
    busts: int
    mark: int  # the highest score of the others
    is_last: bool  # whether the mover must overtake now, or lose
    wins_at_once: bool  # on banking to the target
    rounds_left: int  # counting this one; 0 in a race to a target
    worths: Worths  # the strategy's table from this turn's first row on, or empty if it has none
    last_pot: int  # the last row, which also serves for larger pots
    bank_step: int  # see `PolicyTable`
    rows: tuple[int, int, int]  # for each grid of a card, the row that applies


@inlined
def turn_of(terms: Terms, seats: Seats, seat: int, kind: int, view: Integers) -> TurnContext:
    """Return a seat's turn at the scores in a view, for a kind of strategy."""
    players = len(seats.kinds)
    mark = -NEVER
    for other in range(1, players):
        mark = max(mark, view[np.uintp(SCORES + other)])
    is_closing = players > 1 and view[SEAT] + 1 == players and view[ROUND] + 1 == terms.rounds
    is_last = is_closing or referee.is_out(terms, mark)
    at_once = referee.wins_at_once(terms, view[SEAT], players)
    rounds_left = terms.rounds - view[ROUND] if terms.rounds else 0
    worths = seats.worths[0][:0]
    last_pot = 0
    bank_step = 0
    if kind <= MAX_POINTS and (seats.strides[kind, PLAN] or not is_last):
        key = view[PLAN] * seats.strides[kind, PLAN] + view[SEAT] * seats.strides[kind, SEAT]
        for player in range(players):
            key += view[SCORES + player] * seats.strides[kind, SCORES + player]
            key += view[BUSTS + player] * seats.strides[kind, BUSTS + player]
        place, last_pot = seats.turns[kind][key, 0], seats.turns[kind][key, 1]
        worths = seats.worths[kind][place:]
        bank_step = seats.bank_steps[kind]
    score = view[SCORES]
    busts = view[BUSTS]
    rows = (UNASKED, UNASKED, UNASKED)
    if kind == CARD:
        grids = seats.cards.situations[seat]
        theirs = mark if players > 1 else score
        at = score, theirs, max(score, theirs), score - theirs, busts, rounds_left
        rows = _row_of(grids[BANK], at), _row_of(grids[OUT], at), _row_of(grids[TAKE], at)
    standing = score, busts, mark, is_last, at_once, rounds_left
    return TurnContext(seat, kind, *standing, worths, last_pot, bank_step, rows)


@inlined
def _row_of(situations: Integers, measures: tuple[int, ...]) -> int:
    """Return the first row of a grid for which every measure is in range."""
    for row in range(len(situations)):
        holds = True
        for n in range(len(measures)):
            holds &= situations[row, n, 0] <= measures[n] < situations[row, n, 1]
        if holds:
            return row
    return UNASKED


@inlined
def worth(
    terms: Terms,
    rolls: RollTable,
    seats: Seats,
    turn: TurnContext,
    pot: int,
    stage: int,
    banks: int,
) -> float:
    """Return the worth, from 0 to 1, of rolling with a pot and a stage, or of banking them."""
    if len(turn.worths):
        stages = len(rolls.counts)
        row = min(pot, turn.last_pot) * (stages + (stages if turn.bank_step else 1))
        place = row + (stages + stage * turn.bank_step if banks else stage)
        return float(turn.worths[np.uintp(place)]) * (1 / RESOLUTION)
    # A last turn has no rows in the table, since only the gap between the scores matters.
    overtakes = seats.overtakes[int(turn.kind == BEST_REPLY)]
    lead = turn.score + pot - turn.mark
    if not banks:
        return _overtaking(terms, overtakes, turn.score, turn.mark, pot, stage)
    chances = seats.last_banks[int(turn.kind == BEST_REPLY)]
    chance = float(chances[min(max(lead + 1, 0), len(chances) - 1)])
    if terms.far_lead and lead > 0:  # the old leader may piggyback instead
        taken = _overtaking(terms, overtakes, turn.mark, turn.mark + lead, pot, rolls.passes[stage])
        return min(chance, 1 - taken)
    return chance


@inlined
def _overtaking(
    terms: Terms, overtakes: Floats, score: int, mark: int, pot: int, stage: int
) -> float:
    table, row = referee.last_place(terms, score, mark, pot)
    return float(overtakes[table, min(row, overtakes.shape[1] - 1), stage])


@inlined
def first_keep(terms: Terms, rolls: RollTable, turn: TurnContext, pot: int, roll: int) -> int:
    """Return the legal keep of the most points, or the end of the roll's keeps if it busts."""
    keep, end = rolls.spans[np.uintp(roll), FIRST_KEEP], rolls.spans[np.uintp(roll), END_KEEP]
    while terms.exact_finish and keep < end:
        if pot + rolls.keeps[keep, POINTS] <= referee.most_pot(terms, turn.score):
            break
        keep += 1
    return keep  # type: ignore[no-any-return]


@inlined
def may_bank(terms: Terms, rolls: RollTable, turn: TurnContext, pot: int, keep: int) -> bool:
    """Return whether the pot may be banked after a keep."""
    points, stage = rolls.keeps[np.uintp(keep), POINTS], rolls.keeps[np.uintp(keep), STAGE]
    return referee.may_bank(terms, turn.score, pot + points, not rolls.may_bank[np.uintp(stage)])


@inlined
def may_roll(terms: Terms, rolls: RollTable, turn: TurnContext, pot: int, keep: int) -> bool:
    """Return whether the player may roll on after a keep."""
    if not rolls.has_forced_banks:
        return True
    rolling = rolls.rolling[rolls.keeps[keep, STAGE]]
    is_stuck = rolling == IF_STUCK and not may_bank(terms, rolls, turn, pot, keep)
    return bool(rolling == FREELY or is_stuck)


@inlined
def rolling_on(rolls: RollTable, roll: int, keep: int, may_bank: bool) -> int:
    """Return the move that rolls on with this keep, or the next that allows it, or else banks."""
    if not rolls.has_forced_banks:
        return 2 * keep
    for later in range(keep, rolls.spans[roll, END_KEEP]):
        if rolls.rolling[rolls.keeps[later, STAGE]] == FREELY:
            return 2 * later
    return 2 * keep + may_bank


@inlined
def legal_moves(
    terms: Terms, rolls: RollTable, turn: TurnContext, pot: int, roll: int, moves: Integers
) -> int:
    """Write the legal moves into `moves`, and return how many there are."""
    count = 0
    for keep in range(first_keep(terms, rolls, turn, pot, roll), rolls.spans[roll, END_KEEP]):
        moves[count] = 2 * keep
        count += may_roll(terms, rolls, turn, pot, keep)
        moves[count] = 2 * keep + 1
        count += may_bank(terms, rolls, turn, pot, keep)
    return count


@inlined
def worth_of_move(
    terms: Terms, rolls: RollTable, seats: Seats, turn: TurnContext, pot: int, move: int
) -> float:
    """Return the worth of a move, by the strategy's table."""
    keep = np.uintp(move >> 1)
    points, stage = rolls.keeps[keep, POINTS], rolls.keeps[keep, STAGE]
    return worth(terms, rolls, seats, turn, pot + points, stage, move & 1)


@inlined
def gain_of_taking(
    terms: Terms, rolls: RollTable, seats: Seats, turn: TurnContext, passed: int, stage: int
) -> float:
    """Return how much more piggybacking is worth than fresh dice, by the strategy's table."""
    fresh = worth(terms, rolls, seats, turn, 0, len(rolls.counts) - 1, 0)
    return worth(terms, rolls, seats, turn, passed, stage, 0) - fresh


@inlined
def best_move(
    terms: Terms, rolls: RollTable, seats: Seats, turn: TurnContext, pot: int, roll: int
) -> int:
    """Return the best move by a table. Among equals it banks, then keeps the most points."""
    roller = BUST
    banker = BUST
    rolled = -1.0
    banked = -1.0
    for keep in range(first_keep(terms, rolls, turn, pot, roll), rolls.spans[roll, END_KEEP]):
        # No processor could predict these comparisons, so they select values and do not branch.
        value = worth_of_move(terms, rolls, seats, turn, pot, 2 * keep)
        value = value if may_roll(terms, rolls, turn, pot, keep) else -1.0
        roller = 2 * keep if value > rolled else roller
        rolled = max(value, rolled)
        value = worth_of_move(terms, rolls, seats, turn, pot, 2 * keep + 1)
        value = value if may_bank(terms, rolls, turn, pot, keep) else -1.0
        banker = 2 * keep + 1 if value > banked else banker
        banked = max(value, banked)
    return banker if banked >= rolled else roller


@inlined
def look_up(
    terms: Terms, rolls: RollTable, cards: Cards, turn: TurnContext, pot: int, roll: int
) -> LookUp:
    """Return what a card compares after a roll that has a legal keep."""
    most = first_keep(terms, rolls, turn, pot, roll)
    is_final = turn.is_last and not terms.repeats
    # Whatever the card says, a keep that wins the game is banked.
    for keep in range(most, rolls.spans[roll, END_KEEP]):
        score = turn.score + pot + rolls.keeps[keep, POINTS]
        if not (score > turn.mark if is_final else turn.wins_at_once and score >= terms.target):
            break
        if may_bank(terms, rolls, turn, pot, keep):
            return LookUp(UNASKED, 0, 0, BUST, 2 * keep + 1)

    is_past_small = pot >= cards.small_pots[turn.seat] and not turn.is_last
    picks = cards.picks[turn.seat, int(is_past_small), most]
    looked, banked = picks[LOOKED], picks[BANKED]
    may_stop = may_bank(terms, rolls, turn, pot, most)
    onward = rolling_on(rolls, roll, picks[ROLLED], may_stop)
    if is_final or looked == UNASKED or not may_bank(terms, rolls, turn, pot, looked):
        return LookUp(UNASKED, 0, 0, BUST, onward)

    bank = 2 * (banked if may_bank(terms, rolls, turn, pot, banked) else looked) + 1
    amount = pot + rolls.keeps[looked, POINTS]
    column = picks[COLUMN]
    is_closing = turn.is_last or turn.rounds_left == 1 or turn.score + amount >= terms.target
    if is_closing and turn.rows[OUT] != UNASKED:
        return LookUp(OUT, column, turn.score + amount - turn.mark, bank, onward)
    return LookUp(BANK, column, amount, bank, onward)


@inlined
def least_amount(cards: Cards, turn: TurnContext, grid: int, column: int) -> int:
    """Return what a card's grid holds in a column, for the situation of a turn."""
    return int(cards.amounts[turn.seat, grid, turn.rows[grid], column])


@inlined
def is_reached(cards: Cards, turn: TurnContext, asked: LookUp) -> bool:
    """Return whether an amount is at least what the card holds for it."""
    if asked.grid == UNASKED:
        return False
    return asked.amount >= least_amount(cards, turn, asked.grid, asked.column)


@inlined
def choose(
    terms: Terms,
    rolls: RollTable,
    seats: Seats,
    turn: TurnContext,
    view: Integers,
    pot: int,
    roll: int,
) -> int:
    """Return a strategy's move for a roll."""
    most = first_keep(terms, rolls, turn, pot, roll)
    seat = np.uintp(turn.seat)
    if most == rolls.spans[np.uintp(roll), END_KEEP]:
        return BUST
    if turn.kind == RANDOM:
        return ANY
    gathered = pot + rolls.keeps[np.uintp(most), POINTS]
    left = rolls.keeps[np.uintp(most), STAGE]
    is_legal = may_bank(terms, rolls, turn, pot, most)
    if turn.kind == CARD:
        asked = look_up(terms, rolls, seats.cards, turn, pot, roll)
        return asked.if_reached if is_reached(seats.cards, turn, asked) else asked.otherwise
    if turn.kind > PLANNED and turn.is_last:  # simple strategies roll until they are ahead
        if is_legal and turn.score + gathered > turn.mark:
            return 2 * most + 1
        return rolling_on(rolls, roll, most, is_legal)
    if turn.kind == FUNCTION:
        at = seat, np.uintp(turn.score), np.uintp(left), np.uintp(gathered)
        fits = turn.score < seats.shortcuts.shape[1] and gathered < seats.shortcuts.shape[3]
        known = seats.shortcuts[at] if fits else _NO_SHORTCUT
        if known > 0:
            return 2 * most + int(known == SAYS_YES)
        if not is_legal and most + 1 == rolls.spans[np.uintp(roll), END_KEEP]:
            return 2 * most  # the only legal move
        view[POT], view[LEFT], view[PASSED], view[MAY_BANK] = gathered, left, 0, is_legal
        view[ROLL], view[POT_BEFORE] = roll, pot
        answer = recall(seats.memo, seats.functions[seat], view)
        if answer == FAULT:
            return FAILED
        if not known:
            is_own = reads_only(seats.memo, seats.functions[seat], view, _OWN_TURN)
            seats.shortcuts[at] = answer if is_own and answer < SAYS_MOVE else _NO_SHORTCUT
        return answer - SAYS_MOVE if answer >= SAYS_MOVE else 2 * most + (answer == SAYS_YES)
    if turn.kind > PLANNED and is_legal and referee.is_out(terms, turn.score + gathered):
        return 2 * most + 1
    if turn.kind != THRESHOLDS:
        return best_move(terms, rolls, seats, turn, pot, roll)
    if is_legal and gathered >= seats.bank_at[seat, np.uintp(left)]:
        return 2 * most + 1
    return rolling_on(rolls, roll, max(seats.usual[seat, np.uintp(roll)], most), is_legal)


@inlined
def takes(
    terms: Terms,
    rolls: RollTable,
    seats: Seats,
    turn: TurnContext,
    view: Integers,
    passed: int,
    stage: int,
) -> int:
    """Return 2 if a strategy piggybacks, 0 if not, 1 if it tosses a coin, or `FAILED`."""
    if not 0 < passed <= referee.most_passed(terms, turn.score):
        return 0
    if turn.kind == CARD:
        grid = UNASKED if turn.rows[TAKE] == UNASKED else TAKE
        return 2 * is_reached(
            seats.cards, turn, LookUp(grid, rolls.counts[stage] - 1, passed, 1, 0)
        )
    if turn.kind <= PLANNED:
        return 2 * (gain_of_taking(terms, rolls, seats, turn, passed, stage) > 0)
    if turn.kind == FUNCTION:
        view[POT], view[LEFT], view[PASSED], view[MAY_BANK] = 0, stage, passed, 0
        view[ROLL], view[POT_BEFORE] = 0, 0
        answer = recall(seats.memo, seats.functions[np.uintp(turn.seat)], view)
        return FAILED if answer == FAULT else 2 * (answer == SAYS_YES)
    return 1 if turn.kind == RANDOM else 2 * int(passed >= seats.take_at[turn.seat, stage])


@inlined
def pass_turn(view: Integers, players: int, score: int, busts: int) -> None:
    """Make the next player the mover, leaving this one with a score and busts."""
    view[SEAT] = view[SEAT] + 1 if view[SEAT] + 1 < players else 0
    for player in range(players - 1, -1, -1):
        at, beside = np.uintp(SCORES + player), np.uintp(BUSTS + player)
        score, view[at], busts, view[beside] = view[at], score, view[beside], busts
