"""The best play of a race of so many rounds, for one player or two.

No position comes round again, so the turns are solved from the last to the first. Every value is a
pair of bounds, and whatever is left out of a table widens them.
"""

from collections.abc import Hashable
from typing import NamedTuple, Protocol

from oddsmith.turn.plan import Floats, Integers


class TurnBounds(NamedTuple):
    """Bounds on what rolling and banking are worth, by standing, pot, stage and side."""

    roll: Floats
    bank: Floats  # `ILLEGAL` where that is


class SolvedRounds(Hashable, Protocol):
    """The mover's values, for many standings in one turn of the game: see `RacePosition.turn`.

    Scores and busts are by standing and player, the mover's first. Amounts, and expected
    scores, are counted as in `Terms.in_units`.
    """

    def turns(
        self, turn: int, scores: Integers, busts: Integers, pots: int, first_pot: Integers | int = 0
    ) -> TurnBounds:
        """Return so many pots of each turn. To piggyback is to roll with the pot passed on."""
