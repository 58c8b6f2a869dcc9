"""Running tasks on this machine's threads, or on the workers of a Dask cluster.

A task is a function of a lineup and of numbers, so where it runs makes no difference to its result.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from typing import Any, Protocol, TypeVar

from oddsmith.model import machine
from oddsmith.model.errors import BadInput

Result = TypeVar("Result")
Task = tuple[Any, ...]  # a lineup, then the other arguments


class WorkerPool(Protocol):
    """Something that does tasks."""

    def __call__(
        self, work: Callable[..., Result], tasks: Iterable[Task], is_large: bool = False
    ) -> Iterator[Result]:
        """Yield the results in order. A large task uses all of a machine by itself."""


def here(
    work: Callable[..., Result], tasks: Iterable[Task], is_large: bool = False
) -> Iterator[Result]:
    """Do tasks on this machine."""
    if is_large:
        return (work(*task) for task in tasks)
    return machine.in_parallel(lambda task: work(*task), tasks)


@contextmanager
def worker_pool(scheduler: str | None) -> Iterator[WorkerPool]:
    """Yield this machine, or the cluster at an address."""
    if scheduler is None:
        yield here
        return
    if not find_spec("distributed"):
        raise BadInput('A scheduler needs the cluster extra: pip install "oddsmith[cluster]".')
    from oddsmith.arena.cluster import Cluster

    with closing(Cluster(scheduler)) as cluster:
        yield cluster
