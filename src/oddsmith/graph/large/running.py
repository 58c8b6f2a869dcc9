"""Running the large solvers' kernels, on every core where there is enough to do."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from oddsmith.graph.compiler.program import version
from oddsmith.kernels.compiling import awaited, compiled, in_background
from oddsmith.model import machine
from oddsmith.model.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")

_BLOCK = 1 << 16  # positions whose rows fit in the processor's cache


class KernelRunner:
    """Calls kernels, each of which is compiled or loaded when it is first needed."""

    def __init__(self, progress: Progress) -> None:
        self.progress = progress
        self._ready: dict[Callable[..., Any], Callable[..., Any]] = {}

    def __call__(self, kernel: Callable[..., Result], *arguments: Any) -> Result:
        if kernel not in self._ready:
            self._ready[kernel] = compiled(kernel, arguments, version(), self.progress)
        return self._ready[kernel](*arguments)  # type: ignore[no-any-return]


def each(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Yield the results of some work in order, using threads if there is more than one item."""
    return machine.in_parallel(work, items) if len(items) > 1 else map(work, items)


def blocks(first: int, end: int, most: int = _BLOCK) -> list[slice]:
    """Cut a range into nearly equal parts that are no longer than `most`."""
    count = -((first - end) // most)
    cuts = [first + (end - first) * part // max(count, 1) for part in range(count + 1)]
    return list(map(slice, cuts, cuts[1:]))


def fill(array: Any, entries: Callable[[slice], Any]) -> Any:
    """Fill an array a block at a time, on every core, and return it."""

    def fill_block(block: slice) -> None:
        array[block] = entries(block)

    for _ in each(fill_block, blocks(0, len(array))):
        pass
    return array


def sort(array: Any) -> None:
    """Sort an array in place, where Ctrl-C need not wait for it."""
    awaited(in_background(array.sort)).result()
