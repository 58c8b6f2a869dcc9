"""The sweep that follows written strategies through every turn, or finds the best reply to them.

Each worth is three numbers: one seat's chance of winning, the turns still to come, and the chance
that this turn busts. A turn is a straight line in what its bust is worth, with the last as its
slope, so the loop of busts round the table is solved outright.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.kernels.compiling import helper, inlined
from oddsmith.kernels.lanes import fused, prefetch
from oddsmith.race.play.choices import (
    BEST_REPLY,
    BUSTS,
    FAILED,
    SCORES,
    Seats,
    pass_turn,
    takes,
    turn_of,
)
from oddsmith.race.play.plays import (
    DONE,
    FAULTY,
    FIRST,
    ILLEGAL,
    LAST_POT,
    TOP_POT,
    Grid,
    Plays,
    Scratch,
    best_play,
    look,
    place_of,
    rank,
)
from oddsmith.race.rules import referee
from oddsmith.race.solve import RESOLUTION
from oddsmith.turn.plan import Floats, Integers

Worth = tuple[float, float, float]

WINS, TURNS, BUSTING, COLUMNS = range(4)
ENDLESS = 1e40  # turns, where nobody ever banks
_AHEAD = 6
_MOST_TRIES = 100_000  # for a loop that is iterated


class Sweep(NamedTuple):
    """The tables of one pass over all the turns, which the threads share."""

    hero: int  # the seat whose chance is carried
    is_replying: bool  # whether the hero's moves are being chosen, and not followed
    starts: Floats  # by key: `WINS` and `TURNS` with fresh dice
    guesses: Floats  # the same, for turns that a flood or a penalty leads back to
    is_guessed: NDArray[np.int8]  # by key: whether its guess was used
    offers: Floats  # by the banker's turn, pot and stage: the same, for the next player's choice
    first_offers: Integers  # by key, with the mover's busts left out; -1 if nobody would take them
    last_turns: Floats  # by seat: see `last_turns`


class Desk(NamedTuple):
    """The working arrays of one thread, by the place of a turn in its loop."""

    worths: Floats  # by pot, stage, and rolling or banking, and column, all in one row
    stakes: (
        Floats  # `WINS` and `TURNS` after a bust, after a flood, the bust's shift, and after a win
    )


def follow(
    grid: Grid,
    seats: Seats,
    plays: Plays,
    sweep: Sweep,
    scratch: Scratch,
    desk: Desk,
    groups: Integers,
) -> int:
    """Solve groups of turns at the same scores. With a streak, each needs only those before it."""
    loop = 1 if referee.has_streak(grid.terms) else len(seats.kinds)
    for group in groups:
        for first in range(0, len(group), loop):
            keys, replier = group[first : first + loop], -1
            for member in range(loop):
                if (
                    _fill_ends(grid, seats, plays, sweep, scratch, desk, keys[member], member)
                    == FAILED
                ):
                    return FAULTY
                if sweep.is_replying and keys[member] // grid.turns_a_seat == sweep.hero:
                    replier = member
            for tries in range(_MOST_TRIES):
                for member in range(loop):
                    if member == replier or not tries:
                        _sweep_turn(
                            grid, plays, scratch, desk, keys[member], member, member == replier
                        )
                if not referee.has_streak(grid.terms):
                    _close_loop(desk, loop, len(grid.book.counts))
                # The best reply depends on what its bust is worth, so this is Newton's method.
                if replier < 0 or abs(desk.stakes[replier, 2, WINS]) < 1e-12 or tries > 50:
                    break
                desk.stakes[replier, 0, WINS] += desk.stakes[replier, 2, WINS]
            for member in range(loop):
                _publish(
                    grid,
                    seats,
                    plays,
                    sweep,
                    scratch.seen,
                    desk,
                    keys[member],
                    member,
                    member == replier,
                )
    return DONE


@inlined
def _get(worths: Floats, place: int) -> Worth:
    at = np.uintp(place * COLUMNS)  # unsigned, which spares a check for negatives
    return worths[at], worths[at + np.uintp(TURNS)], worths[at + np.uintp(BUSTING)]


@inlined
def _put(worths: Floats, place: int, wins: float, turns: float, busting: float) -> None:
    at = np.uintp(place * COLUMNS)
    worths[at], worths[at + np.uintp(TURNS)], worths[at + np.uintp(BUSTING)] = wins, turns, busting


@inlined
def _plus(total: Worth, chance: float, worths: Floats, place: int) -> Worth:
    wins, turns, busting = _get(worths, place)
    return (
        fused(chance, wins, total[0]),
        fused(chance, turns, total[1]),
        fused(chance, busting, total[2]),
    )


@inlined
def _key(grid: Grid, seat: int, players: int, view: Integers) -> int:
    key = seat % players * grid.turns_a_seat
    for player in range(players):
        key += view[SCORES + player] * grid.strides[SCORES + player]
        key += view[BUSTS + player] * grid.strides[BUSTS + player]
    return key


@helper
def _fill_ends(
    grid: Grid,
    seats: Seats,
    plays: Plays,
    sweep: Sweep,
    scratch: Scratch,
    desk: Desk,
    key: int,
    member: int,
) -> int:
    """Fill in what each way of ending a turn is worth."""
    terms, view, players, stages = grid.terms, scratch.seen, len(seats.kinds), len(grid.book.counts)
    seat = look(grid, key, players, view)
    score, busts, stakes, worths = (
        view[SCORES],
        view[BUSTS],
        desk.stakes[member],
        desk.worths[member],
    )
    pass_turn(view, players, 0, 0)
    later = _key(grid, seat + 1, players, view)
    by_score, by_busts = grid.strides[SCORES + players - 1], grid.strides[BUSTS + players - 1]
    for is_flood in range(2):
        left_with, count = referee.after_bust(terms, score, busts, is_flood > 0)
        after = later + left_with * by_score + count * by_busts
        is_guessed = left_with < score or (referee.has_streak(terms) and not count)
        if is_guessed and (grid.has_floods or not is_flood):
            sweep.is_guessed[after] = 1
        known = sweep.guesses if is_guessed else sweep.starts
        stakes[is_flood, WINS], stakes[is_flood, TURNS] = known[after, WINS], known[after, TURNS]
    if not referee.has_streak(terms):  # then the bust is found later, and this only starts it
        stakes[0, TURNS] = 0.0
    stakes[2, WINS] = stakes[2, TURNS] = 0.0
    stakes[3, WINS] = seat == sweep.hero

    offers, passes = sweep.first_offers[key - busts * grid.strides[BUSTS]], grid.book.passes
    for pot in range(1, plays.turns[key, TOP_POT] + 1):
        is_out = referee.is_out(terms, score + pot)
        for stage in range(stages):
            if not is_out and offers >= 0:
                at = np.uintp(offers + pot * stages + stage)
                wins, turns = sweep.offers[at, WINS], sweep.offers[at, TURNS]
            elif not is_out:
                at = np.uintp(later + (score + pot) * by_score)
                wins, turns = sweep.starts[at, WINS], sweep.starts[at, TURNS]
            elif not referee.wins_at_once(terms, seat, players):
                view[SCORES + 1] = score + pot
                wins, turns = _overtakes(grid, seats, sweep, view, 1 - seat, pot, passes[stage])
                if wins == FAILED:
                    return FAILED
                wins = 1 - wins if seat == sweep.hero else wins
            else:
                wins, turns = 1.0 * (seat == sweep.hero), 0.0
            _put(worths, 2 * (pot * stages + stage) + 1, wins, turns, 0.0)
    return DONE


@inlined
def _overtakes(
    grid: Grid, seats: Seats, sweep: Sweep, view: Integers, seat: int, passed: int, stage: int
) -> tuple[float, float]:
    """Return a seat's share of the win as its last turn starts, or `FAILED`, and the turns left."""
    turn = turn_of(grid.terms, seats, seat, seats.kinds[seat], view)
    shares, turns = sweep.last_turns[seat, WINS], sweep.last_turns[seat, TURNS]
    halves = takes(grid.terms, grid.book, seats, turn, view, passed, stage)
    short, behind = referee.least_bank(grid.terms, turn.score), turn.mark - turn.score + 1
    fresh = shares[short, min(behind, shares.shape[1] - 1), -1]
    taken = shares[max(short - passed, 0), min(max(behind - passed, 0), shares.shape[1] - 1), stage]
    share = FAILED if halves == FAILED else float(fresh + (taken - fresh) * halves / 2)
    return share, 1 + turns[short, min(behind, shares.shape[1] - 1), -1]


