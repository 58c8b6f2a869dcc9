"""Compiling Python for Pyodide beforehand, which saves most of the time that it takes to start.

Bytecode goes with one version of Python, so Pyodide makes it, by running this file under Node.
That is why it imports nothing of Oddsmith's.
"""

import io
import marshal
import zipfile
from importlib.util import MAGIC_NUMBER, cache_from_source

_UNCHECKED = MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)  # a header that needs no source


def zipped(files: dict[str, bytes]) -> bytes:
    """Return a zip archive, whose bytes depend on nothing but the files."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def compiled_zip(data: bytes) -> bytes:
    """Return a zip archive with bytecode in place of its source."""
    files = {}
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for path in archive.namelist():
            contents = archive.read(path)
            if not path.endswith(".py"):
                files[path] = contents
            elif _needs_source(path):
                files |= {path: contents, cache_from_source(path): _bytecode(path, contents)}
            else:
                files[f"{path}c"] = _bytecode(path, contents)
    return zipped(files)


def _needs_source(path: str) -> bool:
    """Oddsmith reads the source of a game's class, and finds its own packages by their files."""
    is_package = path.startswith("oddsmith/") and path.endswith("/__init__.py")
    return is_package or path.startswith("oddsmith/games/")


def _bytecode(path: str, source: bytes) -> bytes:
    optimize = 0 if path.startswith("oddsmith/") else 2  # which leaves out docstrings
    code = compile(source, path, "exec", dont_inherit=True, optimize=optimize)
    return _UNCHECKED + marshal.dumps(code)
