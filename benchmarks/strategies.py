"""Time the measuring of strategies: `python benchmarks/strategies.py`.

It needs the `bench` extra. Calls are timed in one process, after a small warm-up.
"""

import os
import tempfile
import time
from pathlib import Path

import peers
from memory import peak_megabytes
from timing import whole_process

import oddsmith
from oddsmith.model.text import columns

PIG = oddsmith.load(Path(__file__).parents[1] / "examples" / "pig.py")


def hold_at_20(g):
    return g.hold if g.pot >= 20 else g.roll


def bank_at_20(g):
    return "bank" if g.pot >= 20 or g.score[0] + g.pot >= g.target else "roll"


def seconds(work, *arguments, repeats=3, **keywords):
    """Return the time of the median run."""
    runs = []
    for _ in range(repeats):
        started = time.perf_counter()
        work(*arguments, **keywords)
        runs.append(time.perf_counter() - started)
    return sorted(runs)[repeats // 2]


def games_a_second(game, strategies, games):
    oddsmith.simulate(game, strategies, 20_000, check=False)
    return games / seconds(oddsmith.simulate, game, strategies, games, check=False)


def simulations():
    peer = 20_000 / seconds(peers.open_spiel_games, 20_000)
    rows = [
        ("simulating", "games a second", "goal", "times OpenSpiel"),
        ("Pig in OpenSpiel", f"{peer:,.0f}", "", ""),
    ]
    for name, game, strategies, games, goal in (
        ("pig hold:20 hold:20", "pig", ["hold:20"] * 2, 5_000_000, "1,500,000"),
        ("Pig as a class, by a function", PIG, [hold_at_20] * 2, 5_000_000, "1,500,000"),
        ("pig, by a function", "pig", [bank_at_20] * 2, 5_000_000, "1,500,000"),
        ("marbles optimal pencil", "marbles", ["optimal", "pencil"], 1_000_000, "150,000"),
        ("marbles, eight seats of pencil", "marbles", ["pencil"] * 8, 200_000, ""),
        ("cash-king optimal", "cash-king", [], 1_000_000, ""),
    ):
        rate = games_a_second(game, strategies, games)
        rows.append((name, f"{rate:,.0f}", goal, f"{rate / peer:.0f}" * ("pig" in name.lower())))
    return rows


def others():
    oddsmith.sample("marbles", "rolls", 10)
    oddsmith.evaluate("marbles", ["optimal", "pencil"], target=500)
    reply = seconds(oddsmith.evaluate, "pig", ["best-reply", "hold:20"])
    storm = seconds(peers.storm_best_reply)
    rolls = seconds(oddsmith.sample, "marbles", "rolls", 60_000_000, left=6)
    rows = [
        ("job", "seconds", "goal"),
        ("60 million rolls of six dice, scored", f"{rolls:.2f}", "1"),
        ("best reply to hold:20 in Pig", f"{reply:.3f}", ""),
        ("the same in Storm", f"{storm:.2f}", ""),
    ]
    for line, goal, repeats in (
        ("evaluate marbles optimal pencil", "5", 3),
        ("evaluate marbles best-reply pencil", "15", 1),
        ("evaluate farkle hold:300 max-points", "", 1),
        ("tournament marbles optimal pencil max-points hold:300", "", 1),
        ("sweep pig hold:N optimal --vary N=10..40", "", 1),
    ):
        rows.append(
            (f"{line}, whole process", f"{seconds(whole_process, line, repeats=repeats):.1f}", goal)
        )
    return rows


def memory():
    rows = [("Pig games", "peak MB")]
    for games in (1_000_000, 30_000_000):
        oddsmith.simulate("pig", ["hold:20"] * 2, games, check=False)
        rows.append((f"{games:,}", f"{peak_megabytes():.0f}"))
    return rows


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["ODDSMITH_CACHE"]:
        whole_process("simulate marbles optimal pencil --games 10")  # compiles, and fills the cache
        whole_process("evaluate marbles optimal pencil target=300")
        for table in (memory, simulations, others):
            rows = table()
            print(columns(rows, "<".ljust(len(rows[0]), ">")), end="\n\n", flush=True)
