"""A figure of a game as a whole-number rule grows without end.

The game is solved for larger and larger values `n` of the rule, and `extrapolation` estimates the
limit. A game can look settled until `n` outgrows its other numbers, so `n` is taken past those and
their denominators if time allows. If it does not, even a perfect fit is trusted only to about 1/n.
"""

import time
from collections.abc import Callable
from math import inf, isfinite
from typing import Any, NamedTuple, NoReturn

from oddsmith.arena.extrapolation import MOST_DIGITS, Extrapolated, Term, estimated, sizes
from oddsmith.arena.wording import paragraphs
from oddsmith.model.errors import BadInput, NoAnswer, OddsmithError, TooLarge
from oddsmith.model.progress import Progress
from oddsmith.model.rules import Objective, Rules
from oddsmith.model.solution import Solution
from oddsmith.model.text import at_most, columns, figure, listed, plain_number, wrapped

SECONDS = 8
_ENOUGH = 8  # digits, unless a time is given
_LARGEST = 10**9
_LEAST_SECONDS = 0.5  # since a game may change its ways only once the rule is large
_PATIENCE = 2  # seconds, for a sequence that shows no sign of settling
_FEWEST = 16  # terms, before which even a plain sequence may show no such sign
_EARLY = 12  # terms
_TRIED = 1000  # the largest rule that is tried, if no smaller one makes a game


class Reading(NamedTuple):
    """One figure of one game."""

    rules: Rules
    objective: Objective
    value: float
    error: float | None


class _OutOfTime(BaseException):
    """It passes through a solver."""


class Limit(Solution):
    """What a figure comes to as some rules grow. It is extrapolated, and so approximate."""

    def __init__(
        self, names: list[str], key: str, last: Reading, terms: list[Term], found: Extrapolated
    ) -> None:
        assert found.decimals is not None
        self._names = names
        self._key = key
        self._measure = last.objective
        self._decimals = found.decimals
        self.rules = last.rules
        self.objective = last.objective.name
        self.largest = terms[-1].n
        self.value = round(found.value, found.decimals) + 0.0
        """The digits that have settled."""
        self.error = found.error + abs(self.value - found.value)
        """An estimate, and not a proof, of how far `value` can be from the limit."""
        self.terms = [(term.n, term.value) for term in terms]
        """Each value of the rule that was solved, with the figure there."""
        self.approximate, self.exact, self.values = True, None, (self.value,)
        if key == "value" and last.rules.settings()["players"] == 2:
            self.values += (last.objective.of_other(self.value),)
        setattr(self, key, self.value)

    def _refuse(self, *given: object, **named: object) -> NoReturn:
        raise BadInput(
            f"A limit has no moves. Solve with a number, such as {self._words(self.largest)}."
        )

    advise = choose = table = _refuse

    def _words(self, n: object) -> str:
        return " ".join(f"{name}={n}" for name in self._names)

    def __reduce__(self) -> tuple[Any, ...]:
        return object.__new__, (Limit,), vars(self)

    def as_json(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        names = self._key, "value", "values", "error", "exact", "approximate", "objective", "terms"
        return {
            **{name: getattr(self, name) for name in names},
            "digits": self._digits,
            "rules": self.rules.settings() | dict.fromkeys(self._names, "inf"),
        }

    @property
    def _digits(self) -> str:
        return figure(self.value, f".{max(self._decimals, 0)}f")

    def __str__(self) -> str:
        return paragraphs(
            f"{self.rules.name}: {self._words('inf')}",
            columns([(self._measure.words, self._digits)], "<<"),
            wrapped(
                f"Approximate: extrapolated from {listed(self._names)} up to {self.largest:,}. "
                "Only the digits that have settled are shown, and --seconds gives more time."
            ),
        )


def limit_of(
    read: Callable[[int, Progress], Reading],
    names: list[str],
    key: str,
    scale: int,
    seconds: float | None,
    progress: Progress,
) -> Limit:
    """Return the limit of what `read` gives. Given time, the rule grows well past `scale`."""
    past = 4 * scale
    began = time.monotonic()
    terms = list[Term]()
    took = list[float]()
    deadline = began + (seconds or SECONDS)
    enough = MOST_DIGITS if seconds else _ENOUGH
    found = None
    last = None
    problem = None
    compiled = set[int]()

    def watch(stage: str, share: float | None) -> None:
        if stage.startswith("Compiling"):
            compiled.add(len(terms))
            progress(stage, share)
        elif terms and len(terms) not in compiled and time.monotonic() > deadline:
            raise _OutOfTime

    for n in sizes():
        start = time.monotonic()
        if start > began + 1:
            progress("Extrapolating", (start - began) / (deadline - began))
        try:
            last = read(n, watch)
        except _OutOfTime:
            break
        except OddsmithError as error:
            # A small value may make no game, as a target below the start does.
            problem = problem or error
            if isinstance(error, TooLarge) or n > max(past, _TRIED):
                break
            continue
        if not isfinite(last.value):
            raise NoAnswer(f"The {last.objective.words} is not finite at {names[0]}={n}.")
        terms.append(Term(n, last.value, last.error or 0))
        found = estimated(terms)
        now = time.monotonic()
        if len(terms) - 1 in compiled:  # which is done only once, and so is not counted
            deadline += now - start
        else:
            took.append(now - start)
        if n > _LARGEST or now + _next_time(took) > deadline:
            break
        has_waited = now > began + (_LEAST_SECONDS if found else seconds or _PATIENCE)
        is_judged = found.digits >= enough if found else len(terms) >= _FEWEST
        if n > past and has_waited and is_judged:
            break
    if not last:
        assert problem
        raise problem
    if not found:
        raise _unsettled(names, last, terms, found)
    early = estimated(terms[:_EARLY])
    if terms[-1].n < 2 * scale and early and early.digits >= _ENOUGH:
        # A fit that was perfect from the start says nothing of a threshold that n has not reached.
        found = found._replace(error=found.error + 3 * max(abs(found.value), 1) / terms[-1].n)
    if found.decimals is None:
        raise _unsettled(names, last, terms, found)
    return Limit(names, key, last, terms, found)


def _next_time(took: list[float]) -> float:
    """Return how long the next term will take. One that was slow to load counts for less."""
    earliest, earlier, last = [inf, inf, inf, *took][-3:]
    growth = min(max(min(last / earlier, earlier / earliest), 1.4), 10)
    return min(last, 2 * growth * earlier) * growth if took else 0


def _unsettled(
    names: list[str], last: Reading, terms: list[Term], found: Extrapolated | None
) -> NoAnswer:
    values = listed(f"{plain_number(term.value)} at {names[0]}={term.n:,}" for term in terms[-3:])
    near = f" Its limit may be within {at_most(found.error)} of {found.value:.3g}." if found else ""
    is_growing = abs(terms[-1].value) > max(1, 1.2 * abs(terms[-3:][0].value))
    over = (
        f" If it grows with {names[0]}, divide it by that with gain's over." if is_growing else ""
    )
    return NoAnswer(
        f"The {last.objective.words} has not settled as far as {listed(names)} could grow in the "
        f"time: it is {values}.{near}{over} Allow more time with --seconds, or see the values "
        "with sweep."
    )
