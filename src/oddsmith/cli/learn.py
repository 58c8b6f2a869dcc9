"""`oddsmith learn`."""

from typing import Annotated

import typer

from oddsmith import api
from oddsmith.cli.options import Game, Json, Seed, Words, named, show
from oddsmith.cli.progress import working
from oddsmith.training.learning import ROUNDS


def learn(
    game: Game,
    words: Words = None,
    against: Annotated[
        str | None,
        typer.Option(metavar="STRATEGY", help="Learn to beat a table that plays this way."),
    ] = None,
    rounds: Annotated[
        str | None, typer.Option(metavar="N", help=f"Go on to so many in all. [default: {ROUNDS}]")
    ] = None,
    seed: Seed = None,
    as_json: Json = False,
) -> None:
    """Learn a better strategy for three or more players.

    It is cached as `learned`. Ctrl-C stops it, and the same command goes on from there.

    \b
    oddsmith learn marbles players=4
    oddsmith learn marbles players=4 --against pencil
    """
    try:
        with working() as progress:
            rules = api.rules_of(game, named(words))
            result = api.learn_rules(rules, against, rounds, seed, progress)
    except api.Interrupted as stop:
        show(stop.result, as_json)
        raise
    show(result, as_json)
