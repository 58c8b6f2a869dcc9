"""Fetching the runtime, with a script in place of the package tools."""

import hashlib
import io
import sys
import tarfile
import zipfile

import pytest

import oddsmith
from oddsmith.phone import runtime
from oddsmith.phone.bytecode import compiled_zip, zipped


@pytest.fixture
def packages(tmp_path, monkeypatch, empty_cache):
    """Return a folder of small packages, which are pinned in place of the real ones."""
    with tarfile.open(tmp_path / runtime.PYODIDE.file, "w:gz") as package:
        for name in runtime._PYODIDE_FILES:
            package.addfile(tarfile.TarInfo(f"package/{name}"))
    wheel = dict.fromkeys(["numpy/__init__.py", "numpy/__init__.pyi", "numpy/tests/a.py"], b"")
    (tmp_path / runtime.NUMPY.file).write_bytes(zipped(wheel))
    for name in ("PYODIDE", "NUMPY"):
        package = getattr(runtime, name)
        digest = hashlib.sha256((tmp_path / package.file).read_bytes()).hexdigest()
        monkeypatch.setattr(runtime, name, package._replace(sha256=digest))
    return tmp_path


def use_tool(monkeypatch, script):
    monkeypatch.setattr(runtime, "_program", lambda _: script and [sys.executable, "-c", script])


def names_in(data):
    return zipfile.ZipFile(io.BytesIO(data)).namelist()


def test_packages_are_downloaded_once(packages, monkeypatch):
    copy = f"import shutil; shutil.copytree({str(packages)!r}, '.', dirs_exist_ok=True)"
    use_tool(monkeypatch, copy)
    files = runtime.runtime_files()
    assert names_in(files["numpy.zip"]) == ["numpy/__init__.py"]
    use_tool(monkeypatch, None)
    assert runtime.runtime_files() == runtime.runtime_files(packages) == files


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (None, "npm is needed"),
        ("raise SystemExit('no route')", "(?s)could not download.*no route"),
        (f"open({runtime.PYODIDE.file!r}, 'w')", "SHA-256"),
    ],
)
def test_a_failed_download_says_why(packages, monkeypatch, script, words):
    use_tool(monkeypatch, script)
    with pytest.raises(oddsmith.OddsmithError, match=words):
        runtime.runtime_files()


def test_a_folder_must_hold_the_pinned_files(packages):
    (packages / runtime.NUMPY.file).write_bytes(b"other")
    with pytest.raises(oddsmith.BadInput, match="SHA-256"):
        runtime.runtime_files(packages)
    with pytest.raises(oddsmith.BadInput, match="npm pack"):
        runtime.runtime_files(packages / "absent")


def test_only_games_and_packages_keep_their_source():
    given = ["numpy/a.py", "oddsmith/games/b.py", "oddsmith/c.py", "oddsmith/d.toml"]
    names = names_in(compiled_zip(zipped(dict.fromkeys(given, b""))))
    kept = ["numpy/a.pyc", "oddsmith/games/b.py", "oddsmith/c.pyc", "oddsmith/d.toml"]
    assert [name for name in names if "__pycache__" not in name] == kept
