"""When tampering is switched on. Each pattern gives its strength, from 0 to 1."""

import numpy as np

from datamodules.tables.model import SLOTS_PER_DAY
from datamodules.weekly.generator.amounts import held_chance
from datamodules.weekly.generator.episodes import SLOTS, Effect, Episodes


def _set_hours(thieves: Episodes) -> np.ndarray:
    """A timer, or a hand that is late on some days. Some thieves have a second stretch, or rest at weekends."""
    start = thieves.draw(0, 24) + thieves.draw(-6, 3).clip(0) * thieves.fresh(7, 1)
    second = thieves.window(thieves.draw(0, 24), thieves.draw(-15, 6))
    working = (np.arange(7)[:, None] < 5) | thieves.sometimes(0.85)
    return (thieves.window(start, thieves.draw(3, 18)) | second) & working


def _daily_wave(thieves: Episodes) -> np.ndarray:
    angle = SLOTS * np.float32(2 * np.pi / SLOTS_PER_DAY) * thieves.pick(1, 1, 2).astype(np.float32)
    return (0.6 + thieves.draw(0.3, 0.8) * np.sin(angle + thieves.draw(0, 7))).clip(0, 1)


HOURS: dict[Effect, float] = {_set_hours: 6, _daily_wave: 1}


def _random_days(thieves: Episodes) -> np.ndarray:
    return thieves.fresh(7, 1) < thieves.draw(0.25, 0.85)


def _set_weekdays(thieves: Episodes) -> np.ndarray:
    return thieves.fixed(7, 1) < thieves.draw(0.3, 0.8)


def _cycle_of_days(thieves: Episodes) -> np.ndarray:
    length = thieves.pick(2, 3, 7, 7, 10, 14, 30)
    return (thieves.days + np.floor(thieves.draw(0, 30))) % length < length * thieves.draw(0.25, 0.7)


def _random_spells(thieves: Episodes) -> np.ndarray:
    return held_chance(thieves, thieves.pick(1, 1, 2, 4, 6, 12, 24)) < thieves.draw(0.2, 0.8)


def _some_hours_each_day(thieves: Episodes) -> np.ndarray:
    return thieves.window(24 * thieves.fresh(7, 1), thieves.draw(6, 18) * (0.5 + thieves.fresh(7, 1)))


def _duty_cycle(thieves: Episodes) -> np.ndarray:
    length = thieves.pick(2, 3, 4, 6, 8, 12)
    return (SLOTS + np.floor(thieves.draw(0, 12))) % length < length * thieves.draw(0.2, 0.5)


SPELLS: dict[Effect, float] = {
    _random_days: 3,
    _set_weekdays: 1,
    _cycle_of_days: 1.5,
    _random_spells: 2,
    _some_hours_each_day: 1,
    _duty_cycle: 0.7,
}


def _ramp(thieves: Episodes) -> np.ndarray:
    return ((thieves.days + 1) / thieves.draw_log(14, 210)).clip(0, 1)


def _stairs(thieves: Episodes) -> np.ndarray:
    return ((thieves.days // thieves.draw(14, 56) + 1) / thieves.pick(2, 3, 4, 5)).clip(0, 1)


GRADUAL: dict[Effect, float] = {_ramp: 4, _stairs: 1}
