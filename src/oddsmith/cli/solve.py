"""`oddsmith solve`."""

from typing import Annotated

import typer

from oddsmith import api
from oddsmith.cli.options import (
    Engine,
    Exact,
    Full,
    Game,
    Json,
    MaxPositions,
    NoCache,
    Objective,
    Seconds,
    Words,
    named,
    show,
)
from oddsmith.cli.progress import working
from oddsmith.model.rules import Options


def solve(
    game: Game,
    words: Words = None,
    objective: Objective = None,
    exact: Exact = False,
    formula: Annotated[
        str | None, typer.Option(metavar="RULE", help="Give the value as a formula in this rule.")
    ] = None,
    seconds: Seconds = None,
    full: Full = None,
    as_json: Json = False,
    no_cache: NoCache = False,
    engine: Engine = None,
    max_positions: MaxPositions = None,
) -> None:
    """Say how good the best play is, from any position.

    \b
    oddsmith solve marbles target=5000 piggyback=off
    oddsmith solve marbles score=6500 --objective points
    oddsmith solve zilch --objective points
    oddsmith solve marbles players=3 target=3000 --full
    oddsmith solve cornhole --exact
    oddsmith solve cash-king --objective at-least:1800
    oddsmith solve secretary n=inf
    oddsmith solve gambler start=1 target=4 --formula heads
    oddsmith solve my_puzzle.py
    """
    with working() as progress:
        options = Options(exact, not no_cache, progress, engine, max_positions, full=full)
        solution = api.solve_words(game, named(words), objective, formula, seconds, options)
    show(solution, as_json)
