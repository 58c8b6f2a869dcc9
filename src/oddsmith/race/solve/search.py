"""The search for a value that depends on itself, as the start of a turn does through a bust.

Playing the turn maps a guess to a result, with a slope from 0 to 1. The search takes secant steps
towards a fixed point, inside a bracket that catches flat stretches. With a bias of 1 it ends on a
guess no less than its result, which is then an upper bound. A bias of -1 gives a lower bound, and 0
an estimate.
"""

from dataclasses import dataclass, fields

import numpy as np

from oddsmith.kernels.compiling import helper

_SECANT_TRIES = 8  # after these, every other step halves the bracket
_MOST_TRIES = 160  # enough halvings for any float; then the search falls back on `most` or 0


@dataclass(slots=True)
class RootSearch:
    """A search between 0 and `most`. In a kernel it is a record with the same fields."""

    guess: float = 0.0
    root: float = 0.0  # the best estimate of the fixed point, one step beyond `guess`
    fall: float = 1.0  # how fast `result - guess` falls as the guess rises
    most: float = 1.0
    low: float = 0.0
    high: float = 1.0
    last_guess: float = 0.0
    last_miss: float = 0.0
    tries: float = 0.0


SEARCH = np.dtype([(field.name, np.float64) for field in fields(RootSearch)], align=True)


@helper
def begin(search: RootSearch, guess: float, fall: float, most: float) -> None:
    """Start a search afresh."""
    search.guess = min(max(guess, 0.0), most)
    search.fall = fall
    search.most = most
    search.low = 0.0
    search.high = most
    search.tries = 0.0


@helper
def settled(search: RootSearch, result: float, bias: float, tolerance: float) -> bool:
    """Return whether the guess gave a `result` close enough to end on. If not, move the guess."""
    guess = search.guess
    # A biased search aims at the middle of the range in which it may end.
    miss = min(max(result + bias * tolerance, 0.0), search.most) - guess
    if search.tries and abs(guess - search.last_guess) > 1e-13 * max(guess, 1.0):
        search.fall = min(max((search.last_miss - miss) / (guess - search.last_guess), 1e-18), 1.0)
    if miss > 0:
        search.low = max(search.low, guess + miss)
    else:
        search.high = min(search.high, guess + miss)
    step = guess + miss / search.fall
    is_bracketed = search.low <= step <= search.high
    search.root = step if is_bracketed else guess

    safest = search.most if bias > 0 else 0.0
    exhausted = search.tries >= _MOST_TRIES
    if (bias * (guess - result) >= 0 or guess == safest) and (abs(miss) <= tolerance or exhausted):
        return True
    search.last_guess = guess
    search.last_miss = miss
    search.tries += 1
    if not is_bracketed or (search.tries > _SECANT_TRIES and search.tries % 2):
        step = (search.low + search.high) / 2
    search.guess = safest if exhausted else step
    return False
