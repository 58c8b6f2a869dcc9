"""The kernel that plays whole games, throwing every die, and notes what happens in them."""

from typing import NamedTuple

import numpy as np

from oddsmith.kernels.compiling import helper, inlined
from oddsmith.kernels.lanes import prefetch
from oddsmith.kernels.randomness import below, first_count
from oddsmith.model.match import MOST_MOVES
from oddsmith.race.play import choices
from oddsmith.race.play.choices import BUST, BUSTS, FAILED, IS_WON, ROUND, SCORES, SEAT, VIEW, Seats
from oddsmith.race.play.rolls import ENDING, POINTS, STAGE, RollTable, throw
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.turn.plan import Floats, Integers
from oddsmith.turn.sweep import FLOOD, WIN

FINISHED, ENDLESS, FAULTY = range(3)  # how a run of games ends
BANKS, ROLLS_ON, KEEPS_MORE, KEEPS_FEWER, KEEPS_OTHERS, TAKES, DECLINES = range(7)  # mistakes
MISTAKES = 7
LOG_WIDTH = VIEW + 5  # a view, then the seat, the pot, the stage, the roll and the move

# A game under way is a row of numbers: its view, and then these columns. They are its place in the
# results, the pot and the stage that were passed on, and the counts of its draws and its turns.
NUMBER, PASSED, PASSED_STAGE, DRAWS, TURNS, IS_OVER, GAME_WIDTH = range(VIEW, VIEW + 7)

_PREFETCHED = 0, 32  # places in a turn's table, for its first few pots. More than that was slower


class GameResults(NamedTuple):
    """What a run of games comes to. Arrays that are not wanted are empty."""

    seen: Integers  # after a failure, the view at which it happened
    live: Integers  # room for the games that `play_games` has under way
    moves: Integers  # room to list the legal ones
    state: Integers  # the seat that moved last, and the rows needed in `log` and in `large`
    wins: Floats  # by game and seat: its share of the win
    scores: Integers  # by game and seat
    lengths: Integers  # by game: its turns
    gains: Integers  # how many turns changed the score by each amount, by seat; 0 is mid-row
    large: Integers  # the seat and the change, for those that are past the end of `gains`
    mistakes: Floats  # by seat, whether in the end game, mistake and dice: its count and its cost
    log: Integers


class Run(NamedTuple):
    """Which games to play. Their numbers count from `first`, and pick their dice with `seed`."""

    start: Integers  # a view, or for games in step one for each
    seed: int
    first: int
    most_turns: int  # in a game


def play_games(terms: Terms, rolls: RollTable, seats: Seats, run: Run, notes: GameResults) -> int:
    """Play a game for each row of `notes.wins`, and return how that went.

    A strategy's table is far larger than the processor's cache. So a few games are under way at
    once, and the others are played while one waits for its turn's part of a table.
    """
    live = notes.live
    started = 0
    playing = 1
    for place in range(len(live)):
        live[place, IS_OVER] = 1
    while playing:
        playing = 0
        for place in range(len(live)):
            game = live[place]
            if game[IS_OVER] and started < len(notes.wins):
                _begin(run, game, started)
                started += 1
            if not game[IS_OVER]:
                playing += 1
                ended = _play_on(terms, rolls, seats, run, notes, game)
                if ended != FINISHED:
                    for column in range(VIEW):
                        notes.seen[column] = game[column]
                    return ended
    return FINISHED


@inlined
def _begin(run: Run, game: Integers, number: int) -> None:
    for column in range(VIEW):
        game[column] = run.start[column]
    game[NUMBER], game[DRAWS] = number, first_count(run.seed, run.first + number)
    game[PASSED] = game[PASSED_STAGE] = game[TURNS] = game[IS_OVER] = 0


