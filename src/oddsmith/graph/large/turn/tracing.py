"""Building the formula of a turn, by going through every position within one.

An inner position is one within a turn, with the lasting fields left unknown. Its value is a node of
the formula, as is each condition, such as that a move is legal.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple, cast

import numpy as np

from oddsmith.graph.columns import Position
from oddsmith.graph.interpreter import Interpreter
from oddsmith.graph.large.stored import Unsuited, Words
from oddsmith.graph.large.turn.formula import EQUAL, LATER, Term
from oddsmith.graph.large.turn.paths import Failure, Path, folded
from oddsmith.graph.large.turn.split import Split, places_of
from oddsmith.graph.large.turn.stand_in import Call, Changes, Ending, Inner, SymbolicGame
from oddsmith.graph.large.turn.turn import TurnArrays, in_order
from oddsmith.graph.large.turn.unknowns import Entry, Unknown
from oddsmith.graph.schema import DECISION, ArgumentFunction, MoveRule
from oddsmith.graph.scoring import Scoring
from oddsmith.model.game import PLAYING
from oddsmith.model.progress import Progress

_MOST_POSITIONS = 100_000  # within a turn
_MOST_STARTS = 16
_LONGEST = 40  # moves and steps in a turn


class _Play(NamedTuple):
    """The paths through a move, and its value's node for each setting of the `untouched` fields."""

    paths: list[Path]
    untouched: list[int]  # the places of short-lived fields that some path leaves as they were
    values: dict[tuple[int, ...], int]
    # The condition and changes of each path that stays in the turn.
    stays: list[tuple[int, Changes]]