@helper
def _sweep_turn(
    grid: Grid, plays: Plays, scratch: Scratch, desk: Desk, key: int, member: int, is_replying: bool
) -> None:
    """Fill in what rolling is worth, from the highest pot down. The last pot leads to itself."""
    stages, worths, top = len(grid.book.counts), desk.worths[member], plays.turns[key, TOP_POT]
    if top == plays.turns[key, LAST_POT]:
        width, first = 2 * stages * COLUMNS, 2 * top * stages * COLUMNS
        _settle_row(grid, plays, scratch, desk, key, member, is_replying, top)
        for further in range(1, grid.plan.points[-1] + 1):
            later, last = worths[first + further * width :], worths[first:]
            for place in range(np.uintp(width)):
                later[place] = last[place]
        if is_replying:
            _rank_pots(grid, scratch, worths, key, top, top + grid.plan.points[-1])
        top -= 1
    if not grid.plan.has_loops:
        _sweep_pots(grid, plays, scratch, desk, key, member, is_replying, top, 0)
        return
    for pot in range(top, -1, -1):
        _settle_row(grid, plays, scratch, desk, key, member, is_replying, pot)


@helper
def _settle_row(
    grid: Grid,
    plays: Plays,
    scratch: Scratch,
    desk: Desk,
    key: int,
    member: int,
    is_replying: bool,
    pot: int,
) -> None:
    """Fill in what rolling is worth at a pot whose stages lead back to each other."""
    stages, worths = len(grid.book.counts), desk.worths[member]
    row, start = worths[2 * pot * stages * COLUMNS :], 2 * (stages - 1)
    last = pot + grid.plan.points[-1] if pot == plays.turns[key, LAST_POT] else pot
    for stage in range(stages):
        _put(row, 2 * stage, 0.0, 0.0, 0.0)
    total = 0.0
    for tries in range(_MOST_TRIES):
        earlier, before = _get(row, start), total
        if is_replying:
            _rank_pots(grid, scratch, worths, key, pot, last)
        _sweep_pots(grid, plays, scratch, desk, key, member, is_replying, pot, pot)
        total = 0.0
        for stage in range(stages):
            total += sum(_get(row, 2 * stage))
        if abs(total - before) <= 1e-14 * before:
            break
        # Where only the first stage is led back to, each try adds the same share of the last.
        change = sum(_get(row, start)) - sum(earlier)
        if tries == 1 and 0 < change < sum(earlier):
            times = sum(earlier) / (sum(earlier) - change)
            _put(
                row, start, earlier[WINS] * times, earlier[TURNS] * times, earlier[BUSTING] * times
            )


