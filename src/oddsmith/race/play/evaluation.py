"""The value of given strategies in a race, and the best reply to them.

The strategies are written down once, and then followed through every turn from the end of the game
back. Floods and penalties lead the other way, so their worths are guessed and improved, as in the
solver. A best reply is found first, by the same passes, and is then followed like any table.

The error is the largest miss of those guesses times the floods and penalties that a game can
expect, plus a small amount a turn for rounding and for pots so large that they are merged. Where
nothing is guessed, one pass is enough.
"""

import cmath
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from oddsmith.kernels.compiling import compiled
from oddsmith.kernels.lanes import NARROW
from oddsmith.model import machine
from oddsmith.model.errors import NoAnswer, TooLarge
from oddsmith.model.match import Computed, never_finishes
from oddsmith.race.play import choices, version
from oddsmith.race.play.blocks import NOBODY, TURNS, WINS, PassTables, solve_blocks
from oddsmith.race.play.choices import BEST_REPLY
from oddsmith.race.play.in_rounds import InRounds, positions_in_rounds
from oddsmith.race.play.last_turns import last_turns
from oddsmith.race.play.layout import MEND
from oddsmith.race.play.seating import Seating
from oddsmith.race.play.tables import PolicyTable, strides_of
from oddsmith.race.play.to_target import ToTarget, positions_to_target
from oddsmith.race.play.workspaces import graph_of, workspace_for
from oddsmith.race.play.writing import Policies
from oddsmith.race.rules import referee
from oddsmith.race.solve.guesses import Guesser
from oddsmith.turn.plan import Floats, Integers
from oddsmith.turn.until_bust import gathered

_QUICK = 1.5e8  # steps
_MOST_TURNS = 1e12
_GOAL = 7e-10
_WAVE_MISS = 1e-10
_TURNS_WEIGHT = 1e-3  # beside a chance, when guesses are mixed
_FINEST = 1e-12  # tolerance of a best reply's busts
_ROUGH_MISS = 3e-7  # while guesses miss by more, a best reply need not be precise


class _Found(NamedTuple):
    """One seat's value and the length of the game, with a bound on the error of each."""

    value: float
    second: float  # the value if the next seat starts instead
    error: float
    turns: float
    turns_error: float


def is_quick(seating: Seating) -> bool:
    """Return whether an evaluation takes no more than a second or two."""
    terms = seating.context.terms
    table = seating.context.race.table
    kinds = seating.kinds
    if terms.far_lead or (len(kinds) > 2 and (terms.final_round or terms.rounds)):
        return False
    steps = 4 + sum(len(stage.outcomes) for stage in table.stages) / len(table.stages) / 2
    if terms.rounds:
        return positions_in_rounds(seating) * steps < _QUICK
    passes = 3 if table.floods else 1
    passes *= 8 if referee.has_streak(terms) else 1
    passes *= max(len(kinds) - 1, 1) * (4 if choices.FUNCTION in kinds else 1)
    return positions_to_target(seating.context) * steps * passes < _QUICK


