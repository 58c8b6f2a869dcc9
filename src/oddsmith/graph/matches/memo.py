"""Letting kernels play by any Python function, at nearly their own speed.

A strategy reads a few numbers of a position and answers. The memo is the tree of what it read and
what it found: a kernel walks the tree, and calls Python only where the tree has no branch yet. So
`g.pot >= 20` is called once for each pot, however many games are played.
"""

import ctypes
import traceback
from collections.abc import Callable, Iterator, Sequence
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.graph.source import is_users
from oddsmith.kernels.compiling import helper, inlined
from oddsmith.model.errors import BadInput, OddsmithError, quoted
from oddsmith.model.machine import IN_BROWSER
from oddsmith.model.match import Player
from oddsmith.model.text import listed

FAULT = 0  # the answer where a strategy fails. Asking it again in Python says how

# A browser gives out even the memory that is never touched, and no function plays there.
_SLOTS = 1 << (4 if IN_BROWSER else 22)
_STRIDE = 0x9E3779  # odd, so that probing visits every slot
_LARGEST = 1 << 38  # of a number that can be remembered
_SPREAD = 1_237  # slots between forks; few, so that a small tree lies on a few pages
_COLUMN_BITS = 20
_COLUMNS = 1 << _COLUMN_BITS
_REPEATED = 200  # calls that are made twice, to see whether the answer is the same
_Ask = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)


class TrackedPosition(Sequence[int]):
    """The numbers of a position, which note the order in which they are first read."""

    def __init__(self, numbers: Sequence[int]) -> None:
        self.numbers, self.read = numbers, dict[int, int]()

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, column: Any) -> Any:
        return self.read.setdefault(column, self.numbers[column])

    def __iter__(self) -> Iterator[int]:
        return map(self.__getitem__, range(len(self)))

    def read_all(self) -> tuple[int, ...]:
        """Return the whole position, for an answer that may depend on any of it."""
        return tuple(self)


class Entries(Sequence[int]):
    """A list that a strategy sees, whose entries are read only as they are used."""

    def __init__(self, entry: Callable[[int], int], length: int) -> None:
        self._entry, self._places = entry, range(length)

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

    def __radd__(self, other: Sequence[int]) -> list[int]:
        return [*other, *self]

    def __repr__(self) -> str:
        return repr(self[:])

    def copy(self) -> list[int]:
        """Return a plain list."""
        return list(self)


class Memo(NamedTuple):
    """A link is 0 if unknown, minus one more than an answer, or a fork's number and its column."""

    roots: NDArray[np.int64]  # by seat, or by whatever else tells strategies apart: a link
    slots: NDArray[np.int64]  # pairs: a fork and the number read there, then a link
    ask: Any


@inlined
def _slot(memo: Memo, fork: int, number: int) -> tuple[int, int]:
    """Return where a branch is or would go, and its key. A fork's branches lie side by side."""
    key, slot = (
        (fork >> _COLUMN_BITS << 40) + number,
        2 * ((fork >> _COLUMN_BITS) * _SPREAD + number),
    )
    while True:
        slot &= 2 * _SLOTS - 1
        if memo.slots[slot] == key or not memo.slots[slot]:
            return slot, key
        slot += 2 * _STRIDE


@inlined
def _walk(memo: Memo, seat: int, numbers: Any) -> int:
    link = memo.roots[seat]
    while link > 0:
        number = numbers[link & _COLUMNS - 1]
        slot, key = _slot(memo, link, number)
        # Another thread may just have filled the slot that was empty.
        if memo.slots[slot] != key or abs(number) >= _LARGEST:
            return 0
        link = memo.slots[slot + 1]
    return int(link)


@inlined
def recall(memo: Memo, seat: int, numbers: NDArray[np.int64]) -> int:
    """Return a seat's answer for a position."""
    link = _walk(memo, seat, numbers)
    return -1 - link if link else memo.ask(seat, numbers.ctypes.data)


