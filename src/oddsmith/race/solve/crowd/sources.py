"""Where a crowd's chances between turns come from, and which of those are at hand."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from oddsmith.model import machine
from oddsmith.model.advice import MEANINGLESS
from oddsmith.model.errors import NoAnswer, TooLarge
from oddsmith.model.rules import Options
from oddsmith.race.rules import referee
from oddsmith.race.rules.moves import PlayableRace
from oddsmith.race.solve import version
from oddsmith.race.solve.crowd.estimate import Estimator
from oddsmith.race.solve.crowd.full import Full, solve_trio
from oddsmith.race.solve.crowd.network import Learned, Network
from oddsmith.race.solve.crowd.planner import Prospects
from oddsmith.race.solve.crowd.workshop import FINE, Workshop
from oddsmith.race.solve.win import Win
from oddsmith.store import cache
from oddsmith.store.archive import Arrays, Tables
from oddsmith.store.cache import Cached, key_of
from oddsmith.turn.plan import Floats

FULL, LEARNED, APPROXIMATE = "full", "learned", "approximate"
LATEST = ""  # in place of the strategy that was learned against

_STEPS_A_SECOND = 1.2e9  # of a plan, on one thread
_QUICK = 40  # seconds on one thread
_LEAST_ROUNDS = 8  # of learning, before it is better than the estimate


class Source(NamedTuple):
    """A method, with the chances that it gives."""

    method: str
    prospects: Prospects

    @property
    def key(self) -> str:
        """What tells it from the other sources of the same race."""
        return self.prospects.key if isinstance(self.prospects, Learned) else self.method


class Pick(NamedTuple):
    """A source that has been chosen and not yet made: a method, with any learned weights."""

    method: str
    weights: Arrays | None = None


class Sources:
    """The ways to play one race with its number of players. Each is made when it is asked for.

    Which are at hand depends on the cache and the machine. What is found is noted in `pinned`,
    and any other `Sources` that is given those notes picks the same, on any machine.
    """

    def __init__(
        self, race: PlayableRace, options: Options, pinned: dict[str, Any] | None = None
    ) -> None:
        self._race, self._options = race, options
        self._terms = race.terms.in_units(race.unit)
        self.pinned = {} if pinned is None else pinned

    @cached_property
    def workshop(self) -> Workshop:
        """What all of them share."""
        return Workshop(self._terms, self._race.table, self._options.progress)

    def key(self, *meaning: object) -> str:
        """Return the key of something that holds for these rules and no others."""
        return key_of(version(), self._race.table, self._terms, self._race.players, *meaning)

    def label(self, what: str) -> str:
        """Return how the cache lists something of this race."""
        return f"{self._race.name} to {self._race.target:,}, {self._race.players} players ({what})"

    @cached_property
    def best(self) -> Source:
        """The best that is asked for, or that takes no minutes of work."""
        return self.source(self.pick_best())

    def pick_best(self) -> Pick:
        """Return which source is `best`."""
        is_full = self._options.full
        if is_full is None:
            is_full = self._pin(FULL, self._is_full_at_hand)
        if is_full:
            return Pick(FULL)
        learned = self.pick_learned(None, _LEAST_ROUNDS) if self._options.cache else None
        return learned or Pick(APPROXIMATE)

    def pick_learned(self, against: str | None, rounds: int = 1) -> Pick | None:
        """Return what was learned by self-play or against a strategy, if anything was."""
        key = self.key(LEARNED, against)
        stored = self._pin(key, lambda: cache.recalled(key))
        return Pick(LEARNED, stored) if stored and len(stored["history"]) >= rounds else None

    def source(self, pick: Pick) -> Source:
        """Return a source that has been picked."""
        if pick.weights:
            return Source(LEARNED, self.learned_from(pick.weights))
        return Source(pick.method, self.full if pick.method == FULL else self.estimate)

    def _pin(self, name: str, look: Callable[[], Any]) -> Any:
        if name not in self.pinned:
            self.pinned[name] = look()
        return self.pinned[name]

    @cached_property
    def estimate(self) -> Estimator:
        """The estimate from the solution for two."""
        return Estimator(self.workshop, self._duel.mean(axis=0), self._race.players)

    @cached_property
    def _duel(self) -> Floats:
        """Bounds on the chances of two players. Where they have no answer, a crowd gets none."""
        bounds = Win(self._race, self._options._replace(exact=False, engine=None)).starts()
        _require_answer(self._first_seat(bounds), (self._terms.zero,) * 2, (0, 0))
        return bounds

    def require_answer(self, scores: Sequence[int], busts: Sequence[int]) -> None:
        """Raise `NoAnswer` at scores from which no two of the players would ever finish."""
        _require_answer(self._first_seat(self._duel), scores, busts)

    def _first_seat(self, duel: Floats) -> Floats:
        """Return the chances of two players by their busts, with the first seat to move."""
        return duel[:, : self._terms.streak, -self._terms.streak :]

    def learned_from(self, stored: Arrays) -> Learned:
        """Return the corrected estimate whose weights these are."""
        network = Network(*(stored[layer] for layer in Network._fields))
        return Learned(self.estimate, network, stored["take_at"])

    @cached_property
    def full(self) -> Full:
        """The full solution, for three players."""
        if self._terms.equal_turns:
            raise TooLarge(f"Three or more with equal turns are not solved in full. {_MEND}")
        if self._race.players != 3:
            raise TooLarge(
                f"Only up to three players are solved in full: {self._race.players} would need "
                f"about {machine.in_bytes(self._full_size())}. {_MEND}"
            )

        def solve() -> Arrays:
            machine.require_memory(self._full_size(), _MEND)
            _ = self._duel
            return solve_trio(self.workshop)

        def whole(tables: Tables) -> Arrays:
            return {name: table.view() for name, table in tables.items()}

        options = self._options
        cached = Cached(self.key(FULL), self.label("win"), solve, options.progress, options.cache)
        return Full(self.workshop, cached.look_up(whole))

    def full_seconds(self) -> float | None:
        """Return roughly how long a full solve would take here, if one is possible."""
        terms, table = self._terms, self._race.table
        if (
            self._race.players != 3
            or terms.equal_turns
            or self._full_size() > machine.free_memory()
        ):
            return None
        steps = sum(2 * len(stage.outcomes) + 6 for stage in table.stages)
        marks = terms.final_round * self.workshop.reach(FINE)
        pots = terms.target / 2 + terms.min_bank + marks
        passes = 40 if referee.has_streak(terms) else 16 if table.floods else 3
        turns = (terms.target * terms.streak) ** 3 * passes + terms.target**2 * marks
        return float(turns * pots * steps / _STEPS_A_SECOND / machine.threads())

    def _is_full_at_hand(self) -> bool:
        if self._race.players != 3:
            return False
        if self._options.cache and cache.holds(self.key(FULL)):
            return True
        seconds = self.full_seconds()
        return seconds is not None and seconds * machine.threads() <= _QUICK

    def _full_size(self) -> float:
        terms, seats, stages = self._terms, self._race.players, len(self._race.table.stages)
        scores, takes = float(terms.target) ** seats, self._race.piggyback != "off"
        marks = terms.final_round * self.workshop.reach(FINE)
        starts = scores * terms.streak**seats * 8 * (80 if referee.has_streak(terms) else 1)
        offers = (
            takes * scores * stages * 4 * (terms.streak ** (seats - 1) * terms.target / 2 + marks)
        )
        others = 4 * scores + 24 * marks * scores / terms.target
        return float((seats - 1) * (starts + offers) + others)


def _require_answer(duel: Floats, scores: Sequence[int], busts: Sequence[int]) -> None:
    pairs = combinations(range(len(scores)), 2)
    gaps = (np.ptp(duel[:, busts[a], busts[b], scores[a], scores[b]]) for a, b in pairs)
    if min(gaps) / 2 > MEANINGLESS:
        raise NoAnswer(
            "These rules have no answer here. Even between two players the best play never ends, "
            "as when nobody wants to bank, or it lasts too long to work out. Change a rule so that "
            "games end sooner."
        )


_MEND = (
    "Leave --full out for the approximate strategy, which is ready at once, or lower the target."
)
