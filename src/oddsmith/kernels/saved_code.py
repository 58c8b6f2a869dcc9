"""Where compiled code is saved: beside its source, like bytecode, or else in the cache."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from oddsmith.store import archive, cache


def places_for(source: Path, *names: str) -> list[Path]:
    """Return the files that may hold some code. The second serves where the first is read-only."""
    file = cache.key_of(source.name, *names) + cache.KERNEL
    return [source.parent / "__pycache__" / file, cache.folder() / file]


def read(places: Iterable[Path], key: str) -> bytes:
    """Return the first code that is whole and was saved under `key`, or no bytes."""
    for place in places:
        with suppress(OSError, archive.Damaged):
            stored = archive.read(place)
            if stored.key == key:
                return stored.arrays["code"].copy().tobytes()
    return b""


def write(places: Iterable[Path], key: str, label: str, code: bytes) -> None:
    """Save some code in the first place that can be written."""
    for place in places:
        with suppress(OSError):
            place.parent.mkdir(parents=True, exist_ok=True)
            archive.write(place, key, label, {"code": np.frombuffer(code, np.uint8)})
            return
