"""Compiling a `Turn` class into the table of its turn.

A stage is a move with all the steps that follow it, so it ends at a decision. That decision's moves
are the choices. Moves that can turn out in just the same ways are one stage.
"""

from collections import defaultdict
from fractions import Fraction
from functools import cache
from graphlib import CycleError, TopologicalSorter
from math import gcd, lcm
from typing import Any, NamedTuple

from oddsmith.graph.graph import END
from oddsmith.graph.interpreter import GameMove, Interpreter
from oddsmith.graph.replay import LOCK
from oddsmith.graph.schema import DECISION, Position
from oddsmith.model.errors import BadInput, NoAnswer
from oddsmith.model.turn import BANKED, BUSTED, FLOODED, WON, Turn
from oddsmith.turn.classes.positions import graph_of, lone_game, too_large
from oddsmith.turn.table import FREELY, IF_STUCK, NEVER, Choice, Outcome, Stage, TurnTable

MOST_STAGES = 20_000
MOST_OUTCOMES = 1_000_000  # of all the stages
_MOST_NESTED = 50  # steps in one stage

Result = tuple[int, int]  # the points gained, and then a position's number or minus an ending
Ways = dict[Result, int]  # weights


class Option(NamedTuple):
    """What a move comes to: the points that it is sure of, its stage, and whether it banks."""

    points: int
    stage: int
    banks: bool


class _Draft(NamedTuple):
    """A stage, with its outcomes still told apart by position."""

    ways: tuple[tuple[Result, int], ...]
    may_bank: bool
    rolls: int = FREELY


