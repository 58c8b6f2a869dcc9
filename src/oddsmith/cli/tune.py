"""`oddsmith tune`."""

from typing import Annotated

import typer

from oddsmith import api
from oddsmith.cli.options import Game, Json, NoCache, Objective, Seconds, Strategies, seated, show
from oddsmith.cli.progress import working
from oddsmith.model.errors import BadInput
from oddsmith.model.rules import Options


def tune(
    game: Game,
    words: Strategies = None,
    wanted: Annotated[
        str | None, typer.Option("--for", metavar="VALUE", help="A number, most or least.")
    ] = None,
    of: Annotated[
        str | None,
        typer.Option(metavar="WHAT", help="Aim at the mean of a figure of ask, not at the value."),
    ] = None,
    objective: Objective = None,
    seconds: Seconds = None,
    as_json: Json = False,
    no_cache: NoCache = False,
) -> None:
    """Find the rule that makes a game fair, or gives any value.

    Give one rule a range, as NAME=LOW..HIGH.

    \b
    oddsmith tune gambler start=1 target=4 heads=0..1 --for 0.16
    oddsmith tune pig score=0,0..20 --for 0.5
    oddsmith tune cash-king take:face:N N=1..20 --for most
    oddsmith tune pig target=20..150 --of turns --for 12
    """
    if wanted is None:
        raise BadInput("Say what to tune for: --for 0.5, --for most or --for least.")
    with working() as progress:
        options = Options(cache=not no_cache, progress=progress)
        result = api.tune_split(game, *seated(words), wanted, of, objective, seconds, options)
    show(result, as_json)
