"""Games that are played in step, a turn of each at a time.

That serves seats with dice of their own, and lets seats that solve each turn share the work.
"""

from collections.abc import Generator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from oddsmith.kernels.randomness import first_count
from oddsmith.race.play import choices, games
from oddsmith.race.play.choices import BUSTS, FAILED, ROUND, SCORES, SEAT, VIEW, Seats
from oddsmith.race.play.games import DRAWS, GAME_WIDTH, IS_OVER, GameResults, Run
from oddsmith.race.play.rolls import RollTable
from oddsmith.race.play.seating import Seating
from oddsmith.race.play.tables import PolicyTable, strides_of, with_table
from oddsmith.race.rules.referee import Terms
from oddsmith.race.solve import RESOLUTION
from oddsmith.race.solve.crowd.planner import Planner, SolvedTurns
from oddsmith.turn.plan import Integers

NUMBER, PASSED, STAGE = games.NUMBER, games.PASSED, games.PASSED_STAGE  # of `TurnBatch.games`
_MOST_TOGETHER = 8192  # games
_MOST_TURNS = 20_000  # in a game


class TurnBatch(NamedTuple):
    """A turn that one seat has played in some games."""

    turn: int  # counted from the first seat's
    before: Integers
    after: Integers
    turns: SolvedTurns | None  # if that seat solves its turns


def play_in_step(
    seating: Seating,
    planners: Mapping[int, Planner],
    by_seat: Sequence[Seats],
    run: Run,
    notes: GameResults,
    for_all: bool,
) -> Generator[TurnBatch, None, int]:
    """Play a game for each row of `notes.wins`, and yield each turn once it is played.

    It returns how that went. `planners` are for the seats that solve their turns, and `by_seat` has
    the strategies for each seat's dice. Games that are under way go on from where they are, and
    the same seat must be to move in all of them.
    """
    context = seating.context
    players = len(by_seat)
    is_judged = len(notes.mistakes) > 0
    judge = None
    together = _MOST_TOGETHER
    if is_judged and context.plans_turns:
        judge = context.sources.planner(context.sources.best)
    starts = np.broadcast_to(run.start, (len(notes.wins), run.start.shape[-1]))
    to_play = range(starts[:, SEAT].max(initial=0), run.most_turns)
    planning = (
        planners[turn % players] for turn in to_play[:players] if turn % players in planners
    )
    if planner := next(planning, judge):
        together = planner.together
    for begin in range(0, len(notes.wins), together):
        live = np.zeros((min(together, len(notes.wins) - begin), GAME_WIDTH), np.int64)
        live[:, : starts.shape[1]] = starts[begin : begin + together]
        live[:, NUMBER] = begin + np.arange(len(live))
        for turn in to_play:
            seat = turn % players
            turns = None
            live[:, choices.PLAN] = np.arange(len(live))
            seats = seating.tables_in_turn(by_seat[seat], live, is_judged)
            if seat in planners:
                turns = planned(planners[seat], live, players, for_all)
                seats = with_table(seats, choices.PLANNED, table_of(turns))
            if judge:
                is_best = seat in planners and planners[seat].prospects is judge.prospects
                best = turns if turns and is_best else planned(judge, live, players)
                seats = with_table(seats, choices.OPTIMAL, table_of(best))
            before = live.copy()
            rolls = context.seated(seat).rolls
            rest = run._replace(start=live)
            ended: int = context.run(_play, context.terms, rolls, seats, rest, notes, turn)
            if ended != games.FINISHED:
                return ended
            yield TurnBatch(turn, before, live, turns)
            live = live[live[:, IS_OVER] == 0]
            if not len(live):
                break
    return games.FINISHED


def planned(planner: Planner, live: Integers, players: int, for_all: bool = False) -> SolvedTurns:
    """Return the solved turns of some games."""
    scores, busts = (live[:, column : column + players].copy() for column in (SCORES, BUSTS))
    turn = int(live[0, ROUND] * players + live[0, SEAT])
    return planner.plan(scores, busts, live[:, PASSED] * planner.has_piggyback, turn, for_all)


def table_of(turns: SolvedTurns) -> PolicyTable:
    """Return solved turns as a table, whose keys are their numbers."""
    worths = np.concatenate([turns.rolls[..., 0], turns.banks[..., 0]], axis=1)
    index = np.column_stack([turns.firsts[:-1] * worths.shape[1], np.diff(turns.firsts) - 1])
    whole = (worths.ravel().clip(0, 1) * RESOLUTION + 0.5).astype(np.uint32)
    return PolicyTable(whole, index, strides_of(), 1)


def _play(
    terms: Terms, rolls: RollTable, seats: Seats, run: Run, notes: GameResults, turn: int
) -> int:
    """Play one turn of each game in `run.start`, and return how that went."""
    live, seed, first, most_turns = run
    view = notes.seen
    players = len(seats.kinds)
    seat = turn % players
    is_watched = len(notes.mistakes) + len(notes.log) > 0
    notes.state[0], kind = seat, seats.kinds[seat]
    for game in live:
        for column in range(VIEW):
            view[column] = game[column]
        count = game[DRAWS] or first_count(seed, first + game[NUMBER])
        at = seat, game[PASSED], game[STAGE], count
        played = games.play_turn(terms, rolls, seats, notes, view, kind, is_watched, at)
        game[PASSED], game[STAGE], game[DRAWS] = played
        if game[PASSED] == FAILED or (turn == _MOST_TURNS and not terms.rounds):
            return games.FAULTY if game[PASSED] == FAILED else games.ENDLESS
        for column in range(VIEW):
            game[column] = view[column]
        is_over = view[choices.IS_WON] > 0 or games.has_ended(terms, view, players)
        if is_over or turn + 1 == most_turns:
            games.note_end(terms, notes, game, players, turn + 1)
        game[IS_OVER] = is_over  # a game that was only cut short can go on later
    return games.FINISHED
