"""Time what has to compile first: `python benchmarks/first_runs.py`.

Each run uses a new copy of the package with its bytecode and no kernels, as `pip install` leaves
it. A figure is the median of three, for the whole process.
"""

import compileall
import shutil
import statistics
import tempfile
from pathlib import Path

from timing import whole_process

import oddsmith

BETS = Path(__file__).with_name("untuned") / "bets.py"
GOALS = {
    "the first command after installing": 8,
    "compiling a class's rules": 1.5,
    "the first large class, on top of that": 4,
}


def run_once():
    with tempfile.TemporaryDirectory() as folder:
        package, ignored = Path(oddsmith.__file__).parent, shutil.ignore_patterns("__pycache__")
        compileall.compile_dir(
            shutil.copytree(package, f"{folder}/oddsmith", ignore=ignored), quiet=1
        )

        def seconds(line, cache):
            return whole_process(
                line, PYTHONPATH=folder, ODDSMITH_CACHE=f"{folder}/{cache}"
            ).seconds

        first = seconds("advise marbles score=3200,4100 pot=450 roll=1,5,2,3", "race")
        # A class's rules are kept in the cache, and the solver beside the package.
        solve = f"solve {BETS} goal=200 --no-cache"
        with_both, with_rules, with_none = (
            seconds(solve, cache) for cache in ("one", "two", "two")
        )
        return first, with_rules - with_none, with_both - with_rules


if __name__ == "__main__":
    runs = [run_once() for _ in range(3)]
    for (job, goal), *times in zip(GOALS.items(), *runs, strict=True):
        print(f"{job}: {statistics.median(times):.1f} s (goal {goal} s)")
