"""What an engine must offer so that strategies can be measured in any game."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from oddsmith.model.errors import NoAnswer
from oddsmith.model.rules import Number, Objective, Position, Rules

OPTIMAL, BEST_REPLY, RANDOM = "optimal", "best-reply", "random"
GAMES = 100_000  # in a simulation, unless told otherwise
MOST_STRATEGIES = 100  # in a tournament
MOST_MOVES = 1_000_000  # in one simulated game


class Player(NamedTuple):
    """A named strategy: a built-in's words, a file's thresholds, a function, or an object."""

    name: str
    how: Any


class Computed(NamedTuple):
    """Each seat's value, a bound on their errors if one is known, and the mean length of a game."""

    values: tuple[Number, ...]
    error: float | None
    length: float | None = None
    approximate: bool = False
    moving_second: float | None = None  # the first strategy's value if the other starts instead
    length_error: float | None = None


class Spread(NamedTuple):
    """The distribution of one figure of a game. One that is not a number has no mean."""

    words: str  # what it is
    mean: Number | None
    error: float | None  # of the mean, if a bound is known
    approximate: bool = False
    sd: float | None = None
    chances: Sequence[tuple[Any, float]] = ()  # of each value, in order
    rest: float = 1.0  # the chance of the values that are not listed
    beyond: Callable[[float], float | None] | None = None  # estimates a quantile in `rest`
    other_means: tuple[float, float] | None = None  # its range over equally good moves
    notes: Sequence[str] = ()


class Leak(NamedTuple):
    """A kind of mistake, with how often a seat makes it and what it costs, both for one game."""

    seat: int
    decision: str
    times: float
    cost: float
    times_error: float = 0.0  # a bound, or the 95% margin if leaks are sampled
    cost_error: float = 0.0


class SampledFigure(NamedTuple):
    """The counts of a figure in sampled rolls of one hand, and the mean computed for it."""

    hand: str
    name: str
    amounts: Counter[float]
    computed: float
    is_chance: bool = False


@dataclass
class Tally:
    """What some games came to. Its size does not grow with their number."""

    games: int = 0
    totals: dict[tuple[str, int], float] = field(default_factory=dict)
    """For each seat, the sum of the games' values ("value") and squared deviations ("spread")."""
    counts: dict[tuple[str, int | None], Counter[float]] = field(default_factory=dict)
    """How often each amount came up, by what was measured and for which seat, if any."""

    def plus(self, other: "Tally") -> "Tally":
        """Return the tally of these games and some more."""
        totals = self.totals.copy()
        counts = {name: each.copy() for name, each in self.counts.items()}
        for (name, seat), total in other.totals.items():
            totals[name, seat] = totals.get((name, seat), 0) + total
            if name == "spread" and self.games and other.games:
                gap = (
                    self.totals["value", seat] / self.games
                    - other.totals["value", seat] / other.games
                )
                totals[name, seat] += gap**2 / (1 / self.games + 1 / other.games)
        for measured, more in other.counts.items():
            counts.setdefault(measured, Counter()).update(more)
        return Tally(self.games + other.games, totals, counts)


class Match(Protocol):
    """A game from some position, with a strategy in each seat."""

    @property
    def rules(self) -> Rules:
        """The game."""

    @property
    def start(self) -> Position:
        """Where play begins, with the first seat to move."""

    @property
    def players(self) -> Sequence[Player]:
        """The strategies, in turn order."""

    @property
    def objective(self) -> Objective:
        """What the values measure."""

    @property
    def length_unit(self) -> str:
        """What the length of a game counts."""

    @property
    def samples_leaks(self) -> bool:
        """Whether `leaks` come from simulated games."""

    @property
    def usual_games(self) -> int:
        """How many to play unless told: `GAMES`, or fewer if those would take minutes."""

    @property
    def estimated(self) -> Mapping[str, str]:
        """By name, the strategies that stand in for the best play, and the method of each."""

    @property
    def is_quick(self) -> bool:
        """Whether `compute` takes no more than a second or two."""

    def known(self) -> Computed | None:
        """Return the values if they can be had in a second or two."""

    def compute(self) -> Computed:
        """Return the values and the length, however long that takes, or raise `TooLarge`."""

    def spread(self, what: str, in_full: bool) -> Spread:
        """Return the mean of a figure that `ask` names, and if `in_full` its distribution."""

    def leaks(self) -> list[Leak]:
        """Return every kind of mistake that is made, against best play from then on."""

    def prepare(self, games: int) -> None:
        """Do whatever must be done once before so many games are played."""

    def play(self, seed: int, games: range) -> Tally:
        """Play games by their numbers. Threads may call this at once."""

    def log(self, seed: int, game: int) -> Iterator[dict[str, object]]:
        """Play one of the same games, and yield a row for each decision."""


def never_finishes(where: str) -> NoAnswer:
    """Return the error for strategies that can play on for ever."""
    return NoAnswer(
        f"These strategies may never finish a game: {where}. "
        "Change one so that it makes the moves that end the game."
    )
