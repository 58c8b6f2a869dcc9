"""Named tuples reach a kernel by address, and must look the same to it as they do to Python."""

from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np
import pytest

from oddsmith.kernels.compiling import compiled, helper, version_of
from oddsmith.model.progress import silent


class Part(NamedTuple):
    is_on: bool
    table: np.ndarray
    turn: complex
    small: np.int32


class Whole(NamedTuple):
    parts: tuple[Part, Part]
    plain: tuple[float, np.ndarray]
    last: int


@helper
def worth(part):
    is_on, table, turn, small = part
    return is_on * table[1, 2] + table.shape[0] + turn.imag * small


def total(whole, which):
    share, found = whole.plain
    found[0] = share * worth(whole.parts[which]) + whole.last
    return found[0] + len(found)


def example(dtype=float):
    table = np.arange(12, dtype=dtype).reshape(3, 4)
    parts = Part(True, table, 2j, np.int32(-3)), Part(False, table[1:].copy(), 5j, np.int32(7))
    return Whole(parts, (0.5, np.zeros(4)), 100)


@pytest.fixture(scope="module")
def kernel():
    return compiled(total, (example(), 0), version_of([Path(__file__)]), silent)


@pytest.mark.parametrize(("which", "expected"), [(0, 101.5), (1, 118.5)])
def test_every_kind_of_field_is_read_and_arrays_are_shared(kernel, which, expected):
    whole = example()
    assert kernel(whole, which) == total(example(), which) == expected + 4
    assert whole.plain[1][0] == expected


@pytest.mark.parametrize(
    "wrong", [example(np.float32), example()[:2], example()._replace(plain=(0.5, None)), None]
)
def test_other_types_are_refused(kernel, wrong):
    with pytest.raises(TypeError):
        kernel(wrong, 0)


def test_other_numba_code_is_compiled_as_usual(kernel):
    assert numba.njit(lambda part: max(worth(part), 0.0))(example().parts[1]) == 37
