"""A game's graph from one decision to the next, with its steps folded into the moves.

A step runs with no choice, and nobody sees anything until the next decision. A situation, or
information set, is all the histories that the mover cannot tell apart.
"""

from fractions import Fraction
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from flint import fmpq

from oddsmith.graph.exact_linear import CONSTANT, solved_rows
from oddsmith.graph.graph import END, Graph, Numbers, spans, starts_of
from oddsmith.graph.interpreter import GameMove, Interpreter, Kind
from oddsmith.graph.replay import LOCK
from oddsmith.graph.schema import DECISION, Schema
from oddsmith.graph.scoring import Scoring
from oddsmith.graph.secrets.views import MOVER, OTHER, columns_seen, places_of, words_of
from oddsmith.graph.solve import components_of
from oddsmith.model.errors import BadInput, NoAnswer
from oddsmith.model.progress import silent
from oddsmith.model.rules import Number
from oddsmith.model.text import listed

Arrival = tuple[int, int]  # a decision, and 1 if it is the other player's


class MixedChoice(NamedTuple):
    """By move, in one situation: how often the best play makes it, and what it is worth."""

    chances: list[Number]
    values: list[Number]
    error: float
    is_guess: bool = False  # whether the other's best play never comes here


class BestPlay(Protocol):
    """A solved game. A state stands for all that the players know. The first is 0."""

    decisions: "Decisions"

    def following(self, state: int, node: int, place: int) -> dict[Arrival, int]:
        """Return the state at each decision that a move can lead to."""

    def situation(self, state: int) -> int:
        """Return a number for what the mover knows."""

    def examples(self) -> tuple[Numbers, Numbers]:
        """Return by situation a state, and a position that the game may then be in."""

    def fresh(self) -> list[tuple[int, int]]:
        """Return the states at which the past stops mattering, each with a position."""

    def choice(self, state: int) -> MixedChoice:
        """Return the best play."""


