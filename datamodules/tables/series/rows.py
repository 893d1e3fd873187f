"""Readings in the one compact form that every layout is turned into, and a place on disk for them.

Rows are a structured array: `meter` and `time` (int32), then one field for each channel.
"""

from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Generic, TypeVar

import numpy as np

from datamodules.tables.model import REGISTERS, TARIFF_PERIODS

IMPORTS = REGISTERS[: len(TARIFF_PERIODS)]
VERSION = "version"  # a field that orders two rows of one reading

Key = TypeVar("Key", bound=Hashable)
Item = TypeVar("Item")
Chunk = tuple[int, np.ndarray]  # rows, with the number of the sheet that they come from
Stored = list[tuple[int, int]]  # for each chunk, that number and its offset in a file


def make_rows(meter: np.ndarray, time: np.ndarray, channels: Mapping[str, np.ndarray], dtype: type) -> np.ndarray:
    rows = np.empty(len(meter), [("meter", np.int32), ("time", np.int32), *((name, dtype) for name in channels)])
    for name, values in {"meter": meter, "time": time, **channels}.items():
        rows[name] = values
    return rows


def channels_of(rows: np.ndarray) -> tuple[str, ...]:
    return (rows.dtype.names or ())[2:]


def keep(rows: np.ndarray, kept: np.ndarray) -> np.ndarray:
    return rows if kept.all() else rows.compress(kept)


def used_kwh(rows: np.ndarray) -> np.ndarray:
    """Each row's energy: its `kwh`, or else the sum of its tariff periods. A negative reading has none."""
    by_rate = sum((np.fmax(rows[name], 0) for name in IMPORTS if name in channels_of(rows)), np.zeros(len(rows)))
    return np.where(rows["kwh"] >= 0, rows["kwh"], by_rate) if "kwh" in channels_of(rows) else by_rate


def store_rows(file: IO[bytes], rows: np.ndarray) -> int:
    offset = file.seek(0, 2)
    np.save(file, rows)
    return offset


def stored_rows(file: IO[bytes], stored: Stored) -> Iterator[Chunk]:
    for sheet, offset in stored:
        file.seek(offset)
        yield sheet, np.load(file)


def read_ahead(items: Iterator[Item]) -> Generator[Item, None, None]:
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
