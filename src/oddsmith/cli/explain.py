"""`oddsmith explain`."""

from typing import Annotated

import typer

from oddsmith import api
from oddsmith.cli.options import Full, Game, Json, NoCache, Words, named, show
from oddsmith.cli.progress import working
from oddsmith.model.rules import Options


def explain(
    game: Game,
    words: Words = None,
    lines: Annotated[
        int | None, typer.Option(help="Shorten it to so many lines if it can be, or lengthen it.")
    ] = None,
    full: Full = None,
    as_json: Json = False,
    no_cache: NoCache = False,
) -> None:
    """Put the best play in a few lines, and say what that costs.

    \b
    oddsmith explain cash-king
    oddsmith explain marbles --lines 8
    """
    with working() as progress:
        options = Options(cache=not no_cache, progress=progress, full=full)
        result = api.explain_rules(api.rules_of(game, named(words)), lines, options)
    show(result, as_json)
