"""Measuring one seating for a tournament or a sweep: computed if it can be, and else simulated."""

from contextlib import suppress
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from oddsmith.arena.estimates import Estimate
from oddsmith.arena.lineup import Lineup, Seating
from oddsmith.arena.simulation import batches, play
from oddsmith.arena.worker_pool import here
from oddsmith.model.errors import TooLarge
from oddsmith.model.match import Tally


class Measured(NamedTuple):
    """Each seat's value and its 95% margin, which is 0 if it was computed, and the mean length."""

    values: tuple[float, ...]
    margins: tuple[float, ...]
    length: float | None
    approximate: bool
    is_length_sampled: bool = False
    length_margin: float = 0.0
    error: float | None = None  # a bound for values that were computed, if one is known
    length_error: float | None = None  # likewise
    exact: Fraction | None = None  # the first seat's value


def measure(lineup: Lineup, seating: Seating, seed: int, games: range, in_full: bool) -> Measured:
    """Return a seating's values. `in_full` asks for the length too, and computes even if slowly."""
    match = lineup.match(seating)
    computed = None
    excused = () if lineup.options.exact else (TooLarge,)  # a sample is never exact
    with lineup.lock, suppress(*excused):  # a cluster's worker may have several threads
        computed = match.known()
        if in_full and (match.is_quick or not computed):
            computed = match.compute()
    if computed:
        values = tuple(map(float, computed.values))
        margins = (0.0,) * len(values)
        known = Measured(values, margins, computed.length, computed.approximate)
        known = known._replace(error=computed.error, length_error=computed.length_error)
        if isinstance(computed.values[0], Fraction):
            known = known._replace(exact=computed.values[0])
        if computed.length is not None or not in_full:
            return known

    tasks = ((lineup, seating, seed, batch, len(games)) for batch in batches(games))
    tally = reduce(Tally.plus, here(play, tasks))
    length = Estimate.of_counts(tally.counts[f"{match.length_unit} in a game", None])
    if computed:
        return known._replace(
            length=length.mean, is_length_sampled=True, length_margin=length.margin
        )
    seats = [
        Estimate.of_seat(tally, seat, match.objective.is_chance) for seat in range(len(seating))
    ]
    return Measured(
        tuple(s.mean for s in seats),
        tuple(s.margin for s in seats),
        length.mean,
        True,
        True,
        length.margin,
    )
