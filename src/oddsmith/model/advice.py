"""Advice: every legal move in a position, ranked, with what it costs against the best."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from random import Random
from typing import Any, NamedTuple, overload

from oddsmith.model.errors import NoAnswer
from oddsmith.model.mixing import Mixing, briefly
from oddsmith.model.rules import (
    Bounds,
    Caveats,
    Gain,
    Move,
    Number,
    Objective,
    Optimum,
    Position,
    Rules,
)
from oddsmith.model.text import (
    Printed,
    at_most,
    proven,
    ratio,
    shown_loss,
    titled,
    wrapped,
    wrapped_columns,
)

_ROUNDING = 2.0**-50  # the relative rounding error of forming a value's bounds
_EQUAL = 1e-12  # the relative gap within which values that have no bounds count as equal
_NOISE = 1e-15  # the absolute gap that is allowed as well, for values near 0

# These two are relative to the size of the value, or to 1 if that is larger.
_PRECISE = 1e-9  # a wider error makes an answer approximate
MEANINGLESS = 1e-4  # a wider error makes it no answer

_NEGLIGIBLE = 0.005  # the next player's chance of going out is not shown below this
_NEXT_OUT = "next player can go out"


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


class MixedMove(RankedMove):
    """A move in a game with secrets, with the `chance` that the best play makes it."""

    chance: Number

    def as_json(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        return super().as_json() | {
            "chance": float(self.chance),
            "exact_chance": ratio(self.chance),
        }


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
    gains: tuple[Gain | None, ...]  # by move
    not_offered: tuple[str, ...]  # why a move is missing, in sentences
    _errors: tuple[float, ...]  # by move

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
        moves = [
            ranked.as_json() | (gain._asdict() if gain else {})
            for ranked, gain in zip(self.moves, self.gains, strict=True)
        ]
        return {
            "position": self.rules.describe(self.position),
            "moves": moves,
            "not_offered": list(self.not_offered),
            "error": self.error,
            "approximate": self.approximate,
            "objective": self.objective.name,
            "rules": self.rules.settings(),
            **self.caveats.facts,
        }

    def __str__(self) -> str:
        style = ".4%" if self.objective.is_chance else ".4f"
        rows = [
            ["move", "play it", self.objective.words, "cost", "points", "pot", _NEXT_OUT, "exactly"]
        ]
        for ranked, gain, error in zip(self.moves, self.gains, self._errors, strict=True):
            move, value, cost, next_out = ranked
            points = f"{gain.points:,}" if gain and gain.points else ""
            pot = f"{gain.pot:,}" if gain else ""
            shown_cost = shown_loss(cost, error + self._errors[0], style) if cost else "best"
            out = f"{next_out:.1%}" if (next_out or 0) >= _NEGLIGIBLE else ""
            shown = proven(value, error, style)
            often = briefly(ranked.chance) if isinstance(ranked, MixedMove) else ""
            rows.append([str(move), often, shown, shown_cost, points, pot, out, ratio(value) or ""])
        used = [column for column in zip(*rows, strict=True) if any(column[1:])]
        notes = [*map(wrapped, self.not_offered), *self.caveats.lines]
        if self.approximate and self.error:
            notes.append(f"Approximate: values may be off by {at_most(self.error)}.")
        heading = titled(self.rules.name, self.rules.describe(self.position))
        align = "<".ljust(len(used), ">")
        table = wrapped_columns(list(zip(*used, strict=True)), 1, align)
        return "\n\n".join(filter(None, [heading, table, "\n".join(notes)]))


def advise(rules: Rules, optimum: Optimum, position: Position) -> Advice:
    """Return the advice for a position."""
    ranked, appraised = rank(optimum, position)
    if not isinstance(optimum, Mixing):
        ranked = [move._replace(next_out=optimum.next_out(position, move.move)) for move in ranked]
    caveats = optimum.caveats(position, ranked[0].value)
    error = max(bounds.error for bounds in appraised) if caveats.is_bounded else None
    approximate = caveats.approximate or any(map(is_approximate, appraised))
    return Advice(
        rules=rules,
        position=position,
        objective=optimum.objective,
        moves=tuple(ranked),
        error=error,
        approximate=approximate,
        caveats=caveats,
        gains=tuple(optimum.gain(position, each.move) for each in ranked),
        not_offered=tuple(optimum.not_offered(position)),
        _errors=tuple(bounds.error for bounds in appraised),
    )


def rank(optimum: Optimum, position: Position) -> tuple[list[RankedMove], list[Bounds]]:
    """Return the moves of a position, best first, and the bounds on their values."""
    moves = optimum.moves(position)
    appraised = [optimum.bounds(position, move) for move in moves]
    best = best_bounds(optimum.objective, appraised)
    ranked = []
    for move, bounds in zip(moves, appraised, strict=True):
        require_answer(optimum.objective, bounds, f" after '{move}'" if len(moves) > 1 else "")
        cost = 0 if bounds.value == best.value else abs(best.value - bounds.value)
        is_tied = not isinstance(cost, Fraction) and are_equal(best, bounds)
        ranked.append(RankedMove(move, bounds.value, 0.0 if is_tied else cost))
    if isinstance(optimum, Mixing):
        ranked = list(map(partial(_mixed, optimum.mix(position)), ranked))
    order = sorted(range(len(moves)), key=lambda place: ranked[place].cost)
    return [ranked[place] for place in order], [appraised[place] for place in order]


def _mixed(mix: Mapping[Move, Number], ranked: RankedMove) -> MixedMove:
    """Return a move with its chance in the mixed strategy. One that is ever played costs 0."""
    mixed = MixedMove(ranked.move, ranked.value, ranked.cost * (not mix[ranked.move]))
    mixed.chance = mix[ranked.move]
    return mixed


def best_move(optimum: Optimum, position: Position, chooser: Random) -> Move:
    """Return a best move. Where the best play is mixed, it is drawn by its chance."""
    if isinstance(optimum, Mixing):
        mix = optimum.mix(position)
        return chooser.choices(list(mix), list(map(float, mix.values())))[0]
    return rank(optimum, position)[0][0].move


def are_equal(first: Bounds, second: Bounds) -> bool:
    """Return whether two values cannot be told apart."""
    if first.value == second.value:
        return True
    gap = abs(first.value - second.value)
    error = first.error + second.error
    if isinstance(gap, Fraction):
        return False
    size = abs(first.value)
    doubt = error + _ROUNDING * size if error else _EQUAL * size + _NOISE
    return bool(gap <= doubt < float("inf"))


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
