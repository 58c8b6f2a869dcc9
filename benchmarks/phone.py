"""Measure advice under Pyodide against the library's: `python benchmarks/phone.py [GAME ...]`.

It needs Node and npm. Times are of the processor, which is not slowed down.
"""

import sys
import tempfile
from pathlib import Path
from random import Random
from statistics import median

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from phone_page import answers, rules_of
from phone_trial import class_questions, difference, in_pyodide, race_questions

from oddsmith.api.playing import Solver
from oddsmith.model.machine import in_bytes
from oddsmith.model.rules import Options
from oddsmith.model.text import columns
from oddsmith.phone.values import export
from oddsmith.race.race import Race

GAMES = "marbles", "farkle", "zilch", "pig", "yahtzee:Yahtzee", "yatzy:Yatzy"
QUESTIONS = {1: 40, 2: 300, 3: 40, 8: 60}  # by the number of players


def measured(game):
    """Yield a row for each number of players."""
    name, *words = game.split()
    changes = dict(word.split("=") for word in words)
    rules, chooser = rules_of(name, changes), Random(0)
    manifest, parts = export(rules, Options(), cards=False)
    by_players = {1: []}
    if isinstance(rules, Race):
        for players, count in QUESTIONS.items():
            by_players[players] = race_questions(rules, tuple(range(players)), chooser, count)
    else:
        by_players[1] = class_questions(rules, chooser, QUESTIONS[1])
    for players, questions in by_players.items():
        expected = answers(Solver(Options()), name, changes, questions)
        choices = [q for q, to in zip(questions, expected, strict=True) if len(to["figures"]) > 1]
        cases = [(name, changes, choices[:1]), (name, changes, questions)]
        with tempfile.TemporaryDirectory() as folder:
            found = in_pyodide(Path(folder), [(manifest, parts)], cases, compiles=True)
        first, later = found["cases"]
        pairs = list(zip(later["answers"], expected, strict=True))
        times = [1000 * answer["seconds"] for answer in first["answers"] + later["answers"]]
        yield [
            game,
            str(players),
            in_bytes(sum(map(len, parts.values()))),
            in_bytes(sum(len(parts[part]) for part in set(first["fetched"]))),
            f"{max(difference(*pair) for pair in pairs):.1e}",
            f"{max(difference(*pair, 'chances') for pair in pairs):.1e}",
            f"{sum(best(one) != best(other) for one, other in pairs)} of {len(pairs)}",
            *(f"{time:.0f}" for time in (times[0], median(times), max(times[1:]))),
            in_bytes(found["memory"]),
        ]


def best(answer):
    return {move for move, (_, cost, _) in answer.get("figures", {}).items() if not cost}


if __name__ == "__main__":
    heads = ["game", "players", "all parts", "for first", "worst figure", "any seat", "other best"]
    rows = [[*heads, "first ms", "median ms", "most ms", "memory"]]
    rows += [row for game in sys.argv[1:] or GAMES for row in measured(game)]
    print(columns(rows, "<" + ">" * 10))
