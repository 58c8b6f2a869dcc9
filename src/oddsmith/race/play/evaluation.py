"""The value of given strategies in a race, and the best reply to them.

The strategies are written down once, and then followed through every turn from the top scores down.
Floods and penalties lead back up, so their worths are guessed and improved, as in the solver.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import numpy as np

from oddsmith.kernels.compiling import compiled
from oddsmith.model import machine
from oddsmith.model.errors import NoAnswer, TooLarge
from oddsmith.model.match import Computed, never_finishes
from oddsmith.race.play import choices, plays, version
from oddsmith.race.play.choices import BEST_REPLY, BUSTS, NEVER, SCORES, VIEW
from oddsmith.race.play.follow import COLUMNS, TURNS, Desk, Sweep, follow
from oddsmith.race.play.last_turns import last_turns
from oddsmith.race.play.layout import NEGLECTED, Layout
from oddsmith.race.play.plays import FIRST, LAST_POT, TOP_POT, Plays, Scratch
from oddsmith.race.play.seating import Seating
from oddsmith.race.play.tables import NO_TABLE, Table
from oddsmith.race.rules import referee
from oddsmith.race.solve.duel.blocks import has_piggyback
from oddsmith.race.solve.guesses import Guesser
from oddsmith.turn.plan import Floats, Integers
from oddsmith.turn.until_bust import gathered

_MEND = "Use simulate instead, or lower the target."
_MOST_POSITIONS = 1.5e9
_MOST_ASKED = 5e8  # rolls that are put to a function which looks at the other scores
_QUICK = 1.5e8  # steps
_MOST_TURNS = 1e12
_GOAL = 7e-10
_TURNS_WEIGHT = 1e-3  # beside a chance, when guesses are mixed
_PLAYS_ROOM = 1 << 27  # numbers for all the threads' plays; pages cost nothing until they are used
_KEYS_A_CALL = 512


def _positions(seating: Seating) -> float:
    terms, table = seating.venue.terms, seating.venue.race.table
    pots = max(terms.target / 2, terms.min_bank) + 200 * terms.final_round
    return (
        len(seating.kinds)
        * float(terms.target * terms.streak) ** len(seating.kinds)
        * pots
        * len(table.stages)
    )


def is_quick(seating: Seating) -> bool:
    """Return whether an evaluation takes no more than a second or two."""
    terms, table, kinds = seating.venue.terms, seating.venue.race.table, seating.kinds
    if len(kinds) > 2 and terms.final_round:
        return False
    steps = 4 + sum(len(stage.outcomes) for stage in table.stages) / len(table.stages) / 2
    passes = 3 if table.floods else 1
    passes *= 8 if referee.has_streak(terms) else 1
    passes *= max(len(kinds) - 1, 1) * (4 if choices.FUNCTION in kinds else 1)
    return _positions(seating) * steps * passes < _QUICK


class Evaluation:
    """The evaluation of one seating from one start."""

    def __init__(self, seating: Seating, start: Integers) -> None:
        self._seating, self._venue, self._layout = seating, seating.venue, Layout(seating, start)
        terms, table, layout = seating.venue.terms, seating.venue.race.table, self._layout
        if layout.players > 2 and terms.final_round:
            raise TooLarge(
                "A final round is computed for two players at most. "
                "Use simulate instead, or add final_round=false."
            )
        positions = _positions(seating)
        if positions > _MOST_POSITIONS:
            raise TooLarge(
                f"These {layout.players} seats have about {positions:.1e} positions, and evaluate "
                f"takes at most {_MOST_POSITIONS:.1e}. {_MEND}"
            )
        per_turn = 200 * layout.players * layout.turns_a_seat
        machine.require_memory(positions * (4 + 16 * has_piggyback(terms)) + per_turn, _MEND)
        self._start, self._progress = int(start @ layout.strides), self._venue.options.progress
        self._seats = seating.seats()
        last_pots = [layout.last_pots(self._seats, seat) for seat in range(layout.players)]
        self._most_pot = int(np.max(last_pots))
        self._grid = plays.grid_of(
            terms, self._venue.book, table, self._most_pot, layout.strides, layout.turns_a_seat
        )
        if (2 * self._most_pot + terms.target + 2) * len(table.stages) >> plays.PLACE_BITS:
            raise TooLarge(f"A turn has too many different pots to evaluate. {_MEND}")

        turns = np.zeros((layout.players, layout.turns_a_seat, 3), np.int64)
        turns[..., LAST_POT] = turns[..., TOP_POT] = last_pots
        room = min(_PLAYS_ROOM, int(positions) * 100 + 10**6)
        self._plays = Plays(
            turns.reshape(-1, 3), np.zeros(0, np.uint32), np.zeros(room, np.int32), np.zeros(room)
        )
        self._threads = machine.threads()
        self._scratches = [self._scratch(n, room // self._threads) for n in range(self._threads)]
        self.reply = NO_TABLE
        """The best reply's table, once `run` has found it."""

    def _scratch(self, thread: int, room: int) -> Scratch:
        plan, book = self._grid.plan, self._grid.book
        moves = 2 * len(book.keeps) + 2
        entries = (plan.spare_rows + self._most_pot + plan.points[-1] + 1) * len(book.counts)
        return Scratch(
            seen=np.zeros(VIEW, np.int64),
            moves=np.zeros(moves, np.int64),
            places=np.zeros(moves, np.int64),
            chances=np.zeros(moves),
            ranks=np.zeros(entries, np.int64),
            is_reached=np.zeros(entries, np.int8),
            known=np.zeros(2 << min(room.bit_length() - 4, 21), np.int64),
            salts=np.random.default_rng(0).integers(-(2**63), 2**63, moves + 2),
            room=np.array([thread * room + 1, (thread + 1) * room, 0]),
        )

    def run(self) -> Computed:
        """Return each seat's value."""
        kinds, layout = self._seating.kinds, self._layout
        replier = kinds.index(BEST_REPLY) if BEST_REPLY in kinds else None
        with ThreadPoolExecutor(self._threads, "oddsmith") as self._pool:
            if replier is not None:
                self._make_reply_table(replier)
            for seat in range(layout.players):
                if seat != replier:
                    self._write(seat)
            sweep = self._sweep()
            heroes = sorted(range(layout.players), key=lambda seat: seat != replier)
            values, errors = np.ones(layout.players), []
            for hero in heroes[:-1] or heroes:
                (values[hero], turns, second), error, turns_error = self._settle(
                    sweep._replace(hero=hero, is_replying=hero == replier)
                )
                errors.append(error)
                if hero == replier and layout.players > 2:
                    self._write(hero)
        if layout.players == 1:
            return Computed((turns,), error, turns, length_error=error)
        are_seats_alike = not self._venue.terms.equal_turns
        values[heroes[-1]] -= values[heroes[:-1]].sum()
        return Computed(
            tuple(values.clip(0, 1).tolist()),
            sum(errors),
            turns,
            False,
            second if heroes[0] == 0 and layout.players == 2 and are_seats_alike else None,
            turns_error,
        )

    def _share_out(self, work: Callable[[int, Integers], int], keys: Integers) -> None:
        """Run a kernel on each thread's share of some keys, and raise what any of them ran into."""
        shares = [keys[thread :: self._threads].copy() for thread in range(self._threads)]
        for thread, ended in enumerate(list(self._pool.map(work, range(self._threads), shares))):
            if ended == plays.FULL:
                raise TooLarge(f"These strategies play too many different ways to list. {_MEND}")
            if ended == plays.FAULTY:
                raise self._seating.failure(self._scratches[thread].seen)

    def _make_reply_table(self, seat: int) -> None:
        last_pots = self._turns_of(seat)[:, LAST_POT]
        sizes = (last_pots + 1) * 2 * len(self._grid.book.counts)
        machine.require_memory(4 * int(sizes.sum()), _MEND)
        index = np.column_stack([np.cumsum(sizes) - sizes, last_pots])
        self.reply = Table(np.zeros(sizes.sum(), np.uint32), index, self._layout.strides, 1)
        self._seats = self._seating.seats(self.reply)

    def _turns_of(self, seat: int) -> Integers:
        return np.asarray(self._plays.turns.reshape(self._layout.players, -1, 3)[seat])

    def _write(self, seat: int) -> None:
        """Write a seat down. Turns that differ only in what it never looks at share their plays."""
        layout, kind, turns = self._layout, self._seating.kinds[seat], self._turns_of(seat)
        own = sum(layout.column(column) * layout.strides[column] for column in (SCORES, BUSTS))
        if kind > choices.CARD:
            last_pots = turns[:, LAST_POT].copy()
            np.maximum.at(turns[:, LAST_POT], own, last_pots)
            self._write_turns(seat, np.unique(own))
            others = {*range(SCORES, VIEW)} - {SCORES, BUSTS}
            if not others & self._seating.columns_read(seat):
                turns[:] = turns[own]
                return
            turns[:, LAST_POT] = last_pots
            asked = (
                _positions(self._seating)
                / layout.players
                * self._grid.book.first_rolls[-1]
                / len(self._grid.book.counts)
            )
            # A solution of other rules reads the whole position, so no answer serves twice.
            most = _MOST_ASKED if callable(self._seating.players[seat].how) else _MOST_ASKED / 500
            if asked > most:
                raise TooLarge(
                    f"{self._seating.players[seat].name} looks at the other scores, so it would be "
                    f"asked about {asked:.1e} rolls, and the most is {most:.0e}. {_MEND}"
                )
        self._write_turns(seat, layout.possible_turns())

    def _write_turns(self, seat: int, keys: Integers) -> None:
        keys = keys + seat * self._layout.turns_a_seat
        sizes = (self._plays.turns[keys, LAST_POT] + 1) * len(self._grid.book.counts)
        earlier = self._plays.entries
        self._plays.turns[keys, FIRST] = len(earlier) + np.cumsum(sizes) - sizes
        machine.require_memory(4 * (len(earlier) + int(sizes.sum())), _MEND)
        self._plays = self._plays._replace(entries=np.zeros(len(earlier) + sizes.sum(), np.uint32))
        self._plays.entries[: len(earlier)] = earlier
        shared = self._grid, self._seats, self._plays
        kernel = compiled(
            plays.write_plays, (*shared, self._scratches[0], keys), version(), self._progress
        )
        batches = np.array_split(keys, -(-len(keys) // (_KEYS_A_CALL * self._threads)))
        for batch in self._reporting("Writing the strategies down", batches):
            self._share_out(lambda n, share: kernel(*shared, self._scratches[n], share), batch)

    def _reporting(self, stage: str, batches: list[Integers]) -> Iterable[Integers]:
        for done, batch in enumerate(batches):
            self._progress(stage, done / len(batches))
            yield batch

    def _sweep(self) -> Sweep:
        terms, layout, seats, stages = (
            self._grid.terms,
            self._layout,
            self._seats,
            len(self._grid.book.counts),
        )
        sizes = np.zeros((layout.players, layout.turns_a_seat), np.int64)
        for seat in range(layout.players * has_piggyback(terms)):
            later = (seat + 1) % layout.players
            never = (
                seats.kinds[later] in (choices.THRESHOLDS, choices.MAX_POINTS)
                and seats.take_at[later].min() == NEVER
            )
            sizes[seat] = (
                (terms.target - layout.column(SCORES))
                * stages
                * (layout.column(BUSTS) == 0)
                * (not never)
            )
        firsts = np.where(sizes.ravel() > 0, np.cumsum(sizes) - sizes.ravel(), -1)

        needs = len(self._venue.overtakes[0]) + 1
        if not terms.repeats:
            needs = min(needs, self._most_pot + terms.target + 2)
        ends = last_turns(
            self._grid, self._venue.race.table, seats, self._scratches[0], needs, self._progress
        )
        starts, guesses = np.zeros((2, sizes.size, 2))
        offers = np.zeros((sizes.sum(), 2))
        return Sweep(0, False, starts, guesses, np.zeros(sizes.size, np.int8), offers, firsts, ends)

    @cached_property
    def _setbacks_a_turn(self) -> float:
        """Return a bound on the chance that a turn leads to a guess."""
        if referee.has_streak(self._grid.terms):
            return 1.0
        return max(gathered(self._venue.race.table.without_points, flood_cost=-1))  # seeking floods

    def _settle(self, sweep: Sweep) -> tuple[list[float], float, float]:
        """Return the hero's chance and the turns from the start, and the error of each."""
        diagonals = self._layout.diagonals()
        pots = self._most_pot + self._grid.plan.points[-1] + 1
        shape = (self._layout.players, 2 * pots * len(self._grid.book.counts) * COLUMNS)
        desks = [Desk(np.zeros(shape), np.zeros((shape[0], 4, 2))) for _ in range(self._threads)]
        shared = self._grid, self._seats, self._plays, sweep
        kernel = compiled(
            follow, (*shared, self._scratches[0], desks[0], diagonals[0]), version(), self._progress
        )

        def play(stage: str) -> None:
            for groups in self._reporting(stage, diagonals):
                self._share_out(
                    lambda n, share: kernel(*shared, self._scratches[n], desks[n], share), groups
                )
            if not sweep.starts[self._start, TURNS] < _MOST_TURNS:
                raise never_finishes("they can come to scores from which nobody ever banks")

        sweep.guesses[:] = self._layout.first_guesses(sweep.hero)
        return self._iterate(sweep, play)

    def _iterate(
        self, sweep: Sweep, play: Callable[[str], None]
    ) -> tuple[list[float], float, float]:
        play("Evaluating")
        is_alone, guessed = self._layout.players == 1, np.flatnonzero(sweep.is_guessed)
        weights = np.array([[1.0], [1.0 if is_alone else _TURNS_WEIGHT]])
        guesser, found = (
            Guesser(sweep.guesses[guessed].T * weights, 1 if sweep.is_replying else 2),
            list[Floats](),
        )
        while True:
            results, all_turns = sweep.starts[guessed].T, sweep.starts[:, TURNS]
            found.append(
                sweep.starts[
                    [self._start, (self._start + self._layout.turns_a_seat) % len(sweep.starts)]
                ].T
                * weights
            )
            is_endless, start, miss = results[TURNS] >= _MOST_TURNS, found[-1], 0.0
            if len(guessed):
                guesser.learn(np.where(is_endless, guesser.guess, results * weights))
                miss = guesser.miss
                if np.any(is_endless > (sweep.guesses[guessed, TURNS] >= _MOST_TURNS)):
                    miss = 1.0
                elif not (sweep.is_replying or is_endless.any()) and guesser.mixed_miss < miss:
                    start, miss = guesser.mixed(found), guesser.mixed_miss
            # Each turn can bring in one guess that misses, and its own rounding.
            turns = float(all_turns.max(where=all_turns < _MOST_TURNS, initial=1))
            scale, missed = turns if is_alone else 1.0, miss * self._setbacks_a_turn * turns
            if missed * max(self._layout.players - 1, 1) <= _GOAL * scale or guesser.is_stuck:
                break
            sweep.guesses[guessed] = np.where(is_endless, results, guesser.guess / weights).T
            play(f"Evaluating, round {guesser.rounds + 1}")
        error = missed + 3 * NEGLECTED * scale * turns
        if not error < 1e-4 * scale:
            raise NoAnswer(
                "These strategies may never finish a game, or take too long to work out: floods "
                "and penalties undo what they bank. Change one so that it banks more often."
            )
        turns_error = missed / weights.item(TURNS) + 3 * NEGLECTED * turns**2
        (wins, second), (turns, _) = (start / weights).tolist()
        return [wins, turns, second], error, turns_error
