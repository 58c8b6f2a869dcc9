"""Playing a race: the legal moves in a position, and where each one leads.

The mover is the player whose turn it is, and a keep is the dice that they set aside from a roll. To
piggyback is to start a turn with the pot and the leftover dice of the player who has just banked. A
stage is what a turn remembers besides the pot: see `turn.table`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from math import ceil
from typing import Any, ClassVar, Self

from oddsmith.model import typed
from oddsmith.model.errors import BadInput
from oddsmith.model.goal import EQUAL_TURNS, REPEAT
from oddsmith.model.match import Player
from oddsmith.model.rules import Gain, Optimum, Options
from oddsmith.model.text import dice_count, which_dice
from oddsmith.race.rules import referee
from oddsmith.race.rules.listing import ListedTurn, turns_with
from oddsmith.race.rules.position import RacePosition
from oddsmith.race.rules.position_fields import read_position, read_roll, require_pot
from oddsmith.race.rules.possible import require_playable
from oddsmith.race.rules.referee import Terms
from oddsmith.race.rules.settings import RaceRules
from oddsmith.race.rules.words import sentences
from oddsmith.turn.dice.face_names import Names, written
from oddsmith.turn.dice.hands import Numbers, Weights
from oddsmith.turn.dice.keys import Dice
from oddsmith.turn.dice.scoring import Scorer
from oddsmith.turn.dice.stages import Stages
from oddsmith.turn.table import TurnTable
from oddsmith.turn.until_bust import gathered

MatchMaker = Callable[[Sequence[Player], RacePosition], Any]

# `Terms.far_lead` is about this many times the mean points gathered before a bust, which is a lead
# that fresh dice seldom make up.
_FAR = 6


class RaceMove(str):
    """A move, as a string such as `keep 1 5, bank` that also has its parts as attributes."""

    action: str  # roll, bank, fresh or piggyback; or bust or win, where the roll leaves no choice
    keep: Dice
    points: int  # of the keep
    dice: Numbers  # which dice show it, where they differ
    names: Names  # of the faces

    def __new__(
        cls, action: str, keep: Dice = (), points: int = 0, dice: Numbers = (), names: Names = ()
    ) -> "RaceMove":
        which = f" ({which_dice(dice)})" if dice else ""
        words = f"keep {written(names, keep)}{which}, {action}" if keep else action
        move = super().__new__(cls, words)
        move.names = names
        move.action = action
        move.keep = keep
        move.points = points
        move.dice = dice
        return move

    def __getnewargs__(self) -> tuple[str, Dice, int, Numbers, Names]:  # type: ignore[override]
        return self.action, self.keep, self.points, self.dice, self.names

    @property
    def numbered(self) -> str:
        """The move's words with numbers for its faces, as records keep it."""
        return str(RaceMove(self.action, self.keep, self.points, self.dice))


ROLL, BANK, BUST, FRESH, PIGGYBACK = map(RaceMove, ("roll", "bank", "bust", "fresh", "piggyback"))
WIN = RaceMove("win")


