"""The kinds of move that a class's card can name, and a list of rules as a strategy."""

from collections import Counter
from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from oddsmith.graph.interpreter import GameMove
from oddsmith.graph.matches.strategies import Picker
from oddsmith.guide.features import Feature
from oddsmith.guide.rule_lists import ListedRule

_MOST_NAMED = 12  # of the moves that are most often best, to be named with their arguments
_OF_NUMBERS: dict[str, Callable[[Any], Any]] = {
    "the most you can": lambda n: -n,
    "the least you can": lambda n: n,
}
_OF_LISTS: dict[str, Callable[[Any], Any]] = {
    "as few as you can, the highest first": lambda some: (len(some), sorted(-n for n in some)),
    "as few as you can, the lowest first": lambda some: (len(some), sorted(some)),
    "as many as you can, the highest first": lambda some: (-len(some), sorted(-n for n in some)),
    "as many as you can, the lowest first": lambda some: (-len(some), sorted(some)),
}


class Action(NamedTuple):
    """A move by its words, or by its name and a way of picking its first argument."""

    name: str
    way: str = ""

    def __str__(self) -> str:
        return f"{self.name} {self.way}".strip().replace("_", " ")

    def among(self, moves: Sequence[GameMove]) -> GameMove | None:
        """Return the legal move that this is, if there is one."""
        if not self.way:
            return next((move for move in moves if move == self.name), None)
        order = (_OF_NUMBERS | _OF_LISTS)[self.way]
        own = (move for move in moves if move.method.__name__ == self.name)
        return min(own, key=lambda move: order(move.arguments[0]), default=None)


def actions_of(moves: Sequence[GameMove], often_best: Counter[GameMove]) -> list[Action]:
    """Return the actions that can stand for some different moves, in the order of the moves."""
    actions = dict[Action, None]()
    named = dict(often_best.most_common(_MOST_NAMED))
    for move in moves:
        first = move.arguments[0] if move.arguments else None
        is_list = isinstance(first, list | tuple) and all(isinstance(n, int) for n in first)
        ways = (
            _OF_LISTS
            if is_list
            else _OF_NUMBERS
            if isinstance(first, int) and not isinstance(first, Enum)
            else {}
        )
        if not ways or move in named:
            actions[Action(str(move))] = None
        actions |= {Action(move.method.__name__, way): None for way in ways}
    return list(actions)


class RuleList(Picker):
    """Rules as a strategy. Where none applies, it takes the first action that is legal."""

    def __init__(
        self, features: list[Feature], actions: list[Action], rules: list[ListedRule]
    ) -> None:
        self.features = features
        self.actions = actions
        self.rules = rules

    def __call__(self, game: Any, moves: Sequence[GameMove]) -> GameMove:
        for action, ranges in self._all_rules():
            move = self.actions[action].among(moves)
            if move and all(
                least <= self.features[n].of(game) <= most for n, (least, most) in ranges.items()
            ):
                return move
        return moves[0]

    def at_once(self, games: Any, lists: list[list[GameMove]], which: Any) -> Any:
        used = (self.features[n] for rule in self.rules for n in rule.ranges)
        if any(isinstance(p.which, str) or p.test for feature in used for p in feature.parts):
            return None
        chosen = np.zeros(len(which), np.int64)
        for action, ranges in reversed(self._all_rules()):
            places = np.array(
                [
                    moves.index(move) if (move := self.actions[action].among(moves)) else -1
                    for moves in lists
                ]
            )[which]
            applies = places >= 0
            for n, (least, most) in ranges.items():
                applies &= (least <= (values := self.features[n].of(games))) & (values <= most)
            chosen[applies] = places[applies]
        return chosen

    def _all_rules(self) -> list[ListedRule]:
        return [*self.rules, *(ListedRule(action, {}) for action in range(len(self.actions)))]
