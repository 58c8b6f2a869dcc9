"""Keeping a class's solved values in the disk cache.

The cache has one entry for each game: the values from whichever root reached the most positions.
"""

import logging
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from oddsmith.graph.fingerprint import fingerprint
from oddsmith.graph.large.layered.between import Between
from oddsmith.graph.large.lookahead import Values
from oddsmith.graph.large.stored import KEY_BITS, Packing, Stored, Unsuited
from oddsmith.graph.large.turn.turn import TurnArrays, TurnEvaluator
from oddsmith.graph.schema import Schema
from oddsmith.graph.solved import Solved
from oddsmith.store import cache

_log = logging.getLogger("oddsmith")


class ValueCache:
    """The place in the cache for one game's rules, as they are when this is made."""

    def __init__(self, schema: Schema, is_wanted: bool) -> None:
        self._schema = schema
        self._is_wanted = is_wanted
        self._fingerprint = fingerprint(schema)
        self._key = cache.key_of("class", self._fingerprint)
        self._count = 0  # of the positions that the cache holds

    def current_fingerprint(self) -> str | None:
        """Return the rules' fingerprint, unless they have changed since, as a constant can."""
        return self._fingerprint if self._fingerprint == fingerprint(self._schema) else None

    def load(self) -> Values | None:
        """Return the values that the cache holds. Reading them may raise `Damaged`."""
        tables = self._is_wanted and self._fingerprint and cache.opened(self._key)
        if not tables:
            return None
        values = from_tables(tables)
        self._count = values.stored.count
        return values

    def forget(self) -> None:
        """Note that the cache's values are damaged."""
        self._count = 0

    def keep(self, values: Values) -> None:
        """Store some values, unless the cache already holds more positions."""
        if self._is_wanted and values.stored.count >= self._count:
            try:
                cache.keep(self._key, repr(self._schema.game), as_tables(values))
                self._count = values.stored.count
            except OSError as error:
                _log.warning(
                    "The solution was not cached in %s: %s.", cache.folder(), error.strerror
                )


def values_of(solved: Solved) -> Values | None:
    """Return a solved graph's values, or None if answers would need more than those."""
    answer, graph = solved.answer, solved.graph
    has_remarks = solved.is_limited or solved.dead_end is not None or answer.endless.item() >= 0
    is_finite = np.isfinite(answer.errors.sum() + answer.values.sum())
    if solved.scoring.seats > 2 or solved.is_exact or has_remarks or not is_finite:
        return None
    with suppress(Unsuited):
        packing = Packing.of(graph.positions)
        keys = graph.positions @ (1 << packing.shifts) - packing.least @ (1 << packing.shifts)
        place_bits = len(keys).bit_length()
        if packing.bits.sum() + place_bits <= KEY_BITS:  # sorting is far quicker than `argsort`
            order = np.sort(keys << place_bits | np.arange(len(keys))) & ~(-1 << place_bits)
        else:
            order = np.argsort(keys)
        own = answer.values[:: solved.scoring.seats][order], answer.errors[order]
        places = (answer.choices - graph.move_starts[:-1]).clip(0)
        choices = places.astype(np.min_scalar_type(places.max()))[order]
        stored = Stored.of(packing, keys[order], *own)
        return Values(graph.position(0), stored, len(graph.targets), choices=choices)
    return None


def as_tables(values: Values) -> dict[str, Any]:
    """Return values as named arrays."""
    stored, between = values.stored, values.between
    tables = {"root": np.array(values.root), "edges": np.array([values.edges])}
    tables |= stored.packing._asdict() | dict(zip(stored._fields[1:], stored[1:], strict=True))
    if between:
        tables["between"] = np.array([between.column, between.entry, *between.thrown])
    if values.turn:
        tables |= {f"turn {name}": array for name, array in values.turn.arrays._asdict().items()}
    return tables if values.choices is None else tables | {"choices": values.choices}


def from_tables(tables: Mapping[str, Any]) -> Values:
    """Return what `as_tables` was given."""
    packing = Packing(tables["least"], tables["bits"])
    stored = Stored(packing, tables["keys"], tables["values"], tables["errors"])
    between = turn = None
    if "between" in tables:
        column, entry, *thrown = tables["between"].tolist()
        between = Between(column, entry, tuple(thrown))
    if "turn root" in tables:
        turn = TurnEvaluator(
            TurnArrays(*(tables[f"turn {name}"].view() for name in TurnArrays._fields))
        )
    root = tuple(tables["root"].tolist())
    edges = tables["edges"].item()
    return Values(root, stored, edges, between, turn, tables.get("choices"))
