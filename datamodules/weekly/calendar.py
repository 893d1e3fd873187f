"""Half-hourly series as whole weeks, Monday first."""

from dataclasses import replace

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from datamodules.tables.model import SLOTS_PER_DAY, Series

SLOTS_PER_WEEK = 7 * SLOTS_PER_DAY
HALF_HOUR = np.timedelta64(30, "m")


def week_periods(series: Series) -> pd.PeriodIndex:
    return pd.period_range(series.times[0], series.times[-1], freq="W-SUN")


def whole_weeks(series: Series) -> Series:
    """The series, padded with gaps to start on a Monday and end on a Sunday."""
    periods = week_periods(series)
    times = np.datetime64(periods[0].start_time, "m") + HALF_HOUR * np.arange(len(periods) * SLOTS_PER_WEEK)
    if len(times) == len(series.times):
        return series
    before = int((series.times[0] - times[0]) // HALF_HOUR)
    padding = ((0, 0), (before, len(times) - len(series.times) - before), (0, 0))
    return replace(series, times=times, values=np.pad(series.values, padding, constant_values=np.nan))


def as_weeks(series: Series) -> np.ndarray:
    """[customers, weeks, 7, 48]."""
    return whole_weeks(series).values.reshape(len(series.ids), -1, 7, SLOTS_PER_DAY)


def is_hourly(weeks: np.ndarray) -> np.ndarray:
    """[..., 7, 48] → [...]: whether each hour's energy was shared evenly between its half hours."""
    return ~(np.abs(weeks[..., ::2] - weeks[..., 1::2]) > 0).any((-2, -1))


def make_hourly(weeks: np.ndarray, chosen: np.ndarray) -> None:
    """The `chosen` weeks, in place, as an hourly meter would report them."""
    weeks[chosen] = ((weeks[chosen][..., ::2] + weeks[chosen][..., 1::2]) / 2).repeat(2, axis=-1)


def fill_gaps(weeks: Tensor) -> Tensor:
    """[..., 7, 48]: a gap takes the mean of its half hour on the week's other days, or else the week's mean."""
    gappy = weeks.sum((-2, -1)).isnan()
    holes = weeks[gappy]
    usual = holes.nanmean(-2, keepdim=True)
    usual = torch.where(usual.isnan(), holes.nanmean((-2, -1), keepdim=True), usual)
    return weeks.index_put((gappy,), torch.where(holes.isnan(), usual, holes))
