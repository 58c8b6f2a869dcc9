"""One long job, in a process of its own, so that the server stays quick and can end it.

It reads the job as JSON, and writes lines of JSON: its progress, and then a page or a problem.
"""

import json
import os
import signal
import sys
from concurrent.futures import wait

from oddsmith import api
from oddsmith.api.explaining import study
from oddsmith.guide.layout import budget_of
from oddsmith.kernels.compiling import in_background
from oddsmith.model.errors import OddsmithError
from oddsmith.model.rules import Options, Rules
from oddsmith.race.race import Race
from oddsmith.web import catalogue
from oddsmith.web.warm_up import warm_up
from oddsmith.web.work import CARDS, SOLVE

_PACE = 0.1  # seconds between reports


def work(kind: str, rules: Rules, options: Options) -> str:
    """Return the page that was asked for. A solve has none, and leaves its result in the cache."""
    if kind == SOLVE:
        warm_up(rules, rules.solve(None, rules.position({}), options))
        return ""

    if kind in CARDS:
        return api.explain_rules(rules, budget_of(CARDS[kind]), options).page()

    from oddsmith.guide.report import report_page

    assert isinstance(rules, Race)
    return report_page(study(rules.changed(players=2), options))


def main() -> None:
    """Do the job that standard input gives, and stop if the server goes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which ends its workers
    # Input is read to its end first. On Windows, native libraries hang as they load while another
    # thread waits on it.
    asked = json.load(sys.stdin)
    latest: dict[str, object] = {}

    def report(stage: str, share: float | None) -> None:
        nonlocal latest
        latest = {"stage": stage, "share": share}

    def job() -> str:
        rules = catalogue.of_record(asked["game"], asked["rules"])
        return work(asked["kind"], rules, Options(progress=report))

    running = in_background(job)
    while wait([running], _PACE).not_done:
        _tell(latest)
    try:
        _tell({"page": running.result()})
    except OddsmithError as error:
        _tell({"problem": str(error)})
        os._exit(2)
    os._exit(0)


def _tell(news: dict[str, object]) -> None:
    """Write to the server. That fails once it has gone, and then nobody wants the work."""
    try:
        print(json.dumps(news), flush=True)
    except OSError:
        os._exit(1)


if __name__ == "__main__":
    main()
