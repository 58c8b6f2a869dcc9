"""Reading and writing users' files of text, TOML and JSON."""

import io
import json
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

from oddsmith.model.errors import BadInput
from oddsmith.model.typed import mapping

MOST_CHARACTERS = 100_000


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
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInput(
            f"This is not valid TOML: {error}. Words need straight quotes, "
            'as in piggyback = "off", and numbers take no commas.'
        ) from None


def parse_json(text: str | bytes) -> Mapping[str, Any]:
    """Return the object that some JSON spells."""
    try:
        return mapping("It", json.loads(text))
    except BadInput:
        raise
    except (ValueError, RecursionError) as error:
        raise BadInput(f"This is not valid JSON: {error}.") from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a file to write, which then takes the place of another in one step."""
    part = path.resolve().with_name(f".{uuid4().hex}.part")
    try:
        yield part
        part.replace(path.resolve())
    finally:
        part.unlink(missing_ok=True)


def read_toml(path: Path, wanted: str) -> dict[str, Any]:
    """Return a file's settings."""
    return parse_toml(read_text(path, wanted))
