"""A machine that plays a race by a simple strategy, through the code that simulations use."""

from typing import Any

from oddsmith.model.match import Player
from oddsmith.model.rules import Options
from oddsmith.race.play.card import Card, Grid, Keeping
from oddsmith.race.play.choices import MAX_POINTS
from oddsmith.race.play.context import MatchContext
from oddsmith.race.play.seating import Seating
from oddsmith.race.play.tables import with_table
from oddsmith.race.race import Race
from oddsmith.race.rules.moves import RaceMove
from oddsmith.race.rules.position import RacePosition


class Machine:
    """One strategy in every seat. `card` is as a manifest has it, if the strategy is one."""

    def __init__(self, race: Race, strategy: str, card: Any, options: Options) -> None:
        how: Card | str = strategy
        if card:
            bank, out, take = map(Grid.from_lists, card[:3])
            how = Card(bank, out, take, Keeping.from_lists(card[3]))
        players = [Player(strategy, how)] * race.players
        self._seating = Seating(MatchContext(race, options), players, race.position({}))

    def choose(self, position: RacePosition) -> RaceMove:
        """Return the move after a roll or an offer."""
        context = self._seating.context.seated(position.seat)
        seats = self._seating.without_tables(position.seat)
        if MAX_POINTS in self._seating.kinds:  # only this turn is solved, and not every score's
            views = context.translator.view(position)[None]
            seats = with_table(seats, MAX_POINTS, context.points.at(views))
        return context.translator.choice(seats, position)