@inlined
def _play_on(
    terms: Terms, rolls: RollTable, seats: Seats, run: Run, notes: GameResults, game: Integers
) -> int:
    """Play a game until it is over, or comes to a turn that needs a table. Return how that went."""
    view = game[:VIEW]
    players = len(seats.kinds)
    is_watched = len(notes.mistakes) + len(notes.log) > 0
    last_count = first_count(run.seed, run.first + game[NUMBER]) + MOST_MOVES * rolls.kinds.shape[1]
    passed, stage, count, turns = game[PASSED], game[PASSED_STAGE], game[DRAWS], game[TURNS]
    seat = view[SEAT]
    has_reached = terms.rounds > 0
    for player in range(players):
        has_reached |= referee.is_out(terms, view[np.uintp(SCORES + player)])
    while True:
        kind = seats.kinds[np.uintp(seat)]
        at = (seat, passed, stage, count)
        # With a constant kind, the inlined turn is compiled without the other kinds' code.
        if kind == choices.THRESHOLDS and not is_watched:
            played = play_turn(terms, rolls, seats, notes, view, choices.THRESHOLDS, False, at)
        elif kind == choices.FUNCTION and not is_watched:
            played = play_turn(terms, rolls, seats, notes, view, choices.FUNCTION, False, at)
        elif kind == choices.OPTIMAL and not is_watched:
            played = play_turn(terms, rolls, seats, notes, view, choices.OPTIMAL, False, at)
        else:
            played = play_turn(terms, rolls, seats, notes, view, kind, is_watched, at)
        passed, stage, count = played
        if passed == FAILED or count > last_count:
            notes.state[0] = seat
            return FAULTY if passed == FAILED else ENDLESS
        seat = (seat + 1) * (seat + 1 < players)
        turns = turns + 1
        has_reached |= referee.is_out(terms, view[np.uintp(SCORES + players - 1)])
        has_to_stop = view[IS_WON] > 0 or turns == run.most_turns
        if has_to_stop or (has_reached and has_ended(terms, view, players)):
            note_end(terms, notes, game, players, turns)
            return FINISHED
        if seats.kinds[np.uintp(seat)] <= choices.MAX_POINTS:
            break
    game[PASSED], game[PASSED_STAGE], game[DRAWS], game[TURNS] = passed, stage, count, turns
    worths = choices.turn_of(terms, seats, seat, seats.kinds[np.uintp(seat)], view).worths
    for place in _PREFETCHED:
        prefetch(worths, place)
    return FINISHED


@inlined
def has_ended(terms: Terms, view: Integers, players: int) -> bool:
    """Return whether the scores and the turn that is due end the game."""
    turn = view[ROUND] * players + view[SEAT]
    return referee.is_over(terms, view[SCORES : SCORES + players], turn)


@inlined
def note_end(terms: Terms, notes: GameResults, game: Integers, players: int, turns: int) -> None:
    """Note that a game is over, and how it ended."""
    scores = game[SCORES : SCORES + players]
    seat = turns % players
    number = game[NUMBER]
    game[IS_OVER] = 1
    notes.lengths[number] = turns
    for player in range(players):
        notes.scores[number, seat] = scores[player]
        share = referee.share_of_win(terms, scores, player)
        notes.wins[number, seat] = 1.0 * (player == players - 1) if game[IS_WON] else share
        seat = (seat + 1) * (seat + 1 < players)


@inlined
def play_turn(
    terms: Terms,
    rolls: RollTable,
    seats: Seats,
    notes: GameResults,
    view: Integers,
    kind: int,
    is_watched: bool,
    at: tuple[int, int, int, int],
) -> tuple[int, int, int]:
    """Play a turn, given `at`: the seat, the pot and stage passed on, and the count of draws.

    Return the last three for the next turn. If it `is_watched`, moves are logged or judged.
    """
    seat, pot, stage, count = at
    full = len(rolls.counts) - 1
    turn = choices.turn_of(terms, seats, seat, kind, view)
    is_offered = 0 < pot <= referee.most_passed(terms, turn.score)
    is_taken = False
    if is_offered:
        halves = choices.takes(terms, rolls, seats, turn, view, pot, stage)
        if halves == FAILED:
            return FAILED, 0, 0
        is_taken = below(count, 2) < halves
        count = count + 1
        if is_watched:
            _watch(terms, rolls, seats, notes, view, (seat, pot, stage, 0, int(is_taken)))
    if not is_taken:
        pot = 0
        stage = full

    while True:
        if full:
            roll = throw(rolls, stage, count)
            count = count + rolls.counts[np.uintp(stage)]
        else:  # with one stage, the processor can throw before it knows the last keep
            roll = throw(rolls, 0, count)
            count = count + 1
        move = choices.choose(terms, rolls, seats, turn, view, pot, roll)
        if move == FAILED:
            return FAILED, 0, 0
        if move == choices.ANY:
            legal = choices.legal_moves(terms, rolls, turn, pot, roll, notes.moves)
            move = notes.moves[below(count, legal)]
            count += 1
        if is_watched:
            _watch(terms, rolls, seats, notes, view, (seat, pot, stage, roll, move))
        if move == BUST:
            ending = rolls.spans[np.uintp(roll), ENDING]
            score, busts = referee.after_bust(terms, turn.score, view[BUSTS], ending == FLOOD)
            if ending == WIN:
                score = turn.score
                busts = 0
                view[IS_WON] = 1
            pot = 0
            break
        keep = np.uintp(move >> 1)
        pot = pot + rolls.keeps[keep, POINTS]
        stage = rolls.keeps[keep, STAGE]
        if move & 1:
            score = turn.score + pot
            busts = 0
            break
    _note_gain(seat, score - turn.score, notes)
    choices.pass_turn(view, len(seats.kinds), score, busts)
    view[ROUND] += terms.rounds > 0 and view[SEAT] == 0
    return pot * (len(seats.kinds) > 1), rolls.passes[np.uintp(stage)], count


