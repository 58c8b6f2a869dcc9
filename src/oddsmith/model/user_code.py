"""Running users' Python files."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from threading import RLock
from types import ModuleType

from oddsmith.model.errors import BadInput, OddsmithError
from oddsmith.model.neighbours import FileRun, run_of

_lock = RLock()  # a run changes `sys.path` and `sys.modules` while it starts


def run_python(path: Path, wanted: str) -> ModuleType:
    """Return the module that running a file makes. `wanted` says what to give if there is none."""
    with _lock:
        run = FileRun(path.resolve())
        try:
            if not path.is_file():
                raise BadInput(f"No such file. Give {wanted}.")
            with redirect_stdout(sys.stderr):  # standard output is for the result
                return run.start()
        except (Exception, SystemExit) as error:
            raise BadInput(_blame(error, run, path)) from error


@contextmanager
def among_neighbours(module: str) -> Iterator[None]:
    """Within this block, let a user's module import the files beside it as its top level can."""
    if run := run_of(module):
        with _lock, run.as_script():
            yield
    else:
        yield


def described(error: BaseException, run: FileRun | None) -> str:
    """Return what went wrong in a user's code, with neighbours under their plain names."""
    message = str(error).replace(f"{run.name}.", "") if run else str(error)
    return message if isinstance(error, OddsmithError) else f"{type(error).__name__}: {message}"


def _blame(error: BaseException, run: FileRun, path: Path) -> str:
    """Return the message for an error, with the user's own line that is nearest to it."""
    lines = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    message = described(error, run)
    if isinstance(error, SyntaxError):
        lines.append((error.filename or "", error.lineno))
        message = f"{error.msg}."
    for file, line in reversed(lines):
        if file in run.files and line:
            return f"{path if Path(file) == path.resolve() else file}, line {line}: {message}"
    return f"{path}: {message}"
