"""The best play of a race with a fixed number of rounds, for one player or two.

No position can recur, so the turns are solved from the last to the first. Every value is a lower
and an upper bound, called its sides, and whatever is left out of a table widens them. A standing is
the players' scores and busts in a row as a turn starts.
"""

from collections.abc import Hashable
from typing import NamedTuple, Protocol

from oddsmith.turn.plan import Floats, Integers


class TurnBounds(NamedTuple):
    """Bounds on what rolling and banking are worth, by standing, pot, stage and side."""

    roll: Floats
    bank: Floats  # `ILLEGAL` where the pot may not be banked


class SolvedRounds(Hashable, Protocol):
    """The mover's values, for many standings in one turn of the game: see `RacePosition.turn`.

    Scores and busts are by standing and player, the mover's first. Amounts, and expected
    scores, are counted as in `Terms.in_units`.
    """

    def turns(
        self, turn: int, scores: Integers, busts: Integers, pots: int, first_pot: Integers | int = 0
    ) -> TurnBounds:
        """Return bounds for `pots` pots from `first_pot` on, for each standing.

        Piggybacking is worth the same as rolling with the pot that was passed on.
        """
