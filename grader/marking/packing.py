"""Holding something for each student of a large class in little memory."""

import pickle
import zlib
from collections.abc import Iterable, Iterator, Sequence
from os import SEEK_END
from typing import IO, Generic, TypeVar, overload

Item = TypeVar("Item")


class Packed(Generic[Item]):
    """A compressed copy."""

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


class Spool(Generic[Item]):
    """Lists by name, whose items wait in a file that the caller opened for them."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.offsets: dict[str, list[int]] = {}

    def add(self, name: str, item: Item) -> None:
        self.offsets.setdefault(name, []).append(self._file.seek(0, SEEK_END))
        pickle.dump(item, self._file)

    def __getitem__(self, name: str) -> list[Item]:
        return list(map(self._read, self.offsets.get(name, ())))

    def _read(self, offset: int) -> Item:
        self._file.seek(offset)
        item: Item = pickle.load(self._file)
        return item
