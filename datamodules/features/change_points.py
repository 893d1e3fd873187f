"""When a series changed most."""

import numpy as np

from datamodules.features.running import Running
from datamodules.features.statistics import ratio


def best_time(evidence: np.ndarray) -> np.ndarray:
    """[times, series] → the time of each series' largest known value."""
    return np.where(np.isnan(evidence), -np.inf, evidence).argmax(0)


def lasting_drops(
    series: Running, times: np.ndarray, baseline: int, fewest: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """[times, series]: the mean of the `baseline` times before each, less that of all since; and its relative variance.

    `times` is a column. NaN where there are fewer values before, or since, than `fewest`.
    """
    end = len(series.sums) - 1
    before, since = series.count(times - baseline, times), series.count(times, end)
    drop = ratio(series.sum(times - baseline, times), before) - ratio(series.sum(times, end), since)
    drop[(before < fewest[0]) | (since < fewest[1])] = np.nan
    return drop, 1 / (since + 1e-3) + 1 / (before + 1e-3)
