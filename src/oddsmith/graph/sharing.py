"""Advising the author of a slow game to move a throw into a step.

A throw within a move is listed again for every position that has the move. If the move instead
clears the thrown fields and calls for a step, many positions lead to one, which lists it once.
"""

from contextlib import suppress
from random import Random
from types import FrameType
from typing import Any

from oddsmith.graph.interpreter import GameMove, Interpreter, tracing
from oddsmith.graph.replay import LOCK
from oddsmith.graph.schema import DECISION, Position, Schema
from oddsmith.graph.source import Line, line_of
from oddsmith.model.errors import BadInput
from oddsmith.model.text import listed

_TRIED = 6  # positions
_MANY = 30  # outcomes
_MOST_LISTED = 5000


def unshared_throw(schema: Schema, found: Any) -> str | None:
    """Return that advice if it applies to a move in a sample of the positions `found`."""
    chooser = Random(0)
    with LOCK, suppress(BadInput):  # the search will report the fault
        interpreter = Interpreter(schema)
        for _ in range(_TRIED):
            position = tuple(map(int, found[chooser.randrange(len(found))]))
            moves = interpreter.moves(position) if position[0] == DECISION else []
            for move in {move.method: move for move in moves}.values():
                if names := _thrown_afresh(interpreter, position, move, chooser):
                    file, line = _first_throw(interpreter, position, move)
                    return (
                        f"{file}, line {line}: This throw is worked out again in every position, "
                        f"which is slow. Leave {listed(names)} at 0 or empty here, and throw in a "
                        "method marked @step that you call for with self.then. Positions will "
                        "then share it."
                    )
    return None


def _thrown_afresh(
    interpreter: Interpreter, position: Position, move: GameMove, chooser: Random
) -> list[str]:
    """Return the fields that a move throws in many ways, regardless of what they held before."""

    def afters(start: Position, made: GameMove) -> list[Position]:
        return [after for _, after in interpreter.outcomes(start, made, _MOST_LISTED) if after]

    first = afters(position, move)
    if len(set(first)) < _MANY:
        return []
    columns = interpreter.schema.columns
    thrown = [
        column for column in columns if any(column.read(a) != column.read(first[0]) for a in first)
    ]
    later = [each for each in chooser.sample(first, 4) if each[0] == DECISION]
    ways = []
    for each in later:
        alike = [other for other in interpreter.moves(each) if other.method is move.method]
        for other in [move] if move in alike else alike[:1]:
            ways.append({repr([c.read(after) for c in thrown]) for after in afters(each, other)})
    is_afresh = len(ways) > 1 and len(ways[0]) >= _MANY and all(each == ways[0] for each in ways)
    return [column.name for column in thrown] if is_afresh else []


def _first_throw(interpreter: Interpreter, position: Position, move: GameMove) -> Line:
    lines = [line_of(move.method)]

    def watch(frame: FrameType) -> None:
        if not interpreter.game._thrown:
            lines.append((frame.f_code.co_filename, frame.f_lineno))

    with tracing(watch):
        interpreter.outcomes(position, move, 1)
    return lines[-1]
