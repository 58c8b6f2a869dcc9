import os
from types import SimpleNamespace

import psutil
import pytest

from oddsmith.model import cgroups, machine

HOST = 64 * 10**9
OWN = 100
V1 = "4:memory:/docker/a\n3:cpuset:/\n2:cpu,cpuacct:/docker/a\n1:name=systemd:/\n0::/\n"


@pytest.fixture
def container(tmp_path, monkeypatch):
    """Stand in for a host with 64 cores, and for the files of its control groups."""
    process = SimpleNamespace(memory_info=lambda: SimpleNamespace(rss=OWN))
    monkeypatch.setattr(psutil, "Process", lambda: process)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=HOST))
    monkeypatch.delattr(os, "sched_getaffinity", raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(cgroups, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(cgroups, "_MOUNT", tmp_path)

    def write(membership, files):
        for name, text in {"membership": membership, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    return write


@pytest.mark.usefixtures("container")
def test_a_system_without_control_groups_has_the_whole_machine():
    assert (machine.threads(), machine.free_memory()) == (64, HOST)


@pytest.mark.parametrize(
    ("membership", "files", "threads"),
    [
        ("0::/\n", {"cpu.max": "max 100000\n"}, 64),
        ("0::/\n", {"cpu.max": "250000 100000\n"}, 3),
        ("0::/\n", {"cpu.max": "10000 100000\n"}, 1),
        ("0::/\n", {"cpu.max": "9900000 100000\n"}, 64),
        ("0::/a/b\n", {"a/cpu.max": "200000 100000\n", "a/b/cpu.max": "400000 100000\n"}, 2),
        (V1, {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 64),
        (V1, {"cpu/cpu.cfs_quota_us": "200000\n", "cpu/cpu.cfs_period_us": "50000\n"}, 4),
    ],
)
def test_threads_keep_to_the_quota(container, membership, files, threads):
    container(membership, files)
    assert machine.threads() == threads


@pytest.mark.parametrize(
    ("membership", "files", "free"),
    [
        ("0::/\n", {"memory.max": "max\n"}, HOST),
        ("0::/\n", {"memory.max": "1000\n"}, 1000 - OWN),
        ("0::/\n", {"memory.max": "1000\n", "memory.stat": "anon 400\nfile 500\n"}, 600),
        ("0::/\n", {"memory.max": "1000\n", "memory.stat": "anon 1001\n"}, 0),
        ("0::/a/b\n", {"a/memory.max": "1000\n", "a/b/memory.max": "max\n"}, 1000 - OWN),
        (V1, {"memory/memory.limit_in_bytes": "9223372036854771712\n"}, HOST),
        (V1, {"memory/docker/a/memory.limit_in_bytes": "1000\n"}, 1000 - OWN),
        (
            V1,
            {"memory/memory.limit_in_bytes": "1000\n", "memory/memory.stat": "total_rss 300\n"},
            700,
        ),
    ],
)
def test_memory_is_what_the_limit_leaves(container, membership, files, free):
    container(membership, files)
    assert machine.free_memory() == free
