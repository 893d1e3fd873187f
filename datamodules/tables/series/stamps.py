"""From the main table's times as written to moments on the wall clock."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from datamodules.errors import InputError
from datamodules.tables.options import option
from datamodules.tables.series.layouts import Stamp
from datamodules.tables.series.scan import Scan
from datamodules.tables.values.dates import Moments, clock_minutes, read_dates

MAX_YEARS = 30
_MIDNIGHT = re.compile(r"[ T]0?0:00[:.0]*\s*$")
_CER_DAY_ZERO = np.datetime64("2008-12-31", "s")
_CER_LONG_DAYS = (298, 669)


def _text(stamp: Stamp) -> str:
    day, time = stamp
    if time and ":" in time and clock_minutes(time) is not None:
        return f"{_MIDNIGHT.sub('', day).strip()} {time.partition('-')[0]}"
    return time or day


def _cer_moments(texts: list[str]) -> Moments:
    day, slot = np.divmod(
        np.array([int(text) if text.strip().isdecimal() and len(text) < 9 else 0 for text in texts]), 100
    )
    long_day = np.isin(day, _CER_LONG_DAYS)
    winter = long_day & (slot > 4)  # slots 5 and 6 are 01:00 and 01:30 again
    local = _CER_DAY_ZERO + day * 86_400 + (slot - 1 - 2 * winter) * 1800
    local[(slot < 1) | (slot > 48 + 2 * long_day)] = np.datetime64("NaT")
    return Moments(local, np.where(long_day & ~winter, 3600.0, 0.0), np.zeros(len(texts), bool), False)


def read_stamps(scan: Scan) -> Moments:
    """A moment for each stamp: NaT for those that are not used, which are counted."""
    texts = [_text(stamp) for stamp in scan.stamps.cleaned]
    weights, options = scan.weights[: len(texts)], scan.options
    if scan.clock.cer:
        moments = _cer_moments(texts)
    else:
        settled = options.model_copy(update={"day_first": options.choose("day_first", scan.clock.day_first)})
        moments = read_dates(texts, settled, scan.origins.__getitem__, scan.clock.months)
    wrong = np.isnat(moments.local) & (weights > 0)
    if weights[wrong].sum() > 0.01 * weights.sum():
        at = int(wrong.argmax())
        raise InputError(f"{scan.origins[at]}: {texts[at][:40]!r} is not a date. Write dates as 2013-01-31 00:30.")
    scan.notes["readings whose time is not a date, dropped"] += int(weights[wrong].sum())
    days = moments.local.astype("datetime64[D]")
    early = days < np.datetime64(options.first_day or "NaT")
    scan.notes["readings before first_day, dropped"] += int(weights[early].sum())
    used = np.flatnonzero(~np.isnat(days) & ~early & (weights > 0))
    while len(strays := used[_strays(days[used].astype(np.int64), weights[used])]):
        if options.stray_dates == "refuse":
            raise InputError(
                f"{scan.origins[strays[0]]}: '{texts[strays[0]]}' lies far from the other dates; is its year mistyped? "
                f"Correct it, or leave such rows out with {option('stray_dates=drop')}."
            )
        scan.notes["readings dated far from all others, dropped"] += int(weights[strays].sum())
        used = np.setdiff1d(used, strays)
    local = np.full_like(moments.local, np.datetime64("NaT"))
    local[used] = moments.local[used]
    return replace(moments, local=local)


def _strays(days: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Which days lie on the thin side of a long silence, and would stretch the calendar for everyone."""
    per_day = pd.Series(weights).groupby(days).sum()
    distinct, silences = per_day.index.to_numpy(), np.diff(per_day.index)
    before = per_day.cumsum().to_numpy() / weights.sum()
    for at in np.argsort(-silences)[:5]:
        early = before[at] < 0.5
        share, island = (before[at], at + 1) if early else (1 - before[at], len(silences) - at)
        thin = share < 0.01 or (island <= 2 and share < 0.25)
        monthly = len(silences) > 1 and np.median(np.delete(silences, at)) >= 25
        if silences.sum() > MAX_YEARS * 366 or (thin and silences[at] > (730 if monthly else 180)):
            return (days <= distinct[at]) == early
    return np.zeros(len(days), bool)
