"""Reading exported tables, a part at a time as they are needed."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from numpy.typing import NDArray

from oddsmith.phone.packing import unpacked
from oddsmith.store.archive import Arrays

Found = TypeVar("Found")

_MOST_KEPT = 60e6  # bytes, besides those of the latest part


class Parts:
    """The parts that were used last, unpacked. A `fetch` that fails is tried again next time."""

    def __init__(self, fetch: Callable[[str], bytes]) -> None:
        self._fetch = fetch
        self._kept = dict[str, Arrays]()

    def arrays(self, part: str) -> Arrays:
        """Return the arrays of a part by name."""
        arrays = self._kept.pop(part, None)
        if arrays is None:
            while self._size() > _MOST_KEPT:
                del self._kept[next(iter(self._kept))]
            arrays = unpacked(self._fetch(part))
        self._kept[part] = arrays
        return arrays

    def _size(self) -> int:
        return sum(array.nbytes for arrays in self._kept.values() for array in arrays.values())


class ShippedTables(Mapping[str, NDArray[Any]]):
    """The arrays of one solution, each fetched when it is read. It takes the place of `Cached`."""

    def __init__(self, names: Mapping[str, str], parts: Parts) -> None:
        self._names = names
        self._parts = parts

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._parts.arrays(self._names[name])[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def look_up(self, read: Callable[[Arrays], Found]) -> Found:
        """Return what `read` finds in the tables."""
        return read(self)
