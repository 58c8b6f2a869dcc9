"""Strategies seated at a race. It meets the `Match` protocol."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np

from oddsmith.graph.matches.tally import counted, totalled
from oddsmith.model import typed
from oddsmith.model.errors import BadInput, TooLarge, quoted
from oddsmith.model.machine import in_parallel
from oddsmith.model.match import (
    GAMES,
    MOST_MOVES,
    Computed,
    Leak,
    Player,
    Spread,
    Tally,
    never_finishes,
)
from oddsmith.model.solution import Solution
from oddsmith.model.text import dice_count, spelt
from oddsmith.race.play import choices, games
from oddsmith.race.play.asked import Asked
from oddsmith.race.play.choices import Seats
from oddsmith.race.play.context import MatchContext
from oddsmith.race.play.evaluation import RaceEvaluation, is_quick
from oddsmith.race.play.games import GameResults, Run
from oddsmith.race.play.lockstep import TurnBatch, play_in_step
from oddsmith.race.play.seating import Seating
from oddsmith.race.rules import referee
from oddsmith.race.rules.moves import RaceMove
from oddsmith.race.rules.position import RacePosition
from oddsmith.race.solve.crowd.optimum import Crowd
from oddsmith.race.solve.crowd.planner import Planner
from oddsmith.race.solve.crowd.sources import APPROXIMATE, FULL, LATEST, LEARNED, Source
from oddsmith.race.solve.optimum import SCORE, usual_objective
from oddsmith.store.cache import key_of
from oddsmith.turn.plan import Integers

LEAK_GAMES = 100_000
_LEAK_BATCHES = 50  # their spread gives the margins
_SOLVED_WORK = 1e7  # in about ten seconds: games x seats that solve their turns x seats x scores
_SCORES_A_ROUND = 10  # about, in units
_TELLING_GAMES, _TELLING_TURNS = 500, 400  # the most that a `fingerprint` plays
_TOGETHER = 4  # games under way on a thread; more are no quicker, and slower to be found endless
_GAINS = 2048  # changes in score that are counted in place


class RaceMatch:
    """A race from the start of some turn, with a strategy in each seat."""

    length_unit, samples_leaks = "turns", True

    def __init__(
        self, context: MatchContext, players: Sequence[Player], start: RacePosition
    ) -> None:
        self.rules = context.given
        self.players = players
        self.start = start
        self.objective = usual_objective(self.rules, len(players))
        if start.pot or start.roll or start.passed or start.state or start.left < self.rules.dice:
            raise BadInput(
                "Strategies are measured from the start of a turn. Give only score and busts."
            )
        if start.seat:
            raise BadInput("Strategies are measured from the first seat's turn. Leave seat out.")
        if referee.is_out(self.rules.terms, max(start.score)):
            raise BadInput(f"Each score must be under the target of {self.rules.target:,}.")
        if context.options.exact:
            raise BadInput("Strategies in a race are computed in floats. Leave --exact out.")
        self._context = context
        self.seating = Seating(context, players, start)
        self._view, self._by_seat = context.translator.view(start), cache(self._each_seat)
        self._sources = {
            seat: self._source_of(players[seat].how)
            for seat, kind in enumerate(self.seating.kinds)
            if kind == choices.PLANNED
        }

    def _source_of(self, how: str | Solution | Source) -> Source:
        """Return the chances between turns that a strategy goes by, if it solves its turns."""
        sources = self._context.sources
        if isinstance(how, Solution):
            return how.optimum.source if isinstance(how.optimum, Crowd) else sources.source(FULL)
        if isinstance(how, Source):
            return how
        name, _, against = how.partition(":")
        if typed.plain(name) == APPROXIMATE:
            return sources.source(APPROXIMATE)
        if typed.plain(name) != LEARNED:
            return sources.best
        # What was learned against this very table comes first, then self-play, then the latest.
        others = {opponent_key(self._context, each) for each in self.players if each.how != how}
        wanted = [*others, None, LATEST] if len(others) == 1 else [None, LATEST]
        if against:
            wanted = [typed.dashed(against)]
        for learned in filter(None, map(sources.learned, wanted)):
            return learned
        whom = f" against {against}" if against else ""
        raise BadInput(
            f"Nothing has been learned for these rules with {len(self.players)} players{whom}. "
            "Run `oddsmith learn` with the same rules first, or use the strategy approximate."
        )

    @cached_property
    def _planners(self) -> dict[int, Planner]:
        """By seat, what solves the turns of each strategy that needs it."""
        return {seat: self._context.sources.planner(each) for seat, each in self._sources.items()}

    @property
    def is_quick(self) -> bool:
        """Whether `compute` takes no more than a second or two."""
        return not self._sources and is_quick(self.seating)

    @property
    def usual_games(self) -> int:
        """How many games take about ten seconds, if turns have to be solved."""
        planned = len(self._sources)
        terms = self._context.terms
        if not planned:
            return GAMES
        scores = terms.rounds * _SCORES_A_ROUND or terms.target
        games = _SOLVED_WORK / (planned * len(self.players) * (scores + 50))
        games /= 1 + len(self._context.rolls.keeps) / 2000  # six dice have about so many keeps
        return int(min(max(float(f"{games:.1g}"), 100), GAMES))

    @property
    def estimated(self) -> dict[str, str]:
        """By name, the strategies that are not solved in full, and the method of each."""
        methods = {seat: source.method for seat, source in self._sources.items()}
        return {self.players[n].name: method for n, method in methods.items() if method != FULL}

    def known(self) -> Computed | None:
        """Return the values if they can be had in a second or two, or come with the strategies."""
        is_full = len(self._sources) == len(self.players) and not self.estimated
        if is_full or set(self.seating.kinds) == {choices.OPTIMAL}:
            options = self._context.options._replace(full=True)
            solution = Solution(self.rules, None, self.start, options)
            return Computed(solution.values, solution.error)
        has_reply = choices.BEST_REPLY in self.seating.kinds
        return self.compute() if has_reply or self.is_quick else None

    def compute(self) -> Computed:
        """Return the values and the length."""
        return self._evaluated[1]

    def spread(self, what: str, in_full: bool) -> Spread:
        """Return the `total` or the `turns`."""
        if (name := typed.plain(what)) not in ("total", "turns"):
            raise BadInput(
                f"A race has total and turns to ask for, not {quoted(what)}. For the odds of a "
                "roll or a turn use odds, and for other counts simulate."
            )
        is_length = name == "turns" or self.objective.name == "turns"
        computed = (not is_length and self.known()) or self.compute()
        asked = Asked(self._context, computed, lambda: self._evaluated[0], in_full)
        return (
            asked.turns()
            if is_length
            else asked.score()
            if self.objective == SCORE
            else asked.win()
        )

    @cached_property
    def _evaluated(self) -> tuple[RaceEvaluation, Computed]:
        if self._sources:
            raise TooLarge(
                "Among three or more, the best play is solved turn by turn, so it cannot be "
                "evaluated.",
                "Use simulate instead, or solve for each seat's chance.",
            )
        evaluation = RaceEvaluation(self.seating, self._view)
        return evaluation, evaluation.run()

    def seats(self, is_judged: bool, seat: int = 0) -> Seats:
        """Return the strategies for a seat's dice, with the optimum if it is to judge them."""
        has_reply = choices.BEST_REPLY in self.seating.kinds
        try:
            if has_reply:
                self.compute()
            return self.seating.seats(is_judged, seat)
        except TooLarge as error:
            why = error.cause
            raise TooLarge(
                f"best-reply has to be computed, and cannot be here. {why}" if has_reply else why
            ) from None

    def _each_seat(self, is_judged: bool) -> list[Seats]:
        if not self.rules.player:
            return [self.seats(is_judged)] * len(self.players)
        return [self.seats(is_judged, seat) for seat in range(len(self.players))]

    def prepare(self, games: int) -> None:
        """Make the tables and load the kernel."""
        self.play(0, range(0))

    def play(self, seed: int, games: range) -> Tally:
        """Play games by their numbers."""
        notes = self.run(seed, games)
        unit = self._context.unit
        scores = (notes.scores - self._context.terms.zero) * unit
        values = {"win": notes.wins, "turns": notes.lengths[:, None], "score": scores}
        tally = totalled(values[self.objective.name])
        tally.counts["turns in a game", None] = counted(notes.lengths)
        for seat in range(len(self.players)):
            tally.counts["final score", seat] = counted(scores[:, seat])
            if gains := gains_of(notes, seat, unit):  # short games may never reach a late seat
                tally.counts["points a turn", seat] = gains
        return tally

    def run(
        self, seed: int, numbers: range, most_turns: int = MOST_MOVES + 1, **wanted: Any
    ) -> GameResults:
        """Return the notes of some games, with more of them if `wanted` gives room."""
        context = self._context
        notes = self.notes(len(numbers), **wanted)
        run = Run(self._view, seed, numbers.start, most_turns)
        is_judged = len(notes.mistakes) > 0
        seats = self._by_seat(is_judged)
        has_tables = is_judged or min(self.seating.kinds) <= choices.MAX_POINTS
        is_planned = self._planners or (is_judged and context.plans_turns)
        if is_planned or self.rules.player or (self.rules.rounds and has_tables):
            deque(self._in_step(seats, run, notes, for_all=False), 0)
        else:
            race = context.terms, context.rolls, seats[0]
            self._check(context.run(games.play_games, *race, run, notes), notes)
        _, logged, large = notes.state
        if large > len(notes.large) or logged > len(notes.log):
            wanted = {name: np.zeros_like(array) for name, array in wanted.items()}
            wanted["large"] = np.zeros((large, 2), np.int64)
            wanted["log"] = np.zeros((logged, games.LOG_WIDTH), np.int64)
            return self.run(seed, numbers, most_turns, **wanted)
        return notes

    def play_on(
        self, games: Integers, notes: GameResults, until: int = MOST_MOVES
    ) -> Iterator[TurnBatch]:
        """Play `lockstep`'s games up to some turn. Yield each, valued for every seat if planned."""
        run = Run(games, 0, 0, until)
        return self._in_step(self._by_seat(False), run, notes, for_all=True)

    def _in_step(
        self, seats: list[Seats], run: Run, notes: GameResults, for_all: bool
    ) -> Iterator[TurnBatch]:
        ended = yield from play_in_step(self.seating, self._planners, seats, run, notes, for_all)
        self._check(ended, notes)

    def notes(self, count: int, **wanted: Any) -> GameResults:
        """Return room for the notes of so many games."""
        players = len(self.players)
        together = 1 if "log" in wanted else _TOGETHER  # a log has one game after another
        spans = np.concatenate([self._context.seated(seat).rolls.spans for seat in range(players)])
        return GameResults(
            seen=self._view.copy(),
            live=np.zeros((together, games.GAME_WIDTH), np.int64),
            moves=np.zeros(2 * int(np.diff(spans[:, :2]).max()) + 2, np.int64),
            state=np.zeros(3, np.int64),
            wins=np.zeros((count, players)),
            scores=np.zeros((count, players), np.int64),
            lengths=np.zeros(count, np.int64),
            gains=np.zeros((players, _GAINS), np.int64),
            large=np.zeros((64, 2), np.int64),
            mistakes=np.zeros((0,) * 5),
            log=np.zeros((0, 0), np.int64),
        )._replace(**wanted)

    def _check(self, ended: int, notes: GameResults) -> None:
        if ended == games.FAULTY:
            raise self.seating.failure(notes.seen)
        if ended == games.ENDLESS:
            scores = self._context.translator.scores(notes.seen.tolist(), notes.state[0] + 1)
            length = "thousands of turns" if self._planners else f"{MOST_MOVES:,} rolls"
            raise never_finishes(f"one was at score={spelt(scores)} after {length}")

    def fingerprint(self) -> str:
        """Return a digest of how some games end, which tells strategies apart."""
        numbers = range(min(self.usual_games // 10, _TELLING_GAMES))
        return key_of(self.run(0, numbers, _TELLING_TURNS).scores.tobytes())

    def choose(self, position: RacePosition) -> RaceMove:
        """Return the move of the position's seat after a roll or an offer."""
        translator = self._context.seated(position.seat).translator
        views = translator.view(position)[None]
        seats = self.seating.tables_in_turn(self._by_seat(False)[position.seat], views)
        return translator.choice(seats, position)

    def leaks(self) -> list[Leak]:
        """Return the mistakes of simulated games, judged by the optimum where that is known."""
        if len(self.players) > 2 or max(self.seating.kinds) <= choices.BEST_REPLY:
            return []
        shape = len(self.players), 2, games.MISTAKES, self.rules.dice + 1, 2
        self.run(0, range(0), mistakes=np.zeros(shape))  # makes the tables before threads need them
        # Long games have as many decisions in fewer of them.
        dice = (self.compute().length or 1) * self.rules.dice
        count = int(min(LEAK_GAMES, max(LEAK_GAMES * 100 / dice, 100)))
        size = count // _LEAK_BATCHES
        batches = [range(first, first + size) for first in range(0, size * _LEAK_BATCHES, size)]
        self._context.options.progress("Finding the leaks", None)
        judged = in_parallel(
            lambda numbers: self.run(0, numbers, mistakes=np.zeros(shape)).mistakes, batches
        )
        best = self.seating.on_demand(choices.OPTIMAL, 0) or self._context.optimal
        scale = best.scale * (self._context.unit if self.objective == SCORE else 1)
        means = np.array(list(judged)) / size * (1, scale)
        mistakes = means.mean(axis=0)
        margins = 2 * means.std(axis=0, ddof=1) / np.sqrt(_LEAK_BATCHES)
        words = self._context.translator.mistakes
        return [
            Leak(
                seat,
                words[mistake].format(dice_count(dice)) + (", at the end" if is_end else ""),
                *mistakes[seat, is_end, mistake, dice].tolist(),
                *margins[seat, is_end, mistake, dice].tolist(),
            )
            for seat, is_end, mistake, dice in np.argwhere(mistakes[..., 0]).tolist()
        ]

    def log(self, seed: int, game: int) -> Iterator[dict[str, object]]:
        """Yield a game roll by roll."""
        room = np.zeros((512, games.LOG_WIDTH), np.int64)
        notes = self.run(seed, range(game, game + 1), log=room)
        rows = notes.log[: notes.state[1]].tolist()
        return (self._context.seated(row[choices.SEAT]).translator.row(row) for row in rows)


def opponent_key(context: MatchContext, player: Player) -> str:
    """Return the name under which play against a strategy is kept.

    A file or a function can change under its name, so it goes by how some games of it end.
    """
    if isinstance(player.how, str):
        return typed.dashed(player.how)
    for known, key in context.opponent_keys:
        if known is player:
            return key
    rules = context.rules
    own = MatchContext(rules, context.options, context.sources.pinned)
    key = RaceMatch(own, [player] * rules.players, rules.position({})).fingerprint()
    context.opponent_keys.append((player, key))
    return key


def gains_of(notes: GameResults, seat: int, unit: int) -> Counter[float]:
    """Return how often a seat's turns changed its score by each amount."""
    (places,), large = np.nonzero(notes.gains[seat]), notes.large[: notes.state[2]]
    amounts = ((places - _GAINS // 2) * unit).tolist()
    gains = Counter[float](dict(zip(amounts, notes.gains[seat, places].tolist(), strict=True)))
    return gains + counted(large[large[:, 0] == seat, 1] * unit)
