"""Running users' Python files."""

import sys
import traceback
from contextlib import redirect_stdout
from pathlib import Path
from threading import RLock
from types import ModuleType

from oddsmith.model.errors import BadInput, OddsmithError
from oddsmith.model.neighbours import Run

_lock = RLock()  # a run changes `sys.path` and `sys.modules` while it starts


def run_python(path: Path, wanted: str) -> ModuleType:
    """Return the module that running a file makes. `wanted` says what to give if there is none."""
    with _lock:
        run = Run(path.resolve())
        try:
            if not path.is_file():
                raise BadInput(f"No such file. Give {wanted}.")
            with redirect_stdout(sys.stderr):  # standard output is for the result
                return run.start()
        except (Exception, SystemExit) as error:
            raise BadInput(_blame(error, run, path)) from error


def _blame(error: BaseException, run: Run, path: Path) -> str:
    """Return the message for an error, with the user's own line that is nearest to it."""
    lines = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    message = str(error).replace(f"{run.name}.", "")
    if isinstance(error, SyntaxError):
        lines.append((error.filename or "", error.lineno))
        message = f"{error.msg}."
    elif not isinstance(error, OddsmithError):
        message = f"{type(error).__name__}: {message}"
    for file, line in reversed(lines):
        if file in run.files and line:
            return f"{path if Path(file) == path.resolve() else file}, line {line}: {message}"
    return f"{path}: {message}"
