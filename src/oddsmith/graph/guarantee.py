"""A lone player's guarantee: the most that they can be sure of, whatever the luck.

Luck is treated as an opponent, except that it cannot keep a game going for ever, since that has a
chance of 0.
"""

from fractions import Fraction
from math import inf, isinf, lcm
from typing import Any, NamedTuple

import numpy as np

from oddsmith.graph.components import Array, Components, Links
from oddsmith.graph.solve import components_of, run_kernel
from oddsmith.kernels.compiling import helper
from oddsmith.model.errors import TooLarge
from oddsmith.model.progress import Progress
from oddsmith.model.rules import Number

_FLOATS_HOLD = 2**50
_EFFORT_IN_PYTHON, _MOST_EFFORT = 2 * 10**6, 2 * 10**9  # outcomes that are looked at in loops


class _Sure(NamedTuple):
    """The working arrays of `_find_guarantees`."""

    gains: Array  # by outcome
    values: Array  # by position, and a last 0 for the end of the game
    uppers: Array  # by position: an upper bound on its value
    choices: Array  # by position
    effort: Array  # one entry: how many more outcomes may be looked at in loops


class Guarantees(NamedTuple):
    """Each position's guarantee times `scale`, and a move that achieves it."""

    scaled: Any
    scale: int
    choices: Any

    def value(self, node: int) -> Number:
        """Return what is sure from a position, or 0 at the end."""
        scaled = self.scaled[node]
        return float(scaled) if isinf(scaled) else Fraction(scaled) / self.scale


def guarantees(
    links: Links, kind_numbers: Array, gains: list[Fraction], progress: Progress
) -> Guarantees:
    """Return the guarantees of a graph, with `gains` by kind of outcome."""
    count = len(links.move_starts) - 1
    scale = lcm(*(gain.denominator for gain in gains))
    is_whole = max(map(abs, gains)) * scale * count < _FLOATS_HOLD
    found = components_of(links, progress)
    by_outcome: Any = np.array([float(gain * scale) for gain in gains] if is_whole else gains)[
        kind_numbers
    ]
    by_outcome = by_outcome if is_whole else by_outcome.tolist()  # fractions stay in Python
    for effort in (_EFFORT_IN_PYTHON, _MOST_EFFORT)[: 1 + is_whole]:
        values: Any = np.zeros(count + 1) if is_whole else [0] * (count + 1)
        choices = links.move_starts[:-1].copy()
        sure = _Sure(by_outcome, values, values.copy(), choices, np.array([effort]))
        size = len(links.targets) + effort - _EFFORT_IN_PYTHON
        run_kernel(_find_guarantees, (links, found, sure), size * is_whole, progress)
        if sure.effort[0] > 0:
            return Guarantees(sure.values, scale if is_whole else 1, sure.choices)
    raise TooLarge(
        "The total can both rise and fall in a large loop of this game, so its extremes take too "
        "long to find. End the game after so many moves."
    )


def _find_guarantees(links: Links, found: Components, sure: _Sure) -> None:
    first = 0
    for place in range(found.largest[3]):
        if found.is_last[place] and sure.effort[0] > 0:
            _solve_component(links, found, sure, first, place + 1)
            first = place + 1


@helper
def _solve_component(links: Links, found: Components, sure: _Sure, first: int, end: int) -> None:
    """Lower the upper bounds until moves that also lead out of the component can meet them."""
    zero = sure.values[-1]
    rise = zero
    fall = zero
    lowest = zero
    highest = zero
    is_loop = False
    has_exit = False
    edges = 0
    for place in range(first, end):
        node = found.order[place]
        moves = links.move_starts[node], links.move_starts[node + 1]
        for edge in range(links.edge_starts[moves[0]], links.edge_starts[moves[1]]):
            target = links.targets[edge]
            gain = sure.gains[edge]
            edges = edges + 1
            if target >= 0 and found.places[target] >= first:
                rise = max(rise, gain)
                fall = min(fall, gain)
                is_loop = True
                continue
            has_exit = True
            worth = gain + sure.values[target]
            if abs(worth) < inf:
                lowest = min(lowest, worth)
                highest = max(highest, worth)
    if not has_exit:
        return
    # A total beyond these takes a loop that can be gone round again and again.
    floor, ceiling = lowest + (end - first) * fall, highest + (end - first) * rise
    for place in range(first, end):
        sure.uppers[found.order[place]] = 2 * ceiling - floor + 1
    is_falling = True
    while is_falling and sure.effort[0] > 0:
        for place in range(first, end):
            sure.values[found.order[place]] = -inf
        while _raise_values(links, found, sure, first, end, floor, rise > 0) and is_loop:
            sure.effort[0] -= edges
            if sure.effort[0] <= 0:
                return
        is_falling = False
        for place in range(first, end):
            node = found.order[place]
            is_falling |= is_loop and sure.values[node] < sure.uppers[node]
            sure.uppers[node] = sure.values[node]
    for place in range(first, end):
        if sure.values[found.order[place]] > ceiling:
            sure.values[found.order[place]] = inf


@helper
def _raise_values(
    links: Links, found: Components, sure: _Sure, first: int, end: int, floor: Any, can_rise: bool
) -> bool:
    """Sweep a component once, and return whether any value rose.

    Every outcome of a move must keep within the bounds, and one must lead on to a known value.
    """
    has_risen = False
    for place in range(first, end):
        node = found.order[place]
        for move in range(links.move_starts[node], links.move_starts[node + 1]):
            worst = sure.uppers[node]
            onward = -inf
            for edge in range(links.edge_starts[move], links.edge_starts[move + 1]):
                target = links.targets[edge]
                gain = sure.gains[edge]
                # A loss that nothing wins back must lead on, or luck could repeat it at will.
                may_loop = target >= 0 and found.places[target] >= first and (can_rise or gain >= 0)
                worst = min(worst, gain + (sure.uppers if may_loop else sure.values)[target])
                onward = max(onward, gain + sure.values[target])
            value = min(worst, onward)
            if value > sure.values[node] and value >= floor:
                sure.values[node] = value
                sure.choices[node] = move
                has_risen = True
    return has_risen
