"""The distribution of the total in a game such as Yahtzee, which is solved without a graph."""

from math import sqrt

import numpy as np

from oddsmith.graph.fingerprint import fingerprint
from oddsmith.graph.interpreter import Interpreter
from oddsmith.graph.large.lookahead import Values
from oddsmith.graph.large.stored import Unsuited
from oddsmith.graph.large.survey import Survey
from oddsmith.graph.large.turn.route import TurnRoute
from oddsmith.graph.schema import Position, Schema
from oddsmith.model.match import Spread
from oddsmith.model.progress import Progress

_NOTE = "The chance of each total is not computed, since {}. simulate gives them from a sample."


def with_chances(
    spread: Spread, schema: Schema, values: Values, start: Position, progress: Progress
) -> Spread:
    """Return the mean total of the best play with its chances, if those can be had."""
    if schema.players > 1 or not values.turn:
        return spread._replace(notes=[_NOTE.format("the game is too large")])
    from oddsmith.graph.large.turn.totals import totals_of  # it imports Numba

    try:
        survey = Survey(Interpreter(schema), schema.first_position()).play()
        turn = TurnRoute(survey, fingerprint(schema), progress, keeps_gains=True).turn
        number, row = turn.place(start) or (0, ())
        stored = values.stored.whole()
        if stored.packing.pack(row) < 0:
            raise Unsuited("the position was solved as part of another")
        totals, chances = totals_of(turn, stored, turn.arrays.values.item(number), row, progress)
    except Unsuited as reason:
        return spread._replace(notes=[_NOTE.format(reason)])
    totals, which = np.unique(-totals if schema.game.minimize else totals, return_inverse=True)
    chances = np.bincount(which, chances).astype(float)
    return spread._replace(
        sd=sqrt(chances @ (totals - float(spread.mean or 0)) ** 2),
        chances=list(zip(totals[chances > 0].tolist(), chances[chances > 0].tolist(), strict=True)),
        rest=max(1 - float(chances.sum()), 0),
    )