@inlined
def _note_gain(seat: int, gain: int, notes: GameResults) -> None:
    place = gain + notes.gains.shape[1] // 2
    if 0 <= place < notes.gains.shape[1]:
        notes.gains[np.uintp(seat), np.uintp(place)] += 1
    else:  # only with a huge combination or target; a full list is made longer and played again
        if notes.state[2] < len(notes.large):
            notes.large[notes.state[2], 0], notes.large[notes.state[2], 1] = seat, gain
        notes.state[2] += 1


@helper
def _watch(
    terms: Terms,
    rolls: RollTable,
    seats: Seats,
    notes: GameResults,
    view: Integers,
    made: tuple[int, int, int, int, int],
) -> None:
    """Log a move, or judge it against the optimum. With no roll, it is whether to piggyback."""
    seat, pot, stage, roll, move = made
    if len(notes.log):
        row = notes.log[min(notes.state[1], len(notes.log) - 1)]
        for column in range(VIEW):
            row[column] = view[column]
        for column in range(len(made)):
            row[VIEW + column] = made[column]
        notes.state[1] += 1
        return
    if move == BUST or seats.kinds[seat] <= choices.BEST_REPLY:
        return
    turn = choices.turn_of(terms, seats, seat, choices.OPTIMAL, view)
    dice = rolls.counts[stage]
    if roll:
        best = choices.best_move(terms, rolls, seats, turn, pot, roll)
        cost = choices.worth_of_move(terms, rolls, seats, turn, pot, best)
        cost -= choices.worth_of_move(terms, rolls, seats, turn, pot, move)
        left = rolls.counts[rolls.keeps[move >> 1, STAGE]]
        best_left = rolls.counts[rolls.keeps[best >> 1, STAGE]]
        # Hot dice leave no fewer in hand than were rolled, and count here as none left.
        more = best_left * (best_left < dice) - left * (left < dice)
        mistake = KEEPS_MORE if more > 0 else KEEPS_FEWER if more < 0 else KEEPS_OTHERS
        if (move ^ best) & 1:
            mistake = BANKS if move & 1 else ROLLS_ON
            dice = left
        pot += rolls.keeps[move >> 1, POINTS]
    else:
        gain = choices.gain_of_taking(terms, rolls, seats, turn, pot, stage)
        mistake, cost = (TAKES, -gain) if move else (DECLINES, gain)
    if cost > 1e-9:
        is_end = int(turn.is_last or referee.is_out(terms, turn.score + pot))
        notes.mistakes[seat, is_end, mistake, dice, 0] += 1
        notes.mistakes[seat, is_end, mistake, dice, 1] += cost


def throw_many(
    rolls: RollTable, stage: int, onward: Integers, totals: Integers, batch: tuple[int, int, int]
) -> None:
    """Count the rolls of a stage in `totals`. Given a keep for each roll, go on until a bust.

    `totals` then has two numbers for each time: the units gathered, and whether a flood ended it.
    """
    seed, first, times = batch
    count = first_count(seed, first)
    for time in range(times):
        held = stage
        gathered = 0
        while True:
            roll = np.uintp(throw(rolls, held, count))
            count += rolls.kinds.shape[1]
            if not len(onward):
                totals[roll] += 1
                break
            if onward[roll] == BUST:
                totals[2 * time] = gathered
                totals[2 * time + 1] = rolls.spans[roll, ENDING] == FLOOD
                break
            gathered += rolls.keeps[onward[roll], POINTS]
            held = rolls.keeps[onward[roll], STAGE]
