"""Covering the range of a rule with pieces, in each of which one way of playing is best."""

from dataclasses import replace
from fractions import Fraction
from math import isinf
from typing import NamedTuple

from flint import fmpq

from oddsmith.graph.exact_linear import CONSTANT, solved_rows
from oddsmith.graph.formula.family import Family, as_fraction
from oddsmith.graph.formula.ratio import Ratio, Root, sign_changes
from oddsmith.graph.interpreter import Kind
from oddsmith.graph.schema import Schema
from oddsmith.graph.scoring import Scoring
from oddsmith.graph.solved import Solved
from oddsmith.model.errors import NoAnswer, TooLarge
from oddsmith.model.rules import Options
from oddsmith.model.text import plain_number

_MOST_POLICIES = 400
_MOST_DEGREE = 500


class ExactPiece(NamedTuple):
    """A game's value as a ratio of polynomials, and the range of the rule in which that holds."""

    low: Root
    high: Root
    value: Ratio


class Pieces:
    """Solves a game at one value of the rule, and finds how far either way that play is best."""

    def __init__(self, name: str, schema: Schema, family: Family, options: Options) -> None:
        self._name = name
        self._schema = schema
        self._family = family
        self._options = options._replace(exact=True)
        self._scoring = Scoring.of(schema)
        kinds = list(map(Kind._make, family.graph.kinds))
        sign = -1 if schema.game.minimize else 1
        self._rewards = [
            chance * (gain * sign + Ratio(fmpq(*self._scoring.payoffs(kind)[0])))
            for chance, gain, kind in zip(family.chances, family.gains, kinds, strict=True)
        ]
        self._weights = [c * (-1) ** k.turns for c, k in zip(family.chances, kinds, strict=True)]

    def between(self, low: fmpq, high: fmpq) -> list[ExactPiece]:
        """Return the pieces in order, as far as no chance is negative."""
        family = self._family
        found = list[ExactPiece]()
        gaps = [self._around(family.points[0], Root(low), Root(high), set(family.chances))]
        whole = float(gaps[0][1].at - gaps[0][0].at)
        while gaps:
            start, end = gaps.pop()
            if len(found) == _MOST_POLICIES:
                raise TooLarge(
                    f"The best play changes over {_MOST_POLICIES} times. {self._narrower}"
                )
            found.append(piece := self._piece(start, end))
            gaps += [
                gap for gap in ((start, piece.low), (piece.high, end)) if gap[0].at < gap[1].at
            ]
            left = sum(float(gap[1].at - gap[0].at) for gap in gaps)
            self._options.progress("Finding where the best play changes", 1 - left / whole)
        first, *others = sorted(found, key=lambda piece: piece.low.at)
        joined = [first]
        for piece in others:
            if piece.value == joined[-1].value:
                piece = piece._replace(low=joined.pop().low)
            joined.append(piece)
        for piece in joined:
            family.check(_inside(piece.low.at, piece.high.at, 0))
        return joined

    @property
    def _narrower(self) -> str:
        return f"Give a narrower range, as in {self._name}=0.2..0.5, or make the game smaller."

    def _around(self, at: fmpq, low: Root, high: Root, signed: set[Ratio]) -> tuple[Root, Root]:
        """Return the range around `at`, within `low` and `high`, in which no ratio changes sign."""
        for ratio in sorted(signed, key=lambda ratio: ratio.top.degree()):
            for root in (
                r for part in (ratio.top, ratio.bottom) for r in sign_changes(part, low.at, high.at)
            ):
                if low.at < root.at <= at:
                    low = root
                if at <= root.at < high.at:
                    high = root
        return low, high

    def _piece(self, start: Root, end: Root) -> ExactPiece:
        attempt = 0
        graph = self._family.graph
        while True:
            at = _inside(start.at, end.at, attempt)
            choices = self._best_moves(at)
            values = self._values(choices)
            advantages = {
                self._worth(move, values) - values[node]
                for node, best in choices.items()
                for move in graph.moves(node)
                if move != best
            }
            low, high = self._around(at, start, end, advantages)
            if low.at < high.at:  # or else the best play changes at that very point
                shift = Ratio(fmpq(self._scoring.shares_a_win, 2))
                return ExactPiece(
                    low, high, values[0] * (-1 if self._scoring.minimize else 1) + shift
                )
            attempt += 1

    def _best_moves(self, at: fmpq) -> dict[int, int]:
        solved = Solved(self._schema, replace(self._family.at(at)), self._options)
        where = f"at {self._name}={plain_number(as_fraction(at))}"
        if any(map(isinf, solved.answer.values)):
            raise NoAnswer(f"The value is not finite {where}. {self._narrower}")
        nodes = range(len(solved.reached))
        for node in nodes:
            solved.value(node)
        return dict(zip(nodes, solved.best_moves().tolist(), strict=True))

    def _row(self, move: int) -> dict[int, Ratio]:
        graph = self._family.graph
        row = {CONSTANT: Ratio()}
        edges = graph.edges(move)
        for target, kind in zip(
            graph.targets[edges].tolist(), graph.kind_numbers[edges].tolist(), strict=True
        ):
            row[CONSTANT] += self._rewards[kind]
            if target >= 0:
                row[target] = self._weights[kind] + row.get(target, 0)
        return row

    def _worth(self, move: int, values: dict[int, Ratio]) -> Ratio:
        row = self._row(move)
        return sum(
            (weight * values[target] for target, weight in row.items() if target >= 0),
            row[CONSTANT],
        )

    def _values(self, choices: dict[int, int]) -> dict[int, Ratio]:
        values = {}
        try:
            if min(choices.values()) < 0:
                raise ZeroDivisionError
            for node, row in solved_rows({node: self._row(move) for node, move in choices.items()}):
                values[node] = value = row[CONSTANT]
                if max(value.top.degree(), value.bottom.degree()) > _MOST_DEGREE:
                    raise TooLarge(
                        f"That formula would have powers over {_MOST_DEGREE}. Make the game "
                        "smaller, or use sweep or tune."
                    )
        except ZeroDivisionError:
            raise NoAnswer(
                "The best play can go on for ever, so no formula is found. Use sweep --exact."
            ) from None
        return values


def _inside(low: fmpq, high: fmpq, attempt: int) -> fmpq:
    """Return a short fraction well inside a range, and another for each attempt."""
    start, end = as_fraction(low), as_fraction(high)
    if end - start > 1000:  # what matters in so wide a range is near its smaller end
        start = min(max(start, Fraction(0)), end - 1)
        end = min(end, start + max(abs(start), Fraction(1)))
    point = start + (end - start) * Fraction(43 + attempt % 17, 101)
    near = point.limit_denominator(int(10 * (attempt + 3) / (end - start)) + 1)
    return fmpq(near.numerator, near.denominator)
