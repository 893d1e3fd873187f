"""Nights on which local time skips an hour, or passes through one twice."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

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


def split_night(rows: np.ndarray, step: int) -> tuple[np.ndarray, np.ndarray]:
    """A long night's rows without offsets, as first and second pass.

    A meter passed through an hour twice if it has twice its usual number of rows for every interval of that hour.
    """
    table = pd.DataFrame({"meter": rows["meter"], "time": rows["time"]})
    table["hour"], table["day"] = table["time"] * step // 60, table["time"] * step // 1440
    cell = table.groupby(["meter", "time"])["time"]
    table["rows"], nth = cell.transform("size"), cell.cumcount()
    doubled = table["rows"] >= 2 * table.groupby(["meter", "day"])["rows"].transform("min")
    intervals = (doubled & (nth == 0)).groupby([table["meter"], table["hour"]]).transform("sum")
    twice = (intervals == 60 // step) & (table["hour"] % 24 > 0)
    return rows[(~twice | (nth == 0)).to_numpy()], rows[(twice & (nth == table["rows"] - 1)).to_numpy()]
