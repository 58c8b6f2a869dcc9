"""The terms in which a `Game` is explained: features of its positions, and kinds of move."""

from collections import Counter
from collections.abc import Callable, Sequence
from enum import Enum
from functools import partial
from itertools import combinations, pairwise
from operator import eq
from typing import Any, NamedTuple

import numpy as np

from oddsmith.graph.interpreter import GameMove
from oddsmith.graph.matches.strategies import Picker
from oddsmith.graph.schema import EACH, NUMBER, POOL, Column, Schema
from oddsmith.guide.rule_lists import WIDEST, Rule
from oddsmith.model.choices import Choices
from oddsmith.model.text import listed, spelt

_ALL = -WIDEST, WIDEST
_MOST_ENTRIES = 12  # of a list, to be looked at one by one
_MOST_PAIRED = 6  # features, whose sums and differences are features too
_MOST_NAMED = 12  # of the moves that are most often best, to be named with their arguments
_SUMMARIES: dict[str, Callable[[Any], int]] = {
    "the number of {}": len,
    "the sum of {}": sum,
    "the lowest of {}": lambda entries: min(entries, default=0),
    "the highest of {}": lambda entries: max(entries, default=0),
}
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


class Part(NamedTuple):
    """A field, one entry of it, or a summary of its entries."""

    field: str
    which: int | str | None = None
    sign: int = 1
    test: Callable[[Any], bool] | None = None  # what makes it 1 or 0, if it is not a number

    def of(self, game: Any) -> Any:
        """Return its value in a position, or in many whose fields are arrays."""
        value = getattr(game, self.field)
        if self.which is not None:
            value = (
                value[self.which] if isinstance(self.which, int) else _SUMMARIES[self.which](value)
            )
        return self.sign * (self.test(value) if self.test else value)


class Feature(NamedTuple):
    """A sum of parts, with its name."""

    name: str
    parts: tuple[Part, ...]
    denial: str = (
        ""  # for one that is 1 or 0: the name says that it holds, and this that it does not
    )

    def within(self, least: int, most: int) -> str:
        """Return in words that it lies in a range."""
        if self.denial:
            return self.name if least > 0 else self.denial
        return _within(self.name, least, most)

    def of(self, game: Any) -> Any:
        """Return its value in a position, or in many whose fields are arrays."""
        return sum(part.of(game) for part in self.parts)


class Action(NamedTuple):
    """A move by its words, or by its name and a way of picking its first argument."""

    name: str
    way: str = ""

    def __str__(self) -> str:
        return f"{self.name} {self.way}".strip()

    def among(self, moves: Sequence[GameMove]) -> GameMove | None:
        """Return the legal move that this is, if there is one."""
        if not self.way:
            return next((move for move in moves if move == self.name), None)
        order = (_OF_NUMBERS | _OF_LISTS)[self.way]
        own = (move for move in moves if move.method.__name__ == self.name)
        return min(own, key=lambda move: order(move.arguments[0]), default=None)


def features_of(schema: Schema) -> tuple[list[Feature], int]:
    """Return a game's features, and how many of the first are not made of others."""
    plain, paired = list[Feature](), list[Feature]()
    for column in schema.columns:
        name, kind, length = column.name, column.kind, column.length
        if column.choices:
            plain += _features_of_choices(column, column.choices)
            continue
        if kind == NUMBER:
            found = [Feature(name, (Part(name),))]
        elif kind == EACH:
            whose = [
                "your",
                "their" if length == 2 else "the next player's",
                *(f"player +{n}'s" for n in range(2, length)),
            ]
            found = [Feature(f"{whose[n]} {name}", (Part(name, n),)) for n in range(length)]
        else:
            found = [
                Feature(f"{name}[{n}]", (Part(name, n),))
                for n in range(length * (kind != POOL and length <= _MOST_ENTRIES))
            ]
            found += [
                Feature(words.format(name), (Part(name, words),))
                for words in list(_SUMMARIES)[kind != POOL :]
            ]
        plain += found
        paired += found * (kind in (NUMBER, EACH) and name != "seat")
    pairs = [
        Feature(f"{one.name} {word} {other.name}", (*one.parts, other.parts[0]._replace(sign=sign)))
        for one, other in combinations(paired[:_MOST_PAIRED], 2)
        for word, sign in (("plus", 1), ("less", -1))
    ]
    return plain + pairs, len(plain)


