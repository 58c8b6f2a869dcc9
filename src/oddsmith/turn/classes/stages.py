"""Compiling a `Turn` class into the table of its turn.

A decision is a position at which the player picks a move, and a step is a method that runs with no
choice. A stage here is a move with all the steps that follow it, so it ends at the next decision,
whose moves are the stage's choices. Moves that can turn out in just the same ways share a stage.

A stop is a position at which a stage ends: a decision, or a step in a loop or a long chain.
"""

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property, partial
from itertools import pairwise, repeat
from typing import Any, NamedTuple, TypeVar

import numpy as np

from oddsmith.graph.interpreter import GameMove, Interpreter
from oddsmith.graph.replay import LOCK
from oddsmith.graph.schema import DECISION, Position
from oddsmith.model.errors import BadInput, NoAnswer
from oddsmith.model.machine import without_collecting
from oddsmith.model.turn import BANKED, BUSTED, FLOODED, WON, Turn
from oddsmith.turn.classes.positions import graph_of, lone_game, too_large
from oddsmith.turn.classes.ways import StepPlayer, Ways, numbered, spans
from oddsmith.turn.table import (
    FREELY,
    IF_STUCK,
    NEVER,
    Choice,
    Flags,
    Integers,
    Outcome,
    Stage,
    TurnTable,
)

MOST_STAGES = 20_000
MOST_OUTCOMES = 1_000_000  # summed over all the stages
_MOST_UNMERGED = 10 * MOST_OUTCOMES  # the limit before equal outcomes are merged

# The points gained, and then the number of the next position or the negated code of an ending.
Result = tuple[int, int]
Row = TypeVar("Row", bound=tuple[Any, ...])


class MoveEffect(NamedTuple):
    """The points that a move gains for certain, the stage that it leads to, and if it banks."""

    points: int
    stage: int
    banks: bool


class _Moves(NamedTuple):
    """Arrays with an entry for each move at a stop, and a last one for the start of a turn."""

    ways: Ways  # how the move can turn out, less its `points`
    points: Integers  # what the move gains for certain
    banks: Flags
    may_bank: Flags  # the `Stage.may_bank` of its stage
    rolls: Integers  # the `Stage.rolls` of its stage
    shares: Integers  # the move whose stage it uses, which is usually itself


