"""Running tasks on a Dask cluster, and noticing when it can no longer finish them.

Dask itself waits for ever for a worker to come, or for a scheduler that has hung to answer. So
each call that could block runs on a thread of its own, and the cluster is watched meanwhile.
"""

import pickle
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, wait
from contextlib import contextmanager, suppress
from functools import cache, lru_cache, partial
from pathlib import Path
from threading import Lock
from time import monotonic
from typing import Any, TypeVar

from distributed import Client, KilledWorker

from oddsmith.arena.shipping import packed
from oddsmith.kernels.compiling import in_background
from oddsmith.model import machine
from oddsmith.model.errors import BadInput, OddsmithError, quoted
from oddsmith.store.cache import key_of

Result = TypeVar("Result")

_FIRST_ANSWER = 4  # seconds, for the scheduler to answer, and again for it to have a worker
_SILENCE = 30.0  # seconds without a sign of life, after which a scheduler or worker is given up
_POLL = 1.0  # seconds between looks at the cluster
_INSTALL = "Install the same Oddsmith and libraries on the workers as here."


class Cluster:
    """The workers of a scheduler. It meets the `WorkerPool` protocol."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._last_result = monotonic()
        self._heartbeats: dict[str, float] = {}  # by worker, on the scheduler's clock
        self._heard: dict[str, float] = {}  # by worker, when its heartbeat last changed, on ours
        self.allowed: set[str] | None = None
        """The workers that answer, while there are others that do not."""
        try:
            self._client = Client(address, timeout=_FIRST_ANSWER, set_as_default=False)
        except (OSError, ValueError, TypeError):
            raise BadInput(
                f"No Dask scheduler answered at {quoted(address)}. Start one with "
                "`dask scheduler`, and give its address, as in tcp://127.0.0.1:8786."
            ) from None

    def close(self) -> None:
        """Leave the cluster, which drops any tasks that are left."""
        with suppress(OSError):
            self._client.close()

    def __call__(
        self, work: Callable[..., Result], tasks: Iterable[Any], is_large: bool = False
    ) -> Iterator[Result]:
        """Yield the results in order."""
        pack = lru_cache(maxsize=1)(packed)

        def submit(task: Any) -> _Task:
            lineup, *arguments = task
            return _Task(
                self, pickle.dumps(partial(_do, _version(), work, pack(lineup), arguments))
            )

        with self._reporting():
            try:
                self._answer(lambda: self._client.wait_for_workers(1, timeout=_FIRST_ANSWER))
            except TimeoutError:
                raise BadInput(
                    f"The scheduler has no workers. Start some with `dask worker {self._address}`."
                ) from None
            threads = sum(self._answer(self._client.nthreads).values())
            self._last_result = monotonic()
            for result in machine.in_order(submit, tasks, 4 * threads + 4):
                self._last_result = monotonic()
                yield result

    def submit(self, call: bytes) -> Any:
        """Return the future of a pickled call, which the scheduler needs no Oddsmith to pass on."""
        return self._client.submit(
            lambda call: pickle.loads(call)(), call, pure=False, workers=self.allowed
        )

    def watch(self) -> None:
        """Note which workers still answer, and raise if none has for a while."""
        workers = self._answer(lambda: self._client.scheduler_info(n_workers=-1))["workers"]
        now = monotonic()
        for name, worker in workers.items():
            # A worker that is short of memory is paused, and may stay so.
            if worker["status"] == "running" and worker["last_seen"] != self._heartbeats.get(name):
                self._heartbeats[name] = worker["last_seen"]
                self._heard[name] = now
            self._heard.setdefault(name, now)
        if now - max([self._last_result, *self._heard.values()]) > _SILENCE:
            raise BadInput(
                f"No worker has been able to work for {_SILENCE:.0f} s. They may have stopped, or "
                f"run out of memory. Start some with `dask worker {self._address}`, and try again."
            )
        answering = {name for name in workers if now - self._heard[name] <= _SILENCE}
        self.allowed = answering if 0 < len(answering) < len(workers) else None

    def _answer(self, ask: Callable[[], Result]) -> Result:
        answer = in_background(ask)
        if not wait([answer], _FIRST_ANSWER + _SILENCE).done:
            raise self._lost()
        return answer.result()

    def _lost(self) -> BadInput:
        return BadInput(
            f"The scheduler at {quoted(self._address)} went away or stopped answering before the "
            "work was done. Start it again, and try again."
        )

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """Turn Dask's own errors into messages."""
        try:
            yield
        except OddsmithError:
            raise
        except KilledWorker:
            raise BadInput(
                "The same task killed several workers in a row. They may be short of memory, or a "
                "game or strategy may crash Python. Their logs say which."
            ) from None
        except ImportError as error:
            raise BadInput(f"A worker could not start its task: {error}. {_INSTALL}") from None
        except Exception as error:
            if isinstance(error, CancelledError | OSError) or self._client.status != "running":
                raise self._lost() from None
            raise


class _Task:
    """A call on a cluster, which is sent again if workers fall silent."""

    def __init__(self, cluster: Cluster, call: bytes) -> None:
        self._cluster = cluster
        self._call = call
        self._send()

    def _send(self) -> None:
        self._allowed = self._cluster.allowed
        self._future = self._cluster.submit(self._call)

    def result(self) -> Any:
        """Return what the call returned, or raise what it raised."""
        outcome = in_background(self._future.result)
        while not wait([outcome], _POLL).done:
            self._cluster.watch()
            if self._cluster.allowed != self._allowed:
                self.cancel()
                self._send()
                outcome = in_background(self._future.result)
        if isinstance(found := outcome.result(), OddsmithError):
            raise found
        return found

    def cancel(self) -> None:
        """Give the call up, without waiting for the scheduler."""
        self._future.release()


@cache
def _version() -> str:
    """Return a digest of Oddsmith's source, since another version could play other games."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"), key=Path.as_posix)
    return key_of(*(source.read_text("utf-8") for source in sources))


_unpacked = lru_cache(maxsize=2)(pickle.loads)
_unpacking = Lock()  # a worker's threads share one copy of a lineup, and its tables


def _do(version: str, work: Callable[..., Any], lineup: bytes, arguments: list[Any]) -> Any:
    """Do a task on a worker. A user's mistake is returned, so that Dask adds nothing to it."""
    if version != _version():
        return BadInput(f"A worker has another version of Oddsmith. {_INSTALL}")
    try:
        with _unpacking:
            unpacked = _unpacked(lineup)
        return work(unpacked, *arguments)
    except OddsmithError as error:
        return error
    except OSError as error:  # which must not pass for a lost connection
        return BadInput(f"A worker could not do its task: {error}.")
