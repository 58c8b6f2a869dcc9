"""`oddsmith games`."""

import textwrap

from oddsmith import api
from oddsmith.cli.options import Json, show_either
from oddsmith.graph.rules import GameRules
from oddsmith.model.game import Game
from oddsmith.model.text import columns, dice_count
from oddsmith.model.turn import Turn
from oddsmith.race.race import Race


def games(as_json: Json = False) -> None:
    """List the built-in games.

    \b
    oddsmith games
    """
    rows, data = [], []
    for name in api.game_names():
        game = api.load(name)
        # A turn's own words need none of its stages, which are slow to find.
        rules = GameRules(game) if isinstance(game, Game) else game
        is_race = isinstance(game, Race | Turn)
        about = (
            f"{rules.name}: a race to {rules.target:,} with {dice_count(rules.dice)}."
            if isinstance(rules, Race)
            else rules.sentences()[0]
        )
        rows.append((name, textwrap.shorten(about, 63, placeholder="...")))
        data.append({"game": name, "is_race": is_race, "about": about, "rules": rules.settings()})
    show_either(columns(rows, "<<"), {"games": data}, as_json)
