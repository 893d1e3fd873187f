"""Each customer's use up to a period's end, and the fall in it that best marks the start of a theft."""

from functools import cached_property

import numpy as np
import pandas as pd

from datamodules.features.change_points import best_time, lasting_drops
from datamodules.features.neighbours import area_balance, area_codes, own_and_shared
from datamodules.features.running import Index, Running
from datamodules.features.statistics import known_mean
from datamodules.tables.model import SLOTS_PER_DAY, Tables
from datamodules.tables.spec import TableSpec

# In days or months. Bills may be a year apart.
LOOK_BACK = {"D": 365, "M": 24, "bills": 60}
BASELINE = {"D": 60, "M": 6, "bills": 12}
CLOSED_AFTER = {"D": 180, "M": 6, "bills": 18}  # without a reading
SHORTEST = {"D": 5, "M": 1, "bills": 6}
CLEAR_FALL = 0.15  # a smaller fall dates nothing
HIDDEN_SHARE = 0.3  # of true use, assumed stolen where no fall shows how much is


def imported_kwh(tables: Tables, spec: TableSpec) -> np.ndarray:
    """[customers, times]: the total, or else the sum of the import registers."""
    if "kwh" in spec.channels:
        return tables.series.values[:, :, spec.channels.index("kwh")]
    values = tables.series.values[:, :, [name.startswith("import") for name in spec.channels]]
    return known_mean(values, 2) * (~np.isnan(values)).sum(2)


def _back_billed(tables: Tables) -> np.ndarray:
    """[customers, months]: those of a bill that holds a catch. It charges for years, and the next looks like a fall."""
    cases, bills, times = tables.records("cases"), tables.side["bills"], tables.series.times
    bills = bills.loc[bills["customer_id"].isin(cases["customer_id"]), ["customer_id", "start_date", "date"]]
    both = bills.astype({"customer_id": "str"}).merge(cases, on="customer_id", suffixes=("", "_case"))
    both = both[(both["start_date"] <= both["date_case"]) & (both["date_case"] <= both["date"])]
    first, last = (both[name].to_numpy().astype(times.dtype)[:, None] for name in ("start_date", "date"))
    found = np.zeros((len(tables.series.ids), len(times)), bool)
    np.logical_or.at(found, both["customer"].to_numpy(), (first <= times) & (times <= last))
    return found


class Usage:
    """Daily energy, [times, customers], or monthly where the meters give no more."""

    def __init__(self, tables: Tables, spec: TableSpec) -> None:
        times, kwh = tables.series.times, imported_kwh(tables, spec)
        if times.dtype == "datetime64[m]":
            times = times[::SLOTS_PER_DAY].astype("datetime64[D]")
            kwh = SLOTS_PER_DAY * known_mean(kwh.reshape(len(kwh), -1, SLOTS_PER_DAY), 2)
        self.tables, self.times, self.unit = tables, times, np.datetime_data(times.dtype)[0]
        self.kwh, self.area = np.ascontiguousarray(kwh.T.clip(0), np.float32), area_codes(tables)[0]
        self.cadence = "bills" if "bills" in tables.side else self.unit
        self.closed_after = CLOSED_AFTER[self.cadence]
        if self.cadence == "bills" and "cases" in tables.side:
            self.kwh[_back_billed(tables).T] = np.nan

    def position(self, day: np.ndarray | np.datetime64) -> np.ndarray:
        return np.searchsorted(self.times, day.astype(self.times.dtype))

    @cached_property
    def balance(self) -> tuple[np.ndarray, np.ndarray]:
        """Supplied and lost kWh, [times, areas]. A month's uncollected days count as its mean."""
        edges = np.append(self.times, self.times[-1] + 1).astype("datetime64[D]")
        starts = (edges - edges[0]).astype(int)[:, None]
        daily = area_balance(self.tables, edges[0], int(starts[-1, 0]))
        if self.unit == "D":
            return daily
        supplied, lost = (Running(each).mean(starts[:-1], starts[1:]) * np.diff(starts, axis=0) for each in daily)
        return supplied, lost


class History:
    """What was known at the end of one period. Times count from the start of the look-back."""

    def __init__(self, usage: Usage, period: pd.Period) -> None:
        self.usage, self.unit, self.area = usage, usage.unit, usage.area
        self.first_day, self.last_day = (np.datetime64(day, "D") for day in (period.start_time, period.end_time))
        stop = int(usage.position(self.last_day + 1))
        self.span = slice(max(stop - LOOK_BACK[usage.cadence], 0), stop)
        self.times, self.kwh = usage.times[self.span], usage.kwh[self.span]
        if usage.cadence == "bills":
            self.kwh = np.where(usage.tables.unbilled(self.times, self.last_day).T, np.nan, self.kwh)
        self.period_start = max(int(usage.position(self.first_day)) - self.span.start, 0)

    @cached_property
    def log_use(self) -> tuple[np.ndarray, np.ndarray]:
        return own_and_shared(self.kwh, self.area)


class Fall:
    """The strongest fall of each of `customers`, in their readings from time `since` on, or the change at time `at`."""

    def __init__(
        self, history: History, customers: np.ndarray | slice = slice(None), at: int | None = None, since: Index = 0
    ) -> None:
        self.history, self.area = history, history.area[customers]
        self.kwh, own, shared = (each[:, customers] for each in (history.kwh, *history.log_use))
        end, reach, shortest = len(own), BASELINE[history.usage.cadence], SHORTEST[history.usage.cadence]
        if np.any(since):
            self.kwh, own, shared = np.where(np.arange(end)[:, None] >= since, [self.kwh, own, shared], np.nan)
        if at is None:
            drop, variance = lasting_drops(Running(own), np.arange(end)[:, None], reach, (shortest, shortest))
            self.at = best_time(drop / np.sqrt(variance))
        else:
            self.at = np.full(len(self.area), at)

        season, earlier = np.exp(shared), (self.at - reach, self.at)
        recorded, seasons = Running(self.kwh), Running(season)
        self.before, self.after = recorded.mean(*earlier), recorded.mean(self.at, end)
        self.neighbours = seasons.mean(self.at, end) / seasons.mean(*earlier) - 1
        # [times, customers]: their level before the fall, moved as their neighbours' use moved.
        self.expected = self.before / seasons.mean(*earlier) * season
        self.clear = self.exceeds(CLEAR_FALL)

    def exceeds(self, share: float) -> np.ndarray:
        return self.after < (1 - share) * self.before * np.minimum(1 + self.neighbours, 1)

    @property
    def start_date(self) -> np.ndarray:
        return np.where(self.clear, self.history.times[self.at].astype("datetime64[D]"), np.datetime64("NaT"))

    def kwh_lost(self, since: int) -> np.ndarray:
        """If this is a theft: from the later of the fall and time `since`, to the period's end.

        Never more than the whole area lost in that time. A negative loss is unknown, and limits nothing.
        """
        history, end = self.history, len(self.kwh)
        start = np.where(self.clear, np.maximum(self.at, since), history.period_start)
        missing = np.where(self.clear, self.expected - self.kwh, self.kwh * HIDDEN_SHARE / (1 - HIDDEN_SHARE))
        estimate = np.nansum(missing * (np.arange(end)[:, None] >= start), axis=0).clip(0)
        area_loss = Running(history.usage.balance[1][history.span]).of_columns(self.area).mean(start, end)
        return np.where(area_loss >= 0, np.minimum(estimate, area_loss * (end - start)), estimate)
