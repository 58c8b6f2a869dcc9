"""A table is made many rows at a time. Each row must be what advice says of its position alone."""

import csv
import io
import random

import pytest

from oddsmith import solve
from oddsmith.model.text import ratio, spelt

STREAK = {"busts": 2, "penalty": 100, "floor": -100}
SLICES = [
    ("marbles", {"target": 800}, {}),
    ("marbles", {"target": 800}, {"roll": "1,5,5"}),
    ("marbles", {"target": 800}, {"passed": 200}),
    ("marbles", {"target": 800}, {"score": (300, 900)}),
    ("marbles", {"target": 800, "piggyback": "on-board", "opening": 300}, {"pot": 2000}),
    ("marbles", {"target": 400, "opening": 0, "streak": STREAK}, {"left": 2}),
    ("farkle", {"target": 600, "final_round": "equal-turns"}, {}),
    ("farkle", {"target": 600, "final_round": False}, {"roll": "1,1,5"}),
    ("farkle-simple", {"target": 600, "finish": "exact"}, {"roll": "1,5,5"}),
    ("pig", {"target": 12}, {"roll": "1"}),
]


@pytest.mark.parametrize(("game", "rules", "fields"), SLICES)
def test_rows_agree_with_advice(game, rules, fields):
    best = solve(game, **rules)
    rows = list(best.table(**fields).json_rows())
    for row in random.Random(1).sample(rows, min(len(rows), 60)):
        advice = best.advise(**row["position"])
        assert (row["move"], row["value"], row["error"]) == (*advice[0][:2], advice.error)


@pytest.mark.parametrize(("game", "rules", "fields"), SLICES[1::4])
def test_csv_is_what_the_csv_module_writes(game, rules, fields):
    table, written, expected = solve(game, **rules).table(**fields), io.StringIO(), io.StringIO()
    table.write_csv(written)
    writer = csv.writer(expected, lineterminator="\n")
    writer.writerow([*next(iter(table)).fields, "move", "value"])
    for position, move, value in table:
        writer.writerow([*(spelt(entry, " ") for entry in position.values()), move, value])
    assert written.getvalue() == expected.getvalue()


def csv_rows(table):
    written = io.StringIO()
    table.write_csv(written)
    return list(csv.reader(io.StringIO(written.getvalue())))


@pytest.mark.parametrize("exact", [False, True])
def test_csv_of_rows_that_come_one_at_a_time(exact):
    table = solve("cornhole", exact=exact).table()
    heading, *lines = csv_rows(table)
    assert heading == [*next(iter(table)).fields, "move", "value", *(["exact"] if exact else [])]
    for line, (fields, move, value) in zip(lines, table, strict=True):
        cells = [spelt(entry, " ") for entry in fields.values()]
        assert line == [*cells, move, str(float(value)), *([ratio(value)] if exact else [])]


@pytest.mark.parametrize("players", [1, 2])
@pytest.mark.parametrize("face", ["=1+1", "+a", "-a", '@"a"'])
def test_text_stays_text_in_a_spreadsheet(face, players):
    best = solve("pig", target=4, players=players, faces=["pig", face, "cat", "dog", "elk", "fox"])
    heading, *lines = csv_rows(best.table(roll="2"))
    assert {line[heading.index("roll")] for line in lines} == {f"'{face}"}


def test_negative_scores_stay_numbers_in_a_spreadsheet():
    best = solve("pig", target=4, streak={"busts": 2, "penalty": 2, "floor": -2})
    assert csv_rows(best.table(score=(-2, -1)))[1][0] == "-2 -1"
