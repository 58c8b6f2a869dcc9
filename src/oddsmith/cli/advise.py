"""`oddsmith advise`."""

from oddsmith import api
from oddsmith.cli.options import (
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


def advise(
    game: Game,
    words: Words = None,
    objective: Objective = None,
    exact: Exact = False,
    full: Full = None,
    as_json: Json = False,
    no_cache: NoCache = False,
    max_positions: MaxPositions = None,
) -> None:
    """Rank every legal move in a position.

    In a race, score lists the banked scores, the mover's first, and pot is from before the roll.

    \b
    What do I keep?  oddsmith advise marbles score=3200,4100 pot=450 roll=1,5,2,3
    Do I roll on?    oddsmith advise marbles score=3200,4100 pot=600 left=3
    Do I piggyback?  oddsmith advise marbles score=3200,4100 passed=400 left=2
    At a full table: oddsmith advise marbles score=3200,4100,900,0 pot=600 left=3
    Another game:    oddsmith advise cash-king left=40 face=17
    """
    with working() as progress:
        options = Options(exact, not no_cache, progress, max_positions=max_positions, full=full)
        advice = api.solve_split(*api.split(game, named(words)), objective, options).advise()
    show(advice, as_json)
