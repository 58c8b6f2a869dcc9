"""Advice: every legal move in a position, ranked, with what it costs against the best."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple, overload

from oddsmith.model.errors import NoAnswer
from oddsmith.model.rules import Bounds, Caveats, Move, Number, Objective, Optimum, Position, Rules
from oddsmith.model.text import Printed, figure, in_strips, ratio, titled

# Each of these is a share of the larger of 1 and the value.
_EQUAL = 1e-12  # moves this close are equal
_PRECISE = 1e-9  # a wider error makes an answer approximate
MEANINGLESS = 1e-4  # a wider error makes it no answer

_NEGLIGIBLE = 0.005  # a next player's smaller chance of going out is not shown


class RankedMove(NamedTuple):
    """A move with its value, and its cost against the best move, which is 0 for each best one."""

    move: Move
    value: Number
    cost: Number
    next_out: float | None = None

    @property
    def best(self) -> bool:
        """Whether no move is better."""
        return not self.cost

    def as_json(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        numbers = {"value": float(self.value), "cost": float(self.cost), "exact": ratio(self.value)}
        return {"move": str(self.move), **numbers, "best": self.best, "next_out": self.next_out}


@dataclass(frozen=True, repr=False)
class Advice(Printed, Sequence[RankedMove]):
    """The legal moves in a position, best first. No value is off by more than `error`."""

    rules: Rules
    position: Position
    objective: Objective
    moves: tuple[RankedMove, ...]
    error: float | None
    approximate: bool
    caveats: Caveats

    @overload
    def __getitem__(self, index: int) -> RankedMove: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[RankedMove]: ...
    def __getitem__(self, index: int | slice) -> RankedMove | Sequence[RankedMove]:
        return self.moves[index]

    def __len__(self) -> int:
        return len(self.moves)

    def as_json(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        return {
            "position": self.rules.describe(self.position),
            "moves": [ranked.as_json() for ranked in self.moves],
            "error": self.error,
            "approximate": self.approximate,
            "objective": self.objective.name,
            "rules": self.rules.settings(),
            **self.caveats.facts,
        }

    def __str__(self) -> str:
        style = ".4%" if self.objective.is_chance else ".4f"
        rows = [["move", self.objective.words, "cost", "next player can go out", "exactly"]]
        for move, value, cost, next_out in self.moves:
            shown_cost = figure(cost, style) if cost else "best"
            if not shown_cost.strip("0.%"):
                shown_cost = f"<{shown_cost.replace('.0000', '.0001')}"
            out = f"{next_out:.1%}" if (next_out or 0) >= _NEGLIGIBLE else ""
            rows.append([str(move), figure(value, style), shown_cost, out, ratio(value) or ""])
        used = [column for column in zip(*rows, strict=True) if any(column[1:])]
        notes = list(self.caveats.lines)
        if self.approximate and self.error:
            notes.append(f"Approximate: values may be off by {self.error:.1e}.")
        heading = titled(self.rules.name, self.rules.describe(self.position))
        align = "<".ljust(len(used), ">")
        table = in_strips(list(zip(*used, strict=True)), 1, align)
        return "\n\n".join(filter(None, [heading, table, "\n".join(notes)]))


def advise(rules: Rules, optimum: Optimum, position: Position) -> Advice:
    """Return the advice for a position."""
    ranked, appraised = rank(optimum, position)
    ranked = [move._replace(next_out=optimum.next_out(position, move.move)) for move in ranked]
    caveats = optimum.caveats(position, ranked[0].value)
    error = max(bounds.error for bounds in appraised) if caveats.is_bounded else None
    approximate = caveats.approximate or any(map(is_approximate, appraised))
    return Advice(rules, position, optimum.objective, tuple(ranked), error, approximate, caveats)


def rank(optimum: Optimum, position: Position) -> tuple[list[RankedMove], list[Bounds]]:
    """Return the moves of a position, best first, and the bounds on their values."""
    moves = optimum.moves(position)
    appraised = [optimum.bounds(position, move) for move in moves]
    best, ranked = best_bounds(optimum.objective, appraised), []
    for move, bounds in zip(moves, appraised, strict=True):
        require_answer(optimum.objective, bounds, f" after '{move}'" if len(moves) > 1 else "")
        cost = 0 if bounds.value == best.value else abs(best.value - bounds.value)
        # Moves that the proof cannot tell apart are equal too.
        doubt = best.error + bounds.error + _EQUAL * _scale(best)
        is_equal = not isinstance(cost, Fraction) and cost <= doubt < float("inf")
        ranked.append(RankedMove(move, bounds.value, 0.0 if is_equal else cost))
    return sorted(ranked, key=lambda move: move.cost), appraised


def best_bounds(objective: Objective, appraised: Sequence[Bounds]) -> Bounds:
    """Return the bounds on the value of the best of some moves."""
    best = min if objective.minimize else max
    return Bounds(
        best(bounds.low for bounds in appraised), best(bounds.high for bounds in appraised)
    )


def is_approximate(bounds: Bounds) -> bool:
    """Return whether bounds are wider than an answer's usually are."""
    return not bounds.error <= _PRECISE * _scale(bounds)


def require_answer(objective: Objective, bounds: Bounds, where: str = "") -> None:
    """Raise `NoAnswer` for bounds so far apart that no figure between them means anything."""
    if not bounds.error <= MEANINGLESS * _scale(bounds):
        raise NoAnswer(
            f"These rules have no answer here: the {objective.words}{where} is somewhere from "
            f"{bounds.low:.6g} to {bounds.high:.6g}. Either the best play never ends, as when "
            "nobody wants to bank, or it lasts too long to work out. Change a rule so that games "
            "end sooner.",
            bounds,
        )


def _scale(bounds: Bounds) -> float:
    return max(1.0, abs(float(bounds.value)))
