"""From cumulative registers to the energy of each period."""

from collections import Counter

import numpy as np

RESETS = "meter resets or replacements, left as gaps"
ROLL_OVERS = "registers that rolled over, carried on"


def _previous(known: np.ndarray) -> np.ndarray:
    """For each time, the last known time before it, or -1."""
    last = np.maximum.accumulate(np.where(known, np.arange(known.shape[-1]), -1), axis=-1)
    return np.concatenate([np.full_like(last[..., :1], -1), last[..., :-1]], axis=-1)


def _at(values: np.ndarray, times: np.ndarray) -> np.ndarray:
    return np.where(times >= 0, np.take_along_axis(values, times, axis=-1), np.nan)


def _before(values: np.ndarray) -> np.ndarray:
    return _at(values, _previous(~np.isnan(values)))


def _after(values: np.ndarray) -> np.ndarray:
    return _before(values[..., ::-1])[..., ::-1]


def _without_glitches(dials: np.ndarray, notes: Counter[str]) -> np.ndarray:
    """One reading out of line, between two that agree, would look like a reset and a huge use."""
    for wrong_side in (np.less, np.greater):
        before, after = _before(dials), _after(dials)
        glitch = (before <= after) & wrong_side(dials, before) & wrong_side(dials, after)
        notes["register readings out of line with both neighbours, dropped"] += int(glitch.any(axis=0).sum())
        dials = np.where(glitch, np.nan, dials)
    return dials


def energy_between(
    dials: np.ndarray, multiplier: np.ndarray | None, periods: np.ndarray, notes: Counter[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Each period's energy [channels, meters, times], and all the energy known [channels, meters], gaps included.

    dials: [channels, meters, times + 1]. Energy across missed readings is known only as a sum, so it is used where the
    whole stretch lies in one of the task's `periods` [times], and is a gap otherwise.
    """
    dials = _without_glitches(dials, notes)
    previous = _previous(~np.isnan(dials))
    before, spans = _at(dials, previous), np.arange(dials.shape[-1]) - previous
    steps = dials - before
    fell = steps < 0
    fastest = np.where(steps > 0, steps / spans, 0).max(axis=-1, keepdims=True)
    capacity = 10 ** np.ceil(np.log10(np.fmax(before, 1) + 1e-6))
    plausible = np.where(fastest > 0, np.minimum(3 * fastest * spans, 0.2 * capacity), 0.01 * capacity)
    rolled = fell & (capacity >= 1e3) & (steps + capacity <= plausible)
    reset = (fell & ~rolled).any(axis=0)  # a new meter starts all its registers anew
    steps = np.where(reset, np.nan, np.where(rolled, steps + capacity, steps)).round(6)
    notes[RESETS] += int(reset.sum())
    notes[ROLL_OVERS] += int((rolled & ~reset).sum())
    if multiplier is not None:
        for stated in (_before, _after):
            multiplier = np.where(np.isnan(multiplier), stated(multiplier), multiplier)
        steps *= np.where(multiplier > 0, multiplier, 1)

    within = periods[np.clip(previous, 0, len(periods) - 1)] == np.append(periods[0], periods)
    shares = np.where(within, steps / spans, np.nan)
    times = dials.shape[-1]
    following = times - 1 - _previous(~np.isnan(dials[..., ::-1]))[..., ::-1]
    energy = _at(shares, np.where(following < times, following, -1))[..., :-1]
    return energy, np.nansum(steps, axis=-1)


def are_cumulative(meter: np.ndarray, time: np.ndarray, value: np.ndarray, least: int) -> bool | None:
    """Whether these readings are a register's, which seldom falls. None with `least` falls or fewer to go by."""
    order = np.lexsort((time, meter))
    order = order[~np.isnan(value[order])]
    steps = np.diff(value[order])[(np.diff(meter[order]) == 0) & (np.diff(time[order]) > 0)]
    falls, rises = (steps < 0).sum(), (steps > 0).sum()
    if falls > max(least, 0.3 * (falls + rises)):
        return False
    changes = (np.abs(np.diff(steps)) > 0.05 * np.abs(steps[1:])).sum()
    return True if rises >= 4 * least and falls <= 0.02 * rises and changes > 0.5 * rises else None
