"""`oddsmith report`."""

from pathlib import Path
from typing import Annotated

import typer

from oddsmith import api
from oddsmith.cli.options import Game, Json, NoCache, Words, named, show_either
from oddsmith.cli.progress import working
from oddsmith.model.rules import Options


def report(
    game: Game,
    output: Annotated[Path, typer.Option("--output", "-o", help="The HTML file to write.")],
    words: Words = None,
    as_json: Json = False,
    no_cache: NoCache = False,
) -> None:
    """Write the whole analysis of a game as one HTML file.

    \b
    oddsmith report marbles -o marbles.html
    """
    with working() as progress:
        options = Options(cache=not no_cache, progress=progress)
        file = api.report_rules(api.rules_of(game, named(words)), output, options)
    show_either(f"Wrote {file}", {"file": str(file)}, as_json)
