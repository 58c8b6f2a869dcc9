"""The value of a policy (a fixed choice of moves) in one component of a graph, in fractions.

Unknowns that few equations share are eliminated one at a time. FLINT solves for the rest at once,
by p-adic lifting, which never forms the huge fractions of intermediate steps.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from math import inf
from typing import Any

from flint import fmpq, fmpq_mat, fmpz

from oddsmith.graph.linear import STOP, EliminationSpace, Loop, unknown_of
from oddsmith.model.errors import TooLarge

Row = dict[int, Any]  # an unknown's value, as a coefficient for each other unknown
CONSTANT = -1  # in place of an unknown: the row's constant term

REMEDY = "Leave --exact out, for a decimal with a proven error, or make the game smaller."

_MOST_FILL = 1500  # products that eliminating one unknown may take
_MOST_PRODUCTS = 3_000_000  # products that eliminating all may take, besides 20 for each
_MOST_DENSE = 2500  # unknowns
_MOST_LIFTING = 5e11  # the limit on dense unknowns squared, times the bits of a value


def evaluate(loop: Loop, work: EliminationSpace, size: int, seats: int) -> None:
    """Set the values to the policy's."""
    rows = _equations(loop, work, size, seats)
    bits = sum(_denominator(row).bit_length() - 1 for row in rows.values())
    eliminated = _eliminate(rows, _MOST_FILL, _MOST_PRODUCTS + 20 * len(rows))
    if len(rows) > _MOST_DENSE or len(rows) ** 2 * bits > _MOST_LIFTING:
        raise TooLarge(
            f"A loop of {size:,} positions is too tangled to solve in fractions. {REMEDY}"
        )
    values = _solve_dense(rows)

    # Over one denominator, the long numerators are only ever multiplied by short fractions.
    scale = _denominator(values)
    values = {unknown: value * scale for unknown, value in values.items()}
    values[CONSTANT] = fmpq(scale)
    for unknown, row in reversed(eliminated.items()):
        values[unknown] = sum((entry * values[other] for other, entry in row.items()), fmpq(0))
    for unknown in range(size * seats):
        is_mirrored = seats == 2 and unknown % 2
        loop.values[unknown] = -loop.values[unknown - 1] if is_mirrored else values[unknown] / scale


def _equations(loop: Loop, work: EliminationSpace, size: int, seats: int) -> dict[int, Row]:
    """Return each unknown's row. Of two seats, the second's value is minus the first's."""
    rows = {}
    for unknown in range(0, size * seats, 2 if seats == 2 else 1):
        move = loop.policy[unknown]
        seat = unknown % seats
        row = defaultdict[int, fmpq](fmpq)
        if move != STOP and work.ends[unknown]:
            row[CONSTANT] = loop.rewards[move * seats + seat]
            for edge in range(loop.edge_starts[move], loop.edge_starts[move + 1]):
                other = unknown_of(loop, edge, seat, seats)
                if seats == 2 and other % 2:
                    row[other - 1] -= loop.chances[edge]
                else:
                    row[other] += loop.chances[edge]
        rows[unknown] = dict(row)
    return rows


def _denominator(row: Row) -> fmpz:
    return reduce(fmpz.lcm, (entry.q for entry in row.values()), fmpz(1))


def solved_rows(rows: dict[int, Row]) -> Iterator[tuple[int, Row]]:
    """Yield each unknown in terms of those that have no row. Entries may be any exact numbers."""
    solved: dict[int, Row] = {}
    for unknown, row in reversed(_eliminate(rows, inf, inf).items()):
        solved[unknown] = whole = Row()
        for other, entry in row.items():
            for term, weight in solved.get(other, {other: 1}).items():
                whole[term] = entry * weight + whole.get(term, 0)
        yield unknown, whole


def _eliminate(rows: dict[int, Row], most_fill: float, products: float) -> dict[int, Row]:
    """Eliminate unknowns from `rows`, least fill-in first (Markowitz's rule).

    Return their rows in that order. It stops before one would take over `most_fill` products, or
    all together over `products`.
    """
    users = defaultdict[int, set[int]](set)
    for unknown, row in rows.items():
        for other in row:
            users[other].add(unknown)

    def fill(unknown: int) -> int:
        return len(users[unknown]) * len(rows[unknown])

    queue = sorted((fill(unknown), unknown) for unknown in rows)
    eliminated = {}
    while queue and queue[0][0] <= min(most_fill, products):
        expected, unknown = heapq.heappop(queue)
        if unknown not in rows or fill(unknown) != expected:
            continue
        products -= expected
        row = rows.pop(unknown)
        pivot = 1 - row.pop(unknown, 0)
        eliminated[unknown] = row = {other: entry / pivot for other, entry in row.items()}
        changed = users.pop(unknown, set()) - {unknown}
        for user in changed:
            target = rows[user]
            weight = target.pop(unknown)
            for other, entry in row.items():
                target[other] = target.get(other, 0) + weight * entry
        for other in row:
            users[other] |= changed
            users[other].discard(unknown)
        for other in filter(rows.__contains__, changed | row.keys()):
            heapq.heappush(queue, (fill(other), other))
    return eliminated


def _solve_dense(rows: dict[int, Row]) -> Row:
    places = {unknown: place for place, unknown in enumerate(rows)}
    matrix, constants = fmpq_mat(len(rows), len(rows)), fmpq_mat(len(rows), 1)
    for place, row in enumerate(rows.values()):
        matrix[place, place] = 1
        for other, entry in row.items():
            if other == CONSTANT:
                constants[place, 0] = entry
            else:
                matrix[place, places[other]] -= entry
    return dict(zip(rows, matrix.solve(constants).entries(), strict=True))
