"""Loading and compiling what advice needs, before a player is waiting for it."""

from contextlib import suppress
from random import Random

from oddsmith.model import advice
from oddsmith.model.errors import BadInput, NoAnswer
from oddsmith.model.rules import Optimum, Rules
from oddsmith.race.race import Race
from oddsmith.web import catalogue

_STEPS = 20


def warm_up(rules: Rules, optimum: Optimum) -> None:
    """Advise the first moves of a game, and a final round, which has kernels of its own."""
    stepper, moment = catalogue.first_moment(rules)
    chooser = Random(0)
    with suppress(BadInput, NoAnswer):  # other positions may still have advice
        if isinstance(rules, Race) and rules.terms.final_round and rules.players > 2:
            mark = rules.target + -rules.target % rules.unit
            scores = (*[0] * (rules.players - 1), mark)
            advice.advise(rules, optimum, rules.position({"score": scores}))
        for _ in range(_STEPS):
            if moment.result:
                break
            if stepper.moves(moment):
                best = advice.advise(rules, optimum, stepper.valued(moment)[0])[0]
                moment = stepper.after(moment, {"move": best.move})
            else:
                moment = stepper.after(moment, stepper.thrown(moment, chooser))
