"""Writing the app into a folder, so that an earlier one there stays whole until the new one is."""

from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryFile

from oddsmith.model.errors import BadInput
from oddsmith.model.files import replacing

FILES = "oddsmith-files"  # the subfolder that holds all but the three files with fixed names

Files = dict[str, bytes]  # by path, with `/` between folders


def require_usable(folder: Path) -> None:
    """Refuse a folder that holds anything but an earlier export. Hidden files do not count."""
    try:
        if not (folder / FILES).is_dir() and folder.exists():
            for path in folder.iterdir():
                if not path.name.startswith("."):
                    raise BadInput(
                        f"{folder} holds other things, such as {path.name}. "
                        "Give an empty folder, a new one, or one that holds an earlier app."
                    )
        existing = next(path for path in (folder, *folder.resolve().parents) if path.exists())
        TemporaryFile(dir=existing).close()
    except OSError as error:
        raise BadInput(f"The app cannot be written to {folder}: {error.strerror}.") from None


def write(folder: Path, files: Files) -> None:
    """Write files in their order, and then remove those that only an earlier export had.

    The files with fixed names come last, and none takes its place until all of them are written.
    """
    require_usable(folder)
    earlier = set(_files_in(folder / FILES))
    fixed = [name for name in files if not name.startswith(f"{FILES}/")]
    try:
        for name in files.keys() - fixed:
            _write_one(folder / name, files[name])
        with ExitStack() as switching:
            for name in reversed(fixed):
                switching.enter_context(replacing(folder / name)).write_bytes(files[name])
            earlier = set(_files_in(folder / FILES))  # a failure now must keep old and new
    except BaseException as error:
        _keep_only(folder, earlier)
        if isinstance(error, OSError):
            problem = f"The app cannot be written to {folder}: {error.strerror}."
            raise BadInput(f"{problem} Any earlier one there still works.") from None
        raise
    _keep_only(folder, {folder / name for name in files})


def _write_one(path: Path, data: bytes) -> None:
    if not (path.is_file() and path.read_bytes() == data):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as part:
            part.write_bytes(data)


def _files_in(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if not path.is_dir()]


def _keep_only(folder: Path, wanted: set[Path]) -> None:
    """Remove the other files of the app's own subfolder, and the folders that are left empty."""
    for path in sorted([folder / FILES, *(folder / FILES).rglob("*")], reverse=True):
        with suppress(OSError):
            if path.is_dir():
                path.rmdir()
            elif path not in wanted:
                path.unlink()
