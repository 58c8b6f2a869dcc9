"""`oddsmith app`."""

from pathlib import Path
from typing import Annotated

import typer

from oddsmith import api
from oddsmith.cli.options import Json, NoCache, show_either
from oddsmith.cli.progress import working
from oddsmith.model import typed
from oddsmith.model.rules import Options


def app(
    games: Annotated[
        list[str], typer.Argument(metavar="GAME...", help="Built-in games and rule files.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write.")],
    name: Annotated[str, typer.Option(help="What the app is called on a phone.")] = "Oddsmith",
    runtime: Annotated[
        Path | None,
        typer.Option(help="A folder with Pyodide and NumPy. [default: fetched by npm and pip]"),
    ] = None,
    as_json: Json = False,
    no_cache: NoCache = False,
) -> None:
    """Write the page as a phone app that works offline.

    \b
    oddsmith app marbles farkle ours.toml -o site
    """
    from oddsmith.phone import folder, site  # these import more than other commands need
    from oddsmith.phone.runtime import runtime_files

    chosen = [site.checked(api.rules_of(game, {})) for game in games]
    name = typed.line("The name", name)
    folder.require_usable(output)
    with working() as progress:
        progress("Fetching Python for browsers", None)
        python = runtime_files(runtime)
        files = site.site_files(
            chosen, name, python, Options(cache=not no_cache, progress=progress)
        )
    folder.write(output, files)
    size = sum(map(len, files.values()))
    said = f"Wrote {output}, {size / 1e6:.0f} MB. Put it on any HTTPS host, and open it on a phone."
    show_either(said, {"folder": str(output), "bytes": size}, as_json)
