"""How measured values are written."""

from collections.abc import Mapping, Sequence

from oddsmith.model.match import Match
from oddsmith.model.rules import Number, Objective
from oddsmith.model.text import figure, proven, shown_loss, titled


def amount(
    objective: Objective, value: Number, decimals: int = 4, error: float | None = None
) -> str:
    """Return a value, as a percentage if it is a chance, in the digits that any error leaves."""
    style = _style(objective, decimals)
    return figure(value, style) if error is None else proven(value, error, style)


def loss(objective: Objective, cost: Number, decimals: int = 2) -> str:
    """Return a cost, which never reads as nothing."""
    return shown_loss(cost, 0, _style(objective, decimals)).replace("<", "under ")


def _style(objective: Objective, decimals: int) -> str:
    return f".{decimals}%" if objective.is_chance else f",.{decimals}f"


def heading(match: Match) -> str:
    """Return the game and where it starts."""
    return titled(match.rules.name, match.rules.describe(match.start))


def estimates(methods: Mapping[str, str]) -> str:
    """Return the lines that say which strategies only approximate the best play."""
    return "\n".join(
        f"{name} is approximate here: it plays by the "
        + ("learned estimate." if method == "learned" else "estimate from two players.")
        for name, method in methods.items()
    )


def paragraphs(*parts: str | Sequence[str]) -> str:
    """Return the parts that are not empty, with blank lines between them."""
    return "\n\n".join(filter(None, (p if isinstance(p, str) else "\n".join(p) for p in parts)))
