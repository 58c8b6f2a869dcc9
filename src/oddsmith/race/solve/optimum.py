"""What the objectives of a race share.

A move either rolls on, which the tables answer, or ends the turn, which the objective values.
The solver, and with it Numba, is imported only when tables are not in the cache.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import product
from typing import Any

from oddsmith.graph.graph import TooManyPositions
from oddsmith.graph.optimum import GameOptimum
from oddsmith.graph.rules import GameRules
from oddsmith.model.advice import rank
from oddsmith.model.errors import BadInput, TooLarge
from oddsmith.model.goal import REPEAT
from oddsmith.model.rules import (
    Bounds,
    Caveats,
    Gain,
    Number,
    Objective,
    Options,
    Position,
    Row,
    RowBatch,
)
from oddsmith.race.rules import referee
from oddsmith.race.rules.banking import banks_left_out
from oddsmith.race.rules.moves import PlayableRace, RaceMove
from oddsmith.race.rules.position import RacePosition
from oddsmith.race.solve import TurnTables, solved_tables
from oddsmith.race.solve.as_game import RaceGame, Uncut
from oddsmith.store.archive import Arrays
from oddsmith.store.cache import Cached

WINNING = Objective("win", "chance of winning", is_chance=True)
TURNS = Objective("turns", "expected turns", minimize=True)
POINTS = Objective("points", "expected points")
SCORE = Objective("score", "expected final score")

_MOST_EXACT = 5_000_000  # positions; fractions for more take many minutes


def usual_objective(race: PlayableRace, players: int) -> Objective:
    """Return what so many players of a race play for, unless they say otherwise."""
    if players > 1:
        return WINNING
    return SCORE if race.rounds else TURNS


class RaceOptimum(ABC):
    """What the objectives share. Each solves only once it has a sound question."""

    objective: Objective

    def __init__(self, race: PlayableRace, options: Options) -> None:
        self._race = race
        self._options = options
        self._progress = options.progress
        self._unit = race.unit
        self._terms = race.terms.in_units(self._unit)
        self._number = Fraction if options.exact else float
        self._is_general = options.exact or options.engine == "general"
        self._general: dict[tuple[int, TurnTables], tuple[GameRules, GameOptimum]] = {}

    def moves(self, position: RacePosition) -> list[RaceMove]:
        """Return the legal moves, if the position is a question for this objective."""
        if position.pot > referee.most_pot(self._race.terms, position.score[0]):
            raise BadInput("With an exact finish, score and pot cannot add up to over the target.")
        return self._race.moves(position)

    @abstractmethod
    def bounds(self, position: RacePosition, move: RaceMove) -> Bounds:
        """Return the value of making a legal move, with best play from then on."""

    def chances(self, position: RacePosition, move: RaceMove) -> tuple[Number, ...]:
        """Return what a legal move is worth to each seat."""
        return (self.bounds(position, move).value,)

    def next_out(self, position: RacePosition, move: RaceMove) -> float | None:
        """Return the next player's chance of going out, if the move hands them one."""
        return None

    def gain(self, position: RacePosition, move: RaceMove) -> Gain | None:
        """Return a move's points and the pot after it."""
        return self._race.gain(position, move)

    def not_offered(self, position: RacePosition) -> list[str]:
        """Return why banking is not offered, wherever it is not."""
        return banks_left_out(self._race, position)

    def long_run(self) -> Bounds | None:
        """Return the best average over many turns, which only `points` has."""
        return None

    def caveats(self, position: RacePosition, value: Number) -> Caveats:
        """A race hides nothing and has no limits."""
        return Caveats()

    def rows(
        self, start: RacePosition, fields: Mapping[str, object]
    ) -> Iterator[tuple[Row, float] | RowBatch]:
        """Yield the positions with these fields. Unless a roll is given, they have none."""
        for standing, positions in self._race.turns_with(fields, self._scores(start)):
            shared = self._race.standing_fields(standing)
            for position in positions:
                move, value, error = self.best(position)
                yield Row(shared | self._race.fields_in_turn(position), move, value), error

    def best(self, position: RacePosition) -> tuple[RaceMove, Number, float]:
        """Return the best move, its value, and the widest error of any move."""
        (best, *_), appraised = rank(self, position)
        return best.move, best.value, max(bounds.error for bounds in appraised)

    def _scores(self, start: RacePosition) -> Iterable[tuple[int, ...]]:
        """Return the scores that a table covers."""
        race = self._race
        lowest = 0 if race.rounds else race.streak_in_force.lowest_score
        scores = range(lowest, race.top_listed, self._unit)
        return product(scores, repeat=len(start.score) if self.objective.is_chance else 1)

    def _going_out(self, after: RacePosition, gathering: Callable[[int, int], float]) -> float:
        """Return the mover's best chance of going out, given that of `gathering` from a stage."""
        need = referee.pot_to_go_out(self._terms, self._steps(after)[0])
        starts = [self._race.play(after, choice) for choice in self._race.first_moves(after)]
        needs = (max(need - at.pot // self._unit, 0) for at in starts)
        return max(map(gathering, needs, map(self._race.stage_of, starts)))

    def _steps(self, position: RacePosition) -> list[int]:
        """Return the scores as the tables count them."""
        return [score // self._unit + self._terms.zero for score in position.score]

    def _in_general_engine(self, position: RacePosition) -> tuple[GameOptimum, Position]:
        """Return the general engine's optimum, and its form of a position that is about to roll."""
        tables = self._tables_of(position)
        fields: dict[str, Any] = {
            "score": self._steps(position)[: len(tables)],
            "busts": list(position.busts[: len(tables)]),
            "pot": position.pot // self._unit,
            "stage": self._race.stage_of(position),
            "place": position.turn,
        }
        if self.objective.is_chance and self._uncut_rule:
            game: RaceGame = Uncut(self._terms, tables)
            game.players = len(position.score)
        else:
            game = self._as_game(fields, tables)
        fields["stage"] += game.offsets[position.turn % len(tables)]
        if (key := (game.cut, tables)) not in self._general:
            rules = GameRules(game)
            options = self._options
            if options.exact and not options.max_positions:
                options = options._replace(max_positions=_MOST_EXACT)
            self._general[key] = rules, rules.solve(None, (), options)
        rules, optimum = self._general[key]
        rolling = rules.schema.position(fields, rules.schema.steps[RaceGame.throw_dice])
        try:
            optimum.solutions.locate(rolling)
        except TooManyPositions:  # its advice is for those who wrote a class
            option = "--exact" if self._options.exact else "--engine"
            raise TooLarge(
                f"These rules have too many positions for {option}. "
                "Leave it out, for a decimal with a proven error, or lower the target."
            ) from None
        return optimum, rolling

    def _tables_of(self, position: RacePosition) -> TurnTables:
        """Return by seat the tables of a position's players, or the mover's if they play alone."""
        seats = range(len(position.score)) if self.objective.is_chance else [position.seat]
        return tuple(self._race.seated(seat).table for seat in seats)

    def _as_game(self, fields: dict[str, Any], tables: TurnTables) -> RaceGame:
        """Return the game for the general engine, and put `fields` in its terms."""
        raise NotImplementedError

    def _cached(self, solve: Callable[[], Arrays], *meaning: object) -> Cached:
        """Return what is solved for a meaning, which must include the tables of the turns."""
        name = self.objective.name
        race = self._race
        goal = "" if race.rounds else f" to {race.target:,}"
        return solved_tables(name, meaning, f"{race.name}{goal} ({name})", solve, self._options)

    @property
    def _uncut_rule(self) -> str:
        """The rule, if any, for which the general engine must follow every pot as it is."""
        if self._terms.rounds:
            return "rounds"
        if self._terms.repeats:
            return f'final_round = "{REPEAT}"'
        return "a final round" if self._terms.final_round and self._options.exact else ""

    def _require_bounded_pot(self) -> None:
        """Refuse the general engine a game that has no end of positions."""
        if not (self._is_general and self._uncut_rule):
            return
        option = "--exact" if self._options.exact else "--engine"
        if self._terms.far_lead or (self._terms.repeats and self._race.players > 2):
            raise BadInput(
                f"{option} takes {self._uncut_rule} only for two players, with no piggyback. "
                "Leave it out."
            )
        if any(seated.table.can_bank(referee.NO_TARGET) for seated in self._race.every_seat):
            mend = "rounds=off" if self._terms.rounds else "final_round=false"
            raise BadInput(
                f"With {self._uncut_rule}, nothing puts a bound on the pot, as {option} needs. "
                f"Leave {option} out, for a decimal with a proven error, or add {mend}."
            )

    def _require_open_game(self, position: RacePosition, players: int) -> None:
        """Refuse a position that is not of a game among so many which has yet to be won."""
        if len(position.score) != players:
            raise BadInput(
                f"This solution is for {players} players, and score lists {len(position.score)}. "
                "Commas separate players: write 3200, not 3,200."
            )
        if referee.is_over(self._race.terms, position.score, position.turn):
            raise self._game_over(max(position.score))

    def _game_over(self, score: int) -> BadInput:
        return BadInput(
            f"The game is over: a score of {score:,} has reached the target of "
            f"{self._race.target:,}. The mover's score comes first, and target=N sets the target."
        )


class Tabled(RaceOptimum):
    """An objective whose tables have every position."""

    def bounds(self, position: RacePosition, move: RaceMove) -> Bounds:
        """Return the value of making a legal move, with best play from then on."""
        after = self._race.play(position, move)
        return self._about_to_roll(after) if after.rolling else self._turn_over(position, after)

    def _about_to_roll(self, position: RacePosition) -> Bounds:
        if not self._is_general:
            return self._rolling(position)
        optimum, rolling = self._in_general_engine(position)
        return optimum.bounds(rolling, *optimum.moves(rolling))

    @abstractmethod
    def _rolling(self, position: RacePosition) -> Bounds:
        """Return from the tables the value of a position in which the mover is about to roll."""

    @abstractmethod
    def _turn_over(self, before: RacePosition, after: RacePosition) -> Bounds:
        """Return the value, to who moved, of ending a turn."""