class Tracer:
    """Builds a turn's formula. `starts` lists the inner positions at which later turns begin."""

    def __init__(
        self, interpreter: Interpreter, split: Split, keeps_gains: bool, progress: Progress
    ) -> None:
        self._schema = interpreter.schema
        self._keeps_gains = keeps_gains
        self._progress = progress
        self._game = SymbolicGame(interpreter, split)
        self.formula, self._paths = self._game.formula, self._game.paths
        self._scoring = Scoring.of(self._schema)
        self._short_lived = places_of(split.short_lived)
        self.starts = list[Inner]()
        self.values: dict[Inner, int] = {}
        self.moves: dict[Inner, list[tuple[int, int]]] = {}
        """By decision: its moves in order, each as the condition that it is legal and its value."""
        self.links = defaultdict[Inner, list[tuple[int, Inner]]](list)
        """By position: those that can come next in the turn, each with the condition for that."""
        self._depth = 0

    def trace(self, root: Position) -> None:
        """Go through all that can follow a position."""
        inner = [0, *self._short_lived]
        self._value(tuple(number * (place in inner) for place, number in enumerate(root)))
        for start in self.starts:  # which grows
            self._value(start)

    def _value(self, inner: Inner) -> int:
        if inner not in self.values:
            self._depth += 1
            if self._depth > _LONGEST or len(self.values) > _MOST_POSITIONS:
                raise Unsuited("A turn is too long.")
            if inner[0] == DECISION:
                value = self._decision(inner)
            else:
                step = list(self._schema.steps)[inner[0] - 1]
                value = self._move(step, (), inner, self.formula.one)
            self.values[inner], self._depth = value, self._depth - 1
            if len(self.values) % 256 == 0:
                self._progress("Going through one turn", None)
        return self.values[inner]

    def _decision(self, inner: Inner) -> int:
        formula, paths = self.formula, self._paths
        moves = list[tuple[int, int]]()
        by_rule = []
        is_faulty = formula.zero
        for rule in self._schema.moves:
            calls, fails = self._calls(rule, inner)
            own = [(legal, self._move(rule.method, call, inner, legal)) for legal, call in calls]
            # The moves of one rule are often worth the same whatever another rule's fields hold.
            by_rule.append(formula.best([formula.either(*move, formula.not_legal) for move in own]))
            moves = moves + own
            is_faulty = paths.either(is_faulty, fails)
        self.moves[inner] = moves
        has_move = reduce(paths.either, (legal for legal, _ in moves), formula.zero)
        is_faulty = paths.either(is_faulty, paths.negation(has_move))
        return formula.best([*by_rule, formula.either(is_faulty, formula.fault, formula.not_legal)])

    def _calls(self, rule: MoveRule, inner: Inner) -> tuple[list[tuple[int, Call]], int]:
        """Return a move's calls, each with its condition, and the condition that listing fails."""
        paths = self._paths
        zero = self.formula.zero
        calls = [(self.formula.one, Call())]
        is_faulty = zero

        def ask(how: Any, option: ArgumentFunction, digest: Any, legal: int, call: Call) -> Any:
            nonlocal is_faulty
            given = tuple(call[place] for place in option.takes)
            answer, fails = how(option.function, given, inner, self._facts(legal), digest)
            is_faulty = paths.either(is_faulty, paths.both(legal, fails))
            return answer

        def values(
            option: ArgumentFunction | tuple[Any, ...], legal: int, call: Call
        ) -> list[Entry]:
            if isinstance(option, ArgumentFunction):
                return ask(self._game.values, option, self._one_list, legal, call)  # type: ignore[no-any-return]
            return [(self.formula.one, self._game.argument(value)) for value in option]

        for option in rule.arguments:
            calls = [
                (paths.both(legal, is_listed), (*call, value))
                for legal, call in calls
                for is_listed, value in values(option, legal, call)
            ]
        if rule.when:
            allows = partial(ask, self._game.allows, rule.when, self._one_condition)
            calls = [(paths.both(legal, allows(legal, call)), call) for legal, call in calls]
        return [(legal, call) for legal, call in calls if legal != zero], is_faulty

    def _facts(self, condition: int) -> dict[int, bool]:
        return {} if condition == self.formula.one else self._paths.facts_of(condition)

    def _where(self, found: Sequence[Path], of: Callable[[Any], int], if_failed: int) -> int:
        return self._paths.condition(found, lambda r: if_failed if r is Failure else of(r))

    def _fails(self, found: Sequence[Path]) -> int:
        return self._where(found, lambda _: self.formula.zero, self.formula.one)

    def _one_condition(self, found: Sequence[Path]) -> tuple[int, int]:
        return self._where(found, int, self.formula.zero), self._fails(found)

    def _one_list(self, found: Sequence[Path]) -> tuple[list[Entry], int]:
        """Merge the paths' lists into one that keeps the order of each.

        Return its entries with their conditions, and the condition that the listing fails.
        """
        zero = self.formula.zero
        order = list[Any]()
        lists = [path.result for path in found if path.result is not Failure]
        by_list: dict[int, dict[int, int]] = {}  # the conditions, by place in the order
        for entries in sorted(lists, key=len, reverse=True):
            by_list[id(entries)] = {}
            place = 0
            for condition, value in entries:
                if value not in order[place:]:
                    order.append(value)
                place = order.index(value, place) + 1
                by_list[id(entries)][place - 1] = condition
        conditions = (
            self._where(found, lambda entries: by_list[id(entries)].get(place, zero), zero)  # noqa: B023
            for place in range(len(order))
        )
        return list(zip(conditions, order, strict=True)), self._fails(found)

    def _move(self, method: Any, call: Call, inner: Inner, legal: int) -> int:
        play: _Play = self._game.play(method, call, inner, self._facts(legal), self._played)
        for condition, changes in play.stays:
            self.links[inner].append((self._paths.both(legal, condition), _changed(inner, changes)))
        key = tuple([inner[place] for place in play.untouched])
        if key not in play.values:
            total = self.formula.total

            def join_test(test: int, if_true: list[Term], if_false: list[Term]) -> list[Term]:
                return [(self.formula.either(test, total(if_true), total(if_false)), 1, 1)]

            def join_throw(parts: list[list[Term]]) -> list[Term]:
                return [term for part in parts for term in part]

            terms = folded(play.paths, partial(self._terms, inner), join_test, join_throw)
            play.values[key] = total(terms)
        return play.values[key]

    def _played(self, found: list[Path]) -> _Play:
        endings = [path.result for path in found if path.result is not Failure]
        written = {frozenset(dict(e.inner)) for e in endings if e.kind.winners == PLAYING}
        untouched = [p for p in self._short_lived if any(p not in w for w in written)]
        stays = [
            (self._paths.condition_of(path), path.result.inner)
            for path in found
            if path.result is not Failure and not path.result.ends_turn
        ]
        return _Play(found, untouched, {}, stays)

    def _terms(self, inner: Inner, ending: Ending | type[Failure]) -> list[Term]:
        """Return what one path adds to the value of a move."""
        if not isinstance(ending, Ending):
            return [(self.formula.fault, 1, 1)]
        kind = ending.kind
        terms = list[Term]()
        chance = kind.chance
        out_of = kind.chance_over
        gain = cast(object, kind.gain)
        if type(gain) is Unknown:
            sign = -1 if self._scoring.minimize else 1
            terms = [(gain.node, sign * chance, out_of * kind.gain_over)]
            kind = kind._replace(gain=0)
        paid, over = self._scoring.payoffs(kind)[0]
        terms.append((self.formula.one, chance * paid, out_of * over))
        later = self.formula.zero
        if kind.winners == PLAYING:
            after = _changed(inner, ending.inner)
            later = self._later(after, ending.lasting) if ending.ends_turn else self._value(after)
        if self._keeps_gains and any(top for _, top, _ in terms):
            if not ending.ends_turn:
                raise Unsuited("it gains in the middle of a turn")
            gains = [(node, top * out_of, bottom * chance) for node, top, bottom in terms]
            return [(self.formula.gain(gains, later), chance, out_of)]
        return [*terms, (later, -chance if kind.turns else chance, out_of)]

    def _later(self, start: Inner, changes: Changes) -> int:
        if start not in self.starts:
            self.starts.append(start)
            if len(self.starts) > _MOST_STARTS:
                raise Unsuited("Turns start in too many ways.")
        columns, nodes = zip(
            (0, self.formula.constant(self.starts.index(start))), *changes, strict=True
        )
        return self.formula.node(LATER, nodes, columns)


