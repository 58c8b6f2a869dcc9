"""Refusing a game in which a field seems to grow far past what any search could reach.

The test is hill climbing: random play that keeps the position with the largest field so far. It is
a guess, for the games in which `growth` finds no proof.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from math import inf
from random import Random
from typing import Any

import numpy as np

from oddsmith.graph.graph import too_many
from oddsmith.graph.interpreter import Interpreter
from oddsmith.graph.outside import Snapshot
from oddsmith.graph.replay import LOCK
from oddsmith.graph.schema import LARGEST, Position, Schema
from oddsmith.model.errors import BadInput

_SECONDS = 1.5  # of climbing, after which a field is taken to be unbounded
_PATIENCE = 500  # moves with no new maximum, after which the fields are taken to be bounded
_LONGEST_DETOUR = 12  # moves
_HOPELESS = 2e8  # positions
_LEAST_FACTOR = _LEAST_VALUES = 20


def require_bounded_fields(schema: Schema, found: Any, count: int) -> None:
    """Raise `TooLarge` if play from the last of the positions `found` keeps raising a field.

    The search has `count` positions so far. The game is refused only if that count, times the
    factor by which the field has grown, is hopeless.
    """
    rows = np.array(found[:: len(found) // 10_000 + 1])
    # A field that has taken few values so far does not tell how many positions go with each.
    heights = [
        float(abs(c).max()) if len(set(c.tolist())) >= _LEAST_VALUES else inf for c in rows.T
    ]

    def factor(position: Position) -> float:
        return float(
            max(abs(entry) / height for entry, height in zip(position, heights, strict=True))
        )

    start = tuple(rows[-1].tolist())
    with LOCK:
        interpreter = Interpreter(schema)
        before = Snapshot(interpreter)
        try:
            top = _climbed(interpreter, start, factor)
        finally:
            before.restore(keep_caches=True)
    if top and factor(top) > _LEAST_FACTOR and count * factor(top) > _HOPELESS:
        why = f"This game has over {count:,} positions, and seems to have no end of them."
        error = too_many(schema, np.array([start, start, top], object), why)
        error.ran_out_of_room = False
        raise error


def _climbed(
    interpreter: Interpreter, best: Position, height: Callable[[Position], float]
) -> Position | None:
    """Return the highest position that random play finds, unless that stops rising."""
    chooser = Random(0)
    deadline = time.monotonic() + _SECONDS
    position = best
    since = 0
    with suppress(BadInput):  # the search will report the fault
        while since < _PATIENCE:
            if time.monotonic() > deadline or max(map(abs, best)) > LARGEST:
                return best
            move = chooser.choice(interpreter.moves(position))
            since = since + 1
            after = interpreter.sample(position, move, chooser)[1]
            if not after or interpreter.is_past_limit(after) or since % _LONGEST_DETOUR == 0:
                after = best
            if height(after) > height(best):
                best = after
                since = 0
            position = after
    return None
