"""The best play of a game with secrets, asked about by what the mover has seen."""

from collections import Counter
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cache, cached_property
from itertools import islice
from math import isclose, isinf
from typing import Any, NamedTuple

import numpy as np

from oddsmith.graph.aims import Aim, with_goal
from oddsmith.graph.columns import Column
from oddsmith.graph.explore import Search
from oddsmith.graph.graph import MOST_POSITIONS, Graph, Numbers
from oddsmith.graph.interpreter import GameMove, Interpreter
from oddsmith.graph.schema import Schema
from oddsmith.graph.scoring import Scoring, objective_of
from oddsmith.graph.secrets.decisions import BestPlay, Choice, Decisions
from oddsmith.graph.secrets.histories import NOTHING, Histories
from oddsmith.graph.secrets.sight import Sight, after_word, sight_of
from oddsmith.graph.secrets.views import MOVER, columns_seen, places_of, who_sees_what, words_of
from oddsmith.model.errors import BadInput
from oddsmith.model.mixing import Mix, Mixing
from oddsmith.model.rules import Bounds, Caveats, Number, Options, Row
from oddsmith.model.text import listed, wrapped

_MOST_POSITIONS = 2_000_000  # with nothing hidden
_SHOWN = 4  # histories, in an error


class Situation(NamedTuple):
    """One in which the mover has a choice, with how to reach it."""

    number: int
    state: int
    node: int


