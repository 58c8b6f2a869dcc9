"""Where a crowd's chances between turns come from, and which of those are at hand."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from oddsmith.model import machine
from oddsmith.model.errors import TooLarge
from oddsmith.model.rules import Options
from oddsmith.race.rules import referee
from oddsmith.race.rules.moves import PlayableRace
from oddsmith.race.solve import solved_tables, version
from oddsmith.race.solve.crowd.duels import Duels, duels_of
from oddsmith.race.solve.crowd.estimate import Estimator
from oddsmith.race.solve.crowd.full import Full, TrioSolver
from oddsmith.race.solve.crowd.network import Learned, Network
from oddsmith.race.solve.crowd.pair import Pair
from oddsmith.race.solve.crowd.planner import Planner, Prospects
from oddsmith.race.solve.crowd.solo import solo_of
from oddsmith.race.solve.crowd.turn_solver import FINE, ROUGH, TurnSolver
from oddsmith.race.solve.win import Win
from oddsmith.store import cache
from oddsmith.store.archive import Arrays, Tables
from oddsmith.store.cache import key_of

FULL, LEARNED, APPROXIMATE = "full", "learned", "approximate"
LATEST = ""  # in place of the strategy that was learned against

_STEPS_A_SECOND = 2.2e9  # of a plan, on one thread
_CHASES = 70  # sweeps of each two gaps, in a final round that repeats
_QUICK = 40  # seconds on one thread
_LEAST_ROUNDS = 8  # of learning, before it is better than the estimate


class Source:
    """A method, with the chances that it gives. Those can take minutes, so they are made late."""

    def __init__(self, method: str, make: Callable[[], Prospects]) -> None:
        self.method = method
        self._make = make

    @cached_property
    def prospects(self) -> Prospects:
        """The chances between turns."""
        return self._make()

    @property
    def key(self) -> str:
        """What tells it from the other sources of the same race."""
        return self.prospects.key if isinstance(self.prospects, Learned) else self.method


class Sources:
    """The ways to play one race with its number of players. Each is made when it is asked for.

    Which are at hand depends on the cache and the machine. What is found is noted in `pinned`,
    and any other `Sources` that is given those notes picks the same, on any machine.
    """

    def __init__(
        self, race: PlayableRace, options: Options, pinned: dict[str, Any] | None = None
    ) -> None:
        self._race = race
        self._options = options
        self._terms = race.terms.in_units(race.unit)
        self.pinned = {} if pinned is None else pinned

    @cached_property
    def solvers(self) -> list[TurnSolver]:
        """By seat, what solves its turns. Seats with the same dice share one."""
        tables = self._race.tables
        progress = self._options.progress
        solvers = {table: TurnSolver(self._terms, table, progress) for table in set(tables)}
        return [solvers[table] for table in tables]

    def reach(self, chance: float) -> int:
        """Return more units than any seat gathers in a turn, but with this chance."""
        return max(solver.reach(chance) for solver in self.solvers)

    def key(self, *meaning: object) -> str:
        """Return the key of something that holds for these rules and no others."""
        return key_of(version(), *meaning, self._race.tables, self._terms)

    def label(self, what: str) -> str:
        """Return how the cache lists something of this race."""
        return f"{self._race.name} to {self._race.target:,}, {self._race.players} players ({what})"

    @cached_property
    def best(self) -> Source:
        """The best that is asked for, or that takes no minutes of work."""
        if self._race.players == 2:
            solved = Win(self._race, self._options).tables
            return Source(FULL, lambda: Pair(self.solvers[0], solved()))
        is_full = self._options.full
        if is_full is None:
            is_full = self._pin(FULL, self.is_full_at_hand)
        if is_full:
            return self.source(FULL)
        learned = self.learned(None, _LEAST_ROUNDS) if self._options.cache else None
        return learned or self.source(APPROXIMATE)

    def source(self, method: str) -> Source:
        """Return the source that is `FULL` or `APPROXIMATE`."""
        return Source(method, lambda: self.full if method == FULL else self.estimate)

    def learned(self, against: str | None, rounds: int = 1) -> Source | None:
        """Return what was learned by self-play or against a strategy, if anything was."""
        key = self.key(LEARNED, against)
        stored = self._pin(key, lambda: cache.recalled(key))
        if not stored or len(stored["history"]) < rounds:
            return None
        return Source(LEARNED, lambda: self.learned_from(stored))

    def planner(self, source: Source) -> Planner:
        """Return what solves turns in simulated games. An estimate leaves out the rarest pots."""
        return Planner(self.solvers, source.prospects, FINE if source.method == FULL else ROUGH)

    def _pin(self, name: str, look: Callable[[], Any]) -> Any:
        if name not in self.pinned:
            self.pinned[name] = look()
        return self.pinned[name]

    @cached_property
    def estimate(self) -> Estimator:
        """The estimate from the solution for two."""
        solvers, duels = self.solvers, self.duels
        return Estimator(solvers, duels, solo_of(solvers, self.label("solo"), self._options))

    @cached_property
    def duels(self) -> Duels:
        """The solutions for two. Where they have no answer, a crowd gets none."""
        return duels_of(self._race, self._options)

    def learned_from(self, stored: Arrays) -> Learned:
        """Return the corrected estimate whose weights these are."""
        network = Network(*(stored[layer] for layer in Network._fields))
        return Learned(self.estimate, network, stored["take_at"])

    @cached_property
    def full(self) -> Full:
        """The full solution, for three players."""
        if self._terms.rounds:
            raise TooLarge(f"Rounds among three or more are not solved in full. {_MEND}")
        if self._race.players != 3:
            raise TooLarge(
                f"Only up to three players are solved in full: {self._race.players} would need "
                f"about {machine.in_bytes(self._full_size())}. {_MEND}"
            )

        def solve() -> Arrays:
            machine.require_memory(self._full_size(), _MEND)
            _ = self.duels
            return TrioSolver(self.solvers).solve()

        def whole(tables: Tables) -> Arrays:
            return {name: table.view() for name, table in tables.items()}

        meaning = self._race.tables, self._terms
        cached = solved_tables(FULL, meaning, self.label("win"), solve, self._options)
        return Full(self.solvers[0], cached.look_up(whole))

    def full_seconds(self) -> float | None:
        """Return roughly how long a full solve would take here, if one is possible."""
        terms = self._terms
        if self._race.players != 3 or terms.rounds or self._full_size() > machine.free_memory():
            return None
        marks = self.reach(FINE) if terms.final_round else 0
        pots = terms.target / 2 + terms.min_bank + marks
        floods = any(table.floods for table in self._race.tables)
        passes = 40 if referee.has_streak(terms) else 12 if floods else 1
        turns = (terms.target * terms.streak) ** 3 * passes
        turns += _CHASES * (terms.target + marks) ** 2 if terms.repeats else terms.target**2 * marks
        steps = sum(solver.steps for solver in self.solvers[: 3 if terms.has_seats else 1])
        return float(turns * pots * steps / _STEPS_A_SECOND / machine.threads())

    def is_full_at_hand(self) -> bool:
        """Return whether there is a full solution that is cached, or quick to make."""
        if self._race.players != 3:
            return False
        if self._options.cache and cache.holds(self.key(FULL)):
            return True
        seconds = self.full_seconds()
        return seconds is not None and seconds * machine.threads() <= _QUICK

    def _full_size(self) -> float:
        terms = self._terms
        seats = self._race.players
        scores = float(terms.target) ** seats * (seats if terms.has_seats else 1)
        marks = self.reach(FINE) if terms.final_round else 0
        starts = scores * terms.streak**seats * 8 * (80 if referee.has_streak(terms) else 1)
        amounts = terms.streak ** (seats - 1) * terms.target / 2 + marks
        offers = scores * self.solvers[0].offers * 4 * amounts
        others = 4 * scores + 24 * marks * scores / terms.target
        if terms.repeats:  # each of the rounds that the next guess is mixed from is kept
            others += 8000 * (terms.target + marks) ** 2
        return float((seats - 1) * (starts + offers) + others)


_MEND = (
    "Leave --full out for the approximate strategy, which is ready at once, or lower the target."
)
