"""Readings in the one compact form that every layout is turned into, and a place on disk for them.

Rows are a structured array: `meter` and `time` (int32), then one field for each channel.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Generic, TypeVar

import numpy as np

Key = TypeVar("Key", bound=Hashable)
Item = TypeVar("Item")


def make_rows(meter: np.ndarray, time: np.ndarray, channels: Mapping[str, np.ndarray], dtype: type) -> np.ndarray:
    rows = np.empty(len(meter), [("meter", np.int32), ("time", np.int32), *((name, dtype) for name in channels)])
    for name, values in {"meter": meter, "time": time, **channels}.items():
        rows[name] = values
    return rows


def channels_of(rows: np.ndarray) -> tuple[str, ...]:
    return (rows.dtype.names or ())[2:]


def keep(rows: np.ndarray, kept: np.ndarray) -> np.ndarray:
    return rows if kept.all() else rows.compress(kept)


def stored_rows(file: IO[bytes], offsets: Iterable[int]) -> Iterator[np.ndarray]:
    """The arrays that `store_rows` wrote at these places."""
    for offset in offsets:
        file.seek(offset)
        yield np.load(file)


def store_rows(file: IO[bytes], rows: np.ndarray) -> int:
    offset = file.seek(0, 2)
    np.save(file, rows)
    return offset


def read_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The same items, each made in a second thread while the one before is in use."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(lambda: next(items, None))
        while (item := coming.result()) is not None:
            coming = pool.submit(lambda: next(items, None))
            yield item


class Codebook(dict[Key, int], Generic[Key]):
    """Numbers things in order of appearance. Spellings that clean up alike share a number; None gets -1."""

    def __init__(self, clean: Callable[[Key], Key | None]) -> None:
        self._clean = clean
        self.cleaned: list[Key] = []

    def __missing__(self, raw: Key) -> int:
        key = self._clean(raw)
        if key is not None and key not in self:
            self[key] = len(self.cleaned)
            self.cleaned.append(key)
        return self.setdefault(raw, -1 if key is None else self[key])

    def encode(self, keys: Iterable[Key]) -> np.ndarray:
        return np.fromiter(map(self.__getitem__, keys), np.int32)
