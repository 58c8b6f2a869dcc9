"""`oddsmith review`."""

from pathlib import Path
from typing import Annotated

import typer

from oddsmith import api
from oddsmith.cli.options import ClassFile, Json, show
from oddsmith.cli.progress import working


def review(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A game record.")],
    game: ClassFile = None,
    as_json: Json = False,
) -> None:
    """Show a recorded game's mistakes, and luck apart from skill.

    \b
    oddsmith review examples/pig-game.json
    """
    with working() as progress:
        result = api.review(file, game, progress=progress)
    show(result, as_json)
