"""Means over any stretch of many series with gaps, each in constant time."""

from collections.abc import Callable
from copy import copy
from functools import cached_property
from itertools import pairwise

import numpy as np

from datamodules.features.statistics import ratio

Index = int | np.ndarray
BLOCK_VALUES = 2**16


def at_all_times(values_at: Callable[[np.ndarray], np.ndarray], times: int, series: int) -> np.ndarray:
    """`values_at` a column of all the times, given a few at once so that its work stays in the processor's cache."""
    column, rows = np.arange(times)[:, None], BLOCK_VALUES // max(series, 1) + 1
    return np.concatenate([values_at(column[first : first + rows]) for first in range(0, times, rows)])


def _prefix_sums(values: np.ndarray, unknown: np.ndarray | bool = False) -> np.ndarray:
    sums = np.empty((len(values) + 1, *values.shape[1:]), np.float32)
    sums[0], sums[1:] = 0, values
    np.copyto(sums[1:], 0, where=unknown)
    for before, row in pairwise(sums):  # whole rows at once: several times as fast as cumsum along this axis
        row += before
    return sums


class Running:
    """`values` is [times, series, ...]. A stretch runs from `start` to before `stop`, cut to the times there are.

    A bound is a number, a column [n, 1] of times shared by all series, or a row with a time for each series.
    """

    def __init__(self, values: np.ndarray) -> None:
        self._unknown = np.isnan(values)
        self.sums = _prefix_sums(values, self._unknown)

    @cached_property
    def counts(self) -> np.ndarray:
        return _prefix_sums(~self._unknown)

    def of_columns(self, series: np.ndarray) -> "Running":
        chosen = copy(self)
        chosen.sums, chosen.counts = self.sums.take(series, axis=1), self.counts.take(series, axis=1)
        return chosen

    @staticmethod
    def _at(prefix: np.ndarray, index: Index) -> np.ndarray:
        if np.ndim(index) == 1:
            times, series = prefix.shape[:2]
            places = np.minimum(np.maximum(index, 0), times - 1) * series + np.arange(series)
            return prefix.reshape(times * series, *prefix.shape[2:]).take(places, axis=0)
        return prefix.take(np.ravel(index) if np.ndim(index) else index, axis=0, mode="clip")

    def count(self, start: Index, stop: Index) -> np.ndarray:
        return self._at(self.counts, stop) - self._at(self.counts, start)

    def sum(self, start: Index, stop: Index) -> np.ndarray:
        return self._at(self.sums, stop) - self._at(self.sums, start)

    def mean(self, start: Index, stop: Index) -> np.ndarray:
        return ratio(self.sum(start, stop), self.count(start, stop))

    def step(self, at: Index, width: int) -> np.ndarray:
        """The mean of the `width` times from `at` on, less that of the `width` before."""
        return self.mean(at, at + width) - self.mean(at - width, at)
