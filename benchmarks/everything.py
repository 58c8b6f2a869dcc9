"""Time every command and its Python call: `python benchmarks/everything.py [VERB]...`.

The games are those in `untuned/`. A cold run has an empty cache, and a warm one what that left.
The solvers' kernels are compiled beforehand. It all takes about 15 minutes, the page included.
In place of a verb, `goals` times the long commands that have a goal.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import web
from memory import peak_megabytes
from timing import Cost, whole_process

import oddsmith
from oddsmith.cli.options import seated

# A verb's small input comes first. In Python, `--games 9` is `games=9`.
JOBS = """
games
rules five.toml
rules eight.toml dice=8
odds five.toml
odds eight.toml dice=8
solve five.toml
solve eight.toml
solve quarter.toml
solve long.toml
solve five.toml players=3 target=1500
solve loop.py target=30
solve loop.py
solve bets.py goal=100
solve bets.py
advise five.toml score=900,1200 pot=300 roll=1,5,3
advise long.toml score=9000,12000,0,4000,700,15000 pot=300 roll=1,5,3
advise bets.py goal=300 cash=120 left=9
table five.toml score=900,1200
table five.toml target=2000 --csv
table bets.py goal=300 --csv
evaluate five.toml optimal hold:300 target=2000
evaluate quarter.toml optimal max-points
evaluate bets.py random goal=300
simulate five.toml optimal hold:300
simulate long.toml optimal pencil --games 1000000
simulate eight.toml players=5
simulate loop.py optimal hold:18 target=30
tournament five.toml optimal max-points hold:300 target=2000
tournament eight.toml optimal max-points hold:300 players=4
sweep five.toml --vary target=1000..3000..500
sweep eight.toml hold:N optimal --vary N=200..400..100
ask five.toml turns target=2000
ask bets.py total goal=100
ask loop.py moves
tune five.toml score=0,0..1000 target=2000 --for 0.5
tune bets.py goal=50..150 --for 0.3
explain five.toml target=2000
explain quarter.toml
explain bets.py goal=100
report five.toml target=2000
report eight.toml
report loop.py target=30
learn five.toml players=3 --rounds 2
learn eight.toml players=6 --rounds 5
play five.toml random optimal
play eight.toml players=8 random
review five.toml random optimal
review eight.toml players=8 random
cache
""".strip().splitlines()
WARM_UPS = (
    "report marbles target=300 -o {}/report.html",
    "explain marbles target=300 players=3",
    "solve zilch target=300",
    "learn pig players=3 target=5 --rounds 1",
    "evaluate threes optimal",
)


def call(line):
    """Do in Python what a command does."""
    command, *flags = line.split(" --")
    verb, game, *rest = [*command.split(), None][: max(len(command.split()), 2)]
    strategies, words = seated(rest)
    options = {name: value for name, _, value in (flag.partition(" ") for flag in flags) if value}
    if "vary" in options:
        options["vary"] = dict([options["vary"].split("=")])
    if "for" in options:
        options["for_"] = options.pop("for")
    if verb == "table":
        rules = {name: words.pop(name) for name in words.keys() & {"target", "goal"}}
        return sum(1 for _ in oddsmith.solve(game, **rules).table(**words))
    calls = {
        "games": oddsmith.game_names,
        "rules": lambda: oddsmith.load(game, **words).sentences(),
        "advise": lambda: oddsmith.solve(game, **words).advise(),
        "ask": lambda: oddsmith.ask(game, *strategies, **words),
        "report": lambda: oddsmith.report(game, options.pop("output"), **words),
    }
    if verb in calls:
        return str(calls[verb]())
    return str(getattr(oddsmith, verb)(game, *[strategies] * bool(strategies), **words | options))


def timed_calls(line):
    """Return the cost of a call in a new process, and of the same call again."""
    printed = subprocess.check_output(
        [sys.executable, __file__, "--call", line], stderr=subprocess.DEVNULL
    )
    return [Cost(*each) for each in json.loads(printed)]


def measure(job, folder):
    verb, _, rest = job.partition(" ")
    line = job + {"report": f" --output {folder}/report.html", "play": " --seed 1"}.get(verb, "")
    if verb == "review":
        whole_process(f"play {rest} --seed 1 --record {folder}/game.json")
        line = f"review {folder}/game.json"
    os.environ["ODDSMITH_CACHE"] = f"{folder}/command"
    costs = [whole_process(line), whole_process(line)]
    os.environ["ODDSMITH_CACHE"] = f"{folder}/call"
    if verb not in ("play", "cache"):  # they have no call
        costs += timed_calls(line)
    cells = [
        f"{cost.seconds:.2g}" if cost.seconds < 10 else f"{cost.seconds:.0f}" for cost in costs
    ]
    cells = [*cells, "", ""][:4]
    print(
        f"| `{job}` | {' | '.join(cells)} | {max(cost.megabytes for cost in costs):,.0f} |",
        flush=True,
    )


def goals(folder):
    """Time a report from an empty cache, and a table and a simulation of solved games."""
    print("\n| job | measured | goal | peak MB |\n" + "| --- " * 4 + "|")

    def show(job, measured, goal, cost):
        print(f"| `{job}` | {measured} | {goal} | {cost.megabytes:,.0f} |", flush=True)

    job, file = "table five.toml --csv", Path(folder, "table.csv")
    whole_process("solve five.toml")
    with file.open("w") as output:
        cost = whole_process(job, output)
    with file.open() as lines:
        rows = sum(1 for _ in lines) - 1
    show(job, f"{rows / cost.seconds:,.0f} rows a second", "1,000,000", cost)

    cost = whole_process(f"report marbles -o {folder}/report.html")
    show("report marbles", f"{cost.seconds:.1f} s", "30 s", cost)

    job = "simulate long.toml optimal pencil --games 1000000"
    whole_process("solve long.toml")
    cost = whole_process(job)
    show(job, f"{cost.seconds:.1f} s", "5 s", cost)


def main(verbs):
    os.chdir(Path(__file__).with_name("untuned"))
    print("| job | command, cold | warm | call, cold | warm | peak MB |\n" + "| --- " * 6 + "|")
    for job in (*WARM_UPS, *(job for job in JOBS if job.split()[0] in verbs or not verbs)):
        with tempfile.TemporaryDirectory() as folder:
            os.environ["ODDSMITH_CACHE"] = os.environ["ODDSMITH_DATA"] = folder
            if job in WARM_UPS:
                whole_process(job.format(folder))
            else:
                measure(job, folder)
    if "goals" in verbs or not verbs:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["ODDSMITH_CACHE"] = os.environ["ODDSMITH_DATA"] = folder
            goals(folder)
    if "serve" in verbs or not verbs:
        web.measure()


if __name__ == "__main__":
    if sys.argv[1:2] == ["--call"]:
        _ = oddsmith.solve  # a call's time leaves out importing the library, but not Numba
        costs = []
        for _ in range(2):
            started = time.perf_counter()
            call(sys.argv[2])
            costs.append((time.perf_counter() - started, peak_megabytes()))
        print(json.dumps(costs))
    else:
        main(sys.argv[1:])
