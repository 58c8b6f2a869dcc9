"""Progress on standard error: a bar at a terminal, and a line for each stage elsewhere."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from functools import cache
from typing import Any

from oddsmith.model.progress import Progress

_SECONDS_A_LINE = 30
_SECONDS_TO_TELL = 3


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
    """Return a reporter that writes a line for each stage, and more during a long one."""
    announced = set[str]()
    last_stage = ""
    began = 0.0
    said = 0.0

    def report(stage: str, share: float | None) -> None:
        nonlocal last_stage, began, said
        now = time.monotonic()
        if stage != last_stage:
            last_stage, began, said = stage, now, now
        if stage not in announced:
            announced.add(stage)
            say(f"{stage}...")
        elif share and share < 1 and now > said + _SECONDS_A_LINE:
            said = now
            say(f"{stage}: {share:.0%}, {_time_left(now - began, share)}")

    return report


def _time_left(seconds: float, share: float | None) -> str:
    """Return how long the rest would take at the same pace, once that can be told."""
    if not share or seconds < _SECONDS_TO_TELL:
        return ""
    left = seconds * (1 - share) / share
    return f"about {left / 60:.0f} min left" if left > 90 else f"about {left:.0f} s left"


@contextmanager
def working() -> Iterator[Progress]:
    """Yield a reporter that shows nothing, and imports nothing, until it has something to say.

    Whatever a game prints meanwhile goes to standard error too, to keep the result clean.
    """
    with ExitStack() as cleanup, redirect_stdout(sys.stderr):

        @cache
        def bar() -> Any:
            from rich import console, progress

            parts = (
                "{task.description}",
                progress.BarColumn(),
                progress.TaskProgressColumn(),
                "{task.fields[left]}",
            )
            screen = console.Console(stderr=True)
            return cleanup.enter_context(
                progress.Progress(*parts, console=screen, transient=True, redirect_stdout=False)
            )

        last_stage = ""
        began = 0.0
        in_lines = stages()

        def report(stage: str, share: float | None) -> None:
            nonlocal last_stage, began
            is_new = stage != last_stage
            last_stage = stage
            if not (sys.stderr and sys.stderr.isatty()):
                in_lines(stage, share)
                return
            if is_new:
                for task in bar().task_ids:
                    bar().remove_task(task)
                bar().add_task(stage, total=None if share is None else 1, left="")
                began = time.monotonic()
            left = _time_left(time.monotonic() - began, share)
            bar().update(bar().task_ids[0], completed=share, left=left)

        yield report
