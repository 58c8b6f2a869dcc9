"""The command line: one thin module a command."""

import io
import sys
from textwrap import fill
from typing import Annotated

import typer

from oddsmith.cli import (
    advise,
    ask,
    cache,
    evaluate,
    explain,
    games,
    learn,
    odds,
    phone_app,
    play,
    report,
    review,
    rules,
    serve,
    simulate,
    solve,
    sweep,
    table,
    tournament,
    tune,
)
from oddsmith.cli.arguments import tidied
from oddsmith.cli.progress import say
from oddsmith.model.errors import OddsmithError
from oddsmith.model.text import WIDTH

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _command in (
    games.games,
    rules.rules,
    solve.solve,
    advise.advise,
    table.table,
    odds.odds,
    ask.ask,
    evaluate.evaluate,
    simulate.simulate,
    tournament.tournament,
    sweep.sweep,
    tune.tune,
    explain.explain,
    report.report,
    learn.learn,
    play.play,
    review.review,
    serve.serve,
    phone_app.app,
    cache.cache,
):
    app.command()(_command)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"oddsmith {version('oddsmith')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Find the best way to play a game of chance, and say exactly how good it is.

    \b
    oddsmith advise marbles score=3200,4100 pot=450 roll=1,5,2,3
    oddsmith solve cornhole --exact
    """


def main() -> None:
    """Run the command line. A mistake of the user's is one message and exit status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # rule files are UTF-8, whatever the locale
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="replace")
    sys.argv[1:] = tidied(sys.argv[1:])
    try:
        app(prog_name="oddsmith")
    except OddsmithError as error:
        _fail(str(error))
    except MemoryError:
        _fail("Out of memory. Make the game smaller, or close other programs.")
    except OSError as error:
        _fail(f"The result could not be written: {error.strerror}.")


def _fail(message: str) -> None:
    line = f"oddsmith: {message}"
    is_screen = sys.stderr and sys.stderr.isatty()
    say(fill(line, WIDTH, break_long_words=False, break_on_hyphens=False) if is_screen else line)
    sys.exit(2)