@inlined
def _as_stored(chance: float) -> float:
    """Return a chance as a table holds it, so that the reply breaks ties as it will be played."""
    return int(min(max(chance, 0.0), 1.0) * RESOLUTION + 0.5) * (1 / RESOLUTION)


@inlined
def _rank_pots(
    grid: Grid, scratch: Scratch, worths: Floats, key: int, solved: int, last: int
) -> None:
    """Rank the pots from a solved one to `last`, for all of which it stands."""
    stages, score = len(grid.book.counts), key // grid.strides[SCORES] % grid.terms.target
    for pot in range(solved, last + 1):
        for stage in range(stages):
            rolled = worths[2 * (solved * stages + stage) * COLUMNS :]
            ranked = rank(
                grid,
                score,
                pot,
                stage,
                _as_stored(rolled[WINS]),
                _as_stored(rolled[COLUMNS + WINS]),
            )
            scratch.ranks[np.uintp((grid.plan.spare_rows + pot) * stages + stage)] = ranked


@helper
def _sweep_pots(
    grid: Grid,
    plays: Plays,
    scratch: Scratch,
    desk: Desk,
    key: int,
    member: int,
    is_replying: bool,
    highest: int,
    lowest: int,
) -> None:
    stages, worths, stakes = len(grid.book.counts), desk.worths[member], desk.stakes[member]
    entries, score = (
        plays.entries[plays.turns[key, FIRST] :],
        key // grid.strides[SCORES] % grid.terms.target,
    )
    is_harmless = referee.after_flood(grid.terms, score) == score
    for pot in range(highest, lowest - 1, -1):
        row, is_last = worths[2 * pot * stages * COLUMNS :], pot == plays.turns[key, LAST_POT]
        for stage in range(stages):
            total, times = (0.0, 0.0, 0.0), 1.0
            if is_replying:
                bust = grid.plan.busts[stage]
                for at in range(np.uintp(best_play(grid, scratch, pot, stage))):
                    place, chance = (
                        place_of(scratch.places[at]) - 2 * pot * stages,
                        grid.chances[stage, at],
                    )
                    if scratch.places[at] == ILLEGAL:
                        bust += chance
                    else:
                        total = _plus(
                            total, chance, row, place % (2 * stages) if is_last else place
                        )
            else:
                play = np.intp(entries[np.uintp(pot * stages + stage)] >> 2)
                if not play:
                    continue
                bust, end = plays.chances[np.uintp(play)], play + 1 + plays.places[np.uintp(play)]
                if grid.plan.has_loops:  # rolling again with no change is summed in closed form
                    _put(row, 2 * stage, 0.0, 0.0, 0.0)
                    for at in range(play + 1, end):
                        if plays.places[at] == 2 * stage:
                            times = 1 / (1 - plays.chances[at])
                for at in range(np.uintp(play + 1), np.uintp(end)):
                    total = _plus(total, plays.chances[at], row, plays.places[at])
            flood = grid.plan.floods[np.uintp(stage)]
            win = grid.plan.wins[np.uintp(stage)] * stakes[3, WINS]
            bust, flood = (bust + flood, 0.0) if is_harmless else (bust, flood)
            _put(
                row,
                2 * stage,
                times * (total[WINS] + bust * stakes[0, WINS] + flood * stakes[1, WINS] + win),
                times * (total[TURNS] + bust * stakes[0, TURNS] + flood * stakes[1, TURNS]),
                times * (total[BUSTING] + bust),
            )
        if is_replying:
            _rank_pots(grid, scratch, worths, key, pot, pot)


