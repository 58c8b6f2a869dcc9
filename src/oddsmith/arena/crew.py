"""Running tasks on this machine's threads, or on the workers of a Dask cluster.

A task is a function of a stage and of numbers, so where it runs makes no difference to its result.
"""

import pickle
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, Protocol, TypeVar

from oddsmith.arena.stage import Stage
from oddsmith.model import machine
from oddsmith.model.errors import BadInput, quoted
from oddsmith.model.user_code import MODULE_PREFIX

Result = TypeVar("Result")
Task = tuple[Any, ...]  # a stage, then the other arguments

_PATIENCE = 4  # seconds, for the scheduler to answer, and again for it to have a worker


class Crew(Protocol):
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
def hired(scheduler: str | None) -> Iterator[Crew]:
    """Yield this machine, or the cluster at an address."""
    if scheduler is None:
        yield here
        return
    try:
        from distributed import Client
    except ImportError:
        raise BadInput(
            'A scheduler needs the cluster extra: pip install "oddsmith[cluster]".'
        ) from None
    try:
        client = Client(scheduler, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError, TypeError):
        raise BadInput(
            f"No Dask scheduler answered at {quoted(scheduler)}. Start one with `dask scheduler`, "
            "and give its address, as in tcp://127.0.0.1:8786."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE)
        except TimeoutError:
            raise BadInput(
                f"The scheduler has no workers. Start some with `dask worker {scheduler}`."
            ) from None

        def on_cluster(
            work: Callable[..., Result], tasks: Iterable[Task], is_large: bool = False
        ) -> Iterator[Result]:
            packed = lru_cache(maxsize=1)(_packed)
            return machine.in_order(
                lambda task: client.submit(
                    _unpack_and_do, work, packed(task[0]), *task[1:], pure=False
                ),
                tasks,
                4 * sum(client.nthreads().values()) + 4,
            )

        yield on_cluster


def _packed(stage: Stage) -> bytes:
    """Return a stage with the users' own code, which the workers cannot import."""
    import cloudpickle

    for name, module in list(sys.modules.items()):
        if name.startswith(MODULE_PREFIX):
            cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(stage))
    except (pickle.PicklingError, TypeError) as error:
        raise BadInput(f"This game or a strategy cannot be sent to a cluster: {error}.") from None


_unpacked = lru_cache(maxsize=2)(pickle.loads)


def _unpack_and_do(work: Callable[..., Result], stage: bytes, *arguments: Any) -> Result:
    return work(_unpacked(stage), *arguments)
