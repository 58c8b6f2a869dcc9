"""A hash table that numbers keys in the order in which they were added."""

import numpy as np
from numpy.typing import NDArray

from oddsmith.graph.compiler.checked import peek, prefetch
from oddsmith.graph.large.running import KernelRunner, blocks
from oddsmith.graph.large.stored import Numbers, Words

MISSING = -1
MOST_KEYS = 2**31 * 5 // 8

_AHEAD = 16  # how many keys ahead memory is prefetched
_A_CALL = 1 << 20
_MIXER = -0x61C8864680B583EB


def _locate(
    slots: NDArray[np.uint32],
    bits: int,
    keys: Words,
    count: int,
    wanted: Words,
    numbers: Numbers,
    is_adding: bool,
) -> int:
    """Find the number of each wanted key, and return how many keys there are then.

    A slot holds a number plus 1 in its low `bits`, and more of the key's hash above that. Each key
    is visited three times: to prefetch its slot, to prefetch the key there, and to compare.
    """
    low = (1 << bits) - 1
    size = len(wanted)
    for place in range(-2 * _AHEAD, size):
        if place + 2 * _AHEAD < size:
            prefetch(slots, peek(wanted, place + 2 * _AHEAD) * _MIXER >> 64 - bits & low)
        if 0 <= place + _AHEAD < size:
            mixed = peek(wanted, place + _AHEAD) * _MIXER
            slot = mixed >> 64 - bits & low
            tag = mixed >> 32 << bits & 0xFFFFFFFF
            held, second = slots[np.uintp(slot)] ^ tag, slots[np.uintp(slot + 1 & low)] ^ tag
            prefetch(keys, ((held if held <= low else second) & low) - 1)
        if place < 0:
            continue
        key = peek(wanted, place)
        slot = key * _MIXER >> 64 - bits & low
        tag = key * _MIXER >> 32 << bits & 0xFFFFFFFF
        while True:
            held = slots[np.uintp(slot)]
            number = (held ^ tag) - 1
            # A number past `count` is of a key that another thread is adding.
            if not held or (number < count and peek(keys, number) == key):
                break
            slot = slot + 1 & low
        if not held:
            number = MISSING
            if is_adding:
                number = count
                count = count + 1
                keys[number], slots[slot] = key, tag | count
        numbers[np.uintp(place)] = number
    return count


class Index:
    """Keys and their numbers. Any number of threads may find keys while one adds them."""

    def __init__(self, run: KernelRunner, keys: Words, room: int = 0) -> None:
        """Number some different keys. With no `room` for more, their array is not copied."""
        self._run = run
        self.count = 0
        self._bits = (max(len(keys), room) * 8 // 5).bit_length()
        self._slots = np.zeros(1 << self._bits, np.uint32)
        self._keys = np.empty(len(self._slots) * 5 // 8, np.int64) if room else keys
        for block in blocks(0, len(keys), _A_CALL):
            self.add(keys[block])

    @property
    def keys(self) -> Words:
        """The keys, by number."""
        return self._keys[: self.count]

    @property
    def room(self) -> int:
        """How many keys there can be."""
        return len(self._keys)

    def find(self, wanted: Words) -> Numbers:
        """Return the number of each key, or `MISSING`."""
        return self._locate(wanted, False)[0]

    def add(self, wanted: Words) -> None:
        """Number those keys that are new. There must be room for them all."""
        self.count = self._locate(wanted, True)[1]

    def _locate(self, wanted: Words, is_adding: bool) -> tuple[Numbers, int]:
        numbers = np.empty(len(wanted), np.int32)
        table = (self._slots, self._bits, self._keys)
        return numbers, self._run(_locate, *table, self.count, wanted, numbers, is_adding)