@helper
def _close_loop(desk: Desk, loop: int, stages: int) -> None:
    """Find how far each turn's bust is from the worth assumed for it, which is the next's start."""
    fresh = desk.worths[:, 2 * (stages - 1) * COLUMNS :]
    for column in range(2):
        for member in range(loop):
            shift, carried = 0.0, 1.0
            for step in range(loop):
                this, later = (member + step) % loop, (member + step + 1) % loop
                shift += carried * (fresh[later, column] + column - desk.stakes[this, 0, column])
                carried *= fresh[later, BUSTING]
            stuck = ENDLESS if column == TURNS else -desk.stakes[member, 0, WINS]
            desk.stakes[member, 2, column] = shift / (1 - carried) if carried < 1 - 1e-13 else stuck


@helper
def _publish(
    grid: Grid,
    seats: Seats,
    plays: Plays,
    sweep: Sweep,
    view: Integers,
    desk: Desk,
    key: int,
    member: int,
    is_replying: bool,
) -> None:
    """Write a solved turn's start, what it makes of each offer, and any best reply's table."""
    players, stages, worths = len(seats.kinds), len(grid.book.counts), desk.worths[member]
    shift, more_turns = desk.stakes[member, 2, WINS], desk.stakes[member, 2, TURNS]
    seat, last_pot, fresh = (
        look(grid, key, players, view),
        plays.turns[key, LAST_POT],
        _get(worths, 2 * (stages - 1)),
    )
    fresh_wins, fresh_turns = (
        fresh[WINS] + fresh[BUSTING] * shift,
        1 + fresh[TURNS] + fresh[BUSTING] * more_turns,
    )
    sweep.starts[key, WINS], sweep.starts[key, TURNS] = fresh_wins, fresh_turns
    if is_replying:
        table = seats.worths[BEST_REPLY][seats.turns[BEST_REPLY][key % grid.turns_a_seat, 0] :]
        for entry in range((last_pot + 1) * stages):
            for banks in range(2):
                chance = min(max(_get(worths, 2 * entry + banks)[WINS], 0.0), 1.0)
                table[entry + (entry // stages + banks) * stages] = chance * RESOLUTION + 0.5

    banked, most = view[SCORES + players - 1], referee.most_passed(grid.terms, view[SCORES])
    if view[BUSTS + players - 1]:
        return
    for _ in range(players - 1):  # round to the banker's turn
        pass_turn(view, players, view[SCORES], view[BUSTS])
    banker, entries = (
        _key(grid, seat + players - 1, players, view),
        plays.entries[plays.turns[key, FIRST] :],
    )
    for passed in range(1, banked + 1 if sweep.first_offers[banker] >= 0 else 0):
        offers = sweep.first_offers[banker - passed * grid.strides[SCORES]] + passed * stages
        later = min(passed + _AHEAD, banked)  # each lies far from the last, so send for it early
        prefetch(
            sweep.offers,
            2 * (sweep.first_offers[banker - later * grid.strides[SCORES]] + later * stages),
        )
        for stage in range(stages):
            entry = min(passed, last_pot) * stages + grid.book.passes[stage]
            rolled, wins, turns = _get(worths, 2 * entry), fresh_wins, fresh_turns
            taken = rolled[WINS] + rolled[BUSTING] * shift
            halves = (
                2 * (_as_stored(taken) > _as_stored(fresh_wins))
                if is_replying
                else np.intp(entries[np.uintp(entry)] & 3)
            )
            if halves and passed <= most:
                wins += (taken - wins) * halves / 2
                turns += (1 + rolled[TURNS] + rolled[BUSTING] * more_turns - turns) * halves / 2
            (
                sweep.offers[np.uintp(offers + stage), WINS],
                sweep.offers[np.uintp(offers + stage), TURNS],
            ) = wins, turns
