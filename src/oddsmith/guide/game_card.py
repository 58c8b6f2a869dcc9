"""The card of a `Game`: a few rules or a table, fitted to its solution and then evaluated.

A card that loses nothing anywhere is sought first. Failing that, rules or rows are added by how
much they save, with each position weighed by how often it comes up times what a wrong move costs
there. A game with no short description gets the best card found, and its true cost.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, product
from statistics import fmean
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from oddsmith.graph.class_rules import ClassRules
from oddsmith.graph.interpreter import GameMove, Interpreter
from oddsmith.graph.matches.computing import GameContext
from oddsmith.graph.matches.match import GameMatch
from oddsmith.graph.schema import DECISION
from oddsmith.guide.class_words import ClassWording
from oddsmith.guide.explanation import CARD, Habit, Written
from oddsmith.guide.features import features_of
from oddsmith.guide.layout import BOX_LID, POCKET, Budget, CardSection, Size, lines_of, size_of
from oddsmith.guide.rule_lists import Fitter, ListedRule, Numbers
from oddsmith.guide.terms import RuleList, actions_of
from oddsmith.guide.threshold_tables import threshold_tables
from oddsmith.model.errors import NoAnswer, TooLarge
from oddsmith.model.match import OPTIMAL, RANDOM, Player

_MOST_POSITIONS = 12_000  # that rules are fitted to; of more, a sample by how often they come up
_MOST_CELLS = 600_000  # of those positions' moves
_A_WORD = 1e-3  # of what a plain habit loses: what a word must save, unless nothing is then lost
_UNSEEN = 1e-3, 1e-5, 1e-7  # in each fit: the share of the weight that all positions get alike
_LIST_EFFORT = 2.0  # beside a table, in which only one row is read
_IN_ORDER = "The first line that applies decides."
_SKIP = "Skip a line whose move you cannot make."
_EQUALS = "Of moves that fit equally, make the first listed."
_PERFECT = Player(OPTIMAL, OPTIMAL)


class Draft(NamedTuple):
    """A card that has not been evaluated."""

    blocks: list[CardSection]
    how: RuleList
    loss: float  # in the games that it was fitted to
    note: str = ""
    effort: float = 1.0  # of reading one of its words


def game_card(context: GameContext, budget: Budget) -> Written:
    """Return the best card that a few fits find, each to the games of the one before."""
    rules = context.rules
    start = context.rules.position({})
    best = GameMatch(context, [_PERFECT] * rules.players, start)
    full = context.optimum.solutions.whole_graph(start)
    try:
        best_values = list(map(float, best.compute().values))
    except NoAnswer:
        raise NoAnswer(
            f"The best play of {rules.name} never ends, so there is no card for it. "
            "solve and advise still give its value."
        ) from None
    blocks = [CardSection("There is nothing to decide.")]
    perfect = Written(blocks, OPTIMAL, best_values, best_values, best.objective, full.is_limited)
    has_choice = (
        (full.graph.positions[:, 0] == DECISION)
        & (np.diff(full.graph.move_starts) > 1)
        & full.reached
    )
    if not has_choice.any():
        return perfect

    sign = -1 if best.objective.minimize else 1
    scale = max(map(abs, best_values))
    visits = best.computing.visits_by_node()
    is_strict = False
    problem = Exception()
    if rules.players > 1:  # a card must serve against poor play too, which leads elsewhere
        with suppress(NoAnswer, TooLarge):
            visits = (visits + _visits(_matches(context, _PERFECT, Player(RANDOM, RANDOM)))) / 2
    found = list[tuple[Written, CardFitter]]()
    for fit, unseen in enumerate(_UNSEEN):
        context.options.progress("Writing the card", fit / len(_UNSEEN))
        weights = (visits + unseen * visits[has_choice].sum() / has_choice.sum()) * has_choice
        writer = CardFitter(rules, best, weights, is_strict)
        draft = writer.best(budget)
        try:
            matches, values = _evaluated(context, draft.how)
        except (NoAnswer, TooLarge) as error:  # among equal moves, it took those that go nowhere
            is_strict = True
            problem = error
            continue
        written = perfect._replace(blocks=draft.blocks, how=draft.how, values=values)
        found.append((written._replace(note=draft.note, has_flaws=draft.loss > 0), writer))
        if sign * (fmean(best_values) - fmean(values)) < 1e-9 * max(scale, 1):
            break
        visits = (visits + _visits(matches)) / 2
    if not found:
        raise NoAnswer(
            f"No short strategy was found that can be valued. Allow more lines. {problem}"
        )

    written, writer = max(found, key=lambda pair: sign * fmean(pair[0].values))
    if len(written.how.rules) > 2 and budget.size.lines > 1 and (habit := writer.habit()):
        with suppress(NoAnswer, TooLarge):
            written = _beside(written, habit, _evaluated(context, habit.how)[1])
    return written._replace(example=writer.example(written.how))


def _beside(written: Written, habit: Draft, values: list[float]) -> Written:
    """Return a card beside a habit with some values, or else that habit, if it does as well."""
    gain = fmean(written.values) - fmean(values)
    if (-gain if written.objective.minimize else gain) <= 0:
        return written._replace(
            blocks=habit.blocks, how=habit.how, values=values, note="", has_flaws=True
        )
    words = ", ".join(line[0].lower() + line[1:-1] for line in lines_of(habit.blocks))
    return written._replace(habit=Habit(words, None, fmean(values), 0.0))


def _matches(context: GameContext, one: Player, others: Player) -> list[GameMatch]:
    """Return a match with one strategy in each seat in turn."""
    seats = range(context.rules.players)
    start = context.rules.position({})
    return [
        GameMatch(context, [one if n == seat else others for n in seats], start) for seat in seats
    ]


def _visits(matches: list[GameMatch]) -> Numbers:
    return np.asarray(sum(match.computing.visits_by_node() for match in matches) / len(matches))


def _evaluated(context: GameContext, card: RuleList) -> tuple[list[GameMatch], list[float]]:
    """Return a card's match against the best play in each seat, and its value there."""
    matches = _matches(context, Player(CARD, card), _PERFECT)
    return matches, [float(match.compute().values[seat]) for seat, match in enumerate(matches)]