def _features_of_choices(column: Column, choices: Choices) -> list[Feature]:
    name = column.name
    if column.is_set or column.kind == POOL:
        counted = Feature(f"the number of {name}", (Part(name, "the number of {}"),))
        return [counted] + [
            Feature(
                f"{name} has {spelt(choice)}",
                (Part(name, test=partial(_has, choice)),),
                f"{name} lacks {spelt(choice)}",
            )
            for choice in choices
        ]
    entries = {f"{name}[{n}]": n for n in range(min(column.length, _MOST_ENTRIES))}
    return [
        Feature(
            f"{entry} is {spelt(choice)}",
            (Part(name, which, test=partial(eq, choice)),),
            f"{entry} is not {spelt(choice)}",
        )
        for entry, which in ([(name, None)] if column.kind == NUMBER else entries.items())
        for choice in choices
    ]


def _has(choice: Any, held: Any) -> bool:
    return choice in held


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

    def __init__(self, features: list[Feature], actions: list[Action], rules: list[Rule]) -> None:
        self.features, self.actions, self.rules = features, actions, rules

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

    def _all_rules(self) -> list[Rule]:
        return [*self.rules, *(Rule(action, {}) for action in range(len(self.actions)))]

    def sentences(self) -> list[str]:
        """Return the rules in words."""
        lines = []
        for action, ranges in self.rules[:-1]:
            tests = [self.features[n].within(*ends) for n, ends in sorted(ranges.items())]
            lines.append(f"If {listed(tests or ['you may'])}: {self.actions[action]}.")
        last = f"{'Otherwise' if lines else 'Always'}: {self.actions[self.rules[-1].action]}."
        return self.bands() or [*lines, last]

    def bands(self) -> list[str]:
        """Return the rules as one threshold for each band of another feature, if they are that."""
        *rules, last = self.rules
        used = sorted({feature for rule in rules for feature in rule.ranges})
        if (
            len(rules) < 3
            or len(used) != 2
            or len(self.actions) != 2
            or any(rule.action == last.action for rule in rules)
        ):
            return []
        edges = {
            n: {end for rule in rules for end in _edges(rule.ranges.get(n, _ALL))} for n in used
        }
        band, tested = sorted(used, key=lambda n: min(edges[n]) - max(edges[n]))
        is_above = {rule.ranges.get(tested, _ALL)[1] for rule in rules} == {WIDEST}
        if len(edges[band]) > len(rules) or not (
            is_above or {rule.ranges.get(tested, _ALL)[0] for rule in rules} == {-WIDEST}
        ):
            return []
        high, low = (
            self.actions[rule.action]
            for rule in ((rules[0], last) if is_above else (last, rules[0]))
        )
        lines = []
        for first, end in pairwise([-WIDEST, *sorted(edges[band]), WIDEST + 1]):
            ranges = [
                rule.ranges.get(tested, _ALL)
                for rule in rules
                if rule.ranges.get(band, _ALL)[0] <= first <= rule.ranges.get(band, _ALL)[1]
            ]
            least = (
                min((r[0] for r in ranges), default=WIDEST)
                if is_above
                else max((r[1] + 1 for r in ranges), default=-WIDEST)
            )
            test = f"{high} if {self.features[tested].within(least, WIDEST)}, else {low}"
            said = low if least >= WIDEST else high if least == -WIDEST else test
            lines.append(f"While {self.features[band].within(first, end - 1)}: {said}.")
        return lines[::-1]


def _edges(ends: tuple[int, int]) -> set[int]:
    """Return the values at which a range starts to hold, and stops."""
    return {ends[0], ends[1] + 1} - {-WIDEST, WIDEST + 1}


def _within(name: str, least: int, most: int) -> str:
    if least == most:
        return f"{name} is {least:,}"
    if least == -WIDEST or most == WIDEST:
        return f"{name} is {most:,} or less" if least == -WIDEST else f"{name} is {least:,} or more"
    return f"{name} is from {least:,} to {most:,}"
