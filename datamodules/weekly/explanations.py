"""What half-hourly readings show within the days of a week."""

from collections.abc import Iterator

import numpy as np

from datamodules.features.history import Fall
from datamodules.features.statistics import known_mean, ratio
from datamodules.reasons import Sign
from datamodules.tables.model import SLOTS_PER_DAY, Tables


def shape_signs(tables: Tables, fall: Fall) -> Iterator[Sign]:
    days = tables.series.values.reshape(len(fall.at), -1, SLOTS_PER_DAY)
    span = fall.history.span
    start, stop = span.start + fall.history.period_start, span.stop
    now, past = days[:, start:stop], days[:, span.start : start : 5]
    hours = (now == 0).sum((1, 2)) / 2
    yield Sign(hours >= 4, "The meter read zero for {:g} hours of this period.".format, (hours,))
    flat = ((np.fmax.reduce(now, 2) == np.fmin.reduce(now, 2)) & (np.fmax.reduce(now, 2) > 0)).sum(1)
    yield Sign(flat > 1, "Every reading of the day was the same on {} days.".format, (flat,))

    def roughness(load: np.ndarray) -> np.ndarray:
        return known_mean(np.abs(np.diff(np.log(load.clip(0) + 0.01))).reshape(len(load), -1), 1)

    def busiest_hour(load: np.ndarray) -> np.ndarray:
        hourly = np.nansum(load, axis=1).reshape(len(load), 24, 2).sum(2)
        return (hourly + np.roll(hourly, 1, 1) + np.roll(hourly, -1, 1)).argmax(1)

    if past.size:
        rougher = ratio(roughness(now), roughness(past))
        yield Sign(rougher > 1.3, "Readings jump about {:.1f} times as much as they used to.".format, (rougher,))
        was, hour = busiest_hour(past), busiest_hour(now)
        moved = np.isfinite(rougher) & (flat < 2) & (np.abs((hour - was + 12) % 24 - 12) >= 6)
        yield Sign(moved, "The busiest hour moved from {:02d}:00 to {:02d}:00.".format, (was, hour))
