"""The shipped adviser in real Pyodide, where there is no Numba and integers have 32 bits."""

import shutil
from random import Random

import pytest
from phone_page import answers, rules_of
from phone_trial import class_questions, difference, in_pyodide, race_questions

from oddsmith.api.playing import Solver
from oddsmith.model.rules import Options
from oddsmith.phone.values import export

ESTIMATED = Options(full=False)
STREAK = {"streak.busts": 2, "streak.penalty": 3, "streak.floor": -4}
RACES = [
    ("marbles", {"target": 1200}, ESTIMATED),
    ("ten-thousand", {"target": 600}, ESTIMATED),
    ("pig", {"target": 12}, Options()),
    ("pig", {"target": 20, "piggyback": "anyone", "finish": "exact"}, ESTIMATED),
    ("pig", {"target": 14, "piggyback": "on-board", "opening": 4, **STREAK}, ESTIMATED),
    ("pig", {"target": 10, "final_round": "equal-turns", "tie": "split"}, ESTIMATED),
    ("pig", {"target": 10, "final_round": "repeat"}, ESTIMATED),
    ("pig", {"target": 10, "player.2.weights": [1, 1, 1, 1, 1, 3]}, ESTIMATED),
    ("pig", {"rounds": 2}, ESTIMATED),
]
WITH_CARDS = "pig", {"target": 12}
SEATINGS = {(1,): 4, (0, 1): 20, (1, 0): 4, (0, 1, 2): 6, (4, 3, 2, 1, 0): 4, tuple(range(8)): 2}


class MostPoints(Solver):
    def _solve(self, rules):
        return rules.solve("points", rules.position({}), Options())


@pytest.mark.skipif(not shutil.which("npm"), reason="Pyodide comes by npm, and runs in Node")
@pytest.mark.slow
def test_advice_and_machines_are_those_of_the_library(tmp_path):
    """It is one test since Pyodide takes seconds to start."""
    chooser, exports, cases, advisers = Random(0), [], [], []

    def ask(adviser, game, changes, questions):
        cases.append((game, changes, questions))
        advisers.append(adviser)

    for game, changes, options in RACES:
        race, has_cards = rules_of(game, changes), (game, changes) == WITH_CARDS
        exports.append(export(race, options, has_cards))
        asked = [race_questions(race, seats, chooser, count) for seats, count in SEATINGS.items()]
        if game == "marbles" or has_cards:
            machines = ["card", "card:pocket"] if has_cards else ["pencil", "max-points"]
            asked += [race_questions(race, (0, 1), chooser, 12, each) for each in machines]
        ask(Solver(options), game, changes, [question for some in asked for question in some])
    assert [bool(manifest["full"]) for manifest, _ in exports].count(True) == 1

    house = "marbles", {"target": 1500}
    ask(MostPoints(Options()), *house, race_questions(rules_of(*house), (0, 1, 2), chooser, 6))
    threes = rules_of("threes:Threes", {})
    exports.append(export(threes, Options()))
    ask(Solver(Options()), "threes:Threes", {}, class_questions(threes, chooser, 6))

    found = in_pyodide(tmp_path, exports, cases)
    assert found["memory"] < 200e6
    for adviser, case, shipped in zip(advisers, cases, found["cases"], strict=True):
        pairs = zip(case[2], shipped["answers"], answers(adviser, *case), strict=True)
        for question, answer, expected in pairs:
            where = case[:2], question
            assert difference(answer, expected) < 1e-4, where
            assert difference(answer, expected, "chances") < 1e-4, where
            for fact in ("objective", "approximate"):
                assert answer.get(fact) == expected.get(fact), where
