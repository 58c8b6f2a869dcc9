"""Summarising the results of many games as a `Tally`."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddsmith.model.match import Tally

_DIGITS = 4  # significant digits to which amounts are rounded, which bounds how many differ


def totalled(values: NDArray[Any]) -> Tally:
    """Return the tally of values by game and seat."""
    tally = Tally(len(values))
    for seat, column in enumerate(np.ascontiguousarray(values.T, float)):
        spread = np.square(column - column.mean()).sum() if len(column) else 0
        tally.totals["value", seat], tally.totals["spread", seat] = (
            float(column.sum()),
            float(spread),
        )
    return tally


def counted(amounts: NDArray[Any]) -> Counter[float]:
    """Return how often each amount comes up."""
    if amounts.dtype.kind == "f":
        steps = 10.0 ** (np.floor(np.log10(np.abs(amounts) + (amounts == 0))) + 1 - _DIGITS)
        amounts = np.where(
            amounts % 1 + (np.abs(amounts) > 1e5) > 0, np.rint(amounts / steps) * steps, amounts
        ).round(12)
    distinct, times = np.unique(amounts, return_counts=True)
    return Counter(dict(zip(distinct.tolist(), times.tolist(), strict=True)))
