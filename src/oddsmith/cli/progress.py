"""Progress on standard error: a bar at a terminal, and a line for each stage elsewhere."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from functools import cache, lru_cache
from typing import Any

from oddsmith.model.progress import Progress


def say(line: str) -> None:
    """Write a line to standard error, if that can be done: a full log must not lose the result."""
    if not sys.stderr:
        return
    try:
        print(line, file=sys.stderr, flush=True)
    except OSError:
        # The line is still in the buffer, and would fail again as Python exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


def stages() -> Progress:
    """Return a reporter that writes a line for each stage."""
    announce = lru_cache(maxsize=1)(lambda stage: say(f"{stage}..."))
    return lambda stage, _: announce(stage)


@contextmanager
def working() -> Iterator[Progress]:
    """Yield a reporter that shows nothing, and imports nothing, until it has something to say.

    Whatever a game prints meanwhile goes to standard error too, to keep the result clean.
    """
    with ExitStack() as cleanup, redirect_stdout(sys.stderr):

        @cache
        def bar() -> Any:
            from rich import console, progress

            parts = "{task.description}", progress.BarColumn(), progress.TaskProgressColumn()
            screen = console.Console(stderr=True)
            return cleanup.enter_context(
                progress.Progress(*parts, console=screen, transient=True, redirect_stdout=False)
            )

        last_stage, in_lines = "", stages()

        def report(stage: str, share: float | None) -> None:
            nonlocal last_stage
            is_new, last_stage = stage != last_stage, stage
            if not (sys.stderr and sys.stderr.isatty()):
                in_lines(stage, share)
                return
            if is_new:
                for task in bar().task_ids:
                    bar().remove_task(task)
                bar().add_task(stage, total=None if share is None else 1)
            bar().update(bar().task_ids[0], completed=share)

        yield report
