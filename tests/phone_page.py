"""What is asked of an adviser, under Pyodide and natively. It imports only what a phone has."""

import time
from importlib import import_module

from oddsmith.graph.rules import GameRules
from oddsmith.model.advice import advise
from oddsmith.model.errors import OddsmithError
from oddsmith.race.race import Race
from oddsmith.race.rules.position import RacePosition


def rules_of(game, changes):
    if ":" in game:
        module, name = game.split(":")
        return GameRules(getattr(import_module(f"oddsmith.games.{module}"), name)(**changes))
    return Race.read(game, changes)


def answers(adviser, game, changes, questions):
    """Answer questions, each the rules of the seats, a position, and a machine or else None."""
    rules, found = rules_of(game, changes), []
    for seats, position, machine in questions:
        began = time.process_time()
        try:
            if isinstance(rules, Race):
                answer = _answer(adviser, rules.changed(**seats), RacePosition(*position), machine)
            else:
                answer = _answer(adviser, rules, position, machine)
        except OddsmithError as error:
            answer = {"error": type(error).__name__}
        found.append(answer | {"seconds": time.process_time() - began})
    return found


def _answer(adviser, rules, position, machine):
    if machine:
        return {"move": str(adviser.choose(rules, machine, position))}
    optimum = adviser.optimum(rules)
    advice = advise(rules, optimum, position)
    return {
        "objective": advice.objective.name,
        "approximate": bool(advice.approximate),
        "figures": {str(m.move): [m.value, m.cost, m.next_out or 0] for m in advice},
        "chances": {str(m.move): optimum.chances(position, m.move) for m in advice},
    }
