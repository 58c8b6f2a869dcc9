"""What the commands share: their arguments, and how they print a result."""

from typing import Annotated, Any, Protocol

import typer

from oddsmith.arena.limit import SECONDS
from oddsmith.cli.arguments import SETTING
from oddsmith.graph.graph import MOST_POSITIONS
from oddsmith.model.errors import BadInput, quoted
from oddsmith.model.text import json_text

Game = Annotated[
    str, typer.Argument(metavar="GAME", help="A built-in game, a .toml rule file or a .py file.")
]
Words = Annotated[
    list[str] | None,
    typer.Argument(metavar="[NAME=VALUE]...", help="Rules to change, and fields of the position."),
]
Objective = Annotated[
    str | None,
    typer.Option(
        help="For a race: win, points, or for one player turns or, with rounds, score. "
        "For a lone player of a class: worst, at-least:N or at-most:N."
    ),
]
Exact = Annotated[bool, typer.Option("--exact", help="Solve in exact fractions.")]
Full = Annotated[
    bool | None,
    typer.Option(
        "--full/--approximate",
        help="Solve three players in full, however long it takes, or not. [default: if quick]",
    ),
]
Engine = Annotated[
    str | None, typer.Option(help="general: check a small race with the other engine.")
]
MaxPositions = Annotated[
    int | None,
    typer.Option(help=f"Stop a search after so many positions. [default: {MOST_POSITIONS}]"),
]
Strategies = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[STRATEGY | NAME=VALUE]...",
        help="optimal, best-reply, approximate, learned, card, card:pocket, random, "
        "max-points, pencil, hold:N, MOVE:FIELD:N, a .toml file "
        "or file.py:function; and rules to change.",
    ),
]
Games = Annotated[
    str | None,
    typer.Option(metavar="N", help="Games to simulate. [default: 100,000, or fewer if slow]"),
]
Seed = Annotated[str | None, typer.Option(metavar="N", help="The same seed gives the same result.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on a Dask cluster.")]
ClassFile = Annotated[
    str | None,
    typer.Option("--game", metavar="FILE.py", help="The class that a record was played by."),
]
Seconds = Annotated[
    str | None,
    typer.Option(
        metavar="S", help=f"The time to spend on a rule that is inf. [default: {SECONDS}]"
    ),
]
Csv = Annotated[bool, typer.Option("--csv", help="Print CSV.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Solve afresh, and store nothing.")]


class Printable(Protocol):
    """Something that prints as text or as JSON."""

    def as_json(self) -> dict[str, Any]:
        """Return what `--json` prints."""


def named(words: list[str] | None) -> dict[str, object]:
    """Return NAME=VALUE words by name."""
    values: dict[str, object] = {}
    for word in words or ():
        name, equals, value = word.partition("=")
        if not (name and equals):
            raise BadInput(f"Expected NAME=VALUE, as in target=5000, not {quoted(word)}.")
        if name in values:
            raise BadInput(f"{quoted(name)} is given twice. Keep one.")
        values[name] = value
    return values


def seated(words: list[str] | None) -> tuple[list[str], dict[str, object]]:
    """Return the words that are strategies, and the NAME=VALUE words by name."""
    settings = [word for word in words or () if SETTING.match(word)]
    return [word for word in words or () if word not in settings], named(settings)


def show(result: Printable, as_json: bool) -> None:
    """Print a result."""
    show_either(str(result), result.as_json(), as_json)


def show_either(text: str, data: dict[str, Any], as_json: bool) -> None:
    """Print a result that is given in both forms."""
    typer.echo(json_text(data, indent=2) if as_json else text)
