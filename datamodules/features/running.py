"""Means over any stretch of many series with gaps, each in constant time."""

from copy import copy

import numpy as np

from datamodules.features.statistics import ratio

Index = int | np.ndarray


def _prefix_sums(values: np.ndarray) -> np.ndarray:
    sums = np.zeros((len(values) + 1, *values.shape[1:]), np.float32)
    for time, row in enumerate(values):  # whole rows at once: several times as fast as cumsum along this axis
        np.add(sums[time], row, out=sums[time + 1])
    return sums


class Running:
    """`values` is [times, series, ...]. A stretch runs from `start` to before `stop`, cut to the times there are.

    A bound is a number, a column [n, 1] of times shared by all series, or a row with a time for each series.
    """

    def __init__(self, values: np.ndarray) -> None:
        known = ~np.isnan(values)
        self.sums, self.counts = _prefix_sums(np.where(known, values, 0)), _prefix_sums(known)

    def of_columns(self, series: np.ndarray) -> "Running":
        chosen = copy(self)
        chosen.sums, chosen.counts = self.sums[:, series], self.counts[:, series]
        return chosen

    @staticmethod
    def _at(prefix: np.ndarray, index: Index) -> np.ndarray:
        index = np.clip(index, 0, len(prefix) - 1)
        if index.ndim == 1:
            return prefix[index, np.arange(len(index))]
        return prefix[index[:, 0] if index.ndim == 2 else index]

    def count(self, start: Index, stop: Index) -> np.ndarray:
        return self._at(self.counts, stop) - self._at(self.counts, start)

    def sum(self, start: Index, stop: Index) -> np.ndarray:
        return self._at(self.sums, stop) - self._at(self.sums, start)

    def mean(self, start: Index, stop: Index) -> np.ndarray:
        return ratio(self.sum(start, stop), self.count(start, stop))

    def step(self, at: Index, width: int) -> np.ndarray:
        """The mean of the `width` times from `at` on, less that of the `width` before."""
        return self.mean(at, at + width) - self.mean(at - width, at)
