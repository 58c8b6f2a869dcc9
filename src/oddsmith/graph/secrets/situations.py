"""Finding the situation that a user means, among all that a mover can be in.

A situation, or information set, is all the histories that the mover cannot tell apart.
"""

from collections import Counter
from functools import cache, cached_property
from itertools import islice
from math import isclose
from typing import NamedTuple

import numpy as np

from oddsmith.graph.graph import Numbers
from oddsmith.graph.secrets.decisions import BestPlay, MixedChoice
from oddsmith.graph.secrets.histories import Histories
from oddsmith.graph.secrets.sight import Sight, Step, after_word
from oddsmith.graph.secrets.views import MOVER, columns_seen, places_of
from oddsmith.model.errors import BadInput
from oddsmith.model.text import listed

_SHOWN = 4  # histories, in an error


class InformationSet(NamedTuple):
    """A situation's number, with a state and a position that the game may then be in."""

    number: int
    state: int
    node: int


class InformationSets:
    """The situations of a solved game."""

    def __init__(self, best: BestPlay) -> None:
        self._best = best
        self._decisions = best.decisions
        self._schema = best.decisions.schema
        self._columns = columns_seen(self._schema, MOVER)
        self.histories = Histories(best)
        self.find = cache(self._found)
        self.choice = cache(best.choice)

    def _found(self, sight: Sight) -> InformationSet:
        if sight.path is not None:
            return self._followed(sight.path)
        graph = self._decisions.graph
        (states, nodes) = self._best.examples()
        numbers = self.matching(sight)
        if not len(numbers):
            raise BadInput(
                f"No decision of this game has {sight.words}. `oddsmith table` lists those that do."
            )
        if sight.after is None:
            numbers = self._as_at_the_start(numbers)
        elif len(numbers) > 1:  # prefer a situation whose own history is exactly these words
            told = [n for n in numbers if self._all_histories[n].split() == sight.after.split()]
            numbers = np.array(told) if told else numbers
        for column in self._columns:
            if np.ptp(graph.positions[nodes[numbers]][:, places_of(column)], axis=0).any():
                raise BadInput(
                    f"The mover also sees {column.name}. Say what it is, as {column.name}=..."
                )
        first, *others = numbers.tolist()
        if not all(_are_alike(self.choice(states[first]), self.choice(states[n])) for n in others):
            raise self._ambiguous(set(numbers.tolist()), nodes[first])
        return InformationSet(first, int(states[first]), int(nodes[first]))

    def _followed(self, path: tuple[Step, ...]) -> InformationSet:
        state = node = 0
        for move, position, turned in path:
            moves = self._decisions.moves(node)
            later = self._decisions.graph.find(position)
            if move not in moves or later is None:
                raise BadInput(f"'{move}' is outside what was solved, so it has no value.")
            state = self._best.following(state, node, moves.index(move))[later, turned]
            node = later
        return InformationSet(self._best.situation(state), state, node)

    def matching(self, sight: Sight) -> Numbers:
        """Return the situations that fit what is given."""
        nodes = self._best.examples()[1]
        decisions = self._decisions
        fits = decisions.is_decision[nodes]
        for place, entry in sight.entries:
            fits &= decisions.graph.positions[nodes, place] == entry
        if sight.after is not None:
            fits &= np.isin(np.arange(len(nodes)), list(self.histories.followed(sight.after)))
        return np.flatnonzero(fits)

    def _as_at_the_start(self, numbers: Numbers) -> Numbers:
        """Keep the situations whose other fields are as at the start, if there are any."""
        positions = self._decisions.graph.positions
        nodes = self._best.examples()[1]
        openings = positions[[case.node for case in self.histories.openings()]]
        for places in map(places_of, self._columns):
            fits = (positions[nodes[numbers]][:, places] == openings[0, places]).all(axis=1)
            if fits.any() and (openings[:, places] == openings[0, places]).all():
                numbers = numbers[fits]
        return numbers

    def _ambiguous(self, numbers: set[int], node: int) -> BadInput:
        histories = (words for number, words in self.histories.shortest() if number in numbers)
        ways = [
            f'{after_word(self._schema)}="{words}"'
            for words in islice(histories, min(_SHOWN, len(numbers)))
        ]
        return BadInput(
            f"The game can come to {self._decisions.describe(node)} in {len(numbers):,} ways, "
            f"which tell the mover different things. Say what came before, as in "
            f"{listed(ways, 'or')}."
        )

    def telling_histories(self) -> dict[int, str]:
        """Return each situation's history, unless the fields alone tell them all apart."""
        nodes = self._best.examples()[1]
        views = Counter(
            self._decisions.views[MOVER, nodes[self._decisions.is_decision[nodes]]].tolist()
        )
        return self._all_histories if max(views.values(), default=0) > 1 else {}

    @cached_property
    def _all_histories(self) -> dict[int, str]:
        return dict(self.histories.shortest())


def _are_alike(first: MixedChoice, second: MixedChoice) -> bool:
    pairs = zip([*first.chances, *first.values], [*second.chances, *second.values], strict=False)
    return all(isclose(one, other, rel_tol=1e-9, abs_tol=1e-9) for one, other in pairs)
