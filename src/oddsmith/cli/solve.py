"""`oddsmith solve`."""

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
    oddsmith solve my_puzzle.py
    """
    with working() as progress:
        options = Options(exact, not no_cache, progress, engine, max_positions, full=full)
        solution = api.solve_split(*api.split(game, named(words)), objective, options)
    show(solution, as_json)
