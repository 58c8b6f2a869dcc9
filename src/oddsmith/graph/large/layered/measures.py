"""Finding measures of a position that only ever rise in a sample of play, such as pieces home.

A measure is a whole number computed from a position's fields. Positions with equal measures make up
a layer.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from oddsmith.graph.large.stored import Words
from oddsmith.graph.schema import EACH, NUMBER, POOL, Schema

Measure = Callable[[Words], Words]  # of each of some rows

_MOST_SUMMARIES = 60  # that are tried in pairs
_FIRST_TRIED = 300  # edges, which rule out nearly every candidate
_MOST_EXPONENT = 24


def measures_of(schema: Schema, befores: Words, afters: Words) -> tuple[list[Measure], Words]:
    """Return measures that never fall in lexicographic order, and the edges that change none."""
    candidates = list(_candidates(schema, afters))
    chosen = list[Measure]()
    level = np.arange(len(befores))
    while len(level):
        few = level[:: len(level) // _FIRST_TRIED + 1]
        samples = [np.asfortranarray(np.vstack([befores[s], afters[s]])) for s in (few, level)]
        best = None
        stays = np.ones(len(level), bool)
        for measure in candidates:
            if _direction(_changes(measure, samples[0])):
                changes = _changes(measure, samples[1])
                if (sign := _direction(changes)) and (changes == 0).sum() < stays.sum():
                    best = partial(_times, sign, measure)
                    stays = changes == 0
        if best is None:
            break
        chosen.append(best)
        level = level[stays]
    return chosen, level


def constants_of(schema: Schema, befores: Words, afters: Words) -> Iterator[Measure]:
    """Yield the measures that none of some edges change."""
    step = len(afters) // _FIRST_TRIED + 1
    samples = [np.asfortranarray(np.vstack([befores[::n], afters[::n]])) for n in (step, 1)]
    for measure in _candidates(schema, afters):
        if not any(_changes(measure, sample).any() for sample in samples):
            yield measure


def _changes(measure: Measure, rows: Words) -> Words:
    """Return by how much it changes from each row of the first half to that of the second."""
    measured = measure(rows)
    return measured[len(rows) // 2 :] - measured[: len(rows) // 2]


def _direction(changes: Words) -> int:
    """Return 1 if none falls, -1 if none rises, and 0 if they go both ways."""
    return 1 if changes.min() >= 0 else -1 if changes.max() <= 0 else 0


def _times(factor: int, measure: Measure, rows: Words) -> Words:
    return factor * measure(rows)


def _candidates(schema: Schema, rows: Words) -> Iterator[Measure]:
    """Yield summaries of fields, sums and differences of those, and the same for both players."""
    summaries = dict(_summaries(schema, rows[:: len(rows) // _FIRST_TRIED + 1]))
    yield from summaries.values()
    yield partial(_entry, 0)  # the step that is due
    names = list(summaries)[:_MOST_SUMMARIES]
    for first, second in combinations(names, 2):
        for join in (np.add, np.subtract):
            yield _combined(join, summaries[first], summaries[second])
    if schema.players == 2:
        twins = [(summaries[a], summaries[b]) for a, b in combinations(names, 2) if a[1:] == b[1:]]
        for (mine, theirs), other in combinations(twins[: _MOST_SUMMARIES // 4], 2):
            for join in (np.add, np.subtract):
                twins.append((_combined(join, mine, other[0]), _combined(join, theirs, other[1])))
        for mine, theirs in twins:
            for pick in (np.minimum, np.maximum, np.add):
                yield _combined(pick, mine, theirs)


def _combined(join: Any, first: Measure, second: Measure) -> Measure:
    return lambda rows: join(first(rows), second(rows))


def _summaries(schema: Schema, rows: Words) -> Iterator[tuple[tuple[Any, ...], Measure]]:
    """Yield named measures of single fields, where they vary among the rows.

    Names that differ only in their first part may be the same measure for the two players.
    """
    for column in schema.columns:
        first = column.start + (column.kind == POOL)
        span = slice(first, first + column.length)
        found: dict[tuple[Any, ...], Measure] = {}
        if column.kind in (NUMBER, EACH):
            shape: object = column.name if column.kind == EACH else ""
            for place in range(first, span.stop):
                found[place, shape, "bits"] = partial(_bits, place)
                if not column.is_set:
                    found[place, shape, "entry"] = partial(_entry, place)
        elif column.length:
            entries = rows[:, span]
            shape = column.kind, column.length
            if column.kind == POOL:
                found[first, shape, "length"] = partial(_entry, column.start)
            for name in ("sum", "min", "max"):
                found[first, shape, name] = partial(_reduced, name, span)
            for name, entry in (("lowest", entries.min()), ("highest", entries.max())):
                found[first, shape, name] = partial(_count, span, entry)
            if 0 <= entries.min() <= entries.max() <= _MOST_EXPONENT:
                found[first, shape, "powers"] = partial(_powers, span)
            for place in (first, span.stop - 1):
                found[first, shape, place - first] = partial(_entry, place)
        yield from ((name, summary) for name, summary in found.items() if np.ptp(summary(rows)))


def _entry(place: int, rows: Words) -> Words:
    return rows[:, place]


def _bits(place: int, rows: Words) -> Words:
    return np.bitwise_count(rows[:, place]).astype(np.int64)


def _reduced(how: str, span: slice, rows: Words) -> Words:
    return getattr(rows[:, span], how)(axis=1)  # type: ignore[no-any-return]


def _count(span: slice, entry: int, rows: Words) -> Words:
    return (rows[:, span] == entry).sum(axis=1)  # type: ignore[no-any-return]


def _powers(span: slice, rows: Words) -> Words:
    """The sum of tiles that are held as exponents, with 0 for none."""
    return (1 << np.clip(rows[:, span], 0, _MOST_EXPONENT) & -2).sum(axis=1)  # type: ignore[no-any-return]
