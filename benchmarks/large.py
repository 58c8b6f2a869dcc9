"""Time the large classes: `python benchmarks/large.py`, or with `--ur` the whole of Ur.

It needs the `bench` extra. Each solve is timed inside a new process, once the rules are compiled.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from memory import peak_megabytes
from timing import whole_process

import oddsmith
from oddsmith.model.text import columns

UNTUNED = Path(__file__).parent / "untuned"
ADVISE = "advise yahtzee dice=1,1,6,6,6 rolls=2"
AS_GRAPH = {"max_positions": 10**7}
# A game, its rules, smaller rules that compile the same code, and any variant of yatzy-solver's.
SOLVES = [
    ("yahtzee", {}, {}, "american+forced-joker"),
    ("yatzy", {}, {}, "yatzy-scandinavian"),
    ("ur", {"pieces": 4}, {"pieces": 2}, None),
    ("loop.py", {}, {"target": 60}, None),
    ("tiles.py", {}, {}, None),
    ("poker.py:Natural", AS_GRAPH, AS_GRAPH | {"hands": 5}, None),
    ("poker.py:Dialect", AS_GRAPH, AS_GRAPH | {"hands": 5}, None),
]
UR = ("ur", {}, {"pieces": 2}, None)


def solve_here(game, rules):
    import numba  # noqa: F401

    solve, started = oddsmith.solve, time.perf_counter()
    solution = solve(str(UNTUNED / game) if ".py" in game else game, **rules)
    return time.perf_counter() - started, peak_megabytes(), solution.value, solution.error


def peer_here(variant, _):
    from yatzy_solver import Solver, Variant

    started = time.perf_counter()
    Solver.build(Variant(variant))
    return (time.perf_counter() - started,)


def in_new_process(job, *arguments):
    for solved in Path(os.environ["ODDSMITH_CACHE"]).glob("*.solved"):
        solved.unlink()
    command = [sys.executable, __file__, job, json.dumps(arguments)]
    return json.loads(subprocess.check_output(command))


def main(solves):
    rows = [("solve", "seconds", "peak MB", "value", "error", "peer", "times faster")]
    for game, rules, smaller, variant in solves:
        in_new_process("solve_here", game, smaller)
        seconds, peak, value, error = in_new_process("solve_here", game, rules)
        (peer,) = in_new_process("peer_here", variant, None) if variant else (0,)
        name = " ".join([game, *(f"{key}={value}" for key, value in rules.items())])
        beside = (f"{peer:.2f}", f"{peer / seconds:.1f}") if peer else ("", "")
        rows.append(
            (name, f"{seconds:.2f}", f"{peak:,.0f}", f"{value:.10f}", f"{error:.1e}", *beside)
        )
    print(columns(rows, "<>>>>>>"))
    whole_process("solve yahtzee")
    seconds = statistics.median(whole_process(ADVISE).seconds for _ in range(7))
    print(f"\n{ADVISE}, cached, whole process: {seconds:.2f} s")
    whole_process("simulate yahtzee")
    print(f"simulate yahtzee, 10,000 games, whole process: {whole_process('simulate yahtzee')}")


if __name__ == "__main__":
    if sys.argv[2:]:
        print(json.dumps(globals()[sys.argv[1]](*json.loads(sys.argv[2]))))
    else:
        with tempfile.TemporaryDirectory() as os.environ["ODDSMITH_CACHE"]:
            main([UR] if "--ur" in sys.argv else SOLVES)
