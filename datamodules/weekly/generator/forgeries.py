"""Readings that are moved, smoothed or copied."""

from collections.abc import Callable

import numpy as np
from scipy.ndimage import median_filter, minimum_filter1d, uniform_filter1d

from datamodules.tables.model import SLOTS_PER_DAY
from datamodules.weekly.generator.episodes import SLOTS, Effect, Episodes


def _shifted(thieves: Episodes) -> np.ndarray:
    return thieves.taken_from(SLOTS + thieves.draw(6, 42))


def _mirrored(thieves: Episodes) -> np.ndarray:
    return thieves.taken_from(SLOTS_PER_DAY + thieves.draw(0, 48) - SLOTS)


def _hours_swapped(thieves: Episodes) -> np.ndarray:
    start, hours, apart = thieves.draw(12, 19), thieves.draw(3, 7), np.floor(thieves.draw(14, 24))
    dear, cheap = thieves.window(start, hours), thieves.window(start + apart / 2, hours)
    return thieves.taken_from(SLOTS + apart * dear - apart * cheap)


def _booked_to_other_hours(thieves: Episodes) -> np.ndarray:
    dear = thieves.window(thieves.draw(7, 18), thieves.draw(3, 12))
    cheap = thieves.window(thieves.draw(22, 26), thieves.draw(3, 8))
    moved = thieves.use * dear * thieves.draw(0.3, 1)
    return thieves.use - moved + moved.sum(2, keepdims=True) * cheap / cheap.sum(2, keepdims=True, dtype=np.float32)


def _shuffled(thieves: Episodes) -> np.ndarray:
    return thieves.taken_from(thieves.fresh(7, SLOTS_PER_DAY).argsort())


def _sorted_by_price(thieves: Episodes) -> np.ndarray:
    """The day's largest readings are put in its cheapest hours."""
    nearness = np.cos((SLOTS - thieves.draw(0, 12)) * np.float32(2 * np.pi / SLOTS_PER_DAY))
    return thieves.recording(np.sort(thieves.use)).taken_from(nearness.argsort().argsort())


MOVED: dict[Effect, float] = {
    _shifted: 3,
    _mirrored: 1,
    _hours_swapped: 1.5,
    _booked_to_other_hours: 3,
    _shuffled: 1,
    _sorted_by_price: 0.5,
}


def _filtered(smooth: Callable[[np.ndarray, int], np.ndarray], width: int) -> Effect:
    """All the weeks end to end, which is several times as fast as each apart."""
    return lambda thieves: smooth(thieves.use.ravel(), width).reshape(thieves.use.shape)


def _block_means(width: int) -> Effect:
    def effect(thieves: Episodes) -> np.ndarray:
        return thieves.use.reshape(len(thieves.use), 7, -1, width).mean(3).repeat(width, 2)

    return effect


def _towards_the_mean(thieves: Episodes) -> np.ndarray:
    mean = np.where(thieves.sometimes(0.6), thieves.use.mean(2, keepdims=True), thieves.level)
    return mean + (thieves.use - mean) * thieves.draw(-0.15, 0.6).clip(0)


SMOOTHED: dict[Effect, float] = {
    **{_filtered(uniform_filter1d, width): 0.8 for width in (3, 5, 8, 12, 24)},
    **{_filtered(minimum_filter1d, width): 0.4 for width in (2, 3, 6)},
    **{_filtered(median_filter, width): 0.4 for width in (5, 9)},
    **{_block_means(width): 0.4 for width in (4, 8, 12, 24)},
    _towards_the_mean: 2,
}


def _earlier_week(thieves: Episodes) -> np.ndarray:
    return thieves.other_weeks(thieves.customer, (thieves.fixed() * thieves.onset).astype(int))


def _earlier_weeks_in_a_loop(thieves: Episodes) -> np.ndarray:
    loop = thieves.pick(2, 4, 8, 52)[:, 0, 0].clip(max=thieves.onset.clip(1))
    return thieves.other_weeks(thieves.customer, thieves.onset - loop + (thieves.week - thieves.onset) % loop)


def _quietest_day(thieves: Episodes) -> np.ndarray:
    week = np.where(thieves.sometimes(0.6), _earlier_week(thieves), thieves.use)
    return week[np.arange(len(week)), week.sum(2).argmin(1), None]


def _usual_day(thieves: Episodes) -> np.ndarray:
    noise = thieves.draw(-0.3, 0.8).clip(0) * (thieves.fresh(7, SLOTS_PER_DAY) - 0.5)
    return _earlier_week(thieves).mean(1, keepdims=True) * (1 + noise)


def _lesser_of_now_and_before(thieves: Episodes) -> np.ndarray:
    last_week = thieves.other_weeks(thieves.customer, thieves.week - 1)
    return np.minimum(thieves.use, np.where(thieves.sometimes(0.5), last_week, np.roll(thieves.use, 1, axis=1)))


def _smaller_neighbour(thieves: Episodes) -> np.ndarray:
    theirs = thieves.recording(thieves.neighbour())
    return theirs.use * (thieves.level * thieves.draw(0.3, 0.8) / theirs.level).clip(max=1)


COPIED: dict[Effect, float] = {
    _earlier_week: 2,
    _earlier_weeks_in_a_loop: 2,
    _quietest_day: 1.5,
    _usual_day: 1.5,
    _lesser_of_now_and_before: 1,
    _smaller_neighbour: 1.5,
}