class RaceEvaluation:
    """The evaluation of one seating from one start. It gives the seating any best reply."""

    def __init__(self, seating: Seating, start: Integers, frees_optimal: bool = False) -> None:
        self._seating = seating
        self._context = seating.context
        self._terms = seating.context.terms
        if self._terms.far_lead:
            raise TooLarge(
                "A final round that repeats is not computed with piggyback.",
                "Use simulate instead, or add final_round=true.",
            )
        self._policies = Policies(seating, frees_optimal)
        self._players = len(seating.kinds)
        kind = InRounds if self._terms.rounds else ToTarget
        self._layout = layout = kind(seating, start, self._policies.write)
        openers = layout.layers[:1] if self._terms.rounds else layout.layers[:2]
        self._starts = [int(layer.keys_of(start[None])[0]) for layer in openers * 2][:2]
        self._most_behind = int(layout.turns["top"].max()) + self._terms.target
        ends = last_turns(seating, self._policies, self._most_behind)
        self._graph = graph_of(self._context, layout, self._policies.changes, ends)

        self._threads = machine.threads()
        offers = layout.offers * len(self._graph.offered) * 2
        machine.require_memory(8 * offers, MEND)
        self._offers = np.zeros(offers)
        self._reply = np.zeros(0, np.uint32)
        self._replier = NOBODY
        if BEST_REPLY in seating.kinds:
            self._replier = seating.kinds.index(BEST_REPLY)
        self._workspaces = [
            workspace_for(self._context, self._graph, self._replier, self._threads)
            for _ in range(self._threads)
        ]
        self._steps = list(map(self._shared_out, layout.steps()))

    def _shared_out(self, keys: Integers) -> list[Integers]:
        """Return the blocks of a step for each thread that has any. Spare lanes repeat a turn."""
        lanes = np.arange(-(-len(keys) // NARROW) * NARROW).clip(max=len(keys) - 1)
        blocks = np.moveaxis(keys[lanes.reshape(-1, NARROW)], 1, -1)
        shares = (blocks[n :: self._threads] for n in range(min(self._threads, len(blocks))))
        return [np.ascontiguousarray(share.reshape(-1, *share.shape[2:])) for share in shares]

    def run(self) -> Computed:
        """Return each seat's value."""
        heroes = sorted(range(self._players), key=lambda seat: seat != self._replier)
        with self._threaded():
            found = [self._value_of(hero) for hero in heroes[:-1] or heroes]
        value, second, error, turns, turns_error = found[-1]
        if self._players == 1 and not self._terms.rounds:
            return Computed((turns,), turns_error, turns, length_error=turns_error)
        if self._players == 1:
            score = value - self._terms.zero
            unit = self._context.unit
            return Computed((score * unit,), error * unit, turns, length_error=turns_error)
        values = np.zeros(self._players)
        values[heroes] = *(each.value for each in found), 1 - sum(each.value for each in found)
        has_second = heroes == [0, 1] and not self._terms.has_seats
        return Computed(
            tuple(values.clip(0, 1).tolist()),
            sum(each.error for each in found),
            turns,
            moving_second=second if has_second else None,
            length_error=turns_error,
        )

    @contextmanager
    def _threaded(self) -> Iterator[None]:
        with ThreadPoolExecutor(self._threads, "oddsmith") as self._pool:
            yield

    def _first_pass(self, hero: int, values: Floats) -> PassTables:
        starts = np.concatenate([values, values[self._layout.guessed]])
        return PassTables(hero, NOBODY, 0.0, starts, starts, self._offers, self._reply)

    def with_ties_won(self) -> float:
        """Return the first of two seats' chance of not losing. It must have been `run`."""
        values = self._layout.first_values(0)
        graph = self._graph
        values[:, WINS] = np.ceil(values[:, WINS]) if self._terms.rounds else values[:, WINS]
        ends = last_turns(self._seating, self._policies, self._most_behind, tied_to=0)
        self._graph = graph._replace(last_turns=ends)
        try:
            with self._threaded():
                return self._settle(self._first_pass(0, values)).value
        finally:
            self._graph = graph

    def wave(self, angle: float, is_of_score: bool) -> complex:
        """Return the mean of exp(i angle x), for x the turns or a lone player's score in rounds."""
        layout = self._layout
        spin = 1 + 0j if is_of_score else cmath.rect(1, angle)
        ends = np.exp(1j * angle * layout.first_values(0)[:, WINS if is_of_score else TURNS])
        pass_ = self._first_pass(0, np.column_stack([ends.real, ends.imag]))._replace(spin=spin)
        guesses = pass_.starts[len(layout.turns) :]
        guesser = Guesser(guesses.T.copy(), 2)
        with self._threaded():
            while True:
                self._play(pass_, None)
                if len(guesses):
                    guesser.learn(pass_.starts[layout.guessed].T.copy())
                if not len(guesses) or guesser.miss < _WAVE_MISS or guesser.is_stuck:
                    return complex(*pass_.starts[self._starts[0]])
                guesses[:] = guesser.guess.T

    def _value_of(self, hero: int) -> _Found:
        layout = self._layout
        pass_ = self._first_pass(hero, layout.first_values(hero))
        if hero != self._replier:
            return self._settle(pass_)
        own = [layer for layer in layout.layers if layer.turn % self._players == hero]
        table = self._room_for_reply(hero)
        best = self._settle(pass_._replace(replier=hero, reply=table.worths))
        # How long the game is, and what the others get, depends on how the table breaks ties.
        self._seating.reply, self._seating.reply_keys = (
            table,
            {each.turn: each.keys_of for each in own},
        )
        for layer in own:
            if layer.turns["last_pot"].any():
                self._policies.write(layer)
        self._graph = self._graph._replace(changes=self._policies.changes)
        followed = self._settle(pass_, goal=5 * _GOAL)  # only its length is wanted
        return best._replace(turns=followed.turns, turns_error=followed.turns_error)

    def _room_for_reply(self, seat: int) -> PolicyTable:
        """Return an empty table for the best reply. With `rounds`, it has the layout's keys."""
        turns = self._layout.turns
        has_offers = len(self._graph.offered) > 0
        stages = self._graph.stages[seat]
        sizes = (turns["last_pot"] + 1) * (turns["seat"] == seat)
        sizes = sizes * (stages + (stages if has_offers else 1)).astype(np.int64)
        machine.require_memory(4 * int(sizes.sum()) + 8 * len(self._offers), MEND)
        turns["place"] = np.cumsum(sizes) - sizes
        index = np.column_stack([turns["place"], turns["last_pot"]]).astype(np.int64)
        strides = strides_of()
        if not self._terms.rounds:
            layer = self._layout.layers[seat]
            strides = strides_of(self._terms, self._players)
            keys = layer.scores @ strides[choices.SCORES :][: self._players]
            keys += layer.busts @ strides[choices.BUSTS :][: self._players]
            own = index[turns["seat"] == seat]
            index = np.zeros((keys.max() + 1, 2), np.int64)
            index[keys] = own
        return PolicyTable(np.zeros(sizes.sum(), np.uint32), index, strides, int(has_offers))

    def _play(self, pass_: PassTables, stage: str | None) -> None:
        """Make one pass over all the turns."""
        progress = self._context.options.progress
        if pass_.replier != NOBODY:
            pass_ = pass_._replace(earlier=pass_.starts.copy())
        shared = self._policies.game(0), self._graph, pass_
        example = *shared, self._workspaces[0], self._steps[0][0]
        kernel = compiled(solve_blocks, example, version(), progress)
        for done, shares in enumerate(self._steps):
            if stage:
                progress(stage, done / len(self._steps))
            mine, *others = zip(self._workspaces, shares, strict=False)
            running = [self._pool.submit(kernel, *shared, *each) for each in others]
            results = [kernel(*shared, *mine), *(each.result() for each in running)]
            if not all(results):
                raise self._seating.failure(self._workspaces[results.index(False)].seen)
        if pass_.replier == NOBODY and not pass_.starts[self._starts[0], TURNS] < _MOST_TURNS:
            raise never_finishes("they can come to scores from which nobody ever banks")

    def _settle(self, pass_: PassTables, goal: float = _GOAL) -> _Found:
        """Make passes until the guesses are right."""
        layout = self._layout
        starts = pass_.starts
        is_replying = pass_.replier != NOBODY
        guesses = starts[len(layout.turns) :]
        is_alone = self._players == 1
        weights = np.array([[1.0], [1.0 if is_alone else _TURNS_WEIGHT]])
        guesser = Guesser(guesses.T * weights, 1 if is_replying else 2)
        found = list[Floats]()
        stage = "Finding the best reply" if is_replying else "Evaluating"
        miss = float(len(guesses))
        while True:
            tolerance = min(miss, 0.1) / 10 if miss > _ROUGH_MISS else _FINEST
            round_ = f", round {len(found) + 1}" if found else ""
            self._play(pass_._replace(tolerance=tolerance), stage + round_)
            found.append(starts[self._starts].T * weights)
            start = found[-1]
            results = starts[layout.guessed].T
            is_endless = results[TURNS] >= _MOST_TURNS
            if len(guesses):
                misses = np.abs(results - guesses.T).max(axis=1)
                guesser.learn(np.where(is_endless, guesser.guess, results * weights))
                miss = misses[WINS] if is_replying else guesser.miss
                if np.any(is_endless > (guesses[:, TURNS] >= _MOST_TURNS)):
                    miss = 1.0
                elif not (is_replying or is_endless.any()) and guesser.mixed_miss < miss:
                    start = guesser.mixed(found)
                    miss = guesser.mixed_miss
            (value, second), (turns, second_turns) = (start / weights).tolist()
            # Each turn can bring in one guess that misses, and its own rounding.
            longest = float(starts[:, TURNS].max(where=starts[:, TURNS] < _MOST_TURNS, initial=1))
            count = longest if is_replying else min(longest, 1.01 * max(turns, second_turns))
            missed = (float(miss) * self._setbacks_a_turn() + tolerance * is_replying) * count
            scale = max(turns, 1) if is_alone else 1.0
            is_near = missed * max(self._players - 1, 1) <= goal * scale
            if not len(guesses):
                break
            # Even the last guess is kept, since following a best reply starts from it.
            guesses[:] = np.where(is_endless, results, guesser.guess / weights).T
            if is_near or guesser.is_stuck:
                break
        if not missed < 1e-4 * scale:
            raise NoAnswer(
                "These strategies may never finish a game, or take too long to work out: floods "
                "and penalties undo what they bank. Change one so that it banks more often."
            )
        doubt = 3 * self._context.neglected * count
        error = missed + doubt * float(np.abs(starts[: len(layout.turns), WINS]).max(initial=1))
        return _Found(value, second, error, turns, missed / weights.item(TURNS) + doubt * longest)

    def _setbacks_a_turn(self) -> float:
        """Return a bound on the chance that a turn leads to a guess."""
        if referee.has_streak(self._terms):
            return 1.0
        tables = set(self._context.rules.tables)  # each is asked how often it could flood by trying
        return max(max(gathered(table.without_points, flood_cost=-1)) for table in tables)
