"""Symbolic execution: running a game's code once for each path that it can take.

A path forks at each throw, and at each test of an unknown, which is a number that depends on the
lasting fields. Tests and conditions are nodes of the formula, and facts are the tests whose results
are known on a path.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import groupby
from typing import Any, NamedTuple, TypeVar

from oddsmith.graph.large.stored import Unsuited
from oddsmith.graph.large.turn.formula import AND, EQUAL, LESS, OR, ExpressionGraph

Result = TypeVar("Result")

THROW = -1  # in place of a test
_MOST_RUNS = 400_000
_MOST_TESTS = 200  # on one path

Fork = tuple[int, int]  # a test or `THROW`, and how it went
Facts = dict[int, bool]  # by test


class Path(NamedTuple):
    """One way through some code."""

    forks: list[Fork]
    result: Any


class Failure:
    """The result of a path on which the code raised an error. No real play need take that path."""


@dataclass
class _Run:
    script: list[Fork]  # how the first forks go
    facts: Facts
    pending: list[list[Fork]]  # the scripts of the runs still to make
    forks: list[Fork] = field(default_factory=list)

    def fork(self, test: int, ways: int) -> int:
        if len(self.forks) < len(self.script):
            expected, way = self.script[len(self.forks)]
            if expected != test:
                raise Unsuited("The rules went another way when they were played again.")
        else:
            way = 0
            self.pending += [[*self.forks, (test, other)] for other in range(ways - 1, 0, -1)]
        self.forks.append((test, way))
        return way


class Paths:
    """Decides the throws and tests of the code that it runs.

    `state` returns a snapshot of the game, by which side effects are noticed.
    """

    def __init__(self, formula: ExpressionGraph, state: Callable[[], object]) -> None:
        self.formula = formula
        self._state = state
        self._runs = list[_Run]()
        self._count = 0
        self._before: list[object] = []  # for each inner run, the state at its first fork

    def through(self, code: Callable[[], object], facts: Facts) -> list[Path]:
        """Return every path through a move or a question, given some facts."""

        def attempt() -> object:
            try:
                return code()
            except Unsuited:
                raise
            except Exception:
                return Failure

        return self._all(attempt, facts)

    def within(self, expression: Callable[[], object], is_sure: bool) -> list[Path]:
        """Return the paths through an expression, without forking the current run on its tests.

        `is_sure` says that real play always evaluates it. Otherwise it must have no side effects.
        """
        self._before.append(None if is_sure else (len(self._runs[0].forks), self._state()))
        try:
            found = self._all(expression, self._runs[-1].facts)
        finally:
            before = self._before.pop()
        if before is not None and before != (len(self._runs[0].forks), self._state()):
            raise Unsuited("A comprehension throws, or changes the game, after a test of a field.")
        return found

    def _all(self, code: Callable[[], object], facts: Facts) -> list[Path]:
        found = []
        pending = [list[Fork]()]
        while pending:
            run = _Run(pending.pop(), facts.copy(), pending)
            self._runs.append(run)
            try:
                found.append(Path(run.forks, code()))
            finally:
                self._runs.pop()
            self._count += not self._runs or bool(run.script)
            if self._count > _MOST_RUNS or len(run.forks) < len(run.script):
                raise Unsuited("A turn has too many ways to go.")
        return found

    def throw(self, ways: int) -> int:
        """Return how a throw falls on this path."""
        return self._runs[0].fork(THROW, ways)

    def holds(self, test: int) -> bool:
        """Return whether a number is other than 0 on this path."""
        test, is_negated = self._without_not(test)
        run = self._runs[-1]
        if test not in run.facts:
            if self._before and self._before[-1] is None:
                self._before[-1] = len(self._runs[0].forks), self._state()
            if len(run.facts) > _MOST_TESTS:
                raise Unsuited("The rules loop on a lasting field.")
            run.facts[test] = bool(run.fork(test, 2))
        return run.facts[test] != is_negated

    def facts_of(self, test: int, holds: bool = True) -> Facts:
        """Return what is known once a test has come out some way."""
        test, is_negated = self._without_not(test)
        holds = holds != is_negated
        node = self.formula.nodes[test]
        facts = {test: holds}
        if node.kind == (AND if holds else OR):
            for part in node.operands:
                facts |= self.facts_of(part, holds)
        return facts

    def _without_not(self, test: int) -> tuple[int, bool]:
        nodes = self.formula.nodes
        zero = self.formula.zero
        is_negated = False
        while nodes[test].kind == EQUAL and nodes[test].operands[1] == zero:
            test = nodes[test].operands[0]
            is_negated = not is_negated
        return test, is_negated

    # Conditions are nodes that are 0 or 1.

    def negation(self, test: int) -> int:
        """Return the condition that a number is 0."""
        formula = self.formula
        if test in (formula.zero, formula.one):
            return formula.zero + formula.one - test
        kind, operands, _ = formula.nodes[test]
        is_double = kind == EQUAL and operands[1] == formula.zero
        if is_double and formula.nodes[operands[0]].kind in (LESS, EQUAL):
            return operands[0]
        return formula.node(EQUAL, (test, formula.zero))

    def both(self, first: int, second: int) -> int:
        """Return the condition that two others hold."""
        return self._joined(AND, first, second, self.formula.one)

    def either(self, first: int, second: int) -> int:
        """Return the condition that at least one of two others holds."""
        return self._joined(OR, first, second, self.formula.zero)

    def _joined(self, kind: int, first: int, second: int, neutral: int) -> int:
        if neutral in (first, second) or first == second:
            return second if first == neutral else first
        decisive = self.negation(neutral)
        if decisive in (first, second) or self.negation(first) == second:
            return decisive
        return self.formula.node(kind, (first, second))

    def condition_of(self, path: Path) -> int:
        """Return the condition that a path's tests come out as they did."""
        tests = ((self.negation(test), holds) for test, holds in path.forks if test != THROW)
        conditions = (self.negation(fails) if holds else fails for fails, holds in tests)
        return reduce(self.both, conditions, self.formula.one)

    def condition(self, found: Sequence[Path], of: Callable[[Any], int]) -> int:
        """Join paths with no throws into one condition. `of` gives that of each path's result."""

        def join(test: int, if_true: int, if_false: int) -> int:
            if if_true == if_false:
                return if_true
            fails = self.negation(test)
            return self.either(self.both(self.negation(fails), if_true), self.both(fails, if_false))

        def refuse(_: object) -> int:
            raise Unsuited("Which moves are legal depends on a throw.")

        return folded(found, of, join, refuse)


def folded(
    found: Sequence[Path],
    of: Callable[[Any], Result],
    join_test: Callable[[int, Result, Result], Result],
    join_throw: Callable[[list[Result]], Result],
    depth: int = 0,
) -> Result:
    """Return what some paths come to, by joining their results from the last fork back."""
    if len(found[0].forks) == depth:
        return of(found[0].result)
    parts = [
        folded(list(alike), of, join_test, join_throw, depth + 1)
        for _, alike in groupby(found, lambda path: path.forks[depth])
    ]
    test = found[0].forks[depth][0]
    return join_throw(parts) if test == THROW else join_test(test, parts[1], parts[0])
