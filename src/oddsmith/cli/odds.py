"""`oddsmith odds`."""

from typing import Annotated

import typer

from oddsmith import api
from oddsmith.cli.options import Game, Json, NoCache, Words, named, show
from oddsmith.cli.progress import working
from oddsmith.model.rules import Options


def odds(
    game: Game,
    words: Words = None,
    patterns: Annotated[
        bool, typer.Option("--patterns", help="Count the ways that each shape of roll can fall.")
    ] = False,
    as_json: Json = False,
    no_cache: NoCache = False,
) -> None:
    """Give the odds of one roll and one turn of a race.

    pot=N adds the best chance of reaching that pot this turn, from an empty one.
    seat=N says whose dice are rolled, where players have their own.

    \b
    oddsmith odds marbles score=6500
    oddsmith odds marbles pot=1500
    oddsmith odds farkle add_on=set sets=222
    """
    with working() as progress:
        options = Options(cache=not no_cache, progress=progress)
        result = api.odds_split(*api.split(game, named(words)), patterns, options)
    show(result, as_json)
