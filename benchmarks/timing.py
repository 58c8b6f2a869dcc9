"""Timing a command as a whole process."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

_RUN = """
import atexit, sys
sys.path.insert(0, sys.argv.pop(1))
from memory import peak_megabytes
atexit.register(lambda: print(peak_megabytes(), file=sys.stderr))
from oddsmith.__main__ import main
main()
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.3g} s, {self.megabytes:,.0f} MB"


def whole_process(line, output=subprocess.DEVNULL, **environment):
    """Run `oddsmith` with these words, and return its time and its peak memory."""
    command = [sys.executable, "-c", _RUN, str(Path(__file__).parent), *line.split()]
    streams = {"input": "", "stdout": output, "stderr": subprocess.PIPE}
    started = time.perf_counter()
    ended = subprocess.run(command, check=True, text=True, env=os.environ | environment, **streams)
    return Cost(time.perf_counter() - started, float(ended.stderr.split()[-1]))
