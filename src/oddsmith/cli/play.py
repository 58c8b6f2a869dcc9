"""`oddsmith play`."""

from pathlib import Path
from typing import Annotated

import typer

from oddsmith.api import playing
from oddsmith.cli.options import ClassFile, Seed, seated
from oddsmith.cli.progress import stages
from oddsmith.cli.terminal import Terminal
from oddsmith.model.errors import BadInput
from oddsmith.model.rules import Options
from oddsmith.table.record import MACHINES


def play(
    game: Annotated[
        str, typer.Argument(metavar="GAME", help="A game, or a .json record to play on.")
    ],
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PLAYER | NAME=VALUE]...",
            help=f"People's names, or {MACHINES} for a "
            "machine; and rules to change. Seats that are left go to optimal.",
        ),
    ] = None,
    dice: Annotated[
        str | None, typer.Option(help="real or simulated. [default: real if only people are named]")
    ] = None,
    seed: Seed = None,
    record: Annotated[
        Path | None, typer.Option(help="Where to save the game. [default: in your data folder]")
    ] = None,
    class_file: ClassFile = None,
) -> None:
    """Play a game in the terminal, with advice. It is saved after every step.

    \b
    oddsmith play marbles
    oddsmith play marbles North East South score=3200,4100,0
    oddsmith play cornhole --dice real
    """
    adviser = playing.Solver(Options(progress=stages()))
    (names, named) = seated(words)
    if not game.lower().endswith(".json"):
        recorded = playing.start_game(game, names, named, dice, seed, record, adviser)
    elif words or dice or seed or record:
        raise BadInput("A record has its own players, rules and dice. Give only the file.")
    else:
        recorded = playing.open_game(Path(game), adviser, class_file)
    Terminal(recorded).run()
