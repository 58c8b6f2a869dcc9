"""Solving some positions by value iteration, and proving how far off their values can be.

A sweep updates each position once, in place. A piece is the edges of a run of positions, which one
thread sweeps. `docs/proofs.md` says why the proof holds.

The sweeps are Gauss-Seidel, with an Anderson extrapolation after every few. Threads read each
other's newest values, so the last digits can differ from run to run, within the proven error.
"""

from collections.abc import Callable
from math import inf, isfinite, log
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddsmith.graph.large.edges import Edges
from oddsmith.graph.large.running import KernelRunner, each, fill
from oddsmith.graph.large.stored import Floats, Numbers, Unsuited
from oddsmith.graph.large.sweeps import (
    MOST_WEIGHTS,
    RECENT,
    EdgeChunk,
    choose,
    enclose,
    encode,
    follow,
    sweep,
)

_CYCLE = 6  # sweeps between extrapolations
BYTES_A_POSITION = 4 * _CYCLE + 16

_BETWEEN_CHOICES = 2 * _CYCLE  # sweeps that follow the same moves, where that saves most edges
_LEAST_TO_CHOOSE = 50_000  # positions
_SLACK = 100  # a proof is tried once the tolerance is so many times the last change
_FITTED = 4000  # positions


def pieces_of(run: KernelRunner, first: int, targets: Numbers, edges: Edges) -> list[EdgeChunk]:
    """Return the edges of the positions from `first` on, given the numbers of their targets."""
    pieces = []
    start = 0
    listed = np.empty(MOST_WEIGHTS)
    while start < len(targets):
        codes = np.zeros(len(targets) - start + RECENT, np.uint16)
        rest = edges.weights[start:], edges.ends[start:]
        positions, count, weights = run(encode, *rest, codes, listed)
        if not positions:
            raise Unsuited("A position has too many different chances and gains.")
        codes = codes[:count] if start + count == len(targets) else codes[:count].copy()
        pieces.append(
            EdgeChunk(first, targets[start : start + count], codes, listed[:weights].copy())
        )
        first, start = first + positions, start + count
    return pieces


class Layer:
    """The positions of a `span` of the values, which lead only to each other and to earlier ones.

    `rounding` takes a bound on the values' size, and returns the most rounding error of one update.
    """

    def __init__(
        self,
        run: KernelRunner,
        pieces: list[EdgeChunk],
        values: Floats,
        span: slice,
        rounding: Callable[[float], float],
    ) -> None:
        self._run = run
        self._pieces = pieces
        self._rounding = rounding
        self._values = values
        self._own = values[span]
        self._first = span.start
        self._each: Any = each
        self.tick: Callable[[float], object] = lambda _: None
        """Is told after each sweep what share of the work seems to be done."""

    @property
    def size(self) -> float:
        """The size of the largest value."""
        return max(float(self._own.max()), -float(self._own.min()))

    def on_one_thread(self) -> "Layer":
        """Sweep on one thread, so that the values are the same on every run. Return the layer."""
        self._each = map
        return self

    def settle(self, precision: float, patience: int) -> float:
        """Sweep until the error is proven small, and return it.

        The aim is `precision` times the larger of 1 and the largest value. It raises `Unsuited` if
        `patience` sweeps in a row fail to halve the changes.
        """
        changes = np.empty((_CYCLE, len(self._own)), np.float32)
        if all(piece.targets.max() < self._first for piece in self._pieces):
            self._pass(sweep, self._pieces, changes[0], self._first)
            return self._rounding(self.size)
        sweeps = 0
        slack = _SLACK
        mark = inf
        marked = 0
        size = 0.0
        chosen = list[EdgeChunk]()
        may_choose = len(self._own) >= _LEAST_TO_CHOOSE
        while sweeps < marked + patience:
            if may_choose and sweeps and sweeps % _BETWEEN_CHOICES == 0:
                chosen.clear()
                chosen = self._chosen()
                is_fresh = True
                # Choosing for both players at once can go round in circles.
                may_choose = (
                    _edges_in(chosen) < _edges_in(self._pieces) / 2 and sweeps < marked + 100
                )
                chosen *= may_choose
            else:
                is_fresh = not chosen
            kernel, pieces = (follow, chosen) if chosen else (sweep, self._pieces)
            change = self._pass(kernel, pieces, changes[sweeps % _CYCLE], self._first)
            size = max(self.size, 1) if sweeps % _CYCLE < 2 else size
            sweeps = sweeps + 1
            tolerance = max(precision * size, 4 * slack * self._rounding(size))
            if not isfinite(change) or tolerance > 1e-6 * size:
                break
            if change < mark / 2 and is_fresh:
                mark, marked = change, sweeps
                self.tick(0.85 * min(log(change / size + 1e-30) / log(precision / _SLACK), 1))
            if change * slack < tolerance and is_fresh:
                if error := self._proven(tolerance, max(8, sweeps // 2)):
                    return error
                slack *= 4
            elif sweeps % _CYCLE == 0:
                self._extrapolate(changes)
        raise Unsuited("Sweeps do not settle the values, as where play can last for ever.")

    def _pass(
        self, kernel: Callable[..., float], pieces: list[EdgeChunk], *arguments: Any
    ) -> float:
        found = self._each(lambda piece: self._run(kernel, piece, self._values, *arguments), pieces)
        return float(np.max(list(found)))

    def _chosen(self) -> list[EdgeChunk]:
        """Return the edges of the moves that are best by the values so far."""

        def chosen(piece: EdgeChunk) -> EdgeChunk:
            targets, codes = np.empty_like(piece.targets), np.empty_like(piece.codes)
            count = self._run(choose, piece, self._values, targets, codes)
            return piece._replace(targets=targets[:count].copy(), codes=codes[:count].copy())

        return list(each(chosen, self._pieces))

    def _extrapolate(self, changes: NDArray[np.float32]) -> None:
        """Go to the mix of the last values whose change would be least (Anderson's method)."""
        sample = changes[:, :: changes.shape[1] // _FITTED + 1].astype(float)
        steps = np.diff(sample, axis=0)
        mix = np.linalg.lstsq(steps @ steps.T, steps @ sample[-1], rcond=1e-12)[0]
        if abs(mix).max() < 1e4:
            mix = mix.astype(np.float32)
            fill(self._own, lambda block: self._own[block] - mix @ changes[1:, block])

    def _proven(self, width: float, passes: int) -> float | None:
        """Return a proven bound on the error, or None.

        Lower and upper bounds start `width` from the values. The proof holds if at most `passes`
        sweeps bring every one of them strictly nearer.
        """
        bounds = (self._own[:, None] + [-width, width]).ravel()
        rounding = self._rounding(self.size + width)
        before = width
        for _ in range(passes):
            furthest = self._pass(enclose, self._pieces, bounds, self._first, rounding) + rounding
            is_tight = furthest > before / 2 or furthest < 20 * rounding
            if furthest < width - rounding and is_tight:
                break
            before = furthest
        return furthest if furthest < width - rounding else None


def _edges_in(pieces: list[EdgeChunk]) -> int:
    return sum(len(piece.codes) for piece in pieces)
