"""The cache of solved games. It only ever saves time: whatever fails here is solved afresh."""

import hashlib
import logging
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from oddsmith.model.machine import in_bytes
from oddsmith.model.progress import Progress, silent
from oddsmith.model.typed import number
from oddsmith.store import archive
from oddsmith.store.archive import Arrays, Damaged, Tables

Found = TypeVar("Found")

KERNEL = ".kernel"  # the suffix of compiled code

_DEFAULT_CAP_MB = 5000
_KEY_LENGTH = 32
_VERSION_LENGTH = 16
_log = logging.getLogger("oddsmith")


class Entry(NamedTuple):
    """A solved game in the cache. `used` is a timestamp."""

    path: Path
    size: int
    used: float

    @property
    def label(self) -> str:
        """What was solved."""
        try:
            return archive.read(self.path).label
        except (OSError, Damaged):
            return "(damaged)"


def folder() -> Path:
    """Return the cache folder: `ODDSMITH_CACHE`, or the user's own."""
    import platformdirs  # imported here, since the phone app lacks it

    chosen = os.environ.get("ODDSMITH_CACHE")
    return Path(os.path.expanduser(chosen or platformdirs.user_cache_dir("oddsmith")))  # noqa: PTH111


def cap() -> int:
    """Return the most bytes that solved games may take: `ODDSMITH_CACHE_MB`, or the default."""
    chosen = os.environ.get("ODDSMITH_CACHE_MB") or _DEFAULT_CAP_MB
    return number("ODDSMITH_CACHE_MB", chosen) * 10**6


def key_of(*meaning: object) -> str:
    """Return the key for a result that depends on `meaning` and on nothing else."""
    return hashlib.sha256(repr(meaning).encode()).hexdigest()[:_KEY_LENGTH]


class Cached:
    """The tables stored under a key, which are solved and stored first if need be."""

    def __init__(
        self, key: str, label: str, solve: Callable[[], Arrays], progress: Progress, use_cache: bool
    ) -> None:
        self._key = key
        self._label = label
        self._solve = solve
        self._progress = progress
        self._tables = self._fetch() if use_cache else solve()

    def look_up(self, read: Callable[[Tables], Found]) -> Found:
        """Return what `read` finds in the tables. If it meets damage, they are solved again."""
        with suppress(Damaged):
            return read(self._tables)
        with _locked(self._key, self._progress):
            # Windows cannot replace a mapped file, so the damaged one is let go before the save.
            self._tables = self._solve()
            self._tables = self._saved(self._tables)
        return read(self._tables)

    def _fetch(self) -> Tables:
        _remove_leftovers()
        if found := opened(self._key):
            return found
        with _locked(self._key, self._progress):
            # Another process may have solved it while this one waited.
            return opened(self._key) or self._saved(self._solve())

    def _saved(self, arrays: Arrays) -> Tables:
        room = cap()
        try:
            _save(self._key, self._label, arrays, room)
        except OSError as error:
            _log.warning("The solution was not cached in %s: %s.", folder(), error.strerror)
            return arrays
        # Prefer the mapped file, whose pages processes share and the system can evict.
        return opened(self._key) or arrays


def recalled(key: str) -> Arrays | None:
    """Return a copy of what is stored under a key, or None if it is missing or damaged."""
    with suppress(Damaged):
        if tables := opened(key):
            return {name: table.copy() for name, table in tables.items()}
    return None


def holds(key: str) -> bool:
    """Return whether something is stored under a key."""
    return opened(key) is not None


def keep(key: str, label: str, arrays: Arrays) -> None:
    """Store arrays under a key, in place of any that are there, or raise `OSError`."""
    with _locked(key, silent):
        _save(key, label, arrays, cap())


def entries() -> list[Entry]:
    """Return the solved games in the cache, the latest used first."""
    _remove_leftovers()
    found = []
    for path in _files(".solved"):
        with suppress(OSError):
            status = path.stat()
            found.append(Entry(path, status.st_size, status.st_mtime))
    return sorted(found, key=lambda entry: entry.used, reverse=True)


def clear() -> list[Entry]:
    """Remove solved games and compiled code, and nothing else. Return the games that went."""
    for kernel in _files(KERNEL):
        _remove(kernel)
    return _make_room(0)


def kernel_path(version: str, key: str) -> Path:
    """Return the file for some compiled code. Its name starts with `version`, for `has_kernel`."""
    return folder() / (version[:_VERSION_LENGTH] + key[_VERSION_LENGTH:] + KERNEL)


def has_kernel(version: str) -> bool:
    """Return whether there is compiled code of a version, for this machine or another."""
    return any(path.name.startswith(version[:_VERSION_LENGTH]) for path in _files(KERNEL))


def _path(key: str) -> Path:
    return folder() / f"{key}.solved"


def _files(suffix: str) -> list[Path]:
    with suppress(OSError):
        return list(folder().glob("[0-9a-f]" * _KEY_LENGTH + suffix))
    return []


def _remove(path: Path) -> bool:
    with suppress(OSError):
        path.unlink()
        return True
    return False


def opened(key: str) -> Tables | None:
    """Return the mapped tables under a key, or None. Reading them may raise `Damaged`."""
    try:
        found = archive.read(_path(key))
    except (OSError, Damaged):
        return None
    with suppress(OSError):
        os.utime(_path(key))
    return found.arrays if found.key == key else None


def _save(key: str, label: str, arrays: Arrays, room: int) -> None:
    size = sum(array.nbytes for array in arrays.values())
    if size > room:
        raise OSError(0, f"it takes {in_bytes(size)}, which is over ODDSMITH_CACHE_MB")
    _make_room(room - size)
    archive.write(_path(key), key, label, arrays)
    _make_room(room)  # the header counts too, and so do others who saved meanwhile


def _remove_leftovers() -> None:
    """Remove the half-written files of solves that were killed."""
    for part in _files(f".*{archive.PART}"):
        from filelock import FileLock

        lock = FileLock(_lock_path(part.name[:_KEY_LENGTH]), timeout=0)
        with suppress(OSError, NotImplementedError), lock:
            _remove(part)  # a living writer would be holding the lock


def _make_room(room: int) -> list[Entry]:
    """Evict the least recently used games until `room` bytes hold the rest, and return those."""
    removed = []
    for entry in entries():
        room -= entry.size
        if room < 0 and _remove(entry.path):
            removed.append(entry)
    return removed


def _lock_path(key: str) -> Path:
    return folder() / "locks" / key


@contextmanager
def _locked(key: str, progress: Progress) -> Iterator[None]:
    """Hold the file lock for `key`, so that two processes do not solve the same game."""
    from filelock import FileLock, Timeout

    with ExitStack() as held:
        with suppress(OSError, NotImplementedError):  # read-only, or a disk without locks
            lock = FileLock(_lock_path(key))
            try:
                held.enter_context(lock.acquire(timeout=0))
            except Timeout:
                progress("Waiting for another solve of these rules", None)
                held.enter_context(lock)
        yield