class TurnStages:
    """The stages of a class's turn, numbered as in its `table`. Amounts are in points."""

    def __init__(self, turn: Turn) -> None:
        self.turn = turn
        self.game = lone_game(turn)
        self.schema = self.game.schema
        self._interpreter = Interpreter(self.schema)
        self._graph = graph_of(self.schema)
        player = StepPlayer(self._graph, partial(self._check_size, _MOST_UNMERGED))
        self._stops = player.stops
        self._firsts, played = spans(self._graph.move_starts, self._stops)
        ways = player.played(played).beside(player.opening())
        self._check_size(MOST_OUTCOMES, len(ways.after))
        self.first: int | None = None
        """The decision at which every turn starts, unless it starts with a throw or a gain."""
        moves = self._moves(ways)
        stages, kept = self._stages(moves)
        self._ways = moves.ways.of(kept)
        self.unit = int(np.gcd.reduce(np.append(self._ways.points, moves.points))) or 1
        with without_collecting():
            options = _by_run(_rows(MoveEffect, moves.points, stages, moves.banks), self._firsts)
            self.options = dict(zip(self._stops.tolist(), options, strict=True))
            """By decision, what each move comes to. A step that loops counts as a decision."""
            self.table = self._table(moves.may_bank[kept], moves.rolls[kept])
        self._require_playable()

    def __reduce__(self) -> tuple[Any, ...]:
        return TurnStages, (self.turn,)

    def position(self, decision: int) -> Position:
        """Return the position of a decision."""
        return self._graph.position(decision)

    def decision(self, position: Position) -> int:
        """Return the number of a decision, or raise `BadInput` if no turn comes to it."""
        if position not in self._decisions:
            raise BadInput(f"No turn comes to {self.schema.describe(position)}.")
        return self._decisions[position]

    @cached_property
    def _decisions(self) -> dict[Position, int]:
        positions = map(tuple, self._graph.positions[self._stops].tolist())
        return dict(zip(positions, self.options, strict=True))

    def moves(self, decision: int) -> list[GameMove]:
        """Return the class's moves at a decision, whatever the pot."""
        with LOCK:
            return self._interpreter.moves(self.position(decision))

    def results(self, stage: int) -> list[tuple[Result, int]]:
        """Return each result of a stage with its weight."""
        starts, *columns = self._ways
        points, after, weights = (c[starts[stage] : starts[stage + 1]].tolist() for c in columns)
        return list(zip(zip(points, after, strict=True), weights, strict=True))

    @cached_property
    def ways(self) -> list[list[tuple[Result, int]]]:
        """By stage, its `results`."""
        return list(map(self.results, range(len(self.table.stages))))

    def _check_size(self, most: int, outcomes: int) -> None:
        if outcomes > most:
            raise too_large(self.schema, f"over {MOST_OUTCOMES:,} outcomes")

    def _moves(self, ways: Ways) -> _Moves:
        """Return the certain points and the banking rules of each move, given how it turns out.

        If a decision has just one banking move, and that gains nothing, it shares the stage of the
        first other move, as banking and rolling do with dice. Any other banking move gets a stage
        of its own, whose roll is a sure bust.
        """
        count = len(ways.starts) - 1
        starts = ways.starts[:-1]
        is_decision = np.append(self._graph.positions[self._stops, 0] == DECISION, False)
        firsts = self._firsts  # the start of a turn comes last, as if at a step of its own
        stops = np.repeat(np.arange(len(firsts)), np.diff(firsts, append=count))

        def by_stop(function: np.ufunc, by_move: Any) -> Any:
            return function.reduceat(by_move, firsts)[stops]

        has_bank = np.logical_or.reduceat(ways.after == -BANKED, starts)
        banks = has_bank & (np.diff(ways.starts) == 1) & is_decision[stops]
        for move in np.flatnonzero(has_bank & ~banks)[::-1][:1]:
            self._refuse_bank(stops[move], move - firsts[stops[move]])
        bank_points = np.where(banks, ways.points[starts], -1)
        best_bank = by_stop(np.maximum, bank_points)
        numbers = np.arange(count)
        first_other = by_stop(np.minimum, np.where(banks, count, numbers))
        is_shared = (first_other < count) & (by_stop(np.add, 1 * banks) == 1) & (best_bank == 0)
        may_bank = banks | (is_shared & (numbers == first_other))
        may_bank[-1] = True
        is_forced = (first_other == count) & (bank_points == best_bank)
        rolls = np.where(banks & ~is_shared, np.where(is_forced, IF_STUCK, NEVER), FREELY)

        # Moves that differ only in the points that they are sure of share a stage.
        most = ways.points.max() + 1
        least = np.minimum.reduceat(np.where(ways.after >= 0, ways.points, most), starts)
        points = np.where(banks, bank_points, np.where(may_bank | (least == most), 0, least))
        after = np.where(ways.after == -BANKED, -BUSTED, ways.after)
        ways = ways._replace(points=(ways.points - points[ways.moves]).clip(0), after=after)
        shares = np.where(banks & is_shared, first_other, numbers)
        return _Moves(ways, points, banks, may_bank, rolls, shares)

    def _refuse_bank(self, stop: int, place: int) -> None:
        move = self.moves(self._stops[stop] if stop < len(self._stops) else 0)[place]
        raise self.schema.fault(
            f"A move that banks makes no throw, but {move} can bank after one. "
            "To force a bank, set a field that leaves a banking move as the only legal one.",
            move.method,
        )

    def _stages(self, moves: _Moves) -> tuple[Integers, Integers]:
        """Return the stage number of each move, and one move that represents each stage."""
        ways = moves.ways
        alike = dict[tuple[bytes, bool, int], int]()
        results = numbered(ways.points, ways.after, ways.weights)[0]
        starts = (ways.starts * results.itemsize).tolist()
        joined = results.tobytes()
        rules = (moves.may_bank.tolist(), moves.rolls.tolist())
        keys = zip((joined[start:end] for start, end in pairwise(starts)), *rules, strict=True)
        same = np.array([alike.setdefault(key, move) for move, key in enumerate(keys)])
        same = same[moves.shares]
        same[-1] = self._start(moves, same)
        kept, stages = np.unique(same, return_inverse=True)
        if len(kept) > MOST_STAGES:
            raise too_large(self.schema, f"over {MOST_STAGES:,} stages")
        order = self._ordered(moves, kept, stages)
        return np.argsort(order)[stages], kept[order]

    def _start(self, moves: _Moves, same: Integers) -> int:
        """Return a move that has the turn's first stage. Set `first` if that is a decision's."""
        _, points, after, _ = moves.ways.of(np.array([len(same) - 1]))
        first = after.item(0)
        if len(after) == 1 and first >= 0 and not points[0] and self.position(first)[0] == DECISION:
            self.first, stop = first, np.searchsorted(self._stops, first)
            offered = slice(*self._firsts[stop : stop + 2])
            # An empty pot cannot be banked, so with one other move the turn can start at that
            # move's stage.
            move, *others = set(same[offered].tolist())
            if not others and not moves.points[offered].any() and moves.rolls[move] == FREELY:
                return int(move)
        return int(same[-1])

    def _ordered(self, moves: _Moves, kept: Integers, stages: Integers) -> Integers:
        """Return the stages sorted so that choices of no points lead back, except in loops."""
        ways = moves.ways.of(kept)
        is_free = (ways.points == 0) & (ways.after >= 0)
        starts, offered = spans(self._firsts, np.searchsorted(self._stops, ways.after[is_free]))
        earlier = np.repeat(ways.moves[is_free], np.diff(starts))
        later = stages[offered]
        is_free = (moves.points[offered] == 0) & (earlier != later) & (later != stages[-1])
        earlier = earlier[is_free]
        later = later[is_free]
        depths = np.zeros(len(kept), np.int64)
        while len(earlier):  # each pass takes off the stages that lead to no other
            is_waiting = np.bincount(earlier, minlength=len(kept)) > 0
            if is_waiting[later].all():  # the sweep goes round a loop until it settles
                depths += is_waiting * np.arange(len(kept), 0, -1)
                break
            depths += is_waiting
            earlier = earlier[is_waiting[later]]
            later = later[is_waiting[later]]
        depths[stages[-1]] = depths.max() + 1
        return np.argsort(depths, kind="stable")

    def _table(self, may_bank: Flags, rolls: Integers) -> TurnTable:
        """Return the table, in which results that offer the same choices are one outcome."""
        # A menu is the choices at a stop, with points counted from the least among them.
        menus: dict[tuple[tuple[int, int], ...], int] = {}
        menu_at = np.append(np.zeros(len(self._graph.positions), np.int64), range(-BANKED, 0))
        least_at = np.zeros_like(menu_at)
        for stop, options in self.options.items():
            least_at[stop] = least = min(options).points
            menu = tuple(sorted({((p - least) // self.unit, to) for p, to, _ in options}))
            menu_at[stop] = menus.setdefault(menu, len(menus))
        starts, points, after, weights = self._ways
        ways = Ways(
            starts, (points + least_at[after]) // self.unit, menu_at[after], weights
        ).merged()

        stages = ways.moves
        totals = ways.totals[ways.moves]
        kinds, firsts = numbered(ways.weights, totals)
        fractions = map(Fraction, ways.weights[firsts].tolist(), totals[firsts].tolist())
        chances = np.fromiter(fractions, object)[kinds]
        is_end = ways.after < 0
        ends = np.full((BANKED, len(rolls)), Fraction(), object)
        ends[-ways.after[is_end], stages[is_end]] = chances[is_end]

        kinds, firsts = numbered(ways.points, ways.after)
        listed = [*menus, *[()] * BANKED]
        offers = (
            tuple([Choice(gained + more, to) for more, to in listed[menu]])
            for gained, menu in zip(
                ways.points[firsts].tolist(), ways.after[firsts].tolist(), strict=True
            )
        )
        choices = np.fromiter(offers, object)[kinds[~is_end]]
        runs = np.searchsorted(stages[~is_end], np.arange(len(rolls) + 1))
        outcomes = map(tuple, _by_run(_rows(Outcome, chances[~is_end], choices), runs))
        columns = *ends[[BUSTED, FLOODED, WON]], np.fromiter(outcomes, object), may_bank
        return TurnTable(tuple(_rows(Stage, *columns, np.arange(len(rolls)), rolls)))

    def _require_playable(self) -> None:
        name = self.game.name
        if self.table.can_roll_for_ever():
            raise NoAnswer(
                f"{name} has no answer: its turn can go on for ever, with no risk. "
                "Have every way of playing on come to a bust in the end, or to a forced bank."
            )
        banks = any(option.banks for options in self.options.values() for option in options)
        if not (banks and self.table.edges.points.any() and self.table.can_bank()):
            raise NoAnswer(
                f"{name} has no answer: nobody can ever bank. "
                "It needs a move that calls gain, and one that calls bank."
            )
        least = max(self.turn.opening, self.turn.min_bank)
        if not self.table.can_bank(-(-least // self.unit)):
            raise NoAnswer(
                f"{name} has no answer: no turn can bank as much as {least:,}. "
                "Lower opening or min_bank."
            )


def _rows(kind: type[Row], *columns: Any) -> list[Row]:
    """Return a named tuple for each row of the columns. Calling the class is twice as slow."""
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return list(map(tuple.__new__, repeat(kind), rows))


def _by_run(rows: list[Row], starts: Integers) -> Iterator[list[Row]]:
    """Yield the slices of `rows` between consecutive `starts`."""
    return (rows[start:end] for start, end in pairwise(starts.tolist()))
