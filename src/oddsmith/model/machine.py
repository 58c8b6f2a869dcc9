"""The cores and memory of this machine, and running work within them."""

import gc
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from oddsmith.model import cgroups
from oddsmith.model.errors import TooLarge
from oddsmith.model.typed import number

Item = TypeVar("Item")
Result = TypeVar("Result")

IN_BROWSER = sys.platform == "emscripten"
_BROWSER_MEMORY = 300 * 10**6  # bytes assumed to be free, since a browser does not tell


def threads() -> int:
    """Return how many threads to use: `ODDSMITH_THREADS`, or one for each core that may be used."""
    if chosen := os.environ.get("ODDSMITH_THREADS"):
        return number("ODDSMITH_THREADS", chosen, 1, 1024)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([cores or 1, *cgroups.core_limits()])


def free_memory() -> int:
    """Return how many more bytes this process can take."""
    if IN_BROWSER:
        return _BROWSER_MEMORY
    import psutil  # only a solve needs it

    in_groups = cgroups.memory_left(psutil.Process().memory_info().rss)
    return min([int(psutil.virtual_memory().available), *in_groups])


@contextmanager
def without_collecting() -> Iterator[None]:
    """Pause the garbage collector, for work that makes many objects and keeps them all."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def require_memory(needed: float, mend: str) -> None:
    """Raise `TooLarge` if fewer than `needed` bytes are free. `mend` says how to need fewer."""
    free = free_memory()
    if needed > free:
        raise TooLarge(
            f"Solving these rules needs about {in_bytes(needed)} of memory, "
            f"and this machine has {in_bytes(free)} free.",
            mend,
        )


def in_bytes(size: float) -> str:
    """Return a number of bytes as people say it: `165 MB`."""
    for name in ("bytes", "kB", "MB", "GB", "TB"):
        if size < 999.5:
            return f"{size:.3g} {name}"
        size /= 1000
    return f"{size:.3g} PB"


def in_order(submit: Callable[[Item], Any], items: Iterable[Item], ahead: int) -> Iterator[Any]:
    """Yield the result of `submit(item)` for each item in order, with at most `ahead` pending."""
    pending = deque[Any]()
    try:
        for item in items:
            pending.append(submit(item))
            if len(pending) >= ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def in_parallel(
    work: Callable[[Item], Result], items: Iterable[Item], most: int = 1024
) -> Iterator[Result]:
    """Yield `work(item)` for each item in order, on at most `most` threads.

    The work must release the GIL to gain from them.
    """
    if IN_BROWSER:  # which has no threads
        yield from map(work, items)
        return
    count = min(threads(), most)
    pool = ThreadPoolExecutor(count, "oddsmith")
    try:
        yield from in_order(lambda item: pool.submit(work, item), items, 3 * count)
    finally:
        pool.shutdown(wait=False)  # so that Ctrl-C does not wait for what is running
