"""Every strategy against every other, in every seat."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any, NamedTuple

from oddsmith.arena.lineup import Lineup, Seating
from oddsmith.arena.measure import Measured, measure
from oddsmith.arena.precision import plus_minus, with_margin
from oddsmith.arena.seat_means import Seat, SeatMeans, variants
from oddsmith.arena.wording import amount, estimates, paragraphs
from oddsmith.arena.worker_pool import WorkerPool
from oddsmith.model.errors import BadInput, NoAnswer, TooLarge
from oddsmith.model.match import BEST_REPLY, GAMES, MOST_STRATEGIES
from oddsmith.model.text import Printed, columns, listed, wrapped_columns

MOST_SEATINGS = 400  # with three seats or more; past this they are sampled


class Placing(NamedTuple):
    """A strategy's mean value over its seats, and the 95% margin of any sampled part of it."""

    strategy: str
    value: float
    margin: float


class Tournament(Printed):
    """A ranking, who beats whom, and at a larger table what each neighbour is worth."""

    def __init__(
        self,
        lineup: Lineup,
        results: dict[Seating, Measured],
        estimated: dict[str, str],
        games: int,
        seed: int,
    ) -> None:
        self.rules = lineup.rules
        self.games = games
        self.seed = seed
        self._results = results
        self._objective = lineup.match(min(results)).objective
        self._names = [p.name for p in lineup.players]
        self.objective = self._objective.name
        self.seats = len(min(results))
        self.estimated = estimated
        """By name, the strategies that only approximate the best play, and the method of each."""
        self.approximate = any(result.approximate for result in results.values())
        self._are_tables_sampled = _are_sampled(len(self._names), self.seats)
        means = SeatMeans(results, self._are_tables_sampled)

        held = defaultdict[int, list[Seat]](list)
        beside, after, elsewhere = (
            defaultdict[tuple[int, int], list[Seat]](list) for _ in range(3)
        )
        for seating, seat in product(results, range(self.seats)):
            held[seating[seat]].append((seating, seat))
            for other in range(self.seats):
                if seating[seat] != seating[other]:
                    pair = seating[seat], seating[other]
                    beside[pair].append((seating, seat))
                    place = after if (seat - other) % self.seats == 1 else elsewhere
                    place[pair].append((seating, seat))

        self.ranking = sorted(
            (Placing(name, *means.mean(held[n])) for n, name in enumerate(self._names)),
            key=lambda s: s.value if self._objective.minimize else -s.value,
        )
        """The standings, best first."""
        self.against: dict[str, dict[str, float]] = {name: {} for name in self._names}
        """By two strategies: the first's mean value at tables with the second."""
        self.against_margins: dict[str, dict[str, float]] = {name: {} for name in self._names}
        for (one, other), seats in sorted(beside.items()):
            mean = means.mean(seats)
            self.against[self._names[one]][self._names[other]] = mean.value
            self.against_margins[self._names[one]][self._names[other]] = mean.margin

        self.sitting_after: dict[str, float] = {}
        """By strategy: what others gain by moving right after it, over other seats at its table."""
        self.sitting_after_margins: dict[str, float] = {}
        for number, name in enumerate(self._names):
            if pairs := [pair for pair in after if pair[1] == number and pair in elsewhere]:
                gain = means.weighted(
                    [(1 / len(pairs), after[pair]) for pair in pairs]
                    + [(-1 / len(pairs), elsewhere[pair]) for pair in pairs]
                )
                self.sitting_after[name] = gain.value
                self.sitting_after_margins[name] = gain.margin

    def as_json(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        seatings = [
            {
                "strategies": [self._names[n] for n in seating],
                "values": r.values,
                "margins": r.margins,
                "simulated": r.is_length_sampled,
            }
            for seating, r in self._results.items()
        ]
        names = (
            "against",
            "against_margins",
            "sitting_after",
            "sitting_after_margins",
            "approximate",
            "estimated",
            "games",
            "seed",
            "objective",
        )
        return {
            "ranking": [standing._asdict() for standing in self.ranking],
            **{name: getattr(self, name) for name in names},
            "seatings": seatings,
            "rules": self.rules.settings(),
        }

    def __str__(self) -> str:
        objective = self._objective
        names = [standing.strategy for standing in self.ranking]
        ranking = [["", "strategy", objective.words, "95% margin", "sitting after it"]]
        for place, (name, value, margin) in enumerate(self.ranking, 1):
            after = ""
            if name in self.sitting_after:
                gain = self.sitting_after[name], self.sitting_after_margins[name]
                after = with_margin(*gain, True, sign="+")
            shown = amount(objective, value, 2), plus_minus(margin, objective.is_chance)
            ranking.append([str(place), name, *shown, after])
        used = [column for column in zip(*ranking, strict=True) if any(column[1:])]
        grid = [
            [
                "",
                "against" if self.seats == 2 else "at a table with",
                *(str(n + 1) for n in range(len(names))),
            ]
        ]
        for place, name in enumerate(names, 1):
            met = {
                other: with_margin(value, self.against_margins[name][other], objective.is_chance)
                for other, value in self.against[name].items()
            }
            grid.append(
                [
                    str(place),
                    name,
                    *(met.get(other, "") for other in names),
                ]
            )
        simulated = sum(result.is_length_sampled for result in self._results.values())
        notes = [f"Seatings: {len(self._results) - simulated} computed, {simulated} simulated."]
        if simulated:
            notes.append(f"Each simulation has {self.games:,} games, with seed {self.seed}.")
        elif self.approximate:
            notes.append("Approximate, since a field has a limit.")
        if self._are_tables_sampled:
            notes.append("These seatings are a sample of all, and the margins allow for that.")
        if self.sitting_after:
            notes.append(
                '"RecordedGame after it" is what another strategy gains by moving right after it.'
            )
        return paragraphs(
            f"{self.rules.name}: {self.seats} {'seats' if self.seats > 1 else 'seat'}",
            columns(list(zip(*used, strict=True)), "><".ljust(len(used), ">")),
            wrapped_columns(grid, 2, "><".ljust(len(grid[0]), ">")) * (self.seats > 1),
            notes,
            estimates(self.estimated),
        )


def _measure(lineup: Lineup, seating: Seating, *arguments: Any) -> Measured:
    lineup.solve_for_strategies()
    try:
        return measure(lineup, seating, *arguments)
    except NoAnswer as error:
        raise NoAnswer(f"With {listed(lineup.players[n].name for n in seating)}: {error}") from None


def _are_sampled(strategies: int, seats: int) -> bool:
    return seats > 2 and bool(strategies**seats > MOST_SEATINGS)


def _seatings(strategies: int, seats: int, seed: int) -> Iterable[Seating]:
    if not _are_sampled(strategies, seats):
        return product(range(strategies), repeat=seats)
    # Each sampled table is played from every seat and both ways round, which keeps it fair.
    chooser = random.Random(seed)
    found = dict[Seating, None]()
    while (
        len(found) + 2 * seats <= MOST_SEATINGS
        or len({n for table in found for n in table}) < strategies
    ):
        table = tuple(chooser.choices(range(strategies), k=seats))
        found |= dict.fromkeys(variants(table))
    return found


def tournament(
    lineup: Lineup, seats: int, pool: WorkerPool, games: int | None, seed: int
) -> Tournament:
    """Play a tournament of the lineup's strategies, at tables of so many seats."""
    names: Sequence[str] = [player.name for player in lineup.players]
    if len(names) < 2 or len(set(names)) < len(names):
        raise BadInput("A tournament takes two or more strategies, each of them once.")
    if len(names) > MOST_STRATEGIES:
        raise TooLarge(f"A tournament takes at most {MOST_STRATEGIES} strategies. Try sweep.")
    usual = GAMES
    estimated = dict[str, str]()
    for strategy in lineup.in_turn:  # a mistake is reported before any work
        if lineup.players[strategy].how != BEST_REPLY:
            match = lineup.match((strategy,) * seats)
            usual = min(usual, match.usual_games)
            estimated = estimated | dict(match.estimated)
    seatings = [
        seating
        for seating in _seatings(len(names), seats, seed)
        if (len(set(seating)) > 1 or seats == 1)
        and [lineup.players[n].how for n in seating].count(BEST_REPLY) < 2
    ]
    if seats > 2:
        for seating in seatings:  # so that a crowd's strategies are picked from this cache
            lineup.match(seating)
    if usual < GAMES:  # all the seatings share the time of a few simulations
        usual = max(min(usual, 5 * usual // len(seatings)), 16)
    games = games or usual
    tasks = (
        (lineup, seating, seed, range(n * games, (n + 1) * games), False)
        for n, seating in enumerate(seatings)
    )
    results = {}
    for seating, result in zip(seatings, pool(_measure, tasks, is_large=True), strict=True):
        results[seating] = result
        lineup.options.progress("Playing the tournament", len(results) / len(seatings))
    return Tournament(lineup, results, estimated, games, seed)
