"""`oddsmith explain`."""

from pathlib import Path
from typing import Annotated

import typer

from oddsmith import api
from oddsmith.cli.options import Full, Game, Json, NoCache, Words, named, show
from oddsmith.cli.progress import working
from oddsmith.guide.layout import budget_of
from oddsmith.model.files import require_page
from oddsmith.model.rules import Options


def explain(
    game: Game,
    words: Words = None,
    size: Annotated[
        str | None,
        typer.Option(
            help="box-lid (40 numbers, 150 words), or pocket (12 and 60) to learn by heart."
        ),
    ] = None,
    lines: Annotated[
        int | None, typer.Option(help="In place of a size: at most so many lines.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Also write it as an HTML file to print.")
    ] = None,
    full: Full = None,
    as_json: Json = False,
    no_cache: NoCache = False,
) -> None:
    """Put the best play on a card, and say what that costs.

    \b
    oddsmith explain cash-king
    oddsmith explain marbles --size pocket -o marbles.html
    """
    budget = budget_of(size, lines)
    if output:
        require_page(output)
    with working() as progress:
        options = Options(cache=not no_cache, progress=progress, full=full)
        result = api.explain_rules(api.rules_of(game, named(words)), budget, options)
    if output:
        result.write(output)
    show(result, as_json)
