import numpy as np
import pytest

from oddsmith.graph.large.stored import Packing, Stored, Unsuited

ROWS = [[0, -3, 7], [0, 4, 7], [0, 1, 9]]


def test_rows_come_back_from_their_keys():
    packing = Packing.of(ROWS)
    assert packing.bits.tolist() == [0, 3, 2]
    assert packing.unpack(packing.pack(ROWS)).tolist() == ROWS


@pytest.mark.parametrize("row", [[1, 0, 7], [0, -4, 7], [0, 5, 7], [0, 2**63 - 1, -(2**63)]])
def test_a_row_that_does_not_fit_has_no_key(row):
    assert Packing.of(ROWS).pack([row]).tolist() == [-1]


def test_a_wider_packing_fits_the_old_rows_in_the_same_order():
    wider = Packing.of(ROWS).widened([[2, -9, 7]])
    assert wider.pack([[2, -9, 7]])[0] >= 0
    assert (np.diff(wider.pack(ROWS)) > 0).all()
    with pytest.raises(Unsuited, match="63 bits"):
        wider.widened([[2**60, 0, 0]])


def test_only_stored_rows_are_found():
    packing = Packing.of(ROWS)
    stored = Stored.of(packing, packing.pack(ROWS), np.zeros(3), [0.0])
    rows = [ROWS[2], [0, 0, 7], [0, 4, 10], [5, 5, 5]]
    assert list(map(stored.index, rows)) == [2, None, None, None]
