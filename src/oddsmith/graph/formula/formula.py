"""The value of a game as a piecewise formula in one rule, which is a numeric setting of it."""

from collections.abc import Callable
from fractions import Fraction
from math import inf
from typing import Any, NamedTuple

from oddsmith.graph.explore import Search
from oddsmith.graph.graph import Graph, TooManyPositions
from oddsmith.graph.interpreter import Interpreter
from oddsmith.graph.rules import GameRules
from oddsmith.graph.schema import Position
from oddsmith.graph.scoring import objective_of
from oddsmith.model import typed
from oddsmith.model.declarations import read_fraction
from oddsmith.model.errors import BadInput, TooLarge
from oddsmith.model.rules import Options
from oddsmith.model.text import Printed, plain_number, titled, wrapped

MOST_POSITIONS = 20_000


class Piece(NamedTuple):
    """A formula that Python can evaluate, and where it holds. A rational end is a `Fraction`."""

    low: Fraction | float
    high: Fraction | float
    formula: str


class Formula(Printed):
    """A game's value as a function of one rule. Call it with a number for the exact value there."""

    def __init__(
        self,
        game_at: Callable[[Fraction], tuple[GameRules, Position]],
        name: str,
        low: Fraction,
        high: Fraction,
        given: tuple[GameRules, Position],
        options: Options,
    ) -> None:
        from flint import fmpq, fmpz_poly

        from oddsmith.graph.formula.family import Family, as_fraction
        from oddsmith.graph.formula.pieces import Pieces
        from oddsmith.graph.formula.ratio import Root, written

        def search(at: fmpq) -> Graph:
            return _graph(*game_at(as_fraction(at)), options)

        def end(root: Root) -> Fraction | float:
            at = as_fraction(root.at)
            return float(at) if root.of else at if abs(at) < typed.LARGEST else at * inf

        (self.rules, self.position), self.rule = given, name
        schema = self.rules.schema
        ends = [fmpq(*each.as_integer_ratio()) for each in (low, high)]
        if schema.players > 2 or schema.has_secrets:
            why = "secrets" if schema.has_secrets else "over two players"
            raise BadInput(f"No formula is found for a game with {why}. Use sweep or tune.")
        self._found = Pieces(name, schema, Family(name, search, *ends), options).between(*ends)
        self._objective = objective_of(schema)
        self.objective = self._objective.name
        self.pieces = [Piece(end(p.low), end(p.high), p.value.written(name)) for p in self._found]
        self.roots = {
            end(piece.high): f"{written(fmpz_poly(list(piece.high.of)), name)} = 0"
            for piece in self._found
            if piece.high.of
        }
        """By each end that is no fraction: the equation that it solves."""

    def __call__(self, value: object) -> Fraction:
        """Return the game's value at a value of the rule."""
        from flint import fmpq

        at = read_fraction(self.rule, value)
        for piece, found in zip(self.pieces, self._found, strict=True):
            if piece.low <= at <= piece.high:
                exact = found.value(fmpq(*at.as_integer_ratio()))
                return Fraction(int(exact.p), int(exact.q))
        raise BadInput(f"The formula does not reach {self.rule}={at}.")

    def as_json(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        pieces = [
            {
                "from": float(low),
                "to": float(high),
                "formula": formula,
                "to_exactly": self._exactly(high),
            }
            for low, high, formula in self.pieces
        ]
        return {
            "position": self.rules.describe(self.position),
            "rule": self.rule,
            "pieces": pieces,
            "approximate": False,
            "objective": self.objective,
            "rules": self.rules.settings(),
        }

    def _exactly(self, end: Fraction | float) -> str | None:
        return str(end) if isinstance(end, Fraction) else self.roots.get(end)

    def __str__(self) -> str:
        parts = [titled(self.rules.name, self.rules.describe(self.position))]
        for low, high, formula in self.pieces:
            start, end = (
                str(e) if isinstance(e, Fraction) else plain_number(e) for e in (low, high)
            )
            span = f"from {start} to {end}" if high < inf else f"from {start} on"
            heading = f"For {self.rule} {span}, the {self._objective.words} is"
            parts.append(f"{heading}\n{wrapped(formula, '    ')}")
        notes = [
            wrapped(f"{plain_number(at)} solves {equation}.") for at, equation in self.roots.items()
        ]
        if len(self.pieces) > 1:
            notes.insert(0, "The best play changes where one piece ends and the next begins.")
        return "\n\n".join(filter(None, [*parts, "\n".join(notes)]))


def _graph(rules: GameRules, start: Position, options: Options) -> Graph:
    most = options.max_positions or MOST_POSITIONS
    try:
        graph = Search(Interpreter(rules.schema), start, most, options.progress).graph(
            options.compile
        )
    except TooManyPositions:
        raise TooLarge(
            f"A formula is found for up to {most:,} positions, and this game has more. Make it "
            "smaller, raise --max-positions, or use sweep or tune."
        ) from None
    if graph.withdraw_moves_past_limits():
        raise BadInput(
            "A formula is exact, and this game has a field with a limit. Use sweep or tune."
        )
    return graph
