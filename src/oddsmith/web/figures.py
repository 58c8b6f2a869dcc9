"""Values as the page shows them: with their units, and never as certain while they are not."""

from math import isfinite

from oddsmith.arena.wording import amount, loss
from oddsmith.model.rules import Number, Objective

_SMALL_COST = 0.001
_LARGE = 400  # points, from which tenths are of no interest


def percent(chance: Number, decimals: int = 0, is_open: bool = False) -> str:
    """Return a chance. It reads as 0% or 100% only if it is, and never while a game `is_open`."""
    least = 10.0 ** -(decimals + 2)
    is_certain = chance in (0, 1) and not is_open
    if not is_certain and chance < least / 2:
        return f"<{least:.{decimals}%}"
    if not is_certain and chance >= 1 - least / 2:
        return f">{1 - least:.{decimals}%}"
    return f"{float(chance):.{decimals}%}"


def with_unit(objective: Objective, figure: str) -> str:
    """Return a figure with its unit, unless it is a chance."""
    if objective.is_chance:
        return figure
    return f"{figure} {'turns' if objective.name == 'turns' else 'points'}"


def value(objective: Objective, worth: Number, decimals: int = 1, is_open: bool = True) -> str:
    """Return what a position or a move is worth."""
    if objective.is_chance:
        return percent(worth, decimals, is_open)
    if not isfinite(worth):
        return "never"
    return with_unit(objective, amount(objective, worth, decimals if worth < _LARGE else 0))


def cost(objective: Objective, given_up: Number) -> str:
    """Return what a move gives up against the best."""
    if not isfinite(given_up):
        return "the game"
    is_small = given_up < (_SMALL_COST if objective.is_chance else 100 * _SMALL_COST)
    return with_unit(objective, loss(objective, given_up, 2 if is_small else 1))
