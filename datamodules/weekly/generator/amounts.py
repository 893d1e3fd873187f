"""Tampering that changes each reading by its size: curves from true to recorded use, bypassed appliances, noise."""

import numpy as np

from datamodules.tables.model import SLOTS_PER_DAY
from datamodules.weekly.generator.episodes import Effect, Episodes

KNOTS = 6


def scaled(thieves: Episodes) -> np.ndarray:
    return thieves.use * thieves.draw(0.1, 0.8)


def stopped(thieves: Episodes) -> np.ndarray:
    return thieves.use * 0


def _knee(thieves: Episodes) -> np.ndarray:
    below = np.minimum(thieves.use, thieves.level * thieves.draw_log(0.4, 2.5))
    return below + (thieves.use - below) * thieves.draw(-0.6, 0.4).clip(0)


def _offset(thieves: Episodes) -> np.ndarray:
    least = thieves.use * thieves.draw(-0.5, 0.2).clip(0)
    return np.maximum(thieves.use - thieves.level * thieves.draw(0.15, 0.9), least)


def _dead_band(thieves: Episodes) -> np.ndarray:
    small = thieves.use < thieves.level * thieves.draw_log(0.5, 2)
    return np.where(small, thieves.use * thieves.draw(-0.5, 0.5).clip(0), thieves.use)


def _power(thieves: Episodes) -> np.ndarray:
    pivot = thieves.level * thieves.draw_log(0.15, 2)
    bent = pivot * (thieves.use / pivot) ** thieves.draw_log(0.3, 1.4) * thieves.draw(0.5, 1.3).clip(max=1)
    return np.where(thieves.sometimes(0.7), np.minimum(bent, thieves.use), bent)


def _saturating(thieves: Episodes) -> np.ndarray:
    limit = thieves.level * thieves.draw_log(0.6, 4)
    return limit * np.where(thieves.sometimes(0.5), np.tanh(thieves.use / limit), np.log1p(thieves.use / limit))


def _rounded_down(thieves: Episodes) -> np.ndarray:
    step = thieves.level * thieves.draw_log(0.35, 1.5)
    return np.floor(thieves.use / step) * step


def _any_gain(thieves: Episodes) -> np.ndarray:
    """Linear between random knots, which run from an eighth of the mean reading to ten times it."""
    place = ((np.log(thieves.use / thieves.level + 1e-3) + 2.1) / 0.9).clip(0, KNOTS - 1)
    gains = (0.1 + 1.1 * thieves.fixed(KNOTS, 1, 1)).clip(max=1)
    return thieves.use * sum(gains[:, knot] * (1 - np.abs(place - knot)).clip(0) for knot in range(KNOTS))


CURVES: dict[Effect, float] = {
    _knee: 3,
    _offset: 3,
    _dead_band: 1,
    _power: 2,
    _saturating: 1,
    _rounded_down: 0.5,
    _any_gain: 1.5,
}


def _large_load(thieves: Episodes) -> tuple[np.ndarray, np.ndarray]:
    threshold = thieves.level * thieves.draw_log(0.9, 3.5)
    return threshold, thieves.use > threshold


def _large_loads_gone(thieves: Episodes) -> np.ndarray:
    """What is left while they run is the background: a steady one, or the last reading before."""
    threshold, large = _large_load(thieves)
    steady = thieves.standby + (threshold - thieves.standby).clip(0) * thieves.draw(0, 0.7) ** 2
    last_small = np.maximum.accumulate(np.where(large, 0, np.arange(SLOTS_PER_DAY)), axis=2)
    rest = np.where(thieves.sometimes(0.6), steady, np.minimum(thieves.taken_from(last_small), threshold))
    return np.where(
        large, rest * (1 + thieves.draw(-1, 1).clip(0) * (thieves.fresh(7, SLOTS_PER_DAY) - 0.5)), thieves.use
    )


def _large_loads_scaled(thieves: Episodes) -> np.ndarray:
    return np.where(_large_load(thieves)[1], thieves.use * thieves.draw(-0.05, 0.6).clip(0), thieves.use)


def _one_appliance_gone(thieves: Episodes) -> np.ndarray:
    threshold, large = _large_load(thieves)
    return thieves.use - large * threshold * thieves.draw(0.6, 1)


def _all_but_standby_scaled(thieves: Episodes) -> np.ndarray:
    return thieves.standby + (thieves.use - thieves.standby) * thieves.draw(0.1, 0.55)


APPLIANCES: dict[Effect, float] = {
    _large_loads_gone: 3,
    _large_loads_scaled: 2,
    _one_appliance_gone: 1,
    _all_but_standby_scaled: 1,
}


def held_chance(thieves: Episodes, slots: np.ndarray) -> np.ndarray:
    """Uniform, and drawn anew after so many `slots`."""
    chance = thieves.recording(thieves.fresh(7, SLOTS_PER_DAY))
    return chance.taken_from(np.arange(SLOTS_PER_DAY) // slots * slots)


def _random_gain(thieves: Episodes) -> np.ndarray:
    high = thieves.draw(0.5, 1.1)
    return thieves.use * high * (1 - thieves.draw(0.2, 1) * held_chance(thieves, thieves.pick(1, 1, 2, 4, 8, 24, 48)))


def _weekly_gain(thieves: Episodes) -> np.ndarray:
    return thieves.use * thieves.draw(0.5, 0.9) * (1 - thieves.draw(0.2, 0.8) * thieves.fresh(1, 1))


def _wandering_gain(thieves: Episodes) -> np.ndarray:
    days = thieves.days + np.arange(SLOTS_PER_DAY, dtype=np.float32) / SLOTS_PER_DAY
    wave = np.sin(days / thieves.draw_log(0.03, 8) + thieves.draw(0, 7))
    return thieves.use * (thieves.draw(0.35, 0.75) * (1 + thieves.draw(0.2, 0.8) * wave)).clip(max=1)


def _random_loss(thieves: Episodes) -> np.ndarray:
    return thieves.use - thieves.level * thieves.draw(0.3, 1.3) * thieves.fresh(7, SLOTS_PER_DAY)


NOISE: dict[Effect, float] = {_random_gain: 4, _weekly_gain: 1, _wandering_gain: 1.5, _random_loss: 1}
