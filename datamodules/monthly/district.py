"""The monthly tables as arrays on one calendar."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from datamodules.cases import day_column, first_days, last_days
from datamodules.features.neighbours import area_balance, area_codes
from datamodules.features.statistics import ratio
from datamodules.tables.model import ALARMS, Series, Tables


def month_periods(tables: Tables) -> pd.PeriodIndex:
    return pd.period_range(tables.series.times[0], tables.series.times[-1], freq="M")


def of_customers(tables: Tables, rows: np.ndarray) -> Tables:
    """These rows of the series, in order, with the records of these customers and of their areas."""
    series = tables.series
    if len(rows) == len(series.ids):
        return tables
    tables = replace(tables, series=Series(series.ids[rows], series.times, series.values[rows]))
    kept = {"customer_id": tables.series.ids, "area_id": area_codes(tables)[1]}
    side = {name: table[table.iloc[:, 0].isin(kept[table.columns[0]])] for name, table in tables.side.items()}
    return replace(tables, side=side)


class District:
    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self.values = tables.series.values  # [customers, days, 3]
        self.days = self.values.shape[1]
        self.area, self.area_ids = area_codes(tables)
        self.periods = month_periods(tables)
        # Day numbers, which for a part month reach beyond the series.
        self.month_starts = self.day_numbers(first_days(self.periods))
        self.month_stops = self.day_numbers(last_days(self.periods)) + 1

    def day_numbers(self, dates: np.ndarray) -> np.ndarray:
        return (dates - self.tables.series.times[0]).astype(int)

    def month(self, period: int) -> slice:
        return slice(max(self.month_starts[period], 0), min(self.month_stops[period], self.days))

    @cached_property
    def days_read(self) -> np.ndarray:
        """[customers, months]."""
        return np.add.reduceat(~np.isnan(self.values[:, :, 0]), self.month_starts.clip(0), axis=1, dtype=np.int16)

    @cached_property
    def balance(self) -> tuple[np.ndarray, np.ndarray]:
        """Supplied and lost kWh, [days, areas]. NaN where the day was not collected."""
        return area_balance(self.tables, self.tables.series.times[0], self.days)

    def known_loss(self, period: int) -> tuple[np.ndarray, np.ndarray]:
        """A month's loss rate and lost kWh, [days, areas]. A negative loss is unknown, not healthy."""
        supplied, lost = (values[self.month(period)] for values in self.balance)
        lost = np.where(lost >= 0, lost, np.nan)
        return ratio(lost, supplied), lost

    def whitelist(self, loss_threshold: float) -> np.ndarray:
        """[customers, months]: the area's loss is known, and under the threshold, on every day of the month."""
        healthy = [(self.known_loss(period)[0] < loss_threshold).all(0) for period in range(len(self.periods))]
        return np.column_stack(healthy)[self.area]

    @cached_property
    def alarms(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The customer, day number and kind of each alarm."""
        records = self.tables.records("alarms")
        kind = pd.Index(ALARMS).get_indexer(records["alarm"])
        return records["customer"].to_numpy(), self.day_numbers(day_column(records)[:, 0]), kind

    def neighbours_caught(self, start: int, stop: int) -> np.ndarray:
        """[customers]: catches among the area's other customers, from day `start` to before `stop`."""
        cases = self.tables.records("cases")
        day = self.day_numbers(day_column(cases)[:, 0])
        own = np.bincount(cases["customer"][(start <= day) & (day < stop)], minlength=len(self.area))
        return np.where(self.area_ids == "", np.nan, np.bincount(self.area, own, len(self.area_ids)))[self.area] - own

    def alarm_counts(self, start: int | np.ndarray, stop: int | np.ndarray) -> np.ndarray:
        """[customers, kinds], from day `start` to before `stop`: each a number, or one for each customer."""
        customer, day, kind = self.alarms
        start, stop = (np.broadcast_to(bound, len(self.values))[customer] for bound in (start, stop))
        inside = (start <= day) & (day < stop)
        counts = np.bincount((customer * len(ALARMS) + kind)[inside], minlength=len(self.values) * len(ALARMS))
        return counts.reshape(-1, len(ALARMS))
