"""Measure cards and reports: `python benchmarks/cards.py`.

Each first `explain` starts from an empty cache, so it includes the solve. Kernels are compiled.
"""

import os
import re
import tempfile
from pathlib import Path

from timing import whole_process

import oddsmith
from oddsmith.model.text import columns

GAMES = [
    "marbles",
    "farkle",
    "pig",
    "ten-thousand",
    "kingdom-come",
    "zilch",
    "farkle points.5=25",
    "zombie-dice",
    "cash-king",
]
REPORTED = "marbles", "farkle", "pig", "cash-king"
WARM_UPS = "marbles target=1000", "zilch target=3000 dice=4", "pig target=20"


def described(card):
    text = " ".join(card.lines)
    value = f"{card.value:.2%}" if card.objective == "win" else f"{card.value:,.3f}"
    margin = f" ± {card.margin:.2%}" if card.approximate else ""
    return value + margin, f"{len(re.findall(r'[0-9][0-9,]*', text))}, {len(text.split())}"


def measured(game):
    name, *rules = game.split()
    rules = dict(rule.split("=") for rule in rules)
    with tempfile.TemporaryDirectory() as os.environ["ODDSMITH_CACHE"]:
        solve = whole_process(f"solve {game} --no-cache")
        first, again = (whole_process(f"explain {game}") for _ in range(2))
        report = ""
        if game in REPORTED:
            file = Path(os.environ["ODDSMITH_CACHE"]) / "report.html"
            report = f"{whole_process(f'report {game} -o {file}')[0]:.1f}"
        whole_process(f"explain {game} --size pocket")
        cards = [oddsmith.explain(name, size=size, **rules) for size in ("box-lid", "pocket")]
    times = f"{first[0]:.1f}", f"{again[0]:.1f}", report
    return game, *described(cards[0]), *described(cards[1]), *times, f"{first[1] / solve[1]:.2f}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["ODDSMITH_CACHE"]:
        for game in WARM_UPS:
            whole_process(f"explain {game}")
    sizes = "numbers, words"
    heads = "game", "box lid", sizes, "pocket", sizes, "first, s", "again, s", "report, s", "memory"
    print(columns([heads, *map(measured, GAMES)], "<" + ">" * 8))
