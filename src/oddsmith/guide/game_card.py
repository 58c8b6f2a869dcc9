"""The card of a `Game`: a short list of rules, fitted to its solution and then evaluated."""

from collections import Counter
from itertools import chain
from statistics import fmean
from types import SimpleNamespace

import numpy as np

from oddsmith.graph.interpreter import GameMove, Interpreter
from oddsmith.graph.matches.computing import Venue
from oddsmith.graph.matches.match import GameMatch
from oddsmith.graph.rules import GameRules
from oddsmith.graph.schema import DECISION
from oddsmith.guide.explanation import CARD, Written
from oddsmith.guide.rule_lists import Fitter, Numbers
from oddsmith.guide.terms import RuleList, actions_of, features_of
from oddsmith.model.errors import NoAnswer, TooLarge
from oddsmith.model.match import OPTIMAL, Player

USUAL_LINES = 15
_MOST_POSITIONS = 12_000  # that rules are fitted to; of more, a sample by how often they come up
_MOST_CELLS = 600_000  # of those positions' moves
_FITS = 3
_NOTE = "The first line that applies, and names a legal move, decides."


def game_card(venue: Venue, most_lines: int | None) -> Written:
    """Return the best list of rules that a few fits find, each to the games of the one before."""
    rules, perfect = venue.rules, Player(OPTIMAL, OPTIMAL)
    start, seats = rules.position({}), range(rules.players)
    best = GameMatch(venue, [perfect] * rules.players, start)
    full = venue.optimum.solutions.whole_graph(start)
    try:
        best_values = list(map(float, best.compute().values))
    except NoAnswer:
        raise NoAnswer(
            f"The best play of {rules.name} never ends, so there is no card for it. "
            "solve and advise still give its value."
        ) from None
    sign = -1 if best.objective.minimize else 1
    has_choice = (
        (full.graph.positions[:, 0] == DECISION)
        & (np.diff(full.graph.move_starts) > 1)
        & full.reached
    )
    if not has_choice.any():
        return Written(
            ["There is nothing to decide."],
            OPTIMAL,
            best_values,
            best_values,
            best.objective,
            full.is_limited,
        )

    visits, found, is_strict, problem = (
        best.computing.visits_by_node(),
        list[Written](),
        False,
        Exception(),
    )
    for fit in range(_FITS):
        venue.options.progress("Writing the card", fit / _FITS)
        card = _fitted(
            rules, best, visits * has_choice, has_choice, most_lines or USUAL_LINES, is_strict
        )
        matches = [
            GameMatch(venue, [Player(CARD, card) if n == seat else perfect for n in seats], start)
            for seat in seats
        ]
        try:
            values = [float(match.compute().values[seat]) for seat, match in enumerate(matches)]
        except (NoAnswer, TooLarge) as error:  # among equal moves, it took those that go nowhere
            is_strict, problem = True, error
            continue
        found.append(
            Written(
                card.sentences(),
                card,
                values,
                best_values,
                best.objective,
                full.is_limited,
                _note(card),
            )
        )
        if sign * (fmean(best_values) - fmean(values)) < 1e-9 * max(abs(best_values[0]), 1):
            break
        visits = (
            visits + sum(match.computing.visits_by_node() for match in matches) / len(matches)
        ) / 2
    if not found:
        raise NoAnswer(
            f"No short strategy was found that can be valued. Allow more lines. {problem}"
        )
    return max(found, key=lambda written: sign * fmean(written.values))


def _note(card: RuleList) -> str:
    is_list = len(card.rules) > 1 and not card.bands()
    is_loose = any(card.actions[rule.action].way for rule in card.rules)
    equals = "Of moves that fit equally, make the first listed."
    return f"{_NOTE * is_list} {equals * is_loose}".strip()


def _fitted(
    rules: GameRules,
    best: GameMatch,
    visits: Numbers,
    has_choice: Numbers,
    most_lines: int,
    is_strict: bool,
) -> RuleList:
    """Return rules fitted to some positions. If `is_strict`, only the solver's own move is free."""
    graph, interpreter = best.computing.graph, Interpreter(rules.schema)
    nodes, widths = np.flatnonzero(has_choice), np.diff(graph.move_starts)
    weights = visits[nodes] + visits.sum() / len(nodes) * 1e-3  # so that every position counts
    room = int(min(_MOST_POSITIONS, _MOST_CELLS / widths[nodes].mean()))
    is_whole = len(nodes) <= room
    if not is_whole:
        marks = (np.arange(room) + 0.5) / room * weights.sum()
        places, times = np.unique(np.searchsorted(np.cumsum(weights), marks), return_counts=True)
        nodes, weights = nodes[places], times.astype(float)

    positions = list(map(graph.position, nodes.tolist()))
    legal, by_move = list(map(interpreter.moves, positions)), best.computing.costs(nodes, is_strict)
    often_best = Counter[GameMove]()
    for moves, cost, weight in zip(legal, by_move, weights / weights.sum(), strict=True):
        free = (move for move, lost in zip(moves, cost, strict=True) if not lost)
        often_best.update(dict.fromkeys(free, int(weight * 10**9) + 1))
    actions = actions_of(list(dict.fromkeys(chain.from_iterable(legal))), often_best)
    features, plain = features_of(rules.schema)
    games = (SimpleNamespace(**rules.schema.fields(position)) for position in positions)
    table = np.array([[feature.of(game) for feature in features] for game in games], np.int64)
    costs = np.array(
        [
            [
                cost[moves.index(move)] if (move := action.among(moves)) else np.nan
                for action in actions
            ]
            for moves, cost in zip(legal, by_move, strict=True)
        ]
    )
    fitter = Fitter(table, plain, costs, weights)
    found = RuleList(features, actions, fitter.fit(most_lines))
    if is_whole and not found.bands():
        found.rules = list(map(fitter.tidied, found.rules))
    return found
