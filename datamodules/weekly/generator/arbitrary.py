"""Tampering that follows no method: each thief has a random filter, and a gain that is a random function."""

import numpy as np

from datamodules.tables.model import SLOTS_PER_DAY
from datamodules.weekly.generator.amounts import held_chance
from datamodules.weekly.generator.episodes import SLOTS, Episodes

TAPS = 3
IN_USE = 0.25  # the chance that a thief's gain follows any one signal


def _signed(uniform: np.ndarray) -> np.ndarray:
    return 3.5 * (uniform - 0.5)  # with a spread of 1


def _signals(thieves: Episodes) -> list[np.ndarray]:
    """What a device could follow: the load, the clock, the calendar and chance."""
    load = np.log(thieves.use / thieves.level + 0.05) + 0.3
    angle = SLOTS * np.float32(2 * np.pi / SLOTS_PER_DAY) * thieves.draw_log(1, 4).astype(int).astype(np.float32)
    return [
        1.5 * load,
        1.5 * np.sin(load * thieves.draw(1, 3) + thieves.draw(0, 7)),
        np.roll(load, 1, axis=2),
        1.5 * np.sin(angle + thieves.draw(0, 7)),
        _signed(thieves.fixed(7, 1)),
        _signed(held_chance(thieves, thieves.draw_log(1, 96).astype(int))),
    ]


def _gain(thieves: Episodes) -> np.ndarray:
    signals = _signals(thieves)
    chance = thieves.fixed(len(signals), 1, 1)
    used = (chance < IN_USE) | (chance == chance.min(1, keepdims=True))
    weights = used * _signed(thieves.fixed(len(signals), 1, 1))
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    drive = sum(weights[:, number] * signal for number, signal in enumerate(signals)) + thieves.draw(-0.7, 0.7)
    strength = 0.5 + 0.5 * np.tanh(drive * thieves.draw_log(0.7, 20))
    return 1 - strength * thieves.draw(0.4, 1.1).clip(max=1)


def _filtered(thieves: Episodes) -> np.ndarray:
    """A random mean of a few of the day's readings, at set distances."""
    weights = thieves.fixed(TAPS, 1, 1) ** 4 + 1e-6
    reach = thieves.draw_log(2, 48)
    taps = (thieves.taken_from(SLOTS_PER_DAY + SLOTS + reach * thieves.draw(-0.5, 0.5)) for _ in range(TAPS))
    return sum(weights[:, number] * tap for number, tap in enumerate(taps)) / weights.sum(1)


def arbitrary(thieves: Episodes) -> np.ndarray:
    filtered = thieves.sometimes(0.3)
    gain = np.where(filtered & thieves.sometimes(0.6), thieves.draw(0.4, 1.3).clip(max=1), _gain(thieves))
    return np.where(filtered, _filtered(thieves), thieves.use) * gain
