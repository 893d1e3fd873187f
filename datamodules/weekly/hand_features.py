"""Summaries of one week's readings."""

import numpy as np

from datamodules.features.named import Columns, Features
from datamodules.features.statistics import quantiles
from datamodules.tables.model import SLOTS_PER_DAY

LOAD_FLOOR = 0.002  # kWh added before a logarithm, so that a zero is low and not infinite
QUANTILES = (0, 0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98, 1)
STEP_QUANTILES = (0.1, 0.25, 0.5, 0.75, 0.9, 0.98)
LAGS = (1, 2, 3, 4, 6, 24, SLOTS_PER_DAY)
GROUPS = {"level": slice(0, 12), "steps": slice(12, 18), "texture": slice(18, 36), "shape": slice(36, 60)}


def _summaries(days: np.ndarray) -> Columns:
    """In the order of GROUPS."""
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
    return {
        "log_load_quantile": quantiles(log_load, QUANTILES),
        "log_mean": np.log(days.mean((1, 2)).clip(0) + LOAD_FLOOR),
        "usual_day_low": np.median(day_low, axis=1),
        "usual_day_high": np.median(day_high, axis=1),
        "step_quantile": quantiles(np.abs(steps), STEP_QUANTILES),
        **{f"lag_{lag}": np.einsum("ws,ws->w", centred[:, lag:], centred[:, :-lag]) / energy for lag in LAGS},
        "spread": np.sqrt(energy / log_load.shape[1]),
        "zeros": (days <= 0).mean((1, 2)),
        "days_with_zeros": (days <= 0).any(2).mean(1),
        "repeats": (steps == 0).mean(1),
        "rises_less_falls": (steps > 0).mean(1) - (steps < 0).mean(1),
        "step_skew": (steps * steps * steps).mean(1) / step_power**1.5,  # load switches on faster than it fades
        "seam": seam,
        "seam_less_reversed": seam - reversed_seam,
        "day_range": (day_high - day_low).mean(1),
        "day_low_spread": day_low.std(1),
        "day_median_spread": day_median.std(1),
        "hour": centred.reshape(count, 7, 24, 2).mean(1).mean(2),
    }


def hand_features(days: np.ndarray) -> Features:
    """Of [weeks, 7, 48] without gaps, in blocks that stay in the processor's cache."""
    return Features.of_blocks([Features.of(_summaries(block)) for block in np.array_split(days, len(days) // 512 + 1)])
