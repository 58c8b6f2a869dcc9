"""Guessing from random play which positions lie between turns, and so are worth storing."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from oddsmith.graph.large.stored import Words
from oddsmith.graph.large.survey import Survey

_MOSTLY = 0.9


class Between(NamedTuple):
    """Positions between turns have this entry in this column.

    Where one of them leads to another kind of position, with the same mover and with a change in
    none but the `thrown` columns, that position is not stored.
    """

    column: int
    entry: int
    thrown: tuple[int, ...]


NOWHERE = Between(-1, 0, ())


def between_of(survey: Survey) -> tuple[Between, Words]:
    """Return how to tell the positions between turns, and some of the rows that will be stored."""
    befores, afters = survey.befores, survey.afters
    passes = np.array([played.passes_turn for played in survey.played])
    best, stored = NOWHERE, afters
    for column in range(len(survey.root)):
        for entry, _ in Counter(befores[:, column].tolist()).most_common(2):
            is_between = befores[:, column] == entry
            leads_between = afters[:, column] == entry
            is_inner = is_between & ~leads_between & ~passes
            if not is_inner.any() or len(afters) - is_inner.sum() >= len(stored):
                continue
            # Unless a throw sets only fields that were cleared, many positions may share what
            # follows it, and each would play that again.
            is_set = (befores[is_inner] != afters[is_inner]).any(axis=0)
            is_cleared = not np.ptp(befores[is_between][:, is_set], axis=0).any()
            if is_cleared and leads_between[~is_between].sum() > _MOSTLY * (~is_between).sum():
                best = Between(column, entry, tuple(np.flatnonzero(is_set).tolist()))
                stored = afters[~is_inner]
    return best, stored
