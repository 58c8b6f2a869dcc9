"""An archive: one memory-mapped file of named arrays, with checksums that detect damage.

The file is a prefix (magic, and the header's length and checksum), a JSON header, then the arrays.
The header has a checksum for each page of each array, so a look-up checks only what it reads.
"""

import json
import mmap
import struct
from collections.abc import Mapping
from contextlib import suppress
from operator import mul
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

Arrays = Mapping[str, NDArray[Any]]
Tables = Mapping[str, "NDArray[Any] | StoredArray"]

PART = ".part"  # the suffix of a file that is being written
_MAGIC = b"oddsmith"
_PREFIX = struct.Struct("<8sQQ")
_PAGE = 1 << 14
_SMALL = 1 << 21  # bytes; such an array is checked once and copied, which makes look-ups quick


class Damaged(Exception):
    """The file is not as it was written."""


class StoredArray:
    """An array in an archive. Reading it raises `Damaged` if a checksum does not match."""

    def __init__(self, file: mmap.mmap, start: int, entry: dict[str, Any]) -> None:
        self._file = file
        self._sums = entry["sums"]
        self._array: NDArray[Any] = np.ndarray(entry["shape"], entry["dtype"], file, start)
        self._bytes = _bytes(self._array)
        self.shape, self.nbytes = self._array.shape, self._array.nbytes
        self._is_checked = np.zeros(len(self._sums), bool)

    def item(self, *index: int) -> Any:
        """Return one number, like `numpy.ndarray.item`."""
        self._check(sum(map(mul, index, self._array.strides)) // _PAGE)
        return self._array.item(*index)

    def __getitem__(self, index: tuple[Any, ...]) -> Any:
        """Return the numbers at arrays of indices, one for each axis. A page is checked once."""
        is_due = np.zeros_like(self._is_checked)
        is_due[sum(map(mul, index, self._array.strides)) // _PAGE] = True
        self._require_whole_file()
        for page in np.flatnonzero(is_due & ~self._is_checked).tolist():
            self._check(page)
        self._is_checked |= is_due
        return self._array[index]

    def view(self) -> NDArray[Any]:
        """Check every page, and return the mapped array without copying it."""
        for page in range(len(self._sums)):
            self._check(page)
        return self._array

    def copy(self) -> NDArray[Any]:
        """Return the whole array, in memory."""
        return self.view().copy()

    def _check(self, page: int) -> None:
        self._require_whole_file()
        if _page_sum(self._bytes, page) != self._sums[page]:
            raise Damaged

    def _require_whole_file(self) -> None:
        # If the file was truncated, reading the mapping past its end would kill the process.
        if self._file.size() < len(self._file):
            raise Damaged


class Archive(NamedTuple):
    """An opened file: the key that it was written under, a label for people, and the arrays."""

    key: str
    label: str
    arrays: Tables


def write(path: Path, key: str, label: str, arrays: Arrays) -> None:
    """Write an archive atomically. There is no `fsync`, since checksums catch a torn write."""
    entries = {}
    size = 0
    contents = [_bytes(array) for array in arrays.values()]
    for (name, array), data in zip(arrays.items(), contents, strict=True):
        sums = [_page_sum(data, page) for page in range(-(-len(data) // _PAGE))]
        entries[name] = {"dtype": array.dtype.str, "shape": array.shape, "at": size, "sums": sums}
        size += _padded(len(data))
    header = json.dumps({"key": key, "label": label, "size": size, "arrays": entries}).encode()
    header = header.ljust(_padded(len(header)))
    for leftover in path.parent.glob(f"{path.stem}.*{PART}"):  # left by a killed writer
        with suppress(OSError):
            leftover.unlink()
    part = path.with_suffix(f".{uuid4().hex}{PART}")
    try:
        with part.open("wb") as file:
            file.write(_PREFIX.pack(_MAGIC, len(header), checksum(header)) + header)
            for data in contents:
                file.write(data)
                file.write(bytes(_padded(len(data)) - len(data)))
        part.replace(path)
    finally:
        part.unlink(missing_ok=True)


def read(path: Path) -> Archive:
    """Return the archive at `path`, or raise `Damaged` or `OSError`."""
    with path.open("rb") as opened:
        try:
            file = mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ)
            magic, length, header_sum = _PREFIX.unpack_from(file)
        except (ValueError, struct.error) as too_short:
            raise Damaged from too_short
    start = _PREFIX.size + length
    text = file[_PREFIX.size : start]
    if magic != _MAGIC or checksum(text) != header_sum:
        raise Damaged
    header = json.loads(text)
    if len(file) != start + header["size"]:
        raise Damaged
    arrays: dict[str, NDArray[Any] | StoredArray] = {}
    for name, entry in header["arrays"].items():
        stored = StoredArray(file, start + entry["at"], entry)
        arrays[name] = stored.copy() if stored.nbytes <= _SMALL else stored
    return Archive(header["key"], header["label"], arrays)


def checksum(data: bytes | memoryview) -> int:
    """Return a 64-bit hash."""
    import xxhash  # imported here, since the phone app lacks it

    return xxhash.xxh3_64_intdigest(data)


def _bytes(array: NDArray[Any]) -> memoryview:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


def _page_sum(data: memoryview, page: int) -> int:
    return checksum(data[page * _PAGE : (page + 1) * _PAGE])


def _padded(size: int) -> int:
    return -(-size // 8) * 8
