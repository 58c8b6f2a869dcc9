"""Strategies that are tables of what rolling and banking are worth: `optimal` and `max-points`."""

from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from oddsmith.model.errors import BadInput
from oddsmith.model.rules import Options
from oddsmith.race.play.choices import BUSTS, SCORES, SEAT, VIEW, Seats, Worths
from oddsmith.race.rules import referee
from oddsmith.race.rules.moves import PlayableRace
from oddsmith.race.solve import RESOLUTION
from oddsmith.race.solve.duel.blocks import has_piggyback
from oddsmith.race.solve.duel.proof import every_turn
from oddsmith.race.solve.solitaire import Points, Turns
from oddsmith.race.solve.win import Win
from oddsmith.turn.plan import Floats, Integers

_KEPT_TURNS = 4096


class Table(NamedTuple):
    """Each turn is a run of rows by pot. A row has rolling by stage, and then banking."""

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


def _strides(*by_column: tuple[int, int]) -> Integers:
    strides = np.zeros(VIEW, np.int64)
    for column, stride in by_column:
        strides[column] = stride
    return strides


NO_TABLE = Table(np.zeros(1, np.uint32), np.zeros((1, 2), np.int64), _strides(), 0)


def with_table(seats: Seats, kind: int, table: Table) -> Seats:
    """Return strategies with the table of one kind put in."""
    strides, bank_steps = seats.strides.copy(), seats.bank_steps.copy()
    strides[kind], bank_steps[kind] = table.strides, table.bank_step
    return seats._replace(
        worths=(*seats.worths[:kind], table.worths, *seats.worths[kind + 1 :]),
        turns=(*seats.turns[:kind], table.turns, *seats.turns[kind + 1 :]),
        strides=strides,
        bank_steps=bank_steps,
    )


def optimal(race: PlayableRace, options: Options) -> Table:
    """Return the table of the best play for one player or two."""
    terms = race.terms.in_units(race.unit)
    if race.player and race.players > 1:
        raise BadInput("optimal cannot yet play with each player's own dice.")
    if race.players == 1:
        return _fewest_turns(race.seated(0).changed(player={}), options)
    worths, turns = every_turn(terms, race.tables, Win(race, options).tables(), options.progress)
    if terms.equal_turns:  # leave out the states in which both players would have one seat
        first, second = slice(terms.streak), slice(terms.streak, None)
        turns = np.stack([turns[first, second], turns[second, first]])
    target, counts = terms.target, terms.streak
    strides = (SCORES + 1, 1), (SCORES, target), (BUSTS + 1, target**2), (BUSTS, counts * target**2)
    by_seat = SEAT, terms.equal_turns * (counts * target) ** 2
    return Table(
        worths, turns.reshape(-1, 2), _strides(*strides, by_seat), int(has_piggyback(terms))
    )


def _fewest_turns(race: PlayableRace, options: Options) -> Table:
    terms, tables = race.terms.in_units(race.unit), Turns(race, options).tables()
    rolls, places = tables["rolls"], tables["places"]
    starts = np.append(rolls[0, places[:-1], -1], np.zeros(len(rolls[0])))
    turns = [
        -np.column_stack([rows, 1 + starts[score : score + len(rows)]])
        for busts, score in product(range(terms.streak), range(terms.target))
        for rows in [rolls[busts, places[score] : places[score + 1]]]
    ]
    can_finish = ~tables["endless"] & np.isfinite(starts[: terms.target])
    worst = 2 + 2 * starts[: terms.target][can_finish].max(initial=0)
    strides = _strides((SCORES, 1), (BUSTS, terms.target))
    return _packed([np.maximum(turn, -worst) for turn in turns], strides)


class PointsTurns:
    """The turns that gain the most points, each solved when it is first asked for."""

    def __init__(self, race: PlayableRace, options: Options) -> None:
        race = race.changed(player={})
        self._terms, self._stages = race.terms.in_units(race.unit), race.stages_for_points
        self._points, self._progress = Points(race, options._replace(cache=False)), options.progress
        self._unlimited = lru_cache(_KEPT_TURNS)(self._alone)
        # From this score on, a turn costs and allows the same at every score.
        self._plain_score = max(self._terms.zero + 1, self._terms.floor + self._terms.penalty)
        if race.table.floods:
            self._plain_score = referee.NO_TARGET

    def _worths(self, score: int, busts: int, last_pot: int | None = None) -> Floats:
        rolls = self._points.rolling(score, busts, last_pot)[:, self._stages]
        return np.column_stack([rolls, np.arange(len(rolls))])

    def _alone(self, score: int, busts: int) -> Table:
        return _packed([self._worths(score, busts)], _strides())

    def to_target(self) -> Table:
        """Return the table for every score and busts, which banks on reaching the target."""
        terms, turns = self._terms, list[Floats]()
        for busts, score in product(range(terms.streak), range(terms.target)):
            share = len(turns) / (terms.streak * terms.target)
            self._progress("Finding the most points a turn", share)
            turns.append(self._worths(score, busts, referee.pot_to_go_out(terms, score)))
        return _packed(turns, _strides((SCORES, 1), (BUSTS, terms.target)))

    def at(self, views: Integers) -> Table:
        """Return a table with no target, whose keys are the numbers of some views."""
        states = np.minimum(views[:, SCORES], self._plain_score) * self._terms.streak
        states, which = np.unique(states + views[:, BUSTS], return_inverse=True)
        turns = [self._unlimited(*divmod(state, self._terms.streak)) for state in states.tolist()]
        table = joined(turns)
        return table._replace(turns=table.turns[which])


def joined(tables: list[Table]) -> Table:
    """Return one table with the turns of several, whose keys are their numbers."""
    starts = np.cumsum([0, *(len(table.worths) for table in tables)])
    turns = np.concatenate([table.turns for table in tables])
    turns[:, 0] += np.repeat(starts[:-1], [len(table.turns) for table in tables])
    return tables[0]._replace(worths=np.concatenate([t.worths for t in tables]), turns=turns)


def _packed(turns: list[Floats], strides: Integers) -> Table:
    worths = np.concatenate(turns)
    least, scale = worths.min(), float(np.ptp(worths)) or 1.0
    pots = np.array(list(map(len, turns)))
    index = np.column_stack([(np.cumsum(pots) - pots) * worths.shape[1], pots - 1])
    whole = np.rint((worths.ravel() - least) / scale * RESOLUTION).astype(np.uint32)
    return Table(whole, index, strides, 0, scale)
