"""Holding something for each student of a large class in little memory."""

import pickle
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Generic, TypeVar, overload

Item = TypeVar("Item")


class Packed(Generic[Item]):
    """A compressed copy, which takes about a tenth of the room."""

    __slots__ = ("_bytes",)

    def __init__(self, item: Item) -> None:
        self._bytes = zlib.compress(pickle.dumps(item), level=1)

    def unpack(self) -> Item:
        item: Item = pickle.loads(zlib.decompress(self._bytes))
        return item


class PackedList(Sequence[Item]):
    """Reads as a list, and unpacks an item each time that it is asked for."""

    def __init__(self, items: Iterable[Packed[Item]] = ()) -> None:
        self._items = list(items)

    def append(self, item: Item) -> None:
        self._items.append(Packed(item))

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[Item]:
        return map(Packed.unpack, self._items)

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> "PackedList[Item]": ...
    def __getitem__(self, index: int | slice) -> "Item | PackedList[Item]":
        return PackedList(self._items[index]) if isinstance(index, slice) else self._items[index].unpack()
