"""Running users' Python files."""

import importlib.util
import linecache
import sys
import traceback
from contextlib import redirect_stdout
from pathlib import Path
from types import ModuleType

from oddsmith.model.errors import BadInput, OddsmithError

MODULE_PREFIX = "oddsmith_file_"


def run_python(path: Path, wanted: str) -> ModuleType:
    """Return the module that running a file makes. `wanted` says what to give if there is none."""
    name, file = MODULE_PREFIX + path.stem, path.resolve()
    sys.path.insert(0, str(file.parent))  # as for a script, so that it can import its neighbours
    try:
        if not path.is_file():
            raise BadInput(f"No such file. Give {wanted}.")
        with redirect_stdout(sys.stderr):  # standard output is for the result
            spec = importlib.util.spec_from_file_location(name, file)
            assert spec
            sys.modules[name] = module = importlib.util.module_from_spec(spec)
            linecache.checkcache(str(file))
            # From the source itself: cached bytecode can miss an edit made within the same second.
            exec(compile(path.read_bytes(), file, "exec"), vars(module))
    except SyntaxError as error:
        raise BadInput(f"{path}, line {error.lineno}: {error.msg}.") from None
    except (Exception, SystemExit) as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if Path(f.filename) == file]
        line = f", line {frames[-1].lineno}" if frames else ""
        kind = "" if isinstance(error, OddsmithError) else f"{type(error).__name__}: "
        raise BadInput(f"{path}{line}: {kind}{error}") from error
    finally:
        sys.path.remove(str(file.parent))
    return module
