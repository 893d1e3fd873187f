"""What the bills measured, and that as a monthly series."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from datamodules.tables.model import Series

MOST_MONTHS = 240  # in the series. Older bills are kept, but no list is made for their months


def days_of(dates: pd.Series) -> np.ndarray:
    return dates.to_numpy().astype("datetime64[D]").astype(np.int64)


def meter_numbers(customer: np.ndarray, meter: np.ndarray, gas: np.ndarray) -> np.ndarray:
    """One number for each meter, where different customers' may bear the same."""
    return pd.factorize(customer.astype(np.int64) << 32 | (meter.astype(np.int64) + 1) << 1 | gas)[0]


class Measured(NamedTuple):
    """For each bill. An estimate has no kWh: the next reading of its meter measures both bills' days together."""

    meter: np.ndarray
    previous: np.ndarray  # that meter's bill before, or -1
    start: np.ndarray  # in days
    end: np.ndarray
    kwh: np.ndarray


def measured(bills: pd.DataFrame) -> Measured:
    customer, gas = bills["customer_id"].cat.codes.to_numpy(), (bills["commodity"] == "gas").to_numpy()
    meter = meter_numbers(customer, bills["meter_id"].to_numpy(), gas)
    order = np.argsort(meter, kind="stable")
    follows = np.diff(meter[order], prepend=-1) == 0
    previous = np.empty(len(order), np.int64)
    previous[order] = np.where(follows, np.roll(order, 1), -1)

    start, end, kwh = days_of(bills["start_date"]), days_of(bills["date"]), bills["kwh"].to_numpy(float, copy=True)
    if (estimated := bills["estimated"].to_numpy()).any():
        settles = follows & np.roll(estimated[order], 1)
        firsts = np.flatnonzero(~settles)
        lasts = order[np.append(firsts[1:], len(order)) - 1]
        # A missing bill among them would leave part of the energy out.
        holes = settles & (start[order] > np.roll(end[order], 1))
        kwh[lasts] = np.add.reduceat(np.where(holes, np.nan, kwh[order]), firsts)
        start[lasts] = np.where(estimated[lasts], start[lasts], start[order[firsts]])
        kwh[estimated] = np.nan
    return Measured(meter, previous, start, end, np.where(kwh >= 0, kwh, np.nan))


def months_between(first: np.datetime64, last: np.datetime64) -> np.ndarray:
    return np.arange(first.astype("datetime64[M]"), last.astype("datetime64[M]") + 1)[-MOST_MONTHS:]


def monthly_series(bills: pd.DataFrame, months: np.ndarray) -> Series:
    """Each measured bill of electricity, shared evenly among its days. A month that lacks any of them is a gap."""
    ids, customer = bills["customer_id"].cat.categories, bills["customer_id"].cat.codes.to_numpy(np.int64)
    edges = np.append(months, months[-1] + 1).astype("datetime64[D]").astype(np.int64) - 1  # last days

    def shared(rows: np.ndarray, start: np.ndarray, end: np.ndarray, daily: np.ndarray) -> np.ndarray:
        """[customers, months]: the sums of amounts that accrue daily, from running totals at the months' ends."""
        days, slopes = np.append(start, end) - edges[0], np.append(daily, -daily)
        cells = np.tile(rows, 2) * (len(edges) + 1) + np.searchsorted(edges - edges[0], days)
        slope, offset = (
            np.bincount(cells, each, len(ids) * (len(edges) + 1)).reshape(len(ids), -1)[:, :-1].cumsum(1)
            for each in (slopes, slopes * days)
        )
        return np.diff(slope * (edges - edges[0]) - offset)

    meter, _, start, end, kwh = measured(bills)
    read = np.flatnonzero(~np.isnan(kwh) & (bills["commodity"] == "electricity").to_numpy())
    spans = pd.DataFrame({"customer": customer[read], "start": start[read], "end": end[read]}).groupby(meter[read])
    spans = spans.agg({"customer": "first", "start": "min", "end": "max"})
    in_service = shared(
        spans["customer"].to_numpy(), spans["start"].to_numpy(), spans["end"].to_numpy(), np.ones(len(spans))
    )
    covered = shared(customer[read], start[read], end[read], np.ones(len(read)))
    energy = shared(customer[read], start[read], end[read], kwh[read] / (end - start)[read])
    whole = covered >= np.maximum(np.diff(edges), in_service)
    return Series(pd.Index(ids), months, np.where(whole, energy.round(3) + 0, np.nan).astype(np.float32)[:, :, None])
