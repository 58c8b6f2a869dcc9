"""Games that are played in step, a turn of each at a time.

That serves seats with dice of their own, and lets seats that solve each turn share the work.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from oddsmith.kernels.compiling import compiled
from oddsmith.kernels.randomness import first_count
from oddsmith.race.play import games, version
from oddsmith.race.play.choices import (
    BUSTS,
    FAILED,
    IS_WON,
    OPTIMAL,
    PLAN,
    PLANNED,
    ROUND,
    SCORES,
    SEAT,
    VIEW,
    Seats,
)
from oddsmith.race.play.games import Notes
from oddsmith.race.play.rolls import RollTable
from oddsmith.race.play.seating import Seating
from oddsmith.race.play.tables import Table, with_table
from oddsmith.race.rules.referee import Terms
from oddsmith.race.solve import RESOLUTION
from oddsmith.race.solve.crowd.planner import Planner, SolvedTurns
from oddsmith.turn.plan import Integers

# A game is a view, and then these.
NUMBER, PASSED, STAGE, DRAWS, IS_OVER = range(VIEW, VIEW + 5)
_MOST_TOGETHER = 8192  # games
_MOST_TURNS = 20_000  # in a game


class Step(NamedTuple):
    """A turn that one seat is about to play in some games."""

    seat: int
    games: Integers
    turns: SolvedTurns | None  # if that seat solves its turns


class Lockstep:
    """Plays games into notes. `seats` has the strategies for each seat's dice."""

    def __init__(self, seating: Seating, seats: Sequence[Seats], is_judged: bool = False) -> None:
        self._seating, self._context, self._seats = seating, seating.context, seats
        self._planners, self._is_judged, self._judge = seating.planners, is_judged, None
        if is_judged and len(seats) > 2:
            self._judge = self._context.planner(self._context.sources.best)
        self.ended = games.FINISHED

    def steps(
        self,
        start: Integers,
        notes: Notes,
        seed: int,
        first: int,
        most_turns: int,
        for_all: bool = False,
    ) -> Iterator[Step]:
        """Play a game for each row of `notes.wins`, and yield each step before it is played.

        `start` is one view, or one for each game.
        """
        context, players, together = self._context, len(self._seats), _MOST_TOGETHER
        if planner := next(iter(self._planners.values()), self._judge):
            together = planner.together
        for begin in range(0, len(notes.wins), together):
            live = np.zeros((min(together, len(notes.wins) - begin), IS_OVER + 1), np.int64)
            live[:, NUMBER] = begin + np.arange(len(live))
            live[:, :VIEW] = start if start.ndim == 1 else start[live[:, NUMBER]]
            for turn in range(most_turns):
                seat, turns = turn % players, None
                live[:, PLAN] = np.arange(len(live))
                seats = self._seating.tables_in_turn(self._seats[seat], live, self._is_judged)
                if seat in self._planners:
                    turns = planned(self._planners[seat], live, players, for_all)
                    seats = with_table(seats, PLANNED, table_of(turns))
                if self._judge:
                    seats = with_table(
                        seats, OPTIMAL, table_of(planned(self._judge, live, players))
                    )
                yield Step(seat, live.copy(), turns)
                arguments = (
                    context.terms,
                    context.seated(seat).rolls,
                    seats,
                    notes,
                    live,
                    turn,
                    most_turns,
                    seed,
                    first,
                )
                self.ended = compiled(_play, arguments, version(), context.options.progress)(
                    *arguments
                )
                if self.ended != games.FINISHED:
                    return
                live = live[live[:, IS_OVER] == 0]
                if not len(live):
                    break


def planned(planner: Planner, live: Integers, players: int, for_all: bool = False) -> SolvedTurns:
    """Return the solved turns of some games."""
    scores, busts = (live[:, column : column + players].copy() for column in (SCORES, BUSTS))
    turn = int(live[0, ROUND] * players + live[0, SEAT])
    return planner.plan(scores, busts, live[:, PASSED] * planner.has_piggyback, turn, for_all)


def table_of(turns: SolvedTurns) -> Table:
    """Return solved turns as a table, whose keys are their numbers."""
    worths = np.concatenate([turns.rolls[..., 0], turns.banks[..., 0]], axis=1)
    index = np.column_stack([turns.firsts[:-1] * worths.shape[1], np.diff(turns.firsts) - 1])
    whole = (worths.ravel().clip(0, 1) * RESOLUTION + 0.5).astype(np.uint32)
    return Table(whole, index, np.zeros(VIEW, np.int64), 1)


def _play(
    terms: Terms,
    rolls: RollTable,
    seats: Seats,
    notes: Notes,
    live: Integers,
    turn: int,
    most_turns: int,
    seed: int,
    first: int,
) -> int:
    """Play one turn of each game, and return how that went."""
    view, players = notes.seen, len(seats.kinds)
    seat, is_watched = turn % players, len(notes.mistakes) + len(notes.log) > 0
    notes.state[0] = seat
    for game in live:
        for column in range(VIEW):
            view[column] = game[column]
        count = game[DRAWS] if turn else first_count(seed, first + game[NUMBER])
        at = seat, game[PASSED], game[STAGE], count
        game[PASSED], game[STAGE], game[DRAWS] = games.play_turn(
            terms, rolls, seats, notes, seats.kinds[seat], is_watched, *at
        )
        if game[PASSED] == FAILED or (turn == _MOST_TURNS and not terms.rounds):
            return games.FAULTY if game[PASSED] == FAILED else games.ENDLESS
        for column in range(VIEW):
            game[column] = view[column]
        if view[IS_WON] or games.has_ended(terms, view, players) or turn + 1 == most_turns:
            game[IS_OVER] = 1
            games.note_end(terms, notes, game[NUMBER], players, turn + 1)
    return games.FINISHED
