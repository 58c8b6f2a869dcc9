"""Time the race engine against its goals: `python benchmarks/races.py`. It takes three minutes.

Each job runs in a new process with an empty cache, and is timed inside it once kernels are loaded.
"""

import argparse
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from memory import peak_megabytes
from timing import whole_process

import oddsmith
from oddsmith.kernels import compiling as kernels
from oddsmith.model.text import columns
from oddsmith.store import cache

ADVISE = "advise marbles score=3200,4100 pot=450 roll=1,5,2,3"
GOALS = {"marbles": 12, "farkle": 3.5, "farkle-simple": 1.2}
LOADED = [[1] * 6, [10, 1, 1, 1, 1, 1], [4, 1, 4, 1, 4, 1]] * 2
UNTUNED = [
    ("pig", {}),
    ("two-dice-pig", {}),
    ("greed", {}),
    ("kingdom-come", {}),
    ("ten-thousand", {}),
    ("marbles", {"dice": 8, "target": 5000}),
    ("marbles", {"points.5": 25, "target": 5000}),
    ("kingdom-come", {"weights": LOADED}),
    ("farkle-facebook", {}),
    ("zilch", {}),
    ("marbles", {"players": 1}),
    ("pig", {"players": 1, "target": 1000}),
]


def solve_here(game, words):
    oddsmith.solve("pig", target=5, cache=False)  # loads the kernels that serve every race
    oddsmith.solve("zilch", target=300, cache=False)
    started = time.perf_counter()
    solution = oddsmith.solve(game, **words)
    return {
        "seconds": time.perf_counter() - started,
        "peak": peak_megabytes(),
        "disk": sum(entry.size for entry in cache.entries()) / 1e6,
        "error": solution.error,
    }


def solve(game, words, repeats=3, **environment):
    """Return the figures of the median run."""
    runs = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, __file__, "--job", json.dumps([game, words])]
            env = os.environ | environment | {"ODDSMITH_CACHE": folder}
            runs.append(json.loads(subprocess.check_output(command, env=env)))
    return sorted(runs, key=lambda run: run["seconds"])[repeats // 2]


def show(rows):
    print(columns(rows, "<" + ">" * (len(rows[0]) - 1)), end="\n\n", flush=True)


def solves():
    rows = [("solve", "seconds", "goal", "peak MB", "disk MB", "error", "1 thread / all")]
    for game, words in [*((game, {}) for game in GOALS), *UNTUNED]:
        goal = None if words else GOALS.get(game)
        run = solve(game, words, repeats=3 if goal else 1)
        alone = goal and solve(game, words, ODDSMITH_THREADS="1")["seconds"] / run["seconds"]
        name = " ".join(
            [
                game,
                *(
                    f"{key}={'LOADED' if value is LOADED else value}"
                    for key, value in words.items()
                ),
            ]
        )
        figures = f"{run['peak']:.0f}", f"{run['disk']:.0f}", f"{run['error']:.1e}"
        rows.append(
            (
                name,
                f"{run['seconds']:.2f}",
                str(goal or ""),
                *figures,
                f"{alone:.2f}" if goal else "",
            )
        )
    show(rows)


def growth():
    rows = [
        (
            "marbles to",
            "million positions",
            "seconds",
            "ns a position",
            "peak MB",
            "bytes a position",
        )
    ]
    for target in (3650, 11000, 22000):
        scores = target // 50
        positions = (
            6 * scores**2 * (scores + 1) // 2
        )  # two scores, a pot short of the target, a hand
        run = solve("marbles", {"target": target}, repeats=1)
        rows.append(
            (
                f"{target:,}",
                f"{positions / 1e6:.1f}",
                f"{run['seconds']:.2f}",
                f"{run['seconds'] / positions * 1e9:.0f}",
                f"{run['peak']:.0f}",
                f"{run['peak'] * 1e6 / positions:.0f}",
            )
        )
    show(rows)


def advice():
    with tempfile.TemporaryDirectory() as folder:
        # A copy without `__pycache__` is as good as a new install.
        package = Path(oddsmith.__file__).parent
        shutil.copytree(package, f"{folder}/oddsmith", ignore=shutil.ignore_patterns("__pycache__"))
        os.environ["ODDSMITH_CACHE"] = f"{folder}/cache"
        first = whole_process(ADVISE, PYTHONPATH=folder).seconds
        cached = statistics.median(
            whole_process(ADVISE, PYTHONPATH=folder).seconds for _ in range(11)
        )
        solution, chooser, calls = oddsmith.solve("marbles"), random.Random(1), []
        for _ in range(5000):
            *score, pot = (50 * chooser.randrange(most) for most in (220, 220, 60))
            roll = chooser.choices(range(1, 7), k=chooser.randint(1, 6))
            started = time.perf_counter()
            solution.advise(score=score, pot=pot, roll=roll)
            calls.append((time.perf_counter() - started) * 1000)
    show(
        [
            ("advise marbles", "measured", "goal"),
            ("first command after installing", f"{first:.1f} s", "40 s"),
            ("cached, whole process", f"{cached:.2f} s", "0.5 s"),
            ("a call from Python, mean", f"{statistics.mean(calls):.2f} ms", "1 ms"),
            ("the same, 99th percentile", f"{statistics.quantiles(calls, n=100)[-1]:.2f} ms", ""),
        ]
    )


def vector_instructions():
    import numba

    from oddsmith.turn.plan import plan_of
    from oddsmith.turn.sweep import aligned, optimise

    kernels.register_helpers()
    kernel = numba.njit(optimise)
    kernel(plan_of(oddsmith.load("pig").table, 6), 0, aligned(3), *[aligned(9, 1)] * 3)
    code = kernel.inspect_asm(kernel.signatures[0])
    arithmetic = re.findall(
        r"^\s+(?:fmaxnm|fmla|fmadd|v?max[sp]d|vfmadd\w+)\s.*", code, re.MULTILINE
    )
    vector = [line for line in arithmetic if re.search(r"\.2d|z\d+\.d|pd\s", line)]
    print(f"Vector instructions: {len(vector)} of the sweep's {len(arithmetic)} maxima and FMAs.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--job", help=argparse.SUPPRESS)
    if job := parser.parse_args().job:
        print(json.dumps(solve_here(*json.loads(job))))
    else:
        oddsmith.solve("pig", target=5, cache=False)  # so that no job's memory includes a compile
        solves()
        growth()
        advice()
        vector_instructions()
