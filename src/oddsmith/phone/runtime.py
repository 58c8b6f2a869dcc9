"""The files that run Python in a browser, fetched by the user's own package tools."""

import hashlib
import io
import logging
import shutil
import subprocess
import sys
import tarfile
import zipfile
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from oddsmith.model.errors import BadInput, OddsmithError
from oddsmith.phone import bytecode
from oddsmith.phone.bytecode import zipped as zipped
from oddsmith.store import archive, cache

_SECONDS = 600  # for one download


class Package(NamedTuple):
    """A pinned file, and the command that downloads it into the current folder."""

    file: str
    sha256: str
    tool: str
    arguments: str


PYODIDE = Package(
    "pyodide-314.0.8.tgz",
    "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb",
    "npm",
    "pack pyodide@314.0.8",
)
NUMPY = Package(
    "numpy-2.6.0-cp314-cp314-pyemscripten_2026_0_wasm32.whl",
    "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc",
    "pip",
    "download numpy==2.6.0 --no-deps --only-binary :all: --python-version 3.14 "
    "--platform pyemscripten_2026_0_wasm32",
)

_PYODIDE_FILES = (
    "pyodide.mjs",
    "pyodide.asm.mjs",
    "pyodide.asm.wasm",
    "pyodide-lock.json",
    "python_stdlib.zip",
)
_UNUSED_FOLDERS = {"tests", "_pyinstaller", "f2py", "fft", "include", "random", "testing"}

_COMPILE = """
import { readFileSync, writeFileSync } from "node:fs";
import { loadPyodide } from "./pyodide.mjs";

const pyodide = await loadPyodide();
pyodide.runPython(readFileSync("compile.py", "utf8"));
const compiled = pyodide.runPython("lambda data: compiled_zip(data.to_bytes())");
for (const name of process.argv.slice(2)) {
  writeFileSync(`${name}.compiled`, compiled(new Uint8Array(readFileSync(name))).toJs());
}
"""

_log = logging.getLogger("oddsmith")


def runtime_files(folder: Path | None = None) -> dict[str, bytes]:
    """Return Pyodide's files and `numpy.zip` by name. A `folder` takes the place of downloads."""
    with tarfile.open(fileobj=io.BytesIO(_contents(PYODIDE, folder))) as package:
        files = {name: _member(package, f"package/{name}") for name in _PYODIDE_FILES}
    with zipfile.ZipFile(io.BytesIO(_contents(NUMPY, folder))) as wheel:
        used = {name: wheel.read(name) for name in wheel.namelist() if _is_used(name)}
    return files | {"numpy.zip": zipped(used)}


def python_files() -> dict[str, bytes]:
    """Return Oddsmith's source and rule files, by their paths from `site-packages`."""
    package = Path(__file__).parent.parent
    paths = sorted(path for pattern in ("*.py", "*.toml") for path in package.rglob(pattern))
    return {path.relative_to(package.parent).as_posix(): path.read_bytes() for path in paths}


def with_bytecode(files: dict[str, bytes]) -> dict[str, bytes]:
    """Return `runtime_files` and any others, with the Python in each `.zip` compiled.

    Without Node they are returned as they are. They then work, but start three times as slowly.
    """
    kept = {name: _bytecode_place(data) for name, data in files.items() if name.endswith(".zip")}
    found = {name: data for name, place in kept.items() if (data := _recalled(place))}
    if missing := [name for name in kept if name not in found]:
        made = _compiled_by_pyodide(files, missing)
        for name, data in made.items():
            _keep(kept[name], data)
        found |= made
    return files | found


def _bytecode_place(source: bytes) -> Path:
    script = Path(bytecode.__file__).read_bytes()
    key = cache.key_of(PYODIDE.sha256, script, hashlib.sha256(source).digest())
    return cache.kernel_path(key, key)


def _recalled(place: Path) -> bytes:
    with suppress(OSError, archive.Damaged):
        return archive.read(place).arrays["code"].copy().tobytes()
    return b""