class Decisions:
    """A game's full `graph`, and a `short` one whose moves lead straight to the next decision.

    Both have the same positions, but in `short` only decisions and position 0 have moves. Its kind
    numbers are just the outcomes' own numbers, which index `chances` and `turned`.
    """

    def __init__(self, schema: Schema, graph: Graph, scoring: Scoring) -> None:
        self.schema = schema
        self.graph = graph
        self.scoring = scoring
        self.is_decision = graph.positions[:, 0] == DECISION
        self.views = np.array([self._views(who) for who in (MOVER, OTHER)[: schema.players]])
        """By who looks and by position: a number for what they see."""
        self._list_moves()
        self._pass_over_steps()

    def _views(self, who: int) -> Numbers:
        numbers = np.zeros(len(self.graph.positions), np.int64)
        for column in columns_seen(self.schema, who):
            for place in places_of(column):
                entries, which = np.unique(self.graph.positions[:, place], return_inverse=True)
                numbers = np.unique(numbers * len(entries) + which, return_inverse=True)[1]
        return numbers

    def _list_moves(self) -> None:
        graph = self.graph
        interpreter = Interpreter(self.schema)
        self._has_moves = self.is_decision | (np.arange(len(self.is_decision)) == 0)
        self.legal_numbers = np.zeros(len(graph.positions), np.int64)
        """By position: which of `legal_lists` it has, which include moves that are not offered."""
        lists = {tuple[GameMove, ...](): 0}
        with LOCK:
            for node in np.flatnonzero(self._has_moves).tolist():
                legal = tuple(interpreter.moves(graph.position(node)))
                self.legal_numbers[node] = lists.setdefault(legal, len(lists))
        self.legal_lists = list(map(list, lists))
        moves, widths = graph.moves_of(np.arange(len(graph.positions)))
        owners = np.repeat(np.arange(len(widths)), widths)
        is_offered = np.diff(graph.edge_starts) > 0
        self.originals = moves[is_offered & self._has_moves[owners]]
        """By move of `short`: its number in `graph`."""
        self._widths = np.bincount(owners[self.originals], minlength=len(widths))
        self.offer_numbers = self.legal_numbers.copy()
        """By position: a number for the moves that it offers."""
        offers: dict[tuple[GameMove, ...], int] = dict(lists)
        for node in np.flatnonzero(self._has_moves & (self._widths < widths)).tolist():
            self.offer_numbers[node] = offers.setdefault(tuple(self.moves(node)), len(offers))

    def moves(self, node: int) -> list[GameMove]:
        """Return the moves that a position offers."""
        return list(self.graph.offered(node, self.legal_lists[self.legal_numbers[node]]))

    def _pass_over_steps(self) -> None:
        """Build `short`. Here a key is twice a position's number, plus 1 if the turn has passed."""
        graph = self.graph
        count = len(self.graph.positions)
        kinds = list(map(Kind._make, graph.kinds))
        chances = np.array([fmpq(kind.chance, kind.chance_over) for kind in kinds], object)
        payoffs = np.array([fmpq(*self.scoring.payoffs(kind)[0]) for kind in kinds], object)
        turns = np.array([kind.turns for kind in kinds])[graph.kind_numbers]
        end = 2 * count
        keys = np.where(graph.targets == END, end, 2 * graph.targets + turns)

        # By key: what is gained on the way to a decision, and which decisions those can be.
        rewards = np.full(end + 1, fmpq(), object)
        sizes = np.ones(end + 1, np.int64)
        rows = dict(sorted(self._step_rows(keys, chances, payoffs).items()))
        for key, row in rows.items():
            rewards[key], sizes[key] = row.pop(CONSTANT), len(row)
        starts = starts_of(sizes)
        arrivals = np.repeat(np.arange(end + 1), sizes)
        weights = np.full(starts[-1], fmpq(1), object)
        for key, row in rows.items():
            part = slice(starts[key], starts[key + 1])
            arrivals[part], weights[part] = list(row), list(row.values())

        counts = np.diff(graph.edge_starts)[self.originals]
        edges = spans(graph.edge_starts[self.originals], counts)
        keys = keys[edges]
        own = graph.kind_numbers[edges]
        gains = chances[own] * (payoffs[own] + rewards[keys])
        self.rewards = np.add.reduceat(gains, starts_of(counts)[:-1])
        """By move of `short`: what it gains on average, up to the next decision."""
        entries = spans(starts[keys], sizes[keys])
        moves = np.repeat(np.repeat(np.arange(len(counts)), counts), sizes[keys])
        pairs, which = np.unique(moves * (end + 1) + arrivals[entries], return_inverse=True)
        self.chances = np.full(len(pairs), fmpq(), object)
        """By outcome of `short`."""
        np.add.at(self.chances, which, np.repeat(chances[own], sizes[keys]) * weights[entries])
        moves, keys = np.divmod(pairs, end + 1)
        self.turned = keys % 2
        """By outcome of `short`: 1 if the next decision is the other player's."""
        shape = starts_of(self._widths), starts_of(np.bincount(moves))
        targets = np.where(keys == end, END, keys // 2).astype(np.int32)
        numbers = np.arange(len(pairs), dtype=np.int32)
        self.short = Graph(graph.positions, *shape, targets, numbers, [], graph.find)

    def _step_rows(
        self, keys: Numbers, chances: Numbers, payoffs: Numbers
    ) -> dict[int, dict[int, fmpq]]:
        """Return by step the chance of each decision that it leads to, and its mean gain."""
        graph = self.graph
        rows = {}
        end = 2 * len(self.graph.positions)
        for node in np.flatnonzero(~self.is_decision).tolist():
            edges = graph.edges(graph.moves(node)[0])
            outcomes = list(
                zip(keys[edges].tolist(), graph.kind_numbers[edges].tolist(), strict=True)
            )
            for turned in range(self.schema.players):
                rows[2 * node + turned] = row = {CONSTANT: fmpq()}
                for key, kind in outcomes:
                    later = key ^ turned if key < end else end
                    row[later] = chances[kind] + row.get(later, 0)
                    row[CONSTANT] += chances[kind] * payoffs[kind] * (1 - 2 * turned)
        try:
            return dict(solved_rows(rows))
        except ZeroDivisionError:
            raise NoAnswer(
                "This game's steps can go round for ever, with no decision and no end."
            ) from None

    def arrivals(self, node: int, place: int) -> list[Arrival]:
        """Return where each outcome of a move leads, which may be the `END`."""
        edges = self.short.edges(self.short.move_starts[node] + place)
        return list(
            zip(self.short.targets[edges].tolist(), self.turned[edges].tolist(), strict=True)
        )

    def is_plain_to_see(self, node: int, move: str) -> bool:
        """Return whether the other player can always tell a move by what it changes."""
        alike = np.flatnonzero((self.views[OTHER] == self.views[OTHER, node]) & self.is_decision)
        looks: dict[bool, set[tuple[int, int]]] = {True: set(), False: set()}
        for each in alike.tolist():
            for place, made in enumerate(self.moves(each)):
                for later, turned in self.arrivals(each, place):
                    if later != END and (made != move or each == node):
                        looks[made == move].add((turned, self.views[OTHER - turned, later]))
        return not looks[True] & looks[False]

    @cached_property
    def has_loops(self) -> bool:
        """Whether play can come back to a decision."""
        found = components_of(self.short.links, silent)
        short = self.short
        return bool(found.largest[0] > 1 or np.any(short.targets == short.owners))

    def describe(self, node: int) -> str:
        """Return what the mover sees at a position."""
        words = words_of(columns_seen(self.schema, MOVER), self.graph.position(node))
        return words or "a decision"

    def unseen_legality(self, first: int, second: int) -> BadInput:
        """Return the error for two positions that look alike, but offer different moves."""
        moves = self.moves(first), self.moves(second)
        odd = [move for move in (*moves[0], *moves[1]) if (move in moves[0]) != (move in moves[1])]
        one, other = (self.graph.position(node) for node in (first, second))
        names = [c.name for c in self.schema.columns if c.read(one) != c.read(other)]
        return self.schema.fault(
            f"At {self.describe(first)}, whether '{(odd or moves[0])[0]}' is offered depends on "
            f"{listed(names or ['the total'])}, which the mover cannot see. Allow the move either "
            "way and give it a result, or show the secret in a field.",
            (odd or moves[0])[0].method,
        )


def as_fraction(number: Number) -> Number:
    """Return one of FLINT's fractions as Python's, and a float as it is."""
    return (
        float(number)
        if isinstance(number, float)
        else Fraction(int(number.numerator), int(number.denominator))
    )
