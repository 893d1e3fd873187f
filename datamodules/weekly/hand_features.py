"""Summaries of one week's readings."""

import numpy as np

from datamodules.quantiles import quantiles
from datamodules.tables.model import SLOTS_PER_DAY

LOAD_FLOOR = 0.002  # kWh added before a logarithm, so that a zero is low and not infinite
QUANTILES = (0, 0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98, 1)
STEP_QUANTILES = (0.1, 0.25, 0.5, 0.75, 0.9, 0.98)
LAGS = (1, 2, 3, 4, 6, 24, SLOTS_PER_DAY)
GROUPS = {"level": slice(0, 12), "steps": slice(12, 18), "texture": slice(18, 36), "shape": slice(36, 60)}


def feature_groups(days: np.ndarray) -> dict[str, np.ndarray]:
    """[weeks, 7, 48] without gaps → groups of [weeks, features]."""
    count = len(days)
    log_days = np.log(days.clip(0) + np.float32(LOAD_FLOOR))
    log_load = log_days.reshape(count, -1)
    centred = log_load - log_load.mean(1, keepdims=True)
    energy = np.einsum("ws,ws->w", centred, centred) + 1e-3
    steps = np.diff(log_days, axis=2).reshape(count, -1)
    step_power = (steps * steps).mean(1) + 1e-6
    day_low, day_median, day_high = np.moveaxis(quantiles(log_days, (0, 0.5, 1)), -1, 0)
    # A reversed day ends where the one before it began, so it leaves a seam at midnight.
    seam = np.abs(log_days[:, 1:, 0] - log_days[:, :-1, -1]).mean(1)
    reversed_seam = np.abs(log_days[:, 1:, -1] - log_days[:, :-1, 0]).mean(1)
    texture = [
        *(np.einsum("ws,ws->w", centred[:, lag:], centred[:, :-lag]) / energy for lag in LAGS),
        np.sqrt(energy / log_load.shape[1]),
        (days <= 0).mean((1, 2)),
        (days <= 0).any(2).mean(1),
        (steps == 0).mean(1),
        (steps > 0).mean(1) - (steps < 0).mean(1),
        (steps * steps * steps).mean(1) / step_power**1.5,  # load switches on faster than it fades
        seam,
        seam - reversed_seam,
        (day_high - day_low).mean(1),
        day_low.std(1),
        day_median.std(1),
    ]
    level = [np.log(days.mean((1, 2)).clip(0) + LOAD_FLOOR), *(np.median(day, axis=1) for day in (day_low, day_high))]
    return {
        "level": np.column_stack([quantiles(log_load, QUANTILES), *level]),
        "steps": quantiles(np.abs(steps), STEP_QUANTILES),
        "texture": np.column_stack(texture),
        "shape": centred.reshape(count, 7, 24, 2).mean(1).mean(2),
    }


def hand_features(days: np.ndarray) -> np.ndarray:
    """[weeks, 7, 48] without gaps → [weeks, features], in blocks that stay in the processor's cache."""
    blocks = np.array_split(days, len(days) // 512 + 1)
    return np.concatenate([np.hstack(list(feature_groups(block).values())) for block in blocks], dtype=np.float32)
