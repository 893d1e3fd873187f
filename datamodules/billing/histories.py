"""Each sample's latest bills, as rows of a matrix."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd

from datamodules.features.statistics import ratio
from datamodules.tables.bills.monthly import days_of, measured
from datamodules.tables.model import Tables

MOST_BILLS = 64  # of one commodity, in a sample
BLOCK_ROWS = 4096
DAY_BITS = 16


class Bills:
    """What each bill says, given those before it. Every array has one more value, NaN, for place -1."""

    def __init__(self, tables: Tables) -> None:
        self.table = table = tables.side["bills"]
        ids = table["customer_id"].cat
        self._numbers = ids.categories.get_indexer(tables.series.ids)
        self._customer, self._gas = ids.codes.to_numpy(np.int64), (table["commodity"] == "gas").to_numpy()
        self._day = days_of(table["date"])

    @staticmethod
    def padded(values: np.ndarray | pd.Series, dtype: type = np.float32) -> np.ndarray:
        return np.append(np.asarray(values, dtype), dtype(np.nan))

    @cached_property
    def values(self) -> dict[str, np.ndarray]:
        table, (_, previous, start, end, kwh) = self.table, measured(self.table)
        opening, closing = table["reading_start"].to_numpy(), table["reading_end"].to_numpy()
        multiplier, stated = table["multiplier"].to_numpy(), table["kwh"].to_numpy()

        def before(values: np.ndarray) -> np.ndarray:
            return self.padded(values, np.float64)[previous]

        return {
            name: self.padded(values)
            for name, values in {
                "day": end,
                "middle": (start + end) / 2,
                "days": np.where(np.isnan(kwh), np.nan, end - start),
                "daily_kwh": ratio(kwh, end - start),
                "kwh": stated,
                "months": table["months"],
                "wait": end - before(end),
                "unbilled_days": start - before(end),
                "index": closing,
                "index_break": (opening - before(closing)) * multiplier,
                "index_step": closing - opening,
                "off_index": stated - (closing - opening) * multiplier,
                "multiplier": multiplier,
                "first_of_meter": previous < 0,
                "estimated": table["estimated"],
                "after_estimate": before(table["estimated"].to_numpy()) > 0,
            }.items()
        }

    @cached_property
    def _keys(self) -> dict[bool, tuple[np.ndarray, np.ndarray]]:
        """By commodity, its bills' places, and keys that rise with the customer and the day."""
        keys = self._customer << DAY_BITS | self._day
        return {gas: (np.append(np.flatnonzero(self._gas == gas), -1), keys[self._gas == gas]) for gas in (False, True)}

    def places(self, customers: np.ndarray, last_days: np.ndarray, gas: bool, most: int) -> np.ndarray:
        """[rows, most]: the bills that had closed by each row's last day, with the latest last; else -1."""
        (places, keys), first = self._keys[gas], self._numbers[customers].astype(np.int64) << DAY_BITS
        start, stop = np.searchsorted(keys, first), np.searchsorted(keys, first | last_days, "right")
        columns = stop[:, None] + np.arange(-most, 0)
        return places[np.where(columns >= start[:, None], columns, -1)]

    def latest_days(self, customers: np.ndarray, last_days: np.ndarray) -> np.ndarray:
        """Of each row's latest bill for electricity, or NaN."""
        places = self.places(customers, last_days, False, 1)[:, 0]
        return np.where(places >= 0, self._day[places], np.nan) if len(self._day) else np.full(len(places), np.nan)

    def first_days(self) -> np.ndarray:
        """[customers]: of their first bill for electricity, or NaN."""
        first = pd.Series(self._day[~self._gas]).groupby(self._customer[~self._gas]).min()
        return first.reindex(self._numbers).to_numpy(float)


class Histories:
    """`histories[name]` is [rows, bills], with NaN before a row's first bill.

    Times count back from the latest bill for electricity. The wait since then would show when a catch fell in the
    reading cycle, or that an account was closed after it.
    """

    def __init__(
        self, bills: Bills, customers: np.ndarray, last_days: np.ndarray, gas: bool = False, most: int = MOST_BILLS
    ) -> None:
        places = bills.places(customers, last_days, gas, most)
        self.bills, self.customers = bills, customers
        self.last_days = np.fmin(bills.latest_days(customers, last_days), last_days).astype(np.int64)
        # Columns that no row fills are dropped in eights, as NumPy adds them: no sum depends on the other rows.
        self.places = places[:, -8 * max(math.ceil((places >= 0).any(0).sum() / 8), 2) :]
        self.given = self.places >= 0
        self._gathered: dict[str, np.ndarray] = {}

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._gathered:
            self._gathered[name] = self.bills.values[name][self.places]
        return self._gathered[name]

    @cached_property
    def measured(self) -> np.ndarray:
        return ~np.isnan(self["daily_kwh"])

    @cached_property
    def daily_kwh_or_zero(self) -> np.ndarray:
        return np.nan_to_num(self["daily_kwh"])

    @cached_property
    def age(self) -> np.ndarray:
        """In days, of each bill."""
        return self.last_days[:, None].astype(np.float32) - self["day"]

    def share(self, holds: np.ndarray, among: np.ndarray | None = None) -> np.ndarray:
        among = self.given if among is None else among
        return ratio((holds & among).sum(1), among.sum(1))

    def since(self, holds: np.ndarray) -> np.ndarray:
        """The days since the latest bill for which it holds."""
        return np.fmin.reduce(np.where(holds, self.age, np.nan), axis=1)


def blocks(count: int) -> Iterator[slice]:
    return (slice(first, first + BLOCK_ROWS) for first in range(0, max(count, 1), BLOCK_ROWS))
