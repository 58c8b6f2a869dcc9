"""Checking a `Turn` class, and finding its positions with the general engine."""

import copy

import numpy as np

from oddsmith.graph.explore import Search
from oddsmith.graph.graph import PAST_LIMIT, Graph, TooManyPositions
from oddsmith.graph.growth import Endless
from oddsmith.graph.interpreter import Interpreter, Kind
from oddsmith.graph.rules import GameRules
from oddsmith.graph.schema import EACH, Schema
from oddsmith.model.errors import BadInput, TooLarge
from oddsmith.model.game import members
from oddsmith.model.progress import silent
from oddsmith.model.text import listed
from oddsmith.model.turn import UNSEEN, VERBS, Turn

MOST_POSITIONS = 200_000
_FILE_ONLY = ("piggyback", "finish", "streak")


def lone_game(turn: Turn) -> GameRules:
    """Return a turn as a one-player game whose total is the pot, after checking its class."""
    if not (turn.target or turn.rounds):
        raise BadInput("target is missing. Add a line to the class such as: target = 100")
    alone = copy.copy(turn)
    alone.players = 1
    _check_declarations(Schema(alone))
    return GameRules(alone)


def _check_declarations(schema: Schema) -> None:
    defined = members(type(schema.game))
    used = schema.scan.attributes
    fields = [column.name for column in schema.columns]
    for name in VERBS:
        if name in fields or defined[name] is not getattr(Turn, name):
            raise schema.fault(
                f"'{name}' is one of Turn's own names. Call yours something else.", defined[name]
            )
    for name in sorted({"pot", "score"}.intersection(fields) | {"players", "seat"} & used):
        raise schema.fault(
            f"{UNSEEN.format(name)} Add to the pot with self.gain(x). "
            "If play depends on them, write a Game."
        )
    for name in sorted({"round", "seat"}.intersection(fields)):
        raise schema.fault(f"'{name}' is a field of every race. Call yours something else.")
    for column in schema.columns:
        if column.kind == EACH:
            raise schema.fault(f"Fields start afresh each turn, so {column.name} cannot be Each.")
    for name in sorted({"end_turn", "highest_wins"} & used):
        raise schema.fault(f"A turn has no {name}. End it with bank, bust, flood or win.")
    if schema.game.minimize:
        raise schema.fault("A turn has no minimize, since a race is won by the highest score.")
    for name in _FILE_ONLY:
        if name in defined and name not in used and not callable(defined[name]):
            raise schema.fault(f"{name} is a rule of rule files only. Take it out of the class.")


def graph_of(schema: Schema) -> Graph:
    """Return the graph of a turn's positions, or raise if it is too large or breaks a rule."""
    # Built-in turns are known to be large and to compile. For others, the search decides.
    compile = type(schema.game).__module__.startswith("oddsmith.") or None
    try:
        search = Search(Interpreter(schema), schema.first_position(), MOST_POSITIONS, silent)
        graph = search.graph(compile)
    except Endless as error:
        raise too_large(schema, f"no end of values for {listed(error.fields)}") from None
    except TooManyPositions:
        raise too_large(schema, f"over {MOST_POSITIONS:,} positions") from None
    if graph.targets.min() == PAST_LIMIT:
        raise schema.fault(
            "A field passes its limit, and a turn is never cut short. "
            "Stop the field with min(), or forbid the move with when."
        )
    for number, kind in enumerate(map(Kind._make, graph.kinds)):
        if flaw := _flaw_in(kind):
            move = np.searchsorted(graph.edge_starts, np.argmax(graph.kind_numbers == number) + 1)
            node = int(np.searchsorted(graph.move_starts, move)) - 1
            position = graph.position(node)
            made = Interpreter(schema).moves(position)[move - 1 - graph.move_starts[node]]
            raise schema.fault(
                f"{flaw} (Playing: {made} at {schema.describe(position)}.)", made.method
            )
    return graph


def _flaw_in(kind: Kind) -> str | None:
    if kind.gain < 0 or kind.gain % kind.gain_over:
        return "A turn gains whole points, 0 or more. The pot is lost only by bust or flood."
    if kind.winners == 0:
        return "A turn has no end or lose. End it with bank, bust, flood or win."
    return None


def too_large(schema: Schema, what: str) -> TooLarge:
    """Return the error for a turn that has too many of something."""
    return TooLarge(
        f"A turn of {type(schema.game).__name__} has {what}. Keep in its fields only what "
        "later play depends on, stop any that grows for ever, and leave the points to gain."
    )
