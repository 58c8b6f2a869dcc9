"""Fitting grids of every size to what each amount would lose in each situation and column.

Amounts rise with the dice left, or for piggybacking fall, unless going against that saves a great
deal. Each number must also save a set share of what the card loses, to earn its place.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oddsmith.guide.situations import Situations
from oddsmith.race.play.card import ALWAYS, NEVER, OTHERWISE, ROUNDS_LEFT, SCORE, CardRow, Grid
from oddsmith.turn.plan import Flags, Floats, Integers

_A_FALL = 25  # prices of a number: what an amount must save that goes against the run of its row
_PRICES = 1, 5, 25  # likewise: what a number must save. The dearer give grids for small cards
_USUAL_SHARE = 0.002  # of all the turns, which count in every row, so that rare cells are sensible
_MOST_COLUMNS = 6
_KEPT = 8  # sets of situations of each size, which are grown further

Chosen = tuple[int, ...]  # situations by their numbers


class Evidence(NamedTuple):
    """What a grid is fitted to."""

    losses: Floats  # by situation, column and amount, less any constant for each column
    heads: Integers  # the least value in each column
    across: int
    is_allowed: Flags  # by situation
    slope: int  # 1 if amounts should rise along a row, -1 if they should fall, and otherwise 0
    price: float  # what a number must save, to earn its place
    breaks: frozenset[int] = frozenset()  # the columns that stand apart from those before them
    keeps_breaks: bool = False  # even at the cost of never having one column for all


class GridFitter:
    """Fits grids whose amounts come from a ladder of round ones."""

    def __init__(self, evidence: Evidence, situations: Situations, ladder: Integers) -> None:
        self._evidence = evidence
        self._situations = situations
        self._ladder = ladder
        losses = evidence.losses
        self._losses = (losses - losses.min(axis=-1, keepdims=True)).astype(np.float32)
        self._least = losses.min(axis=-1).sum(axis=-1)
        digits = np.array([len(str(amount).rstrip("0")) for amount in ladder.tolist()])
        self._prices = (evidence.price * (abs(ladder) < NEVER) * (2 + digits) / 3).astype(
            np.float32
        )
        self._fall = _A_FALL * evidence.price

    def grids(self, most_rows: int) -> Iterator[tuple[Grid, float]]:
        """Yield good grids of many sizes, each with what it loses, less some constant."""
        for chosen in self._situations_to_tell_apart(most_rows - 1):
            losses = self._evidence.losses
            rows = np.stack([*losses[list(chosen)], losses[0] - losses[list(chosen)].sum(axis=0)])
            for firsts in self._ever_fewer_columns(rows):
                merged = np.add.reduceat(rows, firsts, axis=1)
                heads = tuple(self._evidence.heads[firsts].tolist())
                situations = [*(self._situations.all[n] for n in chosen), OTHERWISE]
                for price in _PRICES:
                    places = self._best_places(self._priced(merged, firsts, price), firsts)
                    amounts = map(tuple, self._ladder[places].tolist())
                    grid = Grid(
                        tuple(map(CardRow, situations, amounts)), heads, self._evidence.across
                    )
                    yield grid, float(np.take_along_axis(merged, places[..., None], -1).sum())

    def one_row(self) -> Grid:
        """Return the best grid that tells no situations apart and joins no columns."""
        (places,) = self._best_places(self._priced(self._losses[:1]))
        row = CardRow(OTHERWISE, tuple(self._ladder[places].tolist()))
        return Grid((row,), tuple(self._evidence.heads.tolist()), self._evidence.across)

    def _priced(self, losses: Floats, firsts: list[int] | None = None, price: int = 1) -> Floats:
        """Return losses by row, column and amount, with what each amount costs to print."""
        usual = self._losses[0] if firsts is None else np.add.reduceat(self._losses[0], firsts)
        return np.asarray(losses + (_USUAL_SHARE * usual + price * self._prices))

    def _running(self, priced: Floats, firsts: list[int] | None) -> list[Floats]:
        """Return for each column, by its amount, the least that it and those before it can lose."""
        slope = self._evidence.slope
        columns = list(np.moveaxis(priced, -2, 0))
        best = columns[:1]
        for number, column in enumerate(columns[1:], 1):
            before = best[-1].min(axis=-1, keepdims=True)
            if self._follows_run(number, firsts):
                in_run = np.minimum.accumulate(best[-1][..., ::slope], axis=-1)[..., ::slope]
                before = np.minimum(in_run, before + self._fall)
            best.append(column + before)
        return best

    def _follows_run(self, column: int, firsts: list[int] | None) -> bool:
        """Return whether a column goes on from the one before. Joined ones start at `firsts`."""
        first = column if firsts is None else firsts[column]
        return bool(self._evidence.slope) and first not in self._evidence.breaks

    def _least_loss(self, priced: Floats, firsts: list[int] | None = None) -> Floats:
        return np.asarray(self._running(priced, firsts)[-1].min(axis=-1))

    def _best_places(self, priced: Floats, firsts: list[int] | None = None) -> Integers:
        """Return by row and column the place of the best amount."""
        *earlier, last = self._running(priced, firsts)
        places = [last.argmin(axis=-1)]
        every = np.arange(len(self._ladder))
        for column, best in reversed(list(enumerate(earlier))):
            is_against = (every - places[-1][:, None]) * self._evidence.slope > 0
            falls = self._fall * is_against * self._follows_run(column + 1, firsts)
            places.append((best + falls).argmin(axis=-1))
        return np.column_stack(places[::-1])

    def _ever_fewer_columns(self, rows: Floats) -> Iterator[list[int]]:
        """Yield where each column starts, joining each time the two that lose least by it."""
        firsts = list(range(rows.shape[1]))

        def loss(firsts: list[int]) -> float:
            priced = self._priced(np.add.reduceat(rows, firsts, axis=1), firsts)
            return float(self._least_loss(priced, firsts).sum())

        while True:
            if len(firsts) <= _MOST_COLUMNS:
                yield firsts
            joinable = (first for first in firsts[1:] if first not in self._evidence.breaks)
            fewer = [[other for other in firsts if other != first] for first in joinable]
            if not fewer:
                if len(firsts) > 1 and not self._evidence.keeps_breaks:
                    yield [0]
                return
            firsts = min(fewer, key=loss)

    def _situations_to_tell_apart(self, most: int) -> Iterator[Chosen]:
        """Yield the best situations that were found of each number, by a beam search with swaps."""
        ends = (abs(self._situations.ranges) < NEVER).sum(axis=(1, 2))
        labels = self._evidence.price * 2 * ends**2  # so that a plain label is much preferred
        own = self._least_loss(self._priced(self._losses)) + self._least + labels
        beam: list[Chosen] = [()]
        yield ()
        numbers = np.flatnonzero(self._evidence.is_allowed).tolist()
        measures = {n for number in numbers for n in self._situations.all[number].measures}
        if measures in ({SCORE}, {ROUNDS_LEFT}):
            yield from self._bands(numbers, min(measures), own - labels, most)
            return
        for _ in range(most):
            found = dict[Chosen, float]()
            grown = set[Chosen]()
            while waiting := sorted(set(beam) - grown):
                for chosen in waiting:
                    found |= self._with_one_more(chosen, own)
                grown |= set(waiting)
                best = sorted(found, key=found.__getitem__)[:_KEPT]
                beam = [each[:n] + each[n + 1 :] for each in best[:2] for n in range(len(each))]
            if not best:
                return
            yield best[0]
            beam = best

    def _bands(self, numbers: list[int], measure: int, own: Floats, most: int) -> Iterator[Chosen]:
        """Yield the best ways to cut one measure into two bands, three and so on, but the first."""
        ranges = {number: self._situations.all[number][measure] for number in numbers}
        up_to: dict[int, tuple[float, Chosen]] = {ALWAYS: (0.0, ())}
        for count in range(most + 1):
            ways = [
                (up_to[least][0] + own.item(number), (*up_to[least][1], number), above)
                for number, (least, above) in ranges.items()
                if least in up_to
            ]
            up_to = {above: (loss, bands) for loss, bands, above in sorted(ways, reverse=True)}
            if count and NEVER in up_to:
                yield up_to[NEVER][1][1:]

    def _with_one_more(self, chosen: Chosen, own: Floats) -> dict[Chosen, float]:
        """Return the best ways to add a situation, with their losses. `own` are each one's."""
        apart = [self._situations.apart_from(number) for number in chosen]
        (numbers,) = np.nonzero(np.all([self._evidence.is_allowed, *apart], axis=0))
        rest = self._losses[0] - self._losses[list(chosen)].sum(axis=0) - self._losses[numbers]
        least = self._least[0] - self._least[list(chosen)].sum() - self._least[numbers]
        totals = (
            own[list(chosen)].sum() + own[numbers] + self._least_loss(self._priced(rest)) + least
        )
        return {
            tuple(sorted((*chosen, numbers.item(n)))): totals.item(n)
            for n in np.argsort(totals, kind="stable")[:_KEPT]
        }
