"""`oddsmith tournament`."""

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
from oddsmith.model.rules import Options


def tournament(
    game: Game,
    words: Strategies = None,
    games: Games = None,
    seed: Seed = None,
    scheduler: Scheduler = None,
    full: Full = None,
    as_json: Json = False,
    no_cache: NoCache = False,
) -> None:
    """Rank strategies by how they do against each other.

    \b
    oddsmith tournament pig optimal hold:20 hold:25 random
    oddsmith tournament marbles players=4 pencil max-points hold:350
    """
    with working() as progress:
        options = Options(cache=not no_cache, progress=progress, full=full)
        result = api.tournament_split(game, *seated(words), games, seed, scheduler, options)
    show(result, as_json)