@helper
def reads_only(memo: Memo, seat: int, numbers: NDArray[np.int64], columns: int) -> bool:
    """Return whether an answer is remembered, and came of reading only a bit mask's columns."""
    link = memo.roots[seat]
    while link > 0 and columns >> (link & _COLUMNS - 1) & 1:
        slot, key = _slot(memo, link, numbers[link & _COLUMNS - 1])
        link = memo.slots[slot + 1] * (memo.slots[slot] == key)
    return bool(link < 0)


class MemoStore:
    """The Python half of a memo. `answer` takes a seat and a position, and gives 1 or more."""

    def __init__(
        self, seats: int, width: int, answer: Callable[[int, TrackedPosition], int]
    ) -> None:
        self._answer, self._row, self._lock = answer, ctypes.c_int64 * width, Lock()
        self.memo = Memo(np.zeros(seats, np.int64), np.zeros(2 * _SLOTS, np.int64), _Ask(self._ask))
        self._quick = Memo(self.memo.roots.data, self.memo.slots.data, None)  # type: ignore[arg-type]
        self._branches, self._calls = 0, [0] * seats
        self.columns_read = [set[int]() for _ in range(seats)]

    def recall(self, seat: int, numbers: Sequence[int]) -> int:
        """Return a seat's answer for a position, as a kernel would."""
        link = _walk(self._quick, seat, numbers)
        return -1 - link if link else self._learn(seat, TrackedPosition(numbers))

    def _read(self, seat: int, reading: TrackedPosition) -> int:
        answer = self._answer(seat, reading)
        self._calls[seat] += 1
        for _ in range(3 * (self._calls[seat] < _REPEATED)):
            if self._answer(seat, TrackedPosition(reading.numbers)) != answer:
                raise _Wavers
        return answer

    def failure(self, seat: int, numbers: Sequence[int], player: Player) -> BaseException:
        """Return what went wrong where the answer was `FAULT`."""
        try:
            with self._lock:
                self._read(seat, TrackedPosition(numbers))
        except _Wavers:
            pass
        except OddsmithError as error:
            return error
        return BadInput(
            f"The strategy {player.name} gave different moves in the same position. "
            "A strategy must depend on the position alone, with no chance and no memory."
        )

    def _ask(self, seat: int, address: int) -> int:
        return self._learn(seat, TrackedPosition(self._row.from_address(address)[:]))

    def _learn(self, seat: int, reading: TrackedPosition) -> int:
        with self._lock:
            try:
                answer = self._read(seat, reading)
            except Exception:  # it cannot pass through a kernel
                answer = FAULT
            self.columns_read[seat].update(reading.read)
            return answer if self._remember(seat, reading.read, answer) else FAULT

    def _remember(self, seat: int, read: dict[int, int], answer: int) -> bool:
        """Add a path to the tree, if there is room. Return whether it fits what is there."""
        if self._branches > _SLOTS // 2 or any(abs(n) >= _LARGEST for n in read.values()):
            return True
        links, at = self._quick.roots, seat
        for column, number in read.items():
            if not links[at]:
                links[at] = (self._branches + 1) * _COLUMNS + column
            if links[at] < 0 or links[at] % _COLUMNS != column:
                return False
            slot, key = _slot(self._quick, links[at], number)
            links, at = self._quick.slots, slot + 1
            self._branches += links[slot] != key
            links[slot] = key
        links[at] = links[at] or -1 - answer
        return bool(links[at] == -1 - answer)


class _Wavers(Exception):
    """A strategy changed its mind."""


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
    named = [repr(str(legal)) for legal in moves[:30]] + [f"{len(moves) - 30} more"] * (
        len(moves) > 30
    )
    what = "returned no move" if move is None else f"chose {quoted(move)}"
    return BadInput(
        f"The strategy {player.name} {what} at {where}. The legal moves are {listed(named)}."
    )
