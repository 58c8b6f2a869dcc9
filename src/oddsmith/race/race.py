"""A race, as the rest of Oddsmith sees it."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from oddsmith.model import typed
from oddsmith.model.errors import NoAnswer
from oddsmith.model.goal import MOST_PLAYERS
from oddsmith.model.rules import Optimum, Options
from oddsmith.model.turn import SHARED_RULES, Turn
from oddsmith.race.rules import rule_file
from oddsmith.race.rules.moves import MatchMaker, PlayableRace
from oddsmith.race.rules.position import RacePosition
from oddsmith.race.rules.settings import RaceRules
from oddsmith.race.rules.turn_rules import TurnRules
from oddsmith.race.solve.optimum import usual_objective
from oddsmith.race.solve.rounds.objectives import Score, WinInRounds
from oddsmith.race.solve.solitaire import Points, Turns
from oddsmith.race.solve.win import Win
from oddsmith.turn.classes.stages import TurnStages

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
                if str(seat + 1) not in race.player:
                    raise
                raise NoAnswer(f"With the dice of [player.{seat + 1}]: {error}") from None
        return race

    def solve(self, objective: str | None, position: RacePosition, options: Options) -> Optimum:
        """Return the optimum: by default for `win`, or for one player `turns` or `score`."""
        usual = usual_objective(self, len(position.score)).name
        name = typed.keyword("The objective", objective or usual, list(_OPTIMA))
        if name == "win" and len(position.score) > 2:
            from oddsmith.race.solve.crowd.general import GeneralCrowd  # these import Numba
            from oddsmith.race.solve.crowd.optimum import Crowd

            kind = GeneralCrowd if options.exact or options.engine else Crowd
            return kind(self.changed(players=len(position.score)), options)
        if name == "win" and self.rounds:
            return WinInRounds(self, options)
        return _OPTIMA[name](self.seated(position.seat), options)

    def match_maker(self, options: Options, pinned: dict[str, Any] | None = None) -> MatchMaker:
        """Return what makes matches of this race. See `Sources` for `pinned`."""
        from oddsmith.race.play.context import MatchContext  # these import Numba
        from oddsmith.race.play.match import RaceMatch

        return partial(RaceMatch, MatchContext(self, options, pinned))


class TurnRace(TurnRules, Race):
    """A race with a `Turn` in place of the dice."""

    @classmethod
    def of_turn(cls, turn: Turn) -> "TurnRace":
        """Return the race of a turn."""
        stages = TurnStages(turn)
        shared = {name: getattr(turn, name) for name in SHARED_RULES}
        return cls(name=stages.game.name, turn=stages, **shared)
