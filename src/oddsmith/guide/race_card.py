"""The card of a race, which is tuned and valued once and then kept in the cache."""

import json
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from oddsmith.guide.explanation import CARD, Habit, Written
from oddsmith.guide.features import Feature, features_of
from oddsmith.guide.layout import Budget, run_together
from oddsmith.guide.race_words import CardWording
from oddsmith.guide.terms import Action
from oddsmith.kernels.compiling import version_of
from oddsmith.model.advice import is_approximate
from oddsmith.model.errors import NoAnswer
from oddsmith.model.match import Player
from oddsmith.model.rules import Bounds, Options
from oddsmith.race import play, solve
from oddsmith.race.play.card import Card, Grid, Keeping, Moving
from oddsmith.race.race import Race
from oddsmith.race.rules.turn_rules import TurnRules
from oddsmith.race.solve.optimum import usual_objective
from oddsmith.store.archive import Arrays
from oddsmith.store.cache import Cached, key_of


def race_card(race: Race, budget: Budget, options: Options) -> Written:
    """Return the card of a race."""
    version = play.version() + solve.version() + version_of(Path(__file__).parent.glob("*.py"))
    key = key_of(
        version, CARD, race.tables, race.terms, _words(race), budget, _judge(race, options)
    )
    length = f"over {race.rounds:,} rounds" if race.rounds else f"to {race.target:,}"
    cached = Cached(
        key,
        f"{race.name} {length} ({budget.name} card)",
        lambda: _tuned(race, budget, options),
        options.progress,
        options.cache,
    )
    found = cached.look_up(lambda tables: json.loads(tables["card"].copy().tobytes()))
    card = _read(race, found["grids"], found["hand"])
    wording = CardWording(race)
    values, margin, is_sampled = found["value"]
    return Written(
        blocks=run_together(wording.blocks(card), budget.size.lines),
        how=card,
        values=values,
        best_values=found["best"],
        objective=usual_objective(race, race.players),
        approximate=is_approximate(Bounds.around(values[0], margin)),
        note=wording.note(card),
        margin=margin,
        example=found["example"],
        habit=found["habit"] and Habit(*found["habit"]),
        is_sampled=is_sampled,
    )


def _words(race: Race) -> object:
    """Return all that a card may name, of which the table of a turn says nothing."""
    if not isinstance(race, TurnRules):
        return race.changed(name="").settings()
    turn = race.turn
    decisions = [(turn.position(at), list(map(str, turn.moves(at)))) for at in turn.options]
    return race.players, race.unit, [each.name for each in features_of(turn.schema)[0]], decisions


def _judge(race: Race, options: Options) -> str | None:
    """Return the key of what a crowd's card is tuned by, which learning or a solve can change."""
    if race.players <= 2:
        return None
    from oddsmith.race.solve.crowd.sources import Sources  # it imports Numba

    return Sources(race, options).best.key


def _tuned(race: Race, budget: Budget, options: Options) -> Arrays:
    from oddsmith.guide.card_value import Valuer, context_for  # these import Numba
    from oddsmith.guide.tuning import CardTuner
    from oddsmith.guide.worked_turn import WorkedTurn

    context = context_for(race, options)
    valuer = Valuer(context)
    tuner = CardTuner(context, budget.size)
    card = tuner.run()
    name = f"hold:{tuner.habit}"
    habit = None
    with suppress(NoAnswer):  # it may never finish a game
        by_habit = valuer.value(Player(name, name), in_full=False)
        habit = Habit(f"bank at {tuner.habit:,}", name, fmean(by_habit.values), by_habit.margin)
    try:
        value = valuer.value(Player(CARD, card), in_full=True)
    except NoAnswer:
        raise NoAnswer(
            f"No card was found for {race.name} that is sure to finish a game: the best play "
            "avoids scores that a few amounts cannot. Use advise or table instead."
        ) from None
    hand: Any = card.hand
    if isinstance(hand, Moving):
        hand = isinstance(hand.gauge, Feature) and hand.gauge.name, hand.ways
    found = {
        "grids": card.grids,
        "hand": hand,
        "example": WorkedTurn(context, card).lines(),
        "habit": habit,
        "value": value,
        "best": list(map(float, valuer.solution.values)),
    }
    return {"card": np.frombuffer(json.dumps(found).encode(), np.uint8)}


def _read(race: Race, grids: list[Any], hand: list[Any]) -> Card:
    """Return the card that `_tuned` has written down."""
    bank, out, take = map(Grid.from_lists, grids)
    if not isinstance(race, TurnRules):
        return Card(bank, out, take, Keeping.from_lists(hand))
    name, ways = hand
    gauge = next((each for each in features_of(race.turn.schema)[0] if each.name == name), None)
    return Card(bank, out, take, Moving(gauge, tuple((n, Action(*way)) for n, way in ways)))
