"""One long job, in a process of its own, so that the server stays quick and can end it.

It reads a line of JSON, and writes one for each report of progress and for any problem.
"""

import json
import os
import sys
import time
from pathlib import Path
from threading import Thread

from oddsmith import api
from oddsmith.model.errors import OddsmithError
from oddsmith.model.rules import Options
from oddsmith.race import rule_file
from oddsmith.race.race import Race
from oddsmith.web.jobs import CARD, SOLVE

_PACE = 0.1  # seconds between reports


def work(kind: str, race: Race, page: Path, options: Options) -> None:
    """Leave a solution in the cache, or write a page."""
    if kind == SOLVE:
        solution = api.solve_split(race, {}, None, options)
        if race.final_round and race.players > 2:  # which compiles that kernel too
            mark = race.target + -race.target % race.scorer.unit
            solution.advise(score=(*[0] * (race.players - 1), mark))
    elif kind == CARD:
        from oddsmith.guide.report import html

        page.write_text(html(api.explain_rules(race, None, options)), "utf-8")
    else:
        api.report_rules(race.changed(players=2), page, options)


def main() -> None:
    """Do the job that standard input gives, and stop if the server goes."""
    asked, last = json.loads(sys.stdin.readline()), ("", 0.0)

    def leave_with_server() -> None:
        os.read(0, 1)
        os._exit(1)

    def report(stage: str, share: float | None) -> None:
        nonlocal last
        if stage != last[0] or time.monotonic() > last[1] + _PACE:
            last = stage, time.monotonic()
            print(json.dumps({"stage": stage, "share": share}), flush=True)

    Thread(target=leave_with_server, daemon=True).start()
    try:
        race = Race.of(rule_file.from_settings(asked["rules"]))
        work(asked["kind"], race, Path(asked["page"]), Options(progress=report))
    except OddsmithError as error:
        print(json.dumps({"problem": str(error)}), flush=True)
        os._exit(2)
    os._exit(0)


if __name__ == "__main__":
    main()
