"""The canonical tables. Nothing downstream knows which file layout they came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

SLOTS_PER_DAY = 48
DAILY_CHANNELS = ("kwh", "peak_kwh", "valley_kwh")
TARIFF_PERIODS = ("sharp", "peak", "flat", "valley")
REGISTERS = tuple(f"{flow}_{period}" for flow in ("import", "export") for period in TARIFF_PERIODS)
ALARMS = ("meter_stopped", "phase_loss", "current_imbalance", "cover_opened", "reverse_energy")
CAUSES = ("meter_fault", "load_change", "theft")
OUTCOMES = ("theft", "meter_fault", "clean")
ACCOUNT_EVENTS = ("moved", "vacant", "meter_replaced", "solar_added")

TEXT, DATE, NUMBER = "str", "datetime64[s]", "float64"
# The columns that each side table always has. `customers` also holds whichever attributes the user gave.
SIDE_TABLES: Mapping[str, Mapping[str, str]] = {
    "customers": {"customer_id": TEXT},
    "areas": {"area_id": TEXT, "capacity_kva": NUMBER},
    "cases": {"customer_id": TEXT, "date": DATE, "start_date": DATE},
    "inspections": {"customer_id": TEXT, "date": DATE, "outcome": TEXT},
    "account_events": {"customer_id": TEXT, "date": DATE, "event": TEXT},
    "line_loss": {"area_id": TEXT, "date": DATE, "supplied_kwh": NUMBER, "billed_kwh": NUMBER},
    "alarms": {"customer_id": TEXT, "date": DATE, "alarm": TEXT},
    "events": {"customer_id": TEXT, "month": DATE, "cause": TEXT},
}
# Bills are kept beside the monthly series that they add up to, in the order of their customers and dates. Any further
# columns are their attributes. A bill covers the days after `start_date`, up to `date`.
BILL_COLUMNS: Mapping[str, str] = {
    "customer_id": "category",
    "date": DATE,
    "start_date": DATE,
    "months": "float32",  # as the bill states them
    "kwh": NUMBER,
    "reading_start": NUMBER,
    "reading_end": NUMBER,
    "multiplier": "float32",
    "meter_id": "int32",  # counts a customer's meters from 0; not the number that they bear
    "estimated": "bool",
    "commodity": "category",  # electricity or gas
}


@dataclass(frozen=True)
class Series:
    """Readings on a regular calendar. A gap is NaN, never zero, and so is a channel that the files lack.

    weekly:    half hours (datetime64[m]) over whole local days; one channel, kwh
    monthly:   days (datetime64[D]); DAILY_CHANNELS
    tou:       months (datetime64[M]); REGISTERS, as the energy of each month
    labelled:  days or months; one channel, kwh
    billing:   months; one channel, kwh, which is the measured bills shared among their days
    """

    ids: pd.Index  # [customers], text, sorted
    times: np.ndarray  # [times], consecutive
    values: np.ndarray  # [customers, times, channels], float32 (float64 for tou); treat as read-only


@dataclass(frozen=True)
class Tables:
    """Everything that was read for one task."""

    series: Series
    side: Mapping[str, pd.DataFrame] = field(default_factory=dict)  # only the tables that were given
    notes: Mapping[str, int] = field(default_factory=dict)  # what was dropped or changed, in words, and how often
    simulated: bool = False

    def table(self, name: str) -> pd.DataFrame:
        """A side table, empty if it was not given."""
        if name in self.side:
            return self.side[name]
        return pd.DataFrame({column: pd.Series(dtype=kind) for column, kind in SIDE_TABLES[name].items()})

    def attributes(self) -> pd.DataFrame:
        """The customers table, with one row for each row of the series."""
        return self.table("customers").set_index("customer_id").reindex(self.series.ids)

    def records(self, name: str) -> pd.DataFrame:
        """A side table's rows for customers with readings, with their row in the series as `customer`."""
        table = self.table(name)
        rows = self.series.ids.get_indexer(table["customer_id"])
        return table.assign(customer=rows)[rows >= 0]

    def unbilled(self, times: np.ndarray, last_day: np.datetime64) -> np.ndarray:
        """[customers, times]: the months that the bills up to `last_day` did not yet cover to their end."""
        bills = self.side["bills"]
        days, ids = bills["date"].to_numpy("datetime64[D]"), bills["customer_id"].cat
        read = (days <= last_day) & (bills["commodity"] == "electricity").to_numpy() & ~bills["estimated"].to_numpy()
        latest = np.zeros(len(ids.categories), np.int64)
        np.maximum.at(latest, ids.codes.to_numpy()[read], days[read].astype(np.int64))
        open_month = (latest[ids.categories.get_indexer(self.series.ids)] + 1).astype("M8[D]").astype(times.dtype)
        return times >= open_month[:, None]

    def until(self, last_day: np.datetime64) -> Self:
        """What was known at the end of `last_day`. A month counts once it is over."""
        end = last_day.astype("datetime64[D]") + 1
        times = self.series.times
        kept = int(np.searchsorted(times, end.astype(times.dtype)))
        series = replace(self.series, times=times[:kept], values=self.series.values[:, :kept])
        if "bills" in self.side:
            unbilled = self.unbilled(series.times, end - 1)
            series = replace(series, values=np.where(unbilled[:, :, None], np.nan, series.values))
        limits = {"date": end, "month": end.astype("datetime64[M]")}
        side = dict(self.side)
        for name, table in self.side.items():
            for column in limits.keys() & SIDE_TABLES.get(name, BILL_COLUMNS).keys():
                side[name] = table[table[column] < limits[column]]
        return replace(self, series=series, side=side)
