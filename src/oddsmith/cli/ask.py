"""`oddsmith ask`."""

from typing import Annotated

import typer

from oddsmith import api
from oddsmith.cli.options import (
    Exact,
    Game,
    Json,
    MaxPositions,
    NoCache,
    Seconds,
    Strategies,
    seated,
    show,
)
from oddsmith.cli.progress import working
from oddsmith.model.errors import BadInput
from oddsmith.model.rules import Options


def ask(
    game: Game,
    what: Annotated[
        str,
        typer.Argument(
            metavar="WHAT", help="total, moves, turns, or a move, field or tally by name."
        ),
    ],
    words: Strategies = None,
    exact: Exact = False,
    seconds: Seconds = None,
    as_json: Json = False,
    no_cache: NoCache = False,
    max_positions: MaxPositions = None,
) -> None:
    """Give the chances of a total, a length or a count.

    \b
    oddsmith ask cash-king total
    oddsmith ask cornhole aggressive --exact
    oddsmith ask pig turns hold:20 hold:25
    """
    others, settings = seated([what, *(words or ())])
    if not others:
        raise BadInput("Say what to ask for: total, moves, turns, or a move, field or tally.")
    with working() as progress:
        options = Options(exact, not no_cache, progress, max_positions=max_positions)
        result = api.ask_split(game, others[0], others[1:], settings, seconds, options)
    show(result, as_json)
