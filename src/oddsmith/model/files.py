"""Reading and writing users' files of text, TOML and JSON."""

import io
import json
import os
import re
import time
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, NamedTuple
from uuid import uuid4

from oddsmith.model.errors import BadInput
from oddsmith.model.toml_hints import explained
from oddsmith.model.typed import decimal, mapping

MOST_CHARACTERS = 100_000

_PART = ".{}.part"
_ABANDONED = 600  # seconds after which a temporary file counts as abandoned


class PythonFile(NamedTuple):
    """A reference such as `C:/mine.py:chase:15`."""

    file: str
    parts: list[str]  # what follows it, between colons

    @property
    def path(self) -> Path:
        """The file, with any `~` expanded."""
        return Path(os.path.expanduser(self.file))  # noqa: PTH111 (the method can raise)


def python_file(text: str) -> PythonFile | None:
    """Return the Python file that some text names, if any. Its path may have colons of its own."""
    found = re.fullmatch(r"(.*\.py)((?::[^:\\]*)*)", text, re.IGNORECASE)
    return PythonFile(found[1], found[2].split(":")[1:]) if found else None


def read_text(path: Path, wanted: str, most: int = MOST_CHARACTERS) -> str:
    """Return a file's text. `wanted` says what to give if there is no such file."""
    try:
        with path.open("rb") as file:
            return text_of(file.read(4 * most + 4), most)
    except OSError as error:
        raise BadInput(f"{error.strerror}. Give {wanted}.") from None


def text_of(data: bytes, most: int = MOST_CHARACTERS) -> str:
    """Return the text of a file's bytes."""
    try:
        text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read(most + 1)
    except UnicodeError:
        raise BadInput("This is not UTF-8 text. Save it again as UTF-8.") from None
    if len(text) > most:
        raise BadInput(f"This file may hold at most {most:,} characters.")
    return text


def parse_toml(text: str) -> dict[str, Any]:
    """Return the settings in a file's text."""
    try:
        return tomllib.loads(text, parse_float=decimal)
    except tomllib.TOMLDecodeError as error:
        raise BadInput(explained(str(error), text)) from None
    except (ValueError, RecursionError) as error:
        raise BadInput(f"This is not valid TOML: {error}.") from None


def parse_json(text: str | bytes) -> Mapping[str, Any]:
    """Return the object that some JSON spells."""
    try:
        return mapping("It", json.loads(text, parse_float=decimal))
    except BadInput:
        raise
    except (ValueError, RecursionError) as error:
        raise BadInput(f"This is not valid JSON: {error}.") from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write to, which then replaces `path` atomically."""
    part = path.resolve().with_name(_PART.format(uuid4().hex))
    _remove_abandoned_parts(part.parent)
    try:
        yield part
        part.replace(path.resolve())
    finally:
        part.unlink(missing_ok=True)


def require_page(file: Path) -> None:
    """Refuse a path at which no HTML file can be written."""
    if file.suffix.lower() not in (".html", ".htm") or file.is_dir():
        name = f"{file.stem or 'page'}.html"
        raise BadInput(f"This is written as an HTML file. Give a name such as {name}.")
    try:
        TemporaryFile(dir=file.resolve().parent).close()
    except OSError as error:
        raise BadInput(f"{file} cannot be written: {error.strerror}.") from None


def _remove_abandoned_parts(folder: Path) -> None:
    """Remove what `replacing` left in a folder when its process was killed."""
    for part in folder.glob(_PART.format("[0-9a-f]" * 32)):
        with suppress(OSError):
            if time.time() - part.stat().st_mtime > _ABANDONED:
                part.unlink()


def read_toml(path: Path, wanted: str) -> dict[str, Any]:
    """Return a file's settings."""
    return parse_toml(read_text(path, wanted))
