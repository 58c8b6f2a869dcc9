import errno
from pathlib import Path

import pytest
from typer.testing import CliRunner

from oddsmith import BadInput
from oddsmith.cli import app
from oddsmith.phone.folder import FILES, write


def export(version):
    own = {f"{FILES}/page-{version}/app.js": version.encode(), f"{FILES}/values/shared.bin": b"v"}
    return own | {"service.js": version.encode(), "index.html": version.encode()}


def contents(folder):
    files = filter(Path.is_file, folder.rglob("*"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_an_export_replaces_the_last_and_nothing_else(tmp_path):
    (tmp_path / ".nojekyll").write_bytes(b"")
    write(tmp_path, export("1"))
    (tmp_path / "CNAME").write_bytes(b"ours")
    write(tmp_path, export("2"))
    assert contents(tmp_path) == export("2") | {".nojekyll": b"", "CNAME": b"ours"}
    assert not (tmp_path / FILES / "page-1").exists()


@pytest.mark.parametrize("earlier", [{}, export("1")])
@pytest.mark.parametrize("room", range(3))
def test_a_failed_export_leaves_the_folder_as_it_was(tmp_path, monkeypatch, earlier, room):
    write(tmp_path, earlier)
    write_bytes, written = Path.write_bytes, []

    def fill_up(path, data):
        written.append(write_bytes(path, data))
        if len(written) > room:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_up)
    with pytest.raises(BadInput, match="No space left"):
        write(tmp_path, export("2"))
    assert contents(tmp_path) == earlier


@pytest.mark.parametrize(
    ("games", "output", "message"),
    [
        (["pig"], ".", "holds other things, such as index.html"),
        (["pig"], "index.html", "cannot be written"),
        (["pig", "cornhole"], "new", "cannot play Cornhole"),
    ],
)
def test_what_cannot_be_exported_is_refused_before_any_work(tmp_path, games, output, message):
    (tmp_path / "index.html").write_bytes(b"mine")
    result = CliRunner().invoke(app, ["app", *games, "-o", str(tmp_path / output)])
    assert message in str(result.exception)
    assert contents(tmp_path) == {"index.html": b"mine"}