class SecretOptimum(Mixing):
    """It meets the `Optimum` protocol. The whole game is solved, whatever is asked about."""

    def __init__(self, schema: Schema, options: Options, aim: Aim | None) -> None:
        self._schema, self._options, self._aim = schema, options, aim
        self.objective = aim.objective if aim else objective_of(schema)
        self._columns = columns_seen(schema, MOVER)
        self._situation, self._choice = (
            cache(self._find),
            cache(lambda state: self.best.choice(state)),
        )

    @cached_property
    def _graph(self) -> tuple[Graph, bool]:
        """The game with nothing hidden, and whether some moves would pass a limit."""
        schema, options = self._schema, self._options
        most = min(options.max_positions or _MOST_POSITIONS, MOST_POSITIONS)
        search = Search(Interpreter(schema), schema.first_position(), most, options.progress)
        graph = search.graph(options.compile)
        is_limited = graph.withdraw_moves_past_limits()
        if not any(map(graph.is_offered, graph.moves(0))):
            raise schema.fault(
                "Whatever is played, a field could pass its limit. End the game on reaching it."
            )
        return graph, is_limited

    @property
    def is_limited(self) -> bool:
        """Whether some moves are not offered, since a field could pass its limit."""
        return self._graph[1]

    @cached_property
    def decisions(self) -> Decisions:
        """The game from one decision to the next."""
        graph, scoring = self._graph[0], Scoring.of(self._schema)
        if self._aim and self._aim.goal is not None:
            graph, scoring = with_goal(graph, 0, self._aim, self._options).graph, Scoring(1)
        return Decisions(self._schema, graph, scoring)

    @cached_property
    def best(self) -> BestPlay:
        """The solved game."""
        if self._schema.players == 1:
            from oddsmith.graph.secrets.beliefs import Beliefs

            return Beliefs(self.decisions, self._options, self._aim)
        from oddsmith.graph.secrets.equilibrium import Equilibrium  # SciPy is slow to import

        return Equilibrium(self.decisions, self._options)

    @cached_property
    def _histories(self) -> Histories:
        return Histories(self.best)

    def _find(self, sight: Sight) -> Situation:
        best, graph = self.best, self.decisions.graph
        if sight.path is not None:
            state = node = 0
            for move, position, turned in sight.path:
                moves, later = self.decisions.moves(node), graph.find(position)
                if move not in moves or later is None:
                    raise BadInput(f"'{move}' is outside what was solved, so it has no value.")
                state, node = best.following(state, node, moves.index(move))[later, turned], later
            return Situation(best.situation(state), state, node)
        states, nodes = best.examples()
        numbers = self._matching(sight)
        if not len(numbers):
            raise BadInput(
                f"No decision of this game has {sight.words}. `oddsmith table` lists those that do."
            )
        if sight.after is None:
            numbers = self._as_at_the_start(numbers)
        elif len(numbers) > 1:  # the words may fit several, and be just how one of them is told
            told = [n for n in numbers if self._all_histories[n].split() == sight.after.split()]
            numbers = np.array(told) if told else numbers
        for column in self._columns:
            if np.ptp(graph.positions[nodes[numbers]][:, places_of(column)], axis=0).any():
                raise BadInput(
                    f"The mover also sees {column.name}. Say what it is, as {column.name}=..."
                )
        first, *others = numbers.tolist()
        if not all(
            _are_alike(self._choice(states[first]), self._choice(states[n])) for n in others
        ):
            raise self._ambiguous(set(numbers.tolist()), nodes[first])
        return Situation(first, int(states[first]), int(nodes[first]))

    def _matching(self, sight: Sight) -> Numbers:
        """Return the situations that fit what is given."""
        nodes, decisions = self.best.examples()[1], self.decisions
        fits = decisions.is_decision[nodes]
        for place, entry in sight.entries:
            fits &= decisions.graph.positions[nodes, place] == entry
        if sight.after is not None:
            fits &= np.isin(np.arange(len(nodes)), list(self._histories.followed(sight.after)))
        return np.flatnonzero(fits)

    def _as_at_the_start(self, numbers: Numbers) -> Numbers:
        """Keep the situations whose other fields are as at the start, if there are any."""
        positions, nodes = self.decisions.graph.positions, self.best.examples()[1]
        openings = positions[[case.node for case in self._histories.openings()]]
        for places in map(places_of, self._columns):
            fits = (positions[nodes[numbers]][:, places] == openings[0, places]).all(axis=1)
            if fits.any() and (openings[:, places] == openings[0, places]).all():
                numbers = numbers[fits]
        return numbers

    def _ambiguous(self, numbers: set[int], node: int) -> BadInput:
        histories = (words for number, words in self._histories.shortest() if number in numbers)
        ways = [
            f'{after_word(self._schema)}="{words}"'
            for words in islice(histories, min(_SHOWN, len(numbers)))
        ]
        return BadInput(
            f"The game can come to {self.decisions.describe(node)} in {len(numbers):,} ways, which "
            f"tell the mover different things. Say what came before, as in {listed(ways, 'or')}."
        )

    def moves(self, position: Sight) -> list[GameMove]:
        """Return the moves offered, those that are made most often first."""
        mix = self.mix(position)
        return sorted(mix, key=lambda move: -mix[move])

    def mix(self, position: Sight) -> dict[GameMove, Number]:
        """Return how often the best play makes each move."""
        _, state, node = self._situation(position)
        return dict(zip(self.decisions.moves(node), self._choice(state).chances, strict=True))

    def bounds(self, position: Sight, move: GameMove) -> Bounds:
        """Return the value of making a legal move, for all that the mover can infer."""
        _, state, node = self._situation(position)
        choice = self._choice(state)
        value = choice.values[self.decisions.moves(node).index(move)]
        return (
            Bounds(value, value)
            if isinstance(value, Fraction) or isinf(value)
            else Bounds.around(value, choice.error)
        )

    def chances(self, position: Sight, move: GameMove) -> tuple[Number, ...]:
        """Return what a legal move is worth to each seat, as the mover sees it."""
        value = self.bounds(position, move).value
        return (value, self.objective.of_other(value))[: self._schema.players]

    def next_out(self, position: Sight, move: GameMove) -> None:
        """Going out is a matter for races."""

    def gain(self, position: Sight, move: GameMove) -> None:
        """Only a race has a pot."""

    def not_offered(self, position: Sight) -> list[str]:
        """A class gives no reasons for its moves."""
        return []

    def long_run(self) -> None:
        """A class is played once."""

    def caveats(self, position: Sight, value: Number) -> Caveats:
        """Return the best play in words, what the players see, and what makes it inexact."""
        schema, (_, state, node) = self._schema, self._situation(position)
        facts: dict[str, Any] = {
            "fields": [column.name for column in self._columns],
            "secrets": [column.name for column in schema.columns if column.is_secret],
        }
        lines = [who_sees_what(schema)]
        if self.decisions.is_decision[node]:
            facts["seen"] = self._fields(node)
            shown = [column for column in self._columns if not column.is_secret]
            lines.insert(0, self._sentence(state, node, "", shown))
        if self._choice(state).is_guess:
            lines.append(
                "The other player's best play never comes here, so these values take their moves "
                "to tell nothing. The mix is still safe."
            )
        lines += [
            "Approximate: moves that could pass a field's limit are not offered."
        ] * self.is_limited
        return Caveats(self.is_limited, not self.is_limited, facts, list(map(wrapped, lines)))

    def sentences(self, numbers: set[int]) -> list[str]:
        """Return the best play in some situations, each told by its history."""
        (states, nodes), found = self.best.examples(), list[tuple[list[int], str]]()
        own = [column for column in self._columns if column.is_secret]
        for number, history in self._histories.shortest():
            if number in numbers:
                state, node = states[number], nodes[number]
                after = (
                    f"after {history.replace('; ', ' and ')}"
                    if history != NOTHING
                    else "at the start"
                )
                position = self.decisions.graph.position(node)
                found.append(
                    ([position[c.start] for c in own], self._sentence(state, node, after, []))
                )
            if len(found) == len(numbers):
                break
        return [sentence for _, sentence in sorted(found, key=lambda pair: pair[0])]

    def _sentence(self, state: int, node: int, after: str, shown: list[Column]) -> str:
        """Return the best play as a person would say it: `With a jack and pot=2, check.`"""
        position, seen = self.decisions.graph.position(node), list[str]()
        for column in (column for column in self._columns if column.is_secret):
            nodes = self.best.examples()[1]
            entries = self.decisions.graph.positions[
                nodes[self.decisions.is_decision[nodes]], column.start
            ]
            if np.ptp(entries):  # or else it is only where a simultaneous move is kept
                value = column.value(position)
                is_word = isinstance(value, str) and not seen
                seen.append(
                    f"{'an' if value[:1] in 'aeiou' else 'a'} {value}"
                    if is_word
                    else words_of([column], position)
                )
        seen += filter(None, [words_of(shown, position)])
        parts = [f"with {listed(seen)}"] if seen else []
        text = ", ".join([*parts, *filter(None, [after]), self._mix(state, node)])
        return f"{text[0].upper()}{text[1:]}."

    def _mix(self, state: int, node: int) -> Mix:
        return Mix(dict(zip(self.decisions.moves(node), self._choice(state).chances, strict=True)))

    def _fields(self, node: int) -> dict[str, Any]:
        position = self.decisions.graph.position(node)
        return {column.name: column.value(position) for column in self._columns}

    def rows(self, start: Sight, fields: Mapping[str, Any]) -> Iterator[tuple[Row, float]]:
        """Yield the situations that have these fields, each with its history if that matters."""
        states, nodes = self.best.examples()
        numbers, positions = (
            self._matching(sight_of(self._schema, fields)),
            self.decisions.graph.positions,
        )
        keys = [place for column in self._columns for place in places_of(column)]
        numbers = numbers[np.lexsort([numbers, *positions[nodes[numbers]][:, keys[::-1]].T])]
        histories = self._telling_histories()
        for number in numbers.tolist():
            state, node = int(states[number]), int(nodes[number])
            choice, seen = self._choice(state), self._fields(node)
            if histories:
                seen[after_word(self._schema)] = histories[number]
            value = sum(c * v for c, v in zip(choice.chances, choice.values, strict=True) if c)
            yield Row(seen, self._mix(state, node), value), choice.error

    def _telling_histories(self) -> dict[int, str]:
        """Return each situation's history, unless the fields alone tell them all apart."""
        nodes = self.best.examples()[1]
        views = Counter(
            self.decisions.views[MOVER, nodes[self.decisions.is_decision[nodes]]].tolist()
        )
        return self._all_histories if max(views.values(), default=0) > 1 else {}

    @cached_property
    def _all_histories(self) -> dict[int, str]:
        return dict(self._histories.shortest())


def _are_alike(first: Choice, second: Choice) -> bool:
    pairs = zip([*first.chances, *first.values], [*second.chances, *second.values], strict=False)
    return all(isclose(one, other, rel_tol=1e-9, abs_tol=1e-9) for one, other in pairs)
