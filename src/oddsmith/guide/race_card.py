"""The card of a race, which is tuned and evaluated once and then kept in the cache."""

import re
from pathlib import Path

import numpy as np

from oddsmith.guide import race_words
from oddsmith.guide.explanation import CARD, Written
from oddsmith.kernels.compiling import version_of
from oddsmith.model.advice import is_approximate
from oddsmith.model.errors import TooLarge
from oddsmith.model.match import OPTIMAL, Player
from oddsmith.model.rules import Bounds, Options
from oddsmith.model.solution import Solution
from oddsmith.race import play, solve
from oddsmith.race.play.card import Card
from oddsmith.race.race import Race
from oddsmith.race.solve.optimum import usual_objective
from oddsmith.store.archive import Arrays
from oddsmith.store.cache import Cached, key_of

_SOURCES = "crowd_card.py", "race_card.py", "race_words.py", "trials.py", "tuning.py"
_NOTE = "Amounts go by the dice that you would roll next; hot dice are all the dice."
_THEY = '"They" is whoever leads among the others.'
_ANY_DICE = "It is one card for every seat, whichever dice are rolled there."
_OVERRULES = "A later line overrules an earlier one."


def usual_lines(race: Race) -> int:
    """Return how long a card is unless a length is asked for."""
    if race.piggyback != "off" and race.dice > 1:
        return 20
    return 15 if race_words.has_keeps(race) else 5


def race_card(race: Race, most_lines: int | None, options: Options) -> Written:
    """Return the card of a race."""
    most_lines = most_lines or usual_lines(race)
    version = play.version() + solve.version() + version_of(map(Path(__file__).with_name, _SOURCES))
    key = key_of(
        version,
        CARD,
        race.tables,
        race.terms,
        race.players,
        race.scorer.unit,
        most_lines,
        _judge(race, options),
    )
    length = f"over {race.rounds:,} rounds" if race.rounds else f"to {race.target:,}"
    cached = Cached(
        key,
        f"{race.name} {length} (card)",
        lambda: _tuned(race, most_lines, options),
        options.progress,
        options.cache,
    )
    rows, values, best, error = cached.look_up(
        lambda tables: [tables[name].copy() for name in ("rows", "values", "best", "error")]
    )
    lines = race_words.lines(race, rows)
    notes = {
        _NOTE: race.dice > 1,
        _OVERRULES: len(lines) > 1,
        _THEY: race.players > 2 and re.search(r"\bthe(y|m|ir)\b", str(lines)),
        _ANY_DICE: race.players > 1 and race.player,
    }
    return Written(
        lines,
        Card(rows),
        values.tolist(),
        best.tolist(),
        usual_objective(race, race.players),
        race.players > 2 or is_approximate(Bounds.around(values[0], error.item())),
        " ".join(note for note, applies in notes.items() if applies),
        error.item(),
    )


def _judge(race: Race, options: Options) -> str | None:
    """Return the key of what a crowd's card is tuned by, which learning or a solve can change."""
    if race.players <= 2:
        return None
    from oddsmith.race.solve.crowd.sources import Sources  # it imports Numba

    return Sources(race, options).best.key


def _tuned(race: Race, most_lines: int, options: Options) -> Arrays:
    from oddsmith.guide import crowd_card  # these import Numba
    from oddsmith.guide.tuning import Tuner
    from oddsmith.race.play.context import MatchContext
    from oddsmith.race.play.match import RaceMatch

    start, context = race.position({}), MatchContext(race, options)
    if race.players > 2:
        return crowd_card.sampled_values(context, crowd_card.CrowdTuner(context, most_lines).run())
    solution = Solution(race, None, start, options)
    best, rows = solution.values, Tuner(context, most_lines).run()
    players = [Player(CARD, Card(rows)), Player(OPTIMAL, OPTIMAL)][: race.players]
    may_sample = (race.rounds or race.terms.far_lead) and race.players == 2
    # Where scores can fall, every pair of them differs, and to compute them all takes minutes.
    if may_sample and (solution.approximate or context.plain_score is None):
        return crowd_card.sampled_values(context, rows)
    try:
        computed = RaceMatch(context, players, start).compute()
        second = computed.moving_second
        if race.terms.has_seats and race.players == 2:  # the seats differ, so each takes a pass
            second = RaceMatch(context, players[::-1], start).compute().values[1]
    except TooLarge:
        if not may_sample:
            raise
        return crowd_card.sampled_values(context, rows)
    values = [computed.values[0], second][: race.players]
    return {
        "rows": rows,
        "values": np.array(values),
        "best": np.array(best),
        "error": np.array(computed.error),
    }
