"""`oddsmith sweep`."""

import sys
from typing import Annotated

import typer

from oddsmith import api
from oddsmith.cli.options import (
    Csv,
    Exact,
    Game,
    Games,
    Json,
    NoCache,
    Scheduler,
    Seed,
    Strategies,
    named,
    seated,
    show,
)
from oddsmith.cli.progress import working
from oddsmith.model.errors import BadInput
from oddsmith.model.rules import Options


def sweep(
    game: Game,
    words: Strategies = None,
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=V1,V2,...",
            help="Values to try, or FIRST..LAST..STEP. Repeat it for a grid.",
        ),
    ] = None,
    exact: Exact = False,
    games: Games = None,
    seed: Seed = None,
    scheduler: Scheduler = None,
    as_csv: Csv = False,
    as_json: Json = False,
    no_cache: NoCache = False,
) -> None:
    """Vary a rule or a strategy's number, and give the values.

    \b
    oddsmith sweep marbles --vary target=1000,3000 --vary piggyback=off,anyone
    oddsmith sweep pig hold:N optimal --vary N=18..28
    oddsmith sweep cash-king take:face:N --vary N=16..20
    """
    if as_csv and as_json:
        raise BadInput("Choose one of --csv and --json.")
    with working() as progress:
        options = Options(exact, not no_cache, progress)
        result = api.sweep_split(game, *seated(words), named(vary), games, seed, scheduler, options)
    if as_csv:
        result.write_csv(sys.stdout)
        sys.stdout.flush()
    else:
        show(result, as_json)
