"""Time the race engine against its goals: `python benchmarks/races.py`. It takes three minutes.

Each job runs in a new process with an empty cache, and is timed inside it once kernels are loaded.
`--against OTHER/src` times another version's solves beside this one's, and nothing else.
"""

import argparse
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time

from memory import peak_megabytes
from timing import whole_process

import oddsmith
from oddsmith.model.text import columns
from oddsmith.store import cache

ADVISE = "advise marbles score=3200,4100 pot=450 roll=1,5,2,3"
LOADED = [[1] * 6, [10, 1, 1, 1, 1, 1], [4, 1, 4, 1, 4, 1]] * 2
SOLVES = [  # each with any goal in seconds
    ("marbles", {}, 2.5),
    ("farkle", {}, None),
    ("farkle-simple", {}, None),
    ("pig", {}, None),
    ("two-dice-pig", {}, None),
    ("greed", {}, None),
    ("kingdom-come", {}, None),
    ("ten-thousand", {}, None),
    ("farkle-facebook", {}, 10),
    ("zilch", {}, 10),
    ("toss-up", {}, 3),
    ("zombie-dice", {}, 3),
    ("farkle", {"add_on": "set"}, 15),
    ("farkle", {"rounds": 10}, None),
    ("marbles", {"dice": 8, "target": 5000}, None),
    ("marbles", {"points.5": 25, "target": 5000}, None),
    ("kingdom-come", {"weights": LOADED}, None),
    ("marbles", {"players": 1}, None),
    ("pig", {"players": 1, "target": 1000}, None),
]


def solve_here(game, words):
    oddsmith.solve("pig", target=5, cache=False)  # loads the kernels that serve every race
    oddsmith.solve("zilch", target=300, cache=False)
    if game == "zombie-dice":  # and those of the class itself
        oddsmith.solve(game, target=1, players=1, cache=False)
    if "rounds" in words:
        oddsmith.solve("pig", rounds=1, cache=False)
    started = time.perf_counter()
    solution = oddsmith.solve(game, **words)
    return {
        "seconds": time.perf_counter() - started,
        "peak": peak_megabytes(),
        "disk": sum(entry.size for entry in cache.entries()) / 1e6,
        "error": solution.error,
    }


def solve(game, words, **environment):
    """Return the figures of the median run, or of one long run. A refused game has none."""
    runs = []
    while len(runs) < (1 if runs and runs[0]["seconds"] > 8 else 3):
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, __file__, "--job", json.dumps([game, words])]
            env = os.environ | environment | {"ODDSMITH_CACHE": folder}
            runs.append(json.loads(subprocess.check_output(command, env=env)))
        if not runs[0]:
            return None
    return sorted(runs, key=lambda run: run["seconds"])[len(runs) // 2]


def show(rows):
    print(columns(rows, "<" + ">" * (len(rows[0]) - 1)), end="\n\n", flush=True)


def solves(other):
    rows = [("solve", "seconds", "goal", "peak MB", "disk MB", "error", "other" if other else "")]
    for game, words, goal in SOLVES:
        run, theirs = solve(game, words), other and solve(game, words, PYTHONPATH=other)
        rules = (f"{key}={'LOADED' if value is LOADED else value}" for key, value in words.items())
        times = f"{run['seconds']:.2f}", str(goal or "")
        sizes = f"{run['peak']:.0f}", f"{run['disk']:.0f}", f"{run['error']:.1e}"
        beside = f"{theirs['seconds']:.2f}" if theirs else ""
        rows.append((" ".join([game, *rules]), *times, *sizes, beside))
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
        run = solve("marbles", {"target": target})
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
        os.environ["ODDSMITH_CACHE"] = folder
        whole_process(ADVISE)
        cached = statistics.median(whole_process(ADVISE).seconds for _ in range(11))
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
            ("cached, whole process", f"{cached:.2f} s", "0.5 s"),
            ("a call from Python, mean", f"{statistics.mean(calls):.2f} ms", "1 ms"),
            ("the same, 99th percentile", f"{statistics.quantiles(calls, n=100)[-1]:.2f} ms", ""),
        ]
    )


def vector_instructions():
    import numba

    from oddsmith.kernels.compiling import OPTIONS, register_helpers
    from oddsmith.kernels.linking import KernelCompiler
    from oddsmith.turn.sweep import buffers_for, plans_for, single, sweep_to

    register_helpers()
    as_kernel = numba.njit(pipeline_class=KernelCompiler, **OPTIONS)
    kernel = as_kernel(lambda buffers: sweep_to(buffers, 0, single()))
    buffers = buffers_for(*plans_for(oddsmith.load("pig").table, 6, False), 1)
    kernel.compile((numba.typeof(buffers),))
    code = kernel.inspect_asm(kernel.signatures[0])
    arithmetic = re.findall(
        r"^\s+(?:fmaxnm|fmla|fmadd|v?max[sp]d|vfmadd\w+)\s.*", code, re.MULTILINE
    )
    vector = [line for line in arithmetic if re.search(r"\.2d|z\d+\.d|pd\s", line)]
    print(f"Vector instructions: {len(vector)} of the sweep's {len(arithmetic)} maxima and FMAs.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--job", help=argparse.SUPPRESS)
    parser.add_argument("--against", help="the src folder of another version")
    given = parser.parse_args()
    if given.job:
        try:
            print(json.dumps(solve_here(*json.loads(given.job))))
        except oddsmith.BadInput:  # an earlier version may not know the game
            print("null")
    else:
        solve("pig", {"rounds": 1})  # so that no other job's memory includes a compile
        solves(given.against)
        if not given.against:
            growth()
            advice()
            vector_instructions()
