"""The figures that can be asked of a `Game`, and what each outcome adds to one.

A figure is a number that each game has, such as its total or its length. It is the sum of the
amounts of the outcomes that are played. A chain is the game's graph cut down to the moves that
given strategies make.
"""

import copy
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from oddsmith.graph.explore import Search
from oddsmith.graph.graph import MOST_POSITIONS, Graph, Numbers
from oddsmith.graph.interpreter import GameMove, Interpreter, Kind
from oddsmith.graph.matches.chain import Amounts, Chain, decisions_of, paired
from oddsmith.graph.moves import plain_words
from oddsmith.graph.replay import LOCK
from oddsmith.graph.schema import DECISION, EACH, Column, Schema
from oddsmith.graph.scoring import Scoring, objective_of
from oddsmith.graph.source import codes_within
from oddsmith.model.dice import fraction
from oddsmith.model.errors import BadInput, quoted, unknown
from oddsmith.model.game import PLAYING, Game, members
from oddsmith.model.rules import Options
from oddsmith.model.text import spelt

TOTAL, MOVES, TURNS, MOVE, FIELD, TALLY = "total", "moves", "turns", "move", "field", "tally"


class StrategyChain(NamedTuple):
    """The chain of some strategies. Where a position has several moves, they are equally good."""

    chain: Chain
    full: Graph
    best: Numbers | None  # by position of the full graph: a move with which the game finishes
    # The distinct lists of legal moves, and which one each position has.
    legal: Callable[[], tuple[list[list[GameMove]], Numbers]]
    is_limited: bool


class Quantity(NamedTuple):
    """Something that each game has an amount of."""

    kind: str
    name: str
    words: str
    notes: tuple[str, ...] = ()


def figure_named(schema: Schema, what: str) -> Quantity:
    """Return the figure that a user's word names. A word such as `field:total` names its kind."""
    kind, colon, name = what.strip().partition(":")
    kind, name = (kind.lower(), name) if colon else ("", kind)
    figures = [figure for figure in _figures(schema) if kind in ("", figure.kind)]
    found = [figure for figure in figures if plain_words(figure.name) == plain_words(name)]
    if found:
        others = (f"For the {f.kind} of that name, ask for {f.kind}:{f.name}." for f in found[1:])
        return found[0]._replace(notes=tuple(others))
    for figure in figures:  # a move with its arguments
        if figure.kind == MOVE and plain_words(name).startswith(plain_words(figure.name) + " "):
            return Quantity(MOVE, name, f"times that '{name}' is played")
    if kind in ("", TALLY) and _tallying_code(schema):  # its name may be put together in play
        return Quantity(TALLY, name, f"tally of {name}")
    raise _unknown(schema, what)


def _unknown(schema: Schema, what: str) -> BadInput:
    return unknown("figure", what, dict.fromkeys(figure.name for figure in _figures(schema)))


def _figures(schema: Schema) -> list[Quantity]:
    whose = "the first player's " if schema.players > 1 else ""
    total = "win (1) or loss (0)" if objective_of(schema).is_chance else "total"
    texts = (
        constant
        for code in _tallying_code(schema)
        for constant in code.co_consts
        if isinstance(constant, str) and len(constant) < 40 and constant[:1].isalnum()
    )
    return [
        Quantity(TOTAL, TOTAL, whose + total),
        Quantity(MOVES, MOVES, "moves in a game"),
        Quantity(TURNS, TURNS, "turns in a game"),
        *(Quantity(MOVE, m.name, f"times that '{m.name}' is played") for m in schema.moves),
        *(
            Quantity(FIELD, c.name, f"{whose * (c.kind == EACH)}{c.name} at the end")
            for c in schema.columns
        ),
        *(Quantity(TALLY, text, f"tally of {text}") for text in dict.fromkeys(texts)),
    ]


def _tallying_code(schema: Schema) -> list[Any]:
    if TALLY in {*members(type(schema.game)), *(column.name for column in schema.columns)}:
        return []
    codes = (code for each in schema.scan.functions for code in codes_within(each.__code__))
    return [code for code in codes if TALLY in code.co_names]


def amounts_of(schema: Schema, figure: Quantity, tied: StrategyChain, options: Options) -> Amounts:
    """Return what each outcome of a chain adds to a figure. A field's values may be strings."""
    chain = tied.chain
    if figure.kind == TOTAL:
        return _totals(schema, chain)
    if figure.kind == MOVES:
        return decisions_of(chain.graph)
    if figure.kind == MOVE:
        return _times_played(figure.name, tied)
    if figure.kind == FIELD:
        return _final_values(schema, next(c for c in schema.columns if c.name == figure.name), tied)
    values, numbers = _counted(schema, figure, tied.full, options)
    if figure.kind == TALLY and not any(values) and figure not in _figures(schema):
        raise _unknown(schema, figure.name)
    return Amounts(values, numbers[chain.edges])


