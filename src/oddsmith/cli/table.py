"""`oddsmith table`."""

import sys
from itertools import chain, islice

from oddsmith import api
from oddsmith.cli.options import (
    Csv,
    Exact,
    Full,
    Game,
    Json,
    MaxPositions,
    NoCache,
    Objective,
    Words,
    named,
)
from oddsmith.cli.progress import working
from oddsmith.model.errors import BadInput
from oddsmith.model.rules import Options
from oddsmith.model.text import json_text
from oddsmith.race.race import Race


def table(
    game: Game,
    words: Words = None,
    objective: Objective = None,
    exact: Exact = False,
    as_csv: Csv = False,
    full: Full = None,
    as_json: Json = False,
    no_cache: NoCache = False,
    max_positions: MaxPositions = None,
) -> None:
    """List the value and best move of each position.

    Fields that are given pick out a slice.

    \b
    oddsmith table cornhole --exact
    oddsmith table pig score=41,49
    oddsmith table cash-king --csv > cash-king.csv
    """
    if as_csv and as_json:
        raise BadInput("Choose one of --csv and --json.")
    with working() as progress:
        rules, fields = api.split(game, named(words))
        start = {"score": fields.get("score")} if isinstance(rules, Race) else {}
        options = Options(exact, not no_cache, progress, max_positions=max_positions, full=full)
        rows = api.solve_split(rules, start, objective, options).table(**fields)
        text = "" if as_csv or as_json else str(rows)
    if as_csv:
        rows.write_csv(sys.stdout)
    elif as_json:  # a row at a time, since there may be millions
        lines = map(json_text, rows.json_rows())
        first = list(islice(lines, 1))  # bad fields must fail before anything is printed
        opening = json_text(rows.about()).removesuffix("}")
        sys.stdout.writelines(
            chain([f'{opening}, "rows": [\n', *first], (f",\n{line}" for line in lines), "\n]}\n")
        )
    else:
        print(text)
    sys.stdout.flush()
