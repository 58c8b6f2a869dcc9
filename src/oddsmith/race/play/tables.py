"""Strategies that are tables of what rolling and banking are worth: `optimal` and `max-points`."""

from itertools import product
from threading import Lock
from typing import NamedTuple

import numpy as np

from oddsmith.model.rules import Options
from oddsmith.race.play.choices import BUSTS, PLAN, ROUND, SCORES, SEAT, VIEW, Seats, Worths
from oddsmith.race.rules import referee
from oddsmith.race.rules.moves import PlayableRace
from oddsmith.race.rules.referee import Terms
from oddsmith.race.solve import RESOLUTION
from oddsmith.race.solve.duel.proof import every_turn
from oddsmith.race.solve.rounds import SolvedRounds
from oddsmith.race.solve.solitaire import Points, Turns
from oddsmith.race.solve.win import Win
from oddsmith.turn.bounded import HIGH, LOW
from oddsmith.turn.plan import Floats, Integers

_MOST_KEPT = 4e8  # bytes of turns that are solved as they come
_SOLVED_TOGETHER = 64


class PolicyTable(NamedTuple):
    """What every move is worth to a strategy, which makes the move that is worth most.

    Each turn has a row for each pot: the worth of rolling each stage, and then of banking. A turn's
    key is its view times `strides`.
    """

    worths: Worths
    turns: Integers  # by key: where its rows start, and the last pot, which stands for larger ones
    strides: Integers  # by column of a view: what it adds to the key
    bank_step: int  # 1 if banking has a worth for each stage, and 0 if it has one for all
    scale: float = 1.0  # what the whole range of a worth stands for

    def turn(self, key: int, stages: int) -> tuple[Floats, Floats]:
        """Return what rolling and banking are worth in one turn, by pot and stage."""
        (place, last_pot), width = self.turns[key], stages + (stages if self.bank_step else 1)
        rows = self.worths[place : place + (last_pot + 1) * width].reshape(-1, width) / RESOLUTION
        return rows[:, :stages], np.broadcast_to(rows[:, stages:], (len(rows), stages))


def strides_of(terms: Terms | None = None, players: int = 0) -> Integers:
    """Return the strides of keys that count some players' busts, then scores, or else by `PLAN`."""
    strides = np.zeros(VIEW, np.int64)
    powers = np.arange(players)[::-1]
    strides[PLAN] = terms is None
    if terms:
        strides[SCORES : SCORES + players] = terms.target**powers
        strides[BUSTS : BUSTS + players] = terms.streak**powers * terms.target**players
    return strides


def distinct(rows: Integers) -> tuple[Integers, Integers]:
    """Return the first place of each different row, and which of those each row is."""
    codes = np.ravel_multi_index(tuple((rows - rows.min(axis=0)).T), np.ptp(rows, axis=0) + 1)
    return np.unique(codes, return_index=True, return_inverse=True)[1:]


NO_TABLE = PolicyTable(np.zeros(1, np.uint32), np.zeros((1, 2), np.int64), 0 * strides_of(), 0)


def with_table(seats: Seats, kind: int, table: PolicyTable) -> Seats:
    """Return strategies with the table of one kind put in."""
    strides = seats.strides.copy()
    bank_steps = seats.bank_steps.copy()
    strides[kind], bank_steps[kind] = table.strides, table.bank_step
    return seats._replace(
        worths=(*seats.worths[:kind], table.worths, *seats.worths[kind + 1 :]),
        turns=(*seats.turns[:kind], table.turns, *seats.turns[kind + 1 :]),
        strides=strides,
        bank_steps=bank_steps,
    )


def optimal(race: PlayableRace, options: Options) -> PolicyTable:
    """Return the table of the best play for one player or two."""
    terms = race.terms.in_units(race.unit)
    if race.players == 1:
        return _fewest_turns(race.seated(0).changed(player={}), options)
    worths, turns = every_turn(terms, race.tables, Win(race, options).tables(), options.progress)
    strides = strides_of(terms, 2)
    if terms.has_seats:  # leave out the states in which both players would have one seat
        first, second = slice(terms.streak), slice(terms.streak, None)
        turns = np.stack([turns[first, second], turns[second, first]])
        strides[SEAT] = (terms.streak * terms.target) ** 2
    return PolicyTable(worths, turns.reshape(-1, 2), strides, int(referee.has_piggyback(terms)))


def _fewest_turns(race: PlayableRace, options: Options) -> PolicyTable:
    terms = race.terms.in_units(race.unit)
    tables = Turns(race, options).tables()
    rolls, places = tables["rolls"], tables["places"]
    starts = np.append(rolls[0, places[:-1], -1], np.zeros(len(rolls[0])))
    turns = [
        -np.column_stack([rows, 1 + starts[score : score + len(rows)]])
        for busts, score in product(range(terms.streak), range(terms.target))
        for rows in [rolls[busts, places[score] : places[score + 1]]]
    ]
    can_finish = ~tables["endless"] & np.isfinite(starts[: terms.target])
    worst = 2 + 2 * starts[: terms.target][can_finish].max(initial=0)
    return _packed([np.maximum(turn, -worst) for turn in turns], strides_of(terms, 1))


