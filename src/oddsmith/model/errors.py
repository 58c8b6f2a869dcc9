"""The errors that a user can fix. Each message gives the cause and the remedy."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import NamedTuple, Self


class Flaw(NamedTuple):
    """The key of a rule that is at fault, and the fault in players' words, for a form."""

    key: str
    words: str


class OddsmithError(Exception):
    """The base of every error that Oddsmith raises on purpose."""

    flaw: Flaw | None = None

    def about(self, key: str, words: str) -> Self:
        """Return this error, with its `flaw`."""
        self.flaw = Flaw(key, words)
        return self


class BadInput(OddsmithError, ValueError):
    """A rule, position or option that makes no sense."""


class TooLarge(OddsmithError):
    """Rules past a stated limit, or past this machine's memory."""

    def __init__(self, cause: str, mend: str = "") -> None:
        """`mend` is the remedy. `cause` is kept apart, for callers to whom it does not apply."""
        super().__init__(f"{cause} {mend}".rstrip())
        self.cause = cause


class NoAnswer(OddsmithError):
    """Rules or a position with no single value; `bounds` holds what is known, if anything."""

    def __init__(self, message: str, bounds: tuple[float, float] | None = None) -> None:
        super().__init__(message)
        self.bounds = bounds


def quoted(text: object, limit: int = 60) -> str:
    """Return a user's value as it appears in a message: short, with no control characters."""
    shown = repr(text)
    return shown if len(shown) <= limit else shown[: limit - 3] + "..."


def unknown(kind: str, name: str, known: Iterable[str]) -> BadInput:
    """Return the error for a name that is not among `known`, with the nearest one that is."""
    names = list(known)
    by_lower = {known_name.lower(): known_name for known_name in names}
    nearest = [by_lower[match] for match in get_close_matches(name.lower(), by_lower, n=1)]
    mend = (
        f"Did you mean '{nearest[0]}'?"
        if nearest
        else f"Choose from: {', '.join(names) or 'none'}."
    )
    return BadInput(f"Unknown {kind} {quoted(name)}. {mend}")


@contextmanager
def blaming(origin: str) -> Iterator[None]:
    """Prefix `origin`, such as a file's name, to the message of any `BadInput` raised inside."""
    try:
        yield
    except BadInput as error:
        blamed = BadInput(f"{origin}: {error}" if origin else str(error))
        blamed.flaw = error.flaw
        raise blamed from None
