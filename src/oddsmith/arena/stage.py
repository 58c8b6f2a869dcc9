"""A game with the strategies that are to play it, in a form that can be sent to other machines."""

from collections.abc import Callable, Sequence
from functools import cached_property
from threading import RLock
from typing import Any

from oddsmith.model.match import Match, Player
from oddsmith.model.progress import silent
from oddsmith.model.rules import Options, Position, Rules

Seating = tuple[int, ...]  # by seat: which of the strategies sits there

_KEPT = 4  # matches; one may hold a large table


class Stage:
    """Makes the matches of some strategies from one position."""

    def __init__(
        self, rules: Rules, start: Position, players: Sequence[Player], options: Options
    ) -> None:
        self.rules, self.start, self.players, self.options = rules, start, players, options
        self._matches, self.lock = dict[Seating, Match](), RLock()
        self._prepared = dict[Seating, Match]()

    @cached_property
    def venue(self) -> Callable[[Sequence[Player], Position], Match]:
        """What makes the matches, which share its tables."""
        return self.rules.venue(self.options)

    @property
    def in_turn(self) -> Seating:
        """The seating of every strategy once, in the order given."""
        return tuple(range(len(self.players)))

    def match(self, seating: Seating, games: int = 0) -> Match:
        """Return a seating's match, ready to play so many games."""
        with self.lock:
            if seating not in self._matches:
                self._matches[seating] = self.venue([self.players[n] for n in seating], self.start)
                for old in list(self._matches)[:-_KEPT]:
                    del self._matches[old]
                    self._prepared.pop(old, None)
            match = self._matches[seating]
            if games and seating not in self._prepared:
                match.prepare(games)
                self._prepared[seating] = match
            return match

    def afresh(self) -> "Stage":
        """Return the same stage with no tables, so that any that it makes go when it does."""
        return Stage(self.rules, self.start, self.players, self.options)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the question and not the tables."""
        return Stage, (self.rules, self.start, self.players, self.options._replace(progress=silent))