class OnDemand:
    """Turns that are solved as they come, for a race in which scores have no limit."""

    scale = 1.0

    def __init__(self, players: int, plain_score: int | None) -> None:
        self._players = players
        self._plain_score = plain_score
        self._known = dict[tuple[int, ...], PolicyTable]()
        self._size = 0
        self._lock = Lock()

    def standings(self, views: Integers) -> Integers:
        """Return some players' busts and scores, with those that play alike made the same."""
        busts, scores = (views[:, first : first + self._players] for first in (BUSTS, SCORES))
        if self._plain_score is not None:
            scores = scores - (scores.min(axis=1, keepdims=True) - self._plain_score).clip(0)
        return np.hstack([busts, scores])

    def _solve(self, turn: int, standings: Integers) -> list[PolicyTable]:
        raise NotImplementedError

    def _turn(self, view: Integers) -> int:
        return 0

    def at(self, views: Integers) -> PolicyTable:
        """Return a table for views of one turn of the game, whose keys are their numbers."""
        turn = self._turn(views[0])
        standings = self.standings(views)
        firsts, which = distinct(standings)
        keys = [(turn, *standing) for standing in standings[firsts].tolist()]
        with self._lock:
            if self._size > _MOST_KEPT:
                self._known = {}
                self._size = 0
            new = [key for key in keys if key not in self._known]
            for first in range(0, len(new), _SOLVED_TOGETHER):
                some = new[first : first + _SOLVED_TOGETHER]
                for key, table in zip(some, self._solve(turn, np.array(some)[:, 1:]), strict=True):
                    self._known[key] = table
                    self._size += table.worths.nbytes
            table = joined([self._known[key] for key in keys])
        return table._replace(turns=table.turns[which])


class PointsTurns(OnDemand):
    """The turns that gain the most points."""

    def __init__(self, race: PlayableRace, options: Options) -> None:
        race = race.changed(player={})
        self._terms = terms = race.terms.in_units(race.unit)
        self._points = Points(race, options._replace(cache=False))
        self._progress = options.progress
        self._stages = race.stages_for_points
        # From this score on, a turn costs and allows the same at every score.
        plain_score = max(terms.zero + 1, terms.floor + terms.penalty)
        super().__init__(1, None if race.table.floods else plain_score)

    def _worths(self, busts: int, score: int, last_pot: int | None = None) -> Floats:
        rolls = self._points.rolling(score, busts, last_pot)[:, self._stages]
        return np.column_stack([rolls, np.arange(len(rolls))])

    def _solve(self, turn: int, standings: Integers) -> list[PolicyTable]:
        return [_packed([self._worths(*each)], strides_of()) for each in standings.tolist()]

    def to_target(self) -> PolicyTable:
        """Return the table for every score and busts, which banks on reaching the target."""
        terms = self._terms
        turns = list[Floats]()
        for busts, score in product(range(terms.streak), range(terms.target)):
            share = len(turns) / (terms.streak * terms.target)
            self._progress("Finding the most points a turn", share)
            turns.append(self._worths(busts, score, referee.pot_to_go_out(terms, score)))
        return _packed(turns, strides_of(terms, 1))


class BestTurns(OnDemand):
    """The best play in so many rounds, for so many pots. See `PolicyTable` for the `scale`."""

    def __init__(
        self,
        race: PlayableRace,
        solved: SolvedRounds,
        plain_score: int | None,
        pots: int,
        scale: float,
    ) -> None:
        super().__init__(race.players, plain_score)
        self._solved = solved
        self._pots = pots
        self.scale = scale
        self._bank_step = int(race.players > 1 and referee.has_piggyback(race.terms))

    def _turn(self, view: Integers) -> int:
        return int(view[ROUND] * self._players + view[SEAT])

    def _solve(self, turn: int, standings: Integers) -> list[PolicyTable]:
        busts, scores = np.hsplit(standings, 2)
        rolls, banks = self._solved.turns(turn, scores, busts, self._pots)
        rolls = rolls[..., LOW] + rolls[..., HIGH]
        banks = banks[..., LOW] + banks[..., HIGH]
        if not self._bank_step:
            banks = banks.max(axis=-1, keepdims=True)
        worths = np.concatenate([rolls, banks], axis=-1).reshape(len(standings), -1)
        whole = ((worths / (2 * self.scale)).clip(0, 1) * RESOLUTION + 0.5).astype(np.uint32)
        turns = np.array([[0, self._pots - 1]])
        strides = strides_of()
        return [PolicyTable(each, turns, strides, self._bank_step) for each in whole]


def joined(tables: list[PolicyTable]) -> PolicyTable:
    """Return one table with the turns of several, whose keys are their numbers."""
    starts = np.cumsum([0, *(len(table.worths) for table in tables)])
    turns = np.concatenate([table.turns for table in tables])
    turns[:, 0] += np.repeat(starts[:-1], [len(table.turns) for table in tables])
    return tables[0]._replace(worths=np.concatenate([t.worths for t in tables]), turns=turns)


def _packed(turns: list[Floats], strides: Integers) -> PolicyTable:
    worths = np.concatenate(turns)
    least = worths.min()
    scale = float(np.ptp(worths)) or 1.0
    pots = np.array(list(map(len, turns)))
    index = np.column_stack([(np.cumsum(pots) - pots) * worths.shape[1], pots - 1])
    whole = np.rint((worths.ravel() - least) / scale * RESOLUTION).astype(np.uint32)
    return PolicyTable(whole, index, strides, 0, scale)
