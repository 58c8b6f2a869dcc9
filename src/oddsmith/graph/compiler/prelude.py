"""Python's built-ins, written out in the constructs that the compiler knows.

These are compiled and never run. Where Python would raise, so do they: any exception hands the
position back to the interpreter.
"""

from typing import Any


def total(entries: list[int]) -> int:
    found = 0
    for entry in entries:
        found += entry
    return found


def least(entries: list[int]) -> int:
    found = entries[0]
    for entry in entries:
        found = min(found, entry)
    return found


def greatest(entries: list[int]) -> int:
    found = entries[0]
    for entry in entries:
        found = max(found, entry)
    return found


def count(entries: list[Any], wanted: Any) -> int:
    found = 0
    for entry in entries:
        found += entry == wanted
    return found


def any_true(entries: list[int]) -> bool:
    return count(entries, 0) < len(entries)


def all_true(entries: list[int]) -> bool:
    return count(entries, 0) == 0


def index(entries: list[Any], wanted: Any) -> int:
    place = 0
    while entries[place] != wanted:
        place += 1
    return place


def get(keys: list[int], values: list[Any], key: int, default: Any) -> Any:
    return values[index(keys, key)] if key in keys else default


def equal(first: list[Any], second: list[Any]) -> bool:
    place = 0
    while place < min(len(first), len(second)) and first[place] == second[place]:
        place += 1
    return place == len(first) == len(second)


def place_in(entries: list[Any], end: int) -> int:
    return max(end + len(entries), 0) if end < 0 else min(end, len(entries))


def part(entries: list[Any], start: int, stop: int, step: int) -> Any:
    assert step > 0
    return [
        entries[place] for place in range(place_in(entries, start), place_in(entries, stop), step)
    ]


def replace(entries: list[Any], start: int, stop: int, step: int, given: list[Any]) -> None:
    start = place_in(entries, start)
    stop = place_in(entries, stop)
    copied = copy(given)
    if step == 1 and len(given) != stop - start:
        rest = part(entries, max(start, stop), len(entries), 1)
        while len(entries) > start:
            del entries[-1]
        extend(entries, copied)
        extend(entries, rest)
    else:
        assert step > 0
        assert len(given) == max(stop - start + step - 1, 0) // step
        for place, entry in enumerate(copied):
            entries[start + place * step] = entry


def insert(entries: list[Any], place: int, entry: Any) -> None:
    replace(entries, place, place, 1, [entry])


def reverse(entries: list[Any]) -> None:
    replace(entries, 0, len(entries), 1, backwards(entries))


def clear(entries: list[Any]) -> None:
    while entries:
        del entries[-1]


def copy(entries: list[Any]) -> Any:
    return [entry for entry in entries]  # noqa: C416


def has_column(rows: list[Any], place: int) -> bool:
    return len(rows) > 0 and all(place < len(row) for row in rows)


def column(rows: list[Any], place: int) -> Any:
    return tuple([row[place] for row in rows])


def look_up(places: list[int], choices: list[int]) -> None:
    for at, place in enumerate(places):
        places[at] = choices[place]


def members(bits: int, choices: list[Any]) -> Any:
    found = choices[:0]
    while bits:
        found.append(choices[((bits & -bits) - 1).bit_count()])
        bits &= bits - 1
    return found


def bit(number: int, first: int, count: int) -> int:
    return 1 << number - first if 0 <= number - first < count else 0


def joined(first: list[Any], second: list[Any]) -> Any:
    found = copy(first)
    extend(found, second)
    return found


def extend(entries: list[Any], more: list[Any]) -> None:
    for place in range(len(more)):  # which may be the same list
        entries.append(more[place])


def backwards(entries: list[Any]) -> Any:
    return [entry for entry in reversed(entries)]  # noqa: C416


def repeated(entries: list[Any], times: int) -> Any:
    return [entry for _ in range(times) for entry in entries]


def span(start: int, stop: int, step: int) -> Any:
    return [number for number in range(start, stop, step)]  # noqa: C416


def sort(entries: list[int]) -> None:
    for unsorted in range(1, len(entries)):
        place = unsorted
        entry = entries[unsorted]
        while place and entries[place - 1] > entry:
            entries[place] = entries[place - 1]
            place -= 1
        entries[place] = entry


def in_order(entries: list[int], *, reverse: bool = False) -> Any:
    found = copy(entries)
    sort(found)
    return backwards(found) if reverse else found


def rotate(entries: list[int]) -> None:
    first = entries[0]
    for place in range(1, len(entries)):
        entries[place - 1] = entries[place]
    entries[-1] = first


def pop(entries: list[Any], place: int = -1) -> Any:
    found = entries[place]
    for later in range(place % len(entries) + 1, len(entries)):
        entries[later - 1] = entries[later]
    del entries[-1]
    return found


def remove(entries: list[Any], unwanted: Any) -> None:
    pop(entries, index(entries, unwanted))


def power(base: int, exponent: int) -> int:
    assert exponent >= 0  # or Python gives a float
    found = 1
    for _ in range(exponent):
        found *= base
    return found


def gcd(first: int, second: int) -> int:
    while second:
        first, second = second, first % second
    return abs(first)


def divide(number: int, by: int) -> tuple[int, int]:
    return number // by, number % by
