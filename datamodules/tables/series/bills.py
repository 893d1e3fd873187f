"""Bills, whose periods are no calendar months. Each is shared evenly among its days, which are then summed."""

import numpy as np
import pandas as pd

from datamodules.tables.notes import Notes

BILL_DAYS = "bill_days"  # a channel: how many days a bill covers, where the files give both its ends
MONTH = 30.44  # days


def are_irregular(meter: np.ndarray, day: np.ndarray) -> bool:
    """Whether taking each bill for the month of its date would put two in one month, or leave months out."""
    order = np.lexsort((day, meter))
    day, months = day[order], day[order].astype("datetime64[M]")
    if ((day == months) | (day + 1 == months + 1)).all():
        return False
    waits = np.diff(day).astype(int)
    follows = (np.diff(meter[order]) == 0) & (waits > 0)
    waits, steps = waits[follows], np.diff(months).astype(int)[follows]
    return bool(len(waits)) and bool(
        np.median(waits) > 1.5 * MONTH or (steps != np.maximum(np.round(waits / MONTH), 1)).any()
    )


def days_covered(start: np.ndarray, end: np.ndarray, meter: np.ndarray, stamp: np.ndarray) -> np.ndarray:
    """By stamp. A bill's last date is its own, unless the next bill starts on it. `meter` and `stamp` are some rows."""
    start, end = start.astype("datetime64[D]"), end.astype("datetime64[D]")
    order = np.lexsort((start[stamp], meter))
    gaps = (start[stamp[order]][1:] - end[stamp[order]][:-1])[np.diff(meter[order]) == 0] / np.timedelta64(1, "D")
    return (end - start) / np.timedelta64(1, "D") + ((gaps == 0).sum() <= (gaps == 1).sum())


def share_out(values: np.ndarray, stated: np.ndarray | None, usual: int, notes: Notes) -> np.ndarray:
    """[channels, meters, days] with each bill, which stands on its first day, shared among its days.

    A bill lasts as `stated` [meters, days], or else until the next. After a far longer wait than the meter's usual one,
    a bill is taken to be missing: to spread one bill over both periods would show a drop in use.
    """
    meter, day = np.nonzero(~np.isnan(values).all(axis=0))
    if not len(day):
        return values
    waits = np.append(np.where(np.diff(meter) == 0, np.diff(day), np.nan), np.nan)
    own = pd.Series(waits).groupby(meter).transform("median").fillna(usual).round().to_numpy()
    days = np.where(waits <= 1.5 * own, waits, own)
    if stated is not None:
        days = np.where(stated[meter, day] >= 1, stated[meter, day], days)
        notes["bills that overlap the next, shortened"] += int((days > waits).sum())
    days = np.fmin(np.fmin(days, waits), values.shape[2] - day).astype(int)
    bill = np.repeat(np.arange(len(day)), days)
    within = np.arange(len(bill)) - np.repeat(np.cumsum(days) - days, days)
    shared = np.full_like(values, np.nan)
    shared[:, meter[bill], day[bill] + within] = (values[:, meter, day] / days)[:, bill]
    notes["bills shared out among their days"] += len(day)
    return shared
