"""Finding the keys of all the stored positions, breadth first."""

import numpy as np

from oddsmith.graph.graph import out_of_memory, too_many
from oddsmith.graph.large.edges import ONE
from oddsmith.graph.large.layered.expander import Expander, PackingOverflow
from oddsmith.graph.large.layered.index import MISSING, MOST_KEYS, Index
from oddsmith.graph.large.running import KernelRunner, blocks, each, fill
from oddsmith.graph.large.stored import KEY_BITS, Packing, Unsuited, Words
from oddsmith.graph.watch import SearchMonitor
from oddsmith.model import machine

_BYTES_A_POSITION = 44  # at the most, apart from what a layer needs
_FIRST_ROOM = 1 << 14
_CHECKED_EVERY = 1 << 22  # positions
_DEEP, _NARROW = 3000, 30  # so many rounds with so few positions each spend their time in Python
_SAMPLED = 1000


class Reach:
    """The keys of the positions that can follow a root, after a first key that is `ONE`."""

    def __init__(self, expander: Expander, root: Words, seen: Words, run: KernelRunner) -> None:
        self._expander = expander
        self._run = run
        self._schema = expander.schema
        self._extremes = _extremes(root, seen)
        self.packing = _roomy(self._extremes)
        self._index = Index(run, np.append(ONE, self.packing.pack(root)), _FIRST_ROOM)
        self._done = 1
        self._checked = 0
        watch = SearchMonitor(self._schema)
        rounds = 0
        while self._done < self._index.count:
            try:
                self._play_round()
            except PackingOverflow as overflow:
                self._widen(overflow.row)
            watch(self.packing.unpack(self._index.keys[1:][-100:]), self._index.count)
            rounds += 1
            if rounds > _DEEP and self._done < _NARROW * rounds:
                raise Unsuited("Play is too long and narrow.")

    def take_keys(self) -> Words:
        """Return the keys, and free the hash table."""
        keys = self._index.keys
        del self._index
        return keys

    def _play_round(self) -> None:
        """Play the positions that are waiting."""
        shares = self._expander.shares(self._done, self._index.count)
        for share, unseen in zip(shares, each(self._play, shares), strict=True):
            if self._index.count > self._checked + _CHECKED_EVERY:
                self._require_memory()
            if self._index.count + len(unseen) > self._index.room:
                self._index = Index(self._run, self._index.keys, self._index.count + len(unseen))
            self._index.add(unseen)
            self._done = share.stop
            self._run.progress("Finding the positions", None)

    def _play(self, share: slice) -> Words:
        """Return the keys that some positions lead to, but for those that are known."""
        index, packing = self._index, self.packing
        targets = self._expander.expand(packing.unpack(index.keys[share]), packing).targets
        return np.compress(index.find(targets) == MISSING, targets)

    def _require_memory(self) -> None:
        """Refuse a game as soon as the positions that are known could not be solved."""
        keys = self._index.keys
        self._checked = len(keys)
        held = 14 * len(keys)
        if (
            len(keys) > MOST_KEYS // 2
            or _BYTES_A_POSITION * len(keys) > machine.free_memory() + held
        ):
            sample = self.packing.unpack(keys[1 :: len(keys) // _SAMPLED + 1])
            raise too_many(
                self._schema, sample, out_of_memory(len(keys), _BYTES_A_POSITION * len(keys))
            )

    def _widen(self, row: Words) -> None:
        """Pack all the keys again, in a packing that also fits `row`."""
        self._extremes, keys, old = _extremes(self._extremes, row), self._index.keys, self.packing
        for block in blocks(1, len(keys)):
            self._extremes = _extremes(self._extremes, old.unpack(keys[block]))
        self.packing = new = _roomy(self._extremes)
        repacked = fill(np.empty_like(keys), lambda block: new.pack(old.unpack(keys[block])))
        repacked[0] = ONE
        self._index = Index(self._run, repacked, self._index.room - 1)


def _extremes(*some_rows: Words) -> Words:
    rows = np.vstack(some_rows)
    return np.array([rows.min(axis=0), rows.max(axis=0)])


def _roomy(extremes: Words) -> Packing:
    """Return a packing that shares its spare bits among the columns that vary, on both sides."""
    least, bits = Packing.of(extremes)
    varies = bits > 0
    bits = bits + varies * min((KEY_BITS - bits.sum()) // max(varies.sum(), 1), 8)
    spare = Packing(least, bits).masks - np.ptp(extremes, axis=0)
    below = spare // 2 * (least != 0)  # what starts at 0 seldom goes under it
    return Packing(np.maximum(least, -(2**63) + below) - below, bits)
