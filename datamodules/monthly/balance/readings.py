"""Up to a year of readings, in whole weeks, with an estimate for each day on which a meter was not read."""

import numpy as np

from datamodules.features.statistics import known_mean
from datamodules.monthly.district import District

WEEK, MOST_WEEKS = 7, 52
SILENT_DAYS = 45  # after its last reading, a meter's account is taken to be closed


def local_mean(values: np.ndarray, weights: np.ndarray, reach: float) -> np.ndarray:
    """Over the first axis, with weights that fall by a factor of e in `reach` days. No gap is too long for it."""
    days = np.arange(len(values), dtype=np.float32)
    kernel = np.exp(-np.minimum(np.abs(days - days[:, None]) / reach, 12))
    return (kernel @ (weights * values)) / (kernel @ weights + 1e-12)


def by_week(daily: np.ndarray) -> np.ndarray:
    """[days, ...] → [weeks, 7, ...]."""
    return daily.reshape(-1, WEEK, *daily.shape[1:])


class Readings:
    """The days before `stop`, as [days, customers]. Days before the first reading pad the first week."""

    def __init__(self, district: District, stop: int) -> None:
        self.weeks = min(-(-stop // WEEK), MOST_WEEKS)
        self.first, self.stop = stop - self.weeks * WEEK, stop
        kwh, valley = (self.window(district.values[:, :, channel].T).clip(0) for channel in (0, 2))
        self.known = known = ~np.isnan(kwh)
        self.level = np.nan_to_num(known_mean(kwh))
        self.present = self.level > 0
        self.read = np.where(known, kwh, 0)
        share = np.minimum(valley / (kwh + 1e-6), 1)
        self.valley_share = np.where(np.isnan(share), np.nan_to_num(known_mean(share)), share)

        # What the weather and the calendar do to everyone. Each customer's say is bounded.
        relative = np.minimum(self.read / (self.level + 1e-6), 3)
        self.season = ((relative.sum(1) + 5) / ((known & self.present).sum(1, np.float32) + 5))[:, None]
        adjusted, weight = self.read / self.season, known.astype(np.float32)

        days = np.arange(len(kwh))[:, None]
        first_read, last_read = known.argmax(0), len(kwh) - 1 - known[::-1].argmax(0)
        self.unread = ~known & self.present & (first_read - WEEK < days) & (days <= last_read + SILENT_DAYS)
        self.expected = local_mean(adjusted, weight, 3) * self.season
        self.kwh = self.read + self.unread * self.expected
        self.filled = np.where(known, kwh, self.expected)
        # Each customer's own ups and downs, by which they can be recognised in an area's balance.
        self.wobble = (self.read - local_mean(adjusted, weight, 10) * self.season) * weight
        self.unsteadiness = np.square(self.wobble).sum(0) / (np.square(self.expected * weight).sum(0) + 1e-6)

    def window(self, values: np.ndarray) -> np.ndarray:
        """These days of [all days, n]."""
        kept = np.full((self.stop - self.first, values.shape[1]), np.nan, np.float32)
        kept[max(-self.first, 0) :] = values[max(self.first, 0) : self.stop]
        return kept
