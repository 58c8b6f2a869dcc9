"""Named arrays as few bytes.

Solved values change smoothly with the scores. So they are rounded to whole steps, and differenced
along whichever axes make them smaller. Their bytes are then grouped by significance, and deflated.
"""

import json
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddsmith.store.archive import Arrays

Whole = NDArray[np.int64]

_STEP = 2.0**-34  # so fine that ties and bounds stay as they were proven
_ROUGH_STEP = 2.0**-20
_SMALL = 4096  # numbers; such an array is kept as it is
_SAMPLED = 13  # one in so many numbers shows how well an array will pack


def roughly(array: NDArray[Any]) -> NDArray[Any]:
    """Return values to about a millionth, to pack smaller. A `uint32` is a chance times 2**32."""
    if array.dtype == np.uint32:
        return np.asarray(array & np.uint32(0xFFFFF000))
    return np.asarray(np.rint(array / _ROUGH_STEP) * _ROUGH_STEP)


def packed(arrays: Arrays) -> bytes:
    """Return arrays as bytes. Floats may be off by 3e-11."""
    entries = {}
    contents = []
    for name, array in arrays.items():
        entry: dict[str, Any] = {"dtype": array.dtype.str, "shape": array.shape}
        whole = _in_steps(array)
        if whole is None:
            content = array.tobytes()
        else:
            common = int(np.gcd.reduce(whole, axis=None)) or 1
            differences, axes = _differenced(whole // common)
            content = _by_rank(differences)
            entry |= {"axes": axes, "step": common * (_STEP if array.dtype.kind == "f" else 1)}
        entries[name] = entry | {"bytes": len(content)}
        contents.append(content)
    return zlib.compress(json.dumps(entries).encode() + b"\n" + b"".join(contents))


def unpacked(data: bytes) -> dict[str, NDArray[Any]]:
    """Return the arrays that were packed."""
    data = zlib.decompress(data)
    start = data.index(b"\n") + 1
    arrays = {}
    for name, entry in json.loads(data[:start]).items():
        content = np.frombuffer(data, np.uint8, entry["bytes"], start)
        start += entry["bytes"]
        if "axes" not in entry:
            arrays[name] = content.copy().view(entry["dtype"]).reshape(entry["shape"])
            continue
        whole = _from_ranks(content, entry["shape"])
        for axis in entry["axes"]:
            np.cumsum(whole, axis, out=whole)
        arrays[name] = whole.astype(entry["dtype"], copy=False)
        arrays[name] *= entry["step"]
    return arrays


def _in_steps(array: NDArray[Any]) -> Whole | None:
    """Return an array as whole numbers, unless it is best left as it is."""
    if array.size <= _SMALL:
        return None
    if array.dtype.kind in "iu":
        return array.astype(np.int64)
    if array.dtype.kind == "f" and np.all(np.abs(array) < _STEP * 2**53):
        return np.asarray(np.rint(array / _STEP), np.int64)
    return None


def _differenced(whole: Whole) -> tuple[Whole, list[int]]:
    """Return the smallest differences that are found, and the axes that they were taken along."""

    def bits(numbers: Whole) -> float:
        return float(np.log2(1.0 + np.abs(numbers.ravel()[::_SAMPLED])).sum())

    axes = list[int]()
    while True:
        tried = [bits(np.diff(whole, axis=axis, prepend=0)) for axis in range(whole.ndim)]
        if min(tried) >= bits(whole):
            return whole, axes
        axes.append(tried.index(min(tried)))
        whole = np.diff(whole, axis=axes[-1], prepend=0)


def _by_rank(whole: Whole) -> bytes:
    """Return every number's lowest byte, then the next, and so on. The sign is the lowest bit."""
    folded = (whole << 1 ^ whole >> 63).ravel().astype("<u8")
    ranks = -(-int(folded.max()).bit_length() // 8)
    return folded.view(np.uint8).reshape(-1, 8)[:, :ranks].T.tobytes()


def _from_ranks(content: NDArray[np.uint8], shape: list[int]) -> Whole:
    whole = np.zeros(shape, np.int64)
    for rank, row in enumerate(content.reshape(-1, whole.size)):
        whole.view(np.uint8).reshape(-1, 8)[:, rank] = row
    signs = -(whole & 1)
    whole >>= 1
    whole ^= signs
    return whole
