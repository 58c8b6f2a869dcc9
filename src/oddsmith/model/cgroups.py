"""The limits of a container, which Linux keeps in control groups. Other systems have none.

Python and psutil see the whole host. Both versions of control groups are read, and a process is
bound by its own group and by every group above it.
"""

from collections.abc import Iterator
from contextlib import suppress
from math import ceil
from pathlib import Path

_MEMBERSHIP = Path("/proc/self/cgroup")
_MOUNT = Path("/sys/fs/cgroup")

# The entries of `memory.stat`, in versions 2 and 1, that count memory which cannot be reclaimed.
_HELD = "anon", "total_rss"


def core_limits() -> Iterator[int]:
    """Yield each quota of processor time as a number of cores, rounded up."""
    for group in _groups("cpu"):
        match _words(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"):
            case [quota, period] if quota.isdigit():  # "max" and "-1" mean no limit
                yield ceil(int(quota) / int(period))


def memory_left(own: int) -> Iterator[int]:
    """Yield the bytes left under each memory limit, for a process that has taken `own`."""
    for group in _groups("memory"):
        match _words(group, "memory.max", "memory.limit_in_bytes"):
            case [limit] if limit.isdigit():
                words = _words(group, "memory.stat")
                held = [int(words[words.index(name) + 1]) for name in _HELD if name in words]
                yield max(0, int(limit) - max([own, *held]))


def _groups(controller: str) -> Iterator[Path]:
    """Yield the folders of this process's groups. A container may see only the topmost."""
    with suppress(OSError):
        for line in _MEMBERSHIP.read_text("utf-8", "surrogateescape").splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers:  # version 2 has one tree for them all
                top = _MOUNT
            elif controller in controllers.split(","):
                top = _MOUNT / controller
            else:
                continue
            group = Path(path.lstrip("/"))
            yield from (top / each for each in (group, *group.parents))


def _words(group: Path, *names: str) -> list[str]:
    """Return the words in those of a group's files that exist."""
    words = []
    for name in names:
        with suppress(OSError):
            words += (group / name).read_text("ascii").split()
    return words
