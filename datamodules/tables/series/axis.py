"""The regular run of periods that the readings lie on, and each time's place in it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from datamodules.errors import InputError
from datamodules.tables.notes import listed
from datamodules.tables.options import option
from datamodules.tables.series.bills import are_irregular, days_covered
from datamodules.tables.series.clock_changes import change_nights, second_passes
from datamodules.tables.series.scan import Scan
from datamodules.tables.series.stamps import read_beside
from datamodules.tables.values.dates import DAY
from datamodules.tables.values.moments import Moments

INTERVALS = (60, 30, 20, 15, 12, 10, 6, 5, 4, 3, 2, 1)  # minutes


@dataclass(frozen=True)
class TimeAxis:
    """The periods of the readings as the files hold them. Intervals cover whole days."""

    start: np.datetime64  # in minutes, days or months
    count: int
    step: int = 1  # in the unit of `start`
    ends: bool = False  # the files name periods by their end
    skipped: tuple[int, ...] = ()  # intervals that never were, because the clocks went forward
    long_nights: tuple[int, ...] = ()  # midnights after which the clocks may have gone back
    bill_days: int = 0  # the usual length of a bill, where the readings are bills that lie on an axis of days

    @property
    def unit(self) -> str:
        return np.datetime_data(self.start.dtype)[0]

    @property
    def finest_unit(self) -> str:
        """A bill says nothing about its single days."""
        return "M" if self.bill_days else self.unit

    @property
    def times(self) -> np.ndarray:
        return self.start + self.step * np.arange(self.count)

    @property
    def interval(self) -> str:
        minutes = "1 minute" if self.step == 1 else f"{self.step} minutes"
        return "1 bill" if self.bill_days else {"m": minutes, "D": "1 day", "M": "1 month"}[self.unit]

    @property
    def hours(self) -> float:
        """Of an interval or a day."""
        return self.step / 60 if self.unit == "m" else 24


@dataclass(frozen=True)
class Placement:
    """By stamp."""

    column: np.ndarray  # -1: not used. From `count + 1` on: the second pass through a repeated hour
    distance: np.ndarray | None = None  # seconds between a register's reading and the boundary that it stands for
    days: np.ndarray | None = None  # that a bill covers


def sampled(scan: Scan, moments: Moments) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The meter, stamp and value of some rows that are in use."""
    meter, stamp, value = np.concatenate(scan.sample, axis=1)
    used = ~np.isnat(moments.local[stamp.astype(int)])
    return meter[used].astype(int), stamp[used].astype(int), value[used]


def _waits(scan: Scan, moments: Moments) -> np.ndarray:
    """How soon a meter's next reading comes, in days."""
    meter, stamp, _ = sampled(scan, moments)
    if scan.clock.declared:
        stamp = np.flatnonzero(~np.isnat(moments.local))
        meter = np.zeros_like(stamp)
    seconds = moments.local[stamp].astype(np.int64)
    order = np.lexsort((seconds, meter))
    waits = np.diff(seconds[order])[np.diff(meter[order]) == 0]
    return waits[waits > 0] / DAY


def _unit(scan: Scan, moments: Moments, waits: np.ndarray, where: str) -> str:
    """Minutes, days or months."""
    used = ~np.isnat(moments.local)
    if moments.whole_month[used].all():
        return "M"
    if not len(waits):
        return "M" if scan.clock.months else "m" if (moments.local[used].astype(np.int64) % DAY).any() else "D"
    usual = float(np.quantile(waits, 0.25, method="lower"))
    regular = len(waits) >= 10 and waits.min() > 0.9 * usual
    if usual < 50 / DAY or (regular and (1.5 / 24 < usual < 0.75 or 1.5 < usual < 20)):
        raise InputError(
            f"{where}: readings come every {pd.Timedelta(days=usual).round('s')}. They must come daily, monthly, or "
            "every so many minutes as divide an hour; sum them to one of those."
        )
    return "m" if usual < 0.75 else "M" if np.median(waits) >= 20 else "D"


def _step(minutes: np.ndarray, weights: np.ndarray, waits: np.ndarray, where: str) -> int:
    """The longest interval that holds all but a few stray times."""
    usual = round(1440 * np.quantile(waits, 0.25, method="lower")) if len(waits) else 5
    regular = minutes % (1 if usual in INTERVALS and usual % 5 else 5) == 0
    distinct = np.unique(minutes[regular])
    strays = min(0.05 * len(distinct), 20)
    step = next(step for step in INTERVALS if np.count_nonzero(distinct % step) <= strays)
    between = len(distinct) > 10 and step < np.diff(distinct).min() < 90
    if weights[regular].sum() < 0.9 * weights.sum() or between:
        raise InputError(
            f"{where}: the times do not fall on intervals that divide an hour, counted from the full hour. "
            "Round them to the starts of their intervals."
        )
    return step


