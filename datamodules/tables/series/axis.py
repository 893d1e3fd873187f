"""The regular calendar that the readings lie on, and each time's place in it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from datamodules.errors import InputError
from datamodules.tables.series.clock_changes import change_nights, second_passes
from datamodules.tables.series.scan import Scan
from datamodules.tables.values.dates import DAY, Moments

INTERVALS = (60, 30, 15, 10, 5)


@dataclass(frozen=True)
class TimeAxis:
    """The periods of the readings as the files hold them. Intervals cover whole days."""

    start: np.datetime64  # in minutes, days or months
    count: int
    step: int = 1  # in the unit of `start`
    ends: bool = False  # the files name intervals by their end
    skipped: tuple[int, ...] = ()  # intervals that never were, because the clocks went forward
    long_nights: tuple[int, ...] = ()  # midnights after which the clocks may have gone back

    @property
    def unit(self) -> str:
        return np.datetime_data(self.start.dtype)[0]

    @property
    def times(self) -> np.ndarray:
        return self.start + self.step * np.arange(self.count)

    @property
    def interval(self) -> str:
        return {"m": f"{self.step} minutes", "D": "1 day", "M": "1 month"}[self.unit]


@dataclass(frozen=True)
class Placement:
    """By stamp."""

    column: np.ndarray  # -1: not used. From `count + 1` on: the second pass through a repeated hour
    distance: np.ndarray | None  # seconds between a dial's reading and the boundary that it stands for


def _spacing(scan: Scan, moments: Moments, where: str) -> str:
    """Minutes, days or months, from how soon a meter's next reading comes."""
    used = ~np.isnat(moments.local)
    if moments.whole_month[used].all():
        return "M"
    meter, stamp = np.concatenate(scan.sample, axis=1)[:2].astype(int)
    if scan.clock.declared:
        meter, stamp = np.zeros(len(used), int), np.arange(len(used))
    meter, seconds = meter[used[stamp]], moments.local[stamp[used[stamp]]].astype(np.int64)
    order = np.lexsort((seconds, meter))
    waits = np.diff(seconds[order])[np.diff(meter[order]) == 0]
    waits = waits[waits > 0] / DAY
    if not len(waits):
        return "M" if scan.clock.months else "m" if (moments.local[used].astype(np.int64) % DAY).any() else "D"
    usual = float(np.quantile(waits, 0.25, method="lower"))
    regular = len(waits) >= 10 and waits.min() > 0.9 * usual
    if usual < 4 / 1440 or (regular and (1.5 / 24 < usual < 0.75 or 1.5 < usual < 20)):
        raise InputError(
            f"{where}: readings come every {pd.Timedelta(days=usual).round('s')}. They must come every 5, 10, 15, 30 "
            "or 60 minutes, daily or monthly; sum them to one of those."
        )
    return "m" if usual < 0.75 else "M" if np.median(waits) >= 20 else "D"


def _step(minutes: np.ndarray, weights: np.ndarray, where: str) -> int:
    """The longest interval that holds all but a few stray times."""
    regular = minutes % INTERVALS[-1] == 0
    distinct = np.unique(minutes[regular])
    strays = min(0.05 * len(distinct), 20)
    step = next(step for step in INTERVALS if np.count_nonzero(distinct % step) <= strays)
    between = len(distinct) > 10 and np.diff(distinct).min() > step and np.diff(distinct).min() < 90
    if weights[regular].sum() < 0.9 * weights.sum() or between:
        raise InputError(
            f"{where}: the times do not fall on every 5, 10, 15, 30 or 60 minutes from the full hour. "
            "Round them to the starts of their intervals."
        )
    return step


def _intervals(scan: Scan, moments: Moments, used: np.ndarray, ends: bool, where: str) -> tuple[TimeAxis, np.ndarray]:
    minutes = (moments.local[used].astype(np.int64) + 30) // 60
    step = _step(minutes, scan.weights[used], where)
    on_time = minutes % step == 0
    scan.notes["readings between two intervals, dropped"] += int(scan.weights[used[~on_time]].sum())
    second = second_passes(minutes, moments.utc_offset[used])
    minutes = minutes - step * ends
    first, last = minutes[on_time].min() // 1440, (minutes[on_time].max() - step * scan.cumulative) // 1440
    per_day = 1440 // step
    axis = TimeAxis(np.datetime64(int(first) * 1440, "m"), int(last - first + 1) * per_day, step, ends)
    column = np.where(on_time, (minutes - first * 1440) // step, -1)

    forward, back = change_nights(int(first), int(last), scan.options.timezone)
    present, skipped = np.bincount(column[on_time], minlength=axis.count) > 0, []
    for day in forward:
        empty = day * per_day + np.flatnonzero(~present[day * per_day :][: 5 * 60 // step])
        if len(empty) == 60 // step == empty[-1] - empty[0] + 1:
            skipped += empty.tolist()
    unmarked = np.isnan(moments.utc_offset[used]).any() and not scan.cumulative
    nights = tuple(day * per_day for day in back) if unmarked else ()
    column = np.where(second & on_time, -1 if scan.cumulative else column + axis.count + 1, column)
    return replace(axis, skipped=() if scan.cumulative else tuple(skipped), long_nights=nights), column


def make_axis(scan: Scan, moments: Moments, where: str) -> tuple[TimeAxis, Placement]:
    used = np.flatnonzero(~np.isnat(moments.local))
    if not len(used):
        raise InputError(f"{where} holds no readings: no row has a customer, a time and a number.")
    unit, local, distance = _spacing(scan, moments, where), moments.local[used], None
    stamps = scan.options.choose("stamps", "end" if scan.clock.ends or moments.midnight_ends else None)
    ends = stamps == "end" and scan.clock.ends is not False and not scan.cumulative
    if unit == "m":
        axis, columns = _intervals(scan, moments, used, ends, where)
    else:
        kind = f"datetime64[{unit}]"
        if scan.cumulative and ((unit == "M" and scan.clock.months) or moments.whole_month[used].all()):
            periods = local.astype(kind) + (scan.options.stamps != "start")  # a month's dial is read when it is over
        elif scan.cumulative:
            floor = local.astype(kind)
            periods = floor + (local - floor >= np.timedelta64(15 * DAY if unit == "M" else DAY // 2, "s"))
            distance = np.zeros(len(moments.local), np.int64)
            distance[used] = np.abs((local - periods).astype(np.int64))
            periods += unit == "D" and scan.options.stamps == "end"
        else:
            periods = (local - np.timedelta64(int(ends), "s")).astype(kind)
        columns = (periods - periods.min()).astype(np.int64)
        axis = TimeAxis(periods.min(), int(columns.max()) + 1 - scan.cumulative)
    if axis.count < 1:
        raise InputError(f"{where} holds one reading of each dial, and energy is the difference of two. Add another.")
    column = np.full(len(moments.local), -1, np.int32)
    column[used] = columns
    return axis, Placement(column, distance if distance is not None and distance.any() else None)
