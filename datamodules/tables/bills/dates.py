"""What the dates of all the bills mean."""

import numpy as np
import pandas as pd

from datamodules.errors import InputError
from datamodules.tables.bills.scan import BillScan
from datamodules.tables.options import option
from datamodules.tables.values.moments import read_dates

SWAPPED = "bills whose day and month were swapped back"
NOT_A_DAY = np.datetime64("NaT", "D")
FEWEST_DISORDERS = 5  # that can show a swap
LONGEST_SILENCE = np.timedelta64(366, "D")


def _swapped(days: np.ndarray) -> np.ndarray:
    """Day and month exchanged, wherever that gives a date."""
    months = days.astype("datetime64[M]")
    day, month = (days - months).astype(int), months.astype(int) % 12
    return np.where(day < 12, (months + day - month).astype("datetime64[D]") + month, days)


def _look_swapped(days: np.ndarray, sample: pd.DataFrame) -> bool | None:
    """A meter's index only rises, so it gives the true order of the bills. None where it shows too little."""
    bills = sample.dropna(subset="reading_end").sort_values(["meter", "serial", "reading_end"])
    steps = bills[["meter", "serial", "reading_end"]].diff().iloc[1:]
    rises = ((steps["meter"] == 0) & (steps["serial"] == 0) & (steps["reading_end"] > 0)).to_numpy()
    as_written, swapped = (
        (rises & (np.diff(each[bills["date"]]) < np.timedelta64(0))).sum() for each in (days, _swapped(days))
    )
    return True if as_written >= 2 * swapped + FEWEST_DISORDERS else False if swapped > 2 * as_written else None


def _strays(days: np.ndarray, closings: np.ndarray) -> np.ndarray:
    """One mistyped year would become the latest period, and every other account would then look closed."""
    used = np.flatnonzero((closings > 0) & ~np.isnat(days))
    used = used[np.argsort(days[used])]
    later = closings[used][::-1].cumsum()[::-1]
    apart = np.flatnonzero((np.diff(days[used]) > LONGEST_SILENCE) & (later[1:] <= 0.01 * closings.sum()))
    return (days >= days[used[apart[0] + 1]]) if len(apart) else np.zeros(len(days), bool)


def bill_days(scan: BillScan, sample: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """For each of the scan's dates, the day that it means as a bill's end (NaT: drop the bill), and as its start."""
    options, texts, closings = scan.options, scan.dates.cleaned, scan.closings
    moments = read_dates(
        texts,
        options.model_copy(update={"swapped_dates": None if options.swapped_dates is None else False}),
        scan.origins.__getitem__,
        months=True,
    )
    starts = moments.local.astype("datetime64[D]")
    years = starts.astype("datetime64[Y]").astype(int) + 1970
    starts[(years < 1970) | (years >= 2100)] = NOT_A_DAY
    wrong = np.isnat(starts) & (closings > 0)
    if closings[wrong].sum() > 0.01 * closings.sum():
        at = int(wrong.argmax())
        raise InputError(f"{scan.origins[at]}: {texts[at][:40]!r} is not a date. Write dates as 2013-01-31.")
    if options.choose("swapped_dates", _look_swapped(starts, sample)):
        mended = np.where(moments.whole_month, starts, _swapped(starts))
        scan.notes[SWAPPED] += int(closings[(mended != starts) & ~wrong].sum())
        starts = mended
    ends = np.where(moments.whole_month, (starts.astype("datetime64[M]") + 1).astype("datetime64[D]") - 1, starts)

    strays = _strays(ends, closings)
    if strays.any() and options.stray_dates == "refuse":
        at = int((strays & (closings > 0)).argmax())
        raise InputError(
            f"{scan.origins[at]}: '{texts[at]}' lies far after the other dates; is its year mistyped? "
            f"Correct it, or leave such rows out with {option('stray_dates=drop')}."
        )
    dropped = {
        "bills whose date is not a date, dropped": wrong,
        "bills dated far after all others, dropped": strays,
        "bills before first_day, dropped": ends < np.datetime64(options.first_day or "NaT"),
    }
    for cause, mask in dropped.items():
        scan.notes[cause] += int(closings[mask].sum())
        ends[mask] = NOT_A_DAY
    return ends, np.append(starts, NOT_A_DAY)  # the last is for bills that state no start
