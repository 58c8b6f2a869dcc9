"""Time the page's advice: `python benchmarks/web.py`.

Twenty games of Marbles go on at once against a real server, each following the advice. Times run
from sending a step to having its answer, which includes saving the record, and to having advice.
"""

import os
import random
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import quantiles

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from serving import Server, settings

GAMES = 20
PAUSE = 1.0  # the mean of seconds between a table's steps, which is quicker than people play


def play(server, players, seed, seconds):
    chooser, times, game = random.Random(seed), [], None
    stop = time.perf_counter() + seconds
    while time.perf_counter() < stop:
        if not game or game["outcome"]:  # joined at any stage, so that endings are timed too
            stage = chooser.choice([60, 120, 180, 220])
            seats = [
                {"name": str(n), "score": 50 * chooser.randrange(stage - 46, stage)}
                for n in range(players)
            ]
            game = server.new_game(settings("marbles"), seats)
            advice = server.advice(game)
        time.sleep(chooser.expovariate(1 / PAUSE))
        if game["turn"]["due"]:
            step = {"roll": [chooser.randint(1, 6) for _ in game["turn"]["due"]]}
        else:
            step = {"move": advice["moves"][0]["move"]}
        started = time.perf_counter()
        game = server.step(game, step)
        answered = time.perf_counter()
        advice = server.advice(game)
        times.append((1000 * (answered - started), 1000 * (time.perf_counter() - started)))
    return times


def measure(seconds=60):
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ODDSMITH_CACHE"] = f"{folder}/cache"
        server = Server(Path(folder))
        try:
            for players in (2, 8):
                started = time.perf_counter()
                server.solved(server.new_game(settings("marbles"), list(map(str, range(players)))))
                print(
                    f"{players} players, to the first advice: {time.perf_counter() - started:.1f} s"
                )
                with ThreadPoolExecutor(GAMES) as pool:
                    runs = [pool.submit(play, server, players, n, seconds) for n in range(GAMES)]
                times = [each for run in runs for each in run.result()]
                for what, own in zip(("step", "advice"), zip(*times, strict=True), strict=True):
                    cuts = quantiles(own, n=100)
                    print(
                        f"  {len(own):,} times to the {what}: median {cuts[49]:.1f} ms, "
                        f"95% {cuts[94]:.1f} ms, 99% {cuts[98]:.1f} ms, slowest {max(own):.0f} ms"
                    )
        finally:
            server.kill()


if __name__ == "__main__":
    measure()
