"""Asking a user's strategy for its move, in a class or a race, and saying what went wrong."""

import operator
import traceback
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from oddsmith.graph.in_place import or_in_place
from oddsmith.graph.source import is_users
from oddsmith.model.errors import BadInput, OddsmithError, quoted
from oddsmith.model.match import Player
from oddsmith.model.text import listed

_MOST_LISTED = 30  # legal moves, in a message


class Entries(Sequence[int]):
    """A list that a strategy sees, whose entries are read only as they are used."""

    def __init__(self, entry: Callable[[int], int], length: int) -> None:
        self._entry = entry
        self._places = range(length)

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, place: Any) -> Any:
        found = self._places[place]
        return list(map(self._entry, found)) if isinstance(found, range) else self._entry(found)

    def __iter__(self) -> Iterator[int]:
        return map(self._entry, self._places)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __add__(self, other: Sequence[int]) -> list[int]:
        return [*self, *other]

    def _after(self, other: Sequence[int]) -> list[int]:
        return [*other, *self]

    __radd__ = or_in_place(_after, operator.iadd, list)

    def __repr__(self) -> str:
        return repr(self[:])

    def copy(self) -> list[int]:
        """Return a plain list."""
        return list(self)


def consult(player: Player, ask: Callable[[], object], where: Callable[[], str]) -> object:
    """Return a user's strategy's move, turning whatever goes wrong into a message with its line."""
    try:
        return ask()
    except (Exception, SystemExit) as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if is_users(f.filename)]
        line = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
        kind = "" if isinstance(error, OddsmithError) else f"{type(error).__name__}: "
        what = f"{kind}{error}".rstrip(":. ")
        raise BadInput(f"The strategy {player.name} failed at {where()}{line}: {what}.") from error


def illegal(player: Player, move: object, where: str, moves: Sequence[str]) -> BadInput:
    """Return the error for a move that is not among the legal ones."""
    named = [repr(str(legal)) for legal in moves[:_MOST_LISTED]]
    if len(moves) > _MOST_LISTED:
        named.append(f"{len(moves) - _MOST_LISTED} more")
    what = "returned no move" if move is None else f"chose {quoted(move)}"
    return BadInput(
        f"The strategy {player.name} {what} at {where}. The legal moves are {listed(named)}."
    )
