"""A crowd solved by the general engine, which checks the race engine on small targets."""

from typing import Any

from oddsmith.model.rules import Caveats, Number
from oddsmith.race.rules.moves import RaceMove
from oddsmith.race.rules.position import RacePosition
from oddsmith.race.solve import TurnTables
from oddsmith.race.solve.as_game import Many, RaceGame
from oddsmith.race.solve.crowd.optimum import Crowd

_CUT = 1e-9  # the chance of a pot so large that it stops growing


class GeneralCrowd(Crowd):
    """Each player plays for their own win, in the graph of every position."""

    def chances(self, position: RacePosition, move: RaceMove) -> tuple[Number, ...]:
        race = self._race
        after = race.play(position, move)
        if after.rolling:
            optimum, rolling = self._in_general_engine(after)
            return optimum.chances(rolling, *optimum.moves(rolling))
        if shares := race.shares(after):
            *others, own = map(self._number, shares)
        else:
            replies = [self.chances(after, reply) for reply in race.first_moves(after)]
            *others, own = max(replies, key=lambda chances: chances[0])
        return own, *others

    def _as_game(self, fields: dict[str, Any], tables: TurnTables) -> RaceGame:
        terms = self._terms
        cut = max(terms.target, max(fields["score"]) + 1) + self._sources.reach(_CUT)
        game = Many(terms, tables, -(-cut // 16) * 16)
        game.players = self._race.players
        return game

    def caveats(self, position: RacePosition, value: Number) -> Caveats:
        return Caveats(is_bounded=self._options.exact)
