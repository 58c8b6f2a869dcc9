import io
import re
import sys
from types import SimpleNamespace

import pytest

from oddsmith.cli import progress
from oddsmith.cli.progress import say


@pytest.mark.parametrize("encoding", ["utf-8", "cp850", "utf-16-le"])
def test_a_line_is_written_as_the_console_reads_it(monkeypatch, encoding):
    console = io.TextIOWrapper(io.BytesIO(), encoding, newline="\n")
    monkeypatch.setattr(sys, "stderr", console)
    say("Würfel ±")
    assert console.buffer.getvalue().decode(encoding) == "Würfel ±\n"


def test_with_no_console_the_result_stays_clean(monkeypatch, capsys):
    monkeypatch.setattr(sys, "stderr", None)
    say("Solving")
    assert not capsys.readouterr().out


def test_a_long_stage_says_how_much_is_left(monkeypatch, capsys):
    report = progress.stages()
    for seconds, share in ((0, 0), (10, 0.1), (40, 0.25), (80, 0.8)):
        monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda at=seconds: at))
        report("Solving", share)
    assert capsys.readouterr().err.splitlines() == [
        "Solving...",
        "Solving: 25%, about 2 min left",
        "Solving: 80%, about 20 s left",
    ]


def test_a_terminal_gets_a_bar_and_the_result_stays_clean(monkeypatch, capsys):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", screen := Terminal())
    with progress.working() as report:
        report("Searching", None)
        report("Solving", 0.25)
    assert re.search("Searching.*Solving.*25%", screen.getvalue(), re.DOTALL)
    assert not capsys.readouterr().out