def _changed(inner: Inner, changes: Changes) -> Inner:
    after = list(inner)
    for place, number in changes:
        after[place] = number
    return tuple(after)


def traced(
    interpreter: Interpreter, split: Split, root: Position, keeps_gains: bool, progress: Progress
) -> TurnArrays:
    """Return the turn of a game, from a position on. If it `keeps_gains`, each has its own node."""
    tracer = Tracer(interpreter, split, keeps_gains, progress)
    tracer.trace(root)
    formula = tracer.formula
    starts = tracer.starts
    inner = list(tracer.values)
    if not starts:
        raise Unsuited("The game has only one turn.")
    whole = tracer.values[starts[0]]
    for number, start in enumerate(starts[1:], 1):
        is_it = formula.node(EQUAL, (0, formula.constant(number)))
        whole = formula.either(is_it, tracer.values[start], whole)
    moves = [tracer.moves.get(each, []) for each in inner]
    listed = [node for own in moves for move in own for node in move]
    links = [tracer.links[each] for each in inner]
    places = {each: n for n, each in enumerate(inner)}
    tests = [test for own in links for test, _ in own]
    nodes, numbers = in_order(formula.nodes, [whole, *tracer.values.values(), *listed, *tests])
    afters = np.array([places[after] for own in links for _, after in own], np.int64)
    sizes = [max(len(node.operands), len(node.weights)) for node in nodes]

    def padded(parts: list[tuple[Any, ...]]) -> list[Any]:
        return [x for part, size in zip(parts, sizes, strict=True) for x in part or (0,) * size]

    def renumbered(some: Iterable[int]) -> Words:
        return np.array([numbers[node] for node in some], np.int64)

    return TurnArrays(
        kinds=np.array([node.kind for node in nodes]),
        ends=np.cumsum([0, *sizes]),
        operands=np.array(padded([node.operands for node in nodes]), np.int32),
        weights=np.array(padded([node.weights for node in nodes]), np.float64),
        root=renumbered([whole]),
        lasting=np.array(places_of(split.lasting), np.int64),
        inner=np.array(inner),
        values=renumbered(tracer.values.values()),
        starts=np.array(list(map(inner.index, starts))),
        move_ends=np.cumsum([0, *map(len, moves)]),
        moves=renumbered(listed).reshape(-1, 2),
        link_ends=np.cumsum([0, *map(len, links)]),
        links=np.column_stack([renumbered(tests), afters]),
    )
