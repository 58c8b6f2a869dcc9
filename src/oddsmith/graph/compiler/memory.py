"""The memory of compiled rules: their constants, the answers of call-backs, and a heap for lists.

Each thread has its own. A call-back asks Python to evaluate something. Its key is the number of its
site and then its inputs, and its answer is memoised in a hash table. An entry there is the key's
hash, the answer's word, and then the key.
"""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddsmith.graph.compiler.checked import ask, peek, poke, push
from oddsmith.graph.compiler.kinds import Uncompilable
from oddsmith.graph.compiler.layout import WordLayout
from oddsmith.graph.compiler.unit import ANSWER, ASK, END, SLOTS, TOP, Retranslate, Unit
from oddsmith.graph.replay import LOCK
from oddsmith.graph.schema import Position
from oddsmith.kernels.compiling import awaited, helper, in_background

Words = NDArray[np.int64]

_SLOT_BITS = 21
_SLOTS = 1 << _SLOT_BITS
_ANSWER_WORDS = 1 << 24
_SCRATCH = 1 << 22  # words for the lists that one move makes
_MOST_REPLAYED = 5000  # outcomes; a fault in a later one is found by uncompiled play
_Ask = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)


@helper
def push_entries(m: Words, sequence: int) -> int:
    """Add to a key the length and the entries of a sequence."""
    push(m, peek(m, sequence))
    for place in range(peek(m, sequence)):
        push(m, peek(m, peek(m, sequence + 1) + place))
    return 0


@helper
def recall(m: Words, start: int) -> int:
    """Pop the key that lies from `start` to the top of the heap, and return its answer."""
    length = peek(m, TOP) - start
    mixed = 0
    for place in range(length):
        mixed = (mixed ^ mixed >> 29 ^ peek(m, start + place)) * -0x61C8864680B583EB
    slot = mixed >> 64 - _SLOT_BITS
    while True:
        entry = peek(m, peek(m, SLOTS) + (slot & _SLOTS - 1))
        if not entry:
            ask(m, start, mixed)
            poke(m, TOP, start)
            return int(peek(m, ANSWER))
        differences = peek(m, entry) ^ mixed
        slot = slot + 1
        for place in range(length):
            differences |= peek(m, entry + 2 + place) ^ peek(m, start + place)
        if not differences:
            poke(m, TOP, start)
            return int(peek(m, entry + 1))


class KernelMemory:
    """The words that one thread's kernels work in."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        constants = unit.constants.words
        self._first_answer = self._free = len(constants) + _SLOTS
        self.scratch = self._free + _ANSWER_WORDS if unit.calls_back else len(constants)
        self.words = np.zeros(self.scratch + _SCRATCH, np.int64)
        self.words[: len(constants)] = constants
        self._ask = _Ask(self._answer)
        self._count = 0
        self._unanswered = -1
        self.words[[TOP, END, SLOTS]] = self.scratch, len(self.words), len(constants)
        self.words[ASK] = ctypes.cast(self._ask, ctypes.c_void_p).value or 0

    def run(self, kernel: Callable[..., Any], *arguments: Any) -> Any:
        """Call a kernel with this memory as its first argument."""
        self._unanswered = -1
        # The last call may have stopped in the middle of a move's throws, for want of room.
        self.words[self._unit.attribute("_taped")[0]] = 0
        if not self._unit.calls_back:
            return kernel(self.words, *arguments)
        # On the main thread, Ctrl-C would be raised inside a call-back, and lost there.
        return awaited(in_background(lambda: kernel(self.words, *arguments))).result()

    def failure(self, position: Position) -> Uncompilable:
        """Return why compiled play `Failed` at a position, or raise the fault in the rules."""
        interpreter = self._unit.interpreter
        with LOCK:
            for move in interpreter.moves(position):
                interpreter.outcomes(position, move, _MOST_REPLAYED)
        return self.refusal() or Uncompilable(
            f"At {interpreter.schema.describe(position)} a number or a list outgrows compiled "
            "code, or a list that is not a field is changed"
        )

    def refusal(self) -> Uncompilable | None:
        """Return why a call-back had no answer, if that is what stopped the last kernel."""
        if self._unanswered < 0:
            return None
        site = self._unit.answers.sites[self._unanswered]
        uncompilable = self._unit.schema.uncompilable
        kind = Uncompilable if site.culprit in uncompilable else Retranslate
        return kind(uncompilable.setdefault(site.culprit, f"{site.words()} cannot be compiled"))

    def _answer(self, start: int, mixed: int) -> bool:
        """Answer a call-back that missed the table, and store it. Return false if it has none."""
        key = tuple(self.words[start : self.words[TOP]].tolist())
        answers = self._unit.answers
        with answers.lock:
            self._unanswered = key[0]
            if (answer := answers.answer(key)) is None:
                return False
            if self._free > self.scratch - _SCRATCH or 4 * self._count > 3 * _SLOTS:
                self._free = self._first_answer
                self._count = 0
                self.words[self._free - _SLOTS : self._free] = 0
            layout = WordLayout(answers.objects, self._free + 2 + len(key))
            try:
                word = layout.add(answer.value, answer.returns)
                entry = [mixed, word, *key, *layout.words]
                self.words[: self.scratch][self._free : self._free + len(entry)] = entry
            except (Uncompilable, TypeError, ValueError, OverflowError):
                return False
        if answer.is_own and answer.returns.is_sequence:
            self.words[word + 2] = self.words[word]  # room, in place of `READ_ONLY`
        slots = self.words[self._first_answer - _SLOTS :]
        slot = mixed >> 64 - _SLOT_BITS
        while slots[slot % _SLOTS]:
            slot += 1
        slots[slot % _SLOTS] = self._free
        self.words[ANSWER] = word
        self._free, self._count, self._unanswered = self._free + len(entry), self._count + 1, -1
        return True


class MemoryPool:
    """Lends a `KernelMemory` to each thread. They are reused, since they hold memoised answers."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._idle = list[KernelMemory]()

    @contextmanager
    def borrow(self) -> Iterator[KernelMemory]:
        """Lend a memory. After Ctrl-C it is not taken back, since a kernel may still be in it."""
        try:
            memory = self._idle.pop()
        except IndexError:
            memory = KernelMemory(self._unit)
        yield memory
        self._idle.append(memory)