def _totals(schema: Schema, chain: Chain) -> Amounts:
    scoring = Scoring.of(schema)._replace(minimize=False)
    graph = chain.graph

    def total(kind: Kind, seat: int) -> Fraction:
        is_shared = scoring.shares_a_win and kind.winners != PLAYING
        return Fraction(*scoring.payoffs(kind)[-seat]) + Fraction(is_shared, scoring.seats)

    pairs, numbers = paired(graph.kind_numbers, chain.seats[graph.owners])
    return Amounts([total(Kind(*graph.kinds[kind]), seat) for kind, seat in pairs], numbers)


def _times_played(words: str, tied: StrategyChain) -> Amounts:
    chain, (lists, which), name = tied.chain, tied.legal(), plain_words(words)
    flags = [
        plain_words(move.method.__name__) == name or move.is_called(words)
        for moves in lists
        for move in moves
    ]
    if " " in words and not any(flags):
        raise BadInput(f"{quoted(words)} is never a legal move.")
    nodes = chain.nodes[chain.graph.owners]
    firsts = np.cumsum([0, *map(len, lists)])
    places = firsts[which[nodes]] + chain.moves - tied.full.move_starts[nodes]
    is_decision = tied.full.positions[nodes, 0] == DECISION
    return Amounts((0, 1), np.array([*flags, 0], np.int32)[np.where(is_decision, places, -1)])


def _final_values(schema: Schema, column: Column, tied: StrategyChain) -> Amounts:
    """Return a field's value at each ending. A graph lacks those, so the moves are replayed."""
    chain = tied.chain
    full = tied.full
    interpreter = Interpreter(schema)
    endings = np.flatnonzero(chain.graph.targets < 0)
    nodes = chain.nodes[chain.graph.owners[endings]]
    seats = chain.seats[chain.graph.owners[endings]]
    values = dict[Any, int]({0: 0})
    numbers = np.zeros(len(chain.edges), np.int32)
    latest = -1
    finals = list[Any]()
    with LOCK:
        for at, node, seat, move, edge in np.column_stack(
            [endings, nodes, seats, chain.moves[endings], chain.edges[endings]]
        ).tolist():
            if move != latest:
                position = full.position(node)
                played = interpreter.moves(position)[move - full.move_starts[node]]
                latest = move
                finals = interpreter.finals(position, played, column)
            turns, value = finals[edge - full.edge_starts[move]]
            value = value[-(seat + turns) % schema.players] if column.kind == EACH else value
            is_number = isinstance(value, int | float | Fraction)
            key = Fraction(fraction(value)) if is_number else spelt(value) or "nothing"
            numbers[at] = values.setdefault(key, len(values))
    return Amounts(list(values), numbers)


class _Counting(Game):
    """Overrides of `Game` that drop its own gains, so that a subclass can count in their place."""

    def gain(self, amount: float | Fraction, over: int = 1) -> None:
        pass


class _CountingTallies(_Counting):
    _counted: str

    def tally(self, name: str, times: int = 1) -> None:
        if name == self._counted:
            self._gain += times


class _CountingTurns(_Counting):
    """Counts each turn as it ends. The game's end counts too, unless its move ended a turn."""

    def end_turn(self) -> None:
        if self._winners == PLAYING:
            self._gain += 1
        Game.end_turn(self)

    def _finish(self, winners: int) -> None:
        if self._winners == PLAYING and not self._gain:
            self._gain = 1
        Game._finish(self, winners)


def _counted(schema: Schema, figure: Quantity, full: Graph, options: Options) -> Amounts:
    """Return the turns or tallies of each outcome, by searching the game again to count them."""
    verbs = _CountingTurns if figure.kind == TURNS else _CountingTallies
    kind = type(schema.game)
    counting = copy.copy(schema)
    counting.game, counting.uncompilable = copy.copy(schema.game), {}
    # The game's own verbs, if it has any, come first and call these.
    counting.game.__class__ = type(kind.__name__, (kind, verbs), {})
    vars(counting.game)["_counted"] = figure.name
    most = options.max_positions or MOST_POSITIONS
    search = Search(Interpreter(counting), full.position(0), most, options.progress)
    graph = search.graph(options.compile)
    graph.withdraw_moves_past_limits()
    assert np.array_equal(graph.targets, full.targets)
    return Amounts([Kind(*each).gain for each in graph.kinds], graph.kind_numbers)
