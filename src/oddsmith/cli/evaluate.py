"""`oddsmith evaluate`."""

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
from oddsmith.model.rules import Options


def evaluate(
    game: Game,
    words: Strategies = None,
    leaks: Annotated[bool, typer.Option(help="List the costliest kinds of mistake.")] = True,
    exact: Exact = False,
    seconds: Seconds = None,
    as_json: Json = False,
    no_cache: NoCache = False,
    max_positions: MaxPositions = None,
) -> None:
    """Compute how good strategies are, and where they lose most.

    \b
    oddsmith evaluate pig best-reply hold:20
    oddsmith evaluate marbles optimal pencil
    oddsmith evaluate cash-king take:face:17
    """
    with working() as progress:
        options = Options(exact, not no_cache, progress, max_positions=max_positions)
        result = api.evaluate_split(game, *seated(words), leaks, seconds, options)
        if isinstance(result, api.Evaluation):
            _ = result.leaks
    show(result, as_json)
