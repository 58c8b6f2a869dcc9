"""Time `ask` beside `solve`, and a limit: `python benchmarks/questions.py`.

Each call is made twice in this process with no cached solution, and the second is timed.
"""

import time
from functools import partial
from pathlib import Path

import oddsmith
from oddsmith.model.text import columns

ROOT = Path(__file__).parent.parent
ASKED = [
    ("cash-king", "total", {}),
    ("cash-king", "roll", {}),
    ("secretary", "moves", {"n": 5000}),
    ("kuhn-poker", "total", {}),
    ("liars-dice", "moves", {}),
    (ROOT / "examples" / "pig.py", "moves", {}),
    (ROOT / "benchmarks" / "untuned" / "bets.py", "total", {"goal": 300}),
    (ROOT / "benchmarks" / "untuned" / "loop.py", "moves", {"target": 40}),
    ("yahtzee", "total", {}),
    ("pig", "turns", {}),
]


def timed(call):
    call()
    began = time.perf_counter()
    found = call()
    return time.perf_counter() - began, found


def main():
    rows = [["game", "figure", "solve", "ask", "times as long"]]
    for game, what, rules in ASKED:
        solving, _ = timed(partial(oddsmith.solve, game, cache=False, **rules))
        asking, _ = timed(partial(oddsmith.ask, game, what, cache=False, **rules))
        name = " ".join([Path(game).name, *(f"{name}={value}" for name, value in rules.items())])
        rows.append([name, what, f"{solving:.3g}", f"{asking:.3g}", f"{asking / solving:.1f}"])
    print(columns(rows, "<<>>>"))
    seconds, limit = timed(partial(oddsmith.solve, "secretary", n="inf"))
    print(f"\nsecretary n=inf: {limit.value} in {seconds:.3g} s")


if __name__ == "__main__":
    main()
