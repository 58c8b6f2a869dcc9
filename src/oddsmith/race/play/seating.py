"""Turning named strategies into the data that kernels choose by."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from oddsmith.model import match, typed
from oddsmith.model.errors import BadInput, blaming, unknown
from oddsmith.model.match import Player
from oddsmith.model.solution import Solution
from oddsmith.race.play import choices, tables, thresholds
from oddsmith.race.play.card import NEVER, Card
from oddsmith.race.play.choices import Seats
from oddsmith.race.play.context import MatchContext
from oddsmith.race.play.rolls import FIRST_KEEP
from oddsmith.race.play.tables import NO_TABLE, with_table
from oddsmith.race.play.thresholds import Thresholds
from oddsmith.race.rules.moves import PlayableRace
from oddsmith.race.rules.position import RacePosition
from oddsmith.race.solve.crowd.sources import APPROXIMATE, LEARNED, Source
from oddsmith.turn.plan import Floats, Integers

_MOST_SHORTCUT = 512  # scores
_KINDS = {
    match.OPTIMAL: choices.OPTIMAL,
    match.BEST_REPLY: choices.BEST_REPLY,
    "max-points": choices.MAX_POINTS,
    match.RANDOM: choices.RANDOM,
}


class Seating:
    """The strategies of one match, checked. Their tables are made only when they are asked for."""

    def __init__(
        self, context: MatchContext, players: Sequence[Player], start: RacePosition
    ) -> None:
        self.context = context
        self.players = players
        self._start = start
        self._by_dice = cache(self._plain_seats)
        self.reply = NO_TABLE
        """The best reply's table, once an evaluation has found it."""
        self.reply_keys = dict[int, Callable[[Integers], Integers]]()
        """With `rounds`, by turn: what gives the keys of views in that table."""
        self.reply_at_end: tuple[Floats, Floats] | None = None
        """How it plays its last turns, unless that is as against the best play."""
        self.kinds, self._thresholds = zip(*map(self._read, players), strict=True)
        if {choices.BEST_REPLY, choices.PLANNED} <= set(self.kinds):
            raise BadInput(
                "Among three or more, best-reply answers only simple strategies. "
                "Try `oddsmith learn --against`."
            )
        if self.kinds.count(choices.BEST_REPLY) > 1:
            raise BadInput("best-reply can take one seat at most. Against itself, it is optimal.")
        self._numbers = [
            context.seated(seat).number_of(player) if self.kinds[seat] == choices.FUNCTION else -1
            for seat, player in enumerate(players)
        ]

    def _read(self, player: Player) -> tuple[int, Thresholds | None]:
        race = self.context.race
        how = player.how
        if isinstance(how, Mapping):
            with blaming(player.name):
                return choices.THRESHOLDS, thresholds.read_thresholds(how, race.dice)
        if isinstance(how, Solution) and not race.is_played_like(how.rules):
            raise BadInput(f"A solution of {how.rules.name} cannot play {race.name}.")
        if isinstance(how, Solution) and self._solves_this(how):
            how = "max-points" if how.objective == "points" else match.OPTIMAL
        if isinstance(how, Card):
            return choices.CARD, None
        if isinstance(how, Source):
            return choices.PLANNED, None
        if not isinstance(how, str):
            return choices.FUNCTION, None
        name, colon, amount = how.partition(":")
        name = typed.dashed(name)
        if name == "hold" and colon:
            return choices.THRESHOLDS, thresholds.hold(amount, race.dice)
        if name == "pencil" and not colon:
            race.require_dice(name)
            return choices.THRESHOLDS, thresholds.pencil(race.dice)
        if name == LEARNED:
            race.require_dice(name)
        is_planned = name == LEARNED or (name == APPROXIMATE and not colon)
        if is_planned and race.players <= 2:
            raise BadInput(f"{name} is for three or more players. With fewer, optimal is known.")
        if is_planned or (name == match.OPTIMAL and not colon and self.context.plans_turns):
            return choices.PLANNED, None
        if name not in _KINDS or colon:
            known = [*_KINDS, APPROXIMATE, "card", "hold:N", LEARNED, "pencil"]
            raise unknown("strategy", how, known)
        if name == match.BEST_REPLY and race.players == 1:
            return choices.OPTIMAL, None
        return _KINDS[name], None

    def _solves_this(self, solution: Solution) -> bool:
        race = self.context.given
        other = solution.rules
        is_same_goal = solution.objective != ("win" if race.players == 1 else "turns")
        is_crowd = max(race.players, len(solution.values)) > 2 and solution.objective == "win"
        return (
            is_same_goal
            and not (is_crowd and len(solution.values) != race.players)
            and isinstance(other, PlayableRace)
            and other.changed(name=race.name, players=race.players).settings() == race.settings()
        )

    def columns_read(self, seat: int) -> set[int]:
        """Return what a seat's function, if it has one, has ever looked at."""
        if self._numbers[seat] < 0:
            return set()
        return self.context.seated(seat).memory.columns_read[self._numbers[seat]]

    def failure(self, view: Any) -> BaseException:
        """Return what went wrong with a function at this view."""
        seat = int(view[choices.SEAT])
        memory = self.context.seated(seat).memory
        return memory.failure(self._numbers[seat], view.tolist(), self.players[seat])

    def seats(self, is_judged: bool = False, seat: int = 0) -> Seats:
        """Return the strategies for those who roll a seat's dice, with the optimum if it judges.

        With `rounds`, tables are left to `tables_in_turn`.
        """
        context = self.context.seated(seat)
        seats = self._by_dice(seat if context.rules.player else 0)
        if context.terms.rounds:
            return seats
        kinds = [kind for n, kind in enumerate(self.kinds) if self.context.seated(n) is context]
        has_optimum = (is_judged and not self.context.plans_turns) or choices.OPTIMAL in kinds
        if has_optimum:
            seats = with_table(seats, choices.OPTIMAL, self.context.optimal)
        if choices.MAX_POINTS in kinds:
            seats = with_table(seats, choices.MAX_POINTS, context.max_points)
        seats = self._with_ends(seats, seat, has_optimum)
        return with_table(seats, choices.BEST_REPLY, self.reply)

    def without_tables(self, seat: int) -> Seats:
        """Return the same without the large tables, which serve only before a last turn."""
        seats = self._by_dice(seat if self.context.rules.player else 0)
        return self._with_ends(seats, seat, choices.OPTIMAL in self.kinds)

    def _with_ends(self, seats: Seats, seat: int, has_optimum: bool) -> Seats:
        if self.context.terms.final_round and (has_optimum or choices.BEST_REPLY in self.kinds):
            best = self.context.at_end(seat)
            overtakes, last_banks = zip(best, self.reply_at_end or best, strict=True)
            return seats._replace(overtakes=overtakes, last_banks=last_banks)
        return seats

    def on_demand(self, kind: int, seat: int) -> tables.OnDemand | None:
        """Return what solves the turns of a kind of strategy as they come, if `rounds` need it."""
        if self.context.terms.rounds and kind == choices.MAX_POINTS:
            return self.context.seated(seat).points
        if self.context.terms.rounds and kind == choices.OPTIMAL and len(self.kinds) <= 2:
            return self.context.best_turns(self._start)
        return None

    def tables_in_turn(self, seats: Seats, views: Integers, is_judged: bool = False) -> Seats:
        """Return the strategies with the tables for some views of one turn, by `PLAN`."""
        seat, round_ = views[0, [choices.SEAT, choices.ROUND]].tolist()
        for kind in {self.kinds[seat], choices.OPTIMAL if is_judged else choices.RANDOM}:
            if source := self.on_demand(kind, seat):
                seats = with_table(seats, kind, source.at(views))
        if self.context.terms.rounds and self.kinds[seat] == choices.BEST_REPLY:
            turns = self.reply.turns[self.reply_keys[round_ * len(self.kinds) + seat](views)]
            seats = with_table(seats, choices.BEST_REPLY, self.reply._replace(turns=turns))
        return seats

    def _plain_seats(self, mover: int) -> Seats:
        """Return the strategies for a seat's dice."""
        by_kind = [NO_TABLE] * (choices.MAX_POINTS + 1)
        context = self.context.seated(mover)
        rolls = context.rolls
        shape = (len(self.kinds), len(context.rolls.counts))
        bank_at, take_at = np.full(shape, NEVER), np.full(shape, NEVER)
        usual = np.tile(rolls.spans[:, FIRST_KEEP], (len(self.kinds), 1))
        for seat, given in enumerate(self._thresholds):
            if given:
                for row, amounts in ((bank_at, given.bank), (take_at, given.piggyback)):
                    in_units = [a if a == NEVER else -(-a // context.unit) for a in amounts]
                    row[seat] = np.array(in_units)[rolls.counts - 1]
                for number, (_, faces, options, _) in enumerate(context.shown):
                    if keeps := [keep for keep, _ in options]:
                        usual[seat, number] += keeps.index(given.keeper(faces, keeps))
        reach = min(context.terms.target, _MOST_SHORTCUT) * (choices.FUNCTION in self.kinds)
        cards = [player.how if isinstance(player.how, Card) else None for player in self.players]
        return Seats(
            cards=context.card_tables.of(cards),
            kinds=np.array(self.kinds),
            bank_at=bank_at,
            take_at=take_at,
            usual=usual,
            functions=np.array(self._numbers),
            memo=context.memory.memo,
            shortcuts=np.zeros((shape[0], reach, shape[1], 2 * reach), np.int8),
            worths=tuple(table.worths for table in by_kind),
            turns=tuple(table.turns for table in by_kind),
            strides=np.array([table.strides for table in by_kind]),
            bank_steps=np.array([table.bank_step for table in by_kind]),
            overtakes=(np.zeros((1, 1, 1)),) * 2,
            last_banks=(np.zeros(1),) * 2,
        )
