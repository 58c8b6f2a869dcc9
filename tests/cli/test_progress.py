import io
import sys

import pytest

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
