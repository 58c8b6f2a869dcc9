"""Putting positions in the order in which to solve them.

A layer is the positions that share the measures of progress that play never takes back. Those that
come later in the game are solved first. Within a layer, value iteration converges fastest if most
outcomes lead to positions that it has just updated, so those that seem further on come first.
"""

import numpy as np

from oddsmith.graph.large.edges import ONE, Edges
from oddsmith.graph.large.layered.measures import Measure, constants_of, measures_of
from oddsmith.graph.large.running import fill, sort
from oddsmith.graph.large.stored import KEY_BITS, Floats, Packing, Words
from oddsmith.graph.schema import Schema

_SMALLEST_LAYER = 1000  # positions; smaller ones are joined, since each costs time in Python
_FITTED = 3000  # edges
_FITTING_STEPS = 100
_MOST_STAGES = 1 << 14
_WORTH_IT = 0.75  # the share of chances that must lead further on


class Order:
    """An order that suits a sample of edges."""

    def __init__(self, schema: Schema, packing: Packing, rows: Words, edges: Edges) -> None:
        goes_on = edges.targets != ONE
        self._packing = packing
        befores = np.repeat(rows, np.diff(edges.starts()), axis=0)[goes_on]
        afters = packing.unpack(edges.targets[goes_on])
        chances = abs(edges.weights[goes_on])
        self._players = schema.players
        self._measures, level = measures_of(schema, befores, afters)
        # What no move within a layer changes, such as the lead in pieces home, splits it further.
        for constant in constants_of(schema, befores[level], afters[level]) if len(level) else ():
            if _layers(rows, [*self._measures, constant]) > _layers(rows, self._measures):
                self._measures.append(constant)
        level = level[:: len(level) // _FITTED + 1]
        self._progress_measure = _fitted((afters - befores)[level].astype(float), chances[level])

    def arrange(self, keys: Words) -> list[int]:
        """Rearrange keys in place, and return where each layer ends."""
        self._sort_nearby(keys)
        place_bits = len(keys).bit_length()
        ranks = np.zeros(len(keys), np.int64)
        room = 1 << KEY_BITS - 1 - place_bits
        for measure in self._measures:
            if not (stages := self._extend(ranks, keys, measure, room, False)):
                break
            room //= stages
        stages = 1
        if self._progress_measure:
            stages = self._extend(
                ranks, keys, self._progress_measure, min(room, _MOST_STAGES), True
            )
        fill(ranks, lambda b: ranks[b] << place_bits | np.arange(b.start, b.stop))
        sort(ranks)
        ends = [0]
        width = stages << place_bits
        while ends[-1] < len(keys):
            last = ranks.item(min(ends[-1] + _SMALLEST_LAYER, len(keys)) - 1)
            ends.append(int(np.searchsorted(ranks, last // width * width + width - 1, "right")))
        keys[:] = fill(ranks, lambda block: keys[ranks[block] & ~(-1 << place_bits)])
        return ends[1:]

    def _sort_nearby(self, keys: Words) -> None:
        """Sort keys so that neighbours have targets near each other, which suits the cache.

        Passing the turn swaps columns, so for two players their bits are interleaved (Z-order).
        """
        if self._players == 1:
            sort(keys)
            return
        levels = np.concatenate([np.arange(bits) for bits in self._packing.bits])
        sources = np.argsort(levels, kind="stable")
        _move_bits(keys, np.argsort(sources))
        np.invert(keys, out=keys)
        sort(keys)
        np.invert(keys, out=keys)
        _move_bits(keys, sources)

    def _extend(
        self, ranks: Words, keys: Words, measure: Measure, room: int, may_round: bool
    ) -> int:
        """Refine `ranks` by one more measure, highest first, and return its number of levels.

        If there are more than `room`, they are merged if `may_round`. Otherwise it returns 0.
        """
        measured = fill(np.empty_like(keys), lambda b: measure(self._packing.unpack(keys[b])))
        highest = int(measured.max())
        span = highest - int(measured.min())
        if span >= room and not may_round:
            return 0
        unit = span // room + 1
        stages = span // unit + 1
        fill(ranks, lambda block: ranks[block] * stages + (highest - measured[block]) // unit)
        return stages


def _move_bits(keys: Words, places: Words) -> None:
    """Move each bit of some keys to its place, twelve at a time."""
    firsts = range(0, len(places), 12)
    bits = np.arange(1 << 12)[:, None] >> np.arange(12) & 1
    tables = [(bits[:, : len(places) - at] << places[at : at + 12]).sum(axis=1) for at in firsts]
    fill(
        keys,
        lambda b: sum(
            table[keys[b] >> at & 4095] for at, table in zip(firsts, tables, strict=True)
        ),
    )


def _layers(rows: Words, measures: list[Measure]) -> int:
    return len(set(zip(*(measure(rows).tolist() for measure in measures), strict=True))) or 1


def _fitted(changes: Floats, chances: Floats) -> Measure | None:
    """Return a weighted sum of the columns that most chances raise, if there is one.

    Otherwise the order of the keys is better, since it misses the processor's cache less.
    """
    moves = changes.any(axis=1)
    if not chances[moves].any():
        return None
    changes = changes[moves]
    chances = chances[moves] / chances[moves].sum()
    # Only the sign of a change matters, so a rare long step back counts for no more than any other.
    directions = changes / np.linalg.norm(changes, axis=1, keepdims=True)
    weights = chances @ directions
    momentum = np.zeros(changes.shape[1])
    for done in np.linspace(0, 1, _FITTING_STEPS):
        rises = directions @ weights
        rises /= chances @ abs(rises) * (1 - 0.8 * done) + 1e-300
        momentum = 0.8 * momentum + _unit((chances * (1 - np.tanh(rises) ** 2)) @ directions)
        weights = _unit(weights) + 0.03 * (1 - done) * momentum
    rises = changes @ weights
    if chances @ (rises > 0) < _WORTH_IT:
        return None
    weights *= 2 / np.quantile(rises[rises > 0], 0.1)
    return lambda rows: np.clip(rows @ weights, -(2.0**60), 2.0**60).astype(np.int64)


def _unit(vector: Floats) -> Floats:
    return vector / float(np.linalg.norm(vector) + 1e-300)
