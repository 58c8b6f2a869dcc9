"""`oddsmith rules`."""

import textwrap
from typing import Annotated, Any

import typer

from oddsmith import api
from oddsmith.cli.options import Game, Json, Words, named, show_either
from oddsmith.model.errors import BadInput
from oddsmith.model.text import WIDTH
from oddsmith.race.race import Race
from oddsmith.race.rules.words import as_toml, examples


def rules(
    game: Game,
    words: Words = None,
    toml: Annotated[bool, typer.Option("--toml", help="Print a rule file to edit.")] = False,
    as_json: Json = False,
) -> None:
    """Say a game's rules in words.

    \b
    oddsmith rules marbles
    oddsmith rules marbles points.111=1000 --toml > ours.toml
    """
    found = api.rules_for(api.load(game, **named(words)))
    lines = found.sentences()
    items = [
        textwrap.fill(line, WIDTH, initial_indent="- ", subsequent_indent="  ") for line in lines
    ]
    text = "\n".join([found.name, "", *items])
    data: dict[str, Any] = {"rules": found.settings(), "lines": lines}
    if isinstance(found, Race) and found.has_dice:
        rolls = examples(found, found.scorer)
        text = as_toml(found) if toml else "\n".join([text, "", "For example:", "", *rolls])
        data |= {"unit": found.scorer.unit, "examples": rolls}
    elif toml:
        raise BadInput(f"Only races of dice have rule files. {found.name} is a Python class.")
    show_either(text, data, as_json)
