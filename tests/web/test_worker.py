import json
import subprocess
import sys
from contextlib import contextmanager

from serving import settings


@contextmanager
def worker(kind, rules):
    command = [sys.executable, "-m", "oddsmith.web.worker"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            with process.stdin:
                json.dump({"kind": kind, "game": {"kind": "race"}, "rules": rules}, process.stdin)
            yield process
        finally:
            process.kill()


def test_a_worker_needs_no_open_input_and_sends_its_page_in_any_locale(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    with worker("card", settings("pig", target=20) | {"name": "骰子"}) as process:
        *_, last = process.stdout
        assert "骰子: box-lid card" in json.loads(last)["page"]
        assert process.wait(60) == 0


def test_a_worker_stops_quietly_when_nobody_listens(empty_cache):
    with worker("solve", settings("marbles")) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.wait(60) == 1
        assert not process.stderr.read()
    assert not list(empty_cache.glob("*.solved"))
