"""Each customer's use up to a period's end, and the fall in it that best marks the start of a theft."""

from dataclasses import dataclass

import numpy as np

from datamodules.neighbours import area_codes, neighbours_change
from datamodules.running import Running, best_time, known_mean
from datamodules.tables.model import SLOTS_PER_DAY, Tables

LOOK_BACK = {"D": 365, "M": 24}  # days or months
BASELINE = {"D": 60, "M": 6}
SHORTEST = {"D": 5, "M": 1}
CLEAR_FALL = 0.15  # a smaller fall dates nothing
HIDDEN_SHARE = 0.3  # of true use, assumed stolen where no fall shows how much is


@dataclass(frozen=True)
class Usage:
    """Daily energy, or monthly where the meters give no more."""

    times: np.ndarray
    kwh: np.ndarray  # [times, customers]
    area: np.ndarray

    @classmethod
    def of(cls, tables: Tables, channels: slice) -> "Usage":
        times, values = tables.series.times, tables.series.values[:, :, channels]
        kwh = values[:, :, 0] if values.shape[2] == 1 else known_mean(values, 2) * (~np.isnan(values)).sum(2)
        if times.dtype == "datetime64[m]":
            times = times[::SLOTS_PER_DAY].astype("datetime64[D]")
            kwh = SLOTS_PER_DAY * known_mean(kwh.reshape(len(kwh), -1, SLOTS_PER_DAY), 2)
        return cls(times, np.ascontiguousarray(kwh.T.clip(0), np.float32), area_codes(tables)[0])

    @property
    def unit(self) -> str:
        return np.datetime_data(self.times.dtype)[0]

    def position(self, day: np.ndarray | np.datetime64) -> np.ndarray:
        return np.searchsorted(self.times, day.astype(self.times.dtype))


class Fall:
    """As it looked at the end of one period. Arrays are [customers], unless they say otherwise.

    `starts_now` is for a verdict on what began in the period itself, which leaves no date to look for.
    """

    def __init__(self, usage: Usage, first_day: np.datetime64, last_day: np.datetime64, starts_now: bool) -> None:
        self.unit, stop = usage.unit, int(usage.position(last_day + 1))
        first = max(stop - LOOK_BACK[self.unit], 0)
        self.times, self.kwh = usage.times[first:stop], usage.kwh[first:stop]
        self.first, self.end = first, stop - first
        self.period_start = max(int(usage.position(first_day)) - first, 0)

        log_use = np.log(self.kwh + 0.05 * known_mean(self.kwh) + 0.01)
        season = neighbours_change(log_use, usage.area)
        own, times, reach = Running(log_use - season), np.arange(self.end)[:, None], BASELINE[self.unit]
        before, after = own.count(times - reach, times), own.count(times, self.end)
        size = own.mean(times - reach, times) - own.mean(times, self.end)
        strength = size / np.sqrt(1 / (before + 1e-3) + 1 / (after + 1e-3))
        strength[np.minimum(before, after) < SHORTEST[self.unit]] = np.nan
        self.at = at = np.full(len(usage.area), self.period_start) if starts_now else best_time(strength)

        self.season = np.exp(season)  # [times, customers]
        recorded, seasons = Running(self.kwh), Running(self.season)
        self.before, self.after = recorded.mean(at - reach, at), recorded.mean(at, self.end)
        self.neighbours = seasons.mean(at, self.end) / seasons.mean(at - reach, at) - 1
        # [times, customers]: their level before the fall, moved as their neighbours' use moved.
        self.expected = self.before / seasons.mean(at - reach, at) * self.season
        self.clear = self.after < (1 - CLEAR_FALL) * self.before * np.minimum(1 + self.neighbours, 1)

    @property
    def start_date(self) -> np.ndarray:
        return np.where(self.clear, self.times[self.at].astype("datetime64[D]"), np.datetime64("NaT"))

    def kwh_lost(self, since: int) -> np.ndarray:
        """If this is a theft: from the later of the fall and time `since`, to the period's end."""
        times = np.arange(self.end)[:, None]
        missing = np.nansum((self.expected - self.kwh) * (times >= np.maximum(self.at, since)), axis=0)
        assumed = np.nansum(self.kwh[self.period_start :], axis=0) * HIDDEN_SHARE / (1 - HIDDEN_SHARE)
        return np.where(self.clear, missing.clip(0), assumed)