def _keep(place: Path, data: bytes) -> None:
    with suppress(OSError):
        place.parent.mkdir(parents=True, exist_ok=True)
        archive.write(place, place.stem, "bytecode", {"code": np.frombuffer(data, np.uint8)})


def _compiled_by_pyodide(files: dict[str, bytes], names: list[str]) -> dict[str, bytes]:
    scripts = {"compile.mjs": _COMPILE.encode(), "compile.py": Path(bytecode.__file__).read_bytes()}
    with TemporaryDirectory() as folder:
        for name in {*_PYODIDE_FILES, *scripts, *names}:
            Path(folder, name).write_bytes((files | scripts)[name])
        try:
            command = [shutil.which("node") or "node", "compile.mjs", *names]
            subprocess.run(command, cwd=folder, capture_output=True, timeout=_SECONDS, check=True)
        except (OSError, subprocess.SubprocessError):
            _log.warning("Node.js is missing or too old, so the app will be slower to start.")
            return {}
        return {name: Path(folder, f"{name}.compiled").read_bytes() for name in names}


def _member(package: tarfile.TarFile, name: str) -> bytes:
    file = package.extractfile(name)
    assert file
    return file.read()


def _is_used(name: str) -> bool:
    """Return whether a file of NumPy's wheel is code that Oddsmith can import, or a licence."""
    path = PurePosixPath(name)
    if "licenses" in path.parts:
        return not name.endswith("/")
    is_code = path.suffix in (".py", ".so") and "_tests." not in name and "_simd." not in name
    return is_code and _UNUSED_FOLDERS.isdisjoint(path.parts)


def _contents(package: Package, folder: Path | None) -> bytes:
    if folder:
        try:
            return _checked(package, folder / package.file)
        except OSError as error:
            raise BadInput(
                f"{folder / package.file} cannot be read: {error.strerror}. To get it, run "
                f"`{package.tool} {package.arguments}` in that folder."
            ) from None
    kept = cache.folder() / "runtime" / package.file
    with suppress(OSError, BadInput):
        return _checked(package, kept)
    contents = _downloaded(package)
    with suppress(OSError):  # it only saves time, and a file that is cut short fails its check
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(contents)
    return contents


def _checked(package: Package, path: Path) -> bytes:
    contents = path.read_bytes()
    if (found := hashlib.sha256(contents).hexdigest()) != package.sha256:
        raise BadInput(
            f"{package.file} is not the file that Oddsmith was tested with: its SHA-256 is "
            f"{found}, not {package.sha256}. Get it again, from a source that you trust."
        )
    return contents


def _downloaded(package: Package) -> bytes:
    words = f"`{package.tool} {package.arguments}`"
    mend = f"Or run {words} elsewhere, and give the folder that holds {package.file}."
    program = _program(package.tool)
    if not program:
        raise OddsmithError(f"{package.tool} is needed, and was not found. Install it. {mend}")
    with TemporaryDirectory() as folder:
        command = [*program, *package.arguments.split()]
        try:
            done = subprocess.run(command, cwd=folder, capture_output=True, timeout=_SECONDS)
            said = done.stderr.decode(errors="replace").strip()
        except (OSError, subprocess.TimeoutExpired) as error:
            said = str(error)
        with suppress(OSError):
            return _checked(package, Path(folder) / package.file)
    raise OddsmithError(
        f"{package.tool} could not download {package.file}. Check the network and the settings of "
        f"{package.tool}. {mend}\n\n" + "\n".join(said.splitlines()[-8:])
    )


def _program(tool: str) -> list[str] | None:
    """Return the words that start a tool. Environments that uv makes have no pip of their own."""
    if tool == "pip" and find_spec("pip"):
        return [sys.executable, "-m", "pip"]
    found = shutil.which(tool) or shutil.which(f"{tool}3")
    return [found] if found else None