class PlayableRace(RaceRules, ABC):
    """A race's rules, with its positions and moves. `TurnRules` overrides what involves dice."""

    has_dice: ClassVar[bool] = True

    @abstractmethod
    def solve(self, objective: str | None, position: RacePosition, options: Options) -> Optimum:
        """Return the optimum. `Race` implements this and `match_maker`, with the solvers."""

    @abstractmethod
    def match_maker(self, options: Options, pinned: dict[str, Any] | None = None) -> MatchMaker:
        """Return what makes matches of this race."""

    @cached_property
    def scorer(self) -> Scorer:
        """What scores a roll."""
        return Scorer(self, self.streak_in_force.amounts)

    @cached_property
    def stages(self) -> Stages:
        """The stages of a turn with these `weights`. For one seat's dice, use `seated` first."""
        if self.weights not in self._stages_by_dice:
            stages = Stages(self, self.scorer)
            require_playable(self, stages.table, self.unit)
            self._stages_by_dice[self.weights] = stages
        return self._stages_by_dice[self.weights]

    @cached_property
    def _stages_by_dice(self) -> dict[Weights | tuple[Weights, ...], Stages]:
        return {}

    @cached_property
    def _seats(self) -> dict[int, Self]:
        return {}

    def seated(self, seat: int) -> Self:
        if self.player and seat not in self._seats:
            self._seats[seat] = self._sharing_with(super().seated(seat))
        return self._seats.get(seat, self)

    @cached_property
    def tables(self) -> tuple[TurnTable, ...]:
        """By seat, the table of a turn."""
        return tuple(self.seated(seat).table for seat in range(self.players))

    @property
    def table(self) -> TurnTable:
        """The table of a turn with these `weights`."""
        return self.stages.table

    @property
    def unit(self) -> int:
        """The amount of which all points are multiples."""
        return self.scorer.unit

    @property
    def stages_for_points(self) -> list[int]:
        """For each stage, the number of the same stage in the race `for_points`."""
        return list(map(self.for_points.stages.number, self.stages.labels))

    @cached_property
    def for_points(self) -> Self:
        """The same race without instant wins or an exact finish, for maximising points."""
        race = replace(self, instant_win=()) if self.instant_win else self
        return race.changed(finish="reach")

    @cached_property
    def terms(self) -> Terms:
        """The rules that the referee applies, in points."""
        final_round = False if self.rounds else self.final_round
        far_lead = 0
        if final_round == REPEAT and self.piggyback != "off":
            far_lead = ceil(_FAR * gathered(self.table)[-1]) * self.unit
            far_lead += max(self.opening, self.min_bank) + self.unit
        return Terms(
            far_lead=far_lead,
            target=referee.NO_TARGET if self.rounds else self.target,
            rounds=self.rounds,
            has_seats=self.has_seats,
            opening=self.opening,
            min_bank=self.min_bank,
            final_round=bool(final_round),
            equal_turns=final_round == EQUAL_TURNS,
            repeats=final_round == REPEAT,
            piggyback_on_board=self.piggyback != "off",
            piggyback_off_board=self.piggyback == "anyone",
            split_ties=bool(self.rounds or (final_round and self.tie == "split")),
            exact_finish=self.finish == "exact",
            streak=self.streak_in_force.busts or 1,
            penalty=self.streak_in_force.penalty,
            floor=self.streak_in_force.floor,
        )

    def is_played_like(self, other: object) -> bool:
        """Return whether the positions of this race mean the same under some other rules."""
        return isinstance(other, PlayableRace) and other.has_dice

    def require_dice(self, what: str) -> None:
        """Refuse something that only a race of dice can do, if this is not one."""
        if not self.has_dice:
            raise BadInput(
                f"{what} needs the dice of a rule file, and {self.name} is a Turn class. "
                "Try solve, advise, table or simulate."
            )

    def changed(self, **rules: Any) -> Self:
        """Return the same race with some rules changed that do not touch the dice."""
        return self._sharing_with(replace(self, **rules))

    def _sharing_with(self, race: Self) -> Self:
        """Return `race`, after giving it this one's cached scorer and stages, which are slow."""
        vars(race).update(scorer=self.scorer, _stages_by_dice=self._stages_by_dice)
        return race

    def position(
        self, fields: Mapping[str, object], like: RacePosition | None = None
    ) -> RacePosition:
        """Return the position that a user's fields give."""
        if like and not fields:
            return like
        if like and not {"score", "busts"} & set(map(typed.plain, fields)):
            busts = (*like.busts[:-1], 0) if "passed" in fields else like.busts
            fields = {**fields, "busts": busts}
        fields = self._in_turn_of(like, fields)
        usual_score = like.score if like else (0,) * self.players
        position = read_position(self, self.unit, fields, usual_score)
        self.stage_of(position)  # raises if no turn can have these sets
        if like:  # this is a question for a solved game, and not just a way to name a hand
            require_pot(self, fields, position)
        return position

    @staticmethod
    def _in_turn_of(like: RacePosition | None, fields: Mapping[str, object]) -> dict[str, object]:
        """Return the fields with the seat and round of `like` added, unless they give a score."""
        given = set(map(typed.plain, fields))
        if not like or "score" in given:
            return dict(fields)
        turn = {"seat": like.seat, "round": like.round}
        return {**fields, **{name: n + 1 for name, n in turn.items() if n and name not in given}}

    def read_roll(self, roll: object) -> Dice:
        """Return the faces of a roll as people type it."""
        return read_roll(self, roll)

    def sentences(self) -> list[str]:
        """Return the rules in words."""
        return sentences(self)

    def words(self, position: RacePosition) -> str:
        """Return a position's fields in words."""
        parts = [position.standing()]
        are_alike = self.seated(position.seat).hands.are_alike
        dice = dice_count(position.left) if are_alike else which_dice(position.hand)
        if position.passed:
            parts.append(f"{position.passed:,} passed on with {dice}")
        elif position.roll:
            rolled = f"rolled {written(self.faces, position.roll)}"
            parts += [f"pot {position.pot:,}", rolled if are_alike else f"{rolled} on {dice}"]
        else:
            parts += [f"pot {position.pot:,}", f"{dice} in hand"]
        if position.sets:
            parts.append(f"with {written(self.faces, position.sets)} down")
        if position.must_roll:
            parts.append("with a keep to confirm")
        return ", ".join(parts)

    def describe(self, position: RacePosition) -> str:
        """Return a position in words."""
        words = self.words(position)
        is_behind = any(referee.is_out(self.terms, score) for score in position.score[1:])
        if self.terms.final_round and is_behind:
            words += ", last turn"
        if self.moves(position) == [BUST]:
            words += ": a flood" if self.floods(position) else ": a bust"
        return words

    def moves(self, position: RacePosition) -> list[RaceMove]:
        """Return the legal moves: banking or fresh dice first, then more points, then more dice."""
        terms = self.terms
        score = position.score[0]
        pot = position.pot
        own = self.seated(position.seat)
        if position.passed:
            may_take = position.passed <= referee.most_passed(terms, score)
            return [FRESH, PIGGYBACK] if may_take else [FRESH]
        if not position.roll:
            must_roll = position.must_roll or not own.table.stages[self.stage_of(position)].may_bank
            return [BANK, ROLL] if referee.may_bank(terms, score, pot, must_roll) else [ROLL]
        if self.scorer.wins(position.roll):
            return [WIN]
        keeps = [
            keep
            for keep in own.stages.keeps(position.hand, position.roll, position.sets)
            if pot + keep.points <= referee.most_pot(terms, score)
        ]
        keeps.sort(key=lambda keep: (-keep.points, len(keep.faces) % len(position.roll)))
        banks = [
            keep
            for keep in keeps
            if referee.may_bank(terms, score, pot + keep.points, keep.after.must_roll)
        ]
        are_alike = own.hands.are_alike
        return [
            RaceMove(action, keep.faces, keep.points, () if are_alike else keep.dice, self.faces)
            for action, legal in ((BANK, banks), (ROLL, keeps))
            for keep in legal
        ] or [BUST]

    def first_moves(self, position: RacePosition) -> list[RaceMove]:
        """Return the ways to start a turn, each of which rolls a stage."""
        return self.moves(position)

    def stage_of(self, position: RacePosition) -> int:
        """Return the stage from which the dice in hand are rolled."""
        return self.seated(position.seat).stages.of(position.hand, position.sets)

    def floods(self, position: RacePosition) -> bool:
        """Return whether a position's bust is a flood."""
        return self.scorer.floods(position.roll)

    @property
    def top_listed(self) -> int:
        """The score at which a table stops: the target, or more than the rounds tend to make."""
        if not self.rounds:
            return self.target
        mean = max(gathered(table)[table.start] for table in self.tables)
        return ceil(mean * max(self.rounds, 4)) * self.unit

    def turns_with(
        self, fields: Mapping[str, object], scores: Iterable[tuple[int, ...]]
    ) -> Iterator[ListedTurn]:
        """Yield by turn the positions that have some fields, for a table."""
        return turns_with(self, self.unit, fields, scores, self.top_listed)

    def standing_fields(self, position: RacePosition) -> dict[str, object]:
        """Return the fields of a position that stay the same through a turn."""
        named: dict[str, object] = {"score": position.score}
        named |= {"round": position.round + 1} if self.rounds else {}
        named |= {"seat": position.seat + 1} if self.has_seats else {}
        named |= {"busts": position.busts} if self.streak_in_force.busts else {}
        return named

    def fields_in_turn(self, position: RacePosition) -> dict[str, object]:
        """Return the other fields of a position."""
        named: dict[str, object] = {}
        named |= {"passed": position.passed} if position.passed else {"pot": position.pot}
        if not self.seated(position.seat).hands.are_alike:
            named["hand"] = position.hand
        elif not position.roll:
            named["left"] = position.left
        named |= {"sets": position.sets} if position.sets else {}
        named |= {"must_roll": True} if position.must_roll else {}
        named |= {"roll": position.roll} if position.roll else {}
        if self.faces:
            for field in named.keys() & {"roll", "sets"}:
                named[field] = tuple(self.faces[face - 1] for face in getattr(position, field))
        return named

    def shares(self, position: RacePosition) -> tuple[float, ...] | None:
        """Return each player's share of the win, the mover's first, or None if play goes on."""
        seats = range(len(position.score))
        if position.is_won:
            return tuple(float(seat == seats[-1]) for seat in seats)
        if not referee.is_over(self.terms, position.score, position.turn):
            return None
        return tuple(referee.share_of_win(self.terms, position.score, seat) for seat in seats)

    def kept(self, position: RacePosition, move: RaceMove) -> RacePosition:
        """Return the position once a move's dice are kept, and before it banks or rolls on."""
        pot = position.pot + position.passed + move.points
        hand = self.hand_after(position, move)
        is_hot = len(hand) == self.dice
        sets = () if is_hot else self.scorer.sets_after(position.sets, move.keep)
        return position._replace(
            hand=hand, pot=pot, sets=sets, roll=(), passed=0, rolling=False, must_roll=False
        )

    def gain(self, position: RacePosition, move: RaceMove) -> Gain | None:
        """Return a move's points and the pot after it, where those are known."""
        pot = 0 if move in (BUST, FRESH) else self.kept(position, move).pot
        return Gain(move.points, pot)

    def hand_after(self, position: RacePosition, move: RaceMove) -> Numbers:
        """Return the dice that a move leaves in hand."""
        hands = self.seated(position.seat).hands
        hand = position.hand
        if not move.keep:
            return hand
        return hands.left(hand, move.dice or hands.takings(hand, position.roll, move.keep)[0])

    def after_loss(self, position: RacePosition, is_flood: bool) -> RacePosition:
        """Return the next player's position after a bust or a flood."""
        left_with = referee.after_bust(self.terms, position.score[0], position.busts[0], is_flood)
        return self.next_turn(position, *left_with)

    def next_turn(self, position: RacePosition, score: int, busts: int) -> RacePosition:
        """Return the next player's position, once the mover is left with a score and busts."""
        scores = (*position.score[1:], score)
        counts = (*position.busts[1:], busts)
        round_, seat = divmod(position.turn + 1, len(scores)) if self.has_seats else (0, 0)
        if len(scores) == 1:  # a lone player keeps their seat, and so their dice
            round_ = position.round + 1
            seat = position.seat
        round_ = round_ if self.rounds else 0
        return RacePosition(scores, counts, self.hands.all, seat=seat, round=round_)

    def play(self, position: RacePosition, move: RaceMove) -> RacePosition:
        """Return the position that a legal move leads to. When a turn ends, the scores rotate."""
        mine, *others = position.score
        if move.action == FRESH:
            return position._replace(
                hand=self.hands.all, passed=0, pot=0, roll=(), sets=(), rolling=True
            )
        if move.action == BUST:
            return self.after_loss(position, self.floods(position))
        if move.action == WIN:
            return self.next_turn(position, mine, 0)._replace(is_won=True)
        kept = self.kept(position, move)
        pot, hand = kept.pot, kept.hand
        if move.action != BANK:
            return kept._replace(rolling=True)
        banked = self.next_turn(position, mine + pot, 0)
        if others and pot <= referee.most_passed(self.terms, others[0]):
            return banked._replace(hand=hand, passed=pot)
        return banked
