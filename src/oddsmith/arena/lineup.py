"""A game with the strategies that are to play it, in a form that can be sent to other machines."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from threading import RLock
from typing import Any

from oddsmith.model import typed
from oddsmith.model.errors import NoAnswer, TooLarge
from oddsmith.model.match import BEST_REPLY, OPTIMAL, RANDOM, Match, Player
from oddsmith.model.rules import Options, Position, Rules
from oddsmith.model.solution import Solution
from oddsmith.race.race import Race

Seating = tuple[int, ...]  # by seat: which of the strategies sits there
MatchMaker = Callable[[Sequence[Player], Position], Match]

_KEPT = 4  # matches; one may hold a large table


class Lineup:
    """Makes the matches of some strategies from one position."""

    def __init__(
        self,
        rules: Rules,
        start: Position,
        players: Sequence[Player],
        options: Options,
        pinned: dict[str, Any] | None = None,
        make_match: MatchMaker | None = None,
    ) -> None:
        self.rules = rules
        self.start = start
        self.players = players
        self.options = options
        self.lock = RLock()
        self._make_match = make_match
        self._is_solved = False
        self._matches = dict[Seating, Match]()
        self._prepared = dict[Seating, Match]()
        # What a crowd's strategies found in the cache when their matches were first made. Copies
        # of the lineup go by this and not by their own caches, so that they play the same games.
        self._pinned = {} if pinned is None else pinned

    @cached_property
    def match_maker(self) -> MatchMaker:
        """What makes the matches, which share its tables."""
        if self._make_match:
            return self._make_match
        if isinstance(self.rules, Race):
            return self.rules.match_maker(self.options, self._pinned)
        return self.rules.match_maker(self.options)

    @property
    def in_turn(self) -> Seating:
        """The seating of every strategy once, in the order given."""
        return tuple(range(len(self.players)))

    def match(self, seating: Seating, games: int = 0) -> Match:
        """Return a seating's match, ready to play so many games."""
        with self.lock:
            if seating not in self._matches:
                self._matches[seating] = self.match_maker(
                    [self.players[n] for n in seating], self.start
                )
                for old in list(self._matches)[:-_KEPT]:
                    del self._matches[old]
                    self._prepared.pop(old, None)
            match = self._matches[seating]
            if games and seating not in self._prepared:
                match.prepare(games)
                self._prepared[seating] = match
            return match

    def solve_for_strategies(self) -> None:
        """Solve a class now if any strategy will need that, whether or not it is seated yet.

        Seatings of a solved class are computed, and others may be simulated. Which it is must
        not depend on the seatings that a worker happened to be given before.
        """
        with self.lock:
            if self._is_solved or isinstance(self.rules, Race):
                return
            others = [Player(RANDOM, RANDOM)] * (self.rules.settings()["players"] - 1)
            for player in filter(_plays_best, self.players):
                with suppress(NoAnswer, TooLarge):
                    self.match_maker([player, *others], self.start).known()
            self._is_solved = True

    def afresh(self) -> "Lineup":
        """Return the same lineup with no tables, so that any that it makes go when it does."""
        return Lineup(self.rules, self.start, self.players, self.options, self._pinned)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the question and not the tables."""
        return Lineup, (self.rules, self.start, self.players, self.options, self._pinned)


def _plays_best(player: Player) -> bool:
    if isinstance(player.how, str):
        return typed.dashed(player.how) in (OPTIMAL, BEST_REPLY)
    return isinstance(player.how, Solution)