class TurnStages:
    """The stages of a class's turn, numbered as in its `table`. Amounts are in points."""

    def __init__(self, turn: Turn) -> None:
        self.turn, self.game = turn, lone_game(turn)
        self.schema = self.game.schema
        self._interpreter = Interpreter(self.schema)
        self._graph = graph_of(self.schema)
        self._positions = list(map(tuple, self._graph.positions.tolist()))
        self._nodes = {position: node for node, position in enumerate(self._positions)}
        self._targets = self._graph.targets.tolist()
        self._kinds = [self._graph.kinds[number] for number in self._graph.kind_numbers.tolist()]
        self._steps: dict[int, Ways] = {}
        self._drafts: dict[_Draft, int] = {}
        self._size = 0
        self.options: dict[int, list[Option]] = {}
        """By decision, what each of its moves comes to. A step that loops counts as a decision."""
        self.first: int | None = None
        """The decision at which every turn starts, unless it starts with a throw or a gain."""
        order = self._ordered(self._explore())
        numbers = {old: new for new, old in enumerate(order)}
        for options in self.options.values():
            options[:] = [Option(points, numbers[old], banks) for points, old, banks in options]
        found = list(self._drafts)
        drafts = [found[old] for old in order]
        self.ways = [draft.ways for draft in drafts]
        """By stage, each result with its weight."""
        gains = {points for ways in self.ways for (points, _), _ in ways}
        gains |= {option.points for options in self.options.values() for option in options}
        self.unit = gcd(*gains) or 1
        self.table = self._table(drafts)
        self._require_playable()

    def __reduce__(self) -> tuple[Any, ...]:
        return TurnStages, (self.turn,)

    def position(self, decision: int) -> Position:
        """Return the position of a decision."""
        return self._positions[decision]

    def decision(self, position: Position) -> int:
        """Return the number of a decision, or raise `BadInput` if no turn comes to it."""
        if self._nodes.get(position) not in self.options:
            raise BadInput(f"No turn comes to {self.schema.describe(position)}.")
        return self._nodes[position]

    def moves(self, decision: int) -> list[GameMove]:
        """Return the class's moves at a decision, whatever the pot."""
        with LOCK:
            return self._interpreter.moves(self._positions[decision])

    def _explore(self) -> int:
        """Draft every stage that a turn can come to, and return the one at which it starts."""
        opening = self._reached(0, ())
        self._require_no_bank(opening, 0)
        waiting, known = [opening], set[int]()
        for ways in waiting:
            for _, node in ways:
                if node >= 0 and node not in known:
                    known.add(node)
                    played = [self._played(move, ()) for move in self._graph.moves(node)]
                    self.options[node] = self._options(node, played)
                    waiting += played
        (points, first), *others = opening
        if first >= 0 and not points and not others and self._positions[first][0] == DECISION:
            self.first = first
            # An empty pot is never banked, so a lone other move is no choice.
            choices = {(points, stage) for points, stage, _ in self.options[first]}
            (points, stage), *more = choices
            if not points and not more and list(self._drafts)[stage].rolls == FREELY:
                return stage
        return self._drafted(opening, may_bank=True)

    def _reached(self, node: int, nested: tuple[int, ...]) -> Ways:
        """Return how coming to a position turns out, once the steps that are due are played."""
        if self._positions[node][0] == DECISION or node in nested or len(nested) > _MOST_NESTED:
            return {(0, node): 1}
        if node not in self._steps:
            self._steps[node] = self._played(self._graph.moves(node)[0], (*nested, node))
        return self._steps[node]

    def _played(self, move: int, nested: tuple[int, ...]) -> Ways:
        """Return how a move turns out, with the steps that follow it."""
        edges, parts = self._graph.edges(move), []
        for kind, target in zip(self._kinds[edges], self._targets[edges], strict=True):
            chance, over, gain, gain_over, _, ending = kind
            later = {(0, -ending): 1} if target == END else self._reached(target, nested)
            parts.append((chance, over * sum(later.values()), gain // gain_over, later))
        whole, ways = lcm(*(part[1] for part in parts)), defaultdict[Result, int](int)
        for chance, over, gain, later in parts:
            times = chance * whole // over
            for (points, node), weight in later.items():
                is_kept = node >= 0 or node == -BANKED
                ways[gain + points if is_kept else 0, node] += times * weight
        self._size += len(ways)
        if self._size > MOST_OUTCOMES:
            raise too_large(self.schema, f"over {MOST_OUTCOMES:,} outcomes")
        common = gcd(*ways.values())
        return {result: weight // common for result, weight in ways.items()}

    def _options(self, node: int, played: list[Ways]) -> list[Option]:
        """Return what each move of a decision comes to.

        A lone bank that gains nothing shares the stage of the first other move, as with dice.
        Any other bank is a stage of its own.
        """
        banks, others = dict[int, int](), list[int]()
        for place, ways in enumerate(played):
            (points, after), *more = ways
            if after == -BANKED and not more and self._positions[node][0] == DECISION:
                banks[place] = points
            else:
                self._require_no_bank(ways, node, place)
                others.append(place)
        is_shared = bool(others) and list(banks.values()) == [0]
        options = {}
        for place in others:
            may_bank = place == others[0] and is_shared
            ways = played[place]
            sure = 0 if may_bank else min((p for p, after in ways if after >= 0), default=0)
            if sure:  # moves that differ only in this then share a stage
                ways = {(max(p - sure, 0), after): weight for (p, after), weight in ways.items()}
            options[place] = Option(sure, self._drafted(ways, may_bank), False)
        for place, points in banks.items():
            if is_shared:
                stage = options[others[0]].stage
            else:
                rolls = IF_STUCK if not others and points == max(banks.values()) else NEVER
                stage = self._drafted({(0, -BUSTED): 1}, True, rolls)
            options[place] = Option(points, stage, True)
        return [options[place] for place in range(len(played))]

    def _require_no_bank(self, ways: Ways, node: int, place: int = 0) -> None:
        if any(after == -BANKED for _, after in ways):
            move = self.moves(node)[place]
            raise self.schema.fault(
                f"A move that banks makes no throw, but {move} can bank after one. "
                "To force a bank, set a field that leaves a banking move as the only legal one.",
                move.method,
            )

    def _drafted(self, ways: Ways, may_bank: bool, rolls: int = FREELY) -> int:
        if len(self._drafts) > MOST_STAGES:
            raise too_large(self.schema, f"over {MOST_STAGES:,} stages")
        draft = _Draft(tuple(sorted(ways.items())), may_bank, rolls)
        return self._drafts.setdefault(draft, len(self._drafts))

    def _ordered(self, start: int) -> list[int]:
        """Return the stages so that, if possible, a choice of no points leads to an earlier one."""
        free = {
            node: {option.stage for option in options if not option.points}
            for node, options in self.options.items()
        }
        leads_to = {
            number: {
                stage
                for (points, node), _ in draft.ways
                if node >= 0 and not points
                for stage in free[node]
                if stage != number
            }
            for draft, number in self._drafts.items()
        }
        try:
            order = list(TopologicalSorter(leads_to).static_order())
        except CycleError:  # the sweep goes round a loop until it settles
            order = list(reversed(leads_to))
        return [*(number for number in order if number != start), start]

    def _table(self, drafts: list[_Draft]) -> TurnTable:
        fraction = cache(Fraction)

        @cache
        def choices(result: Result) -> tuple[Choice, ...]:
            gained, node = result
            options = self.options[node]
            return tuple(sorted({Choice((gained + p) // self.unit, to) for p, to, _ in options}))

        stages = []
        for number, draft in enumerate(drafts):
            ends, weights = dict.fromkeys((BUSTED, FLOODED, WON), 0), defaultdict[Any, int](int)
            for result, weight in draft.ways:
                if result[1] < 0:
                    ends[-result[1]] += weight
                else:
                    weights[choices(result)] += weight
            total = sum(weight for _, weight in draft.ways)
            bust, flood, win = (fraction(weight, total) for weight in ends.values())
            outcomes = tuple(Outcome(fraction(w, total), each) for each, w in weights.items())
            stages.append(Stage(bust, flood, win, outcomes, draft.may_bank, number, draft.rolls))
        return TurnTable(tuple(stages))

    def _require_playable(self) -> None:
        name = self.game.name
        if self.table.can_roll_for_ever():
            raise NoAnswer(
                f"{name} has no answer: its turn can go on for ever, with no risk. "
                "Have every way of playing on come to a bust in the end, or to a forced bank."
            )
        banks = any(option.banks for options in self.options.values() for option in options)
        gains = any(choice.points for stage in self.table.stages for choice in stage.choices)
        if not (banks and gains and self.table.can_bank()):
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
