"""Memoising a Python strategy, so that kernels can play by it at nearly their own speed.

A strategy's function reads a few numbers of a position, and answers with a move. Whenever it reads
the same numbers it must give the same answer, so its answers are remembered in a decision tree.
Each node of the tree names the column of the position that the function read next, and has a branch
for each number that has been found there. Each leaf holds an answer.

A kernel walks the tree, and calls Python only where a branch is missing. So `g.pot >= 20` is called
once for each pot, however many games are played.
"""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.kernels.compiling import helper, inlined
from oddsmith.model.errors import BadInput, OddsmithError
from oddsmith.model.machine import IN_BROWSER
from oddsmith.model.match import Player

FAULT = 0  # the answer where a strategy fails; `MemoStore.failure` then finds out why

# A browser allocates even memory that is never touched, and no function plays there.
_SLOTS = 1 << (4 if IN_BROWSER else 22)
_STRIDE = 0x9E3779  # between the slots that are probed; it is odd, so probing visits them all
_SPREAD = 1_237  # between the first slots of two nodes; it is small, so a small tree stays compact
_LARGEST = 1 << 38  # a larger number would overlap the node's part of a key, and is not remembered
_COLUMN_BITS = 20
_COLUMNS = 1 << _COLUMN_BITS
_CHECKED_CALLS = 200  # a strategy's first calls are repeated, to catch one that is random
_Ask = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)


class TrackedPosition(Sequence[int]):
    """A position's numbers, with a record of which have been read and in what order."""

    def __init__(self, numbers: Sequence[int]) -> None:
        self.numbers = numbers
        self.read = dict[int, int]()

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, column: Any) -> Any:
        return self.read.setdefault(column, self.numbers[column])

    def __iter__(self) -> Iterator[int]:
        return map(self.__getitem__, range(len(self)))

    def read_all(self) -> tuple[int, ...]:
        """Return the whole position, for an answer that may depend on any of it."""
        return tuple(self)


class Memo(NamedTuple):
    """The trees, as kernels see them. All their branches are in one open-addressed hash table.

    A root or a branch holds a link. That is 0 if nothing is known yet, `-1 - answer` for a leaf,
    and `node * _COLUMNS + column` for a node.
    """

    roots: NDArray[np.int64]  # a link for each strategy
    slots: NDArray[np.int64]  # two numbers a branch: its key, and its link
    ask: Any  # calls Python with a strategy's number and the address of a position


@inlined
def _slot(memo: Memo, link: int, number: int) -> tuple[int, int]:
    """Return where a node's branch for a number is or would go, and the branch's key."""
    node = link >> _COLUMN_BITS
    key = (node << 40) + number
    slot = 2 * (node * _SPREAD + number)  # so that a node's branches lie side by side
    while True:
        slot &= 2 * _SLOTS - 1
        if memo.slots[slot] == key or not memo.slots[slot]:
            return slot, key
        slot += 2 * _STRIDE


@inlined
def _follow(memo: Memo, link: int, numbers: Any) -> int:
    """Return the link that a position takes from a node, or 0 if it has none yet."""
    number = numbers[link & _COLUMNS - 1]
    slot, key = _slot(memo, link, number)
    # Another thread may just have filled the slot that was empty.
    if memo.slots[slot] != key or abs(number) >= _LARGEST:
        return 0
    return int(memo.slots[slot + 1])


@inlined
def _walk(memo: Memo, seat: int, numbers: Any) -> int:
    """Return the leaf that a position leads to, or 0 if the tree does not reach that far."""
    link = memo.roots[seat]
    while link > 0:
        link = _follow(memo, link, numbers)
    return int(link)


@inlined
def recall(memo: Memo, seat: int, numbers: NDArray[np.int64]) -> int:
    """Return a seat's answer for a position."""
    link = _walk(memo, seat, numbers)
    return -1 - link if link else memo.ask(seat, numbers.ctypes.data)


@helper
def reads_only(memo: Memo, seat: int, numbers: NDArray[np.int64], columns: int) -> bool:
    """Return whether an answer is remembered, and depends only on the columns in a bit mask."""
    link = memo.roots[seat]
    while link > 0 and columns >> (link & _COLUMNS - 1) & 1:
        link = _follow(memo, link, numbers)
    return bool(link < 0)


class MemoStore:
    """Owns a memo, and grows it by calling `answer`.

    That takes a seat and a position, and returns the chosen move as a number from 1 up.
    """

    def __init__(
        self, seats: int, width: int, answer: Callable[[int, TrackedPosition], int]
    ) -> None:
        self._answer = answer
        self._row = ctypes.c_int64 * width
        self._lock = Lock()
        self.memo = Memo(np.zeros(seats, np.int64), np.zeros(2 * _SLOTS, np.int64), _Ask(self._ask))
        # Python indexes memory views far more quickly than arrays.
        self._views = Memo(self.memo.roots.data, self.memo.slots.data, None)  # type: ignore[arg-type]
        self._branches = 0
        self._calls = [0] * seats
        self.columns_read = [set[int]() for _ in range(seats)]

    def recall(self, seat: int, numbers: Sequence[int]) -> int:
        """Return a seat's answer for a position, as a kernel would."""
        link = _walk(self._views, seat, numbers)
        return -1 - link if link else self._learn(seat, TrackedPosition(numbers))

    def _read(self, seat: int, reading: TrackedPosition) -> int:
        answer = self._answer(seat, reading)
        self._calls[seat] += 1
        if self._calls[seat] < _CHECKED_CALLS:
            for _ in range(3):
                if self._answer(seat, TrackedPosition(reading.numbers)) != answer:
                    raise _Inconsistent
        return answer

    def failure(self, seat: int, numbers: Sequence[int], player: Player) -> BaseException:
        """Return what went wrong where the answer was `FAULT`."""
        try:
            with self._lock:
                self._read(seat, TrackedPosition(numbers))
        except _Inconsistent:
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
            except Exception:  # an exception cannot pass through the calling kernel
                answer = FAULT
            self.columns_read[seat].update(reading.read)
            return answer if self._remember(seat, reading.read, answer) else FAULT

    def _remember(self, seat: int, read: dict[int, int], answer: int) -> bool:
        """Add a path to the tree, if there is room. Return False if it contradicts the tree."""
        if self._branches > _SLOTS // 2 or any(abs(n) >= _LARGEST for n in read.values()):
            return True
        links = self._views.roots
        at = seat
        for column, number in read.items():
            if not links[at]:
                links[at] = (self._branches + 1) * _COLUMNS + column
            if links[at] < 0 or links[at] % _COLUMNS != column:
                return False
            slot, key = _slot(self._views, links[at], number)
            links = self._views.slots
            at = slot + 1
            self._branches += links[slot] != key
            links[slot] = key
        links[at] = links[at] or -1 - answer
        return bool(links[at] == -1 - answer)


class _Inconsistent(Exception):
    """A strategy gave two answers for one position."""
