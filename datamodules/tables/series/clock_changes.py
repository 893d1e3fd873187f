"""Nights on which local time skips an hour, or passes through one twice."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from datamodules.tables.values.dates import DAY

# Between them, these change their clocks on the nights on which Europe, North America and Australia do.
USUAL_ZONES = ("Europe/London", "America/New_York", "Australia/Sydney")
NIGHT_HOURS = 5


def change_nights(first: int, last: int, timezone: str | None) -> tuple[list[int], list[int]]:
    """The days on which clocks may have gone forward, and back, counted from `first` (in days since 1970)."""
    noons = [datetime(1970, 1, 1, 12) + timedelta(day) for day in range(first - 1, last + 1)]
    zones = [ZoneInfo(name) for name in ([timezone] if timezone else USUAL_ZONES)]
    shifts = np.diff([[(zone.utcoffset(noon) or timedelta()).total_seconds() for noon in noons] for zone in zones])
    return np.flatnonzero((shifts > 0).any(axis=0)).tolist(), np.flatnonzero((shifts < 0).any(axis=0)).tolist()


def second_passes(minutes: np.ndarray, utc_offsets: np.ndarray) -> np.ndarray:
    """Which times say by their offset that they are the later of two with one wall-clock reading."""
    return pd.Series(utc_offsets).groupby(minutes).transform("max").to_numpy() - utc_offsets == 3600


def on_wall_clock(
    days: np.ndarray, elapsed: np.ndarray, reach: np.ndarray, timezone: str | None
) -> tuple[np.ndarray, np.ndarray]:
    """Local times and UTC offsets for seconds since midnight. `reach` is how long each row shows its day to be."""
    local, offsets = days + elapsed, np.full(len(days), np.nan)
    local[(elapsed < 0) | (elapsed >= DAY)] = np.datetime64("NaT")
    lengths = pd.Series(reach).groupby(days).max()
    for day, length in lengths[(lengths - DAY).abs() == 3600].items():
        for zone in [timezone] if timezone else USUAL_ZONES:
            midnight, following = pd.DatetimeIndex([day, day + timedelta(1)]).tz_localize(zone, False, "shift_forward")
            if (following - midnight).total_seconds() == length:
                rows = (days == day) & (elapsed >= 0) & (elapsed < length)
                times = midnight + pd.to_timedelta(elapsed[rows], "s")
                local[rows], offsets[rows] = (
                    times.tz_localize(None),
                    [time.utcoffset().total_seconds() for time in times],
                )
                break
    return local, offsets


def split_night(rows: np.ndarray, step: int, ends: bool) -> tuple[np.ndarray, np.ndarray]:
    """A long night's rows without offsets, as first and second pass.

    A meter passed through an hour twice if it has twice its usual number of rows for every interval of that hour.
    Where times are `ends`, the doubled ones may lie one interval earlier: the first pass ends at the hour's start.
    """
    table = pd.DataFrame({"meter": rows["meter"], "time": rows["time"], "day": rows["time"] * step // 1440})
    cell, night = table.groupby(["meter", "time"])["time"], table.groupby(["meter", "day"])["time"]
    count, nth = cell.transform("size"), cell.cumcount()
    doubled = count >= 2 * count.groupby([table["meter"], table["day"]]).transform("min")
    newest_first = night.transform("first") > night.transform("last")
    later = nth == np.where(newest_first & ends, 0, count - 1)
    second, times = np.zeros(len(rows), bool), rows["time"].copy()
    for early in range(1 + ends):
        hour = (table["time"] + early) * step // 60
        intervals = (doubled & (nth == 0)).groupby([table["meter"], hour]).transform("sum")
        again = ((intervals == 60 // step) & (hour % 24 > 0) & later).to_numpy() & ~second
        times[again & (times * step // 60 < hour)] += 60 // step
        second |= again
    again = rows[second]
    again["time"] = times[second]
    return rows[~second], again
