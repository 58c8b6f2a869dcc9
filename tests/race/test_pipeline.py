import pytest

from oddsmith.kernels.pipeline import pipeline


def test_each_task_follows_its_row_and_column():
    order = []
    assert list(pipeline(lambda *cell: order.append(cell), 30, 5, threads=3)) == list(range(30))
    assert len(order) == 150
    for place, (row, column) in enumerate(order):
        needs = {(row - 1, column), (row, column - 1), (row - 3, 4)}
        assert {cell for cell in needs if min(cell) >= 0} <= set(order[:place])


def test_a_failure_stops_the_rest():
    rows = set()

    def task(row, column):
        rows.add(row)
        if (row, column) == (2, 1):
            raise MemoryError

    with pytest.raises(MemoryError):
        list(pipeline(task, 1000, 4, threads=2))
    assert max(rows) <= 3
