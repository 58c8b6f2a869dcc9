"""`oddsmith simulate`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from oddsmith import api
from oddsmith.cli.options import (
    Full,
    Game,
    Games,
    Json,
    NoCache,
    Scheduler,
    Seed,
    Strategies,
    seated,
    show,
)
from oddsmith.cli.progress import working
from oddsmith.model.errors import BadInput
from oddsmith.model.rules import Options

_LOGGED = 100  # games, unless told otherwise


def simulate(
    game: Game,
    words: Strategies = None,
    games: Games = None,
    seed: Seed = None,
    sample: Annotated[
        str | None, typer.Option(help="Check a race's odds instead: rolls, turns or until-bust.")
    ] = None,
    log: Annotated[
        Path | None, typer.Option(help=f"Write the games to a CSV file; {_LOGGED} unless told.")
    ] = None,
    check: Annotated[
        bool | None, typer.Option(help="Compute the value too. [default: if that is quick]")
    ] = None,
    scheduler: Scheduler = None,
    full: Full = None,
    as_json: Json = False,
    no_cache: NoCache = False,
) -> None:
    """Play many games with real dice, with a strategy in each seat.

    \b
    oddsmith simulate marbles optimal pencil --games 200000 --seed 1
    oddsmith simulate farkle hold:300 hold:500 max-points
    oddsmith simulate marbles --sample rolls
    """
    strategies, named = seated(words)
    if sample and (strategies or log or scheduler):
        raise BadInput("--sample checks the odds, so it takes no strategies, --log or --scheduler.")
    if str(log) == "-":
        raise BadInput("--log takes a file's name, since the result goes to standard output.")
    if log and not log.parent.is_dir():
        raise BadInput(f"The log cannot be written: there is no folder {log.parent}.")
    try:
        with working() as progress, ExitStack() as files:
            options = Options(cache=not no_cache, progress=progress, full=full)
            if sample:
                result: api.Sample | api.Simulation = api.sample_split(
                    game, sample, named, games, seed, options
                )
            else:
                lineup = api.lineup(game, strategies, named, options)
                result = api.simulate_lineup(
                    lineup, games or (_LOGGED if log else None), seed, check, scheduler
                )
                if log:
                    progress("Writing the log", None)
                    result.write_log(
                        files.enter_context(log.open("w", encoding="utf-8", newline=""))
                    )
    except api.Interrupted as stop:
        show(stop.result, as_json)
        raise
    show(result, as_json)