def _intervals(
    scan: Scan, moments: Moments, used: np.ndarray, side: str | None, waits: np.ndarray, where: str
) -> tuple[TimeAxis, np.ndarray]:
    minutes = (moments.local[used].astype(np.int64) + 30) // 60
    step, ends = _step(minutes, scan.weights[used], waits, where), side == "end" and not scan.cumulative
    on_time = minutes % step == 0
    if side is None and not scan.cumulative and (minutes.min() % 1440, minutes.max() % 1440) == (step, 0):
        raise InputError(
            f"{where}: the times run from {step} minutes past midnight to midnight, like the ends of intervals. "
            f"If they are, set {option('stamps=end')}; otherwise start."
        )
    scan.drop("readings between two intervals, dropped", used[~on_time])
    second = second_passes(minutes, moments.utc_offset[used]) & on_time
    if ends:  # the interval before the clocks go back ends at the start of the repeated hour
        minutes = minutes - step + 60 * (second & (minutes % 60 == 0) & ~np.isin(minutes - step, minutes[second]))
    first, last = minutes[on_time].min() // 1440, (minutes[on_time].max() - step * scan.cumulative) // 1440
    per_day = 1440 // step
    axis = TimeAxis(np.datetime64(int(first) * 1440, "m"), int(last - first + 1) * per_day, step, ends)
    column = np.where(on_time, (minutes - first * 1440) // step, -1)
    if scan.cumulative:
        scan.drop("register readings of the hour that a clock change repeats, not needed", used[second])
        return axis, np.where(second, -1, column)

    forward, back = change_nights(int(first), int(last), scan.options.timezone)
    present, skipped = np.bincount(column[on_time], minlength=axis.count) > 0, []
    for day in forward:
        empty = day * per_day + np.flatnonzero(~present[day * per_day :][: 5 * 60 // step])
        if len(empty) == 60 // step == empty[-1] - empty[0] + 1:
            skipped += empty.tolist()
    nights = tuple(day * per_day for day in back) if np.isnan(moments.utc_offset[used]).any() else ()
    return replace(axis, skipped=tuple(skipped), long_nights=nights), np.where(second, column + axis.count + 1, column)


def _days_or_months(
    scan: Scan, moments: Moments, used: np.ndarray, side: str | None, unit: str
) -> tuple[TimeAxis, np.ndarray, np.ndarray | None]:
    kind, local, distance = f"datetime64[{unit}]", moments.local[used], np.zeros(len(moments.local), np.int64)
    if scan.cumulative and ((unit == "M" and scan.clock.months) or moments.whole_month[used].all()):
        periods = local.astype(kind) + (scan.options.stamps != "start")  # a month's register is read when it is over
    elif scan.cumulative:
        floor = local.astype(kind)
        periods = floor + (local - floor >= np.timedelta64(15 * DAY if unit == "M" else DAY // 2, "s"))
        distance[used] = np.abs((local - periods).astype(np.int64))
        periods += unit == "D" and scan.options.stamps == "end"
    else:
        ends = side == "end" and not moments.whole_month[used].all()
        periods = (local - np.timedelta64(int(ends), "s")).astype(kind)
    columns = (periods - periods.min()).astype(np.int64)
    axis = TimeAxis(periods.min(), int(columns.max()) + 1 - scan.cumulative)
    return axis, columns, distance if distance.any() else None


def _bills(day: np.ndarray, days: np.ndarray | None, usual: int, ends: bool) -> tuple[TimeAxis, np.ndarray]:
    lengths = usual if days is None else np.where(days >= 1, days, usual).astype(int)
    first, last = (day.min() - (usual - 1), day.max()) if ends else (day.min(), (day + lengths - 1).max())
    return TimeAxis(first, int((last - first).astype(int)) + 1, ends=ends, bill_days=usual), (day - first).astype(int)


def _stated_spans(scan: Scan, moments: Moments, where: str) -> tuple[Moments, np.ndarray | None]:
    """The days that each stamp covers, if the rows are bills with both dates. Of finer rows, long ones are dropped."""
    if "end" not in scan.columns:
        return moments, None
    where = f"{where}, column {listed(scan.columns['end'])}"
    end = read_beside([stamp[2] for stamp in scan.stamps.cleaned], scan, moments, where)
    spans = (end - moments.local) / np.timedelta64(1, "D")
    usual = np.nanmedian(spans) if not np.isnan(spans).all() else 0
    if usual >= 1.5:
        days, months = (
            days_covered(moments.local, end, *sampled(scan, moments)[:2]),
            moments.local.astype("datetime64[M]"),
        )
        whole_months = (moments.local == months) & (np.abs(spans - 29) <= 2)
        return moments, None if whole_months[~np.isnan(spans)].all() else days
    longer = spans > usual + (0.5 if usual == 0 or usual > 0.5 else 1.01 / 24)
    scan.drop("readings that cover a longer time than the rest, dropped", longer)
    return replace(moments, local=np.where(longer, np.datetime64("NaT", "s"), moments.local)), None


def make_axis(scan: Scan, moments: Moments, side: str | None, where: str) -> tuple[TimeAxis, Placement]:
    if np.isnat(moments.local).all():
        causes = "; ".join(
            f"{count:,} {cause}"
            for cause, count in (+scan.notes).items()
            if cause.startswith(("readings", "estimated"))
        )
        raise InputError(f"{where} holds no readings: {causes or 'no row has a customer, a time and a number'}.")
    moments, days = _stated_spans(scan, moments, where)
    used, waits, distance = np.flatnonzero(~np.isnat(moments.local)), _waits(scan, moments), None
    day, (meter, stamp, _) = moments.local.astype("datetime64[D]"), sampled(scan, moments)
    if days is not None:
        axis, columns = _bills(day[used], days[used], round(np.nanmedian(days)), ends=False)
    elif (unit := _unit(scan, moments, waits, where)) == "m":
        axis, columns = _intervals(scan, moments, used, side, waits, where)
    elif unit == "M" and not (scan.cumulative or scan.clock.declared) and are_irregular(meter, day[stamp]):
        axis, columns = _bills(day[used], None, round(np.median(waits)), ends=side != "start")
    else:
        axis, columns, distance = _days_or_months(scan, moments, used, side, unit)
    if axis.count < 1:
        raise InputError(
            f"{where} holds one reading of each register, and energy is the difference of two. Add another."
        )
    column = np.full(len(moments.local), -1, np.int32)
    column[used] = columns
    return axis, Placement(column, distance, days)