class CardFitter:
    """Fits cards to the positions with `visits`.

    If `is_strict`, only the solver's own move is free.
    """

    def __init__(
        self, rules: ClassRules, best: GameMatch, visits: Numbers, is_strict: bool
    ) -> None:
        graph = best.computing.graph
        self._schema = rules.schema
        nodes = np.flatnonzero(visits)
        widths = np.diff(graph.move_starts)
        weights = visits[nodes]
        room = int(min(_MOST_POSITIONS, _MOST_CELLS / widths[nodes].mean()))
        self._is_whole = len(nodes) <= room
        if not self._is_whole:
            marks = (np.arange(room) + 0.5) / room * weights.sum()
            places, times = np.unique(np.searchsorted(weights.cumsum(), marks), return_counts=True)
            nodes = nodes[places]
            weights = times * weights.sum() / room
        self._weights = weights / rules.players

        self._positions = list(map(graph.position, nodes.tolist()))
        self._legal = list(map(Interpreter(rules.schema).moves, self._positions))
        costs = best.computing.costs(nodes, is_strict)
        often_best = Counter[GameMove]()
        for moves, cost, weight in zip(self._legal, costs, weights / weights.sum(), strict=True):
            free = (move for move, lost in zip(moves, cost, strict=True) if not lost)
            often_best.update(dict.fromkeys(free, int(weight * 10**9) + 1))
        every_move = list(dict.fromkeys(chain.from_iterable(self._legal)))
        self._actions = actions_of(every_move, often_best)
        self._costs = np.array(list(map(self._cost_by_action, self._legal, costs)))

        self._features, self._plain = features_of(rules.schema)
        games = map(self._game, range(len(nodes)))
        self._table = np.array([[each.of(game) for each in self._features] for game in games], int)
        self._fitter = Fitter(self._table, self._plain, self._costs, self._weights)
        self._wording = ClassWording(self._features, self._actions)

    def _game(self, number: int) -> SimpleNamespace:
        return SimpleNamespace(**self._schema.fields(self._positions[number]))

    def _cost_by_action(self, moves: list[GameMove], costs: Numbers) -> list[float]:
        chosen = (action.among(moves) for action in self._actions)
        return [costs[moves.index(move)] if move else np.nan for move in chosen]

    def best(self, budget: Budget) -> Draft:
        """Return the shortest card that loses nothing, or else the best for its length."""
        size = budget.size
        price = 0.0
        if budget in (BOX_LID, POCKET):  # a number of lines is filled while that gains anything
            price = _A_WORD * self._fitter.loss(self._fitter.one_test())

        def fits(rules: list[ListedRule]) -> bool:
            return size.holds(size_of(self._wording.rules(rules, size.lines)))

        listed = self._listed(self._fitter.fit(fits, 10 * price), size.lines)
        drafts = [listed, *self._tables(size)]

        def cost(draft: Draft) -> tuple[bool, float, float]:
            words = size_of(draft.blocks).words * draft.effort
            return draft.loss > 0 or not self._is_whole, draft.loss + price * words, words

        return min(drafts, key=cost)

    def _listed(self, rules: list[ListedRule], most_lines: int) -> Draft:
        if self._is_whole:
            rules = self._fitter.tidied(rules)
        is_loose = any(self._actions[rule.action].way for rule in rules)
        notes = []
        if self._fitter.overlap(rules):
            notes.append(_IN_ORDER)
        if self._fitter.skips(rules):
            notes.append(_SKIP)
        if is_loose:
            notes.append(_EQUALS)
        return self._draft(self._wording.rules(rules, most_lines), rules)._replace(
            note=" ".join(notes), effort=_LIST_EFFORT
        )

    def _draft(self, blocks: list[CardSection], rules: list[ListedRule]) -> Draft:
        return Draft(
            blocks, RuleList(self._features, self._actions, rules), self._fitter.loss(rules)
        )

    def _tables(self, size: Size) -> Iterator[Draft]:
        if len(self._actions) != 2:
            return
        numbers = [n for n, each in enumerate(self._features) if not each.denial]
        counts = {feature.name for feature in self._features if feature.is_count}
        gaps = [n for n in numbers if (gap := self._features[n].gap) and counts.isdisjoint(gap)]
        tested = [n for n in numbers if n < self._plain or n in gaps]
        pairs = list(product(range(self._plain), tested))
        most = min(size.lines - 2, size.numbers // 2)
        for table in threshold_tables(self._table, pairs, self._costs, self._weights, most):
            if self._is_whole:
                values = np.unique(self._table[:, table.banded]).tolist()
                table = table._replace(bands=[band.among(values) for band in table.bands])
            blocks = self._wording.table(table)
            has_minus = table.tested in gaps and any("-" in row.cells[0] for row in blocks[0].rows)
            if size.holds(size_of(blocks)) and not has_minus:
                # People go by a count such as the moves left, and then judge what has come up.
                effort = _LIST_EFFORT if self._features[table.tested].is_count else 1.0
                yield self._draft(blocks, table.rules)._replace(effort=effort)

    def habit(self) -> Draft | None:
        """Return the best rule that tests one field, with what to do otherwise."""
        rules = self._fitter.tidied(self._fitter.one_test())
        if len(rules) != 2:
            return None
        return self._draft(self._wording.rules(rules), rules)

    def example(self, card: RuleList) -> list[str]:
        """Return what a card does in the commonest position for each of its two commonest moves."""
        lines = dict[str, str]()
        for number in np.argsort(-self._weights, kind="stable")[:200].tolist():
            move = card(self._game(number), self._legal[number])
            fields = self._schema.describe(self._positions[number])
            lines.setdefault(move.method.__name__, f"{fields}: {move}." if fields else "")
        return [line for line in lines.values() if line][:2]
