"""A race, as the rest of Oddsmith sees it."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oddsmith.model import typed
from oddsmith.model.errors import NoAnswer
from oddsmith.model.goal import MOST_PLAYERS
from oddsmith.model.match import Player
from oddsmith.model.rules import Optimum, Options
from oddsmith.race.rules import referee, rule_file
from oddsmith.race.rules.moves import BUST, PlayableRace
from oddsmith.race.rules.position import RacePosition
from oddsmith.race.rules.position_fields import read_position, read_roll, require_pot
from oddsmith.race.rules.settings import RaceRules
from oddsmith.race.rules.words import sentences
from oddsmith.race.solve.rounds.objectives import Score, WinInRounds
from oddsmith.race.solve.solitaire import Points, Turns
from oddsmith.race.solve.win import Win
from oddsmith.turn.dice.keys import Dice

if TYPE_CHECKING:
    from oddsmith.race.play.match import RaceMatch

_OPTIMA: dict[str, Callable[["Race", Options], Optimum]] = {
    kind.objective.name: kind for kind in (Win, Turns, Points, Score)
}


class Race(PlayableRace):
    """A push-your-luck dice game played to a target score. It meets the `Rules` protocol."""

    @classmethod
    def read(cls, game: str | Path | RaceRules, changes: Mapping[str, object]) -> "Race":
        """Return a built-in race, a file's or another race, with some rules changed."""
        return cls.of(rule_file.read(game, changes))

    @classmethod
    def of(cls, rules: RaceRules) -> "Race":
        """Return the race of some rules."""
        race = cls(**rules.settings())
        for seat in range(MOST_PLAYERS):
            try:
                _ = race.seated(seat).table  # refuses rules that cannot be played
            except NoAnswer as error:
                whose = (
                    f"With the dice of [player.{seat + 1}]: "
                    if str(seat + 1) in race.player
                    else ""
                )
                raise NoAnswer(f"{whose}{error}") from None
        return race

    def position(
        self, fields: Mapping[str, object], like: RacePosition | None = None
    ) -> RacePosition:
        """Return the position that a user's fields give."""
        if like and not fields:
            return like
        if like and not {"score", "busts"} & set(map(typed.plain, fields)):
            fields = {
                **fields,
                "busts": (*like.busts[:-1], 0) if "passed" in fields else like.busts,
            }
        fields = self._in_turn_of(like, fields)
        usual_score = like.score if like else (0,) * self.players
        position = read_position(self, self.unit, fields, usual_score)
        self.stage_of(position)  # which refuses sets that cannot be down
        if like:  # this is a question for a solved game, and not just a way to name a hand
            require_pot(self, fields, position)
        return position

    @staticmethod
    def _in_turn_of(like: RacePosition | None, fields: Mapping[str, object]) -> dict[str, object]:
        """Return fields with the seat and the round of a position, unless they have scores."""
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
        return position.words(self.seated(position.seat).hands.are_alike, self.faces)

    def describe(self, position: RacePosition) -> str:
        """Return a position in words."""
        words = self.words(position)
        if self.terms.final_round and any(
            referee.is_out(self.terms, s) for s in position.score[1:]
        ):
            words += ", last turn"
        if self.moves(position) == [BUST]:
            words += ": a flood" if self.floods(position) else ": a bust"
        return words

    def solve(self, objective: str | None, position: RacePosition, options: Options) -> Optimum:
        """Return the optimum: by default for `win`, or for one player `turns` or `score`."""
        alone = "score" if self.rounds else "turns"
        usual = "win" if len(position.score) > 1 else alone
        name = typed.keyword("The objective", objective or usual, list(_OPTIMA))
        if name == "win" and len(position.score) > 2:
            from oddsmith.race.solve.crowd.general import GeneralCrowd  # these import Numba
            from oddsmith.race.solve.crowd.optimum import Crowd

            kind = GeneralCrowd if options.exact or options.engine else Crowd
            return kind(self.changed(players=len(position.score)), options)
        if name == "win" and self.rounds:
            return WinInRounds(self, options)
        return _OPTIMA[name](self.seated(position.seat), options)

    def venue(
        self, options: Options, pinned: dict[str, Any] | None = None
    ) -> Callable[[Sequence[Player], RacePosition], "RaceMatch"]:
        """Return what makes matches of this race. See `Sources` for `pinned`."""
        from oddsmith.race.play.context import MatchContext
        from oddsmith.race.play.match import RaceMatch  # these import Numba

        return partial(RaceMatch, MatchContext(self, options, pinned))
