"""`oddsmith serve`."""

from typing import Annotated

import typer


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8350,
    lan: Annotated[
        bool, typer.Option("--lan", help="Let phones on the local network in, by a secret link.")
    ] = False,
) -> None:
    """Serve the web page: scores, advice, practice and review.

    \b
    oddsmith serve
    oddsmith serve --lan
    """
    from oddsmith.web.server import run  # it imports the web framework

    run(port, lan)
